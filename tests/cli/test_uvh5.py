"""UVH5, against the UVFITS that pyuvdata makes of the same file."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from astropy.io import fits

import reference
from conftest import needs_real_data

package = pytest.importorskip("uvsplat")
PYUVDATA = os.environ.get("UVSPLAT_TEST_PYUVDATA")
pytestmark = pytest.mark.skipif(not PYUVDATA, reason="UVSPLAT_TEST_PYUVDATA is not set")
DIRTY = "--weight natural --niter 0 --gridder cpu"
DRIFTING = ["unprojected", "driftscan", "integers"]


def pyuvdata(folder, *words):
    subprocess.run([PYUVDATA, "-I", Path(__file__).with_name("pyuvdata_judge.py"), *words],
                   cwd=folder, check=True)


def convert(folder, paths, phased=()):
    words = []
    for path in paths:
        centre = package.info(path).fields[0].centre
        words += [path, *(map(repr, centre[:2]) if path.stem in phased else "--")]
    pyuvdata(folder, "convert", *words)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("uvh5")
    pyuvdata(folder, "write")
    convert(folder, [folder / f"{name}.uvh5" for name in ["icrs", "fk5", "two", *DRIFTING]],
            DRIFTING)
    return folder


@pytest.fixture
def edited(files, tmp_path):
    with h5py.File(shutil.copy(files / "icrs.uvh5", tmp_path / "a.uvh5"), "r+") as file:
        yield file


@pytest.mark.parametrize("name", ["icrs", "fk5", "two", *DRIFTING])
def test_signs_times_and_weights_are_those_of_pyuvdatas_uvfits(files, name):
    ours, theirs = (package.read(files / f"{name}.{kind}", field="all")
                    for kind in ("uvh5", "uvfits"))
    assert len(ours) == len(theirs) == (2 if name == "two" else 1)
    # pyuvdata phases with polar motion, which is up to 0.6" and which no file records.
    turn_rad = 3e-6 if name in DRIFTING else 2e-7
    for a, b in zip(ours, theirs):
        assert a.centre[:2] == pytest.approx(b.centre[:2], abs=1e-9)
        assert a.centre[2:] == b.centre[2:]
        assert a.correlations == b.correlations == ["XX", "YY", "XY", "YX"]
        assert np.array_equal(a.window, b.window) and np.array_equal(a.freq, b.freq)
        assert np.array_equal(a.flag, b.flag) and 0 < a.flag.mean() < 0.2
        assert a.weight == pytest.approx(abs(b.weight), rel=1e-6)
        assert a.time == pytest.approx(b.time, abs=1e-3, rel=0)
        longest_m = np.linalg.norm(a.uvw, axis=1).max()
        assert a.uvw == pytest.approx(b.uvw, abs=turn_rad * longest_m)
        phase_rad = 2 * np.pi * turn_rad * longest_m * a.freq.max() / reference.C
        assert a.vis == pytest.approx(b.vis, rel=phase_rad)


@pytest.mark.parametrize("name", ["icrs", "fk5", "galactic", *DRIFTING[:2]])
def test_the_source_has_its_place_and_its_stokes_parameters(uvsplat, files, name):
    centre = package.info(files / "icrs.uvh5").fields[0].centre.skycoord
    result = package.image(files / f"{name}.uvh5", shift=centre, pol="IQUV", size=32, niter=0,
                           scale=np.sin(np.radians(1)) / 4, weight="natural", gridder="cpu")
    peaks = [result.plane("dirty", product).data[22, 12] for product in "IQUV"]
    assert result.dirty.max() == peaks[0]
    assert peaks == pytest.approx([2, 0.3, -0.5, 0.2], abs=2e-3)


def test_an_ephemeris_makes_a_moving_field(uvsplat, files):
    assert "following ephem" in uvsplat("info", files / "ephem.uvh5").stdout
    moving, fixed = (package.info(files / f"{name}.uvh5").fields[0].centre
                     for name in ("ephem", "icrs"))
    assert moving[:2] == pytest.approx(fixed[:2], abs=1e-9)


def test_a_selection_is_a_slice_of_the_whole(files):
    [whole] = package.read(files / "unprojected.uvh5")
    [part] = package.read(files / "unprojected.uvh5", spws=1, channel_range=(1, 3), interval=(2, 4))
    rows = np.isin(whole.row, part.row)
    assert rows.sum() == 16 and np.array_equal(part.freq, whole.freq[4:])
    assert np.array_equal(part.vis, whole.vis[rows, 4:])


@pytest.mark.parametrize("seed", range(4))
def test_lzf_gives_back_any_bytes(edited, tmp_path, seed):
    rng = np.random.default_rng(seed)
    shape = edited["Data/visdata"].shape
    values = np.resize(rng.integers(1, 4, rng.integers(1, 400)), shape).astype(np.complex64)
    values[rng.random(shape) < 0.02 * seed] = rng.random()
    del edited["Data/visdata"]
    stored = edited.create_dataset("Data/visdata", data=values, compression="lzf",
                                   shuffle=seed == 3, chunks=(int(rng.integers(20, 81)), 4, 3))
    assert stored.id.get_storage_size() < values.nbytes
    edited.close()
    # Beside h5py, the package would use that one's filter.
    subprocess.run([sys.executable, "-c", "import numpy, uvsplat; [found] = uvsplat.read('a.uvh5');"
                    " numpy.savez('found', vis=found.vis, row=found.row)"],
                   cwd=tmp_path, check=True)
    found = np.load(tmp_path / "found.npz")
    assert np.array_equal(found["vis"], values[found["row"]])


def replace(file, name, values):
    del file[name]
    file[name] = values


def with_unknown_filter(file):
    shape = file["Data/visdata"].shape
    del file["Data/visdata"]
    file.create_dataset("Data/visdata", shape, np.complex64, compression=32008,
                        allow_unknown_filter=True)


@pytest.mark.parametrize("damage, cause", [
    (lambda file: file.pop("Header/uvw_array"), "no uvw_array"),
    (lambda file: file.pop("Data"), "not UVH5"),
    (lambda file: replace(file, "Header/time_array", [1.0, 2.0]), "time_array does not fit"),
    (lambda file: replace(file, "Data/visdata", np.ones((81, 6, 4))), "damaged"),
    (lambda file: replace(file, "Header/ant_1_array", np.full(81, 999)), "name an antenna"),
    (lambda file: replace(file, "Header/phase_center_id_array", np.full(81, 7)), "phase centre"),
    (lambda file: file["Header"].create_dataset("flex_spw_polarization_array", data=[-5, -6]),
     "remove_flex_pol"),
    (with_unknown_filter, "HDF5_PLUGIN_PATH")])
def test_what_cannot_be_read_is_named(uvsplat, edited, damage, cause):
    damage(edited)
    edited.close()
    message = uvsplat("image", "a.uvh5", code=3).stderr
    assert cause in message and "HDF5-DIAG" not in message
    assert uvsplat.files() == ["a.uvh5"]


def test_it_calibrates_but_is_not_written(uvsplat, files):
    Path("sky.mod").write_text("1 0 0\n")
    for words in (["predict", "--model", "sky.mod"],
                  ["calibrate", "--model", "sky.mod", "--save-calibrated", "b.uvfits"]):
        assert "does not write" in uvsplat(*words, files / "icrs.uvh5", code=3).stderr
    assert uvsplat.files() == ["sky.mod"]
    solved = uvsplat("calibrate", files / "icrs.uvh5", "--model", "sky.mod", "--selfcal", "p:int")
    assert "marked as uncalibrated" in solved.stderr
    assert "icrs-gains.h5" in uvsplat.files()


@needs_real_data
@pytest.mark.parametrize("name, scale", [("hera", "15amin"), ("ata-3c286", "30asec")])
def test_real_files_match_the_direct_sum_of_pyuvdatas_arrays(uvsplat, data, name, scale):
    convert(uvsplat.folder, [data(f"{name}.uvh5")], ["hera"])
    uvsplat.image(data(f"{name}.uvh5"), f"{DIRTY} --size 128 --scale {scale}")
    with fits.open(f"{name}.uvfits", mode="update") as hdus:
        groups = hdus[0].data
        groups.data[groups.par("ANTENNA1") == groups.par("ANTENNA2")] = 0
    assert reference.dirty_error(reference.read(Path(f"{name}.uvfits")), "out-dirty.fits") < 1e-4
