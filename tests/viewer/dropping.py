"""The source's side of X11 drag and drop, which xdotool lacks."""

import ctypes
from ctypes import c_char_p, c_int, c_long, c_ulong, c_void_p
from pathlib import Path

from desktop import Desktop, wait_for

CLIENT_MESSAGE, SELECTION_REQUEST, SELECTION_NOTIFY = 33, 30, 31
# Every field of these three events takes one long.
Event = c_long * 24


def drop_file(desktop: Desktop, target: int, path: Path) -> None:
    x11 = ctypes.CDLL("libX11.so.6")
    x11.XOpenDisplay.restype = c_void_p
    display = c_void_p(x11.XOpenDisplay(desktop.environment["DISPLAY"].encode()))

    def call(name: str, *arguments: object) -> int:
        return int(getattr(x11, name)(display, *(c_ulong(one) if isinstance(one, int) else one
                                                 for one in arguments)))

    def atom(name: str) -> int:
        return call("XInternAtom", c_char_p(name.encode()), 0)

    def send(window: int, *fields: int) -> None:
        call("XSendEvent", window, 0, 0, Event(*fields))
        call("XFlush")

    source = call("XCreateSimpleWindow", call("XDefaultRootWindow"), 0, 0, 1, 1, 0, 0, 0)
    call("XSetSelectionOwner", atom("XdndSelection"), source, 0)
    send(target, CLIENT_MESSAGE, 0, 0, 0, target, atom("XdndEnter"), 32, source, 5 << 24,
         atom("text/uri-list"))
    send(target, CLIENT_MESSAGE, 0, 0, 0, target, atom("XdndDrop"), 32, source)

    event = Event()
    wait_for(lambda: call("XCheckTypedEvent", SELECTION_REQUEST, event),
             lambda: "the window did not ask what was dropped")
    requestor, selection, kind, name, time = event[5:10]
    text = path.as_uri().encode() + b"\r\n"
    call("XChangeProperty", requestor, name, kind, c_int(8), 0, c_char_p(text), len(text))
    send(requestor, SELECTION_NOTIFY, 0, 0, 0, requestor, selection, kind, name, time)
    wait_for(lambda: call("XCheckTypedEvent", CLIENT_MESSAGE, event),
             lambda: "the window did not finish the drop")
    call("XCloseDisplay")
