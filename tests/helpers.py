"""Writing logs, and reading them with a clock that the test controls."""

import json
import os
import time
from contextlib import contextmanager

import numpy as np

import rltui
from rltui.cli.main import main
from rltui.live import Watcher
from rltui.runs.root import Root
from rltui.runs.snapshot import Options, Snapshot

LONG_AGO = 1_700_000_000


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def append(path, content):
    with path.open("ab") as file:
        file.write(content if isinstance(content, bytes) else content.encode())


def age(folder):
    """Date back the files that are not yet, so that the cache takes them for quiet."""
    for path in folder.rglob("*"):
        if path.is_file() and path.stat().st_mtime != LONG_AGO:
            os.utime(path, (LONG_AGO, LONG_AGO))
    time.sleep(0.025)  # until a further change would get another ctime
    return folder


def one_run(folder, files, **options):
    (run,) = rltui.load(write(folder, files), **options)
    return run


def points(run, name):
    series = run.metrics[name]
    return list(zip(series.step.tolist(), series.value.tolist(), strict=True))


def essence(run):
    """All that a run's files say, in a form that compares equal where NaN does not."""
    metrics = {
        name: (one.unit, np.array([one.step, one.time, one.value]).tolist()) for name, one in run.metrics.items()
    }
    track = run.track and (run.track.unit, run.track.reached)
    end = run.end and (run.end.outcome, run.end.reason)
    facts = (run.formats, run.primary, metrics, dict(run.config), track, run.total, end, run.warnings)
    return json.dumps(facts, sort_keys=True, indent=0)


def shown(capsys, *words):
    """The parsed output of a command that prints JSON."""
    assert main([str(word) for word in words]) == 0
    return json.loads(capsys.readouterr().out)


def until(condition, seconds=30):
    """Wait for another thread. The limit only keeps a failing test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result


class Watching:
    """The live reader without its threads or events: it polls when the test lets time pass."""

    def __init__(self, folder, store=None, options=None):
        self.root = Root(str(folder), options or Options(), once=False, store=store)
        self.now = time.time()
        self.after(0)

    def after(self, seconds):
        self.now += seconds
        scanner = self.root.open()
        scanner.touch(scanner.agenda.take(self.now), announced=False)
        while True:
            scanner.work(lambda: self.now, 60)
            self.root.refresh()
            if not scanner.busy:
                return self.runs

    def settled(self):
        """The runs once every file has been looked at and has gone quiet."""
        for pause in (130, 1, 1, 100_000, 130, 1):
            self.after(pause)
        return self.runs

    @property
    def runs(self):
        return sorted(self.root.runs.values(), key=lambda run: run.name)


@contextmanager
def following(*paths, options=None, **more):
    """Yield a function that gives the latest snapshot."""
    snapshots = [Snapshot(loaded=0)]
    watcher = Watcher([str(path) for path in paths], options or Options(), snapshots.append, **more)
    watcher.start()
    try:
        yield lambda: snapshots[-1]
    finally:
        watcher.stop()
