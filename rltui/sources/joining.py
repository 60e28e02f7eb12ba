"""One series from the same metric in several files of a run."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rltui.formats.base import Join
from rltui.model import Column, Floats, Series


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
