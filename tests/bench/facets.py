"""A sky seen through gains that differ over 25 facets, cleaned beside WSClean."""

import shutil
from pathlib import Path

import h5py
import numpy as np
from astropy.io import fits
from astropy.wcs import WCS
from casacore import tables

from commands import our_command, residual_ratio, stage_times, wsclean_command
from workloads import UVSPLAT, Workload, measure

HEADINGS = ["Job", "uvsplat", "WSClean", "Speed-up", "Residual over WSClean's", "Seconds by stage"]
SIDE = 5
NOISE_JY = 0.1


def write_facets(image: Path, path: Path) -> list[list[float]]:
    """Returns their directions, in radians."""
    header = fits.getheader(image)
    sky = WCS(header).celestial
    edges = np.linspace(-2, header["NAXIS1"] + 2, SIDE + 1)
    lines, directions = ["fk5"], []
    for i, j in np.ndindex(SIDE, SIDE):
        corners = np.transpose([edges[[i, i + 1, i + 1, i]], edges[[j, j, j + 1, j + 1]]])
        middle = sky.wcs_pix2world([corners.mean(axis=0)], 0)[0]
        lines += [f"polygon({','.join(map(str, sky.wcs_pix2world(corners, 0).ravel()))})",
                  f"point({middle[0]},{middle[1]})"]
        directions.append(np.radians(middle).tolist())
    path.write_text("\n".join(lines) + "\n")
    return directions


def write_solutions(data: Path, directions: list[list[float]], path: Path) -> None:
    def column(table: str, name: str) -> list[object]:
        with tables.table(str(data / table), ack=False) as rows:
            return list(np.unique(rows.getcol(name)))

    axes = {"time": np.array(column("", "TIME")),
            "freq": np.array(column("SPECTRAL_WINDOW", "CHAN_FREQ")[4::8]),
            "ant": np.array(column("ANTENNA", "NAME"), "S16"),
            "dir": np.array([f"[d{i}]" for i in range(len(directions))], "S16")}
    shape = [len(axis) for axis in axes.values()]
    random = np.random.default_rng(0)
    with h5py.File(path, "w") as file:
        solset = file.create_group("sol000")
        solset["source"] = np.array(list(zip(axes["dir"], directions)),
                                    [("name", "S128"), ("dir", "f4", 2)])
        for title, middle, spread in ("amplitude", 1, 0.1), ("phase", 0, 0.5):
            soltab = solset.create_group(f"{title}000")
            soltab.attrs["TITLE"] = np.bytes_(title)
            soltab.update(axes, val=random.normal(middle, spread, shape),
                          weight=np.ones(shape, "f4"))
            for name in "val", "weight":
                soltab[name].attrs["AXES"] = np.bytes_(",".join(axes))


def observe(plain: Path, workload: Workload, scratch: Path) -> tuple[Path, list[str]]:
    """The model of a plain clean, through the gains. Returns the data and the options."""
    data, regions, solutions = (scratch / name for name in ("facets.ms", "facets.reg", "gains.h5"))
    shutil.copytree(plain, data)
    measure(our_command(plain, workload, "clean", "cpu", scratch))
    write_solutions(data, write_facets(scratch / "ours-model.fits", regions), solutions)
    options = ["--facet-regions", str(regions), "--apply-facet-solutions", str(solutions),
               "amplitude000,phase000"]
    measure([UVSPLAT, "predict", str(data), "--model", str(scratch / "ours-model.fits"), *options])
    with tables.table(str(data), readonly=False, ack=False) as rows:
        values = rows.getcol("MODEL_DATA")
        noise = np.random.default_rng(1).standard_normal((*values.shape, 2), np.float32)
        rows.putcol("DATA", values + NOISE_JY * noise.view(np.complex64)[..., 0])
    return data, options


def rows(plain: Path, workload: Workload, scratch: Path) -> list[list[str]]:
    """WSClean takes minutes for each major cycle, so both run one, once."""
    data, options = observe(plain, workload, scratch)
    options += ["--nmiter", "1"]
    ours = measure([*our_command(data, workload, "clean", "cpu", scratch), *options])
    *command, last = wsclean_command(data, workload, "clean", scratch)
    peer = measure([*command, *options, last])
    return [[f"`{workload.name}`, {SIDE * SIDE} facets", str(ours), str(peer),
             f"{peer.seconds / ours.seconds:.1f}", f"{residual_ratio('clean', scratch):.2f}",
             stage_times(scratch)]]
