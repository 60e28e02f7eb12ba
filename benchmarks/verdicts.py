"""How often the verdict on real curves is the labelled one, and how often it changes while a curve grows.

    python -m benchmarks.verdicts FOLDER

FOLDER holds labels.csv, with the columns id and label, and curves/ID.csv, with a step and a reward on each row.
"""

from __future__ import annotations

import argparse
import csv
from collections import Counter
from itertools import groupby
from pathlib import Path
from statistics import median

import numpy as np

from rltui.analysis.findings.verdict import learning_of
from rltui.model import Floats, Run, Series
from rltui.model.choice import Choice
from rltui.model.run import Interpretation

STATES = ("improving", "plateaued", "flat", "collapsed")
LOOKS = 100  # at a growing curve
BRIEF = 3  # looks; a verdict that is gone again sooner has flickered


def verdict(rows: Floats, percent: int = 100) -> str:
    step, value = rows[: max(1, len(rows) * percent // 100)].T
    series = Series(step, np.full(len(step), np.nan), value)
    chosen = Interpretation(Choice("reward", "the only metric", "stated"))
    return learning_of(Run("run", "run", metrics={"reward": series}, interpretation=chosen)).state


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    with (folder / "labels.csv").open() as file:
        labels = {row["id"]: row["label"] for row in csv.DictReader(file) if row["label"] in STATES}
    curves = {name: np.loadtxt(folder / "curves" / f"{name}.csv", delimiter=",", skiprows=1) for name in labels}
    for state in STATES:
        print(f"labelled {state}:", dict(Counter(verdict(curves[name]) for name in labels if labels[name] == state)))
    healthy = [curves[name] for name in labels if labels[name] in STATES[:2]]
    cuts = [verdict(rows, percent) for rows in healthy for percent in (25, 50, 75)]
    print(f"healthy curves cut at 25, 50 and 75 %: {cuts.count('collapsed')} of {len(cuts)} collapsed")
    changes, flickers = [], 0
    for rows in curves.values():
        spells = [(state, len(list(looks))) for state, looks in groupby(verdict(rows, n + 1) for n in range(LOOKS))]
        changes.append(len(spells) - 1)
        flickers += sum(a[0] == c[0] and b[1] < BRIEF for a, b, c in zip(spells, spells[1:], spells[2:], strict=False))
    print(f"{LOOKS} looks at each of {len(curves)}: a median of {median(changes)} changes; {flickers} flickers")


if __name__ == "__main__":
    main()
