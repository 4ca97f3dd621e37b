"""Antenna gains in memory."""

import pathlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import _core
from ._arrays import Array
from ._options import Path, as_paths


@dataclass(frozen=True, eq=False)
class Gains:
    """What a calibration has solved for. Pass it as `gains` to divide the data by it.

    `values` is indexed [time, frequency, antenna, hand], is NaN where there is no solution, and
    cannot be changed. `times` are Modified Julian Dates in seconds, and `frequencies` are in hertz.
    """

    antennas: list[str]
    times: Array = field(repr=False)
    frequencies: Array = field(repr=False)
    values: Array = field(repr=False)
    report: dict[str, Any] = field(repr=False)
    _h5parm: bytes = field(repr=False)
    _picture: bytes = field(repr=False)

    def write(self, path: Path) -> None:
        """Write the H5parm file that the option `gains` of the commands reads."""
        pathlib.Path(path).write_bytes(self._h5parm)

    def _repr_png_(self) -> bytes:
        return self._picture


def load_gains(prefix: str, report: dict[str, Any]) -> Gains:
    h5parm, picture = (pathlib.Path(f"{prefix}-gains.{kind}") for kind in ("h5", "png"))
    times, frequencies, antennas, amplitudes, phases = _core.read_gains(*as_paths(h5parm))
    values = amplitudes * np.exp(1j * np.nan_to_num(phases))
    values.flags.writeable = False
    return Gains(antennas, np.array(times), np.array(frequencies), values, report,
                 h5parm.read_bytes(), picture.read_bytes())
