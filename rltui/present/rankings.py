"""A ranking or a study as tables for people, and as records for programs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rltui.analysis.compare.ranking import Ranking, Standing
from rltui.analysis.compare.statistics import INTERVAL_NAMES
from rltui.analysis.study.caveats import faults
from rltui.analysis.study.results import Entrant, Study, TaskResult
from rltui.analysis.wording import number
from rltui.model import printable
from rltui.present.typesetting import SIGNS, Datum, Sheet, latex, markdown, markdown_text


def ranking_method(ranking: Ranking, statistic: str) -> str:
    rivals = ranking.rivals
    if not rivals.places:
        return f"Not ranked: {rivals.title}."
    order = f"{'lowest' if rivals.lower_is_better else 'highest'} {'IQM' if statistic == 'iqm' else 'mean'} first"
    task = f" on {rivals.task}" if rivals.task else ""
    objective = f" ({rivals.objective})" if rivals.objective else ""
    return printable(f"Final {rivals.metric}{objective}{task} (last tenth of the {rivals.unit}), {order}.")


def ranking_notes(found: Sequence[Ranking]) -> list[str]:
    """Where there are several rankings, each note names its own."""
    return [f"{one.rivals.title}: {note}" if found[1:] else note for one in found for note in one.notes]


def ranking_sheet(ranking: Ranking, statistic: str) -> Sheet:
    def row(one: Standing) -> list[Datum]:
        interval = "-" if one.low is None else f"{number(one.low)} to {number(one.high)}"
        figures = str(one.n), number(one.mean), number(one.iqm), interval
        return list(map(Datum, (str(one.rank or "-"), one.group.name, *figures, ", ".join(one.notes))))

    header = ["#", "group", "n", "mean", "IQM", INTERVAL_NAMES[statistic], "notes"]
    return Sheet(header, list(map(row, ranking.standings)), words=(1, 6)).without_blank_notes()


def overall(study: Study) -> Sheet:
    rows = [
        [
            Datum(str(place) if one.overall else "-"),
            Datum(one.name),
            Datum(str(one.overall.n if one.overall else 0)),
            _iqm(one),
            _mean(one),
            Datum(", ".join(one.notes)),
        ]
        for place, one in enumerate(study.entrants, 1)
    ]
    return Sheet(["#", "setting", "n", "normalised IQM", "mean", "notes"], rows, words=(1, 5)).without_blank_notes()


def by_task(study: Study, totals: bool = False) -> Sheet:
    """A row for each task and a column for each setting, since tasks are the more numerous."""
    rows = [[Datum(task.name), *(_cell(study, task, one.name) for one in study.entrants)] for task in study.tasks]
    below = [
        [Datum("Normalised IQM"), *map(_iqm, study.entrants)],
        [Datum("Normalised mean"), *map(_mean, study.entrants)],
    ]
    return Sheet(["task", *(one.name for one in study.entrants)], rows, below if totals and study.ranked else ())


def chances(study: Study) -> Sheet:
    rows = [
        [
            Datum(one.name),
            *(Datum(f"{one.beats[other.name]:.2f}" if other.name in one.beats else "-") for other in study.entrants),
        ]
        for one in study.entrants
    ]
    return Sheet(["chance to beat", *(one.name for one in study.entrants)], rows)


def within_tasks(study: Study) -> Sheet:
    """Each task's settings, best first. For unrelated runs, whose table of settings by tasks would be nearly empty."""
    rows = [
        [Datum(task.name), Datum(name), Datum(str(cell.n)), _cell(study, task, name)]
        for task in study.tasks
        for name, cell in task.cells.items()
    ]
    return Sheet(["task", "setting", "n", "final"], rows, words=(0, 1))


def sheets(study: Study) -> list[Sheet]:
    if study.unrelated:
        return [within_tasks(study)]
    tables = [overall(study), by_task(study)]
    return [*tables, chances(study)] if len(study.entrants) > 1 else tables


def plain_method(study: Study) -> list[str]:
    return [*study.method, key(study, SIGNS["best"], SIGNS["close"], "!")]


def as_markdown(study: Study) -> str:
    said = " ".join([*study.method, key(study, "bold", "italic", "†"), *study.notes])
    return "\n\n".join([*map(markdown, sheets(study)), markdown_text(said)])


def as_latex(study: Study) -> str:
    said = " ".join([*study.method, key(study, "bold", "underlined", "dagger"), *study.notes])
    return latex(by_task(study, totals=True), said)


def key(study: Study, best: str, close: str, flagged: str) -> str:
    """What a cell of `by_task` holds, given how the three marks look."""
    any_flagged = any(faults(task, name) for task in study.tasks for name in task.cells)
    to_check = f", {flagged}: runs to check" if any_flagged else ""
    return (
        f"A task's cell is the {'IQM' if study.statistic == 'iqm' else 'mean'} of its seeds "
        f"[{INTERVAL_NAMES[study.statistic]}]; "
        f"{best}: best, {close}: not clearly behind it{to_check}."
    )


def _iqm(one: Entrant) -> Datum:
    own = one.overall
    return Datum("", own.iqm, own.low, own.high, one.verdict) if own else Datum("-")


def _mean(one: Entrant) -> Datum:
    return Datum("", one.overall.mean) if one.overall else Datum("-")


def _cell(study: Study, task: TaskResult, setting: str) -> Datum:
    cell = task.cells.get(setting)
    if cell is None:
        return Datum("missing")
    score = getattr(cell, study.statistic)
    return Datum("no score", score, cell.low, cell.high, task.verdicts.get(setting), bool(faults(task, setting)))


def ranking_records(found: Sequence[Ranking]) -> list[dict[str, Any]]:
    return [
        {"group": one.group.name, "runs": [member.name for member in one.group.runs]}
        | {name: getattr(one, name) for name in ("metric", "n", "mean", "iqm", "low", "high")}
        | {"task": ranking.rivals.task, "rank": one.rank, "notes": list(one.notes)}
        for ranking in found
        for one in ranking.standings
    ]


def study_records(study: Study) -> list[dict[str, Any]]:
    def raw(cell: Standing) -> dict[str, Any]:
        return {name: getattr(cell, name) for name in ("n", "mean", study.statistic, "low", "high")}

    records = []
    for place, one in enumerate(study.entrants, 1):
        cells = {task.name: task.cells[one.name] for task in study.tasks if one.name in task.cells}
        metrics = [cell.metric for cell in cells.values() if cell.metric]
        records.append(
            {
                "group": one.name,
                "runs": [member.name for member in one.group.runs],
                "metric": max(metrics, key=metrics.count, default=None),
                "n": one.overall.n if one.overall else 0,
                **{name: getattr(one.overall, name, None) for name in ("mean", "iqm", "low", "high")},
                "task": next(iter(cells)) if len(cells) == 1 else None,
                "rank": place if one.overall else None,
                "notes": list(one.notes),
                "tasks": {task: raw(cell) for task, cell in cells.items()},
                "beats": dict(one.beats),
            }
        )
    return records
