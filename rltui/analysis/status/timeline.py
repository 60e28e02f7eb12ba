"""A run's track made fit for timing: thinned, joined across restarts, and with its pauses spread out."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rltui.analysis.reduce import Flags, Indices, middle
from rltui.model import DATED, Floats, Track

SAMPLES = 1024  # as many as the real traces that the rules were checked on; bounds the work on a long track
RECENT = 512  # the points that show a run's present cadence
QUICKEST_RESTART = 5.0  # seconds; no training imports its libraries, loads a checkpoint and logs sooner
DISORDER = 32  # points by which parallel workers may log out of order
PAUSE = 3.0  # times the pace around it; 2 to 6 did about as well on real traces
LEAP = 10.0  # this many times the usual work at this many times the usual speed was loaded, not done
LONGEST_ROUTINE = 600.0  # seconds; a shorter gap that was seen once may be the first of many evaluations


class Restart(NamedTuple):
    before: float  # the amount done on either side
    after: float


class Cadence(NamedTuple):
    usual: float  # seconds from one point, or burst of points, to the next
    longest: float  # the longest silence that is part of the run's routine


@dataclass(frozen=True, eq=False)
class Timeline:
    """The arrays are equally long, and may be empty. `work` and `seconds` both rise strictly, from 0."""

    done: Floats  # as logged
    work: Floats  # counts what was done again after a restart
    seconds: Floats  # without one-off gaps; each regular pause is spread over the work that it follows
    lost: float  # seconds in one-off gaps
    elapsed: float | None
    cadence: Cadence | None
    restarts: tuple[Restart, ...]


def lay_out(track: Track) -> Timeline:
    chosen = _thinned(track)
    done, time = track.done[chosen], track.time[chosen]
    restarts = _restarts(done, time)
    if track.launches:
        restarts = np.union1d(restarts, np.arange(len(track.done))[chosen].searchsorted(track.launches) - 1)
    timed = np.isfinite(time)
    launch = np.zeros(len(done))
    launch[restarts + 1] = 1
    launch = launch.cumsum()
    found = tuple(Restart(float(done[index]), float(done[index + 1])) for index in restarts)
    afresh = [index + 1 for index in restarts if done[index + 1] <= done[0] and done[index + 1] < done[index] / 2]
    if not timed.any():
        return Timeline(done[:0], done[:0], done[:0], 0.0, None, None, found)
    # A launch from scratch is a new attempt: earlier ones only lend it their pace until it has its own.
    own = int(np.count_nonzero(timed[: afresh[-1]])) if afresh else 0
    done, time, launch = done[timed], time[timed], launch[timed]
    elapsed = None if track.watched or own == len(time) else _elapsed(time[own:], launch[own:])
    # rltui began to watch in the middle of an interval, so the first one is too short.
    first = own if len(time) - own > 2 else 0
    first = max(first, int(track.watched and len(time) > 2))
    done, work, seconds = _joined(done[first:], time[first:], launch[first:])
    seconds, pauses, lost = _spread_pauses(work, seconds)
    return Timeline(done, work, seconds, lost, elapsed, _cadence(track, pauses), found)


def _thinned(track: Track) -> slice | Indices:
    """Every 2^k-th point, so that an append leaves the choice alone, and both sides of each step back or launch."""
    size = len(track.done)
    if size <= SAMPLES:
        return slice(None)
    stride = 1 << ((size - 1) // SAMPLES).bit_length()
    chosen = np.append(np.arange(0, size - 1, stride), size - 1)
    untimed = np.isnan(track.time[chosen])
    if untimed.any():  # only some rows have a clock, and the stride may miss them all
        near = np.minimum(chosen[untimed, None] + np.arange(min(stride, 16)), size - 1)
        timed = near[np.arange(len(near)), np.isfinite(track.time[near]).argmax(axis=1)]
        chosen = np.union1d(chosen, timed) if (timed != near[:, 0]).any() else chosen  # which imports numpy.ma
    for axis in (track.done, track.time):
        for start in chosen[np.flatnonzero(np.diff(axis[chosen]) < 0)[-8:]]:
            before = start + np.fmin(np.diff(axis[start : start + stride + 1]), 0).argmin()
            chosen = np.union1d(chosen, [before, before + 1])
    return np.union1d(chosen, [at - side for at in track.launches for side in (0, 1)]) if track.launches else chosen


def _restarts(done: Floats, time: Floats) -> Indices:
    """The points after which the training was started again."""
    gain = done[1:] - done[:-1]
    fell = gain < 0
    # A clock that counts from the launch starts again too, even where the steps carry on.
    known = time[np.maximum.accumulate(np.isfinite(time) * np.arange(len(time)))]
    reset = (time[1:] < known[:-1] / 2) & (known[:-1] > QUICKEST_RESTART) & (known[:-1] < DATED)
    if fell.any():
        wait = time[1:] - known[:-1]
        fell &= ~((wait < 0) & (time[1:] >= DATED))  # a launch cannot go back in time: this is another writer's file
        shallow = -gain <= DISORDER * middle(np.abs(gain[gain != 0]))
        habitual = np.count_nonzero(fell) > max(2, len(gain) / 50)
        to_start = done[1:] <= done[0]
        fell &= ~(
            shallow & (((wait >= 0) & (wait < QUICKEST_RESTART) & ~(to_start & (gain < -4))) | (habitual & ~to_start))
        )
    return np.flatnonzero(fell | reset)


def _elapsed(time: Floats, launch: Floats) -> float | None:
    """The time in training, without the time between launches."""
    if launch[0] == launch[-1]:
        elapsed = time[-1] - (time[0] if time[0] >= DATED else 0)
    elif time[0] >= DATED:
        elapsed = np.diff(time)[launch[1:] == launch[:-1]].sum()
    else:  # some clocks start again at a resume, and some go back to the checkpoint's reading and count on
        elapsed = time[-1] + time[:-1][time[1:] < time[:-1] / 2].sum()
    return float(elapsed) if 0 < elapsed < DATED else None


def _joined(done: Floats, time: Floats, launch: Floats) -> tuple[Floats, Floats, Floats]:
    """The amount done, the work and the seconds, at the points where both have advanced."""
    gain, spent = done[1:] - done[:-1], time[1:] - time[:-1]
    counted = (launch[1:] == launch[:-1]) & (spent > -QUICKEST_RESTART)
    work, seconds = np.zeros((2, len(done)))
    np.cumsum(np.where(counted, gain, 0), out=work[1:])
    np.cumsum(np.where(counted, spent, 0), out=seconds[1:])
    if not ((gain > 0) & (spent > 0) & counted).all():
        # Of the points that share a second the first is the best timed: the clock has only just ticked.
        keep = _advances(seconds) & np.isfinite(work + seconds)
        done, work, seconds = done[keep], work[keep], seconds[keep]
        keep = _advances(work)
        done, work, seconds = done[keep], work[keep], seconds[keep]
    gain, spent = work[1:] - work[:-1], seconds[1:] - seconds[:-1]
    if len(gain) > 2 and (large := gain > LEAP * middle(gain)).any():
        pace = middle(spent / gain)
        leap = large & (spent / gain < pace / LEAP)
        work[1:] -= np.where(leap, gain - spent / pace, 0).cumsum()
    return done, work, seconds


def _advances(values: Floats) -> Flags:
    return np.concatenate(([True], values[1:] > np.maximum.accumulate(values)[:-1]))


def _spread_pauses(work: Floats, seconds: Floats) -> tuple[Floats, Floats, float]:
    """The seconds as they would be with pauses spread evenly, the pauses' lengths, and the time in one-off gaps.

    Otherwise a pace would depend on whether its window happens to hold an evaluation.
    """
    gain, spent = work[1:] - work[:-1], seconds[1:] - seconds[:-1]
    if len(gain) < 3 or not (long := spent > PAUSE * middle(spent)).any():
        return seconds, seconds[:0], 0.0
    pace = spent / gain
    around = np.concatenate((pace[1:2], pace, pace[-2:-1]))
    usual = np.maximum(np.maximum(around[:-2], around[2:]), middle(pace))
    paused = long & (spent > PAUSE * usual * gain)
    if not paused.any():
        return seconds, seconds[:0], 0.0
    excess = np.where(paused, spent - (around[:-2] + around[2:]) / 2 * gain, 0)
    seconds = seconds - np.concatenate(([0], excess.cumsum()))
    pauses, at = excess[paused], work[1:][paused]
    # Two pauses are a routine only when they keep time with the start of the run.
    if len(at) == 1 or (len(at) == 2 and not 0.75 < (at[1] - at[0]) / at[0] < 1.33):
        return seconds, pauses, float(pauses.sum())
    regular = np.minimum(pauses, 2 * np.sort(pauses)[-3:][0])
    # The work since the last pause owes its share of the next one, unless the pauses have stopped.
    last = min(len(at) - 1, 4)
    owed = regular[-last:].mean() * min(1.0, (work[-1] - at[-1]) * last / (at[-1] - at[-1 - last]))
    total = regular.cumsum()
    spread = np.interp(work, [0, *at, work[-1]], [0, *total, total[-1] + owed])
    return seconds + spread, pauses, float((pauses - regular).sum())


def _cadence(track: Track, pauses: Floats) -> Cadence | None:
    time = track.time[-RECENT:]
    timed = np.isfinite(time)
    time = time[timed]
    gaps = time[1:] - time[:-1]
    if 1 < len(time) < len(timed):  # the points between two readings of the clock were signs of life too
        points = _advances(track.done[-RECENT:]).cumsum()[timed]
        gaps /= np.maximum(1, np.diff(points))
    gaps = np.sort(gaps[(gaps > 0) & (gaps < DATED)])
    if not len(gaps):
        # A lone point of a clock that counts from the launch took that long to come.
        alone = len(track.time) == 1 and len(time) == 1 and QUICKEST_RESTART < time[0] < DATED
        return Cadence(float(time[0]), float(time[0])) if alone else None
    longest = 0.0
    for lengths in (gaps[-2:].tolist(), np.sort(pauses)[-2:].tolist()):
        longest = max([longest, *lengths[:-1], *(length for length in lengths if length <= LONGEST_ROUTINE)])
    # Points less than half a second apart are one burst, unless the whole run is that fast.
    apart = gaps[gaps.searchsorted(min(1.0, gaps.sum() / len(gaps)) / 2) :]
    usual = float(apart[len(apart) // 2])
    return Cadence(usual, max(longest, usual))
