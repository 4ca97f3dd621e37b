"""Builds the Python package for pip, with CMake.

Every library that the build needs comes from the system, and so pip need download nothing for it.
CMAKE_ARGS in the environment adds to CMake's arguments.
"""

import base64
import hashlib
import os
import re
import shlex
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path
from typing import Any, Optional

ROOT = Path(__file__).resolve().parent.parent
VERSION = re.findall(r"project\(uvsplat VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]
STEM = f"uvsplat-{VERSION}"
PYTHON = f"cp{sys.version_info.major}{sys.version_info.minor}"
METADATA = f"""Metadata-Version: 2.1
Name: uvsplat
Version: {VERSION}
Summary: Radio imaging and non-uniform FFTs on any vendor's GPU, or none
License: GPL-3.0-or-later
Requires-Python: >=3.9
Requires-Dist: numpy>=1.21
""".encode()
Settings = Optional[dict[str, Any]]


def compile_package(prefix: Path) -> None:
    build = ROOT / f"build-{PYTHON}"
    for arguments in (
            ["-S", ROOT, "-B", build, "-G", "Ninja", f"-DPython_EXECUTABLE={sys.executable}",
             "-DUVSPLAT_PYTHON_INSTALL_DIR=.", "-DUVSPLAT_TESTS=OFF",
             "-DUVSPLAT_VIEWER=OFF", *shlex.split(os.environ.get("CMAKE_ARGS", ""))],
            ["--build", build, "--target", "uvsplat_python", "--parallel", os.cpu_count() or 1],
            ["--install", build, "--component", "python", "--prefix", prefix, "--strip"]):
        subprocess.run(["cmake", *map(str, arguments)], check=True)


def record_line(name: str, contents: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).decode().rstrip("=")
    return f"{name},sha256={digest},{len(contents)}\n"


def build_wheel(wheel_directory: str, config_settings: Settings = None,
                metadata_directory: Optional[str] = None) -> str:
    tag = f"{PYTHON}-{PYTHON}{sys.abiflags}-{re.sub('[-.]', '_', sysconfig.get_platform())}"
    with tempfile.TemporaryDirectory() as prefix:
        compile_package(Path(prefix))
        files = {str(path.relative_to(prefix)): path.read_bytes()
                 for path in sorted(Path(prefix).glob("uvsplat/*"))}
    info = f"{STEM}.dist-info"
    files[f"{info}/LICENSE"] = (ROOT / "LICENSE").read_bytes()
    files[f"{info}/METADATA"] = METADATA
    files[f"{info}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: uvsplat\nRoot-Is-Purelib: false\nTag: {tag}\n".encode())
    record = "".join(record_line(*entry) for entry in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
    path = Path(wheel_directory) / f"{STEM}-{tag}.whl"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, contents in files.items():
            wheel.writestr(name, contents)
    return path.name


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    path = Path(sdist_directory) / f"{STEM}.tar.gz"
    names = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines()
    with tarfile.open(path, "w:gz") as archive, tempfile.NamedTemporaryFile(buffering=0) as info:
        for name in names:
            archive.add(ROOT / name, f"{STEM}/{name}")
        info.write(METADATA)
        archive.add(info.name, f"{STEM}/PKG-INFO")
    return path.name
