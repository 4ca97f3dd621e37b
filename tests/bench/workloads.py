"""The benchmark's data sets, and how a command is timed."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple, Sequence

PROGRAMS = Path(__file__).resolve().parents[2] / "build" / "bin"
UVSPLAT = str(PROGRAMS / "uvsplat")
THREADS = len(os.sched_getaffinity(0))


class Workload(NamedTuple):
    name: str
    size: int
    scale_arcsec: float
    times: int


WORKLOADS = {"narrow": Workload("narrow", 2048, 0.08, 360), "wide": Workload("wide", 4096, 1.5, 64)}


class Run(NamedTuple):
    seconds: float
    megabytes: float


def measure(command: Sequence[str]) -> Run:
    start = time.perf_counter()
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdout=log, stderr=log,
                                   env={**os.environ, "OPENBLAS_NUM_THREADS": "1"})
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            log.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{log.read().decode(errors='replace')}")
    return Run(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)


def alternate(commands: Sequence[Sequence[str]], repeats: int) -> list[Run]:
    """Each command's median time and peak memory, from runs in turn."""
    rounds = [[measure(command) for command in commands] for _ in range(repeats)]
    return [Run(statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs))
            for runs in zip(*rounds)]


def simulate(workload: Workload, path: Path, longer: int = 1, options: Sequence[str] = ()) -> Path:
    if not path.exists():
        measure([UVSPLAT, "simulate", str(path), "--preset", workload.name,
                 "--times", str(workload.times * longer), *options])
    return path


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)
