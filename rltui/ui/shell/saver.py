"""Writing the files that the user asks for. None goes into a run's folder."""

from __future__ import annotations

import contextlib
import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path

from rltui.model import Run
from rltui.threads import spawn
from rltui.writing import may_replace, user_file


def _owner(path: Path, runs: Sequence[Run]) -> Run | None:
    """The run in whose folder a path lies."""
    folders = {str(folder) for folder in Path(os.path.realpath(path)).parents}
    return next((run for run in runs if "://" not in run.key and os.path.realpath(run.key) in folders), None)


def suggested(suffix: str, runs: Sequence[Run], now: float) -> str:
    """A free name in the current folder, or in the nearest one above it that belongs to no run."""
    stem = f"rltui-{datetime.fromtimestamp(now):%Y%m%d-%H%M%S}"
    folder = Path()
    for _ in Path(os.path.realpath(folder)).parents:
        if _owner(folder / stem, runs):
            folder /= ".."
    path, number = folder / f"{stem}{suffix}", 1
    while os.path.lexists(path):
        number += 1
        path = folder / f"{stem}-{number}{suffix}"
    return str(path)


class Saver:
    """Writes each file on a thread."""

    def __init__(self, on_result: Callable[[], None]) -> None:
        self.results: deque[tuple[str, bool]] = deque()  # not yet told: what to say, and whether it went well
        self._on_result = on_result
        self._threads: list[threading.Thread] = []
        self._drafts: list[Path] = []

    def start(self, path: Path, runs: Sequence[Run], what: str, write: Callable[[Path], object]) -> None:
        """ValueError says why no file of that name can be written."""
        if owner := _owner(path, runs):
            raise ValueError(f"that is inside the run {owner.name}, and rltui only reads runs")
        try:
            if not may_replace(path):
                raise ValueError("that file exists, and is not as rltui wrote it; choose another name")
            os.stat(path.parent)  # a mistyped folder is told while the name can still be put right
        except OSError as error:
            raise ValueError(error.strerror) from None

        def work() -> None:
            try:
                with user_file(path) as draft:
                    if draft != path:
                        self._drafts.append(draft)
                    write(draft)
                self.results.append((f"Wrote {what} to {path}", True))
            except Exception as error:
                reason = error.strerror if isinstance(error, OSError) and error.strerror else str(error) or repr(error)
                self.results.append((f"Could not write {path}: {reason}", False))
            self._on_result()

        self._threads.append(spawn(work, "to write a file"))

    @property
    def busy(self) -> bool:
        return any(thread.is_alive() for thread in self._threads)

    def finish(self) -> None:
        """Wait for the files. Ctrl-C gives them up."""
        try:
            for thread in self._threads:
                thread.join()
        except KeyboardInterrupt:
            for draft in self._drafts:
                with contextlib.suppress(OSError):
                    draft.unlink()
            self.results.append(("Interrupted: what was not finished has been removed.", False))
