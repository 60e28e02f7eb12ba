"""One run from several: `united` from copies that were written side by side, and `stitched` from resumes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np

from rltui.formats.base import Rank
from rltui.model import DATED, Checkpoint, Code, End, Interpretation, Record, Run, RunPiece, Series, Track
from rltui.model.media import joined_media
from rltui.model.recording import LOG_LINES
from rltui.model.run import gravest
from rltui.runs.assembly.assemble import OUTLIVED, joined_tails
from rltui.runs.assembly.joining import Joiner, Twins
from rltui.runs.trainings.copies import agreed
from rltui.runs.trainings.resumes import APART, DECISION, decision
from rltui.runs.trainings.traits import Traits

# What the first run that knows it says.
_KNOWN = ("phases", "title", "leading", "turn", "command", "program", "usage", "job", "launch", "unreachable")


def united(group: Sequence[Traits]) -> Run:
    """It has the name of the run that tells most, so a folder of evaluations or a console names no training."""
    group = [_as_evaluations(one) if any(map(one.evaluates, group)) else one for one in group]
    most = max(len(one.run.metrics) for one in group)
    group = sorted(sorted(group, key=lambda one: one.run.key), key=lambda one: _standing(one, most), reverse=True)
    runs = [one.run for one in group]
    track = _track(runs)
    known: dict[str, Any] = {name: _first(runs, name) for name in _KNOWN}
    writers = [run.writer for run in runs if run.writer]
    return replace(
        _pooled(runs, runs),
        metrics=_metrics(group),
        interpretation=_interpretation(runs, track),
        track=track,
        end=_end(runs),
        active_at=max((run.active_at for run in runs if run.active_at and _is_witness(run, runs)), default=None),
        writer=min(writers, key=lambda one: (one.state == "exited", one.exit_code is None), default=None),
        loading=any(run.loading for run in runs),
        log=joined_tails(run.log for run in runs),
        warnings=tuple(dict.fromkeys(warning for run in runs for warning in run.warnings)),
        note="; ".join(dict.fromkeys(run.note for run in runs if run.note)) or None,
        record=_record(runs),
        media={name: stream for run in reversed(runs) for name, stream in run.media.items()},
        checkpoints=_checkpoints(runs, _interpretation(runs, track), resumed=False),
        **known,
    )


def _as_evaluations(one: Traits) -> Traits:
    """Its metrics get names of their own, and it no longer has a headline or a progress to offer."""
    metrics = {f"eval/{name}": series for name, series in one.run.metrics.items()}
    return Traits(replace(one.run, metrics=metrics, interpretation=Interpretation(), track=None))


def _pooled(ranked: Sequence[Run], runs: Sequence[Run]) -> Run:
    """The first of `ranked`, with the formats, config, tags and logs of all. `runs` are these in the order shown."""
    return replace(
        ranked[0],
        formats=tuple(dict.fromkeys(name for run in ranked for name in run.formats)),
        config={key: value for run in reversed(ranked) for key, value in run.config.items()},
        tags=tuple(dict.fromkeys(tag for run in runs for tag in run.tags)),
        code=_code([run.code for run in ranked if run.code]),
        origins=tuple(origin for run in runs for origin in run.origins),
        sweep=_first(ranked, "sweep"),
    )


def _code(codes: Sequence[Code]) -> Code | None:
    """What was seen of a process comes before what a tracker saved, and texts before a bare commit."""
    return max(codes, key=lambda code: (code.source == "process", bool(code.files)), default=None)


def _checkpoints(runs: Sequence[Run], chosen: Interpretation, resumed: bool) -> tuple[Checkpoint, ...]:
    """One has no place on the curve if its steps are of another unit, or a later piece went back behind it."""
    found = []
    for at, run in enumerate(runs):
        later = [one.metrics[one.primary].step[0] for one in runs[at + 1 :] if resumed and one.primary]
        end = min(later, default=np.inf) if run.interpretation.unit.value == chosen.unit.value else -np.inf
        found += [one if (one.step or 0) <= end else replace(one, step=None) for one in run.checkpoints]
    return Checkpoint.ordered(found)


def _standing(one: Traits, most: int) -> tuple[bool, bool, bool, int]:
    metrics = len(one.run.metrics)
    fair_share = not one.is_console and bool(one.run.primary) and 2 * metrics >= most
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
    chooser = max(
        runs, key=lambda run: (run.interpretation.headline.basis == "user", bool(run.primary), len(run.metrics))
    )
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
        return bool(further) and (other.active_at or 0) > (run.active_at or 0) + OUTLIVED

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


def stitched(pieces: list[RunPiece], joiners: Mapping[str, Joiner]) -> Run:
    """It has the name of the first piece, so that it stays itself as it is resumed, and the state of the last."""
    runs = [piece.run for piece in pieces]
    first = runs[0]
    track = _joined_track([run.track for run in runs if run.track])
    by_name: defaultdict[str, list[Series]] = defaultdict(list)
    for run in runs:
        for name, series in run.metrics.items():
            by_name[name].append(series)
    return replace(
        _pooled(runs[::-1], runs),
        name=first.name,
        path=first.path,
        key=first.key,
        metrics={name: _joined_series(series, joiners[name]) for name, series in by_name.items()},
        interpretation=_of_pieces(runs, track),
        track=track,
        phases=tuple(phase for run in runs for phase in run.phases),
        log=tuple(line for run in runs for line in run.log)[-LOG_LINES:],
        warnings=tuple(dict.fromkeys(f"{run.name}: {warning}" for run in runs for warning in run.warnings)),
        title=_first(runs, "title"),
        code=next((run.code for run in reversed(runs) if run.code), None),
        mixed=any(run.mixed for run in runs),
        pieces=tuple(pieces),
        checkpoints=_checkpoints(runs, _of_pieces(runs, track), resumed=True),
        media=joined_media([run.media for run in runs]),
    )


def _joined_series(series: list[Series], joiner: Joiner) -> Series:
    alike = [("", one) for one in series if one.unit == series[-1].unit]
    return joiner.joined(alike) if len(alike) > 1 else series[-1]


def _joined_track(tracks: list[Track]) -> Track | None:
    """Times of another kind than the last piece's, such as seconds beside dates, are left out."""
    if not tracks:
        return None
    last = tracks[-1]
    tracks = [track for track in tracks if track.unit == last.unit]
    kinds = [(track.watched, bool(np.fmax.reduce(track.time[-50:]) >= DATED)) for track in tracks]
    times = (
        track.time if kind == kinds[-1] and (track is last or not last.watched) else np.full(len(track.time), np.nan)
        for track, kind in zip(tracks, kinds, strict=True)
    )
    offsets = accumulate((len(track.done) for track in tracks[:-1]), initial=0)
    starts = [offset + at for offset, track in zip(offsets, tracks, strict=True) for at in (0, *track.launches)]
    done = np.concatenate([track.done for track in tracks])
    return replace(last, done=done, time=np.concatenate(list(times)), launches=tuple(starts[1:]))


def _of_pieces(pieces: Sequence[Run], track: Track | None) -> Interpretation:
    """For a training that was resumed. Each choice is that of the latest piece which could make it."""
    last = pieces[-1]
    leader = next((run for run in reversed(pieces) if run.primary), last)
    budgeted = (run for run in reversed(pieces) if run.total and (not track or run.total_unit == track.unit))
    funded = next(budgeted, last)
    # A budget that was used up before a later piece began is not that piece's.
    if last.track and funded.total and funded.total <= last.track.done[0]:
        funded = last
    return replace(leader.interpretation, budget=funded.interpretation.budget)
