"""The headline figures: uvsplat beside WSClean at two settings, and beside ducc0."""

import sys
from pathlib import Path
from typing import NamedTuple, Optional

import numpy as np
from astropy.io import fits

import arrays
from commands import (EQUAL_ACCURACY, our_command, read_report, residual_ratio, stage_times,
                      wsclean_command)
from direct_sum import DirectSum
from workloads import Run, Workload, alternate, measure, table

HEADINGS = ["Job", "Workload", "uvsplat", "Peer", "Speed-up", "Our error", "Its error"]
STAGE_HEADINGS = ["Job", "Workload", "Seconds by stage"]

DIRTY = "Dirty on `cpu`, against WSClean at equal accuracy"
CLEAN = "Clean on `cpu`, against WSClean at equal accuracy"
QUICKEST = "Dirty on `cpu`, against WSClean's quickest setting"
ADJOINT = "Adjoint, against ducc0"
RASTER = "Dirty on `raster`, against WSClean at equal accuracy"
ORDER = (DIRTY, CLEAN, QUICKEST, ADJOINT, RASTER)


class Repeats(NamedTuple):
    runs: int
    cleans: Optional[int]  # If given, the cleans have no run to warm up.


class Result(NamedTuple):
    run: Run
    error: float
    stages: str = ""


class Row(NamedTuple):
    job: str
    workload: str
    ours: Result
    peer: Result

    def cells(self) -> list[str]:
        return [self.job, f"`{self.workload}`", str(self.ours.run), str(self.peer.run),
                f"{self.peer.run.seconds / self.ours.run.seconds:.2f}",
                *(f"{result.error:.1e}".replace("e-0", "e-") for result in (self.ours, self.peer))]


def time_dirty(data: Path, workload: Workload, programs: list[str], repeats: int,
               scratch: Path) -> dict[str, Run]:
    """All take turns, so that one peer's runs serve every row. Each has a folder of its name."""
    settings = {"equal": EQUAL_ACCURACY,
                "quickest": () if workload.name == "narrow" else ("-use-wgridder",)}
    commands = []
    for name in programs:
        folder = scratch / name
        folder.mkdir(exist_ok=True)
        commands.append(wsclean_command(data, workload, "dirty", folder, settings[name])
                        if name in settings else our_command(data, workload, "dirty", name, folder))
    alternate(commands, 1)
    return dict(zip(programs, alternate(commands, repeats)))


def dirty_image(folder: Path) -> arrays.Array:
    return np.asarray(fits.getdata(next(folder.glob("*-dirty.fits"))))


def time_clean(data: Path, workload: Workload, peer_error: float, repeats: Repeats,
               scratch: Path) -> tuple[Result, Result]:
    """Our error is that of the dirty image with these weights. WSClean's weights are its own, so
    its error is that of the naturally weighted one."""
    ours = our_command(data, workload, "clean", "cpu", scratch)
    peer = wsclean_command(data, workload, "clean", scratch)
    measure([*ours, "--verify", *(["--niter", "0"] if repeats.cleans else [])])
    error = read_report(scratch)["verify"]["error"]
    if not repeats.cleans:
        measure(peer)
    our_run, peer_run = alternate([ours, peer], repeats.cleans or repeats.runs)
    cycles = read_report(scratch)["clean"]["major_cycles"]
    stages = (f"{stage_times(scratch)}; {cycles} major cycles, to a residual rms of "
              f"{residual_ratio('clean', scratch):.2f} of WSClean's")
    return Result(our_run, error, stages), Result(peer_run, peer_error)


def rows(data: Path, workload: Workload, ducc_python: Optional[str], repeats: Repeats,
         scratch: Path) -> list[Row]:
    found = []

    def add(job: str, ours: Result, peer: Result) -> None:
        found.append(Row(job, workload.name, ours, peer))
        print(" | ".join(found[-1].cells()), file=sys.stderr, flush=True)

    is_survey = workload.name == "survey"
    programs = ["cpu", "quickest"] if is_survey else ["cpu", "equal", "raster", "quickest"]
    runs = time_dirty(data, workload, programs, repeats.runs, scratch)
    samples = arrays.read(data, "as observed")
    truth = DirectSum(samples, workload, dirty_image(scratch / "cpu"))
    dirty = {name: Result(run, truth.error(dirty_image(scratch / name)),
                          stage_times(scratch / name) if name in ("cpu", "raster") else "")
             for name, run in runs.items()}
    if is_survey:
        add(QUICKEST, dirty["cpu"], dirty["quickest"])
        return found
    add(DIRTY, dirty["cpu"], dirty["equal"])
    add(QUICKEST, dirty["cpu"]._replace(stages=""), dirty["quickest"])
    add(RASTER, dirty["raster"], dirty["equal"])
    if ducc_python:
        seconds = arrays.time_operators(samples, workload, ducc_python, repeats.runs, scratch,
                                        peer_forward=False)
        add(ADJOINT, *(Result(Run(taken, 0), truth.error(np.fromfile(scratch / name, np.float32)))
                       for taken, name in zip(seconds[::2], ("image", "peer-image"))))
    add(CLEAN, *time_clean(data, workload, dirty["equal"].error, repeats, scratch))
    return found


def tables(found: list[Row]) -> str:
    found = sorted(found, key=lambda row: ORDER.index(row.job))
    stages = [[row.job.split(",")[0], f"`{row.workload}`", row.ours.stages]
              for row in found if row.ours.stages]
    return f"{table(HEADINGS, [row.cells() for row in found])}\n{table(STAGE_HEADINGS, stages)}"
