"""The top folders include each other only along the arrows of docs/architecture.md."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# What each folder may include beside itself. An arrow may skip floors.
BELOW: dict[str, set[str]] = {
    "shaders": set(),
    "engine": {"shaders"},
    "compute": {"engine", "shaders"},
    "api": {"compute", "engine", "shaders"},
    "viewer": {"api", "compute", "engine", "shaders"},
    "cli": {"viewer", "api", "compute", "engine", "shaders"},
    "library": {"api", "compute", "engine", "shaders"},
    "python": {"library", "api"},
}
SUFFIXES = {".c", ".cpp", ".h", ".hpp", ".inc", ".glsl", ".comp", ".vert", ".frag"}
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def wrong_includes(root: Path, folder: str) -> list[str]:
    wrong = []
    for source in sorted((root / folder).rglob("*")):
        if source.suffix not in SUFFIXES:
            continue
        for name in INCLUDE.findall(source.read_text(encoding="utf-8")):
            # Other libraries' headers, and generated ones, are in none of these places.
            places = (base / name for base in (source.parent, root, root / "api/include"))
            header = next((place.resolve() for place in places if place.is_file()), None)
            if header and header.relative_to(root).parts[0] not in BELOW[folder] | {folder}:
                wrong.append(f"{source.relative_to(root)} includes {name}")
    return wrong


def test_includes_follow_the_arrows() -> None:
    assert all((ROOT / folder).is_dir() for folder in BELOW)
    assert [line for folder in BELOW for line in wrong_includes(ROOT, folder)] == []


def test_an_include_against_an_arrow_is_found(tmp_path: Path) -> None:
    wrong = ["api/job.hpp", "../api/job.hpp", "uvsplat/image.hpp"]
    files: dict[str, list[str]] = {
        "api/job.hpp": ["engine/core.hpp"], "api/include/uvsplat/image.hpp": [],
        "engine/core.hpp": ["fmt/core.h", *wrong]}
    for name, includes in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("".join(f'#include "{each}"\n' for each in includes))
    assert wrong_includes(tmp_path, "api") == []
    assert wrong_includes(tmp_path, "engine") == [f"engine/core.hpp includes {name}"
                                                  for name in wrong]
