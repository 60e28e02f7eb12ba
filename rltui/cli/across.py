"""The study on the command line: its options, and its tables."""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable, Sequence

from rltui.analysis.compare.tasks import NO_TASK, Tasks, find_tasks
from rltui.analysis.report import assess
from rltui.analysis.study import Study, check_baselines, study
from rltui.analysis.study.caveats import UNEVEN
from rltui.cli.common import Failure, add_baselines, add_task, baselines_of, note, print_json, print_table
from rltui.model import Run, printable
from rltui.present import rankings


def add_study(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--across", action="store_true", help="a study: the settings over all tasks, by normalised scores")
    add_task(parser)
    add_baselines(parser)
    add("--common-step", action="store_true", help="cut the runs of a task at the last step that all have reached")
    add("--better", choices=("higher", "lower"), help="which way is up (default: as the metric says)")


def tasks_of(runs: Sequence[Run], args: argparse.Namespace) -> Tasks:
    try:
        return find_tasks(runs, args.task)
    except ValueError as error:
        raise Failure(f"--task: {error}") from None


def present_state() -> Callable[[Run], str]:
    now = time.time()
    return lambda run: assess(run, now).status.state


def lower_wanted(args: argparse.Namespace) -> bool | None:
    return args.better == "lower" if args.better else None


def studied(runs: Sequence[Run], args: argparse.Namespace, metric: str | None) -> Study:
    tasks = tasks_of(runs, args)
    if not tasks.of:
        raise Failure(f"--across: {NO_TASK}; give --task a config key, or name:2 for the second part of the name")
    baselines = baselines_of(args)
    try:
        check_baselines(baselines, tasks)
        return study(
            runs,
            tasks,
            present_state(),
            metric=metric,
            by=args.group_by,
            statistic=args.statistic,
            lower=lower_wanted(args),
            baselines=baselines,
            common_step=args.common_step,
        )
    except ValueError as error:
        raise Failure(str(error)) from None


def print_study(found: Study, args: argparse.Namespace) -> None:
    """Markdown and LaTeX carry their method and warnings with them; otherwise these go to standard error."""
    remarks: Sequence[str] = ()
    if args.markdown:
        print(rankings.as_markdown(found))
    elif args.latex:
        print(rankings.as_latex(found))
        remarks = found.notes
    elif args.json:
        print_json(rankings.study_records(found))
        own = [printable(f"{one.name}: {', '.join(one.notes)}") for one in found.entrants if one.notes]
        remarks = [*found.method, *found.notes, *own]
    else:
        for index, sheet in enumerate(rankings.sheets(found)):
            print("\n" * bool(index), end="")
            print_table(*sheet.plain())
        remarks = [*rankings.plain_method(found), *found.notes]
    for remark in remarks:
        note(remark)
    if not args.common_step and any(remark.startswith(UNEVEN) for remark in remarks):
        note("--common-step compares them at the last step that all have reached.")
