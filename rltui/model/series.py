"""The points of one metric: a growing column while reading, a frozen series for everyone else."""

from __future__ import annotations

import mmap
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
T = TypeVar("T")

# A time of at least this many seconds is a Unix date (2001 on); a smaller one counts from the run's start.
DATED = 1e9

_SHORT = 1 << 14  # points; a longer column has memory pages of its own, so its unwritten room costs nothing
_EMPTY: Floats = np.empty(0)


@dataclass(frozen=True, eq=False, slots=True)
class Series:
    """Points in the order in which they were written. The arrays never change.

    Steps are finite; where one is smaller than the one before, a new segment begins. An unknown time is NaN.
    `memo` is shared by all the series that differ only by appended points. Only `SeriesMemo` looks inside it.
    """

    step: Floats
    time: Floats
    value: Floats
    unit: str = "steps"
    memo: dict[Any, Any] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.step)

    def last_pass(self) -> tuple[Floats, Floats, Floats]:
        """The steps, values and times, without the points that a restart has gone back over."""
        kept = self.step <= np.minimum.accumulate(self.step[::-1])[::-1]
        return self.step[kept], self.value[kept], self.time[kept]

    def copy(self) -> Series:
        """With arrays of its own. The metrics of one table share their steps and times."""
        return Series(self.step.copy(), self.time.copy(), self.value.copy(), self.unit)


class SeriesMemo(Generic[T]):
    """One kind of result, kept with each series for the last `most` inputs. It goes when the series' column does.

    Threads share a series' memo, and one may hold an older, shorter series. So entries are replaced and never
    changed, and two threads at worst do the same work twice.
    """

    def __init__(self, most: int = 1) -> None:
        self._most = most

    def get(self, series: Series, inputs: Hashable, make: Callable[[], T]) -> T:
        """Made again when the series has grown."""
        return self.lasting(series, (len(series), inputs), make)

    def lasting(self, series: Series, inputs: Hashable, make: Callable[[], T]) -> T:
        """For a result that appended points leave valid."""
        kept = self._entries(series).get(inputs)
        return kept[1] if kept else self._keep(series, inputs, make())

    def extended(self, series: Series, inputs: Hashable, empty: T, extend: Callable[[T, int], T]) -> T:
        """`extend(result, start)` adds the points from `start` on to the result of those before, at first `empty`."""
        length, result = self._entries(series).get(inputs, (0, empty))
        if length == len(series):
            return result
        if length > len(series):
            return extend(empty, 0)
        return self._keep(series, inputs, extend(result, length))

    def _entries(self, series: Series) -> dict[Hashable, tuple[int, T]]:
        entries: dict[Hashable, tuple[int, T]] = series.memo.get(self, {})
        return entries

    def _keep(self, series: Series, inputs: Hashable, result: T) -> T:
        entries = {**self._entries(series), inputs: (len(series), result)}
        if len(entries) > self._most:
            del entries[next(iter(entries))]
        series.memo[self] = entries
        return result


def _room_for(points: int) -> Floats:
    """A long array that moved within the heap would leave a hole there, which is never given back to the system."""
    if points <= _SHORT:
        return np.empty(points + points // 2)
    return np.frombuffer(mmap.mmap(-1, 3 * points * _EMPTY.itemsize, mmap.MAP_PRIVATE))


class Column:
    """An append-only store that hands out series without copying."""

    __slots__ = ("_arrays", "_memo", "_series", "size", "unit")

    def __init__(self, unit: str) -> None:
        self.unit = unit
        self.size = 0
        self._arrays = [_EMPTY, _EMPTY, _EMPTY]
        self._memo: dict[Any, Any] = {}
        self._series: Series | None = None

    def extend(self, step: Floats, time: Floats, value: Floats) -> None:
        """Add points. The first arrays are kept as they are, so the columns of a table share its axis."""
        start, end = self.size, self.size + len(step)
        if start == 0:
            self._arrays = [step, time, value]
        elif end > start:
            for index, new in enumerate((step, time, value)):
                array = self._arrays[index]
                if end > len(array):
                    grown = _room_for(end)
                    grown[:start] = array[:start]
                    array = self._arrays[index] = grown
                array[start:end] = new
        self.size = end
        self._series = None

    def series(self) -> Series:
        """The points so far; the same object until more are added."""
        if self._series is None:
            (step, time, value), size = self._arrays, self.size
            if not len(step) == len(time) == len(value) == size:
                step, time, value = step[:size], time[:size], value[:size]
            self._series = Series(step, time, value, self.unit, self._memo)
        return self._series

    def trim(self, shared: dict[bytes, Floats]) -> None:
        """Give up the room of a short column that is not expected to grow, and share its arrays with equal ones."""
        if self.size < len(self._arrays[0]) and self.size <= _SHORT:
            parts = [array[: self.size].tobytes() for array in self._arrays]
            self._arrays, self._series = [shared.setdefault(part, np.frombuffer(part).copy()) for part in parts], None

    def window(self, start: int, stop: int) -> Column:
        """Some of its points, to be read only. What is known of them lasts while the window's end moves on."""
        window, series = Column(self.unit), self.series()
        window.extend(series.step[start:stop], series.time[start:stop], series.value[start:stop])
        window._memo = self._memo.setdefault(start, {})
        return window

    def fork(self) -> Column:
        """A column with the same points and no spare room, so that adding to it leaves this one alone."""
        fork, series = Column(self.unit), self.series()
        fork.extend(series.step, series.time, series.value)
        fork._series = series
        return fork
