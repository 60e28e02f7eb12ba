"""How much finished siblings improve the ETA, on public timings.

    python -m benchmarks.siblings FOLDER

FOLDER is `curves` of facebookresearch/drqv2, or `d4rl` of takuseno/d3rlpy-benchmarks.
"""

from __future__ import annotations

import argparse
import csv
from collections.abc import Iterator
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rltui.analysis.report import assess
from rltui.analysis.runs import parted
from rltui.analysis.status.progress import Progress
from rltui.analysis.status.siblings import lender_of, with_siblings
from rltui.model import Floats, Run, Track
from rltui.model.run import BudgetRank

CUTS = (0.1, 0.25, 0.5, 0.75)


class Timing(NamedTuple):
    algorithm: str
    task: str
    began: float
    ended: float
    steps: Floats
    seconds: Floats

    def run(self, points: int | None = None) -> Run:
        track = Track(self.steps[:points], self.seconds[:points], "steps", self.steps[:points][-1])
        return Run("run", "run", track=track).offered(self.steps[-1], "its last step", BudgetRank.USER)


def drq(folder: Path) -> Iterator[Timing]:
    """There are no dates, so a seed's number stands for its time."""
    for path in sorted(folder.glob("*.csv")):
        with path.open() as file:
            seeds = parted(csv.DictReader(file), lambda row: int(row["seed"]))
        for seed, rows in seeds.items():
            steps, hours = np.array([(row["frame"], row["hour"]) for row in rows], dtype=float).T
            yield Timing("drq", path.stem, seed, seed + 0.5, steps, hours * 3600)


def d3rlpy(folder: Path) -> Iterator[Timing]:
    """A folder's name has its start, and each row the mean time of a step in one epoch."""
    for path in sorted(folder.glob("*/*/time_step.csv")):
        algorithm, task, _, date = path.parent.name.rsplit("_", 3)
        began = datetime.strptime(date, "%Y%m%d%H%M%S").replace(tzinfo=timezone.utc).timestamp()
        _, steps, each = np.loadtxt(path, delimiter=",").T
        seconds = np.cumsum(np.diff(steps, prepend=0) * each)
        yield Timing(algorithm, task, began, began + seconds[-1], steps, seconds)


def backtest(timings: list[Timing], same_task: bool) -> Iterator[tuple[float, Progress, Progress]]:
    """The true time left at each cut, and the estimates without and with the siblings that ended before it began."""
    timings = sorted(timings, key=lambda one: one.ended)
    lenders = [(one, lender) for one in timings if (lender := lender_of(one.run()))]
    for own in timings:
        earlier = [
            lender
            for one, lender in lenders
            if one.algorithm == own.algorithm and (one.task == own.task) == same_task and one.ended < own.began
        ]
        for share in CUTS if earlier else ():
            points = int(own.steps.searchsorted(share * own.steps[-1], "right"))
            run = own.run(points)
            alone = assess(run, 0).progress
            seeds, others = (earlier, []) if same_task else ([], earlier)
            yield own.seconds[-1] - own.seconds[points - 1], alone, with_siblings(run, alone, seeds, others)


def figures(truths: Floats, estimates: list[Progress]) -> str:
    rows = [(one.remaining_seconds, one.remaining_low, one.remaining_high) for one in estimates]
    expected, low, high = np.array(rows, dtype=float).T / truths
    errors = np.fmin(np.abs(expected - 1), 1)
    return (
        f"mean error {errors.mean():.1%}, median {np.median(errors):.1%}; "
        f"the range holds {np.mean((low <= 1) & (high >= 1)):.0%}, median width {np.nanmedian(high - low):.1%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    timings = [*drq(folder), *d3rlpy(folder)]
    if not timings:
        parser.error(f"{folder} holds no timings")
    for same_task, title in ((True, "seeds of its setting"), (False, "runs on other tasks")):
        truths, alone, helped = zip(*backtest(timings, same_task), strict=True)
        print(f"{title}: {len(truths)} cuts of {len(timings)} runs")
        print("  alone:        ", figures(np.array(truths), list(alone)))
        print("  with siblings:", figures(np.array(truths), list(helped)))


if __name__ == "__main__":
    main()
