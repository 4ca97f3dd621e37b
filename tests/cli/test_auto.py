"""What `--gridder auto` takes on a GPU, which a layer makes of the software driver."""

import json
import os
import shutil
import zlib
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits

from conftest import faulty, run

SMALL = "--size 256 --scale 0.5asec "
# It may take thousands of major cycles, for all that `auto` can tell, but it takes none.
LONG = SMALL + "--nmiter 0 --mgain 0.001 --threshold 10 "
# The seconds to start; for a sample, each unit of two costs, and a pixel; samples and pixels a
# second.
CPU = "0 1e-8 1e-9 1e-9 0 1e7 1e7"
QUICK = "0 1e-9 1e-12 1e-12 0 1e9 1e9"
SLOW = "0 1e-7 1e-5 1e-5 0 1e5 1e5"


def on_two_cores():
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])


def on_gpu(**settings):
    return {"env": {**faulty(**{"POSE": "gpu", "CALL_LOG": "calls", **settings}),
                    "UVSPLAT_CACHE_DIR": settings.get("UVSPLAT_CACHE_DIR", "cache")},
            "preexec_fn": on_two_cores}


def calls():
    """The layer's log since the last look."""
    path = Path("calls")
    text = path.read_text() if path.exists() else ""
    path.unlink(missing_ok=True)
    return text


def kept_file():
    (path,) = (path for path in Path("cache/speeds").iterdir() if path.stem != "writable")
    return path


def keep(text):
    kept_file().write_text(f"{zlib.crc32(text.encode()):08x}\n{text}")


def keep_speeds(**speeds):
    header = kept_file().read_text().splitlines()[1:4]
    lines = [f"{gridder} {speed}" for gridder, speed in {"cpu": CPU, **speeds}.items()]
    keep("\n".join(header + lines) + "\n")


@pytest.fixture(scope="module")
def first_run(simulated, tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    run(folder, "image", simulated / "two.ms", *LONG.split(), "--name", "out", "--report",
        "report.json", **on_gpu())
    return folder


@pytest.fixture
def choose(uvsplat, simulated, first_run):
    """Images with the first run's measurement in the cache."""
    shutil.copytree(first_run / "cache", "cache")
    return lambda options=LONG, **settings: uvsplat.image(simulated / "two.ms", options,
                                                          **on_gpu(**settings))


def test_a_small_job_starts_no_driver(uvsplat, simulated):
    report = uvsplat.image(simulated / "two.ms", SMALL, **on_gpu())
    assert report["gridder"] == "cpu" and "too small" in report["gridder_reason"]
    assert calls() == "" and not Path("cache").exists()


def test_a_software_driver_is_neither_started_nor_timed(uvsplat, simulated):
    report = uvsplat.image(simulated / "two.ms", LONG + "--dry-run", **on_gpu(POSE=""))
    if "software" not in uvsplat("devices").stdout.split("(default)")[1].splitlines()[1]:
        pytest.skip("this machine has a GPU")
    assert report["gridder"] == "cpu" and "software" in report["gridder_reason"]
    assert "d" not in calls() and not Path("cache").exists()


def test_only_the_first_run_measures_and_reruns_agree(choose, first_run):
    first = json.loads((first_run / "report.json").read_text())
    assert "measure" in first["seconds"] and first["fallback"] is None
    before = kept_file().read_text()
    assert [line.split()[0] for line in before.splitlines()[4:]] == ["cpu", "gather", "raster"]
    for threads in "", "-j 1":
        again = choose(LONG + threads)
        assert "measure" not in again["seconds"] and kept_file().read_text() == before
        assert again["gridder_reason"] == first["gridder_reason"]
        assert np.array_equal(fits.getdata("out-image.fits"),
                              fits.getdata(first_run / "out-image.fits"))


@pytest.mark.parametrize("speeds, gridder, starts", [
    ({"raster": QUICK, "gather": SLOW}, "raster", True),
    ({"raster": SLOW, "gather": QUICK}, "gather", True),
    ({"raster": SLOW, "gather": SLOW}, "cpu", False),
    # Their sums do not repeat.
    ({"atomic": QUICK, "binned": QUICK, "romein": QUICK}, "cpu", False),
    # Near ties: with the CPU, and with the rasterizer.
    ({"raster": "0 1e-9 1e-12 1e-12 0 1.3e7 1.3e7"}, "cpu", False),
    ({"raster": "1 0 0 0 0 1e9 1e9", "gather": "0.9 0 0 0 0 1e9 1e9"}, "raster", True),
    # Each of these alone costs more than the CPU's whole job.
    ({"raster": "1e4 0 0 0 0 1e9 1e9"}, "cpu", False),
    ({"raster": "0 1 0 0 0 1e9 1e9"}, "cpu", True),
    ({"raster": "0 0 1e-3 0 0 1e9 1e9"}, "cpu", True),
    ({"raster": "0 0 0 1e-5 0 1e9 1e9"}, "cpu", True),
    ({"raster": "0 0 0 0 1e-4 1e9 1e9"}, "cpu", True)])
def test_it_takes_the_quickest_for_the_whole_job(choose, speeds, gridder, starts):
    keep_speeds(**speeds)
    assert choose(LONG + "--dry-run")["gridder"] == gridder
    assert ("d" in calls()) == starts


def test_more_major_cycles_repay_a_slow_start(choose):
    keep_speeds(raster="300 0 0 0 0 1e9 1e9")
    assert choose(LONG + "--dry-run")["gridder"] == "cpu"
    endless = SMALL + "--dry-run --nmiter 0 --mgain 1e-6 --niter 10000000"
    assert choose(endless)["gridder"] == "raster"


def test_a_job_that_the_gpu_cannot_hold_goes_to_the_cpu(choose):
    keep_speeds(raster=QUICK, gather=QUICK)
    report = choose(LONG + "--dry-run --device-memory 1MB")
    assert report["gridder"] == "cpu" and "GPU's memory" in report["gridder_reason"]


@pytest.mark.parametrize("speed, gridder", [(QUICK, "gather"), (SLOW, "cpu")])
def test_without_a_graphics_queue_it_weighs_the_compute_gridder(choose, speed, gridder):
    keep_speeds(raster=QUICK, gather=speed)
    report = choose(POSE="gpu compute")
    assert report["gridder"] == gridder and "no graphics queue" in report["gridder_reason"]
    assert report["image"]["peak_jy"] == pytest.approx(1, abs=0.05)


def test_the_cpu_takes_over_from_the_gpu_that_it_chose(choose):
    keep_speeds(raster=QUICK)
    for fault in {"START_AFTER": 0}, {"LOSE_AFTER": 1}:
        report = choose(**fault)
        assert report["gridder"] == "cpu" and "the device" in report["fallback"]


@pytest.mark.parametrize("damage", ["cut", "old", "negative", "words", "no cpu"])
def test_a_bad_measurement_is_made_again(choose, damage):
    keep_speeds(raster=QUICK)
    text = kept_file().read_text()
    body = text.split("\n", 1)[1]
    if damage == "cut":
        kept_file().write_text(text[:-3])
    else:
        keep(body.replace(*{"old": ("speeds ", "speeds 0."), "negative": ("raster 0", "raster -1"),
                            "words": ("raster 0", "raster"), "no cpu": ("\ncpu", "\nx")}[damage]))
    before = kept_file().read_text()
    # The device fails at once, which ends the measuring, and then nothing is kept.
    report = choose(LONG + "--dry-run", ALLOCATE_AFTER=0)
    assert "measure" in report["seconds"] and "out of memory" in report["fallback"]
    assert report["gridder"] == "cpu" and kept_file().read_text() == before


@pytest.mark.parametrize("folder, options, reason", [("file/cache", "", "cannot keep"),
                                                     ("", "", "cannot keep"),
                                                     ("cache", "--memory 600MB", "memory")])
def test_it_takes_the_cpu_where_it_should_not_measure(uvsplat, simulated, folder, options, reason):
    Path("file").touch()
    report = uvsplat.image(simulated / "two.ms", LONG + options, **on_gpu(UVSPLAT_CACHE_DIR=folder))
    assert report["gridder"] == "cpu" and reason in report["gridder_reason"]
    assert "d" not in calls()
