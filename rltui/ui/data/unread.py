"""Which of the runs' news the user has not looked at."""

from __future__ import annotations

from rltui.alerts.events import Event
from rltui.alerts.news import news_of
from rltui.model import Run
from rltui.ui.data.state import ViewState


def is_unread(state: ViewState, key: str, event: Event) -> bool:
    return event.noticed > state.news_read.get(key, state.first_opened)


def has_unread(state: ViewState, run: Run) -> bool:
    return any(is_unread(state, run.key, event) for event in news_of(run))


def mark_read(state: ViewState, run: Run) -> None:
    if has_unread(state, run):
        state.news_read[run.key] = float(max(event.noticed for event in news_of(run)))
