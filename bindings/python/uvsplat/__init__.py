"""Radio imaging and non-uniform FFTs on any vendor's GPU, or none."""

from . import _core
from ._core import InputError, ResourceError, UsageError
from ._ducc import dirty2vis, vis2dirty
from ._imaging import CleanResult, ImagePlane, ImageResult, clean, image
from ._operators import Nufft, Operator

__version__: str = _core.version
__all__ = ["CleanResult", "ImagePlane", "ImageResult", "InputError", "Nufft", "Operator",
           "ResourceError", "UsageError", "clean", "dirty2vis", "image", "vis2dirty"]
