"""Which Stokes parameters stay in MODEL_DATA when others are written."""

import shutil
import subprocess

import numpy as np
import pytest

from conftest import run
from sets import opened, tiled

GRID = "--size 32 --scale 30asec --gridder cpu".split()
# A row for each of I, Q, U and V, and a column for each correlation.
MIXTURES = {"linear": [[1, 0, 0, 1], [1, 0, 0, -1], [0, 1, 1, 0], [0, 1j, -1j, 0]],
            "circular": [[1, 0, 0, 1], [0, 1, 1, 0], [0, 1j, -1j, 0], [1, 0, 0, -1]]}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """Sets with noise in MODEL_DATA, and a model of each parameter."""
    folder = tmp_path_factory.mktemp("kept_stokes")
    (folder / "antennas.txt").write_text("east north\n0 0\n100 10\n-40 200\n300 -150\n")
    (folder / "sky.txt").write_text("east north flux q u v\n60asec 30asec 1 0.4 -0.3 0.2\n")
    for feeds in MIXTURES:
        run(folder, "simulate", f"{feeds}.ms", *"--array antennas.txt --sky sky.txt --times 3"
            f" --channels 4 --noise 0 --feeds {feeds}".split())
        tiled(folder / f"{feeds}.ms")
    run(folder, "image", "linear.ms", *GRID, *"--name m --pol IQUV --niter 1 --gain 1".split())
    return folder


def column(path, name="MODEL_DATA"):
    with opened(path) as rows:
        return rows.getcol(name)


@pytest.mark.parametrize("feeds", MIXTURES)
@pytest.mark.parametrize("given", ["QU", "Q", "U", "V", "QUV", "I", "IV"])
def test_a_model_without_i_keeps_what_it_lacks(uvsplat, originals, feeds, given):
    shutil.copytree(originals / f"{feeds}.ms", "d.ms")
    unmix = np.linalg.inv(MIXTURES[feeds])
    old, sky = column("d.ms") @ unmix, column("d.ms", "DATA") @ unmix
    expected = np.where([name in given for name in "IQUV"], sky, 0 if "I" in given else old)
    expected[:, 0] = old[:, 0]
    uvsplat("predict", "d.ms", "--model", *(originals / f"m-{name}-model.fits" for name in given),
            *"--gridder cpu --channel-range 1 4".split())
    assert np.abs(column("d.ms") @ unmix - expected).max() < 1e-3


@pytest.mark.skipif(not shutil.which("wsclean"), reason="wsclean is not installed")
@pytest.mark.parametrize("feeds", MIXTURES)
@pytest.mark.parametrize("given", ["I", "Q", "U", "V", "QU"])
def test_wsclean_keeps_what_wsclean_keeps(uvsplat, originals, feeds, given):
    for name in given:
        shutil.copy(originals / f"m-{name}-model.fits",
                    f"m-{name}-model.fits" if len(given) > 1 else "m-model.fits")
    for name in "ours.ms", "theirs.ms":
        shutil.copytree(originals / f"{feeds}.ms", name)
    words = f"-predict -name m -pol {given} -use-wgridder -no-small-inversion -j 1".split()
    uvsplat("wsclean", *words, "ours.ms")
    subprocess.run(["wsclean", *words, "theirs.ms"], check=True, capture_output=True)
    assert np.abs(column("ours.ms") - column("theirs.ms")).max() < 1e-3


def test_what_was_not_a_number_is_not_kept(uvsplat, originals):
    shutil.copytree(originals / "linear.ms", "d.ms")
    with opened("d.ms", readonly=False) as rows:
        rows.putcell("MODEL_DATA", 2, np.full((4, 4), complex(np.nan)))
    uvsplat("predict", "d.ms", "--model", *originals.glob("m-[QU]-model.fits"), *GRID[-2:])
    unmix = np.linalg.inv(MIXTURES["linear"])
    expected = column("d.ms", "DATA")[2] @ unmix * (0, 1, 1, 0)
    assert np.abs(column("d.ms")[2] @ unmix - expected).max() < 1e-3


def test_one_hand_cannot_keep_i_apart_from_q(uvsplat, originals):
    shutil.copytree(originals / "linear.ms", "d.ms")
    with opened("d.ms/POLARIZATION", readonly=False) as products:
        products.putcell("NUM_CORR", 0, 1)
        products.putcell("CORR_TYPE", 0, np.int32([9]))
    log = uvsplat("predict", "d.ms", "--model", originals / "m-Q-model.fits", code=3).stderr
    assert "has only XX, so the Stokes I" in log
