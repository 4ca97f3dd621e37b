"""--gains and --save-calibrated, with H5parm files that h5py writes."""

import h5py
import numpy as np
import pytest
from astropy.io import fits

import reference
from conftest import needs_real_data, run
from gains import Rows, write_h5parm
from sets import opened

DIRTY = "--size 64 --scale 1asec --weight natural --niter 0 --gridder cpu"


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gains")
    (folder / "sky.txt").write_text("east north flux\n0asec 0asec 1\n20asec 12asec 0.5\n")
    run(folder, *"simulate true.ms --sky sky.txt --array y27-d --frequency 20GHz --bandwidth 1GHz"
        " --channels 4 --times 12 --duration 6h --feeds linear --noise 0".split())
    return Rows(folder / "true.ms")


@pytest.fixture
def gains(uvsplat, rows):
    """They are in bad.ms, and in g.h5."""
    gains = rows.random_gains(amplitude=0.2)
    rows.corrupt("bad.ms", gains)
    write_h5parm("g.h5", rows, gains)
    return gains


def column(path, name="DATA"):
    with opened(path) as table:
        return table.getcol(name)


@pytest.mark.parametrize("order", ["time,freq,ant,dir,pol", "pol,dir,ant,freq,time"])
def test_a_saved_set_has_the_true_data_and_the_gains_weights(uvsplat, rows, gains, order):
    write_h5parm("g.h5", rows, gains, order)
    before = column("bad.ms")
    uvsplat.image("bad.ms", f"{DIRTY} --gains g.h5 --save-calibrated good.ms")
    assert np.abs(column("good.ms") - rows.data).max() < 1e-5
    weights = column("bad.ms", "WEIGHT")[:, None] * np.abs(rows.factors(gains)[:, None])**2
    assert np.allclose(column("good.ms", "WEIGHT_SPECTRUM"), weights, rtol=1e-5)
    assert reference.dirty_error(reference.read(uvsplat.folder / "good.ms"),
                                 "out-dirty.fits") < 1e-4
    assert np.array_equal(column("bad.ms"), before)


def test_a_saved_file_replaces_nothing_unasked(uvsplat, gains):
    words = f"image bad.ms {DIRTY} --gains g.h5 --save-calibrated".split()
    uvsplat(*words, "good.ms")
    assert "--overwrite" in uvsplat(*words, "good.ms", code=2).stderr
    uvsplat(*words, "good.ms", "--overwrite")
    before = column("bad.ms")
    assert "would change" in uvsplat(*words, "bad.ms", "--overwrite", code=2).stderr
    assert np.array_equal(column("bad.ms"), before)


def test_antennas_and_times_may_come_in_any_order(uvsplat, rows, gains):
    write_h5parm("g.h5", rows, gains[::-1, ::-1, ::-1], time=rows.times[::-1],
                 ant=rows.names[::-1], pol=["YY", "XX"])
    uvsplat.image("bad.ms", f"{DIRTY} --gains g.h5 --save-calibrated good.ms")
    assert np.abs(column("good.ms") - rows.data).max() < 1e-5


def test_what_has_no_gain_is_flagged_and_counted(uvsplat, rows, gains):
    gains[0, 3] = np.nan
    kept = np.arange(len(rows.times)) != 5
    write_h5parm("g.h5", rows, gains[kept, 1:], time=rows.times[kept], ant=rows.names[1:])
    report = uvsplat.image("bad.ms", f"{DIRTY} --gains g.h5 --save-calibrated good.ms")
    lost = (rows.first == 0) | (rows.step == 5) | (
        (rows.step == 0) & ((rows.first == 3) | (rows.second == 3)))
    assert report["samples"]["dropped"]["no_gain"] == 4 * lost.sum()
    assert np.array_equal(column("good.ms", "FLAG").all(axis=(1, 2)), lost)
    assert np.abs(column("good.ms") - rows.data)[~lost].max() < 1e-5


def rename_axes(text):
    def change(soltab):
        for name in "val", "weight":
            soltab[name].attrs["AXES"] = np.bytes_(text)
    return change


def replace(name, values):
    def change(soltab):
        new = values(soltab[name][:])
        del soltab[name]
        soltab[name] = new
    return change


FAULTS = {
    "along the axis 'ant'": rename_axes("ant,freq,time,dir,pol"),
    "has the axes": rename_axes("time,freq,station,dir,pol"),
    "values with 5 axes": rename_axes("time,ant"),
    "the time axis": replace("time", lambda seconds: seconds / 86400),
    "the freq axis": replace("freq", lambda hertz: hertz / 1e6),
    "twice on its axis": replace("time", lambda seconds: 0 * seconds),
    "solutions of these data": replace("ant", lambda names: np.char.add(b"other", names)),
    "in place of names": replace("ant", lambda names: np.arange(len(names))),
    "polarisations": replace("pol", lambda _: [b"XY", b"YX"]),
    "no array 'weight'": lambda soltab: soltab.pop("weight"),
    "'rotation'": lambda soltab: soltab.attrs.create("TITLE", np.bytes_("rotation")),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_wrong_file_is_refused(uvsplat, gains, cause):
    with h5py.File("g.h5", "r+") as file:
        FAULTS[cause](file["sol000/phase000"])
    message = uvsplat(*f"image bad.ms {DIRTY} --gains g.h5".split(), code=3).stderr
    assert cause in message and "g.h5" in message
    assert uvsplat.files() == ["bad.ms", "g.h5"]


def test_a_damaged_file_is_refused(uvsplat, gains):
    whole = (uvsplat.folder / "g.h5").read_bytes()
    for content, cause in (whole[:len(whole) // 2], "cut short"), (b"1 2 3", "not an HDF5"):
        (uvsplat.folder / "g.h5").write_bytes(content)
        message = uvsplat(*f"image bad.ms {DIRTY} --gains g.h5".split(), code=3).stderr
        assert cause in message and message.count("\n") == 1


def test_predict_multiplies_by_the_gains(uvsplat, rows, gains):
    uvsplat("predict", "bad.ms", "--model", rows.path.parent / "sky.txt", "--gains", "g.h5")
    assert np.abs(column("bad.ms", "MODEL_DATA") - column("bad.ms")).max() < 1e-4


def test_tec_and_clock_turn_the_phase_with_frequency(uvsplat, rows):
    values = np.angle(rows.random_gains(hands=1))
    for title, unit, radians in (("tec", 1, -8.44797245e9 / rows.frequencies),
                                 ("clock", 1e-10, 2 * np.pi * rows.frequencies)):
        write_h5parm("g.h5", rows, np.exp(1j * values))
        with h5py.File("g.h5", "r+") as file:
            file["sol000/phase000"].attrs["TITLE"] = np.bytes_(title)
            file["sol000/phase000/val"][:] *= unit
        difference = (values[rows.step, rows.first] - values[rows.step, rows.second])[:, :1]
        rows.save(f"{title}.ms", rows.data * np.exp(1j * unit * difference * radians)[..., None])
        uvsplat.image(f"{title}.ms", f"{DIRTY} --gains g.h5 --save-calibrated good.ms --overwrite")
        assert np.abs(column("good.ms") - rows.data).max() < 1e-4


def test_a_saved_uvfits_file_keeps_its_layout(uvsplat, simulated):
    rows = Rows(simulated / "two.ms")
    gains = rows.random_gains(amplitude=0.2)
    write_h5parm("g.h5", rows, gains)
    uvsplat.image(simulated / "two.uvfits", f"{DIRTY} --gains g.h5 --save-calibrated new.uvfits")
    assert reference.dirty_error(reference.read(uvsplat.folder / "new.uvfits"),
                                 "out-dirty.fits") < 1e-4
    # The two formats must agree on what a gain does to the sky.
    from_uvfits = reference.pixels("out-dirty.fits")
    uvsplat.image(simulated / "two.ms", f"{DIRTY} --gains g.h5")
    assert np.abs(reference.pixels("out-dirty.fits") - from_uvfits).max() < 1e-4
    with fits.open("new.uvfits") as new, fits.open(simulated / "two.uvfits") as old:
        assert [hdu.name for hdu in new] == [hdu.name for hdu in old]
        assert np.array_equal(new[0].data.par("BASELINE"), old[0].data.par("BASELINE"))


@needs_real_data
def test_several_directions_are_refused(uvsplat, data):
    result = uvsplat("image", data("lofar-ddecal.ms"), "--gains", data("lofar-ddecal.h5"), code=3)
    assert "4 directions" in result.stderr
