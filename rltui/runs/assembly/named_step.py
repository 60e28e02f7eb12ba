"""Counting a run by the metric that the user names as its step, whatever wrote its files."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rltui.formats.schema.steps import USERS, is_users, unit_of
from rltui.formats.schema.writer import head_start
from rltui.memo import Memo
from rltui.model import Choice, Floats, Series
from rltui.runs.assembly.merge import Source
from rltui.runs.grouping import Part


def counted_by(wanted: str | None, sources: Sequence[Source], memo: Memo[Series]) -> Sequence[Source]:
    """A file with no such metric borrows that of another, since a tracker may keep each metric in a file of its own."""
    names = [_name_in(source, wanted) for source in sources]
    lent = next(((name, source.metrics[name]) for name, source in zip(names, sources, strict=True) if name), None)
    if lent is None:
        return sources
    counted = []
    for own, source in zip(names, sources, strict=True):
        name, axis = (own, source.metrics[own]) if own else lent
        has_it = is_users(source.parts[0].recording.steps_from, wanted)
        counted.append(source if has_it else _counted(source, name, axis, memo))
    return counted


def redefined(before: Sequence[Source], after: Sequence[Source]) -> set[str]:
    """The units that now count something else, so that a total which the writer gave in one holds no longer."""
    pairs = [(old, new) for old, new in zip(before, after, strict=True) if not old.parts[0].recording.counts_calls]
    return {
        unit
        for old, new in pairs
        for unit in old.tracks.keys() & new.tracks.keys()
        if old.tracks[unit].step[-1] != new.tracks[unit].step[-1]
    }


def _name_in(source: Source, wanted: str | None) -> str | None:
    if not wanted or is_users(source.parts[0].recording.steps_from, wanted):
        return None
    names = (name for name in source.metrics if is_users(name, wanted))
    return next((name for name in names if np.isfinite(source.metrics[name].value).any()), None)


def _counted(source: Source, name: str, axis: Series, memo: Memo[Series]) -> Source:
    """Metrics in another unit than the named one keep their steps, and progress in other units still counts."""
    unit, metrics = unit_of(name), {}
    for other, series in source.metrics.items():
        if other != name and series.unit == axis.unit:
            series = memo.get((series, axis), unit, partial(_along, series, axis, unit))
        if other != name and len(series):
            metrics[other] = series
    tracks = {other: track for other, track in source.tracks.items() if other != unit}
    if name in source.metrics:
        own = _along(axis, axis, unit)
        done = own.step + head_start(unit, own.step[0])
        tracks = {unit: Series(done, own.time, done, unit), **tracks}
    return Source([_renamed(part, name) for part in source.parts], metrics, tracks)


def _renamed(part: Part, name: str) -> Part:
    recording = copy.copy(part.recording)
    recording.steps_from, recording.counts_calls = name, False
    if recording.schema:
        recording.schema = replace(recording.schema, step=Choice(name, USERS, "user"))
    return part._replace(recording=recording)


def _along(series: Series, axis: Series, unit: str) -> Series:
    """Points from before the axis has a value are left out."""
    step = axis.value if np.array_equal(series.step, axis.step) else _values_at(series, axis)
    known = np.isfinite(step)
    return Series(step[known], series.time[known], series.value[known], unit)


def _values_at(series: Series, axis: Series) -> Floats:
    """For each point the axis's value that was logged with it, or else the last before it; NaN where there is none."""
    timed = all((np.diff(one.time, prepend=0) >= 0).all() for one in (series, axis))
    # Curves that were logged one after the other, once the training was over, have only their steps in common.
    timed = timed and series.time[0] <= axis.time[-1] and axis.time[0] <= series.time[-1]
    # Complex numbers sort by their real part first. Without a clock, the restarts so far tell which came earlier.
    ours, theirs = ((one.time if timed else _restarts(one)) + 1j * one.step for one in (series, axis))
    after = theirs.searchsorted(ours, "right")
    steps, values = (np.pad(array, 1, constant_values=np.nan) for array in (axis.step, axis.value))
    # The axis may be logged a moment after the point, with the same step.
    found: Floats = values[after + ((steps[after] != series.step) & (steps[after + 1] == series.step))]
    return found


def _restarts(series: Series) -> Floats:
    return np.cumsum(np.diff(series.step, prepend=-np.inf) < 0, dtype=float)
