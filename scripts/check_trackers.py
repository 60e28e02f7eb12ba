"""Follow runs that the real trackers write, and compare what rltui shows with what was logged: `make tracker-check`.

`--python` names the interpreter that has the trackers, where it is not this one.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import rltui
from rltui.live import Watcher
from rltui.runs.snapshot import Options
from scripts import tracker_training as training

PATIENCE = 60.0  # seconds
BUFFERED = {"swanlab": 100}  # steps; SwanLab 0.10 never flushes, so its last ones are not on disk until it ends


def faults(run, steps, buffered=0):
    """So many of the last steps may be missing."""
    for name in training.values(1):
        series = run.metrics.get(name)
        written = steps[: max(len(series or ()), len(steps) - buffered)]
        wanted = [training.values(step)[name] for step in written]
        if series is None or series.step.tolist() != list(written):
            yield f"{name} has {len(series or ())} of {len(steps)} steps"
        elif not np.array_equal(series.value, wanted, equal_nan=True):
            yield f"{name} has other values"
    yield from run.warnings


def wait_for(snapshots, steps, buffered=0):
    """The faults of the latest snapshot, once it has none or the patience is spent."""
    deadline = time.monotonic() + PATIENCE
    while True:
        runs = snapshots[-1].runs if snapshots else ()
        found = list(faults(runs[0], steps, buffered)) if len(runs) == 1 else [f"{len(runs)} runs"]
        if not found or time.monotonic() > deadline:
            return found
        time.sleep(0.2)


def check(python, tracker, folder, home):
    snapshots = []
    watcher = Watcher([folder], Options(), snapshots.append)
    watcher.start()
    command = [python, Path(training.__file__).resolve(), tracker, folder]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=os.environ | {"HOME": home}, text=True, **pipes) as trainer:
        said = []
        while (line := trainer.stdout.readline()) and "HALF" not in line:
            said.append(line)
        half = training.STEPS[: len(training.STEPS) // 2]
        if line:
            yield from (f"half way: {fault}" for fault in wait_for(snapshots, half, BUFFERED.get(tracker, 0)))
        said.append(trainer.communicate("\n" if line else None)[0])
    if trainer.returncode:
        yield f"the training failed:\n{''.join(said)}"
    else:
        yield from (f"followed to the end: {fault}" for fault in wait_for(snapshots, training.STEPS))
        yield from afterwards(tracker, folder)
    watcher.stop()


def afterwards(tracker, folder):
    before = {path: path.stat().st_mtime_ns for path in Path(folder).rglob("*")}
    run, *others = rltui.load(folder)
    yield from faults(run, training.STEPS)
    facts = {
        "other runs": (others, []),
        "config": ({key: run.config.get(key) for key in training.CONFIG}, training.CONFIG),
        "headline and budget": ((run.primary, run.total), ("train/reward", training.STEPS[-1])),
        "title": (run.title, None if tracker == "dvclive" else training.NAME),
        "closed": (bool(run.end and run.end.outcome in ("closed", "exited")), tracker not in ("trackio", "dvclive")),
        "files": ({path: path.stat().st_mtime_ns for path in Path(folder).rglob("*")}, before),
    }
    yield from (f"{what}: {got!r}, not {wanted!r}" for what, (got, wanted) in facts.items() if got != wanted)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trackers", nargs="*", default=list(training.TRACKERS))
    parser.add_argument("--python", default=sys.executable)
    args, status = parser.parse_args(), 0
    for tracker in args.trackers:
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as home:
            os.environ.update({f"XDG_{kind}_HOME": home for kind in ("CONFIG", "STATE", "DATA", "CACHE")})
            found = list(check(args.python, tracker, folder, home))
        print(f"{tracker}: {'; '.join(found) or 'equal to what was written, half way and at the end'}", flush=True)
        status |= bool(found)
    return status


if __name__ == "__main__":
    sys.exit(main())
