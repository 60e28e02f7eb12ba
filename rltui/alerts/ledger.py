"""What one audience has been told: a command, an address, or the page of news.

Each event is kept in its run's record, with the audience's name. What was already so at the audience's first start is
kept in one file for the set of paths, so that opening a thousand old runs does not write a thousand records.

A start with other paths, places or kinds of event has a new file, and takes over from the earlier ones the runs that
they watched. For that, every watch for alerts also keeps all its events for the audience SEEN, which nobody reads.
"""

from __future__ import annotations

import fcntl
import json
import math
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from rltui import userdata
from rltui.alerts.events import RESUMED, Event, digest
from rltui.alerts.outbox import Key, undelivered
from rltui.analysis.report import Report
from rltui.model import Record, Run
from rltui.userdata.identity import fits, mark_of
from rltui.userdata.record_store import DAMAGED, RecordStore
from rltui.writing import put

VERSION = 2  # version 1 lacks "paths", "audience" and "wanted", so it is only ever found by its name
SEEN = "seen"
LOCK_SECONDS = 3.0  # its holder may be suspended, and a message sent twice is better than one never sent
KEEP_SECONDS = 60.0  # twice as long as a launcher's last words take


def history(record: Record, audience: str) -> list[Event]:
    """Oldest first, without the events that version 1 marked as undelivered."""
    entries = [entry for entry in record.events if entry.get("to") == audience]
    undone = [(entry.get("noticed"), entry.get("message")) for entry in entries if entry.get("undelivered")]
    kept = (entry for entry in entries if (entry.get("noticed"), entry.get("message")) not in undone)
    return list(filter(None, map(Event.stored, kept)))


class Ledger:
    def __init__(
        self, paths: Sequence[str], audience: str, complain: Callable[[str], None], wanted: Sequence[str] = ()
    ) -> None:
        self.audience, self._complain, self._wanted = audience, complain, wanted
        self._places = sorted({path if "://" in path else os.path.realpath(path) for path in paths})
        # `stopped` includes `ended`, which version 1 did not have in the file's name.
        asked = sorted(kind for kind in wanted if kind != "ended" or "stopped" not in wanted)
        self._path = _folder() / f"{digest(self._places, audience, asked)}.json"
        self.began: float | None = None  # the first start
        self.whole = True  # whether all the paths could be read then
        self._at_start: dict[str, Any] = {}
        self._recent: dict[str, list[tuple[Event, bool]]] = {}  # by run key, with whether it is in the record too
        self._records = userdata.RecordReader()

    def open(self, reports: Iterable[Report], so_far: Callable[[Report], list[Event]], whole: bool, now: float) -> None:
        """Take up where the audience left off. Of a run that was never watched, what `so_far` gives counts as told."""
        with self.locked():
            if self._load():
                return
            self.began, self.whole = now, whole
            earlier, owed = (list(self._earlier()), undelivered()) if self._wanted else ([], set())
            for report in reports:
                events = self._taken_over(report, earlier, owed, now) or so_far(report)
                self._at_start[report.run.key] = _packed(report.run, events)
            stored = {"version": VERSION, "paths": self._places, "audience": self.audience, "wanted": self._wanted}
            stored |= {"began": now, "whole": whole, "runs": self._at_start}
            try:
                if not self._path.exists():
                    put(self._path, json.dumps(stored), durable=True)
            except OSError as error:
                self._complain(f"cannot keep what has been told in {self._path.parent}: {error.strerror}")

    def _earlier(self) -> Iterator[Ledger]:
        """This audience's ledgers for other paths or kinds of event, and those of all that was seen."""
        for path in _folder().glob("*.json"):
            with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):  # it is reported when it is opened
                stored = json.loads(path.read_bytes())
                if stored["audience"] in (self.audience, SEEN):
                    other = Ledger((), stored["audience"], self._complain, stored["wanted"])
                    other._path, other._places = path, list(map(str, stored["paths"]))
                    if other._load():
                        yield other

    def _taken_over(self, report: Report, earlier: Sequence[Ledger], owed: set[Key], now: float) -> list[Event]:
        """What the earlier watches over this run have dealt with. Nothing, if it is new to them and old itself."""
        watching = [one for one in earlier if one._covers(report.run)]
        own = [one for one in watching if one.audience != SEEN]
        asked = {kind for one in own for kind in one._wanted}  # of these kinds, only what was sent here counts
        events = [
            event
            for one in watching
            for event in one.told(report, now)
            if one in own or (event.event not in asked and (event.event, event.message, event.noticed) not in owed)
        ]
        began = min((one.began or now for one in watching), default=math.inf)
        if not events and (report.run.active_at or now) > began:
            return [Event(RESUMED)]
        return list(dict.fromkeys(events))

    def _covers(self, run: Run) -> bool:
        inside = tuple(f"{place.rstrip('/')}/" for place in self._places)
        return run.key in self._at_start or any(f"{one.path}/".startswith(inside) for one in run.origins)

    def _load(self) -> bool:
        try:
            stored = json.loads(self._path.read_bytes())
            if stored["version"] > VERSION:
                self._complain(f"{self._path} is from a newer rltui; what happened before now is not told")
                return False
            at_start = {key: {**run, "events": [*map(dict, run["events"])]} for key, run in stored["runs"].items()}
            self.began, self.whole, self._at_start = float(stored["began"]), bool(stored["whole"]), at_start
        except OSError:
            return False
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            with suppress(OSError):
                aside = self._path.rename(f"{self._path}.{time.time_ns()}{DAMAGED}")
                self._complain(f"a damaged list of what has been told was set aside as {aside}")
            return False
        return True

    def knew(self, run: Run) -> bool:
        """Whether this training was there at the first start."""
        known = self._at_start.get(run.key)
        return known is not None and ("mark" not in known or any(fits(known["mark"], one) for one in run.origins))

    def told(self, report: Report, now: float, fresh: bool = False) -> list[Event]:
        """Oldest first. With `fresh`, inside `locked`, it includes what another rltui has told this very moment."""
        run = report.run
        kept = history(self._records.record(run.origins) if fresh else run.record, self.audience)
        done = report.progress.done or 0
        recent = [
            (one, stored)
            for one, stored in self._recent.pop(run.key, [])
            if one.done <= done and (not stored or _is_fragile(one, now))
        ]
        recent += [(one, True) for one in kept if _is_fragile(one, now) and (one, True) not in recent]
        if recent:
            self._recent[run.key] = recent
        first = filter(None, map(Event.stored, self._at_start[run.key]["events"])) if self.knew(run) else ()
        return sorted(dict.fromkeys([*first, *kept, *(one for one, _ in recent)]), key=lambda one: one.noticed)

    def add(self, run: Run, event: Event) -> None:
        stored = True
        try:
            userdata.add_event(run, {"to": self.audience, **asdict(event)})
        except userdata.RecordError as error:
            self._complain(f"an event may be told again after a restart: {error}")
            stored = False
        self._recent.setdefault(run.key, []).append((event, stored))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One rltui at a time looks what was told and adds to it. Without locks, as on some NFS, it goes ahead."""
        with ExitStack() as stack:
            with suppress(OSError):
                for folder in (self._path.parent.parent, self._path.parent):
                    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                _lock(self._path.with_name(f"{digest(self.audience)}.lock"), stack)
            self._records.refresh()
            yield


def _folder() -> Path:
    return RecordStore().path.with_name("watches")


def _is_fragile(event: Event, now: float) -> bool:
    """The record of a log with no point is lost with each line that follows its crash, so memory stands in for it."""
    return not event.done and now < event.noticed + KEEP_SECONDS


def _lock(path: Path, stack: ExitStack) -> None:
    file, deadline = os.open(path, os.O_RDWR | os.O_CREAT, 0o600), time.monotonic() + LOCK_SECONDS
    stack.callback(os.close, file)
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            return fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(0.02)
    return None


def _packed(run: Run, events: Sequence[Event]) -> dict[str, Any]:
    """The mark tells the training from a later one in its folder. A few points of one metric do, and cost little."""
    packed: dict[str, Any] = {"events": [asdict(one) | {"message": ""} for one in events]}
    if origin := next((one for one in run.origins if one.series), None):
        name = run.primary if run.primary in origin.series else next(iter(origin.series))
        assert name is not None
        packed["mark"] = mark_of(replace(origin, series={name: origin.series[name]}), over=False)
    return packed
