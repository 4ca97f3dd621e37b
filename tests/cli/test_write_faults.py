"""A fault at any write leaves a Measurement Set whole, and its model old, new or marked."""

import contextlib
import itertools
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

from conftest import PROGRAM, run
from sets import LAYOUTS, opened

SHIM = Path(PROGRAM).parent / "failing/libfail_write.so"
CPU = "--gridder cpu -j 1".split()
IMAGE = ["--size", "32", "--scale", "30asec", *CPU]
SIMULATE = "--array antennas.txt --sky sky.txt --feeds linear --times 3 --channels 4".split()


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("write_faults")
    (folder / "antennas.txt").write_text("east north\n0 0\n100 10\n-40 200\n300 -150\n")
    (folder / "sky.txt").write_text("east north flux q u\n60asec 30asec 1 0.2 0.1\n")
    for name in "a.ms", "a.uvfits":
        run(folder, "simulate", name, *SIMULATE)
    run(folder, "image", "a.ms", *IMAGE, "--niter", 5, "--pol", "IQU")
    return folder


def read_tree(root):
    """Each file's bytes, each link's target, and None for each folder."""
    tree = {}
    for folder, folders, files in os.walk(root):
        for path in (os.path.join(folder, name) for name in folders + files):
            tree[path] = (os.readlink(path) if os.path.islink(path)
                          else None if os.path.isdir(path) else Path(path).read_bytes())
    return tree


def restore(root, tree):
    present = read_tree(root)
    for path in sorted(present, reverse=True):
        if path not in tree or tree[path] != present[path]:
            (os.rmdir if present.pop(path) is None else os.unlink)(path)
    for path in sorted(tree.keys() - present.keys()):
        if tree[path] is None:
            os.mkdir(path)
        elif isinstance(tree[path], str):
            os.symlink(tree[path], path)
        else:
            Path(path).write_bytes(tree[path])


def sweep(words, errors, root="data"):
    """Gives what is left under `root` by a kill or an error at each call, and what is left by the
    runs that succeeded all the same. Of states that differ only in a private folder, it gives one.
    """
    start = read_tree(root)
    states = {}

    def note():
        tree = read_tree(root)
        public = [(path, content) for path, content in tree.items()
                  if "staging/" not in path and not Path(path).parts[1].startswith(".uvsplat")]
        states[frozenset(public)] = tree

    def launch(how, at=0):
        restore(root, start)
        shim = {"LD_PRELOAD": str(SHIM), "FAIL_UNDER": os.path.realpath(root), "FAIL_HOW": how,
                "FAIL_AT": str(at)}
        return subprocess.Popen([PROGRAM, *map(str, words)], env=os.environ | shim, text=True,
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    with launch("stop") as process:
        while os.WIFSTOPPED(status := os.waitpid(process.pid, os.WUNTRACED)[1]):
            note()
            process.send_signal(signal.SIGCONT)
        assert status == 0, process.stderr.read()
    finished = []
    for how in errors:
        for at in itertools.count(1):
            with launch(how, at) as process:
                output, log = process.communicate(timeout=60)
            if "spoiled" not in output:
                break
            assert process.returncode in (0, 4), (how, at, log)
            assert log.count("error:") == (process.returncode == 4), (how, at, log)
            note()
            if process.returncode == 0:
                finished.append(read_tree(root))
        assert at > 2 and process.returncode == 0
    return list(states.values()), finished


def read_set(path):
    """The columns and keywords, and whether the model is marked."""
    with opened(path) as rows:
        cells = {name: rows.getcol(name).tobytes() if rows.isscalarcol(name)
                 else [np.asarray(cell).tobytes() for cell in rows.getvarcol(name).values()]
                 for name in rows.colnames()}
        keywords = rows.colkeywordnames("MODEL_DATA") if "MODEL_DATA" in cells else []
        return cells | {"keywords": rows.getkeywords()}, "UVSPLAT_UNFINISHED" in keywords


def is_rounding_of(model, other):
    """Parameters that stay are worked out again from the correlations in each run."""
    if model is None or other is None or list(map(len, model)) != list(map(len, other)):
        return model == other
    found, exact = (np.frombuffer(b"".join(cell for cell in cells if len(cell) > 1), np.complex64)
                    for cells in (model, other))
    return np.allclose(found, exact, rtol=0, atol=1e-6)


def expect_safety(uvsplat, inputs, words, errors):
    """Sweeps a command that writes the models of some of the sets in data/."""
    sets = sorted(str(path) for path in Path("data").iterdir())
    start = read_tree("data")
    old = {path: read_set(path)[0] for path in sets}
    uvsplat(*words)
    new = {path: read_set(path)[0] for path in sets}
    assert all(old[path].get("MODEL_DATA") != new[path]["MODEL_DATA"] for path in inputs)
    restore("data", start)
    states, finished = sweep(words, errors)

    def ages():
        found = {}
        for path in sets:
            cells, marked = read_set(path)
            model = cells.pop("MODEL_DATA", None)
            assert cells == {name: old[path][name] for name in old[path] if name != "MODEL_DATA"}
            found[path] = ("marked" if marked
                           else "new" if is_rounding_of(model, new[path].get("MODEL_DATA"))
                           else "old" if model == old[path].get("MODEL_DATA") else "mixed")
        return found

    def is_refused(*paths):
        result = subprocess.run([PROGRAM, "image", *paths, *IMAGE, "--niter", "0", "--name", "less",
                                 "--spws", "0", "--subtract-model"],
                                capture_output=True, text=True)
        return result.returncode == 3 and "incomplete" in result.stderr

    marked_states = 0
    subtables = {path: content for path, content in start.items()
                 if Path(path).parent.name.isupper()}
    for state in states:
        assert subtables.items() <= state.items()
        restore("data", state)
        found = ages()
        # casacore shows the mark of a concatenation's first part alone, and no forwarded one.
        assert all(is_refused(path) for path in sets if found[path] == "mixed"), found
        if {found[path] for path in inputs} not in ({"old"}, {"new"}):
            assert is_refused(*inputs), found
            marked_states += 1
        uvsplat(*words)
        assert set(ages().values()) == {"new"}
        assert not any(".uvsplat" in path for path in read_tree("data"))
    assert marked_states > 0
    for state in {frozenset(state.items()): state for state in finished}.values():
        restore("data", state)
        assert set(ages().values()) == {"new"}


def lay_out(originals, layout):
    shutil.copytree(originals / "a.ms", "data/a.ms")
    with contextlib.chdir("data"):
        return [f"data/{name}" for name in LAYOUTS[layout]()]


# An error takes a run for each call, so layouts that repeat another's calls get only the kills.
ERRORS = {"new": "once full", "shared tiles": "once", "shared buckets": "full",
          "empty cells in a shared file": "full", "new, in a Multi-MS": "once"}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_fault_at_any_write_of_a_prediction(uvsplat, originals, layout):
    inputs = lay_out(originals, layout)
    words = ["predict", *inputs, "--model", originals / "a-I-model.fits", *CPU]
    expect_safety(uvsplat, inputs, words, ERRORS.get(layout, "").split())


@pytest.mark.parametrize("layout, command, errors", [
    ("two inputs", "image --size 32 --scale 30asec --niter 3 --update-model-required", ""),
    ("shared tiles", "wsclean -size 32 32 -scale 30asec -niter 3 -mgain 0.8 -pol QU", "full")])
def test_a_fault_at_any_write_after_cleaning(uvsplat, originals, layout, command, errors):
    """The second keeps the old Stokes I, which a fault must then not spoil either."""
    inputs = lay_out(originals, layout)
    gridder = CPU if command.startswith("image") else ["-direct-ft", "-j", "1"]
    expect_safety(uvsplat, inputs, [*command.split(), *gridder, *inputs], errors.split())


@pytest.mark.parametrize("layout", ["new", "shared buckets"])
def test_any_limit_on_file_size(uvsplat, originals, layout):
    inputs = lay_out(originals, layout)
    start = read_tree("data")
    old = read_set(*inputs)[0]
    old.pop("MODEL_DATA", None)
    words = ["predict", *inputs, "--model", originals / "a-I-model.fits", *CPU, "--quiet"]
    for most in 0, 263, 1000, 5000, *([9000, 100_000] if layout == "new" else []):
        restore("data", start)
        log = uvsplat(*words, code=4, preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_FSIZE, (most, most))).stderr
        assert log.count("\n") == 1 and "cannot write MODEL_DATA" in log
        assert "too large" in log or "cut short" in log
        assert old.items() <= read_set(*inputs)[0].items()
        assert read_tree("data").keys() == start.keys()


def test_a_fault_in_a_simulation_leaves_the_old_set_or_the_new(uvsplat, originals):
    lay_out(originals, "new")
    for name in "antennas.txt", "sky.txt":
        shutil.copy(originals / name, name)
    old = read_set("data/a.ms")
    words = ["simulate", "data/a.ms", *SIMULATE, "--noise", "1", "--overwrite"]
    states, _ = sweep(words, [])
    new = read_set("data/a.ms")
    assert new != old
    for state in states:
        restore("data", state)
        assert read_set("data/a.ms") in (old, new)
    restore("data", states[0])
    uvsplat(*words)
    assert os.listdir("data") == ["a.ms"]
    for most in 0, 1000, 30_000:
        uvsplat(*words, "--seed", 5, code=4,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most, most)))
        assert read_set("data/a.ms") == new and os.listdir("data") == ["a.ms"]


def test_a_fault_in_a_uvfits_copy_leaves_the_old_file_or_the_new(uvsplat, originals):
    output = Path("data/model.uvfits")
    output.parent.mkdir()
    output.write_bytes(b"old")
    states, _ = sweep(["predict", originals / "a.uvfits", "--model", originals / "a-I-model.fits",
                       "--output", output, *CPU], ["once", "full"])
    assert {state[str(output)] for state in states} == {b"old", output.read_bytes()}
