"""What a data set holds, and its visibilities as arrays."""

import os
from dataclasses import dataclass
from typing import Any, NamedTuple, Optional, Sequence

import numpy as np

from . import _core
from ._arrays import Array
from ._listener import Listener, Progress
from ._options import Path, Paths, as_paths, astropy_frame
from ._scratch import Scratch


class Direction(NamedTuple):
    """Right ascension and declination in radians, in a frame that FITS's RADESYS would name."""

    ra: float
    dec: float
    frame: str
    equinox: Optional[float]

    @property
    def skycoord(self) -> Any:
        """The same as an astropy SkyCoord."""
        from astropy.coordinates import SkyCoord
        return SkyCoord(self.ra, self.dec, unit="rad",
                        frame=astropy_frame(self.frame, self.equinox))


class Field(NamedTuple):
    """`centre` is None if the field cannot be imaged."""

    number: int
    name: str
    centre: Optional[Direction]
    rows: int


class Window(NamedTuple):
    """A spectral window. The frequencies are those of its outer channels' centres, in hertz."""

    number: int
    channels: int
    lowest_frequency: float
    highest_frequency: float
    bandwidth: float
    correlations: list[str]


@dataclass(frozen=True)
class DataInfo:
    """What `uvsplat info` prints. Times are Modified Julian Dates in seconds.

    `antennas` are names, by number. `samples`, `baselines` (the shortest and the longest, in
    wavelengths) and `suggested` (keywords for `image`) are of one field. If nothing can be imaged,
    `problem` says why.
    """

    format: str
    telescope: str
    rows: int
    antennas: list[str]
    start_time: float
    end_time: float
    time_steps: int
    fields: list[Field]
    windows: list[Window]
    columns: list[str]
    samples: int
    baselines: Optional[tuple[float, float]]
    suggested: dict[str, Any]
    problem: Optional[str]


@dataclass(frozen=True, eq=False, repr=False)
class Visibilities:
    """The rows of one field of one data set that share their channels and correlations.

    `vis`, `weight` and `flag` are indexed [row, channel, correlation]. `uvw` is in metres, `freq`
    and `width` are in hertz, and `time` is the Modified Julian Date in seconds. `window` is each
    channel's spectral window, and `row` each row's number in the file.
    """

    path: str
    field: int
    centre: Direction
    correlations: list[str]
    freq: Array
    width: Array
    window: Array
    uvw: Array
    time: Array
    antenna1: Array
    antenna2: Array
    row: Array
    vis: Array
    weight: Array
    flag: Array

    def __repr__(self) -> str:
        return (f"<uvsplat.Visibilities: field {self.field} of {self.path}, {len(self.row)} rows, "
                f"{len(self.freq)} channels, {' '.join(self.correlations)}>")


def as_visibilities(found: Sequence[Any], paths: Sequence[bytes]) -> list[Visibilities]:
    return [Visibilities(os.fsdecode(paths[number]), field, Direction(*centre), correlations,
                         *map(np.array, zip(*channels)), *arrays)
            for number, field, centre, correlations, channels, *arrays in found]


def info(path: Path, *, progress: Progress = None, **selection: Any) -> DataInfo:
    """Describe a data set. The options are those of `uvsplat info`."""
    paths = as_paths([path])
    with Scratch() as scratch:
        summary, problem, samples, baselines, (field, product, size, scale) = Listener(
            progress).run(_core.info, paths[0], scratch.flags(selection, paths))
    summary["fields"] = [Field(number, name, centre and Direction(*centre), rows)
                         for number, name, centre, rows in summary["fields"]]
    summary["windows"] = [Window(*window) for window in summary["windows"]]
    if problem:
        return DataInfo(**summary, samples=0, baselines=None, suggested={},
                        problem=os.fsdecode(problem))
    suggested: dict[str, Any] = {"size": size, "scale": scale}
    if field:
        suggested["field"] = field
    if product != "I":
        suggested["pol"] = product
    return DataInfo(**summary, samples=samples, baselines=baselines, suggested=suggested,
                    problem=None)


def read(path: Paths, *, progress: Progress = None, **selection: Any) -> list[Visibilities]:
    """The cross-correlations of one data set or several, without the rows that are flagged whole.

    The options are field, spws, channel_range, interval, data_column, gains, gains_tables and
    ignore_calibration_tables. Every format gives the signs and weights that imaging uses.
    """
    paths = as_paths(path)
    with Scratch() as scratch:
        return as_visibilities(
            Listener(progress).run(_core.read, paths, scratch.flags(selection, paths)), paths)
