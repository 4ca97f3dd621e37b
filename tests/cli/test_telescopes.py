"""--primary-beam auto, against beams and visibilities that are worked out here."""

import shutil
from pathlib import Path

import erfa
import numpy as np
import pytest
from astropy.io import fits
from casacore import tables

import test_wide_field
from conftest import needs_real_data, run
from reference import pixels
from sets import opened
from test_aterms import columns
from test_predict_beams import model_error, save_sky
from test_wide_field import C, FIELD, observe

empty = test_wide_field.empty

ASSETS = Path(__file__).resolve().parents[2] / "assets/beams"
SCALE_ASEC = 100
SOURCE = (50, -36)  # East and north, in pixels.
IMAGE = f"--size 160 --scale {SCALE_ASEC}asec --weight natural --gridder cpu --primary-beam auto"
# The reference takes the beam at every sample.
EXACT = "--beam-update 0.1 --beam-frequency-step 1e-6"
DELAYS = np.array([0, 2, 4, 6, 1, 3, 5, 7, 2, 4, 32, 8, 3, 5, 7, 9])


def rename(telescope, path="data.ms"):
    with opened(f"{path}/OBSERVATION", readonly=False) as rows:
        rows.putcell("TELESCOPE_NAME", 0, telescope)


def add_table(name, rows):
    description = [tables.makearrcoldesc(key, value.flat[0].item()) if np.ndim(value)
                   else tables.makescacoldesc(key, value) for key, value in rows[0].items()]
    with opened(f"data.ms/{name}", tabledesc=tables.maketabdesc(description),
                nrow=len(rows)) as new, opened("data.ms", readonly=False) as main:
        for number, row in enumerate(rows):
            for key, value in row.items():
                new.putcell(key, number, value)
        main.putkeyword(name, new)


def unit(vector):
    return vector / np.linalg.norm(vector)


def east_north_up():
    longitude, latitude, _ = erfa.gc2gd(1, columns("data.ms/ANTENNA", "POSITION")[0][0])
    up = erfa.s2c(longitude, latitude)
    east = unit(np.cross([0, 0, 1], up))
    return np.array([east, np.cross(up, east), up])


@pytest.fixture(scope="module")
def low(tmp_path_factory):
    folder = tmp_path_factory.mktemp("low")
    run(folder, *"simulate low.ms --sky point --array y27-d --frequency 150MHz --bandwidth 6MHz"
        " --channels 2 --times 5 --duration 4h --dec 50deg --noise 0".split())
    return folder / "low.ms"


def make_lofar(low, band="HBA"):
    """Each station has 12 elements of its own, some of them with a feed flagged."""
    shutil.copytree(low, "data.ms")
    rename("LOFAR")
    axes, random = east_north_up(), np.random.default_rng(1)
    tile = (np.indices((4, 4)).reshape(2, -1).T - 1.5) * 1.25 @ axes[:2]
    add_table("LOFAR_ANTENNA_FIELD", [
        dict(ANTENNA_ID=number, NAME=band, POSITION=position + axes[0], COORDINATE_AXES=axes,
             ELEMENT_OFFSET=random.uniform(-14, 14, (12, 2)) @ axes[:2], TILE_ELEMENT_OFFSET=tile,
             ELEMENT_FLAG=random.random((12, 2)) < 0.1)
        for number, position in enumerate(columns("data.ms/ANTENNA", "POSITION")[0])])


def make_mwa(low):
    shutil.copytree(low, "data.ms")
    rename("MWA")
    add_table("MWA_TILE_POINTING", [dict(DELAYS=DELAYS.astype("i4"))])


def sky_axes(ra, dec):
    towards = erfa.s2c(ra, dec)
    east = unit(np.cross([0, 0, 1], towards))
    return np.array([east, np.cross(towards, east), towards])


def centre_axes(column="PHASE_DIR"):
    return sky_axes(*columns("data.ms/FIELD", column)[0].flat[:2])


def cosines(place):
    east, north = np.radians(np.array(place) * SCALE_ASEC / 3600)
    return np.array([east, north, np.sqrt(1 - east**2 - north**2)])


def source_angles(place=SOURCE):
    return erfa.c2s(cosines(place) @ centre_axes())


def on_earth(axes, time_s):
    date = 2400000.5, time_s / 86400
    aberration = erfa.epv00(*date)[1]["v"] / erfa.DC
    apparent = np.array([*axes[:2], unit(axes[2] + aberration)])
    return apparent @ erfa.c2t06a(*date, *date, 0, 0).T


def dipoles(field, sky, hz):
    """Hamaker's model, in the angles that he gives it in."""
    band = field["NAME"][:3].lower()
    table = np.loadtxt(ASSETS / f"lofar-{band}.txt")
    x, y, z = field["COORDINATE_AXES"] @ sky[2]
    theta, phi = np.arccos(z), np.arctan2(y, x) - 1.25 * np.pi
    f = (hz - 180e6) / 60e6 if band == "hba" else (hz - 55e6) / 45e6
    gains = theta**table[:, 0] * f**table[:, 1] @ (table[:, 2::2] + 1j * table[:, 3::2])
    local = sum(np.array([[np.cos(a), -np.sin(a)], [np.sin(a), np.cos(a)]]) * pair
                for a, pair in ((phi, gains[:2]), (-3 * phi, gains[2:])))
    along_phi = unit(np.cross(field["COORDINATE_AXES"][2], sky[2]))
    cosine, sine = sky[0] @ along_phi, np.cross(sky[0], along_phi) @ sky[2]
    return local @ [[-cosine, sine], [sine, cosine]]


def lofar(with_dipoles=True, steered_hz=None):
    """Returns the function that gives every station's matrix."""
    fields = list(opened("data.ms/LOFAR_ANTENNA_FIELD"))
    antennas = opened("data.ms/ANTENNA")
    origins = antennas.getcol("LOFAR_PHASE_REFERENCE" if steered_hz else "POSITION")
    delay = centre_axes("DELAY_DIR")

    def station(field, origin, sky, steered, hz):
        offsets = field["POSITION"] - origin + field["ELEMENT_OFFSET"]
        signals = np.exp(2j * np.pi * offsets @ (hz * sky[2] - (steered_hz or hz) * steered) / C)
        factor = np.array([signals[~flags].mean() for flags in field["ELEMENT_FLAG"].T])
        if field["NAME"] != "LBA":
            paths = field["TILE_ELEMENT_OFFSET"] @ (sky[2] - steered)
            factor *= np.exp(2j * np.pi * paths * hz / C).mean()
        return np.diag(factor) @ (dipoles(field, sky, hz) if with_dipoles else np.eye(2))

    return lambda sky, time_s, hz: np.array([
        station(field, origin, on_earth(sky, time_s), on_earth(delay, time_s)[2], hz)
        for field, origin in zip(fields, origins)])


def mwa():
    local = east_north_up()
    rows, across = np.indices((4, 4)).reshape(2, -1)
    places = 1.1 * np.transpose([across - 1.5, 1.5 - rows])

    def beam(sky, time_s, hz):
        east, north, towards = on_earth(sky, time_s) @ local.T
        signals = np.exp(2j * np.pi * hz * (places @ towards[:2] / C - 435e-12 * DELAYS))
        ground = np.sin(2 * np.pi * hz / C * 0.278 * np.array([towards[2], 1]))
        gain = signals[DELAYS != 32].sum() / 16 * ground[0] / ground[1]
        return np.array([gain * np.transpose([north[:2], east[:2]])] * 27)

    return beam


def over(beam, applied, centre):
    return lambda sky, *when: np.linalg.inv(applied(centre, *when)) @ beam(sky, *when)


def see(beam, place=SOURCE, quv=()):
    """Writes a source of 1 Jy to DATA, and its model to sky.fits."""
    q, u, v = quv or (0, 0, 0)
    coherency = np.array([[1 + q, u + 1j * v], [u - 1j * v, 1 - q]])
    sky = sky_axes(*source_angles(place))
    all_hz = columns("data.ms/SPECTRAL_WINDOW", "CHAN_FREQ")[0][0]
    with opened("data.ms/POLARIZATION", readonly=False) as feeds:
        hands = feeds[0]["NUM_CORR"]
        feeds.putcell("CORR_TYPE", 0, np.int32([9, 12] if hands == 2 else [9, 10, 11, 12]))
    with opened("data.ms", readonly=False) as main:
        times, step = np.unique(main.getcol("TIME"), return_inverse=True)
        jones = np.array([[beam(sky, time_s, hz) for hz in all_hz] for time_s in times])
        first, second = (jones[step, :, main.getcol(end)] for end in ("ANTENNA1", "ANTENNA2"))
        seen = (first @ coherency @ second.conj().swapaxes(2, 3)).reshape(len(step), -1, 4)
        path_m = main.getcol("UVW") @ (cosines(place) - [0, 0, 1])
        seen *= np.exp(2j * np.pi * np.outer(path_m, all_hz / C))[..., None]
        main.putcol("DATA", seen[..., ::3] if hands == 2 else seen)
    save_sky("sky.fits", [(*place, 1, *quv)], SCALE_ASEC)


def note_applied(mode, angles):
    angle = [dict(value=float(value), unit="rad") for value in angles]
    with opened("data.ms", readonly=False) as main:
        main.putcolkeyword("DATA", "LOFAR_APPLIED_BEAM_MODE", mode)
        main.putcolkeyword("DATA", "LOFAR_APPLIED_BEAM_DIR",
                           dict(type="direction", refer="J2000", m0=angle[0], m1=angle[1]))


def prediction_error(uvsplat, options=""):
    """Of the cross-correlations."""
    uvsplat(*f"predict data.ms --model sky.fits --primary-beam auto {EXACT} {options}".split())
    data, model, first, second = columns("data.ms", "DATA", "MODEL_DATA", "ANTENNA1", "ANTENNA2")
    return np.linalg.norm((model - data)[first != second]) / np.linalg.norm(data[first != second])


def real_lofar(data):
    shutil.copytree(data("lofar-hba.ms"), "data.ms")
    with opened("data.ms", readonly=False) as main:
        main.removecols("CORRECTED_DATA")
    return columns("data.ms/SPECTRAL_WINDOW", "REF_FREQUENCY")[0][0]


@needs_real_data
def test_lofar_array_factor_is_the_sum_over_its_elements(uvsplat, data):
    reference_hz = real_lofar(data)
    # With X and Y alike, dividing by the dipoles' response at the source leaves the array factor.
    with opened("data.ms/LOFAR_ANTENNA_FIELD", readonly=False) as fields:
        for row, field in enumerate(fields):
            fields.putcell("ELEMENT_FLAG", row, field["ELEMENT_FLAG"][:, [0, 0]])
    see(lofar(with_dipoles=False, steered_hz=reference_hz))
    note_applied("Element", source_angles())
    assert prediction_error(uvsplat) < 1e-4


@needs_real_data
def test_a_polarised_source_through_lofars_whole_beam(uvsplat, data):
    see(lofar(steered_hz=real_lofar(data)), quv=(0.3, -0.4, 0.1))
    assert prediction_error(uvsplat) < 1e-4


@needs_real_data
@pytest.mark.parametrize("name", ["lofar-hba.ms", "lofar-ddecal.ms"])
def test_lofar_sets_image_and_verify(uvsplat, data, name):
    result = uvsplat("image", data(name), *"--size 256 --scale 20asec --niter 0 --name out --verify"
                     " --primary-beam auto --differential-beam --gridder cpu".split())
    assert "LOFAR, each station's array factor" in result.stderr + result.stdout
    beam = pixels("out-beam.fits")
    assert beam[128, 128] == pytest.approx(1, abs=1e-3) and 0.6 < beam[0, 0] < 0.9


def test_the_differential_beam_is_one_at_the_centre(uvsplat, low):
    make_lofar(low)
    see(lambda *_: np.array([np.eye(2)] * 27), (0, 0))
    assert prediction_error(uvsplat, "--differential-beam") < 1e-4
    assert prediction_error(uvsplat) > 0.05


@pytest.mark.parametrize("mode", ["None", "Full", "ArrayFactor"])
def test_the_column_says_which_beam_was_applied(uvsplat, low, mode):
    make_lofar(low)
    centre = source_angles((-10, 20))
    applied = lofar(with_dipoles=mode == "Full")
    see(lofar() if mode == "None" else over(lofar(), applied, sky_axes(*centre)))
    note_applied(mode, centre)
    assert prediction_error(uvsplat) < 1e-4


def test_the_low_band_has_no_tiles(uvsplat, low):
    make_lofar(low, "LBA")
    with opened("data.ms/SPECTRAL_WINDOW", readonly=False) as windows:
        windows.putcol("CHAN_FREQ", windows.getcol("CHAN_FREQ") / 3)
    see(lofar())
    assert prediction_error(uvsplat) < 1e-4


def test_the_mwa_tile_is_its_definition(uvsplat, low):
    make_mwa(low)
    see(mwa())
    assert prediction_error(uvsplat) < 1e-4


@pytest.mark.parametrize("kind", ["whole", "differential", "mwa"])
def test_a_source_comes_back_through_an_aperture_array(uvsplat, low, kind):
    (make_mwa if kind == "mwa" else make_lofar)(low)
    beam = mwa() if kind == "mwa" else lofar()
    see(over(beam, beam, centre_axes()) if kind == "differential" else beam)
    uvsplat.image("data.ms", f"{IMAGE} --niter 100 --gain 0.5 --beam-update 10"
                  + " --differential-beam" * (kind == "differential"))
    place = 80 + SOURCE[1], 80 - SOURCE[0]
    assert kind == "mwa" or pixels("out-image.fits")[place] < 0.7
    assert pixels("out-image-pb.fits")[place] == pytest.approx(1, abs=0.002)
    assert fits.getval("out-model.fits", "PBUPDATE") == 10
    uvsplat(*"predict data.ms --model out-model.fits".split())
    assert model_error() < 0.01


def point(row, dec_deg):
    with opened("data.ms/FIELD", readonly=False) as fields:
        fields.addrows(row + 1 - len(fields))
        for column in "PHASE_DIR", "DELAY_DIR", "REFERENCE_DIR":
            fields.putcell(column, row, np.array([[fields[0]["PHASE_DIR"][0, 0],
                                                   np.radians(dec_deg)]]))


def test_an_image_may_hold_the_pole(uvsplat, low):
    make_lofar(low)
    point(0, 89.5)
    see(lofar())
    uvsplat.image("data.ms", f"{IMAGE} --niter 0")
    flux = pixels("out-image-pb.fits")[80 + SOURCE[1], 80 - SOURCE[0]]
    assert flux == pytest.approx(1, abs=0.002)


def test_fields_may_take_turns_but_not_share_a_time(uvsplat, low):
    make_lofar(low)
    point(1, 51)
    see(lofar(), (0, 0))
    with opened("data.ms", readonly=False) as main:
        times = main.getcol("TIME")
        main.putcol("FIELD_ID", np.int32(times > times.mean()))
    words = f"image data.ms {IMAGE} --field all --niter 0 --beam-update 1e5 --name".split()
    uvsplat(*words, "out")
    beam = pixels("out-beam.fits")
    assert beam[62, 80] == pytest.approx(beam[98, 80], abs=0.1)
    with opened("data.ms", readonly=False) as main:
        main.putcol("FIELD_ID", np.arange(len(main), dtype="i4") % 2)
    assert "image them apart" in uvsplat(*words, "other", code=3).stderr


def vla(east, north, hz, rows):
    x = (np.degrees(np.hypot(east, north)) * 60 * hz / 1e9)**2
    a, b, c = np.where(hz < 1519.7e6, [[-1.455], [7.92], [-1.63]], [[-1.435], [7.54], [-1.49]])
    return 1 + a * 1e-3 * x + b * 1e-7 * x**2 + c * 1e-10 * x**3


@pytest.mark.parametrize("route",
                         ["--beam-method image", "--w-method projection", "--w-method idg"])
def test_a_source_comes_back_through_the_vla(uvsplat, empty, route):
    observe(empty, [(600, 600)], vla)
    rename("EVLA")
    uvsplat.image("data.ms", f"{FIELD} --primary-beam auto --verify {route}")
    assert pixels("out-image.fits")[136, 56] == pytest.approx(0.49, abs=0.02)
    assert pixels("out-image-pb.fits")[136, 56] == pytest.approx(1, abs=0.003)


@pytest.mark.parametrize("telescope, model", [("EVLA", "Perley"), ("WSRT", "Airy for 25 m")])
def test_a_mosaic_takes_the_telescopes_beam_if_it_is_known(uvsplat, empty, telescope, model):
    observe(empty, [(0, 0)], vla, [(0, 0), (0.2, 0.1)])
    rename(telescope)
    for words in ("image data.ms --field all --size 160 --scale 15asec --niter 5 --name out",
                  "predict data.ms --field all --model out-model.fits"):
        result = uvsplat(*words.split())
        assert model in result.stderr + result.stdout


@pytest.mark.parametrize("telescope, options, code, message", [
    ("WSRT", "auto", 3, "no beam is built in for the telescope 'WSRT'"),
    ("MeerKAT", "auto", 3, "no beam of MeerKAT is built in near 150"),
    ("GMRT", "auto --dish-diameter 40", 2, "do not change the beam of GMRT"),
    ("MWA", "auto", 3, "has no MWA_TILE_POINTING table"),
    ("MWA", "gaussian", 3, "is an aperture array"),
    ("NenuFAR", "auto", 3, "its own beam is not built in"),
    ("LOFAR", "airy", 3, "use --primary-beam auto"),
    ("LOFAR", "auto --pol XX", 2, "each correlation sees a mixture"),
    ("LOFAR", "auto --pol Q", 2, "serves only --pol I"),
    ("LOFAR", "auto --pol IQ --differential-beam", 2, "add --join-polarizations"),
    ("LOFAR", "auto --w-method stacking", 2, "needs --w-method idg"),
    ("LOFAR", "auto --beam-update 0", 2, "at least 0.001 seconds")])
def test_refusals_name_the_cure(uvsplat, low, telescope, options, code, message):
    make_lofar(low)
    see(lambda *_: np.array([np.eye(2)] * 27))
    rename(telescope)
    result = uvsplat(*f"image data.ms --size 64 --scale 1amin --primary-beam {options}".split(),
                     code=code)
    assert message in result.stderr
