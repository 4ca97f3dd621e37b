"""What a run does to the files that earlier runs left under its name, and how it marks its own."""

import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from astropy.io import fits
from casacore.tables import table

from conftest import PROGRAM

GRID = "--size 32 --scale 1asec --gridder cpu -j 1"
ENDLESS = "--threshold 0 --niter 10000000 --nmiter 0 --mgain 0.02 --gain 0.01"


@pytest.fixture
def image(uvsplat, simulated):
    def make(options="", name="a", **settings):
        cleaning = "" if "niter" in options or "steps" in options else "--niter 3"
        return uvsplat("image", simulated / "two.ms", "--name", name,
                       *f"{GRID} {cleaning} {options}".split(), **settings).stderr
    return make


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def unfinished():
    return {path.name for path in Path().glob("*.fits") if fits.getheader(path).get("UNFINISH")}


@pytest.mark.parametrize("first, second", [
    ("--primary-beam airy", ""), ("--nterms 3 --save-source-list", "--nterms 2"),
    ("--nterms 2", ""), ("", "--nterms 2"), ("--save-source-list", "--niter 0"),
    ("--niter 0", "--no-dirty"), ("--channels-out 4", "--channels-out 2"),
    ("--intervals-out 3 --save-source-list", "--intervals-out 2 --save-source-list"),
    ("--pol I,XX,YY", "--pol I,XX"), ("--channels-out 2 --pol IQ --cube", ""),
    ("--channels-out 2 --cube", "--channels-out 2"),
    ("--channels-out 2", "--channels-out 2 --cube")])
def test_a_rerun_leaves_what_a_first_run_would(uvsplat, image, first, second):
    image(second)
    fresh = contents()
    for name in fresh:
        os.remove(name)
    image(first)
    assert "Removed" in image(second)
    assert contents() == fresh and not unfinished()


@pytest.mark.parametrize("first, second", [
    ("--save-source-list", "--pol XX,YY"), ("--pol I,XX,YY", "--pol XX,YY"),
    ("--channels-out 2", ""), ("", "--niter 0 --make-psf --no-dirty"),
    ("--primary-beam airy", "--dry-run"), ("", "--continue --no-dirty"),
    ("--save-source-list", "--continue --niter 0")])
def test_an_image_that_was_not_replaced_keeps_its_files(uvsplat, image, first, second):
    image(first)
    before = set(uvsplat.files())
    assert "Removed" not in image(second)
    assert before <= set(uvsplat.files())


def test_a_list_goes_once_its_model_has_changed(image):
    image("--save-source-list")
    image("--continue --niter 0")
    assert "a-sources.txt" in image("--continue") and not Path("a-sources.txt").exists()


def test_only_products_of_that_very_name_are_removed(uvsplat, image):
    image("--save-source-list")
    for name in ("a-Q", "a-0001", "a-tt0", "a-t0000"):
        image("--save-source-list", name)
    shutil.copy("a-image.fits", "a-image-pb.fits")
    shutil.copy("a-image.png", "a-psf.png")
    fits.writeto("a-alpha.fits", fits.getdata("a-image.fits"))
    Path("a-beam.fits").write_text("notes")
    with open("a-sources.txt", "a") as sources:
        sources.write("# checked\n")
    os.rename("a-residual.fits", "moved.fits")
    os.symlink("moved.fits", "a-residual.fits")
    before = set(uvsplat.files())
    image("--niter 0")
    assert before - set(uvsplat.files()) == {
        "a-image.fits", "a-image.png", "a-model.fits", "a-psf.fits"}


@pytest.mark.parametrize("option", ["--fits-mask ./a-beam.fits", "--clean-steps steps.txt"])
def test_a_product_that_the_run_reads_stays(image, option):
    image("--primary-beam airy")
    Path("steps.txt").write_text("uvsplat clean-steps 1\nniter 3 fits-mask a-beam.fits\n")
    image(option)
    assert Path("a-beam.fits").exists() and not Path("a-image-pb.fits").exists()


def test_a_failed_rerun_removes_nothing(image):
    image("--primary-beam airy")
    before = contents()
    image(code=4, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)))
    assert contents() == before


def test_wsclean_removes_the_model_of_a_replaced_image(uvsplat, simulated):
    words = ["wsclean", *"-size 32 32 -scale 1asec -gridder cpu -j 1".split(), simulated / "two.ms"]
    uvsplat(*words, "-niter", 3)
    uvsplat(*words, "-make-psf-only")
    assert "wsclean-model.fits" in uvsplat.files()
    uvsplat(*words)
    assert uvsplat.files() == ["wsclean-dirty.fits", "wsclean-image.fits"] and not unfinished()


def interrupt(data, options, at):
    words = f"{GRID} --name a {options}".split()
    with subprocess.Popen([PROGRAM, "image", data, *words], stderr=subprocess.PIPE,
                          stdout=subprocess.DEVNULL, text=True) as process:
        for start in at:
            next(line for line in process.stderr if line.startswith(start))
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=60)
    assert process.returncode == 130


@pytest.mark.parametrize("planes, model", [
    ("", "a-model.fits"), ("--nterms 2", "a-tt0-model.fits"),
    ("--channels-out 2", "a-0000-model.fits"),
    ("--channels-out 2 --cube", "a-0000-model.partial.fits")])
def test_an_interrupted_rerun_marks_all_that_it_wrote(uvsplat, simulated, image, planes, model):
    image(planes)
    before = contents()
    interrupt(simulated / "two.ms", f"{planes} {ENDLESS}", ["Major cycle 2"])
    changed = {name for name, data in contents().items() if data != before.get(name)}
    assert model in changed and unfinished() == changed and before.keys() <= contents().keys()

    log = image(f"{planes} --continue")
    assert ("1 of the 2 planes have no earlier model" in log) == ("channels" in planes)
    assert not unfinished() and contents().keys() == before.keys()


def test_a_finished_plane_is_marked_until_the_last_one_is(uvsplat, simulated, image):
    shutil.copytree(simulated / "two.ms", "data.ms")
    with table("data.ms", readonly=False, ack=False) as main:
        main.putcol("DATA", main.getcol("DATA") * [[1e-6], [1e-6], [1], [1]])
    options = ENDLESS.replace("--threshold 0", "--threshold 0.5uJy --channels-out 2")
    interrupt("data.ms", options, ["Now channel 1", "Major cycle 2"])
    assert {"a-0000-model.fits", "a-0000-image.fits", "a-0001-model.fits"} <= unfinished()
    assert "no earlier model" not in image("--channels-out 2 --continue")


def test_checkpoints_outlast_a_dirty_image_but_not_a_new_model(uvsplat, simulated, image):
    interrupt(simulated / "two.ms", f"--channels-out 2 --cube {ENDLESS}", ["Major cycle 2"])
    image("--channels-out 2 --cube --niter 0")
    assert "a-0000-model.partial.fits" in uvsplat.files()
    image("--channels-out 2")
    assert "a-0000-model.partial.fits" not in uvsplat.files()


def test_a_model_stays_if_it_is_edited_or_subtracted(uvsplat, simulated, image):
    shutil.copytree(simulated / "two.ms", "own.ms")
    words = ["image", "own.ms", "--name", "a", *GRID.split()]
    uvsplat(*words, "--niter", 3, "--update-model-required", "--save-source-list")
    uvsplat(*words, "--niter", 0, "--subtract-model")
    assert {"a-model.fits", "a-sources.txt"} <= contents().keys()
    assert "a-image.fits" not in contents()
    with fits.open("a-model.fits", "update") as model:
        model[0].data *= 2
    image("--niter 0")
    assert "a-model.fits" in contents()


@pytest.mark.parametrize("first, second", [
    ("--channels-out 4", "--channels-out 2"), ("--channels-out 2", "--channels-out 4"),
    ("--channels-out 2 --cube", "--channels-out 2 --cube --channel-range 2 4"),
    ("--intervals-out 3", "--intervals-out 2")])
def test_models_of_other_planes_are_not_continued(image, first, second):
    image(first)
    before = contents()
    assert "of the earlier run" in image(f"{second} --continue", code=3)
    assert contents() == before
    image(f"{first} --continue")
