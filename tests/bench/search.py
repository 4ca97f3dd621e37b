"""The fast-imaging case: 27 antennas, 256 channels, 5 ms dumps, 119 DMs and 1024² images."""

import json
import subprocess
from pathlib import Path

from workloads import PROGRAMS, UVSPLAT, measure

SPEED_HEADINGS = ["Search on", "Images a second", "Processor time of an image",
                  "Over FFTW's real transform"]
MEMORY_HEADINGS = ["Integrations searched", "Peak memory"]


def speed(gridder: str, repeats: int) -> list[str]:
    """A software driver is slow, so the rasterizer makes only the first draw's 16 trials."""
    most_dm, trials = (1715, 119) if gridder == "cpu" else (190, 16)
    run = json.loads(subprocess.check_output(
        [PROGRAMS / "bench_search", gridder, str(repeats), str(most_dm)]))
    assert run["trials"] == trials
    seconds, fftw = run["processor_seconds"], run["fftw_seconds"]
    return [run["device"], f"{run['images_per_second']:.3g}", f"{1e3 * seconds:.3g} ms",
            f"{seconds / fftw:.2f} (of {1e3 * fftw:.3g} ms)" if fftw else ""]


def memory(times: int, scratch: Path) -> list[str]:
    """Of a smaller case, whose ring buffer the shorter stream still fills."""
    data = str(scratch / "stream.uvfits")
    measure([UVSPLAT, "simulate", data, "--preset", "burst", "--channels", "8", "--overwrite",
             "--times", str(times), "--duration", f"{5 * times}ms", "--burst", "none"])
    run = measure([UVSPLAT, "search", data, "--size", "64", "--dm", "0:100", "--gridder", "cpu"])
    return [f"{times:,}", f"{run.megabytes:.0f} MB"]
