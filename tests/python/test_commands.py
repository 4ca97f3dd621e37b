"""info, read, predict, calibrate and fit."""

import os
import shutil
import tempfile

import numpy as np
import pytest
from astropy import units
from astropy.io import fits
from casacore import tables

import uvsplat
from conftest import command

SMALL = dict(size=64, scale="1asec", gridder="cpu")
SOURCE = uvsplat.Component(500 * units.mJy, np.hypot(20, 12) * units.arcsec,
                           np.arctan2(20, 12) * units.rad)


def fringes(rows):
    east, north = np.radians(np.array([20, 12]) / 3600)
    towards = [east, north, np.sqrt(1 - east**2 - north**2) - 1]
    return 0.5 * np.exp(2j * np.pi * np.outer(rows.uvw @ towards, rows.freq) / 299792458)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (tmp_path / "a folder").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "a folder"))
    yield
    assert os.listdir() == ["a folder"] and os.listdir("a folder") == []


def test_info_tells_what_the_command_prints(data):
    found = uvsplat.info(data)
    [field], [window] = found.fields, found.windows
    assert (found.format, found.rows, found.time_steps) == ("UVFITS", 12 * 351, 12)
    assert len(found.antennas) == 27 and found.samples == 4 * found.rows and not found.problem
    assert field.centre.skycoord.ra.deg == pytest.approx(30) and window.bandwidth == 1e9
    assert f"--size {found.suggested['size']} " in command(f"info {data}")
    suggested = uvsplat.image(data, niter=0, **found.suggested)
    assert suggested.image.max() == pytest.approx(0.5, rel=0.1)
    assert "minuv" in uvsplat.info(data, minuv_l=1e9).problem


def test_read_gives_the_columns_of_the_set(data):
    path = data.with_suffix(".ms")
    [rows] = uvsplat.read(path, channel_range=(1, 3), interval=(2, 5))
    with tables.table(str(path), ack=False) as table:
        for name, column in dict(uvw="UVW", time="TIME", antenna1="ANTENNA1").items():
            assert np.array_equal(getattr(rows, name), table.getcol(column)[2 * 351:5 * 351])
        assert np.array_equal(rows.vis, table.getcol("DATA")[rows.row, 1:3])
        assert np.array_equal(rows.weight[:, 0], table.getcol("WEIGHT")[rows.row])
    assert rows.flag.dtype == bool and not rows.flag.any()
    assert rows.freq == pytest.approx([19.875e9, 20.125e9])
    assert [each.path for each in uvsplat.read([data, path])] == [str(data), str(path)]
    with pytest.raises(uvsplat.UsageError, match="size"):
        uvsplat.read(data, size=64)


@pytest.mark.parametrize("kind", ["component", "result", "plane", "channels", "file"])
def test_every_kind_of_model_predicts_the_fringes(data, scratch, kind):
    model = SOURCE if kind == "component" else data.with_name("sky.txt")
    if kind in ("result", "plane", "channels"):
        model = uvsplat.image(data, **SMALL, channels_out=2 if kind == "channels" else 1)
    [rows] = uvsplat.predict(data, model.plane("model") if kind == "plane" else model,
                             interval=(1, 9))
    [observed] = uvsplat.read(data, interval=(1, 9))
    assert np.array_equal(rows.row, observed.row) and rows.vis.shape == observed.vis.shape
    exact = kind in ("component", "file")
    assert rows.vis[..., 0] == pytest.approx(fringes(rows), abs=1e-4 if exact else 5e-3)
    assert np.std((observed.vis - rows.vis).real) == pytest.approx(0.01, rel=0.1)


def test_a_model_in_apparent_flux_keeps_its_beam(data, scratch):
    result = uvsplat.image(data, **SMALL, primary_beam="airy")
    [rows] = uvsplat.predict(data, result)
    assert rows.vis[..., 0] == pytest.approx(fringes(rows), abs=0.01)


def test_only_write_prediction_writes(data):
    path = shutil.copytree(data.with_suffix(".ms"), "own.ms")
    [rows] = uvsplat.predict(path, SOURCE)
    with pytest.raises(uvsplat.InputError, match="MODEL_DATA"):
        uvsplat.read(path, data_column="MODEL_DATA")
    assert uvsplat.write_prediction(path, [SOURCE, SOURCE]) == ["own.ms"]
    assert uvsplat.read(path, data_column="MODEL_DATA")[0].vis == pytest.approx(2 * rows.vis)
    with pytest.raises(TypeError, match="model must be"):
        uvsplat.predict(path, np.zeros((8, 8)))


@pytest.fixture
def spoiled(data, tmp_path_factory):
    phases = np.random.default_rng(4).uniform(-1, 1, 27)
    path = tmp_path_factory.mktemp("spoiled") / "a.uvfits"
    with fits.open(data) as hdus:
        first, second = np.divmod(hdus[0].data.par("BASELINE").astype(int), 256)
        cube = hdus[0].data.data.reshape(len(first), -1, 3)
        values = (cube[..., 0] + 1j * cube[..., 1]) * np.exp(
            1j * (phases[first - 1] - phases[second - 1]))[:, None]
        cube[..., 0], cube[..., 1] = values.real, values.imag
        hdus.writeto(path)
    return path, phases


def test_calibrate_finds_the_gains_that_were_put_in(spoiled, scratch):
    path, phases = spoiled
    gains = uvsplat.calibrate(path, SOURCE, selfcal="p:int")
    assert gains.values.shape[2:] == (27, 2) and len(gains.times) == 12
    assert np.abs(np.angle(gains.values / gains.values[:, :, :1]
                           * np.exp(-1j * (phases - phases[0]))[:, None])).max() < 0.02
    [rows] = uvsplat.read(path, gains=gains)
    assert np.std((rows.vis[..., 0] - fringes(rows)).real) < 0.011
    assert uvsplat.image(path, **SMALL, gains=gains).image.max() == pytest.approx(0.5, abs=0.002)
    assert gains._repr_png_().startswith(b"\x89PNG")


def test_self_calibration_hands_its_gains_back(spoiled, scratch):
    result = uvsplat.image(spoiled[0], **SMALL, selfcal="auto")
    again = uvsplat.image(spoiled[0], **SMALL, gains=result.gains, niter=0)
    assert again.dirty == pytest.approx(result.dirty, abs=1e-5) and again.gains is None
    assert result.image.max() > 0.49 > uvsplat.image(spoiled[0], **SMALL).image.max()


def test_fit_finds_the_source_within_its_errors(data, scratch):
    result = uvsplat.fit(data, uvsplat.Component(0.3, 23000, 60))
    [found] = result.components
    assert result.converged and result.chi_squared == pytest.approx(1, abs=0.05)
    for name in "flux_jy", "radius_mas", "theta_deg":
        assert abs(getattr(found, name) - getattr(SOURCE, name)) < 4 * found.errors[name]
    [held] = uvsplat.fit(data, [uvsplat.Component(0.3, 23000, 60, vary="flux_jy")]).components
    assert (held.radius_mas, list(held.errors)) == (23000, ["flux_jy"])
    with pytest.raises(uvsplat.UsageError, match="flux_jy is in deg"):
        uvsplat.Component(1 * units.deg)
