"""Hands the package's own objects to the engine, which reads models and gains from files."""

import os
import pathlib
import tempfile
from typing import Any, Sequence, Union

from ._components import Component, as_difmap_model
from ._gains import Gains
from ._images import ImagePlane, ImageResult
from ._core import UsageError
from ._options import Path, as_flags, is_path

ModelPart = Union[Path, ImageResult, ImagePlane, Component]
Model = Union[ModelPart, Sequence[ModelPart]]


class Scratch:
    """A temporary folder that is made only if it is needed."""

    def __init__(self) -> None:
        self.folders: list["tempfile.TemporaryDirectory[str]"] = []
        self.count = 0

    def __enter__(self) -> "Scratch":
        return self

    def __exit__(self, *details: object) -> None:
        for folder in self.folders:
            folder.cleanup()

    def prefix(self) -> str:
        if not self.folders:
            self.folders.append(tempfile.TemporaryDirectory(prefix="uvsplat-"))
        self.count += 1
        return os.path.join(self.folders[0].name, f"part{self.count}")

    def flags(self, options: dict[str, Any], paths: Sequence[bytes]) -> dict[str, bytes]:
        return as_flags(self.with_gains_file(options), paths)

    def with_gains_file(self, options: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(options.get("gains"), Gains):
            return options
        path = self.prefix() + "-gains.h5"
        options["gains"].write(path)
        return {**options, "gains": path}

    def components_file(self, components: Sequence[Component]) -> str:
        path = self.prefix() + ".mod"
        pathlib.Path(path).write_text(as_difmap_model(components))
        return path

    def plane_file(self, model: ImagePlane, others: Sequence[ImagePlane] = ()) -> str:
        prefix = self.prefix()
        model.write(prefix + "-model.fits")
        # A model in apparent flux needs its beam.
        for beam in others:
            if (beam.kind, beam.polarisation, beam.channel, beam.interval) == (
                    "beam", model.polarisation, model.channel, model.interval):
                beam.write(prefix + "-beam.fits")
        return prefix + "-model.fits"

    def models(self, model: Model) -> list[bytes]:
        parts = model if isinstance(model, (list, tuple)) else [model]
        components = [part for part in parts if isinstance(part, Component)]
        files: list[Any] = [self.components_file(components)] if components else []
        for part in parts:
            if isinstance(part, ImageResult):
                planes = [plane for plane in part.planes
                          if plane.kind == "model" and plane.channel is not None]
                if not planes:
                    raise UsageError("this result has no model; clean with niter above 0")
                files += [self.plane_file(plane, part.planes) for plane in planes]
            elif isinstance(part, ImagePlane):
                if part.kind != "model":
                    raise UsageError(f"model is a plane of the kind {part.kind!r}; give the whole "
                                     "result, or its plane('model')")
                files.append(self.plane_file(part))
            elif is_path(part):
                files.append(part)
            elif not isinstance(part, Component):
                raise TypeError("model must be a file's name, an ImageResult, an ImagePlane, a "
                                f"Component or a list of those, not {type(part).__name__}")
        return list(map(os.fsencode, files))
