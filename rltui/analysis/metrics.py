"""A run's metrics at a glance: each one's range and scores, their order and families, and which get a panel."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rltui.analysis.expressions import direction, series_of
from rltui.analysis.reduce import blocks
from rltui.analysis.traces import final_mean
from rltui.model import Floats, Run, Series
from rltui.model.series import SeriesMemo
from rltui.model.text import regex
from rltui.vocabulary import NAMES_CACHED, STATISTICS, Kind, kind_of, words

SETTLED_POINTS = 10  # a well-known signal keeps its place until it has been this many times the same
ROUNDING = 1e-14  # of a value: some fifty steps of a float64
TREND_SHARE = 0.02  # of the metric's range: less than a sparkline can show
TREND_ERRORS = 2.5  # standard errors; noise alone then shows an arrow about one time in fifty

MOST_UNFOLDED = 48  # panels: three screens of a large terminal
FIRST_UNFOLDED = 12  # the leading panels stay out of the folders
_SMALLEST_FOLDER = 3
_FEWEST_CONSTANT = 3  # points that show a metric to be constant, unless it is a well-known signal
_PREFIX = regex(r"[^/]*/|[^._]*[._]")

_FINALS = SeriesMemo[float]()


class Panel(NamedTuple):
    """One metric, or a family such as Mean, Std, Min and Max. All fields but the title are names of metrics."""

    title: str
    metric: str
    std: str | None
    low: str | None
    high: str | None
    members: tuple[str, ...]  # `metric` first


@dataclass(slots=True)
class Summary:
    """`min` and `max` are of the finite values, and NaN where there is none."""

    count: int
    first: float
    last: float
    min: float
    max: float
    first_step: float
    last_step: float

    @property
    def moves(self) -> bool:
        return differ(self.min, self.max)


def differ(low: float, high: float) -> bool:
    """Whether they are further apart than rounding takes the means of one constant."""
    return high / 2 - low / 2 > ROUNDING * abs(high)


_NO_POINTS = Summary(0, *[math.nan] * 6)
_SUMMARIES = SeriesMemo[Summary]()


def _extremes(values: Floats) -> tuple[float, ...]:
    """The lowest and the highest, or NaN if any is."""
    return (values.item(values.argmin()), values.item(values.argmax())) if len(values) else ()


def summary(series: Series) -> Summary:
    def extend(known: Summary, start: int) -> Summary:
        low, high = known.min, known.max
        value, step = series.value, series.step
        new = value[start:]
        extremes = _extremes(new)
        if not all(map(math.isfinite, extremes)):
            extremes = _extremes(new[np.isfinite(new)])
        for one in extremes:
            low, high = min(one, low), max(one, high)  # in this order, both pass over a NaN
        return Summary(len(value), value.item(0), value.item(-1), low, high, step.item(0), step.item(-1))

    return _SUMMARIES.extended(series, (), _NO_POINTS, extend)


@np.errstate(all="ignore")
def trend(series: Series) -> int:
    """1 or -1 where the last fifth of the points lies clearly above or below the fifth before, else 0."""
    level = blocks(series).mean
    if math.isnan(level[-1]):
        return 0
    level = level[~np.isnan(level)]
    if len(level) < 2 or not summary(series).moves:
        return 0
    size = max(len(level) // 5, min(len(level) // 2, 3))
    recent = level[-2 * size :]
    change = recent[size:].mean() - recent[:size].mean()
    # Second differences leave out the trend itself; for white noise their deviation is sqrt(6) times its own.
    noise = np.sqrt(np.mean(np.diff(recent, 2) ** 2) / 6) if size > 1 else 0.0
    clear = abs(change) > max(TREND_SHARE * np.ptp(level), TREND_ERRORS * noise * math.sqrt(2 / size))
    return int(np.sign(change)) if clear else 0


def panels(run: Run) -> list[Panel]:
    """The headline, its framework's leading panels, other signals, then schedules, clocks, counters and constants."""

    def place(panel: Panel) -> tuple[bool, int, bool, Kind, str]:
        kind, figures = kind_of(panel.metric), summary(run.metrics[panel.metric])
        # Any other metric counts as constant until it has moved, and so changes its place only once.
        constant = not figures.moves and (kind >= Kind.OTHER or figures.count >= SETTLED_POINTS)
        lead = min((leading[name] for name in panel.members if name in leading), default=len(leading))
        return panel.metric != run.primary, lead, constant, kind, panel.metric.lower()

    leading = {name: index for index, name in enumerate(run.leading)}
    return sorted(families(tuple(run.metrics), run.primary), key=place)


@lru_cache(64)
def families(names: tuple[str, ...], primary: str | None) -> tuple[Panel, ...]:
    """The panels that these metrics make, in no particular order."""
    groups: defaultdict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    for name in sorted(names, key=lambda name: (name != primary, name)):
        stem, statistic = _split(name)
        groups[stem][name] = statistic
    found = []
    for group in groups.values():
        by_statistic = {statistic: name for name, statistic in reversed(group.items())}
        std, low, high = (by_statistic.get(statistic) for statistic in ("std", "min", "max"))
        # Some loggers leave the mean unmarked, as in `reward` and `reward_std`.
        centre = by_statistic.get("mean") or by_statistic.get("median") or by_statistic.get("")
        members: tuple[str, ...] = ()
        if centre and (std or low or high):
            others = [name for name, statistic in group.items() if statistic and name != centre]
            members = (centre, *(name for name in others if name != primary))
            std, low, high = (name if name in members else None for name in (std, low, high))
            found.append(Panel(centre, centre, std, low, high, members))
        found += [Panel(name, name, None, None, None, (name,)) for name in group if name not in members]
    return tuple(found)


@lru_cache(NAMES_CACHED)
def _split(name: str) -> tuple[tuple[str, ...], str]:
    """A name's words without its statistic, and the statistic: the last word, or else the first that is one."""
    if "{" in name:  # `max({reward})` is no band of `reward`
        return (name,), ""
    parts = words(name)
    for index in (len(parts) - 1, *range(len(parts))) if len(parts) > 1 else ():
        if parts[index] in STATISTICS:
            stem = tuple(word for word in parts[:index] + parts[index + 1 :] if word != "of")
            return stem, STATISTICS[parts[index]]
    return parts, ""


class PanelFolder(NamedTuple):
    prefix: str  # of the names in it, with its separator
    panels: tuple[Panel, ...]


def is_figure(panel: Panel, runs: Sequence[Run]) -> bool:
    """Whether its last value says enough: it is a counter or a clock, or a constant in all of the runs."""
    name, kind = panel.metric, kind_of(panel.metric)
    if any(name == run.primary or name in run.leading for run in runs):
        return False
    if kind >= Kind.CLOCK:
        return True
    enough = SETTLED_POINTS if kind < Kind.OTHER else _FEWEST_CONSTANT
    found = [summary(series) for run in runs for one in panel.members if (series := run.metrics.get(one))]
    # A last value that is NaN differs from the minimum, and keeps its panel.
    constant = all(not one.moves and one.min <= one.last <= one.max for one in found)
    return constant and any(one.count >= enough for one in found)


def fold(panels: Sequence[Panel], within: str = "", kept: Collection[str] = ()) -> list[Panel | PanelFolder]:
    """The panels, whose names all start with `within`. If they are many, a folder takes the place of each prefix's."""
    if len(panels) <= MOST_UNFOLDED:
        return list(panels)
    first = 0 if within else FIRST_UNFOLDED
    loose = [one for place, one in enumerate(panels) if place < first or one.metric in kept]
    rest = [one for one in panels[first:] if one.metric not in kept]
    within = _deepest(rest, within)  # one folder of everything would only be in the way
    groups = _by_prefix(rest, within)
    folders = {prefix: group for prefix, group in groups.items() if prefix != within and group[_SMALLEST_FOLDER - 1 :]}
    left = [one for prefix, group in groups.items() if prefix not in folders for one in group]
    return [*loose, *left, *(PanelFolder(_deepest(group, prefix), tuple(group)) for prefix, group in folders.items())]


def _deepest(panels: Sequence[Panel], prefix: str) -> str:
    """The longest prefix that they all have."""
    while len(found := _by_prefix(panels, prefix)) == 1 and prefix not in found:
        [prefix] = found
    return prefix


def _by_prefix(panels: Sequence[Panel], within: str) -> dict[str, list[Panel]]:
    groups: dict[str, list[Panel]] = {}
    for panel in panels:
        found = _PREFIX.match(panel.metric, len(within))
        groups.setdefault(within + (found[0] if found else ""), []).append(panel)
    return groups


class Scores(NamedTuple):
    """`best` and `final` count finite values only, and are NaN where there is none."""

    last: float  # the most recently written
    best: float
    final: float  # the mean over the last tenth of the steps


def lower_is_better(run: Run, metric: str | None = None) -> bool:
    return run.lower_is_better if metric is None else direction(run, metric) < 0


def scores(run: Run, metric: str | None = None) -> Scores | None:
    """Of the metric, or else the headline; None if the run lacks it, or mixes two trainings. Cheap to call again."""
    series = series_of(run, metric)
    if not series or run.mixed:
        return None
    figures = summary(series)
    best = figures.min if lower_is_better(run, metric) else figures.max
    return Scores(figures.last, best, _FINALS.get(series, (), lambda: final_mean(series)))
