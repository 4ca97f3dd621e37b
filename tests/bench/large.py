"""Ten times `narrow`: within a budget of memory, and on two ranks."""

import os
from pathlib import Path

import numpy as np
from astropy.io import fits

from commands import our_command
from workloads import WORKLOADS, alternate, simulate

HEADINGS = ["Job", "With", "Without", "Ratio of times", "Images differ by"]
MPIRUN = ["mpirun", *(["--allow-run-as-root"] if os.geteuid() == 0 else []), "-np", "2"]


def row(label: str, commands: list[list[str]], kind: str, repeats: int, scratch: Path) -> list[str]:
    names = [scratch / "with", scratch / "without"]
    runs = alternate([[*command, "--name", str(name)] for command, name in zip(commands, names)],
                     repeats)
    found, plain = (fits.getdata(f"{name}-{kind}.fits") for name in names)
    return [label, *(f"{run.seconds:.1f} s, {run.megabytes:.0f} MB" for run in runs),
            f"{runs[0].seconds / runs[1].seconds:.2f}",
            f"{np.linalg.norm(found - plain) / np.linalg.norm(plain):.0e}"]


def rows(repeats: int, folder: Path, scratch: Path) -> list[list[str]]:
    narrow = WORKLOADS["narrow"]
    data = simulate(narrow, folder / "narrow-10.ms", 10)
    clean, dirty = (our_command(data, narrow, job, "cpu", scratch) for job in ("clean", "dirty"))
    alone = [*dirty, "-j", "1"]
    return [row("clean, `--memory 500MB`", [[*clean, "--memory", "500MB"], clean], "image", repeats,
                scratch),
            row("dirty, two ranks of one thread", [[*MPIRUN, *alone, "--mpi"], alone], "dirty",
                repeats, scratch)]
