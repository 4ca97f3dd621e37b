import re
import subprocess
import time

import numpy as np
import pytest
from desktop import PROGRAM
from PIL import Image


def picture(viewer, folder):
    viewer.key("ctrl+s")
    viewer.click("save.Window")
    viewer.settle(lambda state: state["message"] == "Saved out-window.png")
    return np.asarray(Image.open(folder / "out-window.png").convert("RGB"), dtype=int)


def part(pixels, state, widget):
    left, top, right, bottom = map(int, state["widgets"][widget])
    return pixels[top:bottom, left:right]


def test_the_sky_is_drawn_east_to_the_left_within_the_least_limits(view, two, tmp_path):
    """At this size the strict profile needs several bindings for one image."""
    viewer = view(two, "--size 384 --scale 0.25asec --niter 0 --weight uniform", strict=True)
    viewer.settle()
    viewer.choose("colour_map", "grey")
    viewer.choose("stretch", "linear")
    viewer.choose("limits", "all values")
    state = viewer.settle()
    sky = part(picture(viewer, tmp_path), state, "plot.Dirty")[..., 0]
    height, width = sky.shape
    assert sky[height // 2, width // 2] > 245
    assert sky[round(height * (0.5 - 12 / 96)), round(width * (0.5 - 20 / 96))] == pytest.approx(
        135, abs=15)
    assert sky[round(height * (0.5 + 12 / 96)), round(width * (0.5 + 20 / 96))] < 50


def test_every_view_draws_something_of_its_own(view, two, tmp_path):
    viewer = view(two, "--size 64 --scale 1asec --niter 30 --gridder raster")
    viewer.settle()
    viewer.key("1", "3", "4", "c", "a")
    viewer.click("tab.Grid")
    seen = []
    for colouring, quantity in [("phase", "phase"), ("weight", "weight"), ("time", "kernel"),
                                ("antenna", "amplitude")]:
        viewer.choose("colouring", colouring)
        viewer.choose("grid.quantity", quantity)
        state = viewer.settle()
        pixels = picture(viewer, tmp_path)
        seen += [part(pixels, state, plot) for plot in ("plot.uv", "plot.grid")]
    seen += [part(pixels, state, f"plot.{kind}")
             for kind in ("PSF", "Dirty", "Model", "Residual", "Restored", "chart")]
    assert len({plot.tobytes() for plot in seen}) == len(seen)
    assert all(np.ptp(plot, axis=(0, 1)).max() > 100 for plot in seen)

    viewer.click("tab.Timing")
    clock, device = map(float, viewer.settle()["texts"]["timing.Imaging"].split())
    assert 0 < device < clock


def test_resizing_minimising_help_and_idleness(view, two, tmp_path):
    viewer = view(two)
    viewer.settle()
    for size in ([320, 240], [1300, 800]):
        viewer.xdotool("windowsize", viewer.window, *size)
        viewer.settle(lambda state: state["size"] == size)
    assert picture(viewer, tmp_path).shape == (800, 1300, 3)

    viewer.xdotool("windowminimize", viewer.window)
    hidden = viewer.until(lambda state: state["minimised"])
    viewer.xdotool("windowactivate", "--sync", viewer.window)
    viewer.settle(lambda state: not state["minimised"] and state["frames"] > hidden["frames"])

    viewer.key("F1")
    assert viewer.settle()["dialog"] == "help"
    viewer.key("Escape", "equal")
    assert viewer.settle()["font"] == 17
    viewer.move("robustness")
    state = viewer.settle(lambda state: "nearly uniform" in state["tooltip"])
    assert "tooltip" in state["widgets"]
    frames = state["frames"]
    time.sleep(1)  # Only waiting can show that nothing happens.
    assert viewer.state["frames"] == frames


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Over two million samples, which get a preview on any device."""
    path = tmp_path_factory.mktemp("large") / "large.uvfits"
    subprocess.run([PROGRAM, "simulate", path, *"--sky point --channels 64 --times 96".split()],
                   check=True, capture_output=True)
    return path


def test_a_large_set_is_previewed_and_the_window_closes_while_it_is_imaged(view, large):
    viewer = view(large, "--size 64 --scale 0.28asec --niter 0")
    previews = viewer.settle()["previews"]
    viewer.click("robustness", (0.1, 0.5))
    state = viewer.settle(lambda state: state["previews"] > previews)
    assert float(re.fullmatch("Preview from (.*) % of the samples", state["last_preview"])[1]) < 50
    assert state["shown"]["share"] == 1 and "preview" not in state["texts"]

    # Component by component, this would take hours.
    viewer.choose("clean.pace", "1 component")
    viewer.click("clean.sigma", (0, 0.5))
    viewer.click("clean.run")
    viewer.key("F1")
    assert viewer.until(lambda state: state["dialog"] == "help")["busy"]
    viewer.xdotool("key", "alt+F4")
    viewer.move("unsaved.discard")
    viewer.xdotool("click", 1)
    assert viewer.process.wait(120) == 0
