"""The messages that take the footer's place: replies to keys, and news of runs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rltui.analysis.report import Report
from rltui.ui.looks import STATES
from rltui.ui.rows import DOT, Row, paragraph, shorten, span

REPLY_SECONDS = 5.0  # an answer to a key press
NEWS_SECONDS = 60.0  # long, since the user may be in another window; any key clears it
MOST = 3  # messages at once


class Message(NamedTuple):
    title: str
    text: str
    role: str
    until: float


class News:
    """Tells what has happened to a run since it was first read to its end."""

    def __init__(self, started: float) -> None:
        self._started = started
        self._told: dict[str, set[tuple[str, str | None]]] = {}

    def between(self, old: Report | None, new: Report, now: float, loading: bool) -> Iterator[Message]:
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
            yield Message(f"{sign} {run.name} {state}", new.status.evidence, role, now + NEWS_SECONDS)
        for finding in untold:
            yield Message(f"! {run.name}", finding.message, "warning", now + NEWS_SECONDS)


def message_rows(messages: Sequence[Message], width: int) -> list[Row]:
    """News of a run is cut to one row, since its page has it whole."""
    rows: list[Row] = []
    for one in messages:
        if one.title:
            rows.append([span(f" {shorten(one.title, width * 2 // 3)}", f"{one.role} bold"), DOT, span(one.text)])
        else:
            rows += paragraph(one.text, width, one.role)
    return rows
