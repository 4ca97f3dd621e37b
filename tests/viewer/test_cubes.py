"""Cubes, regions, polarisation and figures."""

import subprocess

import numpy as np
import pytest
from astropy.io import fits
from desktop import PROGRAM
from PIL import Image

CUBE = ("--size 64 --scale 15asec --velocity-range -60km/s 140km/s --velocity-width 10km/s"
        " --subtract-continuum 1")


def at(x, y):
    return (x + 0.5) / 64, (63.5 - y) / 64


def run(folder, *words, **settings):
    return subprocess.run(list(map(str, words)), cwd=folder, check=True, capture_output=True,
                          text=True, **settings).stdout


@pytest.fixture(scope="module")
def disc(tmp_path_factory):
    folder = tmp_path_factory.mktemp("disc")
    run(folder, PROGRAM, *"simulate disc.ms --preset disc --times 16".split())
    run(folder, PROGRAM, *f"image disc.ms {CUBE} --moments".split())
    return folder


def flux_spectrum(path, rows, columns):
    with fits.open(path) as cube:
        beams = cube["BEAMS"].data
        pixels = np.pi / (4 * np.log(2)) * beams["BMAJ"] * beams["BMIN"] / 15**2
        return cube[0].data[0, :, rows, columns].sum(axis=(1, 2), dtype=float) / pixels


def test_a_regions_spectrum_is_that_of_the_saved_cube(view, disc, tmp_path):
    viewer = view(disc / "disc.ms", CUBE)
    assert "40.0 km/s" in viewer.settle()["texts"]["plane"]
    viewer.move("plot.Restored", at(30, 34))
    assert viewer.settle()["texts"]["spectrum"] == "Pixel (30, 34)"
    viewer.key("t")
    viewer.drag("plot.Restored", at(9.5, 19.5), at(29.5, 39.5))
    viewer.drag("plot.Restored", at(20, 30), at(25, 30), at(30, 32))
    viewer.drag("plot.Restored", at(39.5, 41.5), at(42, 42), at(45.5, 43.5))
    assert viewer.settle()["texts"]["spectrum"] == f"Region of {26 * 22} pixels"
    for what in "Images", "Spectrum", "Regions", "PDF":
        viewer.save(what)
    velocities, fluxes = np.loadtxt(tmp_path / "out-spectrum.txt").T
    wanted = flux_spectrum(tmp_path / "out-image.fits", slice(22, 44), slice(20, 46))
    scale = 1e-3 if "(mJy)" in (tmp_path / "out-spectrum.txt").read_text() else 1
    assert velocities == pytest.approx(np.arange(-60, 141, 10), abs=1e-6)
    assert scale * fluxes == pytest.approx(wanted, rel=1e-5, abs=1e-7) and wanted.max() > 0.1
    words = run(tmp_path, "pdftotext", "out-figure.pdf", "-")
    assert all(label in words for label in ("40.0 km/s", "Radio velocity (LSRK", "Jy/beam"))

    viewer.key("ctrl+s", "Return")
    viewer.settle(lambda state: state["message"] == "Saved out.uvsplat")
    run(tmp_path, PROGRAM, *"view out.uvsplat --figure again.pdf".split(),
        env=viewer.desktop.environment)
    assert "Radio velocity (LSRK" in run(tmp_path, "pdftotext", "again.pdf", "-")

    # The region file masks those same pixels.
    run(tmp_path, PROGRAM, "image", disc / "disc.ms", *CUBE.split()[:4], "--name", "masked",
        *"--fits-mask out-regions.reg --niter 5000 --threshold 1e-9".split())
    rows, columns = np.nonzero(fits.getdata(tmp_path / "masked-model.fits")[0, 0])
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (22, 43, 20, 45)


@pytest.mark.parametrize("source", ["disc.ms", "disc-image.fits"])
def test_moments_are_the_commands_and_a_scale_can_be_locked(view, disc, source):
    viewer = view(disc / source, CUBE if source == "disc.ms" else "")
    viewer.settle()
    viewer.click("plane", (0.5, 0.5))
    viewer.click("lock")
    first = viewer.settle()
    viewer.key("bracketright", "bracketright")
    later = viewer.settle(lambda state: "60.0 km/s" in state["texts"]["plane"])
    assert later["shown"]["peak"] != first["shown"]["peak"] and later["shown"]["beam_rad"] > 0
    assert later["texts"]["limits.Restored"] == first["texts"]["limits.Restored"]
    for name, tolerance in ("moment 0", 0.01), ("moment 1", 0.05), ("peak", 0.01):
        viewer.choose("moment", name)
        wanted = np.nanmax(fits.getdata(disc / f"disc-{name.replace(' ', '')}.fits"))
        assert viewer.settle()["shown"]["peak"] == pytest.approx(wanted, rel=tolerance)


def test_closing_a_cube_offers_to_save_its_regions(view, disc, tmp_path):
    viewer = view(disc / "disc-image.fits", "")
    assert "40.0 km/s" in viewer.settle()["texts"]["plane"]
    viewer.key("t")
    viewer.drag("plot.Restored", (0.3, 0.3), (0.6, 0.6))
    viewer.key("ctrl+q")
    viewer.settle(lambda state: state["dialog"] == "unsaved")
    viewer.xdotool("key", "Return")
    assert viewer.process.wait(120) == 0 and (tmp_path / "out-regions.reg").exists()


def picture_of(folder, name):
    return np.asarray(Image.open(folder / name).convert("RGB"), dtype=int)


def test_a_figure_has_the_screens_zoom_colours_and_limits(view, desktop, two, tmp_path):
    viewer = view(two, "--size 64 --scale 1asec --niter 200 --weight natural")
    viewer.settle()
    viewer.key("2", "i", "a")
    viewer.choose("colour_map", "grey")
    viewer.choose("stretch", "linear")
    for end, text in ("low", "0"), ("high", "1000 mJy"):
        viewer.click(f"limits.{end}")
        viewer.type(text)
    viewer.move("plot.Restored", at(12, 44))
    viewer.xdotool("click", "--repeat", 8, "--delay", 1, 4)
    state = viewer.settle()
    assert state["texts"]["limits.Restored"] == "0 1" and "Jy/beam" in state["texts"][
        "caption.Restored"]
    for what in "PNG", "SVG", "Project":
        viewer.save(what)
    figure = picture_of(tmp_path, "out-figure.png")
    # Only the source of 0.5 Jy is in view, as mid grey on white.
    left = np.flatnonzero((figure[..., 0] < 100).mean(axis=0) > 0.5)[0]
    top, *_, bottom = np.flatnonzero((figure[..., 0] < 100).mean(axis=1) > 0.5)
    sky = figure[top + 10:(top + bottom) // 2, left + 10:left + 690, 0]
    assert np.median(sky) > 240 and sky.min() == pytest.approx(128, abs=8)
    assert (tmp_path / "out-figure.svg").read_text().count("<path") > 20

    run(tmp_path, PROGRAM, *"view out.uvsplat --figure again.pdf".split(), env=desktop.environment)
    assert "Right ascension (J2000)" in run(tmp_path, "pdftotext", "again.pdf", "-")
    assert "DejaVu" in run(tmp_path, "pdffonts", "again.pdf")
    refused = subprocess.run([PROGRAM, "view", "--figure", "a.jpg"], capture_output=True, text=True)
    assert refused.returncode == 2 and ".pdf, .svg or .png" in refused.stderr


def test_vectors_and_pinned_contours_reach_the_figure(view, tmp_path):
    # The electric vector lies 45° east of north.
    (tmp_path / "sky.txt").write_text("east north flux u\n0asec 0asec 1 0.3\n")
    run(tmp_path, PROGRAM, *"simulate p.uvfits --sky sky.txt --array y27-d --frequency 20GHz"
        " --channels 1 --times 8 --noise 0.5 --feeds linear".split())
    viewer = view("p.uvfits", "--size 32 --scale 0.5asec --pol IQU")
    viewer.settle()
    viewer.key("2")
    viewer.choose("colour_map", "grey")
    viewer.click("limits.high")
    viewer.type("1e9")
    viewer.choose("stretch", "linear")
    viewer.click("vectors")
    assert int(viewer.settle()["texts"]["vectors"]) > 10
    viewer.save("PNG")
    lines = picture_of(tmp_path, "out-figure.png")[250:600, 340:690, 0] > 128
    assert (lines[3:, 3:] & lines[:-3, :-3]).sum() > 3 * (lines[3:, :-3] & lines[:-3, 3:]).sum()

    def cyan():
        viewer.save("PNG")
        red, _, blue = np.moveaxis(picture_of(tmp_path, "out-figure.png"), -1, 0)
        return (blue > red + 80).sum()

    viewer.click("vectors")
    assert cyan() == 0
    viewer.click("pin")
    viewer.click("product.Q")
    assert cyan() > 500
