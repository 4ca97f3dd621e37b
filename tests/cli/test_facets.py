"""Facets and their gains, against a direct sum and against WSClean."""

import shutil
import subprocess

import numpy as np
import pytest
from astropy.io import fits

from conftest import needs_real_data, run
from facet_files import C, Field
from gains import noise_like
from sets import opened
from test_large_jobs import MPIRUN

FACETS = "--facet-regions facets.reg --apply-facet-solutions gains.h5"
TEC_PHASE = -8.44797245e9
needs_wsclean = pytest.mark.skipif(not shutil.which("wsclean"), reason="wsclean is not installed")


@pytest.fixture(scope="module")
def observed(tmp_path_factory):
    """A field of three degrees, with a strong w-term."""
    folder = tmp_path_factory.mktemp("facets")
    run(folder, *"simulate a.ms --array y27-d --sky point --frequency 200MHz --bandwidth 40MHz"
        " --channels 4 --times 8 --duration 6h --dec 10deg --noise 0 --feeds linear".split())
    run(folder, *"image a.ms --size 160 --scale 0.02deg --niter 0 --name like".split())
    return folder


@pytest.fixture
def field(uvsplat, observed):
    shutil.copytree(observed, ".", dirs_exist_ok=True)
    made = Field("a.ms", 160, 0.02, 3)
    made.write_facets()
    return made


def write_gains(field, kind="scalar", phase=1.0):
    """Returns them."""
    hz = field.rows.frequencies[:, None, None, None]
    if kind == "tec and clock":
        tec, clock = field.random_values(0.02), field.random_values(1e-9, seed=1)
        field.write_solutions(tec=tec, clock=clock)
        return np.exp(1j * (TEC_PHASE * tec / hz + 2 * np.pi * hz * clock))
    hands = {"scalar": 1, "diagonal": 2, "full": 4}[kind]
    sizes = np.exp(field.random_values(0.2, hands)) * ([1, 0.2, 0.2, 1] if hands == 4 else 1)
    phases = field.random_values(phase, seed=1) + field.random_values(0.2, hands, seed=2)
    field.write_solutions(amplitude=sizes, phase=phases)
    return sizes * np.exp(1j * phases)


def model_data(path="a.ms"):
    with opened(path) as rows:
        return rows.getcol("MODEL_DATA")


def error_of(got, wanted):
    return np.linalg.norm(got - wanted) / np.linalg.norm(wanted)


def pixels(name):
    return fits.getdata(f"out-{name}.fits")[0, 0]


@pytest.mark.parametrize("kind, epsilon", [
    ("scalar", 1e-5), ("diagonal", 1e-4), ("full", 1e-4), ("tec and clock", 1e-3)])
def test_predictions_are_the_direct_sum(uvsplat, field, kind, epsilon):
    gains = write_gains(field, kind)
    field.write_model("m.fits", "like-dirty.fits", field.sources())
    uvsplat("predict", "a.ms", "--model", "m.fits", *FACETS.split(), "--epsilon", epsilon)
    assert error_of(model_data(), field.seen(field.sources(), gains)) < epsilon


def test_a_model_on_another_grid_is_summed_facet_by_facet(uvsplat, field):
    gains = write_gains(field)
    field.write_model("m.fits", "like-dirty.fits", field.sources())
    with fits.open("m.fits", mode="update") as model:
        model[0].header["CDELT2"] *= 1.01
    uvsplat("predict", "a.ms", "--model", "m.fits", *FACETS.split())
    moved = [(facet, x, 80 + 1.01 * (y - 80), flux) for facet, x, y, flux in field.sources()]
    assert error_of(model_data(), field.seen(moved, gains)) < 1e-4


def test_selected_facets_are_smeared(uvsplat, field):
    source = field.sources()[8]
    field.write_model("out-model.fits", "like-dirty.fits", field.sources())
    with opened("a.ms", readonly=False) as rows:
        rows.putcol("TIME", field.rows.times[0] + 60.0 * field.rows.step)
    uvsplat(*"wsclean -predict -name out -facet-regions facets.reg -select-facets {d8}"
            " -apply-time-frequency-smearing a.ms".split())
    # The mean over the channel and over the Earth's turn, of a fringe from the facet's direction.
    (l, m), dec = field.cosines(*field.middles[8]), field.centre[1]
    towards = np.array([l, m, np.sqrt(1 - l * l - m * m) - 1])
    pole = np.array([0, np.cos(dec), np.sin(dec)])
    steps = (np.arange(64) + 0.5) / 64 - 0.5
    in_band = np.cos(2 * np.pi * np.outer(field.rows.uvw @ towards, 10e6 * steps) / C).mean(axis=1)
    drift = np.cross(pole, field.rows.uvw) @ towards * 7.292e-5 * 60
    in_time = np.cos(2 * np.pi * np.outer(drift, field.rows.frequencies / C)[..., None] * steps)
    wanted = field.seen([source], np.ones_like(field.random_values(0)))
    assert in_band.min() < 0.7
    assert error_of(model_data(), wanted * (in_band[:, None] * in_time.mean(-1))[..., None]) < 5e-4


@pytest.mark.parametrize("kind, options", [("scalar", ""), ("full", "--pol IQUV"),
                                           ("diagonal", "--pol XX,YY --memory 58MB")])
def test_dirty_images_are_the_adjoint(uvsplat, field, kind, options):
    gains = write_gains(field, kind)
    field.rows.save("a.ms", field.seen(field.sources(), gains, (1, 0.3, -0.2, 0.1)))
    done = uvsplat("image", "a.ms", *f"{field.options} {FACETS} {options} --niter 0 --verify"
                   " --weight natural --name out".split())
    assert "warning" not in done.stderr.lower()
    if kind != "scalar":
        return
    data = Field("a.ms", 160, 0.02, 3).rows.data
    for facet, x, y, _ in field.sources():
        response = field.seen([(facet, x, y, 1)], gains)[..., 0]
        power = np.mean(np.abs(response) ** 2)
        wanted = np.mean((data[..., 0] + data[..., 3]) / 2 * response.conj()).real / power
        assert pixels("image-pb")[y, x] == pytest.approx(wanted, abs=2e-4)
        assert pixels("dirty")[y, x] == pytest.approx(wanted * np.sqrt(power), abs=2e-4)


@pytest.mark.parametrize("options", ["", "--auto-threshold 1 --auto-mask 4 --feather-size 2"])
def test_true_fluxes_come_back_through_25_facets(uvsplat, field, options):
    field = Field("a.ms", 160, 0.02, 5)
    field.write_facets()
    gains = write_gains(field)
    seen = field.seen(field.sources(), gains)
    field.rows.save("a.ms", seen + noise_like(seen, 0.1))
    uvsplat.image("a.ms", f"{field.options} {FACETS} --weight natural --update-model-required"
                  f" {options}")
    for _, x, y, flux in field.sources():
        assert pixels("image-pb")[y, x] == pytest.approx(flux, rel=0.01)
    assert pixels("residual").std() < 1.1 * 0.1 / np.sqrt(seen.size / 2)
    assert error_of(model_data(), seen) < 0.01
    assert pixels("model-fpb") == pytest.approx(pixels("model") / pixels("beam"), rel=1e-5)


def test_a_polarised_source_comes_back_through_full_matrices(uvsplat, field):
    stokes = (1, 0.3, -0.2, 0.1)
    field.rows.save("a.ms", field.seen(field.sources()[:3], write_gains(field, "full"), stokes))
    options = f"{field.options} {FACETS} --pol IQUV --threshold 0.1mJy".split()
    assert "--join-polarizations" in uvsplat("image", "a.ms", *options, code=2).stderr
    uvsplat.image("a.ms", f"{' '.join(options)} --join-polarizations")
    for _, x, y, flux in field.sources()[:3]:
        assert [pixels(f"{name}-image-pb")[y, x] / flux for name in "IQUV"] == pytest.approx(
            stokes, abs=2e-3)


def test_feathering_blends_the_facets_images(uvsplat, field):
    field.rows.save("a.ms", field.seen(field.sources(), write_gains(field)))
    options = f"{field.options} {FACETS} --niter 0"
    uvsplat.image("a.ms", options)
    hard, beam = pixels("dirty").copy(), pixels("beam").copy()
    uvsplat.image("a.ms", f"{options} --feather-size 3")
    windows = np.lib.stride_tricks.sliding_window_view(beam, (7, 7))
    assert pixels("beam")[3:-3, 3:-3] ** 2 == pytest.approx((windows**2).mean((2, 3)), rel=1e-5)
    inside = np.ptp(windows, axis=(2, 3)) == 0
    assert pixels("dirty")[3:-3, 3:-3][inside] == pytest.approx(hard[3:-3, 3:-3][inside], abs=1e-3)


def test_ranks_make_the_same_image(uvsplat, field):
    field.rows.save("a.ms", field.seen(field.sources(), write_gains(field)))
    options = f"{field.options} {FACETS} --threshold 0.1mJy"
    uvsplat.image("a.ms", options)
    subprocess.run([*MPIRUN, "-np", "2", uvsplat.path, "image", "a.ms", *options.split(), "--name",
                    "two"], check=True, capture_output=True)
    assert fits.getdata("two-image-pb.fits")[0, 0] == pytest.approx(pixels("image-pb"), abs=2e-3)


@needs_wsclean
def test_wsclean_predicts_and_images_the_same(uvsplat, field):
    field.rows.save("a.ms", field.seen(field.sources(), write_gains(field)))
    shutil.copytree("a.ms", "b.ms")
    line = ("-size 160 160 -scale 0.02 -weight natural -use-wgridder -no-small-inversion"
            " -facet-regions facets.reg -apply-facet-solutions gains.h5"
            " amplitude000,phase000").split()

    def both(*words):
        uvsplat("wsclean", *line, "-feather-size", 0, *words, "-name", "out", "a.ms")
        subprocess.run(["wsclean", *line, "-j", "1", *words, "-name", "peer", "b.ms"], check=True,
                       capture_output=True)

    both()
    for _, x, y, _ in field.sources():
        for name in "image", "image-pb":
            assert pixels(name)[y, x] == pytest.approx(
                fits.getdata(f"peer-{name}.fits")[0, 0, y, x], rel=1e-3)
    for name in "out", "peer":
        field.write_model(f"{name}-model-pb.fits", "peer-image.fits", field.sources())
    # It adds to what the column holds.
    uvsplat("wsclean", "-predict", "-name", "out", *line, "b.ms")
    with opened("b.ms", readonly=False) as rows:
        rows.putcol("MODEL_DATA", 0 * field.rows.data)
    both("-predict")
    assert error_of(model_data(), model_data("b.ms")) < 1e-3


def test_wsclean_names_the_true_fluxes(uvsplat, field):
    field.rows.save("a.ms", field.seen(field.sources()[:1], 2 * write_gains(field)))
    uvsplat("wsclean", *f"{FACETS} amplitude000,phase000 -size 160 160 -scale 0.02 -niter 200"
            " -mgain 0.8 -save-source-list -name out a.ms".split())
    flux = field.sources()[0][3]
    for name in "model-pb", "model-fpb":
        assert pixels(name).sum() == pytest.approx(4 * flux, rel=0.01)
    assert pixels("residual-pb") == pytest.approx(pixels("residual") / pixels("beam-0"), rel=1e-5)
    for name, model in ("sources", "model"), ("sources-pb", "model-pb"):
        listed = np.loadtxt(f"out-{name}.txt", delimiter=",", skiprows=1, usecols=4, ndmin=1)
        assert listed.sum() == pytest.approx(pixels(model).sum(), rel=1e-4)
    log = uvsplat("wsclean", *"-predict -name out a.ms".split()).stderr
    assert "is predicted without them" in log


def test_a_direction_without_solutions_is_warned_of(uvsplat, field):
    phases = field.random_values(1)
    phases[:, :, :, 4] = np.nan
    field.write_solutions(phase=phases)
    log = uvsplat("image", "a.ms", *f"{field.options} {FACETS} --niter 0 --name out".split()).stderr
    assert "all the solutions towards [d4] are flagged" in log


@pytest.mark.parametrize("command", ["image", "predict"])
def test_each_input_needs_solutions_for_its_own_times(uvsplat, field, command):
    write_gains(field)
    shutil.copytree("a.ms", "b.ms")
    with opened("b.ms", readonly=False) as rows:
        rows.putcol("TIME", rows.getcol("TIME") + 86400)
    field.write_model("m.fits", "like-dirty.fits", field.sources())
    options = field.options if command == "image" else "--model m.fits"
    error = uvsplat(command, "a.ms", "b.ms", *f"{options} {FACETS}".split(), code=3).stderr
    first, last = field.rows.times[[0, -1]] + 86400
    assert f"covers none of the data, from {first:.10g} to {last:.10g}" in error


def test_gaps_overlaps_and_missing_solutions_are_warned_of(uvsplat, field):
    field.write_facets(facets=[0, 0, 1, 2, 3, 4, 5, 6, 7])
    axes = {"time": field.rows.times[:6], "ant": np.array(field.rows.names[1:], "S16")}
    field.write_solutions(axes=axes, phase=field.random_values(1)[:6, :, 1:])
    log = uvsplat("image", "a.ms", *f"{field.options} {FACETS} --niter 0 --name out".split()).stderr
    for words in ("overlap on", "uncovered", "none takes those of [d8]", "do not reach",
                  f"no solutions for {field.rows.names[0]}"):
        assert words in log
    assert np.isnan(pixels("image-pb")[150, 150]) and np.isfinite(pixels("image-pb")[10, 10])


@pytest.mark.parametrize("fault, words", [
    ("count", "has 9 directions, and facets.reg has 8 facets"),
    ("direction", "lacks the direction '[d8]'"), ("times", "covers none of the data"),
    ("stations", "give the solutions of these data"), ("jones", "need amplitudes of four"),
    ("shape", "line 2: a facet is a polygon"), ("elsewhere", "no facet lies in the image"),
    ("label", "choose among d0, d1"), ("points", "right after its own polygon")])
@pytest.mark.parametrize("command", ["image", "predict"])
def test_refusals_come_before_any_work(uvsplat, field, command, fault, words):
    axes = {"direction": {"dir": np.array([f"[d{i}]" for i in [*range(8), 9]], "S16")},
            "times": {"time": field.rows.times + 1e6},
            "stations": {"ant": np.array([f"x{i}" for i in range(27)], "S16")}}.get(fault, {})
    field.write_solutions(axes=axes, phase=field.random_values(1, 4 if fault == "jones" else 1))
    field.write_model("m.fits", "like-dirty.fits", field.sources())
    if fault == "elsewhere":
        field.centre = field.centre + 0.2
    field.write_facets(facets=range(8 if fault == "count" else 9))
    if fault == "shape":
        open("facets.reg", "w").write("fk5\ncircle(1,2,3)\n")
    if fault == "points":
        lines = sorted(open("facets.reg"), key=lambda line: line.startswith("point"))
        open("facets.reg", "w").writelines(lines)
    before = uvsplat.files()
    options = field.options if command == "image" else "--model m.fits"
    options += " --select-facets north" if fault == "label" else ""
    assert words in uvsplat(command, "a.ms", *f"{options} {FACETS}".split(), code=3).stderr
    with opened("a.ms") as rows:
        assert uvsplat.files() == before and "MODEL_DATA" not in rows.colnames()


@needs_real_data
def test_the_files_of_dp3_and_rapthor(uvsplat, data):
    options = ["--size", 512, "--scale", "1amin", "--niter", 0, "--facet-regions"]
    uvsplat("image", data("lofar-ddecal.ms"), *options, data("facets-dp3.reg"), "--name", "out",
            "--apply-facet-solutions", data("lofar-ddecal.h5"), "--no-solution-directions-check")
    assert pixels("beam")[256, 256] == pytest.approx(1, abs=1e-5)
    assert pixels("beam")[500, 10] == 0
    error = uvsplat("image", data("lofar-ddecal.ms"), *options, data("facets-rapthor.reg"),
                    "--select-facets", "none", code=3).stderr
    assert "Patch_1, Patch 10 with spaces" in error
