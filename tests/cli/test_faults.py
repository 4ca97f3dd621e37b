"""Whatever stops a run, each output is whole, old or new, and the run can go on."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from astropy.io import fits

from conftest import PROGRAM, faulty, memory

IMAGE = "--name a --size 256 --scale 0.5asec".split()
ENDLESS = [*IMAGE, *"--threshold 0 --niter 10000000 --nmiter 0 --mgain 0.02 --gain 0.01".split()]


def expect_whole_files():
    for path in Path().glob("*.fits"):
        with fits.open(path) as hdus:
            assert path.stat().st_size % 2880 == 0 and hdus[0].data.shape[-1] == 256
    for path in Path().glob("*.png"):
        assert path.read_bytes().endswith(b"IEND\xaeB`\x82")


def expect_it_to_go_on(uvsplat, data, *options):
    log = uvsplat("image", data, *IMAGE, "--continue", "--threshold", "20mJy", *options).stderr
    assert fits.getdata(next(Path().glob("a-*image.fits"))).max() == pytest.approx(1, abs=0.02)
    assert not list(Path().glob(".uvsplat*")) and not list(Path().glob("*partial*"))
    return log


def stop(data, options, ready, number):
    """Sends the signal once ready(line), and returns the exit code and the whole log."""
    with subprocess.Popen([PROGRAM, "image", data, *options], stderr=subprocess.PIPE,
                          stdout=subprocess.DEVNULL, text=True) as process:
        log = ""
        for line in process.stderr:
            log += line
            if ready(line):
                break
        process.send_signal(number)
        log += process.stderr.read()
        return process.wait(60), log


@pytest.mark.parametrize("gridder", ["cpu", "raster"])
@pytest.mark.parametrize("stage", ["Reading", "Samples", "Gridding", "Cleaning", "Major cycle 3"])
def test_a_signal_stops_each_stage(uvsplat, simulated, stage, gridder):
    number = signal.SIGINT if gridder == "cpu" else signal.SIGTERM
    code, log = stop(simulated / "two.ms", [*ENDLESS, "--gridder", gridder],
                     lambda line: line.startswith(stage), number)
    assert code == 130 and not list(Path().glob(".uvsplat*"))
    expect_whole_files()
    if "Major" in stage:
        last = [line for line in log.splitlines() if line.startswith("Major cycle")][-1]
        flux, unit = last.split("model ")[1].split(",")[0].split()
        assert fits.getdata("a-model.fits").sum() == pytest.approx(
            float(flux) * {"Jy": 1, "mJy": 1e-3}[unit], rel=1e-3)
        expect_it_to_go_on(uvsplat, simulated / "two.ms")


def test_a_signal_stops_the_writing(uvsplat, simulated):
    code, _ = stop(simulated / "two.ms", [*IMAGE, *"--niter 5 --intervals-out 12".split()],
                   lambda line: line.startswith("Cleaning stopped"), signal.SIGINT)
    assert code == 130 and not list(Path().glob(".uvsplat*"))
    expect_whole_files()


@pytest.mark.parametrize("planes", [[], ["--channels-out", "2", "--cube"]])
def test_a_killed_run_can_be_continued(uvsplat, simulated, planes):
    stop(simulated / "two.ms", [*ENDLESS, *planes], lambda _: list(Path().glob("a*model*.fits")),
         signal.SIGKILL)
    expect_whole_files()
    uvsplat("image", simulated / "two.ms", *IMAGE, *planes, "--niter", 0)  # It leaves the model.
    log = expect_it_to_go_on(uvsplat, simulated / "two.ms", *planes)
    assert ("1 of the 2 planes have no earlier model" in log) == bool(planes)


def test_the_next_run_removes_what_a_killed_one_was_writing(uvsplat, simulated):
    stop(simulated / "two.ms", [*ENDLESS, "--channels-out", "2", "--cube"],
         lambda line: line.startswith("Cleaning"), signal.SIGKILL)
    assert list(Path().glob(".uvsplat*"))
    uvsplat("image", simulated / "two.ms", *IMAGE, "--niter", 0)
    assert not list(Path().glob(".uvsplat*"))


def limited(kind, most):
    return lambda: resource.setrlimit(kind, (most, most))


def test_a_failed_write_leaves_the_old_files(uvsplat, simulated):
    uvsplat("image", simulated / "two.ms", *IMAGE, "--niter", 5)
    before = {name: Path(name).read_bytes() for name in uvsplat.files()}
    streaming = f"--size 32 {memory(0.6)}".split()
    for options, cure in ([], "free some disk space"), (streaming, "--temp-dir"):
        assert cure in uvsplat("image", simulated / "two.ms", *IMAGE, *options, code=4,
                               preexec_fn=limited(resource.RLIMIT_FSIZE, 10**5)).stderr
        assert before == {name: Path(name).read_bytes() for name in uvsplat.files()}
    expect_it_to_go_on(uvsplat, simulated / "two.ms")


def test_a_failed_allocation_is_an_error_like_any_other(uvsplat, simulated):
    result = uvsplat("image", simulated / "two.ms",
                     *"--size 12000 --scale 0.01asec --gridder cpu -j 1 --memory 1000GB".split(),
                     code=4, preexec_fn=limited(resource.RLIMIT_AS, 10**9))
    assert "memory" in result.stderr.splitlines()[-1] and uvsplat.files() == []


@pytest.mark.parametrize("submissions", [0, 7, 400])
def test_a_lost_device_keeps_the_last_cycle(uvsplat, simulated, submissions):
    result = uvsplat("image", simulated / "two.ms", *ENDLESS, "--gridder", "raster", code=4,
                     env=faulty(LOSE_AFTER=submissions), timeout=120)
    assert "lost" in result.stderr.splitlines()[-1]
    expect_whole_files()
    assert Path("a-model.fits").exists() == (submissions == 400)
    if submissions == 400:
        expect_it_to_go_on(uvsplat, simulated / "two.ms")


def test_a_read_only_set_is_imaged_and_left_alone(uvsplat, simulated):
    shutil.copytree(simulated / "two.ms", "data.ms")
    paths = [Path("data.ms"), *Path("data.ms").rglob("*")]
    for path in paths:
        path.chmod(0o555)
    before = [path.stat().st_mtime_ns for path in paths]
    # Even the owner of the machine must then heed the permissions.
    plain = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    for options, codes in ([], {0}), (["--update-model-required"], {3, 4}):
        result = subprocess.run([*plain, PROGRAM, "image", "data.ms", *IMAGE, "--niter", "5",
                                 *options], capture_output=True, text=True)
        assert result.returncode in codes, result.stderr
    assert "Gridding" not in result.stderr and "data.ms" in result.stderr
    assert before == [path.stat().st_mtime_ns for path in paths]


def test_a_set_that_another_process_has_locked_hangs_nothing(uvsplat, simulated):
    shutil.copytree(simulated / "two.ms", "data.ms")
    holder = ("from casacore.tables import table; t = table('data.ms', readonly=False,"
              " lockoptions='permanent', ack=False); print(flush=True); input()")
    with subprocess.Popen([sys.executable, "-c", holder], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        uvsplat("image", "data.ms", *IMAGE, "--niter", 5, timeout=60)
        refusal = uvsplat("predict", "data.ms", "--model", "a-model.fits", code=3, timeout=60)
        other.communicate(b"\n")
    assert "another" in refusal.stderr
    uvsplat("predict", "data.ms", "--model", "a-model.fits")
