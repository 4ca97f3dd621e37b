"""Images of an earlier run in place of a run's own."""

import numpy as np
import pytest
from astropy.io import fits

FIELD = "--size 96 --scale 1asec"


@pytest.mark.parametrize("planes, suffix", [("", ""), ("--channels-out 2", "-0001"),
                                            ("--channels-out 2 --cube", "")])
def test_the_earlier_images_are_cleaned(uvsplat, simulated, planes, suffix):
    uvsplat("image", simulated / "two.ms", *f"{FIELD} {planes} --niter 0 --make-psf".split(),
            "--name", "early")
    with fits.open(f"early{suffix}-dirty.fits", mode="update") as dirty:
        dirty[0].data *= 2
    with fits.open(f"early{suffix}-psf.fits", mode="update") as psf:
        psf[0].data[..., 0, 0] = 0.125
    uvsplat.image(simulated / "two.ms", f"{FIELD} {planes} --niter 1 --gain 0.5 --mgain 1"
                  " --reuse-psf early --reuse-dirty early")
    for role in "dirty", "psf":
        assert np.array_equal(*(fits.getdata(f"{name}{suffix}-{role}.fits")
                                for name in ("early", "out")))
    assert fits.getdata(f"out{suffix}-model.fits").max() == pytest.approx(1, rel=0.05)


@pytest.mark.parametrize("options, words", [
    ("--size 64 --scale 1asec", "96 x 96"), (f"{FIELD} --channels-out 2", "early-0000-psf.fits"),
    (f"{FIELD} --channel-range 0 1", "give the channels of the earlier run")])
def test_other_pixels_or_planes_are_refused(uvsplat, simulated, options, words):
    uvsplat("image", simulated / "two.ms", *f"{FIELD} --niter 0 --make-psf --name early".split())
    before = uvsplat.files()
    assert words in uvsplat("image", simulated / "two.ms", *options.split(), "--reuse-psf", "early",
                            code=3).stderr
    assert uvsplat.files() == before


@pytest.mark.parametrize("planes", ["", "--channels-out 2 --cube"])
def test_a_start_model_is_cleaned_on_and_left_as_it_is(uvsplat, simulated, planes):
    half = f"{FIELD} {planes} --niter 1 --gain 0.5"
    uvsplat("image", simulated / "two.ms", *half.split(), "--name", "early")
    before = (uvsplat.folder / "early-model.fits").read_bytes()
    uvsplat.image(simulated / "two.ms", f"{half} --start-model early")
    assert (uvsplat.folder / "early-model.fits").read_bytes() == before
    for name, flux in ("early", 0.5), ("out", 0.75):
        assert fits.getdata(f"{name}-model.fits")[0, 0].sum() == pytest.approx(flux, abs=0.03)


@pytest.mark.parametrize("options, code, words", [
    ("--start-model out", 2, "use --continue"), ("--start-model early --continue", 2, "leave one"),
    ("--start-model early", 3, "leave out --start-model")])
def test_a_start_model_must_be_another_runs(uvsplat, simulated, options, code, words):
    result = uvsplat("image", simulated / "two.ms", *f"--name out {options}".split(), code=code)
    assert words in result.stderr and not uvsplat.files()
