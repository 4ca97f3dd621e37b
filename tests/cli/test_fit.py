"""`fit`, and models in text files, against analytic visibilities."""

import json

import numpy as np
import pytest

import reference
from conftest import needs_real_data, run
from gains import Rows, noise_like
from sets import opened

MAS = np.radians(1 / 3.6e6)
NAMES = ["flux_jy", "radius_mas", "theta_deg", "major_mas", "axial_ratio", "phi_deg"]
TRUE = [(1.0, 400, -120, 1500, 0.5, 30), (0.4, 5000, 60, 2500, 0.7, -50)]
START = "0.7v 100v 0v 1000v 0.9v 0v 1\n0.6v 4500v 65v 2000v 0.9v 0v 1\n"


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit")
    run(folder, *"simulate a.ms --array y27-d --frequency 20GHz --bandwidth 1GHz --channels 2"
        " --times 12 --duration 6h --noise 0.05".split())
    return Rows(folder / "a.ms")


def visibilities(rows, components):
    u, v, w = (rows.uvw[:, axis, None] * rows.frequencies / reference.C for axis in range(3))
    total = 0
    for flux, radius, theta, major, ratio, phi in components:
        east, north = radius * MAS * np.sin(np.radians(theta)), radius * MAS * np.cos(
            np.radians(theta))
        along = u * np.sin(np.radians(phi)) + v * np.cos(np.radians(phi))
        across = u * np.cos(np.radians(phi)) - v * np.sin(np.radians(phi))
        taper = (np.pi * major * MAS)**2 / (4 * np.log(2)) * (along**2 + (ratio * across)**2)
        turns = u * east + v * north + w * (np.sqrt(1 - east**2 - north**2) - 1)
        total = total + flux * np.exp(2j * np.pi * turns - taper)
    return total[..., None] * np.ones(2)


def fit(uvsplat, data, start, *options):
    (uvsplat.folder / "start.mod").write_text(start)
    uvsplat("fit", data, "--model", "start.mod", "--name", "out", "--report", "r.json", *options)
    return json.loads((uvsplat.folder / "r.json").read_text())["fit"]


def predicted(uvsplat, model):
    uvsplat("predict", "a.ms", "--model", model)
    with opened("a.ms") as table:
        return table.getcol("MODEL_DATA")


def test_two_gaussians_come_back_within_their_errors(uvsplat, rows):
    true, pulls = visibilities(rows, TRUE), []
    for seed in range(8):
        rows.save(f"{seed}.ms", true + noise_like(true, 0.05, seed))
        found = fit(uvsplat, f"{seed}.ms", START)
        assert found["converged"] and found["chi_squared_after"] == pytest.approx(1, abs=0.04)
        pulls += [(own[name] - value) / own["errors"][name]
                  for own, values in zip(found["components"], TRUE)
                  for name, value in zip(NAMES, values)]
    assert np.abs(pulls).max() < 4 and 0.75 < np.std(pulls) < 1.25
    rows.save("a.ms", true)
    assert np.abs(predicted(uvsplat, "out-fit.mod") - true).max() < 0.01


def test_only_marked_values_vary(uvsplat, rows):
    rows.save("a.ms", visibilities(rows, TRUE[:1]))
    own = fit(uvsplat, "a.ms", "0.5v 400 -120 900v 0.5 30 1\n")["components"][0]
    assert [own[name] for name in NAMES] == pytest.approx(TRUE[0], rel=1e-4)
    assert sorted(own["errors"]) == ["flux_jy", "major_mas"]


@pytest.mark.parametrize("text", [
    "! A comment\n1.0 400 -120 1500 0.5 30 1 0 0\n0.4v 5000V 60 2500 0.7 -50 1 ! jet\n",
    "My jet\r\n\r\n1.0\t400\t-120\t1500\t0.5\t30\r\n0.4\t5000\t60\t2500\t0.7\t-50\r\n",
    "flux,radius,theta,major,ratio,phi\n1,400,-120,1500,0.5,30\n,,,,,\n0.4,5000,60,2500,0.7,-50\n",
    "\ufeff1;400;-120;1500;0.5;30\n0.4 5000 60 \\\n 2500 0.7 -50"])
def test_a_difmap_model_predicts_as_it_is_saved(uvsplat, rows, text):
    rows.save("a.ms", rows.data)
    (uvsplat.folder / "jet.mod").write_text(text)
    assert np.abs(predicted(uvsplat, "jet.mod") - visibilities(rows, TRUE)).max() < 1e-5


@pytest.mark.parametrize("text, cause", [
    ("1 0 0\n1 2mas 0\n", "line 2"), ("1 0\n", "2 values"), ("1 0 0 1 1 0 3\n", "a Gaussian"),
    ("! nothing\n", "no component"), ("1 0 0 -1 1 0 1\n", "negative"), ("1,5 0,2 0\n", "1,5")])
def test_a_wrong_model_is_refused(uvsplat, rows, text, cause):
    (uvsplat.folder / "jet.mod").write_text(text)
    assert cause in uvsplat("fit", rows.path, "--model", "jet.mod", code=3).stderr
    assert uvsplat.files() == ["jet.mod"]


def test_our_source_list_predicts_what_its_model_image_does(uvsplat, rows):
    rows.save("a.ms", visibilities(rows, TRUE))
    uvsplat.image("a.ms", "--size 128 --scale 0.5asec --multiscale --multiscale-shape gaussian"
                  " --niter 300 --save-source-list --gridder cpu")
    difference = predicted(uvsplat, "out-sources.txt") - predicted(uvsplat, "out-model.fits")
    assert np.abs(difference).max() < 0.01


@pytest.mark.parametrize("separator", [", ", ";", "\t", '","'])
def test_a_source_list_may_come_from_a_spreadsheet(uvsplat, rows, separator):
    rows.save("a.ms", rows.data)
    edge = '"' * ('"' in separator)
    lines = ["Format = Name", "Type", "Ra", "Dec", "I"], ["a", "POINT", "10:00:00", "40.00.00", "2"]
    (uvsplat.folder / "list.txt").write_text(
        "".join(f"{edge}{separator.join(cells)}{edge}\n" for cells in lines))
    assert np.abs(predicted(uvsplat, "list.txt") - 2).max() < 1e-5


@needs_real_data
def test_difmaps_own_model_fits_its_data(uvsplat, data):
    uvsplat("predict", data("vlba-3c111.uvf"), "--model", data("vlba-3c111.mod"), "--output",
            "model.uvfits")
    seen, model = (reference.read(path)
                   for path in (data("vlba-3c111.uvf"), uvsplat.folder / "model.uvfits"))
    misfit, signal = (np.linalg.norm(values[:, 3:5] * seen[:, 5:]**0.5)
                      for values in (seen - model, seen))
    assert misfit < 0.012 * signal
    measured = fit(uvsplat, data("vlba-3c111.uvf"), data("vlba-3c111.mod").read_text(), "--niter=0")
    assert measured["chi_squared_after"] == pytest.approx(
        np.mean(seen[:, 5:] * (seen - model)[:, 3:5]**2) * 2, rel=0.01)
