"""From runs to events, each handed to each audience once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from rltui.alerts.events import RESUMED, Event, stamped, untold
from rltui.alerts.ledger import Ledger
from rltui.analysis.peers import Peers, as_of
from rltui.analysis.report import Report, assess
from rltui.analysis.status.state import GRACE
from rltui.model import Run
from rltui.runs.snapshot import Snapshot

Batch = Sequence[tuple[Run, Event]]

# Events wait for a pause this long, so that a sweep that dies at once is one batch; but no longer than the second.
QUIET_SECONDS, LONGEST_WAIT = 1.5, 5.0
_LIVE = ("running", "stalled")


class Audience:
    """Someone who is told of events. `hand_over` must return at once, and not lose what it took."""

    def __init__(
        self, ledger: Ledger, wanted: Sequence[str], hand_over: Callable[[Batch], None] = lambda batch: None
    ) -> None:
        self.ledger, self._wanted, self._hand_over = ledger, (*wanted, RESUMED), hand_over
        self._waiting: dict[str, Report] = {}  # by run key
        self._first = self._last = 0.0  # when the first and the last of them came

    def events(self, report: Report, told: Sequence[Event], now: float) -> Iterator[Event]:
        began = self.ledger.began or now
        # A folder that was out of reach at the first start brings its old runs later.
        if self.ledger.whole or told or (report.run.active_at or now) > began:
            yield from untold(report, told, now, began)

    def begin(self, reports: Mapping[str, Report], whole: bool, now: float) -> None:
        self.ledger.open(reports.values(), lambda report: self.already_so(report, now), whole, now)

    def already_so(self, report: Report, now: float) -> list[Event]:
        live = [stamped(report, RESUMED, "", now)] if report.status.state == "running" else []
        return [*live, *untold(report, (), now, now)]

    def look(self, changed: Iterable[Report], reports: Mapping[str, Report], now: float) -> None:
        for report in changed:
            key = report.run.key
            if any(one.event in self._wanted for one in self.events(report, self.ledger.told(report), now)):
                self._first = self._first if self._waiting else now
                self._last = self._last if key in self._waiting else now
                self._waiting[key] = report
            else:
                self._waiting.pop(key, None)

    def is_due(self, now: float) -> bool:
        return bool(self._waiting) and now >= min(self._last + QUIET_SECONDS, self._first + LONGEST_WAIT)

    def flush(self, now: float) -> None:
        if not self._waiting:
            return
        with self.ledger.locked():
            fresh = [
                (report.run, event)
                for report in self._waiting.values()
                for event in self.events(report, self.ledger.told(report, fresh=True), now)
                if event.event in self._wanted
            ]
            # In this order, a kill between the two can repeat a message but not lose one.
            if batch := [(run, event) for run, event in fresh if event.event != RESUMED]:
                self._hand_over(batch)
            for run, event in fresh:
                self.ledger.add(run, event)
        self._waiting = {}


class Dispatcher:
    """Call `step` about once a second. A run that has once fitted `picks` stays picked, so that its end is told."""

    def __init__(self, audiences: Sequence[Audience], picks: Callable[[Report], bool] = lambda report: True) -> None:
        self.audiences, self._picks = audiences, picks
        self.reports: dict[str, Report] = {}
        self.picked: set[str] = set()
        self._snapshot: Snapshot | None = None
        self._live: list[Run] = []  # all that can change while the snapshot stays the same
        self._peers = Peers()

    def step(self, snapshot: Snapshot, now: float) -> None:
        if self._snapshot is None and (snapshot.loaded < 1 or any(run.loading for run in snapshot.runs)):
            return
        before, changed, same = self.reports, [], snapshot is self._snapshot
        runs = self._live if same else snapshot.runs
        self.reports = before if same else {}
        for run in runs:
            old = before.get(run.key)
            if old and old.run is run and (old.status.state not in _LIVE or now - (run.active_at or now) < GRACE):
                self.reports[run.key] = old
                continue
            report = self.reports[run.key] = _assessed(run, now)
            if self._picks(report):
                self.picked.add(run.key)
            moved = not old or old.run is not run or old.status.state != report.status.state
            if moved and run.key in self.picked and not run.loading and run.unreachable is None:
                changed.append(report)
        self._live = [run for run in runs if self.reports[run.key].status.state in _LIVE]
        changed = self._with_siblings(changed, now)
        for audience in self.audiences:
            if self._snapshot is None:
                audience.begin(self.reports | {one.run.key: one for one in changed}, not snapshot.problems, now)
            audience.look(changed, self.reports, now)
        self._snapshot = snapshot
        if any(audience.is_due(now) for audience in self.audiences):
            self.flush(now)

    def _with_siblings(self, changed: list[Report], now: float) -> list[Report]:
        """Of all that is told, only the warning of a job's time limit rests on the time left."""
        limited = {one.run for one in changed if one.status.state == "running" and one.run.job and one.run.job.deadline}
        if not limited:
            return changed
        helped = {one.run: one for one in self._peers.compare(list(self.reports.values()))}
        return [as_of(helped[one.run], now) if one.run in limited else one for one in changed]

    def flush(self, now: float) -> None:
        """All at once and in order, so that no audience has heard of what an earlier one still waits for."""
        for audience in self.audiences:
            audience.flush(now)


def _assessed(run: Run, now: float) -> Report:
    try:
        return assess(run, now)
    except Exception:  # one run whose curves cannot be judged must not end the watch; its ending can still be told
        return assess(run.without_points(), now)
