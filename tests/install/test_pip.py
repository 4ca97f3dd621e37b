"""pip builds the package afresh, which takes minutes unless the compiler's cache is warm."""

import os
import sys

import pytest

from conftest import BUILD, ROOT, run

pytestmark = pytest.mark.skipif(not os.environ.get("UVSPLAT_TEST_PIP"),
                                reason="UVSPLAT_TEST_PIP is not set")
CHECK = """
import importlib.metadata, sys, uvsplat
assert uvsplat.__file__.startswith(sys.prefix)
assert uvsplat.__version__ == importlib.metadata.version("uvsplat")
op = uvsplat.Operator([[10, 20, 30]], [1e9], (32, 32), 1e-3)
assert abs(op.adjoint([[3]])[16, 16] - 3) < 1e-3
assert uvsplat.image("demo.ms", size=64, niter=10).model.any()
"""


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_installs_it(tmp_path, source):
    run(sys.executable, "-m", "venv", "--system-site-packages", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    # The same flags as CI's own build let the compiler's cache serve this one.
    settings = {"CMAKE_ARGS": "-DUVSPLAT_WERROR=ON"}
    if source == "wheel":
        run(python, "-m", "pip", "wheel", "--no-deps", ROOT, cwd=tmp_path, **settings)
    wanted = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    run(python, "-m", "pip", "install", "--no-index", wanted, cwd=tmp_path, **settings)
    run(BUILD / "bin/uvsplat", "simulate", "demo.ms", cwd=tmp_path)
    run(python, "-c", CHECK, cwd=tmp_path)
