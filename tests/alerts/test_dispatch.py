"""Which changes to a run are events, on a clock that the test moves."""

from dataclasses import replace

import numpy as np

from rltui.alerts.dispatch import Audience, Dispatcher
from rltui.alerts.ledger import Ledger
from rltui.alerts.options import ALERT_EVENTS
from rltui.model import End, Origin, Run, Series, Track
from rltui.runs.snapshot import Snapshot
from rltui.userdata.records import RecordReader
from tests.making import changed

START = 1_800_000_000.0
CRASH = End("crashed", "out of memory")


def training(points, seed=0, falls_at=10**6, name="a", **fields):
    """A point a second from START."""
    step = np.arange(1.0, points + 1)
    value = np.where(step < falls_at, np.minimum(step, 30), 0) + np.sin(step * (seed + 7))
    metrics = {"reward": Series(step, START + step, value)}
    origins = (Origin(f"/runs/{name}/log", series=metrics, mtime=START + points),)
    track = Track(step, START + step, "steps", points)
    fields = {"active_at": START + points, "origins": origins, "track": track} | fields
    return changed(Run(name, name, f"/runs/{name}", metrics=metrics), primary="reward", **fields)


class Watcher:
    def __init__(self, *runs):
        self.told, self.complaints, self._records, self.now = [], [], RecordReader(), START
        audience = Audience(Ledger(["/runs"], "test", self.complaints.append), ALERT_EVENTS, self.told.append)
        self.dispatcher = Dispatcher([audience])
        self.sees(*runs)

    def sees(self, *runs, after=0, ticks=3):
        self.now = max([self.now, *(run.active_at for run in runs)]) + after
        for _ in range(ticks):
            self._records.refresh()
            self.dispatcher.step(Snapshot(tuple(self._records.apply(runs))), self.now)
            self.now += 1
        batches, self.told[:] = list(self.told), []
        return [event.kind or event.event for batch in batches for _, event in batch]


def test_each_ending_of_a_training_that_is_resumed():
    watcher = Watcher(training(50))
    assert watcher.sees(training(60), after=100) == ["stalled"]
    assert watcher.sees(training(60), after=10_000) == []
    assert watcher.sees(training(11_000)) == []
    assert watcher.sees(training(11_001, end=CRASH)) == ["crashed"]
    assert watcher.sees(training(11_002)) == []
    assert watcher.sees(training(11_003, end=CRASH)) == ["crashed"]
    assert watcher.sees(training(11_010, total=11_010)) == ["finished"]
    assert watcher.sees(training(11_500, total=11_010)) == []


def test_a_warning_is_told_once_and_not_if_it_was_already_so():
    watcher = Watcher(training(70), training(100, falls_at=80, name="b"))
    assert watcher.sees(training(100, falls_at=80), training(110, falls_at=80, name="b")) == ["collapse"]
    assert watcher.sees(training(105, falls_at=80)) == []


def test_two_at_once_tell_it_once_even_if_one_lags():
    first, second = Watcher(training(50)), Watcher(training(50))
    dead = training(60, end=CRASH)
    assert first.sees(dead, ticks=1) + second.sees(dead, ticks=1) == []
    assert first.sees(dead) + second.sees(training(58)) + second.sees(dead) + first.sees(dead) == ["crashed"]


def test_a_stall_that_passed_unwatched():
    Watcher(training(50))
    later = Watcher()
    assert later.sees(training(60), after=86_400) == ["stalled"]


def test_a_new_training_in_the_folder_has_its_own_events():
    watcher = Watcher(training(50, end=CRASH))
    assert watcher.sees(training(50, seed=1, end=CRASH), after=600) == ["crashed"]


def test_a_damaged_ledger_is_set_aside(own_home):
    Watcher(training(50))
    (ledger,) = own_home.rglob("watches/*.json")
    ledger.write_text("{")
    assert "set aside" in Watcher(training(50)).complaints[0]
    assert [path.read_text() for path in ledger.parent.glob("*.damaged")] == ["{"]


def test_with_nowhere_to_write_it_still_tells_once(own_home):
    (own_home / "data").write_text("a file")
    watcher = Watcher(training(50))
    dead = training(60, end=CRASH)
    assert watcher.sees(dead) + watcher.sees(replace(dead), after=600) == ["crashed"]
    assert watcher.complaints
