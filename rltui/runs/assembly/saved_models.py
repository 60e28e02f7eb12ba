"""Which run a saved model is from, and what it adds to that run. A model often lies far from its log."""

from __future__ import annotations

import math
import posixpath
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from rltui.memo import Memo
from rltui.model import DATED, Budget, BudgetRank, Checkpoint, End, Run
from rltui.model.process import FROM_MODEL
from rltui.model.saved import SavedModel

_POINTS = 5  # the first of a pace; later ones date the start less closely
_WRITING = 0.1  # seconds from measuring the pace to logging it
_HELD_UP = 5.0  # the same on a machine that is overloaded; such a run is only a rival to one that fits
_FIRST_POINT = 120  # seconds in which a training is taken to reach its first point
_ROUNDING = 3  # seconds; the error of a date that is counted back from a file's time


class ModelFile(NamedTuple):
    path: str  # in the form of `Run.path`
    mtime: float
    model: SavedModel


class _Opening(NamedTuple):
    """How a run began. It stays the same while the run grows."""

    key: str
    folder: str
    paces: list[tuple[float, float, float]]  # the step, date and value of the first points
    date: float  # of its first point, where it has no dated pace


class ModelFiles:
    def __init__(self) -> None:
        self._owners = Memo[dict[str, list[ModelFile]]]()
        self._openings = Memo[_Opening]()
        self._completed = Memo[Run]()

    def added_to(self, runs: dict[str, Run], files: Sequence[ModelFile]) -> dict[str, Run]:
        if not files:
            return runs
        self._openings.next_round()
        self._completed.next_round()
        paces = {file.model.pace for file in files}
        openings = [self._openings.get(key, run, partial(_opening, run, paces)) for key, run in runs.items()]
        for key, own in self._owners.get(None, (openings, files), partial(_owners, openings, files)).items():
            runs[key] = self._completed.get(key, (runs[key], own), partial(_completed, runs[key], own))
        return runs


def _opening(run: Run, names: Collection[str]) -> _Opening:
    paces = []
    for series in (run.metrics[name] for name in names if name in run.metrics):
        points = zip(*(column[:_POINTS].tolist() for column in (series.step, series.time, series.value)), strict=True)
        paces += [(step, date, pace) for step, date, pace in points if date >= DATED and pace >= 1]
    date = math.inf
    if not paces and run.track and not run.track.watched and math.isfinite(span := np.ptp(run.track.time)):
        date = run.track.time[0] if run.track.time[0] >= DATED else round((run.active_at or 0) - span)
    return _Opening(run.key, posixpath.normpath(run.path), paces, date)


def _owners(openings: Sequence[_Opening], files: Sequence[ModelFile]) -> dict[str, list[ModelFile]]:
    """A dated pace gives a run's start to a fraction of a second. Any other log has to lie beside its model."""
    paced = [opening for opening in openings for _ in opening.paces]
    step, date, pace = np.array([point for opening in openings for point in opening.paces]).reshape(-1, 3).T
    beside, owners = defaultdict(list), defaultdict(list)
    for opening in openings:
        beside[opening.folder].append(opening)
    for file in files:
        started, steps = file.model.started, step - file.model.first_step
        delay = np.where(date - started >= steps / (pace + 1), date - started - steps / pace, np.inf)
        found = [(paced[at], bool(delay[at] <= _WRITING)) for at in np.flatnonzero(delay <= _HELD_UP)]
        latest = min(started + _FIRST_POINT, file.mtime + _ROUNDING)
        neighbours = beside.get(posixpath.normpath(posixpath.dirname(file.path)), ())
        found += [(opening, True) for opening in neighbours if started - _ROUNDING <= opening.date <= latest]
        if owner := _only_nearest(found, file):
            owners[owner].append(file)
    return dict(owners)


def _only_nearest(found: Sequence[tuple[_Opening, bool]], file: ModelFile) -> str | None:
    """Each run comes with whether it fits, or is only a rival."""
    runs = {opening.key: opening for opening, _ in found}
    nearness = {key: _nearness(opening, file) for key, opening in runs.items()}
    best = max(nearness.values(), default=None)
    fitting = {opening.key for opening, fits in found if fits and nearness[opening.key] == best}
    return fitting.pop() if len(fitting) == 1 else None


def _nearness(run: _Opening, file: ModelFile) -> tuple[bool, int]:
    """Among runs that started together: whether the model names its folder, and how much of their paths is the same."""
    named = f"/{posixpath.dirname(run.folder)}".endswith("/" + posixpath.basename(file.model.log_folder.rstrip("/")))
    return named, len(posixpath.commonpath([f"/{run.folder}", f"/{file.path}"]))


def _completed(run: Run, files: Sequence[ModelFile]) -> Run:
    """Models that started at different times are of several trainings, so none is known to be this one's."""
    first_step = min(file.model.first_step for file in files)
    files = [file for file in files if file.model.first_step == first_step]  # others are of its later calls
    path, _, model = max(files, key=lambda file: (file.model.complete, file.model.step))
    if any(file.model.started != model.started for file in files):
        return run
    known = {key.rpartition("/")[2] for key in run.config}
    config = {key: value for key, value in model.config.items() if key.rpartition("/")[2] not in known}
    run = replace(run, config={**config, **run.config})
    track, name = run.track, posixpath.basename(path)
    if not track or track.unit != "steps" or not model.total > 0:
        return run
    stated = {file.path: Checkpoint(file.path, file.model.step) for file in files if run.kind == "training"}
    by_name = (one for one in run.checkpoints if one.path not in stated)
    run = replace(run, checkpoints=Checkpoint.ordered([*stated.values(), *by_name]))
    # A script may train in several calls, and the budget is that of one. Its last rollout may end past the budget.
    rollout = np.diff(track.done[:_POINTS], prepend=model.first_step).max()
    if track.done[0] < model.first_step or track.reached > (model.step if model.complete else model.total + rollout):
        return run
    budget = run.interpretation.budget.value
    if not budget or budget.rank < BudgetRank.FILES:
        run = replace(run, interpretation=run.interpretation.offered(Budget(model.total, source=FROM_MODEL + name)))
    if not model.complete:
        return run
    return replace(run, end=run.end or End("closed", f"it saved {name}"), track=replace(track, reached=model.step))
