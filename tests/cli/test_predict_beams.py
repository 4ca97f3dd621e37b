"""Predictions, source lists and --verify through beams and screens, against sums made here."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from casacore.tables import table

import test_aterms
import test_wide_field
from conftest import memory, needs_real_data
from reference import pixels
from test_aterms import columns
from test_wide_field import BEAM_ROUTES, airy, dish, lopsided, observe, write_beam

empty, screens = test_wide_field.empty, test_aterms.screens

# Each channel of `empty` is more than a --beam-frequency-step from the next.
SOURCES = [(0, 0), (600, 600), (-900, 450)]
POINTINGS = [(0, 0), (0.5, 0.1), (-0.2, -0.2)]
CLEAN = "--size 160 --scale 15asec --weight natural --niter 60 --gain 0.5 --gridder cpu"


def save_sky(path, sources, scale_asec=15, side=160, centre=None, **cards):
    """`sources` are east and north in pixels, and I, or I, Q, U and V."""
    ra, dec = centre or np.degrees(columns("data.ms/FIELD", "PHASE_DIR")[0][0, 0])
    cube = np.zeros((len(sources[0]) - 2, 1, side, side), "f4")
    for east, north, *stokes in sources:
        cube[:, 0, side // 2 + north, side // 2 - east] = stokes
    header = dict(BUNIT="JY/PIXEL", CTYPE1="RA---SIN", CTYPE2="DEC--SIN", CRVAL1=ra, CRVAL2=dec,
                  CDELT1=-scale_asec / 3600, CDELT2=scale_asec / 3600, CRPIX1=side // 2 + 1,
                  CRPIX2=side // 2 + 1, CTYPE3="FREQ", CRVAL3=1e9, CTYPE4="STOKES", CRVAL4=1,
                  CRPIX4=1, CDELT4=1)
    fits.writeto(path, cube, fits.Header(header | cards), overwrite=True)


def true_sky(**cards):
    save_sky("sky.fits", [(east // 15, north // 15, 1) for east, north in SOURCES], **cards)


def model_error(path="data.ms"):
    data, model = columns(path, "DATA", "MODEL_DATA")
    return np.linalg.norm(model - data) / np.linalg.norm(data)


def model_data(path="data.ms"):
    return columns(path, "MODEL_DATA")[0]


def predict(uvsplat, options, **settings):
    return uvsplat("predict", *options.split(), **settings)


@pytest.mark.parametrize("route", ["", *BEAM_ROUTES[:1], *BEAM_ROUTES[3:], "--gridder raster",
                                   "--gridder direct", memory(3)])
def test_each_pointing_sees_a_true_sky_through_its_own_beam(uvsplat, empty, route):
    observe(empty, SOURCES, dish, POINTINGS)
    true_sky()
    predict(uvsplat, f"data.ms --field all --model sky.fits --primary-beam airy {route}")
    assert model_error() < 1e-4


def test_a_list_of_fields_leaves_the_others_and_takes_no_beam(uvsplat, empty):
    observe(empty, SOURCES, lambda east, north, hz, rows: 1, POINTINGS)
    true_sky()
    assert "--primary-beam" in predict(uvsplat, "data.ms --field 0,2 --model sky.fits").stderr
    assert not model_data()[1::3].any()
    predict(uvsplat, "data.ms --field 1 --model sky.fits")
    assert model_error() < 1e-4


@pytest.mark.parametrize("route", BEAM_ROUTES)
def test_baselines_beyond_the_models_pixels_have_a_beam_too(uvsplat, empty, route):
    observe(empty, SOURCES, dish)
    save_sky("sky.fits", [(east // 75, north // 75, 1) for east, north in SOURCES], 75, 48)
    predict(uvsplat, f"data.ms --model sky.fits --primary-beam airy {route}")
    assert model_error() < (1e-3 if route == "--w-method projection" else 1e-4)


@pytest.mark.parametrize("method", ["snapshots", "projection", "idg", "none"])
def test_each_w_method_predicts(uvsplat, empty, method):
    observe(empty, SOURCES, lambda east, north, hz, rows: 1)
    true_sky()
    result = predict(uvsplat, f"data.ms --model sky.fits --w-method {method} --epsilon 1e-3")
    assert ("the w-term is left out" in result.stderr) == (method == "none")
    assert (model_error() < 1e-3) == (method != "none")


@pytest.mark.parametrize("places, words", [
    ([(-60, 50), (45, -70)], "Summing"), ([(-15, 20), (9, -7), (0, 1), (30, 31)], "Resampling")])
def test_a_model_on_another_grid_has_a_beam_too(uvsplat, empty, places, words):
    observe(empty, [(20 * east, 15 * north) for east, north in places], dish, POINTINGS[:2])
    save_sky("sky.fits", [(*place, 1) for place in places], CDELT1=-20 / 3600)
    result = predict(uvsplat, "data.ms --field all --model sky.fits --primary-beam airy")
    assert words in result.stderr and model_error() < 1e-4


def test_unlike_dishes_and_several_inputs(uvsplat, empty):
    sizes = np.where(np.arange(27) % 3 == 0, 12.0, 25.0)

    def mixed(east, north, hz, rows):
        return np.prod([airy(np.hypot(east, north) + 1e-12, hz, sizes[rows.getcol(end), None])
                        for end in ("ANTENNA1", "ANTENNA2")], axis=0)

    observe(empty, SOURCES, dish, POINTINGS[:2])
    true_sky()
    Path("data.ms").rename("first.ms")
    observe(empty, SOURCES, mixed, POINTINGS[::2])
    with table("data.ms/ANTENNA", readonly=False, ack=False) as antennas:
        antennas.putcol("DISH_DIAMETER", sizes)
    predict(uvsplat, "first.ms data.ms --field all --model sky.fits --primary-beam airy")
    assert max(model_error("first.ms"), model_error()) < 1e-4


def subtraction_error(uvsplat, data, options, names=("",)):
    """How far the residuals are from the images of the data less MODEL_DATA, over the peak."""
    uvsplat("image", data, *f"{options} --niter 0 --subtract-model --name less".split())
    return max(np.abs(pixels(f"less{name}-dirty.fits") - pixels(f"out{name}-residual.fits")).max()
               for name in names) / pixels(f"out{names[0]}-dirty.fits").max()


@pytest.mark.parametrize("options, names", [
    ("", [""]), ("--beam-limit 0.8 --dish-diameter 22 --dish-blockage 3", [""]),
    ("--primary-beam gaussian --beam-frequency-step 0.03", [""]),
    ("--channels-out 3 --intervals-out 2", ["-t0000-0000", "-t0001-0002"]),
    ("--channels-out 3 --cube", [""])])
def test_model_data_is_what_the_major_cycle_subtracted(uvsplat, empty, options, names):
    observe(empty, SOURCES, dish, POINTINGS)
    options = f"{CLEAN} --field all {options}"
    uvsplat.image("data.ms", f"{options} --update-model-required")
    assert subtraction_error(uvsplat, "data.ms", options, names) < 3e-4
    if "--intervals-out" not in options:
        updated = model_data()
        predict(uvsplat, f"data.ms --field all --model out-model.fits {memory(3)}")
        assert np.abs(model_data() - updated).max() < 5e-4


@needs_real_data
def test_the_antennae_mosaic_gets_its_model(uvsplat, data):
    shutil.copytree(data("alma-antennae-mosaic.ms"), "data.ms")
    options = "--field 3,10~12 --weight natural --size 256 --gridder cpu"
    report = uvsplat.image("data.ms", f"{options} --niter 100 --update-model-required --verify")
    assert report["verify"]["error"] < 1e-4
    assert subtraction_error(uvsplat, "data.ms", options) < 3e-4


def test_taylor_terms_share_one_beam_image(uvsplat, empty):
    observe(empty, [(600, 600)], dish)
    uvsplat.image("data.ms", f"{CLEAN} --primary-beam airy --nterms 2 --save-source-list")
    predict(uvsplat, "data.ms --model out-tt0-model.fits out-tt1-model.fits")
    assert model_error() < 2e-3
    assert listed_flux() == pytest.approx(1, abs=0.01)


def listed_flux():
    rows = Path("out-sources.txt").read_text().splitlines()[1:]
    return sum(float(row.split(",")[4]) for row in rows)


@pytest.mark.parametrize("options", ["", "--channels-out 3 --join-channels --fit-spectral-pol 2"])
def test_a_source_list_has_true_fluxes(uvsplat, empty, options):
    observe(empty, [(600, 600)], dish)
    uvsplat.image("data.ms", f"{CLEAN} --primary-beam airy --save-source-list {options}")
    assert listed_flux() == pytest.approx(1, abs=0.005)


def test_a_model_finds_its_files_after_a_move_or_says_what_it_lacks(uvsplat, empty):
    observe(empty, [(600, 300)], lambda east, north, hz, rows: lopsided(east * hz / 1.4e9,
                                                                        north * hz / 1.4e9))
    write_beam(1.4e9)
    pattern = f"Jürgen's {'long ' * 15}100%.fits"
    Path("work/images").mkdir(parents=True)
    Path("pattern.fits").rename(f"work/{pattern}")
    uvsplat("image", "data.ms", *CLEAN.split(), "--primary-beam", f"work/{pattern}",
            *"--beam-rotation-step 0deg --beam-method image --name work/images/out".split())
    Path("work").rename("moved")
    predict(uvsplat, "data.ms --model moved/images/out-model.fits --beam-method image")
    assert model_error() < 5e-3
    right = model_data()

    def refusal(options):
        return predict(uvsplat, f"data.ms --model edited.fits {options}", code=3).stderr

    shutil.copy("moved/images/out-model.fits", "edited.fits")
    assert "give --primary-beam with the file's present name" in refusal("")
    assert "--model-beam" in refusal("--primary-beam none")
    assert "is not the beam image" in refusal(
        "--primary-beam none --model-beam moved/images/out-image.fits")
    assert np.array_equal(model_data(), right)
    predict(uvsplat, "data.ms --model edited.fits --primary-beam none"
            " --model-beam moved/images/out-beam.fits")
    assert np.abs(model_data()) == pytest.approx(1, abs=0.01)


def test_a_model_that_records_no_beam_must_be_told(uvsplat, empty):
    observe(empty, [(600, 600)], dish)
    uvsplat.image("data.ms", f"{CLEAN} --primary-beam airy")
    for card in "PBLIMIT", "PBMODEL", "PBFSTEP", "PBRSTEP":
        fits.delval("out-model.fits", card)
    assert "--primary-beam airy" in predict(uvsplat, "data.ms --model out-model.fits",
                                            code=3).stderr
    predict(uvsplat, "data.ms --model out-model.fits --primary-beam airy")
    assert model_error() < 2e-3


def test_another_runs_beam_image_is_not_taken(uvsplat, empty):
    observe(empty, SOURCES, dish, POINTINGS)
    options = f"{CLEAN} --field all"
    uvsplat.image("data.ms", f"{options} --update-model-required")
    for change, code in ("", 0), ("--dish-diameter 12", 3), ("--maxuv-l 2000", 3):
        uvsplat.image("data.ms", f"{options} --subtract-model --niter 0 {change}")
        result = predict(uvsplat, "data.ms --field all --model out-model.fits", code=code)
        assert ("other weights or beams" in result.stderr) == bool(change)


def save_screened_sky(products=4, **cards):
    save_sky("sky.fits", [source[:2 + products] for source in test_aterms.SOURCES], 20, 128,
             (150, 40), **cards)


# test_aterms checks the simulator against the measurement equation.
@pytest.mark.parametrize("function, parts, feeds, cards", [
    (test_aterms.tec, None, "linear", {}), (test_aterms.gain, 8, "linear", {}),
    (test_aterms.gain, 8, "circular", {}),
    (test_aterms.gain, 8, "linear", {"CDELT1": -20.001 / 3600})])
def test_screens_act_on_every_correlation(uvsplat, screens, function, parts, feeds, cards):
    screens.write(function, parts)
    uvsplat("simulate", "seen.ms", *test_aterms.OBSERVATION, "--aterms", "screens.fits",
            "--feeds", feeds, "--times", 4)
    save_screened_sky(**cards)
    result = predict(uvsplat, "seen.ms --model sky.fits --aterms screens.fits")
    assert ("Summing" in result.stderr) == bool(cards)
    assert model_error("seen.ms") < 1e-3


def test_stokes_i_leaks_into_the_others(uvsplat, screens):
    screens.write(test_aterms.gain, 8)
    save_screened_sky()
    with fits.open("sky.fits", "update") as sky:
        sky[0].data[1:] = 0
    predict(uvsplat, "plain.ms --model sky.fits --aterms screens.fits")
    whole = model_data("plain.ms")
    save_screened_sky(1)
    predict(uvsplat, "plain.ms --model sky.fits --aterms screens.fits")
    assert np.abs(whole[..., 1]).max() > 0.1
    assert np.abs(model_data("plain.ms") - whole).max() < 1e-5


def test_screens_that_fall_short_change_nothing(uvsplat, screens):
    screens.write(test_aterms.tec, antennas=26)
    save_screened_sky()
    assert "antennas 0 to 25" in predict(uvsplat, "plain.ms --model sky.fits --aterms screens.fits",
                                         code=3).stderr
    with table("plain.ms", ack=False) as rows:
        assert "MODEL_DATA" not in rows.colnames()
    uvsplat.image("plain.ms", f"{test_aterms.IMAGE} --aterms screens.fits --exclude-antennas 26"
                  " --niter 10 --update-model-required")
    model, antenna = columns("plain.ms", "MODEL_DATA", "ANTENNA2")
    assert np.array_equal(model.any(axis=(1, 2)), antenna != 26)


def test_leakage_is_verified_and_predicted_as_it_was_imaged(uvsplat, screens):
    screens.write(test_aterms.gain, 8)
    uvsplat("simulate", "seen.ms", *test_aterms.OBSERVATION, "--aterms", "screens.fits",
            "--times", 4, "--channels", 1)
    options = f"{test_aterms.IMAGE} --aterms screens.fits --pol IQUV --epsilon 1e-3"
    report = uvsplat.image("seen.ms", f"{options} --join-polarizations --niter 30 --verify"
                           " --update-model-required")
    assert 0 < report["verify"]["error"] < 1e-3
    assert subtraction_error(uvsplat, "seen.ms", options, ["-I", "-Q", "-U", "-V"]) < 1e-3


@pytest.mark.parametrize("route, low, high", [
    ("--beam-method image", 0, 1e-4), ("--w-method idg", 0, 1e-4),
    ("--w-method stacking --beam-method projection", 0, 1e-4), ("--w-method none", 1e-3, 1)])
def test_verify_sums_through_the_beams(uvsplat, empty, route, low, high):
    observe(empty, SOURCES, dish, POINTINGS)
    report = uvsplat.image("data.ms", f"{CLEAN} --field all --niter 0 --verify {route}")
    assert low < report["verify"]["error"] < high
