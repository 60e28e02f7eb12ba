"""The reader on its own threads, with real events and real writing processes."""

import errno
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import pytest

from rltui import project
from rltui.formats.base import Claim, Format
from rltui.live import Watcher
from rltui.project import read_once
from rltui.runs.snapshot import Options, Snapshot
from rltui.storage.guard import GuardedStore
from rltui.storage.store import LocalStore
from tests.helpers import Watching, append, following, until, write

CSV = "step,reward\n1,1\n2,2\n"


@contextmanager
def watching(folder, **options):
    with following(folder, **options) as latest:
        until(lambda: latest().loaded == 1)
        yield lambda: {run.name: run for run in latest().runs}


def no_watches(*args, **options):
    raise OSError(errno.ENOSPC, "inotify watch limit reached")


@pytest.mark.parametrize("events", ["on", "off", "at the limit of watches"])
def test_runs_appear_grow_and_go(events, tmp_path, monkeypatch):
    if events == "off":
        monkeypatch.setenv("RLTUI_POLL", "1")
    elif events != "on":
        monkeypatch.setattr("watchdog.observers.Observer.start", no_watches)
    with watching(tmp_path) as runs:
        write(tmp_path, {"deep/a/log.csv": CSV})
        until(lambda: "deep/a" in runs())
        append(tmp_path / "deep/a/log.csv", "3,9\n")
        until(lambda: runs()["deep/a"].metrics["reward"].value[-1] == 9)
        shutil.rmtree(tmp_path / "deep")
        assert until(lambda: not runs())


def test_the_writer_is_found_and_seen_to_pause_and_to_exit(tmp_path):
    script = f"import time; print({CSV!r}, end='', flush=True); time.sleep(60)"
    with (write(tmp_path, {"a/log.csv": ""}) / "a/log.csv").open("a") as log:
        process = subprocess.Popen([sys.executable, "-c", script], stdout=log)
    try:
        until((tmp_path / "a/log.csv").read_text)
        assert read_once([str(tmp_path)], Options()).runs[0].writer.pid == process.pid
        with watching(tmp_path) as runs:
            assert until(lambda: runs()["a"].writer).memory_bytes > 0
            process.send_signal(signal.SIGSTOP)
            until(lambda: runs()["a"].writer.state == "suspended")
            process.kill()
            until(lambda: runs()["a"].writer.state == "exited")
    finally:
        process.kill()
        process.wait()


class Mount(LocalStore):
    """Its `dead` folder hangs until `answers` is set. Its clock moves only as the test says."""

    def __init__(self):
        self.answers = threading.Event()
        self.now = time.time()

    def stat(self, path):
        if "/dead" in path:
            self.answers.wait()
        return super().stat(path)

    def until(self, condition):
        def a_second_later():
            self.now += 1
            return condition()

        return until(a_second_later)


def test_a_mount_that_hangs_holds_up_no_other_run(tmp_path, monkeypatch):
    monkeypatch.setenv("RLTUI_POLL", "1")
    monkeypatch.setattr(project, "_LONGEST_WAIT", 0.01)
    write(tmp_path, {"dead/a/log.csv": CSV, "well/log.csv": CSV})
    mount, snapshots = Mount(), [Snapshot(loaded=0)]
    watcher = Watcher([str(tmp_path)], Options(), snapshots.append, store=mount, clock=lambda: mount.now)

    def state():
        return {run.name: (len(run.metrics["reward"]), run.unreachable) for run in snapshots[-1].runs if run.metrics}

    silence = "the file system does not answer"
    watcher.start()
    try:
        mount.until(
            lambda: (state(), snapshots[-1].problems) == ({"well": (2, None)}, (f"{tmp_path}/dead: {silence}",))
        )
        mount.answers.set()
        mount.until(lambda: state() == {"dead/a": (2, None), "well": (2, None)})
        mount.answers.clear()
        append(tmp_path / "well/log.csv", "3,9\n")
        mount.until(lambda: state() == {"dead/a": (2, silence), "well": (3, None)})
        mount.answers.set()
        assert mount.until(lambda: state() == {"dead/a": (2, None), "well": (3, None)})
    finally:
        watcher.stop()
        mount.answers.set()


def test_a_single_reading_ends_though_a_mount_hangs(tmp_path, monkeypatch):
    monkeypatch.setattr(project, "_LONGEST_WAIT", 0.01)
    mount, hanging = Mount(), threading.Event()
    stat, give_up = mount.stat, GuardedStore.give_up
    mount.stat = lambda path: ("/dead" in path and hanging.set()) or stat(path)

    def patient_with_all_else(guard, patience, now):
        if gave_up := hanging.is_set() and give_up(guard, 0, now):
            hanging.clear()
        return gave_up

    monkeypatch.setattr(GuardedStore, "give_up", patient_with_all_else)
    snapshot = read_once([str(write(tmp_path, {"dead/a/log.csv": CSV, "well/log.csv": CSV}))], Options(), store=mount)
    mount.answers.set()
    assert [run.name for run in snapshot.runs] == ["well"]
    assert snapshot.problems == (f"{tmp_path}/dead: the file system does not answer",)


def test_bytes_that_were_read_before_a_call_failed_are_not_lost(tmp_path):
    class Flaky(LocalStore):
        failing = False

        def read(self, path, offset, size):
            if self.failing and offset == 0:  # the check of the old bytes, which follows the read of the new
                raise OSError(errno.EIO, "Input/output error")
            return super().read(path, offset, size)

    store = Flaky()
    watching = Watching(write(tmp_path, {"log.csv": CSV}), store)
    store.failing = True
    append(tmp_path / "log.csv", "3,9\n")
    watching.after(5)
    store.failing = False
    assert watching.settled()[0].metrics["reward"].value.tolist() == [1, 2, 9]


def oops(*args):
    raise KeyError("oops")


@pytest.mark.parametrize("step", ["Project._told_apart", "Observer.apply", "Trainings.of"])
def test_a_bug_between_reading_and_showing_ends_a_single_reading_with_a_message(step, tmp_path, monkeypatch):
    monkeypatch.setattr(f"rltui.project.{step}", oops)
    (problem,) = read_once([str(write(tmp_path, {"log.csv": CSV}))], Options()).problems
    assert "(KeyError: 'oops'); please report this" in problem


def test_snapshots_go_on_after_a_bug_in_their_receiver(tmp_path):
    snapshots = [Snapshot(loaded=0)]

    def receive(snapshot):
        if snapshot.runs and not any(one.problems for one in snapshots):
            oops()
        snapshots.append(snapshot)

    watcher = Watcher([str(write(tmp_path, {"log.csv": CSV}))], Options(), receive)
    watcher.start()
    try:
        assert until(lambda: next((one for one in snapshots if one.problems), None)).loaded == 1
        append(tmp_path / "log.csv", "3,9\n")
        until(lambda: snapshots[-1].runs and not snapshots[-1].problems)
    finally:
        watcher.stop()


def test_a_bug_in_a_side_thread_is_shown_beside_the_runs(tmp_path, monkeypatch):
    monkeypatch.setattr("rltui.scan.events.Events.start", oops)
    with following(write(tmp_path, {"log.csv": CSV})) as latest:
        (problem,) = until(lambda: latest().runs and latest().problems)
    assert problem == "rltui failed to listen for changes (KeyError: 'oops'); please report this"


def test_a_bug_in_a_format_costs_that_file_and_says_so(tmp_path):
    class Buggy:
        def __init__(self, out):
            pass

        def feed(self, data):
            raise KeyError("oops")

    format = Format("buggy", lambda probe: Claim(Buggy) if probe.name == "x.bug" else None, generic=True)
    write(tmp_path, {"a/x.bug": "1", "a/log.csv": CSV})
    (run,) = read_once([str(tmp_path)], Options(formats=(format,))).runs
    assert len(run.metrics["reward"]) == 2
    assert run.warnings == ("x.bug: rltui's buggy reader failed on it (KeyError: 'oops'); please report this",)
