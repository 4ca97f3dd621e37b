"""The two functions of ducc0.wgridder, with its keywords and its axes."""

from dataclasses import dataclass
from typing import Any, Optional

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _operators
from ._arrays import Array, check_shape, contiguous, integer, number, numeric

LOOSEST_EPSILON = 1e-2


@dataclass
class Axes:
    """Pixel [i, j] lies at x = center_x + (i - nx/2) * pixsize_x, and likewise along y.

    Ours is [y, x] with l falling, so ducc's x is our m, and its y our -l.
    """

    shape: tuple[int, ...]
    pixsize: tuple[float, float]
    center: tuple[float, float]
    flips: tuple[bool, bool, bool]

    def __post_init__(self) -> None:
        for axis, size in zip("xy", self.pixsize):
            if not 0 < number(f"pixsize_{axis}", size) < np.inf:
                raise _core.UsageError(f"pixsize_{axis} must be a positive number of radians")
        for axis, center in zip("xy", self.center):
            if not np.isfinite(number(f"center_{axis}", center)):
                raise _core.UsageError(f"center_{axis} must be finite")

    def middle(self, axis: int) -> float:
        """Where the pixel N//2 lies. A flip moves the centre too."""
        center = -self.center[axis] if self.flips[axis] else self.center[axis]
        return center - self.shape[axis] % 2 / 2 * self.pixsize[axis]

    def operator(self, uvw: Array, freq: Array, with_w: bool, epsilon: float,
                 nthreads: int) -> _core.Operator:
        u, v, w = (-1 if flip else 1 for flip in self.flips)
        return _core.Operator(
            np.ascontiguousarray(uvw[:, [1, 0, 2]] * [v, -u, w]), freq, self.shape[1],
            self.shape[0], self.pixsize[::-1], (-self.middle(1), self.middle(0)), bool(with_w),
            min(number("epsilon", epsilon), LOOSEST_EPSILON), "auto", "",
            integer("nthreads", nthreads))

    def inverse_n(self, dtype: Any) -> Array:
        """Zero beyond the horizon."""
        x, y = (self.middle(axis) + (np.arange(side) - side // 2) * self.pixsize[axis]
                for axis, side in enumerate(self.shape))
        squares = np.subtract.outer(1 - x**2, y**2).astype(dtype)
        squares[squares <= 0] = np.inf
        inverse: Array = np.reciprocal(np.sqrt(squares, out=squares), out=squares)
        return inverse


def coordinates(uvw: ArrayLike, freq: ArrayLike) -> tuple[Array, Array, tuple[int, int]]:
    uvw = contiguous("uvw", uvw, np.float64, (None, 3))
    freq = contiguous("freq", freq, np.float64, (None,))
    return uvw, freq, (len(uvw), len(freq))


def weights(wgt: Optional[ArrayLike], mask: Optional[ArrayLike],
            shape: tuple[int, int]) -> Optional[Array]:
    if wgt is not None:
        wgt = numeric("wgt", wgt, real=True)
        check_shape("wgt", wgt, shape)
    if mask is None:
        return wgt
    kept = contiguous("mask", mask, bool, shape)
    return kept if wgt is None else np.where(kept, wgt, 0)


def deliver(name: str, result: Array, out: Optional[Array]) -> Array:
    if out is None:
        return result
    if not isinstance(out, np.ndarray) or out.dtype != result.dtype or not out.flags.writeable:
        raise TypeError(f"{name} must be a writable array of {result.dtype}")
    check_shape(name, out, result.shape)
    out[...] = result
    return out


def vis2dirty(*, uvw: ArrayLike, freq: ArrayLike, vis: ArrayLike, wgt: Optional[ArrayLike] = None,
              npix_x: int = 0, npix_y: int = 0, pixsize_x: float, pixsize_y: float, epsilon: float,
              do_wgridding: bool = False, nthreads: int = 1, verbosity: int = 0,
              mask: Optional[ArrayLike] = None, flip_u: bool = False, flip_v: bool = False,
              flip_w: bool = False, divide_by_n: bool = True, dirty: Optional[Array] = None,
              sigma_min: float = 1.1, sigma_max: float = 2.6, center_x: float = 0,
              center_y: float = 0, allow_nshift: bool = True,
              double_precision_accumulation: bool = False) -> Array:
    """The dirty image, (npix_x, npix_y), of visibilities (rows, channels), as ducc0 makes it.

    It is written into `dirty` if that is given. `verbosity`, `sigma_min`, `sigma_max`,
    `allow_nshift` and `double_precision_accumulation` steer ducc0's internals, and are ignored.
    A GPU is used where there is one.
    """
    uvw, freq, shape = coordinates(uvw, freq)
    vis = numeric("vis", vis, real=False)
    check_shape("vis", vis, shape)
    if dirty is not None and (npix_x, npix_y) == (0, 0):
        check_shape("dirty", np.asarray(dirty), (None, None))
        npix_x, npix_y = np.shape(dirty)
    axes = Axes((integer("npix_x", npix_x, least=1), integer("npix_y", npix_y, least=1)),
                (pixsize_x, pixsize_y), (center_x, center_y), (flip_u, flip_v, flip_w))
    image = _operators.adjoint(axes.operator(uvw, freq, do_wgridding, epsilon, nthreads), vis,
                               weights(wgt, mask, shape), axes.shape)
    if do_wgridding and divide_by_n:
        image *= axes.inverse_n(image.dtype)
    return deliver("dirty", image, dirty)


def dirty2vis(*, uvw: ArrayLike, freq: ArrayLike, dirty: ArrayLike,
              wgt: Optional[ArrayLike] = None, pixsize_x: float, pixsize_y: float, epsilon: float,
              do_wgridding: bool = False, nthreads: int = 1, verbosity: int = 0,
              mask: Optional[ArrayLike] = None, flip_u: bool = False, flip_v: bool = False,
              flip_w: bool = False, divide_by_n: bool = True, vis: Optional[Array] = None,
              sigma_min: float = 1.1, sigma_max: float = 2.6, center_x: float = 0,
              center_y: float = 0, allow_nshift: bool = True) -> Array:
    """The visibilities of an image, times `wgt`: the adjoint of `vis2dirty`, with its keywords.

    They are written into `vis` if that is given.
    """
    uvw, freq, shape = coordinates(uvw, freq)
    image = numeric("dirty", dirty, real=True)
    check_shape("dirty", image, (None, None))
    if not np.isfinite(image).all():
        raise _core.UsageError("dirty has pixels that are not finite; set them to zero")
    factors = weights(wgt, mask, shape)
    axes = Axes(image.shape, (pixsize_x, pixsize_y), (center_x, center_y), (flip_u, flip_v, flip_w))
    if do_wgridding and divide_by_n:
        image = image * axes.inverse_n(np.result_type(image, np.float32))
    predicted = _operators.forward(axes.operator(uvw, freq, do_wgridding, epsilon, nthreads), image,
                                   shape)
    if factors is not None:
        if not np.isfinite(factors).all():
            raise _core.UsageError("wgt has elements that are not finite; set them to zero")
        predicted *= factors
    return deliver("vis", predicted, vis)
