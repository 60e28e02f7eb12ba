"""A run is one training: the pieces of one are joined, and a file that two wrote at once is marked."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from rltui.formats.base import Join
from rltui.model import DATED, Floats, Run, RunPiece, Series, Track
from rltui.model.media import joined_media
from rltui.model.recording import LOG_LINES
from rltui.runs.joining import Joiner
from rltui.runs.resumes import APART, Chain, Outline, chains, decision
from rltui.userdata import RecordReader

MIXED = "two trainings seem to have written to this log at once; it is kept out of rankings"
_FEWEST = 8  # points
_REGROWTH = 1 / 16  # of a series; one whose steps do not simply rise is studied again when it has grown by this
_DISORDER = 32  # points by which the workers of one training, which share a count, may log out of order
_TURNS = 2  # one can be a launch from scratch that was given up for a resume
_TWICE, _STRETCH = 0.4, 4  # the share of the points that go over old steps, and how many of them come in a row
_APART = 3.0  # times their own noise, for two curves to be distinct

_SETTLED = 16  # points; after these, more of them do not change which run a piece carries on


def is_mixed(run: Run) -> bool:
    series = run.metrics.get(run.primary or "")
    if series is None or len(series) < _FEWEST:
        return False
    # SB3 prints one table for each step and has no ranks, so there a step that comes twice is proof enough.
    single_writer = run.formats == ("sb3",) and series.unit == "steps"
    size, rises, mixed = series.memo.get("mixed", (1, True, False))
    if rises and size < len(series):
        rises = bool((series.step[size:] > series.step[size - 1 : -1]).all())
    elif len(series) < size * (1 + _REGROWTH):
        return bool(mixed)
    with np.errstate(all="ignore"):
        mixed = not rises and (_take_turns(series.step) or _keep_pace(series, single_writer))
    series.memo["mixed"] = len(series), rises, mixed
    return mixed


def _take_turns(step: Floats) -> bool:
    """Whether the steps keep falling to a slower count that also rises, and leaping back to where the faster was."""
    gain, peak = np.diff(step), np.maximum.accumulate(step)[:-1]
    if not (gain > 0).any():
        return False
    spacing = np.quantile(gain[gain > 0], 0.25)
    # Trainings that log at the same steps show themselves by repeating them; others only by being far apart.
    repeats = len(np.unique(step)) < 0.75 * len(step)
    leap = 1.5 * spacing if repeats else _DISORDER * np.median(np.abs(gain))
    back = (step[1:] > peak) & (step[:-1] < peak) & (gain > leap)
    landings = step[1:][(gain < 0) & (step[:-1] == peak)]
    rising = np.count_nonzero(np.diff(landings) > 0)
    # At one pace each catches the other up, so there is no leap; but no resume does nearly all its steps twice.
    again = np.count_nonzero(step[1:] <= peak)
    abreast = len(landings) > _TURNS and again >= max(_TWICE * len(step), _STRETCH * len(landings))
    return bool((abreast or np.count_nonzero(back) >= _TURNS) and rising >= max(1, 0.75 * (len(landings) - 1)))


def _keep_pace(series: Series, single_writer: bool) -> bool:
    """Whether most steps come twice in a row, with the values of two different curves."""
    twice = np.flatnonzero(series.step[1:] == series.step[:-1])
    if len(twice) < len(series) / 4 or (np.diff(twice) == 1).any():
        return False
    pairs = np.sort([series.value[twice], series.value[twice + 1]], axis=0)
    distance, noise = np.median(pairs[1] - pairs[0]), np.median(np.abs(np.diff(pairs)))
    return bool(distance > (0 if single_writer else _APART * noise))


class _Judged(NamedTuple):
    given: Run
    shown: Run  # flagged, if two trainings are mixed in it
    outline: Outline | None
    shape: object  # all of it that decides what it is joined to


class Trainings:
    """A run that has not changed stays the same object, and so does a training whose pieces have not."""

    def __init__(self) -> None:
        self._shapes: list[object] = []
        self._ended: list[float | None] = []
        self._chains: list[Chain] = []
        self._stitchers: dict[str, _Stitcher] = {}
        self._judged: dict[str, _Judged] = {}
        self._records = RecordReader()

    def of(self, runs: Sequence[Run]) -> list[Run]:
        known = self._judged
        self._judged = {
            run.key: old if (old := known.get(run.key)) and old.given is run else _judge(run) for run in runs
        }
        shown = {key: judged.shown for key, judged in self._judged.items()}
        shapes = [judged.shape for judged in self._judged.values()]
        if shapes != self._shapes or self._last_writes(shown) != self._ended:
            outlines = {key: judged.outline for key, judged in self._judged.items() if judged.outline}
            self._shapes, self._chains = shapes, chains(list(shown.values()), outlines)
            self._ended = self._last_writes(shown)
        self._stitchers = {chain[0][0]: self._stitchers.get(chain[0][0]) or _Stitcher() for chain in self._chains}
        joined = [
            self._stitchers[chain[0][0]].run([RunPiece(shown.pop(key), why) for key, why in chain])
            for chain in self._chains
        ]
        if joined:
            self._records.refresh()
        return [*shown.values(), *self._records.apply(joined)]

    def _last_writes(self, runs: Mapping[str, Run]) -> list[float | None]:
        """Of the pieces that have a later one. One that writes again shows that it was no piece."""
        return [runs[key].active_at for chain in self._chains for key, _ in chain[:-1]]


def _judge(run: Run) -> _Judged:
    word, track = decision(run), run.track
    mixed = word in (None, APART) and is_mixed(run)
    start = track and (track.unit, track.done[0], min(len(track.done), _SETTLED))
    alive = run.writer and run.writer.state != "exited"
    shape = run.key, run.primary, start, run.config, run.end, alive, word, run.loading
    shown = replace(run, mixed=True, warnings=(MIXED, *run.warnings)) if mixed else run
    return _Judged(run, shown, Outline(run, track) if track else None, shape)


class _Stitcher:
    """One run from the pieces of one training. Its metrics grow in place as the last piece does."""

    def __init__(self) -> None:
        self._joiners: defaultdict[str, Joiner] = defaultdict(lambda: Joiner(Join.SEQUENCE))
        self._run: Run | None = None

    def run(self, pieces: list[RunPiece]) -> Run:
        """It has the name of the first piece, so that it stays itself as it is resumed, and the state of the last."""
        if self._run is not None and list(self._run.pieces) == pieces:
            return self._run
        runs = [piece.run for piece in pieces]
        first, last = runs[0], runs[-1]
        leader = next((run for run in reversed(runs) if run.primary), last)
        track = self._track([run.track for run in runs if run.track])
        budgeted = (run for run in reversed(runs) if run.total and (not track or run.total_unit == track.unit))
        funded = next(budgeted, last)
        # A budget that was used up before a later piece began is not that piece's.
        if funded is not last and last.track and funded.total and funded.total <= last.track.done[0]:
            funded = last
        by_name: defaultdict[str, list[Series]] = defaultdict(list)
        for run in runs:
            for name, series in run.metrics.items():
                by_name[name].append(series)
        self._run = replace(
            last,
            name=first.name,
            path=first.path,
            key=first.key,
            formats=tuple(dict.fromkeys(name for run in reversed(runs) for name in run.formats)),
            metrics={name: self._joined(name, series) for name, series in by_name.items()},
            primary=leader.primary,
            lower_is_better=leader.lower_is_better,
            config={key: value for run in runs for key, value in run.config.items()},
            track=track,
            total=funded.total,
            total_unit=track.unit if track else funded.total_unit,
            total_source=funded.total_source,
            phases=tuple(phase for run in runs for phase in run.phases),
            log=tuple(line for run in runs for line in run.log)[-LOG_LINES:],
            warnings=tuple(dict.fromkeys(f"{run.name}: {warning}" for run in runs for warning in run.warnings)),
            title=next((run.title for run in runs if run.title), None),
            tags=tuple(dict.fromkeys(tag for run in runs for tag in run.tags)),
            origins=tuple(origin for run in runs for origin in run.origins),
            mixed=any(run.mixed for run in runs),
            pieces=tuple(pieces),
            media=joined_media([run.media for run in runs]),
        )
        return self._run

    def _joined(self, name: str, series: list[Series]) -> Series:
        alike = [("", one) for one in series if one.unit == series[-1].unit]
        return self._joiners[name].joined(alike) if len(alike) > 1 else series[-1]

    def _track(self, tracks: list[Track]) -> Track | None:
        """Times of another kind than the last piece's, such as seconds beside dates, are left out."""
        if not tracks:
            return None
        last = tracks[-1]
        tracks = [track for track in tracks if track.unit == last.unit]
        kinds = [(track.watched, bool(np.fmax.reduce(track.time[-50:]) >= DATED)) for track in tracks]
        times = (
            track.time
            if kind == kinds[-1] and (track is last or not last.watched)
            else np.full(len(track.time), np.nan)
            for track, kind in zip(tracks, kinds, strict=True)
        )
        offsets = accumulate((len(track.done) for track in tracks[:-1]), initial=0)
        starts = [offset + at for offset, track in zip(offsets, tracks, strict=True) for at in (0, *track.launches)]
        done = np.concatenate([track.done for track in tracks])
        return replace(last, done=done, time=np.concatenate(list(times)), launches=tuple(starts[1:]))
