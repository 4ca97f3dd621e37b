"""Time the viewer from a move of the robustness slider to the new picture, beside WSClean."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "viewer"))
from desktop import Desktop, Viewer  # noqa: E402


def slider_seconds(desktop: Desktop, scratch: Path, words: list[str], moves: int) -> list[float]:
    """From the pointer's event until the frame with the new image has been presented."""
    viewer = Viewer(desktop, scratch, words, {})
    try:
        viewer.start()
        viewer.settle()
        viewer.move("robustness", (0.1, 0.5))
        viewer.press()
        times = []
        for move in range(moves + 1):
            before = viewer.settle()["shown"]["weighting"]
            viewer.move("robustness", (0.2 + 0.7 * move / moves, 0.5))
            state = viewer.settle(lambda state: state["shown"]["weighting"] != before)
            times.append(state["response_seconds"])
        return times[1:]
    finally:
        viewer.close()


def wsclean_seconds(data: Path, scratch: Path, size: str, scale: str, runs: int) -> list[float]:
    """Of the whole command that makes the same dirty image and PSF."""
    command = ["wsclean", "-use-wgridder", "-no-small-inversion", "-no-update-model-required",
               "-reorder", "-make-psf", "-size", size, size, "-scale", scale,
               "-weight", "briggs", "0",
               "-temp-dir", str(scratch), "-name", str(scratch / "peer"), str(data)]
    times = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL,
                       env={**os.environ, "OPENBLAS_NUM_THREADS": "1"})
        times.append(time.perf_counter() - start)
    return times[1:]


def spread(times: list[float]) -> str:
    return (f"{1e3 * statistics.median(times):.0f} ms "
            f"({1e3 * min(times):.0f} to {1e3 * max(times):.0f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a Measurement Set, such as alma-hd142527.ms")
    parser.add_argument("--size", default="256")
    parser.add_argument("--scale", default="0.04asec")
    parser.add_argument("--gridders", nargs="+", default=["raster", "cpu"])
    parser.add_argument("--window-size", nargs=2, default=["1440", "900"])
    parser.add_argument("--repeats", type=int, default=21, help="timed runs, after one to warm up")
    arguments = parser.parse_args()
    data = arguments.data.resolve()
    desktop = Desktop()
    try:
        with tempfile.TemporaryDirectory() as folder:
            peer = wsclean_seconds(data, Path(folder), arguments.size, arguments.scale,
                                   arguments.repeats)
            print("| Program | Time to the new image | Times sooner than WSClean |\n|---|---|---|")
            print(f"| WSClean, rerun | {spread(peer)} | |")
            for gridder in arguments.gridders:
                words = [str(data), "--size", arguments.size, "--scale", arguments.scale,
                         "--gridder", gridder, "--window-size", *arguments.window_size]
                ours = slider_seconds(desktop, Path(folder), words, arguments.repeats)
                print(f"| `view --gridder {gridder}` | {spread(ours)} "
                      f"| {statistics.median(peer) / statistics.median(ours):.1f} |")
    finally:
        desktop.close()


if __name__ == "__main__":
    main()
