"""Whether two trainings wrote to one log at once. docs/reference/trainings.md gives the signs."""

from __future__ import annotations

import numpy as np

from rltui.frameworks.catalogue import SINGLE_WRITER_FORMATS
from rltui.model import Floats, Run, Series
from rltui.model.series import SeriesMemo

MIXED = "two trainings seem to have written to this log at once; it is kept out of rankings"
BLENDED = "its tracker stayed open through several launches, and may hold the points of all; it is kept out of rankings"
_FEWEST = 8  # points
_REGROWTH = 1 / 16  # of a series; one whose steps do not simply rise is studied again when it has grown by this
_DISORDER = 32  # points by which the workers of one training, which share a count, may log out of order
_TURNS = 2  # one can be a launch from scratch that was given up for a resume
_TWICE, _STRETCH = 0.4, 4  # the share of the points that go over old steps, and how many of them come in a row
_NEXT = 3.0  # usual spacings within which a training's next point comes
_APART = 3.0  # times their own noise, for two curves to be distinct

_MIXED = SeriesMemo[tuple[int, bool, bool]]()  # the length when last studied, whether its steps only rise, the answer


def is_mixed(run: Run) -> bool:
    series = run.metrics.get(run.primary or "")
    if series is None or len(series) < _FEWEST or run.kind == "evaluation":
        return False
    single_writer = len(run.formats) == 1 and run.formats[0] in SINGLE_WRITER_FORMATS and series.unit == "steps"

    def extend(known: tuple[int, bool, bool], start: int) -> tuple[int, bool, bool]:
        studied, rises, _ = known
        if rises:
            rises = bool((np.diff(series.step[max(start - 1, 0) :]) > 0).all())
        elif len(series) < studied * (1 + _REGROWTH):
            return known
        return len(series), rises, not rises and (_take_turns(series.step) or _keep_pace(series, single_writer))

    with np.errstate(all="ignore"):
        return _MIXED.extended(series, single_writer, (0, True, False), extend)[2]


def _take_turns(step: Floats) -> bool:
    """Whether the steps keep falling to a slower count that also rises, and leaping back to where the faster was."""
    gain, peak = np.diff(step), np.maximum.accumulate(step)[:-1]
    if not (gain > 0).any():
        return False
    spacing = np.quantile(gain[gain > 0], 0.25)
    # Trainings that log at the same steps show themselves by repeating them; others only by being far apart.
    repeats = len(np.unique(step)) < 0.75 * len(step)
    leap = 1.5 * spacing if repeats else _DISORDER * np.median(np.abs(gain))
    back = (step[1:] > peak) & (step[:-1] < peak) & (gain > leap)
    landings = step[1:][(gain < 0) & (step[:-1] == peak)]
    rising = np.count_nonzero(np.diff(landings) > 0)
    # At one pace each catches the other up, so there is no leap; but nearly all the steps come twice.
    again = int(np.count_nonzero(step[1:] <= peak))
    abreast = len(landings) > _TURNS and again >= max(_TWICE * len(step), _STRETCH * len(landings))
    abreast = abreast and _go_on_where_they_left(step, float(np.median(gain[gain > 0])))
    return bool((abreast or np.count_nonzero(back) >= _TURNS) and rising >= max(1, 0.75 * (len(landings) - 1)))


def _go_on_where_they_left(step: Floats, spacing: float) -> bool:
    """Whether each jump lands just after where the one before it left off. A resume lands on its checkpoint instead."""
    gain = np.diff(step)
    jumps = np.flatnonzero((gain < 0) | (gain > _NEXT * spacing))
    return bool(np.median(np.abs(step[jumps[1:] + 1] - step[jumps[:-1]])) <= _NEXT * spacing)


def _keep_pace(series: Series, single_writer: bool) -> bool:
    """Whether most steps come twice in a row, with the values of two different curves."""
    twice = np.flatnonzero(series.step[1:] == series.step[:-1])
    if len(twice) < len(series) / 4 or (np.diff(twice) == 1).any():
        return False
    pairs = np.sort([series.value[twice], series.value[twice + 1]], axis=0)
    distance, noise = np.median(pairs[1] - pairs[0]), np.median(np.abs(np.diff(pairs)))
    return bool(distance > (0 if single_writer else _APART * noise))
