"""An image's frequency is that of its samples, and channels are told apart by their widths."""

import shutil
import subprocess

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from casacore.tables import table

from conftest import run
from reference import C, pixels

GRID = "--size 64 --scale 3asec --gridder cpu -j 1"
DIRTY = f"{GRID} --weight natural --niter 0"
HZ = 1e9 + 1e8 * np.arange(8)
CENTRE = (32, 32)


@pytest.fixture(scope="module")
def blank_set(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frequencies")
    run(folder, *"simulate a.ms --array y27-d --sky point --times 4 --duration 6h --channels 8"
        " --noise 0 --feeds linear".split())
    return folder / "a.ms"


@pytest.fixture
def make_set(uvsplat, blank_set):
    """A source at the centre with this spectrum. `flagged` indexes rows, channels and hands."""
    def make(name="a.ms", hz=HZ, flux=np.ones(8), flagged=(), width=None, weights=1):
        shutil.copytree(blank_set, name)
        with table(f"{name}/SPECTRAL_WINDOW", readonly=False, ack=False) as window:
            window.putcell("CHAN_FREQ", 0, hz)
            window.putcell("CHAN_WIDTH", 0, np.full(8, hz[1] - hz[0] if width is None else width))
        with table(name, readonly=False, ack=False) as main:
            flags = np.zeros_like(main.getcol("FLAG"))
            for where in flagged:
                flags[where] = True
            main.putcol("FLAG", flags)
            main.putcol("DATA", 0j * flags + np.outer(flux, [1, 0, 0, 1]))
            main.putcol("WEIGHT_SPECTRUM", np.ones(flags.shape) * weights)
        return name
    return make


def cards(path, *keys):
    return [fits.getval(path, key) for key in keys]


def test_a_flagged_half_is_labelled_as_if_it_were_not_selected(uvsplat, make_set):
    report = uvsplat.image(make_set(flagged=[np.s_[:, :4]]), DIRTY)
    assert cards("out-dirty.fits", "CRVAL3", "CDELT3", "FREQLO", "FREQHI") == [
        1.55e9, 4e8, 0.95e9, 1.75e9]
    assert report["planes"][0]["frequency_hz"] == 1.55e9


@pytest.mark.parametrize("seed", range(2))
def test_each_plane_has_the_mean_frequency_of_its_kept_samples(uvsplat, make_set, blank_set, seed):
    random = np.random.default_rng(seed)
    with table(str(blank_set), ack=False) as main:
        uv_m = np.hypot(*main.getcol("UVW").T[:2])
    flags = random.random((len(uv_m), 8, 4)) < random.random((8, 4))
    weights = random.integers(1, 9, (len(uv_m), 8))
    uvsplat.image(make_set(flagged=[flags], weights=weights[..., None]),
                  f"{DIRTY} --pol XX,YY --channels-out 2 --intervals-out 2 --maxuv-l 2000")
    for name, hand in ("XX", 0), ("YY", 3):
        kept = weights * ~flags[..., hand] * (np.outer(uv_m, HZ / C) < 2000)
        for interval, part in enumerate(np.split(kept, 2)):
            for channel, band in ("0000", np.s_[:4]), ("0001", np.s_[4:]), ("MFS", np.s_[:]):
                assert fits.getval(f"out-t000{interval}-{channel}-{name}-dirty.fits", "CRVAL3") == (
                    pytest.approx(np.average(HZ[band], weights=part.sum(axis=0)[band]), abs=0.01))


@pytest.mark.parametrize("options", ["--weight uniform", "--taper-gaussian 300asec",
                                     "--compress --channels-out 2"])
def test_a_sloping_spectrum_is_seen_at_the_images_frequency(uvsplat, make_set, options):
    report = uvsplat.image(make_set(flux=HZ / 1e9, flagged=[np.s_[:, 1]]),
                           f"{GRID} --niter 0 {options}")
    for plane in report["planes"]:
        assert pixels(plane["file"])[CENTRE] == pytest.approx(
            fits.getval(plane["file"], "CRVAL3") / 1e9, rel=1e-4)


@pytest.mark.parametrize("options, image", [
    ("--nterms 2", "out-tt0-image.fits"),
    ("--channels-out 4 --join-channels --fit-spectral-pol 2", "out-MFS-image.fits"),
    ("--channels-out 4 --join-channels --fit-spectral-pol 2 --compress", "out-MFS-image.fits")])
def test_spectra_are_expanded_about_the_samples(uvsplat, make_set, options, image):
    data = make_set(flux=(HZ / 1.55e9)**-0.8, flagged=[np.s_[:, :4]])
    uvsplat.image(data, f"{GRID} --weight natural --threshold 0.1mJy --save-source-list {options}")
    assert fits.getval(image, "CRVAL3") == 1.55e9
    assert pixels(image)[CENTRE] == pytest.approx(1, abs=0.01)
    sources = [line.split(",") for line in open("out-sources.txt")][1:]
    assert {float(source[7]) for source in sources} == {1.55e9}
    assert sum(float(source[5].strip("[]")) for source in sources) == pytest.approx(-0.8, abs=0.02)
    if "nterms" in options:
        assert pixels("out-alpha.fits")[CENTRE] == pytest.approx(-0.8, abs=0.02)


def test_taylor_terms_are_continued_about_another_frequency(uvsplat, make_set):
    options = f"{GRID} --weight natural --nterms 3 --threshold 10uJy"
    flux = 3 - HZ / 1e9 + 0.2 * (HZ / 1e9)**2
    uvsplat.image(make_set(flux=flux), options)
    uvsplat.image(make_set("b.ms", flux=flux, flagged=[np.s_[:, :4]]),
                  f"{options} --continue --niter 0")
    assert fits.getval("out-tt2-model.fits", "CRVAL3") == 1.55e9
    assert [pixels(f"out-tt{term}-model.fits").sum() for term in range(3)] == pytest.approx(
        [3 - 1.55 + 0.2 * 1.55**2, -1.55 + 0.4 * 1.55**2, 0.2 * 1.55**2], abs=0.01)
    assert np.abs(pixels("out-tt0-residual.fits")).max() < 1e-3


@pytest.mark.skipif(not shutil.which("wsclean"), reason="wsclean is not installed")
def test_wsclean_keeps_its_labels(uvsplat, make_set):
    words = "-size 64 64 -scale 3asec -channels-out 2 -j 1".split()
    data = make_set(flagged=[np.s_[:, :3]])
    uvsplat("wsclean", *words, "-gridder", "cpu", "-name", "ours", data)
    subprocess.run(["env", "OPENBLAS_NUM_THREADS=1", "wsclean", *words, "-name", "theirs", data],
                   check=True, capture_output=True)
    for part in ("0000", "0001", "MFS"):
        assert cards(f"ours-{part}-dirty.fits", "CRVAL3", "CDELT3") == pytest.approx(
            cards(f"theirs-{part}-dirty.fits", "CRVAL3", "CDELT3"), rel=1e-12)


@pytest.mark.parametrize("step, width, offsets, channels", [
    (1e6, None, [0, 1, -1], 8), (1e3, None, [0, 1], 8), (-1e6, None, [0, 1], 8),
    (1e6, 0, [0, 1], 8), (1e6, None, [0, 5e5], 16), (2, None, [0, 1], 16),
    (1, 1e6, [0], 8), (1e6, None, [0, 8e3, 16e3, 24e3], 16)])
def test_channels_are_one_within_a_share_of_their_width(uvsplat, make_set, step, width, offsets,
                                                        channels):
    sets = [make_set(f"day{offset}.ms", 1.4e9 + offset + step * np.arange(8), width=width)
            for offset in offsets]
    log = uvsplat("image", *sets, *DIRTY.split(), "--frame", "data", "--channels-out", 99,
                  code=3).stderr
    assert f"the {channels} selected channels" in log


def test_a_range_takes_the_same_channels_from_days_a_hertz_apart(uvsplat, make_set):
    sets = [make_set(f"{day}.ms", HZ + day, np.arange(8.0)) for day in range(2)]
    uvsplat("image", *sets, *f"{DIRTY} --name a --channel-range 3 6 --channels-out 3".split())
    assert [pixels(f"a-000{i}-dirty.fits")[CENTRE] for i in range(3)] == pytest.approx(
        [3, 4, 5], rel=1e-4)
    log = uvsplat("image", *sets, *f"{GRID} --channel-range 3 4 --nterms 2".split(), code=3).stderr
    assert "there are 1" in log


GAP = np.r_[HZ[:4], HZ[4:] + 5e8]


@pytest.mark.parametrize("hz, flagged, planes, axis, expected", [
    (HZ, [], 4, "FREQ", HZ[::2] + 5e7),
    (HZ, [np.s_[:, :2], np.s_[:, 4:6]], 4, "FREQ", HZ[::2] + 5e7),
    (HZ, [np.s_[:, ::2], np.s_[:, 7]], 4, "FREQ", HZ[1::2]),
    (HZ, [np.s_[:, 2]], 4, "FREQ-TAB", [1.05e9, 1.3e9, 1.45e9, 1.65e9]),
    (HZ, [], 5, "FREQ-TAB", [1e9, 1.15e9, 1.3e9, 1.45e9, 1.65e9]),
    (HZ, [np.s_[:, :4]], 1, "FREQ", [1.55e9]),
    (GAP, [np.s_[:, 4]], 8, "FREQ-TAB", GAP)])
def test_a_cubes_axis_gives_each_planes_frequency(uvsplat, make_set, hz, flagged, planes, axis,
                                                  expected):
    uvsplat.image(make_set(hz=hz, flagged=flagged),
                  f"{GRID} --weight natural --niter 1 --pol IV --cube --channels-out {planes}")
    edges = 8 * np.arange(planes + 1) // planes
    for kind in ("psf", "model", "image"):
        subprocess.run(["fitsverify", "-q", f"out-{kind}.fits"], check=True)
        with fits.open(f"out-{kind}.fits") as cube:
            assert cube[0].header["CTYPE3"] == axis
            world = WCS(cube[0].header, cube).wcs_pix2world(0, 0, np.arange(planes), 0, 0)
            channels = cube["CHANNELS"].data
            assert world[2] == pytest.approx(expected)
            assert channels["FREQ"] == pytest.approx(expected)
            assert channels["FREQLO"] == pytest.approx(hz[edges[:-1]] - 5e7)
            assert channels["FREQHI"] == pytest.approx(hz[edges[1:] - 1] + 5e7)


def test_an_uneven_cube_of_two_days_is_continued_and_predicted(uvsplat, make_set):
    flux = np.arange(1.0, 9)
    sets = [make_set(f"{day}.ms", GAP + day, flux, width=1e8) for day in range(2)]
    options = f"{GRID} --name a --cube --channels-out 8 --gain 0.5 --niter 1"
    words = ["image", *sets, *options.split()]
    uvsplat(*words)
    uvsplat(*words, "--continue", "--update-model-required")
    assert fits.getval("a-model.fits", "CTYPE3") == "FREQ-TAB"
    for name in sets:
        with table(name, ack=False) as main:
            assert np.abs(main.getcol("MODEL_DATA")[..., 0] / flux - 0.75).max() < 1e-3


def test_a_cube_seen_through_a_beam_says_so(uvsplat, make_set):
    uvsplat.image(make_set(), f"{DIRTY} --cube --channels-out 2 --primary-beam airy")
    assert fits.getval("out-dirty.fits", "APPARENT")
    assert fits.getval("out-beam.fits", "BTYPE") == "Beam"
