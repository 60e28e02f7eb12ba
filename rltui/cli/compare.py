"""`rltui compare`: runs grouped over seeds, best group first."""

from __future__ import annotations

import argparse
import re
import time
from collections.abc import Sequence
from difflib import get_close_matches

from rltui.analysis.groups import Group, group
from rltui.analysis.ranking import Ranking, rank
from rltui.analysis.report import assess
from rltui.analysis.wording import number
from rltui.cli.common import Failure, load_runs, note, print_json, print_table
from rltui.model import Run, printable

# What Markdown, or GitHub on top of it, would act on: an underscore inside a word is plain.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$!@]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|:(?=\S)|(?<=www)\.", re.IGNORECASE)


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
    parser.add_argument("--better", choices=("higher", "lower"), help="which way is up (default: as the metric says)")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print JSON")
    output.add_argument("--markdown", action="store_true", help="print a Markdown table")


def run(args: argparse.Namespace) -> int:
    runs, now = load_runs(args), time.time()
    if not any((args.metric or one.primary) in one.metrics for one in runs):
        raise missing_metric(runs, args.metric)
    lower = args.better == "lower" if args.better else None
    ranking = rank(grouped(runs, args), lambda one: assess(one, now).status.state, args.metric, args.statistic, lower)
    if args.markdown:
        print(_markdown(ranking, args.statistic))
        return 0
    if args.json:
        print_json(
            [
                {"group": one.group.name, "runs": [member.name for member in one.group.runs]}
                | {key: getattr(one, key) for key in ("metric", "n", "mean", "iqm", "low", "high")}
                for one in ranking.standings
            ]
        )
        remarks = [printable(f"{one.group.name}: {', '.join(one.notes)}") for one in ranking.standings if one.notes]
    else:
        print_table(*_table(ranking, args.statistic))
        remarks = [_method(ranking, args.statistic)]
    for remark in (*remarks, *ranking.notes):
        note(remark)
    return 0


def _method(ranking: Ranking, statistic: str) -> str:
    metrics = {one.metric for one in ranking.standings if one.n}
    subject = printable(str(*metrics)) if len(metrics) == 1 else "headline"
    order = "lowest" if ranking.lower_is_better else "highest"
    return f"Final {subject} (last tenth of the steps), {order} {'IQM' if statistic == 'iqm' else 'mean'} first."


def _table(ranking: Ranking, statistic: str) -> tuple[list[str], list[list[str]]]:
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
    return list(columns), [list(row) for row in zip(*columns.values(), strict=True)]


def _markdown(ranking: Ranking, statistic: str) -> str:
    def plain(text: str) -> str:
        return _MARKUP.sub(r"\\\g<0>", text)

    header, rows = _table(ranking, statistic)
    rule = ["---" if name in ("group", "metric", "notes") else "---:" for name in header]
    lines = ["| " + " | ".join(map(plain, row)) + " |" for row in (header, rule, *rows)]
    return "\n".join([*lines, "", plain(" ".join([_method(ranking, statistic), *ranking.notes]))])
