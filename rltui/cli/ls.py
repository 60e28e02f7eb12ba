"""`rltui ls`: one row a run."""

from __future__ import annotations

import argparse
import shutil
import sys
import time

from rltui.analysis.compare.names import titled
from rltui.analysis.report import Report
from rltui.analysis.shortening import elide, short_names
from rltui.analysis.wording import duration, number
from rltui.charts.sparkline import sparkline
from rltui.cli.common import load_reports, note, print_json, print_table
from rltui.model import printable
from rltui.present.describe import amount_done, as_json

_HEADER = ["RUN", "STATUS", "PROGRESS", "LEFT", "LAST", "LEARNING", "CURVE", "HEADLINE"]
_SPARKLINE = 12
_LEAST = {"RUN": 20, "HEADLINE": 12}  # cells, below which a name says too little


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    reports = load_reports(args, time.time())
    if args.json:
        print_json([as_json(report, whole=False) for report in reports])
        return 0
    rows = [_row(report, args.ascii) for report in reports]
    columns = {title: [row[index] for row in rows] for index, title in enumerate(_HEADER)}
    if sys.stdout.isatty():
        columns["RUN"] = list(map(printable, titled([report.run for report in reports]).values()))
        _fit(columns, shutil.get_terminal_size().columns, args.ascii)
    elif any(report.run.title for report in reports):  # a script needs the name, and no width limits the row
        columns["TITLE"] = [printable(report.run.title or "") for report in reports]
    print_table(list(columns), zip(*columns.values(), strict=True))
    for one in (report.run for report in reports):
        if one.warnings:
            more = f" (and {len(one.warnings) - 1} more: see `rltui show`)" * (len(one.warnings) > 1)
            note(printable(f"{one.name}: {one.warnings[0]}{more}"))
    return 0


def _row(report: Report, ascii: bool) -> list[str]:
    one, status = report.run, report.status
    warned = any(f.severity == "warning" and f.kind not in ("crash", "stall") for f in report.findings)
    series = one.metrics.get(one.primary or "")
    return [
        printable(one.name),
        status.state + " !" * warned,
        amount_done(report),
        duration(status.left_seconds) if status.state == "running" else "-",
        number(series.value[-1]) if series else "-",
        report.learning.state.replace("unknown", "-"),
        sparkline(series, _SPARKLINE, ascii=ascii)[0] if series else "",
        printable(one.primary or ""),
    ]


def _fit(columns: dict[str, list[str]], width: int, ascii: bool) -> None:
    """Until a row fits the terminal: shorter names, the progress as one figure, and then fewer columns."""

    def wide(title: str) -> int:
        return max(map(len, [title, *columns[title]]))

    def spare() -> int:
        return width + 2 - sum(min(wide(title), _LEAST.get(title, width)) + 2 for title in columns)

    if spare() < 0:
        columns["PROGRESS"] = [text.partition(" ")[0] for text in columns["PROGRESS"]]
    for title in ("HEADLINE", "CURVE", "LEFT", "LEARNING"):
        if spare() < 0:
            del columns[title]
    name = min(wide("RUN"), _LEAST["RUN"]) + spare()
    if "HEADLINE" in columns:
        room = _LEAST["HEADLINE"] + max(name - wide("RUN"), 0)
        columns["HEADLINE"] = [elide(text, room, ascii=ascii) for text in columns["HEADLINE"]]
    short = short_names(tuple(columns["RUN"]), max(name, 8), ascii)
    columns["RUN"] = [short[text] for text in columns["RUN"]]
