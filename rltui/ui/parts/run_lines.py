"""A run in words, for its tab and the table's preview: status, progress, verdict, notes, machine and media."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

from rltui.analysis.findings import Finding
from rltui.analysis.findings.checkpoints import best_checkpoint
from rltui.analysis.report import Report
from rltui.analysis.status.progress import throughput
from rltui.analysis.wording import amount, clock_time, count, duration, pace, pace_unit, percent
from rltui.charts.sparkline import meter, sparkline
from rltui.model import Run
from rltui.present.code import code_words
from rltui.present.machine import gauges, job_words
from rltui.present.sweeps import sweep_words
from rltui.ui.looks import STATES, finding_sign, from_to, is_gamed, state_span, verdict_span
from rltui.ui.parts.baseline import baseline_note, baseline_of
from rltui.ui.parts.context import Context
from rltui.ui.rows import DOT, Row, beside, box, cut, join, paragraph, span, width_of

PLOT_WIDTH = 30  # of the throughput plot beside the figures
WIDE = 130  # columns from which there is room for that

WIDEST = 30  # readings in a sparkline

_NAMED = 3  # streams; more are counted by kind


def status_row(report: Report) -> Row:
    text, role = state_span(report.status.state)
    return join([[(text, f"{role} bold")], [span(report.status.evidence)] if report.status.evidence else []])


def finding_row(finding: Finding) -> Row:
    return [(" ", ""), finding_sign(finding), span(f" {finding.message}")]


def _amount(report: Report) -> Row:
    progress = report.progress
    if progress.done is None:
        return [span(f"{amount(progress.total, progress.unit)} planned")] if progress.total else []
    if not progress.total:
        return [span(amount(progress.done, progress.unit))]
    return [span(f"{count(progress.done)} / {amount(progress.total, progress.unit)}")]


def _rate(report: Report) -> Row:
    rate = report.progress.rate
    return [span(pace(rate, report.progress.unit))] if rate else []


def _bar(report: Report, width: int) -> Row:
    whole, half = divmod(int(report.share_done * width * 2), 2)
    role = STATES[report.status.state][1]
    return [("━" * whole + "╸" * half, role), ("─" * (width - whole - half), "border")]


def amount_row(report: Report, width: int) -> Row:
    """The bar, how much is done, and the rate. The figures have room to change without moving the bar's end."""
    figures = [_amount(report), _rate(report)]
    if report.progress.fraction is None:
        return join(figures, width=width) or [("no step count yet", "muted")]
    size = max(min(width // 4, 10), width - 48)
    share = (f"{percent(report.share_done):>5}  ", "bold")
    return [*_bar(report, size), share, *join(figures, width=width - size - len(share[0]))]


def time_row(report: Report, now: float, total_key: str, width: int) -> Row:
    """Time spent and time left; or what is missing for the latter."""
    progress, status = report.progress, report.status
    elapsed = [] if progress.elapsed_seconds is None else [(f"{duration(progress.elapsed_seconds)} elapsed", "")]
    ahead: list[Row] = []
    if status.state in ("finished", "ended"):
        ahead = [[(f"ended {clock_time(report.run.active_at, now)}", "")]] if report.run.active_at else []
    elif not progress.total:
        advice = [("no total for an ETA: press ", "muted"), (total_key, "accent bold"), (" or pass --total", "muted")]
        ahead = [] if status.state == "crashed" or report.run.kind == "evaluation" else [advice]
    elif progress.remaining_seconds is None:
        ahead = [[("no ETA until two points are timed", "muted")]] if status.state == "running" else []
    else:
        left = progress.remaining_seconds if status.left_seconds is None else status.left_seconds
        waited = progress.remaining_seconds - left
        low, high = (duration((one or 0) - waited) for one in (progress.remaining_low, progress.remaining_high))
        running = status.state == "running"
        estimate = [
            (f"{duration(left)} left", "bold" if running else ""),
            ("" if running else " at its last point", ""),
        ]
        spread = [(f" ({low} to {high})", "muted")] if low != high else []
        ahead = [estimate + spread if width_of(estimate + spread) <= width else estimate]
        if status.ends_at is not None:
            ahead.append([(f"ends {clock_time(status.ends_at, now)}", "")])
    whole = join([elapsed, *ahead])
    return whole if width_of(whole) <= width else join([*ahead, elapsed], width=width)


def _cadence(report: Report) -> Row:
    interval, due = report.progress.interval_seconds, report.status.next_point_in
    if interval is None or report.status.state in ("finished", "ended"):
        return []
    if report.run.track and report.run.track.watched and interval < 2:  # that is rltui's own pace of reading
        return [("timed by watching", "muted")]
    # Under a few seconds, the next point is here before one has read when it is due.
    soon = f", next in {duration(due)}" if due is not None and interval >= 5 else ""
    return [(f"a point every {duration(max(interval, 0.1))}{soon}", "muted")]


def _phases(run: Run) -> list[Row]:
    return [[span(f"{phase.name} until {count(phase.stop)}", "muted")] for phase in run.phases[:2]]


def _writer(run: Run) -> Row:
    writer = run.writer
    return [(f"pid {writer.pid}", "muted")] if writer and writer.state != "exited" else []


def _total_source(report: Report) -> Row:
    source = report.total_source
    return (
        [span(f"total {source}" if source.startswith("typed") else f"total from {source}", "muted")] if source else []
    )


def _throughput(run: Run, width: int, ascii: bool) -> tuple[list[Row], Row]:
    """A plot to go beside the figures if there is room, and what goes in the frame's lower corner."""
    rates = throughput(run) if width >= 70 else None
    if not rates:
        return [], []
    limits = 0.0, 1.5 * float(rates.value.max())  # from zero, or a steady pace would look as wild as a halved one
    if width < WIDE:
        return [], [("throughput ", "muted"), (sparkline(rates, 16, ascii=ascii, limits=limits)[0], "accent faded")]
    plot = [[(line, "accent faded")] for line in sparkline(rates, PLOT_WIDTH, 2, ascii=ascii, limits=limits)]
    seconds, per = pace_unit(float(rates.value.mean()))
    return plot, [(f"throughput {from_to(min(rates.value) * seconds, max(rates.value) * seconds)} /{per}", "muted")]


def status_box(context: Context, report: Report, width: int, *, framed: bool) -> list[Row]:
    status, run, now, total_key = status_row(report), report.run, context.clock(), context.key("total")
    if not framed:
        rows = [status, amount_row(report, width - 2), time_row(report, now, total_key, width - 2)]
        return [[(" ", ""), *row] for row in rows]
    plot, corner = context.frame_cache.get(
        "throughput", (run.track, width), lambda: _throughput(run, width, context.ascii)
    )
    writer = _writer(run)
    inner = width - 4 - (PLOT_WIDTH + 2 if plot else 0)
    body = [[(" ", ""), *row] for row in (amount_row(report, inner), time_row(report, now, total_key, inner))]
    if plot:
        body = beside([body, plot], [inner + 3, PLOT_WIDTH])
    if width_of(status) + width_of(writer) > width - 7:
        status, body = status[:1], paragraph(report.status.evidence, width - 2)[:2] + body
    if run.loading:
        status = [*status, DOT, ("still reading", "accent")]
    shape = [span(f"ETA shaped by {report.progress.shaped_by}", "muted")] if report.progress.shaped_by else []
    if shape and not plot:  # there is no room for both
        corner = []
    notes = join([_total_source(report), shape, _cadence(report), *_phases(run)], width=width - width_of(corner) - 7)
    return box(body, width, (status, cut(writer, width // 2)), (notes, corner))


def verdict_line(context: Context, report: Report, width: int) -> Row:
    learning, name = report.learning, report.run.primary
    if name is None or report.run.doubts:
        return []
    text, role = verdict_span(report)
    verdict = [(text or "no verdict", f"{role} bold")]
    if is_gamed(report):
        verdict.append((", but its held-out score fell", role))
    seeds = [span(report.seeds_ended, "muted")] if report.seeds_ended else []
    whole = join([verdict, [span(learning.evidence)], seeds])
    # The first panel has the headline's name.
    short = join([verdict, [span(learning.evidence.removeprefix(f"{name} "))]])
    short = join([short, seeds], width=width)
    return whole if width_of(whole) <= width else short


def doubt_line(context: Context, report: Report, width: int) -> Row:
    if not (doubts := report.run.doubts):
        return []
    more = f"{len(doubts) - 1} more; " if doubts[1:] else ""
    ending = [(f" · {more}", "muted"), (context.key("reading"), "accent bold"), (" settles it", "muted")]
    return [*cut([span(f"? {doubts[0].message}", "warning")], max(width - width_of(ending), 1)), *ending]


def baseline_line(context: Context, report: Report, width: int) -> Row:
    baseline = baseline_of(context)
    if baseline and baseline.key == report.run.key:
        return [("this run is the baseline", "muted")]
    if not (note := baseline_note(context)):
        return []
    return cut([span(f"dotted on charts: {note}", "muted") if baseline else span(note, "warning")], width)


def annotation_line(context: Context, report: Report, width: int) -> Row:
    run = report.run
    parts = [
        [("hidden", "warning")] if run.hidden else [],
        [("false start", "muted")] if run.key in context.run_list.false_starts else [],
        [span(" ".join(f"#{tag}" for tag in run.tags), "accent")] if run.tags else [],
        [span(" ".join((run.note or "").split()))] if run.note else [],
        [span(run.name, "muted")] if context.run_list.labels[run.name] != run.name else [],  # the tab has its title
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


def sweep_line(context: Context, report: Report, width: int) -> Row:
    if (sweep := report.sweep) is None:
        return []
    words = [("sweep ", "muted"), span(sweep_words(sweep, context.clock()))]
    standing = [span(report.standing.words)] if report.standing else []
    return join([words, standing, [span(sweep.name, "muted")], [span(f"from {sweep.source}", "muted")]], width=width)


def checkpoint_line(context: Context, report: Report, width: int) -> Row:
    if (best := best_checkpoint(report.run)) is None:
        return []
    name = [("best checkpoint ", "muted"), span(best.checkpoint.path.rpartition("/")[2])]
    whole = join([name, [span(best.reason, "muted")], [span(best.caution, "muted")] if best.caution else []])
    if width_of(whole) <= width:
        return whole
    short = [span(f"top {best.basis}{', which flatters' if best.caution else ''}", "muted")] if best.basis else []
    return cut(join([name, short]), width)


def code_line(context: Context, report: Report, width: int) -> Row:
    if (code := report.run.code) is None:
        return []
    key = [(context.key("run_again"), "accent bold"), (" copies how to run it again", "muted")]
    first, *rest = code_words(code)
    return join([[("code ", "muted"), span(first)], *([span(words, "muted")] for words in rest), key], width=width)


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
    return f"{count:,} {kind}{'' if count == 1 else 's'}"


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
    doubt_line,
    verdict_line,
    baseline_line,
    job_line,
    annotation_line,
    sweep_line,
    checkpoint_line,
    pieces_line,
    usage_line,
    media_line,
    code_line,
)


def run_lines(context: Context, report: Report, width: int, most: int) -> list[Row]:
    """Where not all fit, those that warn of something are kept before the rest."""
    rows = [row for line in RUN_LINES if (row := line(context, report, width - 2))]
    kept = sorted(rows, key=lambda row: not any(role.startswith(("warning", "bad")) for _, role in row))[:most]
    return [[(" ", ""), *row] for row in rows if row in kept]
