"""The benchmark's data sets, and how a command is timed."""

import math
import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple, Sequence

UVSPLAT = os.environ.get("UVSPLAT", str(Path(__file__).resolve().parents[2] / "build/bin/uvsplat"))
PROGRAMS = Path(UVSPLAT).parent
THREADS = len(os.sched_getaffinity(0))
# A process inherits its parent's peak of memory, so a small one must stand between.
MEASURE = ("import os, sys, time; start = time.perf_counter();"
           " child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ,"
           " file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)]); _, status, usage = os.wait4(child, 0);"
           " print(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6);"
           " sys.exit(status != 0)")


class Workload(NamedTuple):
    name: str
    size: int
    scale_arcsec: float
    times: int
    preset: str

    @property
    def scale_rad(self) -> float:
        return math.radians(self.scale_arcsec / 3600)


WORKLOADS = {"narrow": Workload("narrow", 2048, 0.08, 360, "narrow"),
             "wide": Workload("wide", 4096, 1.5, 64, "wide"),
             "survey": Workload("survey", 10240, 1.1, 64, "wide")}


class Run(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s" + (f", {self.megabytes:.0f} MB" if self.megabytes else "")


def measure(command: Sequence[str]) -> Run:
    result = subprocess.run([sys.executable, "-S", "-c", MEASURE, *command], capture_output=True,
                            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"})
    if result.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{result.stderr.decode(errors='replace')}")
    return Run(*map(float, result.stdout.split()))


def alternate(commands: Sequence[Sequence[str]], repeats: int) -> list[Run]:
    """Each command's median time and peak memory, from runs in turn."""
    rounds = [[measure(command) for command in commands] for _ in range(repeats)]
    return [Run(statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs))
            for runs in zip(*rounds)]


def simulate(workload: Workload, path: Path, longer: int = 1, options: Sequence[str] = ()) -> Path:
    if not path.exists():
        measure([UVSPLAT, "simulate", str(path), "--preset", workload.preset,
                 "--times", str(workload.times * longer), *options])
    return path


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)
