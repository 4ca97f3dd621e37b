"""Frames, moving targets, beams and pointings, on fringes made here with astropy's directions."""

import shutil
from pathlib import Path

import astropy.units as u
import numpy as np
import pytest
from astropy import coordinates
from astropy.coordinates import FK4, FK5, TETE, SkyCoord
from astropy.io import fits
from astropy.time import Time
from astropy.utils import iers
from astropy.wcs import WCS
from casacore import tables
from scipy import ndimage, optimize

from conftest import needs_real_data, run
from reference import C, pixels

iers.conf.auto_download = False
iers.conf.auto_max_age = None
START = Time("2019-06-01T03:00:00")
START_S = START.mjd * 86400
CENTRE = SkyCoord(100, 60, unit="deg", frame="fk5")
HALF_POWER = np.degrees(1.029 * C / 1.5e9 / 25 / 2) * 3600
IMAGE = "--size 128 --scale 10asec --weight natural --gridder cpu"
DIRTY = f"{IMAGE} --niter 0"
FRAMES = {"J2000": FK5(), "ICRS": "icrs", "B1950": FK4(), "APP": TETE(obstime=START),
          "JMEAN": FK5(equinox=START), "BMEAN": FK4(equinox=START), "GALACTIC": "galactic",
          "SUPERGAL": "supergalactic", "ECLIPTIC": "barycentricmeanecliptic"}
DIRECTIONS = ("PHASE_DIR", "DELAY_DIR", "REFERENCE_DIR")


def edit(path):
    return tables.table(path, readonly=False, ack=False)


def cell(at):
    return np.array([[at.spherical.lon.rad, at.spherical.lat.rad]])


def beside(at, east, north):
    """In arcseconds."""
    return at.directional_offset_by(np.arctan2(east, north) * u.rad,
                                    np.hypot(east, north) * u.arcsec)


def vector(at):
    return at.transform_to(FK5(), merge_attributes=False).cartesian.xyz.value


def axes(at):
    """The east and north of a direction's own frame, and the direction, in J2000."""
    along = vector(at)
    east = np.cross(vector(beside(at, 0, 10)), along)
    east /= np.linalg.norm(east)
    return np.array([east, np.cross(along, east), along])


def set_frame(table, column, frame):
    table.putcolkeyword(column, "MEASINFO",
                        {"type": "uvw" if column == "UVW" else "direction", "Ref": frame})


def fill(path, **columns):
    with edit(path) as table:
        table.removerows(range(len(table)))
        table.addrows(len(next(iter(columns.values()))))
        for name, cells in columns.items():
            for row in range(len(table)):
                table.putcell(name, row, cells[row] if isinstance(cells, list) else cells)


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("template")
    for name in "a.ms", "a.uvfits":
        run(folder, "simulate", name, *"--sky point --array y27-d --frequency 1.5GHz --channels 1"
            " --bandwidth 1MHz --times 6 --duration 6h --ra 100deg --dec 60deg --noise 0".split())
    return folder


@pytest.fixture
def observe(template, uvsplat):
    def write(name, centre, source, frame="J2000", stated=None, uvw_frame=None, days=0, flux=1):
        """A point, phased to `centre`. FIELD has that, or else the angles of `stated`."""
        shutil.copytree(template / "a.ms", name)
        with edit(name) as main, edit(f"{name}/FIELD") as field:
            baselines = main.getcol("UVW") @ axes(CENTRE)
            fringe = np.exp(2j * np.pi * baselines @ (vector(source) - vector(centre)) * 1.5e9 / C)
            main.putcol("DATA", np.ones_like(main.getcol("DATA"))
                        * (flux * fringe)[:, None, None].astype("c8"))
            upright = centre.transform_to(FRAMES[uvw_frame], False) if uvw_frame else centre
            main.putcol("UVW", baselines @ axes(upright).T)
            set_frame(main, "UVW", uvw_frame or "ITRF")
            times = main.getcol("TIME")
            main.putcol("TIME", times - times[0] + START_S + 86400 * days)
            for column in DIRECTIONS:
                field.putcell(column, 0, cell(centre) if stated is None else stated)
                set_frame(field, column, frame)
        return name
    return write


def place_of(path, x, y):
    header = fits.getheader(path)
    frame = {"ICRS": lambda: "icrs", "GAPPT": lambda: TETE(obstime=header["DATE-OBS"]),
             "FK5": lambda: FK5(equinox=f"J{header['EQUINOX']}"),
             "FK4": lambda: FK4(equinox=f"B{header['EQUINOX']}")}[header["RADESYS"]]()
    return SkyCoord(*WCS(header).celestial.wcs_pix2world(x, y, 0), unit="deg", frame=frame)


def arcsec_between(a, b):
    return np.degrees(np.linalg.norm(vector(a) - vector(b))) * 3600


def assert_found(source, path="out-dirty.fits", flux=1, arcsec=0.2):
    image = np.nan_to_num(pixels(path))
    spline = ndimage.spline_filter(image, 5)
    start = np.unravel_index(image.argmax(), image.shape)
    best = optimize.minimize(
        lambda at: -ndimage.map_coordinates(spline, at[:, None], order=5, prefilter=False)[0],
        start, method="Nelder-Mead", options={"initial_simplex": start + np.eye(3, 2) / 2})
    assert arcsec_between(place_of(path, *best.x[::-1]), source) < arcsec
    assert -best.fun == pytest.approx(flux, rel=2e-3)


def image_centre():
    return place_of("out-dirty.fits", 64, 64)


@pytest.mark.parametrize("frame, uvw_frame", [
    *((frame, None) for frame in FRAMES), ("B1950", "J2000"), ("GALACTIC", "J2000")])
def test_a_source_is_imaged_and_listed_at_its_place(uvsplat, observe, frame, uvw_frame):
    source = beside(CENTRE, 400, -300)
    observe("a.ms", CENTRE.transform_to(FRAMES[frame]), source, frame, uvw_frame=uvw_frame)
    uvsplat.image("a.ms", f"{IMAGE} --niter 1 --save-source-list")
    assert_found(source)
    ra, dec = Path("out-sources.txt").read_text().splitlines()[1].split(",")[2:4]
    listed = SkyCoord(ra, dec.replace(".", ":", 2), unit=("hourangle", "deg"), frame="fk5")
    [[y, x]] = np.argwhere(pixels("out-model.fits"))
    assert arcsec_between(listed, place_of("out-model.fits", x, y)) < 0.1


def test_a_frame_that_turns_with_the_earth_is_refused(uvsplat, observe):
    observe("a.ms", CENTRE, CENTRE, "AZEL")
    assert "frame AZEL" in uvsplat("image", "a.ms", code=3).stderr
    assert "no position that can be imaged" in uvsplat("info", "a.ms").stdout


@pytest.mark.parametrize("first, second", [
    ("J2000", "J2000"), ("J2000", "B1950"), ("B1950", "APP"), ("ICRS", "GALACTIC")])
def test_inputs_are_rephased_to_the_first(uvsplat, observe, first, second):
    source = beside(CENTRE, 400, -300)
    observe("a.ms", CENTRE.transform_to(FRAMES[first]), source, first)
    observe("b.ms", beside(CENTRE, 300, 100).transform_to(FRAMES[second]), source, second, flux=3)
    assert "Rephasing" in uvsplat("image", "a.ms", "b.ms", "--name", "out", *DIRTY.split()).stderr
    assert arcsec_between(image_centre(), CENTRE) < 0.1
    assert_found(source, flux=2)


def test_uvfits_is_rephased_and_its_pointing_is_obeyed(uvsplat, template):
    """The second file is in B1950 and phased to the source, which its dishes saw at half power."""
    source = beside(CENTRE, 200, 0)
    pointed = beside(source, 0, HALF_POWER).fk4
    with fits.open(template / "a.uvfits") as file:
        header = file[0].header
        old = source.fk4
        for number in range(2, header["NAXIS"] + 1):
            angle = {"RA": old.ra.deg, "DEC": old.dec.deg}.get(header[f"CTYPE{number}"])
            header[f"CRVAL{number}"] = angle or header[f"CRVAL{number}"]
        header.update(EPOCH=1950.0, EQUINOX=1950.0, RADESYS="FK4", OBSRA=pointed.ra.deg,
                      OBSDEC=pointed.dec.deg)
        file[0].data.data[..., :2] /= 2
        file.writeto("b.uvfits")
    with fits.open(template / "a.uvfits") as file:
        file[0].data.data[..., 2] *= 1e-6
        file.writeto("a.uvfits")
    uvsplat.image("a.uvfits", f"b.uvfits {DIRTY}")
    assert arcsec_between(image_centre(), CENTRE) < 0.001
    assert_found(source, flux=0.5)
    uvsplat.image("b.uvfits", f"{DIRTY} --primary-beam gaussian")
    assert pixels("out-image-pb.fits")[64, 64] == pytest.approx(1, abs=0.003)


# Moving targets

def comet(days):
    return SkyCoord(100 + 0.5 * days, 60 - 0.2 * days, unit="deg", frame="fk5")


def attach_ephemeris(name, frame="J2000", days=np.arange(-1, 3, 0.05), body="Comet"):
    places = comet(days).transform_to(TETE(obstime=START + days * u.day) if frame == "APP"
                                      else FRAMES[frame])
    columns = {"MJD": START.mjd + days, "RA": places.ra.deg, "DEC": places.dec.deg,
               "Rho": 1 + 0 * days}
    with edit(f"{name}/FIELD") as field:
        field.addcols(tables.makescacoldesc("EPHEMERIS_ID", 0))
        field.putcell("EPHEMERIS_ID", 0, 2)
    description = tables.maketabdesc([tables.makescacoldesc(key, 0.0) for key in columns])
    with tables.table(f"{name}/FIELD/EPHEM2_{body}.tab", description, len(days), ack=False) as rows:
        rows.putkeywords({"NAME": body, "posrefsys": frame})
        for key, values in columns.items():
            rows.putcol(key, values)


def observe_comet(observe, name, days=0, offset=(0, 0), flux=1, **ephemeris):
    """With a knot 200" east of it. The rows follow the comet, so each is like the first."""
    observe(name, beside(comet(days), *offset), beside(comet(days), 200, 0), days=days, flux=flux,
            stated=np.radians([offset]) / 3600)
    attach_ephemeris(name, **ephemeris)


@pytest.mark.parametrize("frame", ["J2000", "B1950", "APP"])
def test_a_field_is_an_offset_from_its_ephemeris(uvsplat, observe, frame):
    offset = (30, -50) if frame == "J2000" else (0, 0)
    observe_comet(observe, "a.ms", 0.33, offset, frame=frame)
    uvsplat.image("a.ms", DIRTY)
    assert arcsec_between(image_centre(), beside(comet(0.33), *offset)) < 0.05
    assert_found(beside(comet(0.33), 200, 0))


def test_days_on_one_body_are_joined_where_it_first_was(uvsplat, observe):
    observe_comet(observe, "late.ms", 2, (-100, 80), flux=3)
    observe_comet(observe, "early.ms")
    uvsplat.image("late.ms", f"early.ms {DIRTY}")
    assert_found(beside(comet(0), 200, 0), flux=2)
    header = fits.getheader("out-dirty.fits")
    assert header["BODY"] == "Comet"
    assert (header["BODYRA"], header["BODYDEC"]) == pytest.approx((100, 60), abs=1e-6)


@pytest.mark.parametrize("kind", ["centres", "frames", "comet", "askap"])
def test_a_model_goes_back_to_each_input(uvsplat, observe, kind):
    source, other = beside(CENTRE, 200, 0), beside(CENTRE, -100, 80)
    if kind == "comet":
        observe_comet(observe, "a.ms")
        observe_comet(observe, "b.ms", 2, (-100, 80))
    else:
        observe("a.ms", CENTRE, source)
    if kind == "centres":
        observe("b.ms", other, source)
    elif kind == "frames":
        observe("b.ms", other.galactic, source, "GALACTIC")
    elif kind == "askap":
        observe("b.ms", askap_beam(other, (0.001, 0.001)), source, stated=cell(other))
        set_offsets("b.ms", {0: (0.001, 0.001)})

    def assert_model_is_data(name):
        with edit(name) as main:
            assert np.abs(main.getcol("MODEL_DATA") - main.getcol("DATA")).max() < 2e-3
            main.putcol("MODEL_DATA", 0 * main.getcol("DATA"))

    uvsplat.image("a.ms", f"b.ms {IMAGE} --niter 1 --gain 1 --update-model-required")
    assert_model_is_data("a.ms")
    assert_model_is_data("b.ms")
    uvsplat("predict", "b.ms", "--model", "out-model.fits", "--gridder", "cpu")
    assert_model_is_data("b.ms")


def test_a_polynomial_is_taken_at_the_first_row(uvsplat, observe):
    observe("a.ms", comet(1), comet(1), days=1)
    with edit("a.ms/FIELD") as field:
        field.putcell("NUM_POLY", 0, 1)
        field.putcell("TIME", 0, START_S)
        for column in DIRECTIONS:
            field.putcell(column, 0, np.r_[cell(CENTRE), np.radians([[0.5, -0.2]]) / 86400])
    uvsplat.image("a.ms", DIRTY)
    assert_found(comet(1))


@pytest.mark.parametrize("body", ["SUN", "MOON", "JUPITER"])
def test_a_frame_may_be_a_planet(uvsplat, observe, body):
    observe("a.ms", CENTRE, CENTRE, body, stated=np.zeros((1, 2)))
    uvsplat.image("a.ms", DIRTY)
    seen = coordinates.get_body(body.lower(), START, ephemeris="builtin")
    # astropy's direction has the annual aberration in it.
    assert arcsec_between(image_centre(), SkyCoord(seen.ra, seen.dec)) < 22


def test_a_place_that_the_set_does_not_give_is_refused(uvsplat, observe):
    def refusal(*inputs):
        return uvsplat("image", *inputs, *DIRTY.split(), code=3).stderr

    observe_comet(observe, "late.ms", 5)
    assert "misses the data's start" in refusal("late.ms")
    observe_comet(observe, "comet.ms")
    assert "image them apart" in refusal("comet.ms", observe("fixed.ms", CENTRE, CENTRE))
    attach_ephemeris("fixed.ms")
    for name in "comet.ms", "fixed.ms":
        shutil.rmtree(f"{name}/FIELD/EPHEM2_Comet.tab")
    assert "EPHEM2_*.tab is missing" in refusal("comet.ms")
    uvsplat.image("fixed.ms", DIRTY)
    assert_found(CENTRE)


# Beams and pointings

def askap_beam(axis, offset):
    north = SkyCoord(axis.ra, axis.dec + offset[1] * u.rad, frame="fk5")
    return north.directional_offset_by(-90 * u.deg, offset[0] * u.rad)


def set_offsets(name, offsets, telescope="ASKAP"):
    """By feed. A later field of the same set had others."""
    rows = [(feed, START_S + 86400 * day, np.array([offset] * 2) * (1 + day))
            for day in (1, 0) for feed, offset in offsets.items()]
    fill(f"{name}/FEED", **dict(zip(("FEED_ID", "TIME", "BEAM_OFFSET"), map(list, zip(*rows)))),
         INTERVAL=86400.0)
    with edit(f"{name}/OBSERVATION") as observation:
        observation.putcell("TELESCOPE_NAME", 0, telescope)


def set_feed(name, feed):
    with edit(name) as main:
        for column in "FEED1", "FEED2":
            main.putcol(column, np.full(len(main), feed))


def test_an_askap_beam_is_centred_on_its_offset(uvsplat, observe):
    beam = askap_beam(CENTRE, (0.02, -0.03))
    source = beside(beam, 0, 300)
    for name, stated in ("raw.ms", CENTRE), ("moved.ms", beam):
        observe(name, beam, source, stated=cell(CENTRE))
        with edit(f"{name}/FIELD") as field:
            field.putcell("PHASE_DIR", 0, cell(stated))
        set_offsets(name, {0: (0.01, 0.01), 8: (0.02, -0.03)})
        set_feed(name, 8)
        uvsplat.image(name, f"{DIRTY} --primary-beam gaussian")
        assert_found(source)
        assert pixels("out-beam.fits")[64, 64] == pytest.approx(1)
    set_feed("raw.ms", 3)
    assert "beam 3" in uvsplat("image", "raw.ms", code=3).stderr


def test_each_askap_beam_of_a_set_is_a_field(uvsplat, observe):
    offsets = {0: (0.0005, 0), 1: (-0.0005, 0.0004)}
    for feed, offset in offsets.items():
        set_feed(observe(f"{feed}.ms", askap_beam(CENTRE, offset), CENTRE, stated=cell(CENTRE),
                         flux=1 + feed), feed)
    with edit("0.ms") as first, edit("1.ms") as second:
        second.copyrows(first)
    set_offsets("0.ms", offsets)
    assert "beam 1" in uvsplat("image", "0.ms", code=2).stderr
    for feed, offset in offsets.items():
        uvsplat.image("0.ms", f"{DIRTY} --field {feed}")
        assert arcsec_between(image_centre(), askap_beam(CENTRE, offset)) < 0.001
        assert_found(CENTRE, flux=1 + feed)


@needs_real_data
def test_a_real_askap_beam(uvsplat, data):
    path = data("askap-emu-beam08.ms")
    axis = SkyCoord(*tables.table(f"{path}/FIELD", ack=False)[0]["PHASE_DIR"][0], unit="rad",
                    frame="fk5")
    feed = tables.table(f"{path}/FEED", ack=False).query("FEED_ID == 8")[0]
    beam = askap_beam(axis, feed["BEAM_OFFSET"][0])
    assert beam.separation(axis).deg == pytest.approx(1.19, abs=0.005)
    [line] = [one for one in uvsplat("info", path).stdout.splitlines() if one.startswith("Fields")]
    ra, dec = line.split(", ")[1].split()[:2]
    assert arcsec_between(SkyCoord(ra, dec, unit=("hourangle", "deg"), frame="fk5"), beam) < 0.02


def record_pointing(name, at, frame):
    """Once for each time step. The first antenna is parked."""
    times = np.unique(tables.table(name, ack=False).getcol("TIME"))
    site = coordinates.EarthLocation(*tables.table(f"{name}/ANTENNA", ack=False)[1]["POSITION"],
                                     unit="m")
    places = [at.transform_to(coordinates.AltAz(obstime=Time(time / 86400, format="mjd"),
                                                location=site) if frame == "AZELGEO"
                              else FRAMES[frame]) for time in times]
    fill(f"{name}/POINTING", ANTENNA_ID=[0, 1, 2, 3] * len(times), TIME=list(np.repeat(times, 4)),
         DIRECTION=[one for place in places for one in [np.array([[1, 1.5]]), *[cell(place)] * 3]],
         INTERVAL=3600.0)
    with edit(f"{name}/POINTING") as table:
        set_frame(table, "DIRECTION", frame)


@pytest.mark.parametrize("where", ["DELAY_DIR", "REFERENCE_DIR", "J2000", "B1950", "AZELGEO"])
def test_the_beam_stays_where_the_dishes_pointed(uvsplat, observe, where):
    observe("a.ms", CENTRE, CENTRE, flux=0.5, days=-0.4)
    pointed = beside(CENTRE, 0.6 * HALF_POWER, -0.8 * HALF_POWER)
    if where in DIRECTIONS:
        with edit("a.ms/FIELD") as field:
            field.putcell(where, 0, cell(pointed))
    else:
        record_pointing("a.ms", pointed, where)
    uvsplat.image("a.ms", f"{DIRTY} --primary-beam gaussian")
    assert arcsec_between(image_centre(), CENTRE) < 0.001
    assert pixels("out-image-pb.fits")[64, 64] == pytest.approx(
        1, abs=0.01 if where == "AZELGEO" else 0.002)
    beam = pixels("out-beam.fits")
    assert beam[34, 42] > 0.8 and beam[94, 86] < 0.3


def test_the_beam_stays_on_a_comet_after_a_rephasing(uvsplat, observe):
    observe_comet(observe, "a.ms", offset=(0, -300))
    with edit("a.ms/FIELD") as field:
        field.putcell("DELAY_DIR", 0, np.zeros((1, 2)))
    uvsplat.image("a.ms", f"{DIRTY} --primary-beam gaussian")
    assert pixels("out-beam.fits")[94, 64] == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("interval", [0, -1])
def test_a_pointing_without_an_interval_holds_at_any_time(uvsplat, observe, interval):
    observe("a.ms", CENTRE, CENTRE, flux=0.5)
    fill("a.ms/POINTING", ANTENNA_ID=[0, 1], TIME=START_S - 100, INTERVAL=interval,
         DIRECTION=cell(beside(CENTRE, 0, HALF_POWER)))
    with edit("a.ms/POINTING") as pointing:
        set_frame(pointing, "DIRECTION", "J2000")
    uvsplat.image("a.ms", f"{DIRTY} --primary-beam gaussian")
    assert pixels("out-image-pb.fits")[64, 64] == pytest.approx(1, abs=0.003)


def test_pointings_that_say_nothing_move_no_beam(uvsplat, observe):
    observe("a.ms", CENTRE, CENTRE, days=-0.4)
    for name in "pole.ms", "refracted.ms":
        shutil.copytree("a.ms", name)
    fill("pole.ms/POINTING", ANTENNA_ID=[0, 1], TIME=START_S, INTERVAL=1e6,
         DIRECTION=np.array([[0, np.pi / 2]]))
    record_pointing("refracted.ms", beside(CENTRE, 0, 50), "AZELGEO")
    beams = []
    for name in "a.ms", "pole.ms", "refracted.ms":
        uvsplat.image(name, f"{DIRTY} --primary-beam gaussian")
        beams.append(pixels("out-beam.fits"))
    assert np.array_equal(beams[0], beams[1]) and np.array_equal(beams[0], beams[2])


@pytest.mark.parametrize("mount", ["equatorial", "alt-az"])
def test_an_offset_feed_moves_the_beam_of_a_dish(uvsplat, observe, mount):
    """The feed looks above the axis, which is north or towards the zenith."""
    times = tables.table(observe("times.ms", CENTRE, CENTRE), ack=False).getcol("TIME")
    site = coordinates.EarthLocation(*tables.table("times.ms/ANTENNA", ack=False)[0]["POSITION"],
                                     unit="m")
    steps, step_of_row = np.unique(times, return_inverse=True)
    zeniths = SkyCoord(az=0 * steps, alt=90 + 0 * steps, unit="deg", frame="altaz", location=site,
                       obstime=Time(steps / 86400, format="mjd")).fk5
    angles = CENTRE.position_angle(zeniths) * (mount == "alt-az")
    source = beside(CENTRE, 300, 200)
    off_beam = CENTRE.directional_offset_by(angles, 500 * u.arcsec).separation(source).arcsec
    observe("a.ms", CENTRE, source, flux=0.5**((off_beam / HALF_POWER)**2)[step_of_row])
    set_offsets("a.ms", {0: (0, np.radians(500 / 3600))}, "dish")
    with edit("a.ms/ANTENNA") as antennas:
        antennas.putcol("MOUNT", [mount] * len(antennas))
    uvsplat.image("a.ms", f"{IMAGE} --primary-beam gaussian --beam-rotation-step 0.2deg"
                  " --niter 300 --threshold 0.1mJy")
    assert pixels("out-image-pb.fits")[84, 34] == pytest.approx(1, abs=0.003)
    assert np.abs(pixels("out-residual.fits")).max() < 1e-3
