"""Whole images from files, and CLEAN in steps and on arrays."""

import json
import os
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Optional

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array, Shape, contiguous, integer, numeric
from ._gains import load_gains
from ._images import ImageResult, as_result
from ._listener import Listener, Progress
from ._options import Path, Paths, as_flags, as_paths
from ._scratch import Scratch


@dataclass(frozen=True, eq=False)
class CleanResult:
    """`beam` is the major and minor width in pixels, and the position angle in radians."""

    model: Array = field(repr=False)
    residual: Array = field(repr=False)
    image: Array = field(repr=False)
    beam: tuple[float, float, float]
    components: int
    major_cycles: int
    stop_reason: str


class Cycle(NamedTuple):
    """The state after a major cycle, in janskys. Cycle 0 is the state before cleaning."""

    cycle: int
    components: int
    peak: float
    rms: float
    noise: float
    model_flux: float


def mask_pixels(mask: Optional[ArrayLike], shape: Shape = (None, None)) -> Array:
    if mask is None:
        return np.empty((0, 0), np.float32)
    pixels = numeric("mask", mask, real=True)
    # A FITS image has further axes of length 1, and NaN for its blanks.
    while pixels.ndim > 2 and len(pixels) == 1:
        pixels = pixels[0]
    return contiguous("mask", np.nan_to_num(pixels) != 0, np.float32, shape)


def sky_mask(mask: Optional[ArrayLike]) -> Array:
    pixels = mask_pixels(mask)
    if mask is not None and not pixels.any():
        raise _core.UsageError("mask allows no pixel; set it to True where the sources are")
    return pixels


def image(path: Paths, *, mask: Optional[ArrayLike] = None, progress: Progress = None,
          **options: Any) -> ImageResult:
    """Image one data set or several, as `uvsplat image` does.

    The options are that command's, with underscores: size=512, scale="0.2mas",
    weight=("briggs", 0), multiscale=True. A bare angle is in radians. Components go only where the
    array `mask` is not zero. Files are written only if `name` is given. `progress(task, fraction)`
    may raise to stop the run.
    """
    paths = as_paths(path)
    with Scratch() as scratch:
        prefix = scratch.prefix() if options.get("selfcal") or options.get("config") else ""
        found = Listener(progress).run(_core.image, paths, scratch.flags(options, paths),
                                       sky_mask(mask), os.fsencode(prefix))
        solved = prefix and os.path.exists(f"{prefix}-gains.h5")
        return as_result(found, load_gains(prefix, json.loads(found[1])) if solved else None)


class Session:
    """A CLEAN that you step. It takes the arguments of `image`, and keeps the samples in memory."""

    def __init__(self, path: Paths, *, mask: Optional[ArrayLike] = None, progress: Progress = None,
                 **options: Any) -> None:
        self._paths = as_paths(path)
        self._progress = progress
        self._scratch = Scratch()
        self._options: dict[str, Any] = {}
        self._result: Optional[ImageResult] = None
        self._core = _core.Session()
        self.update(mask=mask, **options)

    def update(self, **options: Any) -> None:
        """Change the mask or some options. None gives one its default again.

        New options for CLEAN go on from the present model. Options that change the dirty image
        start again.
        """
        if options.get("mask") is not None:
            options["mask"] = sky_mask(options["mask"])
        merged = {**self._options, **self._scratch.with_gains_file(options)}
        flags = as_flags({key: merged[key] for key in merged if key != "mask"}, self._paths)
        self._result = None
        Listener(self._progress).run(self._core.update, self._paths, flags,
                                     mask_pixels(merged.get("mask")))
        self._options = merged

    def step(self, components: Optional[int] = None) -> bool:
        """Run one major cycle, or find so many components. Returns whether there is more to do."""
        count = 0 if components is None else integer("components", components, least=1)
        self._result = None
        return Listener(self._progress).run(self._core.step, count)

    def restart(self) -> None:
        """Forget the model."""
        self._result = None
        self._core.restart()

    def write(self, name: Path) -> None:
        """Write the files that `uvsplat image --name NAME` would, had it ended here."""
        if not os.fspath(name):
            raise _core.UsageError("name is empty; give the prefix of the files")
        Listener(self._progress).run(self._core.images, os.fsencode(name))

    @property
    def result(self) -> ImageResult:
        """The images as they are now."""
        if self._result is None:
            self._result = as_result(Listener(self._progress).run(self._core.images, b""))
        return self._result

    @property
    def history(self) -> list[Cycle]:
        """The major cycles of the first plane so far."""
        return [Cycle(*record) for record in self._core.progress()[0]]

    @property
    def stop_reason(self) -> Optional[str]:
        """As in the report, or None while there is more to do."""
        return self._core.progress()[1] or None

    def _repr_png_(self) -> Optional[bytes]:
        return self.result._repr_png_()


def clean(dirty: ArrayLike, psf: ArrayLike, *, mask: Optional[ArrayLike] = None,
          progress: Progress = None, **options: Any) -> CleanResult:
    """Deconvolve an image. Both arrays are divided by the PSF's value at [ny//2, nx//2].

    With a PSF twice the image's size the residual is exact. Components go only where `mask` is not
    zero. The options are the cleaning ones of `image`, such as niter, gain, threshold,
    auto_threshold and multiscale, and gridder, device and threads.
    """
    dirty = contiguous("dirty", dirty, np.float32, (None, None))
    psf = contiguous("psf", psf, np.float32, (None, None))
    return CleanResult(*Listener(progress).run(_core.clean, dirty, psf,
                                               mask_pixels(mask, dirty.shape), as_flags(options)))
