"""Putting named numbers on a file's axes, a record at a time or as whole columns."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rltui.formats.grammars.dates import unix_seconds
from rltui.formats.grammars.rows import RECORDS, Axes, Layout
from rltui.formats.text.values import NAN
from rltui.model import Floats, Recording
from rltui.vocabulary import Kind, kind_of

Filled = NDArray[np.bool_] | None  # which cells have a number; None for all
Columns = dict[str, tuple[Floats, Filled]]

ORDINAL = ("iterations", "epochs", "episodes")  # these may count from 0
_LAYOUTS = 100  # kinds of record whose layout is kept


def some_rows(columns: Columns, rows: NDArray[Any]) -> Columns:
    return {name: (values[rows], kept if kept is None else kept[rows]) for name, (values, kept) in columns.items()}


def head_start(unit: str, first: float, stated: bool = False, beside_step: bool = False) -> int:
    """1 where a counter counts from zero, so that one more is done than it says; else 0.

    A framework may have `stated` so. Otherwise its first value shows it, except for a further counter beside the step,
    which may first be logged late: that one counts from zero unless it begins with epoch 1.
    """
    if beside_step:
        return int((unit, first) != ("epochs", 1))
    return int(stated or (unit in ORDINAL and first == 0))


class Counts:
    """The head start of each unit in a file, which its first count settles."""

    def __init__(self) -> None:
        self._offsets: dict[str, int] = {}

    def offset(self, unit: str, count: float, beside_step: bool = False) -> int:
        if unit not in self._offsets:
            self._offsets[unit] = head_start(unit, count, beside_step=beside_step)
        return self._offsets[unit]


class Writer:
    """A record with no step takes the last step, or its number if there never was one."""

    def __init__(self, axes: Axes) -> None:
        self.axes = axes
        self.step = 0.0  # of the last record
        self._unit = RECORDS
        self._counts = Counts()
        self._layouts: dict[tuple[str, ...], Layout] = {}

    def write(self, out: Recording, values: dict[str, float], time: float = NAN, progress: bool = True) -> None:
        """One record. `time` serves where it has no clock of its own. Without `progress` it gives points only."""
        if not values:
            return None
        layout = self._layout(tuple(values))
        if layout.clock and math.isfinite(values[layout.clock]):
            time = unix_seconds(values[layout.clock])
        if layout.step:
            if not math.isfinite(values[layout.step]):
                return out.warn(f"a record whose {layout.step} is {values[layout.step]} was skipped")
            self.step, self._unit = values[layout.step], layout.unit
        elif self._unit == RECORDS:
            if self.axes.users_step:
                return out.warn(f"records are left out until one has {self.axes.users_step}, the step that you named")
            self.step += 1
        if progress and (layout.step or self._unit == RECORDS):
            self.reach(out, layout, self.step, time)
        else:
            self.describe(out, layout)
        for name, unit in layout.counters:
            out.mark(values[name] + self._counts.offset(unit, values[name], beside_step=True), time, unit)
        for name in layout.hidden:
            del values[name]
        return out.row(self.step, time, values, self._unit)

    def reach(self, out: Recording, layout: Layout, step: float, time: float) -> None:
        """The progress that one record shows."""
        self.describe(out, layout)
        out.mark(step + self._counts.offset(layout.unit, step), time, layout.unit)

    def mark(self, out: Recording, layout: Layout, step: Floats, time: Floats, columns: Columns | None = None) -> None:
        """The progress that many rows show: by their steps, and by any further counters among the columns."""
        self.describe(out, layout)
        offset = self._counts.offset(layout.unit, step[0])
        out.add_marks(step + offset if offset else step, time, layout.unit)
        for name, unit in layout.counters:
            if columns and (known := np.isfinite(columns[name][0])).any():
                counts = columns[name][0][known]
                out.add_marks(counts + self._counts.offset(unit, counts[0], beside_step=True), time[known], unit)

    def describe(self, out: Recording, layout: Layout) -> None:
        """Keep on the recording how it was read. The first record that has a step says so."""
        if not out.schema or (layout.step and not out.steps_from):
            out.steps_from = out.steps_from or layout.step
            out.schema = self.axes.schema or layout.stated()

    def _layout(self, names: tuple[str, ...]) -> Layout:
        if names not in self._layouts:
            if len(self._layouts) > _LAYOUTS:
                self._layouts.clear()
            self._layouts[names] = self.axes.layout(names)
        return self._layouts[names]


def add_columns(out: Recording, step: Floats, time: Floats, columns: Columns, unit: str | None = None) -> None:
    for name, (values, filled) in columns.items():
        points = (step, time, values) if filled is None else (step[filled], time[filled], values[filled])
        out.add(name, *points, unit)


def add_numbered(out: Recording, axes: Axes, curves: Mapping[str, tuple[Floats, Filled]]) -> None:
    """Lists that have no step, each numbered from 1. Unless something else shows the progress, the reward's does."""
    for name, curve in curves.items():
        add_columns(out, *_numbers(len(curve[0])), {name: curve}, RECORDS)
    if curves and not out.tracks:
        leading = min(curves, key=lambda name: kind_of(name) is not Kind.REWARD)
        Writer(axes).mark(out, axes.layout(()), *_numbers(len(curves[leading][0])))


def _numbers(count: int) -> tuple[Floats, Floats]:
    return np.arange(1.0, count + 1), np.full(count, NAN)
