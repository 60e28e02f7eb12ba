"""Read every progress.csv with pandas, and keep it."""

import sys
from pathlib import Path

import pandas

frames = [pandas.read_csv(path) for path in Path(sys.argv[1]).glob("*/progress.csv")]
print(sum(frame.size for frame in frames))
