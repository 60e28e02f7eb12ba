"""The rest between rounds, the probe's intervals, and work that hangs."""

import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from rltui import live
from rltui.host import probe
from rltui.host.probe import JOBS, SEARCH, Probe
from rltui.project import Project
from rltui.runs.snapshot import Options
from rltui.storage.guard import Guard, GuardedStore, HungError
from tests.helpers import until, write
from tests.live.test_watcher import CSV, Mount


@pytest.mark.parametrize(
    ("reading", "drawing", "rest"),
    [(0.0, 0.0, 0.05), (0.07, 0.0, 0.05), (0.14, 0.0, 1.0), (0.14, 0.07, 2.0), (5.0, 0.0, 3.0)],
)
def test_the_rest_pays_for_a_round_and_for_the_drawing_that_follows(reading, drawing, rest, tmp_path, monkeypatch):
    waits = []
    clocks = SimpleNamespace(monotonic=lambda: sum(waits), process_time=lambda: reading + (drawing if waits else 0))
    monkeypatch.setattr(live, "time", clocks)
    monkeypatch.setattr(live, "_SHARE", 0.07)
    monkeypatch.setattr(live, "_CREDIT", 1.0)
    watcher = live.Watcher([str(tmp_path)], Options(), print)
    monkeypatch.setattr(watcher._hurry, "wait", waits.append)
    watcher._rest(0.0, 0.0, 3.0)
    assert sum(waits) == pytest.approx(rest)


@pytest.mark.parametrize("cost", [0.03, 0.06])
def test_a_burst_of_rounds_is_not_slowed_and_a_stream_keeps_to_its_share(cost, tmp_path, monkeypatch):
    waits, rests = [], []
    clocks = SimpleNamespace(monotonic=lambda: sum(waits), process_time=lambda: cost)
    monkeypatch.setattr(live, "time", clocks)
    watcher = live.Watcher([str(tmp_path)], Options(), print)
    monkeypatch.setattr(watcher._hurry, "wait", waits.append)
    while (began := sum(waits)) < 30:
        watcher._rest(began, 0.0, 3.0)
        rests.append(sum(waits) - began)
    assert max(rests[:9]) < 0.1
    assert len(rests) * cost / sum(rests) < 0.1


def test_a_refresh_hands_on_what_has_not_changed(tmp_path):
    write(tmp_path, {"a/s0/log.csv": CSV, "b/s0/log.csv": CSV})
    with closing(Project([str(tmp_path / "a"), str(tmp_path / "b")], Options())) as project:
        until(lambda: project.refresh().loaded == 1)
        before = project.refresh().runs
        write(tmp_path, {"b/s1/log.csv": CSV})
        until(lambda: len(project.refresh().runs) == 3)
        assert project.refresh().runs[0] is before[0]


def test_a_look_that_hangs_holds_up_the_others_only_for_a_while(monkeypatch):
    answers, faults = threading.Event(), []
    with closing(Probe(lambda: None, faults.append)) as prober:
        monkeypatch.setattr(probe, "_STUCK", 3600)
        prober.start(SEARCH, 0, answers.wait)
        assert not prober.is_due(JOBS, 0)
        monkeypatch.setattr(probe, "_STUCK", 0)
        assert until(lambda: prober.is_due(JOBS, 0))
        assert not prober.is_due(SEARCH, 1000)
        answers.set()
        assert until(lambda: prober.is_due(SEARCH, 1000))
    assert faults == []


def test_work_that_must_end_begins_again_without_the_place_that_hangs(tmp_path):
    mount, faults, errors = Mount(), [], []
    store = GuardedStore(mount)

    def work():
        try:
            store.stat(f"{tmp_path}/dead")
        except OSError as error:
            errors.append(type(error))

    with closing(Guard(lambda: None, faults.append)) as guard:
        guard.finish(work, store, 0)
    mount.answers.set()
    assert (errors, faults) == ([HungError], [])
