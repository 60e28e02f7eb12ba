"""What a run's numbers mean: its kind, its headline, which way is better, what its steps count, and its budget."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from rltui.formats.base import Format, Rank
from rltui.formats.grammars.rows import RECORDS, squash
from rltui.formats.headline import matching
from rltui.formats.schema.steps import is_users
from rltui.formats.schema.writer import head_start
from rltui.frameworks import Counting
from rltui.frameworks.catalogue import (
    LOGGED_TOTALS,
    Recognised,
    framework_budgets,
    headline_of,
    recognise,
    usual_budgets,
)
from rltui.frameworks.entry import names_of
from rltui.memo import Memo
from rltui.model import Budget, BudgetRank, Config, Interpretation, Series, Trial
from rltui.model.choice import Basis, Choice, Kind, Overrides
from rltui.runs.assembly.kinds import kind_of_run
from rltui.runs.assembly.merge import Source, metrics_of, track_of
from rltui.runs.assembly.named_step import counted_by, redefined
from rltui.runs.grouping import Part
from rltui.runs.snapshot import Options
from rltui.vocabulary import NAMES_CACHED, best_by_name, is_cost
from rltui.vocabulary.merit import Merit, merit_of

_BARE_NAMES = ("", "step", "globalstep")
_RECENT_POINTS = 64  # enough to tell their usual spacing


class Evidence(NamedTuple):
    """What a run's files say, with its steps in the units that they count."""

    parts: Sequence[Part]
    config: Config
    recognised: Sequence[Recognised]
    sources: Sequence[Source]
    metrics: dict[str, Series]

    @property
    def formats(self) -> list[Format]:
        """Those that supply metrics, best first."""
        supplying = {source.format.name: source.format for source in self.sources if source.metrics}
        return list(supplying.values()) or [next(part.format for part in self.parts if part.is_log)]


class Interpreter:
    """Of one run."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._relabelled = Memo[Series]()

    def interpret(
        self, parts: Sequence[Part], sources: Sequence[Source], config: Config, overrides: Overrides
    ) -> tuple[Interpretation, Evidence]:
        """For each choice the user's word on the run comes first, then the settings, the files, and the names."""
        self._relabelled.next_round()
        writers = tuple(part.recording.writer for part in parts if part.is_log and part.recording.writer)
        recognised = recognise(tuple(name for source in sources for name in source.metrics), tuple(config), writers)
        if counting := next((found.framework.step for found in recognised if found.framework.step), None):
            sources = [self._recounted(source, counting, config) for source in sources]
        as_logged, sources = sources, counted_by(overrides.step, sources, self._relabelled)
        outdated = redefined(as_logged, sources)
        evidence = Evidence(parts, config, recognised, sources, metrics_of(sources))

        headline = self._headline(evidence, overrides)
        unit = _unit(evidence, headline.value, overrides)
        if overrides.unit:
            sources = [self._renamed(source, unit.value, overrides.unit) for source in sources]
            evidence = evidence._replace(sources=sources, metrics=metrics_of(sources))
            unit = Choice(overrides.unit, _said(overrides, "unit"), "user")
        no_budget = replace(Interpretation().budget, reason=f"no log, config or argument gives one in {unit.value}")
        if overrides.kind:
            kind = Choice(overrides.kind, _said(overrides, "kind"), "user")
        else:
            kind = kind_of_run(parts, config, evidence.metrics, headline.value)
        direction = self._direction(headline.value, overrides, parts[0].recording.trial)
        chosen = Interpretation(headline, direction, unit, no_budget, kind)

        if self._options.total:
            chosen = chosen.offered(Budget(self._options.total, unit.value, source="--total", rank=BudgetRank.OPTION))
        if stated := _budget_in_files(evidence, unit.value, kind.value, outdated):
            chosen = chosen.offered(stated)
        evidence = evidence._replace(metrics=_without_budget(evidence.metrics, chosen.budget.value))
        if overrides.total:
            counted_in = stated.unit if stated else unit.value
            source = overrides.source("total")
            chosen = chosen.offered(Budget(overrides.total, counted_in, source=source, rank=BudgetRank.USER))
        return chosen, evidence

    def _headline(self, evidence: Evidence, overrides: Overrides) -> Choice[str | None]:
        metrics = evidence.metrics
        if overrides.headline and (name := next(matching([overrides.headline], metrics), None)):
            return Choice(name, _said(overrides, "headline"), "user")
        if name := next(matching(self._options.headlines, metrics), None):
            return Choice(name, "`headline` in your settings names it", "user")
        for format in sorted(evidence.formats, key=lambda format: format.generic):
            if name := format.headline(metrics):
                return Choice(name, f"the format {format.name} names it", "stated")
        if stated := headline_of(metrics, evidence.recognised):
            return stated
        name, reason = best_by_name(metrics)
        return Choice(name, reason, "inferred" if name and merit_of(name) < Merit.UNKNOWN else "guess")

    def _direction(self, headline: str | None, overrides: Overrides, trial: Trial | None) -> Choice[bool]:
        if headline is None:
            return Interpretation().lower_is_better
        meant = not overrides.headline or any(matching([overrides.headline], [headline]))
        if overrides.lower_is_better is not None and meant:
            return Choice(overrides.lower_is_better, _said(overrides, "lower_is_better"), "user")
        for glob, lower in self._options.lower_is_better.items():
            if any(matching([glob], [headline])):
                return Choice(lower, "`lower_is_better` in your settings says so", "user")
        if trial and headline in trial.lower_is_better:
            return Choice(trial.lower_is_better[headline], "its study says so", "stated")
        if is_cost(headline):
            return Choice(True, "it is a loss or a cost by name", "inferred")
        if merit_of(headline) < Merit.LOSS:
            return Choice(False, "it is a reward or a score by name", "inferred")
        return Choice(False, "its name does not say that lower is better", "guess")

    def _recounted(self, source: Source, counting: Counting, config: Config) -> Source:
        """With its steps read as its framework counts them."""
        counting = (counting.instead and counting.instead(config, source.metrics)) or counting
        if (counting.unit != "steps" or counting.others or counting.from_zero) and _is_bare(source):
            source = self._with_units(_without_stride(source, counting), counting)
        return _with_counters(source, counting)

    def _with_units(self, source: Source, counting: Counting) -> Source:
        others = tuple(counting.others.items())
        metrics = {
            name: self._relabel(series, "steps", _other_unit(name, others) or counting.unit)
            for name, series in source.metrics.items()
        }
        tracks = dict(source.tracks)
        track = tracks.pop("steps", None)
        if any(_other_unit(name, others) for name in metrics):  # the container's own track has those steps in it too
            main = (series for series in metrics.values() if series.unit == counting.unit)
            track = max(main, key=lambda series: (series.step[-1], len(series)), default=None)
        if track:
            done = track.step + head_start(counting.unit, track.step[0], stated=counting.from_zero)
            tracks = {counting.unit: Series(done, track.time, done, counting.unit), **tracks}
        return source._replace(metrics=metrics, tracks=tracks)

    def _renamed(self, source: Source, old: str, new: str) -> Source:
        metrics = {name: self._relabel(series, old, new) for name, series in source.metrics.items()}
        tracks = dict(source.tracks)
        if old in tracks:
            tracks[new] = self._relabel(tracks.pop(old), old, new)
        return source._replace(metrics=metrics, tracks=tracks)

    def _relabel(self, series: Series, old: str, new: str) -> Series:
        if series.unit != old or old == new:
            return series
        return self._relabelled.get((series, new), None, partial(replace, series, unit=new))


def _said(overrides: Overrides, name: str) -> str:
    return f"{overrides.source(name)} says"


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


def _is_bare(source: Source) -> bool:
    """Whether its steps are just the number that the framework handed to a logger."""
    recording = source.parts[0].recording
    if recording.schema and recording.schema.step.basis == "user":
        return False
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


def _unit(evidence: Evidence, headline: str | None, overrides: Overrides) -> Choice[str]:
    """That of the headline, if the run's progress is counted in it."""
    units = [unit for source in evidence.sources for unit in source.tracks]
    unit = evidence.metrics[headline].unit if headline else "steps"
    if not units:
        return replace(Interpretation().unit, value=unit)
    if unit not in units:
        unit = units[0]
    having = (source for source in evidence.sources if unit in source.tracks)
    source = min(having, key=lambda source: headline not in source.metrics)
    part, recording = source.parts[0], source.parts[0].recording
    if is_users(recording.steps_from, overrides.step) or (recording.schema and recording.schema.step.basis == "user"):
        return Choice(unit, f"{recording.steps_from} in {part.name}, as {_said(overrides, 'step')}", "user")
    return Choice(unit, *_why_this_step(source, unit, evidence.recognised))


def _why_this_step(source: Source, unit: str, recognised: Sequence[Recognised]) -> tuple[str, Basis]:
    part = source.parts[0]
    name, schema = part.recording.steps_from, part.recording.schema
    if unit == RECORDS:
        return f"{part.name} has no rising step, so its records are numbered", "guess"
    if not source.format.generic:
        return f"{part.name} counts {unit}" + (f" in {name}" if name else ""), "stated"
    place = f"{name} in {part.name}" if name else f"each point's step in {part.name}"
    entry = next((found.framework for found in recognised if found.framework.step), None)
    if entry and entry.step and _is_bare(source):
        return f"{place}; {entry.name} counts {unit}" + (" from 0" if entry.step.from_zero else ""), "stated"
    if part.recording.counts_calls:
        return f"{place}, which may only count the calls of the logger", "guess"
    if _is_bare(source):
        return place, "stated"
    if schema:
        return f"{place}, {schema.step.reason}", schema.step.basis
    return f"{place}, the best-known counter that rises", "inferred"


def _budget_in_files(evidence: Evidence, unit: str, kind: Kind, outdated: set[str]) -> Budget | None:
    """The first budget in a unit that the run counts in. `unit` is that of its headline."""
    parts, config, recognised, sources, metrics = evidence

    def reached(unit: str) -> float:
        track = track_of(sources, unit)
        return track.reached if track else 0.0

    def of_writer() -> Iterator[Budget]:
        stated = [_sourced(p.recording.budget, f"log: {p.name}") for p in reversed(parts) if p.recording.budget]
        yield from (budget for budget in stated if not budget.fallback)
        yield from framework_budgets(config, metrics, recognised)
        yield from stated

    def candidates() -> Iterator[Budget]:
        yield from (budget for budget in of_writer() if budget.unit not in outdated)
        # Steps overshoot by a rollout. Any other count that is far past its budget shows that the name meant another.
        least = 0 if unit == "steps" else reached(unit) / 2
        if kind == "training" and not counts_calls(sources):
            yield from (b for b in usual_budgets(config, metrics, recognised) if b.unit == unit and b.total > least)

    units = {unit for source in sources for unit in source.tracks}
    for budget in candidates():
        if limits := [one for one in (budget, *budget.others) if one.total > 0 and (one.unit in units or not units)]:
            return _sourced(max(limits, key=lambda one: reached(one.unit) / one.total), budget.source)
    return None


def _without_budget(metrics: dict[str, Series], budget: Budget | None) -> dict[str, Series]:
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
