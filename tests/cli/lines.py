"""Spectra that are painted into Measurement Sets, and what astropy says of their frames."""

import warnings

import astropy.units as u
import numpy as np
from astropy.coordinates import EarthLocation, SkyCoord, SpectralCoord
from astropy.io import fits
from astropy.time import Time
from astropy.utils import iers
from astropy.wcs import WCS
from casacore import tables

iers.conf.auto_download = False
iers.conf.iers_degraded_accuracy = "ignore"
C_KM_S = 299792.458
HI_HZ = 1420.405751768e6
ARCSEC = np.radians(1 / 3600)
FIELD = "--size 64 --scale 10asec"
FRAME_CODES = {"LSRK": 1, "BARY": 3, "TOPO": 5}


def opened(path, readonly=False):
    return tables.table(str(path), readonly=readonly, ack=False)


def column(path, name):
    with opened(path, readonly=True) as rows:
        return rows.getcol(name)


def observe(uvsplat, name, options="", frame="TOPO"):
    """32 channels of 20 kHz about the 21 cm line, unless the options say otherwise."""
    given = options.split()
    defaults = {"--array": "y27-d", "--sky": "point", "--times": "4", "--duration": "2h",
                "--channels": "32", "--frequency": f"{HI_HZ}Hz", "--bandwidth": "640kHz",
                "--ra": "150deg", "--dec": "20deg", "--noise": "0", "--rest-frequency": "HI"}
    uvsplat("simulate", name, *given,
            *(word for pair in defaults.items() if pair[0] not in given for word in pair))
    with opened(f"{name}/SPECTRAL_WINDOW") as windows:
        windows.putcell("MEAS_FREQ_REF", 0, FRAME_CODES[frame])
    return name


def doppler(name, frame="lsrk", site=True):
    """For each row, a frequency in one of astropy's frames over the same at the array."""
    times, of_row = np.unique(column(name, "TIME"), return_inverse=True)
    position = column(f"{name}/ANTENNA", "POSITION").mean(axis=0) * site
    target = SkyCoord(*column(f"{name}/FIELD", "PHASE_DIR")[0, 0] * u.rad, distance=1 * u.Mpc,
                      pm_ra_cosdec=0 * u.mas / u.yr, pm_dec=0 * u.mas / u.yr,
                      radial_velocity=0 * u.km / u.s)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        observers = EarthLocation(*position * u.m).get_gcrs(Time(times / 86400, format="mjd"))
        return np.array([SpectralCoord(1 * u.Hz, observer=observer, target=target)
                         .with_observer_stationary_relative_to(frame).value
                         for observer in observers])[of_row]


def paint(name, *sources, factors=1, noise=0, into="DATA"):
    """Each source is its offsets east and north in arcseconds, and its flux as a function of the
    radio velocity in km/s, in the frame that `factors` lead to."""
    hz = column(f"{name}/SPECTRAL_WINDOW", "CHAN_FREQ")[0]
    uvw = column(name, "UVW")
    velocities = C_KM_S * (1 - np.outer(factors * np.ones(len(uvw)), hz) / HI_HZ)
    values = 0
    for east, north, spectrum in sources:
        l, m = east * ARCSEC, north * ARCSEC
        delays = uvw @ [l, m, np.sqrt(1 - l * l - m * m) - 1] / (1e3 * C_KM_S)
        values = values + spectrum(velocities) * np.exp(2j * np.pi * np.outer(delays, hz))
    with opened(name) as rows:
        cells = values[..., None] * np.ones(rows.getcell("DATA", 0).shape[1])
        rows.putcol(into, cells + noise * np.random.default_rng(0).normal(size=(*cells.shape, 2))
                    @ (1, 1j))


def gaussian(middle, sigma, peak=1):
    return lambda velocity: peak * np.exp(-0.5 * ((velocity - middle) / sigma) ** 2)


def frequencies(path):
    with fits.open(path) as cube:
        header = cube[0].header
        values = WCS(header, cube).wcs_pix2world(0, 0, range(header["NAXIS3"]), 0, 0)[2]
    return header["RESTFRQ"] / (1 + values / 1e3 / C_KM_S) if header["CTYPE3"] == "VOPT" else values


def velocities(path):
    return C_KM_S * (1 - frequencies(path) / HI_HZ)


def spectrum(path, east=0, north=0):
    """At a pixel of FIELD."""
    return fits.getdata(path)[0, :, 32 + north // 10, 32 - east // 10]


def beam_pixels(header):
    return np.pi / (4 * np.log(2)) * header["BMAJ"] * header["BMIN"] / header["CDELT2"] ** 2


def disc_moments(header):
    """The integral and the mean velocity of the disc that the manual describes, in this beam."""
    along, across = (part.ravel() * 20.0 for part in np.mgrid[-10:11, -10:11])
    radius = np.hypot(along, across)
    along, across, radius = (part[radius <= 200] for part in (along, across, radius))
    tilt, angle, turn = np.radians([50, 60, header["BPA"]])
    speeds = 40 + 80 * np.tanh(radius / 60) * np.sin(tilt) * along / np.maximum(radius, 1)
    fluxes = 30 * np.exp(-radius / 80) / np.exp(-radius / 80).sum()
    rows, columns = np.indices((header["NAXIS2"], header["NAXIS1"]))[..., None]
    step = 3600 * header["CDELT2"]
    east = ((header["CRPIX1"] - 1 - columns) * step
            - along * np.sin(angle) - across * np.cos(tilt) * np.cos(angle))
    north = ((rows + 1 - header["CRPIX2"]) * step
             - along * np.cos(angle) + across * np.cos(tilt) * np.sin(angle))
    major, minor = (np.hypot(3600 * header[key], 30) for key in ("BMAJ", "BMIN"))
    clouds = fluxes * np.exp(-4 * np.log(2) * (
        ((east * np.sin(turn) + north * np.cos(turn)) / major) ** 2
        + ((east * np.cos(turn) - north * np.sin(turn)) / minor) ** 2))
    integral = clouds.sum(axis=-1)
    return (integral * 3600**2 * header["BMAJ"] * header["BMIN"] / (major * minor),
            (clouds * speeds).sum(axis=-1) / np.maximum(integral, 1e-300))
