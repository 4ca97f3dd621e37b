"""Region files, automatic masks, the local rms and negative components."""

import os
from pathlib import Path

import numpy as np
import pytest
from astropy import units
from astropy.io import fits
from astropy.wcs import WCS

SMALL = "--size 48 40 --scale 5asec --gridder cpu"
Y, X = np.mgrid[1:41, 1:49]


def pixels(name):
    return fits.getdata(f"out-{name}.fits")[0, 0]


def cleaned_by(uvsplat, simulated, text, encoding="utf-8"):
    """The pixels that a long CLEAN reaches. With pixels as wide as the beam, that is the mask."""
    Path("m.reg").write_bytes(text.encode(encoding))
    uvsplat.image(simulated / "two.ms", SMALL
                  + " --fits-mask m.reg --niter 30000 --mgain 1 --gain 0.5 --threshold 0")
    return pixels("model") != 0


def turned(x, y, degrees):
    offset = (X - x + 1j * (Y - y)) * np.exp(-1j * np.radians(degrees))
    return offset.real, offset.imag


def test_shapes_in_pixels(uvsplat, simulated):
    found = cleaned_by(uvsplat, simulated, (
        "# Region file format: DS9 version 4.1\r\nglobal color=green font=\"helvetica 10\"\r\n"
        "IMAGE; Circle(8,8,3.5) # text={a; b} a remark; and more\r\n-circle 8 8 1.2\r\n"
        "ellipse(24,10,6.2,2.1,30) # color=red; box(38,10,9,3.2,120)\r\n"
        "annulus(10,28,2.5,4.2)\r\npolygon(19.5,24.5,28.4,24.5,19.5,33.4)\r\n"
        "# text(5,5) text={no area}\r\nline(1,1,9,9)\r\nphysical;x point 40.3 29.6"), "utf-16")
    ring, hoop = np.hypot(X - 8, Y - 8), np.hypot(X - 10, Y - 28)
    (a, b), (c, d) = turned(24, 10, 30), turned(38, 10, 120)
    expected = ((ring > 1.2) & (ring < 3.5) | (np.hypot(a / 6.2, b / 2.1) < 1)
                | (abs(c) < 4.5) & (abs(d) < 1.6) | (hoop > 2.5) & (hoop < 4.2)
                | (X > 19.5) & (Y > 24.5) & (X + Y < 52.9) | (X == 40) & (Y == 30))
    assert np.array_equal(found, expected)


def test_shapes_on_the_sky_lie_where_astropy_puts_them(uvsplat, simulated):
    cleaned_by(uvsplat, simulated, "point 9 9")
    wcs = WCS(fits.getheader("out-model.fits")).celestial
    sky = wcs.pixel_to_world(X - 1, Y - 1)
    one, two, three = (wcs.pixel_to_world(*at) for at in ((9.3, 30.1), (35.2, 9.4), (30, 30)))
    found = cleaned_by(uvsplat, simulated, (
        f"fk5\ncircle({one.to_string('hmsdms', sep=':', precision=5).replace(' ', ',')},17\")\n"
        f"icrs;ellipse({two.ra.deg:.9f},{two.dec.deg:.9f}d,0.5',0.003,25)\n"
        f"j2000;circle {three.to_string('hmsdms', precision=5)} 1.5p"))
    # DS9's angles run from west through north.
    along = sky.separation(two).arcsec * np.exp(
        1j * (two.position_angle(sky) + (90 - 25) * units.deg).to_value("rad"))
    expected = ((sky.separation(one).arcsec < 17) | (sky.separation(three).arcsec < 7.5)
                | (np.hypot(along.real / 30, along.imag / 10.8) < 1))
    assert np.array_equal(found, expected)


@pytest.mark.parametrize("text, cause", [
    ("image\ncircle(900,9,3)", "cover no pixel"), ("fk5;circle(10,-80,1')", "cover no pixel"),
    ("image\ncircle(9,9)", "line 2"), ("circel(9,9,3)", "circel"), ("image", "no region"),
    ("galactic\ncircle(9,9,3)", "galactic"), ("fk4\ncircle(9,9,3)", "fk4"),
    ("circle(1:2:3,4:5:6,3)", "name its frame"), ("circle(9,9,-3)", "not a size")])
@pytest.mark.parametrize("size", [SMALL, ""])
def test_bad_regions_are_refused(uvsplat, simulated, text, cause, size):
    Path("m.reg").write_text(text)
    result = uvsplat("image", simulated / "two.ms", "--fits-mask", "m.reg", *size.split(), code=3)
    assert cause in result.stderr.split("error:")[1]
    assert uvsplat.files() == ["m.reg"]


@pytest.mark.parametrize("options, cause", [
    ("--auto-mask 3 --auto-threshold 3", "above --auto-threshold"), ("--auto-mask 0", "above 0"),
    ("--local-rms-window 0.2", "at least 1"), ("--multiscale-scales 0,-4", "-4"),
    ("--multiscale-shape round", "gaussian"), ("--multiscale-scale-bias 0", "above 0")])
def test_bad_options_are_refused(uvsplat, simulated, options, cause):
    assert cause in uvsplat("image", simulated / "two.ms", *options.split(), code=2).stderr


WIDE = "--size 192 --scale 1asec --gridder cpu"


@pytest.mark.parametrize("more", ["", "--local-rms", "--multiscale"])
def test_an_automatic_mask_keeps_components_off_the_noise(uvsplat, simulated, more):
    report = uvsplat.image(simulated / "two.ms", f"{WIDE} --auto-mask 5 {more}")
    assert report["clean"]["stop_reason"] == "noise_threshold"
    model, residual = pixels("model"), pixels("residual")
    y, x = np.indices(model.shape)
    near = (np.hypot(x - 96, y - 96) < 5) | (np.hypot(x - 76, y - 108) < 5)
    assert abs(model[~near]).sum() < residual.std()
    assert max(abs(residual[96, 96]), abs(residual[108, 76])) < 1.2 * residual.std()


def test_a_threshold_holds_in_true_flux_under_a_local_rms(uvsplat, simulated):
    uvsplat.image(simulated / "two.ms", f"{WIDE} --local-rms-window 5 --threshold 20mJy")
    assert 0.015 < abs(pixels("residual")).max() <= 0.0202


def test_negatives_are_skipped_or_end_the_run(uvsplat, simulated):
    deep = f"{WIDE} --niter 600 --threshold 0"
    uvsplat.image(simulated / "two.ms", deep)
    assert pixels("model").min() < 0
    for option, reason in (("no", "iteration_limit"), ("stop", "negative")):
        report = uvsplat.image(simulated / "two.ms", f"{deep} --{option}-negative")
        assert (pixels("model").min(), report["clean"]["stop_reason"]) == (0, reason)


@pytest.mark.skipif("UVSPLAT_TEST_DATA" not in os.environ, reason="UVSPLAT_TEST_DATA is not set")
@pytest.mark.parametrize("options", [
    "4 --auto-threshold 1 --niter 3000", "5 --auto-threshold 1 --niter 3000",
    "3 --auto-threshold 0.5 --niter 3000", "4 --multiscale --niter 8000"])
def test_sidelobes_do_not_stop_an_automatic_mask(uvsplat, options):
    uvsplat.image(Path(os.environ["UVSPLAT_TEST_DATA"]) / "vlba-3c111.uvf",
                  f"--size 512 --scale 0.15mas --gridder cpu --auto-mask {options}")
    # WSClean's plain CLEAN leaves 9.39e-5 Jy after 3,000 components.
    assert pixels("residual").std() < 1.5 * 9.39e-5
