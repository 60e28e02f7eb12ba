"""The watch that the interface keeps: the news, which tell of new runs and bests too, and the settings' alerts."""

from __future__ import annotations

import math
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from rltui.alerts.dispatch import Audience, Dispatcher
from rltui.alerts.events import RESUMED, Event, stamped
from rltui.alerts.ledger import Ledger, history
from rltui.alerts.options import ALERT_EVENTS, Alerts
from rltui.analysis.compare.rivals import find_rivals
from rltui.analysis.compare.tasks import find_tasks
from rltui.analysis.metrics import scores
from rltui.analysis.report import Report
from rltui.analysis.wording import number
from rltui.model import Run
from rltui.runs.snapshot import Snapshot
from rltui.threads import reporting

if TYPE_CHECKING:
    from rltui.alerts.delivery import Post

SCREEN = "screen"
RANK_EVERY = 30.0  # seconds
FEWEST_POINTS = 10  # a lucky first episode is no best

_JOB = "to keep watch for news and alerts"


def news_of(run: Run) -> list[Event]:
    """Oldest first."""
    return [one for one in history(run.record, SCREEN) if one.event != RESUMED] if run.record.events else []


class NewsAudience(Audience):
    def __init__(self, paths: Sequence[str], complain: Callable[[str], None]) -> None:
        super().__init__(Ledger(paths, SCREEN, complain), (*ALERT_EVENTS, "new", "best"))
        self._leaders: dict[str, str] = {}  # by run key, the words for its lead
        self._ranked_at, self._moved = -math.inf, False
        self._at_start: set[str] = set()  # the keys of the runs that were there when the interface opened

    def events(self, report: Report, told: Sequence[Event], now: float) -> Iterator[Event]:
        run, said = report.run, {one.event for one in told}
        if not told and not self.ledger.knew(run) and (self.ledger.whole or report.status.state == "running"):
            if run.key in self._at_start:
                elapsed = report.progress.elapsed_seconds or 0
                yield stamped(report, "new", "a new run", now, (run.active_at or now) - elapsed)
            elif report.status.state == "running":  # no news to someone who is watching, nor on their next visit
                yield stamped(report, RESUMED, "", now)
        yield from super().events(report, told, now)
        if run.key in self._leaders and "best" not in said:
            yield stamped(report, "best", self._leaders[run.key], now)

    def begin(self, reports: Mapping[str, Report], whole: bool, now: float) -> None:
        self._at_start = set(reports)
        self._rank(reports, now)
        super().begin(reports, whole, now)

    def already_so(self, report: Report, now: float) -> list[Event]:
        best = [Event("best")] if report.run.key in self._leaders else []
        return super().already_so(report, now) + best

    def look(self, changed: Iterable[Report], reports: Mapping[str, Report], now: float) -> None:
        changed = list(changed)
        self._moved |= bool(changed)
        if self._moved and now >= self._ranked_at + RANK_EVERY:
            self._rank(reports, now)
            changed += [reports[key] for key in self._leaders]
        super().look(changed, reports, now)

    def _rank(self, reports: Mapping[str, Report], now: float) -> None:
        """The first of each ranking, if it is ahead of a second."""
        self._ranked_at, self._moved, self._leaders = now, False, {}
        states = {one.run: one.status.state for one in reports.values() if not (one.run.hidden or one.run.loading)}
        runs = list(states)
        for rivals in find_rivals(runs, states.__getitem__, find_tasks(runs)):
            settled = [run for run in rivals.places if len(run.metrics[run.primary or ""]) >= FEWEST_POINTS]
            finals = [(result.final, run) for run in settled[:2] if (result := scores(run))]
            if len(finals) > 1 and finals[0][0] != finals[1][0]:
                (score, best), (second, other) = finals
                lead = f"{best.primary} is {number(score)}, ahead of {other.name} at {number(second)}"
                self._leaders[best.key] = lead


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
