"""`rltui show`: all that is known of each run, and with --explain, what became of each file and why."""

from __future__ import annotations

import argparse
import time
from collections.abc import Iterator
from typing import Any

from rltui.analysis.metrics import panels, summary
from rltui.analysis.report import Report
from rltui.analysis.wording import clock_time, config_text, count, duration, number, pace
from rltui.charts.sparkline import sparkline
from rltui.cli.common import load_reports, print_json, print_table, read, runs_in
from rltui.model import Run, printable
from rltui.present.describe import amount_done, as_json, describe_pieces
from rltui.present.machine import process_facts
from rltui.present.media import span_words
from rltui.runs.snapshot import Verdict

_SPARKLINE = 20
_LONGEST_VALUE = 200  # characters of a config value; --json has the rest


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument(
        "--explain",
        action="store_true",
        help="say what became of each file, and why each run has its headline, step and budget",
    )


def run(args: argparse.Namespace) -> int:
    if args.explain:
        return explain(args)
    now = time.time()
    reports = load_reports(args, now)
    if args.json:
        print_json([as_json(report, whole=True) for report in reports])
        return 0
    for index, report in enumerate(reports):
        one = report.run
        print("\n" * bool(index) + printable(f"{one.name}  ({', '.join(one.formats)})"))
        print_table((), _facts(report, now, args.ascii), "  ")
        if one.metrics:
            print()
            print_table(("METRIC", "LAST", "MIN", "MAX", "POINTS", "CURVE"), _metrics(one, args.ascii), "  ")
        if one.media:
            print()
            streams = ((name, found.kind, str(len(found)), span_words(found)) for name, found in one.media.items())
            print_table(("MEDIA", "KIND", "COUNT", "AT"), streams, "  ")
        if one.config:
            print()
            print_table(("CONFIG", "VALUE"), ((key, _cut(config_text(v))) for key, v in one.config.items()), "  ")
    return 0


def _facts(report: Report, now: float, ascii: bool) -> Iterator[tuple[str, str]]:
    progress, status = report.progress, report.status
    one = report.run
    annotations = {"title": one.title, "tags": ", ".join(one.tags), "your note": one.note, "hidden": "yes" * one.hidden}
    yield from ((label, text) for label, text in annotations.items() if text)
    yield "status", f"{status.state}: {status.evidence}"
    yield from ((f"piece {place}", text) for place, text in enumerate(describe_pieces(one), 1))
    yield from process_facts(one, now, ascii)
    words = [amount_done(report)]
    if progress.elapsed_seconds is not None:
        words.append(f"{duration(progress.elapsed_seconds)} elapsed")
    if progress.rate:
        words.append(pace(progress.rate, progress.unit))
    yield "progress", ", ".join(words)
    if one.total_source:
        yield "budget", one.total_source
    if status.state not in ("finished", "ended"):
        yield "time left", _time_left(report, now)
    yield "learning", f"{report.learning.state}: {report.learning.evidence}"
    if report.seeds_ended:
        yield "seeds", report.seeds_ended
    for finding in report.findings:
        said = finding.kind in ("crash", "stall") or (finding.severity, finding.message) == (
            "note",
            report.learning.evidence,
        )
        if not said:
            yield finding.severity, finding.message
        if finding.advice:
            yield "", finding.advice
    for warning in report.run.warnings:
        yield "reading", warning


def _time_left(report: Report, now: float) -> str:
    progress, status = report.progress, report.status
    if progress.total is None:
        return "unknown: the log states no budget; give one with --total"
    if progress.remaining_seconds is None:
        return "unknown: the log has too few timed points"
    left, low, high = map(duration, (progress.remaining_seconds, progress.remaining_low, progress.remaining_high))
    ends = f", ends {clock_time(status.ends_at, now)}" if status.ends_at else ""
    return f"{left} ({low} to {high}) from the last point{ends}"


def _metrics(one: Run, ascii: bool) -> Iterator[tuple[str, ...]]:
    for name in dict.fromkeys(name for panel in panels(one) for name in (panel.metric, *panel.members)):
        found, curve = summary(one.metrics[name]), sparkline(one.metrics[name], _SPARKLINE, ascii=ascii)[0]
        yield name, number(found.last), number(found.min), number(found.max), str(found.count), curve


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 3] + "..."


def explain(args: argparse.Namespace) -> int:
    snapshot = read(args, explain=True)
    found, runs = snapshot.verdicts, {run.name: run for run in snapshot.runs}
    if args.json:
        print_json([_as_json(verdict, runs) for verdict in found])
    elif found:
        rows = ((v.path, v.format or "-", f"run {v.reason}" if v.format else f"passed over: {v.reason}") for v in found)
        print_table(("FILE", "FORMAT", "VERDICT"), rows)
    if not snapshot.runs and found:
        return 1
    for run in runs_in(snapshot, args):
        if not args.json:
            print("\n" + printable(run.name))
            print_table((), ((what, *choice) for what, choice in _choices(run).items()), "  ")
    return 0


def _choices(run: Run) -> dict[str, tuple[str, str]]:
    """What was chosen, and why."""
    headline = f"{run.primary} ({'lower' if run.lower_is_better else 'higher'} is better)" if run.primary else "none"
    budget = f"{count(run.total)} {run.total_unit}" if run.total else "unknown"
    return {
        "headline": (headline, run.reasons.get("headline", "")),
        "step": (run.metrics[run.primary].unit if run.primary else "none", run.reasons.get("step", "")),
        "budget": (budget, run.total_source or f"no log, config or argument gives one in {run.total_unit}"),
    }


def _as_json(verdict: Verdict, runs: dict[str, Run]) -> dict[str, Any]:
    if not verdict.format:
        return {"path": verdict.path, "format": None, "reason": verdict.reason}
    names = [verdict.reason] if verdict.reason in runs else verdict.reason.split(", ")
    why = {name: {what: why for what, (_, why) in _choices(runs[name]).items()} for name in names if name in runs}
    return {"path": verdict.path, "format": verdict.format, "run": verdict.reason, "why": why}
