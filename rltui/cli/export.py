"""`rltui export`: every point, or the media."""

from __future__ import annotations

import argparse
import os
import sys

from rltui.analysis.export import chosen, write_points
from rltui.cli.common import Failure, note, read, runs_in
from rltui.cli.output import add_force, output_file
from rltui.model import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--metric", action="append", default=[], metavar="GLOB", help="only these metrics or streams; may be repeated"
    )
    parser.add_argument("--format", choices=("csv", "jsonl"), help="default: csv, or jsonl for a FILE that ends in it")
    parser.add_argument("-o", "--output", metavar="FILE", help="default: standard output")
    parser.add_argument("--media", metavar="DIR", help="write texts, tables, histograms, images and videos as files")
    add_force(parser)


def run(args: argparse.Namespace) -> int:
    # A log that is still empty is about to be written by its trainer.
    overwrites = bool(args.output) and os.path.isfile(args.output) and not args.force
    snapshot = read(args, explain=overwrites)
    runs = runs_in(snapshot, args)
    if overwrites and os.path.realpath(args.output) in {
        os.path.realpath(v.path) for v in snapshot.verdicts if v.format
    }:
        raise Failure(f"{args.output} is a file of a run; choose another name")
    if args.media is not None:
        from rltui.cli.export_media import export_media

        status = export_media(runs, snapshot.runs, args.media, args.metric, args.force)
        if status or args.output is None:
            return status
    if args.metric and not any(chosen(one.metrics, args.metric) for one in runs):
        raise Failure(f"no metric matches {' or '.join(args.metric)}; `rltui show` lists them", 1)
    for one in runs:
        for warning in one.warnings:
            note(printable(f"{one.name}: {warning}"))
    format = args.format or ("jsonl" if (args.output or "").endswith(".jsonl") else "csv")
    if args.output in (None, "-"):
        write_points(runs, sys.stdout, metrics=args.metric, format=format)
        return 0
    with output_file(args.output, args.force) as path, path.open("w", encoding="utf-8", newline="") as file:
        write_points(runs, file, metrics=args.metric, format=format)
    return 0
