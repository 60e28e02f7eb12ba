"""What one file has said so far. A format's reader writes here; `runs` merges recordings into runs."""

from __future__ import annotations

import copy
import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rltui.model import limits
from rltui.model.choice import Choice
from rltui.model.config import Value, flatten
from rltui.model.media import MediaIndex, MediaKey
from rltui.model.process import Launch
from rltui.model.record import Evidence
from rltui.model.run import Budget, End, Phase
from rltui.model.saved import SavedCode, SavedModel
from rltui.model.secrets import masked_text
from rltui.model.series import Column, Floats
from rltui.model.sweep import Membership
from rltui.model.trial import Trial

LOG_LINES = 300  # a few screens of console text, enough for a long traceback
MAX_WARNINGS = 20  # after these, further ones are only counted
_ANCHOR = 12  # lines by which a place in a console is found again
MOST_STARTS = 200  # that are noted; a count that falls more often is mostly that of workers who take turns


@dataclass(frozen=True)
class Schema:
    """How a file's names were read, and why."""

    step: Choice[str | None]  # None where its records are numbered
    clock: Choice[str | None]
    labels: Choice[tuple[str, ...]]  # the columns that say which series and run a row belongs to
    is_log: Choice[bool]
    test_episodes: bool = False  # each row is one, so the rows are numbered and no label parts them


@dataclass(frozen=True)
class Start:
    """How a recording stood at its first mark, or at one that fell. `runs` decides whether a launch began there."""

    index: int  # of that mark, in the first track
    sizes: dict[str, int]  # of the columns
    track_sizes: dict[str, int]
    config: dict[str, Value]  # this and the budget are as at the mark before, since a banner may lie between
    budget: Budget | None
    end: End | None
    lines: tuple[str, ...] = ()  # the last of a console since the start before, with the record of this one


def by_name(names: Sequence[str], *columns: Floats) -> Iterator[tuple[str, list[Floats]]]:
    """Each name with its rows of the columns. One sort parts them, so that no Python code runs for each point."""
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    owner = np.fromiter(map(numbers.__getitem__, names), np.min_scalar_type(len(numbers)), len(names))
    order, ends = owner.argsort(kind="stable"), np.bincount(owner).cumsum().tolist()
    ordered = [column[order] for column in columns]
    for name, start, end in zip(numbers, [0, *ends], ends, strict=False):
        yield name, [column[start:end] for column in ordered]


class _Rows:
    """Records laid end to end."""

    def __init__(self) -> None:
        self.axes: list[float] = []  # step, time and number of points of each record
        self.names: list[str] = []
        self.values: list[float] = []

    def curves(self) -> Iterator[tuple[str, list[Floats]]]:
        step, time, sizes = np.array(self.axes, float).reshape(-1, 3).T
        counts = sizes.astype(int)
        return by_name(self.names, step.repeat(counts), time.repeat(counts), np.array(self.values, float))


class LogTail(deque[str]):
    """The last lines of a console. They are masked on their way out, since most are pushed out unseen."""

    def __init__(self, lines: Iterable[str] = (), maxlen: int = LOG_LINES) -> None:
        """These first lines are masked already, as those of another tail are."""
        super().__init__(lines, maxlen)
        self._masked = {line: line for line in super().__iter__()}

    def __iter__(self) -> Iterator[str]:
        lines, known = list(super().__iter__()), self._masked
        self._masked = {line: known.get(line) or masked_text(line) for line in lines}
        return map(self._masked.__getitem__, lines)

    def twin(self) -> LogTail:
        """A copy, made without masking anything."""
        twin = LogTail()
        twin.extend(super().__iter__())
        twin._masked = self._masked
        return twin

    def characters(self) -> int:
        return sum(map(len, super().__iter__()))


def lines_after(lines: Sequence[str], earlier: Sequence[str]) -> Sequence[str]:
    """Those behind the last place at which `earlier` ends in them; all if it does nowhere."""
    anchor = tuple(earlier[-_ANCHOR:])
    for end in range(len(lines), len(anchor) - 1, -1) if anchor else ():
        if lines[end - 1] == anchor[-1] and tuple(lines[end - len(anchor) : end]) == anchor:
            return lines[end:]
    return lines


class Recording:
    def __init__(self, unit: str = "steps") -> None:
        self.unit = unit  # what the steps count, unless a metric says otherwise
        self.columns: dict[str, Column] = {}
        self.tracks: dict[str, Column] = {}  # by unit; step and value both hold the amount done
        self.config: dict[str, Value] = {}  # replaced on change, never changed in place
        self.budget: Budget | None = None
        self.end: End | None = None
        self._title: str | None = None
        self._tags: tuple[str, ...] = ()
        self.launch: Launch | None = None  # the tracker's record of the process
        self.sweep: Membership | None = None
        self.code: SavedCode | None = None
        self.model: SavedModel | None = None
        self.steps_from: str | None = None  # the name in the file that gives the step, where one does
        self.schema: Schema | None = None  # None where the container itself gives each point its step
        self.writer: str | None = None  # a framework's entry, where the layout shows it and the names may not
        self.counts_calls = False  # the step may only number the calls of the logger, so no usual budget fits it
        self.slack = 0.0  # seconds for which the writer may hold back its output, where the file's own pace tells
        self.stamp: float | None = None  # the last date in the text, read as local time
        self.marked_at = math.nan  # the time given to the last `mark`
        self.starts: list[Start] = []
        self.phases: list[Phase] = []
        self.log = LogTail()
        self.preamble: tuple[str, ...] = ()  # the last lines before its first point
        self.parts: dict[str, Recording] = {}  # where one file speaks of several runs
        self.media: dict[MediaKey, MediaIndex] = {}
        self.deleted = False  # its tracker keeps it, but the user threw it away
        # Of a part of a file that holds runs of its own:
        self.label = ""  # its name below the file's
        self.trial: Trial | None = None
        self.started: float | None = None  # Unix time
        self.evidence = Evidence()  # set by whoever follows the file
        self.revision = 0  # the reader raises it at each change
        self.warnings: list[str] = []
        self.warning_count = 0
        self.skipped = 0  # rows
        self.points = 0
        self._marked_unit = ""  # of the first track
        self._done = math.inf  # at its last mark
        self._marked_config = self.config
        self._marked_budget: Budget | None = None
        self._rows: defaultdict[str, _Rows] = defaultdict(_Rows)
        self._marks: defaultdict[str, list[float]] = defaultdict(list)

    @property
    def title(self) -> str | None:
        """The tracker's name for the run."""
        return self._title

    @title.setter
    def title(self, title: str | None) -> None:
        self._title = title and masked_text(title)

    @property
    def tags(self) -> tuple[str, ...]:
        return self._tags

    @tags.setter
    def tags(self, tags: tuple[str, ...]) -> None:
        self._tags = tuple(map(masked_text, tags))

    def row(self, step: float, time: float, values: Mapping[str, float], unit: str | None = None) -> None:
        """One point for each of several metrics. They reach the columns at the next `flush`."""
        if not math.isfinite(step):
            return self.warn(f"a record at step {step} was skipped")
        pending = self._rows[unit or self.unit]
        pending.axes += (step, time, len(values))
        pending.names += values
        pending.values += values.values()
        self.points += len(values)
        return None

    def add(self, name: str, step: Floats, time: Floats, value: Floats, unit: str | None = None) -> None:
        """Many points of one metric. Steps must be finite, and the arrays must not be changed afterwards."""
        if self._rows:
            self.flush()
        self.points += len(step)
        self._extend(name, step, time, value, unit or self.unit)

    def mark(self, done: float, time: float, unit: str | None = None) -> None:
        """Note how much of the training was done at a time."""
        if math.isfinite(done):
            unit = unit or self.unit
            if unit == self._marked_unit or not self._marked_unit:
                if done < self._done and len(self.starts) < MOST_STARTS:
                    self._note_start(unit)
                self._done, self._marked_config, self._marked_budget = done, self.config, self.budget
            self._marks[unit] += (done, time)
            self.marked_at = time

    def expect_start(self) -> None:
        """After a launch has ended with one mark, the next counts as having fallen even if it only repeats that."""
        self.flush()
        if self.starts and self.tracks[self._marked_unit].size == self.starts[-1].index + 1:
            self._done = math.nextafter(self._done, math.inf)

    def _note_start(self, unit: str) -> None:
        self.flush()
        self._marked_unit = unit
        sizes = {name: column.size for name, column in self.columns.items()}
        marks = {name: track.size for name, track in self.tracks.items()}
        budget = self._marked_budget or self.budget
        self.starts.append(Start(marks.get(unit, 0), sizes, marks, self._marked_config, budget, self.end))

    def add_marks(self, done: Floats, time: Floats, unit: str | None = None) -> None:
        if self._marks:
            self.flush()
        if len(done):
            unit = unit or self.unit
            self._marked_unit = self._marked_unit or unit
            if unit == self._marked_unit:
                self._done, self._marked_config, self._marked_budget = float(done[-1]), self.config, self.budget
            self._extend_track(unit, done, time)

    def _extend_track(self, unit: str, done: Floats, time: Floats) -> None:
        self.tracks.setdefault(unit, Column(unit)).extend(done, time, done)

    def index(self, key: MediaKey, step: float, offset: int) -> None:
        """Note that the record which begins at this byte holds an item of a stream."""
        if (index := self.media.get(key)) is None:
            if len(key.tag) > limits.NAME:
                return self.warn(f"a stream's name is longer than the limit of {limits.NAME:,} characters; left out")
            if len(self.media) >= limits.METRICS:
                return self.warn(f"more than the limit of {limits.METRICS:,} streams of media; the rest are left out")
            index = self.media[key] = MediaIndex()
        if not index.offsets or index.offsets[-1] != offset:
            index.steps.append(step)
            index.offsets.append(offset)
        return None

    def configure(self, tree: Mapping[Any, Any], section: str = "") -> None:
        try:
            self.config = {**self.config, **flatten(tree, section)}
        except limits.LimitError as error:
            self.warn(f"config refused: {error}")

    def warn(self, message: str) -> None:
        """Report a fault in reading. Begin with its place where there is one: `line 12: ...`, `byte 4096: ...`.

        End with `row skipped` or `line skipped` where the fault costs a whole record, which is then counted.
        """
        self.skipped += message.endswith(("row skipped", "line skipped"))
        if len(self.warnings) < MAX_WARNINGS:
            message = masked_text(message)
        if message not in self.warnings:
            self.warning_count += 1
            if len(self.warnings) < MAX_WARNINGS:
                self.warnings.append(message)

    def part(self, name: str) -> Recording:
        if name not in self.parts:
            self.parts[name] = Recording(self.unit)
        return self.parts[name]

    def flush(self) -> None:
        rows, marks = list(self._rows.items()), list(self._marks.items())
        self._rows.clear()
        self._marks.clear()
        for unit, pending in rows:
            for name, (step, time, value) in pending.curves():
                self._extend(name, step, time, value, unit)
        for unit, flat in marks:
            done, time = np.array(flat, dtype=float).reshape(-1, 2).T.copy()
            self._extend_track(unit, done, time)
        for part in self.parts.values():
            part.flush()

    def fork(self) -> Recording:
        """A recording to try a half-written end on, leaving this one as it is."""
        self.flush()
        fork = copy.copy(self)
        fork.columns = {name: column.fork() for name, column in self.columns.items()}
        fork.tracks = {unit: column.fork() for unit, column in self.tracks.items()}
        fork.media = {key: MediaIndex(index.steps, index.offsets) for key, index in self.media.items()}
        fork.parts = {name: part.fork() for name, part in self.parts.items()}
        for name in ("starts", "phases", "log", "warnings", "_rows", "_marks"):
            setattr(fork, name, copy.copy(getattr(self, name)))
        return fork

    def _extend(self, name: str, step: Floats, time: Floats, value: Floats, unit: str) -> None:
        column = self.columns.get(name)
        if column is None:
            if len(name) > limits.NAME:
                return self.warn(f"a metric's name is longer than the limit of {limits.NAME:,} characters; left out")
            if len(self.columns) >= limits.METRICS:
                return self.warn(f"more than the limit of {limits.METRICS:,} metrics; the rest are left out")
            if not len(step):
                return None
            column = self.columns[name] = Column(unit)
        return column.extend(step, time, value)
