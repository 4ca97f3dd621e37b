"""What a shell, casacore or cfitsio would expand in a file's name is plain text."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits

from sets import LAYOUTS, opened

SIMULATE = "--array antennas.txt --sky sky.txt --times 3 --channels 4 --noise 0".split()
IMAGE = "--size 32 --scale 30asec --gridder cpu --niter 1 --gain 1".split()


@pytest.fixture
def program(uvsplat, tmp_path):
    """$N is 1, and ~ is home/."""
    Path("antennas.txt").write_text("east north\n0 0\n100 10\n-40 200\n300 -150\n")
    Path("sky.txt").write_text("east north flux\n60asec 30asec 1\n")
    Path("home").mkdir()
    return lambda *words: uvsplat(*words, env={"N": "1", "HOME": str(tmp_path / "home"),
                                               "XDG_CACHE_HOME": str(tmp_path / "cache")})


def expect_model(path):
    with opened(path) as rows:
        assert np.abs(rows.getcol("MODEL_DATA") - rows.getcol("DATA")).max() < 1e-3


@pytest.mark.parametrize("stem", ["run$N/a", "a$N", "${N}/b$HOME", "~/a", "~root", "a[1]", "!a",
                                  "a(b)", " a", "mem://a", "a+1", "a*"])
def test_every_input_and_output(program, stem):
    Path(stem).parent.mkdir(exist_ok=True)
    before = set(Path().iterdir())
    for suffix in "uvfits", "ms":
        program("simulate", f"{stem}.{suffix}", *SIMULATE)
    program("image", f"{stem}.ms", "--name", stem, *IMAGE, "--update-model-required")
    program("predict", f"{stem}.uvfits", "--model", f"{stem}-model.fits", "--gridder", "cpu",
            "--output", f"{stem}.copy")
    program("image", f"{stem}.copy", "--name", f"{stem}.2", *IMAGE,
            "--fits-mask", f"{stem}-model.fits")
    model = Path(f"{stem}.2-model.fits").rename("home/model.fits")
    assert fits.getdata(model).max() == pytest.approx(1, abs=1e-3)
    expect_model(Path(f"{stem}.ms").rename("home/plain.ms"))
    assert sorted(os.listdir("home")) == ["model.fits", "plain.ms"]
    assert all(path.name.startswith(stem.split("/")[0]) or path.name == "cache"
               for path in set(Path().iterdir()) - before)


@pytest.mark.parametrize("layout", ["new", "new, through a reference", "new, in a Multi-MS",
                                    "new, through a reference to a concatenation"])
def test_a_variable_in_the_working_folder(uvsplat, program, tmp_path, layout):
    Path("plain").mkdir()
    program("simulate", "plain/a.ms", *SIMULATE)
    os.chdir("plain")
    name, = LAYOUTS[layout]()
    os.chdir(tmp_path)
    shutil.copytree("plain", "run1", symlinks=True)
    with opened(f"run1/{name}", readonly=False) as decoy:
        decoy.putcol("DATA", decoy.getcol("DATA") * 0)
    uvsplat.folder = Path("plain").rename("run$N")
    program("image", name, *IMAGE, "--update-model-required")
    uvsplat.folder.rename("plain")
    expect_model(f"plain/{name}")
    with opened(f"run1/{name}") as decoy:
        assert "MODEL_DATA" not in decoy.colnames()
