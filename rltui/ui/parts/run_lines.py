"""The lines of a run's tab between its status and its panels: verdict, notes, pieces, machine and media."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

from rltui.analysis.report import Report
from rltui.charts.sparkline import meter
from rltui.present.machine import gauges, job_words
from rltui.ui.parts.context import Context
from rltui.ui.text.looks import is_gamed, verdict_span
from rltui.ui.text.rows import Row, cut, join, span, width_of

WIDEST = 30  # readings in a sparkline

_NAMED = 3  # streams; more are counted by kind


def verdict_line(context: Context, report: Report, width: int) -> Row:
    learning, name = report.learning, report.run.primary
    if name is None:
        return []
    text, role = verdict_span(report)
    verdict = [(text or "no verdict", f"{role} bold"), *[(", but its held-out score fell", role)] * is_gamed(report)]
    seeds = [span(report.seeds_ended, "muted")] if report.seeds_ended else []
    whole = join([verdict, [span(learning.evidence)], seeds])
    # The first panel has the headline's name.
    short = join([verdict, [span(learning.evidence.removeprefix(f"{name} "))]])
    short = join([short, seeds], width=width)
    return whole if width_of(whole) <= width else short


def annotation_line(context: Context, report: Report, width: int) -> Row:
    run = report.run
    parts = [
        [("hidden", "warning")] * run.hidden,
        [span(" ".join(f"#{tag}" for tag in run.tags), "accent")] * bool(run.tags),
        [span(" ".join((run.note or "").split()))] * bool(run.note),
        [span(run.name, "muted")] * (context.run_list.labels[run.name] != run.name),  # the tab has its title
    ]
    return join(parts)


def usage_line(context: Context, report: Report, width: int) -> Row:
    usage = report.run.usage
    if not usage or not (found := gauges(usage)):
        return []
    past = report.run.writer is not None and report.run.writer.state == "exited"
    source = f"recorded by {usage.source}" if usage.source else "before it exited" if past else ""
    labels: list[Row] = [[(f"{one.name} ", "muted"), (f"{one.reading:>4} ", "")] for one in found]
    note: list[Row] = [[(source, "muted")]] if source else []
    room = min(max(width - width_of(join([*labels, *note])), 0) // len(found), WIDEST)
    lines = (meter(one.history, one.full, room, context.ascii) for one in found)
    return join(
        [*([*label, (line, "accent faded")] for label, line in zip(labels, lines, strict=True)), *note], width=width
    )


def job_line(context: Context, report: Report, width: int) -> Row:
    if (job := report.run.job) is None:
        return []
    name, state = job_words(job, context.clock())
    too_short = any(one.kind == "time_limit" for one in report.findings)
    return join([[span(name)], [span(state, "warning" if too_short else "muted")]], width=width)


def media_line(context: Context, report: Report, width: int) -> Row:
    streams = report.run.media
    if not streams:
        return []
    counts: Counter[str] = Counter()
    for stream in streams.values():
        counts[stream.kind] += len(stream)
    parts = [_counted(count, kind) for kind, count in counts.items()]
    named = (
        [f"{name}: {_counted(len(one), one.kind)}" for name, one in streams.items()] if len(streams) <= _NAMED else []
    )
    key: Row = [(context.key("media"), "accent bold"), (" shows ", "muted")]
    fits = named and sum(len(part) + 3 for part in named) + len(key[0][0]) + 4 <= width
    return cut([*key, *join([span(part)] for part in (named if fits else parts))], width)


def _counted(count: int, kind: str) -> str:
    return f"{count:,} {kind}{'s' * (count != 1)}"


def pieces_line(context: Context, report: Report, width: int) -> Row:
    run, key = report.run, context.key("join")
    if run.mixed:
        row, hint = [span("two trainings seem to share this log, so it is not ranked", "warning")], f"{key} overrules"
    elif run.pieces:
        last = run.pieces[-1]
        row = [span(f"joined from {len(run.pieces)} pieces"), span(f", last {last.run.name.rpartition('/')[2]}")]
        row, hint = [*row, span(f": {last.why}", "muted")], f"{key} explains, splits"
    else:
        return []
    ending = [span(f" · {hint}", "muted")]
    return [*cut(row, max(width - width_of(ending), 1)), *ending]


# Each is given the context, the run's report and the width, and returns a row, or an empty one if it has nothing to
# say. They are in order of importance: a short screen shows only the first.
RUN_LINES: tuple[Callable[[Context, Report, int], Row], ...] = (
    verdict_line,
    job_line,
    annotation_line,
    usage_line,
    pieces_line,
    media_line,
)


def run_lines(context: Context, report: Report, width: int, most: int) -> list[Row]:
    return [[(" ", ""), *row] for line in RUN_LINES if (row := line(context, report, width - 2))][:most]
