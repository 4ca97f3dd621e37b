"""The adjoint and the forward operator on arrays in memory, beside ducc0."""

import subprocess
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from casacore.tables import table
from numpy.typing import NDArray

from workloads import PROGRAMS, THREADS, Workload

LAYOUTS = ("as observed", "shuffled rows", "one channel", "one channel, shuffled")
HEADINGS = ["Samples", "Adjoint", "ducc0", "Speed-up", "Forward", "ducc0", "Speed-up", "Errors"]
LIGHT_SPEED = 299792458.0
Array = NDArray[Any]


class Samples(NamedTuple):
    uvw: Array
    frequency: Array
    value: Array
    weight: Array

    def wavelengths(self) -> Array:
        return np.reshape(self.uvw[:, None] * (self.frequency / LIGHT_SPEED)[:, None], (-1, 3))


def read(data: Path, layout: str) -> Samples:
    with table(str(data), ack=False) as rows, table(f"{data}/SPECTRAL_WINDOW", ack=False) as bands:
        value = rows.getcol("DATA").mean(axis=2)
        samples = Samples(rows.getcol("UVW"), bands.getcell("CHAN_FREQ", 0), value,
                          np.ones(value.shape, np.float32))
    if "one channel" in layout:
        samples = Samples(samples.wavelengths(), np.array([LIGHT_SPEED]),
                          samples.value.reshape(-1, 1), samples.weight.reshape(-1, 1))
    if "shuffled" in layout:
        order = np.random.default_rng(0).permutation(len(samples.uvw))
        samples = samples._replace(uvw=samples.uvw[order], value=samples.value[order])
    return samples


def errors(samples: Samples, size: int, scale: float, folder: Path) -> tuple[float, float]:
    """Against direct sums, at eight pixels and at eight samples."""
    image = np.fromfile(folder / "image", np.float32)
    predicted = np.fromfile(folder / "predicted", np.complex64)
    north, west = (np.indices((size, size)).reshape(2, -1) - size // 2) * scale
    squared = north**2 + west**2
    lmn = np.stack([-west, north, -squared / (1 + np.sqrt(1 - squared))], axis=1)
    uvw = samples.wavelengths()

    def error(found: Array, places: Array, terms: Array, where: Array, sign: int) -> float:
        chosen = np.random.default_rng(1).choice(len(found), 8)
        exact = np.array([terms @ np.exp(sign * 2j * np.pi * (where @ places[i])) for i in chosen])
        difference = found[chosen] - (exact if np.iscomplexobj(found) else exact.real)
        return float(np.sqrt(np.mean(np.abs(difference)**2) / np.mean(np.abs(found)**2)))

    return (error(image, lmn, samples.value.ravel() / len(uvw), uvw, -1),
            error(predicted, uvw, image, lmn, 1))


def time_operators(samples: Samples, workload: Workload, ducc_python: str, repeats: int,
                   scratch: Path, peer_forward: bool = True) -> list[float]:
    """The seconds of our adjoint and forward, and of ducc0's. They leave their images behind."""
    for name, array in samples._asdict().items():
        array.tofile(scratch / name)
    arguments = [str(scratch), str(workload.size), str(workload.scale_rad), str(THREADS)]
    workers = ([str(PROGRAMS / "bench_operator"), *arguments],
               [ducc_python, str(Path(__file__).with_name("ducc_operator.py")), *arguments,
                *([] if peer_forward else ["adjoint"])])
    rounds = [[float(word) for worker in workers
               for word in subprocess.check_output(worker, text=True).split()]
              for _ in range(1 + repeats)]
    return list(np.median(rounds[1:], axis=0))


def beside_ducc(data: Path, workload: Workload, layout: str, ducc_python: str, repeats: int,
                scratch: Path) -> list[str]:
    samples = read(data, layout)
    adjoint, forward, peer_adjoint, peer_forward = time_operators(samples, workload, ducc_python,
                                                                  repeats, scratch)
    return [f"`{workload.name}`, {layout}",
            f"{adjoint:.2f} s", f"{peer_adjoint:.2f} s", f"{peer_adjoint / adjoint:.2f}",
            f"{forward:.2f} s", f"{peer_forward:.2f} s", f"{peer_forward / forward:.2f}",
            "{:.0e}, {:.0e}".format(*errors(samples, workload.size, workload.scale_rad, scratch))]
