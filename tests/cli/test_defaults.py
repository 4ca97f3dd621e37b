"""With no options, the field holds the sources and CLEAN adds only what the data support."""

import numpy as np
import pytest
from astropy.io import fits
from scipy.special import j1

import reference
from conftest import needs_real_data
from gains import Rows, noise_like

ARCSEC = np.radians(1 / 3600)
FIELD = "--size 128 --scale 3asec --weight natural"


def observe(uvsplat, sky, options):
    (uvsplat.folder / "sky.txt").write_text(sky)
    uvsplat(*f"simulate a.ms --sky sky.txt {options}".split())
    return Rows("a.ms")


def one_point(uvsplat, flux=0.01, channels=32):
    return observe(uvsplat, f"east north flux\n0asec 0asec {flux}\n", "--array y27-d --times 30"
                   f" --frequency 5GHz --bandwidth 32MHz --channels {channels} --noise 0.1")


def test_the_field_grows_to_hold_a_far_source(uvsplat):
    observe(uvsplat, "east north flux\n0asec 0asec 0.01\n-190asec 90asec 1\n", "--array y27-a"
            " --times 30 --channels 4 --frequency 1.4GHz --bandwidth 4MHz --noise 0.01")
    report = uvsplat.image("a.ms", "")
    assert 380 < report["image"]["width"] * report["image"]["scale_arcsec"] < 600
    assert report["clean"]["model_flux_jy"] == pytest.approx(1.01, abs=0.05)
    assert f"--size {report['image']['width']}" in uvsplat("info", "a.ms").stdout
    assert uvsplat.image("a.ms", "--size 64 --niter 0")["image"]["width"] == 64


@pytest.mark.parametrize("smoothing", [[1], [0.25, 0.5, 0.25], [0.25] * 4])
def test_the_noise_is_known_after_smoothing(uvsplat, smoothing):
    rows = one_point(uvsplat)
    rows.save("a.ms", sum(share * np.roll(rows.data, i, 1) for i, share in enumerate(smoothing)))
    report = uvsplat.image("a.ms", FIELD)
    true = 0.1 / np.sqrt(rows.data.size)
    assert report["limit"]["cause"] == "thermal_noise"
    assert report["limit"]["thermal_noise_jy"] == pytest.approx(true, rel=0.12)
    assert report["clean"]["residual_rms_jy"] == pytest.approx(true, rel=0.12)
    assert report["clean"]["model_flux_jy"] == pytest.approx(0.01, rel=0.1)


@pytest.mark.parametrize("gridder", ["cpu", "raster"])
def test_noise_gets_no_components(uvsplat, gridder):
    rows = one_point(uvsplat, channels=2)
    for seed in range(3):
        rows.save("a.ms", noise_like(rows.data, 0.1, seed))
        assert uvsplat.image("a.ms", f"{FIELD} --gridder {gridder}")["clean"]["components"] == 0


def test_extended_emission_gets_scales_and_its_flux(uvsplat):
    rows = one_point(uvsplat, channels=2)
    uv = np.hypot(*rows.uvw[:, :2].T)[:, None, None] * rows.frequencies[:, None] / reference.C
    rows.save("a.ms", rows.data + 2 * np.exp(-(np.pi * 70 * ARCSEC * uv)**2 / (4 * np.log(2))))
    result = uvsplat(*f"image a.ms {FIELD} --name out".split())
    assert "several sizes" in result.stderr
    assert reference.pixels("out-model.fits").sum() == pytest.approx(2.01, rel=0.05)
    assert "Thermal noise" in result.stdout


def test_the_limit_tells_calibration_from_sky_outside_the_image(uvsplat):
    rows = one_point(uvsplat, flux=5, channels=2)
    rows.corrupt("bad.ms", rows.random_gains(phase=0.2))
    assert "--selfcal auto" in uvsplat("image", "bad.ms", *FIELD.split()).stdout
    turns = rows.uvw[:, :1] * rows.frequencies / reference.C * 600 * ARCSEC
    rows.save("far.ms", rows.data + np.exp(2j * np.pi * turns)[..., None])
    assert uvsplat.image("far.ms", FIELD)["limit"]["cause"] == "coverage"
    assert uvsplat.image("a.ms", f"{FIELD} --niter 5")["limit"]["cause"] == "cleaning"


@pytest.mark.parametrize("channels, phase", [(1, 0.3), (8, 0.3), (1, 10), (8, 10)])
def test_quick_gains_do_not_pass_for_thermal_noise(uvsplat, channels, phase):
    rows = observe(uvsplat, "east north flux\n0asec 0asec 1\n100asec 60asec 1\n", "--array y27-d"
                   f" --times 20 --frequency 5GHz --bandwidth 2GHz --channels {channels}")
    rows.corrupt("a.ms", rows.random_gains(phase))
    assert uvsplat.image("a.ms", FIELD)["limit"]["cause"] == "calibration"


def test_the_index_is_the_sources_own_and_within_its_error(uvsplat):
    rows = observe(uvsplat, "east north flux\n0asec 0asec 1\n", "--array y27-d --times 24"
                   " --channels 16 --frequency 1.5GHz --bandwidth 400MHz --noise 0.01")
    ring = [(int(100 * np.cos(a)), int(100 * np.sin(a))) for a in np.arange(20) * np.pi / 10 + 0.2]
    sky = 0
    for east, north in np.array(ring) * 10 * ARCSEC:
        x = np.pi * 25 * np.hypot(east, north) * rows.frequencies / reference.C
        metres = rows.uvw @ (east, north, np.sqrt(1 - east**2 - north**2) - 1)
        sky = sky + (rows.frequencies / 1.5e9)**-0.7 * (2 * j1(x) / x)**2 * np.exp(
            2j * np.pi * metres[:, None] * rows.frequencies / reference.C)
    rows.save("a.ms", sky[..., None] + noise_like(rows.data, 4))
    uvsplat.image("a.ms", "--size 300 --scale 10asec --nterms 2 --primary-beam airy")
    index, error = (np.array([reference.pixels(f"out-{kind}.fits")[150 + y, 150 - x]
                              for x, y in ring]) for kind in ("alpha", "alpha-error"))
    assert index.mean() == pytest.approx(-0.7, abs=3 * error.mean() / len(ring)**0.5)
    assert 0.6 < np.std((index + 0.7) / error) < 1.5


def test_polarised_intensity_fraction_and_angle(uvsplat):
    observe(uvsplat, "east north flux q u\n0asec 0asec 2 -0.12 0.16\n", "--array y27-d --times 12"
            " --frequency 5GHz --channels 2 --feeds circular --noise 0.01")
    uvsplat.image("a.ms", f"{FIELD} --pol IQUV")
    intensity, fraction, angle = (reference.pixels(f"out-pol-{kind}.fits")
                                  for kind in ("intensity", "fraction", "angle"))
    assert [intensity[64, 64], fraction[64, 64]] == pytest.approx([0.2, 0.1], rel=0.01)
    assert angle[64, 64] == pytest.approx(np.degrees(np.arctan2(0.16, -0.12)) / 2, abs=0.2)
    assert fits.getval("out-pol-angle.fits", "BUNIT") == "deg"
    assert np.isnan(angle[:40]).all() and np.isnan(fraction[:40]).all()


@needs_real_data
def test_sparse_coverage_gets_no_false_sources(uvsplat, data):
    uvsplat.image(data("vla-j1008.ms"), "")
    assert reference.pixels("out-image.fits").min() > 1.5 * reference.pixels("out-dirty.fits").min()
    scale = uvsplat.image(data("eht-m87-selfcal.uvfits"), "")["image"]["scale_arcsec"]
    model = np.abs(reference.pixels("out-model.fits"))
    radius = np.hypot(*(np.indices(model.shape) - len(model) // 2)) * scale
    assert model[radius > 100e-6].sum() < 0.3 * model.sum()


@needs_real_data
def test_the_field_ends_near_the_horizon(uvsplat, data):
    image = uvsplat.image(data("ovro-lwa-allsky.ms"), "--niter 0")["image"]
    assert 1.9 < image["width"] * image["scale_arcsec"] * ARCSEC < 2.3


@needs_real_data
@pytest.mark.parametrize("name", ["vlba-3c111.uvf", "vlba-m87.uvfits", "alma-hd142527.ms"])
def test_good_data_are_cleaned_as_deep_as_plain_iterations_go(uvsplat, data, name):
    plain = uvsplat.image(data(name), "--auto-threshold 3")["clean"]
    found = uvsplat.image(data(name), "")["clean"]
    assert found["residual_rms_jy"] < 1.3 * plain["residual_rms_jy"]


@pytest.mark.parametrize("channels", [1, 8])
def test_an_empty_field_is_not_blamed_on_calibration(uvsplat, channels):
    (uvsplat.folder / "sky.txt").write_text("east north flux\n0 0 1e-9\n")
    uvsplat("simulate", "a.ms", *"--preset disc --sky sky.txt --channels".split(), channels)
    result = uvsplat("image", "a.ms", *"--size 128 --scale 10asec".split())
    assert "Thermal noise" in result.stdout
