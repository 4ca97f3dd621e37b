"""Progress, notices and warnings of a run."""

import logging
import os
import sys
import time
import warnings
from typing import Any, Callable, Optional, TypeVar, Union

Progress = Union[Callable[[str, float], object], bool, None]
Result = TypeVar("Result")


def is_watched() -> bool:
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


class ProgressLine:
    """One line that is written over, which a terminal and a notebook both show."""

    WIDTH = 72

    def __init__(self) -> None:
        self.due = time.monotonic() + 0.5
        self.shown = False

    def __call__(self, task: str, fraction: float) -> None:
        if time.monotonic() >= self.due:
            self.due, self.shown = time.monotonic() + 0.2, True
            self.write(f"{'#' * round(20 * fraction):.<20} {fraction:4.0%} {task}")

    def write(self, text: str) -> None:
        print(f"\r{text[:self.WIDTH]:<{self.WIDTH}}", end="\r", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self.shown:
            self.write("")


class Listener:
    """Hears a run on its worker threads, and keeps what belongs on the caller's."""

    def __init__(self, progress: Progress) -> None:
        if not (progress is None or isinstance(progress, bool) or callable(progress)):
            raise TypeError("progress must be a function of a task's name and a fraction, or a "
                            "bool")
        self.line = ProgressLine()
        self.callback: Optional[Callable[[str, float], object]] = None
        if callable(progress):
            self.callback = progress
        elif is_watched() if progress is None else progress:
            self.callback = self.line
        self.raised: Optional[BaseException] = None
        self.warnings: list[str] = []

    def progress(self, task: str, fraction: float) -> bool:
        try:
            if self.callback and not self.raised:
                self.callback(task, fraction)
        except BaseException as error:
            self.raised = error
        return self.raised is None

    def notice(self, message: bytes) -> None:
        logging.getLogger("uvsplat").info(os.fsdecode(message))

    def warning(self, message: bytes) -> None:
        self.warnings.append(os.fsdecode(message))

    def run(self, work: Callable[..., Result], *arguments: Any) -> Result:
        try:
            result = work(*arguments, self)
        except RuntimeError:
            if not self.raised:
                raise
        finally:
            self.line.clear()
        if self.raised:
            raise self.raised
        for message in self.warnings:
            warnings.warn(message, stacklevel=3)
        return result
