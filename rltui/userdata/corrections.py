"""The user's corrections: fields of `Overrides`, each for all that lies under a path or for one run alone.

They are kept like the records, one small file for each change, and are read in the order of writing.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

from rltui.model import Overrides, Run
from rltui.model.text import regex
from rltui.userdata.changes import announce
from rltui.userdata.record_index import RecordIndex
from rltui.userdata.record_store import Change, RecordStore

_STORE, _FOLDER = "corrections", "changes"
_PARTING = regex(r"/|#(?=\d)")  # a later launch in a file or folder has its key and `#2`


class Scope(NamedTuple):
    places: tuple[str, ...]  # spelled like the keys of runs
    alone: bool  # for the runs with just these keys, and not for all under them


def under(paths: Iterable[str]) -> Scope:
    """All that lies under these paths, as the user typed them, now or later."""
    places = set()
    for path in paths:
        if "://" in path:
            places.add(path)
        else:
            # A link is followed when it is opened itself, and keeps its name when the folder above it is.
            folder, name = os.path.split(os.path.abspath(path))
            places |= {os.path.realpath(path), os.path.join(os.path.realpath(folder), name)}
    return Scope(tuple(sorted(place.rstrip("/") for place in places)), alone=False)


def only(runs: Iterable[Run]) -> Scope:
    keys = {one.key for run in runs for one in (run, *(piece.run for piece in run.pieces))}
    return Scope(tuple(sorted(keys)), alone=True)


def pool_name(scope: Scope) -> str:
    """A value for `Overrides.seeds` that no other scope has."""
    return hashlib.sha256(ascii(tuple(scope)).encode()).hexdigest()[:12]


def correct(scope: Scope, values: Mapping[str, Any] | None) -> None:
    """Set these fields of `Overrides`, or with None remove every correction in the scope. Raises RecordError."""
    store = RecordStore(_STORE)
    change = Change(values=values or {}, scope=scope._asdict() | {"reset": values is None})
    store.write({_FOLDER: change}, (), store.next_name([_FOLDER]))
    announce()


class Corrections:
    """The store as last read. One thread refreshes it, and any may ask."""

    def __init__(self, beneath: Callable[[str], Overrides] = lambda key: Overrides()) -> None:
        """The corrections win over what `beneath` gives."""
        self.problems: list[str] = []
        self._beneath = beneath
        self._index = RecordIndex(_STORE, "corrections")
        self._values: dict[tuple[str, bool], dict[str, Any]] = {}  # by place, and whether for that run alone

    def of(self, key: str) -> Overrides:
        """For a run or a file. A deeper path wins, and what was said of the run alone wins over every path."""
        overrides, table = self._beneath(key), self._values
        if not table:
            return overrides
        for scope in (*((place, False) for place in _way_to(key)), (key, True)):
            if scope in table:
                overrides = replace(overrides, **table[scope])
        return overrides

    def any_in(self, scope: Scope) -> bool:
        return any(_covers(scope, *where) for where in self._values)

    def above(self, scope: Scope) -> list[str]:
        """The corrected paths that hold the scope and more."""
        ways = {above for place in scope.places for above in _way_to(place)}
        return sorted(place for place in ways if (place, False) in self._values and not _covers(scope, place, False))

    def refresh(self) -> bool:
        """Take in what any rltui has written since. True if that changes anything."""
        if not self._index.refresh():
            return False
        table: dict[tuple[str, bool], dict[str, Any]] = {}
        problems = [self._index.problem] if self._index.problem else []
        for name, entry in sorted(self._index.entries(_FOLDER).items()):
            if isinstance(entry, str):
                problems.append(f"corrections: {entry}")
            elif entry and not _apply(entry, table):
                problems.append(f"corrections: not all of {self._index.store.path / _FOLDER / name} is understood")
        before = self._values, self.problems
        self._values, self.problems = table, problems
        return (table, problems) != before


def _way_to(key: str) -> list[str]:
    """The places that hold it, from the top down to itself."""
    return [*(key[: found.start()] for found in _PARTING.finditer(key)), key]


def _covers(scope: Scope, place: str, alone: bool) -> bool:
    if scope.alone:
        return alone and place in scope.places
    return not set(scope.places).isdisjoint(_way_to(place))


def _apply(change: Change, table: dict[tuple[str, bool], dict[str, Any]]) -> bool:
    """False if some of it had to be left out, such as a field that only a newer rltui has."""
    places = change.scope.get("places")
    if not (isinstance(places, list) and all(isinstance(place, str) for place in places)):
        return False
    scope = Scope(tuple(places), bool(change.scope.get("alone")))
    if change.scope.get("reset"):
        for where in [where for where in table if _covers(scope, *where)]:
            del table[where]
        return True
    types = get_type_hints(Overrides)
    values = {name: value for name, value in change.values.items() if name in types and _is_a(types[name], value)}
    for place in scope.places:
        table.setdefault((place, scope.alone), {}).update(values)
    return len(values) == len(change.values)


def _is_a(hint: Any, value: object) -> bool:
    if get_origin(hint) is Literal:
        return value in get_args(hint)
    if choices := get_args(hint):
        return any(_is_a(choice, value) for choice in choices)
    return type(value) is hint or (hint is float and type(value) is int)
