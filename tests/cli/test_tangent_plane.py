"""-shift within the tangent plane, against direct sums at the places that the header gives."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS

from conftest import run
from reference import pixels, read
from sets import opened

# So far off and so wide that the w-term needs several terms beyond a slant of the baselines.
SHIFT = "-shift 12h40m00s 53d00m00s"
GRID = f"-size 96 80 -scale 60asec {SHIFT} -j 1"
SOURCE = (8, 70)
needs_wsclean = pytest.mark.skipif(not shutil.which("wsclean"), reason="wsclean is not installed")


def phases(samples, header, x, y):
    scale = np.radians(header["CDELT2"])
    east, north = (header["CRPIX1"] - 1 - x) * scale, (y + 1 - header["CRPIX2"]) * scale
    return np.exp(2j * np.pi * samples[:, :3] @ [east, north, np.sqrt(1 - east**2 - north**2) - 1])


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """One point of 1 Jy, on a pixel near a corner."""
    folder = tmp_path_factory.mktemp("tangent")
    run(folder, *"simulate a.ms --array y27-d --sky point --frequency 400MHz --bandwidth 40MHz"
        " --channels 2 --times 12 --duration 8h --noise 0 --ra 12h00m00s --dec 48deg".split())
    run(folder, "wsclean", *GRID.split(), "a.ms")
    values = phases(read(folder / "a.ms"), fits.getheader(folder / "wsclean-dirty.fits"), *SOURCE)
    with opened(folder / "a.ms", readonly=False) as rows:
        rows.putcol("DATA", values.reshape(-1, 2, 1) * np.ones(2))
    return folder / "a.ms"


@pytest.fixture
def wsclean(uvsplat, original):
    shutil.copytree(original, "a.ms")
    return lambda options, **settings: uvsplat("wsclean", *f"{GRID} {options} a.ms".split(),
                                               **settings)


def model_error():
    with opened("a.ms") as rows:
        return abs(rows.getcol("MODEL_DATA") - rows.getcol("DATA")).max()


@pytest.mark.parametrize("gridder", ["cpu", "raster"])
def test_the_dirty_image_is_the_direct_sum(wsclean, gridder):
    log = wsclean(f"-weight natural -gridder {gridder}").stderr
    assert "terms off the centre" in log
    image, header = pixels("wsclean-dirty.fits"), fits.getheader("wsclean-dirty.fits")
    assert [header["CRVAL1"], header["CRVAL2"]] == pytest.approx([180, 48])
    assert WCS(header).celestial.pixel_to_world_values(48, 40) == pytest.approx([190, 53])
    samples = read(Path("a.ms"))
    places = [SOURCE, *((x, y) for x in range(0, 96, 19) for y in (0, 30, 79))]
    exact = [np.mean((samples[:, 3] + 1j * samples[:, 4]) / phases(samples, header, *place)).real
             for place in places]
    assert [image[y, x] for x, y in places] == pytest.approx(exact, abs=1e-4)


def test_cleaning_continuing_listing_and_predicting_agree(uvsplat, wsclean):
    mask = np.zeros((80, 96), np.float32)
    mask[SOURCE[::-1]] = 1
    fits.writeto("mask.fits", mask)
    wsclean("-niter 20 -mgain 0.5 -fits-mask mask.fits -no-update-model-required")
    wsclean("-niter 90 -mgain 0.8 -fits-mask mask.fits -continue -save-source-list")
    assert abs(pixels("wsclean-residual.fits")).max() < 1e-3 and model_error() < 1e-3
    uvsplat(*"predict a.ms --model wsclean-sources.txt".split())
    assert model_error() < 1e-3
    assert "not this image's" in wsclean("-continue -shift 12h41m00s 53d00m00s", code=3).stderr


@needs_wsclean
def test_images_and_models_are_wscleans(wsclean):
    options = "-make-psf -niter 100 -mgain 0.8 -minuv-l 100 -no-update-model-required"
    wsclean(options)
    subprocess.run(f"env OPENBLAS_NUM_THREADS=1 wsclean {GRID} {options} -use-wgridder"
                   " -no-small-inversion -name w a.ms".split(), check=True, capture_output=True)
    for kind in ("dirty", "psf", "model"):
        ours, theirs = (f"{name}-{kind}.fits" for name in ("wsclean", "w"))
        assert pixels(ours) == pytest.approx(pixels(theirs), abs=1e-3)
        for key in ("CRPIX1", "CRPIX2", "CRVAL2"):
            assert fits.getval(ours, key) == pytest.approx(fits.getval(theirs, key), abs=1e-6)
    wsclean("-predict -name w")
    assert model_error() < 1e-3


def test_what_cannot_stay_in_the_plane_says_so(uvsplat, wsclean):
    assert "about its own centre" in wsclean("-verify").stderr
    assert fits.getval("wsclean-dirty.fits", "CRVAL1") == pytest.approx(190)
    refusal = uvsplat(*"image a.ms --keep-tangent-plane".split(), code=2)
    assert "needs --shift" in refusal.stderr
    assert "too wide" in wsclean("-size 9000 9000 -dry-run", code=2).stderr
