"""What the way a run was started says: settings under `command/`, and a budget for a log that states none."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from rltui.formats.text.arguments import program_of, settings_of
from rltui.host.sighting import Sighting
from rltui.model import DATED, Budget, Run, Value
from rltui.model.process import COMMAND, FROM_COMMAND
from rltui.model.run import BudgetRank
from rltui.model.text import regex

# Only names that mean the whole training: `--max-steps` is as often an episode's cap, and `--n-steps` a rollout.
_NAMES = {
    "steps": r"(?:total|train|training)_(?:env_|train_|training_)?(?:time_?)?steps|(?:n_|num_|max_)?time_?steps"
    r"|(?:num|max)_(?:env|train|training)_steps",
    "frames": r"(?:total|max)_frames",
    "iterations": r"(?:total|max|num|n)_iter(?:ation)?s",
    "episodes": r"(?:total|max|num|n)_episodes|episodes",
    "epochs": r"(?:total|max|num|num_train)_epochs|epochs",
}
_OTHER_PHASE = regex(r"eval|test|warm|pretrain|buffer", re.IGNORECASE)
_OPENING, _FROM_ZERO = 4, 2.5  # a launch's first points; one from scratch begins within this many spacings of zero
_OVERSHOOT, _POINTS_BEYOND = 1.5, 3  # a last rollout passes a budget, but not this far and with this many points


def _budget_of(run: Run, settings: Mapping[str, tuple[str, Value]], sighting: Sighting | None) -> Budget | None:
    """That of its arguments, or else that of its script."""
    if run.counts_calls:
        return None
    found = list(_named(settings, run.total_unit))
    if sighting and sighting.total and run.total_unit == "steps":
        rank = BudgetRank.COMMAND if sighting.total_source.startswith(FROM_COMMAND) else BudgetRank.SCRIPT
        found.append(Budget(sighting.total, source=sighting.total_source, rank=rank))
    if sighting and sighting.counts_on and run.total_unit == "steps":
        start = _start_of_launch(run, sighting.started)
        found = [] if start is None else [replace(one, total=one.total + start) for one in found]
    return next((one for one in found if not _outrun(run, one.total)), None)


def _named(settings: Mapping[str, tuple[str, Value]], unit: str) -> Iterator[Budget]:
    for name, (spelled, value) in settings.items():
        section, _, leaf = name.rpartition(".")
        fitting = (
            unit in _NAMES and re.fullmatch(_NAMES[unit], leaf, re.IGNORECASE) and not _OTHER_PHASE.search(section)
        )
        if fitting and isinstance(value, int | float) and not isinstance(value, bool) and 0 < value < math.inf:
            yield Budget(float(value), unit, source=FROM_COMMAND + spelled, rank=BudgetRank.COMMAND)


def _start_of_launch(run: Run, started: float) -> float | None:
    """The step from which the process set out, to within the spacing of its points. None until two of them show it."""
    if run.track is None:
        return None
    done, time = run.track.done, run.track.time
    own = done[int(np.searchsorted(time, started)) if time[-1] >= DATED else 0 :][:_OPENING]
    if len(own) < 2:
        return None
    spacing = float(np.diff(own).max())
    return float(own[0]) - spacing if own[0] > _FROM_ZERO * spacing else 0.0


def _outrun(run: Run, total: float) -> bool:
    """Then the number meant something else, or counted on from a checkpoint."""
    if run.track is None or run.track.reached <= total:
        return False
    if run.track.reached <= _OVERSHOOT * total and run.track.done[0] <= total:
        return False
    return int(np.count_nonzero(run.track.done[-_POINTS_BEYOND:] > total)) == _POINTS_BEYOND


def with_command(run: Run, sighting: Sighting | None) -> Run:
    """The process's own word comes before a tracker's. The log's config and budget come before both."""
    command = tuple(sighting.command if sighting else ()) or (run.launch.command if run.launch else ())
    usage = run.launch.usage if run.launch else None
    if not command:
        return replace(run, usage=usage) if usage else run
    settings = settings_of(command)
    added = {COMMAND + name: value for name, (_, value) in settings.items() if COMMAND + name not in run.config}
    run = replace(run, command=command, program=program_of(command).name, usage=usage, config={**run.config, **added})
    budget = _budget_of(run, settings, sighting)
    return run.offered(budget.total, budget.source, budget.rank) if budget else run
