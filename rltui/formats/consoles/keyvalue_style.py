"""What only several lines of a home-made console show: the style in which to cut them, and with it their schema."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, islice

from rltui.formats.consoles.keyvalue_lines import EVALUATION, Lines, Pairs, Style, general_name
from rltui.formats.grammars.numbers import decimal_mark
from rltui.formats.grammars.pairs import is_axis
from rltui.formats.schema.inference import Sample, Shape, find_axes
from rltui.formats.schema.steps import is_step, is_users, rises, unit_of
from rltui.model import Overrides
from rltui.model.text import regex

Rows = Sequence[Mapping[str, float]]  # the numbers on each of a console's first lines

_VALUE = regex(r"[^\W\d][=:] {0,9}(-?\d[\d.,]*\d)(?![\d:])")
_WINDOW = regex(r"window|last|past|recent|previous|over", re.IGNORECASE)
_SAMPLE_VALUES = 300
_FEWEST_COUNTS = 3  # that show a number to be a counter


def study(lines: list[str], overrides: Overrides) -> tuple[Style, Sample]:
    """How the lines are cut and which number is their step each depend on the other, so they are found in turns."""
    values = islice(_VALUE.finditer("\n".join(lines)), _SAMPLE_VALUES)
    style = Style(decimal_mark((found[1] for found in values), ","), templates=overrides.lines)
    read, sample, step = _cut(lines, style, overrides)
    for refine in (_with_leading_count, _with_step_words, _with_distinct_names):
        if (better := refine(style, read, step)) != style:
            style = better
            read, sample, step = _cut(lines, style, overrides)
    return style, sample


def _cut(lines: list[str], style: Style, overrides: Overrides) -> tuple[list[Pairs], Sample, str]:
    """The pairs of each line, the same as rows, and the name of their step if they have one."""
    read = list(filter(None, map(Lines(style).read, lines)))
    rows = [pairs.values | pairs.clocks for pairs in read]
    if false := {name for name in _false_counters(rows) if not is_users(name, overrides.step)}:
        rows = [{name: value for name, value in row.items() if name not in false} for row in rows]
    sample = Sample(Shape.PRINTED_PAIRS, rows)
    axes, _ = find_axes(sample, overrides)
    return read, sample, next(iter(axes.steps)) if axes else ""


def _with_leading_count(style: Style, read: list[Pairs], step: str) -> Style:
    """A count with no name may be the step. A rank's label, which stands in the same place, has few values."""
    counts = [pairs.count for pairs in read if pairs.count is not None]
    return replace(style, counted=not step and len(set(counts)) > max(len(counts) / 4, 2) and rises(counts, 0.9))


def _with_step_words(style: Style, read: list[Pairs], step: str) -> Style:
    """Other lines may give the step's count under another name."""
    rows = [pairs.values for pairs in read]
    others = [name for name in _counters(rows) if not any(name in row and step in row for row in rows)]
    same = [name for name in others if _keeps_up(rows, name, step) or _keeps_up(rows, step, name)]
    return replace(style, step_words=(step, *same)) if same else style


def _with_distinct_names(style: Style, read: list[Pairs], step: str) -> Style:
    """Two keys of one step need their headings, and one key need not be two because a number in it moves on."""
    placed, at = [], -1.0
    for pairs in read:
        at = pairs.values.get(step, at) if step else at + 1
        if not EVALUATION.search(pairs.lead):  # an evaluation's keys are set apart in any case
            placed.append((at, pairs.headings))
    steps = [[pair for _, named in own for pair in named] for _, own in groupby(placed, key=lambda line: line[0])]
    return replace(style, changing=frozenset(_changing(steps)), headed=frozenset(_headed(steps)))


def _changing(steps: list[list[tuple[str, str]]]) -> Iterator[str]:
    """`agent 1 reward` and `agent 2 reward` share their steps or take turns. A growing window does neither."""
    turns: defaultdict[str, list[set[str]]] = defaultdict(list)
    for named in steps:
        together: defaultdict[str, set[str]] = defaultdict(set)
        for key, _ in named:
            if general_name(key) != key:
                together[general_name(key)].add(key)
        for general, keys in together.items():
            if keys not in turns[general][-1:]:
                turns[general].append(keys)
    for general, own in turns.items():
        keys = set().union(*own)
        if len(keys) > 1 and all(len(one) == 1 for one in own) and (len(keys) == len(own) or _WINDOW.search(general)):
            yield general


def _headed(steps: list[list[tuple[str, str]]]) -> Iterator[str]:
    clashes: Counter[str] = Counter()
    for named in steps:
        headings = Counter(key for key, heading in set(named) if heading and not is_axis(key))
        clashes.update(key for key, count in headings.items() if count > 1)
    return (key for key, count in clashes.items() if count > 1)


def _counters(rows: Rows) -> dict[str, list[float]]:
    columns: defaultdict[str, list[float]] = defaultdict(list)
    for row in rows:
        for name in filter(is_step, row):
            columns[name].append(row[name])
    return columns


def _false_counters(rows: Rows) -> set[str]:
    """Names of steps that count nothing, beside one that does: `steps=7.4` is a mean, and `Epochs: 3` a setting."""
    columns = _counters(rows)
    false = set()
    for name, values in columns.items():
        mean = unit_of(name) != "epochs" and any(value % 1 for value in values)
        counts = len(set(values)) >= _FEWEST_COUNTS and rises(values, 0.9)
        setting = name.endswith("s") and not counts and all(len(row) == 1 for row in rows if name in row)
        if mean or setting:
            false.add(name)
    return false if any(len(set(columns[name])) > 1 for name in columns.keys() - false) else set()


def _keeps_up(rows: Rows, name: str, other: str) -> bool:
    """Whether each count under one name is also the last or the next under the other."""
    seen = set()
    for value, before, after in zip(
        (row[name] for row in rows if name in row),
        _latest(rows, name, other),
        reversed(list(_latest(rows[::-1], name, other))),
        strict=True,
    ):
        if value in (before, after):
            seen.add(value)
        elif before is not None and after is not None:
            return False
    return len(seen) >= _FEWEST_COUNTS


def _latest(rows: Rows, name: str, other: str) -> Iterator[float | None]:
    last = None
    for row in rows:
        last = row.get(other, last)
        if name in row:
            yield last
