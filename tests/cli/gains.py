"""Antenna gains, put into data and into H5parm files without uvsplat."""

import shutil
import warnings

import h5py
import numpy as np
from astropy.io import fits

from sets import opened


class Rows:
    """A Measurement Set's rows, with each one's time step."""

    def __init__(self, path):
        self.path = path
        with opened(path) as rows:
            self.first, self.second = rows.getcol("ANTENNA1"), rows.getcol("ANTENNA2")
            self.times, self.step = np.unique(rows.getcol("TIME"), return_inverse=True)
            self.data, self.uvw = rows.getcol("DATA"), rows.getcol("UVW")
        with opened(f"{path}/ANTENNA") as antennas:
            self.names = antennas.getcol("NAME")
        with opened(f"{path}/SPECTRAL_WINDOW") as windows:
            self.frequencies = windows.getcell("CHAN_FREQ", 0)

    def random_gains(self, phase=0.5, amplitude=0.0, hands=2, seed=0):
        """For each time, antenna and hand."""
        random = np.random.default_rng(seed)
        shape = (len(self.times), len(self.names), hands)
        return np.exp(amplitude * random.normal(size=shape) + 1j * phase * random.normal(size=shape)
                      ) * np.ones(2)

    def factors(self, gains):
        """For each row and correlation."""
        p, q = ([0, 1], [0, 1]) if self.data.shape[2] == 2 else ([0, 0, 1, 1], [0, 1, 0, 1])
        return gains[self.step, self.first][:, p] * gains[self.step, self.second][:, q].conj()

    def save(self, path, data):
        if str(path) != str(self.path):
            shutil.copytree(self.path, path)
        with opened(path, readonly=False) as rows:
            rows.putcol("DATA", data)

    def corrupt(self, path, gains):
        self.save(path, self.data * self.factors(gains)[:, None])


def noise_like(values, sigma, seed=0):
    return sigma * (np.random.default_rng(seed).normal(size=(*values.shape, 2)) @ (1, 1j))


def write_h5parm(path, rows, gains, order="time,freq,ant,dir,pol", **axes):
    """`gains` are by time, antenna and hand; `axes` replace those of the rows."""
    axes = {"time": rows.times, "freq": [rows.frequencies.mean()], "ant": rows.names,
            "dir": ["[here]"], "pol": ["XX", "YY"], **axes}
    turn = [list(axes).index(name) for name in order.split(",")]
    with h5py.File(path, "w") as file:
        for title, part in ("amplitude", np.abs), ("phase", np.angle):
            soltab = file.create_group(f"sol000/{title}000")
            soltab.attrs["TITLE"] = np.bytes_(title)
            for name, values in axes.items():
                soltab[name] = np.array(values, "S" if isinstance(values[0], str) else float)
            values = part(gains)[:, None, :, None].transpose(turn)
            for name, array in ("val", values), ("weight", np.isfinite(values).astype("f2")):
                soltab[name] = array
                soltab[name].attrs["AXES"] = np.bytes_(order)


def read_h5parm(path):
    """By time, frequency, antenna and hand, with NaN where there is no solution."""
    gains = 1
    with h5py.File(path) as file:
        for soltab in file["sol000"].values():
            if isinstance(soltab, h5py.Group):
                assert soltab["val"].attrs["AXES"] == b"time,freq,ant,dir,pol"
                values = np.where(soltab["weight"][:] > 0, soltab["val"][:], np.nan)[:, :, :, 0]
                gains = gains * (np.exp(1j * values) if soltab.attrs["TITLE"] == b"phase"
                                 else values)
    return gains


def spoil_uvfits(source, path, amplitude=0.0, seed=0, only_noise=False):
    """Each antenna's phase walks by a radian in five minutes, and its amplitude is off by so
    much. No data can tell the mean amplitude, so that stays one."""
    random = np.random.default_rng(seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        shutil.copyfile(source, path)
        with fits.open(path, mode="update", output_verify="ignore") as hdus:
            groups = hdus[0].data
            days, step = np.unique(groups.par("DATE"), return_inverse=True)
            first, second = np.divmod(groups.par("BASELINE").astype(int), 256)
            count = max(first.max(), second.max()) + 1
            spread = np.sqrt(np.diff(days, prepend=days[0]) * 288)[:, None]
            phases = np.cumsum(spread * random.normal(size=(len(days), count)), axis=0)
            errors = amplitude * random.normal(size=count)
            errors -= errors[np.unique([first, second])].mean()
            gains = (1 + errors) * np.exp(1j * (phases + random.uniform(-np.pi, np.pi, count)))
            cube = groups.data
            values = (cube[..., 0] + 1j * cube[..., 1]).T * (
                gains[step, first] * gains[step, second].conj())
            if only_noise:
                values = noise_like(values, 1, seed) / np.sqrt(np.abs(cube[..., 2].T) + 1e-20)
            cube[..., 0], cube[..., 1] = values.T.real, values.T.imag
