"""Load every scalar with TensorBoard's EventAccumulator, and keep it."""

import sys
from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

runs = [EventAccumulator(str(folder), {"scalars": 0}).Reload() for folder in Path(sys.argv[1]).iterdir()]
print(sum(len(run.Scalars(tag)) for run in runs for tag in run.Tags()["scalars"]))
