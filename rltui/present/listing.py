"""Tables as plain text, and those of `ls`, `show` and `show --explain`."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rltui.analysis.compare.names import titled
from rltui.analysis.findings.checkpoints import best_checkpoint, why_none
from rltui.analysis.metrics import panels, summary
from rltui.analysis.report import Report
from rltui.analysis.shortening import elide, short_names
from rltui.analysis.wording import clock_time, config_text, count, duration, number, pace
from rltui.charts.sparkline import sparkline
from rltui.model import Run, printable
from rltui.present.describe import amount_done, describe_pieces
from rltui.present.machine import process_facts
from rltui.present.media import span_words
from rltui.present.sweeps import sweep_words
from rltui.runs.snapshot import Verdict

Table = tuple[Sequence[str], Iterable[Sequence[str]]]  # the header, which may be empty, and the rows
_HEADER = ["RUN", "STATUS", "PROGRESS", "LEFT", "LAST", "LEARNING", "CURVE", "HEADLINE"]
_ROW_SPARKLINE, _METRIC_SPARKLINE = 12, 20  # cells
_LEAST = {"RUN": 20, "HEADLINE": 12}  # cells, below which a name says too little
_LONGEST_VALUE = 200  # characters of a config value; --json has the rest


def as_text(header: Sequence[str], rows: Iterable[Sequence[str]], indent: str = "") -> str:
    table = [[printable(cell) for cell in row] for row in (header, *rows) if row]
    widths = [max(map(_width, column)) for column in zip(*table, strict=True)]
    lines = []
    for row in table:
        cells = (cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True))
        lines.append((indent + "  ".join(cells)).rstrip())
    return "\n".join(lines)


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(sign) in "WF") for sign in text)


def run_table(reports: Sequence[Report], width: int | None, ascii: bool) -> Table:
    """One row a run, within the width of the terminal if there is one."""
    rows = [_row(report, ascii) for report in reports]
    columns = {title: [row[index] for row in rows] for index, title in enumerate(_HEADER)}
    if width is not None:
        columns["RUN"] = list(map(printable, titled([report.run for report in reports]).values()))
        _fit(columns, width, ascii)
    elif any(report.run.title for report in reports):  # a script needs the name, and no width limits the row
        columns["TITLE"] = [report.run.title or "" for report in reports]
    return list(columns), zip(*columns.values(), strict=True)


def _row(report: Report, ascii: bool) -> list[str]:
    one, status = report.run, report.status
    warned = any(f.severity == "warning" and f.kind not in ("crash", "stall") for f in report.findings)
    series = one.metrics.get(one.primary or "")
    learning = "in doubt" if one.doubts else report.learning.state.replace("unknown", "-")
    return [
        printable(one.name),
        f"{status.state} !" if warned else status.state,
        amount_done(report),
        duration(status.left_seconds) if status.state == "running" else "-",
        number(series.value[-1]) if series else "-",
        one.kind if one.kind == "evaluation" else learning,
        sparkline(series, _ROW_SPARKLINE, ascii=ascii)[0] if series else "",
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


def detail_tables(report: Report, now: float, ascii: bool) -> Iterator[Table]:
    """All that is known of one run."""
    run = report.run
    yield (), _facts(report, now, ascii)
    if run.metrics:
        yield ("METRIC", "LAST", "MIN", "MAX", "POINTS", "CURVE"), _metrics(run, ascii)
    if run.media:
        streams = [(name, found.kind, str(len(found)), span_words(found)) for name, found in run.media.items()]
        yield ("MEDIA", "KIND", "COUNT", "AT"), streams
    if run.config:
        yield ("CONFIG", "VALUE"), [(key, _cut(config_text(value))) for key, value in run.config.items()]


def _facts(report: Report, now: float, ascii: bool) -> Iterator[tuple[str, str]]:
    progress, status = report.progress, report.status
    one = report.run
    annotations = {"title": one.title, "tags": ", ".join(one.tags), "your note": one.note}
    yield from ((label, text) for label, text in annotations.items() if text)
    if one.hidden:
        yield "hidden", "yes"
    yield "status", f"{status.state}: {status.evidence}"
    yield from ((f"piece {place}", text) for place, text in enumerate(describe_pieces(one), 1))
    yield from process_facts(one, now, ascii)
    words = [amount_done(report)]
    if progress.elapsed_seconds is not None:
        words.append(f"{duration(progress.elapsed_seconds)} elapsed")
    if progress.rate:
        words.append(pace(progress.rate, progress.unit))
    yield "progress", ", ".join(words)
    if report.total_source:
        yield "budget", report.total_source
    if status.state not in ("finished", "ended") and (progress.total or one.kind == "training"):
        yield "time left", _time_left(report, now)
    if sweep := report.sweep:
        yield "sweep", f"{sweep.name}: {sweep_words(sweep, now)} (from {sweep.source})"
    if report.standing:
        yield "standing", report.standing.words
    if one.trial and one.trial.tie:
        yield "trial", f"{one.trial.number} of {one.trial.study}, {one.trial.tied_by}"
    if one.doubts:
        yield from (("in doubt", doubt.with_remedy) for doubt in one.doubts)
    else:
        yield "learning", f"{report.learning.state}: {report.learning.evidence}"
    if report.seeds_ended:
        yield "seeds", report.seeds_ended
    if best := best_checkpoint(one):
        yield "best checkpoint", best.checkpoint.path
        yield "", "; ".join(filter(None, (best.reason, best.caution)))
    elif one.checkpoints:
        yield "checkpoints", why_none(one)
    for finding in report.findings:
        is_verdict = finding.severity == "note" and finding.message == report.learning.evidence
        if not (is_verdict or finding.kind in ("crash", "stall")):  # those have been said above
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
    shape = f"; shaped by {progress.shaped_by}" if progress.shaped_by else ""
    return f"{left} ({low} to {high}) from the last point{ends}{shape}"


def _metrics(one: Run, ascii: bool) -> Iterator[tuple[str, ...]]:
    for name in dict.fromkeys(name for panel in panels(one) for name in (panel.metric, *panel.members)):
        found, curve = summary(one.metrics[name]), sparkline(one.metrics[name], _METRIC_SPARKLINE, ascii=ascii)[0]
        yield name, number(found.last), number(found.min), number(found.max), str(found.count), curve


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 3] + "..."


def verdict_table(verdicts: Sequence[Verdict]) -> Table:
    rows = [
        (one.path, one.format or "-", f"run {one.reason}" if one.format else f"passed over: {one.reason}")
        for one in verdicts
    ]
    return ("FILE", "FORMAT", "VERDICT"), rows


def choice_table(report: Report) -> Table:
    return (), [(what, *choice) for what, choice in _choices(report).items()]


def _choices(report: Report) -> dict[str, tuple[str, str]]:
    """What was chosen, and why."""
    run, limit, trial = report.run, report.budget.value, report.run.trial
    headline = f"{run.primary} ({'lower' if run.lower_is_better else 'higher'} is better)" if run.primary else "none"
    budget = f"{count(limit.total)} {limit.unit}" if limit else "unknown"
    return {
        "kind": (run.kind, run.interpretation.kind.reason),
        "headline": (headline, run.interpretation.headline.reason),
        "step": (run.metrics[run.primary].unit if run.primary else "none", run.interpretation.unit.reason),
        "budget": (budget, report.budget.reason),
        **({"trial": (f"{trial.number} of {trial.study}", trial.tied_by)} if trial and trial.tie else {}),
        **dict(_other_corrections(run)),
    }


def _other_corrections(run: Run) -> Iterator[tuple[str, tuple[str, str]]]:
    overrides, direction = run.overrides, run.interpretation.lower_is_better
    if direction.basis == "user":
        yield "better", ("lower" if direction.value else "higher", direction.reason)
    for place, line in enumerate(overrides.lines, 1):
        yield f"line {place}", (line, f"{overrides.source(line)} says so")
    for name in ("seeds", "hidden"):
        if name in overrides.said:
            yield name, ("yes" if overrides.said[name] else "no", f"{overrides.source(name)} says so")


def verdict_json(verdict: Verdict, runs: dict[str, Report]) -> dict[str, Any]:
    if not verdict.format:
        return {"path": verdict.path, "format": None, "reason": verdict.reason}
    names = [verdict.reason] if verdict.reason in runs else verdict.reason.split(", ")
    why = {name: {what: why for what, (_, why) in _choices(runs[name]).items()} for name in names if name in runs}
    return {"path": verdict.path, "format": verdict.format, "run": verdict.reason, "why": why}
