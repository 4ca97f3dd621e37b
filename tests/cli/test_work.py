"""What a run asks of a device, by the report's counts, and the cache of its pipelines."""

from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits

from conftest import run

FIELD = "--size 96 --scale 15asec --weight natural"
CYCLES = f"{FIELD} --niter 1000 --mgain 0.5 --nmiter 4 --threshold 0"
BEAMS = "--primary-beam airy --w-method stacking --beam-method image"
STRICT = {"UVSPLAT_STRICT": "1", "UVSPLAT_VALIDATE": "1"}


@pytest.fixture(scope="module")
def band(tmp_path_factory):
    folder = tmp_path_factory.mktemp("band")
    (folder / "sky.txt").write_text("east north flux\n0asec 0asec 1\n420asec 300asec 0.7\n")
    run(folder, *"simulate band.ms --sky sky.txt --array y27-d --frequency 1.5GHz --channels 4"
        " --bandwidth 300MHz --times 60 --duration 6h --noise 10mJy".split())
    return folder / "band.ms"


def later_cycles(report):
    cycles = report["work"]["major_cycles"]
    assert len(cycles) == report["clean"]["major_cycles"] >= 3
    assert all(cycle["draws"] > 0 and cycle["dispatches"] > 0 for cycle in cycles)
    return cycles[1:]


def test_the_stages_add_up_and_the_cpu_asks_nothing_of_a_device(uvsplat, band):
    work = uvsplat.image(band, f"{CYCLES} --gridder cpu")["work"]
    assert {"read", "grid", "minor cycles", "write"} <= set(work["stages"])
    seconds = work["total"].pop("host_seconds")
    assert sum(stage["host_seconds"] for stage in work["stages"].values()) == pytest.approx(seconds)
    assert seconds > 0 and set(work["total"].values()) == {0}


@pytest.mark.parametrize("env", [{}, STRICT], ids=["shared", "staged"])
def test_a_later_major_cycle_allocates_nothing_and_seldom_waits(uvsplat, band, env):
    report = uvsplat.image(band, f"{CYCLES} --gridder raster --size 1024 --scale 2asec", env=env)
    work = report["work"]
    for key, total in work["total"].items():
        assert 0 < total == pytest.approx(sum(stage[key] for stage in work["stages"].values()))
    assert work["total"]["uploaded_bytes"] > 8 * report["samples"]["kept"]
    assert work["total"]["downloaded_bytes"] > 4 * 1024**2
    assert work["stages"]["degrid"]["full_waits"] == 0
    for cycle in later_cycles(report):
        assert cycle["allocations"] == 0
        assert cycle["uploaded_bytes"] + cycle["downloaded_bytes"] < 2 * 1024**2


@pytest.mark.parametrize("options", ["--nterms 2", BEAMS, f"--nterms 2 {BEAMS}"])
def test_taylor_terms_and_beams_stay_on_the_device(uvsplat, band, options):
    words = f"{CYCLES} {options}"
    uvsplat("image", band, *words.split(), *"--gridder cpu --name cpu".split())
    report = uvsplat.image(band, f"{words} --gridder raster", env=STRICT)
    stages = report["work"]["stages"]
    one_value_each = 8 * report["samples"]["kept"]
    for cycle in later_cycles(report):
        assert cycle["allocations"] == 0
        assert cycle["downloaded_bytes"] < one_value_each
    # Only the minor cycles have anything to say to the device.
    longer = uvsplat.image(band, f"{words} --gridder raster --nmiter 5 --name longer", env=STRICT)
    more = {name: counts["uploaded_bytes"] - stages[name]["uploaded_bytes"]
            for name, counts in longer["work"]["stages"].items() if name != "minor cycles"}
    assert 0 < sum(more.values()) < 4 * 96**2, more
    made = sorted(Path().glob("out-*residual*.fits"))
    assert made
    for path in made:
        ours, cpus = (fits.getdata(str(path).replace("out", name)) for name in ("out", "cpu"))
        assert np.nanmax(np.abs(ours - cpus)) < 2e-3, path


def test_joined_channels_share_their_allocations(uvsplat, tmp_path):
    uvsplat(*"simulate many.ms --sky point --array y27-d --frequency 1.5GHz --bandwidth 24MHz"
            " --channels 24 --times 2 --noise 0".split())
    words = f"{FIELD} --gridder raster --niter 20 --nmiter 2 --mgain 0.5 --join-channels"
    work = uvsplat.image("many.ms", f"{words} --channels-out 24")["work"]
    assert work["major_cycles"][1]["allocations"] == 0
    # The grids that take turns are freed outside the cycles, and none of a channel's own is large.
    assert work["stages"]["prepare"]["allocations"] < 24


def dirty_with_cache(uvsplat, band, **env):
    uvsplat.image(band, f"{FIELD} --niter 0 --gridder raster", env={"UVSPLAT_VALIDATE": "1", **env})
    return fits.getdata("out-dirty.fits").tobytes()


def test_pipelines_are_cached_and_a_bad_cache_is_harmless(uvsplat, band, monkeypatch):
    expected = dirty_with_cache(uvsplat, band, UVSPLAT_CACHE_DIR="")
    assert uvsplat.files() == ["out-dirty.fits", "out-dirty.png", "report.json"]
    monkeypatch.delenv("UVSPLAT_CACHE_DIR")
    xdg = {"XDG_CACHE_HOME": str(uvsplat.folder / "xdg"),
           "MESA_SHADER_CACHE_DIR": str(uvsplat.folder / "mesa")}
    assert dirty_with_cache(uvsplat, band, **xdg) == expected
    files = {path: path.read_bytes() for path in Path("xdg/uvsplat").glob("*/*")}
    assert {path.parent.name for path in files} == {"pipelines", "vkfft"}
    inodes = [path.stat().st_ino for path in files]
    assert dirty_with_cache(uvsplat, band, **xdg) == expected
    assert [path.stat().st_ino for path in files] == inodes

    for path, whole in files.items():
        path.write_bytes(whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:])
    assert dirty_with_cache(uvsplat, band, **xdg) == expected
    assert all(path.read_bytes() == whole for path, whole in files.items() if "vkfft" in path.parts)
    assert dirty_with_cache(uvsplat, band, UVSPLAT_CACHE_DIR="report.json/cache") == expected
