"""`rltui report`: what needs attention, what is running, what is best and what is in doubt."""

from __future__ import annotations

import argparse
import os
import re
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from rltui.analysis.compare.ranking import Terms
from rltui.analysis.compare.tasks import find_tasks
from rltui.cli.common import Failure, add_options, output_file, read
from rltui.cli.reports import reports_in
from rltui.model import Run
from rltui.present.describe import describe_unread
from rltui.report.content import as_path, content
from rltui.report.markdown import as_markdown
from rltui.report.page import hindrance, save_page
from rltui.resources import shipped

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_PART = r"(\d+(?:\.\d+)?) ?([smhdw]) ?"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--since", type=_span, metavar="TIME", help="only what changed in the last 90m, 2h or 3d")
    parser.add_argument("-o", "--output", metavar="FILE", help="FILE.html or FILE.md (default: print Markdown)")
    parser.add_argument("--skill", action="store_true", help="print a coding agent's instructions for rltui")
    add_options(parser, "--force")


def _span(text: str) -> float:
    seconds = sum(float(figure) * _SECONDS[unit] for figure, unit in re.findall(_PART, text))
    if not (seconds and re.fullmatch(f"(?:{_PART})+", text)):
        raise argparse.ArgumentTypeError("must be a time above zero with its unit, such as 90m, 2h or 1d12h")
    return seconds


def run(args: argparse.Namespace) -> int:
    if args.skill:
        sys.stdout.write((shipped("docs") / "SKILL.md").read_text(encoding="utf-8"))
        return 0
    ending = Path(args.output or "").suffix.lower()
    if ending not in ("", ".md", ".html"):
        raise Failure(f"{args.output}: a report is written as .html or .md")
    if ending == ".html" and (reason := hindrance()):
        raise Failure(reason)
    options = args.settings.reading(args.total)
    snapshot, now = read(args, options=options), time.time()
    reports = reports_in(snapshot, options, args, now)
    problems = [*snapshot.problems, *([describe_unread(snapshot.unread)] if snapshot.unread else [])]
    summary = content(reports, now, args.since, _scope(args), problems, unlisted=len(snapshot.runs) - len(reports))
    if args.output in (None, "-"):
        sys.stdout.write(as_markdown(summary))
        return 0
    _keep_out_of(snapshot.runs, args.output)
    with output_file(args.output, args.force) as path:
        if ending == ".html":
            save_page(path, summary, reports, Terms(find_tasks([one.run for one in reports])), now)
        else:
            path.write_text(as_markdown(summary), encoding="utf-8")
    return 0


def _scope(args: argparse.Namespace) -> list[str]:
    """The words that give another command the same runs."""
    words = list(map(as_path, args.paths))
    if args.filter:
        words.append(f"--filter={args.filter}")
    if args.total:
        words.append(f"--total={args.total:.15g}")
    if args.hidden:
        words.append("--hidden")
    return words


def _keep_out_of(runs: Sequence[Run], output: str) -> None:
    target = Path(os.path.realpath(output))
    for one in runs:
        if "://" not in one.key and any(target.is_relative_to(os.path.realpath(home)) for home in (one.key, one.path)):
            raise Failure(f"{output} would be written into the run {one.name}; choose a place outside it")
