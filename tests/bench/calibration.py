"""What self-calibration and the default depth cost, beside a plain clean of `narrow`."""

import json
import shutil
from pathlib import Path

import numpy as np
from casacore.tables import table

from commands import our_command
from workloads import UVSPLAT, Workload, alternate

HEADINGS = ["Job", "Cost", "Beside", "Ratio", "Residual rms"]
ROUNDS = "p:5min,p:int,ap:30min"
PHASE_RMS = 0.3


def corrupt_phases(data: Path, path: Path) -> Path:
    """Each antenna's phase wanders, with a new direction every hour or so."""
    shutil.copytree(data, path)
    with table(str(path), readonly=False, ack=False) as rows:
        first, second, times = (rows.getcol(name) for name in ("ANTENNA1", "ANTENNA2", "TIME"))
        random = np.random.default_rng(0)
        periods_s = random.uniform(3600, 10800, second.max() + 1)
        starts = random.uniform(0, 2 * np.pi, len(periods_s))
        one, other = (np.sin(2 * np.pi * (times - times[0]) / periods_s[own] + starts[own])
                      for own in (first, second))
        turn = np.exp(1j * 2**0.5 * PHASE_RMS * (one - other))
        rows.putcol("DATA", rows.getcol("DATA") * turn[:, None, None])
    return path


def rows(data: Path, workload: Workload, repeats: int, scratch: Path) -> list[list[str]]:
    corrupted = corrupt_phases(data, scratch / "corrupted.ms")
    field = ["--size", str(workload.size), "--scale", f"{workload.scale_arcsec}asec"]
    default = [UVSPLAT, "image", str(data), *field, "--gridder", "cpu",
               "--name", str(scratch / "ours")]
    commands = {
        "plain": our_command(data, workload, "clean", "cpu", scratch),
        "rounds": [*our_command(corrupted, workload, "clean", "cpu", scratch), "--selfcal", ROUNDS],
        "threshold": [*default, "--auto-threshold", "3"],
        "default": default}
    runs = dict(zip(commands, alternate(
        [[*command, "--report", str(scratch / f"{name}.json")]
         for name, command in commands.items()], repeats)))
    reports = {name: json.loads((scratch / f"{name}.json").read_text()) for name in commands}

    def row(label: str, name: str, other: str) -> list[str]:
        own, beside = (1e6 * reports[key]["clean"]["residual_rms_jy"] for key in (name, other))
        return [label, str(runs[name]), str(runs[other]),
                f"{runs[name].seconds / runs[other].seconds:.2f}, and"
                f" {runs[name].megabytes / runs[other].megabytes:.2f} in memory",
                f"{own:.1f} and {beside:.1f} µJy"]

    solution_s = reports["rounds"]["seconds"]["solve"] / len(ROUNDS.split(","))
    plain = reports["plain"]
    cycle_s = (sum(plain["seconds"].get(stage, 0) for stage in ("grid", "degrid", "transform"))
               / (plain["clean"]["major_cycles"] + 1))
    return [["One solution, beside a major cycle", f"{solution_s:.2f} s", f"{cycle_s:.2f} s",
             f"{solution_s / cycle_s:.2f}", ""],
            row(f"`--selfcal {ROUNDS}`, beside a clean of the true data", "rounds", "plain"),
            row("The default depth, beside `--auto-threshold 3`", "default", "threshold")]
