"""Whole commands: beside WSClean, on one thread, and with ten times the samples."""

import json
from pathlib import Path
from typing import Any, Sequence

from astropy.io import fits

from workloads import THREADS, UVSPLAT, Workload, alternate, measure, simulate

JOBS = {"dirty": "weight natural niter 0",
        "clean": "weight briggs 0 niter 50000 mgain 0.8 auto-threshold 5"}
JOBS["multiscale"] = JOBS["clean"] + " multiscale channels-out 4 join-channels"
OPTION_NAMES = {"weight", "niter", "mgain", "auto-threshold", "size", "scale", "name", "multiscale",
                "channels-out", "join-channels"}
# WSClean's defaults are less exact than 1e-4.
EQUAL_ACCURACY = ("-use-wgridder", "-no-small-inversion")

WSCLEAN_HEADINGS = ["Job", "uvsplat", "WSClean", "Speed-up", "Quality", "Seconds by stage"]
POLARISATION_HEADINGS = ["Job", "IQUV", "Stokes I", "Cost", "Cost of gridding alone"]
SCALING_HEADINGS = ["Job", f"{THREADS} threads", "1 thread", "Gain", "10 × the samples", "Cost"]


def options(dashes: str, workload: Workload, job: str, name: Path) -> list[str]:
    size = str(workload.size)
    words = [*JOBS[job].split(), "size", size, size, "scale", f"{workload.scale_arcsec}asec",
             "name", str(name)]
    return [dashes + word if word in OPTION_NAMES else word for word in words]


def our_command(data: Path, workload: Workload, job: str, gridder: str, scratch: Path) -> list[str]:
    return [UVSPLAT, "image", str(data), "--gridder", gridder,
            "--report", str(scratch / "report.json"),
            *options("--", workload, job, scratch / "ours")]


def wsclean_command(data: Path, workload: Workload, job: str, scratch: Path,
                    setting: Sequence[str] = EQUAL_ACCURACY) -> list[str]:
    return ["wsclean", *setting, "-no-update-model-required", "-j", str(THREADS),
            "-temp-dir", str(scratch), *options("-", workload, job, scratch / "peer"), str(data)]


def read_report(scratch: Path) -> Any:
    return json.loads((scratch / "report.json").read_text())


def stage_times(scratch: Path) -> str:
    """Those of the last run that took more than 2 % of it."""
    stages = read_report(scratch)["seconds"]
    return ", ".join(f"{name} {seconds:.2f}" for name, seconds in stages.items()
                     if name != "total" and seconds > 0.02 * stages["total"])


def residual_ratio(job: str, scratch: Path) -> float:
    """Our rms over WSClean's."""
    name = "residual.fits" if job == "clean" else "MFS-residual.fits"
    ours, peer = (fits.getdata(scratch / f"{who}-{name}").std() for who in ("ours", "peer"))
    return float(ours / peer)


def beside_wsclean(data: Path, workload: Workload, job: str, gridder: str, repeats: int,
                   scratch: Path) -> list[str]:
    ours = our_command(data, workload, job, gridder, scratch)
    peer = wsclean_command(data, workload, job, scratch)
    # These two also warm the caches, which WSClean's dirty image does as well as its cleaning.
    measure([*ours, "--verify"])
    quality = f"error {read_report(scratch)['verify']['error']:.0e}"
    measure([*peer[:-1], "-niter", "0", str(data)])
    our_run, peer_run = alternate([ours, peer], repeats)
    if job != "dirty":
        quality += f", residual rms {residual_ratio(job, scratch):.2f} of WSClean's"
    return [f"`{workload.name}`, {job}", str(our_run), str(peer_run),
            f"{peer_run.seconds / our_run.seconds:.2f}", quality, stage_times(scratch)]


def scaling(workload: Workload, gridder: str, repeats: int, scratch: Path) -> list[str]:
    short, long = (
        our_command(simulate(workload, scratch / f"{workload.name}-{longer}.ms", longer), workload,
                    "dirty", gridder, scratch) for longer in (1, 10))
    commands = [short, [*short, "-j", "1"], long]
    alternate(commands, 1)
    usual, alone, longer = (run.seconds for run in alternate(commands, repeats))
    return [f"`{workload.name}`, dirty", f"{usual:.2f} s", f"{alone:.2f} s", f"{alone / usual:.2f}",
            f"{longer:.2f} s", f"{longer / usual:.1f}"]


def polarisation(workload: Workload, job: str, repeats: int, scratch: Path) -> list[str]:
    """IQUV beside Stokes I, on the rasterizer."""
    data = simulate(workload, scratch / f"{workload.name}-linear.ms", options=["--feeds", "linear"])
    reports = [scratch / f"{products}.json" for products in ("IQUV", "I")]
    commands = [[*our_command(data, workload, "dirty", "raster", scratch), *job.split(),
                 "--pol", report.stem, "--report", str(report)] for report in reports]
    alternate(commands[1:], 1)
    four, one = (run.seconds for run in alternate(commands, repeats))
    gridding = [json.loads(report.read_text())["seconds"]["grid"] for report in reports]
    return [f"`{workload.name}`, dirty {job}", f"{four:.2f} s", f"{one:.2f} s", f"{four / one:.2f}",
            f"{gridding[0] / gridding[1]:.2f}"]
