"""The options that steer CLEAN as WSClean's do, each against WSClean or against its definition."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from casacore.tables import table

from conftest import run

needs_wsclean = pytest.mark.skipif(not shutil.which("wsclean"), reason="wsclean is not installed")
SIDE = 96
GRID = f"--size {SIDE} --scale 1asec --weight uniform"
PSF_ONLY = f"{GRID} --gridder cpu --niter 0 --make-psf"
BAND = "--array y27-d --frequency 20GHz --bandwidth 8GHz --channels 8 --times 12 --duration 6h"
SKY = """east north flux q u v index
0asec 0asec 1 0.2 0.1 0 -1
20asec 12asec 0.5 0 0 0.1 2
-44asec -6asec 0.7 0 0 0 0
-16asec 24asec 0 0.4 0 0 0
"""
# Rows and columns of those sources.
CENTRE, RISING, EDGE, ONLY_Q = (48, 48), (60, 28), (42, 92), (72, 64)
WIDE = "--size 192 --scale 6amin --weight uniform"
WIDE_SOURCES = {(32, 32): 1.0, (160, 96): 0.8, (160, 160): 0.6}
Y, X = np.mgrid[:SIDE, :SIDE] - SIDE // 2


def simulate(folder, name, sky, options):
    (folder / "sky.txt").write_text(sky)
    run(folder, "simulate", name, "--sky", "sky.txt", *options.split())
    return folder / name


@pytest.fixture(scope="module")
def band(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("band"), "band.ms", SKY, BAND + " --noise 20mJy")


@pytest.fixture(scope="module")
def rotated(tmp_path_factory):
    """A source whose Q + iU turns once across the band, so that its mean is nothing."""
    path = simulate(tmp_path_factory.mktemp("rotated"), "qu.ms",
                    "east north flux q\n20asec 12asec 1 0.01\n", BAND)
    with table(str(path), readonly=False, ack=False) as main:
        data = main.getcol("DATA")
        angle = 2 * np.pi * np.arange(8) / 8
        q, u = np.cos(angle), np.sin(angle)
        noise = np.random.default_rng(0).normal(0, 0.2, (*data.shape, 2)) @ [1, 1j]
        fringe = (data[..., :1] + data[..., 3:]) / 2
        main.putcol("DATA", fringe * np.stack([q, u, u, -q], -1) + noise)
    return path


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """A snapshot far from the zenith, whose PSF changes much across 19 degrees."""
    sky = "east north flux\n" + "".join(f"{(96 - x) * 6}amin {(y - 96) * 6}amin {flux}\n"
                                        for (y, x), flux in WIDE_SOURCES.items())
    return simulate(tmp_path_factory.mktemp("wide"), "wide.ms", sky,
                    "--array y27-d --frequency 60MHz --bandwidth 10MHz --channels 4 --times 6"
                    " --duration 2h --dec=-20deg")


def image(uvsplat, data, options, grid=GRID, gridder="cpu"):
    return uvsplat.image(data, f"{grid} --gridder {gridder} {options}")["clean"]


def pixels(name, prefix="out"):
    return fits.getdata(f"{prefix}-{name}.fits")[0, 0].astype(float)


def wsclean(data, options, grid=f"-size {SIDE} {SIDE} -scale 1asec"):
    words = f"-use-wgridder -no-small-inversion -no-update-model-required -j 1 {grid} {options}"
    subprocess.run(["wsclean", "-temp-dir", ".", "-name", "theirs", *words.split(), data],
                   check=True, capture_output=True, env={**os.environ, "OPENBLAS_NUM_THREADS": "1"})


def flux_near(model, place, reach=2):
    return model[place[0] - reach:place[0] + reach + 1, place[1] - reach:place[1] + reach + 1].sum()


def write_image(name, values):
    fits.writeto(name, values.astype("f4"), overwrite=True)


@needs_wsclean
@pytest.mark.parametrize("more", ["", "--multiscale-scales 0,8"])
def test_deconvolution_channels_give_wscleans_spectra(uvsplat, band, more):
    options = ("-channels-out 8 -join-channels -fit-spectral-pol 2 -deconvolution-channels 2"
               " -niter 2000 -mgain 0.8 -threshold 0.005")
    wsclean(band, options)
    image(uvsplat, band, (" " + options).replace(" -", " --") + " " + more)
    for place in (CENTRE, RISING):
        ours, theirs = ([flux_near(pixels(f"{channel:04}-model", prefix), place, 4)
                         for channel in range(8)] for prefix in ("out", "theirs"))
        assert ours == pytest.approx(theirs, abs=0.015)


def test_only_the_averages_are_fitted(uvsplat, band):
    """A line through two averages meets both, which one fitted to all the channels does not."""
    image(uvsplat, band, "--channels-out 8 --join-channels --fit-spectral-pol 2 --niter 1 --gain 1"
          " --deconvolution-channels 2 --threshold 0")
    names = [f"{channel:04}" for channel in range(8)]
    weights = np.array([fits.getheader(f"out-{name}-dirty.fits")["SUMWT"] for name in names])
    dirty, model = (np.array([pixels(f"{name}-{kind}")[CENTRE] for name in names])
                    for kind in ("dirty", "model"))
    for half in (slice(0, 4), slice(4, 8)):
        assert abs(np.average((model - dirty)[half], weights=weights[half])) < 1e-5
    assert np.abs(np.diff(model, 2)).max() < 1e-4 < np.abs(np.diff(dirty, 2)).max()


@pytest.mark.parametrize("gridder, more", [
    ("cpu", "--auto-mask 5 --auto-threshold 1 --local-rms"), ("cpu", ""),
    ("cpu", "--auto-threshold 5 --multiscale-scales 0,8"),
    ("cpu", "--auto-threshold 5 --deconvolver hogbom"), ("raster", "--auto-threshold 5")])
def test_squared_joining_finds_what_cancels_in_the_mean(uvsplat, rotated, gridder, more):
    image(uvsplat, rotated, "--pol QU --channels-out 8 --join-channels --join-polarizations"
          f" --squared-channel-joining {more}", gridder=gridder)
    found = [flux_near(pixels(f"{channel:04}-Q-model") + 1j * pixels(f"{channel:04}-U-model"),
                       RISING) for channel in range(8)]
    assert found == pytest.approx(np.exp(2j * np.pi * np.arange(8) / 8), abs=0.06)


def test_squared_thresholds_count_from_the_median(uvsplat, rotated):
    image(uvsplat, rotated, "--pol QU --channels-out 8 --join-channels --join-polarizations"
          " --squared-channel-joining --auto-threshold 8 --gain 0.02")
    names = [f"{channel:04}" for channel in range(8)]
    root = np.sqrt(np.average(
        [pixels(f"{name}-Q-residual") ** 2 + pixels(f"{name}-U-residual") ** 2 for name in names],
        0, [fits.getheader(f"out-{name}-Q-residual.fits")["SUMWT"] for name in names]))
    median = np.median(root)
    deviation = 1.4826 * np.median(abs(root - median))
    assert root.max() == pytest.approx(median + 8 * deviation, rel=0.05)


@pytest.mark.parametrize("linked, gridder, more", [
    ("I", "cpu", ""), ("QU", "cpu", ""), ("I", "cpu", "--multiscale-scales 0,8"),
    ("QU", "cpu", "--multiscale-scales 0,8"), ("QU", "raster", "")])
def test_linked_products_choose_the_places_for_all(uvsplat, band, linked, gridder, more):
    image(uvsplat, band, "--pol IQUV --channels-out 2 --join-channels --threshold 20mJy"
          f" --link-polarizations {linked} {more}", gridder=gridder)
    found = [flux_near(pixels(f"MFS-{pol}-model"), place)
             for pol, place in (("Q", CENTRE), ("Q", ONLY_Q), ("I", EDGE), ("V", RISING))]
    expected = [0.2, 0, 0.7, 0.1] if linked == "I" else [0.2, 0.4, 0, 0]
    assert found == pytest.approx(expected, abs=0.04)


def cleaned_pixels(uvsplat, data, grid, options):
    """With pixels wider than the beam, a long CLEAN reaches all that it may."""
    image(uvsplat, data, f"--niter 30000 --mgain 1 --gain 0.5 --threshold 0 {options}", grid)
    return np.nan_to_num(pixels("model")) != 0


def test_the_border_is_a_share_of_each_side(uvsplat, simulated):
    rows, columns = np.nonzero(cleaned_pixels(
        uvsplat, simulated / "two.ms", "--size 48 40 --scale 5asec", "--clean-border 10"))
    assert (set(rows), set(columns)) == (set(range(4, 36)), set(range(5, 43)))


@needs_wsclean
def test_the_horizon_mask_is_wscleans(uvsplat, tmp_path):
    data = simulate(tmp_path, "sky.ms", "east north flux\n0asec 0asec 1\n", "--array low96"
                    " --frequency 10MHz --channels 1 --times 12 --duration 8h --noise 1Jy")
    wsclean(data, "-niter 1 -horizon-mask 40deg", "-size 32 32 -scale 2.5deg")
    found = cleaned_pixels(uvsplat, data, "--size 32 --scale 2.5deg", "--horizon-mask 40deg")
    assert np.array_equal(found, fits.getdata("theirs-horizon-mask.fits").squeeze() != 0)


@pytest.mark.parametrize("strength", [1, 0.5, 0])
def test_a_map_of_the_noise_sets_each_pixels_threshold(uvsplat, band, strength):
    write_image("rms.fits", np.where(X < -10, 0.04, 0.01))
    image(uvsplat, band, f"--local-rms-image rms.fits --local-rms-strength {strength}"
          " --auto-threshold 5 --gain 0.02")
    residual = pixels("residual")
    assert [residual[CENTRE], residual[RISING]] == pytest.approx(
        [0.05, 0.05 * 4 ** strength], rel=0.06)


def test_the_strength_is_a_power_of_the_measured_noise(uvsplat, band):
    def left(options):
        log = uvsplat("image", band, *f"{GRID} --gridder cpu --niter 1 --gain 1e-6 --threshold 0"
                      f" --fits-mask one.fits --name out {options}".split()).stderr
        number, unit = log.split("residual peak ")[1].split(",")[0].split()
        return float(number) * {"Jy": 1, "mJy": 1e-3}[unit] / pixels("dirty")[CENTRE]

    write_image("one.fits", (X == 0) & (Y == 0))
    full, half = (left(f"--local-rms-window 5 --local-rms-strength {power}") for power in (1, 0.5))
    assert full < 0.5
    assert half == pytest.approx(np.sqrt(full), rel=0.02)


def test_a_deep_hole_raises_the_noise_around_it(uvsplat, tmp_path):
    """Beside a hole of 1 Jy, the noise is 0.3 Jy, and a source of 0.8 Jy is not 4 sigma."""
    sky = "east north flux\n0asec 0asec -1\n12asec 0asec 0.8\n"
    data = simulate(tmp_path, "hole.ms", sky, BAND)
    models = {}
    for method in ("rms", "rms-with-min"):
        image(uvsplat, data, f"--local-rms-method {method} --auto-threshold 4 --nmiter 1",
              "--size 192 --scale 1asec --weight uniform")
        models[method] = flux_near(pixels("model"), (96, 84))
    assert models["rms"] > 0.3 and models["rms-with-min"] == 0


def test_an_absolute_auto_mask_leaves_fainter_sources_alone(uvsplat, band):
    image(uvsplat, band, "--abs-auto-mask 0.62Jy --threshold 10mJy")
    model = pixels("model")
    assert [flux_near(model, at) for at in (CENTRE, EDGE)] == pytest.approx([1, 0.7], abs=0.05)
    assert flux_near(model, RISING) == 0


def test_cycles_inside_the_mask_are_counted(uvsplat, band):
    options = "--abs-auto-mask 0.62Jy --threshold 1mJy --mgain 0.5 --auto-mask-nmiter"
    none, two = (image(uvsplat, band, f"{options} {limit}") for limit in (0, 2))
    assert two["major_cycles"] == none["major_cycles"] + 2
    assert two["stop_reason"] == "auto_mask_limit"


@pytest.mark.parametrize("cycles, power", [(1, 2), (2, 3.5), (3, 4.5)])
def test_boosting_deepens_two_cycles(uvsplat, band, cycles, power):
    image(uvsplat, band, f"--mgain 0.4 --mgain-boosting 2 --nmiter {cycles} --gain 0.01"
          " --threshold 0")
    assert pixels("residual").max() / pixels("dirty").max() == pytest.approx(0.6 ** power, rel=0.04)


@pytest.mark.parametrize("more", ["", "--multiscale-scales 0,8"])
@pytest.mark.parametrize("mode, left", [("single", 0.8), ("dual", 0.64), ("full", 0.1)])
def test_a_cycle_goes_on_inside_the_mask_so_far(uvsplat, band, mode, left, more):
    image(uvsplat, band, f"--major-iteration-mode {mode} --mgain 0.2 --nmiter 1 --gain 0.01"
          f" --abs-auto-mask 0.1Jy --threshold 0 {more}")
    assert pixels("residual")[CENTRE] == pytest.approx(left * pixels("dirty")[CENTRE], abs=0.02)
    assert flux_near(pixels("model"), RISING) == 0


def convolved(model, psf):
    side = 2 * len(psf)
    whole = np.fft.irfft2(np.fft.rfft2(model, (side, side)) * np.fft.rfft2(psf, (side, side)))
    return whole[side // 4:3 * side // 4, side // 4:3 * side // 4]


@pytest.mark.parametrize("more", ["", "--multiscale", "--deconvolver hogbom"])
def test_a_skipped_last_cycle_leaves_the_minor_cycles_residual(uvsplat, band, more):
    options = f"--threshold 0 --nmiter 2 {more}"
    image(uvsplat, band, f"--threshold 0 --nmiter 1 {more}")
    first_model, first_residual = pixels("model"), pixels("residual")
    image(uvsplat, band, options)
    true_residual = pixels("residual")
    image(uvsplat, band, options + " --skip-final-iteration")
    expected = first_residual - convolved(pixels("model") - first_model, pixels("psf"))
    assert np.abs(pixels("residual") - expected).max() < 2e-4
    assert np.abs(pixels("residual") - true_residual).max() > 1e-3


def test_local_psfs_are_the_images_of_points(uvsplat, wide):
    image_of = "--size 192 --scale 6amin --gridder cpu --weight natural"
    uvsplat.image(wide, f"{image_of} --dd-psf-grid 3 3 --niter 0 --make-psf")
    assert [name for name in uvsplat.files() if "psf.fits" in name] == [
        f"out-d{cell:04}-psf.fits" for cell in range(9)] + ["out-psf.fits"]
    with table(str(wide), ack=False) as main, table(f"{wide}/SPECTRAL_WINDOW", ack=False) as window:
        uvw = np.multiply.outer(window.getcol("CHAN_FREQ")[0] / 299792458,
                                main.getcol("UVW")[~main.getcol("FLAG")[:, 0, 0]]).reshape(-1, 3)

    def direction(x, y):
        east, north = np.radians(0.1) * (96 - x), np.radians(0.1) * (y - 96)
        return np.stack([east, north, np.sqrt(1 - east ** 2 - north ** 2)], -1)

    dy, dx = np.mgrid[-6:7, -6:7]
    for cell, (x, y) in {0: (32, 32), 7: (96, 160)}.items():
        offsets = direction(x + dx, y + dy) - direction(np.array(x), np.array(y))
        expected = np.cos(2 * np.pi * offsets @ uvw.T).mean(-1)
        psf = pixels(f"d{cell:04}-psf")
        assert np.abs(psf[len(psf) // 2 + dy, len(psf) // 2 + dx] - expected).max() < 1e-3
        assert np.abs(pixels("psf")[96 + dy, 96 + dx] - expected).max() > 0.05


@pytest.mark.parametrize("more", ["", "--deconvolver hogbom",
                                  "--multiscale-scales 0,12 --channels-out 4 --join-channels"])
def test_local_psfs_clean_a_wide_field_better_in_one_cycle(uvsplat, wide, more):
    def error(cells):
        image(uvsplat, wide, f"--dd-psf-grid {cells} {cells} --nmiter 1 --mgain 0.9 --threshold 0"
              f" {more}", WIDE)
        model = pixels("MFS-model" if "join" in more else "model")
        for place, flux in WIDE_SOURCES.items():
            model[place] -= flux - 0.1
        return np.abs(model).sum()

    assert error(3) < min(0.15, error(1) / 3)


@pytest.mark.parametrize("gridder", ["cpu", "raster"])
def test_a_pipelines_options_go_together(uvsplat, band, gridder):
    image(uvsplat, band, "--multiscale --channels-out 8 --join-channels --fit-spectral-pol 3"
          " --deconvolution-channels 4 --local-rms --local-rms-strength 0.8 --auto-mask 4"
          " --auto-threshold 1 --auto-mask-nmiter 2 --mgain-boosting 1.3 --save-source-list"
          " --dd-psf-grid 2 2 --skip-final-iteration --major-iteration-mode dual", gridder=gridder)
    for channel, ratio in ((0, 16.5 / 20), (7, 23.5 / 20)):
        model = pixels(f"{channel:04}-model")
        assert [flux_near(model, place, 5) for place in (CENTRE, RISING)] == pytest.approx(
            [1 / ratio, 0.5 * ratio ** 2], rel=0.03)
    rows = [line.split(",") for line in Path("out-sources.txt").read_text().splitlines()[1:]]
    assert sum(float(row[4]) for row in rows) == pytest.approx(2.2, rel=0.03)
    assert "out-d0003-0007-psf.fits" in uvsplat.files()


def fitted_widths(psf, used, round_beam=False):
    """Gauss-Newton, on the exponent's three coefficients or on one."""
    x, y, values = X[used], Y[used], psf[used]
    terms = np.array([x * x + y * y] if round_beam else [x * x, 2 * x * y, y * y], float).T
    shape = np.array([0.2] if round_beam else [0.2, 0, 0.2])
    for _ in range(200):
        model = np.exp(-terms @ shape)
        shape += 0.5 * np.linalg.lstsq(-model[:, None] * terms, values - model, rcond=None)[0]
    xx, xy, yy = (shape[0], 0, shape[0]) if round_beam else shape
    return 2 * np.sqrt(np.log(2) / np.linalg.eigvalsh([[xx, xy], [xy, yy]]))


def widths_in(path):
    return [fits.getheader(path)[key] * 3600 for key in ("BMAJ", "BMIN")]


@pytest.fixture(scope="module")
def skewed(tmp_path_factory):
    """A short track far from the pole, whose PSF differs from its mirror image."""
    path = simulate(tmp_path_factory.mktemp("skewed"), "skewed.ms", SKY, "--array y27-d"
                    " --frequency 20GHz --channels 2 --times 12 --duration 8h --dec 5deg")
    with table(str(path), readonly=False, ack=False) as main:
        flags = main.getcol("FLAG")
        flags[len(flags) // 4:] = True
        main.putcol("FLAG", flags)
    return path


@pytest.mark.parametrize("option", ["", "--fit-beam-without-negatives", "--circular-beam"])
def test_the_beam_is_fitted_in_a_box(uvsplat, skewed, option):
    uvsplat.image(skewed, f"{PSF_ONLY} --beam-fitting-size 10 {option}")
    psf = pixels("psf")
    used = (abs(X) < 20) & (abs(Y) < 20) & ((psf >= 0) | ("negatives" not in option))
    assert widths_in("out-psf.fits") == pytest.approx(
        fitted_widths(psf, used, "circular" in option), rel=1e-3)


def test_a_small_box_holds_only_the_top_of_the_lobe(uvsplat, skewed):
    uvsplat.image(skewed, f"{PSF_ONLY} --beam-fitting-size 0.3")
    assert widths_in("out-psf.fits") == pytest.approx(
        fitted_widths(pixels("psf"), (abs(X) <= 1) & (abs(Y) <= 1)), rel=1e-3)


@needs_wsclean
def test_wsclean_differs_by_fitting_one_quadrant(uvsplat, skewed):
    wsclean(skewed, "-make-psf-only")
    psf = pixels("psf", "theirs")
    box = (abs(X) < 20) & (abs(Y) < 20)
    assert widths_in("theirs-psf.fits") == pytest.approx(
        fitted_widths(psf, box & (X >= 0) & (Y >= 0)), rel=1e-3)
    words = f"-size {SIDE} {SIDE} -scale 1asec -make-psf-only -name out".split()
    uvsplat("wsclean", *words, skewed)
    assert widths_in("out-psf.fits") == pytest.approx(fitted_widths(psf, box), rel=1e-3)


@pytest.mark.parametrize("options, cause, code", [
    ("--channels-out 4 --deconvolution-channels 5", "from 1 to --channels-out", 2),
    ("--channels-out 4 --join-channels --deconvolution-channels 2", "--fit-spectral-pol", 2),
    ("--channels-out 4 --join-channels --deconvolution-channels 2 --fit-spectral-pol 3",
     "cannot fix the 3 terms", 2),
    ("--squared-channel-joining", "add --join-channels", 2),
    ("--channels-out 2 --join-channels --squared-channel-joining --no-negative", "sign", 2),
    ("--pol IQ --link-polarizations V", "add it to --pol", 2),
    ("--horizon-mask 90deg", "smaller angle", 2), ("--clean-border 50", "below 50", 2),
    ("--local-rms-method median", "rms or rms-with-min", 2),
    ("--local-rms-strength 2", "from 0 to 1", 2),
    ("--abs-auto-mask 1mJy --threshold 2mJy", "above --threshold", 2),
    ("--beam-fitting-size 0", "above 0", 2), ("--auto-mask-nmiter -1", "0 or more", 2),
    ("--mgain-boosting 0", "above 0", 2), ("--skip-final-iteration", "needs a threshold", 2),
    ("--major-iteration-mode twice", "single, dual or full", 2),
    ("--dd-psf-grid 0 3", "from 1 to 100", 2), ("--dd-psf-grid 13 1", "at most 12 12", 2),
    ("--dd-psf-grid 2 2 --nterms 2", "--fit-spectral-pol", 2),
    ("--local-rms-image small.fits", "has 8 x 8 pixels", 3),
    ("--local-rms-image negative.fits", "negative pixels", 3),
    ("--clean-border 49.9", "no pixel to clean", 3)])
def test_bad_values_are_refused_before_imaging(uvsplat, band, options, cause, code):
    write_image("small.fits", np.ones((8, 8)))
    write_image("negative.fits", X)
    assert cause in uvsplat("image", band, *f"{GRID} --gridder cpu {options}".split(),
                            code=code).stderr
    assert uvsplat.files() == ["negative.fits", "small.fits"]
