"""--model-column: any column takes the model, and MODEL_DATA stays as it is."""

import shutil

import numpy as np
import pytest
from astropy.io import fits

from sets import opened

GRID = "--size 64 --scale 1asec --weight natural --gridder cpu"


def columns(path, *names):
    with opened(path) as rows:
        return [rows.getcol(name) if name in rows.colnames() else None for name in names]


@pytest.fixture
def own_set(uvsplat, simulated):
    shutil.copytree(simulated / "two.ms", "a.ms")


def test_each_command_writes_and_reads_the_named_column(uvsplat, own_set):
    uvsplat.image("a.ms", f"{GRID} --niter 300 --update-model-required --model-column CLEANED")
    residual = fits.getdata("out-residual.fits")
    assert columns("a.ms", "MODEL_DATA") == [None]
    uvsplat(*"predict a.ms --model out-model.fits".split())
    with opened("a.ms") as rows:
        rows.query("ANTENNA1 >= 0", name="view.ms").close()
    for manager in ("default", "stokes-i", "sisco"):
        uvsplat(*f"wsclean -predict -name out -model-column by_{manager[:3]}"
                f" -model-storage-manager {manager} view.ms".split())
    model, *others = columns("a.ms", "MODEL_DATA", "CLEANED", "by_def", "by_sto", "by_sis")
    assert abs(model).max() > 1 and all(np.allclose(other, model, atol=1e-4) for other in others)

    with opened("a.ms", readonly=False) as rows:
        rows.putcol("MODEL_DATA", 0 * model)
    uvsplat.image("a.ms", f"{GRID} --niter 0 --subtract-model --model-column CLEANED")
    assert np.allclose(fits.getdata("out-dirty.fits"), residual, atol=2e-4)


@pytest.mark.parametrize("name, code, cause", [
    ("DATA", 2, "would replace the data"), ("FLAG", 3, "choose another --model-column")])
def test_other_columns_are_safe(uvsplat, simulated, own_set, name, code, cause):
    before, = columns("a.ms", name)
    refusal = uvsplat("predict", "a.ms", "--model", simulated / "sky.txt", "--model-column", name,
                      code=code)
    assert cause in refusal.stderr and np.array_equal(*columns("a.ms", name), before)


def test_a_missing_column_is_named(uvsplat, own_set):
    refusal = uvsplat(*"image a.ms --subtract-model --model-column PATCH".split(), code=3)
    assert "no complex PATCH column" in refusal.stderr
