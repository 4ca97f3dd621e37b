"""Each w-method's time, kernel memory and error, against the field of view."""

import json
import statistics
import subprocess
from pathlib import Path
from typing import Any, Optional

from workloads import UVSPLAT, measure

METHODS = ("stacking", "projection", "snapshots", "idg", "auto")
HEADINGS = ["Field", *(f"`{method}`" for method in METHODS), "`auto` over the best", "`none`"]
SIZES = (256, 512, 1024, 2048)
SCALE_ARCSEC = 28.125
OBSERVATION = ("--array low96 --sky wide-field --frequency 150MHz --bandwidth 10MHz --channels 8"
               " --times 48 --duration 4h --dec -27deg --noise 1").split()
# What differs between methods. Reading and writing do not.
STAGES = {"plan", "prepare", "grid", "transform", "reproject"}


def image(data: Path, size: int, method: str, gridder: str, scratch: Path) -> Optional[Any]:
    """The run's report, or None where the method refuses the field."""
    report = scratch / "field.json"
    result = subprocess.run(
        [UVSPLAT, "image", str(data), "--size", str(size), "--scale", f"{SCALE_ARCSEC}asec",
         "--weight", "natural", "--niter", "0", "--epsilon", "1e-3", "--w-method", method,
         "--gridder", gridder, "--verify", "--name", str(scratch / "field"),
         "--report", str(report)], capture_output=True, text=True)
    if result.returncode in (2, 4):
        return None
    result.check_returncode()
    return json.loads(report.read_text())


def row(data: Path, size: int, gridder: str, repeats: int, scratch: Path) -> list[str]:
    rounds = [[image(data, size, method, gridder, scratch) for method in METHODS]
              for _ in range(repeats)]
    cells, seconds = [], {}
    for method, runs in zip(METHODS, zip(*rounds)):
        if runs[0] is None:
            cells.append("refused")
            continue
        seconds[method] = statistics.median(
            sum(run["seconds"].get(stage, 0) for stage in STAGES) for run in runs)
        plan = runs[0]["plan"]
        detail = plan["w_method"] if method == "auto" else f"{runs[0]['verify']['error']:.0e}"
        memory = f", {plan['kernel_bytes'] / 1e6:.1f} MB" if plan["kernel_bytes"] else ""
        cells.append(f"{seconds[method]:.2f} s, {detail}{memory}")
    flat = image(data, size, "none", gridder, scratch)
    return [f"{size * SCALE_ARCSEC / 3600:.0f}°, {size}²", *cells,
            f"{seconds['auto'] / min(seconds.values()):.2f}",
            f"{flat['verify']['error']:.0e}" if flat else "refused"]


def rows(gridder: str, repeats: int, scratch: Path) -> list[list[str]]:
    data = scratch / "low.ms"
    measure([UVSPLAT, "simulate", str(data), *OBSERVATION])
    return [row(data, size, gridder, repeats, scratch) for size in SIZES]
