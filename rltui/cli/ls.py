"""`rltui ls`: one row a run."""

from __future__ import annotations

import argparse
import shutil
import sys
import time

from rltui.analysis.sweeps import sweeps_in
from rltui.cli.common import add_options, note, note_readings, print_json, print_table
from rltui.cli.reports import load_reports
from rltui.present.describe import as_json
from rltui.present.listing import run_table
from rltui.present.sweeps import sweep_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_options(parser, "--json")


def run(args: argparse.Namespace) -> int:
    now = time.time()
    reports = load_reports(args, now)
    if args.json:
        print_json([as_json(report, whole=False) for report in reports])
        return 0
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    print_table(*run_table(reports, width, args.ascii))
    note(*(sweep_line(sweep, now) for sweep in sweeps_in(reports) if not sweep.is_over(now)))
    note_readings([report.run for report in reports])
    return 0
