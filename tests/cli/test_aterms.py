import erfa
import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from casacore.tables import table

ANTENNAS, TIMES, SIDE = 27, 4, 20
PIXEL = np.radians(20 / 3600)
SCREEN_PIXEL_DEG = 0.05
# East and north in pixels, and I, Q, U and V.
SOURCES = [(0, 0, 1, 0.2, 0, 0), (30, -21, 0.8, 0, -0.3, 0), (-40, 35, 0.6, 0, 0, 0.1)]
OBSERVATION = ("--sky sky.txt --array y27-d --ra 150deg --dec 40deg --frequency 1GHz"
               " --bandwidth 200MHz --channels 4 --times 12 --duration 6h --noise 0").split()
IMAGE = "--size 128 --scale 20asec --gridder cpu"


def columns(name, *keys):
    with table(name, ack=False) as opened:
        return [opened.getcol(key) for key in keys]


def wave(time, antenna, part, east, north):
    """Smooth, and different for each time step, antenna and part."""
    seed = 1.3 * time + 2.1 * antenna + 0.77 * part
    return np.sin(170 * (east * np.cos(seed) + north * np.sin(seed)) + 5 * seed)


def tec(time, antenna, _, east, north):
    return 0.12 * wave(time, antenna, 0, east, north)


def gain(time, antenna, part, east, north):
    return 1.1 * np.isin(part, (0, 6)) + 0.2 * wave(time, antenna, part, east, north)


def diagonal(time, antenna, part, east, north):
    return gain(time, antenna, part + 4 * (part // 2), east, north)


class Screens:
    """Writes screens that are not centred on the field, for the observation's times."""

    def __init__(self, uvsplat):
        rows = [f"{20 * x}asec {20 * y}asec {i} {q} {u} {v}" for x, y, i, q, u, v in SOURCES]
        (uvsplat.folder / "sky.txt").write_text("\n".join(["east north flux q u v", *rows, ""]))
        uvsplat("simulate", "plain.ms", *OBSERVATION)
        self.step = 6 * 3600 / TIMES
        self.start = np.mean(columns("plain.ms", "TIME")[0]) - 1.5 * self.step

    def write(self, function, parts=None, antennas=ANTENNAS, grid=(), **cards):
        axes = [("RA---SIN", SIDE, 150.05, 9, -SCREEN_PIXEL_DEG),
                ("DEC--SIN", SIDE, 39.97, 10, SCREEN_PIXEL_DEG),
                *([("MATRIX", parts, 0, 1, 1)] if parts else []), ("ANTENNA", antennas, 0, 1, 1),
                ("FREQ", 1, 1e9, 1, 2e8), ("TIME", TIMES, self.start, 1, self.step)]
        header = fits.Header()
        for number, (kind, _, value, pixel, step) in enumerate(axes, 1):
            header.update({f"CTYPE{number}": kind, f"CRVAL{number}": value,
                           f"CRPIX{number}": pixel, f"CDELT{number}": step})
        header.update(grid)
        ra, dec = np.radians(WCS(header, naxis=2).wcs_pix2world(*np.indices((SIDE, SIDE))[::-1], 0))
        if header.get("RADESYS") == "FK4":
            ra, dec = erfa.fk45z(ra, dec, 1950)
        ra, centre = ra - np.radians(150), np.radians(40)
        east = np.cos(dec) * np.sin(ra)
        north = np.sin(dec) * np.cos(centre) - np.cos(dec) * np.sin(centre) * np.cos(ra)
        indices = np.indices((TIMES, antennas, parts or 1))[..., None, None]
        values = function(*indices, east, north).reshape([axis[1] for axis in axes[::-1]])
        header.update(cards)
        fits.writeto("screens.fits", values.astype("f4"), header, overwrite=True)

    def jones(self, function, time, antenna, hz, east, north):
        """[row, channel, 2, 2]"""
        step = np.round((time - self.start) / self.step)[:, None]
        parts = function(step, antenna[:, None], np.arange(8), east, north)
        if function is tec:
            return np.exp(-8.44797245e9j * parts / hz)[..., None, None] * np.eye(2)
        return (parts[:, ::2] + 1j * parts[:, 1::2]).reshape(-1, 1, 2, 2)


@pytest.fixture
def screens(uvsplat):
    return Screens(uvsplat)


def residual_rms():
    return np.std(fits.getdata("out-residual.fits"))


B1950 = np.degrees(erfa.fk54z(*np.radians([150, 40]), 1950)[:2])


@pytest.mark.parametrize("function, parts, grid", [
    (tec, None, {}), (diagonal, 4, {}), (gain, 8, {}), (tec, None, {"CDELT1": SCREEN_PIXEL_DEG}),
    (tec, None, {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CROTA2": 50, "CDELT2": 0.045}),
    (tec, None, {"RADESYS": "FK4", "CRVAL1": B1950[0], "CRVAL2": B1950[1]})])
def test_simulate_follows_the_measurement_equation(uvsplat, screens, function, parts, grid):
    screens.write(function, parts, grid=grid)
    uvsplat("simulate", "seen.ms", *OBSERVATION, "--aterms", "screens.fits")
    data, uvw, time, *pair = columns("seen.ms", "DATA", "UVW", "TIME", "ANTENNA1", "ANTENNA2")
    hz = columns("seen.ms/SPECTRAL_WINDOW", "CHAN_FREQ")[0][0]
    expected = 0
    for x, y, i, q, u, v in SOURCES:
        east, north = np.multiply((x, y), PIXEL)
        kind, kept = (gain, np.eye(2)) if function is diagonal else (function, 1)
        first, second = (kept * screens.jones(kind, time, end, hz, east, north) for end in pair)
        path = uvw @ [east, north, np.sqrt(1 - east**2 - north**2) - 1]
        fringe = np.exp(2j * np.pi * np.outer(path, hz) / 299792458)[..., None, None]
        sky = np.array([[i + q, u + 1j * v], [u - 1j * v, i - q]])
        expected += fringe * (first @ sky @ second.conj().swapaxes(-1, -2))
    assert np.abs(data - np.reshape(expected, data.shape)).max() < 1e-3


def test_cleaning_through_an_ionosphere(uvsplat, screens):
    screens.write(tec)
    uvsplat("simulate", "seen.ms", *OBSERVATION, "--aterms", "screens.fits")
    clean = f"{IMAGE} --niter 1000 --threshold 0.1mJy --auto-threshold 0"
    uvsplat.image("seen.ms", clean)
    uncorrected = residual_rms()
    uvsplat.image("seen.ms", f"{clean} --aterms screens.fits")
    assert residual_rms() < uncorrected / 30
    image = fits.getdata("out-image.fits").squeeze()
    for x, y, flux, *_ in SOURCES:
        assert image[64 + y, 64 - x] == pytest.approx(flux, rel=0.01)


def test_leakage_and_gains_are_undone(uvsplat, screens):
    screens.write(gain, 8)
    uvsplat("simulate", "seen.ms", *OBSERVATION, "--aterms", "screens.fits")
    uvsplat.image("seen.ms", f"{IMAGE} --aterms screens.fits --pol IQUV --join-polarizations"
                  " --niter 2000 --threshold 0.5mJy --auto-threshold 0")
    for k, name in enumerate("IQUV"):
        image = fits.getdata(f"out-{name}-image-pb.fits").squeeze()
        for x, y, *stokes in SOURCES:
            assert image[64 + y, 64 - x] == pytest.approx(stokes[k], abs=0.005)


def test_screens_that_fall_short_are_refused_by_name(uvsplat, screens):
    for settings, cause in [({"antennas": 20}, "antennas 0 to 19"), ({"CDELT6": 600}, "TIME axis"),
                            ({"CDELT5": 5e7}, "FREQ axis"), ({"CRVAL2": 41}, "do not cover"),
                            ({"CTYPE4": "STOKES"}, "its axes are"), ({"parts": 3}, "MATRIX axis")]:
        screens.write(gain, **{"parts": 8, **settings})
        before = uvsplat.files()
        for words in (["image", "plain.ms", *IMAGE.split()], ["simulate", "new.ms", *OBSERVATION]):
            message = uvsplat(*words, "--aterms", "screens.fits", code=3).stderr
            assert "screens.fits: " in message and cause in message
        assert uvsplat.files() == before
