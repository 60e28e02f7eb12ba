"""`rltui compare`: runs grouped over seeds, best group first."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from difflib import get_close_matches

from rltui.analysis.compare.groups import Group, group
from rltui.analysis.compare.ranking import Ranking, at_common_step, rank
from rltui.analysis.wording import number
from rltui.cli.across import add_study, lower_wanted, present_state, print_study, studied, tasks_of
from rltui.cli.common import Failure, load_runs, note, print_json, print_table
from rltui.model import Run, printable
from rltui.present.rankings import ranking_records
from rltui.present.typesetting import Datum, Sheet, latex, markdown, markdown_text


def add_grouping(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--group-by",
        metavar="KEY[,KEY]",
        type=lambda text: [key.strip() for key in text.split(",") if key.strip()],
        action="extend",
        default=[],
        help="group by these config keys, not over seeds",
    )
    parser.add_argument("--statistic", choices=("mean", "iqm"), default="mean", help="over a group (default: mean)")


def grouped(runs: Sequence[Run], args: argparse.Namespace) -> list[Group]:
    try:
        return group(runs, args.group_by)
    except ValueError as error:
        raise Failure(printable(f"--group-by: {error}")) from None


def missing_metric(runs: Sequence[Run], wanted: str | None) -> Failure:
    known = sorted({name for run in runs for name in run.metrics})
    if not known:
        return Failure("no run has logged a point yet", 1)
    near = [name for name in known if (wanted or "").lower() in name.lower()] or get_close_matches(wanted or "", known)
    problem = f"no run has a metric {wanted}" if wanted else "no run has a headline metric"
    return Failure(printable(f"{problem}; give --metric one such as {', '.join((near or known)[:3])}"))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--metric", metavar="NAME", help="the metric to rank by (default: each run's headline)")
    add_grouping(parser)
    add_study(parser)
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print JSON")
    output.add_argument("--markdown", action="store_true", help="print a Markdown table")
    output.add_argument("--latex", action="store_true", help="print a LaTeX table for booktabs")


def run(args: argparse.Namespace) -> int:
    runs = load_runs(args)
    if not any((args.metric or one.primary) in one.metrics for one in runs):
        raise missing_metric(runs, args.metric)
    if args.across or args.baselines:
        print_study(studied(runs, args, args.metric), args)
        return 0
    tasks, state = tasks_of(runs, args), present_state()
    runs, state, cut = at_common_step(runs, state, tasks, args.metric) if args.common_step else (runs, state, [])
    ranking = rank(grouped(runs, args), state, args.metric, args.statistic, lower_wanted(args), tasks)
    sheet, method = _sheet(ranking, args.statistic), _method(ranking, args.statistic)
    remarks = [*cut, *ranking.notes]
    if args.markdown:
        print(markdown(sheet) + "\n\n" + markdown_text(" ".join([method, *remarks])))
        return 0
    if args.latex:
        print(latex(sheet, " ".join([method, *remarks])))
    elif args.json:
        print_json(ranking_records(ranking))
        remarks[:0] = [printable(f"{one.group.name}: {', '.join(one.notes)}") for one in ranking.standings if one.notes]
    else:
        print_table(*sheet.plain())
        remarks.insert(0, method)
    for remark in remarks + ["--across ranks the settings over all tasks, by normalised scores."] * tasks.differ:
        note(remark)
    return 0


def _method(ranking: Ranking, statistic: str) -> str:
    metrics = {one.metric for one in ranking.standings if one.n}
    subject = printable(str(*metrics)) if len(metrics) == 1 else "headline"
    order = "lowest" if ranking.lower_is_better else "highest"
    return f"Final {subject} (last tenth of the steps), {order} {'IQM' if statistic == 'iqm' else 'mean'} first."


def _sheet(ranking: Ranking, statistic: str) -> Sheet:
    standings = ranking.standings
    columns = {
        "#": [str(place) if one.n else "-" for place, one in enumerate(standings, 1)],
        "group": [printable(one.group.name) for one in standings],
        "metric": [printable(one.metric or "-") for one in standings],
        "n": [str(one.n) for one in standings],
        "mean": [number(one.mean) for one in standings],
        "IQM": [number(one.iqm) for one in standings],
        "95% interval" + " of IQM" * (statistic == "iqm"): [
            "-" if one.low is None else f"{number(one.low)} to {number(one.high)}" for one in standings
        ],
        "notes": [", ".join(one.notes) for one in standings],
    }
    if len({one.metric for one in standings if one.n}) <= 1:
        del columns["metric"]
    if not any(columns["notes"]):
        del columns["notes"]
    words = [at for at, name in enumerate(columns) if name in ("group", "metric", "notes")]
    return Sheet(list(columns), [list(map(Datum, row)) for row in zip(*columns.values(), strict=True)], words=words)
