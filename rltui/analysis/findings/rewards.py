"""Evaluation drop, truncation and no signal: ways in which the reward stops meaning what it should."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from rltui.analysis.findings.course import FALLEN
from rltui.analysis.findings.curve import curve_of, mean
from rltui.analysis.findings.finding import Finding, finding
from rltui.analysis.findings.scaled import Scaled, scaled_of
from rltui.analysis.findings.verdict import is_solved, learning_of
from rltui.analysis.wording import number, percent
from rltui.frameworks.signals import signals_of
from rltui.model import Run
from rltui.vocabulary.signals import Signal

CLEAR = 5.0  # standard errors
LASTING = 3  # evaluations; one or two bad ones are common
MANY_CUT, MORE_CUT = 0.2, 0.15  # shares of the responses: now, and more than before
NEARLY_ALL = 0.9  # of the groups
GROUP_POINTS = 10  # a small batch is all equal now and then


def reward_findings(run: Run) -> Iterator[Finding]:
    """At most one of each kind, however many metrics show it."""
    named = signals_of(run)
    for rule, signal in ((_eval_drop, Signal.HELD_OUT_SCORE), (_truncation, Signal.TRUNCATED)):
        curves = filter(None, (scaled_of(run, name) for name in named.get(signal, ())))
        if found := next(filter(None, (rule(run, scaled) for scaled in curves)), None):
            yield found
    for signal in (Signal.EQUAL_GROUPS, Signal.GROUP_SPREAD):
        if signal in named:
            yield from _no_signal(run, named[signal][0], signal)
            break


def _eval_drop(run: Run, held_out: Scaled) -> Finding | None:
    if held_out.now > 1 - FALLEN[0]:  # it is near its best
        return None
    if learning_of(run).state == "collapsed":  # then the held-out score does not fall alone
        return None
    course, raw, peak = held_out.course, held_out.raw, int(held_out.smooth.argmax()) + held_out.width // 2
    if not (course.fallen and course.best - held_out.now > CLEAR * course.error):
        return None
    # It must have been down for longer than in any dip that it came back from.
    good = np.flatnonzero(held_out.clean > (course.best + held_out.now) / 2)
    if len(good) < 2 or len(raw) - 1 - good[-1] < max(LASTING, len(raw) // 16, np.diff(good).max()):
        return None
    scores = signals_of(run).get(Signal.TRAINING_SCORE, ())
    name = run.primary if run.primary in scores else next(iter(scores), None)
    if name is None or run.metrics[name].unit != held_out.curve.series.unit or not (training := scaled_of(run, name)):
        return None
    peak = max(
        peak, int(np.flatnonzero(held_out.clean >= min(course.best - 2 * course.error, held_out.clean.max()))[-1])
    )
    before = training.near(held_out.step[peak])
    if training.now < before - max(0.1, 3 * training.course.error):
        return None
    fall = f"from {number(held_out.value(course.best))} to {number(held_out.value(held_out.now))}"
    other = f"from {number(training.value(before))} to {number(training.value(training.now))}"
    message = f"{held_out.curve.name} fell {fall} after {held_out.place(peak)}, while {name} went {other}"
    return finding("eval_drop", held_out.curve.name, held_out.step.item(peak), message)


def _truncation(run: Run, share: Scaled) -> Finding | None:
    if not share.value(share.now) >= MANY_CUT:
        return None
    before, now = share.value(share.course.start), share.value(share.now)
    if not (share.course.risen and not share.course.fallen and before + MORE_CUT <= now <= 1):
        return None
    low = np.flatnonzero(share.smooth < share.course.start + (share.now - share.course.start) / 10)
    onset = int(low[-1]) + share.width // 2 if len(low) else 0
    message = f"{percent(now)} of responses hit the length limit, up from {percent(before)} at {share.place(onset)}"
    return finding("truncation", share.curve.name, share.step.item(onset), f"{message} ({share.curve.name})")


def _no_signal(run: Run, name: str, signal: Signal) -> Iterator[Finding]:
    curve = curve_of(name, run.metrics[name])
    level, step = curve.last_launch()
    equal = level if signal is Signal.EQUAL_GROUPS else (level == 0).astype(float)
    recent = max(GROUP_POINTS, len(equal) // 16)
    if len(equal) < recent or not NEARLY_ALL <= (share := mean(equal[-recent:])) <= 1 or is_solved(run):
        return
    onset = len(equal) - 1 - int((equal[::-1] - NEARLY_ALL + 1e-9).cumsum().argmax())
    message = f"{percent(share)} of groups have had equal rewards since {curve.place(step[onset])} ({name})"
    yield finding("no_signal", name, step.item(onset), message)
