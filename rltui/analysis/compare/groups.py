"""Runs grouped over seeds, and each group's curve along the steps or the time trained."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rltui.analysis.compare.code import CODE, changed_files
from rltui.analysis.compare.differences import differences, find_key, short_keys, telling
from rltui.analysis.compare.names import MAX_LABEL_KEYS, label, stem
from rltui.analysis.compare.pooling import pools, split
from rltui.analysis.compare.statistics import Statistic, centre, interval
from rltui.analysis.reduce import summarise
from rltui.analysis.traces import between, standing
from rltui.analysis.wording import config_text
from rltui.model import DATED, Floats, Run, Series
from rltui.model.series import SeriesMemo
from rltui.vocabulary.config_keys import comparable

# About one point for each braille dot across a wide terminal.
GRID = 256


@dataclass(frozen=True, eq=False)
class Group:
    name: str  # unique among the groups; raw text from the logs
    runs: tuple[Run, ...]


def group(runs: Sequence[Run], by: Sequence[str] = ()) -> list[Group]:
    """Runs that are known to differ only in their seed; or, with `by`, that agree on those config keys.

    A key is named as in the filter language, or as a diff names a file of code that differs.
    ValueError if no run has it.
    """
    if by:
        return _by_keys(runs, by)
    found = differences(runs)
    seeds = pools(runs, found)
    chosen = telling([one for one in found if one.noise is None])[:MAX_LABEL_KEYS]
    short = short_keys([one.key for one in chosen])
    stems = [set(map(_stem, members)) for members in seeds]
    taken = Counter(name for names in stems for name in names)
    titles = []
    for members, names in zip(seeds, stems, strict=True):
        first, name = label(members[0]), min(names)
        values = {d.key: d.values[run.name] for d in chosen for run in reversed(members) if run.name in d.values}
        settings = " ".join(f"{short[key]}={config_text(value)}" for key, value in values.items())
        if len(names) == 1 and name and taken[name] == 1:
            titles.append(name if len(members) > 1 else first)
        else:
            titles.append(settings or (first if len(members) == 1 else _together(members)))
    # Settings that several groups share do not name a lone run as well as its own name does.
    shared = Counter(titles)
    titles = [label(one[0]) if len(one) == 1 < shared[text] else text for text, one in zip(titles, seeds, strict=True)]
    return named(titles, seeds)


def _stem(run: Run) -> str:
    """A repetition's own name only counts it, in whatever words its log has."""
    is_counted = run.turn and run.turn.repetition is not None
    return stem(run.name.rpartition("/")[0] if is_counted else run.name)


def _together(runs: Sequence[Run]) -> str:
    """The repetitions in one log go by its name."""
    sources = {run.turn and run.turn.source for run in runs}
    log = runs[0].name.rpartition("/")[0] if len(sources) == 1 and all(sources) else ""
    return log or f"{label(runs[0])} and {len(runs) - 1} more"


def _by_keys(runs: Sequence[Run], by: Sequence[str]) -> list[Group]:
    # A config key of the same name comes first.
    tagged = [
        name for name in by if name.lower() in ("tag", "tags") and not any(find_key(r.config, name) for r in runs)
    ]
    configs = {
        run: {**run.config, **dict.fromkeys(tagged if run.tags else (), ",".join(sorted(run.tags)))} for run in runs
    }
    for key, versions in changed_files(runs) if any(name.startswith(CODE) for name in by) else ():
        for run in runs:
            configs[run][key] = versions.get(run.name, "unknown")
    keys = {run: [find_key(configs[run], name) for name in by] for run in runs}
    for index, name in enumerate(by):
        if runs and all(found[index] is None for found in keys.values()):
            raise ValueError("no run has a tag" if name in tagged else f"no run has a config key named {name}")
    parts = split(runs, lambda run: tuple(key and (comparable(configs[run][key]),) for key in keys[run]))
    titles = [
        " ".join(
            f"{name}={config_text(configs[first][key])}" if key else f"no {name}"
            for name, key in zip(by, keys[first], strict=True)
        )
        for first, *_ in parts
    ]
    return named(titles, parts)


def named(titles: list[str], parts: Sequence[Sequence[Run]]) -> list[Group]:
    """A title that several have is followed by the name of the first run."""
    taken = Counter(titles)
    return [
        Group(title if taken[title] == 1 else f"{title} ({runs[0].name})", tuple(runs))
        for title, runs in zip(titles, parts, strict=True)
    ]


@dataclass(frozen=True, eq=False)
class Curve:
    """A group's statistic on a common grid of steps. The band is NaN where fewer than two runs have a value."""

    centre: Series
    low: Series
    high: Series
    count: Floats  # the runs that have a value at each step


_CURVES = SeriesMemo[Curve]()
_TIMED_CURVES = SeriesMemo[Curve]()
_BY_SECONDS = SeriesMemo[tuple[Series, Series] | None]()


def curve(members: Sequence[Series], statistic: Statistic = "mean") -> Curve:
    """Over one or more series. Each counts from its first step to its last, and no further."""
    return _CURVES.get(members[0], (statistic, *members), lambda: _curve(members, statistic))


def _curve(members: Sequence[Series], statistic: Statistic) -> Curve:
    histories = [standing(series) for series in members]
    ends = np.array([points.step[[ranges[0][0], ranges[-1][1] - 1]] for points, ranges in histories])
    span = float(ends.min()), float(ends.max())
    grid = np.unique(np.clip(between(np.linspace(0, 1, GRID), span), *span))
    if max(map(len, members)) <= GRID:
        logged = np.unique(np.concatenate([series.step for series in members]))
        grid = logged if len(logged) <= GRID else grid
    values = np.array([on_grid(points, ranges, grid) for points, ranges in histories])
    values = np.sort(np.where(np.isfinite(values), values, np.nan), axis=0)  # NaN sorts last
    count = np.isfinite(values).sum(axis=0)
    rows = np.full((3, len(grid)), np.nan)
    for n in np.unique(count[count > 0]):
        there = values[:n, count == n]
        rows[0, count == n] = centre(there, statistic)
        if n > 1:
            rows[1:, count == n] = interval(there, statistic)
    covered = ((ends[:, :1] <= grid) & (grid <= ends[:, 1:])).any(axis=0)
    step, time = grid[covered], np.full(covered.sum(), np.nan)
    middle, low, high = (Series(step, time, row[covered], members[0].unit) for row in rows)
    return Curve(middle, low, high, count[covered].astype(float))


def on_grid(points: Series, ranges: list[tuple[int, int]], grid: Floats) -> Floats:
    """Interpolated at each step; where the points are denser than the grid, their mean around it."""
    edges = np.concatenate([[-np.inf], grid[:-1] / 2 + grid[1:] / 2, [np.inf]])
    steps, values = [], []
    for start, stop in ranges:
        at = np.unique(start + np.searchsorted(points.step[start:stop], edges))
        steps.append(points.step[at[:-1]] / 2 + points.step[at[1:] - 1] / 2)
        values.append(summarise(points, at[:-1], at[1:]).mean)
    result = np.interp(grid, np.concatenate(steps), np.concatenate(values))
    return np.where((grid < points.step[ranges[0][0]]) | (grid > points.step[ranges[-1][1] - 1]), np.nan, result)


def is_timed(run: Run, series: Series) -> bool:
    return _by_seconds(run, series) is not None


def timed_curve(members: Sequence[tuple[Run, Series]], statistic: Statistic = "mean") -> Curve:
    """As `curve`, on a common grid of elapsed seconds. Its steps are the mean of those reached by then.

    At least one member `is_timed`; the others take no part.
    """
    timed = [found for run, series in members if (found := _by_seconds(run, series))]
    values = curve([value for value, _ in timed], statistic)

    def with_steps() -> Curve:
        seconds = values.centre.step
        reached = np.array([on_grid(*standing(steps), seconds) for _, steps in timed])
        # Steps that fell back, as their mean does when a quick seed ends, would be drawn as a restart.
        step = np.fmax.accumulate(np.nansum(reached, axis=0) / np.maximum(np.isfinite(reached).sum(axis=0), 1))
        unit = members[0][1].unit
        middle, low, high = (Series(step, seconds, one.value, unit) for one in (values.centre, values.low, values.high))
        return Curve(middle, low, high, values.count)

    return _TIMED_CURVES.get(timed[0][0], values, with_steps)


def _by_seconds(run: Run, series: Series) -> tuple[Series, Series] | None:
    """Its values and its steps, each with the elapsed seconds in the place of the steps."""

    def make() -> tuple[Series, Series] | None:
        timed = np.isfinite(series.time)
        if not timed.any():
            return None
        time = series.time[timed]
        if time[0] >= DATED:
            time = time - min(time[0], run.track.time[0] if run.track and run.track.time[0] >= DATED else np.inf)
        else:  # a clock that counts from the launch starts again at a resume
            time = time + np.append(0, np.where(time[1:] < time[:-1] / 2, time[:-1], 0)).cumsum()
        return Series(time, time, series.value[timed]), Series(time, time, series.step[timed])

    return _BY_SECONDS.get(series, (), make)
