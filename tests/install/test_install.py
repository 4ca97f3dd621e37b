"""What `cmake --install` and CPack give, used from another folder."""

import re
import sys
from pathlib import Path

import pytest

from conftest import BUILD, ROOT, examples, run


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", folder)
    return folder


@pytest.fixture
def work(prefix, tmp_path):
    run(prefix / "bin/uvsplat", "simulate", "demo.uvfits", cwd=tmp_path)
    return tmp_path


def python(prefix, *words, cwd):
    return run(sys.executable, *words, cwd=cwd, PYTHONPATH=next(prefix.glob("lib/python*/*")))


def test_the_program_needs_nothing_from_the_checkout(prefix, work):
    run(prefix / "bin/uvsplat", "image", "demo.uvfits", "--size", 64, "--niter", 10, "--gridder",
        "raster", cwd=work)
    assert (work / "demo-image.png").exists()
    for binary in prefix / "bin/uvsplat", *prefix.rglob("*.so"):
        assert str(BUILD) not in run("readelf", "--dynamic", binary)


def test_the_manuals_cpp_example_builds_and_runs(prefix, work):
    (work / "CMakeLists.txt").write_text(examples("how-to/library.md", "cmake"))
    (work / "example.cpp").write_text(examples("how-to/library.md", "cpp"))
    run("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=work)
    run("cmake", "--build", "build", cwd=work)
    width, centre = (float(line.split()[0])
                     for line in run("build/example", "demo.uvfits", cwd=work).splitlines())
    assert (width, centre) == pytest.approx((256, 2), abs=2e-4)
    run("build/example", "missing.ms", cwd=work, code=3)


def test_the_manuals_python_examples_run(prefix, tmp_path):
    run("/bin/sh", "-ec", examples("how-to/python.md", "sh"), cwd=tmp_path, PATH=prefix / "bin")
    for page in "python", "python-arrays":
        python(prefix, "-c", examples(f"how-to/{page}.md", "python"), cwd=tmp_path)
    assert [path.name for path in tmp_path.iterdir() if path.suffix != ".uvfits"] == ["galaxy.fits"]


def test_the_interface_is_the_listed_one(prefix, tmp_path):
    symbols = run("nm", "--dynamic", "--defined-only", "--demangle", "--just-symbols",
                  next(prefix.rglob("libuvsplat.so")))
    names = python(prefix, Path(__file__).with_name("python_names.py"), cwd=tmp_path)
    headers = [str(path.relative_to(prefix)) for path in prefix.glob("include/*/*")]
    found = sorted({*headers, *symbols.splitlines(), *names.splitlines()})
    assert found == Path(__file__).with_name("exported.txt").read_text().splitlines()


def test_the_man_page_and_the_completion_know_every_option(prefix):
    options = set(re.findall(r"^  (?:-\w,)?(--[\w-]+)",
                             run(prefix / "bin/uvsplat", "image", "--help"), re.MULTILINE))
    page = run("man", "--warnings", "--nh", "-l", prefix / "share/man/man1/uvsplat.1", LC_ALL="C")
    assert len(options) > 50 and options - set(page.split()) == {"--help"}

    def complete(*words):
        script = prefix / "share/bash-completion/completions/uvsplat"
        return run("bash", "-c", f'. {script}; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _uvsplat;'
                   ' echo "${COMPREPLY[@]}"', "bash", "uvsplat", *words).split()

    assert set(complete("image", "-")) == options
    assert complete("sim") == ["simulate"]
    assert complete("image", "data") == []


def test_the_debian_package_holds_a_working_program(tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    package = next(tmp_path.glob("uvsplat_*.deb"))
    assert "libfftw3-single3" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert run(tmp_path / "root/usr/bin/uvsplat", "--version").split()[1] in (
        ROOT / "CMakeLists.txt").read_text()
    run(tmp_path / "root/usr/bin/uvsplat", "simulate", "demo.ms", cwd=tmp_path)
    run(tmp_path / "root/usr/bin/uvsplat", "image", "demo.ms", "--size", 64, "--niter", 10,
        cwd=tmp_path)
    python(tmp_path / "root/usr", "-c", "import uvsplat; assert uvsplat.image('demo.ms', size=64,"
           " niter=10).model.any()", cwd=tmp_path)
