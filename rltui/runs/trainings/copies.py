"""Which runs are one training that wrote to several places. docs/reference/trainings.md gives the rules.

Each run is filed under a few marks, and only runs that share a mark are compared. So the work is linear in the runs,
and an append costs only the comparisons of its own run.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from itertools import combinations
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from rltui.memo import Memo
from rltui.model import Floats, Run, Series
from rltui.runs.trainings.reruns import TOGETHER, clocks_differ, each_has_own_file, set_up_differently
from rltui.runs.trainings.traits import EPISODES, FIRST_EPISODES, OPENING, Traits, as_float32
from rltui.vocabulary import kind_of

_SAMPLE = 32  # points of a metric that are compared, spread over the steps that both files have
_AGREEING = 0.8  # of those; steps that a resume went over again have two values
_CONSOLE_ROUNDING, _FLOAT32_ROUNDING = 0.006, 1e-5  # of a value; a console prints three digits
_MOST_DECIMALS = 6
_COMMON = 64  # runs with one mark, beyond which it tells nothing
_RIVALS = 8  # runs that one run is compared with


class _Match(NamedTuple):
    """Two runs that may be one. Sorts the surest first."""

    by_points: bool  # and not by an id
    lacking: float  # the share of the longer curve that the other lacks, where they were not written together
    seconds: float  # between their last writes
    keys: tuple[str, str]


class _Shared(NamedTuple):
    """Points that two curves both have."""

    values: Floats
    times: tuple[Floats, Floats]  # in each


_Pair = tuple[Traits, Traits]


class Copies:
    """For one thread. A memo's key holds the runs that its answer is about, so a changed run is asked about anew."""

    def __init__(self) -> None:
        self._filed: set[Traits] = set()
        self._holders: defaultdict[Hashable, set[Traits]] = defaultdict(set)  # by mark
        self._matches = Memo[dict[_Pair, _Match]]()
        self._compared = Memo[_Match | None]()
        self._means = Memo[frozenset[float]]()
        self._pairs = Memo[list[_Pair]]()
        self._reruns = Memo[bool]()

    def groups(self, runs: Sequence[Traits]) -> list[tuple[Traits, ...]]:
        """The runs of each training that has several."""
        for memo in (self._matches, self._compared, self._means, self._pairs, self._reruns):
            memo.next_round()
        pairs = [(pair, match.by_points) for pair, match in self._by_marks(runs)]
        pairs += [(pair, True) for pair in self._by_file(runs, [pair for pair, _ in pairs])]
        pairs += [(pair, True) for pair in self._by_episodes(runs)]
        pairs += [(pair, False) for pair in self._by_process(runs)]
        groups: dict[Traits, tuple[Traits, ...]] = {}
        for (one, other), by_points in pairs:
            ours, theirs = groups.get(one, (one,)), groups.get(other, (other,))
            if ours is not theirs and all(self._may_be_one(a, b, by_points) for a in ours for b in theirs):
                groups.update(dict.fromkeys(ours + theirs, ours + theirs))
        return list(dict.fromkeys(groups.values()))

    def _may_be_one(self, one: Traits, other: Traits, by_points: bool) -> bool:
        """Asked of all that would become one run, since a file with no clock or config matches every rerun."""
        if one.was_cut_from(other):
            return False
        if not by_points or _lies_before(one.run, other.run) or _lies_before(other.run, one.run):
            return True
        return not self._reruns.get((one, other), None, partial(_is_rerun, one, other))

    def _by_marks(self, runs: Sequence[Traits]) -> list[tuple[_Pair, _Match]]:
        """Pairs with the same id, or with the same points in files of different kinds."""
        ids = [found for one in runs for found in one.possible_ids]
        several_sorts = len({one.sort for one in runs if one.best.format}) > 1
        self._file(set(runs) if several_sorts or len(set(ids)) < len(ids) else set())
        matches: dict[_Pair, _Match] = {}
        for one in self._filed:
            matches |= self._matches.get(one, None, partial(self._matches_of, one))
        # A run keeps its match with one that has since changed, and that one has made its own.
        return sorted((item for item in matches.items() if self._filed.issuperset(item[0])), key=itemgetter(1))

    def _file(self, runs: set[Traits]) -> None:
        for one in self._filed - runs:
            for mark in (*one.marks, *one.possible_ids):
                self._holders[mark].discard(one)
                if not self._holders[mark]:
                    del self._holders[mark]
        for one in runs - self._filed:
            for mark in (*one.marks, *one.possible_ids):
                self._holders[mark].add(one)
        self._filed = runs

    def _matches_of(self, one: Traits) -> dict[_Pair, _Match]:
        """With those that share the most marks with it, and of those the nearest in time."""
        votes: Counter[Traits] = Counter()
        for mark in (*one.marks, *one.possible_ids):
            if 1 < len(holders := self._holders[mark]) <= _COMMON:
                votes.update(holders - {one})
        rivals = [other for other in votes if other.sort != one.sort or _same_id(one, other)]
        rivals.sort(key=lambda other: (-votes[other], _seconds(one, other), other.run.key))
        pairs = ((one, other) if one.run.key < other.run.key else (other, one) for other in rivals[:_RIVALS])
        return {pair: match for pair in pairs if (match := self._compared.get(pair, None, partial(_match, *pair)))}

    def _by_file(self, runs: Sequence[Traits], matched: Sequence[_Pair]) -> Iterator[_Pair]:
        """A notebook's cells that carry on a matched one. Those in the middle share no end with the whole."""
        cells: defaultdict[str, list[Traits]] = defaultdict(list)
        for one in runs if matched else ():
            if one.is_console and one.run.origins[0].part:
                cells[one.run.origins[0].path].append(one)
        for pair in matched if cells else ():
            for cell, whole in (pair, pair[::-1]):
                if own := cell.is_console and cells.get(cell.run.origins[0].path):
                    yield from self._pairs.get((cell, whole), own, partial(_later_cells, cell, whole, own))

    def _by_episodes(self, runs: Sequence[Traits]) -> Iterator[_Pair]:
        """A file of episodes, and the one run that logged their running mean at the same time."""
        files = [one for one in runs if EPISODES in one.run.metrics and not one.logged_mean]
        loggers: defaultdict[float, list[Traits]] = defaultdict(list)
        for one in runs if files else ():
            if one.first_mean is not None:
                loggers[one.first_mean].append(one)
        firsts = frozenset(loggers)
        for file in files if firsts else ():
            means = self._means.get(file, hash(firsts), partial(firsts.intersection, file.running_means))
            rivals = [one for mean in means for one in loggers[mean]]
            yield from self._pairs.get(file, rivals, partial(_with_logger, file, rivals))

    def _by_process(self, runs: Sequence[Traits]) -> Iterator[_Pair]:
        written: defaultdict[Hashable, list[Traits]] = defaultdict(list)
        for one in runs:
            for process in (*one.processes, one.run.writer.pid) if one.run.writer else one.processes:
                written[process].append(one)
        for process, own in written.items():
            if len(own) > 1:
                yield from self._pairs.get(process, own, partial(_written_together, own))


def _is_rerun(one: Traits, other: Traits) -> bool:
    """Two files of one kind with the same points are two launches with the same seed. So may two of other kinds be."""
    if one.sort == other.sort or set_up_differently(one, other):
        return True
    for ours, theirs, shared in _same_curves(one, other):
        return clocks_differ(*shared.times) or each_has_own_file(one.run, ours, other.run, theirs)
    return False


def _lies_before(one: Run, other: Run) -> bool:
    return bool(one.track and other.track and one.track.reached < other.track.done[0])


def _same_id(one: Traits, other: Traits) -> bool:
    return bool(one.ids & other.possible_ids or other.ids & one.possible_ids)


def _seconds(one: Traits, other: Traits) -> float:
    return abs((one.run.active_at or 0) - (other.run.active_at or 0))


def _match(one: Traits, other: Traits) -> _Match | None:
    if one.contradicts(other) or _in_conflict(one, other):
        return None
    keys = one.run.key, other.run.key
    if _same_id(one, other):
        return _Match(False, 0, 0, keys)
    if one.dates and other.dates and one.sorts() & other.sorts() and not _overlap(one.dates, other.dates):
        return None
    for ours, theirs, _ in _same_curves(one, other):
        if (sorts := one.sorts(ours)) and sorts == other.sorts(theirs):  # a launch with the same seed
            continue
        shorter, longer = sorted((len(one.run.metrics[ours]), len(other.run.metrics[theirs])))
        return _Match(True, 0 if _together(one, other) else 1 - shorter / longer, _seconds(one, other), keys)
    return None


def _same_curves(one: Traits, other: Traits) -> Iterator[tuple[str, str, _Shared]]:
    """Those that no training with another seed would log, by their names in each."""
    for ours, theirs in sorted({(one.marks[mark], other.marks[mark]) for mark in one.marks.keys() & other.marks}):
        shared = _shared(one.run.metrics[ours], other.run.metrics[theirs], one.is_console or other.is_console)
        headline = ours == one.run.primary or theirs == other.run.primary
        if shared and is_telling(shared.values, headline, _together(one, other)):
            yield ours, theirs, shared


def _together(one: Traits, other: Traits) -> bool:
    return _written_during(one, other) or _written_during(other, one)


def _written_during(one: Traits, other: Traits) -> bool:
    """Whether its last write fell into the other's life."""
    at, end = one.run.active_at or 0, other.run.active_at or 0
    return (other.dates[0] if other.dates else end) - TOGETHER <= at <= end + TOGETHER


def _overlap(one: tuple[float, float], other: tuple[float, float]) -> bool:
    return one[0] <= other[1] and other[0] <= one[1]


def is_telling(values: Floats, headline: bool, together: bool) -> bool:
    """Whether no other training would log these values. Many log the same schedule, or the same worst return."""
    values = values[np.isfinite(values)]
    gains = np.diff(values)
    is_ramp = len(np.unique(gains)) == 1
    if len(np.unique(values)) > OPENING and not is_ramp and (headline or gains.min() < 0 < gains.max()):
        return True
    many_digits = any(not math.isclose(value, float(f"{value:.4g}"), rel_tol=1e-6) for value in values)
    return headline and len(values) > 0 and (together or many_digits)


def _in_conflict(one: Traits, other: Traits) -> bool:
    """Whether a metric has other values in each at the same steps."""
    ours, theirs, rounded = one.run.metrics, other.run.metrics, one.is_console or other.is_console
    return any(agreed(ours[name], theirs[name], rounded) is None for name in _shared_signals(one, other))


def _shared_signals(one: Traits, other: Traits) -> list[str]:
    return [name for name in one.run.metrics.keys() & other.run.metrics if kind_of(name).is_signal]


def agreed(one: Series, other: Series, rounded: bool) -> Floats | None:
    """Some of the values that both have; none if they share no step, and None if they disagree."""
    shared = _shared(one, other, rounded)
    return shared.values if shared else None


def _shared(one: Series, other: Series, rounded: bool) -> _Shared | None:
    """Paired by step, or else by their order from either end, since a file may count its records or another unit."""
    short, long = sorted((one, other), key=len)
    within = max(1, int(short.step.searchsorted(long.step[-1], "right")))
    places = _spread(within)
    first = np.minimum(long.step.searchsorted(short.step[places]), len(long) - 1)
    last = long.step.searchsorted(short.step[places], "right") - 1
    shared = (long.step[first] == short.step[places]) & (short.unit == long.unit)
    places, first, last = places[shared], first[shared], last[shared]
    values = short.value[places]
    as_last = _close(values, long.value[last], rounded)
    same = _close(values, long.value[first], rounded) | as_last
    by_step = _Shared(values[same], (short.time[places][same], long.time[np.where(as_last, last, first)][same]))
    if len(values) and same.mean() >= _AGREEING:
        return by_step
    places = _spread(len(short))
    for offset in (0, len(long) - len(short)):
        if _close(short.value[places], long.value[places + offset], rounded).all():
            return _Shared(short.value[places], (short.time[places], long.time[places + offset]))
    return None if len(values) else by_step


def _spread(length: int) -> np.typing.NDArray[np.int_]:
    return np.arange(0, length, math.ceil(length / _SAMPLE))


def _close(one: Floats, other: Floats, rounded: bool) -> np.typing.NDArray[np.bool_]:
    """Equal but for the decimals or digits that either file left off."""
    with np.errstate(all="ignore"):
        kept = (n for n in range(1, _MOST_DECIMALS) if (one.round(n) == one).all() or (other.round(n) == other).all())
        room = 0.51 * 10.0 ** -next(kept, _MOST_DECIMALS)
        return np.isclose(one, other, _CONSOLE_ROUNDING if rounded else _FLOAT32_ROUNDING, room, equal_nan=True)


def _later_cells(cell: Traits, whole: Traits, cells: Sequence[Traits]) -> list[_Pair]:
    found = []
    for one in cells:
        name = one.run.primary or ""
        if name in whole.run.metrics and _lies_before(cell.run, one.run) and not _in_conflict(one, whole):
            values = agreed(one.run.metrics[name], whole.run.metrics[name], rounded=True)
            if values is not None and is_telling(values, headline=True, together=False):
                found.append((one, whole))
    return found


def _with_logger(file: Traits, rivals: Sequence[Traits]) -> list[_Pair]:
    pairs = [(one, file) for one in rivals if _logged_means(one, file)]
    return pairs if len(pairs) == 1 else []


def _logged_means(one: Traits, file: Traits) -> bool:
    if not (one.dates and file.dates and file.dates[0] <= one.dates[0] <= file.dates[1] + TOGETHER):
        return False
    means, episodes = one.logged_mean, file.run.metrics[EPISODES]
    assert means
    covered = means.value[:_SAMPLE][means.step[:_SAMPLE] <= episodes.step[:FIRST_EPISODES][-1]]
    known = sum(mean in file.running_means for mean in as_float32(covered))
    return known >= _AGREEING * len(covered) and not one.contradicts(file)


def _written_together(runs: list[Traits]) -> list[_Pair]:
    """Pairs that their one process wrote over the same time. One that trained several agents at once gives none."""
    found: list[_Pair] = []
    for abreast in _at_one_time(runs):
        pairs = list(combinations(abreast, 2)) if len(abreast) <= _RIVALS else []
        if not any(_compete(*pair) for pair in pairs):
            found += pairs
    return found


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


def _compete(one: Traits, other: Traits) -> bool:
    """Where both log one metric, their points have to show that they are one training."""
    halves = one.evaluates(other) or other.evaluates(one)
    return (bool(_shared_signals(one, other)) and not halves) or one.contradicts(other)
