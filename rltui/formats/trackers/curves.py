"""Points as a tracker stores them: each metric with steps and times of its own."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from rltui.formats.binary.spans import advances
from rltui.formats.grammars.rows import RECORDS
from rltui.model import Column, Floats, Recording

Point = tuple[float, float, float]  # step, time and value
Curve = tuple[Floats, Floats, Floats]
_MACHINE = "system/"  # readings of the machine, on a count of their own


def add_curves(out: Recording, curves: dict[str, Curve], by_time: bool = False) -> None:
    """Add points, and the progress that they show. With `by_time` they may have been stored out of order."""
    done: dict[str, list[Curve]] = {}
    for name, curve in curves.items():
        if len(curve[0]):
            added, unit = _add(out, name, curve, by_time)
            if unit != "samples":
                done.setdefault(unit, []).append(added)
    for unit, found in done.items():
        step, time = (np.concatenate([curve[axis] for curve in found]) for axis in (0, 1))
        order = np.lexsort((step, time)) if len(found) > 1 else slice(None)
        step, time = step[order], time[order]
        track = out.tracks.get(unit)
        # A call with no step logs step 0, so a closing score comes last at step 0. That is no restart.
        marks = advances(step, track.series().step[-1] if track else 0.0)
        out.add_marks(step[marks], time[marks], unit)


def _add(out: Recording, name: str, curve: Curve, by_time: bool) -> tuple[Curve, str]:
    old = column.series() if (column := out.columns.get(name)) else None
    step, time, value = _in_order(curve) if by_time else curve
    stepless = not step.any() and (old is None or old.unit == RECORDS or not old.step.any())
    unit = (
        "samples" if name.startswith(_MACHINE) else RECORDS if stepless and len(step) + len(old or ()) > 1 else "steps"
    )
    if old and (old.unit != unit or (by_time and (time[0], step[0]) < (old.time[-1], old.step[-1] * (not stepless)))):
        earlier = (old.step * (old.unit != RECORDS), old.time, old.value)
        step, time, value = (np.concatenate(pair) for pair in zip(earlier, (step, time, value), strict=True))
        step, time, value = _in_order((step, time, value)) if by_time else (step, time, value)
        out.points -= len(old)
        old, out.columns[name] = None, Column(unit)
    if unit == RECORDS:  # the script never gives a step
        step = np.arange(1.0, len(step) + 1) + len(old or ())
    out.add(name, step, time, value, unit)
    return (step, time, value), unit


def _in_order(curve: Curve) -> Curve:
    step, time, value = curve
    gaps = np.diff(time)
    if not ((gaps < 0) | ((gaps == 0) & (np.diff(step) < 0))).any():
        return curve
    order = np.lexsort((step, time))
    return step[order], time[order], value[order]


def add_points(out: Recording, points: Mapping[str, Sequence[Point]], numbers_calls: bool = False) -> None:
    """A point with no finite step is left out. A tracker `numbers_calls` if it does so where a call gives no step."""
    curves: dict[str, Curve] = {}
    for name, found in points.items():
        step, time, value = np.array([p for p in found if math.isfinite(p[0])], float).reshape(-1, 3).T.copy()
        curves[name] = step, time, value
    add_curves(out, curves)
    if numbers_calls and (track := out.tracks.get("steps")):
        out.counts_calls = track.series().step[-1] == track.size
