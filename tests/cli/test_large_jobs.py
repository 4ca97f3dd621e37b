"""Streaming from a scratch file, and sharing among MPI ranks, beside the plain run."""

import json
import os
import shutil
import signal
import subprocess
from itertools import takewhile
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from casacore.tables import table

import reference
from conftest import PROGRAM, memory, run

MPIRUN = "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca btl self,vader".split()
IMAGE = "--size 64 --scale 1asec --gridder cpu --weight briggs 0"
JOBS = {
    "clean": "--niter 60 --threshold 0 --verify",
    "planes": "--niter 40 --threshold 0 --pol IV --channels-out 2 --join-channels"
              " --intervals-out 2",
    "cube": "--niter 20 --threshold 0 --channels-out 5 --intervals-out 2 --cube --verify",
    "terms": "--niter 40 --threshold 0 --nterms 2",
    "beam": "--niter 20 --threshold 0 --primary-beam airy --channels-out 3",
    "compress": "--niter 0 --compress --verify --taper-gaussian 4asec",
}


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    """A million samples in twelve windows, so in many small chunks."""
    folder = tmp_path_factory.mktemp("long")
    (folder / "sky.txt").write_text("east north flux\n0asec 0asec 1\n20asec 12asec 0.5\n")
    for band in range(12):
        run(folder, "simulate", f"{band:02}.uvfits", "--frequency", f"{19 + band / 6}GHz",
            *"--sky sky.txt --array y27-d --bandwidth 100MHz --channels 4 --times 60 --duration 6h"
            " --noise 20mJy --feeds linear --seed".split(), band)
    return sorted(folder.glob("*.uvfits"))


def image(name, inputs, options, launcher=(), code=0):
    Path(name).mkdir(exist_ok=True)
    result = subprocess.run(
        [*launcher, PROGRAM, "image", *inputs, *options.split(), "--name", f"{name}/a", "--report",
         f"{name}/report.json"], capture_output=True, text=True, timeout=300)
    assert result.returncode == code, result.stderr
    return json.loads(Path(name, "report.json").read_text()) if code == 0 else result.stderr


def on_ranks(ranks, name, inputs, options, code=0):
    return image(name, inputs, f"{options} --mpi -j 1", [*MPIRUN, "-np", str(ranks)], code)


def expect_same_files(name, other="plain"):
    assert sorted(os.listdir(name)) == sorted(os.listdir(other))
    for path in Path(other).glob("*.fits"):
        if "alpha" in path.name:
            continue
        # A residual's error goes with the signal that was taken from it.
        whole = path.name.replace("residual", "image").replace("tt1", "tt0")
        found, expected, scale = (np.nan_to_num(fits.getdata(each)) for each in
                                  (f"{name}/{path.name}", path, path.with_name(whole)))
        assert np.linalg.norm(found - expected) <= 1e-4 * np.linalg.norm(scale), path.name


@pytest.mark.parametrize("job", JOBS)
def test_streaming_gives_the_plain_runs_images(uvsplat, long, job):
    plain = image("plain", long, f"{IMAGE} {JOBS[job]}")
    bound = memory({"planes": 12, "cube": 2.2, "beam": 6}.get(job, 9))
    streamed = image("streamed", long, f"{IMAGE} {JOBS[job]} {bound} --w-method stacking")
    assert plain["streamed_parts"] == 0 and streamed["streamed_parts"] > 1
    assert streamed["samples"] == plain["samples"]
    assert streamed.get("verify", {"error": 0})["error"] < 1e-4
    expect_same_files("streamed")


def test_a_device_has_its_own_budget(uvsplat, long):
    options = "--size 64 --scale 1asec --gridder raster --weight natural --niter 0"
    assert image("small", long[:4], f"{options} --device-memory 9MB")["streamed_parts"] > 1
    samples = np.vstack([reference.read(path) for path in long[:4]])
    assert reference.dirty_error(samples, "small/a-dirty.fits") < 1e-4
    assert "--device-memory allows 10 kB" in image("none", long[:1],
                                                   f"{options} --device-memory 10kB", code=4)


def test_the_scratch_file_never_has_a_name(uvsplat, long):
    Path("scratch").mkdir()
    words = f"{IMAGE} {memory(9)} --temp-dir scratch --threshold 0 --mgain 0.01 --nmiter 0"
    with subprocess.Popen([PROGRAM, "image", *long, *words.split()], stderr=subprocess.PIPE,
                          text=True) as process:
        next(line for line in process.stderr if "Streaming" in line)
        assert any(os.readlink(link).startswith(os.path.abspath("scratch"))
                   for link in Path(f"/proc/{process.pid}/fd").iterdir())
        process.kill()
    assert os.listdir("scratch") == []
    assert "--temp-dir" in image("a", long, f"{IMAGE} {memory(9)} --temp-dir missing", code=4)


@pytest.mark.parametrize("job, ranks", [("clean", 1), ("clean", 2), ("clean", 3), ("planes", 3),
                                        ("cube", 2), ("cube", 3), ("terms", 2), ("beam", 2),
                                        ("compress", 2)])
def test_ranks_give_the_plain_runs_images(uvsplat, long, job, ranks):
    options = f"{IMAGE} {JOBS[job]}"
    plain, shared = image("plain", long[::4], options), on_ranks(ranks, "ranks", long[::4], options)
    assert (shared["ranks"], shared["samples"]) == (ranks, plain["samples"])
    assert shared.get("clean", {}).get("components") == plain.get("clean", {}).get("components")
    assert shared.get("verify", {"error": 0})["error"] < 1e-4
    expect_same_files("ranks")


@pytest.mark.parametrize("empty_rank", [0, 2])
def test_a_rank_may_have_no_data(uvsplat, simulated, empty_rank):
    shutil.copytree(simulated / "two.ms", "data.ms")
    with table("data.ms", readonly=False, ack=False) as main:
        main.putcol("FLAG_ROW", np.arange(len(main)) * 3 // len(main) == empty_rank)
    plain = image("plain", ["data.ms"], "--size 96")
    shared = on_ranks(3, "ranks", ["data.ms"], "--size 96")
    assert shared["plan"]["grid_width"] > 0 and shared["samples"] == plain["samples"]
    expect_same_files("ranks")


def test_ranks_stream_too(uvsplat, long):
    image("plain", long, f"{IMAGE} {JOBS['clean']}")
    options = f"{IMAGE} {JOBS['clean']} {memory(6, mpi=True)}"
    assert on_ranks(2, "ranks", long, options)["streamed_parts"] > 1
    expect_same_files("ranks")


def test_one_ranks_failure_ends_them_all_with_its_message(uvsplat, long):
    both = on_ranks(2, "both", ["missing.ms"], IMAGE, code=3)
    assert both.count("uvsplat: error") == 1 and "missing.ms" in both
    first = [PROGRAM, "image", str(long[0]), *IMAGE.split(), "--mpi", ":", "-np", "1"]
    second = image("one", ["missing.ms"], f"{IMAGE} --mpi", [*MPIRUN, "-np", "1", *first], code=3)
    assert "uvsplat: error: rank 1: missing.ms" in second


def test_a_killed_rank_ends_the_job_and_it_can_be_continued(uvsplat, long):
    words = f"{IMAGE} --name a --threshold 0 --niter 1000000 --mgain 0.01 --nmiter 0 --mpi -j 1"
    with subprocess.Popen([*MPIRUN, "-np", "2", PROGRAM, "image", long[0], *words.split()],
                          stderr=subprocess.PIPE, text=True) as job:
        next(line for line in job.stderr if os.path.exists("a-model.fits"))
        ranks = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
        os.kill(int(ranks[-1]), signal.SIGKILL)
        job.communicate(timeout=60)
    assert job.returncode != 0
    uvsplat("image", long[0], *f"{IMAGE} --name a --continue --threshold 5mJy".split())
    assert fits.getdata("a-model.fits").sum() == pytest.approx(1.5, abs=0.05)


def test_a_signal_keeps_the_channel_that_another_rank_has_finished(uvsplat, simulated):
    shutil.copytree(simulated / "two.ms", "data.ms")
    with table("data.ms", readonly=False, ack=False) as main:
        values = main.getcol("DATA")
        values[:, values.shape[1] // 2:] *= 1e-6
        main.putcol("DATA", values)
    words = (f"{IMAGE} --name a --threshold 0.5uJy --niter 100000000 --mgain 0.01 --gain 0.01"
             " --nmiter 0 --channels-out 2 --w-method none --mpi -j 1")
    with subprocess.Popen([*MPIRUN, "-np", "2", PROGRAM, "image", "data.ms", *words.split()],
                          stderr=subprocess.PIPE, text=True) as job:
        log = "".join(takewhile(lambda _: not os.path.exists("a-0001-model.fits"), job.stderr))
        for rank in Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split():
            os.kill(int(rank), signal.SIGTERM)
        log += job.communicate(timeout=60)[1]
    assert job.returncode == 130 and "Warning: rank 1: --w-method none" in log
    assert fits.getdata("a-0000-model.fits").any() and fits.getdata("a-0001-model.fits").any()
    assert not list(Path().glob(".uvsplat*"))
