"""Packs an installed conda package as one archive that needs only glibc.

usage: make_archive.py ENVIRONMENT FOLDER
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

GLIBC = re.compile(r"lib(c|m|dl|rt|pthread|resolv|util)\.so\.\d|ld-linux")
NEWEST_GLIBC = (2, 28)
MAX_BYTES = 40 * 2**20
# The program asks for these by name when it needs them. Vulkan, OpenGL, X11 and MPI are the host's.
LOADED_LATER = ["libglfw.so.3", "libcairo.so.2", "libhdf5.so.[0-9][0-9][0-9]"]
# glibc asks for this by name when an exception passes through it.
UNWINDER = "libgcc_s.so.1"


def output_of(*words: object) -> str:
    return subprocess.check_output(list(map(str, words)), text=True)


def needed_by(binary: Path) -> list[str]:
    return [name for name in output_of("patchelf", "--print-needed", binary).split()
            if not GLIBC.match(name)]


def check_glibc(binary: Path) -> None:
    versions = re.findall(r"GLIBC_(\d+)\.(\d+)", output_of("readelf", "--version-info", binary))
    if any((int(major), int(minor)) > NEWEST_GLIBC for major, minor in versions):
        sys.exit(f"{binary.name} needs a glibc newer than {'.'.join(map(str, NEWEST_GLIBC))}")


def copy_binaries(environment: Path, root: Path) -> list[Path]:
    """Returns the libraries that it has copied.

    They get names of their own. A GPU's driver must find the host's libstdc++ and libxcb, and would
    take any that are already loaded under those names.
    """
    sources = environment / "lib"
    names = {library.name: library.name
             for pattern in LOADED_LATER for library in [next(sources.glob(pattern))]}
    waiting = [(environment / "bin/uvsplat", root / "bin/uvsplat"),
               *((sources / name, root / "lib" / name) for name in names)]
    while waiting:
        source, copy = waiting.pop()
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)
        copy.chmod(0o755)
        output_of("strip", "--strip-unneeded", copy)
        check_glibc(copy)
        changes = ["--set-rpath", "$ORIGIN/../lib"]
        for name in needed_by(copy):
            if name not in names:
                names[name] = name if name == UNWINDER else name.replace(".so", "-uvsplat.so")
                waiting.append((sources / name, root / "lib" / names[name]))
            changes += ["--replace-needed", name, names[name]]
        if copy.parent.name == "lib":
            changes += ["--set-soname", copy.name]
        output_of("patchelf", *changes, copy)
    return [(sources / name).resolve() for name in names]


def copy_licences(environment: Path, libraries: list[Path], folder: Path) -> None:
    shipped = {str(path.relative_to(environment)) for path in libraries} | {"bin/uvsplat"}
    lines = []
    for record in sorted(environment.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        if shipped.isdisjoint(package["files"]):
            continue
        lines.append(f"{package['name']} {package['version']}: {package.get('license')}\n")
        for texts in Path(package["extracted_package_dir"]).glob("info/licenses"):
            shutil.copytree(texts, folder / package["name"])
    (folder / "README").write_text(
        "uvsplat comes with these libraries, as conda-forge builds them.\n\n" + "".join(lines))


def main(environment: Path, folder: Path) -> None:
    version = output_of(environment / "bin/uvsplat", "--version").split()[1]
    name = f"uvsplat-{version}-linux-{output_of('uname', '-m').strip()}"
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        root = Path(scratch, name)
        libraries = copy_binaries(environment, root)
        record = json.loads(next(environment.glob("conda-meta/uvsplat-*.json")).read_text())
        for file in record["files"]:
            if file.startswith("share/"):
                (root / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(environment / file, root / file)
        copy_licences(environment, libraries, root / "share/licences")
        # Apart from bin/, so that it hides a real WSClean only when asked to.
        (root / "compat").mkdir()
        (root / "compat/wsclean").symlink_to("../bin/uvsplat")
        archive = Path(scratch, f"{name}.tar.xz")
        output_of("tar", "--create", "--sort=name", "--owner=0", "--group=0", "--file", archive,
                  "--use-compress-program=xz -6 -T0", "--directory", scratch, name)
        size = archive.stat().st_size
        if size > MAX_BYTES:
            sys.exit(f"the archive would take {size / 2**20:.1f} MiB, which is over the limit")
        print(f"{archive.replace(folder / archive.name)}: {size / 2**20:.1f} MiB")


if __name__ == "__main__":
    main(*(Path(word).resolve() for word in sys.argv[1:]))
