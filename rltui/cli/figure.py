"""`rltui plot -o FILE`: the charts as a figure."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Sequence

from rltui import figures
from rltui.charts.subplots import Estimates, Subplot
from rltui.cli.common import Failure, note
from rltui.cli.output import add_force, output_file

LARGEST = 30  # inches; a square of this side is 81 million pixels


def add_figure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", metavar="FILE", help="write a figure: .png, .pdf or .svg")
    add("--size", metavar="WxH", type=_size, help="of the figure, in inches (default: a paper's column or page width)")
    add("--no-caption", action="store_true", help="leave the method and the warnings out of the figure")
    add_force(parser)


def _size(text: str) -> tuple[float, float]:
    found = re.fullmatch(r"(\d+(?:\.\d+)?)[x,](\d+(?:\.\d+)?)", text.lower())
    if not found or not all(1 <= float(side) <= LARGEST for side in found.groups()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 5.5x3, with sides from 1 to {LARGEST} inches")
    return float(found[1]), float(found[2])


def check_figure(args: argparse.Namespace) -> None:
    """Before the runs are read, which can take long."""
    if args.output is None:
        return
    if os.path.splitext(args.output)[1].lower() not in figures.SUFFIXES:
        raise Failure(f"-o: the name must end in {', '.join(figures.SUFFIXES)}")
    if reason := figures.hindrance():
        raise Failure(reason)


def write_figure(
    sections: Sequence[Sequence[Subplot | Estimates]], notes: Sequence[str], args: argparse.Namespace
) -> None:
    try:
        with output_file(args.output, args.force) as path:
            problems = figures.save_figure(path, sections, notes, size=args.size, caption=not args.no_caption)
    except ValueError as error:
        raise Failure(str(error)) from None
    for problem in problems:
        note(problem)
