"""What a study finds."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rltui.analysis.compare.groups import Group
from rltui.analysis.compare.ranking import Standing
from rltui.analysis.compare.statistics import Statistic
from rltui.model import Floats

Verdict = Literal["best", "close", "behind"]  # `close` is not clearly behind the best
MOST_DRAWN = 10  # settings; more bands than this hide one another


@dataclass(frozen=True, eq=False)
class TaskResult:
    name: str  # raw text from the logs
    metric: str | None  # None for each run's headline
    cells: Mapping[str, Standing]  # by setting, best first; a setting with no run on this task is left out
    verdicts: Mapping[str, Verdict]  # of the settings that have a score
    lower_is_better: bool
    scale: tuple[float, float] | None  # the scores that count as 0 and 1; None keeps it out of the overall figures

    def finals(self, setting: str) -> Floats:
        return np.array(self.cells[setting].finals if setting in self.cells else ())

    def normalise(self, values: Floats) -> Floats:
        assert self.scale is not None
        low, high = self.scale
        with np.errstate(over="ignore"):  # halved and clipped, so that sums of scores near 1e308 stay finite
            return np.clip((values / 2 - low / 2) / (high / 2 - low / 2), -1e300, 1e300)


def entered_by(settings: Collection[str], tasks: Sequence[TaskResult]) -> list[TaskResult]:
    """The tasks on which any of these settings has a run. The others are another experiment's."""
    return [task for task in tasks if any(name in task.cells for name in settings)]


@dataclass(frozen=True)
class Overall:
    """A setting's normalised scores over the tasks that count."""

    n: int
    mean: float  # of the tasks' means
    iqm: float  # of all runs
    low: float | None  # the IQM's 95 % interval; None with one seed a task
    high: float | None


@dataclass(frozen=True, eq=False)
class Entrant:
    """One setting, with its runs on all tasks."""

    group: Group
    colour: int  # its place by name among the drawn, so that a change of rank does not change it
    overall: Overall | None  # None if it has too few tasks to be ranked
    verdict: Verdict | None
    beats: Mapping[str, float]  # the chance of beating each other setting with which it shares a task
    notes: tuple[str, ...]  # short and printable: "overlaps #1", "1 crashed"

    @property
    def name(self) -> str:
        return self.group.name


@dataclass(frozen=True, eq=False)
class Study:
    entrants: tuple[Entrant, ...]  # best first
    tasks: tuple[TaskResult, ...]  # by name
    counted: tuple[TaskResult, ...]  # those that the overall figures are of
    statistic: Statistic  # of each task's cells; the overall ranking is always by the IQM
    metric: str  # printable: the name of what is scored, or "headline"
    method: tuple[str, ...]  # printable sentences: what was scored, and how it was normalised
    notes: tuple[str, ...]  # printable sentences: what makes the comparison less than fair

    @property
    def ranked(self) -> list[Entrant]:
        return [one for one in self.entrants if one.overall]

    @property
    def drawn(self) -> list[Entrant]:
        """The best settings, in the order of their colours."""
        return sorted(self.entrants[:MOST_DRAWN], key=lambda one: one.colour)

    def drawn_on(self, task: TaskResult) -> list[Entrant]:
        """Likewise, of those that have a run on this task. Where none is ranked overall, the task's best are."""
        places = {name: place for place, name in enumerate(task.verdicts)}
        own = [one for one in self.entrants if one.name in task.cells]
        own.sort(key=lambda one: -1 if one.overall else places.get(one.name, len(places)))
        return sorted(own[:MOST_DRAWN], key=lambda one: one.colour)

    @property
    def unrelated(self) -> bool:
        """Whether there are several tasks, and no setting was run on two of them."""
        return len(self.tasks) > 1 and sum(len(task.cells) for task in self.tasks) == len(self.entrants)

    def strata(self, setting: str) -> list[Floats]:
        """A ranked setting's normalised scores, for each task that counts."""
        return [task.normalise(task.finals(setting)) for task in self.counted]
