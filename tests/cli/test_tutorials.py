"""Each tutorial's commands run as they are printed, and give what its text promises."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits

from conftest import PROGRAM

TUTORIALS = Path(__file__).resolve().parents[2] / "docs/tutorials"


def follow(name):
    """Returns what the commands print. Every file that the text names must be there afterwards."""
    page = (TUTORIALS / f"{name}.md").read_text(encoding="utf-8")

    def blocks(language):
        return "".join(re.findall(f"```{language}\n(.*?)```", page, re.DOTALL))

    path = f"{Path(PROGRAM).parent}:{os.environ['PATH']}"
    printed = ""
    for command in ["sh", "-ec", blocks("sh")], [sys.executable, "-c", blocks("python")]:
        result = subprocess.run(command, env={**os.environ, "PATH": path}, text=True,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        assert result.returncode == 0, result.stdout
        printed += result.stdout
    assert blocks("text") in printed
    for file in re.findall(r"`([\w-]+\.(?:fits|png|h5|txt))`", page):
        assert Path(file).exists()
    for picture in re.findall(r'<img src="(.*?)"', page):
        assert (TUTORIALS / picture).exists()
    return printed


def pixels(name):
    return fits.getdata(f"{name}.fits").squeeze()


def test_a_first_image(uvsplat):
    printed = follow("first-image")
    assert pixels("galaxy-model").sum() == pytest.approx(1.874, rel=0.01)
    assert pixels("galaxy-residual").std() == pytest.approx(52e-6, rel=0.05)
    assert "Verified" in printed and printed.count("Limited by   Thermal noise") == 2
    assert "raise --niter" not in printed
    sharp, smooth = (fits.getval(f"{name}-image.fits", "BMAJ") for name in ("galaxy", "smooth"))
    assert smooth / sharp == pytest.approx(3, abs=0.4)


def test_vlbi_self_calibration(uvsplat):
    printed = follow("vlbi-selfcal")
    assert re.findall(r"Limited by +(\w+)", printed) == ["Calibration", "Thermal"]
    assert pixels("raw-model").sum() < 1
    assert pixels("jet-model").sum() == pytest.approx(1.44, rel=0.01)
    assert pixels("raw-residual").std() > 80 * pixels("jet-residual").std()
    fitted = np.array([[float(word.rstrip("v")) for word in line.split()[:4]]
                       for line in Path("jet-fit.mod").read_text().splitlines() if line[0] != "!"])
    true = np.loadtxt("jet.txt", skiprows=1, usecols=(1, 2, 3, 4))
    assert fitted[:, [0, 3]] == pytest.approx(true[:, 2:], rel=0.04)
    places = fitted[:, 1] * np.exp(1j * np.radians(fitted[:, 2]))
    assert places - places[0] == pytest.approx(true[:, 1] + 1j * true[:, 0], abs=0.03)


def test_a_line_cube(uvsplat):
    printed = follow("line-cube")
    assert float(printed.split()[-3]) == pytest.approx(30, rel=0.02)
    assert pixels("disc-image").shape == (49, 128, 128)
    velocity = pixels("disc-moment1")
    assert velocity[64, 64] == pytest.approx(40, abs=1)
    assert velocity[69, 55] > 80 and velocity[59, 73] < 0


def test_moving_a_wsclean_pipeline(uvsplat):
    printed = follow("wsclean-pipeline")
    assert "exit status 2" in printed and "-parallel-gridding" in printed
    for name in "deep", "own":
        assert pixels(f"{name}-MFS-model").sum() == pytest.approx(14.8, rel=0.01)
    assert np.abs(pixels("left-image")).max() < 5e-3
    assert json.loads(Path("check.json").read_text())["verify"]["error"] < 2e-5
