"""Transforms that are planned once and used many times."""

import threading
from typing import Any, Optional, Sequence, Union

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import (Array, contiguous, in_unit, integer, is_single, number,
                      numeric, sides, text)


def adjoint(core: _core.Operator, vis: Array, weights: Optional[Array],
            shape: tuple[int, ...]) -> Array:
    real = np.float32 if is_single(vis) else np.float64
    image = np.empty(shape, real)
    core.adjoint(contiguous("vis", vis, np.result_type(real, np.complex64), vis.shape),
                 np.empty(0, real) if weights is None
                 else contiguous("weights", weights, real, vis.shape), image)
    return image


def forward(core: _core.Operator, image: Array, shape: tuple[int, ...]) -> Array:
    real = np.float32 if is_single(image) else np.float64
    vis = np.empty(shape, np.result_type(real, np.complex64))
    core.forward(contiguous("image", image, real, image.shape), vis)
    return vis


class Operator:
    """The transform between a real image and the visibilities of some baselines.

    `uvw` is (rows, 3) in metres, `freq` is (channels,) in hertz, `shape` is (ny, nx), and
    `pixel_scale` is in radians; quantities are converted. Images are indexed [y, x] as in FITS:
    pixel [y, x] lies at l = (nx//2 - x) * pixel_scale and m = (y - ny//2) * pixel_scale.

    `epsilon` bounds the relative L2 error. `gridder` and `device` are as for the command line, and
    0 `threads` means one on each core. Results have the precision of their inputs.
    """

    def __init__(self, uvw: ArrayLike, freq: ArrayLike, shape: Sequence[int], pixel_scale: float,
                 epsilon: float = 1e-4, gridder: str = "auto", *,
                 device: Union[int, str] = "", threads: int = 0) -> None:
        uvw = contiguous("uvw", in_unit("uvw", uvw, "m"), np.float64, (None, 3))
        freq = numeric("freq", in_unit("freq", freq, "Hz"), real=True)
        freq = contiguous("freq", np.atleast_1d(freq), np.float64, (None,))
        pixel_scale = in_unit("pixel_scale", pixel_scale, "rad")
        self._shape = sides("shape", shape, [2])
        self._vis_shape = (len(uvw), len(freq))
        self._core = _core.Operator(
            uvw, freq, self._shape[1], self._shape[0], (number("pixel_scale", pixel_scale), 0),
            (0, 0), True, number("epsilon", epsilon), text("gridder", gridder).lower(), str(device),
            integer("threads", threads))

    def __repr__(self) -> str:
        return f"<uvsplat.Operator: {self._core.describe()}>"

    @property
    def shape(self) -> tuple[int, ...]:
        """The image's (ny, nx)."""
        return self._shape

    @property
    def vis_shape(self) -> tuple[int, ...]:
        """The visibilities' (rows, channels)."""
        return self._vis_shape

    def _samples(self, name: str, value: ArrayLike, real: bool) -> Array:
        array = numeric(name, value, real=real)
        if array.ndim == 1 and self._vis_shape[1] == 1:
            array = array[:, None]
        return contiguous(name, array, array.dtype, self._vis_shape)

    def adjoint(self, vis: ArrayLike, weights: Optional[ArrayLike] = None) -> Array:
        """The image sum(weights * Re(vis * exp(-2πi (ul + vm + w(n-1))))), not normalised.

        Both arrays are (rows, channels). A visibility of weight zero is not read.
        """
        return adjoint(self._core, self._samples("vis", vis, real=False),
                       None if weights is None else self._samples("weights", weights, real=True),
                       self._shape)

    def forward(self, image: ArrayLike) -> Array:
        """The visibilities sum(image * exp(+2πi (ul + vm + w(n-1)))), as (rows, channels)."""
        image = numeric("image", image, real=True)
        return forward(self._core, contiguous("image", image, image.dtype, self._shape),
                       self._vis_shape)

    def as_linear_operator(self) -> Any:
        """A SciPy LinearOperator from flat images to flat visibilities, for solvers such as lsqr.

        The sky is real: it reads the real part of an image, and its adjoint gives a real one.
        """
        from scipy.sparse.linalg import LinearOperator
        return LinearOperator(
            (int(np.prod(self._vis_shape)), int(np.prod(self._shape))), dtype=np.complex128,
            matvec=lambda image: self.forward(image.real.reshape(self._shape)).ravel(),
            rmatvec=lambda vis: self.adjoint(vis.reshape(self._vis_shape)).ravel())


class Nufft:
    """The Fourier transform between a complex image of two or three axes and scattered points.

    `points` is (count, axes), in radians a pixel, with a column for each axis of `shape`. Pixel i
    of an axis of N lies at x = i - N//2. Leading axes of an input, such as coils, are a batch.

    `epsilon` bounds the relative L2 error. `kernel`, such as "kaiser-bessel", and `padding`, such
    as 1.25, are chosen for it unless they are given. Results are complex64.
    """

    def __init__(self, points: ArrayLike, shape: Sequence[int], epsilon: float = 1e-4,
                 gridder: str = "auto", *, kernel: Optional[str] = None,
                 padding: Optional[float] = None, device: Union[int, str] = "",
                 threads: int = 0) -> None:
        self._shape = sides("shape", shape, [2, 3])
        points = contiguous("points", points, np.float64, (None, len(self._shape)))
        self._count = len(points)
        self._turn = threading.Lock()
        self._core = _core.Nufft(
            points, self._shape, number("epsilon", epsilon), text("gridder", gridder), str(device),
            text("kernel", kernel or ""), number("padding", padding or 0),
            integer("threads", threads))

    def __repr__(self) -> str:
        return f"<uvsplat.Nufft: {self._core.describe()}>"

    @property
    def shape(self) -> tuple[int, ...]:
        """One image's."""
        return self._shape

    def _apply(self, transform: Any, name: str, value: ArrayLike, source: tuple[int, ...],
               target: tuple[int, ...]) -> Array:
        array = numeric(name, value, real=False)
        batch = array.shape[:max(array.ndim - len(source), 0)]
        array = contiguous(name, array, np.complex64, batch + source)
        if not np.isfinite(array).all():
            raise _core.UsageError(f"{name} has elements that are not finite; set them to zero")
        result = np.zeros(batch + target, np.complex64)
        if array.size and result.size:
            with self._turn:
                transform(array, result)
        return result

    def forward(self, images: ArrayLike) -> Array:
        """Type 2: the values sum(image * exp(-i k·x)), from (..., *shape) to (..., count)."""
        return self._apply(self._core.forward, "images", images, self._shape, (self._count,))

    def adjoint(self, values: ArrayLike) -> Array:
        """Type 1: the image sum(values * exp(+i k·x)), from (..., count) to (..., *shape)."""
        return self._apply(self._core.adjoint, "values", values, (self._count,), self._shape)
