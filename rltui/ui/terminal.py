"""Leaving cleanly on a signal, or when the terminal goes away."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator

CHECK_SECONDS = 1.0
GRACE_SECONDS = 4.0  # an orderly exit takes a few tenths of a second


@contextlib.contextmanager
def guarded(leave: Callable[[int], None]) -> Iterator[None]:
    """Call `leave(status)` from a thread on SIGHUP, SIGINT or SIGTERM, and when the terminal is gone.

    On a dead terminal Textual's input thread spins and its output queue blocks, and no SIGHUP comes under `nohup`
    or `disown`. So a thread looks at the terminal, and ends the process if the orderly way does not.
    """
    if sys.platform == "win32" or not os.isatty(0):
        yield
        return
    import termios

    modes = termios.tcgetattr(0)
    received: list[int] = []
    done = threading.Event()

    def restore() -> None:
        with contextlib.suppress(termios.error):
            termios.tcsetattr(0, termios.TCSANOW, modes)

    def watch() -> None:
        while not received and os.isatty(0):
            if done.wait(CHECK_SECONDS):
                return
        if not os.isatty(0):
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), 1)
                os.dup2(nowhere.fileno(), 2)
        status = 128 + (received[0] if received else signal.SIGHUP)
        leave(status)
        if not done.wait(GRACE_SECONDS):
            restore()
            os._exit(status)

    before = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)
    }
    threading.Thread(target=watch, name="rltui-terminal", daemon=True).start()
    try:
        yield
    finally:
        done.set()
        restore()
        for number, handler in before.items():
            signal.signal(number, handler)
