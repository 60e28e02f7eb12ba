"""Which runs may be ranked together, and why a run gets no rank. Every ranking starts here."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median_high
from typing import NamedTuple

from rltui.analysis.compare.starts import NO_START, unlike_starts
from rltui.analysis.compare.tasks import ALL_ONE, Tasks
from rltui.analysis.expressions import direction, series_of
from rltui.analysis.metrics import lower_is_better, scores
from rltui.analysis.runs import parted, per_run
from rltui.model import Run, printable
from rltui.model.text import regex
from rltui.vocabulary import Kind, kind_of

StateOf = Callable[[Run], str]  # gives a run's status, such as "crashed"

ENOUGH = 0.5  # of the usual length; before that, a run's score says little of where it will end
FEWEST = 3  # points; a launch that was given up sooner says nothing of the usual length
_DEALT = 50  # episodes of each log that are looked at
_ONCE = 0.85  # of the numbers are in exactly one log; workers that race for a counter repeat a few

# Why a run has no rank. Each reads on from a number of runs, as in "2 too short".
SHORT = "too short"
NOT_FINITE = "ended in NaN or infinity"
NO_METRIC = "without the metric"
MIXED = "with two trainings in one log"
DOUBTED = "in doubt"
EVALUATION = "only evaluated"
PRUNED = "pruned"
UNKNOWN_TASK = "of unknown task"
NO_DIRECTION = "of unknown direction"
WORKER = "sharing episodes with other workers"

_WORD = regex(r"[a-z]+")
_STAGE = regex(r"(?<![a-z])(pretrain|sft|dpo|distill)(?:ing|ation)?(?![a-z])")
# These say when or how a loss was measured, and not what it is made of.
_MEASURED = regex(
    r"loss(?:es)?|train(?:ing)?|eval\w*|val(?:id\w*)?|test|dev|total|mean|avg|average|min|max|std|best|final|last"
    r"|running|smooth\w*|ema|step|epoch|batch"
)


@dataclass(frozen=True, eq=False)
class Rivals:
    """Runs with the same task, metric and unit of steps, and for a loss or a sum of rewards the same objective."""

    task: str | None  # raw text, as is the metric
    metric: str | None  # None for the runs that have nothing to be scored by
    unit: str
    lower_is_better: bool
    runs: tuple[Run, ...]  # the ranked ones, best first; then the others, in order of score
    unranked: Mapping[Run, str]  # with the reason
    objective: str = ""  # only where it tells this ranking from another
    by_start: bool = False  # its runs begin far from those of another, as `objective` then says

    @cached_property
    def places(self) -> dict[Run, int]:
        """Of the ranked runs, from 1."""
        return {run: place for place, run in enumerate(self.runs, 1) if run not in self.unranked}

    @property
    def title(self) -> str:
        scored = f"{self.metric} over {self.unit}" if self.metric else "no score"
        scored += f" ({self.objective})" if self.objective else ""
        return printable(f"{self.task}: {scored}" if self.task else scored)


class _Entry(NamedTuple):
    """What a run brings to a ranking, whatever the others are like."""

    measure: tuple[str | None, str, str]  # the metric, the unit of its steps and its objective
    is_signal: bool
    lower_is_better: bool
    final: float | None  # None unless it is finite
    flaw: str | None  # why it has no rank


@per_run
def _entry(run: Run, metric: str | None) -> _Entry:
    name = metric or run.primary or ""
    if not (series := series_of(run, name)):
        return _unscored(run)
    result = scores(run, name)
    final = result.final if result and math.isfinite(result.final) else None
    flaws = {
        EVALUATION: run.kind == "evaluation",
        MIXED: run.mixed,
        DOUBTED: any(not (metric and doubt.about == "headline") for doubt in run.doubts),
        NOT_FINITE: final is None,
        PRUNED: bool(run.sweep and run.sweep.pruned),
    }
    measure = name, series.unit, "" if metric else _objective(run, name)
    flaw = next((flaw for flaw, holds in flaws.items() if holds), None)
    return _Entry(measure, name in run.derived or kind_of(name).is_signal, lower_is_better(run, name), final, flaw)


def _unscored(run: Run) -> _Entry:
    return _Entry(
        (None, "", ""), False, run.lower_is_better, None, EVALUATION if run.kind == "evaluation" else NO_METRIC
    )


def find_rivals(
    runs: Sequence[Run], state: StateOf, tasks: Tasks, metric: str | None = None, lower: bool | None = None
) -> list[Rivals]:
    """Each run is in one of them. They come task by task, the largest first; those that rank nothing come last.

    Runs are scored by `metric`, or by their headlines. `lower` says whether lower is better, in place of what the runs
    say.
    """
    entries = {run: _entry(run, metric) for run in runs}
    # A run that has logged only its speed so far has no score to set beside the others' returns.
    if not metric and any(entry.is_signal for entry in entries.values()):
        entries = {run: entry if entry.is_signal else _unscored(run) for run, entry in entries.items()}
    tasks, found = tasks.among(runs), []
    starts = {} if metric or tasks.names or tasks.source == ALL_ONE else _starts(entries)
    entries |= {run: _with_start(entries[run], start) for run, start in starts.items()}
    for task, of_task in tasks.split(runs).items():
        alike = parted(of_task, lambda run: entries[run].measure)
        objectives = Counter(measure[:2] for measure in alike)
        for (name, unit, objective), own in alike.items():
            finals = {run: final for run in own if (final := entries[run].final) is not None}
            unranked = dict.fromkeys(_short(list(finals), state, name or ""), SHORT)
            if (task is None and tasks.differ) or starts.get(own[0]) == NO_START:
                unranked = dict.fromkeys(own, UNKNOWN_TASK)
            if unit == "episodes":
                unranked |= dict.fromkeys(_workers(own, name or ""), WORKER)
            if metric and lower is None:
                unranked |= {run: NO_DIRECTION for run in own if not direction(run, metric)}
            unranked |= {run: flaw for run in own if (flaw := entries[run].flaw)}
            lowest = 2 * sum(entries[run].lower_is_better for run in own) > len(own) if lower is None else lower
            sign = 1 if lowest else -1
            own.sort(key=lambda run: (run in unranked, run not in finals, sign * finals.get(run, 0)))
            told = objective if objectives[name, unit] > 1 else ""
            found.append(Rivals(task, name, unit, lowest, tuple(own), unranked, told, own[0] in starts))
    return sorted(found, key=lambda one: (not one.places, (one.task or "").lower(), -len(one.places), one.title))


def _starts(entries: Mapping[Run, _Entry]) -> dict[Run, str]:
    """Where each run starts, among those of one measure that start far apart."""
    sound = (run for run, entry in entries.items() if not entry.flaw)
    starts: dict[Run, str] = {}
    for (name, *_), own in parted(sound, lambda run: entries[run].measure).items():
        starts |= unlike_starts(own, name or "")
    return starts


def _with_start(entry: _Entry, start: str) -> _Entry:
    name, unit, objective = entry.measure
    return entry._replace(measure=(name, unit, f"{objective}, {start}" if objective else start))


def _objective(run: Run, metric: str) -> str:
    """What it measures, as far as is known: the terms that the run logs, and for a loss the stage in its name."""
    if kind_of(metric) is not Kind.LOSS:
        parts = (name.removeprefix(f"{metric}s/") for name in run.logged if name.startswith(f"{metric}s/"))
        summed = {part.partition("/")[0] for part in parts}  # `reward` adds up `rewards/format/mean` and its like
        return ", ".join(sorted(term for term in summed if not _MEASURED.fullmatch(term)))
    losses = (name.rpartition("/")[2].lower() for name in run.logged if kind_of(name) is Kind.LOSS)
    terms = {word for name in losses for word in _WORD.findall(name) if not _MEASURED.fullmatch(word)}
    stage = _STAGE.findall(run.name.lower())[-1:]
    return ", ".join(dict.fromkeys([*stage, *sorted(terms)]))


def _short(runs: list[Run], state: StateOf, metric: str) -> list[Run]:
    """The usual length is the median of the finished runs or of all, whichever is longer.

    So neither a batch that has only just started nor a few quick trials nor many false starts bring it down.
    """
    curves = {run: series for run in runs if run.kind == "training" and (series := series_of(run, metric))}
    lengths = {run: series.step.item(-1) for run, series in curves.items()}
    finished = {run: length for run, length in lengths.items() if state(run) == "finished"}
    begun = {run: length for run, length in lengths.items() if len(curves[run]) >= FEWEST}
    usual = max((median_high(some.values()) for some in (begun or lengths, finished) if some), default=0.0)
    return [run for run, length in lengths.items() if run not in finished and length < ENOUGH * usual]


def _workers(runs: list[Run], metric: str) -> list[Run]:
    """Logs of one folder that deal out one count of episodes among them, as the actors of one learner do."""
    found: list[Run] = []
    for beside in parted(runs, lambda run: run.path.rpartition("/")[0]).values():
        counts = {run: own for run in beside if (own := _dealt(run, metric))}
        until = min((own[-1] for own in counts.values()), default=0)
        numbers = [number for own in counts.values() for number in own if number <= until]
        if len(counts) > 1 and len(set(numbers)) >= _ONCE * max(len(numbers), until - min(numbers)):
            found += counts
    return found


@per_run
def _dealt(run: Run, metric: str) -> list[float]:
    """The numbers of its first episodes, if it skips some at no fixed interval."""
    series = series_of(run, metric)
    numbers: list[float] = series.step[:_DEALT].tolist() if series else []
    gaps = {after - before for before, after in pairwise(numbers)}
    return numbers if len(numbers) == _DEALT and len(gaps) > 2 else []


def lowest_is_best(found: Sequence[Rivals]) -> bool:
    """What holds for most of the ranked runs."""
    return sum(len(one.places) * (1 if one.lower_is_better else -1) for one in found) > 0


def ranking_by_ranking(ordered: Sequence[Run], found: Sequence[Rivals]) -> list[Run]:
    """Runs that are sorted by a score, taken apart into their rankings, each with its unranked runs last.

    A ranking that goes the other way than most is turned over, so that the best are at the same end in all.
    """
    places, usual = {run: place for place, run in enumerate(ordered)}, lowest_is_best(found)
    result = []
    for one in found:
        own = sorted(places.keys() & one.runs, key=places.__getitem__, reverse=one.lower_is_better != usual)
        result += sorted(own, key=one.unranked.__contains__)
    return result
