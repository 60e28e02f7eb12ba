"""What there is to tell of a run, given what has been told already."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rltui.analysis.findings import Finding
from rltui.analysis.report import Report
from rltui.model import DATED, Run, printable
from rltui.model.secrets import masked_text

ENDINGS = ("finished", "crashed", "stopped", "ended", "stalled")
LAST_WORDS_SECONDS = 30.0  # for which a launcher may go on writing after a crash
RESUMED = "resumed"  # kept, so that the next ending counts as a new one, but told to nobody
# A smaller claim about the same ending is no news: a stored event may be from rules that claimed more.
_SMALLER = {("finished", "stopped"), ("finished", "ended"), ("stopped", "ended")}
_LEAD_LINES = 20  # before the line that tells of an ending; they differ between launches more often than it does


def digest(*parts: object) -> str:
    """Addresses hold tokens, so only this of them is stored."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:20]


@dataclass(frozen=True)
class Event:
    event: str  # an ending, "warning", "new", "best" or RESUMED
    message: str = ""
    time: float = 0.0  # when it happened, as far as the log tells
    kind: str = ""  # of a warning
    # Where the run stood, by which a later look tells whether it sees the same event again:
    done: float = 0.0
    total: float = 0.0
    mtime: float = 0.0
    noticed: float = 0.0  # when rltui saw it
    # Which launch it was, for one that dies where the last did. Each is empty or negative where unknown.
    restarts: int = -1  # how often the steps have gone back
    pid: int = -1
    line: str = ""  # a digest of the log's line that tells of the ending
    lead: str = ""  # a digest of what led up to that line


def stamped(report: Report, event: str, message: str, now: float, time: float | None = None) -> Event:
    run = report.run
    line, lead = _last_words(run)
    return Event(
        event,
        printable(masked_text(message)),
        min(time or run.active_at or now, now),
        done=report.progress.done or 0.0,
        total=run.total or 0.0,
        mtime=max((origin.mtime for origin in run.origins), default=0.0),
        noticed=now,
        restarts=int(np.count_nonzero(np.diff(run.track.done) < 0)) if run.track and event in ENDINGS else -1,
        pid=run.writer.pid if run.writer else -1,
        line=line,
        lead=lead,
    )


def _last_words(run: Run) -> tuple[str, str]:
    """Neither digest changes when a file is only touched, or when a launcher writes on after the ending."""
    places = [at for at, line in enumerate(run.log) if run.end and run.end.reason and run.end.reason in line]
    if not places:
        return "", ""
    before = run.log[: places[-1]]
    return digest(run.log[places[-1]]), digest(len(places), before[-_LEAD_LINES:])


def untold(report: Report, told: Sequence[Event], now: float, alive_since: float) -> Iterator[Event]:
    """Its ending and warnings that `told`, oldest first, lacks. One silent since before `alive_since` did not stall."""
    status = report.status
    last = next((one for one in reversed(told) if one.event in (*ENDINGS, RESUMED)), None)
    state: str = status.state
    # A run that stalled while nobody was watching is found inactive.
    if state == "inactive" and (last.event == RESUMED if last else (report.run.active_at or 0) > alive_since):
        state = "stalled"
    if state in ENDINGS:
        event = stamped(report, state, status.evidence, now)
        if last is None or not _is_same_ending(last, event, report.run):
            yield event
    elif state == "running" and last and last.event != RESUMED:
        event = stamped(report, RESUMED, "", now)
        if _has_resumed(last, event):
            yield event
    kinds = {"crash", "stall"}  # the ending has said these
    for finding in report.findings:
        if finding.severity == "warning" and finding.kind not in kinds:
            kinds.add(finding.kind)
            # A warning that comes and goes is told once. One that began after the last was told is another.
            if not any(one.kind == finding.kind and not _began_after(finding, report, one) for one in told):
                message = f"{finding.message}. {finding.advice}" if finding.advice else finding.message
                event = stamped(report, "warning", message, now, _time_of(finding, report.run))
                yield replace(event, kind=finding.kind)


def _is_same_ending(last: Event, event: Event, run: Run) -> bool:
    if last.event != event.event and (last.event, event.event) not in _SMALLER:
        return False
    if _is_another_launch(last, event, run):
        return False
    if event.event == "finished":  # it may log on past its budget
        return event.done >= last.done and not (last.total and event.total > last.total)
    if not event.done:  # only the time tells two launches apart that both died before their first point
        return event.mtime <= last.mtime + LAST_WORDS_SECONDS or event.event == "stalled"
    # Buffered points can arrive after the traceback.
    return event.done == last.done or event.mtime <= last.mtime + run.slack * (event.event != "stalled")


def _is_another_launch(last: Event, event: Event, run: Run) -> bool:
    if event.mtime <= last.mtime:
        return False
    if 0 <= last.restarts < event.restarts or (min(last.pid, event.pid) >= 0 and last.pid != event.pid):
        return True
    if not last.line or not event.line or (last.lead == event.lead and last.line == event.line):
        return False
    rewritten = last.line not in map(digest, run.log)
    return rewritten or event.mtime > last.mtime + LAST_WORDS_SECONDS  # any sooner, it is another worker of the launch


def _has_resumed(last: Event, event: Event) -> bool:
    """The files decide, since another rltui may have read further than this one, or have been given another total."""
    past_budget = last.event == "finished" and last.total and event.done >= last.done and event.total <= last.total
    return event.mtime > last.mtime and not past_budget


def _began_after(finding: Finding, report: Report, told: Event) -> bool:
    on_track = finding.metric is not None and report.run.metrics[finding.metric].unit == report.progress.unit
    return on_track and 0 < told.done < (finding.step or 0) <= (report.progress.done or 0)


def _time_of(finding: Finding, run: Run) -> float | None:
    series = run.metrics.get(finding.metric or "")
    if series is None or not finding.step or finding.kind in ("plateau", "constant"):
        return None
    time = series.time.item(min(int(np.count_nonzero(series.step < finding.step)), len(series) - 1))
    if time < DATED and run.active_at:  # seconds since the start
        time += run.active_at - series.time.item(-1)
    return time if math.isfinite(time) and time >= DATED else None
