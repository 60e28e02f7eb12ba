"""`rltui runs/*`: many paths cost what their parent does, and one that hangs holds up no other."""

import shutil
import subprocess
import sys
import threading
import time

import pytest

import rltui
from rltui import project
from rltui.host import search
from rltui.project import read_once
from rltui.runs.snapshot import Options
from rltui.scan import events
from rltui.scan.events import Events
from tests.helpers import append, essence, following, until, write
from tests.live.test_watcher import CSV, Mount


def sweep(folder, count, name="run"):
    write(folder, {f"{name}{at}/log.csv": CSV for at in range(count)})
    return [folder / f"{name}{at}" for at in range(count)]


def points(snapshot):
    return {run.name: len(run.metrics.get("reward", ())) for run in snapshot.runs}


@pytest.fixture
def watched(monkeypatch):
    """The folders whose watches stand."""
    folders, start = [], Events.start
    monkeypatch.setattr(Events, "start", lambda watch: (start(watch), folders.append(watch._top)))
    return folders


def test_the_runs_are_those_of_the_parent(tmp_path):
    paths = sweep(tmp_path, 150)
    many, one = (read_once(list(map(str, given)), Options()) for given in (paths, [tmp_path]))
    assert len(many.runs) == 150
    assert [(r.name, r.key, r.path, essence(r)) for r in many.runs] == [
        (r.name, r.key, r.path, essence(r)) for r in one.runs
    ]


def test_each_path_names_its_own_runs_and_none_shows_twice(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {f"{run}/log.csv": CSV for run in ("a/s0", "a/s1", "b/s0", "c")}))
    runs = read_once(["a", "b", "c/log.csv", "a/s1"], Options()).runs
    assert [run.name for run in runs] == ["a/s0", "b/s0", "log.csv", "s1"]


def test_a_single_reading_of_many_paths_starts_three_threads_at_most(tmp_path, monkeypatch):
    paths, started, start = sweep(tmp_path, 150), [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda thread: (started.append(thread), start(thread)))
    monkeypatch.setattr("rltui.storage.guard._SLOW", 30)  # on a busy machine any call may seem stuck
    assert len(rltui.load(*paths)) == 150
    assert len(started) <= 3
    until(lambda: not any(thread.is_alive() for thread in started))


def test_many_paths_take_a_few_threads_and_one_watch(tmp_path, watched):
    paths, before = sweep(tmp_path, 150), set(threading.enumerate())
    with following(*paths) as latest:
        until(lambda: latest().loaded == 1 and watched)
        assert len(set(threading.enumerate()) - before) < 15
    assert watched == [str(tmp_path.resolve())]


@pytest.mark.parametrize("given", ["runs/{}", "runs/{}/log.csv", "link/{}"])
def test_events_reach_each_of_many_paths(given, tmp_path, watched):
    names = [path.name for path in sweep(tmp_path / "runs", 9)]
    (tmp_path / "link").symlink_to("runs")
    now = time.time()
    with following(*(tmp_path / given.format(name) for name in names), clock=lambda: now) as latest:  # so, no poll
        until(lambda: latest().loaded == 1 and watched)
        for total, name in enumerate(names[::4], 19):
            append(tmp_path / "runs" / name / "log.csv", "3,9\n")
            until(lambda total=total: sum(points(latest()).values()) == total)


def test_a_folder_that_holds_much_else_is_not_watched(tmp_path, watched, monkeypatch):
    monkeypatch.setattr(events, "_OTHER_FOLDERS", 5)
    paths = [*sweep(tmp_path / "runs", 6), *sweep(tmp_path, 6, "loose")]
    sweep(tmp_path / "code", 6)
    with following(*paths) as latest:
        until(lambda: len(watched) == events.WATCHES)
        assert str(tmp_path / "runs") in watched
        assert str(tmp_path) not in watched
        for path in paths:
            append(path / "log.csv", "3,9\n")
        until(lambda: list(points(latest()).values()) == [3] * 12)


def test_one_of_many_paths_goes_and_comes_back(tmp_path):
    paths = sweep(tmp_path, 6)
    with following(*paths, tmp_path / "late") as latest:
        until(lambda: latest().loaded == 1)
        assert latest().problems == (f"{tmp_path}/late: no such file or folder",)
        shutil.rmtree(paths[0])
        until(lambda: len(latest().runs) == 5)
        write(tmp_path, {"run0/log.csv": CSV, "late/log.csv": CSV})
        until(lambda: len(latest().runs) == 7 and not latest().problems)


def test_paths_that_hang_hold_up_no_other_even_before_they_are_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(project, "_LONGEST_WAIT", 0.01)
    dead, (well,) = sweep(tmp_path, 20, "dead"), sweep(tmp_path, 1, "well")
    mount = Mount()

    def lost():
        return {run.name for run in latest().runs if run.unreachable}

    try:
        with following(*dead, well, store=mount, clock=lambda: mount.now) as latest:
            until(lambda: points(latest()) == {"well0": 2})  # the clock stands, so no call has hung for long
            mount.answers.set()
            until(lambda: latest().loaded == 1 and len(latest().runs) == 21)
            mount.answers.clear()
            for path in (*dead, well):
                append(path / "log.csv", "3,9\n")
            until(lambda: points(latest())["well0"] == 3)
            mount.until(lambda: lost() >= {path.name for path in dead})
            mount.answers.set()
            mount.until(lambda: not lost() and set(points(latest()).values()) == {3})
    finally:
        mount.answers.set()


def test_a_single_reading_waits_for_paths_that_hang_side_by_side(tmp_path, monkeypatch):
    class Dead(Mount):
        def stat(self, path):
            asked.add(path)
            return super().stat(path)

    asked, mount, dead = set(), Dead(), sweep(tmp_path, 20, "dead")
    paths = list(map(str, [*dead, *sweep(tmp_path, 1)]))

    def answer_once_all_were_asked(share):
        if asked >= set(paths):
            mount.answers.set()

    monkeypatch.setattr("rltui.sources.PATIENCE", 30)
    snapshot = read_once(paths, Options(), store=mount, on_progress=answer_once_all_were_asked)
    assert (len(snapshot.runs), snapshot.problems) == (21, ())


def test_a_single_reading_waits_for_a_slow_path(tmp_path):
    class Slow(Mount):
        def stat(self, path):
            self.answers.set()
            time.sleep(0.15 * ("/slow" in path))
            return super().stat(path)

    paths = [*sweep(tmp_path, 3, "slow"), *sweep(tmp_path, 3)]
    snapshot = read_once(list(map(str, paths)), Options(), store=Slow())
    assert (points(snapshot), snapshot.problems) == ({path.name: 2 for path in paths}, ())


def test_one_search_finds_the_processes_of_all_paths(tmp_path, monkeypatch):
    paths, searches, holders = sweep(tmp_path, 12), [], search.Holders
    monkeypatch.setattr(search, "Holders", lambda: searches.append(1) or holders())
    monkeypatch.setattr("rltui.host.observer._SEARCH", 30)
    script = f"print({(paths[7] / 'log.csv').read_text()!r}, end='', flush=True); input()"
    with (paths[7] / "log.csv").open("w") as log:
        process = subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=log)
    with process:
        until((paths[7] / "log.csv").read_text)
        runs = read_once(list(map(str, paths)), Options()).runs
        process.kill()
    assert {run.name: run.writer.pid for run in runs if run.writer} == {"run7": process.pid}
    assert searches == [1]
