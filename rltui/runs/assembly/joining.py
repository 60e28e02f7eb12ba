"""One series from the same metric in several files of a run, in turn or side by side."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rltui.formats.base import Join
from rltui.model import DATED, Column, Floats, Series

_MARGIN, _MARGIN_SHARE = 2, 0.1  # points by which two logs of one launch differ: a closing one, or a buffer's worth
_ROUNDING = 0.01  # a console prints three digits
_OPENING = 3  # points that are compared to tell whether two files begin with the same records


class Joiner:
    """Gives each point a sort key, and keeps the joined column: new points that sort last are simply appended."""

    def __init__(self, join: Join) -> None:
        self._join = join
        self._reset([])

    def _reset(self, parts: Sequence[tuple[str, Series]]) -> None:
        self._lineage = [series.memo for _, series in parts]
        self._streams = {stream for stream, _ in parts}
        self._taken = [0] * len(parts)
        self._covered: dict[str, float] = {}  # by stream: its steps so far, summed over restarts
        self._latest: dict[str, float] = {}  # by stream: its last step
        self._last = (-np.inf, 0)  # the key and file of the last point
        self._total = 0.0
        self._column = Column(parts[0][1].unit if parts else "")

    def joined(self, parts: Sequence[tuple[str, Series]]) -> Series:
        """`parts` are each file's stream and series, in the order of the files' names."""
        lineage = [series.memo for _, series in parts]
        added = len(lineage) - len(self._lineage)
        same = added >= 0 and all(a is b for a, b in zip(lineage, self._lineage, strict=False))
        streams = {stream for stream, _ in parts}
        if same and streams == self._streams:  # a writer that begins a file for each flush only adds to the end
            self._lineage, self._taken = lineage, self._taken + [0] * added
        if not (self._lineage is lineage and self._append(parts)):
            self._reset(parts)
            self._append(parts)
        return self._column.series()

    def _append(self, parts: Sequence[tuple[str, Series]]) -> bool:
        interleave = self._join is not Join.SEQUENCE and len(self._streams) > 1
        last_taken = {stream: index for index, (stream, _) in enumerate(parts) if self._taken[index]}
        new: list[tuple[Floats, ...]] = []
        for index, (stream, series) in enumerate(parts):
            start = self._taken[index]
            if start == len(series):
                continue
            if last_taken.get(stream, 0) > index:
                return False
            step, time = series.step[start:], series.time[start:]
            anew = self._join is Join.SUM and not start  # each file counts its own steps
            gain = np.diff(step, prepend=0.0 if anew else self._latest.get(stream, 0.0))
            gain = np.where(gain < 0, step, gain)
            covered = self._covered.get(stream, 0.0) + np.cumsum(gain)
            self._covered[stream], self._latest[stream] = covered[-1], step[-1]
            timed = self._join is Join.SUM and not np.isnan(series.time[0])
            key = (np.nan_to_num(time, nan=np.inf) if timed else covered) if interleave else np.zeros(len(step))
            new.append(
                (
                    key,
                    np.full(len(step), float(index)),
                    gain if self._join is Join.SUM else step,
                    time,
                    series.value[start:],
                )
            )
        if not new:
            return True
        key, file, step, time, value = (np.concatenate(arrays) for arrays in zip(*new, strict=True))
        if interleave:
            order = np.argsort(key, kind="stable")
            key, file, step, time, value = key[order], file[order], step[order], time[order], value[order]
        if (key[0], file[0]) < self._last:
            return False
        if self._join is Join.SUM:
            step = self._total + np.cumsum(step)
            self._total = step[-1]
        self._column.extend(step, time, value)
        self._last, self._taken = (key[-1], int(file[-1])), [len(series) for _, series in parts]
        return True


@dataclass
class Twins:
    """The metrics that two files both hold, each as the better file's series and the other's."""

    series: dict[str, tuple[Series, Series]]
    lags: bool  # the better file is written seldom or was left behind, so that even one later point counts

    @cached_property
    def _same_axis(self) -> bool:
        """Not where a metric begins with the same values at other steps, as when one file counts calls of `log`."""
        return not any(_shifted(best, other) for best, other in self.series.values())

    def completed(self, name: str) -> Series:
        """The better series, with what only the other has."""
        best, other = self.series[name]
        if other.unit != best.unit:
            return best
        enough = len(best) + _margin(best)
        if len(other) > enough and _records(other, best.step.max()) > enough:
            after = _leading(best.step[::-1] > other.step.max())
            return _spliced(best, 0, _refined(other, best), after if after and self._same_axis else 0)
        earlier = len(other) > 1 and other.step[1] < best.step[0] and self._same_axis
        before = _leading(other.step < best.step[0]) if earlier else 0
        return _spliced(other, before, best, _leading(other.step[::-1] > best.step[-1]) if self.goes_on(name) else 0)

    def goes_on(self, name: str) -> bool:
        """Whether the other file tells of training after the end of the better."""
        best, other = self.series[name]
        least = 1 if self.lags else _margin(best) + 1
        ahead = other.unit == best.unit and len(other) >= least and min(other.step[[-least, -1]]) > best.step[-1]
        return bool(ahead) and self._same_axis


def _margin(series: Series) -> int:
    return max(_MARGIN, int(_MARGIN_SHARE * len(series)))


def _leading(flags: np.typing.NDArray[np.bool_]) -> int:
    return len(flags) if flags.all() else int(flags.argmin())


def _records(series: Series, up_to: float) -> int:
    """Ranks that each print the same step count once."""
    steps = series.step[series.step <= up_to]
    return int(np.count_nonzero(np.diff(steps))) + 1


def _shifted(one: Series, other: Series) -> bool:
    size = min(len(one), len(other), _OPENING)
    opening = np.nan_to_num(one.value[:size], posinf=0, neginf=0) / 2  # halved, so that no difference overflows
    if one.unit != other.unit or np.array_equal(one.step[:size], other.step[:size]):
        return False
    telling = np.ptp(opening) > 4 * _ROUNDING * np.abs(opening).max() if size > 1 else opening[0] % 0.5 != 0
    return bool(telling and np.allclose(opening, other.value[:size] / 2, rtol=_ROUNDING if size > 1 else 1e-6))


def _refined(whole: Series, precise: Series) -> Series:
    """The whole history, with the precise values where both have the point."""
    order = precise.step.argsort(kind="stable")
    twin = order[np.maximum(precise.step[order].searchsorted(whole.step, "right") - 1, 0)]
    same = (precise.step[twin] == whole.step) & np.isclose(precise.value[twin], whole.value, rtol=_ROUNDING, atol=0)
    return Series(whole.step, whole.time, np.where(same, precise.value[twin], whole.value), whole.unit)


def _spliced(outer: Series, before: int, middle: Series, after: int) -> Series:
    """`middle` between the first and last points of `outer`. Dates and elapsed times do not mix."""
    if not before and not after:
        return middle
    same_clock = (outer.time[-1] >= DATED) == (middle.time[-1] >= DATED) or np.isnan(middle.time[-1])
    times = outer.time if same_clock else np.full(len(outer), np.nan)
    step, time, value = (
        np.concatenate([ends[:before], inner, ends[len(ends) - after :]])
        for ends, inner in ((outer.step, middle.step), (times, middle.time), (outer.value, middle.value))
    )
    return Series(step, time, value, middle.unit)
