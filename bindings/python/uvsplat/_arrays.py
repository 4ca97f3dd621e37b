"""Checks of arguments. Each error names its argument."""

import numbers
import operator
from typing import Any, Optional, Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._core import UsageError

Array = NDArray[Any]
Shape = Sequence[Optional[int]]


def in_unit(name: str, value: Any, unit: str) -> Any:
    """The numbers of an astropy quantity. Anything else stays as it is."""
    if not hasattr(value, "to_value"):
        return value
    if not value.unit.is_equivalent(unit):
        raise UsageError(f"{name} is in {value.unit}, which cannot be converted to {unit!r}")
    return value.to_value(unit)


def numeric(name: str, value: ArrayLike, *, real: bool) -> Array:
    if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):  # type: ignore
        raise TypeError(f"{name} has masked elements; fill them, or give them a weight of zero")
    if hasattr(value, "unit"):
        raise TypeError(f"{name} has a unit; give plain numbers, such as from its to_value()")
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise TypeError(f"{name} is not an array: {error}") from None
    if array.dtype.kind not in ("biuf" if real else "biufc"):
        kind = "real" if real else "complex"
        raise TypeError(f"{name} must hold {kind} numbers, not {array.dtype}")
    return array


def check_shape(name: str, array: Array, shape: Shape) -> None:
    """None in the shape allows any length."""
    if array.ndim != len(shape) or any(want not in (None, got)
                                       for want, got in zip(shape, array.shape)):
        wanted = ", ".join("any" if length is None else str(length) for length in shape)
        raise UsageError(f"{name} has the shape {array.shape}, and should have ({wanted})")


def contiguous(name: str, value: ArrayLike, dtype: DTypeLike, shape: Shape) -> Array:
    """The array itself if it has this type and C order, and otherwise a copy."""
    array = numeric(name, value, real=np.dtype(dtype).kind != "c")
    check_shape(name, array, shape)
    return np.require(array, dtype, ["C", "A"])


def is_single(array: Array) -> bool:
    return array.dtype.char in "efF"


def number(name: str, value: object) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a real number, not {type(value).__name__}")
    return float(value)


def integer(name: str, value: Any, least: int = 0) -> int:
    try:
        whole = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {type(value).__name__}") from None
    if not least <= whole < 2**31:
        raise UsageError(f"{name} must be from {least} to 2**31 - 1, not {whole}")
    return whole


def sides(name: str, value: Any, axes: Sequence[int]) -> tuple[int, ...]:
    if np.ndim(value) != 1 or len(value) not in axes:
        raise UsageError(f"{name} must have {' or '.join(map(str, axes))} sides, such as (64, 64)")
    return tuple(integer(name, side, least=1) for side in value)


def text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name} must be a string, not {type(value).__name__}")
    return value
