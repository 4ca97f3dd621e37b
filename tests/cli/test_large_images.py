"""The longest sides, on thin images whose sources lie beyond pixel 32,768; and what is refused."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from casacore.tables import table

import reference
from conftest import run
from test_memory import measured

LONG = 65536
SCALE_MAS = 0.5
# The pixel along the image, the offset from its centre across it, and the flux.
SOURCES = ((65000, 3, 1.0), (700, -5, 0.6), (40000, 0, 0.3))
FLUXES = [flux for _, _, flux in SOURCES]


class Strip:
    def __init__(self, folder, is_wide):
        self.is_wide = is_wide
        self.data = folder / "strip.ms"
        lines = [f"{-x * SCALE_MAS}mas {y * SCALE_MAS}mas {flux}\n" for along, across, flux
                 in SOURCES for x, y in [self.turned(along - LONG // 2, across)]]
        (folder / "sky.txt").write_text("east north flux\n" + "".join(lines))
        run(folder, "simulate", self.data, *"--sky sky.txt --array y27-a --frequency 690GHz"
            " --bandwidth 10GHz --channels 2 --times 8 --duration 8h --noise 0Jy".split())
        self.samples = reference.read(self.data)

    def turned(self, along, across):
        return (along, across) if self.is_wide else (across, along)

    def options(self, short, scale_mas=SCALE_MAS):
        return "--size {} {} --weight natural".format(*self.turned(LONG, short)) + (
            f" --scale {scale_mas}mas")

    def at_sources(self, path):
        image = reference.pixels(path)
        image = image.T if self.is_wide else image
        return [image[along, image.shape[1] // 2 + across] for along, across, _ in SOURCES]


@pytest.fixture(scope="module")
def strips(tmp_path_factory):
    return {name: Strip(tmp_path_factory.mktemp(name), name == "wide") for name in ("wide", "tall")}


@pytest.fixture(params=["wide", "tall"])
def strip(request, strips):
    return strips[request.param]


def test_a_strip_is_imaged_cleaned_restored_and_predicted(uvsplat, strip):
    report = uvsplat.image(strip.data, f"{strip.options(64)} --gridder cpu --niter 300 --gain 1"
                           " --mgain 0.6 --threshold 1mJy --auto-threshold 0 --save-source-list")
    assert reference.dirty_error(strip.samples, "out-dirty.fits") < 1e-4
    assert strip.at_sources("out-model.fits") == pytest.approx(FLUXES, abs=2e-3)
    assert strip.at_sources("out-image.fits") == pytest.approx(FLUXES, abs=2e-4)
    assert np.abs(reference.pixels("out-residual.fits")).max() < 1.1e-3
    assert (report["image"]["peak_x"], report["image"]["peak_y"]) == strip.turned(65000, 35)
    assert Path("out-image.png").read_bytes().startswith(b"\x89PNG")

    # The true sky in place of the model, whose prediction must then be the data.
    with fits.open("out-model.fits", mode="update") as hdus:
        model = hdus[0].data[0, 0]
        model[:] = 0
        for along, across, flux in SOURCES:
            model[strip.turned(along, 32 + across)[::-1]] = flux
    shutil.copytree(strip.data, "copy.ms")
    uvsplat("predict", "copy.ms", "--model", "out-model.fits", "--gridder", "cpu")
    with table("copy.ms", ack=False) as rows:
        found, exact = rows.getcol("MODEL_DATA"), rows.getcol("DATA")
    assert np.linalg.norm(found - exact) < 1e-4 * np.linalg.norm(exact)


@pytest.mark.parametrize("name, options", [
    ("wide", "--gridder raster"), ("tall", "--gridder raster --deconvolver hogbom"),
    ("tall", "--gridder cpu --multiscale --multiscale-scales 0,4 --local-rms")])
def test_other_minor_cycles_find_a_far_source(uvsplat, strips, name, options):
    strip = strips[name]
    uvsplat.image(strip.data, f"{strip.options(16)} {options} --niter 1 --gain 1 --epsilon 1e-3")
    assert reference.dirty_error(strip.samples, "out-dirty.fits") < 1e-3
    assert strip.at_sources("out-model.fits") == pytest.approx(
        [strip.at_sources("out-dirty.fits")[0], 0, 0], rel=1e-3)
    assert abs(strip.at_sources("out-residual.fits")[0]) < 2e-3


def test_a_mask_picks_a_far_source(uvsplat, strips):
    Path("mask.reg").write_text("image\ncircle(40001,9,4)\n")
    strip = strips["wide"]
    uvsplat.image(strip.data, f"{strip.options(16)} --gridder cpu --niter 1 --fits-mask mask.reg")
    assert np.argwhere(reference.pixels("out-model.fits")).tolist() == [[8, 40000]]


@pytest.mark.parametrize("method", ["projection", "snapshots", "idg"])
def test_each_w_method_images_a_strip(uvsplat, strips, method):
    strip = strips["wide"]
    uvsplat.image(strip.data, f"{strip.options(16, 0.05)} --gridder cpu --niter 0 --epsilon 1e-3"
                  f" --w-method {method}")
    assert reference.dirty_error(strip.samples, "out-dirty.fits") < 1e-3


def test_a_tile_of_rows_may_be_more_than_a_device_binds(uvsplat, strips):
    # The samples fill 200 rows of 1.3 MB, and a binding may hold no more than 134 MB.
    strip = strips["tall"]
    uvsplat.image(strip.data, f"{strip.options(80, 2)} --gridder raster --niter 0 --padding 2.5"
                  " --w-method none")
    assert reference.dirty_error(strip.samples * [1, 1, 0, 1, 1, 1], "out-dirty.fits") < 1e-4


def test_a_dirty_image_is_held_once(uvsplat, strips):
    used = measured(f"image {strips['wide'].data} --size 6000 --scale 0.02mas --niter 0"
                    " --gridder cpu --memory 310MB --name out")
    image_mb = 4 * 6000**2 / 1e6
    assert used.code == 0, used.log
    assert image_mb < used.peak_mb < 55 + 1.8 * image_mb


def blank_fits(path, side):
    """A sparse file, which takes no room on the disk."""
    header = fits.Header([
        ("SIMPLE", True), ("BITPIX", -32), ("NAXIS", 2), ("NAXIS1", side), ("NAXIS2", side),
        ("BUNIT", "JY/PIXEL"), ("CTYPE1", "RA---SIN"), ("CTYPE2", "DEC--SIN"), ("CRVAL1", 150),
        ("CRVAL2", 40), ("CDELT1", -1e-7), ("CDELT2", 1e-7), ("CRPIX1", side // 2 + 1),
        ("CRPIX2", side // 2 + 1)])
    header.tofile(path)
    os.truncate(path, 2880 * (2 + 4 * side**2 // 2880))


@pytest.mark.parametrize("words, code, cause", [
    ("image --size 65537 16", 2, "from 1 to 65536"),
    ("image --size 65536 --niter 0 --gridder cpu --memory 17GB", 4, "well over 17.23 GB"),
    ("image --size 45000 --gridder cpu --memory 40GB", 4, "smaller --size"),
    ("image --size 45000 --niter 0 --gridder raster --memory 1000GB", 4, "use --gridder cpu"),
    ("image --size 16385 32769 --niter 0 --gridder gather --memory 1000GB", 4, "can index"),
    # The image would fit, and the grid of the weights would not.
    ("image --size 8192 --scale 4mas --niter 0 --gridder cpu --memory 350MB", 4, "well over"),
    ("image --size 64 --gridder cpu --fits-mask vast.fits", 4, "this machine has"),
    ("predict --model large.fits --gridder cpu --memory 1GB", 4, "65536 x 65536 pixels needs"),
    ("predict --model vast.fits --gridder cpu", 3, "more than 65536 pixels")])
def test_too_much_is_refused_before_it_is_allocated(uvsplat, strips, words, code, cause):
    blank_fits("large.fits", LONG)
    blank_fits("vast.fits", 1_500_000)
    command, options = words.split(maxsplit=1)
    used = measured(f"{command} {strips['wide'].data} {options}")
    assert used.code == code and cause in used.log.split("error:")[1], used.log
    assert used.peak_mb < 100
    assert uvsplat.files() == ["large.fits", "vast.fits"]
