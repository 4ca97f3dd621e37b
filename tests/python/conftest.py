import os
import subprocess

import pytest


def command(line, folder=None):
    return subprocess.run([os.environ["UVSPLAT"], *line.split()], cwd=folder, check=True,
                          capture_output=True, text=True).stdout


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """0.5 Jy, 20" east and 12" north of the centre. one.ms lies beside it."""
    folder = tmp_path_factory.mktemp("data")
    (folder / "sky.txt").write_text("east north flux\n20asec 12asec 0.5\n")
    for name in "one.uvfits", "one.ms":
        command(f"simulate {name} --sky sky.txt --array y27-d --ra 30deg --dec 40deg --frequency"
                " 20GHz --bandwidth 1GHz --channels 4 --times 12 --noise 10mJy --feeds linear",
                folder)
    return folder / "one.uvfits"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
