"""vis2dirty and dirty2vis, beside the sum that ducc0 defines and beside ducc0 itself."""

import json
import os
import subprocess

import numpy as np
import pytest

import uvsplat

C = 299792458.0
PEER = os.environ.get("UVSPLAT_TEST_DUCC")
PEER_SCRIPT = """
import json, sys, numpy as np
from ducc0.wgridder import dirty2vis, vis2dirty
for index, options in enumerate(json.load(sys.stdin)):
    arrays = dict(np.load(f"{index}.npz"))
    for name, kind in ("vis", complex), ("dirty", float), ("wgt", float):
        arrays.update({name: arrays[name].astype(kind)} if name in arrays else {})
    vis, dirty = arrays.pop("vis"), arrays.pop("dirty")
    options.update(arrays, epsilon=1e-12)
    np.savez(f"{index}-peer.npz", dirty=vis2dirty(vis=vis, dirty=np.empty_like(dirty), **options),
             vis=dirty2vis(dirty=dirty, **options))
"""


def error(found, exact):
    return np.linalg.norm(found - exact) / np.linalg.norm(exact)


def case(seed):
    random = np.random.default_rng(seed)

    def toss():
        return bool(random.integers(2))

    shape, samples = 2 * random.integers(16, 30, 2), (random.integers(1, 60), random.integers(1, 5))
    real = np.float32 if toss() else np.float64
    size = 10**random.uniform(-7, -2)
    options = dict(pixsize_x=size, pixsize_y=size * (1.3 if toss() else 1), nthreads=seed % 3,
                   epsilon=10**random.uniform(-5 if real is np.float32 else -10, -1.5),
                   do_wgridding=seed % 4 > 0, divide_by_n=toss(), flip_u=toss(), flip_v=toss(),
                   flip_w=toss())
    if toss():
        options.update(center_x=random.uniform(-30, 30) * size, center_y=-11 * size)
    arrays = dict(uvw=random.uniform(-1, 1, (samples[0], 3)) * (0.3 if toss() else 2) / size,
                  freq=np.sort(random.uniform(0.8, 1.2, samples[1])) * C,
                  vis=random.normal(size=samples).astype(real) + 1j,
                  dirty=random.normal(size=shape).astype(real))
    if toss():
        arrays["wgt"] = random.uniform(0.1, 2, samples).astype(real)
    if toss():
        arrays["mask"] = (random.uniform(size=samples) < 0.8).astype(np.uint8)
        arrays["mask"][0, 0] = 1
    return arrays, options


def expect(arrays, options, exact_dirty, exact_vis):
    options = {**arrays, **options}
    vis, dirty = options.pop("vis"), options.pop("dirty")
    found = uvsplat.vis2dirty(vis=vis, npix_x=dirty.shape[0], npix_y=dirty.shape[1], **options)
    assert found.dtype == dirty.dtype and error(found, exact_dirty) < options["epsilon"]
    found = uvsplat.dirty2vis(dirty=dirty, **options)
    assert found.dtype == vis.dtype and error(found, exact_vis) < options["epsilon"]


@pytest.mark.parametrize("seed", range(24))
def test_they_match_the_direct_sum(seed):
    arrays, options = case(seed)
    signs = [-1 if options[f"flip_{axis}"] else 1 for axis in "uvw"]
    shape = arrays["dirty"].shape
    x, y = (sign * options.get(f"center_{axis}", 0)
            + (index - side / 2) * options[f"pixsize_{axis}"]
            for axis, sign, index, side in zip("xy", signs, np.indices(shape), shape))
    sag = (x**2 + y**2) / (1 + np.sqrt(1 - x**2 - y**2)) * options["do_wgridding"]
    turns = np.einsum("ra,c,axy->rcxy", arrays["uvw"] * signs, arrays["freq"] / C, [x, y, sag])
    fringes = np.exp(2j * np.pi * turns) / (1 - sag * options["divide_by_n"])
    weights = arrays.get("wgt", 1) * arrays.get("mask", 1) * np.ones(arrays["vis"].shape)
    expect(arrays, options, np.tensordot(arrays["vis"] * weights, fringes).real,
           weights * np.tensordot(fringes.conj(), arrays["dirty"]))


@pytest.mark.skipif(not PEER, reason="UVSPLAT_TEST_DUCC is not set")
def test_they_match_ducc(tmp_path):
    cases = [case(seed) for seed in range(100, 160)]
    for index, (arrays, _) in enumerate(cases):
        np.savez(tmp_path / f"{index}.npz", **arrays)
    subprocess.run([PEER, "-I", "-c", PEER_SCRIPT], cwd=tmp_path, check=True, text=True,
                   input=json.dumps([options for _, options in cases]))
    for index, (arrays, options) in enumerate(cases):
        peer = np.load(tmp_path / f"{index}-peer.npz")
        expect(arrays, options, peer["dirty"], peer["vis"])


def test_results_go_into_the_callers_arrays():
    common = dict(uvw=[[1, 2, 3]], freq=[C], pixsize_x=1e-3, pixsize_y=1e-3, epsilon=1e-6)
    dirty, vis = np.empty((32, 34)), np.empty((1, 1), complex)
    assert uvsplat.vis2dirty(vis=[[2]], dirty=dirty, **common) is dirty
    assert dirty[16, 17] == pytest.approx(2)
    assert uvsplat.dirty2vis(dirty=np.zeros((32, 32)), vis=vis, **common) is vis and vis == 0
    with pytest.raises(ValueError, match="pixsize_y"):
        uvsplat.vis2dirty(vis=[[2]], dirty=dirty, **{**common, "pixsize_y": 0})
