"""`uvsplat restore` and `uvsplat draw`, against WSClean and against analytic visibilities."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS

from reference import pixels
from sets import opened

FORMAT = ("Format = Name, Type, Ra, Dec, I, SpectralIndex, LogarithmicSI, ReferenceFrequency,"
          " MajorAxis, MinorAxis, Orientation\n")
DRAW = ("wsclean -draw-model sky.txt -draw-centre 12h00m00s 50d00m00s -size 200 180 -scale 1asec"
        " -draw-frequencies 150e6 40e6 -draw-spectral-terms 4 -name m")
PLACE = "12:00:01.03,50.00.07.4"


def place_in(path):
    return np.array(WCS(fits.getheader(path)).celestial.world_to_pixel_values(
        180 + 1.03 / 240, 50 + 7.4 / 3600))


def gaussian_exponent(east, north, major, minor, angle_deg):
    """Σ (offset along an axis × that axis)²."""
    sine, cosine = np.sin(np.radians(angle_deg)), np.cos(np.radians(angle_deg))
    return (major * (east * sine + north * cosine))**2 + (minor * (east * cosine - north * sine))**2


@pytest.mark.parametrize("shape", [(0, 0, 0), (0.7, 0.7, 0), (9, 0.4, 30), (12, 6, 110)])
def test_a_drawn_source_has_its_visibilities(uvsplat, shape):
    Path("sky.txt").write_text(
        f"{FORMAT}a,GAUSSIAN,{PLACE},2,[],false,1e8,{','.join(map(str, shape))}\n"
        "far,POINT,00:00:00,-40.00.00,9,[],false,1e8,,,\n")
    uvsplat(*DRAW.split())
    x, y = place_in("m-term-0.fits")
    u, v = np.random.default_rng(0).uniform(-0.4, 0.4, (2, 50))  # Turns a pixel.
    found = np.einsum("ky,yx,kx->k", np.exp(2j * np.pi * np.outer(v, np.arange(180) - y)),
                      pixels("m-term-0.fits"), np.exp(2j * np.pi * np.outer(u, x - np.arange(200))))
    exact = 2 * np.exp(-np.pi**2 / (4 * np.log(2)) * gaussian_exponent(u, v, *shape))
    assert abs(found - exact).max() < 3e-4


@pytest.mark.parametrize("logarithmic, tolerance", [("false", 1e-5), ("true", 2e-4)])
def test_drawn_terms_are_a_polynomial_about_the_bands_middle(uvsplat, logarithmic, tolerance):
    Path("sky.txt").write_text(f"{FORMAT}a,POINT,{PLACE},2,[-0.8,0.3],{logarithmic},120e6,,,\n")
    uvsplat(*DRAW.split())
    terms = [pixels(f"m-term-{term}.fits").sum() for term in range(4)]
    hz = np.linspace(130e6, 170e6, 9)
    ratio = hz / 120e6
    exact = (2 * ratio**(-0.8 + 0.3 * np.log10(ratio)) if logarithmic == "true"
             else np.polyval([0.3, -0.8, 2], ratio - 1))
    assert np.polyval(terms[::-1], hz / 150e6 - 1) == pytest.approx(exact, rel=tolerance)


def test_terms_drawn_about_the_data_predict_as_the_list_does(uvsplat, simulated):
    shutil.copytree(simulated / "two.ms", "a.ms")
    Path("sky.txt").write_text("east north flux\n3.3asec -7.6asec 1\n")
    uvsplat(*"draw sky.txt a.ms --size 160 --scale 1asec --draw-frequencies 20GHz 1GHz"
            " --draw-spectral-terms 2".split())
    uvsplat(*"predict a.ms --model sky-term-0.fits sky-term-1.fits".split())
    uvsplat(*"predict a.ms --model sky.txt --model-column LISTED".split())
    with opened("a.ms") as rows:
        assert abs(rows.getcol("MODEL_DATA") - rows.getcol("LISTED")).max() < 3e-4


@pytest.fixture
def residual(uvsplat):
    """With the reference pixel far from the centre, as after -shift."""
    header = fits.Header(dict(
        CTYPE1="RA---SIN", CRPIX1=-20.5, CRVAL1=180.02, CDELT1=-1 / 3600, CUNIT1="deg",
        CTYPE2="DEC--SIN", CRPIX2=20.25, CRVAL2=50.0, CDELT2=1 / 3600, CUNIT2="deg", EQUINOX=2000.0,
        CTYPE3="FREQ", CRPIX3=1.0, CRVAL3=150e6, CDELT3=30e6, BUNIT="JY/BEAM", BMAJ=6 / 3600,
        BMIN=4 / 3600, BPA=40.0, WSCNVIS=7.0))
    image = np.random.default_rng(0).normal(0, 0.01, (1, 1, 64, 72)).astype(np.float32)
    fits.writeto("r.fits", image, header)
    return image[0, 0], header


def test_a_point_is_restored_between_pixels_in_either_order(uvsplat, residual):
    image, header = residual
    Path("sky.txt").write_text(f"{FORMAT}a,POINT,{PLACE},2,[0,30],false,150e6,,,\n")
    uvsplat(*"wsclean -j 1 -restore-list r.fits sky.txt a.fits".split())
    x, y = place_in("r.fits")
    north, east = np.meshgrid(np.arange(64) - y, x - np.arange(72), indexing="ij")
    beam = np.exp(-4 * np.log(2) * gaussian_exponent(east, north, 1 / 6, 1 / 4, 40))
    mean_jy = 2 + 30 * 0.2**2 / 12
    assert beam.max() > 0.9 and pixels("a.fits") == pytest.approx(image + mean_jy * beam, abs=1e-5)
    assert fits.getval("a.fits", "WSCNVIS") == 7

    header.update(CRPIX1=73 - header["CRPIX1"], CDELT1=-header["CDELT1"])
    fits.writeto("flipped.fits", image[None, None, :, ::-1], header)
    uvsplat(*"restore flipped.fits --model sky.txt --output b.fits".split())
    assert pixels("b.fits")[:, ::-1] == pytest.approx(pixels("a.fits"), abs=1e-6)


@pytest.mark.skipif(not shutil.which("wsclean"), reason="wsclean is not installed")
def test_restoring_agrees_with_wsclean(uvsplat, simulated):
    uvsplat("wsclean", *"-size 96 96 -scale 1asec -niter 30 -save-source-list -name a".split(),
            simulated / "two.ms")
    text = Path("a-sources.txt").read_text()
    first = text.splitlines()[1].split(",")
    Path("a-sources.txt").write_text(
        f"{text}g,GAUSSIAN,{first[2]},{first[3]},3,[],false,2e10,9,5,25.00\n")
    for options in ("-restore-list a-residual.fits a-sources.txt",
                    "-beam-shape 7 4 -20 -restore a-residual.fits a-model.fits"):
        uvsplat("wsclean", *options.split(), "ours.fits")
        subprocess.run(f"env OPENBLAS_NUM_THREADS=1 wsclean {options} theirs.fits".split(),
                       check=True, capture_output=True)
        assert pixels("ours.fits") == pytest.approx(pixels("theirs.fits"), abs=1e-4)
        assert fits.getval("ours.fits", "BMIN") == pytest.approx(fits.getval("theirs.fits", "BMIN"))


@pytest.mark.parametrize("line, code, cause", [
    ("restore r.fits --model sky.txt --output r.fits", 2, "would change the input"),
    ("restore r.fits --model absent.txt --output a.fits", 3, "absent.txt"),
    ("restore r.fits --model sky.txt", 2, "--output"),
    ("draw sky.txt --size 8 --scale 1asec --draw-frequencies 1e9 1e8", 2, "--draw-centre"),
    ("draw sky.txt --size 8 --scale 1asec --draw-centre 1deg 2deg", 2, "--draw-frequencies")])
def test_bad_requests_write_nothing(uvsplat, residual, line, code, cause):
    Path("sky.txt").write_text(f"{FORMAT}a,POINT,{PLACE},2,[],false,150e6,,,\n")
    assert cause in uvsplat(*line.split(), code=code).stderr
    assert uvsplat.files() == ["r.fits", "sky.txt"]
