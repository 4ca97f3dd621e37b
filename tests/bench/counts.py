"""What the host does for the GPU path, from the report. None of it depends on a device's speed."""

import statistics
from pathlib import Path
from typing import Any

from commands import our_command, read_report
from workloads import Workload, measure

HEADINGS = ["Count", "Value"]
# A software driver then takes the path of a GPU.
AS_GPU = ["env", "UVSPLAT_AS_GPU=1"]
COMPONENTS = 1000


def report_of(data: Path, workload: Workload, job: str, gridder: str, scratch: Path,
              options: str = "") -> Any:
    measure([*AS_GPU, *our_command(data, workload, job, gridder, scratch), *options.split()])
    return read_report(scratch)


def dirty_rows(data: Path, workload: Workload, repeats: int, scratch: Path) -> list[list[str]]:
    rounds = [[report_of(data, workload, "dirty", gridder, scratch)["work"]
               for gridder in ("raster", "cpu")] for _ in range(1 + repeats)][1:]
    raster, cpu = (statistics.median(
        sum(stage["host_seconds"] for name, stage in work["stages"].items()
            if name not in ("read", "write")) for work in runs) for runs in zip(*rounds))
    last = rounds[-1][0]
    stages = ", ".join(f"{name} {stage['host_seconds']:.3f}"
                       for name, stage in last["stages"].items())
    return [[f"Host CPU time for `{workload.name}` dirty on `raster`, without the device, reading"
             " and writing", f"{raster:.2f} s, which is {raster / cpu:.2f} of the {cpu:.2f} s that"
             " `cpu` takes"],
            ["Its host seconds by stage", stages],
            ["Its uploads and submissions",
             f"{last['total']['uploaded_bytes'] / 1e6:.1f} MB and {last['total']['submissions']}"]]


def major_cycle_rows(data: Path, workload: Workload, scratch: Path) -> list[list[str]]:
    report = report_of(data, workload, "clean", "raster", scratch, "--nmiter 3")
    later = report["work"]["major_cycles"][1:]
    most = {key: max(cycle[key] for cycle in later) for key in later[0]}
    return [["Allocations and full waits in a major cycle after the first",
             f"{most['allocations']} and {most['full_waits']}"],
            ["Its uploads and submissions",
             f"{most['uploaded_bytes'] / 1e3:.1f} kB and {most['submissions']}"]]


def multiscale_rows(data: Path, workload: Workload, scratch: Path) -> list[list[str]]:
    """The first components also pay for the working images, so a longer run tells the two apart."""
    found = []
    before = {"components": 0, "allocations": 0, "dispatches": 0}
    for runs, which in enumerate(("first", "next"), 1):
        report = report_of(data, workload, "clean", "raster", scratch, "--multiscale --mgain 1"
                           f" --nmiter 1 --auto-threshold 0 --niter {runs * COMPONENTS}")
        after = {**report["work"]["stages"]["minor cycles"], **report["clean"]}
        added = {key: after[key] - before[key] for key in before}
        before = {key: after[key] for key in before}
        found.append([f"Allocations and dispatches for the {which} {added['components']:,}"
                      " multi-scale components",
                      f"{added['allocations']:,} and {added['dispatches']:,}"])
    return found


def rows(data: Path, workload: Workload, repeats: int, scratch: Path) -> list[list[str]]:
    return [*dirty_rows(data, workload, repeats, scratch),
            *major_cycle_rows(data, workload, scratch), *multiscale_rows(data, workload, scratch)]
