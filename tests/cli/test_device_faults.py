"""Devices that fail or lack something: `auto` finishes on the CPU, and a named gridder fails."""

import getpass
import json
import shutil
import socket
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from casacore.tables import table

import reference
from conftest import faulty, run

CLEAN = "--size 64 --scale 1asec --niter 300 --mgain 0.5 --nmiter 5 --threshold 0".split()
DIRTY = "--size 64 --scale 1asec --niter 0 --weight natural "
ON_DEVICE = ["--device", 0]


def validated(pose):
    """The validation layer comes first, so that it sees the pose."""
    env = faulty(POSE=pose, UVSPLAT_VALIDATE=1)
    return {**env, "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation:" + env["VK_INSTANCE_LAYERS"]}


def faults_of(log):
    """Faults at several points of the run that wrote this log, and what uvsplat calls each."""
    allocations, submissions = (log.read_text().count(letter) for letter in "as")
    memory, lost = "out of memory", "was lost"
    return {"start": ({"START_AFTER": 0}, "while starting"),
            "no graphics queue": ({"POSE": "gpu compute"}, "no graphics queue"),
            "first allocation": ({"ALLOCATE_AFTER": 0}, memory),
            "last allocation": ({"ALLOCATE_AFTER": allocations - 1}, memory),
            "first submission": ({"LOSE_AFTER": 0}, lost),
            "middle": ({"LOSE_AFTER": 2 * submissions // 3}, lost),
            "middle, in a wait": ({"LOSE_AFTER": 2 * submissions // 3, "LOSE_IN_WAIT": 1}, lost),
            "last download": ({"LOSE_AFTER": submissions - 1, "LOSE_IN_WAIT": 1}, lost)}


def on_gpu(**settings):
    return faulty(**{"POSE": "gpu", **settings})


@pytest.fixture(scope="module")
def sound(simulated, tmp_path_factory):
    """A folder with the CPU's results, and the log of a run on the device without a fault."""
    folder = tmp_path_factory.mktemp("sound")
    words = ["image", simulated / "two.ms", *CLEAN, "--name", "out"]
    run(folder, *words, *ON_DEVICE, env=on_gpu(CALL_LOG="calls"))
    run(folder, *words, "--gridder", "cpu")
    return folder


def expect_same_images(folder):
    names = sorted(path.name for path in folder.glob("out-*"))
    assert sorted(path.name for path in Path().iterdir() if path.suffix != ".json") == names
    for name in names:
        if name.endswith(".fits"):
            assert np.array_equal(fits.getdata(name), fits.getdata(folder / name)), name
            assert set(fits.getheader(name)) == set(fits.getheader(folder / name)), name


@pytest.mark.parametrize("point", ["start", "no graphics queue", "first allocation",
                                   "last allocation", "first submission", "middle",
                                   "middle, in a wait", "last download"])
def test_auto_finishes_on_the_cpu(uvsplat, simulated, sound, point):
    fault, words = faults_of(sound / "calls")[point]
    log = uvsplat("image", simulated / "two.ms", *CLEAN, *ON_DEVICE, "--name", "out", "--quiet",
                  "--report", "report.json", env=on_gpu(**fault), timeout=120).stderr
    report = json.loads(Path("report.json").read_text())
    assert report["gridder"] == "cpu" and words in report["fallback"]
    assert f"{report['fallback']}; finishing on the CPU" in log and "--continue" not in log
    expect_same_images(sound)


@pytest.mark.parametrize("point", ["start", "no graphics queue", "first allocation", "middle"])
def test_a_named_gridder_fails_with_one_error(uvsplat, simulated, sound, point):
    fault, words = faults_of(sound / "calls")[point]
    log = uvsplat("image", simulated / "two.ms", *CLEAN, "--gridder", "raster", code=4,
                  env=on_gpu(**fault), timeout=120).stderr
    assert log.count("error:") == 1 and words in log.splitlines()[-1] and "CPU" not in log
    assert point == "middle" or uvsplat.files() == []


def test_a_plan_that_the_device_cannot_hold_goes_to_the_cpu(uvsplat, simulated):
    report = uvsplat.image(simulated / "two.ms", DIRTY + "--device 0 --device-memory 10kB")
    assert report["gridder"] == "cpu" and "--device-memory allows" in report["fallback"]


def test_a_cube_that_was_begun_is_made_again(uvsplat, simulated, tmp_path_factory):
    words = ["image", simulated / "two.ms", *DIRTY.split(), "--name", "out", "--cube",
             "--channels-out", 4]
    folder = tmp_path_factory.mktemp("cube")
    run(folder, *words, *ON_DEVICE, env=on_gpu(CALL_LOG="calls"))
    run(folder, *words, "--gridder", "cpu")
    fault, _ = faults_of(folder / "calls")["middle"]
    assert "finishing on the CPU" in uvsplat(*words, *ON_DEVICE, env=on_gpu(**fault)).stderr
    expect_same_images(folder)


def test_a_continued_run_still_updates_its_set(uvsplat, simulated, sound):
    columns = []
    for name, options in ("cpu", ["--gridder", "cpu"]), ("auto", ON_DEVICE):
        shutil.copytree(simulated / "two.ms", f"{name}.ms")
        shutil.copy(sound / "out-model.fits", f"{name}-model.fits")
        log = uvsplat("image", f"{name}.ms", *CLEAN, *options, "--continue",
                      "--update-model-required", env=on_gpu(LOSE_AFTER=5)).stderr
        assert log.count("finishing on the CPU") == (name == "auto")
        with table(f"{name}.ms", ack=False) as rows:
            columns.append(rows.getcol("MODEL_DATA"))
    assert np.array_equal(*columns) and columns[0].any()


def test_wsclean_finishes_on_the_cpu(uvsplat, simulated):
    words = "wsclean -size 64 64 -scale 1asec -niter 0".split()
    uvsplat(*words, "-name", "cpu", "--gridder", "cpu", simulated / "two.ms")
    log = uvsplat(*words, "-name", "auto", *ON_DEVICE, simulated / "two.ms",
                  env=on_gpu(ALLOCATE_AFTER=0)).stderr
    assert "finishing on the CPU" in log
    assert np.array_equal(fits.getdata("auto-image.fits"), fits.getdata("cpu-image.fits"))


def test_predict_finishes_on_the_cpu(uvsplat, simulated, sound):
    def predict(name, *options, **settings):
        """The device fails between two sets, or in the second."""
        sets = [shutil.copytree(simulated / "two.ms", f"{name}{i}.ms") for i in range(2)]
        log = uvsplat("predict", *sets, "--model", sound / "out-model.fits", *options, **settings)
        columns = []
        for path in sets:
            with table(str(path), ack=False) as rows:
                assert "UVSPLAT_UNFINISHED" not in rows.getcolkeywords("MODEL_DATA")
                columns.append(rows.getcol("MODEL_DATA"))
        return log.stderr, np.array(columns)

    _, expected = predict("cpu", "--gridder", "cpu")
    predict("sound", *ON_DEVICE, env=on_gpu(CALL_LOG="calls"))
    for point in "start", "first allocation", "last download":
        fault, words = faults_of(Path("calls"))[point]
        log, values = predict(point, *ON_DEVICE, env=on_gpu(**fault))
        assert words in log and "finishing on the CPU" in log
        assert np.array_equal(values, expected) and expected.any()


@pytest.mark.parametrize("pose, gridder", [("portability", "raster"), ("gpu compute", "gather"),
                                           ("gpu compute", "atomic")])
def test_an_unusual_driver_runs_within_its_rules(uvsplat, simulated, pose, gridder):
    result = uvsplat("image", simulated / "two.ms", *CLEAN, "--weight", "natural", "--name", "out",
                     "--gridder", gridder, env=validated(pose))
    assert "validation" not in (result.stdout + result.stderr).lower()
    assert reference.dirty_error(reference.read(simulated / "two.ms"), "out-dirty.fits") < 1e-4


def test_devices_says_what_runs_without_a_graphics_queue(uvsplat):
    text = uvsplat("devices", env=on_gpu(POSE="gpu compute")).stdout
    assert "raster: no, as it has no graphics queue" in text and "gather: yes" in text


def test_the_check_records_a_lost_device_and_goes_on(uvsplat, tmp_path):
    result = uvsplat("devices", "--check", code=4,
                     env=on_gpu(LOSE_AFTER=0, UVSPLAT_CACHE_DIR=tmp_path / "cache"))
    assert "failed 1 check; attach uvsplat-check.json" in result.stderr
    text = Path("uvsplat-check.json").read_text()
    report = json.loads(text)
    assert report["format_version"] == 1 and report["finished"] and report["failures"] == 1
    assert report["device"]["kind"] == "discrete GPU" and report["device"]["limits"]["point_size"]
    lost, *others = report["results"]
    assert (lost["gridder"], lost["status"]) == ("raster", "failed") and lost["message"]
    passed = {(one["gridder"], one["check"]) for one in others if one["status"] == "passed"}
    assert passed >= {(gridder, "strong w")
                      for gridder in ("raster", "atomic", "binned", "gather", "romein", "cpu")}
    assert passed >= {(None, "long rows"), (None, "clark"), (None, "hogbom, multi-scale"),
                      ("gather", "race"), ("cpu", "race")}
    for private in str(tmp_path), str(Path.home()), socket.gethostname(), getpass.getuser():
        assert not any(word == private or word.startswith(private + "/")
                       for word in text.replace('"', " ").split())
    # `auto` may now take any gridder but the one that failed.
    (kept,) = Path("cache/speeds").iterdir()
    names = {line.split()[0] for line in kept.read_text().splitlines()[4:]}
    assert report["speeds_kept"] and names >= {"cpu", "gather"} and "raster" not in names


@pytest.mark.parametrize("options, code, words", [("--report a.json", 2, "--check"),
                                                  ("--check --device 99", 4, "choose from 0"),
                                                  ("--check --report no/a.json", 4, "no/a.json")])
def test_the_check_refuses_before_it_starts(uvsplat, options, code, words):
    assert words in uvsplat("devices", *options.split(), code=code).stderr
    assert uvsplat.files() == []
