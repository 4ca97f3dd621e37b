"""Run clang-tidy over a finished build, skipping the files whose inputs have passed before."""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# From release 22 on it does not search system headers, which halves its time.
TIDY = "clang-tidy-22"
# Parsing only the templates that a file uses halves the time, as most are the standard library's.
CLANG_FLAGS = ["-Wno-everything", "-fdelayed-template-parsing"]
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "uvsplat" / "tidy"


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def read_dependencies(build: Path) -> dict[str, list[Path]]:
    """Each object file's sources and headers, as the compiler reported them to Ninja."""
    dependencies = {}
    for block in output_of("ninja", "-C", str(build), "-t", "deps").split("\n\n"):
        heading, *paths = block.strip().split("\n")
        dependencies[heading.split(":")[0]] = [build / path.strip() for path in paths]
    return dependencies


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def check(entry: dict[str, str], dependencies: dict[str, list[Path]], settings: str) -> bool:
    # Clang cannot read GCC's precompiled headers.
    words = shlex.split(re.sub(r"-include \S*cmake_pch\S*", "", entry["command"]))
    flags = words[1:words.index("-o")]
    inputs = dependencies[words[words.index("-o") + 1]]
    key = " ".join([settings, entry["file"], *flags, *map(digest, inputs)]).replace(str(ROOT), "")
    stamp = PASSED / hashlib.sha256(key.encode()).hexdigest()
    if stamp.exists():
        return True
    result = subprocess.run([TIDY, "--quiet", f"--config-file={ROOT / '.clang-tidy'}",
                             entry["file"], "--", *flags, *CLANG_FLAGS],
                            cwd=entry["directory"], capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    # Of the generated sources, only the batches of a unity build hold the project's code.
    entries = [entry for entry in json.loads((build / "compile_commands.json").read_text())
               if not Path(entry["file"]).is_relative_to(build) or "/unity/" in entry["file"]]
    dependencies = read_dependencies(build)
    settings = output_of(TIDY, "--version") + digest(ROOT / ".clang-tidy")
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda entry: check(entry, dependencies, settings), entries))
    print(f"clang-tidy: {results.count(True)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
