"""Missing hands, the sum convention and unlike feeds, in both formats."""

import numpy as np
import pytest
from astropy.io import fits
from casacore.tables import makearrcoldesc, table

import reference
from conftest import needs_real_data
from foreign_files import (BAND, ROWS, SMALL, antenna_table, frequency_table, image_error, point,
                           read_uvfits, write_model, write_ms, write_uvfits)

both_formats = pytest.mark.parametrize("path", ["a.uvfits", "a.ms"])
STOKES = {"I": 1, "Q": 0.2, "U": -0.1, "V": 0.05}
RECEPTORS = {"X": (1, 0), "Y": (0, 1), "R": (0.5**0.5, 0.5**0.5 * 1j),
             "L": (0.5**0.5, -0.5**0.5 * 1j)}
ODD_STATIONS = ("RL", "XY", "RL", "LR", "RL", "XY")


def observe(feeds=("RL",) * 6, stokes=STOKES):
    """Both parallel hands and then both cross hands, from each station's Jones matrix."""
    i, q, u, v = stokes.values()
    jones = np.array([[RECEPTORS[name] for name in pair] for pair in feeds])
    seen = (jones[ROWS.first] @ [[i + q, u + 1j * v], [u - 1j * v, i - q]]
            @ jones[ROWS.second].conj().transpose(0, 2, 1))
    return point()[..., None] * seen[:, None, [0, 1, 0, 1], [0, 1, 1, 0]]


def write(path, values, flags=False, feeds=(), linear=False, sums=False):
    if path.endswith(".ms"):
        codes = np.array([5, 8, 6, 7][:values.shape[2]]) + 4 * linear
        return write_ms(path, values, flags, codes=[codes], feeds=feeds,
                        keywords={"pyuvdata_polconv": "sum" if sums else "avg"})
    return write_uvfits(path, values, np.where(flags, -1.0, 1.0), stokes=-5 if linear else -1,
                        extensions=[antenna_table(feeds)] if feeds else [],
                        cards={"POLCONV": "sum" if sums else "avg"})


def assert_images_the_source(uvsplat, path, options=""):
    uvsplat.image(path, f"{SMALL} --pol IQUV --epsilon 1e-6 {options}")
    for name, flux in STOKES.items():
        assert image_error(f"out-{name}-dirty.fits", flux * point()) < 1e-4, name


def predict(uvsplat, path, fluxes):
    models = [write_model(f"{name}.fits", f"out-{name}-dirty.fits", flux)
              for name, flux in fluxes.items()]
    uvsplat("predict", path, "--model", *models, "--gridder", "cpu", "--epsilon", 1e-6)
    if not path.endswith(".ms"):
        return read_uvfits("a-model.uvfits")
    with table(path, ack=False) as main:
        return main.getcol("MODEL_DATA")


@both_formats
@pytest.mark.parametrize("hand", [0, 1])
def test_the_only_observed_hand_stands_for_stokes_i(uvsplat, path, hand):
    flags = np.arange(4) != hand
    write(path, observe() + 50 * flags, flags)
    assert f"Only {('RR', 'LL')[hand]} " in uvsplat("image", path, *SMALL.split()).stderr
    assert image_error("a-dirty.fits", observe()[..., hand]) < 1e-4
    uvsplat("image", path, *SMALL.split(), "--pol", "V", code=3)


@both_formats
def test_one_sample_with_both_hands_makes_both_necessary(uvsplat, path):
    flags = np.broadcast_to(np.arange(4) != 1, observe().shape).copy()
    flags[57, 2] = False
    write(path, observe(), flags)
    uvsplat.image(path, SMALL)
    assert image_error("out-dirty.fits", point(), weights=~flags[..., 0]) < 1e-4


def test_each_if_may_have_its_own_hand(uvsplat):
    frequencies = np.r_[BAND, BAND + 1e8, BAND + 2e8]
    weights = np.repeat([[1, 0], [1, 1], [-1, 1]], 4, axis=0)
    write_uvfits("a.uvfits", point(frequencies)[..., None] * [1.1, 0.9], weights, windows=3,
                 extensions=[frequency_table([0, 1e8, 2e8], [2e7] * 3, [1] * 3)])
    uvsplat.image("a.uvfits", SMALL)
    assert image_error("out-dirty.fits", point(frequencies) * np.repeat([1.1, 1, 0.9], 4),
                       frequencies, np.repeat([1, 4, 1], 4)) < 1e-4


@pytest.mark.parametrize("kept", [[2], [3], [0, 1, 2, 3]])
@both_formats
def test_one_cross_hand_gives_the_complex_xy_image(uvsplat, path, kept):
    values = observe(["XY"] * 6)[..., kept]
    flags = np.array(kept) != max(kept)
    if path.endswith(".ms"):
        write_ms(path, values, flags, codes=[np.array([9, 12, 10, 11])[kept]])
    else:
        write_uvfits(path, values, 1.0 - flags, stokes=-5 - kept[0])
    assert ("--pol XY" in uvsplat("info", path).stdout) == (len(kept) == 1)
    message = uvsplat("image", path, code=3).stderr
    assert ("--pol XY" if len(kept) == 1 else "flagged") in message
    uvsplat.image(path, f"{SMALL} --pol XY")
    assert image_error("out-XY-dirty.fits", values[..., -1]) < 1e-4
    assert image_error("out-XYi-dirty.fits", values[..., -1] * (-1j if kept == [2] else 1j)) < 1e-4
    model = predict(uvsplat, path, {"XY": STOKES["U"], "XYi": STOKES["V"]})
    np.testing.assert_allclose(model[..., -1], values[..., -1], atol=1e-5)


@both_formats
@pytest.mark.parametrize("linear", [False, True])
def test_the_sum_convention_is_read_and_written(uvsplat, path, linear):
    values = observe(["XY" if linear else "RL"] * 6) / 2
    write(path, values, linear=linear, sums=True)
    assert_images_the_source(uvsplat, path)
    np.testing.assert_allclose(predict(uvsplat, path, STOKES), values, atol=1e-5)


def test_inputs_of_both_conventions_are_weighted_by_their_noise(uvsplat):
    write("a.uvfits", observe() / 2, sums=True)
    write("b.ms", 2 * observe())
    uvsplat("image", "a.uvfits", "b.ms", *SMALL.split(), "--name", "out")
    assert image_error("out-dirty.fits", point() * np.average([1, 2], weights=[1, 4])) < 1e-4


@both_formats
@pytest.mark.parametrize("linear, feeds", [(False, ODD_STATIONS),
                                           (True, ("XY", "XY", "RL", "YX", "XY", "XY"))])
def test_stations_with_other_feeds_are_converted(uvsplat, path, linear, feeds):
    write(path, observe(feeds), feeds=feeds, linear=linear)
    assert_images_the_source(uvsplat, path)
    np.testing.assert_allclose(predict(uvsplat, path, STOKES), observe(feeds), atol=1e-5)


@pytest.mark.parametrize("sums", [False, True])
def test_a_part_of_a_converted_model_can_be_replaced(uvsplat, sums):
    scale = 0.5 if sums else 1
    write("a.ms", scale * observe(ODD_STATIONS), feeds=ODD_STATIONS, sums=sums)
    assert_images_the_source(uvsplat, "a.ms")
    predict(uvsplat, "a.ms", STOKES)
    changed = {**STOKES, "Q": -0.4, "U": 0.3}
    model = predict(uvsplat, "a.ms", {name: changed[name] for name in "QU"})
    np.testing.assert_allclose(model, scale * observe(ODD_STATIONS, changed), atol=1e-5)
    uvsplat.image("a.ms", f"{SMALL} --pol Q --subtract-model")
    assert image_error("out-dirty.fits", (STOKES["Q"] - changed["Q"]) * point()) < 1e-4


def test_a_model_has_the_feeds_of_the_column_that_was_imaged(uvsplat):
    write("a.ms", observe(ODD_STATIONS), feeds=ODD_STATIONS)
    with table("a.ms", readonly=False, ack=False) as main:
        main.addcols(makearrcoldesc("CORRECTED_DATA", 0j, ndim=2, valuetype="complex"))
        main.putcol("CORRECTED_DATA", observe().astype(np.complex64))
    uvsplat("image", "a.ms", *SMALL.split(), *"--pol IQUV --data-column DATA --niter 200 --gain 0.5"
            " --threshold 0 --update-model-required".split())
    with table("a.ms", ack=False) as main:
        np.testing.assert_allclose(main.getcol("MODEL_DATA"), observe(ODD_STATIONS), atol=1e-3)


def test_correlations_may_name_the_feeds_of_each_end(uvsplat):
    feeds = ("RL", "RL", "XY", "RL", "XY", "RL")
    linear = np.array(feeds) == "XY"
    write_ms("a.ms", observe(feeds), description=2 * linear[ROWS.first] + linear[ROWS.second],
             codes=np.c_[[5, 13, 17, 9]] + [0, 3, 1, 2])
    assert_images_the_source(uvsplat, "a.ms")
    np.testing.assert_allclose(predict(uvsplat, "a.ms", STOKES), observe(feeds), atol=1e-5)


@both_formats
@pytest.mark.parametrize("feeds", [ODD_STATIONS, ("XY",) * 6])
def test_data_that_were_converted_already_are_left_alone(uvsplat, path, feeds):
    write(path, observe(), feeds=feeds)
    assert_images_the_source(uvsplat, path)


@both_formats
def test_other_feeds_without_cross_hands_are_left_out(uvsplat, path):
    feeds = ("XY",) + ("RL",) * 5
    write(path, observe(feeds)[..., :2], feeds=feeds)
    assert "cannot be converted" in uvsplat("image", path, *SMALL.split()).stderr
    assert image_error("a-dirty.fits", point(), weights=(ROWS.first != 0)[:, None]) < 1e-4


@pytest.mark.parametrize("settings, shown", [
    ({"stokes": 2}, "--pol Q"), ({"stokes": -3}, "--pol RL"), ({"stokes": 9}, "Samples"),
    ({"weights": 0.0}, "flagged"), ({"cards": {"CTYPE6": "GLON", "CTYPE7": "GLAT"}}, "Samples"),
    ({"parameters": {"BASELINE": np.full(len(ROWS), 257)}}, "autocorrelation")])
def test_info_describes_what_cannot_be_imaged_as_it_is(uvsplat, settings, shown):
    text = uvsplat("info", write_uvfits("a.uvfits", point()[..., None], **settings)).stdout
    assert "120 rows" in text and "4 channels" in text and shown in text


@needs_real_data
def test_papers_xy_is_the_direct_sum(uvsplat, data):
    text = uvsplat("info", data("paper-xy.uvfits")).stdout
    assert "--pol XY" in text and "FK5 of 2291.34" in text
    uvsplat.image(data("paper-xy.uvfits"),
                  "--size 64 --scale 5amin --weight natural --niter 0 --gridder cpu --pol XY")
    groups, header = fits.getdata(data("paper-xy.uvfits"), header=True)
    groups = groups[np.not_equal(*np.divmod(groups.par("BASELINE"), 256))]
    cube = groups.data.reshape(len(groups), -1, 1, 3).astype(float)
    uvw_s = np.c_[groups.par("UU"), groups.par("VV"), groups.par("WW")].astype(float)
    frequencies = header["CRVAL4"] + header["CDELT4"] * np.arange(header["NAXIS4"])
    for name, turn in (("XY", 1), ("XYi", -1j)):
        samples = reference.usable(uvw_s, frequencies, turn * (cube[..., :2] @ [1, 1j]),
                                   cube[..., 2])
        assert reference.dirty_error(samples, f"out-{name}-dirty.fits") < 1e-4
