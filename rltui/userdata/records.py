"""Reading records, and putting them on their runs."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from rltui.memo import Memo
from rltui.model import Origin, Record, Run
from rltui.model.run import BudgetRank
from rltui.userdata.changes import is_over, notify
from rltui.userdata.identity import is_outdated, key_of, place_of
from rltui.userdata.migrations import ViewTotals, fits_old_mark
from rltui.userdata.record_index import RecordIndex
from rltui.userdata.record_store import Change, RecordError

TYPED = "typed with T"
_TYPED_VALUES = ("title", "note", "total", "hidden")
_EMPTY = Record()


class RecordReader:
    """For one thread. It also marks a record anew when its log has changed, so that the evidence keeps up."""

    def __init__(self, wake: threading.Event | None = None) -> None:
        """`wake` is set when this process changes a record."""
        self._index = RecordIndex()
        self._views: ViewTotals | None = None
        self._edition = 0  # goes up when any record may read otherwise
        self._in_view: dict[str, str] = {}  # the place of each local file
        self._renewed: set[tuple[object, ...]] = set()  # two rltui that see a log differently must not take turns
        self._records: Memo[Record] = Memo()
        self._runs: Memo[Run] = Memo()
        if wake:
            notify(wake)

    @property
    def problem(self) -> str | None:
        """Why no record can be read."""
        return self._index.problem

    def refresh(self) -> bool:
        """Take in what any rltui has written since. True if a record may have changed."""
        changed = self._index.refresh()
        self._edition += changed
        return changed

    def apply(self, runs: Iterable[Run]) -> list[Run]:
        """The runs with their records. Each stays the same object while it and its record do."""
        runs = list(runs)
        if self._index.present is None:
            self.refresh()
        origins = (one for run in runs for one in run.origins) if self._index.present else ()
        in_view = {one.evidence.file: place_of(one) for one in origins if one.evidence.file}
        self._edition += not self._in_view.items() <= in_view.items()  # a copy becomes the run when its original goes
        self._in_view, edition = in_view, self._edition
        records = [self._record_of(run) for run in runs]
        if self._edition != edition:  # a record has followed its log, and no longer concerns the run in its old place
            records = [self._record_of(run) for run in runs]
        shown = [
            self._runs.get(run.key, (run, record), partial(_annotated, run, record))
            for run, record in zip(runs, records, strict=True)
        ]
        self._records.next_round()
        self._runs.next_round()
        return shown

    def record(self, run: Run) -> Record:
        """All that was filed for any of its logs."""
        if not self._index.present:
            return _EMPTY
        index = self._index
        records = index.fitting(run.origins, self._in_view)
        own = {name: entry for record in records for name, entry in index.entries(record).items() if entry}
        old, unfit = {}, {}
        for origin in run.origins:
            for name, entry in self._left_in_place(origin, records):
                if isinstance(entry, str):
                    own[entry] = entry
                elif entry.mark is None and fits_old_mark(entry.old_mark, origin):
                    old[name] = entry
                else:
                    unfit[name] = entry
        if not run.loading:
            self._keep_up(run, records, {name: entry for name, entry in old.items() if name not in own})
            own |= _unfit_warning(unfit, own | old)
        return _folded(own | old)

    def _record_of(self, run: Run) -> Record:
        return self._records.get(run.key, (run, self._edition), lambda: self._with_view_total(run, self.record(run)))

    def _left_in_place(self, origin: Origin, fitting: Mapping[str, Origin]) -> Iterator[tuple[str, Change | str]]:
        """The entries of other records that were last seen at this log's place, and of version 1 if not yet copied."""
        index, place = self._index, place_of(origin)
        records = index.under(key_of(place, origin.part))
        for record in records:
            if record not in fitting and all(mark.place == place for mark in index.marks(record)[-1:]):
                yield from ((name, entry) for name, entry in index.entries(record).items() if entry)
        for name, entry in index.entries(key_of(origin.path, origin.part)).items():
            if entry and not any(name in index.entries(record) for record in records):
                yield name, entry

    def _keep_up(self, run: Run, records: Mapping[str, Origin], old: Mapping[str, Change]) -> None:
        with suppress(RecordError):  # with nowhere to write, the old marks go on counting
            for record, origin in records.items():
                state = record, origin.path, origin.evidence.file, origin.mtime
                mark = self._index.marks(record)[-1]
                if state not in self._renewed and is_outdated(mark, origin):
                    self._renewed.add(state)
                    self._index.write({record: origin}, Change(), is_over(run))
                    self._edition += mark.place != place_of(origin)
            for name, entry in old.items():
                self._index.add(run.origins, entry, is_over(run), name)

    def _with_view_total(self, run: Run, record: Record) -> Record:
        self._views = self._views or ViewTotals(self._index.store)
        total = None if "total" in record.values else self._views.move(run)
        return replace(record, values={**record.values, "total": total}) if total else record


def _unfit_warning(unfit: Mapping[str, Change], own: Mapping[str, Change | str]) -> dict[str, str]:
    """What the user typed for an earlier log in this place, until they annotate the present one."""
    last = max((name for name, entry in own.items() if isinstance(entry, Change) and _typed(entry)), default="")
    record = _folded({name: entry for name, entry in unfit.items() if name > last and name not in own})
    typed = [f"{name} {record.values[name]!r:.200}" for name in _TYPED_VALUES if record.values.get(name)]
    typed += [f"tag {tag!r}" for tag, has in record.tags.items() if has]
    warning = f"the log is no longer the one that was annotated, so this does not apply: {', '.join(typed)}"
    return {warning: warning} if typed else {}


def _typed(entry: Change) -> bool:
    return bool(entry.tags) or any(name in entry.values for name in _TYPED_VALUES)


def _folded(entries: Mapping[str, Change | str]) -> Record:
    values: dict[str, Any] = {}
    tags: dict[str, bool] = {}
    events: dict[str, Any] = {}
    problems = []
    for name, entry in sorted(entries.items()):
        if isinstance(entry, str):
            problems.append(entry)
            continue
        values.update(entry.values)
        tags.update(entry.tags)
        if entry.event:
            events.setdefault(entry.once or name, entry.event)
    kept = {name: value for name, value in values.items() if value is not None}
    return Record(kept, tags, tuple(events.values()), tuple(problems))


def _annotated(run: Run, record: Record) -> Run:
    if record == _EMPTY:
        return run
    title, note, total = map(record.values.get, ("title", "note", "total"))
    if isinstance(total, int | float) and 0 < total < math.inf:
        run = run.offered(float(total), TYPED, BudgetRank.USER)
    return replace(
        run,
        record=record,
        title=title if title and isinstance(title, str) else run.title,
        note=note if note and isinstance(note, str) else None,
        hidden=record.values.get("hidden", run.hidden) is True,
        tags=tuple(tag for tag in dict.fromkeys((*run.tags, *record.tags)) if record.tags.get(tag, True)),
        warnings=(*run.warnings, *record.problems),
    )
