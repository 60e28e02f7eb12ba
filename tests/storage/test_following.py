"""Remote runs as the commands and the interface see them."""

import json
import time
from contextlib import closing
from pathlib import Path

import pytest

from rltui.analysis.report import assess
from rltui.cli.main import main
from rltui.project import read_once
from rltui.runs.snapshot import Options
from rltui.storage.remote import open_remote
from rltui.storage.store import UnreachableError
from tests.formats import stores
from tests.helpers import following, until

REWARD = "rollout/ep_rew_mean"


def progress(rows):
    lines = (f"{row * 100},{row / 7},{row}\n" for row in range(1, rows + 1))
    return f"time/total_timesteps,{REWARD},time/time_elapsed\n{''.join(lines)}".encode()


def points(snapshot):
    return sorted(len(run.metrics.get(REWARD, ())) for run in snapshot.runs)


def states(snapshot):
    return sorted(assess(run, time.time()).status.state for run in snapshot.runs)


def test_local_s3_and_ssh_runs_show_together(box, bucket, tmp_path, capsys):
    (tmp_path / "runs/ppo").mkdir(parents=True)
    (tmp_path / "runs/ppo/progress.csv").write_bytes(progress(1))
    box.put("ppo/progress.csv", progress(2))
    bucket.put("ppo/progress.csv", progress(3))
    bucket.put("ppo/config.yaml", b"total_timesteps: 300\n")
    assert main(["show", "--json", str(tmp_path / "runs"), box.url, bucket.url]) == 0
    runs = json.loads(capsys.readouterr().out)
    assert {run["path"]: (run["metrics"][REWARD]["count"], run["status"]) for run in runs} == {
        f"{tmp_path}/runs/ppo": (1, "running"),
        f"{box.url}/ppo": (2, "running"),
        f"{bucket.url}/ppo": (3, "finished"),
    }
    assert len({run["name"] for run in runs}) == 3


def test_a_refused_host_key_is_told_and_the_other_runs_still_show(box, bucket, capsys):
    box.known_hosts.write_text("")
    bucket.put("ppo/progress.csv", progress(3))
    main(["ls", box.url, bucket.url])
    said = capsys.readouterr()
    assert "unknown host key" in said.err
    assert "ppo" in said.out


def test_an_append_costs_only_the_new_bytes(remote):
    remote.put("ppo/progress.csv", progress(50_000))
    with following(remote.url) as latest:
        until(lambda: points(latest()) == [50_000])
        before = remote.relay.received
        for rows in (50_010, 50_020):
            remote.put("ppo/progress.csv", progress(rows))
            until(lambda rows=rows: points(latest()) == [rows])
        assert remote.relay.received - before < before / 10


def test_a_new_run_and_a_rewritten_file_are_noticed(remote):
    remote.put("a/progress.csv", progress(9))
    with following(remote.url) as latest:
        until(lambda: points(latest()) == [9])
        remote.put("a/progress.csv", progress(4))
        remote.put("b/progress.csv", progress(2))
        until(lambda: points(latest()) == [2, 4])


def test_a_lost_connection_shows_as_such_and_mends_itself(remote, tmp_path):
    (tmp_path / "here").mkdir()
    (tmp_path / "here/progress.csv").write_bytes(progress(1))
    remote.put("ppo/progress.csv", progress(5))
    with following(remote.url, str(tmp_path / "here")) as latest:
        until(lambda: points(latest()) == [1, 5])
        remote.relay.state = "cut"
        until(lambda: states(latest()) == ["running", "unreachable"])
        remote.put("ppo/progress.csv", progress(8))
        (tmp_path / "here/progress.csv").write_bytes(progress(2))
        until(lambda: points(latest()) == [2, 5])
        remote.relay.state = "up"
        until(lambda: points(latest()) == [2, 8] and states(latest()) == ["running", "running"])
        assert latest().problems == ()


def test_a_machine_that_is_down_at_the_start_is_waited_for(remote):
    remote.put("ppo/progress.csv", progress(5))
    remote.relay.state = "cut"
    with following(remote.url) as latest:
        until(lambda: latest().problems)
        remote.relay.state = "up"
        until(lambda: points(latest()) == [5] and not latest().problems)


def test_a_login_that_has_run_out_keeps_the_runs_and_names_the_remedy(box):
    box.put("ppo/progress.csv", progress(5))
    key = Path(box.key)
    with following(box.url) as latest:
        until(lambda: points(latest()) == [5])
        box.relay.state = "cut"
        until(lambda: states(latest()) == ["unreachable"])
        key.rename(key.with_name("expired"))
        box.relay.state = "up"
        until(lambda: "ssh-add" in latest().runs[0].unreachable)
        assert points(latest()) == [5]
        key.with_name("expired").rename(key)
        until(lambda: states(latest()) == ["running"])


@pytest.mark.parametrize(("beside", "found"), [(b"", [3]), (progress(2), [2, 3])], ids=["a marker", "a log"])
def test_an_s3_key_beside_a_prefix_of_its_name_is_read_once_with_it(bucket, beside, found):
    bucket.put("h.csv", beside)
    bucket.put("h.csv/progress.csv", progress(3))
    with following(bucket.url) as latest:
        until(lambda: latest().loaded == 1 and points(latest()) == found)
    assert points(read_once([f"{bucket.url}/h.csv"], Options())) == [3]


def test_an_s3_prefix_that_comes_beside_a_key_is_noticed(bucket):
    bucket.put("h.csv", progress(2))
    with following(bucket.url) as latest:
        until(lambda: points(latest()) == [2])
        bucket.put("h.csv/progress.csv", progress(3))
        until(lambda: points(latest()) == [2, 3])


def test_what_is_listed_but_cannot_be_found_is_not_asked_for_again_and_again(remote, monkeypatch):
    remote.put("a/progress.csv", progress(3))
    remote.put("ghost/progress.csv", progress(2))
    kind, asked = type(open_remote(remote.url)[0]), []
    stat = kind.stat

    def haunted(store, path):
        if path.endswith("/ghost") and len(asked) < 9:
            asked.append(path)
            raise FileNotFoundError(path)
        return stat(store, path)

    monkeypatch.setattr(kind, "stat", haunted)
    assert (points(read_once([remote.url], Options())), len(asked)) == ([3], 1)


@pytest.mark.parametrize("tracker", ["mlflow", "trackio"])
def test_a_database_in_wal_mode_is_followed(remote, tracker, tmp_path):
    path = tmp_path / ("mlflow.db" if tracker == "mlflow" else "project.db")

    def log_and_upload(steps):
        for step in steps:
            getattr(stores, f"{tracker}_log")(db, stores.RUN, step, {REWARD: step / 7})
        for file in (path, Path(f"{path}-wal")):
            remote.put(file.name, file.read_bytes())

    with closing(getattr(stores, f"{tracker}_db")(path)) as db:
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA wal_checkpoint(TRUNCATE)")
        stores.mlflow_run(db, stores.RUN, "a", lr=1) if tracker == "mlflow" else stores.trackio_run(db, stores.RUN, {})
        log_and_upload(range(5))  # all of them are in the WAL alone
        (run,) = read_once([remote.url], Options()).runs
        assert run.metrics[REWARD].value.tolist() == [step / 7 for step in range(5)]
        with following(remote.url) as latest:
            until(lambda: points(latest()) == [5])
            log_and_upload(range(5, 8))
            until(lambda: points(latest()) == [8])
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            log_and_upload(range(8, 10))
            until(lambda: points(latest()) == [10])
            assert latest().problems == ()


def test_the_urls_of_one_host_share_a_connection_and_its_loss(remote):
    for run in range(6):
        remote.put(f"run{run}/progress.csv", progress(run + 1))
    with following(*(f"{remote.url}/run{run}" for run in range(7))) as latest:
        until(lambda: latest().loaded == 1)
        assert points(latest()) == [1, 2, 3, 4, 5, 6]
        assert latest().problems == (f"{remote.url}/run6: no such file or folder",)
        if remote.url.startswith("ssh"):  # the stand-in for S3 hangs up after each answer
            assert remote.relay.connections == 1
        remote.relay.state = "cut"
        until(lambda: states(latest()) == ["unreachable"] * 6)
        remote.relay.state = "up"
        until(lambda: states(latest()) == ["running"] * 6)


def test_a_refused_login_is_tried_once_for_all_the_urls_of_its_host(box):
    Path(box.key).unlink()
    problems = read_once([f"{box.url}/run{run}" for run in range(6)], Options()).problems
    assert (["ssh-add" in problem for problem in problems], box.relay.connections) == ([True] * 6, 1)


def test_a_url_that_stays_out_of_reach_does_not_keep_the_others_of_its_host_so(bucket, monkeypatch):
    kind = type(open_remote(bucket.url)[0])
    stat = kind.stat

    def failing(store, path):
        if path.endswith("/broken"):
            raise UnreachableError("S3 does not answer")
        return stat(store, path)

    monkeypatch.setattr(kind, "stat", failing)
    bucket.put("well/progress.csv", progress(2))
    with following(f"{bucket.url}/broken", f"{bucket.url}/well") as latest:
        until(lambda: states(latest()) == ["running"] and len(latest().problems) == 1)
