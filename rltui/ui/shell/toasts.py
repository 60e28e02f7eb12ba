"""Short messages in the corner, and which changes to a run deserve one."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from rltui.analysis.report import Report
from rltui.ui.text.looks import STATES
from rltui.ui.text.rows import Row, box, lay_over, paragraph, shorten, width_of

REPLY_SECONDS = 5.0  # an answer to a key press
NEWS_SECONDS = 60.0  # long, since the user may be in another window; any key clears it
MOST, WIDTH, LINES = 3, 60, 4


class Toast(NamedTuple):
    title: str
    text: str
    role: str
    until: float


class News:
    """Tells what has happened to a run since it was first read to its end."""

    def __init__(self, started: float) -> None:
        self._started = started
        self._told: dict[str, set[tuple[str, str | None]]] = {}

    def between(self, old: Report | None, new: Report, now: float, loading: bool) -> Iterator[Toast]:
        """`loading` says that the first reading is under way, in which any of a run's files may still be unread."""
        run, state = new.run, new.status.state
        warnings = {(one.kind, one.metric): one for one in new.findings if one.severity == "warning"}
        told = self._told.setdefault(run.key, set()) if warnings else set()
        untold = [one for key, one in warnings.items() if key not in told and one.kind not in ("crash", "stall")]
        told.update(warnings)
        if old is None or old.run.loading or loading:
            # A job that dies at once is already dead when it is first seen.
            if state != "crashed" or not self._started < (run.active_at or 0) <= now:
                return
        elif old.status.state == state:
            state = "running"
        if state in ("finished", "crashed", "stalled", "stopped", "ended"):
            sign, role = STATES[state]
            yield Toast(f"{sign} {run.name} {state}", new.status.evidence, role, now + NEWS_SECONDS)
        for finding in untold:
            yield Toast(f"! {run.name}", finding.message, "warning", now + NEWS_SECONDS)


def draw_toasts(toasts: list[Toast], screen: list[Row], width: int) -> None:
    bottom, most = len(screen) - 1, min(WIDTH, width)
    for toast in reversed(toasts):
        title = [(shorten(toast.title, most - 4), f"{toast.role} bold")] if toast.title else []
        body = paragraph(toast.text, most - 2)[:LINES] if toast.text else []
        size = min(most, max([width_of(title) + 4, *(width_of(row) + 3 for row in body)]))
        block = box(body, size, (title, ()), role=toast.role)
        bottom -= len(block)
        if bottom >= 0:
            lay_over(screen, block, width - size, bottom)
