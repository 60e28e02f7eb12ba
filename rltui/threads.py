"""The one place that starts threads. None can die unseen, and none keeps the program from ending."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue

Report = Callable[[str], None]
_own = threading.local()


def failure(what: str, error: BaseException) -> str:
    return f"rltui failed {what} ({type(error).__name__}: {error}); please report this"


def reporting(work: Callable[..., object], job: str, report: Report | None = None) -> Callable[..., None]:
    """`work` for another thread to call. What it raises goes to `report`, or to where this thread's faults go."""
    report = report or getattr(_own, "report", None)

    def guarded(*args: object) -> None:
        _own.report = report
        try:
            work(*args)
        except Exception as error:
            if report is None:
                raise
            report(failure(job, error))

    return guarded


def spawn(work: Callable[..., object], job: str, *args: object, report: Report | None = None) -> threading.Thread:
    """Start a daemon thread. `job` reads on from "rltui failed", as in "to look for processes"."""
    thread = threading.Thread(target=partial(reporting(work, job, report), *args), name=f"rltui {job}", daemon=True)
    thread.start()
    return thread


class Worker:
    """A thread for one piece of work at a time. The standard library's pools wait at exit for one that hangs."""

    def __init__(self, job: str, report: Report) -> None:
        self._pieces: SimpleQueue[tuple[Callable[[], None], Callable[[], None]] | None] = SimpleQueue()
        self._idle = threading.Event()
        self._idle.set()
        spawn(self._serve, job, report=report)

    def start(self, work: Callable[[], None], done: Callable[[], None]) -> None:
        """For a worker that is idle. It is idle again when it calls `done`. `work` must not raise."""
        self._idle.clear()
        self._pieces.put((work, done))

    def is_idle(self, wait: float = 0.0) -> bool:
        return self._idle.wait(wait)

    def close(self) -> None:
        """The thread ends after the work that it has."""
        self._pieces.put(None)

    def _serve(self) -> None:
        for work, done in iter(self._pieces.get, None):
            work()
            self._idle.set()
            done()
