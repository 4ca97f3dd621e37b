"""FITS-IDI, and UVFITS in AIPS's table form, with the rows of foreign_files."""

import numpy as np
from astropy.io import fits

from foreign_files import (ANTENNAS, BAND, C, DEC, MIDNIGHT_JD, POSITIONS, ROWS, aips_table,
                           frequency_table)

SITE = [4e6, 3e6, 3.9e6]
WIDTHS = [2e7, 1e7]
# Two bands of two channels.
FREQUENCIES = BAND[0] + np.array([0, 2e7, 1e8, 1.1e8])
AXES = [("COMPLEX", 1, 1), ("STOKES", -1, -1), ("FREQ", BAND[0], 2e7), ("BAND", 1, 1),
        ("RA", 57, 1), ("DEC", np.degrees(DEC), 1)]
UVW = ["UU", "VV", "WW"]
BASELINES = 256 * (ROWS.first + 1) + ROWS.second + 1
INTERVALS = 10.0 + 5 * (ROWS.first % 2)


def idi_table(name, columns, **cards):
    table = aips_table("", columns, **{
        "TABREV": 1, "OBSCODE": "T", "NO_STKD": 4, "STK_1": -1, "NO_BAND": 2, "NO_CHAN": 2,
        "REF_FREQ": BAND[0], "CHAN_BW": 2e7, "REF_PIXL": 1.0, "RDATE": "2023-02-25", **cards})
    table.name = name
    return table


def uv_data(stored, weights, rows, source, cards):
    columns = {
        **{f"{axis}---SIN": ("1D", ROWS.uvw[:, i] / C) for i, axis in enumerate(UVW)},
        "DATE": ("1D", np.full(len(ROWS), MIDNIGHT_JD)), "TIME": ("1D", ROWS.days),
        "BASELINE": ("1J", BASELINES), "SOURCE": ("1J", source + 0 * BASELINES),
        "FREQID": ("1J", 1 + 0 * BASELINES), "INTTIM": ("1E", INTERVALS)}
    parts = [stored.real, stored.imag]
    if weights.ndim == 3:
        parts.append(weights)
    else:
        columns["WEIGHT"] = (f"{weights.shape[1]}E", weights)
    columns["FLUX"] = (f"{16 * len(parts)}E", np.stack(parts, -1).reshape(len(ROWS), -1))
    header = {"NMATRIX": 1, "MAXIS": 6, f"TMATX{len(columns)}": True, "TELESCOP": "TEST", **cards}
    for i, ((name, value, step), length) in enumerate(zip(AXES, [len(parts), 4, 2, 2, 1, 1]), 1):
        header.update({f"MAXIS{i}": length, f"CTYPE{i}": name, f"CDELT{i}": float(step),
                       f"CRPIX{i}": 1.0, f"CRVAL{i}": float(value if i < 5 else 0)})
    chosen = {name: (form, cells[rows]) for name, (form, cells) in columns.items()}
    return idi_table("UV_DATA", chosen, **header)


def write_idi(path, stored, weights, *, correlator="TEST", levels=(4,) * ANTENNAS, sideband=1,
              time_system="UTC", source=1, parts=(slice(None),), extensions=(), cards=None):
    """`stored` is (row, channel, RR LL RL LR). `weights` is that too, or a WEIGHT column."""
    names, numbers = list("abcdef"), range(1, ANTENNAS + 1)
    zeros, ones = np.zeros(ANTENNAS), np.ones(ANTENNAS, int)
    tables = [
        idi_table("ARRAY_GEOMETRY", {
            "ANNAME": ("8A", names), "STABXYZ": ("3D", POSITIONS), "DERXYZ": ("3E", 0 * POSITIONS),
            "NOSTA": ("1J", numbers), "MNTSTA": ("1J", zeros), "STAXOF": ("3E", 0 * POSITIONS),
            "DIAMETER": ("1E", 25 * ones)}, ARRNAM="TEST", FRAME="GEOCENTRIC", FREQ=BAND[0],
            TIMSYS=time_system, **dict(zip(["ARRAYX", "ARRAYY", "ARRAYZ"], SITE))),
        idi_table("SOURCE", {
            "SOURCE_ID": ("1J", [1, 2]), "SOURCE": ("16A", ["one", "two"]), "QUAL": ("1J", [0, 0]),
            "CALCODE": ("4A", ["", ""]), "FREQID": ("1J", [1, 1]),
            **{name: ("2E", np.zeros((2, 2))) for name in ("IFLUX", "QFLUX", "UFLUX", "VFLUX",
                                                           "ALPHA")},
            **{name: ("2D", np.zeros((2, 2))) for name in ("FREQOFF", "SYSVEL", "RESTFREQ")},
            **{name: ("1D", [57, 58]) for name in ("RAEPO", "RAAPP")},
            **{name: ("1D", [40, 40]) for name in ("DECEPO", "DECAPP")},
            "EQUINOX": ("8A", ["J2000"] * 2), "EPOCH": ("1D", [2000, 2015.5]),
            "VELTYP": ("8A", ["GEOCENTR"] * 2), "VELDEF": ("8A", ["OPTICAL"] * 2),
            "PMRA": ("1D", [0, 0]), "PMDEC": ("1D", [0, 0]), "PARALLAX": ("1E", [0, 0])}),
        idi_table("ANTENNA", {
            "TIME": ("1D", zeros), "TIME_INTERVAL": ("1E", ones), "ANNAME": ("8A", names),
            "ANTENNA_NO": ("1J", numbers), "ARRAY": ("1J", ones), "FREQID": ("1J", ones),
            "NO_LEVELS": ("1J", levels), "POLTYA": ("1A", ["R"] * ANTENNAS),
            "POLAA": ("2E", np.zeros((ANTENNAS, 2))), "POLTYB": ("1A", ["L"] * ANTENNAS),
            "POLAB": ("2E", np.zeros((ANTENNAS, 2)))}, NOPCAL=0, POLTYPE="APPROX"),
        idi_table("FREQUENCY", {
            "FREQID": ("1J", [1]), "BANDFREQ": ("2D", [[0, 1e8]]), "CH_WIDTH": ("2E", [WIDTHS]),
            "TOTAL_BANDWIDTH": ("2E", [2 * np.array(WIDTHS)]),
            "SIDEBAND": ("2J", [[1, sideband]])}),
        *(uv_data(stored, weights, rows, source, cards or {}) for rows in parts), *extensions]
    primary = dict(SIMPLE=True, BITPIX=8, NAXIS=0, EXTEND=True, GROUPS=True, GCOUNT=0, PCOUNT=0,
                   CORRELAT=correlator, FXCORVER="4.22")
    return with_primary(path, primary, tables)


def with_primary(path, cards, tables):
    """astropy would mend a header that is so odd."""
    fits.HDUList([fits.PrimaryHDU(), *tables]).writeto(path, overwrite=True)
    path.write_bytes(fits.Header(cards).tostring().encode() + path.read_bytes()[2880:])
    return path


def full_antenna_table():
    zeros = np.zeros(ANTENNAS)
    return aips_table("AN", {
        "ANNAME": ("8A", list("abcdef")), "STABXYZ": ("3D", POSITIONS + SITE),
        "NOSTA": ("1J", range(1, ANTENNAS + 1)), "MNTSTA": ("1J", zeros), "STAXOF": ("1E", zeros),
        "POLTYA": ("1A", ["R"] * ANTENNAS), "POLAA": ("1E", zeros),
        "POLTYB": ("1A", ["L"] * ANTENNAS), "POLAB": ("1E", zeros)},
        ARRAYX=0.0, ARRAYY=0.0, ARRAYZ=0.0, FREQ=BAND[0], RDATE="2023-02-25", TIMSYS="UTC",
        ARRNAM="TEST", GSTIA0=0.0, DEGPDY=360.0)


def write_aips_table(path, values, weights, *, compressed=False, extensions=(), cards=None):
    """When compressed, a row has one weight, and values whose weight is not positive are blank."""
    columns = {
        **{f"{axis}---SIN": ("1E", ROWS.uvw[:, i] / C) for i, axis in enumerate(UVW)},
        "DATE": ("1E", ROWS.days), "BASELINE": ("1E", BASELINES), "INTTIM": ("1E", INTERVALS)}
    cells = np.stack([values.real, values.imag, weights], -1)
    if compressed:
        scale = np.abs(cells[..., :2]).max(axis=(1, 2, 3)) / 32760
        columns.update(WEIGHT=("1E", weights.max(axis=(1, 2))), SCALE=("1E", scale))
        cells = np.where(weights[..., None] > 0,
                         np.round(cells[..., :2] / scale[:, None, None, None]), -32767)
    columns["VISIBILITIES"] = (f"{cells[0].size}{'I' if compressed else 'E'}",
                               cells.reshape(len(ROWS), -1))
    last = len(columns)
    header = {"OBJECT": "one", "TELESCOP": "TEST", "DATE-OBS": "2023-02-25", "EQUINOX": 2000.0,
              "BUNIT": "JY", **(cards or {})}
    for i, (name, value, step) in enumerate(AXES, 1):
        header.update({f"{i}CTYP{last}": name.replace("BAND", "IF"), f"{i}CRVL{last}": float(value),
                       f"{i}CDLT{last}": float(step), f"{i}CRPX{last}": 1.0})
    header.update({"XZERO4": MIDNIGHT_JD, f"XDIM{last}": f"({cells.shape[-1]},4,2,2,1,1)"})
    frequencies = frequency_table([0, 1e8], WIDTHS, [1, 1])
    frequencies.columns.add_col(fits.Column("TOTAL BANDWIDTH", "2E", array=[2 * np.array(WIDTHS)]))
    primary = dict(SIMPLE=True, BITPIX=8, NAXIS=2, NAXIS1=777777701, NAXIS2=0, EXTEND=True)
    with_primary(path, primary, [full_antenna_table(), frequencies, *extensions,
                                 aips_table("UV", columns, **header)])
    # Nor would astropy leave these two cards as they are.
    path.write_bytes(path.read_bytes().replace(b"XZERO4", b"TZERO4").replace(b"XDIM", b"TDIM"))
    return path
