"""The private copy of a database: it has every committed row, and is never left behind."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import closing

import pytest

import rltui
from rltui.project import read_once
from rltui.runs.snapshot import Options
from rltui.storage.store import LocalStore
from tests.formats.stores import mlflow_db, mlflow_log, mlflow_run
from tests.helpers import Watching, following, points, until

KILLED_WHILE_COPYING = """
import os, sys, rltui, rltui.storage.sqlite as sqlite
def killed(uri):
    print(uri, flush=True)
    os.kill(os.getpid(), 9)
sqlite._connect = killed
rltui.load(sys.argv[1])
"""


class Meddling(LocalStore):
    """Lets a writer act once while the main file is being copied."""

    def __init__(self, local):
        self.local, self.meddle = local, []

    def read(self, path, offset, size):
        data = super().read(path, offset, size)
        if path.endswith(".db") and size > 4096 and self.meddle:
            self.meddle.pop()()
        return data


@pytest.fixture
def db(tmp_path):
    (tmp_path / "store").mkdir()
    with closing(mlflow_db(tmp_path / "store/mlflow.db")) as db:
        mlflow_run(db, "a", "first")
        db.execute("PRAGMA journal_mode = WAL")
        log(db, 1, 2, 3)
        yield db


@pytest.fixture
def scratch(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def log(db, *steps):
    for step in steps:
        mlflow_log(db, "a", step, {"reward": step})


def steps(run):
    return [step for step, _ in points(run, "reward")]


@pytest.mark.parametrize("given", ["links", "links/mlflow.db"])
def test_a_link_finds_the_wal_beside_the_real_file(db, tmp_path, given):
    (tmp_path / "links").mkdir()
    (tmp_path / "links/mlflow.db").symlink_to(tmp_path / "store/mlflow.db")
    assert steps(rltui.load(tmp_path / given)[0]) == [1, 2, 3]


@pytest.mark.parametrize("local", [True, False])
def test_no_copy_has_a_name_between_two_looks(db, tmp_path, scratch, local):
    watching = Watching(tmp_path, Meddling(local))
    log(db, 4)
    assert (steps(watching.after(6)[0]), os.listdir(scratch)) == ([1, 2, 3, 4], [])


def test_no_copy_outlives_a_kill(db, tmp_path, scratch):
    done = subprocess.run([sys.executable, "-c", KILLED_WHILE_COPYING, tmp_path], capture_output=True, text=True)
    assert done.returncode == -signal.SIGKILL and str(scratch) in done.stdout
    until(lambda: not os.listdir(scratch))


@pytest.mark.parametrize("local", [True, False])
def test_rows_that_leave_the_wal_during_the_copy_are_not_lost(db, tmp_path, local):
    def start_over():
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        db.execute("CREATE TABLE IF NOT EXISTS other (a)")

    store = Meddling(local)
    store.meddle.append(start_over)
    (run,) = read_once([str(tmp_path)], Options(), store=store).runs
    assert (steps(run), run.warnings, store.meddle) == ([1, 2, 3], (), [])


def test_a_copy_that_changed_says_so_until_it_is_read_anew(db, tmp_path):
    db.execute("PRAGMA journal_mode = DELETE")
    watching = Watching(tmp_path, store := Meddling(local=False))
    log(db, 4)
    store.meddle.append(lambda: log(db, 5))
    assert "rows may be missing" in watching.after(6)[0].warnings[0]
    (run,) = watching.settled()
    assert (steps(run), run.warnings) == ([1, 2, 3, 4, 5], ())


def test_rows_that_reach_only_the_wal_show_without_a_poll(db, tmp_path):
    now = time.time()
    with following(tmp_path, clock=lambda: now) as latest:
        until(lambda: latest().runs)
        for step in (4, 5, 6):  # the first may be found by the look that follows the start of the watch
            log(db, step)
            until(lambda step=step: steps(latest().runs[0])[-1] == step)
