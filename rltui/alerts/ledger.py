"""What one audience has been told: a command, an address, or the page of news.

Each event is kept in its run's record, with the audience's name. What was already so at the audience's first start is
kept in one file for the set of paths, so that opening a thousand old runs does not write a thousand records.

A start with other paths, places or kinds of event has a new file, and takes over from the earlier ones the runs that
they watched. For that, every watch for alerts also keeps all its events for the audience SEEN, which nobody reads.
"""

from __future__ import annotations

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
from rltui.alerts.outbox import Key, took_lock, undelivered
from rltui.analysis.report import Report
from rltui.model import Record, Run
from rltui.userdata.identity import Mark, fits, is_outdated, keys_of, mark_of
from rltui.userdata.migrations import fits_old_mark
from rltui.userdata.record_store import DAMAGED, RecordStore
from rltui.userdata.records import RecordReader
from rltui.userdata.typed import restored
from rltui.writing import put

# Version 1 lacks "paths", "audience" and "wanted", so it is only ever found by its name. It and version 2 know a run
# by its key and an old "mark", where version 3 has "keys" and "log".
VERSION = 3
SEEN = "seen"
LOCK_SECONDS = 3.0  # its holder may be suspended, and a message sent twice is better than one never sent


def history(record: Record, audience: str) -> list[Event]:
    """Oldest first, without the events that version 1 marked as undelivered."""
    entries = [entry for entry in record.events if entry.get("to") == audience]
    undone = [(entry.get("noticed"), entry.get("message")) for entry in entries if entry.get("undelivered")]
    kept = (entry for entry in entries if (entry.get("noticed"), entry.get("message")) not in undone)
    return _events(kept)


def _events(entries: Iterable[object]) -> list[Event]:
    return [event for entry in entries if (event := restored(Event, entry))]


class Ledger:
    def __init__(
        self, paths: Sequence[str], audience: str, complain: Callable[[str], None], wanted: Sequence[str] = ()
    ) -> None:
        self.audience, self.complain, self.wanted = audience, complain, wanted
        self._places = sorted({path if "://" in path else os.path.realpath(path) for path in paths})
        # `stopped` includes `ended`, which version 1 did not have in the file's name.
        asked = sorted(kind for kind in wanted if kind != "ended" or "stopped" not in wanted)
        self._path = _folder() / f"{digest(self._places, audience, asked)}.json"
        self.began: float | None = None  # the first start
        self.whole = True  # whether all the paths could be read then
        self._at_start: dict[str, dict[str, Any]] = {}  # by the run's key at that time
        self._by_key: dict[str, dict[int, dict[str, Any]]] = {}  # the same, by the keys of its log
        self._unstored: dict[str, list[Event]] = {}  # by run key, the events that its record could not take
        self._records = RecordReader()

    def open(self, reports: Iterable[Report], so_far: Callable[[Report], list[Event]], whole: bool, now: float) -> None:
        """Take up where the audience left off. Of a run that was never watched, what `so_far` gives counts as told."""
        with self.locked():
            if self._load():
                for run in (report.run for report in reports):
                    if (known := self._known(run)) and "log" not in known:
                        self._note(run.key, known | _marked(run))
                return
            self.began, self.whole = now, whole
            earlier, owed = (list(self._earlier()), undelivered()) if self.wanted else ([], set())
            for report in reports:
                events = self._taken_over(report, earlier, owed, now) or so_far(report)
                without_words = [asdict(one) | {"message": ""} for one in events]
                self._note(report.run.key, {"events": without_words, **_marked(report.run)})
            stored = {"version": VERSION, "paths": self._places, "audience": self.audience, "wanted": self.wanted}
            stored |= {"began": now, "whole": whole, "runs": self._at_start}
            try:
                if not self._path.exists():
                    put(self._path, json.dumps(stored, default=vars), durable=True)
            except OSError as error:
                self.complain(f"cannot keep what has been told in {self._path.parent}: {error.strerror}")

    def _earlier(self) -> Iterator[Ledger]:
        """This audience's ledgers for other paths or kinds of event, and those of all that was seen."""
        for path in _folder().glob("*.json"):
            with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):  # it is reported when it is opened
                stored = json.loads(path.read_bytes())
                if stored["audience"] in (self.audience, SEEN):
                    other = Ledger((), stored["audience"], self.complain, stored["wanted"])
                    other._path, other._places = path, list(map(str, stored["paths"]))
                    if other._load():
                        yield other

    def _taken_over(self, report: Report, earlier: Sequence[Ledger], owed: set[Key], now: float) -> list[Event]:
        """What the earlier watches over this run have dealt with. Nothing, if it is new to them and old itself."""
        watching = [one for one in earlier if one._covers(report.run)]
        own = [one for one in watching if one.audience != SEEN]
        asked = {kind for one in own for kind in one.wanted}  # of these kinds, only what was sent here counts
        events = [
            event
            for one in watching
            for event in one.told(report)
            if one in own or (event.event not in asked and (event.event, event.message, event.noticed) not in owed)
        ]
        began = min((one.began or now for one in watching), default=math.inf)
        if not events and (report.run.active_at or now) > began:
            return [Event(RESUMED)]
        return list(dict.fromkeys(events))

    def _covers(self, run: Run) -> bool:
        inside = tuple(f"{place.rstrip('/')}/" for place in self._places)
        return (
            run.key in self._at_start or self.knew(run) or any(f"{one.path}/".startswith(inside) for one in run.origins)
        )

    def _load(self) -> bool:
        try:
            stored = json.loads(self._path.read_bytes())
            if stored["version"] > VERSION:
                self.complain(f"{self._path} is from a newer rltui; what happened before now is not told")
                return False
            for key, run in stored["runs"].items():
                log = {"log": Mark.stored(run["log"])} if "log" in run else {}
                self._note(key, {**run, **log, "events": [*map(dict, run["events"])]})
            self.began, self.whole = float(stored["began"]), bool(stored["whole"])
        except OSError:
            return False
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError, OverflowError):
            self._at_start, self._by_key = {}, {}
            with suppress(OSError):
                aside = self._path.rename(f"{self._path}.{time.time_ns()}{DAMAGED}")
                self.complain(f"a damaged list of what has been told was set aside as {aside}")
            return False
        return True

    def knew(self, run: Run) -> bool:
        """Whether this training was there at the first start."""
        return self._known(run) is not None

    def _note(self, run_key: str, known: dict[str, Any]) -> None:
        self._at_start[run_key] = known
        for key in known.get("keys", ()):
            self._by_key.setdefault(key, {})[id(known)] = known

    def _known(self, run: Run) -> dict[str, Any] | None:
        """What was so at the first start, under whatever name the run had then."""
        for origin in run.origins:
            for known in (one for key in keys_of(origin) for one in self._by_key.get(key, {}).values()):
                if fits([known["log"]], origin, {}):
                    if is_outdated(known["log"], origin):
                        known.update(_marked(run))
                        self._note(run.key, known)
                    return known
        known = self._at_start.get(run.key, {})
        fitting = "mark" not in known or any(fits_old_mark(known["mark"], one) for one in run.origins)
        return known if known and "log" not in known and fitting else None

    def told(self, report: Report, fresh: bool = False) -> list[Event]:
        """Oldest first. With `fresh`, inside `locked`, it includes what another rltui has told this very moment."""
        run = report.run
        kept = history(self._records.record(run) if fresh else run.record, self.audience)
        done = report.progress.done or 0
        unstored = (one for one in self._unstored.get(run.key, ()) if one.done <= done)
        first = _events((self._known(run) or {}).get("events", ()))
        return sorted(dict.fromkeys([*first, *kept, *unstored]), key=lambda one: one.noticed)

    def add(self, run: Run, event: Event) -> None:
        try:
            userdata.add_event(run, {"to": self.audience, **asdict(event)})
        except userdata.RecordError as error:
            self.complain(f"an event may be told again after a restart: {error}")
            self._unstored.setdefault(run.key, []).append(event)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One rltui at a time looks what was told and adds to it. Without locks, as on some NFS, it goes ahead."""
        with ExitStack() as stack:
            with suppress(OSError):
                for folder in (self._path.parent.parent, self._path.parent):
                    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                lock = os.open(self._path.with_name(f"{digest(self.audience)}.lock"), os.O_RDWR | os.O_CREAT, 0o600)
                stack.callback(os.close, lock)
                deadline = time.monotonic() + LOCK_SECONDS
                while not took_lock(lock, without_lock=True) and time.monotonic() < deadline:
                    time.sleep(0.02)
            self._records.refresh()
            yield


def _folder() -> Path:
    return RecordStore().path.with_name("watches")


def _marked(run: Run) -> dict[str, Any]:
    """One metric of one log tells the training from a later one in its folder, and costs little."""
    origin = next((one for one in run.origins if one.series), None) or next(iter(run.origins), None)
    if origin is None:
        return {}
    name = run.primary if run.primary in origin.series else next(iter(origin.series), None)
    series = {name: origin.series[name]} if name else {}
    return {"keys": list(keys_of(origin)), "log": mark_of(replace(origin, series=series), over=False)}
