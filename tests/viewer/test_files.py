import json
import os
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from desktop import PROGRAM
from dropping import drop_file
from PIL import Image


def run(environment, folder, *words):
    return subprocess.run([PROGRAM, *map(str, words)], cwd=folder, env=environment, text=True,
                          capture_output=True, timeout=300)


def copied_command(viewer):
    viewer.key("ctrl+c")
    return viewer.settle(lambda state: state["message"].startswith("Copied"))["command"]


def test_a_bad_file_leaves_the_work_on_screen(view, two, tmp_path):
    (tmp_path / "notes.txt").write_text("not visibilities\n")
    viewer = view(two, "--size 64 --scale 1asec --niter 20")
    before = viewer.settle()["shown"]
    viewer.key("ctrl+o")
    viewer.click("file.notes.txt")
    state = viewer.settle(lambda state: state["error"])
    assert "notes.txt: is neither a Measurement Set nor a UVFITS, FITS-IDI or" in state["error"]
    assert "error" in state["widgets"]
    assert state["shown"] == before
    viewer.click("error.dismiss")
    assert viewer.settle()["error"] == ""

    viewer.key("l")
    viewer.drag("plot.uv", (0.01, 0.01), (0.99, 0.01), (0.99, 0.99), (0.01, 0.99))
    state = viewer.settle()
    assert "no sample is left" in state["error"]
    assert state["shown"] == before
    viewer.key("ctrl+z")
    state = viewer.settle()
    assert (state["error"], state["shown"]) == ("", before)


def test_opening_by_drop_and_by_name(view, desktop, two, tmp_path):
    pixels = np.zeros((40, 60), dtype=np.float32)
    pixels[30, 10] = 7
    pixels[0, 0] = np.nan
    fits.writeto(tmp_path / "plain image.fits", pixels)
    viewer = view(tmp_path / "missing.ms", "--niter 0")
    assert "missing.ms" in viewer.settle()["error"]

    drop_file(desktop, int(viewer.window), tmp_path / "plain image.fits")
    state = viewer.settle(lambda state: state["shown"]["data"] == "plain image.fits")
    assert (state["error"], state["shown"]["peak"]) == ("", 7)
    viewer.move("plot.Restored", (10.5 / 60, 9.5 / 40))
    assert viewer.settle()["readout"].split() == "7 at pixel (10, 30)".split()

    viewer.key("ctrl+o")
    viewer.type(str(two))
    state = viewer.settle(lambda state: state["shown"]["data"] == two.name)
    assert state["shown"]["samples"] == 16848


def write_two_fields(source, target, second_ra=151, in_turn=False):
    """Gives every third row, or the last third of them, to a second field."""
    with fits.open(source) as file:
        old = file[0].data
        values = [old.field(i) for i in range(len(old.parnames))]
        rows = np.arange(len(old))
        values.append(1 + (rows >= 2 * len(old) // 3 if in_turn else rows % 3 == 0))
        groups = fits.GroupsHDU(fits.GroupData(old.data, parnames=[*old.parnames, "SOURCE"],
                                               pardata=values, bitpix=-64))
        groups.header.extend(card for card in file[0].header.cards
                             if card.keyword[:2] in ("CT", "CR", "CD"))
        columns = [("ID. NO.", "1J", [1, 2]), ("SOURCE", "8A", ["a", "b"]),
                   ("RAEPO", "1D", [150, second_ra]), ("DECEPO", "1D", [40, 40]),
                   ("EPOCH", "1D", [2000, 2000])]
        sources = fits.BinTableHDU.from_columns(
            [fits.Column(name, form, array=cells) for name, form, cells in columns], name="AIPS SU")
        fits.HDUList([groups, *file[1:], sources]).writeto(target)


def test_fields_are_read_once(view, two, repeat, tmp_path):
    write_two_fields(two, tmp_path / "fields.uvfits")
    viewer = view("fields.uvfits")
    assert viewer.settle()["shown"]["samples"] == 16848 * 2 // 3
    viewer.choose("field", "1 b")
    state = viewer.settle(lambda state: state["shown"]["field"] == "1")
    assert state["shown"]["samples"] == 16848 // 3
    assert "--field 1" in repeat(viewer, ["dirty"])
    viewer.choose("field", "0 a")
    assert viewer.settle(lambda state: state["shown"]["field"] == "0")["reads"] == 2


def test_the_simulation_can_be_repeated(view, repeat):
    viewer = view("--gridder=raster", "--size 64 --scale 0.4asec --niter 0")
    assert repeat(viewer, ["dirty"]).startswith("uvsplat simulate")
    viewer.process.send_signal(signal.SIGINT)
    assert viewer.process.wait(120) == 130
    viewer.log.write_text(viewer.log.read_text().replace("uvsplat: error: interrupted\n", ""))


def test_an_image_in_an_extension(desktop, tmp_path):
    fits.HDUList([fits.PrimaryHDU(), fits.ImageHDU(np.eye(24))]).writeto(tmp_path / "late.fits")
    dumping = {**desktop.environment, "UVSPLAT_VIEW_STATE": "state.json"}
    result = run(dumping, tmp_path, "view", "late.fits", "--screenshot", "shot.png")
    assert (result.returncode, result.stderr) == (0, "")
    assert json.loads((tmp_path / "state.json").read_text())["shown"]["width"] == 24


def test_it_takes_every_option_of_image(tmp_path):
    image, view = (set(re.findall(r"^ +(?:-\w, ?)?(--[a-z-]+)",
                                  run(os.environ, tmp_path, command, "--help").stdout, re.M))
                   for command in ("image", "view"))
    assert len(image) > 60 and image - view == {"--mpi"}


def test_a_mosaic_is_that_of_the_command(view, two, repeat, tmp_path):
    write_two_fields(two, tmp_path / "fields.uvfits", second_ra=150.01, in_turn=True)
    viewer = view("fields.uvfits", "--size 256 --scale 1.4asec --niter 20 --gridder cpu")
    shown = viewer.settle(lambda state: state["shown"]["field"] == "all")["shown"]
    assert shown["samples"] == 16848
    assert "--field all" in repeat(viewer, ["dirty", "image", "beam"])
    image, beam = (fits.getdata(tmp_path / f"out-{kind}.fits") for kind in ("image", "beam"))
    assert (beam < 0.1).mean() > 0.4
    inside = image[beam >= 0.1]
    assert shown["noise"] == pytest.approx(1.4826 * np.median(abs(inside - np.median(inside))),
                                           rel=0.05)

    # Without the second field, the command alone would choose another centre.
    viewer.click("time", (0.6, 0.5))
    assert viewer.settle()["shown"]["samples"] < 16848 * 2 // 3
    assert "--shift" in repeat(viewer, [])
    saved, again = (fits.open(tmp_path / f"{name}-dirty.fits")[0] for name in ("out", "again"))
    assert saved.header["CRVAL1"] == pytest.approx(again.header["CRVAL1"], abs=1e-9)
    assert np.abs(saved.data - again.data).max() < 1e-3 * saved.data.max()


def test_each_field_keeps_its_mask_and_all_keep_the_flags(view, desktop, two, tmp_path):
    write_two_fields(two, tmp_path / "fields.uvfits")
    (tmp_path / "corner.reg").write_text("image\ncircle(8,8,5)\n")
    (tmp_path / "bad.txt").write_text("uvsplat exclusions 1\nbaseline 0 2\nbaseline 0 1\n")
    words = "--field 0 --size 64 --scale 1asec --gridder cpu --exclusions bad.txt --niter 20"
    made = run(desktop.environment, tmp_path, "image", "fields.uvfits", "--name", "out",
               *words.split())
    assert made.returncode == 0, made.stderr
    viewer = view("fields.uvfits", words + " --continue --fits-mask corner.reg")
    first = viewer.settle()["shown"]
    viewer.choose("field", "1 b")
    other = viewer.settle(lambda state: state["shown"]["field"] == "1")
    assert "--continue" in other["message"]
    assert other["shown"]["samples"] == 16848 // 3 - 12 * 4
    assert "mask" not in copied_command(viewer)

    viewer.choose("field", "0 a")
    assert viewer.settle(lambda state: state["shown"]["field"] == "0")["shown"]["samples"] == (
        first["samples"]) == 16848 * 2 // 3 - 12 * 4
    assert "--fits-mask" in copied_command(viewer)


def test_saving_says_what_it_removes(view, two, repeat):
    viewer = view(two, "--size 64 --scale 1asec --gridder cpu --niter 20")
    repeat(viewer, ["model"])
    viewer.key("x")
    viewer.settle()
    viewer.key("ctrl+s")
    viewer.click("save.Images")
    assert "out-model.fits" in viewer.settle(lambda state: "Removed" in state["message"])["message"]


def test_a_screenshot_comes_with_the_outputs_that_options_ask_for(desktop, two, tmp_path):
    words = ["view", two, "--size", 64, "--scale", "1asec", "--gridder", "cpu", "--name", "out"]
    result = run(desktop.environment, tmp_path, *words, "--dry-run")
    assert (result.returncode, "64" in result.stdout, os.listdir(tmp_path)) == (0, True, [])

    words += ["--screenshot", "shot.png", "--report", "report.json"]
    assert run(desktop.environment, tmp_path, *words, "--verify").returncode == 0
    assert sorted(os.listdir(tmp_path)) == ["report.json", "shot.png"]
    assert json.loads((tmp_path / "report.json").read_text())["verify"]["error"] < 1e-4

    result = run(desktop.environment, tmp_path, *words, "--save-source-list", "--no-dirty")
    assert result.returncode == 0, result.stderr
    sources = (tmp_path / "out-sources.txt").read_text().splitlines()[1:]
    assert sum(float(line.split(",")[4]) for line in sources) == pytest.approx(1.5, abs=0.02)
    assert not (tmp_path / "out-dirty.fits").exists()
    result = run(desktop.environment, tmp_path, *words, "--memory", "20MB")
    assert (result.returncode, "--memory" in result.stderr) == (4, True)


def test_a_device_that_is_short_of_memory_or_cannot_draw(desktop, two, tmp_path):
    layer = {**desktop.environment, "UVSPLAT_VIEW_STATE": "state.json",
             "VK_ADD_LAYER_PATH": str(Path(PROGRAM).parent / "faulty/vulkan/explicit_layer.d"),
             "VK_INSTANCE_LAYERS": "VK_LAYER_UVSPLAT_faulty"}
    words = ["view", two, "--size", 1536, "--scale", "2asec", "--niter", 0, "--window-size", 900,
             600, "--screenshot", "shot.png"]
    # That holds an image, but not a grid.
    short = {**layer, "MAX_ALLOCATION": str(17 << 20)}
    result = run(short, tmp_path, *words, "--device", 0)
    assert result.returncode == 0, result.stderr
    state = json.loads((tmp_path / "state.json").read_text())
    assert state["shown"]["gridder"] == "cpu" and "finishing on the CPU" in state["message"]
    result = run(short, tmp_path, *words, "--gridder", "raster")
    assert (result.returncode, "out of memory" in result.stderr) == (4, True)
    result = run({**layer, "POSE": "compute"}, tmp_path, *words)
    assert (result.returncode, "no graphics queue" in result.stderr) == (4, True)


def test_screenshot(desktop, two, tmp_path):
    words = ["view", "--size", 64, "--scale", "1asec", "--window-size", 900, 600, "--screenshot"]
    dumping = {**desktop.environment, "UVSPLAT_VIEW_STATE": "state.json"}
    assert run(dumping, tmp_path, *words, "shot.png", two).returncode == 0
    state = json.loads((tmp_path / "state.json").read_text())
    assert state["shown"]["stop"] == "noise_threshold"
    shot = Image.open(tmp_path / "shot.png")
    assert shot.size == (900, 600)
    sky = np.asarray(shot.crop(state["widgets"]["plot.Restored"]).convert("L"))
    assert np.median(sky) < 40 and sky[len(sky) // 2 - 1, len(sky) // 2 + 1] > 230

    result = run(desktop.environment, tmp_path, *words, "none.png", "missing.ms")
    assert (result.returncode, "missing.ms" in result.stderr) == (3, True)
    assert run(desktop.environment, tmp_path, *words, two, two).returncode == 2
    assert sorted(os.listdir(tmp_path)) == ["shot.png", "state.json"]


@pytest.mark.parametrize("words, code, cause", [
    ([], 4, "uvsplat image"), (["--window-size", 10, 10], 2, "320 x 240"),
    (["--ui-scale", 9], 2, "0.5 to 4"), (["--gridder", "magic"], 2, "raster")])
def test_refusals_without_a_display(tmp_path, words, code, cause):
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    result = run(environment, tmp_path, "view", *words)
    assert (result.returncode, result.stderr.count("error:")) == (code, 1)
    assert cause in result.stderr


def test_planes_are_shown_saved_and_opened_as_a_cube(view, repeat, two, tmp_path):
    viewer = view(two, "--size 64 --scale 1asec --niter 30 --gridder cpu --channels-out 2 "
                       "--join-channels --cube --circular-beam")
    assert "MFS" in viewer.settle()["texts"]["plane"]

    viewer.choose("planes.products", "XX,YY")
    before = viewer.settle(lambda state: state["shown"]["planes"] == 6)
    viewer.click("product.YY")
    viewer.click("plane", (0.99, 0.5))
    viewer.key("bracketleft")
    state = viewer.settle(lambda state: "channel 0" in state["texts"]["plane"])
    assert state["texts"]["plane"].split() == "YY · channel 0 · 19.75 GHz".split()
    assert (state["plans"], state["reads"]) == (before["plans"], 2)
    repeat(viewer, ["psf", "dirty", "image", "MFS-YY-model"])

    viewer.key("ctrl+o")
    viewer.type(str(tmp_path / "out-image.fits"))
    viewer.click("unsaved.discard")
    viewer.settle(lambda state: state["shown"]["planes"] == 4)
    viewer.click("product.YY")
    cube = viewer.settle(lambda state: state["texts"]["plane"].startswith("YY"))
    assert cube["shown"]["beam_rad"] == pytest.approx(state["shown"]["beam_rad"], rel=1e-6)
    assert cube["shown"]["peak"] == state["shown"]["peak"]


def test_kspace_is_shown_beside_the_slices_of_its_image(view, tmp_path):
    image = np.zeros((8, 6, 4))
    image[5, 2] = [1, 2, 3, 4]
    np.save(tmp_path / "k.npy", np.fft.fftshift(np.fft.fftn(np.fft.ifftshift(image))) / image.size)
    np.save(tmp_path / "t.npy", np.moveaxis(np.mgrid[-4.:4, -3:3, -2:2], 0, -1))
    viewer = view("k.npy", "--trajectory t.npy --gridder cpu")
    first = viewer.settle()
    assert "plot.kspace" in first["widgets"]
    assert [first["shown"][key] for key in ("points", "planes", "width")] == [192, 4, 8]
    assert first["shown"]["peak"] == pytest.approx(3, abs=1e-3)
    viewer.key("bracketleft", "bracketleft")
    lowest = viewer.settle(lambda state: state["texts"]["plane"] == "slice 0")
    assert lowest["shown"]["peak"] == pytest.approx(1, abs=1e-3)
