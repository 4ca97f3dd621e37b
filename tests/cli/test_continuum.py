"""Taking a continuum from under a line."""

import numpy as np
import pytest
from astropy.io import fits

from lines import FIELD, column, doppler, gaussian, observe, opened, paint, spectrum, velocities

CUBE = f"{FIELD} --niter 0 --weight natural --cube --channels-out 64"
BAND = "--channels 64 --bandwidth 1280kHz"
LINE = gaussian(10, 8, 0.2)


def slope(velocity):
    return 5 + velocity / 200


def assert_only(line, east=100, north=-50, within=1e-3):
    wanted = line(velocities("out-dirty.fits"))
    assert spectrum("out-dirty.fits", east, north) == pytest.approx(wanted, abs=within)


@pytest.mark.parametrize("line_free", [
    "-140km/s -40km/s 60km/s 140km/s", "-140~-40km/s,60~140km/s", "0 16 44 64", "0~15,44~63",
    "1419MHz 1420.1MHz 1420.6MHz 1421MHz"])
def test_line_free_channels_in_any_unit(uvsplat, line_free):
    paint(observe(uvsplat, "a.ms", BAND, "LSRK"), (0, 0, slope), (100, -50, LINE))
    uvsplat.image("a.ms", f"{CUBE} --subtract-continuum 1 --line-free {line_free}")
    assert_only(LINE)


@pytest.mark.parametrize("order", range(4))
def test_the_fit_is_numpys_weighted_one_for_each_spectrum(uvsplat, order):
    observe(uvsplat, "a.ms", f"{BAND} --times 1", "LSRK")
    paint("a.ms", (0, 0, slope), noise=1)
    random = np.random.default_rng(order)
    values = column("a.ms", "DATA")
    weights = np.repeat(random.uniform(0.1, 10, values.shape[:2])[..., None], 2, axis=2)
    flags = np.repeat(random.uniform(size=values.shape[:2])[..., None] < 0.1, 2, axis=2)
    with opened("a.ms") as rows:
        rows.putcol("WEIGHT_SPECTRUM", weights)
        rows.putcol("FLAG", flags)
        rows.putcol("DATA", np.where(flags, 1e9, values))
    uvsplat.image("a.ms", f"{CUBE} --subtract-continuum {order} --line-free 0 25 40 64")
    values, weights = values.mean(axis=2).real, (weights * ~flags)[..., 0]
    channels = np.arange(64)
    free = (channels < 25) | (channels >= 40)
    left = [own - np.polyval(np.polyfit(channels, own, order, w=np.sqrt(weight * free)), channels)
            for own, weight in zip(values, weights)]
    assert spectrum("out-dirty.fits") == pytest.approx(np.average(left, 0, weights), abs=2e-4)


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("line", [
    LINE, gaussian(10, 8, -0.2), gaussian(-110, 10, 50), gaussian(135, 35, 1),
    gaussian(0, 20, 0.03), lambda velocity: 1.0 * (np.abs(velocity) < 70),
    lambda velocity: gaussian(-60, 3)(velocity) + gaussian(70, 10, 0.1)(velocity), np.zeros_like],
    ids=["plain", "absorbed", "at the edge", "over one half", "faint", "flat-topped", "two",
         "none"])
def test_lines_are_found(uvsplat, line, noise):
    paint(observe(uvsplat, "a.ms", f"{BAND} --times 8", "LSRK"), (0, 0, slope), (100, -50, line),
          noise=noise)
    uvsplat.image("a.ms", f"{CUBE} --subtract-continuum 1")
    sigma = noise / np.sqrt(2 * 8 * 351)
    peak = np.abs(line(velocities("out-dirty.fits"))).max()
    assert_only(line, within=5 * sigma + 1e-3 * peak + 1e-4)


def test_line_free_velocities_follow_each_day(uvsplat):
    for name, date in ("a.ms", "2021-05-10"), ("b.ms", "2021-11-08"):
        paint(observe(uvsplat, name, f"{BAND} --date {date}"), (0, 0, slope), (100, -50, LINE),
              factors=doppler(name))
    for line_free in "--line-free -200km/s -25km/s 45km/s 200km/s", "":
        uvsplat.image("a.ms", f"b.ms {FIELD} --niter 0 --velocity-range -20km/s 40km/s"
                              f" --subtract-continuum 1 {line_free}")
        assert_only(LINE, within=0.01)


def test_a_spectrum_whose_flags_leave_no_fit_is_dropped(uvsplat):
    paint(observe(uvsplat, "a.ms", BAND, "LSRK"), (0, 0, slope), (100, -50, LINE), noise=0.01)
    with opened("a.ms") as rows:
        flags = rows.getcol("FLAG")
        flags[::2, 2:16] = flags[::2, 44:] = True
        rows.putcol("FLAG", flags)
    report = uvsplat.image("a.ms", f"{CUBE} --subtract-continuum 1 --line-free 0 16 44 64")
    assert report["samples"]["kept"] == 64 * len(flags) // 2
    assert_only(LINE)


@pytest.mark.parametrize("options", ["", "--primary-beam airy --dish-diameter 6", "--memory 75MB"])
def test_a_model_takes_away_a_far_source_that_no_polynomial_fits(uvsplat, options):
    observe(uvsplat, "a.ms", "--channels 32 --bandwidth 64MHz --times 12 --duration 8h", "LSRK")
    line = gaussian(0, 500, 0.1)
    paint("a.ms", (900, 750, lambda velocity: 2 + velocity / 1e5), (0, 0, line), noise=0.02)
    cube = ("--size 192 --scale 12.5asec --niter 0 --weight natural --cube --channels-out 32"
            f" --line-free 0 11 21 32 {options} --subtract-continuum")
    sigma = 0.02 / np.sqrt(2 * 12 * 351)
    uvsplat.image("a.ms", f"{cube} 1")
    assert np.abs(fits.getdata("out-dirty.fits")[0, :8]).max() > 100 * sigma
    report = uvsplat.image("a.ms", f"{cube} model")
    assert "out-continuum-tt0-image.fits" in report["outputs"]
    dirty = fits.getdata("out-dirty.fits")[0]
    assert np.abs(dirty[:8]).max() < 7 * sigma
    assert dirty[:, 96, 96] == pytest.approx(line(velocities("out-dirty.fits")), abs=5 * sigma)


@pytest.mark.parametrize("planes", ["", "--channels-out 2"])
def test_a_model_from_both_sides_covers_the_line(uvsplat, planes):
    paint(observe(uvsplat, "a.ms", BAND, "LSRK"), (0, 0, np.ones_like), (100, -50, LINE))
    uvsplat.image("a.ms", f"{FIELD} --channel-range 0 16 48 64 --threshold 0.1mJy {planes}"
                          " --update-model-required")
    uvsplat.image("a.ms", f"{CUBE} --subtract-model")
    assert_only(LINE)


@pytest.mark.parametrize("foreign", [False, True])
@pytest.mark.parametrize("selection, bare", [("", "48 of"), ("--channel-range 20 40", "20 of")])
def test_channels_that_no_model_covered_are_refused(uvsplat, foreign, selection, bare):
    paint(observe(uvsplat, "a.ms", BAND, "LSRK"), (0, 0, np.ones_like), (100, -50, LINE))
    uvsplat.image("a.ms",
                  f"{FIELD} --channel-range 0 16 --threshold 0.1mJy --update-model-required")
    if foreign:
        with opened("a.ms") as rows:
            rows.removecolkeyword("MODEL_DATA", "UVSPLAT_PREDICTED")
    error = uvsplat("image", "a.ms", "--subtract-model", *selection.split(), code=3).stderr
    assert bare in error and "uvsplat predict" in error
    uvsplat("predict", "a.ms", "--model", "out-model.fits")
    uvsplat.image("a.ms", f"{CUBE} --subtract-model")
    assert_only(LINE)


def test_a_line_model_may_be_empty_in_some_channels(uvsplat):
    paint(observe(uvsplat, "a.ms", BAND, "LSRK"), (100, -50, LINE))
    uvsplat.image("a.ms", f"{FIELD} --channels-out 64 --cube --threshold 0.1mJy"
                          " --update-model-required")
    assert not column("a.ms", "MODEL_DATA")[:, 0].any()
    uvsplat.image("a.ms", f"{CUBE} --subtract-model")
    assert_only(np.zeros_like)


@pytest.mark.parametrize("options, words", [
    ("1 --line-free 300km/s 400km/s", ["no line-free channel", "-135.0", "135.0"]),
    ("model --line-free 300km/s 400km/s", ["no line-free channel"]),
    ("2 --line-free 0 2", ["2 line-free channels", "lower the order"]),
    ("3 --line-free 0 10", ["times a channel's noise", "both sides"]),
    ("1 --line-free 70 80", ["stay within 0 64"]),
    ("1 --line-free 0 4 1MHz 2MHz", ["all channels"]),
    ("0", ["no line-free channels were found", "--line-free"]),
    ("9", ["from 0 to 5"])])
def test_refusals(uvsplat, options, words):
    paint(observe(uvsplat, "a.ms", BAND, "LSRK"), (0, 0, slope), noise=0.01)
    error = uvsplat("image", "a.ms", *CUBE.split(), "--subtract-continuum", *options.split(),
                    code=2 if words[0] in ("all channels", "from 0 to 5") else 3).stderr
    assert all(word in error for word in words), error
    assert uvsplat.files() == ["a.ms"]


def test_a_fit_from_one_side_is_warned_of(uvsplat):
    paint(observe(uvsplat, "a.ms", BAND, "LSRK"), (0, 0, slope))
    options = ["image", "a.ms", *CUBE.split(), "--subtract-continuum", "1", "--line-free"]
    assert "times a channel's noise" in uvsplat(*options, "0", "10").stderr
    assert "times a channel's noise" not in uvsplat(*options, "0", "10", "54", "64").stderr
