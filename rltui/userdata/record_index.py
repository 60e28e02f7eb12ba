"""Which records are those of a run's logs. Each log has a record of its own, whose last mark says how to know it."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from rltui.model import Origin
from rltui.userdata.identity import Mark, fits, key_of, keys_of, mark_of, place_of, points_of
from rltui.userdata.record_store import LINK, Change, RecordStore

Entries = dict[str, Change | str | None]  # by name, as `RecordStore.read` gives them
_RELIST = 300.0  # seconds; finds the entry of a writer that was killed before it announced it
# A change goes to the record of each log of the run, so that any one of them finds it. Of more than twice this many,
# the first and the last take it: `add_scalars` makes an event file for every curve.
_COPIES = 8


class RecordIndex:
    """The store as last read, for one thread. While nothing changes, `refresh` costs one small read."""

    def __init__(self, name: str = "runs", holds: str = "annotations and typed totals") -> None:
        self.store, self._holds = RecordStore(name), holds
        self.problem: str | None = None  # why no record can be read
        self.present: set[str] | None = None  # the store's folders, once `refresh` has listed them
        self._token: bytes | None = None
        self._listed_at = 0.0
        self._folders: dict[str, Entries] = {}  # those that were asked for

    def refresh(self) -> bool:
        """Take in what any rltui has written since. True if a record may have changed."""
        token, now = self.store.token(), time.monotonic()
        if token == self._token and now < self._listed_at + _RELIST:
            return False
        self._token, self._listed_at, before = token, now, (self.present, self._folders, self.problem)
        try:
            self.present, self.problem = set(self.store.names()), None
        except OSError as error:
            self.present = self.present or set()
            self.problem = f"{self.store.path}: {error.strerror}; {self._holds} are left out"
        self._folders = {folder: self._read(folder) for folder in self._folders}
        return (self.present, self._folders, self.problem) != before

    def entries(self, folder: str) -> Entries:
        if folder not in self._folders and (self.present is None or folder in self.present):
            self._folders[folder] = self._read(folder)
        return self._folders.get(folder, {})

    def marks(self, record: str) -> list[Mark]:
        return [entry.mark for entry in self.entries(record).values() if isinstance(entry, Change) and entry.mark]

    def under(self, key: str) -> list[str]:
        return [name.removesuffix(LINK) for name in self.entries(key) if name.endswith(LINK)]

    def fitting(self, origins: Sequence[Origin], in_view: Mapping[str, str]) -> dict[str, Origin]:
        """The records of these logs, each with the log to mark it by."""
        found: dict[str, Origin] = {}
        with_points = next((one for one in origins if one.series), None)
        for origin in origins:
            for record in self._records_of(origin, in_view):
                # A file with no point would fit the next training too.
                rivals = (origin if origin.series else with_points or origin, found.get(record, origin))
                found[record] = max(rivals, key=points_of)
        return found

    def add(self, origins: Sequence[Origin], change: Change, over: bool, name: str = "") -> None:
        """Store a change in the records of these logs, and begin those that are missing."""
        origins = [one for one in origins if one.series] or origins
        records = self.fitting(origins, {})
        covered = {place_of(one) for one in records.values()}
        ends = sorted([*origins[:_COPIES], *origins[-_COPIES:]], key=points_of)
        for place, origin in {place_of(one): one for one in ends}.items():
            if place not in covered:  # two rltui that see the same log begin the same record
                records[key_of(repr(replace(mark_of(origin, over), made=0)), origin.part)] = origin
        self.write(records, change, over, name)

    def write(self, records: dict[str, Origin], change: Change, over: bool, name: str = "") -> None:
        links = [(key, record) for record, origin in records.items() for key in keys_of(origin)]
        # The record of a log that was marked at another length may not fit this view of it, yet comes before.
        places = {next(keys_of(origin)) for origin in records.values()}
        earlier = [*places, *records, *(record for place in places for record in self.under(place))]
        copies = {record: replace(change, mark=mark_of(origin, over)) for record, origin in records.items()}
        self.store.write(copies, links, name or self.store.next_name(earlier))
        for folder in {*records, *(key for key, _ in links)}:
            self._folders[folder] = self._read(folder)

    def _records_of(self, origin: Origin, in_view: Mapping[str, str]) -> list[str]:
        """The first key that leads to any is enough, since a record is filed anew when its log has moved."""
        for key in keys_of(origin):
            marked = ((record, self.marks(record)) for record in self.under(key))
            if found := [record for record, marks in marked if marks and fits(marks, origin, in_view)]:
                return found
        return []

    def _read(self, folder: str) -> Entries:
        known = self._folders.get(folder, {})
        try:
            names = self.store.names(folder)
        except OSError as error:
            return {"": f"its record cannot be read: {self.store.path / folder}: {error.strerror}"}
        return {
            name: known[name] if isinstance(known.get(name), Change) else self.store.read(folder, name)
            for name in names
        }
