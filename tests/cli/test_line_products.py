"""The simulated disc, and what is made of cubes: beside its own parameters, spectral-cube and
radio-beam."""

import shutil
import subprocess

import astropy.units as u
import numpy as np
import pytest
import radio_beam
from astropy.io import fits
from scipy.signal import convolve2d
from spectral_cube import SpectralCube

from conftest import run
from lines import (C_KM_S, FIELD, HI_HZ, beam_pixels, column, disc_moments, frequencies, gaussian,
                   observe, opened, paint, spectrum, velocities)

pytestmark = pytest.mark.filterwarnings("ignore")
DISC = ("--size 128 --scale 10asec --velocity-range -80km/s 160km/s --velocity-width 5km/s"
        " --subtract-continuum 1")


@pytest.fixture(scope="module")
def disc(tmp_path_factory):
    folder = tmp_path_factory.mktemp("disc")
    run(folder, *"simulate a.ms --preset disc --date 2021-05-10".split())
    run(folder, *"simulate b.uvfits --preset disc --date 2021-11-08 --descending --seed 1".split())
    run(folder, *f"image a.ms b.uvfits {DISC} --common-beam --moments --name out".split())
    return folder


def test_the_disc_has_its_flux_and_its_velocity_field(disc):
    with fits.open(disc / "out-moment0.fits") as (integral,):
        assert integral.data.sum() / beam_pixels(integral.header) == pytest.approx(30, rel=0.03)
        true_integral, true_velocity = disc_moments(integral.header)
    bright = true_integral > 0.1 * true_integral.max()
    assert bright.sum() > 700
    errors = fits.getdata(disc / "out-moment1.fits")[0, 0] - true_velocity
    assert np.abs(errors[bright]).max() < 0.5
    assert np.sqrt(np.mean(errors[true_integral > 0.02 * true_integral.max()] ** 2)) < 0.5
    with fits.open(disc / "out-image.fits") as cube:
        inner = cube[0].data[0, :, 36:93, 36:93]
        assert 5 * inner.sum() / beam_pixels(cube[0].header) == pytest.approx(30, rel=0.03)
    assert all((disc / f"out-{name}.png").exists()
               for name in ("moment0", "moment1", "moment2", "peak"))


def test_the_disc_leaves_no_continuum(disc):
    free = np.abs(velocities(disc / "out-image.fits") - 40) > 100
    planes = fits.getdata(disc / "out-image.fits")[0, free]
    noise = 0.01 / np.sqrt(2 * 2 * 48 * 351)
    assert planes.std() < 1.4 * noise and np.abs(planes).max() < 5.5 * planes.std()
    mean = planes.mean(axis=0)
    assert max(abs(mean[64, 64]), abs(mean[84, 79])) < 3 * mean.std()


def test_the_files_are_valid(disc):
    for name in "image", "moment-mask", "moment0", "moment1", "peak":
        result = subprocess.run(["fitsverify", "-q", "-e", disc / f"out-{name}.fits"],
                                capture_output=True, text=True)
        assert result.returncode == 0, result.stdout


@pytest.fixture
def uneven(uvsplat):
    """A line whose channels have very different beams, and one none."""
    observe(uvsplat, "a.ms", "--times 8 --duration 6h", "LSRK")
    paint("a.ms", (0, 0, gaussian(-10, 12)), (100, -50, gaussian(20, 10, 0.5)), noise=0.05)
    east, north, _ = np.abs(column("a.ms", "UVW").T)
    with opened("a.ms") as rows:
        flags = rows.getcol("FLAG")
        flags[east > 400, 14], flags[north > 400, 15], flags[east + north > 600, 18] = 1, 1, 1
        flags[:, 3] = True
        rows.putcol("FLAG", flags)
    return f"{FIELD} --auto-threshold 3 --channels-out 32 --cube"


def test_the_common_beam_is_radio_beams_and_residuals_are_smoothed_to_it(uvsplat, uneven):
    uvsplat.image("a.ms", uneven)
    shutil.copy("out-image.fits", "own.fits")
    own = SpectralCube.read("own.fits")
    good = np.arange(32) != 3
    beams = own.unmasked_beams[good]
    wanted = beams.common_beam(tolerance=1e-4, nsamps=200, epsilon=1e-4)
    uvsplat.image("a.ms", f"{uneven} --common-beam")
    cube = SpectralCube.read("out-image.fits")
    assert 0.995 < cube.beam.sr / wanted.sr <= 1.0001
    assert cube.beam.major.value == pytest.approx(wanted.major.to_value(u.deg), rel=0.01)
    assert cube.beam.sr > 1.05 * beams.largest_beam().sr
    for beam in beams:
        cube.beam.deconvolve(beam)
    assert np.isnan(cube[3].value).all()
    for channel in 0, 17:
        kernel = cube.beam.deconvolve(own.unmasked_beams[channel]).as_kernel(10 * u.arcsec)
        plane = own.unmasked_data[channel].value
        smooth = convolve(plane, kernel.array) * (cube.beam.sr / own.unmasked_beams[channel].sr)
        assert cube[channel].value[10:-10, 10:-10] == pytest.approx(
            smooth.value[10:-10, 10:-10], abs=0.01 * np.abs(plane).max())


def convolve(plane, kernel):
    return convolve2d(plane, kernel / kernel.sum(), mode="same")


@pytest.mark.parametrize("options", [
    "", "--kelvin", "--velocity-convention optical --velocity-range 65.4km/s -65.4km/s",
    "--primary-beam airy --dish-diameter 100"])
def test_spectral_cube_gives_our_moments(uvsplat, uneven, options):
    uvsplat.image("a.ms", f"{uneven} --common-beam --moments {options}")
    cube = SpectralCube.read("out-image-pb.fits" if "airy" in options else "out-image.fits")
    # An optical axis is in velocity already, and spectral-cube would rescale its step by 1 + v/c.
    if "optical" not in options:
        cube = cube.with_spectral_unit(u.km / u.s, velocity_convention="radio")
    mask = fits.getdata("out-moment-mask.fits")[0] == 1
    assert mask[15, 32, 32] and not mask[0].any() and mask.mean() < 0.2
    masked = cube.with_mask(mask)
    theirs = [masked.moment0(), masked.moment1(), masked.linewidth_sigma(), cube.max(axis=0)]
    bright = theirs[0].value > 0.02 * np.nanmax(theirs[0].value)
    for name, wanted in zip(["moment0", "moment1", "moment2", "peak"], theirs):
        with fits.open(f"out-{name}.fits") as (ours,):
            unit = u.Unit(ours.header["BUNIT"].replace("JY/BEAM", "Jy/beam"))
            assert ours.data[0, 0][bright] == pytest.approx(wanted.to_value(unit)[bright],
                                                            rel=1e-4, abs=1e-4, nan_ok=True)
    if not options:
        integral = fits.getdata("out-moment0.fits").copy()
        uvsplat.image("a.ms", f"{uneven} --moments")
        assert np.array_equal(fits.getdata("out-moment0.fits"), integral)


@pytest.mark.parametrize("options", ["", "--common-beam"])
def test_spectral_cube_gives_our_kelvins_and_velocities(uvsplat, uneven, options):
    uvsplat.image("a.ms", f"{uneven} {options}")
    cube = SpectralCube.read("out-image.fits")
    axis = cube.with_spectral_unit(u.km / u.s, velocity_convention="radio").spectral_axis
    assert axis.value == pytest.approx(C_KM_S * 20e3 / HI_HZ * (15.5 - np.arange(32)))
    wanted = cube.to(u.K).unmasked_data[:].value.copy()
    uvsplat.image("a.ms", f"{uneven} {options} --kelvin")
    assert fits.getval("out-image.fits", "BUNIT") == "K"
    assert fits.getdata("out-image.fits")[0] == pytest.approx(wanted, rel=1e-5, nan_ok=True)


def test_noise_alone_has_empty_moments(uvsplat):
    paint(observe(uvsplat, "a.ms", frame="LSRK"), (0, 0, np.zeros_like), noise=1)
    assert "no emission" in uvsplat("image", "a.ms", "--moments", *FIELD.split()).stderr
    assert fits.getval("a-image.fits", "NAXIS3") == 32
    assert not fits.getdata("a-moment0.fits").any()


def dish_map(path, hz, fluxes, unit, sky_arcsec=600, beam_arcsec=400, frame="LSRK"):
    """A Gaussian 100" east, in TAN with pixels of 100" that are rotated."""
    width = np.hypot(sky_arcsec, beam_arcsec)
    north, west = 100 * (np.indices((61, 61)) - 30)
    janskys = np.multiply.outer(fluxes, (beam_arcsec / width) ** 2 * np.exp(
        -4 * np.log(2) * (north ** 2 + west ** 2) / width ** 2))
    beam = radio_beam.Beam(beam_arcsec * u.arcsec)
    factors = {"Jy/beam": 1, "mJy/beam": 1e3, "K": beam.jtok(hz * u.Hz).value[:, None, None]}
    step = hz[1] - hz[0] if len(hz) > 1 else 1e6
    fits.writeto(path, janskys * factors.get(unit, 1), overwrite=True, header=fits.Header({
        "CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CTYPE3": "FREQ", "CROTA2": 30.0,
        "CRVAL1": 150 + 100 / 3600 / np.cos(np.radians(20)), "CRVAL2": 20.0, "CRVAL3": hz[0],
        "CRPIX1": 31, "CRPIX2": 31, "CRPIX3": 1, "CDELT1": -100 / 3600, "CDELT2": 100 / 3600,
        "CDELT3": step, "SPECSYS": frame, "BUNIT": unit, **beam.to_header_keywords()}))


@pytest.fixture
def resolved_out(uvsplat):
    (uvsplat.folder / "sky.txt").write_text(
        "east north flux major minor\n100asec 0asec 10 600asec 600asec\n"
        "-200asec 0asec 1 0asec 0asec\n")
    observe(uvsplat, "a.ms", "--sky sky.txt --channels 4 --times 24 --duration 6h", "LSRK")
    return "--size 192 --scale 12.5asec --minuv-l 500 --threshold 1mJy --feather dish.fits"


@pytest.mark.parametrize("unit, planes", [("Jy/beam", 1), ("K", 4), ("mJy/beam", 2)])
def test_a_single_dish_brings_back_what_the_array_misses(uvsplat, resolved_out, unit, planes):
    hz = HI_HZ + 80e3 * (np.arange(10) - 4.5) if planes > 1 else np.array([HI_HZ])
    dish_map("dish.fits", hz, 10 + (hz - HI_HZ) / 1e5, unit)
    uvsplat.image("a.ms", f"{resolved_out} --channels-out {planes} --cube --common-beam")
    with fits.open("out-image.fits") as cube:
        fluxes = cube[0].data[0].sum(axis=(1, 2)) / beam_pixels(cube[0].header)
    assert fluxes == pytest.approx(10 + (frequencies("out-image.fits") - HI_HZ) / 1e5, rel=0.02)


def test_a_single_dish_must_cover_the_whole_of_a_channel(uvsplat, resolved_out):
    dish_map("dish.fits", HI_HZ + 80e3 * (np.arange(6) - 2.5), np.full(6, 10.0), "Jy/beam")
    error = uvsplat("image", "a.ms", *resolved_out.split(), code=3).stderr
    assert "misses some of the channel" in error


def test_feathering_is_casas_sum_in_the_uv_plane(uvsplat, resolved_out):
    dish_map("dish.fits", np.array([HI_HZ]), np.array([10.0]), "Jy/beam")
    uvsplat.image("a.ms", resolved_out.replace("--feather dish.fits", ""))
    plain, header = fits.getdata("out-image.fits", header=True)
    north, west = 12.5 * (np.indices((192, 192)) - 96)
    width = np.hypot(600, 400)
    dish = 10 * 3600**2 * header["BMAJ"] * header["BMIN"] / width**2 * np.exp(
        -4 * np.log(2) * (north**2 + (west + 100) ** 2) / width**2)
    radii = np.hypot(*np.meshgrid(*2 * [np.fft.fftfreq(384, 12.5)]))
    taper = np.exp(-(np.pi * 400 * radii) ** 2 / (4 * np.log(2)))
    wanted = np.fft.ifft2(np.fft.fft2(plain[0, 0], (384, 384)) * (1 - taper)).real[:192, :192]
    wanted += dish
    uvsplat.image("a.ms", resolved_out)
    assert fits.getdata("out-image.fits")[0, 0] == pytest.approx(wanted, abs=0.01 * dish.max())


@pytest.mark.parametrize("cards, planes, words", [
    ({"BMAJ": 0}, 4, "gives no beam"), ({"BUNIT": "counts"}, 4, "BUNIT"),
    ({"CRVAL2": 30}, 4, "does not cover"), ({"CRVAL3": HI_HZ}, 4, "misses some of the channel"),
    ({}, 1, "needs a cube")])
def test_a_single_dish_that_does_not_suit_is_refused(uvsplat, resolved_out, cards, planes, words):
    dish_map("dish.fits", HI_HZ + 160e3 * (np.arange(planes) - 1.5), np.ones(planes), "K")
    for key, value in cards.items():
        fits.setval("dish.fits", key, value=value)
    result = uvsplat("image", "a.ms", *resolved_out.split(), "--channels-out", 4, code=3)
    assert words in result.stderr and "Gridding" not in result.stderr


def model_pixels():
    return [np.argwhere(plane).tolist() for plane in fits.getdata("out-model.fits")[0]]


@pytest.fixture
def pair(uvsplat):
    observe(uvsplat, "a.ms", "--channels 4", "LSRK")
    paint("a.ms", (100, 0, np.ones_like), (-100, 0, np.ones_like))
    return f"{FIELD} --niter 50 --channels-out 4 --cube"


EAST, WEST = [32, 22], [32, 42]


def test_a_mask_without_frequencies_goes_by_number(uvsplat, pair):
    mask = np.zeros((4, 64, 64), "f4")
    mask[0, 32, 22] = mask[1, 32, 42] = mask[3, 32, 22] = 1
    fits.writeto("mask.fits", mask)
    uvsplat.image("a.ms", f"{pair} --fits-mask mask.fits")
    assert model_pixels() == [[EAST], [WEST], [], [EAST]]
    uvsplat.image("a.ms", f"{pair} --fits-mask mask.fits --join-channels")
    assert model_pixels() == 4 * [[EAST, WEST]]
    error = uvsplat("image", "a.ms", *FIELD.split(), "--fits-mask", "mask.fits",
                    "--channels-out", 2,
                    code=3).stderr
    assert "4 planes" in error


def test_a_mask_on_another_grid_goes_by_frequency_and_place(uvsplat, pair):
    uvsplat.image("a.ms", "--size 100 --scale 5asec --niter 0 --velocity-range -45km/s 45km/s"
                          " --velocity-width 15km/s")
    with fits.open("out-dirty.fits") as cube:
        cube[0].data[:] = 0
        cube[0].data[0, 0, 50, 30] = cube[0].data[0, 6, 50, 70] = 1
        cube[0].writeto("mask.fits")
    uvsplat.image("a.ms", f"{pair} --fits-mask mask.fits")
    assert model_pixels() == [[WEST], [], [], [EAST]]


def test_each_channel_is_cleaned_to_its_own_noise_in_its_own_automatic_mask(uvsplat):
    observe(uvsplat, "a.ms", "--channels 4 --times 12", "LSRK")
    paint("a.ms", (100, 0, lambda velocity: 1.0 * (velocity > 0)),
          (-100, 0, lambda velocity: 1.0 * (velocity < 0)))
    with opened("a.ms") as rows:
        noise = np.random.default_rng(0).normal(size=(len(rows), 4, 2, 2)) @ (1, 1j)
        rows.putcol("DATA", rows.getcol("DATA") + noise * np.array([[0.01], [1], [0.1], [0.01]]))
    report = uvsplat.image("a.ms", f"{FIELD} --channels-out 4 --cube --auto-mask 5"
                                   " --weight natural")
    noises = [plane["residual_rms_jy"] for plane in report["planes"][1:]]
    assert noises == pytest.approx(np.array([0.01, 1, 0.1, 0.01]) / np.sqrt(2 * 12 * 351), rel=0.3)
    assert spectrum("out-model.fits", 100, 0) == pytest.approx([1, 1, 0, 0], abs=0.1)
    assert spectrum("out-model.fits", -100, 0) == pytest.approx([0, 0, 1, 1], abs=0.1)
