"""Time whole commands of uvsplat and WSClean side by side, and print a Markdown table."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from astropy.io import fits

UVSPLAT = str(Path(__file__).resolve().parents[2] / "build" / "bin" / "uvsplat")
IMAGES = {"narrow": ("2048", "0.08asec"), "wide": ("4096", "1.5asec")}
JOBS = {"dirty": "weight natural niter 0",
        "clean": "weight briggs 0 niter 50000 mgain 0.8 auto-threshold 5"}
OPTION_NAMES = {"weight", "niter", "mgain", "auto-threshold", "size", "scale", "name"}
# WSClean's defaults are less exact than 1e-4.
WSCLEAN = "wsclean -use-wgridder -no-small-inversion -no-update-model-required".split()


class Run(NamedTuple):
    seconds: float
    megabytes: float


def measure(command: list[str]) -> Run:
    start = time.perf_counter()
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdout=log, stderr=log,
                                   env={**os.environ, "OPENBLAS_NUM_THREADS": "1"})
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            log.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{log.read().decode(errors='replace')}")
    return Run(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)


def options(dashes: str, workload: str, job: str, name: Path) -> list[str]:
    size, scale = IMAGES[workload]
    words = [*JOBS[job].split(), "size", size, size, "scale", scale, "name", str(name)]
    return [dashes + word if word in OPTION_NAMES else word for word in words]


def median(runs: list[Run]) -> Run:
    return Run(statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs))


def compare(data: Path, workload: str, job: str, repeats: int, scratch: Path) -> str:
    report = scratch / "report.json"
    ours = [UVSPLAT, "image", str(data), "--gridder", "raster", "--report", str(report),
            *options("--", workload, job, scratch / "ours")]
    peer = [*WSCLEAN, "-j", str(len(os.sched_getaffinity(0))), "-temp-dir", str(scratch),
            *options("-", workload, job, scratch / "peer"), str(data)]
    measure([*ours, "--verify"])
    quality = f"error {json.loads(report.read_text())['verify']['error']:.0e}"
    measure(peer)
    pairs = [(measure(ours), measure(peer)) for _ in range(repeats)]
    our_run, peer_run = (median([pair[side] for pair in pairs]) for side in (0, 1))
    if job == "clean":
        rms = [fits.getdata(scratch / f"{who}-residual.fits").std() for who in ("ours", "peer")]
        quality += f", residual rms {rms[0] / rms[1]:.2f} of WSClean's"
    stages = json.loads(report.read_text())["seconds"]
    print(f"{workload} {job}:", ", ".join(f"{name} {s:.2f} s" for name, s in stages.items()),
          file=sys.stderr)
    return (f"| `{workload}`, {job} | {our_run.seconds:.1f} s, {our_run.megabytes:.0f} MB "
            f"| {peer_run.seconds:.1f} s, {peer_run.megabytes:.0f} MB "
            f"| {our_run.seconds / peer_run.seconds:.2f} | {quality} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=IMAGES, default=list(IMAGES))
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=["dirty"])
    parser.add_argument("--repeats", type=int, default=3, help="timed runs, after one to warm up")
    parser.add_argument("--data", type=Path,
                        help="a folder with narrow.ms and wide.ms, in place of simulating them")
    arguments = parser.parse_args()
    rows = ["| Job | uvsplat | WSClean | Time against WSClean's | Quality |", "|---" * 5 + "|"]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for workload in arguments.workloads:
            data = (arguments.data or scratch) / f"{workload}.ms"
            if not arguments.data:
                measure([UVSPLAT, "simulate", str(data), "--preset", workload])
            rows += [compare(data, workload, job, arguments.repeats, scratch)
                     for job in arguments.jobs]
    print("\n".join(rows))


if __name__ == "__main__":
    main()
