"""Stage 4: the runs of all the paths become one for each training.

`copies` finds those that one training wrote side by side, `mixed` flags a log that two wrote at once, and `resumes`
finds those that carry each other on. `uniting` makes one run of either. `trials` gives a tuner's trials to their logs.
`failures` says whose it is when a process of several runs fails. `relaunches` is asked later, by who needs it.
`workers` finds the copies that a training's processes each sent to a tracker.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

from rltui.formats.base import Join
from rltui.memo import Memo
from rltui.model import Checkpoint, Run, RunPiece
from rltui.runs.assembly.joining import Joiner
from rltui.runs.trainings.copies import Copies
from rltui.runs.trainings.failures import Failures
from rltui.runs.trainings.mixed import BLENDED, MIXED, is_mixed
from rltui.runs.trainings.resumes import APART, Chain, Outline, chains, decision
from rltui.runs.trainings.traits import Traits
from rltui.runs.trainings.trials import Trials
from rltui.runs.trainings.uniting import stitched, united
from rltui.runs.trainings.workers import workers
from rltui.threads import failure
from rltui.userdata.records import RecordReader

_SETTLED = 16  # points; after these, more of them do not change which run a piece carries on


class _Candidate(Traits):
    """A run as it goes through this stage."""

    @cached_property
    def shown(self) -> Run:
        """Flagged, if two trainings are mixed in it."""
        blended = bool(self.run.turn and self.run.turn.blended)
        try:
            mixed = decision(self.run) in (None, APART) and (blended or is_mixed(self.run))
        except Exception as error:
            return _warned(self.run, "to tell whether two trainings wrote this log", error)
        warning = BLENDED if blended else MIXED
        return replace(self.run, mixed=True, warnings=(warning, *self.run.warnings)) if mixed else self.run

    @cached_property
    def outline(self) -> Outline | None:
        return Outline(self.run, self.run.track) if self.run.track else None

    @cached_property
    def shape(self) -> object:
        """All of it that decides what it is joined to."""
        run, track = self.run, self.run.track
        start = track and (track.unit, track.done[0], min(len(track.done), _SETTLED))
        alive = run.writer and run.writer.state != "exited"
        return run.key, run.primary, start, run.config, run.end, alive, decision(run), run.loading


class Trainings:
    """For one thread. A run that has not changed is only looked up."""

    def __init__(self) -> None:
        self._copies = Copies()
        self._trials = Trials()
        self._failures = Failures()
        self._candidates = Memo[_Candidate]()
        self._linked = Memo[list[Chain]]()
        self._chains: list[Chain] = []
        self._joiners = Memo[defaultdict[str, Joiner]]()  # so that a training's metrics grow in place
        self._joined = Memo[list[Run]]()
        self._disputed = Memo[set[str]]()
        self._settled = Memo[Run]()
        self._records = RecordReader()

    def of(self, runs: Sequence[Run]) -> list[Run]:
        for memo in (self._candidates, self._joiners, self._joined, self._settled):
            memo.next_round()
        candidates = [self._candidates.get(run, None, partial(_Candidate, run)) for run in runs if not run.trial]
        trainings = self._failures.placed(self._with_resumes_joined(self._with_copies_united(candidates)))
        return self._trials.tied([run for run in runs if run.trial], self._with_own_checkpoints(trainings))

    def _with_own_checkpoints(self, runs: list[Run]) -> list[Run]:
        """One that two trainings may have written is given to neither."""
        claims = [run.checkpoints for run in runs if run.checkpoints]
        disputed = self._disputed.get(None, claims, partial(_disputed, claims))
        if not disputed:
            return runs
        return [self._settled.get(run.key, (run, disputed), partial(_without, disputed, run)) for run in runs]

    def _with_copies_united(self, candidates: list[_Candidate]) -> list[_Candidate]:
        try:
            trainings = self._with_united(candidates, workers(candidates))
            return self._with_united(trainings, self._copies.groups(trainings))
        except Exception as error:
            self._copies = Copies()
            return [_Candidate(_warned(one.run, "to look for this run's other files", error)) for one in candidates]

    def _with_united(self, candidates: list[_Candidate], groups: list[tuple[Traits, ...]]) -> list[_Candidate]:
        merged = [self._candidates.get(frozenset(group), None, partial(_united, group)) for group in groups]
        taken = {one for group in groups for one in group}
        return [one for one in candidates if one not in taken] + merged

    def _with_resumes_joined(self, candidates: list[_Candidate]) -> list[Run]:
        shown = {one.run.key: one.shown for one in candidates}
        # A piece that has a later one and yet writes again shows that it was no piece.
        last_writes = [shown[key].active_at for chain in self._chains for key, _ in chain[:-1] if key in shown]
        shapes = [one.shape for one in candidates]
        try:
            self._chains = self._linked.get(None, (shapes, last_writes), partial(_chains, candidates))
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


def _disputed(claims: list[tuple[Checkpoint, ...]]) -> set[str]:
    return {path for path, runs in Counter(one.path for claim in claims for one in claim).items() if runs > 1}


def _without(paths: set[str], run: Run) -> Run:
    own = tuple(one for one in run.checkpoints if one.path not in paths)
    return run if own == run.checkpoints else replace(run, checkpoints=own)


def _united(group: Sequence[Traits]) -> _Candidate:
    return _Candidate(united(group))


def _chains(candidates: Sequence[_Candidate]) -> list[Chain]:
    return chains([one.run for one in candidates], {one.run.key: one.outline for one in candidates if one.outline})


def _joined(pieces: list[RunPiece], joiners: defaultdict[str, Joiner]) -> list[Run]:
    """One run, or after a fault its pieces."""
    try:
        return [stitched(pieces, joiners)]
    except Exception as error:
        joiners.clear()
        return [_warned(piece.run, "to join this run to its resumes", error) for piece in pieces]


def _warned(run: Run, job: str, error: Exception) -> Run:
    return replace(run, warnings=(failure(job, error), *run.warnings))
