"""Collapse, plateau, constant and jump: the shape of the headline curve."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from rltui.analysis.blocks import blocks
from rltui.analysis.findings.finding import Finding, finding
from rltui.analysis.findings.jumps import jumps_of
from rltui.analysis.findings.scaled import scaled_of
from rltui.analysis.findings.verdict import is_solved, learning_of
from rltui.analysis.metrics import summary
from rltui.analysis.wording import count, number, percent
from rltui.model import Run
from rltui.vocabulary import Kind, kind_of

FEWEST_EQUAL = 5  # fewer equal rewards are common in any game with few outcomes
PLATEAU_POINTS = 40
PLATEAU_SHARE = 0.5  # of the run: a shorter rest is in the verdict only
LATE = 0.5  # of the budget; before that, many a healthy run has nothing to show


def headline_findings(run: Run) -> Iterator[Finding]:
    if (name := run.primary) is None:
        return
    figures, learning, scaled = summary(run.metrics[name]), learning_of(run), scaled_of(run, name)
    since = learning.since_step or 0
    long = figures.last_step - since >= PLATEAU_SHARE * (figures.last_step - figures.first_step)
    if figures.min == figures.max:
        if figures.count >= FEWEST_EQUAL and blocks(run.metrics[name]).gapless:
            message = f"{name} is {number(figures.min)} at all {count(figures.count)} points"
            yield _graver_when_late(run, finding("constant", name, figures.first_step, message))
    elif learning.state == "collapsed":
        yield finding("collapse", name, since, learning.evidence)
    elif learning.state in ("plateaued", "flat") and figures.count >= PLATEAU_POINTS and long:
        yield _graver_when_late(run, finding("plateau", name, since, learning.evidence))
    if scaled is None:
        return
    for jump, text in jumps_of(scaled):
        first, last = scaled.step.take([jump.onset - scaled.width, jump.stop + scaled.width], mode="clip")
        if not (learning.state == "collapsed" and jump.size < 0 and first <= since <= last):
            yield finding("jump", name, scaled.step.item(jump.onset), f"{name} jumped {text}")


def _graver_when_late(run: Run, event: Finding) -> Finding:
    """A reward that is still flat with most of the budget spent is a warning."""
    name = event.metric or ""
    spent = run.track.reached / run.total if run.track and run.total else 0
    sure = kind_of(name) is Kind.REWARD and len(run.metrics[name]) >= PLATEAU_POINTS
    if learning_of(run).state != "flat" or not (sure and spent >= LATE) or is_solved(run):
        return event
    return replace(event, severity="warning", message=f"{event.message}, with {percent(spent)} of the budget spent")
