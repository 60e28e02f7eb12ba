"""The watch that the interface keeps: the news, and the alerts of the settings."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from rltui.alerts.dispatch import Audience, Dispatcher
from rltui.alerts.news import NewsAudience
from rltui.alerts.options import Alerts
from rltui.runs.snapshot import Snapshot
from rltui.threads import reporting

if TYPE_CHECKING:
    from rltui.alerts.delivery import Post

_JOB = "to keep watch for news and alerts"


class Watch:
    def __init__(
        self, paths: Sequence[str], alerts: Alerts, latest: Callable[[], Snapshot], clock: Callable[[], float]
    ) -> None:
        self.complaints: deque[str] = deque()  # for the interface to take and show
        self.news = NewsAudience(paths, self._complain)
        self._paths, self._alerts, self._latest, self._clock = paths, alerts, latest, clock
        self._said: set[str] = set()
        self._post: Post | None = None
        self._dispatcher: Dispatcher | None = None
        self._busy = threading.Lock()  # the last step is taken by another thread

    def _complain(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self.complaints.append(text)

    def step(self) -> None:
        """To be called about once a second. A fault is shown, and the watch goes on."""
        reporting(self._step, _JOB, self._complain)()

    def _step(self) -> None:
        with self._busy:
            self._dispatcher = self._dispatcher or Dispatcher([*self._senders(), self.news])
            self._dispatcher.step(self._latest(), self._clock())
            if self._post:
                self._post.take_abandoned()

    def _senders(self) -> list[Audience]:
        if not (self._alerts.exec or self._alerts.notify):
            return []
        from rltui.alerts.delivery import Post

        try:
            self._post = Post(self._alerts, self._paths, self._complain)
        except ValueError as error:
            self._complain(f"alerts.notify is left out: {error}")
            self._post = Post(replace(self._alerts, notify=()), self._paths, self._complain)
        return [*self._post.audiences, self._post.seen]

    def stop(self) -> None:
        """After a visit shorter than a tick, the next one still has to know what was there."""
        self.step()
        if self._post:
            self._post.close()
