#!/usr/bin/env python3
"""Write the built-in arrays and point-source skies beside this script. The output is repeatable."""

import math
import random
from pathlib import Path
from typing import Callable, Iterator

ASSETS = Path(__file__).resolve().parent
Point = tuple[float, ...]


def y_array(arm_m: float) -> Iterator[Point]:
    """Three arms of nine, spaced by a power law and turned a little from north."""
    for azimuth in map(math.radians, (355, 115, 236)):
        for station in range(1, 10):
            radius = arm_m * (station / 9) ** 1.716
            yield radius * math.sin(azimuth), radius * math.cos(azimuth)


def scatter(count: int, gap_m: float, radius: Callable[[float], float], seed: int) -> list[Point]:
    """Antennas from the centre outwards, at roughly golden angles so that no side is bare."""
    rng = random.Random(seed)
    points: list[Point] = []
    while len(points) < count:
        distance = radius((len(points) + rng.random()) / count)
        azimuth = len(points) * math.pi * (3 - math.sqrt(5)) + rng.uniform(-0.9, 0.9)
        point = distance * math.sin(azimuth), distance * math.cos(azimuth)
        if all(math.dist(point, other) >= gap_m for other in points):
            points.append(point)
    return points


def core_and_halo(share: float, core_m: float, edge_m: float) -> Callable[[float], float]:
    """The radius that holds a fraction of the antennas, with `share` of them in the core."""
    def radius(fraction: float) -> float:
        if fraction < share:
            return core_m * math.pow(fraction / share, 0.8)
        return core_m * math.pow(edge_m / core_m, math.pow((fraction - share) / (1 - share), 0.7))
    return radius


def continent() -> Iterator[Point]:
    """Geocentric positions on the WGS 84 ellipsoid, spiralling out from 38° N, 100° W."""
    equator_m, eccentricity_squared = 6378137.0, 0.00669437999014
    for east, north in scatter(12, 1.5e5, lambda f: 1e5 + 3.1e6 * math.pow(f, 1.5), seed=4):
        latitude = math.radians(38) + 0.7 * north / equator_m
        longitude = math.radians(-100) + east / (equator_m * math.cos(latitude))
        normal = equator_m / math.sqrt(1 - eccentricity_squared * math.sin(latitude) ** 2)
        yield (normal * math.cos(latitude) * math.cos(longitude),
               normal * math.cos(latitude) * math.sin(longitude),
               normal * (1 - eccentricity_squared) * math.sin(latitude))


def write(name: str, header: str, rows: list[str]) -> None:
    (ASSETS / name).write_text("\n".join(["# Written by assets/generate.py.", header, *rows, ""]))


def write_array(name: str, prefix: str, points: list[Point]) -> None:
    header = "name east north" if len(points[0]) == 2 else "name x y z"
    write(f"arrays/{name}.txt", header,
          [f"{prefix}{number:02} " + " ".join(f"{metres:.2f}" for metres in point)
           for number, point in enumerate(points, 1)])


def write_points(name: str, count: int, image_arcsec: float, seed: int) -> None:
    """Sources from 1 Jy to 1 mJy in the inner 80 % of an image."""
    rng = random.Random(seed)
    reach = 0.4 * image_arcsec
    write(f"skies/{name}.txt", "east_arcsec north_arcsec flux_jy",
          [f"{rng.uniform(-reach, reach):.3f} {rng.uniform(-reach, reach):.3f} "
           f"{1e-3 ** (index / (count - 1)):.4g}" for index in range(count)])


def main() -> None:
    write_array("y27-a", "Y", list(y_array(21000)))
    write_array("y27-d", "Y", list(y_array(590)))
    write_array("core64", "C", scatter(64, 29, core_and_halo(0.65, 560, 4200), seed=47))
    write_array("low96", "L", scatter(96, 6, core_and_halo(0.6, 90, 750), seed=3))
    write_array("vlbi12", "V", list(continent()))
    write_points("narrow-field", 40, 2048 * 0.08, seed=5)
    write_points("wide-field", 100, 4096 * 1.5, seed=6)


if __name__ == "__main__":
    main()
