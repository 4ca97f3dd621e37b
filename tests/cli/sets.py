"""Tiny Measurement Sets, stored in each way that casacore offers. Each maker takes a plain set at
a.ms in the working folder, and gives the names to predict into."""

import shutil
from pathlib import Path

import numpy as np
from casacore import tables

CELL = [4, 4]  # Channels and correlations.


def opened(path, **settings):
    return tables.table(path if isinstance(path, list) else str(path), ack=False, **settings)


def add_columns(path, manager, fixed=True, filled=True, shared=True, **spec):
    """MODEL_DATA, and perhaps a column that shares its storage manager. Both hold noise."""
    names = ["MODEL_DATA", "OTHER_DATA"] if shared else ["MODEL_DATA"]
    form = {"shape": CELL, "options": 5 if manager == "StandardStMan" else 4} if fixed else {}
    columns = [tables.makearrcoldesc(name, 0j, ndim=2, valuetype="complex", **form)
               for name in names]
    with opened(path, readonly=False) as rows:
        rows.addcols(tables.maketabdesc(columns), {"TYPE": manager, "NAME": "Added", "SPEC": spec})
        noise = np.random.default_rng(1).normal(size=(2, len(rows), *CELL, 2)) @ (1, 1j)
        for name, values in zip(names, noise):
            count = len(rows) if filled or name != "MODEL_DATA" else len(rows) // 2
            rows.putcol(name, values[:count], 0, count)


def stored_by(manager, **settings):
    def make():
        add_columns("a.ms", manager, **settings)
        return ["a.ms"]
    return make


def tiled(path="a.ms"):
    add_columns(path, "TiledColumnStMan", DEFAULTTILESHAPE=np.int32([4, 4, 8]))
    return [path]


def two_shapes():
    with opened("a.ms/SPECTRAL_WINDOW", readonly=False) as windows:
        windows.copyrows(windows, nrow=1)
        windows.putcell("NUM_CHAN", 1, 2)
        for name in "CHAN_FREQ", "CHAN_WIDTH":
            windows.putcell(name, 1, windows.getcell(name, 0)[:2])
    with opened("a.ms/DATA_DESCRIPTION", readonly=False) as setups:
        setups.copyrows(setups, nrow=1)
        setups.putcell("SPECTRAL_WINDOW_ID", 1, 1)
    with opened("a.ms", readonly=False) as rows:
        rows.putcol("DATA_DESC_ID", np.arange(len(rows), dtype=np.int32) % 2)
    return ["a.ms"]


def one_container():
    """All the storage managers' files are parts of one file, table.mf."""
    tables.taql("CREATE TABLE b.ms AS [storage='multifile', blocksize=16384] LIKE a.ms").close()
    tables.taql("INSERT INTO b.ms SELECT FROM a.ms").close()
    assert Path("b.ms/table.mf").exists()
    return ["b.ms"]


def two_inputs():
    tiled()
    shutil.copytree("a.ms", "b.ms")
    return ["a.ms", "b.ms"]


def reference(path="a.ms"):
    with opened(path) as rows:
        rows.query("ANTENNA1 != 1", name="view.ms", sortlist="ANTENNA2").close()
    return ["view.ms"]


def multi_ms():
    """As CASA lays it out: the parts lie inside, and share the first one's subtables."""
    for name in "a.ms", "b.ms":
        shutil.copytree("a.ms", f"..SUBMSS/{name}")
    shutil.rmtree("a.ms")
    with opened(["..SUBMSS/a.ms", "..SUBMSS/b.ms"]) as rows:
        rows.rename("multi.ms")
    description = Path("multi.ms/table.dat")
    description.write_bytes(description.read_bytes().replace(b"./..SUBMSS", b"././SUBMSS"))
    parts = Path("..SUBMSS").rename("multi.ms/SUBMSS")
    for subtable in [path.parent.name for path in parts.glob("a.ms/*/table.dat")]:
        shutil.rmtree(parts / "b.ms" / subtable)
        (parts / "b.ms" / subtable).symlink_to(f"../a.ms/{subtable}")
        Path("multi.ms", subtable).symlink_to(f"SUBMSS/a.ms/{subtable}")
    return ["multi.ms"]


def concatenation():
    shutil.copytree("a.ms", "b.ms")
    with opened(["a.ms", "b.ms"]) as rows:
        rows.rename("joined.ms")
    return ["joined.ms"]


def forwarded():
    shutil.copytree("a.ms", "b.ms")
    tables.msconcat(["a.ms", "b.ms"], "joined.ms")
    return ["joined.ms"]


def after(first, then):
    return lambda: first() and then()


LAYOUTS = {
    "new": lambda: ["a.ms"],
    "new, of two shapes": two_shapes,
    "shared tiles": tiled,
    "empty tiles": stored_by("TiledShapeStMan", fixed=False, filled=False, shared=False,
                             DEFAULTTILESHAPE=np.int32([4, 4, 4])),
    "shared buckets": stored_by("StandardStMan", BUCKETSIZE=2048),
    "empty cells in a shared file": stored_by("StandardStMan", fixed=False, filled=False),
    "incremental": stored_by("IncrementalStMan", fixed=False),
    "in memory": stored_by("StManAipsIO"),
    "one container": one_container,
    "two inputs": two_inputs,
    "new, through a reference": reference,
    "through a reference": after(tiled, reference),
    "new, in a Multi-MS": multi_ms,
    "new, through a reference to a concatenation":
        after(concatenation, lambda: reference("joined.ms")),
    "in a concatenation": after(tiled, concatenation),
    "new, beside forwarded columns": forwarded,
    "forwarded": after(tiled, forwarded),
}
