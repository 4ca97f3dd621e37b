"""A cleaned cube of many small planes: beside WSClean, and with more and fewer channels."""

import json
from pathlib import Path

import numpy as np
from astropy.io import fits

from commands import EQUAL_ACCURACY
from workloads import THREADS, UVSPLAT, Run, alternate, measure

HEADINGS = ["Job", "uvsplat", "For each channel", "Beside it"]
CHANNELS = 512
CLEAN = ["size", "512", "512", "scale", "4asec", "weight", "briggs", "0.5", "niter", "20000",
         "mgain", "0.8", "auto-threshold", "3"]
OPTION_NAMES = {"size", "scale", "weight", "niter", "mgain", "auto-threshold"}
LINE_JOB = ("--velocity-range -100km/s 180km/s --channels-out 512 --subtract-continuum 1"
            " --common-beam --moments")


def simulate(channels: int, scratch: Path) -> str:
    path = scratch / f"disc-{channels}.ms"
    if not path.exists():
        measure([UVSPLAT, "simulate", str(path), "--preset", "disc", "--channels", str(channels),
                 "--noise", "0.3"])
    return str(path)


def clean_options(dashes: str) -> list[str]:
    return [dashes + word if word in OPTION_NAMES else word for word in CLEAN]


def our_command(channels: int, scratch: Path, options: str = "") -> list[str]:
    """WSClean converts no frequencies, so by default this does not either."""
    planes = options or f"--channels-out {channels} --cube --frame data"
    return [UVSPLAT, "image", simulate(channels, scratch), "--gridder", "cpu", *clean_options("--"),
            *planes.split(), "--name", str(scratch / "ours"), "--quiet",
            "--report", str(scratch / "report.json")]


def residual_ratio(scratch: Path) -> float:
    """The median over some channels of our rms, over WSClean's."""
    planes = json.loads((scratch / "report.json").read_text())["planes"][1:]
    return float(np.median([
        planes[channel]["residual_rms_jy"]
        / fits.getdata(scratch / f"peer-{channel:04}-residual.fits").std()
        for channel in range(0, CHANNELS, 16)]))


def row(label: str, run: Run, channels: int, beside: str = "") -> list[str]:
    return [label, str(run), f"{1e3 * run.seconds / channels:.1f} ms", beside]


def rows(repeats: int, scratch: Path) -> list[list[str]]:
    """WSClean and the longest cube take minutes, and run once."""
    line_job, ours = alternate([our_command(CHANNELS, scratch, LINE_JOB),
                                our_command(CHANNELS, scratch)], repeats)
    peer = measure(["wsclean", *EQUAL_ACCURACY, "-no-update-model-required", "-j", str(THREADS),
                    "-temp-dir", str(scratch), *clean_options("-"), "-channels-out", str(CHANNELS),
                    "-name", str(scratch / "peer"), simulate(CHANNELS, scratch)])
    beside = (f"WSClean: {peer}, {peer.seconds / ours.seconds:.1f} times as long;"
              f" our residual is {residual_ratio(scratch):.2f} of its")
    for path in scratch.glob("peer-*"):
        path.unlink()
    return [row(f"{CHANNELS} channels", ours, CHANNELS, beside),
            *(row(f"{count} channels", measure(our_command(count, scratch)), count)
              for count in (128, 5000)),
            row(f"`{LINE_JOB}`", line_job, CHANNELS)]
