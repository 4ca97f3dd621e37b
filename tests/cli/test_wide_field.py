"""W-methods, primary beams and mosaics, against sums made here."""

import shutil

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.wcs import WCS
from casacore.tables import table
from scipy.special import j1

import reference
from conftest import needs_real_data, run
from reference import C, pixels

PROMISES = {"auto": 1e-4, "stacking": 1e-4, "snapshots": 1e-4, "projection": 1e-3, "idg": 1e-4}
EIGHT_DEGREES = "--size 384 --scale 75asec --weight natural"
BEAM_ROUTES = ["--beam-method image", "--w-method snapshots", "--w-method projection",
               "--w-method stacking --beam-method projection", "--w-method idg"]
DISH_M = 25
FIELD = "--size 192 --scale 15asec --weight natural --niter 2000 --threshold 0.2mJy"


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wide")
    (folder / "sky.txt").write_text(
        "east north flux\n0asec 0asec 1\n12000asec -9000asec 1\n-13500asec 13500asec 0.5\n")
    run(folder, *"simulate wide.ms --sky sky.txt --array y27-d --frequency 300MHz --bandwidth 20MHz"
        " --channels 2 --times 10 --duration 5h --noise 0".split())
    return folder / "wide.ms"


@pytest.mark.parametrize("method", PROMISES)
def test_each_method_images_and_cleans_eight_degrees(uvsplat, wide, method):
    report = uvsplat.image(wide, f"{EIGHT_DEGREES} --w-method {method} --niter 400 --threshold 0")
    assert reference.dirty_error(reference.read(wide), "out-dirty.fits") < PROMISES[method]
    used = report["plan"]["w_method"]
    assert used in (set(PROMISES) if method == "auto" else {method}) - {"auto"}
    assert report["clean"]["model_flux_jy"] == pytest.approx(2.5, rel=3e-3)
    assert report["clean"]["residual_rms_jy"] < 1e-4


@needs_real_data
@pytest.mark.parametrize("method", PROMISES)
def test_each_method_images_lofar(uvsplat, data, method):
    uvsplat.image(data("lofar-hba.ms"),
                  f"--size 256 --scale 5asec --weight natural --niter 0 --w-method {method}")
    samples = reference.read(data("lofar-hba.ms"))
    assert reference.dirty_error(samples, "out-dirty.fits") < PROMISES[method]


def test_none_warns_with_its_error(uvsplat, wide):
    result = uvsplat("image", wide, *EIGHT_DEGREES.split(),
                     *"--w-method none --niter 0 --name out".split())
    w = reference.read(wide)[:, 2]
    corner = np.sqrt(1 - 2 * np.radians(4)**2) - 1
    expected = np.sqrt(np.mean(np.abs(np.exp(2j * np.pi * w * corner) - 1)**2))
    assert f"an error of {expected:.2g} " in result.stderr
    flat = reference.read(wide) * [1, 1, 0, 1, 1, 1]
    assert reference.dirty_error(flat, "out-dirty.fits") < 1e-4


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty")
    run(folder, *"simulate empty.ms --sky point --array y27-d --frequency 1.5GHz --bandwidth 60MHz"
        " --channels 3 --times 8 --duration 6h --dec 60deg --noise 0".split())
    return folder / "empty.ms"


def airy(sine, hz, diameter_m=DISH_M, blocked_m=0):
    x = np.pi * sine * hz / C
    return ((2 * j1(x * diameter_m) * diameter_m - 2 * j1(x * blocked_m) * blocked_m)
            / (x * (diameter_m**2 - blocked_m**2)))


def observe(empty, sources, response, offsets_deg=((0, 0),)):
    """Writes data.ms: points at (east, north) of the centre, times response(l, m, hz, rows).

    The rows take turns among pointings at these offsets. Returns the sources' directions.
    """
    shutil.copytree(empty, "data.ms")
    with table("data.ms/FIELD", readonly=False, ack=False) as fields:
        centre = SkyCoord(*fields[0]["PHASE_DIR"][0], unit="rad")
        pointings = [SkyCoord(centre.ra.deg + east, centre.dec.deg + north, unit="deg")
                     for east, north in offsets_deg]
        fields.addrows(len(pointings) - 1)
        for row, pointing in enumerate(pointings):
            fields.putcell("PHASE_DIR", row, np.array([[pointing.ra.rad, pointing.dec.rad]]))

    def axes(at):
        sin_a, cos_a, sin_d, cos_d = (f(x.rad) for x in (at.ra, at.dec) for f in (np.sin, np.cos))
        return np.array([[-sin_a, cos_a, 0], [-sin_d * cos_a, -sin_d * sin_a, cos_d],
                         [cos_d * cos_a, cos_d * sin_a, sin_d]])

    vectors = [np.array([*place, np.sqrt(1 - np.dot(place, place))]) @ axes(centre)
               for place in np.radians(np.array(sources) / 3600)]
    hz = table("data.ms/SPECTRAL_WINDOW", ack=False)[0]["CHAN_FREQ"]
    with table("data.ms", readonly=False, ack=False) as main:
        field = np.arange(len(main)) % len(pointings)
        turn = np.array([axes(pointing) for pointing in pointings])[field]
        uvw = np.einsum("rij,rj->ri", turn, main.getcol("UVW") @ axes(centre))
        values = 0
        for vector in vectors:
            lmn = turn @ vector - [0, 0, 1]
            fringe = np.exp(2j * np.pi * np.outer(np.sum(uvw * lmn, axis=1), hz / C))
            values += fringe * response(lmn[:, :1], lmn[:, 1:2], hz, main)
        for column, cells in ("FIELD_ID", field), ("UVW", uvw), ("DATA", np.dstack([values] * 2)):
            main.putcol(column, cells)
    return SkyCoord(*np.transpose(vectors), representation_type="cartesian").icrs


def dish(east, north, hz, rows):
    return airy(np.hypot(east, north) + 1e-12, hz)**2


@pytest.mark.parametrize("route", BEAM_ROUTES + ["--gridder raster"])
def test_a_source_at_half_power_comes_back(uvsplat, empty, route):
    observe(empty, [(600, 600)], dish)
    uvsplat.image("data.ms", f"{FIELD} --primary-beam airy {route}")
    assert pixels("out-beam.fits")[136, 56] == pytest.approx(0.5, abs=0.01)
    assert pixels("out-image.fits")[136, 56] == pytest.approx(0.5, abs=0.01)
    assert pixels("out-image-pb.fits")[136, 56] == pytest.approx(1, abs=0.002)
    assert np.abs(pixels("out-residual.fits")).max() < 1e-3
    assert np.array_equal(np.isnan(pixels("out-image-pb.fits")), pixels("out-beam.fits") < 0.1)


def test_beams_follow_the_dishes_the_blockage_and_the_frequency(uvsplat, empty):
    sizes = np.where(np.arange(27) % 3 == 0, 12.0, 25.0)

    def mixed(east, north, hz, rows):
        first, second = (airy(np.hypot(east, north), hz, sizes[rows.getcol(column), None], 4)
                         for column in ("ANTENNA1", "ANTENNA2"))
        return first * second

    observe(empty, [(-900, 450)], mixed)
    with table("data.ms/ANTENNA", readonly=False, ack=False) as antennas:
        antennas.putcol("DISH_DIAMETER", sizes)
    uvsplat.image("data.ms", f"{FIELD} --primary-beam airy --dish-blockage 4 --channels-out 3")
    for plane in "0000", "0002", "MFS":
        assert pixels(f"out-{plane}-image-pb.fits")[126, 156] == pytest.approx(1, abs=0.003)
    with table("data.ms", ack=False) as rows:
        for plane, hz in ("0000", 1.48e9), ("0002", 1.52e9):
            seen = mixed(*np.radians([-0.25, 0.125]), hz, rows)
            assert pixels(f"out-{plane}-beam.fits")[126, 156] == pytest.approx(
                np.sqrt(np.mean(seen**2)), abs=1e-4)


def test_taylor_terms_lose_the_beams_spectrum(uvsplat, empty):
    def gaussian(east, north, hz, rows):
        return 2**(-4 * (east**2 + north**2) * (DISH_M * hz / (1.029 * C))**2)

    observe(empty, [(600, 600)], gaussian)
    uvsplat.image("data.ms", f"{FIELD} --primary-beam Gaussian --nterms 2")
    assert pixels("out-tt0-image-pb.fits")[136, 56] == pytest.approx(1, abs=0.01)
    assert pixels("out-alpha.fits")[136, 56] == pytest.approx(0, abs=0.05)


def lopsided(east, north):
    return np.exp(-((east - 1e-3) / 4e-3)**2 - ((north + 5e-4) / 6e-3)**2 + 0.0695)


def write_beam(hz, stokes=1):
    offsets = np.radians(0.02) * np.arange(-60, 61)
    header = dict(CTYPE1="RA---SIN", CTYPE2="DEC--SIN", CDELT1=-0.02, CDELT2=0.02, CRPIX1=61,
                  CRPIX2=61, CTYPE3="FREQ", CRVAL3=hz, CTYPE4="STOKES", CRVAL4=stokes)
    fits.writeto("pattern.fits", lopsided(-offsets, offsets[:, None])[None, None],
                 fits.Header(header), overwrite=True)


def test_a_beam_file_may_be_turned_and_oblong(uvsplat, empty):
    observe(empty, [(600, 300)], lambda east, north, hz, rows: lopsided(east, north) + 0 * hz)
    options = f"{FIELD} --primary-beam pattern.fits --niter 0 --beam-rotation-step 0deg"
    write_beam(1.4e9)
    uvsplat.image("data.ms", options)
    upright = pixels("out-beam.fits").copy()
    header = fits.getheader("pattern.fits")
    header.update(CROTA2=35, CDELT1=-0.015, CRPIX2=55.5)
    east, north = np.radians(WCS(header, naxis=2).wcs_pix2world(*np.indices((121, 121))[::-1], 0))
    fits.writeto("pattern.fits", lopsided(np.sin(east), north)[None, None], header, overwrite=True)
    uvsplat.image("data.ms", options)
    assert np.abs(pixels("out-beam.fits") - upright).max() < 2e-3


def test_a_beam_from_a_file_turns_with_the_parallactic_angle(uvsplat, empty):
    ra, dec = table(f"{empty}/FIELD", ack=False)[0]["PHASE_DIR"][0]
    x, y, z = table(f"{empty}/ANTENNA", ack=False)[0]["POSITION"]
    latitude = np.arctan2(z, 0.9933 * np.hypot(x, y))

    def turning(east, north, hz, rows):
        days = rows.getcol("TIME")[:, None] / 86400 - 51544.5
        hour = np.radians(280.46061837 + 360.98564736629 * days) + np.arctan2(y, x) - ra
        angle = np.arctan2(np.sin(hour),
                           np.tan(latitude) * np.cos(dec) - np.sin(dec) * np.cos(hour))
        cos, sin = np.cos(angle) * hz / 1.4e9, np.sin(angle) * hz / 1.4e9
        return lopsided(east * cos - north * sin, east * sin + north * cos)

    observe(empty, [(600, 300)], turning)
    write_beam(1.4e9)
    turned = uvsplat.image("data.ms", f"{FIELD} --primary-beam pattern.fits --niter 300")
    assert pixels("out-image-pb.fits")[116, 56] == pytest.approx(1, abs=0.01)
    still = uvsplat.image("data.ms", f"{FIELD} --primary-beam pattern.fits --niter 300"
                          " --beam-rotation-step 0deg")
    assert turned["clean"]["residual_rms_jy"] < 0.05 * still["clean"]["residual_rms_jy"]


@pytest.mark.parametrize("route", BEAM_ROUTES)
def test_a_mosaic_joins_its_pointings_about_their_mean(uvsplat, empty, route):
    places = observe(empty, [(0, 0), (700, 900), (1300, -200)], dish, [(0, 0), (0.7, 0.1)])
    uvsplat.image("data.ms", f"--field all --size 384 --scale 10asec --weight natural --niter 1000"
                  f" --threshold 3mJy {route}")
    header = fits.getheader("out-image-pb.fits")
    assert header["CRVAL2"] == pytest.approx(60.05, abs=1e-3)
    model, beam = pixels("out-model.fits"), pixels("out-beam.fits")
    for x, y in zip(*WCS(header).celestial.world_to_pixel(places)):
        near = np.s_[round(y) - 4:round(y) + 5, round(x) - 4:round(x) + 5]
        flux = model[near] / beam[near]
        assert flux.sum() == pytest.approx(1, abs=0.02)
        assert np.average(np.mgrid[near].reshape(2, -1), 1, flux.ravel()) == pytest.approx(
            [y, x], abs=0.1)


@needs_real_data
def test_the_antennae_mosaic_shows_its_clump_at_one_jansky(uvsplat, data):
    mosaic = data("alma-antennae-mosaic.ms")
    whole = uvsplat.image(mosaic, "--field all --weight natural --niter 3000")
    assert np.nanmax(pixels("out-image-pb.fits")) == pytest.approx(1, abs=0.1)
    some = uvsplat.image(mosaic, "--field 3,10~12 --niter 0 --dry-run")
    assert some["samples"]["kept"] == sum(
        len(reference.read(mosaic, field)) for field in (3, 10, 11, 12)) < whole["samples"]["kept"]


@pytest.mark.parametrize("options, code, words", [
    ("--w-method facets", 2, "stacking, projection"),
    ("--w-method snapshots --gridder direct", 2, "sums every w"),
    ("--w-method snapshots --epsilon 1e-5", 2, "2e-05; --w-method"),
    ("--w-method snapshots --primary-beam airy --beam-method projection", 2, "cannot apply a beam"),
    ("--dish-diameter 12", 2, "add --primary-beam"),
    ("--primary-beam airy --dish-blockage 30", 2, "covers a dish"),
    ("--primary-beam airy --compress", 2, "--compress knows nothing of beams"),
    ("--primary-beam missing.fits", 3, "missing.fits"),
    ("--primary-beam pattern.fits", 3, "pattern.fits: its beams, from 5 GHz"),
    ("--primary-beam pattern.fits --pol XX", 3, "pattern.fits: has no beam for XX"),
    ("--aterms s.fits --pol IQ", 2, "add --join-polarizations"),
    ("--aterms s.fits --pol IQ --nterms 2", 2, "cannot undo the leakage"),
    ("--field 0,7", 3, "no row is in a field '7'"),
])
def test_what_cannot_be_done_is_refused_before_gridding(uvsplat, empty, options, code, words):
    write_beam(5e9, stokes=2 if "XX" in options else 1)
    assert words in uvsplat("image", empty, *options.split(), code=code).stderr
    assert uvsplat.files() == ["pattern.fits"]
