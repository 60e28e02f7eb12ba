"""What a run's numbers mean: what its steps count, and which of the budgets that its files state holds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import lru_cache

import numpy as np

from rltui.formats.base import Rank
from rltui.formats.grammars.rows import RECORDS, squash
from rltui.frameworks import Counting
from rltui.frameworks.catalogue import LOGGED_TOTALS, Recognised, framework_budgets, usual_budgets
from rltui.frameworks.entry import names_of
from rltui.model import Budget, Config, Series
from rltui.runs.merge import Part, Source, track_of
from rltui.vocabulary import NAMES_CACHED

_BARE_NAMES = ("", "step", "globalstep")

_RECENT_POINTS = 64  # enough to tell their usual spacing


class Recounter:
    """Keeps the series that it has given another unit, so that one which has not grown stays the same object."""

    def __init__(self) -> None:
        self._known: dict[tuple[Series, str], Series] = {}

    def recounted(self, sources: Sequence[Source], recognised: Sequence[Recognised], config: Config) -> list[Source]:
        counting = next((found.framework.step for found in recognised if found.framework.step), None)
        if counting is None:
            return list(sources)
        known, self._known = self._known, {}
        recounted = []
        for source in sources:
            own = (counting.instead and counting.instead(config, source.metrics)) or counting
            if (own.unit != "steps" or own.others or own.from_zero) and is_bare(source):
                source = self._relabel(_without_stride(source, own), own, known)
            recounted.append(_with_counters(source, own))
        return recounted

    def _relabel(self, source: Source, counting: Counting, known: Mapping[tuple[Series, str], Series]) -> Source:
        others, metrics = tuple(counting.others.items()), dict(source.metrics)
        for name, series in metrics.items():
            unit = _other_unit(name, others) or counting.unit
            if series.unit == "steps" != unit:
                metrics[name] = self._known[series, unit] = known.get((series, unit)) or replace(series, unit=unit)
        tracks = dict(source.tracks)
        track = tracks.pop("steps", None)
        if any(_other_unit(name, others) for name in metrics):  # the container's own track has those steps in it too
            main = (series for series in metrics.values() if series.unit == counting.unit)
            track = max(main, key=lambda series: (series.step[-1], len(series)), default=None)
        if track:
            done = track.step + 1 if counting.from_zero else track.step
            tracks = {counting.unit: Series(done, track.time, done, counting.unit), **tracks}
        return source._replace(metrics=metrics, tracks=tracks)


def _without_stride(source: Source, counting: Counting) -> Source:
    """With steps that grow by one. A console prints them so, and a count of the logger's calls has no stride."""
    if counting.stride == 1 or source.claim.rank is Rank.CONSOLE or source.parts[0].recording.counts_calls:
        return source
    others = tuple(counting.others.items())

    def divided(name: str, series: Series) -> Series:
        if series.unit != "steps" or _other_unit(name, others):
            return series
        return Series(np.ceil(series.step / counting.stride), series.time, series.value, series.unit)

    return source._replace(
        metrics={name: divided(name, series) for name, series in source.metrics.items()},
        tracks={unit: divided(unit, series) for unit, series in source.tracks.items()},
    )


def is_bare(source: Source) -> bool:
    """Whether its steps are just the number that the framework handed to a logger."""
    recording = source.parts[0].recording
    if recording.counts_calls and (track := source.tracks.get("steps")):
        # With one call for each step the two counts agree, and then some metric is in nearly every call.
        return 2 * max(map(len, source.metrics.values()), default=0) > len(track)
    return source.format.generic and squash((recording.steps_from or "").rpartition("/")[2]) in _BARE_NAMES


@lru_cache(NAMES_CACHED)
def _other_unit(name: str, others: tuple[tuple[str, str], ...]) -> str | None:
    return next((unit for glob, unit in others if fnmatchcase(name, glob) or fnmatchcase(name, f"*/{glob}")), None)


def _with_counters(source: Source, counting: Counting) -> Source:
    """With a track for each further unit that a metric counts in."""
    names, tracks = names_of(tuple(source.metrics)), dict(source.tracks)
    for wanted, unit in (*counting.names.items(), *counting.counters.items()):
        for name in () if unit in tracks else names.find(wanted)[:1]:
            series = source.metrics[name]
            if (finite := np.isfinite(series.value)).any():
                tracks[unit] = Series(series.value[finite], series.time[finite], series.value[finite], unit)
    return source._replace(tracks=tracks) if len(tracks) > len(source.tracks) else source


def why_this_step(sources: Sequence[Source], headline: str | None, unit: str, recognised: Sequence[Recognised]) -> str:
    having = (source for source in sources if unit in source.tracks)
    source = min(having, key=lambda source: headline not in source.metrics, default=None)
    if source is None:
        return "there is no point yet"
    part = source.parts[0]
    if unit == RECORDS:
        return f"{part.name} has no rising step, so its records are numbered"
    if not source.format.generic:
        return f"{part.name} counts {unit}" + (f" in {name}" if (name := part.recording.steps_from) else "")
    place = f"{name} in {part.name}" if (name := part.recording.steps_from) else f"each point's step in {part.name}"
    entry = next((found.framework for found in recognised if found.framework.step), None)
    if entry and entry.step and is_bare(source):
        return f"{place}; {entry.name} counts {unit}{' from 0' * entry.step.from_zero}"
    if part.recording.counts_calls:
        return f"{place}, which may only count the calls of the logger"
    return place if is_bare(source) else f"{place}, the best-known counter that rises"


def budget_of_run(
    parts: Sequence[Part],
    sources: Sequence[Source],
    config: Config,
    metrics: Mapping[str, Series],
    recognised: Sequence[Recognised],
    unit: str,
) -> Budget | None:
    """The first budget in a unit that the run counts in. `unit` is that of its headline."""

    def reached(unit: str) -> float:
        track = track_of(sources, unit)
        return track.reached if track else 0.0

    def candidates() -> Iterator[Budget]:
        stated = [_sourced(p.recording.budget, f"log: {p.name}") for p in reversed(parts) if p.recording.budget]
        yield from (budget for budget in stated if not budget.fallback)
        yield from framework_budgets(config, metrics, recognised)
        yield from stated
        # Steps overshoot by a rollout. Any other count that is far past its budget shows that the name meant another.
        least = 0 if unit == "steps" else reached(unit) / 2
        if not counts_calls(sources):
            yield from (b for b in usual_budgets(config, metrics, recognised) if b.unit == unit and b.total > least)

    units = {unit for source in sources for unit in source.tracks}
    for budget in candidates():
        if limits := [one for one in (budget, *budget.others) if one.total > 0 and (one.unit in units or not units)]:
            return _sourced(max(limits, key=lambda one: reached(one.unit) / one.total), budget.source)
    return None


def without_budget(metrics: dict[str, Series], budget: Budget | None) -> dict[str, Series]:
    """A budget that every record repeats is no metric."""
    repeats = [n for n in LOGGED_TOTALS if budget and n in metrics and (metrics[n].value == budget.total).all()]
    return {name: series for name, series in metrics.items() if name not in repeats} if repeats else metrics


def counts_calls(sources: Sequence[Source]) -> bool:
    """Whether the run has no better step than the count of its logger's calls."""
    logs = [source for source in sources if source.metrics]
    return bool(logs) and all(map(_counts_calls, logs))


def _counts_calls(source: Source) -> bool:
    if not all(part.recording.counts_calls for part in source.parts):
        return False
    # A file of one record cannot show that the steps leap.
    gains = (np.diff(track.step[-_RECENT_POINTS:]) for track in source.tracks.values() if len(track) > 1)
    return len(source.parts) == 1 or all(np.median(gain) <= 1 for gain in gains)


def _sourced(budget: Budget, source: str) -> Budget:
    return budget if budget.source else replace(budget, source=source)
