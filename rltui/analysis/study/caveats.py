"""A study in sentences: its method, and each thing that makes it less than fair."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from rltui.analysis.compare.differences import short_keys
from rltui.analysis.compare.ranking import DIVERGED_LAST, UNSETTLED, last_steps, uneven
from rltui.analysis.compare.statistics import balanced_iqm
from rltui.analysis.study.results import MOST_DRAWN, Study, TaskResult, entered_by
from rltui.analysis.wording import amount
from rltui.model import Floats, Run, printable
from rltui.model.text import regex

MOST_LISTED = 6
UNRELATED = "No setting was run on two tasks, so there is no overall ranking."
UNEVEN = "Lengths differ"
# The notes of a cell that are no fault: a place in its task's ranking, and what is true of most plain logs.
_HARMLESS = regex(r"overlaps|lengths differ|\d+ not known")


def listed(names: Sequence[str], joint: str = ", ") -> str:
    rest = len(names) - MOST_LISTED
    return joint.join([*names[:MOST_LISTED], f"and {rest} more"] if rest > 0 else names)


def faults(task: TaskResult, setting: str) -> list[str]:
    """What went wrong with a cell's runs, such as "1 crashed"."""
    return [note for note in task.cells[setting].notes if not _HARMLESS.match(note)] if setting in task.cells else []


def method(study: Study, source: str, published: bool) -> Iterator[str]:
    scale = "the baselines' low and high" if published else "its worst and best final score"
    lowest = ", lowest best" if any(task.lower_is_better for task in study.tasks) else ""
    yield f"Final {study.metric} (last tenth of the steps{lowest}); tasks by {source}."
    yield f"Scores are normalised for each task, from 0 to 1 between {scale}."
    if study.counted:
        tasks = amount(len(study.counted), "tasks")
        yield f"The IQM is over all runs of {tasks}, with a 95% stratified bootstrap interval."


def notes(
    study: Study, strata: Mapping[str, list[Floats]], unplaced: list[Run], tuned: list[str], published: bool
) -> tuple[str, ...]:
    if study.unrelated:
        said = [UNRELATED, *_runs(study)]
    else:
        said = [*_ranking(study), *_left_out(study, published), *_seeds(study, strata), *_runs(study)]
    if unplaced:
        said.append(f"Left out, with no known task: {listed([run.name for run in unplaced])}.")
    if max(map(len, (study.ranked, *(task.cells for task in study.tasks)))) > MOST_DRAWN:
        said.append(f"Charts show the best {MOST_DRAWN} of the {len(study.entrants)} settings.")
    if tuned:
        said.append(f"Within a setting, these change with the task: {listed(list(short_keys(tuned).values()))}.")
    return tuple(map(printable, said))


def _ranking(study: Study) -> Iterator[str]:
    ranked = study.ranked
    if not ranked and any(task.scale for task in study.tasks):
        yield "The settings have no task in common, so there is no overall ranking."
    elif ranked and (unranked := [one.name for one in study.entrants if not one.overall]):
        yield f"Not ranked, for having too few of the tasks: {listed(unranked)}."
    if len(ranked) > 1 and ranked[1].verdict != "behind" and "overlaps #1" in ranked[1].notes:
        yield UNSETTLED
    iqms = [one.overall.iqm for one in ranked if one.overall]
    if iqms != sorted(iqms, reverse=True):
        yield DIVERGED_LAST


def _left_out(study: Study, published: bool) -> Iterator[str]:
    tasks = entered_by([one.name for one in study.ranked or study.entrants], study.tasks)
    holes = [
        f"{one.name} on {listed(lacking)}"
        for one in study.ranked or study.entrants
        if (lacking := [task.name for task in tasks if one.name not in task.verdicts])
    ]
    if holes:
        yield f"Missing: {listed(holes, '; ')}."
    if study.counted and (partial := [task.name for task in study.tasks if task.scale and task not in study.counted]):
        yield f"Left out of the overall figures, as not every setting has them: {listed(partial)}."
    if unscaled := [task.name for task in study.tasks if task.verdicts and not task.scale]:
        why = "the baselines do not have them" if published else "all their ranked runs tie, which gives no scale"
        yield f"Left out of the overall figures, as {why}: {listed(unscaled)}."
    if upset := [t.name for t in study.counted if t.scale and (t.scale[0] > t.scale[1]) != t.lower_is_better]:
        yield f"The baselines' low is a better score than their high on {listed(upset)}, which turns the ranking over."


def _seeds(study: Study, strata: Mapping[str, list[Floats]]) -> Iterator[str]:
    sizes = {(name, task.name): cell.n for task in study.tasks for name, cell in task.cells.items() if cell.rank}
    if len(counts := Counter(sizes.values())) > 1:
        usual = counts.most_common(1)[0][0]
        odd = [f"{name} has {n} on {task}" for (name, task), n in sizes.items() if n != usual]
        yield f"Unequal seeds: most cells have {usual}, but {listed(odd)}. In the IQM each run weighs the same."
        sound = [name for name in strata if not any(task.cells[name].diverged for task in study.counted)]
        leader = max(sound, key=lambda name: balanced_iqm(strata[name]), default=None)
        if leader and balanced_iqm(strata[leader]) > balanced_iqm(strata[study.entrants[0].name]):
            yield f"If each task weighed the same, {leader} would come first."
    if counts[1]:
        yield "One seed shows no spread, so " + (
            "there are no intervals." if len(counts) == 1 else "intervals that include such a cell are too narrow."
        )


def _runs(study: Study) -> Iterator[str]:
    troubled = [
        f"{name} on {task.name} ({', '.join(found)})"
        for task in study.tasks
        for name in task.cells
        if (found := faults(task, name))
    ]
    if troubled:
        yield f"Runs to check: {listed(troubled, '; ')}."
    ranked = {task: [run for cell in task.cells.values() if cell.rank for run in cell.scored] for task in study.tasks}
    if names := [task.name for task, runs in ranked.items() if uneven(last_steps(runs, task.metric))]:
        yield f"{UNEVEN} on {listed(names)}: each run counts with the score that it had reached."
