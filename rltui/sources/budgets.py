"""Which of the budgets that a run's files state counts, and the progress against it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from rltui.frameworks.budget import LOGGED_TOTALS, framework_budgets, usual_budgets
from rltui.frameworks.catalogue import Recognised
from rltui.model import Budget, Config, Series
from rltui.sources.merge import Part, Source, track_of

_RECENT_POINTS = 64  # enough to tell their usual spacing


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
        for format in {part.format.name: part.format for part in parts}.values() if config else ():
            if budget := format.budget(config):
                yield _sourced(budget, f"config, as the format {format.name} reads it")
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
