"""The options that carry work over from the viewer."""

import numpy as np
import pytest
from astropy.io import fits
from casacore.tables import table

SMALL = "--size 64 --scale 1asec"


def test_exclusions_equal_flags(uvsplat, simulated):
    with table(str(simulated / "two.ms"), ack=False, lockoptions="usernoread") as original:
        original.copy("flagged.ms", deep=True).close()
    with table("flagged.ms", readonly=False, ack=False) as rows:
        first, second, time = (rows.getcol(name) for name in ("ANTENNA1", "ANTENNA2", "TIME"))
        late = np.unique(time)[6]
        flagged = (first == 3) | (second == 3) | ((first == 0) & (second == 9) & (time >= late))
        rows.putcol("FLAG_ROW", flagged)
    uvsplat.image("flagged.ms", SMALL + " --niter 0")
    expected = fits.getdata("out-dirty.fits")

    text = f"\ufeffuvsplat exclusions 1\r\n\r\nbaseline 9 0 {late!r} 1e10\r\n"
    (uvsplat.folder / "cuts.txt").write_bytes(text.encode())
    report = uvsplat.image(simulated / "two.ms",
                           SMALL + " --niter 0 --exclude-antennas 3 --exclusions cuts.txt")
    assert report["samples"]["dropped"]["excluded"] == 4 * flagged.sum()
    assert np.array_equal(fits.getdata("out-dirty.fits"), expected)


def test_antennas_times_and_frequencies_are_excluded(uvsplat, simulated):
    with table(str(simulated / "two.ms"), ack=False, lockoptions="usernoread") as original:
        original.copy("flagged.ms", deep=True).close()
    with table("flagged.ms", readonly=False, ack=False) as rows:
        first, second, time = (rows.getcol(name) for name in ("ANTENNA1", "ANTENNA2", "TIME"))
        times, flags = np.unique(time), rows.getcol("FLAG")
        flags[((first == 5) | (second == 5)) & (time <= times[2])] = True
        flags[time == times[7], 2:] = True
        rows.putcol("FLAG", flags)
    uvsplat.image("flagged.ms", SMALL + " --niter 0")
    expected = fits.getdata("out-dirty.fits")
    (uvsplat.folder / "cuts.txt").write_text(
        f"uvsplat exclusions 1\nantenna 5 0 {times[2]!r}\ntime {times[7]!r} {times[7]!r} 20e9 21e9")
    uvsplat.image(simulated / "two.ms", SMALL + " --niter 0 --exclusions cuts.txt")
    assert np.array_equal(fits.getdata("out-dirty.fits"), expected)


def test_steps_go_on_from_each_other_with_their_own_masks(uvsplat, simulated):
    (uvsplat.folder / "work").mkdir()
    for name, (x, y) in {"faint one": (12, 44), "bright": (32, 32)}.items():
        mask = np.zeros((64, 64), dtype=np.float32)
        mask[y, x] = 1
        fits.writeto(f"work/{name}.fits", mask)
    (uvsplat.folder / "work/steps.txt").write_text(
        'uvsplat clean-steps 1\nniter 1 gain 0.5 fits-mask "faint one.fits"\n'
        "niter 1 gain 0.5 deconvolver hogbom fits-mask bright.fits repeat 2\n")
    report = uvsplat.image(simulated / "two.ms", "--scale 1asec --clean-steps work/steps.txt")
    model = fits.getdata("out-model.fits")[0, 0]
    assert (report["clean"]["components"], report["clean"]["major_cycles"]) == (3, 3)
    assert (model[44, 12], model[32, 32]) == pytest.approx((0.25, 0.75), abs=0.02)


@pytest.mark.parametrize("options, text, code, cause", [
    ("--clean-steps f --niter 5", "", 2, "into its file"),
    ("--clean-steps f", "uvsplat clean-steps 1", 3, "no step"),
    ("--clean-steps f", "uvsplat clean-steps 1\nniter 5 gain 2", 3, "line 2: --gain"),
    ("--clean-steps f", "uvsplat clean-steps 1\nniter", 3, "lacks its value"),
    ("--clean-steps f", "uvsplat clean-steps 1\ngain 0.1", 3, "give it a niter"),
    ("--clean-steps f", "uvsplat clean-steps 1\nniter 5 fits-mask none.fits", 3, "none.fits"),
    ("--exclusions none.txt", "", 3, "none.txt"),
    ("--exclusions f", "uvsplat exclusions 1\nuv -1e9 -1e9 1e9 -1e9 0 1e9", 3, "exclude less"),
    ("--exclude-antennas -1", "", 2, "count from 0")])
def test_refusals(uvsplat, simulated, options, text, code, cause):
    (uvsplat.folder / "f").write_text(text)
    result = uvsplat("image", simulated / "two.ms", *options.split(), code=code)
    assert cause in result.stderr.split("error:")[1]
    assert uvsplat.files() == ["f"]
