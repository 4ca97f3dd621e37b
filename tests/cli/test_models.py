"""Input images lie where their headers say, as astropy and ERFA read those."""

import shutil
from pathlib import Path

import erfa
import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from casacore.tables import table

from conftest import run
from reference import C

pytestmark = pytest.mark.filterwarnings("ignore::astropy.wcs.FITSFixedWarning")

RA, DEC, STEP = 150.0, 30.0, 20 / 3600
CENTRE = np.radians([RA, DEC])
OBSERVATION = ("--array y27-d --frequency 1GHz --bandwidth 400MHz --channels 8 --times 3"
               " --duration 6h --noise 0").split()
HZ = 825e6 + 50e6 * np.arange(8)


def at(place):
    return dict(zip(("CRVAL1", "CRVAL2"), np.degrees(place)))


HEADERS = {
    "lonpole": dict(LONPOLE=90.0),
    "crota": dict(CROTA2=33.0),
    "old pc": dict(PC01_01=0.0, PC01_02=-1.0, PC02_01=1.0, PC02_02=0.0),
    "skewed cd": dict(CD1_1=-STEP, CD1_2=0.3 * STEP, CD2_1=0.1 * STEP, CD2_2=0.7 * STEP),
    "mirrored": dict(CDELT1=STEP, CDELT2=-STEP),
    "swapped": dict(CTYPE1="DEC--SIN", CTYPE2="RA---SIN", CRVAL1=DEC, CRVAL2=RA),
    "units": dict(CUNIT1="arcsec", CUNIT2="rad", CRVAL1=RA * 3600, CRVAL2=CENTRE[1], CDELT1=-20.0,
                  CDELT2=np.radians(STEP)),
    "reference": dict(CRPIX1=-30.3, CRPIX2=7.5, CRVAL1=RA + 0.3),
    "elsewhere": dict(CRVAL1=RA + 0.03, CRVAL2=DEC - 0.02),
    "tan": dict(CTYPE1="RA---TAN", CTYPE2="DEC--TAN", CRPIX2=-400.0, CRVAL2=DEC - 2.35),
    "ncp": dict(CTYPE1="RA---NCP", CTYPE2="DEC--NCP"),
    "slant": dict(PV2_1=0.4, PV2_2=-0.9),
    "car": dict(CTYPE1="RA---CAR", CTYPE2="DEC--CAR", CRVAL2=0.0, CRPIX2=21 - DEC / STEP),
    "sip": dict(CTYPE1="RA---TAN-SIP", CTYPE2="DEC--TAN-SIP", A_ORDER=2, B_ORDER=2, A_2_0=1e-3,
                B_1_1=-2e-3),
    "fk4": dict(RADESYS="FK4", EQUINOX=1950.0, **at(erfa.fk54z(*CENTRE, 1950)[:2])),
    "galactic": dict(CTYPE1="GLON-SIN", CTYPE2="GLAT-SIN", **at(erfa.icrs2g(*CENTRE))),
}


def column(name, path="d.ms"):
    with table(str(path), ack=False) as rows:
        return rows.getcol(name)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    run(folder, "simulate", "d.ms", *f"--sky point --ra {RA}deg --dec {DEC}deg".split(),
        *OBSERVATION)
    return folder / "d.ms"


@pytest.fixture
def uvw(uvsplat, original):
    """Makes d.ms, and gives its baselines in wavelengths as (row, channel, axis)."""
    shutil.copytree(original, "d.ms")
    return column("UVW")[:, None] * HZ[:, None] / C


def header(shape, **cards):
    return fits.Header(dict(
        BUNIT="JY/PIXEL", CTYPE1="RA---SIN", CTYPE2="DEC--SIN", CRVAL1=RA, CRVAL2=DEC, CDELT1=-STEP,
        CDELT2=STEP, CRPIX1=shape[-1] // 2 + 1, CRPIX2=shape[-2] // 2 + 1) | cards)


def save(path, pixels, *tables, **cards):
    primary = fits.PrimaryHDU(pixels, header(pixels.shape, **cards))
    fits.HDUList([primary, *tables]).writeto(path, overwrite=True)
    return primary.header


def sky(count=200, seed=0, shape=(40, 45)):
    random = np.random.default_rng(seed)
    image = np.zeros(shape, np.float32)
    image.flat[random.integers(image.size, size=count)] = random.normal(size=count)
    return image


def j2000(cards, x, y):
    wcs = WCS(cards, naxis=2)
    world = np.radians(wcs.all_pix2world(x, y, 0))
    place = world[wcs.wcs.lng], world[wcs.wcs.lat]
    if wcs.wcs.lngtyp == "GLON":
        return erfa.g2icrs(*place)
    return erfa.fk45z(*place, 1950) if cards.get("RADESYS") == "FK4" else place


def summed(image, cards, uvw, centre=CENTRE):
    y, x = np.nonzero(image)
    along, east = erfa.s2c(*centre), erfa.s2c(centre[0] + np.pi / 2, 0)
    offsets = erfa.s2c(*j2000(cards, x, y)) @ np.c_[east, np.cross(along, east), along] - (0, 0, 1)
    return np.exp(2j * np.pi * uvw @ np.nan_to_num(offsets).T) @ (
        image[y, x] * np.isfinite(offsets[:, 0]))


def error(found, exact):
    return np.linalg.norm(found - exact) / np.linalg.norm(exact)


def predict(uvsplat, *words):
    log = uvsplat("predict", "d.ms", "--gridder", "cpu", "--model", *words).stderr
    return column("MODEL_DATA")[..., 0], log


@pytest.mark.parametrize("kind", HEADERS)
def test_a_model_is_predicted_where_its_header_puts_it(uvsplat, uvw, kind):
    cards = save("m.fits", sky(), **HEADERS[kind])
    assert error(predict(uvsplat, "m.fits")[0], summed(sky(), cards, uvw)) < 1e-4


def test_only_an_upright_model_goes_to_the_gridder_as_it_is(uvsplat, uvw):
    for cards, words in (({}, ""), (HEADERS["elsewhere"], ""), (HEADERS["crota"], "Resampling")):
        written = save("m.fits", sky(), **cards)
        found, log = predict(uvsplat, "m.fits", "--epsilon", 1e-6)
        assert ("Resampling" in log, "Summing" in log) == (bool(words), False)
        assert error(found, summed(sky(), written, uvw)) < 1e-6


def test_a_model_of_wsclean_at_the_pole_is_not_turned(uvsplat, uvw):
    with table("d.ms/FIELD", readonly=False, ack=False) as fields:
        fields.putcell("PHASE_DIR", 0, np.radians([[RA, 90]]))
    cards = save("m.fits", sky(), CRVAL2=90.0, ORIGIN="WSClean")
    cards["LONPOLE"] = 180
    exact = summed(sky(), cards, uvw, np.radians([RA, 90]))
    assert error(predict(uvsplat, "m.fits")[0], exact) < 1e-4


def test_wide_fields_with_large_w_are_resampled_to_epsilon(uvsplat, uvw):
    random = np.random.default_rng(3)
    for shrink, step_deg in ((3e-3, 0.7), (3e-2, 0.1), (1, 1e-3)):
        with table("d.ms", readonly=False, ack=False) as rows:
            baselines_m = uvw[:, 0] * C / HZ[0] * shrink * (1, 1, random.uniform(2, 6))
            rows.putcol("UVW", baselines_m)
        cards = save("m.fits", sky(900), CTYPE1="RA---ZEA", CTYPE2="DEC--ZEA", CDELT1=-step_deg,
                     CDELT2=step_deg, CROTA2=random.uniform(0, 360))
        found, log = predict(uvsplat, "m.fits", "--epsilon", 1e-5)
        exact = summed(sky(900), cards, baselines_m[:, None] * HZ[:, None] / C)
        assert "Resampling" in log and error(found, exact) < 1e-5


def test_a_model_of_the_whole_sky_is_summed(uvsplat, uvw):
    cards = save("m.fits", sky(40), CTYPE1="RA---AIT", CTYPE2="DEC--AIT", CDELT1=-7.0, CDELT2=4.0)
    found, log = predict(uvsplat, "m.fits")
    assert "Summing" in log and error(found, summed(sky(40), cards, uvw)) < 1e-6


def test_planes_may_have_different_grids(uvsplat, uvw):
    small = sky(30, 1, (9, 12))
    low = save("low.fits", sky()[None], CTYPE3="FREQ", CRVAL3=9e8, CDELT3=2e8)
    high = save("high.fits", small[None], CTYPE3="FREQ", CRVAL3=11e8, CDELT3=2e8, CDELT2=STEP / 3,
                CRVAL1=RA + 0.05)
    exact = np.c_[summed(sky(), low, uvw[:, :4]), summed(small, high, uvw[:, 4:])]
    assert error(predict(uvsplat, "high.fits", "low.fits")[0], exact) < 1e-4


@pytest.mark.parametrize("unit, jy", [
    ("mJy/pixel", 1e-3), ("Jy pix-1", 1), ("uJy", 1e-6), ("Jy/arcsec2", 400),
    ("MJy/sr", 1e6 * np.radians(STEP)**2)])
def test_flux_units(uvsplat, uvw, unit, jy):
    cards = save("m.fits", sky(), BUNIT=unit)
    assert error(predict(uvsplat, "m.fits")[0], jy * summed(sky(), cards, uvw)) < 1e-4


def points(*fluxes):
    """A plane for each, whose every visibility is that flux."""
    cube = np.zeros((len(fluxes), 16, 16), np.float32)
    cube[:, 8, 8] = fluxes
    return cube


def spectrum(uvsplat, *models):
    return list(np.round(predict(uvsplat, *models)[0][0].real, 2))


def table_of(name, **columns):
    return fits.BinTableHDU.from_columns(
        [fits.Column(key, "D", array=values) for key, values in columns.items()], name=name)


def test_each_channel_gets_the_plane_that_covers_it(uvsplat, uvw):
    low, high = np.array([[800e6, 860e6, 1100e6], [860e6, 1100e6, 1200e6]])
    hz, covering = np.array([825e6, 870e6, 1110e6]), [1, 2, 2, 2, 2, 2, 3, 3]
    names = [f"{i}.fits" for i in range(3)]
    for i, name in enumerate(names):
        save(name, points(i + 1), CTYPE3="FREQ", CRVAL3=(low + high)[i] / 2, CDELT3=(high - low)[i])
    assert spectrum(uvsplat, *names) == covering
    for i, name in enumerate(names):
        save(name, points(i + 1), CTYPE3="FREQ", CRVAL3=hz[i], CDELT3=1e6, FREQLO=low[i],
             FREQHI=high[i])
    assert spectrum(uvsplat, *names[::-1]) == covering
    assert spectrum(uvsplat, names[0], names[2]) == [1, 1, 1, 1, 3, 3, 3, 3]

    axis = fits.BinTableHDU.from_columns(
        [fits.Column("FREQ", "3D", unit="Hz", dim="(1,3)", array=hz.reshape(1, 3, 1))],
        name="WCS-TAB")
    cards = dict(CTYPE3="FREQ-TAB", CUNIT3="Hz", CRVAL3=1, CRPIX3=1, CDELT3=1, PS3_0="WCS-TAB",
                 PS3_1="FREQ")
    save("m.fits", points(1, 2, 3), axis, table_of("CHANNELS", FREQ=hz, FREQLO=low, FREQHI=high),
         **cards)
    assert spectrum(uvsplat, "m.fits") == covering
    save("m.fits", points(1, 2, 3), axis, **cards)
    assert spectrum(uvsplat, "m.fits") == [1, 2, 2, 2, 3, 3, 3, 3]


@pytest.mark.parametrize("cards", [
    dict(CTYPE3="FREQ", CUNIT3="MHz", CRVAL3=1130, CDELT3=-140),
    dict(CTYPE3="VRAD", CUNIT3="km/s", CRVAL3=0, CDELT3=4e4, RESTFRQ=1.13e9),
    dict(CTYPE3="VOPT", CUNIT3="m/s", CRVAL3=0, CDELT3=5e7, RESTFRQ=1.13e9),
    dict(CTYPE3="WAVE", CUNIT3="cm", CRVAL3=26, CDELT3=4.5),
    dict(CTYPE3="FREQ-LOG", CUNIT3="Hz", CRVAL3=8.1e8, CDELT3=1.4e8)])
def test_spectral_axes(uvsplat, uvw, cards):
    axis = WCS(save("m.fits", points(1, 2, 3), CRPIX3=1, **cards)).sub([3])
    world = axis.wcs_pix2world(np.arange(3), 0)[0]
    hz = {"FREQ": lambda: world, "VRAD": lambda: 1.13e9 * (1 - world / C),
          "VOPT": lambda: 1.13e9 / (1 + world / C),
          "WAVE": lambda: C / world}[cards["CTYPE3"][:4]]()
    assert spectrum(uvsplat, "m.fits") == list(1 + np.argmin(abs(HZ[:, None] - hz), axis=1))


def test_an_uneven_cube_of_our_own_comes_back(uvsplat, uvw):
    hz = np.r_[1e9 + 1e6 * np.arange(5), 1.4e9 + 1e6 * np.arange(3)]
    fluxes = [1, 1, 2, 2, 2, 2, 3, 3]
    with table("d.ms/SPECTRAL_WINDOW", readonly=False, ack=False) as windows:
        windows.putcell("CHAN_FREQ", 0, hz)
        windows.putcell("CHAN_WIDTH", 0, np.full(8, 1e6))
    with table("d.ms", readonly=False, ack=False) as rows:
        rows.putcol("DATA", rows.getcol("DATA") * np.array(fluxes)[:, None])
    options = "--size 32 --scale 8asec --gridder cpu --channels-out 4 --gain 1 --niter 1"
    uvsplat.image("d.ms", options)
    assert spectrum(uvsplat, *sorted(Path().glob("out-000?-model.fits"))) == fluxes
    uvsplat.image("d.ms", options + " --cube")
    assert spectrum(uvsplat, "out-model.fits") == fluxes


@pytest.mark.parametrize("cards, words", [
    (dict(UNFINISH=True), "--continue --niter 0"),
    (dict(CTYPE3="VRAD"), "RESTFRQ"),
    (dict(CTYPE1="RA---XYZ", CTYPE2="DEC--XYZ"), "cannot be used"),
    (dict(CTYPE1="HPLN-TAN", CTYPE2="HPLT-TAN"), "is not known"),
    (dict(CROTA2="thirty"), "CROTA2"),
    (dict(PC1_3=0.5), "cannot be used"),
    (dict(RADESYS="GAPPT"), "DATE-OBS"),
    (dict(BUNIT="MJY/PIXEL"), "BUNIT")])
def test_what_a_header_leaves_open_is_refused(uvsplat, uvw, cards, words):
    save("m.fits", points(1, 2), **dict(CTYPE3="FREQ", CRVAL3=1e9, CDELT3=1e8) | cards)
    before = Path("d.ms/table.dat").read_bytes()
    message = uvsplat("predict", "d.ms", "--model", "m.fits", code=3).stderr
    assert "m.fits: " in message and words in message
    assert Path("d.ms/table.dat").read_bytes() == before


def test_two_models_of_the_same_channels_are_refused(uvsplat, uvw):
    for name, hz in (("a.fits", 0.99e9), ("b.fits", 1.01e9)):
        save(name, points(1), CTYPE3="FREQ", CRVAL3=hz, CDELT3=4e8, FREQLO=8e8, FREQHI=12e8)
    assert "second model" in uvsplat("predict", "d.ms", "--model", "a.fits", "b.fits",
                                     code=3).stderr


@pytest.mark.parametrize("kind", ["crota", "swapped", "car", "fk4", "galactic"])
def test_a_simulated_sky_lies_where_its_header_puts_it(uvsplat, kind):
    stokes = np.stack([sky(20), sky(20, 1)])
    cards = save("m.fits", stokes, CTYPE3="STOKES", CRVAL3=1, CDELT3=1, CRPIX3=1, **HEADERS[kind])
    uvsplat("simulate", "d.ms", "--sky", "m.fits", "--feeds", "linear", *OBSERVATION)
    centre = column("PHASE_DIR", "d.ms/FIELD")[0, 0]
    assert erfa.seps(*centre, *CENTRE) < np.radians(STEP)
    uvw = column("UVW")[:, None] * HZ[:, None] / C
    assert error(column("DATA")[..., 3], summed(stokes[0] - stokes[1], cards, uvw, centre)) < 1e-5


CLEAN_ALL = ("--size 32 28 --scale 70asec --gridder cpu --channel-range 0 1 --niter 20000 --mgain 1"
             " --gain 0.5 --threshold 0 --fits-mask m.fits")


@pytest.mark.parametrize("kind", ["lonpole", "skewed cd", "swapped", "tan", "fk4", "galactic"])
def test_a_mask_is_regridded(uvsplat, uvw, kind):
    with table("d.ms", readonly=False, ack=False) as rows:
        data = rows.getcol("DATA")
        rows.putcol("DATA", np.random.default_rng(1).normal(size=data.shape) + 0 * data)
    mask = np.zeros((40, 45), np.int16)
    mask[3:30, 5:16] = mask[22:30, 5:40] = 1
    cards = save("m.fits", mask, **HEADERS[kind])
    uvsplat.image("d.ms", CLEAN_ALL)
    model, own = fits.getdata("out-model.fits", header=True)
    place = j2000(own, *np.indices((28, 32))[::-1])
    place = {"fk4": erfa.fk54z(*place, 1950)[:2], "galactic": erfa.icrs2g(*place),
             "swapped": place[::-1]}.get(kind, place)
    x, y = np.array(WCS(cards).wcs_world2pix(*np.degrees(place), 0)) + 0.5
    inside = (x >= 0) & (x < 45) & (y >= 0) & (y < 40)
    expected = inside & (mask[y.astype(int) * inside, x.astype(int) * inside] > 0)
    clear = np.minimum(abs(x - np.round(x)), abs(y - np.round(y))) > 0.01
    assert (expected & clear).sum() > 5
    assert np.array_equal((model[0, 0] != 0)[clear], expected[clear])


def test_only_a_model_on_the_same_pixels_is_continued(uvsplat, uvw):
    words = "--size 32 --scale 8asec --gridder cpu --niter 3"
    uvsplat.image("d.ms", words)
    fits.setval("out-model.fits", "LONPOLE", value=90.0)
    assert "--subtract-model" in uvsplat("image", "d.ms", "--name", "out", "--continue",
                                         *words.split(), code=3).stderr
