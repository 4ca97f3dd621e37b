import locale
import logging
import os
import shlex
import subprocess
import sys

import numpy as np
import pytest
from astropy import units
from astropy.io import fits
from astropy.wcs import WCS
from scipy.signal import fftconvolve

import uvsplat


@pytest.mark.filterwarnings("error")
def test_an_image_comes_back_with_a_header_and_no_files(data, monkeypatch):
    result = uvsplat.image(data, size=(96, 64), scale=1 * units.arcsec, weight=("briggs", 0))
    assert os.listdir() == []
    assert result.image.shape == (64, 96) and result.image[44, 28] == pytest.approx(0.5, abs=0.01)
    assert result.model.sum() == pytest.approx(result.report["clean"]["model_flux_jy"])
    place = WCS(result.header, fix=False).pixel_to_world(28, 44)
    assert (place.ra.deg, place.dec.deg) == pytest.approx(
        (30 + 20 / 3600 / np.cos(np.radians(40)), 40 + 12 / 3600), abs=1e-6)
    fits.writeto("copy.fits", result.image, result.header, output_verify="exception")
    cards = {key: value for key, value in result.header.items() if key != "HISTORY"}
    monkeypatch.setitem(sys.modules, "astropy.io", None)
    assert result.header == cards


def test_planes_are_those_of_the_files(data):
    result = uvsplat.image([data], size=64, scale=np.radians(1 / 3600), niter=0, pol=["I", "V"],
                           channels_out=2, name="out", make_psf=False)
    assert len(result.planes) == 6 and result.model is None
    for plane in result.planes:
        channel = "MFS" if plane.channel is None else f"{plane.channel:04}"
        pixels, header = fits.getdata(f"out-{channel}-{plane.polarisation}-dirty.fits", header=True)
        assert np.array_equal(plane.data, pixels[0, 0]) and plane.header["FREQ"] == header["CRVAL3"]
    assert np.array_equal(result.image, fits.getdata("out-MFS-I-dirty.fits")[0, 0])


def test_a_switch_can_be_turned_off(data):
    joined = dict(size=64, scale="1asec", niter=1, channels_out=2, join_channels=np.True_)
    off = uvsplat.image(data, mf_weighting=False, **joined).psf
    assert np.array_equal(off, uvsplat.image(data, no_mf_weighting=True, **joined).psf)
    assert not np.array_equal(off, uvsplat.image(data, **joined).psf)


def test_a_run_reports_warns_and_can_be_stopped(data, caplog):
    tasks = set()
    with caplog.at_level(logging.INFO, "uvsplat"), pytest.warns(match="beyond the grid"):
        uvsplat.image(data, size=32, scale="4asec", niter=0,
                      progress=lambda task, _: tasks.add(task))
    assert {"reading", "gridding"} <= tasks and "Weighting" in caplog.text
    with pytest.raises(ZeroDivisionError):
        uvsplat.image(data, name="out", progress=lambda *_: 1 / 0)
    assert os.listdir() == []


def test_the_reported_command_makes_the_same_image(data, tmp_path):
    (tmp_path / "run.cfg").write_text("size = 64\nniter = 7\n")
    result = uvsplat.image(data, config="run.cfg", niter=30, scale=5e-6, weight=("briggs", -1),
                           multiscale_scales=[0, 4], threshold="20mJy", gridder="cpu")
    (tmp_path / "run.cfg").unlink()
    words = shlex.split(result.report["command"])[1:]
    subprocess.run([os.environ["UVSPLAT"], *words, "--name", "again"], check=True)
    assert np.array_equal(fits.getdata("again-image.fits")[0, 0], result.image)


def test_wrong_options_and_files_are_named(data):
    for error, words, options in [(ValueError, "did you mean --niter", dict(nitre=False)),
                                  (ValueError, "--size", dict(size=-1)),
                                  (TypeError, "weight", dict(weight={})),
                                  (ValueError, "add --name", dict(continue_=True))]:
        with pytest.raises(error, match=words):
            uvsplat.image(data, **options)
    with pytest.raises(uvsplat.InputError, match="missing"):
        uvsplat.image(b"missing\xff.ms")


@pytest.mark.parametrize("options", [{}, {"multiscale": True}, {"gridder": "raster"}])
def test_clean_finds_the_sources_of_an_array(options):
    uvw = np.random.default_rng(1).normal(0, 100, (3000, 3)) * [1, 1, 0]
    psf = uvsplat.Operator(uvw, [3e8], (96, 128), 1e-3).adjoint(np.ones((3000, 1)))
    sky = np.zeros((48, 64))
    sky[10, 50], sky[30, 9] = 2, -1

    def observed(model):
        return fftconvolve(psf, model)[48:96, 64:128]

    result = uvsplat.clean(observed(sky), psf, threshold=1e-3, **options)
    assert result.stop_reason == "threshold"
    assert (result.image[10, 50], result.image[30, 9]) == pytest.approx((2, -1), abs=0.01)
    assert np.allclose(result.residual, observed(sky - result.model) / 3000, atol=1e-5)
    assert result.beam[0] == pytest.approx(np.sqrt(2 * np.log(2)) / (np.pi * 0.1), rel=0.05)
    assert not uvsplat.clean(observed(sky), psf, mask=sky > 0, niter=50).model[sky <= 0].any()


def test_clean_names_wrong_arguments():
    point = np.pad([[1.0]], 4)
    for name, arguments, options in [("psf", (point, point[1:-1]), {}),
                                     ("psf", (point, np.roll(point, 1)), {}),
                                     ("dirty", (point * np.nan, point), {}),
                                     ("mask", (point, point), {"mask": [1]}),
                                     ("size", (point, point), {"size": 3})]:
        with pytest.raises(ValueError, match=name):
            uvsplat.clean(*arguments, **options)


def test_the_callers_locale_changes_nothing_and_is_kept(data, tmp_path, monkeypatch):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"], check=True)
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    # Stored as 0 and -1, so that a scale which is misread turns the mask inside out.
    allowed = np.zeros((64, 64))
    allowed[40:50, 8:16] = 1.5
    mask = fits.PrimaryHDU(allowed.copy())
    mask.scale("int16", bscale=1.5, bzero=1.5)
    mask.writeto("mask.fits")
    before = locale.setlocale(locale.LC_ALL)
    results = []
    try:
        for name, gridder in (("C", "cpu"), ("de_DE", "raster")):
            locale.setlocale(locale.LC_ALL, name)
            results.append(uvsplat.image(data, scale="1.0asec", fits_mask="mask.fits", gain=0.25,
                                         niter=5, gridder=gridder))
            assert locale.setlocale(locale.LC_ALL) == name
    finally:
        locale.setlocale(locale.LC_ALL, before)
    plain, german = results
    assert plain.model[44, 12] > 0.3 and not plain.model[allowed == 0].any()
    assert german.image == pytest.approx(plain.image, abs=1e-3)
    assert german.header["CDELT2"] == plain.header["CDELT2"]
