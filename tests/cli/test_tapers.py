"""Tukey tapers and cuts in metres, against the direct sum with weights from their definitions."""

import numpy as np
from casacore.tables import table

from reference import C, dirty_error, read

DIRTY = "--size 32 --scale 1asec --weight natural --niter 0 --gridder cpu"


def test_tukey_tapers_go_by_each_sample(uvsplat, simulated):
    uvsplat.image(simulated / "two.ms", f"{DIRTY} --minuv-l 5000 --taper-inner-tukey 20000"
                  " --maxuv-l 50000 --taper-tukey 30000")
    samples = read(simulated / "two.ms")
    radius = np.hypot(*samples.T[:2])
    for part in ((radius - 5000) / 20000, (50000 - radius) / 30000):
        samples[:, 5] *= np.sin(np.pi / 2 * np.clip(part, 0, 1))**2
    assert dirty_error(samples, "out-dirty.fits") < 1e-4


def test_cuts_in_metres_go_by_the_whole_baseline(uvsplat, simulated):
    uvsplat.image(simulated / "two.ms", f"{DIRTY} --minuvw-m 200 --maxuvw-m 700")
    samples = read(simulated / "two.ms")
    with table(str(simulated / "two.ms/SPECTRAL_WINDOW"), ack=False) as window:
        hz = np.resize(window.getcell("CHAN_FREQ", 0), len(samples))
    metres = np.linalg.norm(samples[:, :3], axis=1) * C / hz
    assert dirty_error(samples[(metres >= 200) & (metres <= 700)], "out-dirty.fits") < 1e-4
    refusal = uvsplat("image", simulated / "two.ms", "--minuvw-m", 1e6, code=3)
    assert "--minuvw-m" in refusal.stderr
