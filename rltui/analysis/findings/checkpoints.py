"""A run's best checkpoint, and the last good one before a collapse."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rltui.analysis.findings.course import scaled_of
from rltui.analysis.runs import per_run
from rltui.analysis.wording import count, number
from rltui.frameworks.catalogue import signals_of
from rltui.model import Checkpoint, Floats, Run, Series
from rltui.vocabulary import Kind, is_held_out, kind_of
from rltui.vocabulary.signals import Signal

AROUND = 1 / 64  # of the points on each side of a checkpoint, as in the verdict's running mean
GOOD = 0.8  # of the way from the headline's worst level to its best


class Best(NamedTuple):
    checkpoint: Checkpoint
    reason: str  # raw text
    basis: str = ""  # which score, in a word or two
    caution: str = ""


@per_run
@np.errstate(all="ignore")
def best_checkpoint(run: Run) -> Best | None:
    """Of equal scores the latest wins, since it has trained longest."""
    if not run.checkpoints or not run.primary or run.doubts or run.mixed:
        return None
    placed = [one for one in run.checkpoints if one.step is not None]
    steps, headline = np.array([one.step for one in placed], dtype=float), run.metrics[run.primary]
    ways = [("headline", f"{run.primary} around it", _around(headline, steps), run.lower_is_better)]
    if names := _held_out(run):
        what = f"held-out {names[0]}" if len(names) == 1 else f"the mean of {len(names)} held-out scores"
        scores = np.mean([_between(run.metrics[name], steps) for name in names], axis=0)
        lower = run.lower_is_better if names[0] == run.primary else kind_of(names[0]) is Kind.LOSS
        ways.insert(0, ("held-out score", what, scores, lower))
    for basis, what, scores, lower in ways:
        if scored := np.flatnonzero(np.isfinite(scores)).tolist():
            at = max(reversed(scored), key=lambda index: -scores[index] if lower else scores[index])
            place = f"{headline.unit.removesuffix('s')} {count(steps[at])}"
            caution = f"the best of {len(scored)} noisy scores flatters" if scored[1:] else ""
            reason = f"at {place}, {what} is {number(scores[at])}"
            if unscored := len(run.checkpoints) - len(scored):
                reason += f" ({unscored} of {len(run.checkpoints)} have no such score)"
            return Best(placed[at], reason, basis, caution)
    return Best(run.checkpoints[0], "it is the only one") if len(run.checkpoints) == 1 else None


def why_none(run: Run) -> str:
    if not run.checkpoints:
        return "no checkpoint in the opened folder is known to be this run's"
    why = "the run's reading is in doubt" if run.doubts or run.mixed else "none has a known step and a score"
    return f"{len(run.checkpoints)} found, but {why}"


def _held_out(run: Run) -> Sequence[str]:
    headline = run.primary or ""
    names = signals_of(run).get(Signal.HELD_OUT_SCORE, ())
    if is_held_out(headline):
        names = [headline]
    elif not names and kind_of(headline) is Kind.LOSS:
        names = [name for name in run.logged if is_held_out(name) and kind_of(name) is Kind.LOSS][:1]
    unit = run.metrics[headline].unit
    usable = [name for name in names if len(run.metrics[name]) > 1 and run.metrics[name].unit == unit]
    # Data sets of one kind can be averaged, but a return and a rate of success cannot.
    kind = min(map(kind_of, usable), default=None)
    return [name for name in usable if kind_of(name) is kind]


def _between(series: Series, steps: Floats) -> Floats:
    """The score at each step, from the evaluations on its two sides. NaN where none is near."""
    step, value, _ = series.last_pass()
    reach = np.diff(step).max(initial=0) / 2
    return np.where((step[0] - reach <= steps) & (steps <= step[-1] + reach), np.interp(steps, step, value), np.nan)


def _around(series: Series, steps: Floats) -> Floats:
    step, value, _ = series.last_pass()
    side = max(1, int(len(step) * AROUND))
    places = np.searchsorted(step, steps).clip(max=len(step) - 1).tolist()
    return np.array([value[max(at - side, 0) : at + side + 1].mean() for at in places], dtype=float)


def way_back(run: Run, before: float) -> str:
    """For the end of a collapse's message."""
    scaled = scaled_of(run, run.primary or "")
    for one in reversed(run.checkpoints):
        if scaled and one.step is not None and one.step <= before and scaled.near(one.step) >= GOOD:
            return f"; the last good checkpoint is {one.path}"
    return "; no checkpoint is known to be from its best stretch" if run.checkpoints else ""
