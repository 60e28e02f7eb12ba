"""Leaving cleanly on a signal, or when the terminal goes away."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator

from rltui.threads import spawn

CHECK_SECONDS = 1.0
GRACE_SECONDS = 4.0  # an orderly exit takes a few tenths of a second


def stop_job() -> None:
    """Stop as at the terminal's own Ctrl-Z, and return at `fg`; or at once, where no shell could resume the job.

    Textual stops only its own process, which leaves a launcher such as `make` waiting and the shell with it.
    """
    if sys.platform != "win32":
        handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        os.killpg(0, signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, handler)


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

    modes, errors = termios.tcgetattr(0), os.dup(2)
    os.dup2(1, 2)  # Textual draws on standard error, which may have been sent to a file
    leaving, done = threading.Event(), threading.Event()
    status = 128 + signal.SIGHUP

    def restore() -> None:
        with contextlib.suppress(termios.error):
            termios.tcsetattr(0, termios.TCSANOW, modes)

    def mute_if_gone() -> None:
        if not os.isatty(0):
            with open(os.devnull, "wb") as nowhere:
                for descriptor in (1, 2, errors):
                    os.dup2(nowhere.fileno(), descriptor)

    def on_signal(number: int, _: object) -> None:
        nonlocal status
        status = 128 + number
        mute_if_gone()
        # A hang-up comes with a SIGCONT, at which Textual would set the screen up again.
        signal.signal(signal.SIGCONT, lambda *_: None)
        leaving.set()

    def watch() -> None:
        while not leaving.wait(CHECK_SECONDS) and os.isatty(0):
            pass
        if not done.is_set():
            mute_if_gone()
            leave(status)
        if not done.wait(GRACE_SECONDS):
            restore()
            os._exit(status)

    before = {number: signal.signal(number, on_signal) for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)}
    spawn(watch, "to watch the terminal")
    try:
        yield
    finally:
        done.set()
        for number, handler in before.items():
            signal.signal(number, handler)
        leaving.set()
        restore()
        os.dup2(errors, 2)
        os.close(errors)
