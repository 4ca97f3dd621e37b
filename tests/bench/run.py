"""Time uvsplat beside WSClean, ducc0, FINUFFT and BART, and print Markdown tables."""

import argparse
import tempfile
from pathlib import Path

import arrays
import calibration
import commands
import correlate
import counts
import cubes
import facets
import fields
import large
import nufft
import ratios
import search
from workloads import WORKLOADS, Workload, simulate, table

DEFAULT_PARTS = ("ratios", "counts", "calibration", "cubes", "multiscale", "polarisation",
                 "fields", "scaling", "ducc", "nufft", "large", "correlate", "search")
# The first two time one --gridder, and `ratios` has their rows for the usual ones. For the last,
# WSClean takes longer than all the others together.
PARTS = (*DEFAULT_PARTS, "dirty", "clean", "facets")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=DEFAULT_PARTS)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--layouts", nargs="+", choices=arrays.LAYOUTS, default=arrays.LAYOUTS)
    parser.add_argument("--gridder", default="cpu",
                        help="for dirty, clean, multiscale, fields and scaling")
    parser.add_argument("--repeats", type=int, default=3, help="timed runs, after one to warm up")
    parser.add_argument("--clean-repeats", type=int, metavar="N",
                        help="time each clean of `ratios` only so often, with no run to warm up")
    parser.add_argument("--data", type=Path,
                        help="a folder with narrow.ms and wide.ms, in place of simulating them")
    parser.add_argument("--ducc", metavar="PYTHON", help="an interpreter that can import ducc0")
    parser.add_argument("--finufft", metavar="PYTHON", help="one that can import finufft")
    return parser.parse_args()


def run(arguments: argparse.Namespace, scratch: Path) -> None:
    def data_of(workload: Workload) -> Path:
        return simulate(workload, (arguments.data or scratch) / f"{workload.preset}.ms")

    if {"ratios", "ducc"} & set(arguments.parts) and not arguments.ducc:
        print("ducc0 is not timed: give --ducc, or install micromamba for ./dev bench to use.\n")
    if "ratios" in arguments.parts:
        chosen = [WORKLOADS[name] for name in arguments.workloads]
        repeats = ratios.Repeats(arguments.repeats, arguments.clean_repeats)
        print(ratios.tables([row for workload in chosen
                             for row in ratios.rows(data_of(workload), workload, arguments.ducc,
                                                    repeats, scratch)]), flush=True)
    narrow = WORKLOADS["narrow"]
    for part in counts, calibration:
        if part.__name__ in arguments.parts:
            print(table(part.HEADINGS,
                        part.rows(data_of(narrow), narrow, arguments.repeats, scratch)), flush=True)
    if "cubes" in arguments.parts:
        print(table(cubes.HEADINGS, cubes.rows(arguments.repeats, scratch)), flush=True)
    if "facets" in arguments.parts:
        wide = WORKLOADS["wide"]
        print(table(facets.HEADINGS, facets.rows(data_of(wide), wide, scratch)), flush=True)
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
    workloads = [WORKLOADS[name] for name in arguments.workloads if name != "survey"]
    jobs = [job for job in commands.JOBS if job in arguments.parts]
    if jobs:
        print(table(commands.WSCLEAN_HEADINGS, [
            commands.beside_wsclean(data_of(workload), workload, job, arguments.gridder,
                                    arguments.repeats, scratch)
            for job in jobs for workload in workloads
            if job != "multiscale" or workload.name == "narrow"]), flush=True)
    if "polarisation" in arguments.parts:
        print(table(commands.POLARISATION_HEADINGS, [
            commands.polarisation(narrow, job, arguments.repeats, scratch)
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
            arrays.beside_ducc(data_of(workload), workload, layout, arguments.ducc,
                               arguments.repeats, scratch)
            for layout in arguments.layouts for workload in workloads]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        run(parse_arguments(), Path(folder))
