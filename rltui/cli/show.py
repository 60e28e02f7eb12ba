"""`rltui show`: all that is known of each run, and with --explain, what became of each file and why."""

from __future__ import annotations

import argparse
import time

from rltui.cli.common import add_options, print_json, print_table, read, runs_in
from rltui.cli.reports import load_reports
from rltui.model import printable
from rltui.present.describe import as_json
from rltui.present.listing import as_text, choice_table, detail_tables, verdict_json, verdict_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_options(parser, "--json")
    why = "say what became of each file, and why each run has its headline, step and budget"
    parser.add_argument("--explain", action="store_true", help=why)


def run(args: argparse.Namespace) -> int:
    if args.explain:
        return explain(args)
    now = time.time()
    reports = load_reports(args, now)
    if args.json:
        print_json([as_json(report, whole=True) for report in reports])
        return 0
    for index, report in enumerate(reports):
        if index:
            print()
        print(printable(f"{report.run.name}  ({', '.join(report.run.formats)})"))
        print("\n\n".join(as_text(*table, indent="  ") for table in detail_tables(report, now, args.ascii)))
    return 0


def explain(args: argparse.Namespace) -> int:
    snapshot = read(args, explain=True)
    found, runs = snapshot.verdicts, {run.name: run for run in snapshot.runs}
    if args.json:
        print_json([verdict_json(verdict, runs) for verdict in found])
    elif found:
        print_table(*verdict_table(found))
    if not snapshot.runs and found:
        return 1
    for run in runs_in(snapshot, args):
        if not args.json:
            print("\n" + printable(run.name))
            print(as_text(*choice_table(run), indent="  "))
    return 0
