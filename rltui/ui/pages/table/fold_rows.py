"""The row that stands for a folder or a sweep in the table of runs."""

from __future__ import annotations

from collections import Counter

from rltui.analysis.compare.rivals import find_rivals
from rltui.analysis.metrics import scores
from rltui.analysis.sweeps import sweeps_in
from rltui.analysis.wording import number
from rltui.model import Run
from rltui.present.sweeps import outlook, sweep_words
from rltui.ui.data.outline import Fold
from rltui.ui.data.run_list import RunList
from rltui.ui.looks import STATES, plural
from rltui.ui.rows import Row, join, span, width_of


def best_in(run_list: RunList, fold: Fold) -> Run | None:
    """None unless one ranking holds all that have a rank, and those are known to have one task or all have none."""
    runs = [run_list.reports[key].run for key in fold.names]
    tasks = run_list.tasks
    found = [one for one in find_rivals(runs, run_list.states.__getitem__, tasks) if one.places]
    if len(found) != 1 or len(found[0].places) < 2 or len({tasks.of.get(run.name) for run in found[0].places}) > 1:
        return None
    return found[0].runs[0]


def speaker_of(run_list: RunList, fold: Fold) -> str:
    """The run that is previewed for a fold: its best, or else the one with the longest curve."""
    runs = (run_list.reports[key].run for key in fold.names)
    return (best_in(run_list, fold) or max(runs, key=lambda run: len(run.metrics.get(run.primary or "", ())))).key


def fold_summary(run_list: RunList, fold: Fold, width: int) -> Row:
    """How many runs, their states, when they end and the best score. The states lose their words to make room."""
    reports, now = [run_list.reports[key] for key in fold.names], run_list.clock()
    counts = Counter[str](report.status.state for report in reports)
    if sweep := reports[0].sweep if fold.is_sweep else None:
        ends = [] if sweep.is_over(now) and not sweep.unstarted else [sweep_words(sweep, now)]
    else:
        ends = outlook([one for one in reports if one.status.state == "running"], sweeps_in(reports), now)[-1:]
    rest = [[span(words)] for words in ends]
    if (best := best_in(run_list, fold)) and (result := scores(best)):
        rest.append([("best final ", "muted"), (number(result.final), "")])
    elif (tasks := run_list.tasks.among(report.run for report in reports)).differ:
        rest.append([(plural(len(tasks.names), "task"), "muted")])

    def parts(words: bool) -> list[Row]:
        states = (
            [(f"{sign} {counts[state]} {state}" if words else f"{sign}{counts[state]}", role)]
            for state, (sign, role) in STATES.items()
            if counts[state]
        )
        return [[(plural(len(reports), "run").rjust(8), "")], join(states, (" ", "")), *rest]

    return full if width_of(full := join(parts(True))) <= width else join(parts(False), width=width)
