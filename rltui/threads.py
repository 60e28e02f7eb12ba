"""Background threads that cannot die unseen, and work that may hang."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from functools import partial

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


class BackgroundTask:
    """Runs one piece of work at a time, and rests after each for `duty` times as long as it took."""

    def __init__(self, job: str, done: Callable[[], None], duty: float = 0.0, least_rest: float = 0.0) -> None:
        """`job` is for a fault's message, as in `spawn`."""
        self._job, self._done, self._duty, self._least_rest = job, done, duty, least_rest
        self._idle = threading.Event()
        self._idle.set()
        self._rest_until = 0.0

    @property
    def free(self) -> bool:
        return self._idle.is_set() and time.monotonic() >= self._rest_until

    def start(self, work: Callable[[], None]) -> None:
        self._idle.clear()
        spawn(self._run, self._job, work)

    def wait(self, seconds: float) -> None:
        self._idle.wait(seconds)

    def _run(self, work: Callable[[], None]) -> None:
        start = time.thread_time()  # on a busy machine the clock would count the others' work too
        try:
            work()
        finally:
            self._rest_until = time.monotonic() + max(self._duty * (time.thread_time() - start), self._least_rest)
            self._idle.set()
            self._done()
