"""Reading records, and putting them on their runs."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from rltui.model import Origin, Record, Run
from rltui.userdata.changes import notify
from rltui.userdata.identity import fits
from rltui.userdata.migrations import ViewTotals
from rltui.userdata.record_store import Change, RecordStore, folder_name

TYPED = "typed with T"
_RELIST = 300.0  # seconds; finds the entry of a writer that was killed before it announced it
_EMPTY = Record()
_folder_name = lru_cache(maxsize=1 << 14)(folder_name)


class RecordReader:
    """The records as last read, for one thread. While nothing changes, `refresh` costs one small read."""

    def __init__(self, wake: threading.Event | None = None) -> None:
        """`wake` is set when this process changes a record."""
        self.problem: str | None = None  # why no record can be read
        self._record_store = RecordStore()
        self._views: ViewTotals | None = None
        self._token: bytes | None = None
        self._listed_at = 0.0
        self._present: set[str] = set()
        self._folders: dict[str, dict[str, Change | str | None]] = {}  # those that were asked for
        self._edition = 0
        self._applied: dict[str, tuple[Run, int, Run]] = {}
        if wake:
            notify(wake)

    def refresh(self) -> bool:
        """Take in what any rltui has written since. True if a record may have changed."""
        token, now = self._record_store.token(), time.monotonic()
        if token == self._token and now < self._listed_at + _RELIST:
            return False
        self._token, self._listed_at, before = token, now, (self._present, self._folders, self.problem)
        try:
            self._present, self.problem = set(self._record_store.names()), None
        except OSError as error:
            self.problem = f"{self._record_store.path}: {error.strerror}; annotations and typed totals are left out"
        self._folders = {folder: self._read(folder) for folder in self._folders}
        changed = (self._present, self._folders, self.problem) != before
        self._edition += changed
        return changed

    def record(self, origins: Sequence[Origin]) -> Record:
        """All that was filed under any of these logs, while they held the training that they hold now."""
        if self._token is None:
            self.refresh()
        found: dict[str, Change | str] = {}
        for origin in origins if self._present else ():
            if (folder := _folder_name(origin.path, origin.part)) in self._present:
                if folder not in self._folders:
                    self._folders[folder] = self._read(folder)
                for name, entry in self._folders[folder].items():
                    if isinstance(entry, str):
                        found[f"{folder}/{name}"] = entry
                    elif entry and name not in found and fits(entry.mark, origin):
                        found[name] = entry
        return _folded(found[name] for name in sorted(found)) if found else _EMPTY

    def apply(self, runs: Iterable[Run]) -> list[Run]:
        """The runs with their records. Each stays the same object while it and its record do."""
        applied = {}
        for run in runs:
            plain, edition, shown = self._applied.get(run.key, (None, -1, run))
            if plain is not run or edition != self._edition:
                record = self._with_view_total(run, self.record(run.origins))
                shown = shown if plain is run and shown.record == record else _annotated(run, record)
            applied[run.key] = run, self._edition, shown
        self._applied = applied
        return [shown for _, _, shown in applied.values()]

    def _with_view_total(self, run: Run, record: Record) -> Record:
        self._views = self._views or ViewTotals(self._record_store)
        total = None if "total" in record.values else self._views.move(run)
        return replace(record, values={**record.values, "total": total}) if total else record

    def _read(self, folder: str) -> dict[str, Change | str | None]:
        known = self._folders.get(folder, {})
        try:
            names = self._record_store.names(folder)
        except OSError as error:
            return {"": f"its record cannot be read: {self._record_store.path / folder}: {error.strerror}"}
        return {
            name: known[name] if isinstance(known.get(name), Change) else self._record_store.read(folder, name)
            for name in names
        }


def _folded(entries: Iterable[Change | str]) -> Record:
    values: dict[str, Any] = {}
    tags: dict[str, bool] = {}
    events: dict[str | int, Any] = {}
    problems = []
    for number, entry in enumerate(entries):
        if isinstance(entry, str):
            problems.append(entry)
            continue
        values.update(entry.values)
        tags.update(entry.tags)
        if entry.event:
            events.setdefault(entry.once or number, entry.event)
    kept = {name: value for name, value in values.items() if value is not None}
    return Record(kept, tags, tuple(events.values()), tuple(problems))


def _annotated(run: Run, record: Record) -> Run:
    if record == _EMPTY:
        return run
    title, note, total = map(record.values.get, ("title", "note", "total"))
    if isinstance(total, int | float) and 0 < total < math.inf:
        run = replace(run, total=float(total), total_source=TYPED)
    return replace(
        run,
        record=record,
        title=title if title and isinstance(title, str) else run.title,
        note=note if note and isinstance(note, str) else None,
        hidden=record.values.get("hidden") is True,
        tags=tuple(tag for tag in dict.fromkeys((*run.tags, *record.tags)) if record.tags.get(tag, True)),
        warnings=(*run.warnings, *record.problems),
    )
