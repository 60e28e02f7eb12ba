"""The reader on its own threads, with real events and real writing processes."""

import errno
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

from rltui.formats.base import Claim, Format
from rltui.sources import Options, Snapshot, Watcher, live, read_once
from rltui.sources.store import LocalStore
from tests.helpers import append, until, write

CSV = "step,reward\n1,1\n2,2\n"


@contextmanager
def watching(folder, **options):
    snapshots = [Snapshot(loaded=0)]
    watcher = Watcher([str(folder)], Options(), snapshots.append, **options)
    watcher.start()
    try:
        until(lambda: snapshots[-1].loaded == 1)
        yield lambda: {run.name: run for run in snapshots[-1].runs}
    finally:
        watcher.stop()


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
    with (write(tmp_path, {"a/log.csv": CSV}) / "a/log.csv").open("a") as log:
        process = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"], stdout=log)
    try:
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


class Hanging(LocalStore):
    def __init__(self):
        self.answers = threading.Event()

    def stat(self, path):
        if "/dead" in path:
            self.answers.wait()
        return super().stat(path)


def test_a_mount_that_hangs_holds_up_no_other_run(tmp_path, monkeypatch):
    monkeypatch.setattr(live, "PATIENCE", 0.2)
    write(tmp_path, {"dead/a/log.csv": CSV, "well/log.csv": CSV})
    store = Hanging()
    snapshot = read_once([str(tmp_path)], Options(), store=store)
    assert ([run.name for run in snapshot.runs], snapshot.problems) == (
        ["well"],
        (f"{tmp_path}/dead: the file system does not answer",),
    )
    with watching(tmp_path, store=store) as runs:
        store.answers.set()
        until(lambda: "dead/a" in runs())
        store.answers.clear()
        until(lambda: runs()["dead/a"].unreachable)
        append(tmp_path / "well/log.csv", "3,9\n")
        until(lambda: len(runs()["well"].metrics["reward"]) == 3)
        store.answers.set()
        until(lambda: not runs()["dead/a"].unreachable)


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
