"""FITS-IDI and AIPS's table form, against casacore's converters and against what was written."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from casacore import tables

import reference
from conftest import PROGRAM, needs_real_data
from foreign_files import MIDNIGHT_JD, ROWS, SMALL, aips_table, point
from table_files import FREQUENCIES, INTERVALS, WIDTHS, idi_table, write_aips_table, write_idi

package = pytest.importorskip("uvsplat")
STOKES = I, Q, U, V = 2, 0.3, -0.5, 0.2
VALUES = point(FREQUENCIES)[..., None] * [I + V, I - V, Q + 1j * U, Q - 1j * U]
RNG = np.random.default_rng(8)
WEIGHTS = RNG.uniform(0.5, 1, VALUES.shape) * np.where(RNG.random(VALUES.shape) < 0.1, -1, 1)
BY_BAND = WEIGHTS[:, ::2].reshape(len(ROWS), -1)
TIMES = (MIDNIGHT_JD - 2400000.5 + ROWS.days) * 86400


def casacore(kind, path):
    """Each band's columns, side by side, in the order RR LL RL LR."""
    subprocess.run([Path(PROGRAM).with_name("casacore_convert"), kind, path, "judge.ms"],
                   check=True)
    with tables.table("judge.ms", ack=False) as main:
        bands = [main.query(f"DATA_DESC_ID == {band}") for band in (0, 1)]
        found = {name: bands[0].getcol(name) for name in ("UVW", "TIME", "ANTENNA1", "ANTENNA2")}
        for name in "DATA", "FLAG", "WEIGHT_SPECTRUM":
            cells = [band.getcol(name) if name in main.colnames()
                     else band.getcol("WEIGHT")[:, None].repeat(2, 1) for band in bands]
            found[name] = np.concatenate(cells, 1)[..., [0, 3, 1, 2]]
    found["FREQ"] = tables.table("judge.ms/SPECTRAL_WINDOW", ack=False).getcol("CHAN_FREQ").ravel()
    return found


def assert_reads_as(path, judged):
    [found] = package.read(path)
    good = ~judged["FLAG"]
    assert found.correlations == ["RR", "LL", "RL", "LR"]
    assert np.array_equal(found.flag, judged["FLAG"]) and 0.8 < good.mean() < 1
    assert np.array_equal([found.antenna1, found.antenna2],
                          [judged["ANTENNA1"], judged["ANTENNA2"]])
    assert found.freq == pytest.approx(judged["FREQ"], rel=1e-12)
    assert found.time == pytest.approx(judged["TIME"], abs=1e-3, rel=0)
    assert found.uvw == pytest.approx(judged["UVW"], rel=1e-6)
    assert found.vis[good] == pytest.approx(judged["DATA"][good], rel=1e-5)
    assert found.weight[good] == pytest.approx(judged["WEIGHT_SPECTRUM"][good], rel=1e-5)


def assert_shows_the_source(uvsplat, path):
    uvsplat.image(path, f"{SMALL} --pol IQUV")
    peaks = [reference.pixels(f"out-{name}-dirty.fits")[22, 12] for name in "IQUV"]
    assert peaks == pytest.approx(STOKES, abs=3e-4)


@pytest.mark.parametrize("weights, settings", [
    (WEIGHTS, {}), (BY_BAND, {}), (BY_BAND, dict(cards={"WEIGHTYP": "CORRELAT"})),
    (WEIGHTS, dict(correlator="DIFX", levels=[4, 4, 2, 2, 4, 8], cards={"WEIGHTYP": "CORRELAT"})),
    (WEIGHTS, dict(parts=[slice(45), slice(45, None)]))])
def test_fits_idi_reads_as_casacore_converts_it(uvsplat, weights, settings):
    path = write_idi(Path("a.idi"), VALUES.conj(), weights, **settings)
    assert_reads_as(path, casacore("idi", path))


def test_fits_idi_shows_the_source_in_all_four_products(uvsplat):
    assert_shows_the_source(uvsplat, write_idi(Path("misnamed.uvfits"), VALUES.conj(), BY_BAND))
    assert "FITS-IDI" in uvsplat("info", "misnamed.uvfits").stdout


def test_the_vlbas_sums_become_means(uvsplat):
    stored = VALUES.conj() * abs(WEIGHTS) * 3 * INTERVALS[:, None, None]
    [found] = package.read(write_idi(Path("a.idi"), stored, abs(WEIGHTS), correlator="VLBA",
                                     cards={"VIS_SCAL": 3.0}))
    assert found.vis == pytest.approx(VALUES, rel=1e-6)
    assert found.weight == pytest.approx(
        abs(WEIGHTS) * 3 * 2 * np.outer(INTERVALS, np.repeat(WIDTHS, 2))[..., None], rel=1e-6)


def test_atomic_times_become_utc_and_sources_are_fields(uvsplat):
    path = write_idi(Path("a.idi"), VALUES, WEIGHTS, time_system="IAT",
                     source=1 + (ROWS.days > 0.9))
    first, second = package.read(path, field="all")
    assert np.r_[first.time, second.time] == pytest.approx(TIMES - 37, abs=1e-4, rel=0)
    assert second.centre[:2] == pytest.approx(np.radians([58, 40]))
    assert second.centre[2:] == ("FK5", 2000)


@pytest.mark.parametrize("seed", range(5))
def test_every_flag_table_of_fits_idi_applies(uvsplat, seed):
    rng = np.random.default_rng(seed)
    count = 6
    ants = np.c_[rng.integers(0, 7, count), rng.integers(0, 7, count) * (rng.random(count) < 0.4)]
    ants[ants[:, 0] == 0] = 0
    days = np.sort(rng.choice(ROWS.days, (count, 2)))
    bands, hands = rng.random((count, 2)) < 0.7, rng.random((count, 4)) < 0.7
    channels = rng.choice([(0, 0), (1, 1), (2, 2), (1, 2)], count)
    sources = rng.integers(0, 3, count)
    expected = np.zeros(VALUES.shape, bool)
    for (a, b), (start, end), band, hand, (low, high), source in zip(ants - 1, days, bands, hands,
                                                                     channels, sources):
        ends = np.c_[ROWS.first, ROWS.second]
        rows = ((a < 0) | (ends == a).any(1)) & ((b < 0) | (np.sort(ends) == sorted((a, b))).all(1))
        rows &= (ROWS.days >= start) & (ROWS.days <= end) & (source < 2)
        within = [low <= channel <= (high or 2) for channel in (1, 2)]
        expected |= rows[:, None, None] & np.outer(band, within).reshape(-1, 1) & hand
    flags = [idi_table("FLAG", {
        "SOURCE_ID": ("1J", sources[rows]), "ARRAY": ("1J", [0] * 3), "ANTS": ("2J", ants[rows]),
        "FREQID": ("1J", [-1] * 3), "TIMERANG": ("2E", days[rows]), "BANDS": ("2J", bands[rows]),
        "CHANS": ("2J", channels[rows]), "PFLAGS": ("4J", hands[rows])})
        for rows in (slice(3), slice(3, 6))]
    [found] = package.read(write_idi(Path("a.idi"), VALUES, abs(WEIGHTS), extensions=flags))
    assert expected.any() and np.array_equal(found.flag, expected)


@pytest.mark.parametrize("settings, cause", [
    (dict(sideband=-1), "lower sideband"), (dict(source=3), "entry 3 of the SOURCE table"),
    (dict(weights=BY_BAND[:, :5]), "WEIGHT column does not fit")])
def test_what_fits_idi_leaves_open_is_refused(uvsplat, settings, cause):
    write_idi(Path("a.idi"), VALUES, **{"weights": WEIGHTS, **settings})
    assert cause in uvsplat("image", "a.idi", code=3).stderr


def test_a_table_that_is_cut_short_is_named(uvsplat):
    for write in write_idi, write_aips_table:
        path = write(Path("a.fits"), VALUES, WEIGHTS)
        path.write_bytes(path.read_bytes()[:-5000])
        assert "cut short" in uvsplat("image", path, code=3).stderr


def test_the_table_form_reads_as_casacore_converts_it(uvsplat):
    path = write_aips_table(Path("a.fits"), VALUES, WEIGHTS)
    judged = casacore("uvfits", path)
    # casacore adds the day to its fraction in single precision, gives all rows the same flags, and
    # repeats the first band in the second. There the truth is what was written.
    judged["DATA"][:, 2:], judged["WEIGHT_SPECTRUM"][:, 2:] = VALUES[:, 2:], WEIGHTS[:, 2:]
    assert_reads_as(path, {**judged, "TIME": TIMES, "FLAG": WEIGHTS < 0})
    assert_shows_the_source(uvsplat, path)


def test_the_compressed_table_form_has_blanks_and_one_weight_for_a_row(uvsplat):
    path = write_aips_table(Path("a.fits"), VALUES, WEIGHTS, compressed=True,
                            cards=dict(IPIECE=1, NPIECE=2))
    [found] = package.read(path)
    assert np.array_equal(found.flag, WEIGHTS < 0)
    assert found.vis[WEIGHTS > 0] == pytest.approx(VALUES[WEIGHTS > 0], abs=1e-4)
    assert found.weight[:, 0, 0] == pytest.approx(WEIGHTS.max(axis=(1, 2)))
    assert_shows_the_source(uvsplat, path)
    assert "piece 1 of 2" in uvsplat("image", path, *SMALL.split()).stderr


def test_the_table_form_has_its_flag_table(uvsplat):
    flags = aips_table("FG", {"ANTS": ("2J", [[2, 0]]), "TIME RANGE": ("2E", [[0.9, 1.0]])})
    path = write_aips_table(Path("a.fits"), VALUES, abs(WEIGHTS), extensions=[flags])
    [found] = package.read(path)
    assert np.array_equal(found.flag.all(axis=(1, 2)), ((ROWS.first == 1) | (ROWS.second == 1))
                          & (ROWS.days >= 0.9) & (ROWS.days <= 1))


@pytest.mark.parametrize("file, name", [("visdata", "MIRIAD"), ("sch_read", "MIR "),
                                        ("ASDM.xml", "ASDM")])
def test_other_folders_are_named(uvsplat, file, name):
    Path("data").mkdir()
    Path("data", file).touch()
    assert name in uvsplat("image", "data", code=3).stderr


@needs_real_data
def test_the_lwas_file_matches_the_direct_sum_of_astropys_arrays(uvsplat, data):
    rows, header = fits.getdata(data("lwa.fitsidi"), "UV_DATA", header=True)
    rows = rows[rows["BASELINE"] // 256 != rows["BASELINE"] % 256]
    frequencies = header["REF_FREQ"] + header["CHAN_BW"] * np.arange(header["NO_CHAN"])
    values = rows["FLUX"][:, ::2] - 1j * rows["FLUX"][:, 1::2]
    samples = reference.usable(np.c_[rows["UU"], rows["VV"], rows["WW"]].astype(float), frequencies,
                               values[..., None], rows["WEIGHT"][..., None])
    uvsplat.image(data("lwa.fitsidi"), "--size 128 --scale 1deg --weight natural --niter 0")
    assert reference.dirty_error(samples, "out-dirty.fits") < 1e-4
