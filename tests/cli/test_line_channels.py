"""Spectral frames, and channels by velocity or frequency, beside astropy and painted spectra."""

import shutil

import numpy as np
import pytest
from astropy.io import fits
from casacore import tables

from lines import (C_KM_S, FIELD, HI_HZ, column, doppler, frequencies, gaussian, observe, opened,
                   paint, spectrum, velocities)

DIRTY = f"{FIELD} --niter 0 --weight natural --gridder cpu"
LINE = gaussian(5, 12)


def two_days(uvsplat, *sources, **painting):
    for name, options in ("a.ms", "--date 2021-05-10"), ("b.ms", "--date 2021-11-08 --descending"):
        paint(observe(uvsplat, name, options), *sources, factors=doppler(name), **painting)
    return "b.ms"


@pytest.mark.parametrize("options", [
    "--date 2003-01-15", "--date 2021-07-01 --ra 300deg --dec 60deg",
    "--date 2012-10-03 --array core64 --ra 83deg --dec -5deg",
    "--date 2019-04-20 --array low96 --ra 266deg --dec -70deg"])
@pytest.mark.parametrize("frame, in_astropy", [("lsrk", "lsrk"), ("bary", "icrs"),
                                               ("lsrd", "lsrd")])
def test_every_integration_is_shifted_as_astropy_shifts_it(uvsplat, options, frame, in_astropy):
    """A flux that equals the velocity shows the error of each time step in km/s."""
    observe(uvsplat, "a.ms", f"{options} --times 3 --duration 9h --channels 8 --bandwidth 800kHz")
    paint("a.ms", (0, 0, lambda velocity: velocity), factors=doppler("a.ms", in_astropy))
    uvsplat.image("a.ms", f"{DIRTY} --epsilon 1e-6 --frame {frame} --velocity-range -5km/s 5km/s"
                          " --velocity-width 10km/s --intervals-out 3")
    for step in range(3):
        assert spectrum(f"out-t{step:04}-dirty.fits") == pytest.approx([-5, 5], abs=0.002)


def test_vlbi_is_referred_to_the_centre_of_the_earth(uvsplat):
    observe(uvsplat, "a.ms", "--array vlbi12 --date 2015-03-01 --duration 8h")
    paint("a.ms", (0, 0, lambda velocity: velocity), factors=doppler("a.ms", site=False))
    uvsplat.image("a.ms", "--size 64 --scale 1mas --niter 0 --velocity-range 0km/s 5km/s"
                          " --velocity-width 5km/s --interval 0 1")
    assert spectrum("out-dirty.fits") == pytest.approx([0, 5], abs=0.003)


def test_the_frame_of_a_comet_follows_its_ephemeris(uvsplat):
    observe(uvsplat, "a.ms", "--date 2015-03-01 --duration 8h")
    error = uvsplat("image", "a.ms", "--frame", "source", "--channels-out", 4, code=3).stderr
    assert "ephemeris" in error
    times = column("a.ms", "TIME") / 86400
    days = np.floor(times[0]) + np.arange(-1.0, 3)
    geocentric = doppler("a.ms") / doppler("a.ms", site=False)
    recession = 10 + 8 * (times - days[0])
    paint("a.ms", (0, 0, lambda velocity: velocity),
          factors=geocentric * np.sqrt((C_KM_S + recession) / (C_KM_S - recession)))
    with opened("a.ms/FIELD") as field:
        field.addcols(tables.makescacoldesc("EPHEMERIS_ID", 0))
        for name in "PHASE_DIR", "DELAY_DIR", "REFERENCE_DIR":
            field.putcell(name, 0, np.zeros((1, 2)))
    cells = {"MJD": days, "RA": 150 + 0 * days, "DEC": 20 + 0 * days, "Rho": 1 + 0 * days,
             "RadVel": (10 + 8 * (days - days[0])) * 86400 / 149597870.7}
    description = tables.maketabdesc([tables.makescacoldesc(key, 0.0) for key in cells])
    with tables.table("a.ms/FIELD/EPHEM0_Comet.tab", description, len(days), ack=False) as rows:
        rows.putkeywords({"NAME": "Comet", "posrefsys": "J2000"})
        for key, values in cells.items():
            rows.putcol(key, values)
    uvsplat.image("a.ms", f"{DIRTY} --frame source --velocity-range -4km/s 4km/s"
                          " --velocity-width 4km/s")
    assert fits.getval("out-dirty.fits", "SPECSYS") == "SOURCE"
    assert spectrum("out-dirty.fits") == pytest.approx([-4, 0, 4], abs=0.003)


@pytest.mark.parametrize("options", [
    "--channels-out 32 --cube", "--velocity-range -30km/s 30km/s", "--velocity-width 6km/s",
    "--velocity-range 30 -30 km/s --channels-out 21", "--velocity-range=-30~30km/s",
    "--frequency-range 1420.3MHz 1420.5MHz --frequency-width 25kHz",
    "--velocity-range -30km/s 30km/s --velocity-convention optical"])
def test_two_days_give_one_line_in_its_place(uvsplat, options):
    other = two_days(uvsplat, (100, -50, LINE))
    uvsplat.image("a.ms", f"{other} {DIRTY} {options}")
    header = fits.getheader("out-dirty.fits")
    assert (header["SPECSYS"], header["RESTFRQ"]) == ("LSRK", HI_HZ)
    assert header["VELREF"] == (1 if "optical" in options else 257)
    assert spectrum("out-dirty.fits", 100, -50) == pytest.approx(
        LINE(velocities("out-dirty.fits")), abs=0.03)


def test_the_frame_changes_only_where_it_must(uvsplat):
    other = two_days(uvsplat, (0, 0, LINE))
    observe(uvsplat, "bary.ms", frame="BARY")
    cube = f"{DIRTY} --cube --channels-out 32"
    for options, frame, keeps_channels in [
            ("", "TOPOCENT", True), ("--frame lsrk", "LSRK", False), ("bary.ms", "LSRK", False),
            (f"{other} --frame data", "TOPOCENT", True), (other, "LSRK", False)]:
        uvsplat.image("a.ms", f"{cube} {options}")
        assert fits.getval("out-dirty.fits", "SPECSYS") == frame
        own = column("a.ms/SPECTRAL_WINDOW", "CHAN_FREQ")[0]
        assert np.allclose(frequencies("out-dirty.fits"), own, 1e-12) == keeps_channels
    uvsplat.image("bary.ms", f"{DIRTY} --velocity-range 0km/s 9km/s")
    assert fits.getval("out-dirty.fits", "SPECSYS") == "BARYCENT"
    uvsplat("wsclean", *"-size 64 64 -scale 10asec -channels-out 32 -name w a.ms".split(), other)
    assert fits.getval("w-0000-dirty.fits", "CRVAL3") == pytest.approx(own[0], rel=1e-12)


def test_a_change_of_frame_alone_smooths_nothing_and_moves_no_source(uvsplat):
    observe(uvsplat, "a.ms", "--date 2021-05-10 --duration 10min")
    paint("a.ms", (300, 300, lambda velocity: np.arange(32) % 2 + 0 * velocity))
    uvsplat.image("a.ms", f"{DIRTY} --cube --channels-out 32 --frame lsrk")
    own = column("a.ms/SPECTRAL_WINDOW", "CHAN_FREQ")[0]
    assert frequencies("out-dirty.fits") == pytest.approx(own * doppler("a.ms").mean(), abs=50)
    assert spectrum("out-dirty.fits", 300, 300) == pytest.approx(np.arange(32) % 2, abs=2e-4)


@pytest.mark.parametrize("method", ["linear", "nearest"])
@pytest.mark.parametrize("width, offset", [(1, 0), (1, 0.3), (0.5, 0.1), (2, 0.5), (2.6, 0.2)])
def test_each_method_is_its_definition_and_its_weights_give_the_noise(uvsplat, method, width,
                                                                      offset):
    observe(uvsplat, "a.ms", "--times 12 --noise 1", frame="LSRK")
    own = column("a.ms/SPECTRAL_WINDOW", "CHAN_FREQ")[0]
    middles = own[6] + 20e3 * (offset + width * np.arange(6))
    options = (f"--size 256 --scale 18asec --niter 0 --weight natural --regrid {method}"
               f" --frequency-range {middles[0]}Hz {middles[-1]}Hz"
               f" --frequency-width {20 * width}kHz")
    paint("a.ms", (0, 0, np.zeros_like), noise=1)
    planes = uvsplat.image("a.ms", options)["planes"][1:]
    # The weight of a mean of two hands is twice its inverse variance.
    expected = np.sqrt(2 / np.array([plane["weight"] for plane in planes]))
    assert fits.getdata("out-dirty.fits")[0].std(axis=(1, 2)) == pytest.approx(expected, rel=0.06)

    fluxes = np.random.default_rng(1).uniform(size=32)
    paint("a.ms", (0, 0, lambda velocity: fluxes + 0 * velocity))
    uvsplat.image("a.ms", options)
    if method == "linear":
        parts = int(np.ceil(width))
        offsets = 20e3 * width * ((np.arange(parts) + 0.5) / parts - 0.5)
        wanted = np.interp(middles[:, None] + offsets, own, fluxes).mean(axis=1)
    else:
        distances = np.abs(own - middles[:, None])
        taken = distances <= np.maximum(10e3 * width, distances.min(axis=1, keepdims=True))
        wanted = taken @ fluxes / taken.sum(axis=1)
    assert fits.getdata("out-dirty.fits")[0, :, 128, 128] == pytest.approx(wanted, abs=2e-4)


def test_a_flagged_channel_reaches_no_plane_and_blanks_only_its_own(uvsplat):
    observe(uvsplat, "a.ms", frame="LSRK")
    with opened("a.ms") as rows:
        flags, values = rows.getcol("FLAG"), rows.getcol("DATA")
        flags[:, 10], values[:, 10] = True, 1e6
        rows.putcol("FLAG", flags)
        rows.putcol("DATA", values)
    start = column("a.ms/SPECTRAL_WINDOW", "CHAN_FREQ")[0, 8] + 6e3
    uvsplat.image("a.ms", f"{DIRTY} --frequency-range {start}Hz {start + 80e3}Hz")
    assert spectrum("out-dirty.fits") == pytest.approx([1, 1, np.nan, 1, 1], 1e-3, nan_ok=True)


def test_optical_velocities_have_an_axis_of_their_own(uvsplat):
    observe(uvsplat, "a.ms", "--frequency 1300MHz --bandwidth 64MHz", frame="BARY")
    paint("a.ms", (0, 0, lambda radio: radio / (1 - radio / C_KM_S) / 1e4))
    uvsplat.image("a.ms", f"{DIRTY} --velocity-convention optical --velocity-width 1000km/s"
                          " --velocity-range 22000km/s 33000km/s")
    header = fits.getheader("out-dirty.fits")
    assert [header[key] for key in ("CTYPE3", "VELREF")] == ["VOPT", 2]
    assert (header["CRVAL3"], header["CDELT3"]) == pytest.approx((22e6, 1e6))
    assert spectrum("out-dirty.fits") == pytest.approx(np.arange(22, 34) / 10, rel=2e-4)


@pytest.mark.parametrize("ranges", ["2 4 20 23", "20,23,2,4", "2~3,20~22", "2 3 3 4 20 23 21 22"])
def test_several_ranges_of_channels(uvsplat, ranges):
    paint(observe(uvsplat, "a.ms"), (0, 0, lambda velocity: np.arange(32) + 0 * velocity))
    uvsplat("image", "--channel-range", *ranges.split(), "a.ms", "--name", "out", "--cube",
            "--channels-out", 5, *DIRTY.split())
    assert spectrum("out-dirty.fits") == pytest.approx([2, 3, 20, 21, 22], rel=2e-4)


@pytest.mark.parametrize("name", ["a.ms", "a.uvfits"])
def test_the_rest_frequency_comes_from_the_data_or_the_command(uvsplat, name):
    uvsplat("simulate", name, *"--preset disc --rest-frequency CO1-0 --times 2".split())
    for given, hz in [([], 115271.2018e6), (["--rest-frequency", "12co (2-1)"], 230.538e9),
                      (["--rest-frequency", "115.3 GHz"], 115.3e9)]:
        uvsplat("image", name, "--name", "out", "--size", 16, "--niter", 0, *given)
        assert fits.getval("out-dirty.fits", "RESTFRQ") == hz


@pytest.mark.parametrize("options", ["--velocity-range -45km/s 45km/s", "--channels-out 32",
                                     "--velocity-width 4km/s --velocity-convention optical"])
def test_a_model_goes_back_to_each_day(uvsplat, options):
    other = two_days(uvsplat, (100, -50, LINE))
    uvsplat.image("a.ms", f"{other} {FIELD} --threshold 0.1mJy --update-model-required {options}")
    # Those planes are 1.4 channels wide, and the model is flat within each.
    within = 0.06 if "--channels-out" in options else 0.04
    for name in "a.ms", other:
        assert np.abs(column(name, "MODEL_DATA") - column(name, "DATA")).max() < within
    if "--channels-out" in options:
        return
    observe(uvsplat, "c.ms", "--date 2010-08-01 --channels 64 --bandwidth 1.6MHz")
    paint("c.ms", (100, -50, LINE), factors=doppler("c.ms"))
    uvsplat("predict", "c.ms", "--model", "out-model.fits")
    model = column("c.ms", "MODEL_DATA")
    assert np.abs(model - column("c.ms", "DATA")).max() < 0.04
    assert not model[:, [0, -1]].any()


def test_a_long_cube_is_that_of_its_parts_whatever_the_threads(uvsplat):
    observe(uvsplat, "a.ms", "--channels 200 --times 24 --noise 0.1 --feeds linear", "LSRK")
    paint("a.ms", (100, -50, LINE), noise=0.1)
    options = "--size 32 --scale 15asec --auto-threshold 4 --cube --pol IQ --gridder cpu"
    report = uvsplat.image("a.ms", f"{options} --channels-out 200")
    assert "scratch" in report["seconds"]
    whole = fits.getdata("out-image.fits").copy()
    uvsplat.image("a.ms", f"{options} --channels-out 200 -j 1")
    assert np.array_equal(fits.getdata("out-image.fits"), whole)
    uvsplat.image("a.ms", f"{options} --channels-out 30 --channel-range 80 110")
    assert fits.getdata("out-image.fits") == pytest.approx(whole[:, 80:110], abs=1e-4)


@pytest.mark.parametrize("options, words", [
    ("--velocity-range 500km/s 600km/s", ["outside the data", "-67.5", "67.5", "LSRK"]),
    ("--frequency-range 1GHz 1.1GHz", ["outside the data", "1.42008575 GHz"]),
    ("--velocity-range -10km/s 10km/s --velocity-width 5km/s --channels-out 3", ["5 channels"]),
    ("--velocity-width 0.0001km/s", ["limit of 100000", "or more"]),
    ("--velocity-range 0 10", ["km/s"]),
    ("--velocity-width 5km/s --frequency-width 1kHz", ["by velocity or by frequency"]),
    ("--rest-frequency CO", ["CO2-1"]),
    ("--frame sun", ["lsrk"]),
    ("--velocity-width 5km/s --nterms 2", ["--nterms"])])
def test_refusals_come_first_and_name_what_would_work(uvsplat, options, words):
    observe(uvsplat, "a.ms", frame="LSRK")
    is_of_data = "the data" in words[0] or "limit" in words[0]
    error = uvsplat("image", "a.ms", *options.split(), code=3 if is_of_data else 2).stderr
    assert all(word in error for word in words), error
    assert uvsplat.files() == ["a.ms"]


@pytest.mark.parametrize("options", ["--velocity-width 5km/s", "--moments"])
def test_velocities_need_a_rest_frequency(uvsplat, options):
    observe(uvsplat, "a.ms")
    shutil.rmtree("a.ms/SOURCE")
    assert "--rest-frequency HI" in uvsplat("image", "a.ms", *options.split(), code=2).stderr
