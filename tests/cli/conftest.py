import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

PROGRAM = os.environ.get("UVSPLAT", str(Path(__file__).resolve().parents[2] / "build/bin/uvsplat"))
GRIDDERS = ["raster", "atomic", "binned", "gather", "romein", "cpu", "direct"]
if os.environ.get("UVSPLAT_OPENGL") != "0":
    GRIDDERS.append("raster-gl")
# Without CTest, which names a cache of its own, there is none.
os.environ.setdefault("UVSPLAT_CACHE_DIR", "")
FOLDER = os.environ.get("UVSPLAT_TEST_DATA")
needs_real_data = pytest.mark.skipif(not FOLDER, reason="UVSPLAT_TEST_DATA is not set")


def run(folder, *words, code=0, env=None, **popen):
    result = subprocess.run([PROGRAM, *map(str, words)], cwd=folder, capture_output=True, text=True,
                            errors="replace", env={**os.environ, **(env or {})}, **popen)
    assert result.returncode == code, result.stderr
    return result


def memory(spare_mb, driver=False, mpi=False):
    """The option that leaves so much beside what the manual says the program takes."""
    return f"--memory {55 + 205 * driver + 10 * mpi + spare_mb:g}MB"


def faulty(**settings):
    """The environment of tests/support/faulty_layer.cpp, which explains the settings."""
    # Some loaders stack layers in the order that they find them, and this one must come last.
    system = os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share"
    return {"XDG_DATA_DIRS": f"{system}:{Path(PROGRAM).parent / 'faulty'}",
            "VK_INSTANCE_LAYERS": "VK_LAYER_UVSPLAT_faulty",
            **{name: str(value) for name, value in settings.items()}}


def spoiling(after=0):
    """The environment of a Vulkan driver that leaves out work, after so many right commands."""
    return faulty(SPOIL_AFTER=after)


class Program:
    """Runs uvsplat in a test's own folder, and checks its exit code."""

    path = PROGRAM

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *words, **settings):
        return run(self.folder, *words, **settings)

    def image(self, data, options, **settings):
        """Images into out-*.fits, and returns the report."""
        self("image", data, "--name", "out", "--report", "report.json", *options.split(),
             **settings)
        return json.loads((self.folder / "report.json").read_text())

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())


@pytest.fixture
def uvsplat(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Program(tmp_path)


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """Two point sources and a little noise, as two.ms and two.uvfits. Both lie on 1" pixels."""
    folder = tmp_path_factory.mktemp("simulated")
    (folder / "sky.txt").write_text("east north flux\n0asec 0asec 1\n20asec 12asec 0.5\n")
    for name in ("two.ms", "two.uvfits"):
        run(folder, "simulate", name, *"--sky sky.txt --array y27-d --frequency 20GHz"
            " --bandwidth 1GHz --channels 4 --times 12 --duration 6h --noise 20mJy".split())
    return folder


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    unpacked = tmp_path_factory.mktemp("data")

    def find(name):
        if not name.endswith(".ms"):
            return Path(FOLDER) / name
        if not (unpacked / name).exists():
            shutil.unpack_archive(Path(FOLDER) / f"{name}.tar.gz", unpacked)
        return unpacked / name

    return find
