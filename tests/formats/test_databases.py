"""MLflow's and Trackio's SQLite files: what they say, and that reading them disturbs nothing."""

import math
import os
import sqlite3
import sys
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rltui
from rltui.formats import database
from rltui.model import limits
from rltui.project import read_once
from rltui.runs.snapshot import Options
from rltui.storage import sqlite
from rltui.storage.store import LocalStore
from tests.formats.stores import T0, mlflow_db, mlflow_log, mlflow_run, trackio_db, trackio_log, trackio_run
from tests.helpers import Watching, essence, points, write

OTHER_RUN = {"other/log.csv": "step,reward\n1,2\n2,3\n"}


@pytest.fixture
def mlflow(tmp_path):
    with closing(mlflow_db(tmp_path / "mlflow.db")) as db:
        mlflow_run(db, "a", "first", total_timesteps=40, lr=0.05, layers=[64, 64], clip=None)
        for step in (10, 20):
            mlflow_log(db, "a", step, {"reward": step / 10})
        yield db


@pytest.fixture
def trackio(tmp_path):
    with closing(trackio_db(tmp_path / "project.db")) as db:
        trackio_run(db, "a", {"optim": {"lr": 0.1}, "total_timesteps": 40, "_Created": "today"})
        for step in (10, 20):
            trackio_log(db, "a", step, {"reward": step / 10, "phase": "train"})
        yield db


class Remote(LocalStore):
    local = False

    def __init__(self):
        self.fetched = 0

    def read(self, path, offset, size):
        self.fetched += len(data := super().read(path, offset, size))
        return data


def listing(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


def test_mlflow_says_what_was_logged(tmp_path, mlflow):
    mlflow_log(mlflow, "a", 30, {"loss": math.nan, "grad": sys.float_info.max, "system/cpu": 1})
    mlflow_log(mlflow, "a", 0, {"final_score": 7}, at=99)
    mlflow.execute("INSERT INTO tags VALUES ('team', 'x', 'a'), ('mlflow.user', 'me', 'a')")
    mlflow.execute("UPDATE runs SET status = 'FAILED'")
    (run,) = rltui.load(tmp_path)
    assert (run.name, run.title, run.tags, run.end.outcome) == ("mlflow.db/exp/first", "first", ("team=x",), "crashed")
    assert run.config == {"total_timesteps": 40, "lr": 0.05, "layers": [64, 64], "clip": None}
    assert (points(run, "reward"), run.metrics["reward"].time.tolist()) == ([(10, 1), (20, 2)], [T0 + 10, T0 + 20])
    assert repr([points(run, name)[0][1] for name in ("loss", "grad", "final_score")]) == "[nan, inf, 7.0]"
    assert (run.primary, run.track.done.tolist(), run.total) == ("reward", [10, 20, 30], 40)


def test_runs_of_one_name_stay_apart_and_deleted_ones_stay_out(tmp_path, mlflow):
    mlflow_run(mlflow, "b", "first")
    mlflow_run(mlflow, "c", "gone", stage="deleted")
    mlflow_log(mlflow, "c", 1, {"reward": 1})
    assert [run.name for run in rltui.load(tmp_path)] == ["mlflow.db/exp/first", "mlflow.db/exp/first (2)"]
    mlflow.execute("UPDATE experiments SET lifecycle_stage = 'deleted'")
    assert rltui.load(tmp_path) == []


def test_points_with_no_step_are_numbered_and_late_rows_are_put_in_their_place(tmp_path, mlflow):
    watching = Watching(tmp_path)
    for at in (1, 2, 3):
        mlflow_log(mlflow, "a", 0, {"loss": at}, at=at)
        watching.after(6)
    mlflow_log(mlflow, "a", 15, {"reward": 9})
    (run,) = watching.after(6)
    assert (points(run, "loss"), run.metrics["loss"].unit) == ([(1, 1), (2, 2), (3, 3)], "records")
    assert points(run, "reward") == [(10, 1), (15, 9), (20, 2)]


def test_only_new_rows_are_fetched_and_an_unchanged_run_stays_the_same_object(tmp_path, mlflow, monkeypatch):
    mlflow_run(mlflow, "b", "second")
    for step in range(1, 50):
        mlflow_log(mlflow, "b", step, {"reward": 1})
    watching, query, sizes = Watching(tmp_path), sqlite.SqliteFile.query, []
    monkeypatch.setattr(sqlite.SqliteFile, "query", lambda *args: sizes.append(len(rows := query(*args))) or rows)
    second = watching.runs[1]
    mlflow_log(mlflow, "a", 30, {"reward": 3})
    first, again = watching.after(6)
    assert (points(first, "reward")[-1], again is second, max(sizes)) == ((30, 3), True, 2)
    assert (first.active_at, second.active_at) == (T0 + 30, T0 + 49)


@given(
    st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from(["log", "log", "log", "delete", "vacuum"])), max_size=8)
)
def test_following_gives_what_a_fresh_read_does(tmp_path_factory, changes):
    folder = tmp_path_factory.mktemp("db")
    with closing(mlflow_db(folder / "mlflow.db")) as db:
        mlflow_run(db, "a", "a")
        mlflow_run(db, "b", "b")
        watching = Watching(folder)
        for step, (run, change) in enumerate(changes, 1):
            if change == "log":
                mlflow_log(db, run, step, {"reward": step, "loss": -step})
            elif change == "delete":  # as `mlflow gc` does
                for table in ("metrics", "runs"):
                    db.execute(f"DELETE FROM {table} WHERE run_uuid = ?", (run,))
            else:
                db.execute("VACUUM")
            watching.after(6)
        assert list(map(essence, watching.runs)) == list(map(essence, rltui.load(folder)))


def test_a_column_that_is_added_while_it_is_followed_is_read(tmp_path, mlflow):
    mlflow.executescript("DROP TABLE metrics; CREATE TABLE metrics (key, value, timestamp, run_uuid, step)")
    watching = Watching(tmp_path)
    mlflow.execute("ALTER TABLE metrics ADD COLUMN is_nan")
    mlflow_log(mlflow, "a", 30, {"loss": math.nan})
    assert repr(points(watching.after(6)[0], "loss")) == "[(30.0, nan)]"


def test_a_large_table_is_read_in_batches(tmp_path, mlflow, monkeypatch):
    monkeypatch.setattr(database.Tail.__init__, "__defaults__", (3,))
    for step in range(30, 130, 10):
        mlflow_log(mlflow, "a", step, {"reward": step / 10})
    assert points(rltui.load(tmp_path)[0], "reward") == [(10 * n, n) for n in range(1, 13)]


def test_trackio_says_what_was_logged(tmp_path, trackio):
    trackio_log(trackio, "a", 30, {"loss": "NaN", "picture": {"_type": "trackio.image", "width": 3}, "ok": True})
    (run,) = rltui.load(tmp_path)
    assert (run.name, run.config, run.total) == ("project.db/a", {"optim/lr": 0.1, "total_timesteps": 40}, 40)
    assert (points(run, "reward"), repr(points(run, "loss"))) == ([(10, 1), (20, 2)], "[(30.0, nan)]")
    assert (list(run.metrics), run.active_at) == (["reward", "loss"], T0 + 30)


def test_rows_in_the_wal_are_seen_and_no_file_beside_it_changes(tmp_path, trackio):
    watching = Watching(tmp_path)
    for step in (30, 40):
        trackio_log(trackio, "a", step, {"reward": 5})
        before = listing(tmp_path)
        assert points(watching.after(6)[0], "reward")[-1] == (step, 5)
        assert listing(tmp_path) == before and "project.db-wal" in before
        trackio.execute("PRAGMA wal_checkpoint(RESTART)")
    trackio.close()
    assert len(points(rltui.load(tmp_path)[0], "reward")) == len(points(watching.after(6)[0], "reward")) == 4
    assert os.listdir(tmp_path) == ["project.db"]


def test_a_trackio_run_that_is_renamed_or_deleted_shows_so(tmp_path, trackio):
    trackio_log(trackio, "b", 1, {"reward": 1})
    trackio_log(trackio, "c", 1, {"reward": 1})
    watching = Watching(tmp_path)
    trackio.execute("DELETE FROM metrics WHERE run_id = 'a'")
    trackio.execute("UPDATE metrics SET run_name = 'better' WHERE run_id = 'b'")
    assert [run.name for run in watching.after(6)] == ["project.db/better", "project.db/c"]


def test_a_writer_that_will_not_wait_can_commit_in_the_middle_of_a_query(tmp_path, mlflow, monkeypatch):
    mlflow.execute("PRAGMA busy_timeout = 0")
    connect, steps = sqlite._connect, [30]

    def interrupted(uri):
        connection = connect(uri)
        connection.set_progress_handler(lambda: bool(steps) and mlflow_log(mlflow, "a", steps.pop(), {"reward": 3}), 40)
        return connection

    monkeypatch.setattr(sqlite, "_connect", interrupted)
    assert points(rltui.load(tmp_path)[0], "reward") == [(10, 1), (20, 2), (30, 3)]


def test_a_locked_database_shows_what_was_committed(tmp_path, mlflow):
    mlflow.executescript("PRAGMA cache_size = 1; BEGIN EXCLUSIVE")
    for step in range(30, 3000):  # more than the cache holds, so that it spills into the file
        mlflow_log(mlflow, "a", step, {"reward": 3})
    before = listing(tmp_path)
    assert points(rltui.load(tmp_path)[0], "reward") == [(10, 1), (20, 2)]
    assert listing(tmp_path) == before


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (
            lambda db, path: db.execute("ALTER TABLE metrics RENAME COLUMN step TO stage"),
            "no column step; it may be from a newer",
        ),
        (lambda db, path: path.write_bytes(path.read_bytes()[:9000]), "damaged or half written"),
        (lambda db, path: path.write_bytes(b"not a database" * 99), "damaged or half written"),
        (lambda db, path: db.execute("UPDATE metrics SET value = 'high' || rowid"), "not of its column's type"),
    ],
)
def test_a_database_that_cannot_be_read_is_reported_and_the_other_runs_show(tmp_path, mlflow, harm, words):
    harm(mlflow, tmp_path / "mlflow.db")
    snapshot = read_once([str(write(tmp_path, OTHER_RUN))], Options())
    assert [run.name for run in snapshot.runs] == ["other"]
    assert words in snapshot.problems[0]


def test_other_databases_are_no_runs_and_no_problem(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as db:
        db.executescript("CREATE TABLE metrics (name, value); CREATE TABLE runs (id)")
    snapshot = read_once([str(write(tmp_path, {"Thumbs.db": b"\xd0\xcf" * 99, "empty.sqlite": b""}))], Options())
    assert (snapshot.runs, snapshot.problems) == ((), ())
    assert [v.reason for v in snapshot.verdicts] == [
        "empty",
        "a database of no known tracker",
        "not an SQLite database",
    ]


def test_a_remote_database_is_copied_more_rarely_the_larger_it_is(tmp_path, mlflow):
    mlflow.execute("CREATE TABLE padding AS SELECT zeroblob(8000000)")
    watching = Watching(tmp_path, store := Remote())
    mlflow_log(mlflow, "a", 30, {"reward": 3})
    assert len(points(watching.after(10)[0], "reward")) == 2 and store.fetched < 9_000_000
    assert len(points(watching.after(30)[0], "reward")) == 3
    fetched = store.fetched
    watching.after(100)
    assert store.fetched - fetched < 1000


def test_a_remote_database_past_the_limit_is_refused_unfetched(tmp_path, mlflow, monkeypatch):
    monkeypatch.setattr(limits, "DATABASE_COPY", 1000)
    snapshot = read_once([str(tmp_path)], Options(), store=(store := Remote()))
    assert "larger than the limit" in snapshot.problems[0] and store.fetched < 1000
