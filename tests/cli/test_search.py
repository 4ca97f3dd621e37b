"""The search, on bursts and interference that NumPy puts into a simulated array's rows."""

import json
import resource
import signal
import subprocess

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits
from casacore import tables
from conftest import run, spoiling

STEP = 0.005
CHANNELS = 32
HERTZ = 1.4e9 + 8e6 * (np.arange(CHANNELS) - (CHANNELS - 1) / 2)
LIGHT = 299792458.0
PIXEL = np.radians(15 / 3600)
SEARCH = "--size 64 --scale 15asec --dm 0:200 --sigma 8 --report report.json".split()
KEYS = ["time_s", "mjd", "dm", "width_s", "snr", "l", "m", "ra_deg", "dec_deg"]


def simulate(folder, name, times, *more):
    places = np.random.default_rng(0).normal(0, 180, (12, 2))
    (folder / "array.txt").write_text(
        "east north up\n" + "".join(f"{east} {north} 0\n" for east, north in places))
    run(folder, "simulate", name, "--preset", "burst", "--array", "array.txt", "--latitude",
        "34deg", "--dec", "-5deg", "--channels", CHANNELS, "--times", times, "--duration",
        f"{times * STEP}s", "--burst", *(more or ["none"]))
    return folder / name


class Stream:
    """Stokes I of [time, baseline, channel], with noise of 1 Jy in each part."""

    def __init__(self, folder, times, seed=1):
        self.path = simulate(folder, "stream.uvfits", times)
        with fits.open(self.path) as file:
            self.uvw = np.stack([file[0].data.par(name) for name in ("UU", "VV", "WW")], -1)
        self.uvw = self.uvw.reshape(times, -1, 3)
        self.random = np.random.default_rng(seed)
        self.value = self.noise((*self.uvw.shape[:2], CHANNELS))
        self.flagged = np.zeros(self.value.shape, bool)

    def noise(self, shape):
        return self.random.standard_normal((*shape, 2), np.float32).view(np.complex64)[..., 0]

    def fringe(self, steps, east, north):
        delay = self.uvw[steps] @ [east, north, np.sqrt(1 - east**2 - north**2) - 1]
        return np.exp(2j * np.pi * delay[..., None] * HERTZ)

    def inject(self, time, dm, width, east, north, snr):
        """Scaled so that the filter which knows all of it would find `snr`. Returns its flux."""
        parts = HERTZ[:, None] + 8e6 * np.linspace(-7 / 16, 7 / 16, 8)
        arrival = time + 4.148808e15 * dm * (parts**-2.0 - HERTZ[-1]**-2.0)
        steps = np.arange(int((arrival.min() - width) / STEP) - 1,
                          int((arrival.max() + width) / STEP) + 2)
        offset = arrival - STEP * steps[:, None, None]
        filled = np.clip(np.minimum(offset + width / 2, STEP / 2)
                         - np.maximum(offset - width / 2, -STEP / 2), 0, None).mean(-1) / STEP
        flux = snr / np.sqrt(self.uvw.shape[1] * np.sum(filled**2))
        self.value[steps] += flux * filled[:, None, :] * self.fringe(steps, east, north)
        return flux

    def save(self):
        """The weights are wrong by a factor, as those of real data are."""
        with fits.open(self.path) as file:
            start, shape = file.fileinfo(0)["datLoc"], (*self.value.shape[:2], -1)
            parameters = file[0].header["PCOUNT"]
        groups = np.memmap(self.path, ">f4", "r+", start,
                           np.prod(shape[:2]) * (parameters + 6 * CHANNELS)).reshape(shape)
        cells = np.stack([self.value.real, self.value.imag, np.where(self.flagged, -7, 7)], -1)
        groups[..., parameters:] = np.tile(cells, 2).reshape(shape)
        groups.flush()
        return self.path


def search(uvsplat, data, *more, **settings):
    result = uvsplat("search", data, *SEARCH, *more, **settings)
    return [json.loads(line) for line in result.stdout.splitlines()]


def report():
    with open("report.json") as file:
        return json.load(file)


def test_injections_are_found_in_place_and_at_full_strength(uvsplat, tmp_path):
    count, spacing = 40, 56
    stream = Stream(tmp_path, count * spacing + 40)
    uniform = stream.random.uniform
    bursts = [(STEP * (20 + spacing * i + uniform(0, 1)), uniform(0, 200),
               STEP * 2**uniform(-1, 3), *uniform(-31 * PIXEL, 31 * PIXEL, 2),
               12 if i % 2 else uniform(12, 60)) for i in range(count)]
    for burst in bursts:
        stream.inject(*burst)
    found = search(uvsplat, stream.save(), "--no-save")
    dm_step = np.diff(report()["dm_trials"]).min()
    good, ratios = 0, []
    for time, dm, width, east, north, snr in bursts:
        near = [one for one in found if abs(one["time_s"] - time) < width + 2 * STEP]
        assert len(near) <= 1
        for one in near:
            ratios.append(one["snr"] / snr)
            good += (np.hypot(one["l"] - east, one["m"] - north) < PIXEL
                     and abs(one["dm"] - dm) < dm_step and one["snr"] > 0.85 * snr)
    assert len(found) == len(ratios)
    assert good >= 0.95 * count
    assert 0.95 < np.mean(ratios) < 1.05


def test_noise_a_steady_source_and_interference_give_nothing(uvsplat, tmp_path):
    stream = Stream(tmp_path, 300)
    assert search(uvsplat, stream.save()) == []
    assert report()["samples_in_rejected_channels"] == 0
    assert report()["samples_in_rejected_baselines"] < 1e-3 * report()["samples"]

    stream.value += 1000 * stream.fringe(slice(None), 28 * PIXEL, -25 * PIXEL)
    assert search(uvsplat, stream.save()) == []

    stream.value[:, :, 5] += 30 * stream.noise((300, 1))
    stream.value[:, 7] += 30 * stream.noise((300, 1))
    stream.value[80, :, 20] += 100
    stream.value[120, 30] += 100
    assert search(uvsplat, stream.save()) == []
    counts = report()
    assert counts["samples_in_rejected_channels"] == 300 * 66
    assert counts["samples_in_rejected_baselines"] >= 299 * 31
    assert counts["narrow_band_events"] == 1
    assert uvsplat.files() == ["array.txt", "report.json", "stream.uvfits"]

    stream.inject(1.0, 120, STEP, 9 * PIXEL, 3 * PIXEL, 14)
    stream.flagged[150:160] = stream.flagged[:20, :5] = True
    [found] = search(uvsplat, stream.save(), "--no-save")
    assert found["time_s"] == pytest.approx(1.0, abs=STEP) and found["snr"] > 0.85 * 14
    assert (report()["integrations"], report()["missing_integrations"]) == (300, 10)


def test_a_bright_burst_is_one_candidate_and_is_saved(uvsplat, tmp_path):
    stream = Stream(tmp_path, 200)
    east, north = 20.3 * PIXEL, -11.6 * PIXEL
    flux = stream.inject(0.4012, 130, 2 * STEP, east, north, 150)
    [found] = search(uvsplat, stream.save(), "--name", "out")
    assert list(found) == KEYS
    assert found["time_s"] == pytest.approx(0.4012, abs=STEP / 4)
    assert found["width_s"] == pytest.approx(2 * STEP, rel=0.2)
    assert [found["l"], found["m"]] == pytest.approx([east, north], abs=PIXEL / 10)
    ra, dec = np.radians([found["ra_deg"] - 83, found["dec_deg"]])
    centre = np.radians(-5)
    assert [np.cos(dec) * np.sin(ra),
            np.sin(dec) * np.cos(centre) - np.cos(dec) * np.sin(centre) * np.cos(ra)
            ] == pytest.approx([found["l"], found["m"]], abs=1e-10)
    first_day = fits.getdata(stream.path).par("DATE")[0] - 2400000.5
    assert (found["mjd"] - first_day) * 86400 == pytest.approx(found["time_s"], abs=1e-4)

    image, header = fits.getdata("out-candidate0001-image.fits", header=True)
    assert header["CRVAL2"] == pytest.approx(found["dec_deg"], abs=1e-9)
    assert image[0, 0, 24, 24] == image.max() == pytest.approx(flux, rel=0.15)
    assert (tmp_path / "out-candidate0001.png").read_bytes().startswith(b"\x89PNG")
    saved = fits.getdata("out-candidate0001.uvfits")
    first = round((saved.par("DATE")[0] - 2400000.5 - first_day) * 86400 / STEP)
    values = (saved.data[..., 0, 0] + 1j * saved.data[..., 0, 1]).reshape(-1, 66, CHANNELS)
    assert first < 80 and first + len(values) > 102
    assert np.array_equal(values, stream.value[first:first + len(values)])


def test_a_burst_in_b1950_data_is_saved_at_its_place(uvsplat, tmp_path):
    stream = Stream(tmp_path, 200)
    stream.inject(0.4, 130, 2 * STEP, 20 * PIXEL, -11 * PIXEL, 600)
    for card, value in ("EPOCH", 1950.0), ("EQUINOX", 1950.0), ("RADESYS", "FK4"):
        fits.setval(stream.save(), card, value=value)
    [found] = search(uvsplat, stream.path, "--name", "out")
    place = SkyCoord(found["ra_deg"], found["dec_deg"], unit="deg", frame="fk4").fk5
    listed = SkyCoord(found["j2000_ra_deg"], found["j2000_dec_deg"], unit="deg", frame="fk5")
    assert listed.separation(place).arcsec < 0.01
    uvsplat.image("out-candidate0001.uvfits", "--size 64 --scale 2asec --niter 0 --gridder cpu"
                  f" --weight natural --shift {place.ra.deg}deg {place.dec.deg}deg")
    image = fits.getdata("out-dirty.fits")[0, 0]
    assert image[32, 32] == image.max()


@pytest.mark.parametrize("snr, width", [(100, 8), (150, 8), (600, 1), (5000, 4)])
def test_a_bright_burst_keeps_its_flux_and_leaves_no_ghost(uvsplat, tmp_path, snr, width):
    stream = Stream(tmp_path, 200)
    flux = stream.inject(0.5, 0, width * STEP, 10 * PIXEL, -7 * PIXEL, snr)
    [found] = search(uvsplat, stream.save())
    assert found["snr"] == pytest.approx(snr, rel=0.1)
    assert fits.getdata("stream-candidate0001-image.fits").max() == pytest.approx(flux, rel=0.1)


def test_a_spoilt_dump_neither_triggers_nor_blinds(uvsplat, tmp_path):
    stream = Stream(tmp_path, 300)
    stream.value += 10 * stream.fringe(slice(None), 5 * PIXEL, 5 * PIXEL)
    stream.value[100] = 0
    stream.value[120] += 1000 * stream.noise((66, CHANNELS))
    stream.inject(0.75, 100, STEP, 10 * PIXEL, -7 * PIXEL, 15)
    [found] = search(uvsplat, stream.save(), "--no-save")
    assert found["time_s"] == pytest.approx(0.75, abs=STEP) and found["snr"] > 0.85 * 15
    assert report()["missing_integrations"] == 1


def test_a_steady_sources_own_noise_is_no_burst(uvsplat, tmp_path):
    stream = Stream(tmp_path, 300)
    flux = 5 + 0.5 * stream.noise((300, 1, CHANNELS)).real
    stream.value += flux * stream.fringe(slice(None), 5 * PIXEL, 5 * PIXEL)
    assert search(uvsplat, stream.save(), "--no-save") == []


def test_short_files_make_one_stream(uvsplat, tmp_path):
    simulate(tmp_path, "whole.ms", 100, "0.2s", "80", "40ms", "0.5Jy", "2amin", "1amin")
    [whole] = search(uvsplat, "whole.ms", "--no-save")
    names = [f"part{first:02}.ms" for first in range(20)]
    with tables.table("whole.ms", ack=False) as source:
        for name, rows in zip(names, np.split(np.arange(source.nrows()), len(names))):
            source.selectrows(rows).copy(name, deep=True).close()
    assert search(uvsplat, *names, "--no-save") == [whole]


@pytest.mark.parametrize("lost_bytes, integrations", [(3000, 130), (500000, 120)])
def test_a_file_that_is_cut_short_keeps_its_candidates(uvsplat, tmp_path, lost_bytes, integrations):
    stream = Stream(tmp_path, 130)
    stream.inject(0.2, 50, STEP, 20 * PIXEL, 0, 20)
    stream.path.write_bytes(stream.save().read_bytes()[:-lost_bytes])
    result = uvsplat("search", stream.path, *SEARCH)
    assert json.loads(result.stdout)["time_s"] == pytest.approx(0.2, abs=STEP)
    assert "cut short" in result.stderr
    assert report()["integrations"] == integrations
    assert report()["samples"] == report()["integrations"] * 66 * CHANNELS


def test_earlier_triggers_stay_and_a_failed_save_loses_no_candidate(uvsplat, tmp_path):
    stream = Stream(tmp_path, 200)
    for time in 0.2, 0.7:
        stream.inject(time, 50, STEP, 20 * PIXEL, 0, 20)
    (tmp_path / "a-candidate0001.uvfits").write_text("earlier")
    found = search(uvsplat, stream.save(), "--name", "a")
    assert (tmp_path / "a-candidate0001.uvfits").read_text() == "earlier"
    assert len(found) == 2 and "a-candidate0003.uvfits" in uvsplat.files()
    assert found == search(
        uvsplat, stream.path, "--name", "b", code=4,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6)))


def test_two_bursts_at_once_in_different_places_are_two(uvsplat, tmp_path):
    stream = Stream(tmp_path, 130)
    stream.inject(0.3, 100, STEP, 20 * PIXEL, 0, 30)
    stream.inject(0.32, 50, STEP, -15 * PIXEL, 9 * PIXEL, 26)
    found = search(uvsplat, stream.save(), "--no-save")
    assert sorted(round(one["l"] / PIXEL) for one in found) == [-15, 20]


def test_the_w_term_moves_nothing_in_a_wide_field(uvsplat, tmp_path):
    data = simulate(tmp_path, "wide.uvfits", 16, "40ms", "0", "5ms", "5Jy", "60amin", "-55amin")
    [found] = search(uvsplat, data, "--size", 512, "--dm", 0, "--no-save")
    assert [found["l"], found["m"]] == pytest.approx(np.radians([1, -55 / 60]), abs=PIXEL / 4)
    assert found["time_s"] == pytest.approx(0.04, abs=STEP / 2)  # It fills one integration.
    assert found["snr"] == pytest.approx(5 / 4 * np.sqrt(2 * 66 * CHANNELS), rel=0.15)


@pytest.mark.parametrize("strict", ["0", "1"])
def test_the_rasterizer_finds_what_the_cpu_does(uvsplat, tmp_path, strict):
    stream = Stream(tmp_path, 52)
    stream.inject(0.03, 30, STEP, -29 * PIXEL, 30 * PIXEL, 20)
    stream.inject(0.07, 190, 2 * STEP, 7 * PIXEL, -4 * PIXEL, 20)
    on_cpu = search(uvsplat, stream.save(), "--no-save", "--gridder", "cpu")
    result = uvsplat("search", stream.path, *SEARCH, "--no-save", "--quiet", "--gridder", "raster",
                     env={"UVSPLAT_STRICT": strict, "UVSPLAT_VALIDATE": "1"})
    assert result.stderr == "" and report()["gridder"] == "raster" and len(on_cpu) == 2
    assert ([json.loads(line) for line in result.stdout.splitlines()]
            == [pytest.approx(one, rel=1e-3) for one in on_cpu])


def test_a_faulty_device_gives_way_to_the_cpu_unless_it_is_named(uvsplat, tmp_path):
    stream = Stream(tmp_path, 52)
    stream.inject(0.03, 30, STEP, -29 * PIXEL, 30 * PIXEL, 20)
    on_cpu = search(uvsplat, stream.save(), "--no-save", "--gridder", "cpu")
    words = ["search", stream.path, *SEARCH, "--no-save", "--quiet"]
    result = uvsplat(*words, "--device", 0, env=spoiling())
    assert "again on the CPU" in result.stderr and report()["gridder"] == "cpu"
    assert [json.loads(line) for line in result.stdout.splitlines()] == on_cpu != []
    assert "wrong" in uvsplat(*words, "--gridder", "raster", env=spoiling(), code=4).stderr


def test_windows_are_joined_and_rows_out_of_order_are_refused(uvsplat, tmp_path):
    simulate(tmp_path, "whole.ms", 150, "0.2s", "80", "5ms", "2Jy", "2amin", "1amin")
    [whole] = search(uvsplat, "whole.ms", "--no-save")
    assert whole["dm"] == pytest.approx(80, abs=4)
    assert whole["time_s"] == pytest.approx(0.2, abs=STEP / 2)

    # A second window of the same rows, above the first and with a gap between.
    with tables.table("whole.ms", ack=False) as source:
        source.selectrows(np.repeat(np.arange(source.nrows()), 2)).copy("two.ms", deep=True).close()
    for name in ("SPECTRAL_WINDOW", "DATA_DESCRIPTION"):
        with tables.table(f"two.ms/{name}", readonly=False, ack=False) as table:
            table.copyrows(table, nrow=1)
            column = {"SPECTRAL_WINDOW": ("CHAN_FREQ", HERTZ + 300e6),
                      "DATA_DESCRIPTION": ("SPECTRAL_WINDOW_ID", 1)}[name]
            table.putcell(column[0], 1, column[1])
    with tables.table("two.ms", readonly=False, ack=False) as table:
        table.putcol("DATA_DESC_ID", np.arange(table.nrows()) % 2)
        data = table.getcol("DATA")
        data[1::2] = 4 * np.random.default_rng(2).normal(size=(*data[1::2].shape, 2)) @ [1, 1j]
        table.putcol("DATA", data)
    [joined] = search(uvsplat, "two.ms")
    earlier = 4.148808e15 * 80 * (HERTZ[-1]**-2 - (HERTZ[-1] + 300e6)**-2)
    assert joined["time_s"] == pytest.approx(0.2 - earlier, abs=2 * STEP)
    assert report()["samples"] == 150 * 66 * 2 * CHANNELS
    # The second window adds only noise, of which the fit can find a few sigmas.
    assert joined["snr"] == pytest.approx(whole["snr"] / np.sqrt(2), abs=3)
    assert {"two-candidate0001-band0.uvfits", "two-candidate0001-band1.uvfits"} < {*uvsplat.files()}

    # What came before the fault is still searched.
    result = uvsplat("search", "whole.ms", "whole.ms", *SEARCH, "--no-save", code=3)
    assert "not in order of time" in result.stderr
    assert json.loads(result.stdout) == whole


def test_a_candidate_comes_at_once_and_outlives_an_interruption(uvsplat, tmp_path):
    data = simulate(tmp_path, "long.uvfits", 1000, "0.1s", "0", "5ms", "2Jy", "2amin", "1amin")
    with subprocess.Popen([uvsplat.path, "search", data, *"--size 1024 --dm 0:20".split()],
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        found = json.loads(process.stdout.readline())
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert found["time_s"] == pytest.approx(0.1, abs=STEP / 2)
    assert len([name for name in uvsplat.files() if "candidate0001" in name]) == 3


@pytest.mark.parametrize("words, code, message", [
    ("--dm 50:10", 2, "--dm"), ("--dm 0:1e16", 2, "too long to buffer"),
    ("--sigma 1", 2, "--sigma"),
    ("--size 3", 2, "--size"), ("--gridder gather", 2, "cannot search"),
    ("--interval 0 4", 3, "longer stream"), ("--scale 10deg", 3, "smaller --scale"),
    ("--name nowhere/out", 4, "nowhere")])
def test_bad_requests_get_one_clear_error(uvsplat, simulated, words, code, message):
    result = uvsplat("search", simulated / "two.uvfits", "--size", 32, *words.split(), code=code)
    assert message in result.stderr and result.stdout == "" and uvsplat.files() == []
