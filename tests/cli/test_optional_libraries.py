"""The program starts and images without the libraries that only some runs need."""

import os
import subprocess
from pathlib import Path

import pytest

from conftest import PROGRAM
from reference import pixels

SMALL = "--size 64 --scale 1asec --niter 10".split()


@pytest.fixture
def without(tmp_path_factory):
    """An environment in which the loader first finds a broken file of each of these names."""
    folder = tmp_path_factory.mktemp("broken")
    for name in ("vulkan.so.1", "glfw.so.3", "cairo.so.2", "EGL.so.1", "X11.so.6", "xcb.so.1",
                 "mpi.so.40", "mpi.so.12", "mpich.so.12"):
        (folder / f"lib{name}").touch()
    return {"LD_LIBRARY_PATH": str(folder)}


def test_the_cpu_needs_none_of_them(uvsplat, simulated, without):
    assert "cpu" in uvsplat("image", simulated / "two.ms", *SMALL, env=without).stderr
    listed = uvsplat("devices", env=without, code=4)
    assert "cpu" in listed.stdout and "Vulkan is not installed" in listed.stderr


@pytest.mark.parametrize("environment", [{}, {"HOME": ""}])
def test_a_batch_job_needs_no_variables(uvsplat, environment):
    for words in (["simulate", "a.ms", "--sky", "point", "--times", "3"],
                  ["image", "a.ms", *SMALL, "--name", "bare", "--gridder", "cpu",
                   "--update-model-required"]):
        result = subprocess.run([PROGRAM, *words], env=environment, capture_output=True, text=True)
        assert result.returncode == 0 and "WARN" not in result.stderr, result.stderr
    uvsplat("image", "a.ms", *SMALL, "--gridder", "cpu", "--name", "usual")
    assert (pixels("bare-image.fits") == pixels("usual-image.fits")).all()


@pytest.mark.parametrize("command, cause", [
    ("image --gridder raster", "Vulkan is not installed"), ("image --mpi", "UVSPLAT_MPI_LIBRARY"),
    ("view", "window system")])
def test_a_missing_one_gets_a_sentence(uvsplat, simulated, without, command, cause):
    message = uvsplat(*command.split(), simulated / "two.ms", *SMALL, env=without, code=4).stderr
    assert cause in message.splitlines()[-1] and uvsplat.files() == []


def test_an_mpi_that_does_not_suit_its_launcher_is_refused(uvsplat, simulated):
    message = uvsplat("image", simulated / "two.ms", *SMALL, "--mpi", code=4,
                      env={"SLURM_STEP_NUM_TASKS": "2"}).stderr
    assert "does not suit the launcher" in message and uvsplat.files() == []


@pytest.mark.skipif(not os.environ.get("UVSPLAT_TEST_MPICH"),
                    reason="UVSPLAT_TEST_MPICH is not set")
@pytest.mark.parametrize("planes", ["", "--channels-out 2"])
def test_mpich_gives_the_image_of_one_process(uvsplat, simulated, planes):
    mpich = Path(os.environ["UVSPLAT_TEST_MPICH"])
    words = ["image", simulated / "two.ms", *SMALL, *planes.split(), "--gridder", "cpu"]
    uvsplat(*words, "--name", "one")
    shared = subprocess.run([mpich / "bin/mpiexec", "-n", "2", PROGRAM, *words, "--name", "two",
                             "--mpi"], capture_output=True, text=True, check=True,
                            env={**os.environ, "UVSPLAT_MPI_LIBRARY": mpich / "lib/libmpi.so.12"})
    assert "2 ranks share" in shared.stderr
    name = "MFS-image.fits" if planes else "image.fits"
    assert pixels(f"two-{name}") == pytest.approx(pixels(f"one-{name}"), abs=2e-4)


def test_a_link_named_wsclean_takes_wscleans_command_line(uvsplat, simulated):
    os.symlink(PROGRAM, "wsclean")
    words = ["-size", "64", "64", "-scale", "1asec", simulated / "two.ms"]
    subprocess.run(["./wsclean", "-name", "link", *words], check=True)
    uvsplat("wsclean", "-name", "word", *words)
    assert (pixels("link-image.fits") == pixels("word-image.fits")).all()
