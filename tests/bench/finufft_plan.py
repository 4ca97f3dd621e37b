"""What nufft.cpp does, with FINUFFT. Its interpreter needs only NumPy and finufft."""

import sys
import time
from pathlib import Path

import finufft
import numpy as np


def peak_megabytes() -> float:
    words = Path("/proc/self/status").read_text().split()
    return int(words[words.index("VmHWM:") + 1]) * 1024 / 1e6


def run(folder: Path, axes: int, side: int, epsilon: float, threads: int, padding: float) -> None:
    at_start = peak_megabytes()
    shape = (side,) * axes
    coordinates = np.fromfile(folder / "coordinates", np.float32).reshape(axes, -1)
    values = np.fromfile(folder / "values", np.complex64).reshape(-1, coordinates.shape[1])
    preparing, running = [], []
    # A plan has one direction, and only one is alive at a time.
    for kind, name in ((1, "adjoint"), (2, "forward")):
        images = (np.zeros((len(values), *shape), np.complex64) if kind == 1 else
                  np.fromfile(folder / "images", np.complex64).reshape(-1, *shape))
        images += 0
        source, result = (values, images) if kind == 1 else (images, values)
        start = time.perf_counter()
        plan = finufft.Plan(kind, shape, len(values), epsilon, dtype="complex64", nthreads=threads,
                            upsampfac=padding)
        plan.setpts(*coordinates)
        middle = time.perf_counter()
        plan.execute(source, result)
        running.append(time.perf_counter() - middle)
        preparing.append(middle - start)
        result.tofile(folder / name)
        del plan, images, source, result
    print(min(preparing), *running, peak_megabytes() - at_start)


if __name__ == "__main__":
    run(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), float(sys.argv[4]), int(sys.argv[5]),
        float(sys.argv[6]))
