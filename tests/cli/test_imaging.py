import gzip
import os
import pty
import subprocess

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS

import reference
from conftest import GRIDDERS

SMALL = "--size 96 --scale 1asec"
DIRTY = SMALL + " --weight natural --niter 0"


def test_needs_no_options(uvsplat, simulated):
    result = uvsplat("image", simulated / "two.uvfits")
    assert uvsplat.files() == [f"two-{kind}" for kind in (
        "dirty.fits", "image.fits", "image.png", "model.fits", "psf.fits", "residual.fits")]
    for choice in ("--scale", "--size", "briggs 0.5", "sigma", "--gridder", "stopped"):
        assert choice in result.stderr
    for line in ("Peak", "Residual rms", "Beam", "Time"):
        assert line in result.stdout
    assert "\r" not in result.stderr
    assert (uvsplat.folder / "two-image.png").read_bytes().startswith(b"\x89PNG")
    subprocess.run(["fitsverify", "-q", *uvsplat.folder.glob("*.fits")], check=True)


@pytest.mark.parametrize("name", ["two.ms", "two.uvfits"])
@pytest.mark.parametrize("gridder, epsilon", [("raster", 1e-2), ("raster", 1e-5), ("cpu", 1e-2),
                                              ("cpu", 1e-5), ("cpu", 1e-6), ("auto", 1e-10)])
def test_the_dirty_image_is_the_direct_sum(uvsplat, simulated, name, gridder, epsilon):
    report = uvsplat.image(simulated / name, f"{DIRTY} --size 101 80 --epsilon {epsilon} --verify"
                           f" --gridder {gridder}")
    assert fits.getheader("out-dirty.fits")["BITPIX"] == (-64 if epsilon < 1e-6 else -32)
    assert uvsplat.files() == ["out-dirty.fits", "out-dirty.png", "report.json"]
    assert reference.pixels("out-dirty.fits").shape == (80, 101)
    error = reference.dirty_error(reference.read(simulated / name), "out-dirty.fits")
    assert error < epsilon
    assert error / 4 < report["verify"]["error"] < min(4 * error, epsilon)


@pytest.mark.parametrize("deconvolver", ["clark", "hogbom"])
@pytest.mark.parametrize("gridder, strict", [("raster", "0"), ("raster", "1"), ("cpu", "0")])
def test_cleaning_recovers_the_sky(uvsplat, simulated, deconvolver, gridder, strict):
    result = uvsplat("image", simulated / "two.ms", *SMALL.split(), "--name", "out",
                     "--deconvolver", deconvolver, "--gridder", gridder,
                     env={"UVSPLAT_STRICT": strict, "UVSPLAT_VALIDATE": "1"})
    assert "validation" not in result.stderr
    image, header = reference.pixels("out-image.fits"), fits.getheader("out-image.fits")
    ra = header["CRVAL1"] + 20 / 3600 / np.cos(np.radians(header["CRVAL2"]))
    x, y = WCS(header, fix=False).celestial.wcs_world2pix(ra, header["CRVAL2"] + 12 / 3600, 0)
    assert (x, y) == pytest.approx((28, 60), abs=0.01)
    assert (image[48, 48], image[60, 28]) == pytest.approx((1, 0.5), abs=2e-3)
    assert reference.pixels("out-model.fits").sum() == pytest.approx(1.5, abs=0.01)
    assert reference.pixels("out-residual.fits").std() < 3e-4


def test_the_report_describes_the_files(uvsplat, simulated):
    report = uvsplat.image(simulated / "two.ms",
                           SMALL + " --niter 30 --beam-shape 5asec 3asec 30deg")
    header = fits.getheader("out-image.fits")
    beam = header["BMAJ"] * 3600, header["BMIN"] * 3600, header["BPA"]
    assert beam == pytest.approx((5, 3, 30))
    assert list(report["beam"].values()) == pytest.approx([5, 3, 30])
    assert report["samples"]["kept"] == 351 * 12 * 4
    assert report["image"]["peak_jy"] == reference.pixels("out-image.fits").max()
    assert report["clean"] == {
        "deconvolver": "clark", "stop_reason": "iteration_limit", "components": 30,
        "major_cycles": report["clean"]["major_cycles"], "divergences": 0,
        "model_flux_jy": pytest.approx(reference.pixels("out-model.fits").sum(), rel=1e-5),
        "residual_rms_jy": pytest.approx(np.sqrt(np.mean(reference.pixels("out-residual.fits")**2)),
                                         rel=1e-5)}
    assert sorted(report["outputs"] + ["report.json"]) == uvsplat.files()
    assert "--niter 30" in "".join(header["HISTORY"])


def test_a_threshold_replaces_the_noise_threshold(uvsplat, simulated):
    report = uvsplat.image(simulated / "two.ms", SMALL + " --threshold 50mJy")
    assert report["clean"]["stop_reason"] == "threshold"
    assert 0.04 < np.abs(reference.pixels("out-residual.fits")).max() < 0.051


def test_a_mask_confines_the_model(uvsplat, simulated):
    mask = np.zeros((96, 96), np.float32)
    mask[55:65, 20:35] = 1
    fits.writeto("mask.fits", mask)
    uvsplat.image(simulated / "two.ms", "--scale 1asec --fits-mask mask.fits --niter 100")
    model = reference.pixels("out-model.fits")
    assert model[60, 28] > 0.3
    assert not model[mask == 0].any()


def test_weighting_trades_resolution(uvsplat, simulated):
    widths = [uvsplat.image(simulated / "two.ms",
                            f"{DIRTY} --make-psf {weighting}")["beam"]["minor_arcsec"]
              for weighting in ("--weight uniform", "--weight briggs -0.5", "--weight briggs 0.5",
                                "--weight natural", "--taper-gaussian 8asec")]
    assert widths == sorted(set(widths))
    assert reference.pixels("out-psf.fits")[48, 48] == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("options, kept", [("--channel-range 1 3", 351 * 12 * 2),
                                           ("--interval 2 5", 351 * 3 * 4),
                                           ("--spws 0 --field 0", 351 * 12 * 4)])
def test_selection_keeps_what_was_asked(uvsplat, simulated, options, kept):
    assert uvsplat.image(simulated / "two.ms", f"{options} --dry-run")["samples"]["kept"] == kept


def test_a_uv_range_drops_the_other_baselines(uvsplat, simulated):
    report = uvsplat.image(simulated / "two.ms", DIRTY + " --minuv-l 1e4 --maxuv-l 4e4")
    samples = reference.read(simulated / "two.ms")
    inside = np.abs(np.hypot(samples[:, 0], samples[:, 1]) - 2.5e4) <= 1.5e4
    assert report["samples"]["dropped"]["outside_uv_range"] == np.count_nonzero(~inside)
    assert reference.dirty_error(samples[inside], "out-dirty.fits") < 1e-4


def test_a_coarse_scale_names_one_that_keeps_everything(uvsplat, simulated):
    result = uvsplat("image", simulated / "two.ms", "--name", "out", *DIRTY.split(),
                     "--scale", "4asec")
    assert reference.dirty_error(reference.read(simulated / "two.ms"), "out-dirty.fits") < 1e-4
    scale = result.stderr.split("dropped; --scale ")[1].split()[0]
    report = uvsplat.image(simulated / "two.ms", f"--scale {scale} --dry-run")
    assert report["samples"]["dropped"]["beyond_grid"] == 0


def test_several_inputs_are_imaged_together(uvsplat, simulated):
    packed = uvsplat.folder / "two.uvfits.gz"
    packed.write_bytes(gzip.compress((simulated / "two.uvfits").read_bytes()))
    report = uvsplat.image(simulated / "two.ms", f"{packed.name} {DIRTY}")
    assert report["samples"]["kept"] == 2 * 351 * 12 * 4
    assert reference.dirty_error(reference.read(simulated / "two.ms"), "out-dirty.fits") < 1e-4


@pytest.mark.parametrize("gridder", ["raster", "cpu"])
def test_reruns_are_identical_whatever_the_threads(uvsplat, simulated, gridder):
    images = set()
    for threads in ("1", "3"):
        uvsplat.image(simulated / "two.ms", f"{SMALL} --gridder {gridder} -j{threads}",
                      env={"LP_NUM_THREADS": threads})
        images.add(reference.pixels("out-image.fits").tobytes())
    assert len(images) == 1


@pytest.mark.parametrize("options", [*GRIDDERS, "gather --bin-cap 2"])
def test_every_gridder_images_and_cleans(uvsplat, simulated, options):
    report = uvsplat.image(simulated / "two.ms",
                           f"{SMALL} --weight natural --threshold 5mJy --gridder {options}")
    assert report["gridder"] == options.split()[0]
    assert reference.dirty_error(reference.read(simulated / "two.ms"), "out-dirty.fits") < 1e-4
    assert report["clean"]["model_flux_jy"] == pytest.approx(1.5, abs=0.02)


def test_a_kernel_by_hand_says_what_error_to_expect(uvsplat, simulated):
    result = uvsplat("image", simulated / "two.ms", "--name", "out", *DIRTY.split(),
                     *"--kernel spheroidal --support 6 --padding 2 --verify".split(),
                     *"--kernel-lookup nearest --oversampling 8".split())
    promised = float(result.stderr.split("the error may reach ")[1].split(",")[0])
    assert "warning" not in result.stderr
    error = reference.dirty_error(reference.read(simulated / "two.ms"), "out-dirty.fits")
    assert promised / 50 < error < promised


@pytest.mark.parametrize("gridder", ["raster", "cpu"])
def test_compression_keeps_to_the_epsilon(uvsplat, gridder):
    uvsplat("simulate", "dense.uvfits", *"--times 200 --duration 10min --channels 1".split())
    report = uvsplat.image(uvsplat.folder / "dense.uvfits", "--size 64 --scale 0.28asec --niter 0"
                           f" --weight natural --compress --verify --gridder {gridder}")
    assert report["compression"]["ratio"] > 2
    assert report["verify"]["error"] < 1e-4
    samples = reference.read(uvsplat.folder / "dense.uvfits")
    assert reference.dirty_error(samples, "out-dirty.fits") < 1e-4


def test_threads_follow_the_option_and_the_affinity(uvsplat, simulated):
    def device(options, **settings):
        return uvsplat.image(simulated / "two.ms", f"--gridder cpu --dry-run {options}",
                             **settings)["device"]

    assert "(1 thread," in device("-j 1")
    one_core = {min(os.sched_getaffinity(0))}
    assert "(1 thread," in device("", preexec_fn=lambda: os.sched_setaffinity(0, one_core))
    assert f"({len(os.sched_getaffinity(0))} thread" in device("")


@pytest.mark.parametrize("options, gridder, reason", [("--device 0", "raster", "--device"),
                                                      ("--epsilon 1e-8", "cpu", "double")])
def test_auto_says_which_gridder_and_why(uvsplat, simulated, options, gridder, reason):
    log = uvsplat("image", simulated / "two.ms", "--dry-run", *options.split()).stderr
    assert reason in log.split(f"Chose --gridder {gridder}: ")[1].splitlines()[0]


@pytest.mark.parametrize("gridder", ["raster", "cpu"])
def test_an_image_can_be_larger_than_a_binding(uvsplat, simulated, gridder):
    report = uvsplat.image(simulated / "two.uvfits", "--size 8192 --scale 0.02asec --niter 0"
                           f" --weight natural --gridder {gridder}")
    assert (report["image"]["peak_x"], report["image"]["peak_y"]) == (4096, 4096)
    assert reference.dirty_error(reference.read(simulated / "two.uvfits"), "out-dirty.fits") < 1e-4


def test_a_terminal_gets_progress_bars(uvsplat, simulated):
    reader, writer = pty.openpty()
    subprocess.run([uvsplat.path, "image", simulated / "two.ms", *DIRTY.split()], stderr=writer,
                   stdout=subprocess.DEVNULL, check=True)
    os.close(writer)
    with os.fdopen(reader, "rb", buffering=0) as terminal:
        assert b"\rgridding" in terminal.read(65536)
