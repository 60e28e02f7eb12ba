"""A run is one training: its copies are merged, its pieces joined, and a file that two wrote at once is marked."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from rltui.formats.base import Join
from rltui.frameworks.catalogue import SINGLE_WRITER_FORMATS
from rltui.memo import Memo
from rltui.model import DATED, Floats, Run, RunPiece, Series, Track
from rltui.model.media import joined_media
from rltui.model.recording import LOG_LINES
from rltui.model.series import SeriesMemo
from rltui.runs.assembly.interpretation import of_pieces
from rltui.runs.assembly.joining import Joiner
from rltui.runs.trainings.copies import Copies, Traits
from rltui.runs.trainings.resumes import APART, Chain, Outline, chains, decision
from rltui.runs.trainings.uniting import united
from rltui.threads import failure
from rltui.userdata.records import RecordReader

MIXED = "two trainings seem to have written to this log at once; it is kept out of rankings"
_FEWEST = 8  # points
_REGROWTH = 1 / 16  # of a series; one whose steps do not simply rise is studied again when it has grown by this
_DISORDER = 32  # points by which the workers of one training, which share a count, may log out of order
_TURNS = 2  # one can be a launch from scratch that was given up for a resume
_TWICE, _STRETCH = 0.4, 4  # the share of the points that go over old steps, and how many of them come in a row
_NEXT = 3.0  # usual spacings within which a training's next point comes
_APART = 3.0  # times their own noise, for two curves to be distinct

_SETTLED = 16  # points; after these, more of them do not change which run a piece carries on

_MIXED = SeriesMemo[tuple[int, bool, bool]]()  # the length when last studied, whether its steps only rise, the answer


def is_mixed(run: Run) -> bool:
    series = run.metrics.get(run.primary or "")
    if series is None or len(series) < _FEWEST or run.kind == "evaluation":
        return False
    single_writer = len(run.formats) == 1 and run.formats[0] in SINGLE_WRITER_FORMATS and series.unit == "steps"

    def extend(known: tuple[int, bool, bool], start: int) -> tuple[int, bool, bool]:
        studied, rises, _ = known
        if rises:
            rises = bool((np.diff(series.step[max(start - 1, 0) :]) > 0).all())
        elif len(series) < studied * (1 + _REGROWTH):
            return known
        return len(series), rises, not rises and (_take_turns(series.step) or _keep_pace(series, single_writer))

    with np.errstate(all="ignore"):
        return _MIXED.extended(series, single_writer, (0, True, False), extend)[2]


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
    # At one pace each catches the other up, so there is no leap; but nearly all the steps come twice.
    again = int(np.count_nonzero(step[1:] <= peak))
    abreast = len(landings) > _TURNS and again >= max(_TWICE * len(step), _STRETCH * len(landings))
    abreast = abreast and _go_on_where_they_left(step, float(np.median(gain[gain > 0])))
    return bool((abreast or np.count_nonzero(back) >= _TURNS) and rising >= max(1, 0.75 * (len(landings) - 1)))


def _go_on_where_they_left(step: Floats, spacing: float) -> bool:
    """Whether each jump lands just after where the one before it left off. A resume lands on its checkpoint instead."""
    gain = np.diff(step)
    jumps = np.flatnonzero((gain < 0) | (gain > _NEXT * spacing))
    return bool(np.median(np.abs(step[jumps[1:] + 1] - step[jumps[:-1]])) <= _NEXT * spacing)


def _keep_pace(series: Series, single_writer: bool) -> bool:
    """Whether most steps come twice in a row, with the values of two different curves."""
    twice = np.flatnonzero(series.step[1:] == series.step[:-1])
    if len(twice) < len(series) / 4 or (np.diff(twice) == 1).any():
        return False
    pairs = np.sort([series.value[twice], series.value[twice + 1]], axis=0)
    distance, noise = np.median(pairs[1] - pairs[0]), np.median(np.abs(np.diff(pairs)))
    return bool(distance > (0 if single_writer else _APART * noise))


class _Judged(NamedTuple):
    run: Run  # flagged, if two trainings are mixed in it
    outline: Outline | None
    shape: object  # all of it that decides what it is joined to


class Trainings:
    """Merges the runs of all the paths that are one training, and joins them where one resumes another."""

    def __init__(self) -> None:
        self._copies = Copies()
        self._united = Memo[Run]()
        self._judged = Memo[_Judged]()
        self._linked = Memo[list[Chain]]()
        self._chains: list[Chain] = []
        self._joiners = Memo[defaultdict[str, Joiner]]()  # so that a training's metrics grow in place
        self._joined = Memo[list[Run]]()
        self._records = RecordReader()

    def of(self, runs: Sequence[Run]) -> list[Run]:
        for memo in (self._united, self._judged, self._joiners, self._joined):
            memo.next_round()
        runs = self._merged(runs)
        judged = [self._judged.get(run.key, run, partial(_judge, run)) for run in runs]
        shown = {one.run.key: one.run for one in judged}
        # A piece that has a later one and yet writes again shows that it was no piece.
        last_writes = [shown[key].active_at for chain in self._chains for key, _ in chain[:-1] if key in shown]
        shapes = [one.shape for one in judged]
        try:
            self._chains = self._linked.get(None, (shapes, last_writes), partial(_chains, judged))
        except Exception as error:  # any of them may be a piece, so each stays as its own files give it, and says so
            return [_warned(run, "to look for this run's resumes", error) for run in shown.values()]
        joined = []
        for chain in self._chains:
            pieces = [RunPiece(shown.pop(key), why) for key, why in chain]
            key = pieces[0].run.key
            joiners = self._joiners.get(key, None, lambda: defaultdict(partial(Joiner, Join.SEQUENCE)))
            joined += self._joined.get(key, pieces, partial(_joined, pieces, joiners))
        if joined:
            self._records.refresh()
        return [*shown.values(), *self._records.apply(joined)]

    def _merged(self, runs: Sequence[Run]) -> list[Run]:
        try:
            groups = self._copies.groups(runs)
            merged = [self._united.get(_keys(group), set(group), partial(united, group)) for group in groups]
        except Exception as error:
            self._copies = Copies()
            return [_warned(run, "to look for this run's other files", error) for run in runs]
        taken = {key for group in groups for key in _keys(group)}
        return [*(run for run in runs if run.key not in taken), *merged]


def _keys(group: list[Traits]) -> frozenset[str]:
    return frozenset(one.run.key for one in group)


def _judge(run: Run) -> _Judged:
    word, track = decision(run), run.track
    try:
        if word in (None, APART) and is_mixed(run):
            run = replace(run, mixed=True, warnings=(MIXED, *run.warnings))
    except Exception as error:
        run = _warned(run, "to tell whether two trainings wrote this log", error)
    start = track and (track.unit, track.done[0], min(len(track.done), _SETTLED))
    alive = run.writer and run.writer.state != "exited"
    shape = run.key, run.primary, start, run.config, run.end, alive, word, run.loading
    return _Judged(run, Outline(run, track) if track else None, shape)


def _warned(run: Run, job: str, error: Exception) -> Run:
    return replace(run, warnings=(failure(job, error), *run.warnings))


def _chains(judged: Sequence[_Judged]) -> list[Chain]:
    return chains([one.run for one in judged], {one.run.key: one.outline for one in judged if one.outline})


def _joined(pieces: list[RunPiece], joiners: defaultdict[str, Joiner]) -> list[Run]:
    """One run, or after a fault its pieces."""
    try:
        return [_stitched(pieces, joiners)]
    except Exception as error:
        joiners.clear()
        return [_warned(piece.run, "to join this run to its resumes", error) for piece in pieces]


def _stitched(pieces: list[RunPiece], joiners: Mapping[str, Joiner]) -> Run:
    """It has the name of the first piece, so that it stays itself as it is resumed, and the state of the last."""
    runs = [piece.run for piece in pieces]
    first, last = runs[0], runs[-1]
    track = _joined_track([run.track for run in runs if run.track])
    by_name: defaultdict[str, list[Series]] = defaultdict(list)
    for run in runs:
        for name, series in run.metrics.items():
            by_name[name].append(series)
    return replace(
        last,
        name=first.name,
        path=first.path,
        key=first.key,
        formats=tuple(dict.fromkeys(name for run in reversed(runs) for name in run.formats)),
        metrics={name: _joined_series(series, joiners[name]) for name, series in by_name.items()},
        interpretation=of_pieces(runs, track),
        config={key: value for run in runs for key, value in run.config.items()},
        track=track,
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
