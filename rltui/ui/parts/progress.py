"""A run's status and progress in words: the box on its tab, and the lines of the table's preview."""

from __future__ import annotations

from rltui.analysis.findings import Finding
from rltui.analysis.report import Report
from rltui.analysis.status.progress import throughput
from rltui.analysis.wording import amount, clock_time, count, duration, pace, pace_unit, percent
from rltui.charts.sparkline import sparkline
from rltui.model import Run
from rltui.ui.parts.context import Context
from rltui.ui.text.looks import STATES, finding_sign, from_to, state_span
from rltui.ui.text.rows import DOT, Row, beside, box, cut, join, paragraph, span, width_of

PLOT_WIDTH = 30  # of the throughput plot beside the figures
WIDE = 130  # columns from which there is room for that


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
        ahead = [] if status.state == "crashed" else [advice]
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


def _total_source(run: Run) -> Row:
    source = run.total_source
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
    notes = join([_total_source(run), _cadence(report), *_phases(run)], width=width - width_of(corner) - 7)
    return box(body, width, (status, cut(writer, width // 2)), (notes, corner))
