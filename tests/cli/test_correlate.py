import json

import erfa
import numpy as np
import pytest
from astropy.io import fits
from casacore.tables import table

import voltages
from conftest import needs_real_data
from voltages import LEVELS, read_uvfits

LIGHT = 299792458.0
START = "--start 2024-03-05T06:07:08"
BACKENDS = {"cpu": ("cpu", {}), "subgroups": ("vulkan", {"UVSPLAT_VALIDATE": "1"}),
            "strict": ("vulkan", {"UVSPLAT_VALIDATE": "1", "UVSPLAT_STRICT": "1"})}


@pytest.fixture
def correlate(uvsplat):
    def run(name, content, options, backend="cpu", **settings):
        if content is not None:
            (uvsplat.folder / name).write_bytes(content)
        backend, env = BACKENDS[backend]
        result = uvsplat("correlate", name, "--output", "out.uvfits", "--overwrite", "--backend",
                         backend, *options.split(), env=env, **settings)
        assert "Validation" not in result.stderr + result.stdout
        return result
    return run


def random_codes(low, high, *shape):
    return np.random.default_rng(1).integers(low, high, shape)


def assert_products(expected, exact=False):
    values, weights, _ = read_uvfits("out.uvfits")
    means, counts = expected
    np.testing.assert_array_equal(weights, counts)
    if exact:
        np.testing.assert_array_equal(values, means.astype("c8"))
    np.testing.assert_allclose(values, means, rtol=0, atol=2e-6 * abs(means).max())


@pytest.mark.parametrize("backend", BACKENDS)
def test_integers_give_exactly_the_reference_products(correlate, backend):
    levels = random_codes(-8, 8, 11, 2, 7, 650, 2)
    correlate("a.dat", voltages.pack(levels.transpose(3, 2, 0, 1, 4), 4),
              f"{START} --frequency 150MHz --bands 7 --integration 30ms --average-channels 3"
              f" {antenna_options(11)} --no-tracking", backend)
    assert_products(voltages.correlate(voltages.values(levels), 300, 3), exact=True)

    # These sums pass 2^24, where floats round, and take more than one dispatch.
    levels = random_codes(-128, 128, 3, 1, 4, 5000, 2)
    correlate("a.dada", voltages.dada(levels), "--average-channels 2", backend)
    assert_products(voltages.correlate(voltages.values(levels), 5000, 2), exact=True)


def antenna_options(count):
    with open("antennas.txt", "w") as file:
        file.write("east north\n" + "".join(f"{i} {i * i}\n" for i in range(count)))
    return "--antennas antennas.txt --site -26deg 116deg --ra 1deg --dec -20deg"


@pytest.mark.parametrize("backend, parts, channels", [
    ("cpu", 1, 16), ("cpu", 2, 15), ("subgroups", 1, 16), ("strict", 2, 12)])
def test_channels_are_those_of_a_plain_transform(correlate, backend, parts, channels):
    levels = random_codes(-128, 128, 3, 2, 2, 1920, parts)
    correlate("a.dada", voltages.dada(levels), f"--channels {channels} --average-channels 2",
              backend)
    spectra = voltages.channelise(voltages.values(levels), channels, parts == 1)
    assert_products(voltages.correlate(spectra, spectra.shape[-1], 2))


@pytest.mark.parametrize("parts", [1, 2])
@pytest.mark.parametrize("sideband", [1, -1])
def test_a_tone_comes_out_at_its_frequency(correlate, parts, sideband):
    # In the first of two bands of 20 kHz, 5 kHz from its zero frequency.
    tone = 100 * np.exp(2j * np.pi * np.arange(256) * parts / 8)
    levels = np.zeros((1, 1, 2, 256, parts), int)
    levels[0, 0, 0] = np.round([tone.real, tone.imag][:parts]).T
    correlate("a.dada", voltages.dada(levels, BW=0.04 * sideband), "--channels 8")
    values, _, hz = read_uvfits("out.uvfits")
    zero_hz = -20e3 if parts == 1 else -10e3
    assert hz[values.real.argmax()] == pytest.approx(150e6 + sideband * (zero_hz + 5e3), abs=1e-3)


@pytest.mark.parametrize("parts", [1, 2])
@pytest.mark.parametrize("sidebands", [(1, 1), (-1, -1), (1, -1)])
@pytest.mark.parametrize("files", [1, 2])
def test_vdif_frames_say_their_sideband(uvsplat, correlate, parts, sidebands, files):
    """Two antennas, each in its own sideband, hear a tone 4 kHz above the middle of 16 kHz."""
    seconds = np.arange(512) * parts / 32e3
    contents = [b""] * files
    for antenna, sideband in enumerate(sidebands):
        hz = sideband * 4e3 + (8e3 if parts == 1 else 0)
        tone = 100 * np.exp(1j * (2 * np.pi * hz * seconds - sideband * 0.7 * antenna))
        codes = np.zeros((2, 1, 1, 512, parts), int)
        codes[antenna, 0, 0] = np.floor([tone.real, tone.imag][:parts]).T + 128
        for (station, _, _), frame in voltages.vdif_frames(codes, 8, 64, 500 // parts).items():
            extended = np.array([3 << 24 | 16, 0xACABFEED, 0, (sideband > 0) << 16], "<u4")
            if station == antenna:
                contents[antenna % files] += frame[:16] + extended.tobytes() + frame[32:]
    (uvsplat.folder / "b.vdif").write_bytes(contents[-1])
    correlate("a.vdif", contents[0],
              "b.vdif " * (files - 1) + "--frequency 150MHz --pols 1 --channels 8")
    values, _, hz = read_uvfits("out.uvfits")
    peaks = abs(values[..., 0]).argmax(axis=1)
    assert hz[peaks] == pytest.approx(150e6 + 4e3, abs=1e-3)
    assert np.angle(values[1, peaks[1], 0]) == pytest.approx(0.7, abs=0.01)


@pytest.mark.parametrize("epoch, seconds, start", [
    (33, 184 * 86400 - 1, "2016-12-31T23:59:59"), (33, 184 * 86400 + 1, "2017-01-01T00:00:00"),
    (0, 7305 * 86400 + 5, "2020-01-01T00:00:00")])
def test_vdif_counts_leap_seconds(correlate, epoch, seconds, start):
    frame = voltages.vdif_frames(random_codes(0, 256, 1, 1, 1, 64, 2), 8, 64, 50)[0, 0, 0]
    result = correlate("a.vdif", np.array([seconds, epoch << 24], "<u4").tobytes() + frame[8:],
                       "--frequency 1GHz --bandwidth 3200Hz --channels 1")
    assert f"from {start}.000" in result.stdout


@pytest.mark.parametrize("name", [
    'q"x', " lead", "it's #1, ok", "[a]", "a\nb\\x41", "5µas – “deep”", "café", "-dash", "$'a'"])
def test_the_files_beside_simulated_voltages_are_read_back(uvsplat, name):
    (uvsplat.folder / "array.txt").write_text(
        'name east north\n"pad ""a"" 1" 0 0\n"#2, it\'s" 30 5\n')
    uvsplat("simulate", "--array", "array.txt", "--duration", "2ms", "--", f"{name}.vdif")
    uvsplat("correlate", f"--config={name}.cfg", "--output", "out.uvfits", "--backend", "cpu", "--",
            f"{name}.vdif")
    assert list(fits.getdata("out.uvfits", "AIPS AN")["ANNAME"]) == ['pad "a" 1', "#2, it's"]


@pytest.mark.parametrize("bits", LEVELS)
@pytest.mark.parametrize("parts", [1, 2])
def test_vdif_in_any_order(correlate, bits, parts):
    codes = random_codes(0, 2**bits, 3, 2, 4, 640, parts)
    frames = list(voltages.vdif_frames(codes, bits, 64, 50, legacy=bits == 4).values())
    np.random.default_rng(2).shuffle(frames)
    result = correlate("a.vdif", b"".join(frames),
                       f"--frequency 1GHz --bandwidth {6400 * parts}Hz --channels {3 - parts}")
    assert "60 good, 0 missing, 0 invalid" in result.stdout
    assert "from 2020-07-01T00:16:40.960" in result.stdout
    spectra = voltages.channelise(voltages.values(LEVELS[bits][codes]), 3 - parts, parts == 1)
    assert_products(voltages.correlate(spectra, spectra.shape[-1]), exact=parts == 2 and bits > 2)


def test_lost_frames_lower_the_weights_and_are_counted(uvsplat, correlate):
    codes = random_codes(0, 16, 3, 2, 2, 1280, 2)
    frames = voltages.vdif_frames(codes, 4, 64, 50)
    good = np.ones(codes.shape[:4], bool)
    for antenna, pol, number in [(0, 1, 3), (1, 0, 3), (1, 0, 4), (2, 1, 7), (2, 0, 11), (0, 0, 9)]:
        good[antenna, pol, :, 64 * number:64 * (number + 1)] = False
    del frames[0, 1, 3], frames[1, 0, 3]
    for key, place, byte in [((1, 0, 4), 3, 0x80), ((2, 1, 7), 2, 0x7f), ((2, 0, 11), 8, 1),
                             ((0, 0, 9), 12, 99)]:  # Marked, and a bad time, length and station.
        frames[key] = frames[key][:place] + bytes([byte]) + frames[key][place + 1:]
    options = "--frequency 1GHz --bandwidth 6400Hz --integration 40ms"
    result = correlate("a.vdif", b"".join(frames.values()), options)
    assert "114 good, 2 missing, 4 invalid" in result.stdout
    assert "lower the weights" in result.stderr
    means, counts = voltages.correlate(voltages.values(LEVELS[4][codes]), 128, good=good)
    assert set(counts.flat) == {64, 128}
    assert_products((means, counts), exact=True)

    uvsplat("correlate", "a.vdif", "--output", "a.ms", *options.split(), "--integration", "20ms")
    means, counts = voltages.correlate(voltages.values(LEVELS[4][codes]), 64, good=good)
    with table("a.ms", ack=False) as rows:
        np.testing.assert_array_equal(rows.getcol("DATA"), means.astype("c8"))
        np.testing.assert_array_equal(rows.getcol("WEIGHT_SPECTRUM"), counts)
        np.testing.assert_array_equal(rows.getcol("FLAG"), counts == 0)
        assert rows.getcol("FLAG").any()


@pytest.mark.parametrize("spoil", [
    lambda frame: bytes([0, 0, 0, 0x80]).ljust(len(frame), b"\0"),
    lambda frame: frame[:3] + b"\x80" + frame[4:12] + b"\x63\0\0" + frame[15:],
    lambda frame: b"\x44\x33\x22\x11" * (len(frame) // 4)], ids=["blank", "nameless", "filled"])
def test_bad_frames_have_no_say_in_the_layout(correlate, spoil):
    codes = random_codes(0, 16, 2, 2, 2, 1280, 2)
    frames = voltages.vdif_frames(codes, 4, 64, 50)
    good = np.ones(codes.shape[:4], bool)
    for number in 0, 5:
        frames[0, 0, number] = spoil(frames[0, 0, number])
        good[0, 0, :, 64 * number:64 * (number + 1)] = False
    frames[1, 0, 9] = frames[1, 0, 9][:-43]
    good[1, 0, :, 64 * 9:64 * 10] = False
    result = correlate("a.vdif", b"".join(frames.values()),
                       "--frequency 1GHz --bandwidth 6400Hz --integration 40ms")
    assert "77 good" in result.stdout
    assert_products(voltages.correlate(voltages.values(LEVELS[4][codes]), 128, good=good), True)


def test_scans_far_apart_are_kept_and_a_wrong_rate_is_refused(uvsplat, correlate):
    frames = voltages.vdif_frames(random_codes(0, 16, 2, 1, 2, 64 * 50, 2), 4, 64, 50).values()
    later = [frame[:1] + bytes([frame[1] + 1]) + frame[2:] for frame in frames]  # By 256 s.
    options = "--frequency 1GHz --pols 1 --bandwidth"
    result = correlate("a.vdif", b"".join([*frames, *later]), f"{options} 6400Hz")
    assert "200 good" in result.stdout
    result = uvsplat("correlate", "a.vdif", "--dry-run", *options.split(), "3200Hz", code=3)
    assert "check --bandwidth" in result.stderr


def test_a_file_that_is_cut_short_keeps_its_finished_integrations(correlate):
    levels = random_codes(-128, 128, 2, 2, 4, 1000, 2)
    whole = voltages.dada(levels, FILE_SIZE=levels.size)
    result = correlate("a.dada", whole[:4096 + 750 * 32], "--integration 20ms")
    assert "a.dada is cut short" in result.stderr
    assert_products(voltages.correlate(voltages.values(levels)[..., :600], 200), exact=True)

    codes = random_codes(0, 16, 2, 1, 2, 640, 2)
    whole = b"".join(voltages.vdif_frames(codes, 4, 64, 50).values())
    result = correlate("a.vdif", whole[:-330], "--frequency 1GHz --bandwidth 6400Hz --pols 1"
                       " --integration 40ms")
    assert "a.vdif is cut short" in result.stderr
    assert_products(voltages.correlate(voltages.values(LEVELS[4][codes])[..., :512], 128), True)


def test_files_are_antennas_and_gains_are_taken_out(uvsplat, correlate):
    levels = random_codes(-128, 128, 2, 2, 4, 100, 2)
    (uvsplat.folder / "b.dada").write_bytes(voltages.dada(levels[1:, :, :, 10:], OBS_OFFSET=160))
    (uvsplat.folder / "gains.csv").write_text(
        "Antenna,Pol,Amplitude,Phase (deg),Delay (ns)\n0,X,2,30,0\n0,Y,0,0,0\nA02,,0.5,-70,2\n")
    correlate("a.dada", voltages.dada(levels[:1]), "b.dada --gains gains.csv")
    hz = 150e6 + 10e3 * (np.arange(4) - 1.5)
    samples = voltages.values(levels)
    samples[0] /= 2 * np.exp(1j * np.radians(30))
    samples[1] /= 0.5 * np.exp(1j * np.radians(-70) - 2j * np.pi * hz[:, None] * 2e-9)
    good = np.ones(samples.shape, bool)
    good[0, 1] = good[1, :, :, :10] = False
    assert_products(voltages.correlate(samples, 100, good=good))


def test_tracking_follows_the_sky_as_erfa_has_it(uvsplat, correlate):
    """Noise from the phase centre, delayed here by up to 30 samples, must come out in phase."""
    places = erfa.gd2gc(1, np.radians([21.4, 21.47, 21.35]), np.radians([-30.7, -30.68, -30.78]), 0)
    np.savetxt("antennas.txt", places, header="x y z", comments="")
    ra, dec, rate, count = 0.9, -0.7, 1e6, 1 << 15
    times = np.arange(count) / rate
    day, fraction = erfa.dtf2d("UTC", 2024, 3, 5, 18, 7, 8)
    velocity = erfa.epv00(day, fraction)[1]["v"] * erfa.DAU / erfa.DAYSEC / LIGHT
    seen = erfa.ab(erfa.s2c(ra, dec), velocity, 1, np.sqrt(1 - velocity @ velocity))
    turned = [(places - places[0]) @ erfa.c2t06a(day, fraction + (69.184 + t) / 86400, day,
                                                 fraction + (t - 0.3) / 86400, 0, 0)
              for t in (0, times[-1] / 2, times[-1])]
    first, middle, last = (one @ seen / LIGHT for one in turned)
    rng = np.random.default_rng(3)
    spectrum = rng.normal(size=count) + 1j * rng.normal(size=count)
    wave = np.fft.ifft(spectrum * np.exp(2j * np.pi * np.fft.fftfreq(count, 1 / rate)
                                         * middle[:, None]), norm="ortho")
    wave *= 20 * np.exp(2j * np.pi * 150e6 * np.linspace(first, last, count).T)
    levels = np.round(np.stack([wave.real, wave.imag], -1)).astype(int)[:, None, None]
    correlate("a.dada", voltages.dada(levels, BW=1, UTC_START="2024-03-05-18:07:08"),
              f"--antennas antennas.txt --ra {ra}rad --dec {dec}rad --dut1 -0.3s"
              " --average-channels 8")
    values = read_uvfits("out.uvfits")[0][..., 0]
    coherence = values[[1, 2, 4]] / values[0]
    assert abs(coherence[:, 1:-1]).min() > 0.98
    # An error of 0.5 arcsec on these 15 km would be 0.11 radians.
    assert abs(np.angle(coherence)).max() < 0.11
    with fits.open("out.uvfits") as file:
        uvw = np.array([file[0].data.par(axis)[1] for axis in ("UU", "VV", "WW")]) * LIGHT
    axes = [erfa.s2c(ra + np.pi / 2, 0), erfa.s2c(ra, dec + np.pi / 2), seen]
    np.testing.assert_allclose(uvw, -np.dot(axes, turned[1][1]), atol=0.02)


def simulate(uvsplat, name, sky, options):
    (uvsplat.folder / "sky.txt").write_text(sky)
    places = np.random.default_rng(4).uniform(-1500, 1500, (7, 2))
    np.savetxt("array.txt", places, header="east north", comments="")
    uvsplat("simulate", name, "--array", "array.txt", "--sky", "sky.txt", "--dec", "70deg",
            *options.split())


@pytest.mark.parametrize("name, options", [
    ("sky.vdif", "--real --bandwidth 4MHz --duration 10ms"),
    ("sky.dada", "--bandwidth 4MHz --channels 2 --duration 10ms"),
    ("sky.dat", "--channels 8 --duration 500ms")])
def test_a_source_is_imaged_at_its_position_and_flux(uvsplat, name, options):
    simulate(uvsplat, name, "east north flux q u v\n60asec -35asec 10 4 -3 2\n",
             f"--frequency 1GHz --sefd 50Jy {options}")
    imaging = "--size 64 --scale 5asec --niter 0 --weight natural --pol IQUV".split()
    before = uvsplat.files()
    uvsplat("correlate", name, "--config", "sky.cfg", "--then", "image", *imaging)
    assert all(one.endswith((".fits", ".png")) for one in set(uvsplat.files()) - set(before))
    images = np.array([fits.getdata(f"sky-{pol}-dirty.fits").squeeze() for pol in "IQUV"])
    image = images[0]
    assert np.unravel_index(image.argmax(), image.shape) == (32 - 7, 32 - 12)
    # The noise is 0.06 Jy.
    assert images[:, 25, 20] == pytest.approx([10, 4, -3, 2], abs=0.3)

    uvsplat("correlate", name, "--config", "sky.cfg", "--output", "sky.ms")
    uvsplat("image", "sky.ms", "--name", "stored", *imaging)
    np.testing.assert_allclose(fits.getdata("stored-I-dirty.fits").squeeze(), image, atol=1e-4)


def test_fringes_stop_across_a_continent(uvsplat, correlate):
    """With delays of milliseconds, and a Gaussian that the long baselines resolve."""
    (uvsplat.folder / "sky.txt").write_text(
        "east north flux major minor angle\n1mas 0mas 20 2mas 0.5mas 30deg\n")
    observing = ("--array vlbi12 --sky sky.txt --frequency 8GHz --bandwidth 1MHz --channels 1"
                 " --duration 30ms").split()
    uvsplat("simulate", "sky.vdif", "--bits", "4", "--sefd", "30Jy", *observing)
    uvsplat("simulate", "sum.uvfits", "--times", "1", "--noise", "0", *observing)
    correlate("sky.vdif", None, "--config sky.cfg --average-channels 64")
    found = read_uvfits("out.uvfits")[0][np.not_equal(*np.triu_indices(12))][..., [0, 3]]
    # The noise is 0.3 Jy.
    np.testing.assert_allclose(found, read_uvfits("sum.uvfits")[0], atol=1.2)


def test_a_pulse_sweeps_down_the_band(uvsplat, correlate):
    simulate(uvsplat, "sky.dada", "east north flux\n0asec 0asec 0\n",
             "--frequency 400MHz --bandwidth 2MHz --duration 60ms --sefd 50Jy --pulse 20Jy"
             " --pulse-dm 120 --pulse-time 10ms --pulse-width 4ms")
    correlate("sky.dada", None, "--config sky.cfg --average-channels 8 --integration 0.96ms")
    values, _, hz = read_uvfits("out.uvfits")
    crossed = np.not_equal(*np.triu_indices(7))
    flux = values.real.reshape(-1, 28, 8, 4)[:, crossed][..., [0, 3]].mean((1, 3))
    times = 0.96e-3 * (np.arange(len(flux)) + 0.5)
    arrivals = 10e-3 + 4.148808e15 * 120 * (hz**-2 - 401e6**-2)
    near = abs(times[:, None] - arrivals) < 5e-3
    np.testing.assert_allclose((times @ (flux * near) / (flux * near).sum(0))[1:], arrivals[1:],
                               atol=0.5e-3)
    assert flux.sum(0).mean() * 0.96e-3 == pytest.approx(20 * 4e-3, rel=0.1)


def test_a_pulse_is_found_with_nothing_on_disk(uvsplat):
    simulate(uvsplat, "sky.vdif", "east north flux\n0asec 0asec 1\n",
             "--frequency 300MHz --bandwidth 1MHz --duration 160ms --pulse 30Jy --pulse-dm 100"
             " --pulse-time 60ms --pulse-width 2ms --pulse-offset 4amin -2amin")
    before = uvsplat.files()
    result = uvsplat("correlate", "sky.vdif", *"--config sky.cfg --channels 50 --integration 1ms"
                     " --average-channels 2 --then search --size 64 --dm 0:200 --no-save".split())
    found, = map(json.loads, result.stdout.splitlines())
    assert np.degrees([found["l"], found["m"]]) * 60 == pytest.approx([4, -2], abs=0.2)
    assert found["dm"] == pytest.approx(100, abs=5)
    # From the first integration's middle, to the pulse's in the top channel, 0.9 ms below the edge.
    assert found["time_s"] == pytest.approx(60.4e-3, abs=1e-3)
    assert uvsplat.files() == before


@pytest.mark.parametrize("cards, options, code, message", [
    ({"NBIT": 16}, "", 3, "NBIT"),
    ({"NPOL": None}, "", 3, "has no NPOL"),
    ({"NCHAN": 1e30}, "", 3, "NCHAN"),
    ({"NCHAN": 4000000, "NANT": 4000000}, "", 3, "signals"),
    ({"HDR_SIZE": 999999}, "", 3, "ends within"),
    ({"ORDER": "FTP"}, "", 3, "ORDER"),
    ({"TSAMP": 3}, "", 3, "TSAMP"),
    ({"UTC_START": "2024-02-30-00:00:00"}, "", 3, "UTC_START"),
    ({"UTC_START": None}, "", 2, "--start"),
    ({"FREQ": None}, "", 2, "--frequency"),
    ({}, "--integration 1s", 3, "less than one integration"),
    ({}, "--bands 3", 2, "--bands"),
    ({}, "--average-channels 5", 2, "from 1 to 4"),
    ({}, "--input-format vdif", 3, "VDIF"),
    ({}, "--backend vulkan --channels 11", 4, "--backend cpu"),
    ({}, "--then image", 2, "--antennas"),
    ({}, "--then view", 2, "choose from image"),
])
def test_bad_input_is_refused(uvsplat, cards, options, code, message):
    (uvsplat.folder / "a.dada").write_bytes(voltages.dada(np.ones((2, 2, 4, 64, 2), int), **cards))
    assert message in uvsplat("correlate", "a.dada", *options.split(), code=code).stderr
    assert uvsplat.files() == ["a.dada"]


@needs_real_data
def test_real_voltages(data, correlate):
    def frames(name, size):
        return np.fromfile(data(name), "u1").reshape(-1, size)

    result = correlate(data("evn.vdif"), None, "--frequency 1.6GHz --channels 50")
    assert "VDIF, 2-bit real; antennas 4, polarisations 2, bands 1" in result.stdout
    assert "40000 at 32 MHz from 2014-06-16T05:56:07.000" in result.stdout
    raw = frames("evn.vdif", 5032)
    codes = raw[np.argsort(raw[:, 14], kind="stable"), 32:, None] >> np.arange(0, 8, 2) & 3
    samples = LEVELS[2][codes].reshape(4, 2, 1, -1).astype(float)
    assert_products(voltages.correlate(voltages.channelise(samples, 50, True), 400))

    options = "--frequency 150MHz --bandwidth 1.28MHz --pols 2 --channels 1"
    result = correlate(data("mwa.vdif"), None, options)
    assert "VDIF, 8-bit complex; antennas 1, polarisations 2, bands 1" in result.stdout
    assert "1280 at 1.28 MHz from 2015-10-03T20:49:45.000" in result.stdout
    assert "--twos-complement" in result.stderr
    codes = frames("mwa.vdif", 544)[:, 32:].reshape(-1, 2, 2).swapaxes(0, 1)[None, :, None]
    assert_products(voltages.correlate(voltages.values(LEVELS[8][codes]), 1280), exact=True)
    correlate(data("mwa.vdif"), None, options + " --twos-complement")
    assert_products(voltages.correlate(voltages.values(codes.astype("i1")), 1280), exact=True)

    result = correlate(data("meerkat.dada"), None, "")
    assert "DADA, 8-bit real; antennas 1, polarisations 2, bands 1" in result.stdout
    assert "14336 at 800 MHz from 2022-01-17T07:02:23.638" in result.stdout
    samples = np.fromfile(data("meerkat.dada"), "i1", offset=4096).reshape(-1, 2).T[None, :, None]
    assert_products(voltages.correlate(voltages.channelise(samples * 1.0, 64, True), 112))
