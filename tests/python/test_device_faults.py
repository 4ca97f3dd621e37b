"""With `auto`, the libraries finish on the CPU when their device fails."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

LAYERS = Path(os.environ["UVSPLAT"]).parent / "faulty/vulkan/explicit_layer.d"
# The layer is set up for a whole process, so each case has its own.
START = """
import numpy as np, uvsplat
random = np.random.default_rng(1)
uvw, points = random.uniform(-100, 100, (2, 200, 3))
vis = random.normal(size=(200, 1)) + 0j
sky = random.normal(size=(32, 32))
psf = np.outer(*2 * [np.exp(-np.arange(-16, 16) ** 2 / 4)])
"""
WORK = {
    "adjoint": "uvsplat.Operator(uvw, [3e8], (32, 32), 1e-3, **where).adjoint(vis)",
    "forward": "uvsplat.Operator(uvw, [3e8], (32, 32), 1e-3, **where).forward(sky)",
    "nufft": "uvsplat.Nufft(points[:, :2], (32, 32), **where).adjoint(vis[:, 0])",
    "clean": "uvsplat.clean(sky, psf, niter=20, threshold=0, **where).model"}


@pytest.mark.parametrize("work", WORK)
def test_the_cpu_takes_over_at_any_point(work, tmp_path):
    def agrees(where, **settings):
        script = (f"{START}\nwork = lambda **where: {WORK[work]}\n"
                  f"print(np.array_equal(work({where}), work(gridder='cpu')))")
        layer = {"VK_ADD_LAYER_PATH": LAYERS,
                 "VK_INSTANCE_LAYERS": "VK_LAYER_UVSPLAT_faulty", "POSE": "gpu", **settings}
        result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True,
                                env={**os.environ, **{k: str(v) for k, v in layer.items()}})
        return result.stdout.strip() or result.stderr

    assert agrees("device='0'", CALL_LOG=tmp_path / "calls") in ("True", "False")
    submissions = (tmp_path / "calls").read_text().count("s")
    assert agrees("device='0'", ALLOCATE_AFTER=0) == "True"
    assert agrees("device='0'", LOSE_AFTER=submissions - 1) == "True"
    assert "ResourceError" in agrees("gridder='raster'", LOSE_AFTER=submissions - 1)
