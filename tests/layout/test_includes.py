"""The top folders include each other only along the arrows of docs/internals/architecture.md."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# What each folder may include beside itself. An arrow may skip floors.
BELOW: dict[str, set[str]] = {
    "shaders": set(),
    "engine": {"shaders"},
    "compute": {"engine", "shaders"},
    "jobs": {"compute", "engine", "shaders"},
    "viewer": {"jobs", "compute", "engine", "shaders"},
    "cli": {"viewer", "jobs", "compute", "engine", "shaders"},
    "bindings": {"jobs", "compute", "engine", "shaders"},
}
SUFFIXES = {".c", ".cpp", ".h", ".hpp", ".inc", ".glsl", ".comp", ".vert", ".frag"}
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
ABOVE_COMPUTE = ["jobs", "bindings", "viewer", "cli"]
BACK_END = re.compile(
    r"compute/(?:cpu|vulkan|opengl|gridders)/|\b(?:Cpu|Vulkan|Gl)(?:Backend|Image|Grid|Gridder)\b")


def wrong_includes(root: Path, folder: str) -> list[str]:
    wrong = []
    for source in sorted((root / folder).rglob("*")):
        if source.suffix not in SUFFIXES:
            continue
        for name in INCLUDE.findall(source.read_text(encoding="utf-8")):
            # Other libraries' headers, and generated ones, are in none of these places.
            places = (base / name for base in (source.parent, root, root / "bindings/include"))
            header = next((place.resolve() for place in places if place.is_file()), None)
            if header and header.relative_to(root).parts[0] not in BELOW[folder] | {folder}:
                wrong.append(f"{source.relative_to(root)} includes {name}")
    return wrong


def back_ends_named(root: Path, source: Path) -> set[str]:
    """In a file, or in any of the project's headers that it brings in."""
    seen, waiting, found = set(), [source], set()
    while waiting:
        path = waiting.pop()
        if path in seen or not path.is_file():
            continue
        seen.add(path)
        code = re.sub(r"//.*", "", path.read_text(encoding="utf-8"))
        found.update(BACK_END.findall(code))
        waiting += [root / name for name in INCLUDE.findall(code)]
    return found


def test_no_layer_above_compute_names_a_back_end() -> None:
    sources = [path for folder in ABOVE_COMPUTE for path in (ROOT / folder).rglob("*.[ch]pp")]
    assert len(sources) > 100
    assert {str(path): names for path in sources if (names := back_ends_named(ROOT, path))} == {}


def test_a_back_end_is_found_behind_another_header(tmp_path: Path) -> None:
    (tmp_path / "job.cpp").write_text('#include "list.hpp"\nVulkanImage* image;  // CpuImage\n')
    (tmp_path / "list.hpp").write_text('#include "compute/opengl/gl_backend.hpp"\n')
    assert back_ends_named(tmp_path, tmp_path / "job.cpp") == {"VulkanImage", "compute/opengl/"}


def test_includes_follow_the_arrows() -> None:
    assert all((ROOT / folder).is_dir() for folder in BELOW)
    assert [line for folder in BELOW for line in wrong_includes(ROOT, folder)] == []


def test_one_file_has_the_calls_that_only_linux_knows() -> None:
    linux = re.compile(r'"/proc|"/sys|\.so\.\d|<(endian|malloc|sched|linux/\w+)\.h>'
                       r"|sys/(sendfile|syscall)"
                       r"|\b(O_TMPFILE|O_PATH|F_OFD_\w+|MADV_\w+|renameat2|on_exit|\w+_np\()")
    assert [str(path.relative_to(ROOT)) for folder in BELOW
            for path in (ROOT / folder).rglob("*.[ch]pp")
            if linux.search(re.sub(r"//.*", "", path.read_text(encoding="utf-8")))] == [
                "engine/core/system.cpp"]


def test_the_core_knows_no_samples() -> None:
    sources = sorted((ROOT / "engine/core").iterdir())
    assert sources
    assert [source.name for source in sources
            if "engine/samples/" in source.read_text(encoding="utf-8")] == []


def test_an_include_against_an_arrow_is_found(tmp_path: Path) -> None:
    wrong = ["jobs/job.hpp", "../jobs/job.hpp", "uvsplat/image.hpp"]
    files: dict[str, list[str]] = {
        "jobs/job.hpp": ["engine/core.hpp"], "bindings/include/uvsplat/image.hpp": [],
        "engine/core.hpp": ["fmt/core.h", *wrong]}
    for name, includes in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("".join(f'#include "{each}"\n' for each in includes))
    assert wrong_includes(tmp_path, "jobs") == []
    assert wrong_includes(tmp_path, "engine") == [f"engine/core.hpp includes {name}"
                                                  for name in wrong]
