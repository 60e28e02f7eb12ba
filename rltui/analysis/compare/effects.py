"""What mattered in a sweep: the mean final score at each value of each setting that varies."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rltui.analysis.compare.differences import Difference, differences
from rltui.analysis.compare.statistics import centre
from rltui.analysis.compare.tasks import Tasks, without_task
from rltui.analysis.metrics import differ, lower_is_better, scores
from rltui.analysis.wording import config_text, number
from rltui.model import Run
from rltui.vocabulary.config_keys import setting

MOST_VALUES = 8  # a grid seldom has more; numbers with more are cut into quartiles
NOT_SET = "(not set)"


@dataclass(frozen=True)
class Level:
    label: str  # printable: a value, or a quartile's range
    n: int
    mean: float


@dataclass(frozen=True)
class Effect:
    key: str
    levels: tuple[Level, ...]  # numbers in rising order
    best: Level
    spread: float  # between the highest and the lowest mean
    alongside: tuple[str, ...] = ()  # keys that divide the runs in just the same way, and may as well be the cause


@dataclass(frozen=True)
class Effects:
    found: tuple[Effect, ...]  # the widest spread first
    method: str  # printable
    normalised: bool


def effects(runs: Sequence[Run], tasks: Tasks) -> Effects:
    """Of the headline. Where tasks differ, scores are normalised within each, and the task is no setting."""
    configured = [run for run in runs if run.config or run.command]
    tasks = tasks.among(configured)
    lower = 2 * sum(lower_is_better(run) for run in configured) > len(configured)
    finals = {run: result.final for run in configured if (result := scores(run)) and math.isfinite(result.final)}
    if tasks.differ:
        finals, lower = _normalised(finals, tasks), False
    left_out = len(runs) - len(finals)
    by_division: dict[Hashable, Effect] = {}
    for one in differences(list(finals)):
        if one.noise or one.key in tasks.keys or not _varies_within_a_task(one, list(finals), tasks):
            continue
        known_for = [run for run in finals if run.name not in one.unknown]
        parts = _divide(one, known_for, tasks)
        if not 1 < len(parts) < len(known_for):  # a value for each run says no more than the runs themselves
            continue
        division = frozenset(frozenset(own) for own in parts.values())
        if known := by_division.get(division):
            by_division[division] = replace(known, alongside=(*known.alongside, one.key))
            continue
        levels = [
            Level(label, len(own), float(centre(np.array([finals[run] for run in own]), "mean")))
            for label, own in parts.items()
        ]
        worst, *_, best = sorted(levels, key=lambda level: level.mean, reverse=lower)
        by_division[division] = Effect(one.key, tuple(levels), best, abs(best.mean - worst.mean))
    scale = f", normalised within each task ({tasks.source})," if tasks.differ else ""
    method = f"Mean final score{scale} and number of runs at each value; the widest spread first."
    if left_out:
        method += f" {left_out} of {len(runs)} runs have no config or no score that can be compared."
    return Effects(tuple(sorted(by_division.values(), key=lambda one: -one.spread)), method, tasks.differ)


def _normalised(finals: Mapping[Run, float], tasks: Tasks) -> dict[Run, float]:
    result: dict[Run, float] = {}
    for task, own in tasks.split(finals).items():
        low, high = min(finals[run] for run in own), max(finals[run] for run in own)
        if task is not None and differ(low, high):
            low, high = (high, low) if lower_is_better(own[0]) else (low, high)
            result |= {run: (finals[run] / 2 - low / 2) / (high / 2 - low / 2) for run in own}
    return result


def _varies_within_a_task(one: Difference, runs: list[Run], tasks: Tasks) -> bool:
    return any(
        len({(run.name in one.values, setting(one.key, one.values.get(run.name))) for run in own}) > 1
        for own in tasks.split(runs).values()
    )


def _divide(one: Difference, runs: list[Run], tasks: Tasks) -> dict[str, list[Run]]:
    """The runs by the label of their value, or of its quartile."""
    numbers = {
        run: float(value)
        for run in runs
        if type(value := one.values.get(run.name)) in (int, float) and isinstance(value, int | float)
        if abs(value) < 1e308
    }
    parts: dict[str, list[Run]] = {}
    distinct = len(set(numbers.values()))
    if distinct > MOST_VALUES or distinct == len(numbers) > 4:
        edges = np.quantile(list(numbers.values()), [0.25, 0.5, 0.75], method="lower")
        quartile = {run: int(np.searchsorted(edges, value)) for run, value in numbers.items()}
        for at in sorted(set(quartile.values())):
            own = [run for run in numbers if quartile[run] == at]
            ends = min(numbers[run] for run in own), max(numbers[run] for run in own)
            label = " to ".join(dict.fromkeys(map(number, ends)))
            parts[label if label not in parts else " to ".join(map(repr, ends))] = own
        runs = [run for run in runs if run not in numbers]
    labels: dict[Hashable, str] = {}
    for run in sorted(runs, key=lambda run: (run not in numbers, numbers.get(run, 0), run.name not in one.values)):
        value = one.values.get(run.name)
        if isinstance(value, str) and tasks.differ:
            value = without_task(value, tasks.of[run.name]).strip("-_/ ") or value
        label = labels.setdefault(setting(one.key, value), config_text(value)) if run.name in one.values else NOT_SET
        parts.setdefault(label, []).append(run)
    return parts
