import os
import signal
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from astropy import units

import uvsplat

C = 299792458.0


def error(found, exact):
    return np.linalg.norm(found - exact) / np.linalg.norm(exact)


def noise(random, *shape):
    return random.normal(size=shape) + 1j * random.normal(size=shape)


def matrix(uvw, freq, shape, scale):
    """[sample, pixel], with zeros beyond the horizon."""
    y, x = np.indices(shape).reshape(2, -1)
    east, north = (shape[1] // 2 - x) * scale, (y - shape[0] // 2) * scale
    squares = east**2 + north**2
    sag = -squares / (1 + np.sqrt(np.maximum(1 - squares, 0)))
    turns = (uvw @ [east, north, sag])[:, None] * freq[:, None] / C
    return (np.exp(2j * np.pi * turns) * (squares < 1)).reshape(-1, len(x))


@pytest.mark.parametrize("gridder, epsilon, scale, reach", [
    ("auto", 1e-4, 3e-3, 0.4), ("cpu", 1e-10, 3e-3, 0.4), ("cpu", 1e-7, 0.08, 0.4),
    ("cpu", 1e-5, 1e-11, 7), ("raster", 1e-4, 3e-3, 7), ("binned", 1e-3, 0.08, 0.4),
    ("direct", 1e-4, 3e-3, 0.4)])
def test_both_directions_match_the_direct_sum(gridder, epsilon, scale, reach):
    random = np.random.default_rng(1)
    shape, freq = (21, 34), np.array([C, 0.8 * C, 0.9 * C])
    uvw = random.uniform(-reach, reach, (150, 3)) / scale
    op = uvsplat.Operator(uvw, freq, shape, scale, epsilon, gridder)
    exact = matrix(uvw, freq, shape, scale)
    sky, vis = 1e-60 * random.normal(size=shape), 1e60 * noise(random, 150, 3)
    assert error(op.forward(sky).ravel(), exact @ sky.ravel()) < epsilon
    weights = random.uniform(0, 1, vis.shape).round(1)
    dirty = ((weights * vis).ravel() @ exact.conj()).real
    vis[weights == 0] = np.nan
    assert error(op.adjoint(vis, weights).ravel(), dirty) < epsilon


@pytest.fixture(scope="module")
def op():
    return uvsplat.Operator(np.random.default_rng(2).normal(0, 30, (400, 3)), [C, 1.1 * C], (8, 6),
                            3e-3)


def test_results_keep_the_precision_and_any_layout_serves(op):
    vis = noise(np.random.default_rng(3), 2, 400).T
    assert op.adjoint(vis.astype(np.complex64)).dtype == np.float32
    assert op.forward(np.ones((8, 6), np.float32)).dtype == np.complex64
    assert np.array_equal(op.adjoint(vis.astype(">c16")), op.adjoint(vis.tolist()))
    assert np.array_equal(op.forward(np.ones((8, 6), int)), op.forward(np.ones((8, 6))))
    assert not uvsplat.Operator(np.empty((0, 3)), [C], (4, 4), 1e-3).adjoint(np.empty((0, 1))).any()


def test_contiguous_arrays_are_not_copied():
    big = uvsplat.Operator(np.ones((20000, 3)), np.full(8, C), (8, 8), 1e-3)
    vis, weights = np.ones(big.vis_shape, np.complex64), np.ones(big.vis_shape, np.float32)
    tracemalloc.start()
    big.adjoint(vis, weights)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < weights.nbytes / 10


def test_scipy_solves_for_the_sky(op):
    from scipy.sparse.linalg import lsqr
    sky = np.random.default_rng(4).normal(size=op.shape)
    sharp = uvsplat.Operator(np.random.default_rng(4).uniform(-160, 160, (400, 3)), [C], op.shape,
                             3e-3)
    solution = lsqr(sharp.as_linear_operator(), sharp.forward(sky).ravel())[0]
    assert error(solution, sky.ravel()) < 1e-3


@pytest.mark.parametrize("shape", [(12, 17), (6, 9, 8)])
def test_the_nufft_matches_the_direct_sum_in_batches(shape):
    random = np.random.default_rng(5)
    points = random.uniform(-4, 4, (200, len(shape)))
    pixels = np.indices(shape).reshape(len(shape), -1) - np.array(shape)[:, None] // 2
    exact = np.exp(-1j * points @ pixels)
    nufft = uvsplat.Nufft(points, shape, 1e-3, kernel="kaiser-bessel", padding=1.25)
    images, values = noise(random, 2, 3, *shape), noise(random, 200)
    assert error(nufft.forward(images), images.reshape(2, 3, -1) @ exact.T) < 1e-3
    assert error(nufft.adjoint(values), (values @ exact.conj()).reshape(shape)) < 1e-3


GOOD = dict(uvw=np.ones((5, 3)), freq=[1e9], shape=(8, 8), pixel_scale=1e-3)


@pytest.mark.parametrize("name, value", [
    ("uvw", np.ones((5, 2))), ("uvw", np.full((5, 3), np.nan)), ("uvw", np.ones((5, 3), complex)),
    ("uvw", "text"), ("uvw", [[1, 2, 3], [1]]), ("freq", [[1e9]]), ("freq", [0]),
    ("freq", [np.inf]), ("shape", 8), ("shape", (0, 8)), ("shape", (8.5, 8)),
    ("shape", (10**5, 8)), ("shape", (2**70, 8)),
    ("pixel_scale", 0), ("pixel_scale", np.nan), ("pixel_scale", "1asec"),
    ("epsilon", 0), ("epsilon", 1), ("epsilon", np.nan), ("gridder", "nearest"), ("gridder", None),
    ("threads", -1), ("freq", [1] * units.Jy)])
def test_a_wrong_argument_is_named(name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        uvsplat.Operator(**{**GOOD, name: value})


def test_wrong_arrays_are_named(op):
    vis = np.ones(op.vis_shape)
    nufft = uvsplat.Nufft(np.zeros((5, 2)), (4, 4))
    for name, call in [("vis", lambda: op.adjoint(vis.T)),
                       ("vis", lambda: op.adjoint(vis * np.inf)),
                       ("vis", lambda: op.adjoint(None)), ("weights", lambda: op.adjoint(vis, 1)),
                       ("weights", lambda: op.adjoint(vis, vis * np.nan)),
                       ("image", lambda: op.forward(np.ones((6, 8)))),
                       ("image", lambda: op.forward(np.full(op.shape, 1j))),
                       ("image", lambda: op.forward(np.full(op.shape, np.nan))),
                       ("points", lambda: uvsplat.Nufft(np.zeros((5, 3)), (4, 4))),
                       ("points", lambda: uvsplat.Nufft([[0, np.nan]], (4, 4))),
                       ("images", lambda: nufft.forward(np.ones(16))),
                       ("values", lambda: nufft.adjoint(np.full(5, np.nan))),
                       ("values", lambda: nufft.adjoint(np.ones((5, 2))))]:
        with pytest.raises((ValueError, TypeError), match=name):
            call()


@pytest.mark.parametrize("gridder", ["cpu", "raster"])
def test_two_operators_work_from_two_threads(gridder):
    def work(seed):
        random = np.random.default_rng(seed)
        uvw, sky = random.normal(0, 30, (100, 3)), random.normal(size=(16, 16 + seed))
        own = uvsplat.Operator(uvw, [C], sky.shape, 3e-3, gridder=gridder)
        exact = matrix(uvw, np.array([C]), sky.shape, 3e-3) @ sky.ravel()
        return max(error(own.forward(sky).ravel(), exact) for _ in range(20))

    with ThreadPoolExecutor(2) as pool:
        assert max(pool.map(work, [1, 2])) < 1e-4


def test_ctrl_c_stops_a_long_call_while_python_runs_on():
    """The timer's thread can only fire if the call has let go of the GIL."""
    uvw = np.random.default_rng(6).normal(0, 100, (10**6, 3))
    endless = uvsplat.Operator(uvw, np.full(4, C), (2048, 2048), 1e-4, gridder="direct")
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        endless.adjoint(np.ones(endless.vis_shape, np.complex64))
