"""Steps of CLEAN, cubes, astropy's objects, and what a notebook shows."""

import io
import os
import pickle
import signal
import sys
import time

import numpy as np
import pytest
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.wcs import WCS
from PIL import Image

import uvsplat
from conftest import command

SMALL = dict(size=64, scale="1asec", gridder="cpu")


@pytest.mark.parametrize("options", [
    dict(threshold="1mJy", mgain=0.5), {}, dict(channels_out=2, join_channels=True, niter=50),
    dict(shift=("30.004deg", "40.002deg"), pol="IQ", niter=30, w_method="stacking")])
def test_a_session_steps_to_the_image_of_a_whole_run(data, options):
    session = uvsplat.Session(data, **SMALL, **options)
    assert session.result.model is None and session.result.psf.max() == pytest.approx(1, abs=1e-4)
    while session.step():
        assert session.stop_reason is None
    whole = uvsplat.image(data, **SMALL, **options)
    assert session.result.image == pytest.approx(whole.image, abs=1e-6)
    assert session.result.header["CRVAL1"] == whole.header["CRVAL1"]
    assert session.stop_reason and not session.step() and os.listdir() == []


def test_a_session_takes_new_masks_and_options_between_steps(data):
    elsewhere = np.zeros((64, 64), bool)
    elsewhere[:20] = True
    session = uvsplat.Session(data, **SMALL, threshold=0, gain=0.5)
    assert session.step(components=2)
    assert session.result.model.sum() == pytest.approx(0.375, abs=2e-3)
    session.update(mask=elsewhere)
    session.step(components=3)
    model = session.result.model
    assert model[44, 12] == pytest.approx(0.375, abs=2e-3) and np.count_nonzero(model[20:]) == 1
    assert model[:20].any() and session.history[-1].components == 5

    with pytest.raises(uvsplat.UsageError, match="gain"):
        session.update(gain=-1)
    with pytest.raises(uvsplat.InputError):
        session.update(channel_range=(7, 9))
    session.write("kept")
    assert np.array_equal(fits.getdata("kept-model.fits")[0, 0], model)

    session.restart()
    assert session.result.model is None and session.history == []
    session.update(mask=None, channel_range=(0, 1))
    session.step(components=1)
    assert session.result.model[44, 12] == pytest.approx(0.25, abs=2e-3)
    assert session.result.header["FREQ"] == pytest.approx(19.625e9)


def test_ctrl_c_leaves_a_session_its_model(data):
    session = uvsplat.Session(data, size=512, scale="0.2asec", gridder="cpu", threshold=0,
                              deconvolver="hogbom", niter=10**7, gain=1e-4, mgain=1)
    session.step(components=10)
    before = session.result.model
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    with pytest.raises(KeyboardInterrupt):
        session.step()
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    assert np.array_equal(session.result.model, before)
    assert session.step(components=10) and session.result.model.sum() > 1.9 * before.sum()


def test_an_array_masks_a_whole_run(data):
    mask = np.zeros((64, 96), bool)
    mask[40:50, 20:30] = True
    model = uvsplat.image(data, scale="1asec", mask=mask, threshold=0, niter=200).model
    assert model.shape == mask.shape and not model[~mask].any() and model[44, 28] > 0.49
    with pytest.raises(uvsplat.UsageError, match=r"\(64, 96\)"):
        uvsplat.image(data, size=64, mask=mask)


@pytest.mark.parametrize("frame", ["fk5", "icrs", "galactic", "fk4"])
def test_a_skycoord_in_any_frame_shifts_the_image(data, frame):
    source = SkyCoord(30, 40, unit="deg").spherical_offsets_by(20 * units.arcsec, 12 * units.arcsec)
    result = uvsplat.image(data, **SMALL, niter=0, shift=source.transform_to(frame))
    assert result.image[32, 32] == result.image.max() == pytest.approx(0.5, abs=2e-3)


def test_quantities_mean_what_their_text_does(data):
    typed = uvsplat.image(data, size=64, scale="1asec", threshold="50mJy", maxuvw_m=500,
                          beam_shape=("4asec", "3asec", "30deg"), memory="2GB")
    given = uvsplat.image(data, size=64, scale=units.hourangle / 54000, maxuvw_m=0.5 * units.km,
                          threshold=50 * units.mJy / units.beam, memory=2 * units.GB,
                          beam_shape=[4, 3, 108000] * units.arcsec)
    assert given.image == pytest.approx(typed.image, abs=1e-6)
    with pytest.raises(uvsplat.UsageError, match="minuv_l cannot be given in m"):
        uvsplat.image(data, minuv_l=100 * units.m)
    vis = [uvsplat.Operator(*arguments).forward(np.eye(8)) for arguments in (
        ([[300, 0, 0]], [1e9], (8, 8), np.radians(0.01)),
        ([[0.3, 0, 0]] * units.km, 1 * units.GHz, (8, 8), 0.01 * units.deg))]
    assert vis[0] == pytest.approx(vis[1])


def test_a_cube_in_memory_is_the_commands_file(data):
    command(f"image {data} --size 64 --scale 1asec --gridder cpu --name file --rest-frequency 20GHz"
            " --velocity-range -3000km/s 3000km/s --velocity-width 2000km/s --common-beam")
    result = uvsplat.image(data, **SMALL, rest_frequency=20 * units.GHz, common_beam=True,
                           velocity_range=[-3000, 3000] * units.km / units.s,
                           velocity_width=2e6 * units.m / units.s)
    cube = result.cube()
    pixels, header = fits.getdata("file-image.fits", header=True)
    assert np.array_equal(cube.data, pixels[0])
    assert cube.velocities == pytest.approx([-3000, -1000, 1000, 3000])
    assert WCS(cube.header, fix=False).wcs_pix2world([[3, 5, 2, 0]], 0) == pytest.approx(
        WCS(header, fix=False).wcs_pix2world([[3, 5, 2, 0]], 0), rel=1e-12)
    assert cube.header["BMAJ"] == header["BMAJ"] == cube.beams[3, 0]
    assert "BMAJ" not in uvsplat.image(data, **SMALL, channels_out=2, cube=True).cube().header
    with pytest.raises(uvsplat.UsageError, match="no such"):
        result.cube("image", "Q")


def test_results_show_as_pictures_and_write_themselves(data):
    result = pickle.loads(pickle.dumps(uvsplat.image(data, **SMALL, channels_out=2, name="a")))
    own, written = (np.asarray(Image.open(file).convert("RGB"), int)
                    for file in (io.BytesIO(result._repr_png_()), "a-MFS-image.png"))
    assert own.shape == written.shape and (own == written).mean() > 0.99
    for shown in [*result.planes, result.cube()]:
        assert shown._repr_png_().startswith(b"\x89PNG")
    result.plane("residual").write("b.fits")
    assert np.array_equal(fits.getdata("b.fits"), fits.getdata("a-MFS-residual.fits"))
    assert fits.getval("b.fits", "CRVAL3") == fits.getval("a-MFS-residual.fits", "CRVAL3")


def test_progress_shows_in_a_notebook_unless_it_is_turned_off(data, capsys, monkeypatch):
    seconds = iter(range(10**9))
    monkeypatch.setattr(time, "monotonic", lambda: next(seconds))
    uvsplat.image(data, **SMALL)
    assert capsys.readouterr().err == ""
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    uvsplat.image(data, **SMALL, progress=False)
    assert capsys.readouterr().err == ""
    uvsplat.image(data, **SMALL)
    lines = capsys.readouterr().err.split("\r")
    assert any("%" in line for line in lines) and lines[-2].isspace()


def test_a_mask_may_come_from_a_fits_file_but_not_be_empty(data):
    mask = np.full((1, 1, 64, 64), np.nan)
    with pytest.raises(uvsplat.UsageError, match="allows no pixel"):
        uvsplat.image(data, **SMALL, mask=mask)
    mask[..., 45:50, 10:15] = 1  # Beside the source, which an unmasked CLEAN would take.
    result = uvsplat.image(data, **SMALL, niter=200, mask=mask)
    assert result.model.any() and not result.model[np.isnan(mask[0, 0])].any()
    with pytest.raises(uvsplat.UsageError, match=r"plane\('model'\)"):
        uvsplat.predict(data, result.plane("image"))
