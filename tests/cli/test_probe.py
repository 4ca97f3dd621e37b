"""A driver that silently leaves out work never gets its image past the check on the CPU."""

from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits

from conftest import spoiling

IMAGE = "--size 64 --scale 1asec --niter 0 "
METHODS = ["", "--pol IQ", "--w-method projection", "--w-method idg", "--w-method snapshots",
           "--nterms 2 --niter 1", "--primary-beam airy"]


@pytest.mark.parametrize("options", METHODS)
def test_a_right_image_passes_at_the_first_check(uvsplat, simulated, options):
    report = uvsplat.image(simulated / "two.ms", IMAGE + "--gridder raster " + options)
    assert "check" in report["seconds"] and "recheck" not in report["seconds"]


@pytest.mark.parametrize("options", [f"--gridder raster {method}" for method in METHODS] + [
    f"--gridder {gridder}" for gridder in ("atomic", "binned", "gather", "romein")])
def test_a_named_gridder_fails_and_writes_no_image(uvsplat, simulated, options):
    result = uvsplat("image", simulated / "two.ms", *(IMAGE + options).split(), code=4,
                     env=spoiling())
    assert "wrong dirty image" in result.stderr and "--gridder cpu" in result.stderr
    assert uvsplat.files() == []


@pytest.mark.parametrize("after", [0, 40])
def test_auto_makes_every_plane_again_on_the_cpu(uvsplat, simulated, after):
    words = ["image", simulated / "two.ms", *IMAGE.split(), "--channels-out", 4]
    uvsplat(*words, "--name", "cpu", "--gridder", "cpu")
    result = uvsplat(*words, "--name", "auto", "--device", 0, env=spoiling(after))
    assert "making it again on the CPU" in result.stderr
    for name in Path().glob("cpu-*.fits"):
        assert np.array_equal(fits.getdata(name), fits.getdata("auto" + str(name)[3:])), name
    assert len(list(Path().glob("auto-*"))) == len(list(Path().glob("cpu-*"))) > 4


def test_a_bright_source_outside_the_field_is_no_fault_of_the_device(uvsplat):
    Path("sky.txt").write_text("east north flux\n0asec 0asec 0.001\n101asec 3asec 1000\n")
    uvsplat("simulate", "far.ms", *"--sky sky.txt --array y27-d --frequency 20GHz --bandwidth 1GHz"
            " --channels 16 --times 100 --duration 6h".split())
    for epsilon in "1e-2", "1e-4":
        report = uvsplat.image("far.ms", IMAGE + "--gridder raster --epsilon " + epsilon)
        assert report["gridder"] == "raster"
