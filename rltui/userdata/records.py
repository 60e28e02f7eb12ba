"""Reading records, and putting them on their runs."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from rltui.model import Origin, Record, Run
from rltui.model.run import BudgetRank
from rltui.userdata import is_over
from rltui.userdata.identity import is_outdated, key_of, place_of
from rltui.userdata.migrations import ViewTotals, fits_old_mark
from rltui.userdata.record_index import RecordIndex
from rltui.userdata.record_store import Change, RecordError

TYPED = "typed with T"
_TYPED_VALUES = ("title", "note", "total", "hidden")
_EMPTY = Record()


class RecordReader:
    """For one thread. It also marks a record anew when its log has changed, so that the evidence keeps up."""

    def __init__(self) -> None:
        self._index = RecordIndex()
        self._views = ViewTotals(self._index.store)
        self._edition = 0  # goes up when any record may read otherwise
        self._in_view: dict[str, str] = {}  # the place of each local file
        self._renewed: set[tuple[object, ...]] = set()  # two rltui that see a log differently must not take turns
        self._shown: dict[Run, Run] = {}  # each run of the last `apply`, and the same with its record
        self._shown_edition = 0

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
        new = [run for run in runs if run not in self._shown]
        gone = [self._shown.pop(run) for run in self._shown.keys() - runs]
        if _places(new) != _places(gone):
            before, self._in_view = self._in_view, _places(runs)
            self._edition += not before.items() <= self._in_view.items()  # a copy becomes the run once it is alone
        self._annotate(new, runs)
        self._annotate([], runs)  # a record may have followed its log, and so left the run in its old place
        return [self._shown[run] for run in runs]

    def _annotate(self, new: list[Run], runs: list[Run]) -> None:
        """The new runs, or all if any record may read otherwise."""
        edition = self._edition
        for run in new if edition == self._shown_edition else runs:
            record = self._with_view_total(run, self.record(run))
            if record == _EMPTY:
                self._shown[run] = run
            elif run not in self._shown or self._shown[run] is run or self._shown[run].record != record:
                self._shown[run] = _annotated(run, record)
        self._shown_edition = edition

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
        if not (records or own or old or unfit):
            return _EMPTY
        if not run.loading:
            self._keep_up(run, records, {name: entry for name, entry in old.items() if name not in own})
            own |= _unfit_warning(unfit, own | old)
        return _folded(own | old)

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
        total = None if "total" in record.values else self._views.move(run)
        return replace(record, values={**record.values, "total": total}) if total else record


def _places(runs: Iterable[Run]) -> dict[str, str]:
    return {one.evidence.file: place_of(one) for run in runs for one in run.origins if one.evidence.file}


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
    events, problems = [], []
    for _, entry in sorted(entries.items()):
        if isinstance(entry, str):
            problems.append(entry)
            continue
        values.update(entry.values)
        tags.update(entry.tags)
        if entry.event:
            events.append(entry.event)
    kept = {name: value for name, value in values.items() if value is not None}
    return Record(kept, tags, tuple(events), tuple(problems))


def _annotated(run: Run, record: Record) -> Run:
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
