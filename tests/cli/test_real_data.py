"""Public telescope files, from the folder that UVSPLAT_TEST_DATA names."""

import subprocess

import numpy as np
import pytest
from astropy.io import fits

import reference
from conftest import GRIDDERS, needs_real_data

pytestmark = needs_real_data

IMAGES = {
    "vlba-m87.uvfits": "--size 512 --scale 0.2mas",
    "vlba-3c111.uvf": "--size 512 --scale 0.15mas",
    "vlbi-j0414-ll.vis": "--size 256 --scale 0.5mas",
    "eht-m87-selfcal.uvfits": "--size 128 --scale 2uas",
    "eht-m87-release.uvfits": "--size 128 --scale 2uas",
    "alma-hd142527.ms": "--size 256 --scale 0.04asec",
    "alma-antennae-mosaic.ms": "--size 256 --scale 0.15asec --field 12",
    "vla-j1008.ms": "--size 256 --scale 0.3asec",
    "lofar-hba.ms": "--size 256 --scale 5asec",
    "ovro-lwa-allsky.ms": "--size 128 --scale 1deg",
}

# WSClean 3.1 with -niter 3000 -mgain 0.8: weighting, beam (mas, mas, degrees), restored peak, its
# pixel, residual rms and model flux.
WSCLEAN = {
    "alma-hd142527.ms": ("briggs 0.5", (329.6, 273.9, 59.9), 0.3069, (117, 141), 3.06e-3, 3.393),
    "vlba-m87.uvfits": ("natural", (3.290, 1.287, 159.6), 1.533, (256, 256), 7.24e-4, 2.776),
    "vlba-3c111.uvf": ("briggs 0.5", (1.621, 0.960, 166.9), 2.052, (256, 256), 9.39e-5, 3.800),
    "alma-antennae-mosaic.ms": ("natural", (1499, 635, 85.6), 0.6755, (165, 133), 8.24e-3, 3.118),
}


@pytest.mark.parametrize("name", IMAGES)
def test_the_dirty_image_is_the_direct_sum(uvsplat, data, name):
    samples = reference.read(data(name), 12 if "--field" in IMAGES[name] else None)
    for gridder, epsilon in (("raster", 1e-4), ("cpu", 1e-4), ("cpu", 1e-9)):
        uvsplat.image(data(name), f"{IMAGES[name]} --weight natural --niter 0 --gridder {gridder}"
                      f" --epsilon {epsilon}")
        assert reference.dirty_error(samples, "out-dirty.fits") < epsilon
        subprocess.run(["fitsverify", "-q", "out-dirty.fits"], check=True)


def test_every_gridder_gives_the_direct_sum(uvsplat, data):
    name = "alma-hd142527.ms"
    samples = reference.read(data(name))
    for gridder in GRIDDERS:
        uvsplat.image(data(name), f"{IMAGES[name]} --weight natural --niter 0 --gridder {gridder}")
        assert reference.dirty_error(samples, "out-dirty.fits") < 1e-4, gridder


@pytest.mark.parametrize("deconvolver", ["clark", "hogbom"])
@pytest.mark.parametrize("name", WSCLEAN)
@pytest.mark.parametrize("gridder", ["raster", "cpu"])
def test_cleaning_agrees_with_wsclean(uvsplat, data, name, deconvolver, gridder):
    weighting, beam, peak, pixel, rms, flux = WSCLEAN[name]
    report = uvsplat.image(data(name), f"{IMAGES[name]} --weight {weighting} --niter 3000"
                           f" --threshold 0 --deconvolver {deconvolver} --gridder {gridder}"
                           " --mgain 0.8 --beam-shape {}mas {}mas {}deg".format(*beam))
    assert report["image"]["peak_jy"] == pytest.approx(peak, rel=0.03)
    assert (report["image"]["peak_x"], report["image"]["peak_y"]) == pytest.approx(pixel, abs=1)
    assert reference.pixels("out-model.fits").sum() == pytest.approx(flux, rel=0.05)
    assert reference.pixels("out-residual.fits").std() <= 1.2 * rms


@pytest.mark.parametrize("name", WSCLEAN)
def test_the_fitted_beam_has_the_main_lobes_area(uvsplat, data, name):
    report = uvsplat.image(data(name),
                           f"{IMAGES[name]} --weight {WSCLEAN[name][0]} --niter 0 --make-psf")
    lobe = np.count_nonzero(reference.pixels("out-psf.fits") > 0.5)
    ellipse = np.pi / 4 * report["beam"]["major_arcsec"] * report["beam"]["minor_arcsec"]
    assert ellipse / report["image"]["scale_arcsec"]**2 == pytest.approx(lobe, rel=0.2)


def test_m87s_jet_appears_with_no_options(uvsplat, data):
    uvsplat("image", data("vlba-m87.uvfits"))
    model = reference.pixels("vlba-m87-model.fits")
    scale_mas = fits.getheader("vlba-m87-model.fits")["CDELT2"] * 3.6e6
    north, west = (np.indices(model.shape) - len(model) // 2) * scale_mas
    jet = model * (np.abs(np.hypot(north, west) - 12) < 8)
    assert jet.sum() > 0.2
    angle = np.arctan2((jet * north).sum(), (jet * west).sum())
    assert np.degrees(angle) == pytest.approx(18, abs=10)


@pytest.mark.parametrize("deconvolver", ["clark", "hogbom"])
@pytest.mark.parametrize("gridder", ["raster", "cpu"])
def test_the_eht_ring_appears(uvsplat, data, deconvolver, gridder):
    north, west = (np.indices((128, 128)) - 64) * 2
    radius = np.hypot(north, west)
    fits.writeto("mask.fits", (radius <= 36).astype(np.float32))
    uvsplat.image(data("eht-m87-selfcal.uvfits"),
                  "--size 128 --scale 2uas --weight uniform --minuv-l 1e8 --fits-mask mask.fits"
                  " --gain 0.05 --niter 1000 --beam-shape 20uas 20uas 0deg"
                  f" --deconvolver {deconvolver} --gridder {gridder}")
    image = reference.pixels("out-image.fits")
    # The phase centre is the centre of light, which lies south of the shadow.
    shadow = np.unravel_index(np.argmin(np.where(radius < 14, image, np.inf)), image.shape)
    north, west = north - north[shadow], west - west[shadow]
    radius = np.hypot(north, west)
    ring = np.abs(radius - 21) < 3
    assert image[radius < 5].mean() < 0.7 * image[ring].mean()
    assert image[radius > 50].max() < 0.3 * image[ring].mean()
    assert image[ring & (north < 0)].mean() > 1.2 * image[ring & (north > 0)].mean()


@pytest.mark.parametrize("name, code, cause", [
    ("meerkat-all-flagged.ms", 3, "flagged"), ("mwa-all-flagged.uvfits", 3, "flagged"),
    ("lofar-ddecal.h5", 3, "not UVH5"), ("evn.vdif", 3, "evn.vdif"),
    ("alma-antennae-mosaic.ms", 2, "--field")])
def test_what_cannot_be_imaged_is_named(uvsplat, data, name, code, cause):
    assert cause in uvsplat("image", data(name), code=code).stderr.split("error:")[1]
    assert uvsplat.files() == []
