"""The correlator's products beside a plain threaded loop, and the whole command."""

import subprocess
from pathlib import Path

import numpy as np

from workloads import PROGRAMS, UVSPLAT, alternate

HEADINGS = ("Back end", "Plain loop, s", "Engine, s", "Times as fast", "Whole command, s")
ANTENNAS, CHANNELS, SAMPLES = 128, 32, 500


def row(backend: str, repeats: int, scratch: Path) -> list[str]:
    """50 ms of a quarter of an MWA coarse channel, averaged by 4 channels."""
    times, device = subprocess.run(
        [PROGRAMS / "bench_correlate", str(ANTENNAS), str(CHANNELS), backend, str(repeats)],
        check=True, capture_output=True, text=True).stdout.splitlines()
    plain, engine = map(float, times.split())
    voltages = scratch / "1000000000_1000000000_ch120.dat"
    voltages.write_bytes(np.random.default_rng(0).bytes(2 * ANTENNAS * CHANNELS * SAMPLES))
    whole, = alternate([[UVSPLAT, "correlate", str(voltages), "--bands", str(CHANNELS),
                         "--average-channels", "4", "--backend", backend, "--overwrite",
                         "--output", str(scratch / "correlated.uvfits")]], repeats)
    return [device, f"{plain:.3f}", f"{engine:.3f}", f"{plain / engine:.1f}",
            f"{whole.seconds:.2f}"]
