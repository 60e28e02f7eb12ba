"""What the runs of `rltui.load` hold on to."""

import gc
import weakref

import rltui
import rltui.project
from tests.helpers import age, write


def test_the_points_are_held_once(tmp_path, monkeypatch):
    rows = "".join(f"{step},{step % 7},{1 / step}\n" for step in range(1, 2001))
    write(tmp_path, {"a/progress.csv": "step,reward,loss\n" + rows})
    age(tmp_path)
    read_once, as_read = rltui.project.read_once, []

    def watched(*arguments):
        snapshot = read_once(*arguments)
        arrays = [one.value for one in snapshot.runs[0].metrics.values()]
        as_read.extend(weakref.ref(one if one.base is None else one.base) for one in arrays)
        return snapshot

    monkeypatch.setattr(rltui.project, "read_once", watched)
    [run] = rltui.load(tmp_path)
    gc.collect()
    assert [one() is None for one in as_read] == [True, True]
    assert run.summary()["metrics"]["reward"]["count"] == len(run.metrics["reward"]) == 2000
