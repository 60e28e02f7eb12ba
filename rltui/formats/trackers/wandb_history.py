"""The rows of a W&B run, each metric on its own axis: from `define_metric`, else a global step, else `_step`."""

from __future__ import annotations

import math

import numpy as np

from rltui.formats.binary import history
from rltui.formats.binary.framing import Records
from rltui.formats.binary.spans import Points, advances
from rltui.formats.media import wandb_rows
from rltui.formats.schema.steps import AXES, is_length, unit_of
from rltui.formats.schema.writer import Counts
from rltui.frameworks import STEP_NAMES
from rltui.frameworks.catalogue import LOGGED_TOTALS
from rltui.model import Floats, Recording, limits

Columns = dict[str, Points]


class History:
    def __init__(self) -> None:
        self.started = math.nan
        self.summary: dict[str, float] = {}  # the last summary's numbers
        self._axes: dict[str, str] = {}  # from `define_metric`: a name, or a prefix and `*`, and its step metric
        self._latest: dict[str, float] = {}  # each such axis's last value, for rows that leave it out
        self._reached: dict[str, float] = {}  # by unit
        self._counts = Counts()
        self._named = False  # whether a row has had a step under a name of the script's own
        self._own_count: str | None = None  # stands in for a global step
        self._rows, self._first_call = 0, math.nan
        self._last = 0.0, math.nan  # step and time

    def define(self, metric: str, axis: str) -> None:
        if axis and len(self._axes) < limits.METRICS:
            self._axes[metric] = axis

    def read_rows(self, out: Recording, rows: Records) -> None:
        count = len(rows.offsets)
        columns, faults = history.read_rows(rows)
        for fault in faults:
            out.warn(fault)
        time = _filled(_spread(columns, "_timestamp", count), _spread(columns, "_runtime", count) + self.started)
        calls = _spread(columns, "_step", count)
        for row in np.flatnonzero(np.isnan(calls)).tolist():
            calls[row] = history.own_step(rows.spans.item(row))
        defined = {axis: _spread(columns, axis, count) for axis in self._axes.values()}
        named = {"steps": np.full(count, math.nan)}
        for axis in dict.fromkeys((*defined, *filter(_is_global_step, sorted(columns)))):
            values = defined[axis] if axis in defined else _spread(columns, axis, count)
            unit = _unit_of(axis)
            named[unit] = _filled(named[unit], values) if unit in named else values
        if not self._rows and calls[0] == 0 and not defined and math.isnan(named["steps"][0]):
            self._own_count = _count_in_first_row(columns)
        if self._own_count:
            own = self._carried(self._own_count, _spread(columns, self._own_count, count))
            named["steps"] = _filled(named["steps"], own)
        step = _filled(named["steps"], calls)
        carried = {axis: self._carried(axis, values) for axis, values in defined.items()}
        # Media are often logged by a call of their own, without the global step, and then take its last value.
        last_step = _filled(self._carried("", named["steps"]), calls)
        for name, points in columns.items():
            if not name.startswith("_"):
                self._write(out, points, step, time, carried)
            elif name.startswith(history.MEDIA):
                self._index(out, points._replace(name=name.removeprefix(history.MEDIA)), rows, last_step, carried)
        self._last = step[-1], time[-1]
        self._mark(out, calls, named, time)

    def read_summaries(self, out: Recording, rows: Records) -> None:
        for name, points in history.read_rows(rows)[0].items():
            if not name.startswith("_") and (name in self.summary or len(self.summary) < limits.METRICS):
                self.summary[name] = points.value[-1]

    def write_summary(self, out: Recording) -> None:
        """What was only ever put in the summary becomes one point at the last step. The rest repeats the rows."""
        logged = set(out.columns)
        for name, value in self.summary.items():
            if name not in logged and name.rpartition("/")[0] not in logged and name.rpartition(".")[0] not in logged:
                step, time, point = np.array([*self._last, value]).reshape(3, 1)
                out.add(name, step, time, point)

    def _write(self, out: Recording, points: Points, step: Floats, time: Floats, axes: dict[str, Floats]) -> None:
        axis, rows = self._axis_of(points.name), points.record
        own = axes[axis][rows] if axis else np.full(len(rows), math.nan)
        # A script may name an axis that it never logs.
        unit = _unit_of(axis) if axis and not math.isnan(own[0]) else None
        out.add(points.name, _filled(own, step[rows]), time[rows], points.value, unit)

    def _index(self, out: Recording, marks: Points, rows: Records, step: Floats, axes: dict[str, Floats]) -> None:
        axis = self._axis_of(marks.name)
        on_axis = np.isfinite(axes[axis][marks.record]) if axis else np.zeros(len(marks.record), bool)
        wandb_rows.note(out, marks.pick(~on_axis), step, rows, out.unit)
        if axis:
            wandb_rows.note(out, marks.pick(on_axis), axes[axis], rows, _unit_of(axis))

    def _axis_of(self, name: str) -> str | None:
        globs = [glob for glob in self._axes if glob[-1:] == "*" and name.startswith(glob[:-1])]
        return self._axes.get(name) or self._axes.get(max(globs, key=len, default=""))

    def _carried(self, axis: str, values: Floats) -> Floats:
        values = np.append(self._latest.get(axis, math.nan), values)
        values = values[np.maximum.accumulate(np.arange(len(values)) * ~np.isnan(values))]
        self._latest[axis] = values[-1]
        return values[1:]

    def _mark(self, out: Recording, calls: Floats, named: dict[str, Floats], time: Floats) -> None:
        """Progress in steps is by `_step` until a row names its step, and from then on by such rows alone."""
        self._first_call = self._first_call if self._rows else calls[0]
        self._rows += len(calls)
        if not self._named:
            with_name = np.flatnonzero(~np.isnan(named["steps"]))
            self._advance(out, "steps", calls[: with_name[0] if len(with_name) else None], time)
            if len(with_name):
                self._named, self._reached["steps"] = True, -math.inf
        for unit, done in named.items():
            self._advance(out, unit, done, time)
        # Without `step=`, `_step` counts the calls of `log`.
        out.counts_calls = not self._named and len(self._reached) == 1 and calls[-1] - self._first_call < self._rows
        out.steps_from = self._step_name(out) or "_step"

    def _step_name(self, out: Recording) -> str | None:
        logged = (axis for axis in self._axes.values() if axis in out.columns)
        named = filter(_is_global_step, sorted(out.columns) if self._named else ())
        return next(logged, None) or next(named, self._own_count)

    def _advance(self, out: Recording, unit: str, done: Floats, time: Floats) -> None:
        if len(marks := advances(done, self._reached.get(unit, -math.inf))):
            self._reached[unit] = done[marks[-1]]
            ahead = self._counts.offset(unit, done[marks[0]])
            out.add_marks(done[marks] + ahead, time[marks], unit)


def _is_global_step(name: str) -> bool:
    return name.rpartition("/")[2] == "global_step" or STEP_NAMES.get(name) == "steps"


def _count_in_first_row(columns: Columns) -> str | None:
    """A name such as `env_steps` that can be nothing but a count of steps: no episode's length, and no budget."""
    names = (name for name, points in columns.items() if points.record[0] == 0 and math.isfinite(points.value[0]))
    layout = AXES.layout(name for name in names if not is_length(name) and name not in LOGGED_TOTALS)
    return layout.step if layout.unit == "steps" else None


def _spread(columns: Columns, name: str, count: int) -> Floats:
    """A value for each row; NaN where it has no finite one."""
    spread = np.full(count, math.nan)
    if points := columns.get(name):
        spread[points.record] = np.where(np.isfinite(points.value), points.value, math.nan)
    return spread


def _filled(values: Floats, fallback: Floats) -> Floats:
    return np.where(np.isnan(values), fallback, values)


def _unit_of(axis: str) -> str:
    return "steps" if _is_global_step(axis) else unit_of(axis)
