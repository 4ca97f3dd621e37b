"""--memory beside the peak that the kernel measures, and requests that cannot be met."""

import os
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits

from conftest import PROGRAM, memory, run

IMAGE = "--size 64 --scale 5asec --gridder cpu -j 2 --name out"
# A process inherits its parent's peak, so a small one must stand between.
MEASURE = ("import resource, subprocess, sys; code = subprocess.run(sys.argv[1:]).returncode;"
           " used = resource.getrusage(resource.RUSAGE_CHILDREN);"
           " print(code, used.ru_maxrss * 1024 / 1e6, used.ru_utime + used.ru_stime)")
Usage = namedtuple("Usage", "code peak_mb cpu_seconds log")


def measured(words):
    result = subprocess.run([sys.executable, "-c", MEASURE, PROGRAM, *words.split()],
                            capture_output=True, text=True, check=True)
    return Usage(*map(float, result.stdout.split()[-3:]), result.stderr)


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    """Half a million rows of one channel, and a thousand rows of 2,000 channels."""
    folder = tmp_path_factory.mktemp("shapes")
    for name, options in (("rows.ms", "--times 1500 --channels 1 --feeds linear"),
                          ("rows.uvfits", "--times 1500 --channels 1"),
                          ("band.ms", "--times 3 --channels 2000"),
                          ("few.ms", "--times 40 --channels 20 --frequency 1.1GHz")):
        run(folder, "simulate", name, *f"--array y27-d --sky point {options}".split())
    return folder


@pytest.fixture
def here(uvsplat, shapes):
    for path in shapes.iterdir():
        os.symlink(path, path.name)


@pytest.mark.parametrize("options", [
    "rows.ms --niter 5", "rows.uvfits --niter 5 --weight uniform",
    "rows.ms rows.uvfits --niter 0", "rows.ms --niter 0 --pol IQUV",
    "rows.ms --niter 0 --primary-beam airy", "rows.uvfits --niter 0 --intervals-out 6",
    "band.ms --niter 5", "band.ms --niter 5 --nterms 2",
    "band.ms --niter 0 --channels-out 1000 --cube",
    "band.ms --niter 5 --channels-out 4 --join-channels"])
def test_imaging_stays_within_a_tenth_of_the_bound(here, options):
    used = measured(f"image {options} {IMAGE} --memory 75MB")
    assert used.code == 0, used.log
    assert "to stay within 75 MB" in used.log
    assert used.peak_mb < 1.1 * 75


def test_predicting_stays_within_a_tenth_of_the_bound(uvsplat, here):
    uvsplat("image", "rows.uvfits", *f"{IMAGE} --niter 5 --interval 0 20".split())
    words = "predict rows.uvfits --model out-model.fits --gridder cpu -j 2"
    used = measured(f"{words} --output bounded.uvfits --memory 75MB")
    assert used.code == 0 and used.peak_mb < 1.1 * 75, used.log
    uvsplat(*words.split(), "--output", "plain.uvfits")
    found, expected = (fits.getdata(f"{name}.uvfits").data for name in ("bounded", "plain"))
    assert np.abs(found - expected).max() < 1e-3 * np.abs(expected[..., :2]).max()
    assert "--memory allows 40 MB" in uvsplat(*words.split(), "--memory", "40MB", code=4).stderr


@pytest.mark.parametrize("options", ["--gridder cpu --memory 30MB",
                                     "--gridder raster --memory 150MB"])
def test_less_than_the_program_takes_is_refused(uvsplat, shapes, options):
    assert "to start" in uvsplat("image", shapes / "few.ms", *options.split(), code=4).stderr
    assert uvsplat.files() == []


def test_auto_takes_a_method_that_fits(uvsplat, shapes):
    options = "--size 43 --scale 10asec --gridder cpu --primary-beam gaussian --niter 15"
    assert uvsplat.image(shapes / "few.ms", options)["plan"]["w_method"] == "idg"
    expected = fits.getdata("out-dirty.fits")
    uvsplat.image(shapes / "few.ms", f"{options} {memory(25)}")
    error = np.linalg.norm(fits.getdata("out-dirty.fits") - expected)
    assert error < 1e-3 * np.linalg.norm(expected)
    named = f"{options} {memory(25)} --w-method idg".split()
    assert "leave out --w-method" in uvsplat("image", shapes / "few.ms", *named, code=4).stderr


@pytest.mark.parametrize("options, code, cause", [
    ("--channels-out 100000", 3, "at most 1"), ("--channels-out 30000 --cube", 3, "at most 1"),
    ("--intervals-out 100000 --report report.json", 3, "at most 1500"),
    ("--channels-out 1000 --intervals-out 1000", 3, "at most 1"),
    ("--nterms 5", 3, "there are 1"), ("--size 32768 --memory 2GB", 4, "smaller --size"),
    ("--size 4096 --memory 300MB", 4, "smaller --size")])
def test_the_impossible_is_refused_at_once(here, options, code, cause):
    used = measured(f"image rows.ms --gridder cpu --scale 5asec {options}")
    assert used.code == code and cause in used.log.split("error:")[1]
    assert used.cpu_seconds < 1 and "Samples" not in used.log


@pytest.mark.parametrize("make, code, cause", [
    (os.mkdir, 4, "is a directory"), (os.mkfifo, 4, "pipe"),
    (lambda name: os.symlink("few.ms/table.dat", name), 2, "would change the input"),
    (lambda name: os.symlink("out-0003-psf.fits", name), 2, "written twice")])
def test_each_of_many_outputs_is_checked(uvsplat, here, make, code, cause):
    Path("out-0003-psf.fits").touch()
    make("out-0017-dirty.fits")
    log = uvsplat("image", "few.ms", *f"{IMAGE} --channels-out 20".split(), code=code).stderr
    assert cause in log and "out-0017-dirty.fits" in log
