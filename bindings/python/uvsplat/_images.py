"""Images in memory, with their headers."""

import json
import os
import secrets
from dataclasses import dataclass, field
from typing import Any, Optional

import numpy as np

from . import _core
from ._arrays import Array
from ._core import UsageError
from ._gains import Gains
from ._options import Path

LIGHT_SPEED_KM_S = 299792.458
UNIT_NAMES = {"JY/BEAM": "Jy/beam", "JY/PIXEL": "Jy/pixel"}


def parse_cards(cards: str) -> dict[str, Any]:
    header = {}
    for card in (cards[start:start + 80] for start in range(0, len(cards), 80)):
        value = card[10:].strip()
        if card[8:10] == "= ":
            header[card[:8].strip()] = (value[1:value.rindex("'")].replace("''", "'").rstrip()
                                        if value.startswith("'")
                                        else json.loads(value.split()[0].replace("T", "true")))
    return header


def as_header(cards: str) -> Any:
    try:
        from astropy.io import fits
    except ImportError:
        return parse_cards(cards)
    return fits.Header.fromstring(cards)


def with_numbers(cards: str, **numbers: Optional[float]) -> str:
    """The cards with other values. None leaves a card out."""
    changed = []
    for card in (cards[start:start + 80] for start in range(0, len(cards), 80)):
        key = card[:8].strip()
        if key not in numbers:
            changed.append(card)
        elif numbers[key] is not None:
            changed.append(f"{key:<8}= {repr(numbers[key]).upper():>20}".ljust(80))
    return "".join(changed)


def write_fits(path: Path, cards: str, data: Array) -> None:
    """The file appears whole or not at all."""
    unfinished = os.path.join(os.path.dirname(path), f".uvsplat-{secrets.token_hex(8)}.tmp")
    try:
        with open(unfinished, "xb") as file:
            file.write(cards.encode() + b" " * (-len(cards) % 2880))
            for rows in data:
                file.write(rows.astype(">f4").tobytes())
            file.write(bytes(-4 * data.size % 2880))
        os.replace(unfinished, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        if os.path.exists(unfinished):
            os.remove(unfinished)


def picture(cards: str, data: Array, title: str) -> bytes:
    header = parse_cards(cards)
    beam = [header[key] for key in ("BMAJ", "BMIN", "BPA")] if header.get("BMAJ") else None
    unit = UNIT_NAMES.get(header["BUNIT"], header["BUNIT"])
    return _core.preview(
        np.ascontiguousarray(data, np.float32), header["CDELT2"],
        (header["CRVAL1"], header["CRVAL2"], header["RADESYS"], header.get("EQUINOX")), beam,
        header["CRVAL3"], header.get("OBJECT", ""), title, unit, unit.startswith(("Jy", "K")))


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
    _file_cards: str = field(repr=False)

    @property
    def header(self) -> Any:
        """For the two axes of `data`: an astropy Header, or without astropy a dict."""
        return as_header(self._cards)

    def write(self, path: Path) -> None:
        """Write a FITS file with four axes, as the command does."""
        write_fits(path, self._file_cards, self.data)

    def _repr_png_(self) -> bytes:
        product = "" if self.polarisation == "I" else f" of {self.polarisation}"
        return picture(self._file_cards, self.data, self.kind + product)


@dataclass(frozen=True, eq=False)
class Cube:
    """The channels of one kind of image. `data` is indexed [channel, y, x]."""

    planes: list[ImagePlane] = field(repr=False)
    data: Array = field(repr=False)

    def __repr__(self) -> str:
        return f"<uvsplat.Cube: {self.planes[0].kind}, {self.data.shape}>"

    def _numbers(self, *keys: str) -> Array:
        headers = (parse_cards(plane._file_cards) for plane in self.planes)
        return np.array([[header.get(key, np.nan) for key in keys] for header in headers])

    @property
    def frequencies(self) -> Array:
        """Of the channels, in hertz."""
        return self._numbers("CRVAL3")[:, 0]

    @property
    def velocities(self) -> Array:
        """Radio velocities in km/s. They are NaN without a rest frequency."""
        hertz, rest = self._numbers("CRVAL3", "RESTFRQ").T
        return np.asarray(LIGHT_SPEED_KM_S * (1 - hertz / rest))

    @property
    def beams(self) -> Array:
        """Each channel's major axis, minor axis and position angle, in degrees."""
        return self._numbers("BMAJ", "BMIN", "BPA")

    @property
    def header(self) -> Any:
        """With a FREQ axis, and a STOKES axis of length 1. It has a beam if all channels share it.

        Channels that are not evenly spaced in frequency raise UsageError.
        """
        hertz = self.frequencies
        step = (hertz[-1] - hertz[0]) / max(len(hertz) - 1, 1)
        if np.abs(np.diff(hertz) - step).max(initial=0) > 1e-3 * abs(step):
            raise UsageError("the channels are not evenly spaced in frequency; use `frequencies`, "
                             "or have image() write the cube with name= and cube=True")
        changes: dict[str, Optional[float]] = {"NAXIS3": len(hertz)}
        if step:
            changes["CDELT3"] = float(step)
        if (self.beams != self.beams[0]).any():
            changes.update(BMAJ=None, BMIN=None, BPA=None)
        return as_header(with_numbers(self.planes[0]._file_cards, **changes))

    def _repr_png_(self) -> bytes:
        return picture(self.planes[len(self.planes) // 2]._file_cards, np.fmax.reduce(self.data),
                       f"peak of {len(self.planes)} channels")


@dataclass(frozen=True, eq=False)
class ImageResult:
    """All the `planes` of a run, its `report`, and the `gains` of any self-calibration.

    The arrays below are those of the first polarisation, interval and term over the whole band,
    indexed [y, x]. Those that the run did not make are None.
    """

    planes: list[ImagePlane]
    report: dict[str, Any] = field(repr=False)
    gains: Optional[Gains] = field(default=None, repr=False)

    def __repr__(self) -> str:
        kinds = ", ".join(dict.fromkeys(plane.kind for plane in self.planes))
        return f"<uvsplat.ImageResult: {len(self.planes)} planes of {kinds}>"

    def _matching(self, kind: str, polarisation: Optional[str], interval: int,
                  term: int) -> list[ImagePlane]:
        found = [plane for plane in self.planes
                 if (plane.kind, plane.interval, plane.term) == (kind, interval, term)]
        wanted = polarisation or (found[0].polarisation if found else "")
        found = [plane for plane in found if plane.polarisation == wanted.upper()]
        if not found:
            product = f" of {polarisation}" if polarisation else ""
            raise UsageError(f"this run made no such {kind!r} plane{product}; its `planes` lists "
                             "them all")
        return sorted(found, key=lambda plane: -1 if plane.channel is None else plane.channel)

    def _default_kind(self) -> str:
        return "image" if any(plane.kind == "image" for plane in self.planes) else "dirty"

    def plane(self, kind: Optional[str] = None, polarisation: Optional[str] = None, *,
              interval: int = 0, term: int = 0) -> ImagePlane:
        """The plane of the whole band, such as "residual" or "moment0". By default `image`."""
        return self._matching(kind or self._default_kind(), polarisation, interval, term)[0]

    def cube(self, kind: Optional[str] = None, polarisation: Optional[str] = None, *,
             interval: int = 0) -> Cube:
        """All the channels of one kind of plane, by default that of `image`."""
        planes = [plane for plane in self._matching(kind or self._default_kind(), polarisation,
                                                    interval, 0) if plane.channel is not None]
        if not planes:
            raise UsageError(f"{kind!r} has no channels; ask for it with plane()")
        return Cube(planes, np.stack([plane.data for plane in planes]))

    def _repr_png_(self) -> Optional[bytes]:
        plane = self._first("image", "dirty", "psf")
        return plane._repr_png_() if plane else None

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


def as_result(found: tuple[list[Any], str], gains: Optional[Gains] = None) -> ImageResult:
    planes, report = found
    return ImageResult([ImagePlane(kind, product, None if channel < 0 else channel, *rest)
                        for kind, product, channel, *rest in planes], json.loads(report), gains)
