"""Facet files, solutions for many directions and their direct sum, made without uvsplat."""

import h5py
import numpy as np
from astropy.io import fits

from gains import Rows
from sets import opened

C = 299792458.0
STOKES = {"I": [[1, 0], [0, 1]], "Q": [[1, 0], [0, -1]], "U": [[0, 1], [1, 0]],
          "V": [[0, 1j], [-1j, 0]]}
POLARISATIONS = {2: ["XX", "YY"], 4: ["XX", "XY", "YX", "YY"]}


class Field:
    """A set's image of `size` pixels, cut into `side` by `side` facets with slanted edges."""

    def __init__(self, path, size, scale_deg, side):
        self.rows = Rows(path)
        self.size, self.scale, self.side = size, np.radians(scale_deg), side
        self.options = f"--size {size} --scale {scale_deg}deg"
        with opened(f"{path}/FIELD") as fields:
            self.centre = fields.getcol("PHASE_DIR")[0, 0]
        steps = np.linspace(0, size, side + 1)
        steps[[0, -1]] += -size // 16, size // 16
        self.corners = np.stack(np.meshgrid(steps, steps, indexing="ij"), axis=-1)
        self.corners[1:-1, 1:-1] += np.random.default_rng(0).uniform(
            -0.1, 0.1, (side - 1, side - 1, 2)) * size / side
        self.middles = np.array([self.outline(facet).mean(axis=0) for facet in range(side**2)])

    def outline(self, facet):
        i, j = divmod(facet, self.side)
        return self.corners[[i, i + 1, i + 1, i], [j, j, j + 1, j + 1]]

    def cosines(self, x, y):
        return (self.size // 2 - x) * self.scale, (y - self.size // 2) * self.scale

    def degrees(self, x, y):
        (ra, dec), (l, m) = self.centre, self.cosines(x, y)
        n = np.sqrt(1 - l * l - m * m)
        return np.degrees([ra + np.arctan2(l, n * np.cos(dec) - m * np.sin(dec)),
                           np.arcsin(m * np.cos(dec) + n * np.sin(dec))])

    def write_facets(self, path="facets.reg", facets=None):
        with open(path, "w") as file:
            file.write("fk5\n")
            for facet in range(self.side**2) if facets is None else facets:
                corners = ",".join(f"{angle:.12f}" for corner in self.outline(facet)
                                   for angle in self.degrees(*corner))
                ra, dec = self.degrees(*self.middles[facet])
                file.write(f"polygon({corners}) # text=d{facet}\npoint({ra},{dec})\n")

    def random_values(self, spread, hands=1, seed=0):
        """By time, frequency, antenna, direction and hand."""
        return spread * np.random.default_rng(seed).normal(size=(
            len(self.rows.times), len(self.rows.frequencies), len(self.rows.names), self.side**2,
            hands))

    def write_solutions(self, path="gains.h5", axes=(), **soltabs):
        """The source table is in another order than the facets."""
        names = np.array([f"[d{facet}]" for facet in range(self.side**2)], "S16")
        axes = {"time": self.rows.times, "freq": self.rows.frequencies,
                "ant": np.array(self.rows.names, "S16"), "dir": names, **dict(axes)}
        places = np.radians([self.degrees(*middle) for middle in self.middles])
        with h5py.File(path, "w") as file:
            solset = file.create_group("sol000")
            solset.attrs["h5parm_version"] = np.bytes_("1.0")
            solset["source"] = np.array(list(zip(names, places))[::-1],
                                        [("name", "S128"), ("dir", "f4", 2)])
            solset["antenna"] = np.array([(name, (0, 0, 0)) for name in axes["ant"]],
                                         [("name", "S16"), ("position", "f4", 3)])
            for title, values in soltabs.items():
                soltab = solset.create_group(f"{title}000")
                soltab.attrs["TITLE"] = np.bytes_(title)
                hands = POLARISATIONS.get(values.shape[-1])
                own = {**axes, "pol": np.array(hands, "S2")} if hands else axes
                values = values if hands else values[..., 0]
                soltab.update(own, val=values, weight=np.isfinite(values).astype("f4"))
                for name in "val", "weight":
                    soltab[name].attrs["AXES"] = np.bytes_(",".join(own))

    def sources(self, seed=1):
        """One in each facet, well off its middle: the facet, x, y and the flux."""
        random = np.random.default_rng(seed)
        offsets = random.uniform(-0.25, 0.25, self.middles.shape) * self.size / self.side
        return [(facet, *np.round(place).astype(int), random.uniform(0.5, 2))
                for facet, place in enumerate(self.middles + offsets)]

    def turns(self, x, y):
        """By row and channel."""
        l, m = self.cosines(x, y)
        return np.outer(self.rows.uvw @ [l, m, np.sqrt(1 - l * l - m * m) - 1],
                        self.rows.frequencies / C)

    def seen(self, sources, gains, stokes=(1, 0, 0, 0)):
        """By row, channel and correlation."""
        rows = self.rows
        sky = np.tensordot(stokes, list(STOKES.values()), 1)
        matrices = (gains.reshape(*gains.shape[:-1], 2, 2) if gains.shape[-1] == 4
                    else gains[..., None] * np.eye(2))
        total = 0
        for facet, x, y, flux in sources:
            first, second = (matrices[rows.step, :, antennas, facet]
                             for antennas in (rows.first, rows.second))
            total = total + (flux * np.exp(2j * np.pi * self.turns(x, y))[..., None, None]
                             * (first @ sky @ second.conj().swapaxes(-1, -2)))
        return total.reshape(*total.shape[:2], 4)

    def write_model(self, path, like, sources, share=1):
        pixels, header = fits.getdata(like, header=True)
        pixels[:] = 0
        for _, x, y, flux in sources:
            pixels[..., y, x] = share * flux
        header["BUNIT"] = "JY/PIXEL"
        header.remove("APPARENT", ignore_missing=True)
        fits.writeto(path, pixels, header, overwrite=True)
