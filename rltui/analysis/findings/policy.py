"""Entropy collapse, length collapse and KL runaway: what happened to the policy."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from rltui.analysis.findings.curve import Curve, curve_of, without_strays
from rltui.analysis.findings.finding import Finding, finding
from rltui.analysis.findings.verdict import (
    begins_late,
    gained_since,
    held_out_fell_since,
    is_solved,
    learned_between,
    learning_of,
)
from rltui.analysis.metrics import summary
from rltui.analysis.reduce import middle
from rltui.analysis.wording import number
from rltui.frameworks.catalogue import signals_of
from rltui.model import Run
from rltui.vocabulary.signals import Signal

LASTING = 4  # points
HELD, GONE = 1 / 3, 0.1  # of the highest entropy so far
NO_ENTROPY = 1e-3  # nats: one action has all but a ten-thousandth of the probability
ABRUPT = 1 / 6  # of the run until then, from HELD to GONE; a straight fall takes a quarter, an exponential one half
RUNAWAY = 10.0  # times the highest KL until a third earlier; growth with the square of the steps gives 2.25
# A smaller KL counts as this much. PPO aims at 0.01 an update, and KL from a reference model is per token.
SMALL_KL = {Signal.UPDATE_KL: 0.01, Signal.REFERENCE_KL: 0.003}
KL_HISTORY = 10  # points that make a course
STEADY = 0.2  # of a KL's rise, made in the first half of its time; growth with the square of the steps gives 0.25
FEW_TOKENS = 50  # a sentence or two; a length penalty that works leaves more


def policy_findings(run: Run) -> Iterator[Finding]:
    """At most one of each kind, however many metrics show it."""
    named = signals_of(run)
    for rule, signals in (
        (_entropy_collapse, (Signal.ENTROPY, Signal.ENTROPY_LOSS, Signal.ACTION_NOISE)),
        (_length_collapse, (Signal.RESPONSE_LENGTH,)),
        (_kl_runaway, (Signal.REFERENCE_KL, Signal.UPDATE_KL)),
    ):
        curves = ((curve_of(name, run.metrics[name]), signal) for signal in signals for name in named.get(signal, ()))
        if found := next(filter(None, (rule(run, curve, signal) for curve, signal in curves)), None):
            yield found


def _entropy_collapse(run: Run, curve: Curve, signal: Signal) -> Finding | None:
    level, step = curve.last_launch()
    if len(level) <= LASTING or not level.any():
        return None
    # SB3 logs the entropy's negative under this name, and verl the entropy itself. A new policy's is above zero.
    entropy = -level if signal is Signal.ENTROPY_LOSS and level[0] <= 0 else level
    least = NO_ENTROPY if signal is Signal.ENTROPY or curve.name.endswith("train/entropy_loss") else 0
    if entropy[-LASTING:].max() > max(GONE * entropy.max(), least) or entropy[0] < -least:
        return None
    clean = without_strays(entropy, keep_first=True)
    above = np.flatnonzero(clean > max(GONE * clean.max(), least))
    gone = int(above[-1]) + 1 if len(above) else 0
    if gone > len(level) - LASTING:
        return None
    held = int(np.flatnonzero(clean >= HELD * clean.max())[-1]) if gone else 0
    took = gone - held
    if is_solved(run, step[min(gone + LASTING, len(step) - 1)]):
        return None
    if took <= max(1, ABRUPT * gone) and gone > LASTING:
        if learned_between(run, step[max(0, held - 2 * took - 1)], step[min(gone + 2 * took, len(step) - 1)]):
            return None
    # A continuous policy's entropy passes zero on its way down, and that means nothing.
    elif not _has_gained_nothing(run) or entropy.min() < -least or len(level) - gone < len(level) / 8:
        return None
    now = number(middle(level[-LASTING:]))
    text = f"has been near {now} from the start"
    if gone:
        before = number(middle(level[max(0, held - 2 * took - 1) : held + 1]))
        text = f"went from {before} to {now} at {curve.place(step[held + 1])}"
    return finding(
        "entropy_collapse", curve.name, step.item(held + bool(gone)), f"entropy collapsed: {curve.name} {text}"
    )


def _has_gained_nothing(run: Run) -> bool:
    state = learning_of(run).state
    if state != "unknown" or run.primary is None or begins_late(run, run.primary):
        return state in ("flat", "collapsed")
    figures = summary(run.metrics[run.primary])
    return figures.last > figures.first if run.lower_is_better else figures.last < figures.first


def _length_collapse(run: Run, curve: Curve, signal: Signal) -> Finding | None:
    level, step = curve.last_launch()
    if len(level) <= LASTING:
        return None
    clean = without_strays(level, keep_first=True)  # one update can be enough
    longest, now = clean.max(), middle(level[-LASTING:])
    if not clean[-LASTING:].max() < min(GONE * longest, FEW_TOKENS):
        return None
    onset = int(np.flatnonzero(clean >= longest / 2)[-1]) + 1
    text = f"fell from {number(longest)} to {number(now)} at {curve.place(step[onset])}"
    return finding("length_collapse", curve.name, step.item(onset), f"responses all but vanished: {curve.name} {text}")


def _kl_runaway(run: Run, curve: Curve, signal: Signal) -> Finding | None:
    signed, step = curve.last_launch()
    level = np.abs(signed)
    if len(level) < KL_HISTORY + LASTING or not middle(level[-LASTING:]) > RUNAWAY * SMALL_KL[signal]:
        return None
    clean, lasting = without_strays(level), max(LASTING, len(level) // 32)
    # A spike that passed is no part of the course, which is therefore a running median.
    usual = np.sort(np.lib.stride_tricks.sliding_window_view(clean, KL_HISTORY - 1), axis=1)[:, KL_HISTORY // 2]
    course = np.maximum(np.maximum.accumulate(usual), SMALL_KL[signal])
    lowest_after = np.minimum.accumulate(clean[::-1])[::-1]
    ends = np.arange(max(KL_HISTORY, len(level) // 8), len(level) - lasting + 1)
    limits = course[ends - KL_HISTORY + 1]
    growth = lowest_after[np.minimum(ends * 3 // 2, len(level) - lasting)] / limits
    if not growth.max() > RUNAWAY:
        return None
    before = limits.item(growth.argmax())
    far = int((lowest_after > RUNAWAY * before).argmax())
    onset = int((lowest_after > 2 * before).argmax())
    # Learning a format or a trick moves a policy quickly too, but then its KL settles.
    reach = far - onset + LASTING
    settled = middle(level[-lasting:]) < 2 * clean[far : far + reach].max()
    learned = settled and learned_between(run, *step.take([onset - reach, far + reach], mode="clip"))
    old, new = middle(level[max(0, onset - KL_HISTORY) : onset + 1]), middle(level[-lasting:])
    # So does all learning move it away from where it began, steadily and for as long as the score rises.
    steady = clean[(onset + len(level) - lasting // 2) // 2] - old > STEADY * (new - old)
    in_step = steady and gained_since(run, step[onset])
    if (learned or in_step) and not held_out_fell_since(run, step[onset]):
        return None
    text = f"grew from {number(old)} to {number(new)}, beginning at {curve.place(step[onset])}"
    return finding("kl_runaway", curve.name, step.item(onset), f"KL ran away: {curve.name} {text}")
