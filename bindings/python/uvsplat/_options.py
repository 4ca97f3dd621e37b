"""Python's values as the text of the commands' options."""

import numbers
import os
import sys
from typing import Any, Optional, Sequence, Union

import numpy as np

from . import _core
from ._listener import Listener

Path = Union[str, "os.PathLike[str]"]
Paths = Union[Path, Sequence[Path]]
ANGLES = {"scale", "taper_gaussian", "beam_size", "beam_shape", "shift", "beam_rotation_step",
          "horizon_mask"}
LENGTHS = {"minuvw_m", "maxuvw_m", "dish_diameter", "dish_blockage"}
COMMA_LISTS = {"field", "pol", "link_polarizations"}
# A quantity in one of these keeps its digits. Any other takes the first that suits it.
UNITS = ["rad", "deg", "arcmin", "arcsec", "mas", "uas", "Jy", "mJy", "uJy", "Hz", "kHz", "MHz",
         "GHz", "m/s", "km/s", "s"]


def is_path(value: object) -> bool:
    return isinstance(value, (str, bytes, os.PathLike))


def as_paths(path: Paths) -> list[bytes]:
    paths = path if isinstance(path, (list, tuple)) else [path]
    if not all(map(is_path, paths)):
        raise TypeError("path must name a data set, or be a list of such names")
    return list(map(os.fsencode, paths))


def quantity_text(name: str, value: Any) -> str:
    if value.unit.is_equivalent("Jy/beam"):
        value = value * sys.modules["astropy.units"].beam
    if value.unit.is_equivalent("byte"):
        return f"{value.to_value('Mbyte')}MB"
    if value.unit.is_equivalent("m" if name in LENGTHS else ""):
        return f"{value.to_value('m' if name in LENGTHS else '')}"
    for unit in sorted(UNITS, key=lambda unit: bool(value.unit != unit)):
        if value.unit.is_equivalent(unit):
            return f"{value.to_value(unit)}{unit}"
    raise _core.UsageError(f"{name} cannot be given in {value.unit}; convert it")


def as_words(name: str, value: Any) -> bytes:
    if is_path(value):
        return os.fsencode(value)
    if hasattr(value, "unit") and np.ndim(value) == 0:
        return quantity_text(name, value).encode()
    if isinstance(value, numbers.Real):
        return f"{value}{'rad' if name in ANGLES else ''}".encode()
    if isinstance(value, (list, tuple, range, np.ndarray)):
        return (b"," if name in COMMA_LISTS else b" ").join(as_words(name, item) for item in value)
    raise TypeError(f"{name} must be text, a number or a list, not {type(value).__name__}")


def astropy_frame(frame: str, equinox: Optional[float]) -> Any:
    from astropy import coordinates
    if frame == "ICRS":
        return coordinates.ICRS()
    if frame == "FK5":
        return coordinates.FK5(equinox=f"J{equinox}")
    if frame in ("FK4", "FK4-NO-E"):
        return (coordinates.FK4 if frame == "FK4" else coordinates.FK4NoETerms)(
            equinox=f"B{equinox}")
    raise _core.UsageError(f"the data's frame is {frame}; give the position in it as two angles")


def in_frame_of_data(position: Any, path: bytes, field: object) -> tuple[float, float]:
    """A SkyCoord's angles in the frame of the field. ICRS and J2000 count as one."""
    if not position.isscalar:
        raise _core.UsageError("shift must be one position, not an array of them")
    fields = [each for each in Listener(False).run(_core.describe, path)["fields"] if each[2]]
    chosen = [each for each in fields if str(field) in (str(each[0]), each[1])] or fields
    frame = astropy_frame(*(chosen[0][2][2:] if chosen else ("ICRS", None)))
    modern = [astropy_frame("ICRS", None), astropy_frame("FK5", 2000)]
    if any(map(frame.is_equivalent_frame, modern)):
        frame = next(filter(position.frame.is_equivalent_frame, modern), frame)
    angles = position.transform_to(frame, merge_attributes=False).spherical
    return float(angles.lon.rad), float(angles.lat.rad)


def as_flags(options: dict[str, Any], paths: Sequence[bytes] = ()) -> dict[str, bytes]:
    flags = {}
    for name, value in options.items():
        flag = name.rstrip("_").replace("_", "-")
        if name == "shift" and hasattr(value, "transform_to") and paths:
            value = in_frame_of_data(value, paths[0], options.get("field"))
        if isinstance(value, (bool, np.bool_)):
            flags[flag] = b"true" if value else b"false"
        elif value is not None:
            flags[flag] = as_words(name, value)
    return flags
