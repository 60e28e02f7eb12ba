"""Which runs on different tasks are the same setting."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from rltui.analysis.compare.differences import differences, short_keys
from rltui.analysis.compare.groups import Group, group, named, split
from rltui.analysis.compare.names import stem, titled
from rltui.analysis.compare.tasks import Tasks, without_task
from rltui.analysis.wording import config_text
from rltui.model import Config, Run
from rltui.model.text import regex
from rltui.vocabulary.config_keys import setting

_ALGORITHM = regex(r"(?:^|[/.])(?:algo?|algorithm|agent|method|learner)(?:[_/.]name)?$", re.IGNORECASE)
# These stand in for a config key where none tells groups apart: the runs' name without seed, and the group's name.
_STEM, _TITLE = "\0stem", "\0title"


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
    cells = [_Seeds(task, one.runs, _traits(one, task, keys)) for task, one in groups]
    algorithm = [key for key in keys if _ALGORITHM.search(key)]
    settings = [one for part in _divide(cells, algorithm) for one in _settings(part, algorithm, keys)]
    tuned = [key for key in keys if any(len({cell.traits.get(key) for cell in own}) > 1 for own, _ in settings)]
    members = [tuple(run for cell in own for run in cell.runs) for own, _ in settings]
    labels = titled(runs)
    return [
        Group(labels[one.runs[0].name], one.runs) if len(one.runs) == 1 and one.runs[0].title else one
        for one in named(_titles(settings), members)
    ], tuned


def _traits(seeds: Group, task: str, keys: list[str]) -> dict[str, Hashable]:
    config = seeds.runs[0].config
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
            return str(cell.traits.get(key, ""))
        text = without_task(config_text(cell.config[key]), cell.task).strip("-_/ ")
        return text if _ALGORITHM.search(key) else f"{short[key]}={text}"

    return [
        " ".join(dict.fromkeys(filter(None, (word(key, own[0]) for key in keys)))) or "default"
        for own, keys in settings
    ]
