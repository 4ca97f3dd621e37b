"""Run by a Python that has pyuvdata.

    write                    writes NAME.uvh5 for each kind of phase centre
    convert FILE RA DEC ...  writes each as UVFITS, phased to that ICRS position unless RA is -
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from astropy import units
from astropy.coordinates import EarthLocation
from astropy.utils import iers
from pyuvdata import Telescope, UVData, utils

iers.conf.auto_download = False
warnings.simplefilter("ignore")
# pyuvdata measures the v axis's angle half a degree from the centre, which biases it.
utils.phasing.calc_frame_pos_angle.__kwdefaults__["offset_pos"] = 1e-5
SITE = EarthLocation.from_geodetic(21.4 * units.deg, -30.7 * units.deg, 1050 * units.m)
TIMES = 2459000.3 + np.arange(9) / 200
# I, Q, U and V of a source 1° east and 1.5° north of the first phase centre.
STOKES = (2, 0.3, -0.5, 0.2)


def observe():
    rng = np.random.default_rng(5)
    places = utils.ECEF_from_ENU(rng.uniform(-1, 1, (7, 3)) * [60, 60, 3], center_loc=SITE)
    offsets = places - units.Quantity(SITE.geocentric).value
    telescope = Telescope.new(name="TEST", instrument="TEST", location=SITE, antenna_positions=dict(
        zip([9, 2, 30, 4, 0, 11, 300], offsets)), update_from_known=False)
    data = UVData.new(
        freq_array=np.r_[150e6 + 2e6 * np.arange(3), 170e6 + 2e6 * np.arange(3)],
        channel_width=2e6, flex_spw_id_array=np.repeat([3, 7], 3), times=TIMES,
        polarization_array=np.array([-5, -6, -7, -8]), telescope=telescope, empty=True,
        do_blt_outer=True,
        antpairs=[(0, 0), (0, 2), (0, 9), (2, 4), (2, 30), (4, 9), (4, 300), (9, 11), (11, 30)])
    data.phase(ra=data.lst_array.mean(), dec=-0.5, cat_name="field")
    east, north = np.sin(np.radians([1, 1.5]))
    towards = [east, north, np.sqrt(1 - east**2 - north**2) - 1]
    fringes = np.exp(2j * np.pi * np.outer(data.uvw_array @ towards, data.freq_array) / 299792458)
    i, q, u, v = STOKES
    # The conjugate of what UVFITS will hold.
    data.data_array[:] = fringes[..., None] * [i + q, i - q, u - 1j * v, u + 1j * v]
    data.nsample_array = rng.uniform(1, 3, data.data_array.shape)
    data.flag_array[:] = rng.random(data.data_array.shape) < 0.1
    return data


def write():
    first = observe()
    first.write_uvh5("icrs.uvh5", data_compression="lzf")
    ra = first.phase_center_catalog[first.phase_center_id_array[0]]["cat_lon"]
    for name, centre in dict(
            fk5=dict(lon=ra, lat=-0.5, phase_frame="fk5", epoch="J1975"),
            galactic=dict(lon=4.5, lat=0.55, phase_frame="galactic"),
            driftscan=dict(lon=0.3, lat=1.5, phase_frame="altaz", cat_type="driftscan"),
            ephem=dict(lon=ra + np.linspace(0, 1e-3, 9), lat=np.full(9, -0.5), ephem_times=TIMES,
                       cat_type="ephem"),
            two=dict(lon=ra + 0.02, lat=-0.5, select_mask=first.time_array > TIMES[3])).items():
        data = first.copy()
        data.phase(cat_name=name, **centre)
        data.write_uvh5(f"{name}.uvh5")
    first.unproject_phase()
    first.write_uvh5("unprojected.uvh5")
    first.data_array = np.round(1e6 * first.data_array)
    first.write_uvh5("integers.uvh5", data_write_dtype=np.dtype([("r", "<i4"), ("i", "<i4")]))


def convert(path, ra, dec):
    data = UVData.from_file(path, run_check=False)
    data.nsample_array = np.abs(data.nsample_array)
    if ra != "-":
        data.phase(ra=float(ra), dec=float(dec), cat_name="chosen", use_ant_pos=False)
    data.channel_width = np.full(data.Nfreqs, data.freq_array[1] - data.freq_array[0])
    data.reorder_pols("AIPS", run_check=False)
    data.write_uvfits(Path(path).stem + ".uvfits", run_check=False)


if sys.argv[1] == "write":
    write()
else:
    for at in range(2, len(sys.argv), 3):
        convert(*sys.argv[at:at + 3])
