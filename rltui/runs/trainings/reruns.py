"""What tells a training from its rerun with the same seed, though both have the same points."""

from __future__ import annotations

from itertools import product

import numpy as np

from rltui.formats.base import Rank
from rltui.model import DATED, BudgetRank, Floats, Run, Series
from rltui.runs.assembly.assemble import QUARTER_HOUR, ZONE_REACH
from rltui.runs.trainings.traits import Traits, is_resume_key
from rltui.vocabulary.config_keys import noise_by_name, setting

TOGETHER = 120.0  # seconds between two files' writes of one point; TensorBoard flushes this often
_AT_ONCE = 5.0  # the same in a short training; many logs count whole seconds
_UNTIMED = 0.1  # the share of a training that one clock may leave out, such as its saving and logging


def set_up_differently(one: Traits, other: Traits) -> bool:
    """Only a resume may change the budget or the checkpoints."""
    if one.contradicts(other):
        return True
    if _was_resumed(one.run) or _was_resumed(other.run):
        return False
    ours, theirs = _plans(one.run), _plans(other.run)
    return any(theirs.get(key, value) != value for key, value in ours.items())


def _plans(run: Run) -> dict[object, object]:
    """The settings that `Traits.contradicts` leaves to a resume, and the budget that its own files state."""
    plans: dict[object, object] = {
        key: setting(key, value) for key, value in run.config.items() if is_resume_key(key) and not noise_by_name(key)
    }
    budget = run.interpretation.budget.value
    if budget and budget.rank is BudgetRank.FILES and not budget.fallback:
        plans["budget", budget.unit] = budget.total
    return plans


def _was_resumed(run: Run) -> bool:
    track = run.track
    return bool(track and (track.launches or (np.diff(track.done) < 0).any()))


def clocks_differ(ours: Floats, theirs: Floats) -> bool:
    """Given the times of the same points in two logs: whether they show another date or another pace."""
    known = np.isfinite(ours) & np.isfinite(theirs)
    ours, theirs = ours[known], theirs[known]
    if not len(ours):
        return False
    span = float(max(np.ptp(ours), np.ptp(theirs)))
    if min(ours[0], theirs[0]) >= DATED:
        lags = ours - theirs
        zone = QUARTER_HOUR * round(lags[0] / QUARTER_HOUR)
        in_another_zone = abs(zone) <= ZONE_REACH and np.median(abs(lags - zone)) <= _AT_ONCE
        if not in_another_zone and np.median(abs(lags)) > np.clip(span / 2, _AT_ONCE, TOGETHER):
            return True
    # A count of seconds stands still or starts again at a resume, so each log's longest pause is left out.
    gaps = np.diff([ours, theirs])
    gaps = gaps[:, (gaps >= 0).all(axis=0)]
    drifts = np.sort(gaps[0] - gaps[1])[1:-1]
    return bool(abs(drifts.sum()) > _AT_ONCE + _UNTIMED * span)


def each_has_own_file(one: Run, ours: str, other: Run, theirs: str) -> bool:
    """Whether both have these curves from the start in files of one kind. Only a console goes to several places."""
    for a, b in product(one.origins, other.origins):
        alike = (a.sort.format, a.sort.reader) == (b.sort.format, b.sort.reader) and a.sort.rank != Rank.CONSOLE
        if alike and ours in a.series and theirs in b.series and _begin_twice(a.series[ours], b.series[theirs]):
            return True
    return False


def _begin_twice(one: Series, other: Series) -> bool:
    """A tracker's copy of a file has the very same dates."""
    if not (len(one) and len(other)):
        return False
    return bool(one.step[0] == other.step[0] and not DATED <= one.time[0] == other.time[0])
