"""`rltui compare`: runs grouped over seeds, or a study across tasks. `plot` and `diff` share its helpers."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from difflib import get_close_matches

from rltui.analysis.compare.groups import Group, group
from rltui.analysis.compare.pooling import repeats_note
from rltui.analysis.compare.ranking import Ranking, Terms
from rltui.analysis.compare.rivals import SHORT
from rltui.analysis.compare.tasks import NO_TASK, Tasks, find_tasks
from rltui.analysis.expressions import direction_note
from rltui.analysis.study.building import check_baselines, study
from rltui.analysis.study.caveats import UNEVEN
from rltui.analysis.study.results import Study
from rltui.cli.common import (
    COMPARING,
    Failure,
    add_options,
    baselines_of,
    checking,
    load_runs,
    note,
    note_readings,
    present_state,
    print_json,
    with_expressions,
)
from rltui.model import Run
from rltui.present import rankings
from rltui.present.rankings import ranking_method, ranking_notes, ranking_records, ranking_sheet
from rltui.present.typesetting import latex, markdown, markdown_text


def grouped(runs: Sequence[Run], args: argparse.Namespace) -> list[Group]:
    with checking("--group-by"):
        return group(runs, args.group_by)


def missing_metric(runs: Sequence[Run], wanted: str | None) -> Failure:
    known = sorted({name for run in runs for name in run.metrics})
    if not known:
        return Failure("no run has logged a point yet", 1)
    near = [name for name in known if (wanted or "").lower() in name.lower()] or get_close_matches(wanted or "", known)
    problem = f"no run has a metric {wanted}" if wanted else "no run has a headline metric"
    return Failure(f"{problem}; give --metric one such as {', '.join((near or known)[:3])}")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--metric", metavar="NAME", help="the metric or expression to rank by (default: each run's headline)"
    )
    add_options(parser, *COMPARING)
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print JSON")
    output.add_argument("--markdown", action="store_true", help="print a Markdown table")
    output.add_argument("--latex", action="store_true", help="print a LaTeX table for booktabs")


def run(args: argparse.Namespace) -> int:
    runs = with_expressions(load_runs(args), "--metric", args.metric or "")
    note_readings(runs, bool(args.metric))
    if not any((args.metric or one.primary) in one.metrics for one in runs):
        raise missing_metric(runs, args.metric)
    if args.across or args.baselines:
        print_study(studied(runs, args, args.metric), args)
        return 0
    terms = terms_of(runs, args, args.metric)
    scored, state, cut = terms.cut(runs, present_state())
    found = terms.rank(grouped(scored, args), state)
    if args.json:
        print_json(ranking_records(found))
        remarks = [*cut, *ranking_notes(found)]
    else:
        remarks = _print_rankings(found, cut, args)
    if not args.group_by:
        remarks += repeats_note(scored)
    if not args.common_step and any(one.has_short_runs for one in found):
        remarks.append("An unfinished run with under half the usual length is too short; --common-step compares it.")
    if terms.tasks.differ and not args.markdown:
        remarks.append("--across ranks the settings over all tasks, by normalised scores.")
    note(*remarks)
    return 0


def _print_rankings(found: list[Ranking], cut: list[str], args: argparse.Namespace) -> list[str]:
    """Gives what is left to say on standard error. Of several plain tables, each has its method as a heading."""
    tables = []
    for ranking in found:
        sheet, method = ranking_sheet(ranking, args.statistic), ranking_method(ranking, args.statistic)
        caption = " ".join([method, *cut, *ranking.notes])
        if args.markdown:
            tables += [markdown(sheet), markdown_text(caption)]
        elif args.latex:
            tables.append(latex(sheet, caption))
        else:
            tables.append(f"{method}\n{sheet.text()}" if found[1:] else sheet.text())
    print("\n\n".join(tables))
    if args.markdown:
        return []
    methods = [] if args.latex or found[1:] else [ranking_method(found[0], args.statistic)]
    return [*methods, *cut, *ranking_notes(found)]


def tasks_of(runs: Sequence[Run], args: argparse.Namespace) -> Tasks:
    with checking("--task"):
        return find_tasks(runs, args.task)


def terms_of(runs: Sequence[Run], args: argparse.Namespace, metric: str | None) -> Terms:
    tasks, lower = tasks_of(runs, args), args.better == "lower" if args.better else None
    if lower is None:
        note(*direction_note(runs, metric))
    return Terms(tasks, metric, args.group_by, args.statistic, lower, baselines_of(args), args.common_step)


def studied(runs: Sequence[Run], args: argparse.Namespace, metric: str | None) -> Study:
    terms = terms_of(runs, args, metric)
    if not terms.tasks.of:
        raise Failure(f"--across: {NO_TASK}; give --task a config key, or name:2 for the second part of the name")
    with checking():
        check_baselines(terms.baselines, terms.tasks)
        return study(runs, present_state(), terms)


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
        own = [f"{one.name}: {', '.join(one.notes)}" for one in found.entrants if one.notes]
        remarks = [*found.method, *found.notes, *own]
    else:
        print("\n\n".join(sheet.text() for sheet in rankings.sheets(found)))
        remarks = [*rankings.plain_method(found), *found.notes]
    note(*remarks)
    if not args.common_step and any(remark.startswith(UNEVEN) or SHORT in remark for remark in remarks):
        note("--common-step compares them at the last step that all have reached.")
