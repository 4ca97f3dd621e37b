"""The error of any program's naturally weighted dirty image."""

import numpy as np

from arrays import LIGHT_SPEED, Array, Samples
from workloads import Workload

PIXELS = 64
BLOCK_SAMPLES = 1 << 16


class DirectSum:
    """At random pixels, and at the peak of one image, where errors are often largest."""

    def __init__(self, samples: Samples, workload: Workload, image: Array) -> None:
        size = workload.size
        self.indices = np.append(np.random.default_rng(0).choice(size**2, PIXELS), image.argmax())
        self.stands_for = np.append(np.full(PIXELS, size**2 / PIXELS), 1)
        north, west = (np.array(np.divmod(self.indices, size)) - size // 2) * workload.scale_rad
        squared = north**2 + west**2
        lmn = np.stack([-west, north, -squared / (1 + np.sqrt(1 - squared))])
        self.exact = np.zeros(len(self.indices))
        step = max(BLOCK_SAMPLES // len(samples.frequency), 1)
        for first in range(0, len(samples.uvw), step):
            terms = samples.value[first:first + step] * samples.weight[first:first + step]
            real, imaginary = terms.real.copy(), terms.imag.copy()
            for i, paths in enumerate((samples.uvw[first:first + step] @ lmn).T):
                turns = np.outer(paths, samples.frequency / LIGHT_SPEED)
                # Floats are several times quicker, and their errors average out.
                phase = (2 * np.pi * (turns - np.rint(turns))).astype(np.float32)
                self.exact[i] += np.sum(real * np.cos(phase) + imaginary * np.sin(phase),
                                        dtype=float)
        self.exact /= samples.weight.sum(dtype=float)

    def error(self, image: Array) -> float:
        """An estimate of the whole image's relative L2 error."""
        pixels = image.ravel()
        squares = self.stands_for @ (pixels[self.indices] - self.exact)**2
        return float(np.sqrt(squares / np.square(pixels).sum(dtype=float)))
