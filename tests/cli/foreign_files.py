"""Small data sets as other programs write them, made with astropy and casacore."""

from dataclasses import dataclass

import numpy as np
from astropy.io import fits
from casacore import tables

import reference

C = reference.C
DEC = np.radians(40)
MIDNIGHT_JD = 2460000.5  # 2023-02-25
ANTENNAS = 6
POSITIONS = np.random.default_rng(3).uniform(-500, 500, (ANTENNAS, 3))
SMALL = "--size 32 --scale 5asec --weight natural --niter 0 --gridder cpu -j 1"


@dataclass
class Rows:
    """Antennas count from 0. `polar` is the baseline with w towards the pole."""

    first: np.ndarray
    second: np.ndarray
    days: np.ndarray
    uvw: np.ndarray
    polar: np.ndarray

    def __len__(self):
        return len(self.days)


def track(steps=8):
    """Six antennas under a turning sky, across midnight."""
    first, second = (np.tile(ends, steps) for ends in np.triu_indices(ANTENNAS, 1))
    days = np.repeat(0.875 + np.arange(steps) / 32, len(first) // steps)
    x, y, z = (POSITIONS[first] - POSITIONS[second]).T
    sine, cosine = np.sin(2 * np.pi * days), np.cos(2 * np.pi * days)
    east, meridian = sine * x + cosine * y, cosine * x - sine * y
    return Rows(first, second, days,
                np.c_[east, z * np.cos(DEC) - meridian * np.sin(DEC),
                      z * np.sin(DEC) + meridian * np.cos(DEC)], np.c_[east, -meridian, z])


ROWS = track()
BAND = 1.4e9 + 2e7 * np.arange(4)


def wavelengths(frequencies):
    """(row, channel, 3), for frequencies by channel or by row and channel."""
    return ROWS.uvw[:, None] * np.atleast_2d(frequencies)[..., None] / C


def point(frequencies=BAND):
    """1 Jy on the pixel (12, 22) of a SMALL image, as (row, channel)."""
    east, north = np.radians(np.array([20, 30]) / 3600)
    towards = [east, north, np.sqrt(1 - east**2 - north**2) - 1]
    return np.exp(2j * np.pi * wavelengths(frequencies) @ towards)


def image_error(path, values, frequencies=BAND, weights=1.0):
    """Against the direct sum of (row, channel) values."""
    weights = np.broadcast_to(weights, values.shape)
    kept = weights > 0
    return reference.dirty_error(
        np.c_[wavelengths(frequencies)[kept], values[kept].real, values[kept].imag, weights[kept]],
        path)


def aips_table(kind, columns, version=1, **cards):
    """`columns` maps each name to its FITS format and its values."""
    table = fits.BinTableHDU.from_columns(
        [fits.Column(name, form, array=np.array(cells)) for name, (form, cells) in columns.items()],
        name=f"AIPS {kind}", ver=version)
    table.header.update(cards)
    return table


def antenna_table(feeds=("RL",) * ANTENNAS, names="abcdef", version=1, **cards):
    return aips_table("AN", {
        "ANNAME": ("8A", list(names)), "STABXYZ": ("3D", POSITIONS + [5e6, 0, 4e6]),
        "NOSTA": ("1J", range(1, ANTENNAS + 1)), "POLTYA": ("1A", [pair[0] for pair in feeds]),
        "POLTYB": ("1A", [pair[1] for pair in feeds])}, version, **cards)


def frequency_table(offsets, widths, sidebands):
    count = len(offsets)
    return aips_table("FQ", {"FRQSEL": ("1J", [1]), "IF FREQ": (f"{count}D", [offsets]),
                             "CH WIDTH": (f"{count}E", [widths]),
                             "SIDEBAND": (f"{count}J", [sidebands])}, NO_IF=count)


def source_table():
    return aips_table("SU", {"ID. NO.": ("1J", [1, 2]), "SOURCE": ("16A", ["one", "two"]),
                             "RAEPO": ("1D", [57, 58]), "DECEPO": ("1D", [40, 40]),
                             "EPOCH": ("1D", [2000, 2000])})


def write_uvfits(path, values, weights=1.0, *, stokes=-1, step_hz=2e7, windows=1, extensions=(),
                 uvw=ROWS.uvw, suffix="", subarray=1, parameters=None, cards=None):
    """`values` are (row, channel of all IFs, correlation)."""
    cube = np.stack([values.real, values.imag, np.broadcast_to(weights, values.shape)], -1)
    parameters = {f"UU{suffix}": uvw[:, 0] / C, f"VV{suffix}": uvw[:, 1] / C,
                  f"WW{suffix}": uvw[:, 2] / C, "DATE": MIDNIGHT_JD + ROWS.days,
                  "BASELINE": 256 * (ROWS.first + 1) + ROWS.second + 1 + (subarray - 1) / 100,
                  **(parameters or {})}
    primary = fits.GroupsHDU(fits.GroupData(
        cube.reshape(len(ROWS), 1, 1, windows, -1, *cube.shape[2:]), bitpix=-64,
        parnames=list(parameters), pardata=[1.0 * column for column in parameters.values()]))
    axes = [("COMPLEX", 1, 1), ("STOKES", stokes, np.sign(stokes)), ("FREQ", BAND[0], step_hz),
            ("IF", 1, 1), ("RA", 57, 1), ("DEC", np.degrees(DEC), 1)]
    for number, (name, value, step) in enumerate(axes, 2):
        primary.header.update({f"CTYPE{number}": name, f"CRVAL{number}": float(value),
                               f"CDELT{number}": float(step), f"CRPIX{number}": 1.0})
    primary.header.update({"EPOCH": 2000.0, "DATE-OBS": "2023-02-25", **(cards or {})})
    fits.HDUList([primary, *extensions]).writeto(path, overwrite=True)
    return path


def read_uvfits(path):
    """The values, as write_uvfits takes them."""
    cube = fits.getdata(path).data
    cube = cube.reshape(len(ROWS), -1, *cube.shape[-2:])
    return cube[..., 0] + 1j * cube[..., 1]


def add_rows(path, **columns):
    with tables.table(path, readonly=False, ack=False) as table:
        table.addrows(len(next(iter(columns.values()))))
        for name, cells in columns.items():
            for row, cell in enumerate(cells):
                table.putcell(name, row, cell)


def write_ms(path, values, flags=False, *, codes=((5, 8, 6, 7),), description=0, feeds=(),
             keywords=None):
    """One window, with a data description for each entry of `codes`."""
    column = tables.makearrcoldesc("DATA", 0j, ndim=2, valuetype="complex")
    with tables.default_ms(path, tables.maketabdesc(column)) as main:
        main.addrows(len(ROWS))
        for name, cells in dict(
                UVW=ROWS.uvw, ANTENNA1=ROWS.first, ANTENNA2=ROWS.second, DATA=values,
                TIME=(MIDNIGHT_JD - 2400000.5 + ROWS.days) * 86400,
                DATA_DESC_ID=description + 0 * ROWS.first, WEIGHT=np.ones(values[:, 0].shape),
                FLAG=np.broadcast_to(flags, values.shape).copy()).items():
            main.putcol(name, cells)
        main.putkeywords(keywords or {})
    centre = [np.array([[np.radians(57), DEC]])]
    add_rows(f"{path}/ANTENNA", NAME=list("abcdef"), POSITION=POSITIONS + [5e6, 0, 4e6])
    add_rows(f"{path}/FIELD", PHASE_DIR=centre, DELAY_DIR=centre, REFERENCE_DIR=centre)
    add_rows(f"{path}/SPECTRAL_WINDOW", NUM_CHAN=[len(BAND)], CHAN_FREQ=[BAND],
             CHAN_WIDTH=[np.full(len(BAND), 2e7)], MEAS_FREQ_REF=[5])
    add_rows(f"{path}/POLARIZATION", CORR_TYPE=np.array(codes), NUM_CORR=list(map(len, codes)))
    add_rows(f"{path}/DATA_DESCRIPTION", POLARIZATION_ID=list(range(len(codes))))
    if feeds:
        add_rows(f"{path}/FEED", ANTENNA_ID=list(range(ANTENNAS)),
                 SPECTRAL_WINDOW_ID=[-1] * ANTENNAS, POLARIZATION_TYPE=list(map(list, feeds)))
    return path


def write_model(path, template, flux=1.0):
    """The source of point(), with the header of the SMALL image `template`."""
    pixels, header = fits.getdata(template, header=True)
    pixels[:] = 0
    pixels[..., 22, 12] = flux
    header["BUNIT"] = "JY/PIXEL"
    fits.writeto(path, pixels, header, overwrite=True)
    return path
