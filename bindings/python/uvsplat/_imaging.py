"""Whole images from files, and CLEAN on arrays."""

import json
import logging
import numbers
import os
import warnings
from dataclasses import dataclass, field
from typing import Any, Callable, Optional, Sequence, TypeVar, Union

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array, contiguous

Path = Union[str, "os.PathLike[str]"]
Progress = Callable[[str, float], object]
Result = TypeVar("Result")
ANGLES = {"scale", "taper_gaussian", "beam_size", "beam_shape", "shift", "beam_rotation_step"}


def as_words(name: str, value: Any) -> bytes:
    if isinstance(value, (str, bytes, os.PathLike)):
        return os.fsencode(value)
    if isinstance(value, numbers.Real) or hasattr(value, "unit") and np.ndim(value) == 0:
        is_bare_angle = name in ANGLES and not hasattr(value, "unit")
        return f"{value}{'rad' if is_bare_angle else ''}".replace(" ", "").encode()
    if isinstance(value, (list, tuple, range, np.ndarray)):
        between = b"," if name in ("field", "pol") else b" "
        return between.join(as_words(name, item) for item in value)
    raise TypeError(f"{name} must be text, a number or a list, not {type(value).__name__}")


def as_flags(options: dict[str, Any]) -> dict[str, bytes]:
    flags = {}
    for name, value in options.items():
        flag = name.rstrip("_").replace("_", "-")
        if isinstance(value, (bool, np.bool_)):
            flags[flag] = b"true" if value else b"false"
        elif value is not None:
            flags[flag] = as_words(name, value)
    return flags


class Listener:
    """Hears a run on its worker threads, and keeps what belongs on the caller's."""

    def __init__(self, progress: Optional[Progress]) -> None:
        if progress is not None and not callable(progress):
            raise TypeError("progress must be a function of a task's name and a fraction")
        self.callback = progress
        self.raised: Optional[BaseException] = None
        self.warnings: list[str] = []

    def progress(self, task: str, fraction: float) -> bool:
        try:
            if self.callback and not self.raised:
                self.callback(task, fraction)
        except BaseException as error:
            self.raised = error
        return self.raised is None

    def notice(self, message: bytes) -> None:
        logging.getLogger("uvsplat").info(os.fsdecode(message))

    def warning(self, message: bytes) -> None:
        self.warnings.append(os.fsdecode(message))

    def run(self, work: Callable[..., Result], *arguments: Any) -> Result:
        try:
            result = work(*arguments, self)
        except RuntimeError:
            if not self.raised:
                raise
        if self.raised:
            raise self.raised
        for message in self.warnings:
            warnings.warn(message, stacklevel=3)
        return result


def parse_cards(cards: str) -> dict[str, Any]:
    header = {}
    for card in (cards[start:start + 80] for start in range(0, len(cards), 80)):
        value = card[10:].strip()
        if card[8:10] == "= ":
            header[card[:8].strip()] = (value[1:value.rindex("'")].replace("''", "'").rstrip()
                                        if value.startswith("'")
                                        else json.loads(value.split()[0].replace("T", "true")))
    return header


@dataclass(frozen=True, eq=False)
class ImagePlane:
    """What one FITS file of `uvsplat image` holds. `channel` is None for the mean of several."""

    kind: str
    polarisation: str
    channel: Optional[int]
    interval: int
    term: int
    data: Array = field(repr=False)
    _cards: str = field(repr=False)

    @property
    def header(self) -> Any:
        """For the two axes of `data`: an astropy Header, or without astropy a dict."""
        try:
            from astropy.io import fits
        except ImportError:
            return parse_cards(self._cards)
        return fits.Header.fromstring(self._cards)


@dataclass(frozen=True, eq=False)
class ImageResult:
    """All the `planes` of a run, and its `report`.

    The arrays below are those of the first polarisation, interval and term over the whole band,
    indexed [y, x]. Those that the run did not make are None.
    """

    planes: list[ImagePlane]
    report: dict[str, Any] = field(repr=False)

    def _first(self, *kinds: str) -> Optional[ImagePlane]:
        found = [plane for plane in self.planes if plane.kind in kinds]
        found.sort(key=lambda plane: (kinds.index(plane.kind), plane.channel is not None))
        return found[0] if found else None

    def _data(self, *kinds: str) -> Optional[Array]:
        plane = self._first(*kinds)
        return plane.data if plane else None

    @property
    def header(self) -> Any:
        """That of `image`."""
        plane = self._first("image", "dirty")
        return plane.header if plane else None

    @property
    def image(self) -> Optional[Array]:
        """The restored image, or without cleaning the dirty one."""
        return self._data("image", "dirty")

    @property
    def dirty(self) -> Optional[Array]:
        """The image before cleaning."""
        return self._data("dirty")

    @property
    def psf(self) -> Optional[Array]:
        """The response to a point source."""
        return self._data("psf")

    @property
    def model(self) -> Optional[Array]:
        """The components, in Jy a pixel."""
        return self._data("model")

    @property
    def residual(self) -> Optional[Array]:
        """What cleaning has left."""
        return self._data("residual")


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


def image(path: Union[Path, Sequence[Path]], *, progress: Optional[Progress] = None,
          **options: Any) -> ImageResult:
    """Image Measurement Sets or UVFITS files, as `uvsplat image` does.

    The options are that command's, with underscores: size=512, scale="0.2mas",
    weight=("briggs", 0), multiscale=True. A bare angle is in radians. Files are written only if
    `name` is given. `progress(task, fraction)` may raise to stop the run.
    """
    paths = path if isinstance(path, (list, tuple)) else [path]
    if not all(isinstance(each, (str, bytes, os.PathLike)) for each in paths):
        raise TypeError("path must name a data set, or be a list of such names")
    planes, report = Listener(progress).run(_core.image, list(map(os.fsencode, paths)),
                                            as_flags(options))
    return ImageResult(
        [ImagePlane(kind, product, None if channel < 0 else channel, interval, term, data, cards)
         for kind, product, channel, interval, term, data, cards in planes], json.loads(report))


def clean(dirty: ArrayLike, psf: ArrayLike, *, mask: Optional[ArrayLike] = None,
          progress: Optional[Progress] = None, **options: Any) -> CleanResult:
    """Deconvolve an image. Both arrays are divided by the PSF's value at [ny//2, nx//2].

    With a PSF twice the image's size the residual is exact. Components go only where `mask` is not
    zero. The options are the cleaning ones of `image`, such as niter, gain, threshold,
    auto_threshold and multiscale, and gridder, device and threads.
    """
    dirty = contiguous("dirty", dirty, np.float32, (None, None))
    psf = contiguous("psf", psf, np.float32, (None, None))
    allowed = (np.empty((0, 0), bool) if mask is None
               else contiguous("mask", mask, bool, dirty.shape))
    return CleanResult(*Listener(progress).run(_core.clean, dirty, psf, allowed.astype(np.float32),
                                               as_flags(options)))
