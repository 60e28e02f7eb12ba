"""The quick way through a home-made console, most of whose lines repeat a few earlier ones with other numbers.

A line that has been read in the plain way leaves a recipe: a pattern for the lines like it, and the meaning of each of
its numbers. A stretch of lines that all have recipes is then read a column at a time. Any other line is read plainly.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto
from itertools import chain, groupby, takewhile
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from rltui.formats.grammars.numbers import all_numbers
from rltui.formats.grammars.pairs import LinePlan
from rltui.model import Floats
from rltui.model.text import regex

_MANY = 32  # lines; fewer are read sooner one by one
_OFTEN = 4  # times that a kind of line must come before it is worth a pattern
_LONGEST_PAUSE = 4096  # lines that are read plainly after stretches have proved too short
_LONGEST_STRETCH = 4096  # lines; the pieces of so many stay in the processor's cache
_VARYING = b"0123456789.+-e "  # what is left of a line without these finds its recipe
_DIGITS = regex("[0-9]+")
_GROUPED = r"-?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?"
_VALUE = regex(rf"({_GROUPED}|-?[0-9]+(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?|nan)(.*)")


class Axis(Enum):
    STEP = auto()
    CLOCK = auto()  # a number
    SPELT_CLOCK = auto()  # a date or a duration
    STAMP = auto()


Meaning = str | Axis  # a metric's name, or an axis


class Recipe(NamedTuple):
    pattern: re.Pattern[str]  # matches any line; its groups are all None for one of another kind
    meanings: tuple[Meaning, ...]


class Cells(NamedTuple):
    """The texts of one meaning in a stretch, and which of its lines each is on."""

    lines: NDArray[np.intp]
    texts: Sequence[str]


class Learner(Protocol):
    text: str
    position: int

    def line(self, line: str) -> None: ...

    def context(self) -> object:
        """What the meaning of the next line depends on, apart from the step; None where no recipe can be trusted."""

    def recipe(self, line: str) -> Recipe | None:
        """Of the line that was just read, if reading it did no more than give points."""

    def write_all(self, count: int, found: Mapping[Meaning, Cells]) -> int:
        """Take the columns of so many lines, and say how many of the lines that has read."""


def kinds_of(text: str) -> list[bytes]:
    """For each whole line, what it has in common with those that differ only in their numbers."""
    return text.encode(errors="replace").translate(None, _VARYING).split(b"\n")[:-1]


def read_lines(text: str, reader: Learner) -> None:
    lines = text.split("\n")[:-1]
    reader.text, reader.position = text, 0
    kinds = kinds_of(text)
    recipes: dict[bytes, Recipe] = {}
    seen: Counter[bytes] = Counter()
    context: object = None  # in which the recipes hold
    at, next_try, pause, reach = 0, 0, 1, 8 * _MANY
    while at < len(lines):
        now = len(lines) >= 2 * _MANY and reader.context()
        if now and now != context:
            context, recipes, seen = now, {}, Counter()
        if now and at >= next_try and kinds[at] in recipes:
            known = list(takewhile(recipes.__contains__, kinds[at : at + reach]))
            done = _read_stretch(lines[at : at + len(known)], known, recipes, reader) if len(known) >= _MANY else 0
            reader.position += sum(map(len, lines[at : at + done])) + done
            pause = 1 if done >= _MANY else min(2 * pause, _LONGEST_PAUSE)
            at, next_try, reach = at + done, at + done + pause - 1, min(8 * max(done, _MANY), _LONGEST_STRETCH)
            continue
        reader.position += len(lines[at]) + 1
        reader.line(line := lines[at].rstrip())
        if now and kinds[at] not in recipes:
            seen[kinds[at]] += 1
            due = seen[kinds[at]] % _OFTEN == 0 and seen[kinds[at]].bit_count() == 1  # ever more rarely
            if due and reader.context() == now and (recipe := reader.recipe(line)):
                recipes[kinds[at]] = recipe
        at += 1


def _read_stretch(lines: list[str], kinds: list[bytes], recipes: dict[bytes, Recipe], reader: Learner) -> int:
    """Read up to the first line that does not fit its recipe, and say how many that were."""
    places: defaultdict[bytes, list[int]] = defaultdict(list)
    for kind, same in groupby(range(len(kinds)), kinds.__getitem__):
        places[kind] += same
    pieces: defaultdict[Meaning, list[Cells]] = defaultdict(list)
    count = len(lines)
    for kind, own in places.items():
        pattern, meanings = recipes[kind]
        # For each line: what lay before it, which is nothing; its numbers; and its end, if it fits.
        parts, width = pattern.split("\n".join([*map(lines.__getitem__, own), ""])), len(meanings) + 2
        if None in (ends := parts[width - 1 :: width]):
            count = min(count, own[ends.index(None)])
        where = np.fromiter(own, np.intp, len(own))
        for column, meaning in enumerate(meanings, 1):
            pieces[meaning].append(Cells(where, parts[column::width]))
    found = {meaning: _in_order(own) for meaning, own in pieces.items()}
    return reader.write_all(count, before(found, count)) if count else 0


def before(found: Mapping[Meaning, Cells], line: int) -> dict[Meaning, Cells]:
    """The cells of the lines before this one."""
    sizes = {meaning: int(cells.lines.searchsorted(line)) for meaning, cells in found.items()}
    return {own: Cells(found[own].lines[:size], found[own].texts[:size]) for own, size in sizes.items() if size}


def numbers_of(texts: Sequence[str]) -> Floats | None:
    values = all_numbers(texts)
    return all_numbers([text.replace(",", "") for text in texts]) if values is None else values


def _in_order(pieces: list[Cells]) -> Cells:
    if len(pieces) == 1:
        return pieces[0]
    where = np.concatenate([own for own, _ in pieces])
    texts, order = list(chain.from_iterable(column for _, column in pieces)), where.argsort(kind="stable")
    return Cells(where[order], list(map(texts.__getitem__, order.tolist())))


def recipe_of(
    line: str, plan: LinePlan | None, meanings: Sequence[Meaning | None], fits: Callable[[int, str], bool]
) -> Recipe | None:
    """`meanings` has one for each place. `fits(place, digits)`: were those digits its value?"""
    parts: list[tuple[int, int, str, Meaning | None]] = []  # start, stop, pattern, meaning
    for index, (place, meaning) in enumerate(zip(plan.places if plan else (), meanings, strict=False)):
        for name in (place.key, place.shared, place.heading, *place.parents, *filter(None, [place.total])):
            parts.append((name.start, name.stop, re.escape(line[name]), None))
        start, text = place.value.start, line[place.value]
        if meaning is Axis.SPELT_CLOCK:
            parts.append((start, place.value.stop, f"({_any_digits(text)})", meaning))
        elif meaning is not None:
            if not (value := _VALUE.fullmatch(text)) or not fits(index, value[1]):
                return None
            gap = line[place.key.stop : start]
            pattern = _pattern_of(value[1], free=meaning is not Axis.STEP and ("=" in gap or ":" in gap))
            padding = min(len(gap) - len(gap.rstrip(" ")), 8)
            spaces = "" if not padding and not gap.endswith((":", "=")) else " {0,8}" if gap.strip() else " {1,8}"
            parts.append((start - padding, start + len(value[1]), f"{spaces}({pattern})", meaning))
    if plan and plan.stamp:
        parts.append((plan.stamp.start, plan.stamp.stop, f"({_any_digits(line[plan.stamp], each=True)})", Axis.STAMP))
    at, pattern, groups = 0, "", []
    for start, stop, part, meaning in sorted({part for part in parts if part[0] < part[1]}, key=lambda part: part[:2]):
        if start < at:
            return None
        pattern, at = pattern + _any_digits(line[at:start]) + part, stop
        groups += [] if meaning is None else [meaning]
    return Recipe(re.compile(rf"{pattern}{_any_digits(line[at:])} *(\n)|.*\n"), tuple(groups))


def _pattern_of(number: str, free: bool) -> str:
    """Where no `=` or `:` announces a number, it matters whether it is whole."""
    if number == "nan":
        return number
    if "," in number:
        return _GROUPED
    if free:
        return "-?[0-9][0-9.e+-]*(?<=[0-9])"
    if number.isdigit():
        return "[0-9]{1,20}"
    return r"-?[0-9]+\.[0-9]+" if "." in number and "e" not in number else _any_digits(number)


def _any_digits(text: str, each: bool = False) -> str:
    return re.sub("[0-9]", "[0-9]", re.escape(text)) if each else _DIGITS.sub("[0-9]+", re.escape(text))
