"""Stage 4: the runs of all the paths become one for each training.

`copies` finds those that one training wrote side by side, `mixed` flags a log that two wrote at once, and `resumes`
finds those that carry each other on. `uniting` makes one run of either. `relaunches` is asked later, by who needs it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from rltui.formats.base import Join
from rltui.memo import Memo
from rltui.model import Run, RunPiece
from rltui.runs.assembly.joining import Joiner
from rltui.runs.trainings.copies import Copies
from rltui.runs.trainings.mixed import MIXED, is_mixed
from rltui.runs.trainings.resumes import APART, Chain, Outline, chains, decision
from rltui.runs.trainings.traits import Traits
from rltui.runs.trainings.uniting import stitched, united
from rltui.threads import failure
from rltui.userdata.records import RecordReader

_SETTLED = 16  # points; after these, more of them do not change which run a piece carries on


class _Judged(NamedTuple):
    run: Run  # flagged, if two trainings are mixed in it
    outline: Outline | None
    shape: object  # all of it that decides what it is joined to


class Trainings:
    """Merges the runs of all the paths that are one training, and joins them where one resumes another."""

    def __init__(self) -> None:
        self._copies = Copies()
        self._traits = Memo[Traits]()
        self._united = Memo[Run]()
        self._judged = Memo[_Judged]()
        self._linked = Memo[list[Chain]]()
        self._chains: list[Chain] = []
        self._joiners = Memo[defaultdict[str, Joiner]]()  # so that a training's metrics grow in place
        self._joined = Memo[list[Run]]()
        self._records = RecordReader()

    def of(self, runs: Sequence[Run]) -> list[Run]:
        for memo in (self._traits, self._united, self._judged, self._joiners, self._joined):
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
            groups = self._copies.groups([self._traits.get(run, None, partial(Traits, run)) for run in runs])
            merged = [self._united.get(frozenset(group), None, partial(united, group)) for group in groups]
        except Exception as error:
            self._copies = Copies()
            return [_warned(run, "to look for this run's other files", error) for run in runs]
        taken = {one.run for group in groups for one in group}
        return [*(run for run in runs if run not in taken), *merged]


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
        return [stitched(pieces, joiners)]
    except Exception as error:
        joiners.clear()
        return [_warned(piece.run, "to join this run to its resumes", error) for piece in pieces]
