"""The rasterizer on real files, on each Vulkan driver, with the plans that a GPU gets."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits

from conftest import PROGRAM, needs_real_data
from test_real_data import IMAGES

pytestmark = needs_real_data

WITH_DRIVER = Path(__file__).resolve().parents[1] / "conformance/with_driver"
FULL_STOKES = ["vlba-m87.uvfits", "eht-m87-selfcal.uvfits", "vla-j1008.ms", "lofar-hba.ms",
               "ovro-lwa-allsky.ms"]


@pytest.mark.parametrize("name, products", [(name, "I") for name in IMAGES] + [
    (name, "IQUV") for name in FULL_STOKES])
def test_raster_meets_its_epsilon(uvsplat, data, name, products):
    words = ["image", data(name), *IMAGES[name].split(), "--niter", "0", "--pol", products]
    uvsplat(*words, "--name", "exact", "--gridder", "cpu", "--epsilon", "1e-8")
    missing = []
    for driver in "system", "mesa", "swiftshader":
        result = subprocess.run(
            [WITH_DRIVER, Path(PROGRAM).parents[1] / "drivers", driver, PROGRAM, *words, "--name",
             driver, "--gridder", "raster"], capture_output=True, text=True)
        if result.returncode == 77:
            missing.append(driver)
            continue
        assert result.returncode == 0, result.stderr
        made = sorted(Path().glob(f"{driver}-*dirty.fits"))
        assert len(made) == len(products)
        for path in made:
            exact = np.nan_to_num(fits.getdata(str(path).replace(driver, "exact")))
            difference = np.nan_to_num(fits.getdata(path)) - exact
            assert np.linalg.norm(difference) < 1e-4 * np.linalg.norm(exact), path
    if missing:
        pytest.skip(f"./dev test has not fetched {missing}")
