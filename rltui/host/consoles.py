"""A file that a run's process or job writes its output to is that run's console, wherever it lies."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from rltui.formats.base import Rank, Role
from rltui.formats.grammars.console import ConsoleReader
from rltui.model import End, Recording
from rltui.model.text import regex
from rltui.runs.grouping import Claimed, Place, Plan
from rltui.storage.store import Info, Store

_TAIL = 1 << 15  # bytes; room for a long traceback and a launcher's report after it
_AFTERMATH = 300.0  # seconds after a run's last sign of life in which its console may still get its last words
_FRESH = 2.0  # seconds for which a look at a console is not repeated
_OF_ONE_JOB = regex(r"slurm-\d|\d{5}")


class Output(NamedTuple):
    """Where one run's output goes, or went."""

    log: str  # a file of the run itself
    console: str
    errors: str
    errors_from: int
    until: float  # its last sign of life; infinite while it lives


class Link(NamedTuple):
    owners: tuple[str, ...]  # a log of each run whose output the console ends with
    claims: int  # how many runs have written to it


class LastLines(NamedTuple):
    lines: tuple[str, ...] = ()
    end: End | None = None


class Consoles:
    def __init__(self, store: Store) -> None:
        self.links: dict[str, Link] = {}  # by the console's real path
        self._store = store
        self._infos: dict[str, tuple[float, Info | None]] = {}
        self._tails: dict[tuple[str, int], tuple[Info, LastLines]] = {}

    def link(self, outputs: Iterable[Output], beginnings: Sequence[float], now: float) -> None:
        """A console is a run's no longer once a later training, seen or not, has written to it."""
        links: dict[str, Link] = {}
        for output in outputs:
            for path in {output.console, output.errors}:
                info, link = self._info(path, now), links.get(path, Link((), 0))
                current = info is not None and _still_its(path, info.mtime, output.until, beginnings)
                links[path] = Link(link.owners + (output.log,) * current, link.claims + 1)
        self.links = links
        self._infos = {path: known for path, known in self._infos.items() if path in links}
        self._tails = {key: known for key, known in self._tails.items() if key[0] in links}

    def forget(self, output: Output) -> None:
        """Have its files looked at afresh, as after an exit."""
        self._infos.pop(output.console, None)
        self._infos.pop(output.errors, None)

    def tail(self, output: Output, now: float) -> LastLines:
        if output.log not in self.links.get(output.errors, Link((), 0)).owners:
            return LastLines()
        lines = [self._read(path, 0, now).lines for path in dict.fromkeys((output.console, output.errors))]
        return LastLines(sum(lines, ()), self._read(output.errors, output.errors_from, now).end)

    def _info(self, path: str, now: float) -> Info | None:
        if path not in self._infos or now - self._infos[path][0] >= _FRESH:
            self._infos[path] = now, None
            with suppress(OSError):
                info = self._store.stat(path)
                self._infos[path] = now, info if info.kind == "file" else None
        return self._infos[path][1]

    def _read(self, path: str, start: int, now: float) -> LastLines:
        if (info := self._info(path, now)) is None:
            return LastLines()
        if (known := self._tails.get((path, start))) and known[0] == info:
            return known[1]
        offset, recording = max(start, info.size - _TAIL), Recording()
        with suppress(OSError, ValueError):
            data = self._store.read(path, offset, _TAIL)
            reader = ConsoleReader(recording)
            reader.feed(data.partition(b"\n")[2] if offset > start else data)
            recording = reader.provisional() or recording
        self._tails[path, start] = info, LastLines(tuple(recording.log), recording.end)
        return self._tails[path, start][1]


def _still_its(path: str, mtime: float, until: float, beginnings: Sequence[float]) -> bool:
    if mtime <= until + _FRESH:
        return True
    soon = mtime <= until + _AFTERMATH or bool(_OF_ONE_JOB.search(posixpath.basename(path)))
    return soon and not any(until - 1 <= began <= mtime for began in beginnings)


def adopt(
    plans: list[Plan],
    links: Mapping[str, Link],
    files: Mapping[str, Claimed],
    recording: Callable[[Claimed], Recording],
) -> set[Place]:
    """Move each linked console into its run's plan. One that holds several known runs is taken out of all.

    `files` are by real path. Returns the places of the consoles that were taken.
    """
    holder = {file.place: plan for plan in plans for file in plan.files if _is_log(file)}
    taken = set()
    for path, link in links.items():
        console = files.get(path)
        owners = [holder[files[log].place] for log in link.owners if log in files and files[log].place in holder]
        if not (console and owners and console.claim.rank is Rank.CONSOLE) or recording(console).parts:
            continue
        alone = len(owners) == 1 and (link.claims == 1 or _is_one_launch(recording(console)))
        if alone and console in owners[0].files:
            continue
        for plan in plans:
            plan.files = [file for file in plan.files if file is not console]
        if alone:
            owners[0].files.append(console)
        taken.add(console.place)
    plans[:] = [plan for plan in plans if any(map(_is_log, plan.files))]
    return taken


def _is_log(file: Claimed) -> bool:
    return file.claim.role in (Role.MEMBER, Role.SOLO)


def _is_one_launch(recording: Recording) -> bool:
    return all((np.diff(track.series().step) >= 0).all() for track in recording.tracks.values())
