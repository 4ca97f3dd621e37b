"""Predicting, calibrating and fitting with a model of the sky."""

import json
import os
from dataclasses import dataclass, field
from typing import Any, Sequence, Union

from . import _core
from ._components import Component, from_report
from ._data import Visibilities, as_visibilities
from ._gains import Gains, load_gains
from ._listener import Listener, Progress
from ._options import Path, Paths, as_paths
from ._scratch import Model, Scratch


@dataclass(frozen=True)
class FitResult:
    """The fitted `components`, with their errors. `chi_squared` is for each degree of freedom."""

    components: list[Component]
    chi_squared: float
    converged: bool
    report: dict[str, Any] = field(repr=False)


def predict(path: Paths, model: Model, *, progress: Progress = None,
            **options: Any) -> list[Visibilities]:
    """A model's visibilities, in the rows that `read` gives. Nothing is written.

    `model` is a file's name, an ImageResult, an ImagePlane, a Component, or a list of those. The
    options are those of `uvsplat predict`.
    """
    if {"output", "model_column"} & options.keys():
        raise _core.UsageError("predict() writes nothing; call write_prediction()")
    paths = as_paths(path)
    with Scratch() as scratch:
        return as_visibilities(Listener(progress).run(
            _core.predict, paths, scratch.models(model), scratch.flags(options, paths)), paths)


def write_prediction(path: Paths, model: Model, *, progress: Progress = None,
                     **options: Any) -> list[str]:
    """Write a model's visibilities as `uvsplat predict` does, and return the files' names."""
    paths = as_paths(path)
    with Scratch() as scratch:
        return list(map(os.fsdecode, Listener(progress).run(
            _core.write_prediction, paths, scratch.models(model), scratch.flags(options, paths))))


def calibrate(path: Paths, model: Model, *, progress: Progress = None, **options: Any) -> Gains:
    """Solve for antenna gains against a model, which is as for `predict`.

    The options are those of `uvsplat calibrate`. Files are written only if `name` is given.
    """
    paths = as_paths(path)
    with Scratch() as scratch:
        prefix = os.fsdecode(options.get("name") or scratch.prefix())
        report = Listener(progress).run(_core.calibrate, paths, scratch.models(model),
                                        scratch.flags({**options, "name": prefix}, paths))
        return load_gains(prefix, json.loads(report))


def fit(path: Paths, model: Union[Path, Component, Sequence[Component]], *,
        progress: Progress = None, **options: Any) -> FitResult:
    """Fit points and Gaussians to the visibilities, starting from components or a Difmap file.

    If no component names numbers to `vary`, all of them vary. The options are those of
    `uvsplat fit`. A file is written only if `name` or `output` is given.
    """
    paths = as_paths(path)
    with Scratch() as scratch:
        start = scratch.models(model)
        if len(start) != 1:
            raise _core.UsageError("model must be one Difmap file, or some Components")
        own = {**options, "model": start[0], "name": options.get("name") or scratch.prefix()}
        report = json.loads(Listener(progress).run(_core.fit, paths, scratch.flags(own, paths)))
    found = report["fit"]
    return FitResult(list(map(from_report, found["components"])), found["chi_squared_after"],
                     found["converged"], report)
