"""The workers of one training, where each opened a tracker's run of its own and logged the same averages to it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rltui.model import DATED
from rltui.runs.trainings.copies import is_telling
from rltui.runs.trainings.traits import Traits
from rltui.vocabulary import kind_of

_AT_ONCE = 5.0  # seconds between two workers' first points


def workers(runs: Sequence[Traits]) -> list[tuple[Traits, ...]]:
    """The runs of each training that has several. Only neighbours in time are compared, which keeps the work small."""
    tracked = [one for one in runs if one.run.command and one.ids and not one.run.turn and _began(one)]
    groups: list[list[Traits]] = []
    for one in sorted(tracked, key=lambda one: (one.run.command, _began(one))):
        if groups and _in_step(groups[-1][0], one):
            groups[-1].append(one)
        else:
            groups.append([one])
    return [tuple(group) for group in groups if len(group) > 1]


def _began(one: Traits) -> float:
    """0 if unknown. The worker that prints may have its progress from a console with no clock."""
    if one.dates:
        return one.dates[0]
    firsts = (float(series.time[0]) for series in one.run.metrics.values())
    return min((first for first in firsts if first >= DATED), default=0.0)


def _in_step(one: Traits, other: Traits) -> bool:
    """Whether one command began both at once, and every result that both have is the very same."""
    if one.run.command != other.run.command or _began(other) - _began(one) > _AT_ONCE or one.contradicts(other):
        return False
    ours, theirs = one.run.metrics, other.run.metrics
    proven = False
    for name in (name for name in ours.keys() & theirs.keys() if kind_of(name).is_signal):
        size = min(len(ours[name]), len(theirs[name]))
        values = ours[name].value[:size]
        if not np.array_equal(values, theirs[name].value[:size], equal_nan=True):
            return False
        if name in (one.run.primary, other.run.primary) and is_telling(values, headline=True, together=False):
            proven = True
    return proven
