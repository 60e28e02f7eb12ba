"""A run, from what its files have said."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from rltui.formats.base import Format, Rank, Role
from rltui.formats.headline import matching
from rltui.frameworks.catalogue import Recognised, recognise
from rltui.frameworks.headline import headline_of, leading_of
from rltui.model import Budget, Column, Config, Run, Series, Track, Value, limits
from rltui.sources.budgets import budget_of_run, counts_calls, without_budget
from rltui.sources.counting import Recounter, why_this_step
from rltui.sources.life import active_at, end_of
from rltui.sources.merge import Merger, Part, Source, metrics_of, track_of
from rltui.sources.snapshot import Options
from rltui.sources.tails import joined_tails
from rltui.vocabulary import is_cost


class Assembler:
    """Keeps what outlasts one snapshot of a run: joined series, and the times at which a clockless log grew."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._merger = Merger()
        self._recounter = Recounter()
        self._watched: Column | None = None

    def run(self, blank: Run, parts: Sequence[Part]) -> Run:
        """`blank` with all that the files say."""
        logs = [part for part in parts if part.claim.role in (Role.MEMBER, Role.SOLO)]
        sources = self._merger.sources(logs)
        config = _config(parts)
        writers = tuple(filter(None, (part.recording.writer for part in logs)))
        recognised = recognise(tuple(name for source in sources for name in source.metrics), tuple(config), writers)
        sources = self._recounter.recounted(sources, recognised, config)
        metrics = metrics_of(sources)
        formats = list({s.format.name: s.format for s in sources if s.metrics}.values()) or [logs[0].format]
        primary, why_headline = self._headline(formats, metrics, recognised)
        unit = _main_unit(sources, metrics[primary].unit if primary else "steps")
        budget = budget_of_run(parts, sources, config, metrics, recognised, unit)
        if budget is None and self._options.total:
            budget = Budget(self._options.total, unit, source="--total")
        metrics = without_budget(metrics, budget)
        track = track_of(sources, budget.unit if budget else unit)
        warnings = [*blank.warnings, *(line for part in parts for line in _warnings(part))]
        warnings += _console_warnings(sources, primary, recognised)
        if len(metrics) >= limits.METRICS and len(sources) > 1:
            warnings.append(f"more than the limit of {limits.METRICS:,} metrics; the rest are left out")
        told = sorted((part for part in parts if part.recording.log), key=lambda part: part.name.endswith(".err"))
        return replace(
            blank,
            formats=tuple(format.name for format in formats),
            metrics=metrics,
            primary=primary,
            lower_is_better=primary is not None and self._lower_is_better(primary),
            config=config,
            track=self._with_clock(track, logs),
            total=budget.total if budget else None,
            total_unit=budget.unit if budget else unit,
            total_source=budget.source if budget else None,
            counts_calls=counts_calls(sources) and not any(found.framework.step for found in recognised),
            leading=leading_of(metrics, recognised),
            reasons={"headline": why_headline, "step": why_this_step(sources, primary, unit, recognised)},
            end=end_of(parts, sources),
            phases=next((tuple(part.recording.phases) for part in logs if part.recording.phases), ()),
            active_at=active_at(logs),
            slack=min((_slack(source.parts[-1]) for source in sources if source.metrics), default=_slack(logs[0])),
            log=joined_tails(part.recording.log for part in told[-2:]),
            warnings=tuple(warnings),
            title=next((part.recording.title for part in reversed(parts) if part.recording.title), None),
            tags=tuple(dict.fromkeys(tag for part in parts for tag in part.recording.tags)),
        )

    def _headline(
        self, formats: Sequence[Format], metrics: Mapping[str, Series], recognised: Sequence[Recognised]
    ) -> tuple[str | None, str]:
        if chosen := next(matching(self._options.headlines, metrics), None):
            return chosen, "`headline` in your settings names it"
        for format in sorted(formats, key=lambda format: format.generic):
            if chosen := format.headline(metrics):
                return chosen, f"the format {format.name} names it"
        return headline_of(metrics, recognised)

    def _lower_is_better(self, name: str) -> bool:
        rules = self._options.lower_is_better.items()
        return next((lower for glob, lower in rules if any(matching([glob], [name]))), is_cost(name))

    def _with_clock(self, track: Track | None, logs: Sequence[Part]) -> Track | None:
        """A log with no clock is timed by when it was seen to grow."""
        seen = max((part.grew_at for part in logs if part.grew_at), default=None)
        if track is None or seen is None or np.isfinite(track.time[-50:]).any():
            return track
        if self._watched is None or self._watched.unit != track.unit:
            self._watched = Column(track.unit)
        known = self._watched.series()
        if not len(known) or (known.step[-1] != track.reached and seen > known.time[-1]):
            done = np.array([track.reached])
            self._watched.extend(done, np.array([seen]), done)
            known = self._watched.series()
        return replace(track, done=known.step, time=known.time, watched=True) if len(known) > 1 else track


def _slack(part: Part) -> float:
    return max(part.claim.slack, part.recording.slack)


def _config(parts: Sequence[Part]) -> Config:
    """A later file's value wins. One that only repeats a setting under another section's name is left out."""
    configs = [part.recording.config for part in parts if part.recording.config]
    if len(configs) < 2:
        return configs[0] if configs else {}
    merged: dict[str, Value] = {}
    for config in configs:
        known = {(key.rpartition("/")[2], repr(value)) for key, value in merged.items()}
        parents = {key.rpartition("/")[2] for key in merged if isinstance(merged[key], list | dict)}
        merged.update(
            (key, value)
            for key, value in config.items()
            if key.count("/") > 1 or ((leaf := key.rpartition("/")[2]), repr(value)) not in known or leaf in parents
        )
    return merged


def _main_unit(sources: Sequence[Source], headline_unit: str) -> str:
    units = [unit for source in sources for unit in source.tracks]
    return headline_unit if headline_unit in units or not units else units[0]


def _console_warnings(sources: Sequence[Source], primary: str | None, recognised: Sequence[Recognised]) -> list[str]:
    best = next((source for source in sources if primary in source.metrics), None)
    if best is None or best.claim.rank is not Rank.CONSOLE:
        return []
    return [f"{best.parts[0].name}: {text}" for found in recognised if (text := found.framework.console_warning)]


def _warnings(part: Part) -> Iterator[str]:
    recording = part.recording
    for warning in recording.warnings:
        yield f"{part.name}{' ' if warning.startswith(('line ', 'byte ')) else ': '}{warning}"
    if (more := recording.warning_count - len(recording.warnings)) > 0:
        yield f"{part.name}: {more:,} more warnings"
