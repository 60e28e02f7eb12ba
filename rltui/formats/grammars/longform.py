"""Tables in long form, where a row's labels say which series and which run its numbers belong to."""

from __future__ import annotations

import math
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rltui.formats.grammars.dates import Clock, DateOrder
from rltui.formats.grammars.numbers import AmbiguousError, Mark, Units, number
from rltui.formats.grammars.rows import Axes, Layout, squash
from rltui.formats.schema.steps import fitted, is_clock, is_step, is_users, rises
from rltui.formats.schema.writer import Columns, Writer, add_columns, some_rows
from rltui.formats.text.values import NAN, typed
from rltui.model import Floats, Overrides, Recording, limits
from rltui.vocabulary import is_held_out

Cells = Mapping[str, str | float]  # one row, by the names of its columns
RUNS_IN_FILE = 1000

_NAMES = ("name", "metric", "tag", "key", "variable", "metricname")
_VALUES = ("value", "metricvalue", "scalar")
_SPLITS = ("split", "subset", "mode", "phase", "stage", "type", "event")
_RUNS = {"seed", "run", "runid", "runname", "trial", "trialid", "task", "algo", "algorithm", "method", "agent"}
_RUNS_IF_TEXT = {"env", "envid", "envname", "environment", "game", "model", "variant", "experiment", "expname"}


@dataclass(frozen=True)
class Labels:
    """The columns that sort a table's rows."""

    name: str = ""  # holds the name of the number in `value`
    value: str = ""
    splits: tuple[str, ...] = ()  # say `train` or `eval`
    runs: tuple[str, ...] = ()  # a seed or an algorithm
    apart: bool = False  # the first rows already show several runs

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.runs, *self.splits, *filter(None, [self.name]))

    def prefix(self, row: Cells) -> str:
        """What goes in front of the names in this row."""
        for column in self.splits:
            if isinstance(text := row.get(column), str) and (word := plain(text).lower()):
                own = squash(column) in _SPLITS[:2] and not word.startswith("train") and word[0].isalpha()
                if own or (len(word) < 40 and is_held_out(word)):
                    return f"{word}/"
        return ""

    def key(self, row: Cells) -> tuple[str, ...]:
        return tuple(label(row.get(column, "")) for column in self.runs)


def plain(text: str) -> str:
    """One spelling for a label that was typed in several ways."""
    return unicodedata.normalize("NFKC", text).strip()


def label(cell: str | float) -> str:
    """The same text for 1, 1.0 and "1"."""
    value = number(cell) if isinstance(cell, str) else cell
    return plain(str(cell)) if value is None or not abs(value) < 1e15 else f"{value:.15g}"


def prefixed(prefix: str, name: str) -> str:
    return name if name.startswith(prefix[:-1]) else prefix + name


def may_name_runs(column: str) -> bool:
    """Whether a column of numbers with this name can be a label."""
    return squash(column) in _RUNS


def study(
    rows: Sequence[Cells], mark: Mark = ".", order: DateOrder = "?", overrides: Overrides | None = None
) -> tuple[Axes | None, Labels]:
    """The axes and labels that a table's first rows bear out. There are no axes without a step that rises."""
    wanted = overrides or Overrides()
    spelt = {squash(name): name for row in rows for name in row}
    texts = {name for row in rows for name, cell in row.items() if isinstance(cell, str) and cell.strip()[:1].isalpha()}
    value = next((spelt[word] for word in _VALUES if word in spelt), "")
    name = next((spelt[word] for word in _NAMES if value and spelt.get(word) in texts), "")
    splits = tuple(spelt[word] for word in _SPLITS if word in spelt and spelt[word] in texts)
    runs = [column for word, column in spelt.items() if word in _RUNS or (word in _RUNS_IF_TEXT and column in texts)]
    # A label that is new on nearly every row, as the seed of each reset is, tells no runs apart.
    runs = [column for column in runs if len({row.get(column) for row in rows}) <= (len(rows) + 1) // 2]
    runs = [column for column in runs if not (is_users(column, wanted.step) or is_users(column, wanted.headline))]
    labels = Labels(name, value if name else "", splits, tuple(runs))

    numbers = partial(_axis_values, mark=mark, order=order, overrides=wanted)

    def axes_of(some: Sequence[Cells]) -> Axes | None:
        series = _grouped(some, [(labels.prefix(row), row.get(name)) for row in some])
        return fitted(numbers(some), wanted) or fitted(numbers(max(series, key=len)), wanted)

    rows = [row for row in rows if not runs or any(labels.key(row))] or rows
    keys = [labels.key(row) for row in rows]
    if len(groups := _grouped(rows, keys)) == 1:
        return axes_of(rows), labels
    if axes := axes_of(max(groups, key=len)):
        step = next(iter(axes.steps))
        if _are_runs([(key, numbers([row]).get(step)) for key, row in zip(keys, rows, strict=True)]):
            return axes, replace(labels, apart=True)
    return axes_of(rows), replace(labels, runs=())


def _grouped(rows: Sequence[Cells], keys: Sequence[object]) -> list[list[Cells]]:
    groups: defaultdict[object, list[Cells]] = defaultdict(list)
    for key, row in zip(keys, rows, strict=True):
        groups[key].append(row)
    return list(groups.values())


def _axis_values(rows: Sequence[Cells], mark: Mark, order: DateOrder, overrides: Overrides) -> dict[str, list[float]]:
    """The numbers in the columns that may be the step or the clock."""
    columns: dict[str, list[float]] = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        timed = is_clock(name) or is_users(name, overrides.clock)
        if timed or is_step(name) or is_users(name, overrides.step):
            read = Clock(order, mark).read if timed else partial(Units(mark).read, whole=True)
            values = columns[name] = []
            with suppress(AmbiguousError):  # the reader warns of it
                for cell in (row[name] for row in rows if name in row):
                    value = read(name, cell) if isinstance(cell, str) else cell
                    values += [] if value is None else [value]
    return columns


def _are_runs(rows: list[tuple[tuple[str, ...], list[float] | None]]) -> bool:
    """Whether each label has rising steps of its own, where one run's tasks or stages would share theirs."""
    placed = [(key, steps[0]) for key, steps in rows if steps]
    own: defaultdict[tuple[str, ...], list[float]] = defaultdict(list)
    for key, step in placed:
        own[key].append(step)
    changes = [(before, after) for (old, before), (new, after) in pairwise(placed) if old != new]
    take_turns = len(changes) >= len(own)
    repeated = [after < before or (take_turns and after == before) for before, after in changes]
    rising = sum(len(set(steps)) > 1 and rises(steps) for steps in own.values())
    return any(repeated) and 2 * rising >= len(own) and len(own) * sum(repeated) >= len(changes) / 2


class _Sorted(NamedTuple):
    """The places of many rows."""

    series: dict[tuple[str, str, str], list[int]]  # by run, prefix and the name of their value
    progress: dict[str, list[int]]  # by run: those that say how far it has got


class _Sorter:
    """Gives each row its run. While a file has shown only one, that is the recording itself and no part of it."""

    def __init__(self, out: Recording, labels: Labels) -> None:
        self.out, self.labels, self.apart = out, labels, labels.apart
        self._names: dict[tuple[str, ...], str] = {}
        self._key: tuple[str, ...] = ()
        self._reached: dict[str, float] = {}  # by run
        self._last: dict[tuple[str, str], float] = {}  # by run and series

    def run(self, key: tuple[str, ...], step: float) -> str | None:
        """The name of the run of a row with these labels; None if the file has too many."""
        if not any(key) and self._key:
            key = self._key
        changed, self._key = key != self._key, key
        if not self.apart and self._names:
            ((first_key, first),) = self._names.items()
            if not changed or not step < self._reached.get(first, -math.inf):
                return first  # the next stage of the same training
            self._part_with(first_key)
        if key not in self._names:
            if len(self._names) >= RUNS_IN_FILE:
                self.out.warn(f"more than the limit of {RUNS_IN_FILE:,} runs in one file; the rest are left out")
                return None
            pairs = zip(self.labels.runs, key, strict=True)
            words = (text if text[:1].isalpha() else column + text for column, text in pairs if text)
            self._names[key] = "_".join(words) or "unlabelled"
            if self.apart:
                self._open(key)
        return self._names[key]

    def sort(self, step: Floats, cells: Mapping[str, NDArray[Any]]) -> _Sorted:
        """Many rows, from their columns of labels. Each stretch of rows that share them is one look."""
        changes = np.append(True, step[1:] < step[:-1])
        for column in cells.values():
            changes[1:] |= column[1:] != column[:-1]
        starts, labels, found = np.flatnonzero(changes), self.labels, _Sorted(defaultdict(list), defaultdict(list))
        meanings: dict[tuple[str, ...], tuple[tuple[str, ...], str, str]] = {}
        steps, firsts = step.tolist(), [column[starts].tolist() for column in cells.values()]
        for start, end, *own in zip(starts.tolist(), [*starts[1:].tolist(), len(step)], *firsts, strict=True):
            if (meaning := meanings.get(tuple(own))) is None:
                row = dict(zip(cells, own, strict=True))
                meaning = labels.key(row), labels.prefix(row), plain(str(row.get(labels.name, "")))
                meanings[tuple(own)] = meaning
            key, prefix, name = meaning
            if (run := self.run(key, steps[start])) is None:
                continue
            found.series[run, prefix, name] += range(start, end)
            while start < end and not self.is_progress(run, prefix + name, steps[start], bool(prefix)):
                start += 1
            if start < end and self.is_progress(run, prefix + name, steps[end - 1]):
                found.progress[run] += range(start, end)
        return found

    def recording(self, run: str) -> Recording:
        return self.out.part(run) if self.apart else self.out

    def is_progress(self, run: str, series: str, step: float, held_out: bool = False) -> bool:
        """Whether a row says how far its run has got. A table sorted by name goes back without any restart."""
        if len(self._last) > 10 * limits.METRICS:
            self._last.clear()
        restarted = not held_out and step < self._last.get((run, series), step)
        self._last[run, series] = step
        if furthest := restarted or step >= self._reached.get(run, step):
            self._reached[run] = step
        return furthest

    def _open(self, key: tuple[str, ...]) -> Recording:
        part = self.out.part(self._names[key])
        part.configure({column: typed(text) for column, text in zip(self.labels.runs, key, strict=True) if text})
        return part

    def _part_with(self, key: tuple[str, ...]) -> None:
        """A second run has begun, so what has been read becomes the first."""
        out, part, self.apart = self.out, self._open(key), True
        out.flush()
        part.columns = {name: c for name, c in out.columns.items() if name.rpartition("/")[2] not in self.labels.runs}
        part.tracks, part.points, part.budget = out.tracks, out.points, out.budget
        part.steps_from, part.schema = out.steps_from, out.schema
        out.columns, out.tracks = {}, {}


class LabelledRows:
    """Writes each row to the run and the series that its labels name."""

    def __init__(self, out: Recording, axes: Axes, labels: Labels) -> None:
        self._out, self._labels, self._sorter = out, labels, _Sorter(out, labels)
        self._axis_words = set(map(squash, (*axes.steps, *axes.clocks)))
        self._step = next(iter(axes.steps))
        self._runs: defaultdict[str, Writer] = defaultdict(partial(Writer, axes))

    def write(self, cells: Cells, values: dict[str, float]) -> None:
        """`values` are the numbers among the cells."""
        labels, sorter = self._labels, self._sorter
        if (run := sorter.run(labels.key(cells), values.get(self._step, NAN))) is None:
            return
        for column in labels.runs if sorter.apart else ():
            values.pop(column, None)
        prefix, name = labels.prefix(cells), plain(str(cells.get(labels.name, ""))) if labels.value in values else ""
        if name and squash(name) not in self._axis_words:
            values[name] = values.pop(labels.value)
        if prefix:
            values = {n if squash(n) in self._axis_words else prefixed(prefix, n): v for n, v in values.items()}
        progress = self._step not in values or sorter.is_progress(run, prefix + name, values[self._step], bool(prefix))
        self._runs[run].write(sorter.recording(run), values, NAN, progress)
        self._out.points += len(values) if sorter.apart else 0

    def write_columns(self, layout: Layout, step: Floats, time: Floats, columns: Columns, section: str = "") -> None:
        """Many rows, whose columns of labels are still text. `section` goes in front of all their names."""
        labels, sorter = self._labels, self._sorter
        cells = {name: columns.pop(name)[0] for name in labels.columns if name in columns}
        rows, progress = sorter.sort(step, cells)
        for run, chosen in progress.items():
            self._runs[run].mark(sorter.recording(run), layout, step[chosen], time[chosen])
        for name in labels.runs:  # one run's seed is a number like any other
            if name in cells and not sorter.apart:
                seeds = _numbers(cells[name])
                columns[name] = seeds, ~np.isnan(seeds)
        for (run, prefix, name), chosen in rows.items():
            index, out = np.array(chosen), sorter.recording(run)
            named = {
                section + prefixed(prefix, name if name and column == labels.value else column): points
                for column, points in some_rows(columns, index).items()
                if column not in layout.hidden
            }
            before = out.points
            add_columns(out, step[index], time[index], named, layout.unit)
            if sorter.apart:
                self._out.points += out.points - before


def _numbers(cells: NDArray[Any]) -> Floats:
    numbers = {text: number(text) for text in set(cells.tolist())}
    return np.array(list(map(numbers.__getitem__, cells.tolist())), float)
