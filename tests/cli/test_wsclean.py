"""`uvsplat wsclean` beside WSClean itself, with the same command lines."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from casacore.tables import table

from conftest import needs_real_data

needs_wsclean = pytest.mark.skipif(not shutil.which("wsclean"), reason="wsclean is not installed")
# WSClean's defaults are less exact than 1e-3.
EXACT = "-use-wgridder -no-small-inversion -no-update-model-required -j 1"


def both(uvsplat, data, options):
    """Runs each into a folder of its own, and returns the names of the files."""
    for folder in ("ours", "theirs"):
        Path(folder).mkdir()
    words = f"{EXACT} {options}".split()
    uvsplat("wsclean", *words, "-name", "ours/a", data)
    subprocess.run(["wsclean", *words, "-temp-dir", ".", "-name", "theirs/a", data], check=True,
                   capture_output=True, env={**os.environ, "OPENBLAS_NUM_THREADS": "1"})
    ours, theirs = (sorted(path.name for path in Path(folder).iterdir())
                    for folder in ("ours", "theirs"))
    assert ours == theirs
    return ours


def difference(name):
    ours, theirs = (fits.getdata(f"{folder}/{name}") for folder in ("ours", "theirs"))
    return np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)


@needs_wsclean
@needs_real_data
@pytest.mark.parametrize("name, options", [
    ("vla-j1008.ms", "-scale 0.3asec -pol IQUV -weight briggs -0.5"),
    ("vla-j1008.ms", "-scale 0.3asec -pol rr,rl -channels-out 3 -channel-range 4 60 -make-psf"),
    ("vla-j1008.ms", "-scale 0.0001 -intervals-out 2 -channels-out 2 -join-channels -niter 3"),
    ("lofar-hba.ms", "-scale 5asec -pol IQUV -channels-out 2 -taper-gaussian 30 -minuv-l 100"),
    ("alma-hd142527.ms", "-scale 0.04asec -channels-out 3 -weight natural -interval 10 150")])
def test_files_and_dirty_images_are_wscleans(uvsplat, data, name, options):
    for file in both(uvsplat, data(name), f"-size 128 96 {options}"):
        if not file.endswith(("dirty.fits", "psf.fits")):
            continue
        assert difference(file) < 1e-3, file
        ours, theirs = (fits.getheader(f"{folder}/{file}") for folder in ("ours", "theirs"))
        for key in ("CRPIX1", "CRPIX2", "CDELT1", "CRVAL2", "CRVAL3", "CDELT3", "CRVAL4"):
            assert ours[key] == pytest.approx(theirs[key], rel=1e-9), (file, key)


@needs_wsclean
@needs_real_data
def test_multiscale_agrees_with_wsclean(uvsplat, data):
    """Any deeper, and WSClean stalls on false sources at the image's edges."""
    both(uvsplat, data("alma-hd142527.ms"), "-size 256 256 -scale 0.04asec -weight briggs 0.5"
         " -multiscale -niter 1000 -mgain 0.8")
    assert difference("a-image.fits") < 0.1
    ours, theirs = (fits.getdata(f"{who}/a-residual.fits").std() for who in ("ours", "theirs"))
    assert ours <= theirs


def model_column(path):
    with table(path, ack=False) as main:
        return main.getcol("MODEL_DATA") if "MODEL_DATA" in main.colnames() else None


def test_major_cycles_update_the_model_column_as_predict_does(uvsplat, simulated):
    words = "-size 128 128 -scale 1asec -niter 300 -channels-out 2".split()
    for name in ("cleaned.ms", "predicted.ms"):
        shutil.copytree(simulated / "two.ms", name)
    uvsplat("wsclean", *words, "predicted.ms")
    uvsplat("wsclean", *words, "-mgain", 0.8, "-no-update-model-required", "predicted.ms")
    assert model_column("predicted.ms") is None
    uvsplat("wsclean", *words, "-mgain", 0.8, "cleaned.ms")
    uvsplat("wsclean", "-predict", "-channels-out", 2, "predicted.ms")
    assert np.allclose(model_column("cleaned.ms"), model_column("predicted.ms"), atol=1e-4)
    with table("cleaned.ms", ack=False) as main:
        noise_jy = np.std((main.getcol("DATA") - main.getcol("MODEL_DATA")).real)
    assert noise_jy == pytest.approx(0.02, rel=0.1)


def test_internals_get_one_notice_and_bare_numbers_their_units(uvsplat, simulated):
    log = uvsplat("wsclean", *"-reorder -temp-dir /nowhere -parallel-gridding 4 -abs-mem 2 -niter 5"
                  " -size 32 32 -scale 0.0002 -beam-shape 6 3 45 -no-dirty".split(),
                  simulated / "two.uvfits").stderr
    assert log.count("-reorder, -temp-dir, -parallel-gridding") == 1
    assert uvsplat.files() == [f"wsclean-{kind}.fits"
                               for kind in ("image", "model", "psf", "residual")]
    header = fits.getheader("wsclean-image.fits")
    assert [header[key] for key in ("CDELT2", "BMAJ", "BMIN", "BPA")] == pytest.approx(
        [0.0002, 6 / 3600, 3 / 3600, 45])


@pytest.mark.parametrize("options, cause", [
    ("-force-mask-rounds 3 -asp -niter 1 -fit-rm", "-force-mask-rounds, -asp, -fit-rm,"),
    ("-nitre -5 -gian 1", "unknown options '-nitre', '-gian';"),
    ("-nitre 5 -component-optimization clean", "-help'. Also, uvsplat has nothing like"),
    ("-nitre 5", "unknown option '-nitre'"), ("-niter x", "niter"), ("-niter 1 -mgain 0", "mgain"),
    ("-taper-tukey 100", "add --maxuv-l"), ("-padding 0.9", "padding"),
    ("-minuvw-m 9 -maxuvw-m 5", "--minuvw-m"), ("-model-storage-manager zip", "stokes-i"),
    ("-niter 1 -mgain 0.5 -model-column DATA", "would replace the data")])
def test_what_would_change_the_science_is_refused(uvsplat, simulated, options, cause):
    words = f"-size 32 32 -scale 1asec {options}".split()
    assert cause in uvsplat("wsclean", *words, simulated / "two.ms", code=2).stderr
    assert uvsplat.files() == []


def test_the_help_lists_no_refused_option(uvsplat):
    listed = uvsplat("wsclean").stdout.split()
    assert {"-taper-inner-tukey", "-draw-model", "-no-min-grid-resolution"} <= set(listed)
    assert not {"-asp", "-fit-rm", "-force-mask-rounds", "-iuwt"} & set(listed)


def test_renamed_internals_and_zeros_change_nothing(uvsplat, simulated):
    words = ["wsclean", *"-size 32 32 -scale 1asec -pol XXYY".split(), simulated / "two.ms"]
    uvsplat(*words, "-name", "plain")
    uvsplat(*words, *"-wstack-nwlayers-for-size 8 8 -no-min-grid-resolution -gridder wtowers"
            " -wtowers-padding 1.5 -in-memory -mgain 0 -maxuv-l 0 -save-source-list".split())
    for hand in ("XX", "YY"):
        assert np.array_equal(*(fits.getdata(f"{name}-{hand}-dirty.fits")
                                for name in ("plain", "wsclean")))


def test_twelve_major_cycles_are_the_default(uvsplat, simulated):
    uvsplat("wsclean", *"-size 32 32 -scale 1asec -niter 9999 -mgain 0.05 -report r.json"
            " -no-update-model-required".split(), simulated / "two.ms")
    assert json.loads(Path("r.json").read_text())["clean"]["major_cycles"] == 12


@needs_wsclean
@pytest.mark.parametrize("options", [
    "-minuv-l 5000 -taper-inner-tukey 20000 -maxuv-l 50000 -taper-tukey 15000 -weight natural",
    "-taper-inner-tukey 20000 -padding 1.45 -weight briggs 0 -channel-range 1 4 -interval 2 9",
    "-minuvw-m 200 -maxuvw-m 700 -channels-out 2"])
def test_weights_and_their_cards_are_wscleans(uvsplat, simulated, options):
    # Without a PSF, WSClean 3.1 leaves WSCVWSUM at zero.
    grid = f"-size 64 48 -scale 1asec -make-psf {options}"
    for file in both(uvsplat, simulated / "two.ms", grid):
        assert difference(file) < 1e-3, file
        ours, theirs = (fits.getheader(f"{folder}/{file}") for folder in ("ours", "theirs"))
        of_their_run = {"WSCVERSI", "WSCVDATE", "WSCNWLAY", "WSCGKRNL", "WSCMINOR", "WSCMAJOR"}
        for key in ["WSCIMGWG"] if "MFS" in file else set(theirs["WSC*"]) - of_their_run:
            assert ours[key] == pytest.approx(theirs[key], rel=1e-5), (file, key)


@needs_wsclean
def test_listed_fields_are_one_pointing(uvsplat, simulated):
    shutil.copytree(simulated / "two.ms", "a.ms")
    with table("a.ms/FIELD", readonly=False, ack=False) as fields:
        fields.copyrows(fields)
        fields.copyrows(fields, nrow=1)
    with table("a.ms", readonly=False, ack=False) as main:
        main.putcol("FIELD_ID", np.arange(len(main), dtype=np.int32) % 3)
    for fields in ("0,2", "all"):
        for file in both(uvsplat, "a.ms", f"-size 32 32 -scale 1asec -field {fields}"):
            assert difference(file) < 1e-3
        shutil.rmtree("ours")
        shutil.rmtree("theirs")
    uvsplat("wsclean", *"-size 32 32 -scale 1asec -field 0,2 -niter 9 -mgain 0.5 a.ms".split())
    modelled = model_column("a.ms").any(axis=(1, 2))
    assert np.array_equal(modelled, np.arange(len(modelled)) % 3 != 1)
