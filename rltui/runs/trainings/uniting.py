"""One run from those that `copies` found to be one training."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rltui.formats.base import Rank
from rltui.model import End, Interpretation, Record, Run, Series, Track
from rltui.model.run import gravest
from rltui.runs.assembly.assemble import joined_tails
from rltui.runs.assembly.joining import Twins
from rltui.runs.trainings.copies import Traits, agreed
from rltui.runs.trainings.resumes import APART, DECISION, decision

_OUTLIVED = 300.0  # seconds; a training's files all close sooner than this after its end
# What the first run that knows it says.
_KNOWN = ("phases", "title", "leading", "turn", "command", "program", "usage", "job", "launch", "unreachable")


def united(group: Sequence[Traits]) -> Run:
    """It has the name of the run that tells most, so a folder of evaluations or a console names no training."""
    most = max(len(one.run.metrics) for one in group)
    group = sorted(sorted(group, key=lambda one: one.run.key), key=lambda one: _standing(one, most), reverse=True)
    runs = [one.run for one in group]
    track = _track(runs)
    known: dict[str, Any] = {name: _first(runs, name) for name in _KNOWN}
    writers = [run.writer for run in runs if run.writer]
    return replace(
        runs[0],
        formats=tuple(dict.fromkeys(name for run in runs for name in run.formats)),
        metrics=_metrics(group),
        interpretation=_interpretation(runs, track),
        config={key: value for run in reversed(runs) for key, value in run.config.items()},
        track=track,
        end=_end(runs),
        active_at=max((run.active_at for run in runs if run.active_at and _is_witness(run, runs)), default=None),
        writer=min(writers, key=lambda one: (one.state == "exited", one.exit_code is None), default=None),
        loading=any(run.loading for run in runs),
        log=joined_tails(run.log for run in runs),
        warnings=tuple(dict.fromkeys(warning for run in runs for warning in run.warnings)),
        tags=tuple(dict.fromkeys(tag for run in runs for tag in run.tags)),
        note="; ".join(dict.fromkeys(run.note for run in runs if run.note)) or None,
        record=_record(runs),
        origins=tuple(origin for run in runs for origin in run.origins),
        media={name: stream for run in reversed(runs) for name, stream in run.media.items()},
        **known,
    )


def _standing(one: Traits, most: int) -> tuple[bool, bool, bool, int]:
    metrics = len(one.run.metrics)
    fair_share = not one.is_console and 2 * metrics >= most
    return fair_share, bool(metrics and one.run.config) and not one.is_console, bool(one.dates), metrics


def _first(runs: Sequence[Run], name: str) -> Any:
    return next(filter(None, (getattr(run, name) for run in runs)), getattr(runs[0], name))


def _is_witness(run: Run, runs: Sequence[Run]) -> bool:
    """A file with no clock is dated by its last write, which a copy renews. It counts only if it is ahead."""
    clocked = [other.track for other in runs if other.track and _has_clock(other.track)]
    track = run.track
    if not clocked or track is None:
        return not clocked
    return _has_clock(track) or all(other.unit == track.unit and other.reached < track.reached for other in clocked)


def _has_clock(track: Track) -> bool:
    return bool(np.isfinite(track.time[-1])) and not track.watched


def _track(runs: Sequence[Run]) -> Track | None:
    """In the unit of the budget, with a clock if any has one, and as far as any has got."""
    # A file of episodes may be that of the evaluations, whose steps are not the training's.
    direct = [run for run in runs if run.track and all(one.sort.rank != Rank.ECHO for one in run.origins)]
    counted = [(run.track, bool(run.total)) for run in direct or runs if run.track]
    if not counted:
        return None
    unit = max(counted, key=lambda one: one[1])[0].unit
    tracks = [track for track, _ in counted if track.unit == unit]
    best = max(tracks, key=lambda track: (_has_clock(track), track.reached))
    return replace(best, reached=max(track.reached for track in tracks))


def _interpretation(runs: Sequence[Run], track: Track | None) -> Interpretation:
    """That of the run which had the most to choose from, unless the user has chosen."""
    chooser = max(runs, key=lambda run: (run.interpretation.headline.basis == "user", len(run.metrics)))
    budgets = [run.interpretation.budget for run in runs if run.total and (not track or run.total_unit == track.unit)]
    budget = max(budgets, key=lambda one: one.value.rank if one.value else 0, default=chooser.interpretation.budget)
    return replace(chooser.interpretation, budget=budget)


def _metrics(group: Sequence[Traits]) -> dict[str, Series]:
    """Each from the most precise file that has a clock, with the history that only another has."""
    metrics: dict[str, Series] = {}
    for one in sorted(group, key=_precision, reverse=True):
        own = one.run.metrics
        twins = Twins({name: (series, own[name]) for name, series in metrics.items() if name in own}, lags=True)
        for name, series in own.items():
            if name not in metrics:
                metrics[name] = series
            elif agreed(metrics[name], series, rounded=True) is not None:
                metrics[name] = twins.completed(name)
    return metrics


def _precision(one: Traits) -> tuple[bool, bool, bool, int]:
    """Episodes that lie alone are known to be the training's. Those beside its evaluations may be theirs."""
    episodes_only = one.best.rank == Rank.ECHO and bool(one.running_means)
    return episodes_only, not one.is_console, bool(one.dates), one.best.rank


def _end(runs: Sequence[Run]) -> End | None:
    """Not that of a file which the training went on without."""

    def overtaken(run: Run, other: Run) -> bool:
        ours, theirs = run.track, other.track
        further = ours and theirs and ours.unit == theirs.unit and theirs.reached > ours.reached
        return bool(further) and (other.active_at or 0) > (run.active_at or 0) + _OUTLIVED

    return gravest(run.end for run in runs if not any(overtaken(run, other) for other in runs))


def _record(runs: Sequence[Run]) -> Record:
    """Hiding a second row of a training does not hide the training, and a join on any of its rows holds."""
    records = [run.record for run in reversed(runs)]
    values = {name: value for record in records for name, value in record.values.items() if name != "hidden"}
    if runs[0].hidden:
        values["hidden"] = True
    if word := next((word for run in runs if (word := decision(run)) not in (None, APART)), None):
        values[DECISION] = word
    tags = {tag: has for record in records for tag, has in record.tags.items()}
    events = tuple(event for record in records for event in record.events)
    unique = tuple(event for at, event in enumerate(events) if event not in events[:at])
    return Record(values, tags, unique, tuple(problem for record in records for problem in record.problems))
