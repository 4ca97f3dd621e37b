"""The direct Fourier sum of a data set, read through astropy and casacore and not by uvsplat."""

import warnings

import numpy as np
from astropy.io import fits
from casacore.tables import table

C = 299792458.0


def usable(uvw_s, frequencies, values, weights):
    """Stokes I from (row, channel, hand) arrays, as columns u, v, w, real, imaginary, weight."""
    weight = np.where(np.isfinite(values + weights), weights, 0).min(axis=2)
    rows, channels = np.nonzero(weight > 0)
    value = values[rows, channels].astype(complex).mean(axis=1)
    return np.c_[uvw_s[rows] * frequencies[channels, None], value.real, value.imag,
                 weight[rows, channels]]


def read_ms(path, field):
    def opened(name=""):
        return table(f"{path}/{name}", lockoptions="usernoread", ack=False)

    parts = []
    for index, setup in enumerate(opened("DATA_DESCRIPTION")):
        rows = opened().query(f"DATA_DESC_ID == {index} and ANTENNA1 != ANTENNA2 and not FLAG_ROW"
                              + ("" if field is None else f" and FIELD_ID == {field}"))
        if len(rows) == 0:
            continue
        products = opened("POLARIZATION")[setup["POLARIZATION_ID"]]["CORR_TYPE"]
        hands = np.isin(products, (5, 8, 9, 12))
        values = rows.getcol(max({"DATA", "CORRECTED_DATA"} & set(rows.colnames()), key=len))
        spectral = "WEIGHT_SPECTRUM" in rows[0]
        weights = rows.getcol("WEIGHT_SPECTRUM") if spectral else rows.getcol("WEIGHT")[:, None]
        frequencies = opened("SPECTRAL_WINDOW")[setup["SPECTRAL_WINDOW_ID"]]["CHAN_FREQ"]
        parts.append(usable(rows.getcol("UVW") / C, frequencies, values[..., hands],
                            (weights * ~rows.getcol("FLAG"))[..., hands]))
    return np.vstack(parts)


def read_uvfits(path):
    """For the usual order of axes, with the parallel hands first."""
    with fits.open(path) as hdus:
        header, groups = hdus[0].header, hdus[0].data
        bands = (hdus["AIPS FQ"].data[0] if "AIPS FQ" in hdus
                 else {"IF FREQ": 0, "CH WIDTH": header["CDELT4"]})
        steps = np.arange(header["NAXIS4"]) + 1 - header["CRPIX4"]
        frequencies = np.ravel(header["CRVAL4"] + np.reshape(bands["IF FREQ"], (-1, 1))
                               + np.outer(bands["CH WIDTH"], steps))
        uvw_s = np.zeros((len(groups), 3))
        for index, name in enumerate(groups.parnames):
            if name[:2] in ("UU", "VV", "WW"):
                uvw_s[:, "UVW".index(name[0])] += groups.par(index)
        cube = groups.data.reshape(len(groups), len(frequencies), -1, 3)[:, :, :2].astype(float)
        return usable(uvw_s, frequencies, cube[..., 0] + 1j * cube[..., 1], cube[..., 2])


def read(path, field=None):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return read_ms(path, field) if path.is_dir() else read_uvfits(path)


def pixels(path):
    return fits.getdata(path)[0, 0].astype(float)


def dirty_error(samples, path):
    """The relative L2 error of a naturally weighted image, on a lattice from edge to edge."""
    image, header = pixels(path), fits.getheader(path)
    scale = np.radians(header["CDELT2"])
    u, v, w, real, imaginary, weight = samples[np.abs(samples[:, :2]).max(axis=1) < 0.5 / scale].T
    found, exact = [], []
    for y in np.linspace(0, image.shape[0] - 1, 12).astype(int):
        for x in np.linspace(0, image.shape[1] - 1, 12).astype(int):
            east, north = (image.shape[1] // 2 - x) * scale, (y - image.shape[0] // 2) * scale
            radius = np.hypot(east, north)
            assert np.isnan(image[y, x]) == (radius >= 1)
            if radius < 1:
                sag = 2 * np.sin(np.arcsin(radius) / 2)**2
                phase = 2 * np.pi * (u * east + v * north - w * sag)
                terms = real * np.cos(phase) + imaginary * np.sin(phase)
                exact.append(np.average(terms, weights=weight))
                found.append(image[y, x])
    return np.linalg.norm(np.subtract(found, exact)) / np.linalg.norm(exact)
