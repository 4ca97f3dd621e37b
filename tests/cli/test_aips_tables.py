"""What the tables and parameter names of a UVFITS file say, against the direct sum."""

import numpy as np
import pytest
from astropy.io import fits

import reference
from foreign_files import (BAND, ROWS, SMALL, aips_table, antenna_table, frequency_table,
                           image_error, point, read_uvfits, source_table, write_model,
                           write_uvfits)

FLAG_COLUMNS = {"SOURCE": ("1J", 0), "SUBARRAY": ("1J", 0), "FREQ ID": ("1J", -1),
                "ANTS": ("2J", (0, 0)), "TIME RANGE": ("2E", (-999, 999)), "IFS": ("2J", (1, 0)),
                "CHANS": ("2J", (1, 0)), "PFLAGS": ("4X", (True,) * 4)}
TWO_SOURCES = {"SOURCE": np.arange(len(ROWS)) // 15 % 2 + 1}


def hands(values, count=2):
    return np.repeat(values[..., None], count, axis=2)


def flag_table(*entries, version=1):
    return aips_table("FG", {name: (form, [entry.get(name, usual) for entry in entries])
                             for name, (form, usual) in FLAG_COLUMNS.items()}, version)


def assert_predicts(uvsplat, path, expected):
    uvsplat("predict", path, "--model", write_model("model.fits", "out-dirty.fits"), "--output",
            "copy.uvfits", "--gridder", "cpu", "--epsilon", 1e-6)
    np.testing.assert_allclose(read_uvfits("copy.uvfits"), expected, atol=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_random_flags_leave_out_just_what_they_name(uvsplat, seed):
    random = np.random.default_rng(seed)
    subarray = random.integers(1, 3, len(ROWS))
    flagged = np.zeros((len(ROWS), 2, 4, 4), bool)
    entries = []
    for _ in range(24):
        source, array, first, second = random.integers(0, [3, 3, 7, 7])
        tuning = random.choice([-1, 0, 1, 2])
        start, end = np.sort(random.choice(ROWS.days, 2))
        windows, channels = np.sort(random.integers(1, 3, 2)), np.sort(random.integers(1, 5, 2))
        bits = random.random(4) < 0.5
        entries.append(dict(zip(FLAG_COLUMNS, (source, array, tuning, (first, second),
                                               (start, end), windows, channels, bits))))
        rows = ((tuning < 2) & (ROWS.days >= start) & (ROWS.days <= end)
                & np.isin(TWO_SOURCES["SOURCE"], source or (1, 2))
                & np.isin(subarray, array or (1, 2)))
        for antenna in {first, second} - {0}:
            rows &= (ROWS.first + 1 == antenna) | (ROWS.second + 1 == antenna)
        if first == 0 or first != second:
            flagged[rows, windows[0] - 1:windows[1], channels[0] - 1:channels[1]] |= bits
    flagged = flagged.reshape(len(ROWS), 8, 4)
    values = random.normal(size=(*flagged.shape, 2)) @ [1, 1j] + 100 * flagged
    write_uvfits("a.uvfits", values, windows=2, subarray=subarray, parameters=TWO_SOURCES,
                 extensions=[source_table(), frequency_table([0, 2e8], [2e7] * 2, [1, 1]),
                             flag_table(*entries)])
    kept = ~flagged & (TWO_SOURCES["SOURCE"] == 2)[:, None, None]
    assert flagged[TWO_SOURCES["SOURCE"] == 2, 2:7].any()
    uvsplat.image("a.uvfits", f"{SMALL} --field two --pol RR,LL,RL,LR --channel-range 2 7")
    for index, name in enumerate(("RR", "LL", "RL", "LR")):
        assert image_error(f"out-{name}-dirty.fits", values[:, 2:7, index],
                           np.r_[BAND, BAND + 2e8][2:7], kept[:, 2:7, index]) < 1e-4


def test_the_highest_flag_table_alone_counts(uvsplat):
    values = point() + 50 * (ROWS.first == 0)[:, None]
    write_uvfits("a.uvfits", hands(values), extensions=[
        flag_table({"ANTS": (1, 0)}, version=3), flag_table({"ANTS": (2, 0)}, version=2)])
    uvsplat.image("a.uvfits", SMALL)
    assert image_error("out-dirty.fits", values, weights=(ROWS.first != 0)[:, None]) < 1e-4


@pytest.mark.parametrize("date, shift", [("2023-02-23", 2), ("2023-02-25T21:00:00", 0), ("", 0)])
def test_flag_times_count_from_the_reference_date(uvsplat, date, shift):
    write_uvfits("a.uvfits", hands(point()), cards={"DATE-OBS": date},
                 extensions=[flag_table({"TIME RANGE": (shift + 0.99, shift + 2)})])
    uvsplat.image("a.uvfits", SMALL)
    assert image_error("out-dirty.fits", point(), weights=(ROWS.days < 0.99)[:, None]) < 1e-4


@pytest.mark.parametrize("bits, applies", [("0100", True), ("1000", True), ("1011", False)])
def test_flags_find_the_one_hand_of_a_file(uvsplat, bits, applies):
    entry = {"ANTS": (1, 0), "PFLAGS": [bit == "1" for bit in bits]}
    write_uvfits("a.uvfits", hands(point(), 1), stokes=-2, extensions=[flag_table(entry)])
    uvsplat.image("a.uvfits", SMALL)
    kept = (ROWS.first != 0) | (not applies)
    assert image_error("out-dirty.fits", point(), weights=kept[:, None]) < 1e-4


@pytest.mark.parametrize("header, widths, sidebands, signs", [
    (-1, (1, 1), (-1, -1), (-1, -1)), (-1, (1, 1), (-1, 1), (-1, 1)), (1, (1, 1), (1, -1), (1, -1)),
    (-1, (-1, 1), (1, 1), (-1, 1)), (-1, (-1, -1), (-1, -1), (-1, -1)),
    (-1, (1, 1), (1, 1), (-1, -1)), (1, (1, 1), (-1, -1), (1, 1))])
def test_channels_fall_in_a_lower_sideband(uvsplat, header, widths, sidebands, signs):
    frequencies = np.ravel(BAND[0] + np.c_[[0, 2e8]] + 2e7 * np.outer(signs, range(4)))
    values = hands(point(frequencies))
    write_uvfits("a.uvfits", values, step_hz=2e7 * header, windows=2,
                 extensions=[frequency_table([0, 2e8], 2e7 * np.array(widths), sidebands)])
    uvsplat.image("a.uvfits", SMALL)
    assert image_error("out-dirty.fits", values[..., 0], frequencies) < 1e-4
    assert_predicts(uvsplat, "a.uvfits", values)


@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize("own_parameter", [False, True])
def test_each_subarray_has_its_own_frequency(uvsplat, scaled, own_parameter):
    subarray = np.where(ROWS.days < 1, 1, 2)
    ratio = np.where(subarray == 1, 1, 0.8)[:, None]
    frequencies = BAND + (ratio - 1) * BAND[0]
    write_uvfits("a.uvfits", hands(point(frequencies)), uvw=ROWS.uvw * (ratio if scaled else 1),
                 **{"parameters": {"SUBARRAY": subarray}} if own_parameter
                 else {"subarray": subarray},
                 extensions=[antenna_table(FREQ=BAND[0]),
                             antenna_table(version=2, FREQ=0.8 * BAND[0])])
    uvsplat.image("a.uvfits", SMALL)
    assert image_error("out-dirty.fits", point(frequencies), frequencies) < 1e-4
    assert_predicts(uvsplat, "a.uvfits", hands(point(frequencies)))


def test_a_station_keeps_one_number_in_all_subarrays(uvsplat):
    subarray = np.where(ROWS.days < 1, 1, 2)
    write_uvfits("a.uvfits", hands(point()), subarray=subarray,
                 extensions=[antenna_table(), antenna_table(names="gacdef", version=2)])
    assert "7 antennas" in uvsplat("info", "a.uvfits").stdout
    uvsplat.image("a.uvfits", f"{SMALL} --exclude-antennas 0")
    kept = (ROWS.first != subarray - 1) & (ROWS.second != subarray - 1)
    assert image_error("out-dirty.fits", point(), weights=kept[:, None]) < 1e-4


@pytest.mark.parametrize("stored", ["polar", "uvw"])
def test_ncp_baselines_put_a_source_in_its_place(uvsplat, stored):
    write_uvfits("a.uvfits", hands(point()), uvw=getattr(ROWS, stored), suffix="---NCP")
    uvsplat.image("a.uvfits", SMALL)
    assert image_error("out-dirty.fits", point()) < 1e-4
    assert_predicts(uvsplat, "a.uvfits", hands(point()))


def gain_table(kind, real=1.0, delay=0.0, weight=1.0, **cards):
    gap = "" if kind == "SN" else " "
    return aips_table(kind, {f"REAL{gap}1": ("1E", [1, real]), f"IMAG{gap}1": ("1E", [0, 0]),
                             "DELAY 1": ("1E", [0, delay]), "WEIGHT 1": ("1E", [1, weight])},
                      **cards)


def write_raw(*gains):
    write_uvfits("a.uvfits", hands(point()), parameters=TWO_SOURCES,
                 extensions=[source_table(), *gains, antenna_table()])


@pytest.mark.parametrize("kind, change", [("SN", {"real": 2}), ("CL", {"delay": 1e-9}),
                                          ("BP", {"real": 0.5})])
def test_unapplied_calibration_is_refused_until_the_user_ignores_it(uvsplat, kind, change):
    write_raw(gain_table(kind), gain_table(kind, version=2, **change))
    message = uvsplat("image", "a.uvfits", "--field", 0, *SMALL.split(), code=3).stderr
    assert f"({kind} 2)" in message and "--ignore-calibration-tables" in message
    assert uvsplat.files() == ["a.uvfits"]
    uvsplat.image("a.uvfits", f"{SMALL} --field 0 --ignore-calibration-tables")
    assert image_error("out-dirty.fits", point(),
                       weights=(TWO_SOURCES["SOURCE"] == 1)[:, None]) < 1e-4


def test_every_command_knows_of_unapplied_calibration(uvsplat):
    write_raw(gain_table("CL", real=2))
    wsclean = "wsclean -size 32 32 -scale 5asec -field 0 -gridder cpu -name out".split()
    for words in (wsclean, "search --field 0 --size 32".split()):
        assert "never applied" in uvsplat(*words, "a.uvfits", code=3).stderr
    uvsplat(*wsclean, "-ignore-calibration-tables", "a.uvfits")
    assert reference.pixels("out-dirty.fits").max() == pytest.approx(1, abs=1e-3)
    assert "CL 1, never applied" in uvsplat("info", "a.uvfits").stdout

    # A model needs no calibration, so its copy opens without the option.
    uvsplat("predict", "a.uvfits", "--field", 0, "--gridder", "cpu", "--model",
            write_model("model.fits", "out-dirty.fits", 2))
    with fits.open("a-model.uvfits") as copy:
        assert [table.name for table in copy[1:]] == ["AIPS SU", "AIPS AN"]
    uvsplat.image("a-model.uvfits", f"{SMALL} --field 0")
    assert reference.pixels("out-dirty.fits").max() == pytest.approx(2, abs=1e-3)


def test_tables_that_change_nothing_are_no_obstacle(uvsplat):
    write_raw(gain_table("CL"), gain_table("SN", real=2, APPLIED=True),
              gain_table("BP", real=np.nan), gain_table("SN", real=0, weight=0, version=2))
    uvsplat.image("a.uvfits", f"{SMALL} --field 0")
    assert reference.pixels("out-dirty.fits").max() == pytest.approx(1, abs=1e-3)
    write_uvfits("single.uvfits", hands(point()), extensions=[gain_table("SN", real=2)])
    uvsplat.image("single.uvfits", SMALL)
    assert image_error("out-dirty.fits", point()) < 1e-4
