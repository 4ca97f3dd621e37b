import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from desktop import PROGRAM, Desktop, Viewer

OBSERVATION = ("--array y27-d --frequency 20GHz --bandwidth 1GHz --channels 4 --times 12 "
               "--duration 6h --noise 20mJy").split()


@pytest.fixture(scope="session")
def desktop():
    desktop = Desktop()
    yield desktop
    desktop.close()


@pytest.fixture(scope="session")
def two(tmp_path_factory):
    """16,848 samples of two point sources, under a name that a shell must have quoted."""
    folder = tmp_path_factory.mktemp("simulated")
    (folder / "sky.txt").write_text("east north flux\n0asec 0asec 1\n20asec 12asec 0.5\n")
    subprocess.run([PROGRAM, "simulate", "it's $two.uvfits", "--sky", "sky.txt", *OBSERVATION],
                   cwd=folder, check=True, capture_output=True)
    return folder / "it's $two.uvfits"


@pytest.fixture
def view(desktop, tmp_path):
    """Starts viewers under the validation layers, and fails the test if they complain."""
    viewers = []

    def start(data, options="--size 64 --scale 1asec --niter 0", strict=False):
        environment = {"UVSPLAT_VALIDATE": "1", "UVSPLAT_STRICT": str(int(strict))}
        words = [data, "--window-size", 1100, 700, "--name", "out", *options.split()]
        viewers.append(Viewer(desktop, tmp_path, words, environment))
        viewers[-1].start()
        return viewers[-1]

    yield start
    for viewer in viewers:
        viewer.close()
        assert viewer.log.read_text() == ""


@pytest.fixture
def repeat(desktop, tmp_path):
    """Saves the viewer's images, and checks that the command on the clipboard makes the same."""

    def check(viewer, kinds):
        viewer.settle()
        viewer.key("ctrl+s")
        viewer.click("save.Images")
        viewer.settle(lambda state: state["message"].startswith("Saved out-"))
        viewer.key("ctrl+c")
        viewer.settle(lambda state: state["message"].startswith("Copied"))
        command = desktop.run("xclip", "-out", "-selection", "clipboard")
        path = f"{Path(PROGRAM).parent}:{os.environ['PATH']}"
        result = subprocess.run(command + " --name again", shell=True, cwd=tmp_path, text=True,
                                env={**os.environ, "PATH": path, "DISPLAY": ""},
                                capture_output=True)
        assert result.returncode == 0, result.stderr
        for kind in kinds:
            saved = fits.getdata(tmp_path / f"out-{kind}.fits")
            assert np.abs(saved).max() > 0
            assert np.array_equal(saved, fits.getdata(tmp_path / f"again-{kind}.fits")), kind
        return command

    return check


@pytest.fixture
def real_data():
    if not os.environ.get("UVSPLAT_TEST_DATA"):
        pytest.skip("UVSPLAT_TEST_DATA does not name the folder of real data")
    return Path(os.environ["UVSPLAT_TEST_DATA"])
