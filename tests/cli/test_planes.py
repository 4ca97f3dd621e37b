"""Polarisation, channels, intervals and cubes, against simulated truth and direct sums."""

import shutil
import subprocess

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from casacore.tables import table

from conftest import memory, run
from reference import C, pixels

ARRAY = ("--array y27-d --frequency 20GHz --bandwidth 8GHz --channels 8 --times 12 --duration 6h"
         " --noise 0 --sky sky.txt").split()
GRID = "--size 96 --scale 0.5asec"
CENTRE, OFFSET = (48, 48), (60, 28)
STOKES = {"I": 2, "Q": 0.4, "U": -0.3, "V": 0.1}


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    """A flat, unpolarised source at CENTRE, and a steep, polarised one at OFFSET."""
    folder = tmp_path_factory.mktemp("planes")
    (folder / "sky.txt").write_text("east north flux index q u v\n0asec 0asec 1 0 0 0 0\n"
                                    "10asec 6asec 2 -0.7 0.4 -0.3 0.1\n")
    for name in ("linear.ms", "circular.ms", "circular.uvfits"):
        run(folder, "simulate", name, "--feeds", name.split(".")[0], *ARRAY)
    return folder


def columns(path):
    with table(str(path), ack=False) as main, table(f"{path}/SPECTRAL_WINDOW", ack=False) as band:
        return main.getcol("UVW"), band[0]["CHAN_FREQ"], main.getcol("DATA"), main.getcol("TIME")


def direct_image(uvw, hz, values):
    """Every eighth pixel of GRID, with equal weights."""
    steps = np.radians(0.5 / 3600) * (np.arange(0, 96, 8) - 48)
    east, north = np.meshgrid(-steps, steps)
    cosines = np.stack([east, north, np.sqrt(1 - east**2 - north**2) - 1])
    turns = np.einsum("rk,kyx,c->yxrc", uvw, cosines, hz / C)
    return (values * np.exp(-2j * np.pi * turns)).real.mean(axis=(2, 3))


def assert_close(found, exact, epsilon=1e-4):
    assert np.linalg.norm(found - exact) < epsilon * np.linalg.norm(exact)


def flagged_copy(source, where):
    shutil.copytree(source, "flagged.ms")
    with table("flagged.ms", readonly=False, ack=False) as main:
        flags = main.getcol("FLAG")
        flags[where] = True
        main.putcol("FLAG", flags)
    return "flagged.ms"


@pytest.mark.parametrize("name, options", [
    ("linear.ms", "--gridder raster"), ("circular.ms", "--join-polarizations"),
    ("circular.uvfits", "")])
def test_stokes_parameters_have_the_iaus_signs(uvsplat, sets, name, options):
    uvsplat.image(sets / name, f"{GRID} --pol IQUV --channel-range 3 5 --threshold 1mJy {options}")
    for code, (letter, flux) in enumerate(STOKES.items(), 1):
        image = pixels(f"out-{letter}-image.fits")
        assert image[OFFSET] == pytest.approx(flux, abs=0.005)
        assert image[CENTRE] == pytest.approx(letter == "I", abs=0.005)
        assert fits.getval(f"out-{letter}-image.fits", "CRVAL4") == code


def test_raw_products_and_their_own_flags(uvsplat, sets):
    uvw, hz, data, _ = columns(sets / "linear.ms")
    half = len(uvw) // 2
    uvsplat.image(flagged_copy(sets / "linear.ms", np.s_[:half, :, 1]),
                  f"{GRID} --pol xx,xy,yx,yy --weight natural --niter 0")
    xx, xy, yx, yy = np.moveaxis(data, 2, 0)
    for name, values, rows in (("XX", xx, np.s_[:]), ("YY", yy, np.s_[:]),
                               ("XY", (xy + yx) / 2, np.s_[half:]),
                               ("XYi", (xy - yx) / 2j, np.s_[half:])):
        assert_close(pixels(f"out-{name}-dirty.fits")[::8, ::8],
                     direct_image(uvw[rows], hz, values[rows]))


@pytest.mark.parametrize("bound", ["", memory(2.4, driver=True)])
def test_each_plane_images_its_own_channels_and_times(uvsplat, sets, bound):
    uvw, hz, data, times = columns(sets / "linear.ms")
    # A device's canvas is counted with its driver, which is what lets the rest be this small.
    log = uvsplat("image", sets / "linear.ms", *f"{GRID} --name out --weight natural --niter 0"
                  f" --channels-out 3 --intervals-out 2 --gridder raster {bound}".split()).stderr
    assert ("Reading the data" in log) == bool(bound)
    stokes_i = (data[..., 0] + data[..., 3]) / 2
    for interval, rows in enumerate(np.split(np.arange(len(uvw)), 2)):
        for name, band in (("0000", np.s_[:2]), ("0001", np.s_[2:5]), ("0002", np.s_[5:]),
                           ("MFS", np.s_[:])):
            path = f"out-t{interval:04}-{name}-dirty.fits"
            assert_close(pixels(path)[::8, ::8],
                         direct_image(uvw[rows], hz[band], stokes_i[rows, band]))
            header = fits.getheader(path)
            assert header["CRVAL3"] == pytest.approx(hz[band].mean())
            assert header["CDELT3"] == pytest.approx(1e9 * len(hz[band]))
            assert header["MJD-OBS"] * 86400 == pytest.approx(times[rows[0]], abs=1e-3)


def test_a_flagged_plane_is_blank_and_stays_out_of_the_mean(uvsplat, sets):
    data = flagged_copy(sets / "linear.ms", np.s_[:, 2:4])
    report = uvsplat.image(data, f"{GRID} --channels-out 4 --join-channels --threshold 1mJy")
    assert [plane["blank"] for plane in report["planes"]] == [False, False, True, False, False]
    for kind in ("dirty", "psf", "model", "residual", "image"):
        assert np.isnan(pixels(f"out-0001-{kind}.fits")).all()
    paths = [f"out-000{channel}-model.fits" for channel in (0, 2, 3)]
    mean = np.average([pixels(path) for path in paths], axis=0,
                      weights=[fits.getval(path, "SUMWT") for path in paths])
    assert_close(pixels("out-MFS-model.fits"), mean, 1e-6)
    assert pixels("out-MFS-image.fits")[CENTRE] == pytest.approx(1, abs=0.005)


def test_a_cube_holds_the_planes_and_their_beams(uvsplat, sets):
    options = f"{GRID} --pol IV --channels-out 4 --niter 30"
    uvsplat("image", sets / "circular.ms", "--name", "cube", "--cube", *options.split())
    assert [name for name in uvsplat.files() if "MFS" not in name] == [
        f"cube-{kind}.fits" for kind in ("dirty", "image", "model", "psf", "residual")]
    subprocess.run(["fitsverify", "-q", "-e", "cube-image.fits"], check=True)
    uvsplat.image(sets / "circular.ms", options)
    with fits.open("cube-image.fits") as cube:
        assert cube[0].header["CASAMBM"] and len(cube["BEAMS"].data) == 8
        axes = WCS(cube[0].header)
        for beam in cube["BEAMS"].data:
            path = f"out-{beam['CHAN']:04}-{'IV'[beam['POL']]}-image.fits"
            header = fits.getheader(path)
            assert np.array_equal(cube[0].data[beam["POL"], beam["CHAN"]], pixels(path))
            assert beam["BMAJ"] == pytest.approx(header["BMAJ"] * 3600)
            assert beam["FREQ"] == header["CRVAL3"]
            assert axes.wcs_pix2world(0, 0, beam["CHAN"], beam["POL"], 0)[2:] == pytest.approx(
                [(header["FREQLO"] + header["FREQHI"]) / 2, header["CRVAL4"]])


@pytest.mark.parametrize("gridder", ["cpu", "raster"])
def test_a_fitted_spectrum_is_a_polynomial_near_the_power_law(uvsplat, sets, gridder):
    uvsplat.image(sets / "linear.ms", f"{GRID} --channels-out 4 --join-channels --threshold 5mJy"
                  f" --fit-spectral-pol 3 --save-source-list --gridder {gridder}")
    hz = np.array([17, 19, 21, 23])
    spectra = np.array([pixels(f"out-000{channel}-model.fits") for channel in range(4)])
    assert np.abs(np.diff(spectra, 3, axis=0)).max() < 1e-3
    assert spectra[:, 58:63, 26:31].sum(axis=(1, 2)) == pytest.approx(2 * (hz / 20)**-0.7, rel=0.01)
    listed = [line.split(",") for line in open("out-sources.txt")][1:]
    assert sum(float(source[4]) for source in listed) == pytest.approx(3, rel=0.01)


@pytest.mark.parametrize("options", ["", "--multiscale --gridder raster"])
def test_taylor_terms_give_the_spectral_index(uvsplat, sets, options):
    uvsplat.image(sets / "linear.ms", f"{GRID} --nterms 2 --threshold 2mJy --niter 600 {options}")
    alpha = pixels("out-alpha.fits")
    assert (alpha[OFFSET], alpha[CENTRE]) == pytest.approx((-0.7, 0), abs=0.05)
    assert np.isnan(alpha).mean() > 0.8
    reference_hz = fits.getval("out-tt1-image.fits", "CRVAL3")
    assert reference_hz == fits.getval("out-dirty.fits", "CRVAL3")
    flux = 2 * (reference_hz / 20e9)**-0.7
    assert pixels("out-tt0-image.fits")[OFFSET] == pytest.approx(flux, rel=0.02)
    assert pixels("out-tt1-image.fits")[OFFSET] == pytest.approx(-0.7 * flux, rel=0.07)


@pytest.mark.parametrize("gridder", ["cpu", "raster"])
def test_noiseless_points_reach_a_dynamic_range_of_a_million(uvsplat, sets, gridder):
    uvsplat.image(sets / "linear.ms",
                  f"{GRID} --channel-range 4 5 --threshold 0.5uJy --gridder {gridder}")
    assert pixels("out-image.fits").max() > 1e6 * np.abs(pixels("out-residual.fits")).max()


def test_shift_moves_the_phase_centre(uvsplat, sets):
    options = f"{GRID} --pol Q --channel-range 3 5 --niter 0"
    uvsplat.image(sets / "linear.ms", options)
    source = WCS(fits.getheader("out-dirty.fits")).celestial.pixel_to_world(*OFFSET[::-1])
    place = source.to_string("hmsdms", precision=6)
    report = uvsplat.image(sets / "linear.ms", f"{options} --shift {place}")
    assert (report["image"]["peak_y"], report["image"]["peak_x"]) == CENTRE
    assert report["image"]["peak_jy"] == pytest.approx(0.4, rel=1e-3)
    centre = WCS(fits.getheader("out-dirty.fits")).celestial.pixel_to_world(*CENTRE)
    assert centre.separation(source).arcsec < 1e-4


@pytest.mark.parametrize("planes", ["", "--pol IQ --channels-out 2 --cube", "--nterms 2"])
def test_the_model_column_and_continuing_agree_with_the_residual(uvsplat, sets, planes):
    shutil.copytree(sets / "linear.ms", "own.ms")
    first = uvsplat.image("own.ms", f"{GRID} {planes} --niter 20 --update-model-required")
    residual = fits.getdata("out-tt0-residual.fits" if "nterms" in planes else "out-residual.fits")
    uvsplat("image", "own.ms", *f"{GRID} {planes.replace('--nterms 2', '')} --name less"
            " --subtract-model --niter 0".split())
    assert_close(fits.getdata("less-dirty.fits"), residual, 1e-3)

    again = uvsplat.image("own.ms", f"{planes} --continue --niter 0")["clean"]
    for key in ("model_flux_jy", "residual_rms_jy"):
        assert again[key] == pytest.approx(first["clean"][key], rel=1e-4)
    deeper = uvsplat.image("own.ms", f"{planes} --continue --niter 100")["clean"]
    assert deeper["residual_rms_jy"] < 0.1 * first["clean"]["residual_rms_jy"]


def test_a_model_of_another_shape_or_place_is_not_continued(uvsplat, sets):
    uvsplat.image(sets / "linear.ms", f"{GRID} --niter 5")
    before = open("out-model.fits", "rb").read()
    header = fits.getheader("out-model.fits")
    for change in ("--size 64", "--scale 0.4asec",
                   f"--shift {header['CRVAL1']}deg {header['CRVAL2'] + 0.01}deg"):
        log = uvsplat("image", sets / "linear.ms", *f"--name out --continue {change}".split(),
                      code=3).stderr
        assert "out-model.fits" in log and "Gridding" not in log
    assert open("out-model.fits", "rb").read() == before


@pytest.mark.parametrize("options, code, cause", [
    ("--pol IQUV", 3, "Stokes U"), ("--pol RR", 3, "cannot give RR"), ("--pol IZ", 2, "IQUV"),
    ("--channels-out 5", 3, "at most 4"), ("--intervals-out 13", 3, "at most 12"),
    ("--nterms 2 --channel-range 0 1", 3, "frequencies"), ("--join-channels", 2, "--channels-out"),
    ("--nterms 2 --channels-out 2", 2, "whole band"), ("--cube --pol I,XX,YY", 2, "STOKES"),
    ("--subtract-model", 3, "MODEL_DATA"), ("--continue", 3, "two-model.fits"),
    ("--channels-out 2 --save-source-list", 2, "--join-channels"),
    ("--size 2048 --memory 65MB", 4, "--memory"), ("--shift 1h 2", 2, "right ascension")])
def test_what_cannot_be_made_is_refused_before_any_file(uvsplat, simulated, options, code, cause):
    log = uvsplat("image", simulated / "two.ms", *options.split(), code=code).stderr
    assert cause in log.split("error:")[1]
    assert uvsplat.files() == []
