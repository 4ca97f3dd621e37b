"""`uvsplat predict` against direct sums, with casacore and astropy as readers."""

import gzip
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from casacore.tables import makearrcoldesc, table

from conftest import memory, run
from reference import C

RA, DEC = 150.0, 30.0
SHAPE = (48, 41)
MIXTURES = {9: (1, 1, 0, 0), 10: (0, 0, 1, 1j), 11: (0, 0, 1, -1j), 12: (1, -1, 0, 0),
            5: (1, 0, 0, 1), 6: (0, 1, 1j, 0), 7: (0, 1, -1j, 0), 8: (1, 0, 0, -1)}


def opened(path, **settings):
    return table(str(path), ack=False, **settings)


def column(name, path="d.ms"):
    with opened(path) as rows:
        return rows.getcol(name)


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("predict")
    for name, feeds in (("linear.ms", "linear"), ("circular.ms", "circular"),
                        ("circular.uvfits", "circular")):
        run(folder, "simulate", name, *f"--sky point --array y27-d --frequency 1GHz --ra {RA}deg"
            f" --dec {DEC}deg --bandwidth 400MHz --channels 4 --times 8 --duration 6h"
            f" --feeds {feeds}".split())
    return folder


@pytest.fixture
def data(uvsplat, originals):
    """Makes d.ms, and gives its baselines in wavelengths as (row, channel, axis)."""
    shutil.copytree(originals / "linear.ms", "d.ms")
    return column("UVW")[:, None] * frequencies()[:, None] / C


def frequencies():
    return column("CHAN_FREQ", "d.ms/SPECTRAL_WINDOW")[0]


def sky(*planes, seed=0, shape=SHAPE):
    """Twelve random pixels in each plane."""
    random = np.random.default_rng(seed)
    cube = np.zeros((*planes, *shape), np.float32)
    for plane in cube.reshape(-1, cube.shape[-2] * cube.shape[-1]):
        plane[random.integers(plane.size, size=12)] = random.normal(size=12)
    return cube


def save(path, pixels, arcsec=20, axes=(("FREQ", 1e9, 1e8), ("STOKES", 1, 1)), **cards):
    height, width = pixels.shape[-2:]
    header = {"BUNIT": "JY/PIXEL", "CRPIX1": width // 2 + 1, "CRPIX2": height // 2 + 1}
    sky_axes = (("RA---SIN", RA, -arcsec / 3600), ("DEC--SIN", DEC, arcsec / 3600))
    for number, (name, value, step) in enumerate(sky_axes + axes, 1):
        header |= {f"CTYPE{number}": name, f"CRVAL{number}": value, f"CDELT{number}": step}
    fits.writeto(path, pixels.reshape((1,) * (4 - pixels.ndim) + pixels.shape),
                 fits.Header(header | cards), overwrite=True)


def summed(image, uvw, arcsec=20, axes=np.eye(3)):
    """`axes` holds the image's east, north and centre, along the data's u, v and w."""
    y, x = np.nonzero(image)
    east = (image.shape[1] // 2 - x) * np.radians(arcsec / 3600)
    north = (y - image.shape[0] // 2) * np.radians(arcsec / 3600)
    offsets = np.c_[east, north, np.sqrt(1 - east**2 - north**2)] @ axes - (0, 0, 1)
    return np.exp(2j * np.pi * uvw @ offsets.T) @ image[y, x]


def error(found, exact):
    return np.linalg.norm(found - exact) / np.linalg.norm(exact)


def stored_files(path):
    return {file: file.read_bytes() for file in Path(path).rglob("table.f*")}


@pytest.mark.parametrize("feeds, options, epsilon", [
    ("linear", f"--gridder cpu {memory(1)}", 1e-4), ("circular", "--gridder raster", 1e-4),
    ("circular", "--epsilon 1e-6", 1e-6)])
def test_stokes_cube_sets_every_correlation(uvsplat, originals, feeds, options, epsilon):
    shutil.copytree(originals / f"{feeds}.ms", "d.ms")
    with opened("d.ms", readonly=False) as rows:
        rows.putcell("FLAG_ROW", 3, True)
        rows.putcell("UVW", 4, np.zeros(3))
        rows.putcell("ANTENNA2", 4, rows.getcell("ANTENNA1", 4))
        rows.putcell("UVW", 5, np.full(3, np.nan))
    cube = sky(2, 4)
    save("m.fits", np.where(cube == 0, np.nan, cube), axes=(("STOKES", 1, 1), ("FREQ", 8e8, 3.2e8)))
    before = stored_files("d.ms")
    uvsplat("predict", "--model", "m.fits", "d.ms", *options.split())

    uvw = column("UVW")[:, None] * frequencies()[:, None] / C
    stokes = np.array([[summed(plane, uvw[:, channel]) for plane in cube[channel // 2]]
                       for channel in range(4)]).transpose(2, 0, 1)
    mixtures = [MIXTURES[code] for code in column("CORR_TYPE", "d.ms/POLARIZATION")[0]]
    assert error(column("MODEL_DATA"), np.nan_to_num(stokes @ np.transpose(mixtures))) < epsilon
    assert before.items() <= stored_files("d.ms").items()


def test_samples_beyond_the_grid_and_a_shifted_centre(uvsplat, data):
    assert np.mean(np.abs(data[..., :2]).max(axis=2) > 0.5 / np.radians(200 / 3600)) > 0.5
    save("m.fits", sky(), 200, CRVAL1=153.0, CRVAL2=28.0)
    command = ("predict", "d.ms", "--model", "m.fits")
    assert "from --shift" in uvsplat(*command, "--shift", "150deg", "30deg", code=3).stderr
    assert "does not cover it" in uvsplat(*command).stderr
    unshifted = column("MODEL_DATA")
    uvsplat(*command, "--shift", "10h12m00s", "28deg")
    assert error(unshifted, column("MODEL_DATA")) < 1e-6

    def triad(ra, dec):
        east = np.array([-np.sin(ra), np.cos(ra), 0])
        along = np.array([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)])
        return np.array([east, np.cross(along, east), along])

    axes = triad(*np.radians([153, 28])) @ triad(*np.radians([RA, DEC])).T
    exact = summed(sky(), data, 200, axes)
    assert error(column("MODEL_DATA"), exact[..., None] * (1, 0, 0, 1)) < 1e-4


def test_taylor_terms(uvsplat, data):
    terms = sky(3)
    for term, image in enumerate(terms):
        save(f"term {term}.fits", image, TAYTERM=term, CRVAL3=0.9, CUNIT3="GHz")
    uvsplat("predict", "d.ms", "--model", "term 2.fits", "term 0.fits", "term 1.fits")
    exact = sum(summed(image, data) * (frequencies() / 9e8 - 1)**term
                for term, image in enumerate(terms))
    assert error(column("MODEL_DATA")[..., 0], exact) < 1e-4


def test_raw_products_and_the_selection_leave_the_rest(uvsplat, data):
    save("old.fits", sky(seed=1))
    uvsplat("predict", "d.ms", "--model", "old.fits")
    expected = column("MODEL_DATA")
    real, imaginary, yy = sky(3)
    save("m-XY-model.fits", real, CRVAL4=-7)
    save("m-XYi-model.fits", imaginary, CRVAL4=-7)
    save("yy.fits", yy[::-1, ::-1], CRVAL4=-6, CDELT1=20 / 3600, CDELT2=-20 / 3600, CRPIX2=24)
    uvsplat("predict", "d.ms", "--model", "m-XY-model.fits", "m-XYi-model.fits", "yy.fits",
            *"--channel-range 1 3 --interval 2 5".split())
    found = column("MODEL_DATA")
    part = np.s_[2 * 351:5 * 351, 1:3, 1:]
    exact = np.stack([summed(image, data[part[:2]])
                      for image in (real + 1j * imaginary, real - 1j * imaginary, yy)], axis=2)
    assert error(found[part], exact) < 1e-4
    expected[part] = found[part]
    assert np.array_equal(found, expected)


def test_shapes_that_vary_by_row(uvsplat, data):
    with opened("d.ms/SPECTRAL_WINDOW", readonly=False) as windows:
        windows.copyrows(windows, nrow=1)
        windows.putcell("NUM_CHAN", 1, 2)
        windows.putcell("CHAN_FREQ", 1, np.array([1.3e9, 1.2e9]))
        windows.putcell("CHAN_WIDTH", 1, np.array([-1e8, -1e8]))
    with opened("d.ms/DATA_DESCRIPTION", readonly=False) as setups:
        setups.copyrows(setups, nrow=1)
        setups.putcell("SPECTRAL_WINDOW_ID", 1, 1)
    with opened("d.ms", readonly=False) as rows:
        rows.putcol("DATA_DESC_ID", np.arange(len(rows), dtype=np.int32) % 2)
    save("m.fits", sky())
    uvsplat("predict", "d.ms", "--model", "m.fits", "--spws", "1")
    with opened("d.ms") as rows:
        cells = [rows.getcell("MODEL_DATA", row) for row in range(len(rows))]
    assert np.array_equal(cells[::2], np.zeros((len(cells) // 2, 4, 4)))
    uvw = column("UVW")[1::2, None] * np.array([[1.3e9], [1.2e9]]) / C
    assert error(np.array(cells[1::2])[..., 3], summed(sky(), uvw)) < 1e-4


@pytest.mark.parametrize("cards, second, words", [
    ({"BUNIT": "Jy/beam"}, None, "NAME-model.fits"),
    ({"BUNIT": "K"}, None, "BUNIT"),
    ({"CDELT1": 0, "CDELT2": 0}, None, "no scale"),
    ({"CTYPE1": "RA---TAN", "CDELT1": -0.5, "CDELT2": 0.5}, None, "'TAN'"),
    ({"CRVAL4": -1}, None, "cannot hold it"),
    ({"TAYTERM": 1}, None, "every term"),
    ({}, {}, "second model"),
    ({}, {"CRVAL4": -5}, "either Stokes"),
    ({}, {"CRVAL4": 2, "pixels": np.full(SHAPE, np.inf)}, "infinite")])
def test_bad_models_are_refused_before_any_writing(uvsplat, data, cards, second, words):
    save("a.fits", sky(), **cards)
    if second is not None:
        save("b.fits", **{"pixels": sky()} | second)
    before = Path("d.ms/table.dat").read_bytes()
    models = sorted(Path().glob("*.fits"))
    assert words in uvsplat("predict", "d.ms", "--model", *models, code=3).stderr
    assert Path("d.ms/table.dat").read_bytes() == before


def test_sets_that_cannot_take_a_model(uvsplat, data):
    save("m.fits", sky(), CTYPE1="RA---TAN")
    command = ("predict", "d.ms", "--model", "m.fits")
    assert "leave --output" in uvsplat(*command, "--output", "new.ms", code=2).stderr
    assert "given twice" in uvsplat(*command, "--model", "m.fits", code=2).stderr
    with opened("d.ms", readonly=False, lockoptions="permanent"):
        assert "locked by another" in uvsplat(*command, code=3, timeout=60).stderr
    for kind, shape, words in (("dcomplex", [4, 4], "single"), ("complex", [3, 4], "the shape")):
        with opened("d.ms", readonly=False) as rows:
            rows.addcols(makearrcoldesc("MODEL_DATA", 0j, shape=shape, valuetype=kind))
        assert words in uvsplat(*command, code=3).stderr
        with opened("d.ms", readonly=False) as rows:
            rows.removecols("MODEL_DATA")
    os.chmod("d.ms/table.dat", 0o444)
    if not os.access("d.ms/table.dat", os.W_OK):
        assert "read-only" in uvsplat(*command, code=3).stderr


@pytest.mark.parametrize("stop, code", [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_an_interrupted_write_is_found_and_mended(uvsplat, data, stop, code):
    image = sky(shape=(256, 256))
    save("m.fits", image, 5)
    command = ("predict", "d.ms", "--model", "m.fits", "--gridder", "cpu")
    before = stored_files("d.ms")

    def written():
        tiles = set(Path("d.ms").glob("table.f*_TSM*")) - set(before)
        return any(file.read_bytes().strip(b"\0") for file in tiles)

    # Summing a full image, in small blocks, leaves time between the first write and the last.
    save("full.fits", np.ones_like(image), 5)
    slow = f"predict d.ms --model full.fits --gridder direct -j 1 {memory(1.6)}".split()
    with subprocess.Popen([uvsplat.path, *slow], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not written():
            time.sleep(0.002)
        process.send_signal(stop)
    assert process.returncode == code
    assert before.items() <= stored_files("d.ms").items()

    imaging = "image d.ms --size 32 --scale 5asec --niter 0 --gridder cpu".split()
    assert "incomplete" in uvsplat(*imaging, "--data-column", "MODEL_DATA", code=3).stderr
    assert "incomplete" in uvsplat(*imaging).stderr
    assert "does not cover" in uvsplat(*command, "--interval", 0, 4).stderr
    uvsplat(*imaging, "--data-column", "MODEL_DATA", code=3)
    assert "mends" in uvsplat(*command).stderr
    assert "incomplete" not in uvsplat(*imaging, "--data-column", "MODEL_DATA").stderr
    assert error(column("MODEL_DATA")[..., 0], summed(image, data, 5)) < 1e-4


def as_integers(source, target):
    """Rewrites a UVFITS file with a BITPIX of 32."""
    with fits.open(source) as hdus:
        header, start = hdus[0].header.copy(), hdus.fileinfo(0)["datLoc"]
        tables = source.read_bytes()[hdus.fileinfo(1)["hdrLoc"]:]
        count = header["PCOUNT"] + hdus[0].data.data[0].size
    numbers = np.fromfile(source, ">f4", header["GCOUNT"] * count, offset=start).reshape(-1, count)
    steps = np.full(count, 1e-3)
    for index in range(header["PCOUNT"]):
        steps[index] = 2.0**(np.frexp(np.abs(numbers[:, index]).max())[1] - 30)
        header[f"PSCAL{index + 1}"] = header.get(f"PSCAL{index + 1}", 1) * steps[index]
    header.update(BITPIX=32, BSCALE=1e-3)
    groups = np.rint(numbers / steps).astype(">i4").tobytes()
    target.write_bytes(header.tostring().encode() + groups + bytes(-len(groups) % 2880) + tables)


@pytest.mark.parametrize("kind", ["floats", "integers"])
def test_uvfits_is_copied_with_new_visibilities(uvsplat, originals, data, kind):
    source = originals / "circular.uvfits"
    if kind == "integers":
        as_integers(source, source := Path("integers"))
    Path("d.uvfits.gz").write_bytes(gzip.compress(source.read_bytes(), 1))
    cube = sky(4, 1)
    save("m.fits", cube)
    command = ("predict", "d.uvfits.gz", "--model", "m.fits")
    assert "would change the input" in uvsplat(*command, "--output", "d.uvfits.gz", code=2).stderr
    uvsplat(*command, *f"--channel-range 1 4 --interval 1 7 {memory(1)}".split())

    with fits.open(source) as old, fits.open("d-model.uvfits") as new:
        assert new[0].header["BITPIX"] == (-32 if kind == "floats" else -64)
        for index in range(len(old[0].data.parnames)):
            assert np.array_equal(old[0].data.par(index), new[0].data.par(index))
        assert np.array_equal(old[0].data.data[..., 2], new[0].data.data[..., 2])
        assert (source.read_bytes()[old.fileinfo(1)["hdrLoc"]:]
                == Path("d-model.uvfits").read_bytes()[new.fileinfo(1)["hdrLoc"]:])
        found = new[0].data.data.reshape(-1, 4, 4, 3) @ (1, 1j, 0)
        uvw_s = np.transpose([new[0].data.par(name) for name in ("UU", "VV", "WW")]).astype(float)
    stokes = np.stack([summed(plane[0], uvw_s[:, None] * frequencies()[:, None]) for plane in cube])
    exact = stokes.transpose(1, 2, 0) @ np.transpose([MIXTURES[code] for code in (5, 8, 6, 7)])
    part = np.s_[351:7 * 351, 1:]
    assert error(found[part], exact[part]) < 1e-4
    found[part] = 0
    assert not found.any()
