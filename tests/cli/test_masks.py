"""Region files, automatic masks, the local rms and negative components."""

import os
from pathlib import Path

import erfa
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
        "# text(5,5) text={no area}\r\nline(1,1,9,9)\r\nphysical;x point 40.3 29.6"), "utf-8-sig")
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


def test_rings_wedges_and_inherited_exclusions(uvsplat, simulated):
    found = cleaned_by(uvsplat, simulated, (
        'global font = "a; b" include = 0\nimage\ncircle(8,8,2.5)\n+circle(8,8,4.5)\n'
        "annulus(22,8,2.5,4.2,n=3) # include=1\nglobal include=1\nwcs; tile 1; image\n"
        "box(38,8,3.1,2.2,9.1,6.3,n = 2,20) || ellipse 8 22 1.2 1.1 5.2 3.1 n=4\n"
        "panda(22.2,22.1,300,70,3,1.5,5.5,2)\nepanda(38.1,22.2,10,130,1,1,1,7.2,4.1,1,30)\n"
        "# composite(8,34,0) || composite=1 include=0\npoint(12,22) ||\npoint(4,22)\n"
        "polygon(4.5,30.5,10.5,30.5,10.5,36.5,6.5,36.5,6.5,32.5,12.5,32.5,12.5,38.5,4.5,38.5)\n"))
    (a, b), (c, d) = turned(38, 8, 20), turned(38.1, 22.2, 30)
    wedge = X - 22.2 + 1j * (Y - 22.1)

    def between(value, low, high):
        return (value > low) & (value < high)

    expected = (
        between(np.hypot(X - 8, Y - 8), 2.5, 4.5) | between(np.hypot(X - 22, Y - 8), 2.5, 4.2)
        | (abs(a) < 4.55) & (abs(b) < 3.15) & ((abs(a) > 1.55) | (abs(b) > 1.1))
        | (np.hypot((X - 8) / 5.2, (Y - 22) / 3.1) < 1) & (np.hypot(X - 8, Y - 22) > 1.2)
        & ((Y != 22) | (abs(X - 8) != 4))
        | between(abs(wedge), 1.5, 5.5) & between(np.angle(wedge, deg=True), -60, 70)
        | (np.hypot(c / 7.2, d / 4.1) < 1) & (np.hypot(c, d) > 1)
        & between(np.angle(c + 1j * d, deg=True), 10, 130)
        | (between(X, 4.5, 10.5) & between(Y, 30.5, 38.5) | between(X, 4.5, 12.5)
           & between(Y, 32.5, 38.5)) & ~(between(X, 6.5, 10.5) & between(Y, 32.5, 36.5)))
    assert np.array_equal(found, expected)


@pytest.mark.parametrize("frame, convert", [
    ("fk4", lambda *place: erfa.fk54z(*place, 1950)[:2]), ("galactic", erfa.icrs2g),
    ("ecliptic", lambda *place: erfa.eqec06(erfa.DJ00, 0, *place))])
def test_regions_in_another_frame(uvsplat, simulated, frame, convert):
    cleaned_by(uvsplat, simulated, "point 9 9")
    wcs = WCS(fits.getheader("out-model.fits")).celestial
    sky = convert(*np.radians(wcs.wcs_pix2world(X - 1, Y - 1, 0)))
    middle = convert(*np.radians(wcs.wcs_pix2world(20.3, 17.6, 0)))
    first = (middle[0] * units.rad).to("hourangle" if frame == "fk4" else "deg").value
    found = cleaned_by(uvsplat, simulated, (
        f"{frame};ellipse({first // 1:.0f}:{first * 60 % 60 // 1:.0f}:{first * 3600 % 60:.5f},"
        f'{np.degrees(middle[1]):.9f},60",17",25)'))
    along = np.degrees(erfa.seps(*middle, *sky)) * 3600 * np.exp(
        1j * (erfa.pas(*middle, *sky) + np.radians(90 - 25)))
    assert np.array_equal(found, np.hypot(along.real / 60, along.imag / 17) < 1)


@pytest.mark.parametrize("text, cause", [
    ("image\ncircle(900,9,3)", "cover no pixel"), ("fk5;circle(10,-80,1')", "cover no pixel"),
    ("image\ncircle(9,9)", "line 2"), ("circel(9,9,3)", "circel"), ("image", "no region"),
    ("linear\ncircle(9,9,3)", "linear"), ("wcs0;fk5\ncircle(0,0,3)", "wcs0"),
    ("global include=maybe\ncircle(9,9,3)", "line 1"), ("panda(9,9,0,90,1,2,5)", "7 values"),
    ("annulus(9,9,2,5,n=x)", "n=3"), ("box(9,9,4,4) & box(8,8,2,2)", "not a size"),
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
