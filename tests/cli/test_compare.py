import csv
import json
import re
import shutil
from xml.etree import ElementTree

import pytest

from conftest import GRIDDERS
from test_errors import NO_DRIVER, refused

SMALL = "--size 64 --scale 1asec --repeats 1"


def compare(uvsplat, data, options, **settings):
    result = uvsplat("compare", *data, "--report", "race.json", *options.split(), **settings)
    return result.stdout, json.loads((uvsplat.folder / "race.json").read_text())


def test_every_gridder_runs_within_the_epsilon(uvsplat, simulated):
    text, report = compare(uvsplat, [simulated / "two.ms"], f"{SMALL} --sweep none --repeats 2")
    rows = {row["gridder"]: row for row in report["results"] if row["gridder"] in GRIDDERS}
    assert sorted(rows) == sorted(GRIDDERS)
    for name, row in rows.items():
        assert re.search(rf"^{name} .* {row['error']:.1e} ", text, re.MULTILINE)
        assert (row["not_run"], row["samples"]) == (None, 351 * 12 * 4)
        assert 0 < row["error"] < 1e-4 and 0 < row["forward_error"] < 1e-4
        assert 0 < row["grid_least_s"] <= row["grid_s"] <= row["grid_most_s"]
        assert row["visibilities_per_second"] == pytest.approx(row["samples"] / row["grid_s"])
    assert all(rows[name]["bit_identical"] for name in ("raster", "gather", "cpu", "direct"))
    assert rows["raster"]["device_timestamps"] and not rows["cpu"]["device_timestamps"]
    assert report["recommended"] == min(rows, key=lambda name: rows[name]["total_s"])
    assert text.splitlines()[-1].startswith(f"Recommended: --gridder {report['recommended']}")
    assert ("is a software driver" in text) == report["software_driver"]
    assert report["software_driver"] == ("llvmpipe" in report["device"])


def test_each_sweep_changes_its_one_thing(uvsplat, simulated):
    _, report = compare(uvsplat, [simulated / "two.ms"], f"{SMALL} --gridder cpu")
    rows = {(row["sweep"], row["setting"]): row for row in report["results"]}
    base = rows["base", ""]
    errors = [rows["epsilon", setting]["error"] for setting in ("1e-02", "1e-03", "1e-05")]
    assert errors[0] > errors[1] > base["error"] > errors[2]
    assert [rows["support", str(support)]["support"] for support in (4, 8, 12)] == [4, 8, 12]
    assert [rows["size", str(size)]["width"] for size in (32, 128)] == [32, 128]
    assert rows["samples", "1/4"]["samples"] == base["samples"] // 4


def test_the_order_of_the_rows_leaves_the_kernels_error_as_it_is(uvsplat, simulated):
    # At a small epsilon much of the error is rounding, which does depend on the order.
    _, report = compare(uvsplat, [simulated / "two.ms"],
                        f"{SMALL} --gridder cpu --sweep order --epsilon 1e-2")
    base, *others = report["results"]
    assert [row["setting"] for row in others] == ["by baseline", "shuffled"]
    for row in others:
        assert row["samples"] == base["samples"]
        assert row["error"] == pytest.approx(base["error"], rel=0.05)


def test_the_table_and_the_page_hold_the_same_figures(uvsplat, simulated):
    name = "=a,\"<b>&'.uvfits"
    shutil.copy(simulated / "two.uvfits", name)
    _, report = compare(uvsplat, [name], f"{SMALL} --gridder cpu,direct --csv a.csv --html a.html")
    with open("a.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [list(row) for row in rows] == [list(row) for row in report["results"]]
    assert float(rows[0]["error"]) == report["results"][0]["error"]
    assert rows[0]["workload"] == "'" + name

    page = (uvsplat.folder / "a.html").read_text()
    assert not re.search(r"<b>|<script|<link|src=|href=", page)
    plots = [ElementTree.fromstring(svg) for svg in re.findall(r"<svg.*?</svg>", page, re.DOTALL)]
    assert len(plots) == 6
    assert "speed against error" in "".join(plots[0].itertext())
    assert page.count("<table>") * 2 == len(rows)


def test_without_data_it_takes_a_preset(uvsplat):
    text, report = compare(uvsplat, [],
                           "--gridder cpu,direct --sweep none --preset demo --size 2048")
    ran, too_slow = report["results"]
    assert ran["workload"] == "demo" and ran["error"] < 1e-4
    assert "--force" in too_slow["not_run"] and too_slow["not_run"] in text


def test_a_gridder_that_cannot_run_is_listed_with_the_reason(uvsplat, simulated):
    text, report = compare(uvsplat, [simulated / "two.ms"],
                           f"{SMALL} --sweep none --gridder raster,cpu", env=NO_DRIVER)
    assert re.search("^raster +not run: no Vulkan driver", text, re.MULTILINE)
    assert (report["device"], report["recommended"]) == (None, "cpu")
    assert report["results"][0]["grid_s"] is None
    compare(uvsplat, [simulated / "two.ms"], "--sweep none --gridder raster", env=NO_DRIVER, code=4)


@pytest.mark.parametrize("options, code, cause", [
    ("--gridder cpu,magic", 2, "binned"), ("--gridder auto", 2, "race them all"),
    ("--sweep colour", 2, "epsilon"), ("--repeats 0", 2, "--repeats"),
    ("--preset big", 2, "narrow"),
    ("--preset demo a.ms", 2, "one or the other"), ("--csv a --html ./a", 2, "twice"),
    ("--interval 0 9", 2, "select from a file"), ("--gridder cpu --bin-cap 4", 2, "gather"),
    ("--gridder raster,binned --epsilon 1e-7", 2, "beyond"),
    ("--niter 3", 2, "unknown option"), ("missing.ms", 3, "missing.ms"),
    ("--html nowhere/a.html", 4, "nowhere"), ("--device 99", 4, "choose from 0")])
def test_bad_requests(uvsplat, options, code, cause):
    refused(uvsplat, code, cause, "compare", *options.split())
