"""Building a study: which runs on different tasks are the same setting, and how the settings compare."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from rltui.analysis.compare import statistics
from rltui.analysis.compare.code import changed_files
from rltui.analysis.compare.differences import differences, short_keys
from rltui.analysis.compare.groups import Group, group, named
from rltui.analysis.compare.names import stem, titled
from rltui.analysis.compare.pooling import grounds, repeats_note, split
from rltui.analysis.compare.ranking import (
    Baselines,
    Ranking,
    Standing,
    Terms,
    diverged_share,
    warning_note,
)
from rltui.analysis.compare.rivals import StateOf
from rltui.analysis.compare.statistics import Statistic
from rltui.analysis.compare.tasks import Tasks, bare_task, without_task
from rltui.analysis.metrics import differ
from rltui.analysis.study import caveats
from rltui.analysis.study.results import MOST_DRAWN, Entrant, Overall, Study, TaskResult, Verdict, entered_by
from rltui.analysis.wording import config_text
from rltui.memo import Memo
from rltui.model import Config, Floats, Run, printable
from rltui.model.text import regex
from rltui.vocabulary.config_keys import setting

_ALGORITHM = regex(r"(?:^|[/.])(?:algo?|algorithm|agent|method|learner)(?:[_/.]name)?$", re.IGNORECASE)
# These stand in for a config key where none tells groups apart: the runs' name without seed, and the group's name.
_STEM, _TITLE = "\0stem", "\0title"

_COUNTED = regex(r"(\d+) (.+)")  # a note of a ranking, such as "2 unfinished"


@dataclass(frozen=True, eq=False)
class _Seeds:
    """The runs of one setting on one task."""

    task: str
    runs: tuple[Run, ...]
    traits: dict[str, Hashable]  # by key; blind to the task's name inside a value

    @property
    def config(self) -> Config:
        return self.runs[0].config


_Setting = tuple[list[_Seeds], list[str]]  # its runs on each task, and the keys that it is known by


def match(runs: Sequence[Run], tasks: Tasks, by: Sequence[str] = ()) -> tuple[list[Group], list[str]]:
    """The settings among runs that all have a task; and the config keys that change with the task inside a setting.

    Hyperparameters are often tuned for each task, so runs can be one setting although their configs differ. They are
    therefore divided by algorithm, and then only as far as it takes to part the groups of seeds within every task.
    """
    if by:
        return group(runs, by), []
    groups = [(task or "", one) for task, own in tasks.split(runs).items() for one in group(own)]
    found = differences([one.runs[0] for _, one in groups])
    keys = [one.key for one in found if not one.noise and one.key not in tasks.keys]
    code = dict(changed_files([one.runs[0] for _, one in groups]))
    cells = [_Seeds(task, one.runs, _traits(one, task, keys, code)) for task, one in groups]
    algorithm = [key for key in keys if _ALGORITHM.search(key)]
    settings = [one for part in _divide(cells, algorithm) for one in _settings(part, algorithm, keys)]
    tuned = [key for key in keys if any(len({cell.traits.get(key) for cell in own}) > 1 for own, _ in settings)]
    members = [tuple(run for cell in own for run in cell.runs) for own, _ in settings]
    labels = titled(runs)
    return [
        Group(labels[one.runs[0].name], one.runs) if len(one.runs) == 1 and one.runs[0].title else one
        for one in named(_titles(settings), members)
    ], tuned


def _traits(seeds: Group, task: str, keys: list[str], code: dict[str, dict[str, str]]) -> dict[str, Hashable]:
    first = seeds.runs[0]
    config = {**first.config, **{key: own[first.name] for key, own in code.items() if first.name in own}}
    stems = {stem(without_task(run.name, task)) for run in seeds.runs}
    names = {
        _STEM: min(stems) if len(stems) == 1 else "",
        _TITLE: without_task(seeds.name, task).strip("-_/ ") or seeds.name,
    }
    return names | {
        key: (setting(key, without_task(value, task) if isinstance(value := config[key], str) else value),)
        for key in keys
        if key in config
    }


def _divide(cells: list[_Seeds], by: list[str]) -> list[list[_Seeds]]:
    return split(cells, lambda cell: tuple(map(cell.traits.get, by)))


def _settings(cells: list[_Seeds], known_by: list[str], keys: list[str]) -> Iterator[_Setting]:
    """Divides until no task has two groups in one part."""
    tasks = len({cell.task for cell in cells})
    # For each key that parts some task's groups: the holes that it would leave in the table of settings by tasks.
    holes = {}
    for key in (*keys, _STEM, _TITLE) if tasks < len(cells) else ():
        if (filled := len({(cell.task, cell.traits.get(key)) for cell in cells})) > tasks:
            holes[key] = len({cell.traits.get(key) for cell in cells}) * tasks - filled
    if holes:
        key = min(holes, key=holes.__getitem__)
        for part in _divide(cells, [key]):
            yield from _settings(part, [*known_by, key], keys)
    elif any(key in cells[0].traits for key in known_by) or _one_program(cells):
        yield cells, known_by
    else:  # nothing but their names says that these belong together
        yield from ((part, [*known_by, _STEM]) for part in _divide(cells, [_STEM]))


def _one_program(cells: list[_Seeds]) -> bool:
    return all(cell.config and cell.config.keys() == cells[0].config.keys() for cell in cells)


def _titles(settings: list[_Setting]) -> list[str]:
    """What the runs' names have in common, if that says which setting it is; or else the keys that it is known by."""
    stems = [{str(cell.traits[_STEM]) for cell in own} for own, _ in settings]
    if all(len(names) == 1 and min(names) for names in stems) and len(set(map(min, stems))) == len(settings):
        return list(map(min, stems))
    short = short_keys(list({key: None for _, keys in settings for key in keys}))

    def word(key: str, cell: _Seeds) -> str:
        if key not in cell.config:
            trait = cell.traits.get(key, "")
            return f"{key}={trait[0]}" if isinstance(trait, tuple) else str(trait)  # a file of code, or a name
        text = without_task(config_text(cell.config[key]), cell.task).strip("-_/ ")
        return text if _ALGORITHM.search(key) else f"{short[key]}={text}"

    return [
        " ".join(dict.fromkeys(filter(None, (word(key, own[0]) for key in keys)))) or "default"
        for own, keys in settings
    ]


def study(runs: Sequence[Run], state: StateOf, terms: Terms, memo: Memo[Any] | None = None) -> Study:
    """ValueError for a key in `terms.by` that no run has.

    With the `memo` of the last call, a run that has only grown costs no more than its own task and setting.
    """
    memo = memo or Memo()
    memo.next_round()
    known: Sequence[Run] = sorted((run for run in runs if run.name in terms.tasks.of), key=lambda run: run.name)
    tasks, published = terms.tasks.among(known), terms.baselines is not None
    known, state, cut = terms.cut(known, state)
    evidence = list(map(grounds, known)), tasks.of, tasks.keys, tuple(terms.by)
    matched, tuned = memo.get("settings", evidence, lambda: match(known, tasks, terms.by))
    newest = {run.name: run for run in known}
    groups = [Group(one.name, tuple(newest[run.name] for run in one.runs)) for one in matched]
    cells: dict[str, list[Group]] = {name: [] for name in tasks.names}
    for one in groups:
        for task, own in tasks.split(one.runs).items():
            cells[task or ""].append(Group(one.name, tuple(own)))
    results: list[TaskResult] = []
    for name, entered in cells.items():
        members = [(one.name, run, state(run)) for one in entered for run in one.runs]
        inputs = members, terms.metric, terms.statistic, terms.lower, terms.baselines
        results.append(memo.get(("task", name), inputs, partial(_task, name, entered, state, terms)))
    ranked, counted = _comparable([one.name for one in groups], results)
    strata = {name: [task.normalise(task.finals(name)) for task in counted] for name in ranked}
    names = {cell.metric for task in results for cell in task.cells.values() if cell.n}
    subject = printable(str(*names)) if len(names) == 1 else "headline"
    overall = {
        name: memo.get(("overall", name), [one.tobytes() for one in own], partial(_overall, own))
        for name, own in strata.items()
    }
    found = Study(_entrants(groups, results, overall), tuple(results), tuple(counted), terms.statistic, subject, (), ())
    unplaced = [run for run in runs if run.name not in tasks.of]
    repeats = [] if terms.by else memo.get("repeats", list(map(grounds, runs)), lambda: repeats_note(runs))
    return replace(
        found,
        method=(*caveats.method(found, tasks.source, published), *cut),
        notes=(*caveats.notes(found, strata, unplaced, tuned, published), *repeats),
    )


def check_baselines(baselines: Baselines | None, tasks: Tasks) -> None:
    """ValueError if they would leave nothing to rank."""
    if baselines is not None and not any(_baseline(baselines, name) for name in tasks.names):
        raise ValueError(f"the baselines name none of the tasks, which are {caveats.listed(tasks.names)}")


def _baseline(baselines: Baselines, task: str) -> tuple[float, float] | None:
    """Papers write `Ms. Pacman` for `ALE/MsPacman-v5`."""
    if task in baselines:
        return baselines[task]
    for form in (str.lower, bare_task):
        if len(alike := {scale for name, scale in baselines.items() if form(name) == form(task)}) == 1:
            return alike.pop()
    return None


def _task(name: str, groups: list[Group], state: StateOf, terms: Terms) -> TaskResult:
    ranking, *others = terms.rank(groups, state)
    statistic, baselines = terms.statistic, terms.baselines
    scored = [one for one in ranking.standings if one.rank]
    verdicts: dict[str, Verdict] = {
        one.group.name: _verdict(_span(one, statistic), _span(scored[0], statistic), max(one.n, scored[0].n) > 1)
        if diverged_share([one]) == diverged_share(scored[:1])
        else "behind"
        for one in scored
    }
    lowest = ranking.rivals.lower_is_better
    result = TaskResult(name, terms.metric, _cells(ranking, others), verdicts, lowest, None)
    if baselines is not None:
        return replace(result, scale=_baseline(baselines, name) if scored else None)
    finals = [final for setting in verdicts for final in result.finals(setting).tolist()]
    if not finals or not differ(low := min(finals), high := max(finals)):
        return result
    return replace(result, scale=(high, low) if lowest else (low, high))


def _cells(ranking: Ranking, others: list[Ranking]) -> dict[str, Standing]:
    """A task has one scale, that of its largest ranking. The runs of its other rankings have no score on it."""
    cells = {one.group.name: one for one in ranking.standings}
    for other in others:
        for one in other.standings:
            note = f"{len(one.group.runs)} with {'another headline or unit' if one.metric else 'no score'}, left out"
            own = cells.get(one.group.name, Standing(replace(one.group, runs=()), one.metric))
            cells[one.group.name] = replace(own, notes=(*own.notes, note))
    return cells


def _span(one: Standing | Overall, statistic: Statistic) -> tuple[float, float, float]:
    score: float = getattr(one, statistic)
    return score, score if one.low is None else one.low, score if one.high is None else one.high


def _verdict(own: tuple[float, float, float], best: tuple[float, float, float], repeated: bool) -> Verdict:
    """Behind only where the intervals lie apart. Single runs have none, and settle nothing."""
    if not differ(*sorted((own[0], best[0]))):
        return "best"
    return "behind" if repeated and max(own[1], best[1]) > min(own[2], best[2]) else "close"


def _comparable(settings: list[str], tasks: list[TaskResult]) -> tuple[list[str], list[TaskResult]]:
    """The settings to rank, and the tasks that all of them have: no setting may gain by skipping a hard task.

    A setting that would cost the others more than half of their tasks is left unranked instead.
    """
    usable = [task for task in tasks if task.scale]
    held = Counter(setting for task in usable for setting in task.verdicts)
    ranked = sorted((setting for setting in settings if held[setting]), key=lambda setting: -held[setting])
    if len(tasks) > 1 and max(Counter(name for task in tasks for name in task.cells).values()) == 1:
        return [], []  # unrelated runs: the ranking of one of their tasks would pass for that of all
    contested = sum(len(task.verdicts) > 1 for task in usable)
    while True:
        shared = [task for task in usable if all(setting in task.verdicts for setting in ranked)]
        if len(ranked) <= 2 or 2 * len(shared) >= contested:
            return (ranked, shared) if shared else ([], [])
        ranked.pop()


def _overall(strata: list[Floats]) -> Overall:
    ends = statistics.iqm_interval(strata)
    low, high = (None, None) if ends is None else ends.tolist()
    mean = float(np.mean([one.mean() for one in strata]))
    return Overall(sum(map(len, strata)), mean, float(statistics.iqm(strata)), low, high)


def _against(own: Overall, other: Overall) -> Verdict:
    return _verdict(_span(own, "iqm"), _span(other, "iqm"), own.low is not None or other.low is not None)


def _entrants(groups: list[Group], tasks: list[TaskResult], overall: Mapping[str, Overall]) -> tuple[Entrant, ...]:
    lost = {name: diverged_share([task.cells[name] for task in tasks if name in task.cells]) for name in overall}
    order = sorted(overall, key=lambda name: (lost[name], -overall[name].iqm, name))
    groups = sorted(groups, key=lambda one: (order.index(one.name) if one.name in overall else len(order), one.name))
    names = [one.name for one in groups]
    colours = {name: place for place, name in enumerate(sorted(names[:MOST_DRAWN]) + names[MOST_DRAWN:])}
    beats = _chances(list(colours), tasks)
    entered = entered_by(overall, tasks)
    entrants = []
    for one in groups:
        own, verdict = overall.get(one.name), None
        notes = warning_note(one.runs) + _tally(one.name, entered if own else tasks)
        if own:
            verdicts: list[Verdict] = [
                _against(own, overall[name]) if lost[name] == lost[one.name] else "behind"
                for name in order[: order.index(one.name)]
            ]
            above = next((place for place, found in enumerate(verdicts, 1) if found != "behind"), None)
            if above is not None and own.low is not None:
                notes.insert(0, f"overlaps #{above}")
            verdict = verdicts[0] if verdicts else "best"
        entrants.append(Entrant(one, colours[one.name], own, verdict, beats[one.name], tuple(notes)))
    return tuple(entrants)


def _chances(settings: list[str], tasks: list[TaskResult]) -> dict[str, dict[str, float]]:
    """These need no normalising, so each pair is judged on every task that both have."""
    finals = {
        name: {
            task.name: task.finals(name) * (-1 if task.lower_is_better else 1)
            for task in tasks
            if name in task.verdicts
        }
        for name in settings
    }
    chances: dict[str, dict[str, float]] = {name: {} for name in settings}
    for at, name in enumerate(settings):
        for other in settings[at + 1 :]:
            if shared := [task for task in finals[name] if task in finals[other]]:
                chance = statistics.chance_of_beating(
                    *([finals[one][task] for task in shared] for one in (name, other))
                )
                chances[name][other], chances[other][name] = chance, 1 - chance
    return chances


def _tally(setting: str, tasks: list[TaskResult]) -> list[str]:
    """What the rankings of the tasks say of its runs, added up."""
    counts: Counter[str] = Counter()
    for task in tasks:
        for note in task.cells[setting].notes if setting in task.cells else ():
            if found := _COUNTED.fullmatch(note):
                counts[found[2]] += int(found[1])
    missing = sum(setting not in task.verdicts for task in tasks)
    lacks = [f"lacks {missing} of {len(tasks)} tasks"] if missing else []
    return [*lacks, *(f"{count} {what}" for what, count in counts.items())]
