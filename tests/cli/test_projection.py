"""W-projection from the command line, against a direct sum of independently read data."""

import pytest

import reference
from conftest import needs_real_data, run
from test_compare import compare

FIELD = "--size 128 --scale 225asec --weight natural --w-method projection"


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """Eight degrees, with a source near each of two corners."""
    folder = tmp_path_factory.mktemp("wide")
    (folder / "sky.txt").write_text("east north flux\n3.75deg 3.5deg 1\n-3.5deg -3.75deg 0.5\n")
    run(folder, "simulate", "wide.ms", *"--sky sky.txt --array y27-d --frequency 100MHz --dec 10deg"
        " --bandwidth 10MHz --channels 2 --times 6 --duration 6h --noise 0Jy".split())
    return folder / "wide.ms"


@pytest.mark.parametrize("gridder", ["cpu", "raster"])
def test_a_wide_field_is_the_direct_sum(uvsplat, wide, gridder):
    uvsplat.image(wide, f"{FIELD} --niter 0 --gridder {gridder}")
    assert reference.dirty_error(reference.read(wide), "out-dirty.fits") < 1e-3


def test_major_cycles_remove_the_sources_with_a_small_cache(uvsplat, wide):
    uvsplat.image(wide, f"{FIELD} --gridder cpu --kernel-memory 2MB --threshold 2mJy")
    assert abs(reference.pixels("out-residual.fits")).max() < 3e-3
    assert reference.pixels("out-model.fits").sum() == pytest.approx(1.5, rel=0.02)


@needs_real_data
def test_lofar_is_the_direct_sum(uvsplat, data):
    uvsplat.image(data("lofar-hba.ms"),
                  "--size 256 --scale 5asec --weight natural --niter 0 --w-method projection")
    assert reference.dirty_error(reference.read(data("lofar-hba.ms")), "out-dirty.fits") < 1e-3


def test_a_kernel_beyond_the_budget_is_refused_with_a_method_that_fits(uvsplat, wide):
    result = uvsplat("image", wide, *f"{FIELD} --gridder cpu --kernel-memory 1kB".split(), code=4)
    for part in ("cells", "--kernel-memory allows 1 kB", "would do"):
        assert part in result.stderr
    assert uvsplat.files() == []


def test_five_gridders_race_on_the_same_kernels(uvsplat, wide):
    _, report = compare(uvsplat, [wide], "--size 128 --scale 100asec --w-method projection"
                        " --sweep none --repeats 1")
    rows = report["results"]
    assert sorted(row["gridder"] for row in rows) == ["atomic", "cpu", "gather", "raster", "romein"]
    assert len({(row["support"], row["w_planes"], row["grid_width"])
                for row in rows if row["gridder"] != "cpu"}) == 1
    for row in rows:
        assert row["w_method"] == "projection" and row["w_planes"] > 1
        assert 0 < row["error"] < 1e-3 and 0 < row["forward_error"] < 1e-3


def test_tconvolve_keeps_to_its_own_predicted_error(uvsplat):
    text, report = compare(uvsplat, [], "--preset tconvolve --gridder cpu --repeats 1")
    (row,) = report["results"]
    assert (row["support"], row["w_planes"], row["grid_width"]) == (129, 33, 4096)
    assert row["additions_per_second"] == pytest.approx(row["samples"] * 129**2 / row["grid_s"])
    assert row["predicted_error"] / 3 < row["error"] < row["predicted_error"] < 0.15
    assert "their own predicted error" in text
