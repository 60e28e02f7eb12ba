"""A file that a run's process or job writes its output to is that run's console, wherever it lies."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from rltui.formats.grammars.console import ConsoleReader
from rltui.memo import Memo
from rltui.model import End, Recording
from rltui.model.text import regex
from rltui.runs.grouping import Link
from rltui.scan import schedule
from rltui.storage.store import Info, Store

_TAIL = 1 << 15  # bytes; room for a long traceback and a launcher's report after it
_AFTERMATH = 300.0  # seconds after a run's last sign of life in which its console may still get its last words
_LAST_WORDS = 2.0  # seconds after that sign in which no other training can have begun to write there
_OF_ONE_JOB = regex(r"slurm-\d|\d{5}")


class Output(NamedTuple):
    """Where one run's output goes, or went."""

    log: str  # a file of the run itself
    console: str
    errors: str
    errors_from: int
    since: float  # its first point, which comes late enough for the exit of a launch before it to have been seen
    until: float  # its last sign of life; infinite while it lives
    followed: bool  # both are among the run's files, and so are read already


class LastLines(NamedTuple):
    lines: tuple[str, ...] = ()
    end: End | None = None
    shared: bool = False  # other runs write their errors to the same file


class Consoles:
    def __init__(self, store: Store) -> None:
        self.links: dict[str, Link] = {}  # by the console's real path
        self.tails: dict[str, LastLines] = {}  # by run key, of consoles that are not among the run's files
        self._store = store
        self._updated_for: object = None
        self._infos: Memo[Info | None] = Memo()
        self._lines: Memo[LastLines] = Memo()

    def is_outdated(self, outputs: Mapping[str, Output], beginnings: Sequence[float], now: float) -> bool:
        return bool(outputs or self.links) and self._updated_for != (outputs, beginnings, now // schedule.ACTIVE)

    def update(self, outputs: Mapping[str, Output], beginnings: Sequence[float], now: float) -> None:
        """A console is a run's no longer once a later training, seen or not, has written to it."""
        self._infos.next_round()
        self._lines.next_round()
        links: dict[str, Link] = {}
        infos: dict[str, Info | None] = {}
        busy_until: dict[str, float] = {}
        for output in sorted(outputs.values(), key=lambda output: output.since):
            for path in {output.console, output.errors}:
                # Polled like any live file, and at once when the process exits.
                inputs = now // schedule.ACTIVE, output.until
                info = infos[path] = self._infos.get((path, output.log), inputs, partial(self._stat, path))
                link = links.get(path, Link((), 0))
                current = info is not None and _still_its(path, info.mtime, output.until, beginnings)
                owners = (*link.owners, output.log) if current else link.owners
                links[path] = Link(owners, link.claims + 1, link.at_once or output.since < busy_until.get(path, 0))
                busy_until[path] = output.until
        self.tails = {
            key: self._tail(output, infos, links[output.errors].owners)
            for key, output in outputs.items()
            if not output.followed
        }
        self.links, self._updated_for = links, (outputs, beginnings, now // schedule.ACTIVE)

    def _tail(self, output: Output, infos: Mapping[str, Info | None], owners: Sequence[str]) -> LastLines:
        def last_lines(path: str, start: int) -> LastLines:
            return self._lines.get((path, start), infos[path], partial(self._read, path, start, infos[path]))

        if output.log not in owners:
            return LastLines()
        paths = dict.fromkeys((output.console, output.errors))
        lines = tuple(line for path in paths for line in last_lines(path, 0).lines)
        return LastLines(lines, last_lines(output.errors, output.errors_from).end, shared=len(owners) > 1)

    def _stat(self, path: str) -> Info | None:
        with suppress(OSError):
            if (info := self._store.stat(path)).kind == "file":
                return info
        return None

    def _read(self, path: str, start: int, info: Info | None) -> LastLines:
        if info is None:
            return LastLines()
        offset, recording = max(start, info.size - _TAIL), Recording()
        with suppress(OSError, ValueError):
            data = self._store.read(path, offset, _TAIL)
            reader = ConsoleReader(recording)
            reader.feed(data.partition(b"\n")[2] if offset > start else data)
            recording = reader.provisional() or recording
        return LastLines(tuple(recording.log), recording.end)


def _still_its(path: str, mtime: float, until: float, beginnings: Sequence[float]) -> bool:
    if mtime <= until + _LAST_WORDS:
        return True
    soon = mtime <= until + _AFTERMATH or bool(_OF_ONE_JOB.search(posixpath.basename(path)))
    return soon and not any(until - 1 <= began <= mtime for began in beginnings)
