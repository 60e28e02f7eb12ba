"""Which runs are one training that wrote to several places. docs/trainings.md gives the rules.

Each run is filed under a few marks, and only runs that share a mark are compared. So the work is linear in the runs,
and an append costs only the comparisons of its own run.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from rltui.formats.base import Rank
from rltui.model import DATED, Floats, Run, Series
from rltui.model.record import FileSort
from rltui.runs.trainings.resumes import settings_differ
from rltui.scan.file_names import process_of
from rltui.vocabulary import kind_of

_SAMPLE = 32  # points of a metric that are compared, spread over the steps that both files have
_AGREEING = 0.8  # of those; steps that a resume went over again have two values
_OPENING = 3  # points that mark a curve whatever its name
_CONSOLE_ROUNDING, _FLOAT32_ROUNDING = 0.006, 1e-5  # of a value; a console prints three digits
_MOST_DECIMALS = 6
_TOGETHER = 120.0  # seconds between two files' writes of one point; TensorBoard flushes this often
_COMMON = 64  # runs with one mark, beyond which it tells nothing
_EPISODE, _MEAN, _WINDOW = "episode_return", "rollout/ep_rew_mean", 100  # SB3 logs the mean of so many episodes
_FIRST_EPISODES = 2048  # its first rollout has ended within these
_RIVALS = 8  # runs that one run is compared with


@dataclass(frozen=True, eq=False)
class Traits:
    """What the rules ask of a run."""

    run: Run

    @cached_property
    def sorts(self) -> frozenset[tuple[str, str]]:
        return frozenset((one.sort.format, one.sort.reader) for one in self.run.origins if one.series)

    def sorts_with(self, metric: str) -> set[tuple[str, str]]:
        return {(one.sort.format, one.sort.reader) for one in self.run.origins if metric in one.series}

    @cached_property
    def best(self) -> FileSort:
        """The kind of its most precise file."""
        sorts = (one.sort for one in self.run.origins if one.series)
        return max(sorts, key=lambda sort: (sort.rank, sort.format), default=FileSort())

    @property
    def sort(self) -> tuple[str, str]:
        return self.best.format, self.best.reader

    @property
    def is_console(self) -> bool:
        return self.best.rank == Rank.CONSOLE

    @cached_property
    def ids(self) -> frozenset[tuple[str, str]]:
        return frozenset((one.sort.format, one.sort.tracker_id) for one in self.run.origins if one.sort.tracker_id)

    @cached_property
    def possible_ids(self) -> frozenset[tuple[str, str]]:
        """A database names its runs by their ids, but other files name theirs by anything."""
        return self.ids | {(one.sort.format, one.part) for one in self.run.origins if one.part}

    @cached_property
    def processes(self) -> frozenset[Hashable]:
        named = {process for one in self.run.origins if (process := process_of(one.path))}
        return frozenset([*named, self.run.writer.pid] if self.run.writer else named)

    @cached_property
    def dates(self) -> tuple[float, float] | None:
        """Of its first and last points."""
        track = self.run.track
        return (float(track.time[0]), float(track.time[-1])) if track and track.time[0] >= DATED else None

    @cached_property
    def marks(self) -> dict[Hashable, str]:
        """Digests of the ends of its curves, each with the metric's name."""
        marks: dict[Hashable, str] = {}
        for name, series in self.run.metrics.items():
            if kind_of(name).is_signal:
                *opening, last = (f"{value:.3g}" for value in _single([*series.value[:_OPENING], series.value[-1]]))
                leaf = name.rpartition("/")[2]
                marks[leaf, series.step[0], opening[0]] = marks[leaf, series.step[-1], last] = name
                closing = [f"{value:.3g}" for value in _single(series.value[-_OPENING:])]
                for values in (opening, closing):
                    if len(values) == _OPENING and len(set(values)) > 1:
                        marks[tuple(values)] = name
        return marks

    @cached_property
    def running_means(self) -> frozenset[float]:
        """What Stable-Baselines3 can have logged of its first episodes, if it has no such metric itself."""
        if _EPISODE not in self.run.metrics or _MEAN in self.run.metrics:
            return frozenset()
        returns = self.run.metrics[_EPISODE].value[:_FIRST_EPISODES]
        sums = np.convolve(returns, np.ones(_WINDOW))[: len(returns)]
        return frozenset(_single(sums / np.minimum(np.arange(len(sums)) + 1, _WINDOW)))


class _Match(NamedTuple):
    """Sorts the surest first."""

    by_points: bool  # and not by an id
    lacking: float  # the share of the longer curve that the other lacks, where they were not written together
    seconds: float  # between their last writes


class Copies:
    """For one thread."""

    def __init__(self) -> None:
        self._traits: dict[str, Traits] = {}  # by run key
        self._filed: dict[str, Traits] = {}
        self._holders: defaultdict[Hashable, set[str]] = defaultdict(set)  # by mark
        self._matches: defaultdict[str, dict[str, _Match]] = defaultdict(dict)  # under both keys

    def groups(self, runs: Sequence[Run]) -> list[list[Traits]]:
        """The runs of each training that has several."""
        known = self._traits
        self._traits = {
            run.key: known[run.key] if run.key in known and known[run.key].run is run else Traits(run) for run in runs
        }
        self._refile()
        matches = sorted(
            (match, key, other) for key, own in self._matches.items() for other, match in own.items() if key < other
        )
        pairs = [(key, other, match.by_points) for match, key, other in matches]
        every = list(self._traits.values())
        pairs += [(one.run.key, other.run.key, True) for one, other in _by_episodes(every)]
        pairs += [(one.run.key, other.run.key, False) for one, other in _by_process(every)]
        groups: dict[str, list[Traits]] = {}
        for key, other, by_points in pairs:
            ours, theirs = (groups.get(one) or [self._traits[one]] for one in (key, other))
            if ours is not theirs and all(_may_be_one(a, b, by_points) for a in ours for b in theirs):
                united = ours + theirs
                groups.update((one.run.key, united) for one in united)
        return [group for key, group in groups.items() if group[0].run.key == key]

    def _refile(self) -> None:
        """Bring the index and the matches up to date with the runs that have changed."""
        for key in [key for key, one in self._filed.items() if self._traits.get(key) is not one]:
            old = self._filed.pop(key)
            for mark in (*old.marks, *old.possible_ids):
                self._holders[mark].discard(key)
                if not self._holders[mark]:
                    del self._holders[mark]
            for matched in self._matches.pop(key, {}):
                del self._matches[matched][key]
        several_sorts = len({one.sort for one in self._traits.values() if one.sorts}) > 1
        ids = [found for one in self._traits.values() for found in one.possible_ids]
        if not several_sorts and len(set(ids)) == len(ids):
            return
        fresh = {key: one for key, one in self._traits.items() if key not in self._filed}
        self._filed.update(fresh)
        for key, one in fresh.items():
            for mark in (*one.marks, *one.possible_ids):
                self._holders[mark].add(key)
        for key, one in fresh.items():
            for other in self._rivals(one):
                if other.run.key not in self._matches[key] and (match := _match(one, other)):
                    self._matches[key][other.run.key] = self._matches[other.run.key][key] = match

    def _rivals(self, one: Traits) -> list[Traits]:
        """Those that share the most marks with it, and of those the nearest in time."""
        votes: Counter[str] = Counter()
        for mark in (*one.marks, *one.possible_ids):
            if 1 < len(holders := self._holders[mark]) <= _COMMON:
                votes.update(holders)
        others = (self._filed[key] for key in votes if key != one.run.key)
        found = [other for other in others if other.sort != one.sort or _same_id(one, other)]
        found.sort(key=lambda other: (-votes[other.run.key], _seconds(one, other), other.run.key))
        return found[:_RIVALS]


def _may_be_one(one: Traits, other: Traits, by_points: bool) -> bool:
    """Two files of one kind with the same points are two launches with the same seed, unless one is a resume."""
    turn, other_turn = one.run.turn, other.run.turn
    if turn and other_turn and turn.source == other_turn.source:
        return False
    return (
        not by_points or one.sort != other.sort or _lies_before(one.run, other.run) or _lies_before(other.run, one.run)
    )


def _lies_before(one: Run, other: Run) -> bool:
    return bool(one.track and other.track and one.track.reached < other.track.done[0])


def _same_id(one: Traits, other: Traits) -> bool:
    return bool(one.ids & other.possible_ids or other.ids & one.possible_ids)


def _seconds(one: Traits, other: Traits) -> float:
    return abs((one.run.active_at or 0) - (other.run.active_at or 0))


def _match(one: Traits, other: Traits) -> _Match | None:
    if settings_differ(one.run, other.run) or _in_conflict(one, other):
        return None
    if _same_id(one, other):
        return _Match(False, 0, 0)
    if one.dates and other.dates and one.sorts & other.sorts and not _overlap(one.dates, other.dates):
        return None
    together = _written_during(one, other) or _written_during(other, one)
    for ours, theirs in sorted({(one.marks[mark], other.marks[mark]) for mark in one.marks.keys() & other.marks}):
        if (sorts := one.sorts_with(ours)) and sorts == other.sorts_with(theirs):  # a launch with the same seed
            continue
        curves = one.run.metrics[ours], other.run.metrics[theirs]
        values = agreed(*curves, one.is_console or other.is_console)
        headline = ours == one.run.primary or theirs == other.run.primary
        if values is not None and _is_telling(values, headline, together):
            shorter, longer = sorted(map(len, curves))
            return _Match(True, 0 if together else 1 - shorter / longer, _seconds(one, other))
    return None


def _written_during(one: Traits, other: Traits) -> bool:
    """Whether its last write fell into the other's life."""
    at, end = one.run.active_at or 0, other.run.active_at or 0
    return (other.dates[0] if other.dates else end) - _TOGETHER <= at <= end + _TOGETHER


def _overlap(one: tuple[float, float], other: tuple[float, float]) -> bool:
    return one[0] <= other[1] and other[0] <= one[1]


def _is_telling(values: Floats, headline: bool, together: bool) -> bool:
    """Whether no other training would log these values. Many log the same schedule, or the same worst return."""
    values = values[np.isfinite(values)]
    gains = np.diff(values)
    is_ramp = len(np.unique(gains)) == 1
    if len(np.unique(values)) > _OPENING and not is_ramp and (headline or gains.min() < 0 < gains.max()):
        return True
    many_digits = any(not math.isclose(value, float(f"{value:.4g}"), rel_tol=1e-6) for value in values)
    return headline and len(values) > 0 and (together or many_digits)


def _in_conflict(one: Traits, other: Traits) -> bool:
    """Whether a metric has other values in each at the same steps."""
    ours, theirs, rounded = one.run.metrics, other.run.metrics, one.is_console or other.is_console
    common = (name for name in ours.keys() & theirs.keys() if kind_of(name).is_signal)
    return any(agreed(ours[name], theirs[name], rounded) is None for name in common)


def agreed(one: Series, other: Series, rounded: bool) -> Floats | None:
    """Some of the values that both have; none if they share no step, and None if they disagree.

    They are paired by step, or else by their order from either end, since a file may count its records or another unit.
    """
    short, long = sorted((one, other), key=len)
    within = max(1, int(short.step.searchsorted(long.step[-1], "right")))
    places = _spread(within)
    first = np.minimum(long.step.searchsorted(short.step[places]), len(long) - 1)
    last = long.step.searchsorted(short.step[places], "right") - 1
    shared = (long.step[first] == short.step[places]) & (short.unit == long.unit)
    values: Floats = short.value[places][shared]
    same = _close(values, long.value[first[shared]], rounded) | _close(values, long.value[last[shared]], rounded)
    if len(values) and same.mean() >= _AGREEING:
        return values[same]
    places = _spread(len(short))
    for offset in (0, len(long) - len(short)):
        if _close(short.value[places], long.value[places + offset], rounded).all():
            return short.value[places]
    return None if len(values) else values


def _spread(length: int) -> np.typing.NDArray[np.int_]:
    return np.arange(0, length, math.ceil(length / _SAMPLE))


def _single(values: Sequence[float] | Floats) -> list[float]:
    """As an event file keeps them, so that both round alike."""
    with np.errstate(all="ignore"):
        return list(map(float, np.array(values, np.float32)))


def _close(one: Floats, other: Floats, rounded: bool) -> np.typing.NDArray[np.bool_]:
    """Equal but for the decimals or digits that either file left off."""
    with np.errstate(all="ignore"):
        kept = (n for n in range(1, _MOST_DECIMALS) if (one.round(n) == one).all() or (other.round(n) == other).all())
        room = 0.51 * 10.0 ** -next(kept, _MOST_DECIMALS)
        return np.isclose(one, other, _CONSOLE_ROUNDING if rounded else _FLOAT32_ROUNDING, room, equal_nan=True)


def _by_episodes(runs: Sequence[Traits]) -> Iterator[tuple[Traits, Traits]]:
    """A file of episodes, and the run that logged their running mean at the same time."""
    by_first_mean: defaultdict[float, list[Traits]] = defaultdict(list)
    monitors = [one for one in runs if _EPISODE in one.run.metrics and _MEAN not in one.run.metrics]
    for one in runs if monitors else ():
        if _MEAN in one.run.metrics:
            by_first_mean[_single(one.run.metrics[_MEAN].value[:1])[0]].append(one)
    firsts = frozenset(by_first_mean)
    for monitor in monitors if firsts else ():
        found = [one for mean in firsts & monitor.running_means for one in by_first_mean[mean]]
        found = [one for one in found if _logged_means(one, monitor)]
        if len(found) == 1:
            yield found[0], monitor


def _logged_means(one: Traits, monitor: Traits) -> bool:
    if not (one.dates and monitor.dates and monitor.dates[0] <= one.dates[0] <= monitor.dates[1] + _TOGETHER):
        return False
    means, episodes = one.run.metrics[_MEAN], monitor.run.metrics[_EPISODE]
    covered = means.value[:_SAMPLE][means.step[:_SAMPLE] <= episodes.step[:_FIRST_EPISODES][-1]]
    known = sum(mean in monitor.running_means for mean in _single(covered))
    return known >= _AGREEING * len(covered) and not settings_differ(one.run, monitor.run)


def _by_process(runs: Sequence[Traits]) -> Iterator[tuple[Traits, Traits]]:
    """Pairs that one process wrote over the same time. One that trained several agents at once gives none."""
    written: defaultdict[Hashable, list[Traits]] = defaultdict(list)
    for one in runs:
        for process in one.processes:
            written[process].append(one)
    for own in (own for own in written.values() if len(own) > 1):
        for abreast in _at_one_time(own):
            pairs = list(combinations(abreast, 2)) if len(abreast) <= _RIVALS else []
            if not any(_compete(one.run, other.run) for one, other in pairs):
                yield from pairs


def _at_one_time(runs: list[Traits]) -> Iterator[list[Traits]]:
    with_points = [one for one in runs if one.run.metrics]
    if len(with_points) == 1 and (dates := with_points[0].dates):
        # A writer that was opened and never used. One that was opened after the last point may be the next training's.
        yield [one for one in runs if one.run.metrics or (one.run.active_at or math.inf) < dates[1]]
        return
    abreast: list[Traits] = []
    until = -math.inf
    for (start, stop), one in sorted(((one.dates, one) for one in runs if one.dates), key=lambda pair: pair[0]):
        if start >= until:
            yield abreast
            abreast = []
        abreast.append(one)
        until = max(until, stop)
    yield abreast


def _compete(one: Run, other: Run) -> bool:
    """Where both log one metric, their points have to show that they are one training."""
    return any(kind_of(name).is_signal for name in one.metrics.keys() & other.metrics) or settings_differ(one, other)
