"""The non-uniform FFT on radial trajectories, beside FINUFFT and BART."""

import shutil
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workloads import PROGRAMS, THREADS, measure

HEADINGS = ["Case", "Program", "Error", "Prepare", "Adjoint", "Forward", "Memory", "Our speed-up"]
EPSILON = 1e-4
# Supports are whole numbers, so errors never match. FINUFFT gets the benefit of the doubt.
FINUFFT_ALLOWANCE = 2
CHECKED = 64


class Case(NamedTuple):
    axes: int
    side: int
    spokes: int
    coils: int

    @property
    def points(self) -> int:
        return self.spokes * 2 * self.side


CASES = [Case(2, 512, 804, 8), Case(3, 128, 16384, 1)]


def radial_points(case: Case) -> NDArray[np.float64]:
    """Spokes through the centre, spread by the golden ratio or its relatives."""
    spoke = np.arange(case.spokes)
    if case.axes == 2:
        angle = np.pi * 0.6180339887 * spoke
        directions = [np.sin(angle), np.cos(angle)]
    else:
        height, angle = 0.4655712319 * spoke % 1, 2 * np.pi * 0.6823278038 * spoke
        across = np.sqrt(1 - height**2)
        directions = [height, across * np.sin(angle), across * np.cos(angle)]
    radii = np.pi * (np.arange(2 * case.side) + 0.5 - case.side) / case.side
    points = np.transpose(directions)[:, None, :] * radii[:, None]
    # Rounded, so that every program is given the same points.
    return np.array(points.reshape(-1, case.axes).astype(np.float32), np.float64)


class Problem:
    """Writes the inputs, and keeps direct sums at some pixels and points of the first coil."""

    def __init__(self, case: Case, folder: Path) -> None:
        self.case, self.folder = case, folder
        random = np.random.default_rng(1)
        points = radial_points(case)
        values, images = (
            random.standard_normal((case.coils, 2 * size), np.float32).view(np.complex64)
            for size in (case.points, case.side**case.axes))
        for name, array in (("points", points), ("coordinates", points.T.astype(np.float32)),
                            ("values", values), ("images", images)):
            np.asarray(array).tofile(folder / name)
        trajectory = np.zeros((case.points, 3), np.complex64)
        trajectory[:, :case.axes] = points[:, ::-1] * case.side / (2 * np.pi)
        self.sides = [case.side, case.side, case.side if case.axes == 3 else 1]
        spokes = [2 * case.side, case.spokes]
        for name, array, sizes in (("trajectory", trajectory, [3, *spokes]),
                                   ("values", values, [1, *spokes, case.coils]),
                                   ("images", images, [*self.sides, case.coils])):
            array.tofile(folder / f"{name}.cfl")
            (folder / f"{name}.hdr").write_text(f"# Dimensions\n{' '.join(map(str, sizes))}\n")

        places = np.indices((case.side,) * case.axes).reshape(case.axes, -1).T - case.side // 2
        pixels, samples = (random.choice(len(array), CHECKED) for array in (places, points))
        self.truths = {
            "adjoint": (pixels, [np.exp(1j * (points @ x)) @ values[0] for x in places[pixels]]),
            "forward": (samples, [np.exp(-1j * (places @ k)) @ images[0] for k in points[samples]])}

    def error(self, suffix: str = "", fit_scale: bool = False) -> float:
        """The larger relative error of the last two results."""
        errors = []
        for name, (indices, truth) in self.truths.items():
            found = np.fromfile(self.folder / (name + suffix), np.complex64)[indices]
            if fit_scale:
                found = found * np.vdot(found, truth) / np.vdot(found, found)
            errors.append(float(np.linalg.norm(found - truth) / np.linalg.norm(truth)))
        return max(errors)

    def command(self, program: list[str], epsilon: float, *more: float) -> list[str]:
        numbers = [self.case.axes, self.case.side, epsilon, THREADS, *more]
        return program + [str(self.folder)] + [str(number) for number in numbers]

    def bart(self) -> list[float]:
        """The seconds of one whole command in each direction."""
        sides = ":".join(map(str, self.sides))
        runs: list[tuple[list[str], list[str]]] = [
            (["-a", "-d", sides], ["trajectory", "values", "adjoint"]),
            ([], ["trajectory", "images", "forward"])]
        return [measure(["bart", "nufft"] + options + [str(self.folder / n) for n in names]).seconds
                for options, names in runs]


def figures(command: list[str]) -> list[float]:
    """Seconds to prepare, for the adjoint and for the forward; megabytes; seconds in all."""
    start = time.perf_counter()
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [*map(float, output.split()[:4]), time.perf_counter() - start]


def loosest_finufft(problem: Problem, python: str, padding: float,
                    most_error: float) -> tuple[list[str], float]:
    """Its command and error at the loosest tolerance that is exact enough, or nears its floor."""
    program = [python, str(Path(__file__).with_name("finufft_plan.py"))]
    tried = []
    for epsilon in EPSILON * np.logspace(0.5, -1.5, 5):
        command = problem.command(program, epsilon, padding)
        figures(command)
        tried.append((command, problem.error()))
        if tried[-1][1] <= most_error:
            return tried[-1]
    most_error = max(most_error, FINUFFT_ALLOWANCE * min(error for _, error in tried))
    return next(pair for pair in tried if pair[1] <= most_error)


def beside_peers(case: Case, python: str | None, repeats: int, scratch: Path) -> list[list[str]]:
    problem = Problem(case, scratch)
    command = problem.command([str(PROGRAMS / "bench_nufft")], EPSILON)
    figures(command)
    programs = {"uvsplat": (command, problem.error())}
    if python:
        for padding in (2, 1.25):
            programs[f"FINUFFT, padding {padding}"] = loosest_finufft(
                problem, python, padding, FINUFFT_ALLOWANCE * programs["uvsplat"][1])
    medians = np.median([[figures(command) for command, _ in programs.values()]
                         for _ in range(repeats)], axis=0)
    ours = medians[0]
    title = " × ".join([str(case.side)] * case.axes)
    title += f", {case.points / 1e6:.1f} M points, {case.coils} coil{'s' * (case.coils > 1)}"
    rows = [[title if name == "uvsplat" else "", name, f"{error:.1e}",
             *(f"{1e3 * seconds:.0f} ms" for seconds in run[:3]), f"{run[3]:.0f} MB",
             "" if name == "uvsplat" else f"{run[1] / ours[1]:.1f}, {run[2] / ours[2]:.1f}"]
            for (name, (_, error)), run in zip(programs.items(), medians)]
    if shutil.which("bart"):
        bart = np.array(problem.bart())  # Once, since it takes so long.
        # Each of its commands starts, reads, prepares and writes, so ours are charged all that.
        whole = ours[4] - ours[2:0:-1]
        rows.append(["", "`bart nufft`", f"{problem.error('.cfl', fit_scale=True):.1e}", "",
                     *(f"{1e3 * seconds:.0f} ms" for seconds in bart), "",
                     ", ".join(f"{ratio:.1f}" for ratio in bart / whole)])
    return rows
