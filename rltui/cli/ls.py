"""`rltui ls`: one row a run."""

from __future__ import annotations

import argparse
import shutil
import sys
import time
from collections.abc import Sequence

from rltui.analysis.names import elide, shorten
from rltui.analysis.report import Report, assess
from rltui.analysis.wording import duration, number
from rltui.charts.sparkline import sparkline
from rltui.cli.common import load_runs, note, print_json, print_table
from rltui.cli.describe import amount_done, as_json
from rltui.model import printable

_HEADER = ["RUN", "STATUS", "PROGRESS", "LEFT", "LAST", "CURVE", "HEADLINE"]
_SPARKLINE = 12
_LEAST_NAME, _LEAST_HEADLINE = 20, 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    runs, now = load_runs(args), time.time()
    reports = [assess(one, now) for one in runs]
    if args.json:
        print_json([as_json(report, whole=False) for report in reports])
        return 0
    rows = [_row(report, args.ascii) for report in reports]
    if sys.stdout.isatty():
        _fit(rows, shutil.get_terminal_size().columns, args.ascii)
    print_table(_HEADER, rows)
    for one in runs:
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
        sparkline(series, _SPARKLINE, ascii=ascii)[0] if series else "",
        printable(one.primary or ""),
    ]


def _fit(rows: Sequence[list[str]], width: int, ascii: bool) -> None:
    """Shorten the names of the headline and of the run until a row fits the terminal."""
    name, *middle, headline = (max(map(len, column)) for column in zip(_HEADER, *rows, strict=True))
    room = width - sum(middle) - 2 * (len(_HEADER) - 1)
    headline = max(min(headline, room - name), _LEAST_HEADLINE)
    names = shorten([row[0] for row in rows], max(min(name, room - headline), _LEAST_NAME), ascii=ascii)
    for row, short in zip(rows, names, strict=True):
        row[0], row[-1] = short, elide(row[-1], headline, ascii=ascii)
