"""The benchmark's own arithmetic and commands, on tiny workloads. No time is judged."""

import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import arrays
import commands
import ratios
import run
from direct_sum import DirectSum
from workloads import WORKLOADS, Workload, measure, simulate

TINY = Workload("narrow", 128, 0.08, 2, "narrow")
SKY = "east north flux\n0.8asec -2asec 1\n-3asec 1asec 0.3\n"
DUCC = os.environ.get("UVSPLAT_DUCC_PYTHON")


@pytest.fixture
def data(tmp_path: Path) -> Path:
    (tmp_path / "sky.txt").write_text(SKY)
    return simulate(TINY, tmp_path / "narrow.ms",
                    options=["--sky", str(tmp_path / "sky.txt"), "--channels", "4"])


class Bench:
    """Runs some parts, and gives the rows of the first table."""

    def __init__(self, data: Path, patch: pytest.MonkeyPatch,
                 output: pytest.CaptureFixture[str]) -> None:
        self.folder, self.patch, self.output = data.parent, patch, output
        patch.setitem(WORKLOADS, "narrow", TINY)
        patch.setitem(WORKLOADS, "survey", TINY._replace(name="survey", size=192))

    def __call__(self, words: str) -> list[list[str]]:
        self.patch.setattr(sys, "argv", ["run.py", "--data", str(self.folder), *words.split()])
        run.run(run.parse_arguments(), self.folder)
        text = self.output.readouterr().out
        lines = text[text.index("| "):].split("\n\n")[0].splitlines()
        return [line[2:-2].split(" | ") for line in lines[2:]]


@pytest.fixture
def bench(data: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]) -> Bench:
    return Bench(data, monkeypatch, capsys)


def test_a_command_is_not_charged_with_the_memory_of_the_benchmark() -> None:
    held = np.ones(10**8, np.uint8)
    assert 30 < measure([sys.executable, "-c", "b'x' * 30_000_000"]).megabytes < held.nbytes / 2e6


def test_a_failed_command_ends_the_benchmark() -> None:
    with pytest.raises(SystemExit, match="failed:\nthe cause"):
        measure(["sh", "-c", "echo the cause; exit 3"])


def test_the_error_of_an_image_is_measured(data: Path) -> None:
    measure(commands.our_command(data, TINY, "dirty", "direct", data.parent))
    image = ratios.dirty_image(data.parent)
    truth = DirectSum(arrays.read(data, "as observed"), TINY, image)
    assert truth.error(image) < 1e-6
    noise = np.random.default_rng(0).normal(size=image.shape)
    assert truth.error(image + 1e-3 * np.sqrt(np.mean(image**2)) * noise) == pytest.approx(
        1e-3, rel=0.25)


@pytest.mark.skipif(not shutil.which("wsclean"), reason="WSClean is not installed")
def test_the_ratios_have_a_row_for_each_peer(bench: Bench) -> None:
    rows = bench("--parts ratios --workloads narrow survey --repeats 1 --clean-repeats 1"
                 + (f" --ducc {DUCC}" if DUCC else ""))
    assert [(row[0], row[1].strip("`")) for row in rows] == [
        (ratios.DIRTY, "narrow"), (ratios.CLEAN, "narrow"), (ratios.QUICKEST, "narrow"),
        (ratios.QUICKEST, "survey"), *([(ratios.ADJOINT, "narrow")] if DUCC else []),
        (ratios.RASTER, "narrow")]
    for job, _, _, _, _, our_error, its_error in rows:
        assert 0 < float(our_error) < 1e-4
        assert (float(its_error) > 1e-4) == (job == ratios.QUICKEST)
    assert rows[0][3] == rows[-1][3]


def test_the_counts_come_from_the_report(bench: Bench) -> None:
    host, _, uploads, cycle, _, first, following = bench("--parts counts --repeats 1")
    assert re.fullmatch(r"[\d.]+ s, which is [\d.]+ of the [\d.]+ s that `cpu` takes", host[1])
    assert re.fullmatch(r"[\d.]+ MB and [1-9]\d*", uploads[1])
    assert re.fullmatch(r"\d+ and [1-9]\d*", cycle[1])
    for label, value in first, following:
        assert " 1,000 " in label and re.fullmatch(r"[\d,]+ and [1-9][\d,]*", value)
