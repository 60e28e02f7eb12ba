"""What mattered in a sweep: the mean final score at each value of each setting that varies."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rltui.analysis.compare.differences import Difference, differences, short_keys
from rltui.analysis.compare.ranking import has_diverged
from rltui.analysis.compare.rivals import Rivals, StateOf, find_rivals
from rltui.analysis.compare.statistics import centre
from rltui.analysis.compare.tasks import Tasks, without_task
from rltui.analysis.metrics import differ, scores
from rltui.analysis.runs import parted
from rltui.analysis.wording import config_text, number
from rltui.model import Run, printable
from rltui.vocabulary.config_keys import setting

MOST_VALUES = 8  # a grid seldom has more; numbers with more are cut into quartiles
NOT_SET = "(not set)"
Parts = dict[str, list[Run]]  # the runs at each value of a setting, by its label


@dataclass(frozen=True)
class Level:
    label: str  # printable: a value, or a quartile's range
    n: int  # the runs that the mean is of
    mean: float | None  # None if all have diverged
    diverged: int

    @property
    def runs(self) -> str:
        return f"{self.n}, {self.diverged} diverged" if self.diverged else str(self.n)


@dataclass(frozen=True)
class Effect:
    key: str
    levels: tuple[Level, ...]  # numbers in rising order
    best: Level | None  # None while it is confounded
    spread: float  # between the highest and the lowest mean
    alongside: tuple[str, ...]  # keys that divide the runs in just the same way
    confounded_with: tuple[str, ...]  # those, and any other that may as well be the cause

    @property
    def doubt(self) -> str:
        """Printable; empty if there is a best value."""
        others = ", ".join(short_keys(self.confounded_with).values())
        return printable(f"confounded with {others}") if others else ""


@dataclass(frozen=True)
class Effects:
    found: tuple[Effect, ...]  # the widest spread first
    method: str  # printable
    normalised: bool


def effects(runs: Sequence[Run], state: StateOf, tasks: Tasks) -> Effects:
    """Of the headline, over the runs that may be ranked. Of several rankings, each is normalised by itself."""
    configured = [run for run in runs if run.config or run.command]
    tasks = tasks.among(configured)
    rankings = [one for one in find_rivals(configured, state, tasks) if one.places]
    normalised = len(rankings) > 1
    finals = {run: final for one in rankings for run, final in _finals(one, normalised).items()}
    diverged = {run for one in rankings for run in one.runs if has_diverged(run, one, state)}
    counted = [run for run in configured if run in finals or run in diverged]
    sign = -1 if len(rankings) == 1 and rankings[0].lower_is_better else 1
    merits = {run: sign * final for run, final in finals.items()}
    divisions = _divisions(counted, rankings, tasks)
    by_ranking = {one.title: list(one.runs) for one in rankings}
    found = []
    for keys, parts in divisions.items():
        if len(parts) == sum(map(len, parts.values())):  # a value for each run says no more than the runs themselves
            continue
        levels = [_level(label, own, finals, diverged) for label, own in parts.items()]
        means = {level: level.mean for level in levels if level.mean is not None}
        if not means:
            continue
        best = min(means, key=lambda level: (level.diverged / len(parts[level.label]), -sign * means[level]))
        others = [by[0] for by, own in divisions.items() if by != keys and _explains(own, parts, best.label, merits)]
        if _explains(by_ranking, parts, best.label, merits):
            others.append("task" if tasks.differ else "headline")
        causes = (*keys[1:], *others)
        spread = max(means.values()) - min(means.values())
        found.append(Effect(keys[0], tuple(levels), None if causes else best, spread, keys[1:], causes))
    within = f"task ({tasks.source})" if tasks.differ else "headline and unit"
    scale = f", normalised within each {within}," if normalised else ""
    method = f"Mean final score{scale} and number of runs at each value; the widest spread first."
    if left_out := len(runs) - len(counted):
        method += f" {left_out} of {len(runs)} runs have no config or no score that can be compared."
    return Effects(tuple(sorted(found, key=lambda one: -one.spread)), method, normalised)


def _finals(rivals: Rivals, normalised: bool) -> dict[Run, float]:
    """Normalised, the worst is 0 and the best 1; a ranking in which all tie has no such scale."""
    finals = {run: result.final for run in rivals.places if (result := scores(run))}
    if not normalised:
        return finals
    best, worst = finals[rivals.runs[0]], finals[rivals.runs[len(finals) - 1]]
    if not differ(*sorted((worst, best))):
        return {}
    return {run: (final / 2 - worst / 2) / (best / 2 - worst / 2) for run, final in finals.items()}


def _level(label: str, runs: list[Run], finals: Mapping[Run, float], diverged: set[Run]) -> Level:
    values = np.array([finals[run] for run in runs if run in finals])
    mean = float(centre(values, "mean")) if len(values) else None
    return Level(label, len(values), mean, len(diverged.intersection(runs)))


def _divisions(runs: list[Run], rankings: list[Rivals], tasks: Tasks) -> dict[tuple[str, ...], Parts]:
    """Each way in which settings divide the runs, by the keys that do so."""
    rivals = [list(set(runs).intersection(one.runs)) for one in rankings]
    divided: dict[str, Parts] = {}
    for one in differences(runs):
        if one.noise or one.key in tasks.keys or not any(_varies(one, own) for own in rivals):
            continue
        known = [run for run in runs if run.name not in one.unknown]
        own = _divide(one, known, tasks)
        is_label = len(own) == len(known) and all(isinstance(value, str) for value in one.values.values())
        if len(own) > 1 and not is_label:
            divided[one.key] = own
    alike = parted(divided, lambda key: frozenset(map(frozenset, divided[key].values())))
    return {tuple(keys): divided[keys[0]] for keys in alike.values()}


def _varies(one: Difference, runs: list[Run]) -> bool:
    return len({one.setting_of(run.name) for run in runs}) > 1


def _explains(other: Parts, parts: Parts, best: str, merits: Mapping[Run, float]) -> bool:
    """Whether another setting may be why the value `best` leads.

    It may if some value never meets the best at the same value of the other setting, or gets ahead where they do meet.
    """
    held_at = {run: label for label, own in other.items() for run in own}
    cells = {label: parted(own, held_at.get) for label, own in parts.items()}

    def lead(ours: list[Run], theirs: list[Run]) -> float:
        """Halved against overflow; 0 where either has no score."""
        first, second = ([merits[run] / 2 for run in own if run in merits] for own in (ours, theirs))
        return sum(x / len(first) for x in first) - sum(x / len(second) for x in second) if first and second else 0.0

    for label, rival in cells.items():
        leads = [lead(cells[best][held], rival[held]) for held in rival if held in cells[best]]
        if not leads or sum(leads) < 0 < lead(parts[best], parts[label]):
            return True
    return False


def _divide(one: Difference, runs: list[Run], tasks: Tasks) -> Parts:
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
        for _, own in sorted(parted(numbers, lambda run: int(np.searchsorted(edges, numbers[run]))).items()):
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
