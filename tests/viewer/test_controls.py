import shutil

import numpy as np
import pytest
from astropy.io import fits

SAMPLES = 16848
CLEANED = ["dirty", "psf", "model", "residual", "image"]


def at(x, y):
    """The place of a pixel of a 64 x 64 image in its plot."""
    return (x + 0.5) / 64, (63.5 - y) / 64


def test_weighting_follows_the_slider_with_no_reading_or_planning(view, two, repeat):
    viewer = view(two)
    first = viewer.settle()
    viewer.move("robustness", (0.01, 0.5))
    viewer.press()
    uniform = viewer.settle(lambda state: state["shown"]["weighting"] == "briggs -2")["shown"]
    viewer.move("robustness", (0.99, 0.5))
    natural = viewer.settle(lambda state: state["shown"]["weighting"] == "briggs 2")["shown"]
    viewer.release()
    assert uniform["beam_rad"] < first["shown"]["beam_rad"] < natural["beam_rad"]

    viewer.click("taper", (0.3, 0.5))
    last = viewer.settle()
    assert last["shown"]["beam_rad"] > natural["beam_rad"]
    assert (last["reads"], last["plans"]) == (first["reads"], first["plans"]) == (1, 1)
    assert "--weight briggs 2 --taper-gaussian" in repeat(viewer, ["dirty", "psf"])


@pytest.mark.parametrize("gridder", ["raster", "cpu"])
def test_cuts_are_repeated_by_the_command(view, two, repeat, gridder):
    viewer = view(two, "--size 64 --scale 1asec --niter 40")
    viewer.settle()
    viewer.choose("gridder", gridder)
    viewer.click("channels", (0.25, 0.5))
    viewer.click("time", (0.75, 0.5))
    viewer.click("antennas")
    viewer.click("antenna.3")
    viewer.key("Escape")
    assert not viewer.settle()["list_open"]
    state = viewer.settle()
    assert (state["shown"]["gridder"], state["shown"]["samples"]) == (gridder, 3 * 9 * 26 * 25 // 2)
    viewer.click("uv_range", (0.3, 0.5))
    assert 0 < viewer.settle()["shown"]["samples"] < state["shown"]["samples"]
    assert viewer.state["reads"] == 1
    command = repeat(viewer, CLEANED)
    assert "--channel-range 1 4 --interval 0 9 --minuv-l" in command
    assert "--exclude-antennas 3" in command


def test_lasso_and_undo(view, two, repeat, tmp_path):
    before = two.read_bytes()
    viewer = view(two)
    whole = viewer.settle()["shown"]
    viewer.key("l")
    viewer.drag("plot.uv", (0.55, 0.45), (0.9, 0.45), (0.9, 0.1), (0.55, 0.1))
    fewer = viewer.settle()["shown"]
    assert fewer["points"] == fewer["samples"] < SAMPLES
    viewer.drag("plot.chart", (0.05, 0.01), (0.99, 0.01), (0.99, 0.3), (0.05, 0.3))
    fewest = viewer.settle()["shown"]
    assert fewest["samples"] < fewer["samples"]
    assert fewest["peak"] < fewer["peak"]
    repeat(viewer, ["dirty", "psf"])
    viewer.key("ctrl+s")
    viewer.click("save.Exclusions")
    viewer.settle(lambda state: state["message"] == "Saved out-exclusions.txt")
    lines = (tmp_path / "out-exclusions.txt").read_text().splitlines()
    assert {line.split()[0] for line in lines} == {"uvsplat", "uv", "baseline"}

    viewer.key("ctrl+z", "ctrl+z")
    assert viewer.settle()["shown"] == whole
    viewer.key("ctrl+y")
    assert viewer.settle()["shown"]["samples"] == fewer["samples"]
    assert two.read_bytes() == before


def test_masks_between_steps_of_clean(view, two, repeat, tmp_path):
    viewer = view(two)
    viewer.settle()
    viewer.key("b")
    viewer.drag("plot.Dirty", at(28.5, 28.5), at(35.5, 35.5))
    assert viewer.settle()["shown"]["mask_pixels"] == 49
    viewer.key("n")
    first = viewer.settle()["shown"]
    assert first["cycles"] == 1
    assert "--nmiter 1 --fits-mask" in repeat(viewer, CLEANED)
    assert np.argwhere(fits.getdata(tmp_path / "out-model.fits")[0, 0]).tolist() == [[32, 32]]

    viewer.key("ctrl+s")
    viewer.click("save.Mask")
    viewer.settle(lambda state: state["message"] == "Saved out-mask.fits")
    assert fits.getdata(tmp_path / "out-mask.fits")[0, 0, 29:36, 29:36].all()

    viewer.key("e")
    viewer.drag("plot.Restored", at(7.5, 39.5), at(16.5, 48.5))
    with_ellipse = viewer.settle()["shown"]["mask_pixels"]
    assert with_ellipse - 49 == pytest.approx(np.pi * 4.5**2, abs=7)
    viewer.choose("clean.pace", "10 components")
    viewer.click("clean.step")
    viewer.click("clean.step")
    assert viewer.settle()["shown"]["components"] == first["components"] + 20

    viewer.key("g")
    for corner in (at(45, 5), at(60, 5), at(60, 20), at(45, 5)):
        viewer.click("plot.Dirty", corner)
    assert viewer.settle()["shown"]["mask_pixels"] - with_ellipse == pytest.approx(112, abs=25)
    viewer.choose("clean.pace", "a major cycle")
    viewer.key("space")
    assert viewer.settle()["shown"]["stop"] == "noise_threshold"
    assert "--clean-steps" in repeat(viewer, CLEANED)
    model = fits.getdata(tmp_path / "out-model.fits")[0, 0]
    assert (model[32, 32], model[44, 12]) == pytest.approx((1, 0.5), abs=0.02)

    finished = viewer.settle()["shown"]
    viewer.key("x")
    assert viewer.settle()["shown"]["components"] == 0
    steps, = tmp_path.glob("out-steps-*.txt")
    viewer.close()
    replayed = view(two, f"--clean-steps {steps.name}").settle()["shown"]
    assert replayed["residual_rms"] == finished["residual_rms"]


def test_a_ripple_leads_to_its_baseline(view, two, tmp_path):
    spoilt = shutil.copy(two, tmp_path / "spoilt.uvfits")
    with fits.open(spoilt, mode="update") as file:
        groups = file[0].data
        rows = np.flatnonzero(groups.par("BASELINE") == 256 * 5 + 21)[4:7]
        groups.data[rows, ..., 0] += 40
    viewer = view(spoilt, "--size 64 --scale 1asec --weight natural --threshold 0.1")
    before = viewer.settle()["shown"]
    viewer.key("r")
    viewer.drag("plot.Residual", (0.1, 0.1), (0.9, 0.9))
    antenna1, antenna2, share = viewer.settle()["texts"]["ripple.0"].split()
    assert (antenna1, antenna2) == ("4", "20")
    assert float(share) > 0.5
    viewer.click("ripple.0")
    after = viewer.settle()["shown"]
    assert after["samples"] == SAMPLES - 3 * 4
    assert after["residual_rms"] < before["residual_rms"] / 2


def test_playing_fills_the_plane(view, two):
    viewer = view(two)
    viewer.settle()
    viewer.click("play")
    early = viewer.until(lambda state: state["shown"]["steps"][1] < 12)["shown"]
    assert early["points"] == early["steps"][1] * SAMPLES // 12
    assert viewer.settle()["shown"]["points"] == SAMPLES


def test_size_scale_and_readouts(view, two):
    viewer = view(two, "--size 64 --scale 1asec --weight natural --niter 200")
    viewer.settle()
    viewer.move("plot.Restored", at(12, 44))
    readout = viewer.settle()["readout"]
    value, unit = readout.split()[:2]
    assert float(value) * {"Jy/beam": 1, "mJy/beam": 1e-3}[unit] == pytest.approx(0.5, abs=0.01)
    assert "at pixel (12, 44)" in readout and "20 arcsec east, 12 north" in readout
    viewer.key("t")
    viewer.drag("plot.Restored", at(2.5, 34.5), at(22.5, 54.5))
    statistics = viewer.settle()["texts"]["statistics.Restored"]
    assert statistics.startswith("400 pixels")
    assert float(statistics.split("flux ")[1].removesuffix(" mJy")) == pytest.approx(500, abs=15)

    viewer.move("plot.Dirty", at(12, 44))
    viewer.xdotool("click", "--repeat", 4, "--delay", 1, 4)
    viewer.press(3)
    viewer.settle()  # Zooming has changed the plots' shape.
    viewer.move("plot.Dirty", at(32, 32))
    viewer.release(3)
    viewer.move("plot.Restored", at(32, 32))
    assert "at pixel (12, 44)" in viewer.settle()["readout"]
    viewer.move("plot.Restored", at(42, 32))
    assert "at pixel (16, 44)" in viewer.settle()["readout"]

    viewer.key("x")
    viewer.move("size")
    viewer.send(1, "keydown", "ctrl")
    viewer.click("size")
    viewer.send(1, "keyup", "ctrl")
    viewer.type("96")
    assert viewer.settle()["shown"]["width"] == 96
    viewer.click("scale", (0.9, 0.5))
    assert viewer.settle()["shown"]["samples"] < SAMPLES


def test_the_gridders_race_and_the_winner_can_be_taken(view, two):
    viewer = view(two)
    viewer.settle()
    viewer.click("compare")
    viewer.click("compare.run")
    winner = viewer.settle(lambda state: "compare.recommended" in state["texts"])
    winner = winner["texts"]["compare.recommended"]
    viewer.click(f"compare.{winner}")
    viewer.settle(lambda state: state["shown"]["gridder"] == winner)
    viewer.click("compare.run")
    viewer.click("compare.cancel")
    state = viewer.settle(lambda state: "compare.run" in state["widgets"])
    assert "compare.recommended" not in state["texts"]
