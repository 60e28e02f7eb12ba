"""The user's corrections: fields of `Overrides`, each for all that lies under a path or for one run alone.

They are kept like the records, one small file for each change, and are read in the order of writing.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from rltui.formats.grammars.templates import parse_template
from rltui.model import Overrides, Run
from rltui.model.config import masked
from rltui.model.expression import MOST_NAMED, ExpressionError, check_named, in_order
from rltui.model.text import regex
from rltui.userdata import announce
from rltui.userdata.record_index import RecordIndex
from rltui.userdata.record_store import Change, RecordStore
from rltui.userdata.typed import field_types, is_a

_STORE, _FOLDER = "corrections", "changes"
_PARTING = regex(r"/|#(?=\d)")  # a later launch in a file or folder has its key and `#2`
YOURS = "your correction"  # how the source of each begins
_OF_FILES = ("step", "clock", "lines")
_SLOT = regex(r"(?<!\{)\{([^{}]*)\}")  # of a number in a template
_Table = dict[tuple[str, bool], Overrides]  # by place, and whether for that run alone


class Scope(NamedTuple):
    places: tuple[str, ...]  # spelled like the keys of runs
    alone: bool  # for the runs with just these keys, and not for all under them
    files: tuple[str, ...] = ()  # those runs' logs, of which their step and lines are said


class Correction(NamedTuple):
    """One thing that was said of one place. For `lines` the value is one template, for `metrics` one entry."""

    place: str
    alone: bool
    name: str  # a field of `Overrides`
    value: Any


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
    each = [one for run in runs for one in (run, *(piece.run for piece in run.pieces))]
    # A database has no first rows and is read alike under any correction, so there the word stays with its one run.
    files = {run.key if one.part and not one.evidence.rows else one.path for run in each for one in run.origins}
    return Scope(tuple(sorted({run.key for run in each})), alone=True, files=tuple(sorted(files)))


def pool_name(scope: Scope) -> str:
    """A value for `Overrides.seeds` that no other scope has."""
    return hashlib.sha256(ascii(scope[:2]).encode()).hexdigest()[:12]


def correct(scope: Scope, values: Mapping[str, Any] | None) -> None:
    """Set these fields of `Overrides`, or with None remove every correction in the scope. Raises RecordError.

    None as a value removes that field. `lines` and `metrics` are added to those of the scope.
    """
    of_files = {name: (values or {}).get(name) for name in _OF_FILES if values is None or name in values}
    if scope.files and of_files:
        correct(Scope(scope.files, alone=True), of_files)
        values = values and {name: value for name, value in values.items() if name not in of_files}
    store = RecordStore(_STORE)
    change = Change(values=values or {}, scope={"places": scope.places, "alone": scope.alone, "reset": values is None})
    store.write({_FOLDER: change}, (), store.next_name([_FOLDER]))
    announce()


def listed(scope: Scope) -> list[Correction]:
    """The user's corrections at, under and above the scope, as stored now."""
    known = Corrections()
    known.refresh()
    ways = {(above, False) for place in scope.places for above in way_to(place)}
    return [
        Correction(*where, name, value)
        for where in sorted(known.table)
        for name, said in known.table[where].said.items()
        if where in ways or _covers(scope, *where) or (name in _OF_FILES and where[0] in scope.files)
        for value in each_of(name, said)
    ]


def each_of(name: str, said: Any) -> list[Any]:
    """The values of a field of `Overrides` that are given and taken back one by one."""
    if name == "metrics":
        return [{key: text} for key, text in said.items()]
    return list(said) if name == "lines" else [said]


def source_of(overrides: Overrides, name: str, value: Any) -> str:
    """Who said one of the values that `each_of` gives."""
    if name == "metrics":
        return overrides.source(f"{{{next(iter(value))}}}")
    return overrides.source(value if name == "lines" else name)


def name_expression(scope: Scope, name: str, text: str | None, runs: Sequence[Run] = ()) -> None:
    """Keep an expression under a name, or with None remove it. Raises ExpressionError and RecordError.

    `runs` are those of the scope, which tell whether the name is taken or closes a cycle.
    """
    if text:
        check_named(name, text)
        if masked("metrics", {name: text}) != {name: text}:
            raise ExpressionError("it looks like a secret, and would be stored masked; choose another name")
        for run in runs:
            if name in run.metrics and name not in run.derived:
                raise ExpressionError(f"{run.name} logs a metric {name}; choose another name")
            if len({*run.overrides.metrics, name}) > MOST_NAMED:
                raise ExpressionError(f"a run may have {MOST_NAMED} named expressions")
        for known in ({}, *(run.overrides.metrics for run in runs)):
            if fault := in_order({**known, name: text})[1].get(name):
                raise ExpressionError(fault)
    correct(scope, {"metrics": {name: text}})


def undo(correction: Correction) -> None:
    """Raises RecordError."""
    place, alone, name, value = correction
    scope = Scope((place,), alone)
    if name == "metrics":
        correct(scope, {name: dict.fromkeys(value)})
        return
    others = [one.value for one in listed(scope) if one[:3] == correction[:3] and one.value != value]
    correct(scope, {name: None})
    if others:
        correct(scope, {name: others})


def as_written(name: str, value: Any) -> tuple[str, Any]:
    """A field of `Overrides` as the key and value that `annotate` and the project's file have for it."""
    if name == "lower_is_better":
        return "better", "lower" if value else "higher"
    return name, bool(value) if name == "seeds" else value


def toml_lines(match: str, values: Mapping[str, Any]) -> list[str]:
    """The table of the project's file that says these fields of `Overrides` for the runs that `match` names."""
    quoted = partial(json.dumps, ensure_ascii=False)
    pairs = [as_written(name, value) for name, value in values.items() if name != "metrics" and value not in (None, ())]
    table = ["[[runs]]", *(f"{key} = {quoted(value)}" for key, value in [("match", match), *pairs])]
    named = [f"{quoted(name)} = {quoted(text)}" for name, text in values.get("metrics", {}).items()]
    return [*(table if pairs or not named else []), *(["[metrics]", *named] if named else [])]


class Corrections:
    """The store as last read. One thread refreshes it, and any may ask."""

    def __init__(self, beneath: Callable[[str], Overrides] = lambda key: Overrides()) -> None:
        """The corrections win over what `beneath` gives."""
        self.problems: list[str] = []
        self._beneath = beneath
        self._index = RecordIndex(_STORE, "corrections")
        self.table: _Table = {}

    def of(self, key: str) -> Overrides:
        """For a run or a file. A deeper path wins, and what was said of the run alone wins over every path."""
        overrides, table = self._beneath(key), self.table
        if not table:
            return overrides
        for scope in (*((place, False) for place in way_to(key)), (key, True)):
            if scope in table:
                overrides = table[scope].over(overrides)
        return overrides

    def any_in(self, scope: Scope) -> bool:
        return any(_covers(scope, *where) for where in self.table)

    def above(self, scope: Scope) -> list[str]:
        """The corrected paths that hold the scope and more."""
        ways = {above for place in scope.places for above in way_to(place)}
        return sorted(place for place in ways if (place, False) in self.table and not _covers(scope, place, False))

    def refresh(self) -> bool:
        """Take in what any rltui has written since. True if that changes anything."""
        if not self._index.refresh():
            return False
        table: _Table = {}
        problems = [self._index.problem] if self._index.problem else []
        for name, entry in sorted(self._index.entries(_FOLDER).items()):
            if isinstance(entry, str):
                problems.append(f"corrections: {entry}")
            elif entry and not _apply(entry, table):
                problems.append(f"corrections: not all of {self._index.store.path / _FOLDER / name} is understood")
        before = self.table, self.problems
        self.table, self.problems = table, problems
        return (table, problems) != before


def way_to(key: str) -> list[str]:
    """The places that hold it, from the top down to itself."""
    return [*(key[: found.start()] for found in _PARTING.finditer(key)), key]


def _covers(scope: Scope, place: str, alone: bool) -> bool:
    if scope.alone:
        return alone and place in scope.places
    return not set(scope.places).isdisjoint(way_to(place))


def _apply(change: Change, table: _Table) -> bool:
    """False if some of it had to be left out, such as a field that only a newer rltui has."""
    places: Any = change.scope.get("places")
    if not is_a(list[str], places):
        return False
    scope = Scope(tuple(places), bool(change.scope.get("alone")))
    if change.scope.get("reset"):
        for where in [where for where in table if _covers(scope, *where)]:
            del table[where]
        return True
    values = {name: value for name, value in change.values.items() if _is_understood(name, value)}
    for place in scope.places:
        old = table.pop((place, scope.alone), Overrides()).said
        if values.get("headline") and old.get("headline") not in (None, values["headline"]):
            old.pop("lower_is_better", None)
        new = {name: value for name, value in (old | values).items() if value is not None}
        if "lines" in new:
            new["lines"] = _merged((*old.get("lines", ()), *values.get("lines", ())))
        named = {**old.get("metrics", {}), **new.pop("metrics")} if "metrics" in new else {}
        if named := {name: text for name, text in named.items() if text}:
            new["metrics"] = named
        if new:
            source = f"{YOURS} of {'this run' if scope.alone else place}"
            said = [*new, *(f"{{{name}}}" for name in named)]
            table[place, scope.alone] = Overrides(**new, sources=dict.fromkeys(said, source))
    return len(values) == len(change.values)


def _merged(templates: Iterable[str]) -> tuple[str, ...]:
    """Templates of the same text become one, in which each number has the last name that it was given."""
    by_text: dict[tuple[str, ...], list[str]] = {}
    for template in templates:
        pieces = _SLOT.split(template)
        text = tuple(pieces[::2])
        kept = ["" if old in pieces[1::2] else old for old in by_text.get(text, pieces)]
        by_text[text] = [new or old for new, old in zip(pieces, kept, strict=True)]
    return tuple("".join(f"{{{one}}}" if n % 2 else one for n, one in enumerate(row)) for row in by_text.values())


def _is_named(name: str, text: object) -> bool:
    try:
        check_named(name, text)
    except ExpressionError:
        return False
    return True


def _is_understood(name: str, value: Any) -> bool:
    if name == "metrics" and value is not None:
        return isinstance(value, dict) and all(not text or _is_named(key, text) for key, text in value.items())
    types = field_types(Overrides)
    if name not in types or name == "sources" or not (value is None or is_a(types[name], value)):
        return False
    try:  # masking a secret in a template may have left it without a number
        return name != "lines" or all(map(parse_template, value or ()))
    except ValueError:
        return False
