"""What happened to the reward: the headline's shape, and the ways in which it stops meaning what it should."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rltui.analysis.findings.checkpoints import way_back
from rltui.analysis.findings.course import FALLEN, Scaled, scaled_of
from rltui.analysis.findings.curve import curve_of
from rltui.analysis.findings.finding import Finding, finding
from rltui.analysis.findings.jumps import jumps_of
from rltui.analysis.findings.verdict import is_record_highs, is_solved, learning_of
from rltui.analysis.metrics import summary
from rltui.analysis.reduce import blocks, mean
from rltui.analysis.terms import level, longest, same_moment, shares_of_change, terms_of
from rltui.analysis.wording import count, number, percent
from rltui.frameworks.catalogue import signals_of
from rltui.model import Run, printable
from rltui.vocabulary import Kind, kind_of
from rltui.vocabulary.signals import Signal

FEWEST_EQUAL = 5  # fewer equal rewards are common in any game with few outcomes
PLATEAU_POINTS = 40
PLATEAU_SHARE = 0.5  # of the run: a shorter rest is in the verdict only
LATE = 0.5  # of the budget; before that, many a healthy run has nothing to show

MOST_TERMS, NOTABLE_TERM = 3, 0.05  # that a message names, and the share from which it names more than the first
STILL_GOOD = 0.9  # of the way from the worst level to the best

CLEAR = 5.0  # standard errors
LASTING = 3  # evaluations; one or two bad ones are common
MANY_CUT, MORE_CUT = 0.2, 0.15  # shares of the responses: now, and more than before
NEARLY_ALL = 0.9  # of the groups
GROUP_POINTS = 10  # a small batch is all equal now and then


def headline_findings(run: Run) -> Iterator[Finding]:
    if (name := run.primary) is None:
        return
    figures, learning, scaled = summary(run.metrics[name]), learning_of(run), scaled_of(run, name)
    since = learning.since_step or 0
    long = figures.last_step - since >= PLATEAU_SHARE * (figures.last_step - figures.first_step)
    if figures.min == figures.max:
        if figures.count >= FEWEST_EQUAL and not np.isnan(blocks(run.metrics[name]).mean).any():
            message = f"{name} is {number(figures.min)} at all {count(figures.count)} points"
            yield _graver_when_late(run, finding("constant", name, figures.first_step, message))
    elif learning.state == "collapsed":
        event = finding("collapse", name, since, learning.evidence)
        if scaled:
            event = _with_terms(run, event, _last_good(scaled, since), figures.last_step)
        yield replace(event, message=event.message + printable(way_back(run, since)))
    elif learning.state in ("plateaued", "flat") and figures.count >= PLATEAU_POINTS and long:
        yield _graver_when_late(run, finding("plateau", name, since, learning.evidence))
    if scaled is None or run.kind == "evaluation" or is_record_highs(run, name):
        return
    for jump, text in jumps_of(scaled):
        first, last = scaled.step.take([jump.onset - scaled.width, jump.stop + scaled.width], mode="clip")
        if not (learning.state == "collapsed" and jump.size < 0 and first <= since <= last):
            event = finding("jump", name, scaled.step.item(jump.onset), f"{name} jumped {text}")
            yield _with_terms(run, event, scaled.step.item(max(jump.onset - 1, 0)), float(last))


def _last_good(scaled: Scaled, onset: float) -> float:
    """The step that ends the last window at about the best level before a fall."""
    ends = scaled.step[scaled.width - 1 :]
    before = np.where(ends < onset, scaled.smooth, -np.inf)
    good = np.flatnonzero(before >= min(STILL_GOOD, before.max()))
    return ends.item(good[-1]) if (ends < onset).any() else scaled.step.item(0)


def _with_terms(run: Run, event: Finding, start: float, stop: float) -> Finding:
    """Terms that together moved the other way do not explain the event, and are not named."""
    terms = terms_of(run)
    if not (terms and terms.total):
        return event
    total = run.metrics[terms.total]
    way = level(total, stop) - level(total, start)
    start, stop = (same_moment(step, total, longest(run, terms)) for step in (start, stop))
    if not start < stop:
        return event
    event = replace(event, between=(start, stop))
    shares = [one for one in shares_of_change(run, terms, start, stop) if one.share > 0]
    if not sum(one.amount for one in shares) * way > 0:
        return event
    along = [one for one in shares if one.amount * way > 0]
    named = [along[0], *(one for one in along[1:MOST_TERMS] if one.share >= NOTABLE_TERM)]
    text = ", ".join(f"{terms.labels[one.metric]} {percent(one.share)}" for one in named)
    of = "the terms' change" if terms.weighted else "the terms' change as logged, weights unknown"
    message = event.message + printable(f"; of {of}: {text}")
    return replace(event, message=message, terms=tuple((one.metric, one.share) for one in along))


def _graver_when_late(run: Run, event: Finding) -> Finding:
    """A reward that is still flat with most of the budget spent is a warning."""
    name = event.metric or ""
    spent = run.track.reached / run.total if run.track and run.total else 0
    sure = kind_of(name) is Kind.REWARD and len(run.metrics[name]) >= PLATEAU_POINTS
    if learning_of(run).state != "flat" or not (sure and spent >= LATE) or is_solved(run):
        return event
    return replace(event, severity="warning", message=f"{event.message}, with {percent(spent)} of the budget spent")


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
