"""More live runs than the machine can keep up with."""

from rltui.runs.root import Root
from rltui.runs.snapshot import Options
from rltui.sources import Source


class Sweep:
    def __init__(self, folder, runs):
        self.now, self.rows = 2e9, 0
        self.files = [folder / f"run{index}" / "progress.csv" for index in range(runs)]
        for file in self.files:
            file.parent.mkdir()
            file.write_text("rollout/ep_rew_mean,time/total_timesteps\n")
        root = Root(str(folder), Options(), once=False)
        self.source, self.scanner = Source(root, lambda: self.now, explain=False, one_of_many=False), root.open()
        self.write()

    def write(self):
        self.rows += 1
        for file in self.files:
            with file.open("a") as opened:
                opened.write(f"1,{self.rows}\n")
        self.scanner.announce(map(str, self.files))


def test_loading_ends_though_the_reader_never_catches_up(tmp_path, monkeypatch):
    sweep = Sweep(tmp_path, 5)
    ticks = iter(range(10**6))
    monkeypatch.setattr("rltui.scan.scanner.time", type("Slow", (), {"monotonic": lambda: next(ticks)}))
    for _ in range(100):
        sweep.write()
        focus = next((run.key for run in sweep.source.snapshot.runs), None)
        sweep.source.read(2.5, focus)  # time for two steps
    snapshot = sweep.source.snapshot
    assert (snapshot.loaded, sweep.scanner.busy, len(snapshot.runs)) == (1, True, 5)
    assert sweep.scanner.unread_since < next(ticks)
    assert all(len(run.metrics["rollout/ep_rew_mean"]) > 90 for run in snapshot.runs)
