"""What happened in a training that its owner would want to know. docs/reference/status.md has the rules."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from rltui.analysis.findings.curve import curve_of
from rltui.analysis.findings.finding import WARNINGS, Finding, FindingKind, finding
from rltui.analysis.findings.numeric import OPTIMISED, explosion, nan_findings, spike
from rltui.analysis.findings.pace import pace_findings
from rltui.analysis.findings.policy import policy_findings
from rltui.analysis.findings.rewards import headline_findings, reward_findings
from rltui.analysis.metrics import families, summary
from rltui.analysis.reduce import blocks
from rltui.analysis.status.state import Status
from rltui.analysis.status.timeline import Timeline
from rltui.analysis.terms import terms_of
from rltui.model import Floats, Run, printable
from rltui.vocabulary import Kind, kind_of

__all__ = ["Finding", "examine", "ordered", "with_status"]

WATCHED = (*OPTIMISED, Kind.KL)  # for spikes, beside the headline
MOST_SPIKES = 3  # the list must stay short enough to be read

MOST_RELATED = 5  # what fits on a line
MOVED = 3.0  # times the metric's own spread; a steady trend scores 2, and white noise under 1
VISIBLE = 0.05  # of the metric's range; a smaller move cannot be seen on its chart
FEWEST_POINTS = 4


def examine(run: Run, timeline: Timeline | None) -> tuple[Finding, ...]:
    """The findings that do not depend on the clock."""
    if run.loading or run.mixed:  # the end of a half-read curve is not the run's, and a mixed curve is no run's
        return ()
    # A family speaks through its mean: the smallest loss of a batch moves by orders of magnitude in healthy runs.
    kinds = {panel.metric: kind_of(panel.metric) for panel in families(tuple(run.logged), run.primary)}
    signals = {
        name: kind for name, kind in kinds.items() if kind.is_signal or (name == run.primary and kind is not Kind.CLOCK)
    }
    if run.kind == "evaluation":  # its points are samples in no order, so only what holds of them all is told
        return ordered([*nan_findings(run, signals), *headline_findings(run)])
    if any(doubt.about == "step" for doubt in run.doubts):  # every other finding reads a curve along it
        return ordered(nan_findings(run, signals))
    others = [name for name, kind in kinds.items() if kind <= Kind.SCHEDULE]
    watched = (name for name, kind in signals.items() if kind in WATCHED or (name == run.primary and not run.doubts))
    curves = {name: curve_of(name, run.metrics[name]) for name in watched}
    shapes = list(headline_findings(run)) if run.primary in curves and not run.doubts else []
    jumps = [event.step or 0 for event in shapes if event.kind == "jump" and not run.lower_is_better]
    explosions, spikes = [], []
    for name, curve in curves.items():
        if signals[name] in OPTIMISED and (event := explosion(curve, jumps)):
            explosions.append(event)
            shapes = [shape for shape in shapes if shape.metric != name]
        elif event := spike(curve):
            spikes.append(event)
    found = list(nan_findings(run, signals))
    if explosions:  # one cause, however many losses show it
        first, *rest = sorted(explosions, key=lambda event: (event.step or 0, len(event.metric or "")))
        shapes.append(replace(first, related=tuple(event.metric or "" for event in rest)))
    for event in shapes:
        found.append(event if event.kind in ("plateau", "constant") else _with_related(run, event, others))
    if not run.doubts:  # these weigh what they find against how the headline goes
        found += [*policy_findings(run), *reward_findings(run)]
    ran_away = {event.metric for event in found if event.kind == "kl_runaway"}
    told: list[Finding] = []
    for event in sorted(spikes, key=lambda event: signals[event.metric or ""]):
        is_news = event.metric not in ran_away and all(event.step != other.step for other in (*found, *told))
        if is_news and len(told) < MOST_SPIKES:
            told.append(_with_related(run, event, others))
    if timeline and run.track:
        found += pace_findings(run, timeline, signals, run.track.unit)
    return ordered(map(_naming_related, found + told))


def with_status(findings: tuple[Finding, ...], status: Status, done: float | None) -> tuple[Finding, ...]:
    """The findings with the crash or stall that the status shows."""
    if status.state not in ("crashed", "stalled"):
        return findings
    kind: FindingKind = "crash" if status.state == "crashed" else "stall"
    return ordered([*findings, finding(kind, None, done, f"{status.state}: {status.evidence}")])


def _with_related(run: Run, event: Finding, names: list[str]) -> Finding:
    """Terms that are ranked by their share are left out: the clearest move may be that of the smallest."""
    if event.between and (terms := terms_of(run)):
        names = [name for name in names if name not in terms.labels]
    return replace(event, related=tuple(dict.fromkeys(event.related + moved_with(run, event, names)))[:MOST_RELATED])


def _naming_related(event: Finding) -> Finding:
    if not event.related:
        return event
    names, more = ", ".join(event.related[:MOST_RELATED]), len(event.related) - MOST_RELATED
    text = f"; {'so too' if event.kind == 'nan' else 'moved with it:'} {names}{f' and {more} more' if more > 0 else ''}"
    return replace(event, message=event.message + printable(text))


def ordered(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The gravest warning first, then the notes along the run."""
    gravity: dict[str, int] = {kind: index for index, kind in enumerate(WARNINGS)}

    def place(event: Finding) -> tuple[bool, int, float]:
        return event.severity != "warning", gravity.get(event.kind, len(gravity)), event.step or 0

    return tuple(sorted(findings, key=place))


def moved_with(run: Run, event: Finding, names: list[str]) -> tuple[str, ...]:
    """Those of the metrics that changed level at the event's step, or left their range there, the clearest first."""
    if event.metric is None or event.step is None:
        return ()
    unit = run.metrics[event.metric].unit
    # Windows of one shape are judged in one stack, and the metrics of a run mostly share their steps.
    stacks: defaultdict[tuple[int, int], dict[str, Floats]] = defaultdict(dict)
    for name in names:
        if name != event.metric and run.metrics[name].unit == unit:
            size, step, level, *_ = blocks(run.metrics[name])
            # The last pass through this step, where a restart has made several.
            at = len(step) - int((step[::-1] < event.step).argmax()) - (size > 1)
            reach = max(2 * FEWEST_POINTS, len(step) // 12)
            if FEWEST_POINTS <= at < len(step) and step[at - 1] < event.step:
                window = level[max(0, at - reach) : at + reach]
                stacks[min(at, reach), len(window)][name] = window
    scores: dict[str, float] = {}
    for (split, _), windows in stacks.items():
        visible = VISIBLE * np.array([(figures := summary(run.metrics[name])).max - figures.min for name in windows])
        stack = np.array(list(windows.values()))
        scores.update(zip(windows, _scores(stack, split, visible, event.kind == "spike").tolist(), strict=True))
    return tuple(sorted((name for name in scores if scores[name] > MOVED), key=lambda name: -scores[name]))


def _scores(windows: Floats, split: int, visible: Floats, brief: bool) -> Floats:
    """Each row's move at `split`, against its own spread."""
    floor = visible / MOVED
    # A loss is logged one record after the rollout that it was computed from, so the neighbours count too.
    before, after = np.sort(windows[:, : split - 1]).T, np.sort(windows[:, split:]).T
    usual, whole_range = before[len(before) // 2], before[-1] - before[0]
    burst = np.abs(windows[:, split - 1 : split + 2].T - usual).max(axis=0)
    score: Floats = burst / np.maximum(whole_range, floor)
    if brief:
        return score
    quartiles = sum(side[-1 - len(side) // 4] - side[len(side) // 4] for side in (before, after)) / 2
    shift = np.abs(after[len(after) // 2] - usual)
    np.fmax(score, shift / np.maximum(np.minimum(quartiles, whole_range), floor), out=score)
    return score
