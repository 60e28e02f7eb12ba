"""What finished runs say of one like them: its budget and its time left. docs/reference/status.md has the method."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rltui.analysis.runs import per_run
from rltui.analysis.status.progress import SHORTEST_WINDOW, WINDOWS, Progress, measure
from rltui.analysis.status.timeline import Timeline, lay_out
from rltui.analysis.wording import amount
from rltui.model import Run

SAME_END = 0.02  # of the steps; logs with a point for each episode end this far apart on one budget
FEWEST_LENDERS = 2  # one run may have ended anywhere
LATEST = 9  # siblings whose shape counts; the machine's load changes, and each costs time
RANGE = (0.1, 0.5, 0.9)


@dataclass(frozen=True, eq=False)
class Lender:
    """A run that came to its end."""

    kind: tuple[str, str]  # its program, and the unit of its steps
    end: float
    timeline: Timeline


@per_run
@np.errstate(all="ignore")
def lender_of(run: Run) -> Lender | None:
    if run.track is None or run.kind != "training" or run.mixed or not run.track.reached > 0:
        return None
    return Lender((run.program, run.track.unit), float(run.track.reached), lay_out(run.track))


@np.errstate(all="ignore")
def with_siblings(run: Run, progress: Progress, seeds: Sequence[Lender], others: Sequence[Lender]) -> Progress:
    """The finished seeds of its setting speak if there are any, and else the others of its sweep. Oldest first."""
    own = lender_of(run)
    if own is None:
        return progress
    noun = "finished seeds" if seeds else "finished siblings"
    lenders = [one for one in seeds or others if _is_like(one, own)]
    if not progress.total and (total := _common_end(lenders)) and own.end <= total:
        source = f"the end of {amount(len(lenders), noun)}"
        progress = replace(measure(run, own.timeline, total), lent_by=source)
    expected, low, high = progress.remaining_seconds, progress.remaining_low, progress.remaining_high
    if not (progress.total and expected and low and high and _is_plain(own.timeline)):
        return progress
    alike = [one for one in lenders if math.isclose(one.end, progress.total, rel_tol=SAME_END)]
    estimates = [left for one in alike[-LATEST:] if (left := _time_left(own.timeline, one.timeline, progress.total))]
    if not estimates:
        return progress
    # Its own estimate has a vote too, so that one sibling's slow spell is not taken for the rule.
    least, usual, most = np.exp(np.quantile(np.log([expected, *estimates]), RANGE)).tolist()
    return replace(
        progress,
        remaining_seconds=usual,
        remaining_low=min(least, usual * low / expected),
        remaining_high=max(most, usual * high / expected),
        shaped_by=amount(len(estimates), noun),
    )


def _is_like(one: Lender, other: Lender) -> bool:
    """A program is known only where its process was seen."""
    return all(mine == its or not (mine and its) for mine, its in zip(one.kind, other.kind, strict=True))


def _common_end(lenders: Sequence[Lender]) -> float | None:
    """One that ended elsewhere shows that the length varies, as with early stopping."""
    ends = [one.end for one in lenders]
    agree = len(ends) >= FEWEST_LENDERS and math.isclose(min(ends), max(ends), rel_tol=SAME_END)
    return max(ends) if agree else None


def _is_plain(timeline: Timeline) -> bool:
    """Whether each step has one time, which is not so after a restart."""
    return len(timeline.done) > 1 and not timeline.restarts


def _time_left(own: Timeline, sibling: Timeline, total: float) -> float | None:
    """What the sibling still needed from here, times how much longer this run took over its last steps."""
    if not _is_plain(sibling):
        return None
    done = own.done[-1]
    share = max(WINDOWS[0], min(1.0, SHORTEST_WINDOW / own.seconds[-1]))
    since = max(done - share * (done - own.done[0]), sibling.done[0])
    if not since < done < sibling.done[-1]:
        return None
    before, here = np.interp([since, done], sibling.done, sibling.seconds)
    slowness = (own.seconds[-1] - np.interp(since, own.done, own.seconds)) / (here - before)
    pace = (sibling.seconds[-1] - here) / (sibling.done[-1] - done)
    left = float(slowness * pace * (total - done))
    return left if 0 < left < math.inf else None
