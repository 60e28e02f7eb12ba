"""More live runs than the machine, or its events, can keep up with."""

import threading

from rltui import project
from rltui.project import CROWD, CROWD_LOOK, GivenPath, Listener
from rltui.runs.root import Root
from rltui.runs.snapshot import Options
from rltui.scan.events import Events


class Sweep:
    def __init__(self, folder, runs):
        self.now, self.rows = 2e9, 0
        self.files = [folder / f"run{index}" / "progress.csv" for index in range(runs)]
        for file in self.files:
            file.parent.mkdir()
            file.write_text("rollout/ep_rew_mean,time/total_timesteps\n")
        self.path = GivenPath(Root(str(folder), Options(), once=False), lambda: self.now, one_of_many=False)
        self.write()

    def write(self):
        self.rows += 1
        for file in self.files:
            with file.open("a") as opened:
                opened.write(f"1,{self.rows}\n")
        self.path.announce(map(str, self.files))


def test_loading_ends_though_the_reader_never_catches_up(tmp_path, monkeypatch):
    sweep = Sweep(tmp_path, 5)
    ticks = iter(range(10**6))
    monkeypatch.setattr("rltui.scan.scanner.time", type("Slow", (), {"monotonic": lambda: next(ticks)}))
    for _ in range(100):
        sweep.write()
        sweep.path.read(2.5, 0, next(iter(sweep.path.runs), None))  # time for two steps
        sweep.path.gather()
    assert (sweep.path.loaded, sweep.path.busy, len(sweep.path.runs)) == (1, True, 5)
    assert sweep.path.unread_since < next(ticks)
    assert all(len(run.metrics["rollout/ep_rew_mean"]) > 90 for run in sweep.path.runs.values())


def test_the_writes_of_a_crowd_are_polled_for_until_it_thins(tmp_path, monkeypatch):
    sweep, started = Sweep(tmp_path, CROWD), []
    monkeypatch.setattr(project, "spawn", lambda work, job, *args: work(*args))
    monkeypatch.setattr(Events, "start", lambda events: started.append(events.appends))
    sweep.path.read(60, 0, None)
    listener = Listener(threading.Event().set)
    listener.add([sweep.path])
    seen = []
    for writing in (True, False, True, True, True, False, True, False, False):
        sweep.now += CROWD_LOOK + 1
        if writing:
            sweep.write()
        sweep.path.read(60, 0, None)
        listener.mind_crowds(sweep.now)
        seen.append(len(started))
    assert (started, seen) == ([True, False, True], [1, 1, 1, 2, 2, 2, 2, 2, 3])
