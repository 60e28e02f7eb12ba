"""`rltui show`: all that is known of each run, and with --explain, what became of each file and why."""

from __future__ import annotations

import argparse
import time

from rltui.analysis.findings.checkpoints import best_checkpoint, why_none
from rltui.analysis.peers import assess_all
from rltui.cli.common import Failure, add_options, load_runs, note, print_json, print_table, read, runs_in
from rltui.cli.reports import load_reports
from rltui.model import printable
from rltui.present.describe import as_json
from rltui.present.listing import as_text, choice_table, detail_tables, verdict_json, verdict_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_options(parser, "--json")
    why = "say what became of each file, and why each run has its headline, step and budget"
    parser.add_argument("--explain", action="store_true", help=why)
    parser.add_argument("--best-checkpoint", action="store_true", help="print only the path of a run's best checkpoint")


def run(args: argparse.Namespace) -> int:
    if args.best_checkpoint:
        return print_best_checkpoint(args)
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


def print_best_checkpoint(args: argparse.Namespace) -> int:
    if args.json or args.explain:
        raise Failure("--best-checkpoint prints only a path, so it takes neither --json nor --explain")
    runs = load_runs(args)
    saved = [run for run in runs if run.checkpoints]
    if len(saved) > 1:
        raise Failure(f"{len(saved)} runs here have checkpoints; name one, or choose it with --filter")
    if not (saved and (best := best_checkpoint(saved[0]))):
        raise Failure(f"no best checkpoint: {why_none((saved or runs)[0])}", 1)
    if printable(path := best.checkpoint.path) != path:
        raise Failure(f"the best checkpoint has control characters in its path: {path}", 1)
    note("; ".join(filter(None, (f"{saved[0].name}: {best.reason}", best.caution))))
    print(path)
    return 0


def explain(args: argparse.Namespace) -> int:
    snapshot = read(args, explain=True)
    found, reports = snapshot.verdicts, {one.run.name: one for one in assess_all(snapshot.runs, time.time())}
    if args.json:
        print_json([verdict_json(verdict, reports) for verdict in found])
    elif found:
        print_table(*verdict_table(found))
    if not snapshot.runs and found:
        return 1
    for run in runs_in(snapshot, args):
        if not args.json:
            print("\n" + printable(run.name))
            print(as_text(*choice_table(reports[run.name]), indent="  "))
    return 0
