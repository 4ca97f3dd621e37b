"""The twin of operator.cpp, for a Python with ducc0. A fifth argument leaves out the forward."""

import sys
import time
from pathlib import Path

import numpy as np
from ducc0 import wgridder


def main() -> None:
    folder, size, scale = Path(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3])
    uvw = np.fromfile(folder / "uvw").reshape(-1, 3)
    value = np.fromfile(folder / "value", np.complex64).reshape(len(uvw), -1)
    weight = np.fromfile(folder / "weight", np.float32).reshape(value.shape)
    common = dict(uvw=uvw, freq=np.fromfile(folder / "frequency"), pixsize_x=scale, pixsize_y=scale,
                  epsilon=1e-4, do_wgridding=True, divide_by_n=False, flip_v=True,
                  nthreads=int(sys.argv[4]))
    wgridder.vis2dirty(vis=value, wgt=weight, npix_x=64, npix_y=64, **common)
    start = time.perf_counter()
    image = wgridder.vis2dirty(vis=value, wgt=weight, npix_x=size, npix_y=size, **common)
    middle = time.perf_counter()
    if len(sys.argv) == 5:
        wgridder.dirty2vis(dirty=image, **common)
    print(middle - start, time.perf_counter() - middle)
    (image.T / np.float32(weight.sum(dtype=float))).tofile(folder / "peer-image")


if __name__ == "__main__":
    main()
