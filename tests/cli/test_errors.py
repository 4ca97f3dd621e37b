import hashlib
import os
import resource
import shutil
import signal
import subprocess

import numpy as np
import pytest
from astropy.io import fits
from casacore.tables import makearrcoldesc, table

NO_DRIVER = {"VK_ICD_FILENAMES": "none.json", "VK_DRIVER_FILES": "none.json"}


def refused(uvsplat, code, cause, *words, **settings):
    """Checks for one message with the cause, before gridding, and that no file appears."""
    before = uvsplat.files()
    result = uvsplat(*words, code=code, **settings)
    assert result.stderr.count("error:") == 1
    assert cause in result.stderr.split("error:")[1]
    assert "Gridding" not in result.stderr
    assert (result.stdout, uvsplat.files()) == ("", before)


@pytest.mark.parametrize("options, cause", [
    ("--sise 64", "did you mean --size"), ("-niter 3", "did you mean --niter"),
    ("--scale 0.2", "0.2mas"), ("--scale 2parsec", "unknown unit"), ("--scale -1mas", "positive"),
    ("--size 0", "at least 1"), ("--size 1.5", "whole"), ("--size 99999", "65536"),
    ("--size", "needs a value"), ("--weight briggs", "briggs 0.5"), ("--weight radial", "uniform"),
    ("--epsilon 1e-7 --gridder raster", "1e-05; use --gridder cpu"), ("--epsilon 1e-11", "1e-10"),
    ("-j -1", "-j"), ("-j", "needs a value"), ("--report two-psf.fits", "twice"),
    ("--gridder magic", "raster"), ("--deconvolver magic", "hogbom"),
    ("--gain 0", "--gain"), ("--mgain 1.5", "--mgain"), ("--niter -1", "--niter"),
    ("--threshold 1K", "1mJy"), ("--beam-shape 1mas 2mas 0deg", "major"),
    ("--beam-shape 2mas", "too few"), ("--minuv-l 5 --maxuv-l 2", "--maxuv-l"),
    ("--kernel sinc", "kaiser-bessel"), ("--support 17", "1 to 16"),
    ("--padding 0.5", "at least 1"),
    ("--kernel box --support 8", "vanishes"), ("--kernel-lookup cubic", "analytic"),
    ("--oversampling 0", "at least 1"), ("--bin-cap 4", "--gridder gather"),
    ("--gridder direct --support 4", "no kernel"), ("--compress --epsilon 1e-8", "1e-6"),
    ("--gridder direct --size 32768 --scale 1mas --memory 100GB", "--force"),
    ("--verify=no", "no value")])
def test_bad_options(uvsplat, simulated, options, cause):
    refused(uvsplat, 2, cause, "image", simulated / "two.ms", *options.split())


@pytest.mark.parametrize("words, cause", [([], "no command"), (["imagine"], "choose from image"),
                                          (["image"], "no input"), (["simulate"], "one output"),
                                          (["devices", "extra"], "extra")])
def test_bad_commands(uvsplat, words, cause):
    refused(uvsplat, 2, cause, *words)


@pytest.mark.parametrize("command", ["image", "info"])
def test_unusable_files(uvsplat, simulated, command):
    whole = (simulated / "two.uvfits").read_bytes()
    (uvsplat.folder / "short.uvfits").write_bytes(whole[:len(whole) // 2])
    (uvsplat.folder / "notes.txt").write_text("hello")
    (uvsplat.folder / "empty.ms").mkdir()
    fits.writeto("picture.fits", np.zeros((4, 4)))
    for name in ("missing.ms", "short.uvfits", "notes.txt", "empty.ms", "picture.fits"):
        refused(uvsplat, 3, name, command, name)


def test_wholly_flagged_data(uvsplat, simulated):
    shutil.copytree(simulated / "two.ms", "flagged.ms")
    with table("flagged.ms", readonly=False, ack=False) as rows:
        rows.putcol("FLAG", np.ones_like(rows.getcol("FLAG")))
    refused(uvsplat, 3, "16848 flagged", "image", "flagged.ms")
    assert "16848 flagged" in uvsplat("info", "flagged.ms").stdout


@pytest.mark.parametrize("options, cause", [
    ("--minuv-l 1e9", "outside the uv range"), ("--scale 1deg", "would keep them"),
    ("--taper-gaussian 10deg", "--taper-gaussian"), ("--field 7", "7"),
    ("--data-column MODEL_DATA", "MODEL_DATA"), ("--fits-mask none.fits", "none.fits"),
    ("--fits-mask ones.fits --size 64", "8 x 8"), ("--fits-mask zeros.fits", "empty"),
    ("--fits-mask fine.fits --scale 1asec", "--scale"), ("--fits-mask away.fits", "phase centre"),
    ("--config none.conf", "none.conf")])
def test_options_that_the_data_cannot_meet(uvsplat, simulated, options, cause):
    fits.writeto("zeros.fits", np.zeros((8, 8)))
    fits.writeto("ones.fits", np.ones((8, 8)))
    header = fits.Header(dict(CTYPE1="RA---SIN", CTYPE2="DEC--SIN", CDELT1=-1e-4, CDELT2=1e-4,
                              CRPIX1=5, CRPIX2=5, CRVAL1=1.0, CRVAL2=-80.0))
    fits.writeto("away.fits", np.ones((8, 8)), header)
    fits.writeto("fine.fits", np.ones((8, 8)), fits.Header(dict(CDELT1=-1e-4, CDELT2=1e-4)))
    refused(uvsplat, 3, cause, "image", simulated / "two.ms", *options.split())


@pytest.mark.parametrize("options, cause", [
    ("--name nowhere/out", "nowhere"), ("--name /proc/out", "/proc"), ("--name taken", "taken-psf"),
    ("--report nowhere/a.json", "nowhere"), ("--device 99", "choose from 0")])
def test_missing_resources(uvsplat, simulated, options, cause):
    (uvsplat.folder / "taken-psf.fits").mkdir()
    refused(uvsplat, 4, cause, "image", simulated / "two.ms", *options.split())


def test_no_driver(uvsplat, simulated):
    refused(uvsplat, 4, "mesa-vulkan-drivers", "image", simulated / "two.ms", "--gridder", "raster",
            env=NO_DRIVER)
    listing = uvsplat("devices", code=4, env=NO_DRIVER)
    assert "mesa-vulkan-drivers" in listing.stderr and "yes, on the CPU" in listing.stdout
    assert "Suggested" in uvsplat("info", simulated / "two.ms", env=NO_DRIVER).stdout
    assert uvsplat.image(simulated / "two.ms", "--size 64", env=NO_DRIVER)["gridder"] == "cpu"


def test_an_image_that_no_buffer_can_hold(uvsplat, simulated):
    refused(uvsplat, 4, "in one piece", "image", simulated / "two.ms",
            *"--size 17000 --scale 0.001asec --niter 0 --gridder raster --dry-run".split(),
            env={"UVSPLAT_STRICT": "1"})


def test_an_unfilled_or_unreadable_column_is_named(uvsplat, simulated):
    for name, value in (("zeros.ms", "complex"), ("double.ms", "dcomplex")):
        shutil.copytree(simulated / "two.ms", name)
        with table(name, readonly=False, ack=False) as rows:
            shape = rows.getcell("DATA", 0).shape
            rows.addcols(makearrcoldesc("CORRECTED_DATA", 0j, shape=shape, valuetype=value))
            rows.putcol("CORRECTED_DATA", np.zeros((len(rows), *shape), complex))
    assert "every visibility is zero" in uvsplat("image", "zeros.ms", "--niter", "0").stderr
    refused(uvsplat, 3, "double complex", "image", "double.ms")
    uvsplat("image", "double.ms", "--data-column", "DATA", "--dry-run")


def test_a_broken_flag_table_and_a_missing_centre_are_named(uvsplat, simulated):
    shutil.copy(simulated / "two.uvfits", "flags.uvfits")
    flags = fits.BinTableHDU.from_columns([fits.Column("SOURCE", "J", array=[0])], name="AIPS FG")
    fits.append("flags.uvfits", flags.data, flags.header)
    refused(uvsplat, 3, "table FG 1 has no pairs", "image", "flags.uvfits")

    whole = (simulated / "two.uvfits").read_bytes()
    for old, new in ((b"'RA      '", b"'GLON    '"), (b"'DEC     '", b"'GLAT    '"),
                     (b"OBSRA ", b"OBSLON")):
        whole = whole.replace(old, new, 1)
    (uvsplat.folder / "galactic.uvfits").write_bytes(whole)
    refused(uvsplat, 3, "no phase centre", "image", "galactic.uvfits")


def test_an_output_never_replaces_an_input(uvsplat, simulated):
    shutil.copy(simulated / "two.uvfits", "a-dirty.fits")
    shutil.copytree(simulated / "two.ms", "a.ms")
    refused(uvsplat, 2, "would change", "image", "a-dirty.fits", "--name", "./a")
    refused(uvsplat, 2, "would change", "image", "a-dirty.fits", "--report", "a-dirty.fits")
    refused(uvsplat, 2, "would change", "image", "a.ms/", "--report", "a.ms/table.dat")


def test_inputs_are_never_modified(uvsplat, simulated):
    def state():
        return {path: (path.stat().st_mtime_ns,
                       path.is_file() and hashlib.md5(path.read_bytes()).digest())
                for path in simulated.rglob("*")}

    before = state()
    uvsplat("image", simulated / "two.ms", simulated / "two.uvfits", "--size", "64")
    uvsplat("info", simulated / "two.ms", simulated / "two.uvfits")
    assert state() == before


def test_a_full_disk_keeps_the_old_output(uvsplat, simulated):
    (uvsplat.folder / "two-dirty.fits").write_text("old")
    result = uvsplat("image", simulated / "two.ms", "--niter", "0", "--size", "512", code=4,
                     env={"MESA_SHADER_CACHE_DISABLE": "true"},
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)))
    assert "two-dirty" in result.stderr
    assert uvsplat.files() == ["two-dirty.fits"]
    assert (uvsplat.folder / "two-dirty.fits").read_text() == "old"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_only_whole_files(uvsplat, simulated, number):
    endless = "--size 256 --niter 100000000 --nmiter 0 --threshold 0 --gain 1e-4".split()
    with subprocess.Popen([uvsplat.path, "image", simulated / "two.ms", *endless],
                          stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("Cleaning") for line in process.stderr)
        process.send_signal(number)
        assert process.wait(60) == 130
    # A model is saved only if a major cycle ended before the signal came.
    if "two-model.fits" in uvsplat.files():
        assert fits.getval("two-model.fits", "UNFINISH")
    assert set(uvsplat.files()) - {"two-model.fits"} == {"two-dirty.fits", "two-psf.fits"}
    subprocess.run(["fitsverify", "-q", *uvsplat.files()], check=True)


def test_a_closed_pipe_is_no_error_but_a_full_disk_is(uvsplat, simulated):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as closed, open("/dev/full", "w") as full:
        codes = [subprocess.run([uvsplat.path, "info", simulated / "two.ms"], stdout=out).returncode
                 for out in (closed, full)]
    assert codes == [0, 4]
