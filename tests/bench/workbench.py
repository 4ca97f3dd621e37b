"""Time the viewer's solutions on small files, and its answers and memory on a large one."""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from workloads import WORKLOADS, simulate, table

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "viewer"))
from desktop import Desktop, Viewer  # noqa: E402


@contextmanager
def opened(desktop: Desktop, scratch: Path, *words: object) -> Iterator[Viewer]:
    viewer = Viewer(desktop, scratch, [*words, "--gridder", "cpu", "--window-size", 1440, 900], {})
    try:
        viewer.start()
        viewer.settle()
        yield viewer
    finally:
        viewer.close()


def milliseconds(times: list[float]) -> str:
    return f"{1e3 * statistics.median(times):.0f} ms, at most {1e3 * max(times):.0f}"


def solution_seconds(viewer: Viewer, repeats: int) -> list[float]:
    """From the click until the frame with the new residual has been presented."""
    viewer.click("clean.follow")
    times = []
    for _ in range(repeats):
        reads = viewer.settle()["reads"]
        viewer.click("solve.phase")
        times.append(viewer.settle(lambda state: state["reads"] > reads)["response_seconds"])
    return times


def pointer_seconds(viewer: Viewer, repeats: int) -> list[float]:
    times = []
    for plot in "plot.Restored", "plot.uv", "plot.chart":
        for move in range(repeats):
            viewer.move(plot, (0.3 + 0.4 * move / repeats, 0.6))
            times.append(viewer.settle()["pointer_seconds"])
    return times


def cancel_seconds(viewer: Viewer, repeats: int) -> list[float]:
    """From Esc until no work is left, at several points of imaging and cleaning."""
    times = []
    for move in range(repeats):
        viewer.click("clean.reset")
        viewer.click("robustness", (0.1 + 0.8 * move / repeats, 0.5))
        viewer.click("clean.run")
        time.sleep(0.3 * move)
        start = time.perf_counter()
        viewer.key("Escape")
        viewer.until(lambda state: not state["busy"])
        times.append(time.perf_counter() - start)
    return times


def peak_bytes(viewer: Viewer) -> int:
    status = Path(f"/proc/{viewer.process.pid}/status").read_text()
    return 1024 * int(status.split("VmHWM:")[1].split()[0])


def rows(desktop: Desktop, scratch: Path, files: list[Path], repeats: int) -> list[list[str]]:
    found = []
    for path in files:
        with opened(desktop, scratch, path.resolve()) as viewer:
            found.append([f"A phase solution and its image, `{path.name}`",
                          milliseconds(solution_seconds(viewer, repeats))])
    narrow = WORKLOADS["narrow"]
    with opened(desktop, scratch, simulate(narrow, scratch / "narrow.ms"), "--size", narrow.size,
                "--scale", f"{narrow.scale_arcsec}asec", "--auto-threshold", 5) as viewer:
        samples = viewer.state["shown"]["samples"]
        found.append(["The pointer, on `narrow`", milliseconds(pointer_seconds(viewer, repeats))])
        found.append(["Cancelling, on `narrow`", milliseconds(cancel_seconds(viewer, repeats))])
        found.append(["Peak memory, on `narrow`", f"{peak_bytes(viewer) / samples:.0f} B a sample"])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*", help="such as vlba-3c111.uvf")
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    desktop = Desktop()
    try:
        with tempfile.TemporaryDirectory() as folder:
            print(table(["Measure", "Result"],
                        rows(desktop, Path(folder), arguments.files, arguments.repeats)))
    finally:
        desktop.close()


if __name__ == "__main__":
    main()
