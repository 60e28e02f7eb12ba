"""How often findings catch a planted event, and how often they warn about a healthy run.

    python -m benchmarks.findings [--curves N] [--seed N]

Exits 1 unless each kind is found in 95 % of the runs, within 3 % of the run's length, and at most 3 % of the healthy
runs get a warning.
"""

from __future__ import annotations

import argparse
import math
import sys
from collections.abc import Iterator

import numpy as np

from rltui.analysis.report import assess
from rltui.model import Floats, Run, Series, Track
from rltui.model.choice import Choice
from rltui.model.run import Interpretation

EVENTS = ("collapse", "jump", "nan", "explosion")
LENGTHS = (50, 100, 200, 500, 1000, 5000, 20000)
NOISE = (0.0, 0.01, 0.02, 0.05, 0.1)  # deviation, as a share of the reward's rise
HEALTHY_NOISE = (*NOISE, 0.2, 0.5)
FOUND, WITHIN, FALSE_ALARMS = 0.95, 0.03, 0.03


def noise(random: np.random.Generator, length: int) -> Floats:
    """Of deviation 1: white, heavy-tailed, or a mean over recent episodes as most loggers report it."""
    kind = random.integers(3)
    if kind == 0:
        return random.normal(size=length)
    if kind == 1:
        return random.standard_t(3, length) / math.sqrt(3)
    window = max(2, int(length * random.uniform(0.005, 0.05)))
    return np.convolve(random.normal(size=length + window - 1), np.ones(window), "valid") / math.sqrt(window)


def learning(random: np.random.Generator, x: Floats) -> Floats:
    """A reward that rises from 0 to 1: steadily, quickly at first, in an S, or after an early dip."""
    shapes = (
        x,
        1 - np.exp(-x * random.uniform(3, 15)),
        1 / (1 + np.exp((random.uniform(0.15, 0.5) - x) * random.uniform(8, 25))),
        1 - np.exp(-4 * x) - 0.5 * np.exp(-(((x - 0.08) / 0.05) ** 2)),
    )
    shape: Floats = shapes[random.integers(len(shapes))]
    return (shape - float(shape[0])) / float(shape[-1] - shape[0])


def simulate(random: np.random.Generator, event: str | None) -> tuple[Run, float]:
    """A run with a reward, two losses and the usual oddities, and the share of it at which the event begins."""
    length = int(random.choice(LENGTHS))
    x = np.arange(length) / length
    at = int(length * random.uniform(0.3, 0.9))
    deviation = random.choice(NOISE if event else HEALTHY_NOISE)
    reward = learning(random, x) if event or random.random() < 0.8 else np.zeros(length)
    way = np.clip((np.arange(length) - at + 1) / max(1, length * random.choice([0, 0, 0.01, 0.03])), 0, 1)
    if event == "collapse":
        reward = learning(random, np.minimum(x / x[at] * random.uniform(1, 2), 1))
        reward = reward * (1 - way * random.uniform(0.6, 1.1))
    elif event == "jump":
        reward = reward * random.choice([0, 1]) + way * max(random.uniform(0.5, 1.5), 8 * deviation)
    scale = 10 ** random.uniform(-3, 5)
    lower_is_better = bool(random.random() < 0.2)
    reward = (reward + deviation * noise(random, length) + random.choice([0, -1, -10, 10])) * scale
    # Value losses fall, or grow up to a thousandfold with the returns.
    loss = np.exp(x * random.uniform(-5, 7) + random.choice([0.05, 0.3, 0.8]) * noise(random, length).clip(-5, 5))
    loss *= 10 ** random.uniform(-4, 4)
    if event == "explosion":
        loss[at:] = loss[:at].max() * 10 ** np.minimum(np.arange(1, length - at + 1), random.uniform(3, 12))
    metrics = {
        "reward": -reward if lower_is_better else reward,
        "value_loss": loss,
        "policy_loss": (noise(random, length) - x * random.uniform(0, 100)) * 10 ** random.uniform(-4, 1),
        "explained_variance": np.where(x > random.uniform(0, 2), np.nan, random.random(length)),
        "learning_rate": 3e-4 * (1 - x),
        "n_updates": np.arange(length, dtype=float),
    }
    for name in ("reward", "value_loss"):
        if random.random() < 0.3:  # before the first episode or update
            metrics[name][: int(length * random.uniform(0, 0.1))] = np.nan
    if event == "nan":
        metrics[random.choice(["reward", "value_loss", "policy_loss"])][at:] = random.choice([np.nan, np.inf])
    if random.random() < 0.3 and abs(metrics["reward"][at - 1]) < 3 * scale:  # as a console table prints it
        metrics["reward"] = np.array([float(f"{value:.3g}") for value in metrics["reward"]])
    step = np.arange(1, length + 1, dtype=np.float64) * 2048
    seconds = random.lognormal(1, 0.2, length)
    seconds[:: max(5, length // 20)] += random.choice([0, 60])  # evaluations
    time = seconds.cumsum()
    series = {name: Series(step, time, value) for name, value in metrics.items()}
    track = Track(step, time, "steps", step[-1])
    chosen = Interpretation(Choice("reward", "made up", "stated"), Choice(lower_is_better, "made up", "stated"))
    run = Run("run", "run", metrics=series, interpretation=chosen, track=track)
    return run, step[at] / step[-1]


def outcomes(event: str | None, curves: int, seed: int) -> Iterator[bool]:
    """For each run, whether the event was found in its place; with no event, whether there was a warning."""
    random = np.random.default_rng([seed, (None, *EVENTS).index(event)])
    for _ in range(curves):
        run, share = simulate(random, event)
        findings, last = assess(run, 0).findings, run.metrics["reward"].step[-1]
        if event is None:
            yield any(found.severity == "warning" for found in findings)
        else:
            yield any(found.kind == event and abs((found.step or 0) / last - share) <= WITHIN for found in findings)


def rate(event: str | None, curves: int, seed: int) -> float:
    return sum(outcomes(event, curves, seed)) / curves


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--curves", type=int, default=2000, help="runs of each kind")
    parser.add_argument("--seed", type=int, default=3)
    args = parser.parse_args()
    rates = {event: rate(event, args.curves, args.seed) for event in (*EVENTS, None)}
    for event, share in rates.items():
        print(f"{event + ' found' if event else 'healthy runs warned about':26}{share:7.1%}")
    return int(rates.pop(None) > FALSE_ALARMS or min(rates.values()) < FOUND)


if __name__ == "__main__":
    sys.exit(main())
