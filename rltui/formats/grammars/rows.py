"""Records of named numbers, and which of the names are the step and the clock."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from rltui.formats.grammars.dates import MILLISECONDS as MILLISECONDS
from rltui.formats.grammars.dates import all_unix_seconds, unix_seconds
from rltui.formats.text.values import NAN
from rltui.model import Floats, Recording
from rltui.model.text import regex

RECORDS = "records"  # the unit of a log with no step, whose records are numbered
ORDINAL = ("iterations", "epochs", "episodes")  # where these count from 0, one more is done than they say
_NOT_A_WORD = regex(r"[\W_]+")


@lru_cache(maxsize=16384)
def squash(name: str) -> str:
    """A name without its letter case and punctuation, which vary between versions and between hands."""
    return _NOT_A_WORD.sub("", name).lower()


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with a second `loss` as `loss (2)`."""
    counts: Counter[str] = Counter()
    found = []
    for name in names:
        counts[name] += 1
        found.append(f"{name} ({counts[name]})" if name and counts[name] > 1 else name)
    return found


def twice(name: str) -> str:
    """The warning about a name that `distinct` has numbered."""
    return f"{name.rpartition(' (')[0]} is there more than once; the later one is read as {name}"


def lead(unit: str, first: float) -> int:
    """How much more is done than a further counter says. Some count their epochs from 1."""
    return int(unit != "epochs" or first != 1)


@dataclass(frozen=True)
class Layout:
    """The parts that the names of one record play."""

    step: str | None
    unit: str
    clock: str | None
    counters: tuple[tuple[str, str], ...]
    hidden: frozenset[str]


@dataclass(frozen=True)
class Axes:
    """A framework's names, best first."""

    steps: Mapping[str, str]  # name -> what it counts
    clocks: tuple[str, ...] = ()
    counters: Mapping[str, str] = field(default_factory=dict)  # further counts that a budget may be set in
    hidden: tuple[str, ...] = ()  # numbers that are not metrics
    hide_axes: bool = False

    def layout(self, names: Iterable[str]) -> Layout:
        spelt = {squash(name): name for name in names}

        def present(wanted: Iterable[str]) -> list[tuple[str, str]]:
            return [(name, spelt[squash(name)]) for name in wanted if squash(name) in spelt]

        step, unit = next(((found, self.steps[name]) for name, found in present(self.steps)), (None, RECORDS))
        clock = next((found for _, found in present(self.clocks)), None)
        counters = {self.counters[name]: found for name, found in reversed(present(self.counters))}
        hidden = {found for _, found in present(self.hidden)}
        if self.hide_axes:
            hidden.update(name for name in (step, clock) if name)
        others = tuple((name, counted) for counted, name in counters.items() if counted != unit)
        return Layout(step, unit, clock, others, frozenset(hidden))


class Rows:
    """Writes records to a recording. One with no step takes the last step, or its number if there never was one."""

    def __init__(self, axes: Axes) -> None:
        self.axes = axes
        self.step = 0.0
        self._unit = RECORDS
        self._offsets: dict[str, int] = {}
        self._layouts: dict[tuple[str, ...], Layout] = {}

    def write(self, out: Recording, values: dict[str, float], time: float = NAN, progress: bool = True) -> None:
        """`time` serves where the record has no clock of its own. Without `progress` it gives points only."""
        names = tuple(values)
        if not names:
            return None
        if (layout := self._layouts.get(names)) is None:
            if len(self._layouts) > 100:
                self._layouts.clear()
            layout = self._layouts[names] = self.axes.layout(names)
        if layout.clock and math.isfinite(values[layout.clock]):
            time = unix_seconds(values[layout.clock])
        if layout.step:
            if not math.isfinite(values[layout.step]):
                return out.warn(f"a record whose {layout.step} is {values[layout.step]} was skipped")
            self.step, self._unit = values[layout.step], layout.unit
            out.steps_from = out.steps_from or layout.step
        elif self._unit == RECORDS:
            self.step += 1
        if progress and (layout.step or self._unit == RECORDS):
            offset = self._offsets.setdefault(self._unit, int(self._unit in ORDINAL and self.step == 0))
            out.mark(self.step + offset, time, self._unit)
        for name, unit in layout.counters:
            out.mark(values[name] + self._offsets.setdefault(unit, lead(unit, values[name])), time, unit)
        for name in layout.hidden:
            del values[name]
        return out.row(self.step, time, values, self._unit)

    def write_all(self, out: Recording, names: tuple[str, ...], records: Floats) -> bool:
        """Further records with the names of the last, a row each. False, with none written, unless all are plain."""
        return self.write_columns(out, dict(zip(names, records.T.copy(), strict=True)))

    def write_columns(self, out: Recording, columns: Mapping[str, Floats]) -> bool:
        """As `write_all`, from a column for each name."""
        if not (placed := self.on_axes(columns)):
            return False
        layout, step, time = placed
        self.mark_all(out, layout, step, time)
        for name, values in columns.items():
            if name not in layout.hidden:
                out.add(name, step, time, values, layout.unit)
        return True

    def on_axes(self, columns: Mapping[str, Floats]) -> tuple[Layout, Floats, Floats] | None:
        """The layout, steps and times of many records; None unless all are plain."""
        layout = self._layouts.get(tuple(columns)) or self.axes.layout(columns)
        if not layout.step or layout.counters:
            return None
        step = columns[layout.step]
        time = columns[layout.clock] if layout.clock else np.full(len(step), NAN)
        return (layout, step, all_unix_seconds(time)) if np.isfinite(step).all() else None

    def mark_all(self, out: Recording, layout: Layout, step: Floats, time: Floats) -> None:
        self.step, self._unit = float(step[-1]), layout.unit
        out.steps_from = out.steps_from or layout.step
        offset = self._offsets.setdefault(layout.unit, int(layout.unit in ORDINAL and step[0] == 0))
        out.add_marks(step + offset, time, layout.unit)
