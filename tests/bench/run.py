"""Time uvsplat beside WSClean, ducc0, FINUFFT and BART, and print Markdown tables."""

import argparse
import tempfile
from pathlib import Path

import arrays
import commands
import correlate
import fields
import large
import nufft
import search
from workloads import WORKLOADS, simulate, table

PARTS = ("dirty", "clean", "multiscale", "polarisation", "fields", "scaling", "ducc", "nufft",
         "large", "correlate", "search")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--layouts", nargs="+", choices=arrays.LAYOUTS, default=arrays.LAYOUTS)
    parser.add_argument("--gridder", default="cpu", help="for the whole commands")
    parser.add_argument("--repeats", type=int, default=3, help="timed runs, after one to warm up")
    parser.add_argument("--data", type=Path,
                        help="a folder with narrow.ms and wide.ms, in place of simulating them")
    parser.add_argument("--ducc", metavar="PYTHON", help="an interpreter that can import ducc0")
    parser.add_argument("--finufft", metavar="PYTHON", help="one that can import finufft")
    return parser.parse_args()


def run(arguments: argparse.Namespace, scratch: Path) -> None:
    if "nufft" in arguments.parts:
        print(table(nufft.HEADINGS, [
            row for case in nufft.CASES
            for row in nufft.beside_peers(case, arguments.finufft, arguments.repeats, scratch)]),
            flush=True)
    if "correlate" in arguments.parts:
        print(table(correlate.HEADINGS, [correlate.row(backend, arguments.repeats, scratch)
                                         for backend in ("cpu", "vulkan")]), flush=True)
    if "search" in arguments.parts:
        print(table(search.SPEED_HEADINGS, [
            search.speed(gridder, arguments.repeats) for gridder in ("cpu", "raster")]))
        print(table(search.MEMORY_HEADINGS, [
            search.memory(times, scratch) for times in (400, 4000)]), flush=True)
    workloads = [WORKLOADS[name] for name in arguments.workloads]
    data = {workload: simulate(workload, (arguments.data or scratch) / f"{workload.name}.ms")
            for workload in workloads if set(arguments.parts) & {*commands.JOBS, "ducc"}}
    jobs = [job for job in commands.JOBS if job in arguments.parts]
    if jobs:
        print(table(commands.WSCLEAN_HEADINGS, [
            commands.beside_wsclean(data[workload], workload, job, arguments.gridder,
                                    arguments.repeats, scratch)
            for job in jobs for workload in workloads
            if job != "multiscale" or workload.name == "narrow"]), flush=True)
    if "polarisation" in arguments.parts:
        print(table(commands.POLARISATION_HEADINGS, [
            commands.polarisation(WORKLOADS["narrow"], job, arguments.repeats, scratch)
            for job in ("", "--make-psf")]), flush=True)
    if "fields" in arguments.parts:
        print(table(fields.HEADINGS, fields.rows(arguments.gridder, arguments.repeats, scratch)),
              flush=True)
    if "large" in arguments.parts:
        print(table(large.HEADINGS, large.rows(arguments.repeats, arguments.data or scratch,
                                               scratch)), flush=True)
    if "scaling" in arguments.parts:
        print(table(commands.SCALING_HEADINGS, [
            commands.scaling(workload, arguments.gridder, arguments.repeats, scratch)
            for workload in workloads]), flush=True)
    if "ducc" in arguments.parts and arguments.ducc:
        print(table(arrays.HEADINGS, [
            arrays.beside_ducc(data[workload], workload, layout, arguments.ducc, arguments.repeats,
                               scratch)
            for layout in arguments.layouts for workload in workloads]))
    elif "ducc" in arguments.parts:
        print("ducc0 was not timed: give --ducc, or install micromamba for ./dev bench to use.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        run(parse_arguments(), Path(folder))
