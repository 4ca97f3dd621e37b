"""Radio imaging and non-uniform FFTs on any vendor's GPU, or none."""

from . import _core
from ._components import Component
from ._core import InputError, ResourceError, UsageError
from ._data import DataInfo, Direction, Field, Visibilities, Window, info, read
from ._ducc import dirty2vis, vis2dirty
from ._gains import Gains
from ._images import Cube, ImagePlane, ImageResult
from ._imaging import CleanResult, Cycle, Session, clean, image
from ._models import FitResult, calibrate, fit, predict, write_prediction
from ._operators import Nufft, Operator

__version__: str = _core.version
__all__ = ["CleanResult", "Component", "Cube", "Cycle", "DataInfo", "Direction", "Field",
           "FitResult", "Gains", "ImagePlane", "ImageResult", "InputError", "Nufft", "Operator",
           "ResourceError", "Session", "UsageError", "Visibilities", "Window", "calibrate", "clean",
           "dirty2vis", "fit", "image", "info", "predict", "read", "vis2dirty", "write_prediction"]
