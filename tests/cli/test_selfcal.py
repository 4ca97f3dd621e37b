"""Self-calibration and `calibrate`, on data whose gains are known."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest
from astropy.io import fits

import reference
from conftest import memory, needs_real_data, run
from gains import Rows, noise_like, read_h5parm, spoil_uvfits
from sets import opened

FIELD = "--size 128 --scale 1asec --weight natural"
ON_CPU = f"{FIELD} --gridder cpu"
NOISE = 0.05


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("selfcal")
    (folder / "sky.txt").write_text("east north flux\n0asec 0asec 1\n20asec 12asec 0.5\n")
    run(folder, *"simulate true.ms --sky sky.txt --array y27-d --frequency 20GHz --bandwidth 1GHz"
        f" --channels 4 --times 24 --duration 6h --noise {NOISE}".split())
    shutil.copy(folder / "sky.txt", folder / "true.ms")
    return Rows(folder / "true.ms")


def calibrate(uvsplat, options):
    uvsplat(*"calibrate bad.ms --model bad.ms/sky.txt --name out --report r.json".split(),
            *options.split())
    return json.loads((uvsplat.folder / "r.json").read_text())["calibration"]


def thermal_noise(rows):
    return NOISE / np.sqrt(rows.data.size)


def closure_phases(rows, data):
    """Of the triangles that antenna 0 is in."""
    square = np.ones((len(rows.times), len(rows.names), len(rows.names), *data.shape[1:]), complex)
    square[rows.step, rows.first, rows.second] = data
    closed = square[:, 0, :, None] * square * square[:, 0, None].conj()
    return closed[(slice(None), *np.triu_indices(len(rows.names), 1))][:, len(rows.names):]


@pytest.mark.parametrize("mode", ["p", "ap"])
def test_gains_come_back_to_their_noise_limit(uvsplat, rows, mode):
    true = rows.random_gains(phase=3, amplitude=0.1 * (mode == "ap"))
    rows.corrupt("bad.ms", true)
    report = calibrate(uvsplat, f"--selfcal {mode}:int --refant {rows.names[2]}")
    found = read_h5parm("out-gains.h5")[:, 0]
    assert report["reference_antenna"] == rows.names[2]
    assert np.abs(np.angle(found[:, 2])).max() < 1e-6
    ratio = found / true
    error = np.log(ratio * np.exp(-1j * np.angle(ratio.sum(axis=1, keepdims=True))))
    limit = NOISE / np.sqrt((len(rows.names) - 1) * 4 * np.mean(np.abs(rows.data)**2))
    assert 0.8 < error.imag.std() / limit < 1.15
    assert np.sqrt(np.mean(error.real**2)) < 1.15 * limit
    assert (uvsplat.folder / "out-gains.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("gridder", ["cpu", "raster"])
def test_a_schedule_brings_the_image_to_its_noise(uvsplat, rows, gridder):
    rows.corrupt("bad.ms", rows.random_gains(amplitude=0.1))
    options = f"{FIELD} --gridder {gridder}"
    before = uvsplat.image("bad.ms", options)
    assert before["limit"]["cause"] == "calibration"
    report = uvsplat.image("bad.ms", f"{options} --selfcal p:60min,p:int,ap:int"
                           " --save-calibrated good.ms")
    assert [own["solve"] for own in report["calibration"]["rounds"]] == [
        "p:60min", "p:int", "ap:int"]
    assert report["limit"]["cause"] == "thermal_noise"
    assert report["clean"]["residual_rms_jy"] < 1.3 * thermal_noise(rows)
    assert report["clean"]["model_flux_jy"] == pytest.approx(1.5, rel=0.02)
    turned = closure_phases(rows, Rows("good.ms").data) / closure_phases(rows, rows.data)
    assert np.abs(np.angle(turned)).max() < 1e-4
    image = reference.pixels("out-image.fits")
    shutil.copy("out-gains.h5", "g.h5")
    uvsplat.image("bad.ms", f"{options} --gains g.h5")
    assert np.abs(reference.pixels("out-image.fits") - image).max() < 1e-5


def test_auto_starts_from_a_point_where_the_phases_are_lost(uvsplat, rows):
    rows.corrupt("bad.ms", rows.random_gains(phase=10, hands=1))
    report = uvsplat.image("bad.ms", f"{ON_CPU} --selfcal auto")
    assert next(own for own in report["calibration"]["rounds"] if own["kept"])["from_point"]
    assert report["image"]["peak_jy"] == pytest.approx(1, rel=0.03)
    assert report["clean"]["residual_rms_jy"] < 1.5 * thermal_noise(rows)


@pytest.mark.parametrize("flux", [0, 0.004, 1])
def test_auto_leaves_faint_and_good_data_alone(uvsplat, rows, flux):
    rows.save("a.ms", flux * rows.data + noise_like(rows.data, NOISE))
    uvsplat.image("a.ms", ON_CPU)
    image = reference.pixels("out-image.fits")
    assert uvsplat.image("a.ms", f"{ON_CPU} --selfcal auto")["calibration"]["rounds"] == []
    assert np.array_equal(reference.pixels("out-image.fits"), image)


def test_faint_solutions_do_not_brighten_a_source(uvsplat, rows):
    rows.save("a.ms", 0.003 * rows.data + noise_like(rows.data, NOISE))
    assert "too faint" in uvsplat(*f"image a.ms {ON_CPU} --selfcal p:int".split(), code=3).stderr
    slow = np.repeat(rows.random_gains(hands=1)[::4], 4, axis=0)
    seen = 0.015 * rows.data * rows.factors(slow)[:, None]
    rows.save("b.ms", seen + noise_like(seen, NOISE))
    report = uvsplat.image("b.ms", f"{ON_CPU} --selfcal auto")
    assert report["calibration"]["rounds"]
    assert report["samples"]["dropped"]["no_gain"] < 0.1 * report["samples"]["kept"]
    assert report["image"]["peak_jy"] == pytest.approx(0.015, rel=0.1)


def test_streamed_samples_give_the_same_gains(uvsplat, rows):
    uvsplat(*"simulate big.ms --array y27-d --frequency 20GHz --bandwidth 1GHz --channels 32"
            " --times 100 --duration 6h --noise 0.05 --sky".split(), rows.path / "sky.txt")
    big = Rows("big.ms")
    big.corrupt("big.ms", big.random_gains())
    options = f"{ON_CPU} --selfcal p:int,p:int"
    assert uvsplat.image("big.ms", options)["streamed_parts"] <= 1
    held = read_h5parm("out-gains.h5")
    assert uvsplat.image("big.ms", f"{options} {memory(40)}")["streamed_parts"] > 1
    assert np.abs(read_h5parm("out-gains.h5") - held).max() < 1e-3


def test_hands_may_share_a_solution(uvsplat, rows):
    rows.corrupt("bad.ms", rows.random_gains(hands=1))
    apart = calibrate(uvsplat, "--selfcal p:int")["rounds"][0]
    joined = calibrate(uvsplat, "--selfcal p:int --combine hands")["rounds"][0]
    assert apart["solutions"] == 2 * joined["solutions"] == 2 * 24 * 27
    assert joined["snr"] == pytest.approx(2**0.5 * apart["snr"], rel=0.05)
    assert np.ptp(np.angle(read_h5parm("out-gains.h5")), axis=-1).max() == 0


def test_antennas_without_closure_or_signal_are_flagged_and_counted(uvsplat, rows):
    dead = (rows.step == 1) & ((rows.first == 5) | (rows.second == 5))
    rows.save("bad.ms", np.where(dead[:, None, None], noise_like(rows.data, NOISE), rows.data))
    with opened("bad.ms", readonly=False) as table:
        table.putcol("FLAG_ROW", (rows.step == 0) & (rows.first == 0) & (rows.second > 1))
    figures = calibrate(uvsplat, "--selfcal p:int --combine hands --min-snr 5")["rounds"][0]
    assert (figures["without_closure"], figures["too_faint"]) == (1, 1)
    assert np.argwhere(np.isnan(read_h5parm("out-gains.h5")[:, 0, :, 0])).tolist() == [
        [0, 0], [1, 5]]


def test_a_uv_range_keeps_other_baselines_out_of_the_solution(uvsplat, rows):
    short = np.hypot(*rows.uvw[:, :2].T) * rows.frequencies.max() / reference.C < 8000
    rows.save("bad.ms", rows.data + 5j * short[:, None, None])
    for limit, is_right in (0, False), (8000, True):
        calibrate(uvsplat, f"--selfcal p:all --solve-minuv-l {limit}")
        assert (np.abs(np.angle(read_h5parm("out-gains.h5"))).max() < 0.01) == is_right


def test_a_model_image_sets_the_flux_scale_unless_it_is_kept(uvsplat, rows):
    uvsplat.image(rows.path, ON_CPU)
    rows.save("bad.ms", 4 * rows.data)
    for option, amplitude in ("", 2), ("--keep-flux-scale", 1):
        uvsplat(*f"calibrate bad.ms --model out-model.fits --selfcal ap:all {option}".split())
        assert np.abs(read_h5parm("bad-gains.h5")) == pytest.approx(amplitude, rel=0.01)


@pytest.mark.skipif(not shutil.which("wsclean"), reason="WSClean is not installed")
def test_wsclean_applies_our_gains_as_one_facet(uvsplat, rows):
    rows.corrupt("bad.ms", rows.random_gains(phase=1, amplitude=0.1, hands=1))
    calibrate(uvsplat, "--selfcal ap:int --combine hands")
    uvsplat.image("bad.ms", f"{ON_CPU} --niter 0")
    assert reference.pixels("out-dirty.fits").max() < 0.5
    ra, dec = (fits.getval("out-dirty.fits", f"CRVAL{axis}") for axis in (1, 2))
    corners = ",".join(f"{ra + x},{dec + y}" for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1)))
    (uvsplat.folder / "one.reg").write_text(f"fk5\npolygon({corners})\npoint({ra},{dec})\n")
    subprocess.run("wsclean -size 128 128 -scale 1asec -weight natural -use-wgridder -name peer"
                   " -facet-regions one.reg -apply-facet-solutions out-gains.h5"
                   " amplitude000,phase000 -niter 2000 -auto-threshold 3 bad.ms".split(),
                   check=True, capture_output=True, env={**os.environ, "OPENBLAS_NUM_THREADS": "1"})
    assert reference.pixels("peer-image-pb.fits")[64, 64] == pytest.approx(1, rel=0.03)


@pytest.mark.parametrize("options, cause", [
    ("--selfcal q:5min", "is not a round"), ("--selfcal p:5", "with its unit"),
    ("--selfcal auto --refant nobody", "no antenna of the data"), ("--min-snr 5", "--selfcal auto"),
    ("--save-calibrated new.ms", "needs gains"),
    ("--selfcal auto --save-calibrated new.uvfits", "end its name in .ms")])
def test_wrong_options_are_refused(uvsplat, rows, options, cause):
    assert cause in uvsplat("image", rows.path, *f"{ON_CPU} {options}".split(), code=2).stderr
    assert uvsplat.files() == []


VLBI = ["vlba-3c111.uvf", "vlba-m87.uvfits", "gmva-3c111.uvf"]


@needs_real_data
@pytest.mark.parametrize("name", VLBI)
def test_auto_finds_lost_vlbi_phases_again(uvsplat, data, name):
    true = uvsplat.image(data(name), "--gridder cpu")
    spoil_uvfits(data(name), "phases.uvfits")
    found = uvsplat.image("phases.uvfits", "--gridder cpu --selfcal auto")
    assert found["image"]["peak_jy"] == pytest.approx(true["image"]["peak_jy"], rel=0.05)
    assert found["clean"]["residual_rms_jy"] < 1.5 * true["clean"]["residual_rms_jy"]
    spoil_uvfits(data(name), "both.uvfits", amplitude=0.1)
    found = uvsplat.image("both.uvfits", "--gridder cpu --selfcal auto")
    assert found["clean"]["model_flux_jy"] == pytest.approx(true["clean"]["model_flux_jy"],
                                                            rel=0.05)


@needs_real_data
@pytest.mark.parametrize("name", VLBI)
def test_auto_makes_no_source_from_noise(uvsplat, data, name):
    spoil_uvfits(data(name), "noise.uvfits", only_noise=True)
    report = uvsplat.image("noise.uvfits", "--gridder cpu --selfcal auto")
    assert report["calibration"]["rounds"] == []
    assert report["image"]["peak_jy"] < 6 * report["clean"]["residual_rms_jy"]


@needs_real_data
@pytest.mark.parametrize("schedule", ["auto", "p:all,ap:all"])
def test_a_raw_calibrator_with_dead_antennas_reaches_its_noise(uvsplat, data, schedule):
    report = uvsplat.image(data("vla-j1008.ms"), f"--gridder cpu --selfcal {schedule}")
    assert report["limit"]["cause"] == "thermal_noise"
    assert report["image"]["peak_jy"] > 100 * report["clean"]["residual_rms_jy"]
