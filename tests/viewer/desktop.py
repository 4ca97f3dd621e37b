"""A private X display, and a viewer on it that is worked with real mouse and key events."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

PROGRAM = os.environ.get("UVSPLAT", str(Path(__file__).resolve().parents[2] / "build/bin/uvsplat"))
PATIENCE_SECONDS = 120
# The page of the side bar that has the widgets whose names start so.
PAGES = {"Work": "robustness taper weight clean solve components section.Weighting",
         "Data": "field uv_range time play channels antennas planes size scale corrected",
         "View": "colour_map inverted stretch limits contour pin region sky_coordinates",
         "Engine": "gridder compare tab.Grid tab.Timing"}
State = dict[str, Any]
Place = tuple[float, float]


def wait_for(check: Callable[[], Any], describe: Callable[[], str]) -> Any:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := check()):
        assert time.monotonic() < deadline, describe()
        time.sleep(0.01)
    return result


class Desktop:
    """Xvfb with a window manager, which minimising and closing need."""

    def __init__(self) -> None:
        reader, writer = os.pipe()
        self.processes = [subprocess.Popen(
            ["Xvfb", "-displayfd", str(writer), "-screen", "0", "1600x1100x24", "-nolisten", "tcp",
             "-noreset"], pass_fds=[writer], stderr=subprocess.DEVNULL)]
        os.close(writer)
        with os.fdopen(reader) as numbers:
            self.environment = {**os.environ, "DISPLAY": ":" + numbers.readline().strip()}
        self.environment.pop("WAYLAND_DISPLAY", None)
        settings = Path(__file__).with_name("openbox.xml")
        self.processes.append(subprocess.Popen(
            ["openbox", "--sm-disable", "--config-file", str(settings)], env=self.environment,
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
        wait_for(self.manager_answers, lambda: "openbox did not start")

    def manager_answers(self) -> bool:
        """Openbox announces itself before it listens, and can then overlook a new window."""
        self.run("xdotool", "set_num_desktops", 7)
        return self.run("xdotool", "get_num_desktops").strip() == "7"

    def run(self, *words: object) -> str:
        return subprocess.run([str(word) for word in words], env=self.environment, text=True,
                              capture_output=True, timeout=PATIENCE_SECONDS).stdout

    def close(self) -> None:
        for process in reversed(self.processes):
            process.terminate()
            process.wait()


class Viewer:
    """Each action returns once the viewer has seen it, by the state that the viewer dumps."""

    def __init__(self, desktop: Desktop, folder: Path, words: Sequence[object],
                 environment: dict[str, str]) -> None:
        self.desktop = desktop
        self.dump = folder / ".state.json"
        self.log = folder / ".stderr"
        self.dump.unlink(missing_ok=True)
        self.presses = 0
        self.clicks = 0
        self.page = "Work"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [PROGRAM, "view", *map(str, words)], cwd=folder, stdout=subprocess.DEVNULL,
                stderr=log,
                env={**desktop.environment, **environment, "UVSPLAT_VIEW_STATE": str(self.dump)})

    def start(self) -> None:
        self.until(lambda state: state["frames"] > 0)
        self.window = wait_for(
            lambda: self.xdotool("search", "--onlyvisible", "--pid", self.process.pid).strip(),
            lambda: "no window appeared")
        self.xdotool("windowactivate", "--sync", self.window)

    def xdotool(self, *words: object) -> str:
        return self.desktop.run("xdotool", *words)

    @property
    def state(self) -> State:
        assert self.process.poll() is None, self.log.read_text()
        state: State = json.loads(self.dump.read_text()) if self.dump.exists() else {}
        return state

    def until(self, holds: Callable[[State], object]) -> State:
        def check() -> State:
            state = self.state
            return state if state and state["presses"] >= self.presses and holds(state) else {}

        found: State = wait_for(check, lambda: f"still waiting, in the state {self.state}")
        return found

    def settle(self, holds: Callable[[State], object] = lambda state: True) -> State:
        return self.until(lambda state: state["settled"] and holds(state))

    def move(self, widget: str, place: Place = (0.5, 0.5)) -> None:
        """Places run from (0, 0) at the widget's top left to (1, 1)."""
        for page, starts in PAGES.items():
            if widget.startswith(tuple(starts.split())) and page != self.page:
                self.page = page
                if f"page.{page}" in self.state["widgets"]:
                    self.click(f"page.{page}")
        state = self.until(lambda state: state["still"] and widget in state["widgets"]
                           or state["busy"] and widget in state["widgets"])
        left, top, right, bottom = state["widgets"][widget]
        pointer = [round(left + place[0] * (right - left)), round(top + place[1] * (bottom - top))]
        self.xdotool("mousemove", "--window", self.window, *pointer)
        self.until(lambda state: state["pointer"] == pointer)

    def send(self, presses: int, *words: object) -> None:
        self.presses = self.state["presses"] + presses
        self.xdotool(*words)
        self.until(lambda state: True)

    def press(self, button: int = 1) -> None:
        self.clicks += 1
        self.send(1, "mousedown", button)

    def release(self, button: int = 1) -> None:
        self.send(1, "mouseup", button)

    def click(self, widget: str, place: Place = (0.5, 0.5)) -> None:
        self.move(widget, place)
        self.clicks += 1
        self.send(2, "click", 1)

    def choose(self, widget: str, item: str) -> None:
        self.click(widget)
        self.click(f"{widget}.{item}")

    def drag(self, widget: str, *path: Place) -> None:
        self.move(widget, path[0])
        self.press()
        for place in path[1:]:
            self.move(widget, place)
        self.release()

    def key(self, *strokes: str) -> None:
        for stroke in strokes:
            self.send(2 * len(stroke.split("+")), "key", stroke)

    def type(self, text: str) -> None:
        """Fills the field that has the keyboard, and presses Enter."""
        self.until(lambda state: state["typing"])
        letters = self.state["letters"] + len(text)
        self.xdotool("type", "--delay", "2", "--", text)
        self.until(lambda state: state["letters"] >= letters and state["still"])
        self.key("Return")

    def save(self, what: str) -> str:
        """Returns the message."""
        self.settle()
        self.click("save")
        self.click(f"save.{what}")
        message: str = self.settle(lambda state: state["message"] or state["error"])["message"]
        return message

    def close(self) -> None:
        if self.process.poll() is None:
            self.process.kill()
        self.process.wait()
        self.xdotool("mouseup", 1, "mouseup", 3, "keyup", "shift", "keyup", "ctrl")
