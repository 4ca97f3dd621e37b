"""The loop of cleaning, flagging and solving, and the work that it must not lose."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from desktop import PROGRAM, wait_for

sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))
from gains import spoil_uvfits  # noqa: E402

SAMPLES = 16848
CLEANED = ["dirty", "psf", "model", "residual", "image"]
FIELD = "--size 64 --scale 1asec"
VLBI = "--size 512 --scale 0.15mas"
PIXELS = "peak noise model_jy samples mask_pixels".split()


def at(x, y):
    return (x + 0.5) / 64, (63.5 - y) / 64


def pixels_of(state):
    return [state["shown"][key] for key in PIXELS]


def flag_outer_uv(viewer):
    viewer.click("tool.Lasso")
    viewer.drag("plot.uv", (0.55, 0.45), (0.9, 0.45), (0.9, 0.1), (0.55, 0.1))


def test_the_model_survives_flags_and_weights_and_every_step_is_undone(view, two, repeat):
    viewer = view(two)
    states = [viewer.settle()]
    for act in (lambda: viewer.click("clean.step"), lambda: flag_outer_uv(viewer),
                lambda: viewer.drag("robustness", (0.5, 0.5), (0.7, 0.5), (0.9, 0.5)),
                lambda: viewer.click("solve.phase"), lambda: viewer.click("clean.run")):
        act()
        states.append(viewer.settle(lambda state: pixels_of(state) != pixels_of(states[-1])))
    fluxes = [state["shown"]["model_jy"] for state in states]
    assert fluxes[0] == 0 < fluxes[1] == fluxes[2] == fluxes[3] == fluxes[4] < fluxes[5]
    assert states[-1]["texts"]["clean.run"] == "Run"
    command = repeat(viewer, CLEANED)
    assert all(f"--{name} out-" in command for name in ("start-model", "gains", "exclusions"))
    for key, order in ("ctrl+z", states[-2::-1]), ("ctrl+y", states[1:]):
        for wanted in order:
            viewer.key(key)
            assert pixels_of(viewer.settle()) == pytest.approx(pixels_of(wanted), rel=1e-3)


def test_closing_asks_and_the_project_restores_everything(view, two, repeat, tmp_path):
    viewer = view(shutil.copy(two, tmp_path / "data.uvfits"), f"{FIELD} --niter 60")
    viewer.settle()
    viewer.key("b")
    viewer.drag("plot.Dirty", at(5.5, 25.5), at(40.5, 50.5))
    flag_outer_uv(viewer)
    viewer.settle()
    viewer.click("solve.amplitude")
    viewer.settle(lambda state: state["shown"]["gains"])
    viewer.key("t")
    viewer.drag("plot.Dirty", at(45.5, 5.5), at(55.5, 15.5))
    viewer.choose("colour_map", "grey")
    repeat(viewer, CLEANED)
    before, image = viewer.settle(), fits.getdata(tmp_path / "out-image.fits").copy()

    viewer.key("ctrl+q")
    viewer.settle(lambda state: state["dialog"] == "unsaved")
    viewer.key("Tab", "Tab", "Return")
    assert viewer.settle()["dialog"] == ""
    viewer.key("ctrl+q")
    viewer.settle(lambda state: state["dialog"] == "unsaved")
    viewer.xdotool("key", "Return")
    assert viewer.process.wait(120) == 0
    assert not list(tmp_path.glob("*autosave*"))

    (tmp_path / "moved").mkdir()
    for name in "out.uvsplat", "data.uvfits":
        shutil.move(tmp_path / name, tmp_path / "moved")
    again = view("moved/out.uvsplat", "")
    state = again.settle(lambda state: state["shown"]["data"])
    assert (state["shown"], state["unsaved"]) == (before["shown"], False)
    again.save("Images")
    assert np.array_equal(fits.getdata(tmp_path / "moved/out-image.fits"), image)
    assert again.save("Regions").startswith("Saved moved/out-regions.reg and")


def test_the_copied_command_opens_in_the_viewer(view, two, repeat):
    viewer = view(two, f"{FIELD} --niter 30")
    viewer.settle()
    flag_outer_uv(viewer)
    viewer.settle()
    viewer.click("solve.phase")
    before = viewer.settle(lambda state: state["shown"]["gains"])
    options = repeat(viewer, ["image"]).split(".uvfits' ")[1].replace("--name out", "")
    viewer.close()
    assert pixels_of(view(two, options).settle()) == pixels_of(before)


def test_a_crash_leaves_a_copy_to_recover(view, two, tmp_path):
    viewer = view(two, f"{FIELD} --niter 30")
    viewer.settle()
    flag_outer_uv(viewer)
    before, copy = viewer.settle(), tmp_path / "out-autosave.uvsplat"
    wait_for(lambda: copy.exists() and json.loads(copy.read_text())["work"]["model_is_final"],
             lambda: "no copy of the finished work")
    viewer.close()
    again = view(two)
    again.click("recover")
    recovered = again.settle(lambda state: state["unsaved"])
    assert pixels_of(recovered) == pytest.approx(pixels_of(before), abs=1e-7)
    assert again.save("Project") == "Saved out.uvsplat" and not copy.exists()


def test_a_damaged_project_or_one_without_data_keeps_the_screen(view, two, tmp_path):
    viewer = view(shutil.copy(two, tmp_path / "data.uvfits"), f"{FIELD} --niter 30")
    viewer.save("Project")
    before, text = viewer.settle()["shown"], (tmp_path / "out.uvsplat").read_text()
    faults = [(text[:len(text) // 2], "is damaged"), ("[]", "is damaged"),
              (text.replace('"version":1', '"version":2'), "update uvsplat"),
              (text.replace('"width":64', '"width":8'), "a pixel of the model"),
              (text.replace("inferno", "fire"), "is damaged"),
              (text.replace('"size"', '"sise"'), "is damaged"),
              (text.replace("data.uvfits", "gone.uvfits"), "no longer at"),
              (text.replace("data.uvfits", "out.uvsplat"), "neither a Measurement Set")]
    for damaged, words in faults:
        (tmp_path / "bad.uvsplat").write_text(damaged)
        viewer.key("ctrl+o")
        viewer.type("bad.uvsplat")
        state = viewer.settle(lambda state: state["error"])
        assert words in state["error"] and state["shown"] == before
        viewer.key("Escape")


def chart_counts(viewer):
    """Of the flagged, data, model and residual points."""
    return [int(word) for word in viewer.settle()["texts"]["chart"].split()]


def test_charts_name_their_points_and_flag_them(view, two, repeat, tmp_path):
    spoilt = shutil.copy(two, tmp_path / "spoilt.uvfits")
    with fits.open(spoilt, mode="update") as file:
        groups = file[0].data
        groups.data[groups.par("BASELINE") == 256 * 5 + 21, ..., 3, :, 0] += 8
        names = [name.strip() for name in file["AIPS AN"].data["ANNAME"]]
    viewer = view(spoilt, f"{FIELD} --niter 50")
    assert chart_counts(viewer) == [0, SAMPLES, SAMPLES, 0]
    for series in "Data", "Model", "Residual":
        viewer.click(f"chart.{series}")
    viewer.choose("chart.x", "frequency")
    assert chart_counts(viewer) == [0, 0, 0, SAMPLES]
    viewer.move("plot.chart", (0.857, 0.04))
    assert viewer.settle()["readout"].startswith(f"{names[4]} – {names[20]} at ")
    viewer.key("l")
    viewer.drag("plot.chart", (0.02, 0.01), (0.99, 0.01), (0.99, 0.4), (0.02, 0.4))
    assert viewer.settle()["shown"]["samples"] == SAMPLES - 12
    viewer.click("chart.Data")
    assert chart_counts(viewer)[:2] == [12, SAMPLES - 12]
    viewer.save("Exclusions")
    (_, line) = (tmp_path / "out-exclusions.txt").read_text().splitlines()
    assert line.startswith("baseline 4 20 ") and line.endswith(" 20375000000")
    repeat(viewer, CLEANED)

    viewer.click("chart.next")
    assert chart_counts(viewer)[:2] == [0, 48]
    viewer.click("tab.Flags")
    viewer.click("flags.0")
    assert viewer.settle()["shown"]["samples"] == SAMPLES


def test_a_click_flags_an_antenna(view, two, tmp_path):
    spoilt = shutil.copy(two, tmp_path / "spoilt.uvfits")
    with fits.open(spoilt, mode="update") as file:
        groups = file[0].data
        groups.data[groups.par("BASELINE") == 256 * 5 + 21, ..., 3, :, 0] += 8
        name = file["AIPS AN"].data["ANNAME"][4].strip()
    viewer = view(spoilt)
    viewer.choose("chart.x", "frequency")
    viewer.click("tool.Lasso")
    viewer.settle()
    viewer.click("plot.chart", (0.857, 0.06))
    viewer.click(f"flag.{name}.scan")
    assert viewer.settle()["shown"]["samples"] == SAMPLES - 26 * 4 * 12


def test_a_click_flags_scans_that_look_like_one(view, real_data, tmp_path):
    viewer = view(real_data / "vlba-3c111.uvf", f"{VLBI} --niter 0")
    viewer.choose("chart.x", "time")
    viewer.click("tool.Lasso")
    viewer.settle()
    viewer.click("plot.chart", (0.517, 0.5))
    viewer.click("flag.All antennas.near")
    viewer.save("Exclusions")
    *_, start, end = (tmp_path / "out-exclusions.txt").read_text().split()
    assert float(end) - float(start) == pytest.approx(200, abs=1)


def test_closure_phases_are_those_of_the_file(view, two, tmp_path):
    spoil_uvfits(two, tmp_path / "phases.uvfits")
    groups = fits.getdata(tmp_path / "phases.uvfits")
    values = groups.data[..., :2, 0] + 1j * groups.data[..., :2, 1]
    first = [values[groups.par("BASELINE") == code][0].mean(-1) for code in (258, 515, 259)]
    wanted = np.degrees(np.angle(np.sum(first[0] * first[1] * first[2].conj())))
    viewer = view("phases.uvfits")
    viewer.choose("chart.y", "closure phase")
    assert chart_counts(viewer) == [0, 12, 0, 0]
    viewer.move("plot.chart", (0.06, 0.5 - wanted / 389))
    degrees = viewer.settle()["readout"].split(" degrees")[0].split()[-1]
    assert abs(float(degrees)) == pytest.approx(abs(wanted), abs=0.05)


def test_components_are_placed_dragged_and_fitted(view, two, tmp_path):
    viewer = view(two)
    viewer.settle()
    viewer.click("tool.Place")
    viewer.click("plot.Dirty", at(32.4, 31.7))
    viewer.click("plot.Dirty", at(50, 10))
    viewer.drag("plot.Dirty", at(50, 10), at(30, 30), at(12.4, 44.3))
    viewer.click("components.fit")
    state = viewer.settle(lambda state: state["shown"]["model_jy"] > 0)
    assert state["shown"]["model_jy"] == pytest.approx(1.5, abs=0.005)
    viewer.save("Components")
    rows = [[float(word.rstrip("v")) for word in line.split()[:3]]
            for line in (tmp_path / "out-fit.mod").read_text().splitlines() if line[0] != "!"]
    assert rows[0][:2] == pytest.approx([1, 0], abs=2)
    assert rows[1] == pytest.approx([0.5, 1e3 * np.hypot(20, 12), np.degrees(np.arctan2(20, 12))],
                                    rel=2e-3)


def test_a_typed_value_takes_a_unit_and_a_bad_one_keeps_the_keys(view, two):
    viewer = view(two)
    viewer.settle()
    viewer.move("scale")
    viewer.send(1, "keydown", "ctrl")
    viewer.click("scale")
    viewer.send(1, "keyup", "ctrl")
    viewer.type("2 metres")
    assert viewer.settle()["list_open"]
    viewer.type("500mas")
    viewer.key("ctrl+c")
    state = viewer.settle(lambda state: state["command"])
    assert "--scale 500mas" in state["command"] or "--scale 0.5asec" in state["command"]
    assert state["shown"]["components"] == 0 and state["shown"]["gridder"] == "cpu"


def test_escape_cancels_clean_and_keeps_its_model(view, two):
    viewer = view(two)
    viewer.choose("clean.pace", "1 component")
    viewer.click("clean.sigma", (0, 0.5))
    viewer.click("clean.run")
    viewer.until(lambda state: state["shown"]["components"] > 3)
    viewer.key("Escape")
    halted = viewer.settle()["shown"]
    viewer.click("clean.step")
    assert viewer.settle()["shown"]["components"] - halted["components"] in (0, 1)
    assert halted["components"] < 20000


def rms_of(folder, data):
    subprocess.run([PROGRAM, "image", data, *VLBI.split(), "--name", "true", "--quiet"], cwd=folder,
                   check=True, capture_output=True)
    return fits.getdata(folder / "true-residual.fits").std()


def spoil_3c111(path, spoil):
    """spoil(on) gives each row's factor, where on(names) says which rows have those antennas, and
    on.scan which lie in one scan."""
    with fits.open(path, mode="update", output_verify="ignore") as file:
        groups = file[0].data
        names = np.array(["", *(name.strip() for name in file["AIPS AN"].data["ANNAME"])])
        ends = names[np.array(np.divmod(groups.par("BASELINE").astype(int), 256))]
        days, step = np.unique(groups.par("DATE"), return_inverse=True)
        scans = np.cumsum(np.diff(days, prepend=days[0]) > 5 / 1440)[step]

        def on(*wanted):
            return np.all([(ends == name).any(axis=0) for name in wanted], axis=0)

        on.scan = scans == scans.max() // 2
        factors = spoil(on)
        groups.data[..., :2] *= factors.reshape(-1, *[1] * (groups.data.ndim - 1))
        return factors != 1


def trace_ripple(viewer):
    viewer.click("tool.Ripple")
    viewer.drag("plot.Residual", (0.03, 0.03), (0.97, 0.97))
    texts = viewer.settle()["texts"]
    return [texts[name].split()[:2] for name in sorted(texts) if name.startswith("ripple.")]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("fault, blamed", [
    ("none", []), ("baseline", [["1", "4"]]), ("scan", [["-1", "4"]]),
    ("time", [["-1", "-1"]])])
def test_the_ripple_blames_only_bad_data(view, real_data, tmp_path, fault, blamed):
    path = shutil.copyfile(real_data / "vlba-3c111.uvf", tmp_path / "bad.uvf")
    spoil_3c111(path, {"none": lambda on: np.ones(len(on.scan)),
                       "baseline": lambda on: 1 + 0.3 * on("FD", "LA"),
                       "time": lambda on: 1 - 0.3 * on.scan,
                       "scan": lambda on: 1 - 0.5 * (on("LA") & on.scan)}[fault])
    viewer = view("bad.uvf", VLBI)
    viewer.settle()
    assert trace_ripple(viewer) == blamed
    if fault == "none":
        return
    viewer.click("ripple.0")
    state = viewer.settle()
    assert "ripple.0" not in state["texts"]
    viewer.click("clean.reset")
    viewer.click("clean.run")
    assert viewer.settle()["shown"]["residual_rms"] < 1.3 * rms_of(
        tmp_path, real_data / "vlba-3c111.uvf")


@pytest.mark.filterwarnings("ignore")
def test_3c111_with_lost_phases_and_a_bad_scan_by_mouse(view, real_data, repeat, tmp_path):
    spoil_uvfits(real_data / "vlba-3c111.uvf", tmp_path / "bad.uvf")
    spoil_3c111(tmp_path / "bad.uvf", lambda on: 1 + (on("LA") & on.scan) * np.random.default_rng(
        0).uniform(1, 2, len(on.scan)))
    viewer = view("bad.uvf", VLBI)
    viewer.settle()
    viewer.click("solve.auto")
    viewer.settle(lambda state: state["shown"]["gains"])
    viewer.choose("chart.x", "time")
    for widget in "chart.Residual", "chart.Data", "chart.Model", "tool.Lasso":
        viewer.click(widget)
    viewer.settle()
    # The bad scan stands far above the rest.
    viewer.click("plot.chart", (0.517, 0.4))
    viewer.click("flag.All antennas.near")
    viewer.settle()
    viewer.click("solve.clear")
    viewer.settle(lambda state: not state["shown"]["gains"])
    viewer.click("solve.auto")
    state = viewer.settle(lambda state: state["shown"]["gains"])
    assert int(state["texts"]["gains"]) > 100
    repeat(viewer, CLEANED)
    image = fits.getdata(tmp_path / "out-image.fits").copy()
    assert fits.getdata(tmp_path / "out-residual.fits").std() < 1.5 * rms_of(
        tmp_path, real_data / "vlba-3c111.uvf")
    viewer.save("Project")
    assert viewer.clicks < 20
    viewer.close()
    again = view("out.uvsplat", "")
    again.settle(lambda state: state["shown"]["data"])
    repeat(again, CLEANED)
    assert np.array_equal(fits.getdata(tmp_path / "out-image.fits"), image)


def test_difmaps_model_opens_as_the_model(view, real_data):
    viewer = view(real_data / "vlba-3c111.uvf", f"{VLBI} --niter 0")
    viewer.settle()
    viewer.key("ctrl+o")
    viewer.type(str(real_data / "vlba-3c111.mod"))
    shown = viewer.settle(lambda state: state["shown"]["model_jy"] > 0)["shown"]
    assert shown["model_jy"] == pytest.approx(3.815, abs=0.002) and shown["noise"] < 3e-4
