"""A saved Stable-Baselines3 model gives its own run, and no other, the settings, the budget and the ending."""

import io
import json
import os
import zipfile

import pytest

import rltui
from benchmarks.encoding import event, simple, tfrecord, version_event
from rltui.model import limits
from rltui.project import read_once
from rltui.runs.snapshot import Options
from rltui.storage.store import LocalStore
from tests.helpers import LONG_AGO as T0
from tests.helpers import Watching, age, one_run, shown, write

PACE, ROLLOUT = 500, 1000


class Counting(LocalStore):
    def __init__(self):
        self.bytes = {}

    def read(self, path, offset, size):
        data = super().read(path, offset, size)
        self.bytes[path] = self.bytes.get(path, 0) + len(data)
        return data


def events(folder, started=T0, steps=10_000, first=0, delay=0.002):
    rows = [version_event(started)]
    for step in range(first + ROLLOUT, steps + 1, ROLLOUT):
        values = simple("rollout/ep_rew_mean", step / 100 + started % 97), simple("time/fps", PACE)
        rows.append(event(started + (step - first) / (PACE + 0.5) + delay, step, *values))
    return {
        f"{folder}/events.out.tfevents.{int(started)}.box.{int(started * 100) % 9973}.0": b"".join(map(tfrecord, rows))
    }


def zipped(data, method=zipfile.ZIP_STORED, weights=b""):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        archive.writestr("data", data)
        archive.writestr("policy.pth", weights)
    return file.getvalue()


def model(started=T0, step=10_000, total=10_000, first=0, method=zipfile.ZIP_STORED, weights=b"", **settings):
    data = {
        "start_time": int(started * 1e9),
        "num_timesteps": step,
        "_total_timesteps": total,
        "_num_timesteps_at_start": first,
        "_current_progress_remaining": 1 - step / total,
        "tensorboard_log": "tb",
        "gamma": 0.9,
        **settings,
    }
    return zipped(json.dumps(data), method, weights)


def seeds(folder, files):
    return {run.name: run.config.get("seed") for run in rltui.load(write(folder, files))}


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_the_last_model_gives_settings_budget_and_ending(tmp_path, capsys, method):
    pickled = {":type:": "<class 'x'>", ":serialized:": "gASV"}
    settings = {
        "clip_range": {**pickled, "value_schedule": "ConstantSchedule(val=0.2)"},
        "policy_kwargs": {**pickled, "net_arch": [8, 8], "maker": "<function f at 0x7f>"},
        "action_space": {**pickled, "n": "2"},
    }
    files = {**events("tb/PPO_1", steps=7000), "final.zip": model(method=method, **settings)}
    run = one_run(tmp_path, files)
    assert run.config == {"gamma": 0.9, "clip_range": 0.2, "policy_kwargs/net_arch": [8, 8]}
    assert (run.total, run.total_source) == (10_000, "saved model: final.zip")
    assert [(one.path, one.step) for one in run.checkpoints] == [(str(tmp_path / "final.zip"), 10_000)]
    age(tmp_path)
    for _ in ("fresh", "cached"):
        assert [one["status"] for one in shown(capsys, "ls", "--json", tmp_path)] == ["finished"]


def test_a_checkpoint_is_no_ending_and_one_of_a_series_is_read(tmp_path):
    saves = {f"saves/rl_model_{step}_steps.zip": model(step=step) for step in (1000, 2000, 3000)}
    write(tmp_path, {**events("tb/PPO_1", steps=4000), **saves})
    (run,) = read_once([str(tmp_path)], Options(), store=(store := Counting())).runs
    assert (run.total, run.end, run.track.reached, run.config["gamma"]) == (10_000, None, 4000, 0.9)
    assert sum(path.endswith(".zip") for path in store.bytes) == 1


def test_models_in_one_folder_go_to_their_own_launches(tmp_path):
    files = {**events("tb/PPO_1"), **events("tb/PPO_2", T0 + 0.5), **events("tb/PPO_3", T0 + 60)}
    files |= {"models/b.zip": model(seed=1), "models/a.zip": model(T0 + 0.5, seed=2), "old.zip": model(T0 - 30, seed=9)}
    assert seeds(tmp_path, files) == {"tb/PPO_1": 1, "tb/PPO_2": 2, "tb/PPO_3": None}


def test_of_runs_that_started_together_only_the_place_can_tell(tmp_path):
    files = {**events("one/tb/PPO_1"), **events("two/tb/PPO_1", T0 + 0.02)}
    assert set(seeds(tmp_path / "a", {**files, "final.zip": model(seed=1)}).values()) == {None}
    assert seeds(tmp_path / "b", {**files, "one/final.zip": model(seed=1)}) == {"one/tb/PPO_1": 1, "two/tb/PPO_1": None}


def test_a_run_that_was_held_up_does_not_lose_its_model_to_a_neighbour(tmp_path):
    files = {**events("one/tb/PPO_1", delay=1), **events("two/tb/PPO_1", T0 + 0.02), "one/final.zip": model(seed=1)}
    assert seeds(tmp_path, files)["two/tb/PPO_1"] is None


def test_one_of_several_calls_gives_only_settings(tmp_path):
    run = one_run(tmp_path, {**events("tb/PPO_1"), "first.zip": model(step=4000, total=4000)})
    assert (run.config, run.total, run.end) == ({"gamma": 0.9}, None, None)


def test_a_resumed_training_is_one_run_with_the_later_budget(tmp_path):
    files = {**events("tb/PPO_1"), "a.zip": model(), **events("tb/PPO_2", T0 + 99, 20_000, 10_000)}
    run = one_run(tmp_path, {**files, "b.zip": model(T0 + 99, 20_000, 20_000, 10_000)})
    assert (len(run.pieces), run.total, run.end.reason) == (2, 20_000, "it saved b.zip")


@pytest.mark.parametrize(("started", "total"), [(T0, 10_000), (T0 - 60, None), (T0 + 60, None)])
def test_a_log_without_dates_takes_the_model_of_its_own_time(tmp_path, started, total):
    rows = "".join(f"{step},{step // PACE},{step / 100}\n" for step in range(ROLLOUT, 10_001, ROLLOUT))
    header = "time/total_timesteps,time/time_elapsed,rollout/ep_rew_mean\n"
    write(tmp_path, {"progress.csv": header + rows, "model.zip": model(started)})
    os.utime(tmp_path / "progress.csv", (T0 + 20, T0 + 20))
    os.utime(tmp_path / "model.zip", (started + 21, started + 21))
    assert [run.total for run in rltui.load(tmp_path)] == [total]


def test_a_model_counts_from_when_it_is_whole_until_it_goes(tmp_path):
    watching = Watching(write(tmp_path, {**events("tb/PPO_1"), "final.zip": model()[:80]}))
    assert watching.settled()[0].total is None
    write(tmp_path, {"final.zip": model()})
    assert watching.settled()[0].total == 10_000
    (tmp_path / "final.zip").unlink()
    assert watching.settled()[0].total is None


def test_weights_bombs_and_other_archives_are_not_read(tmp_path):
    files = {
        "final.zip": model(weights=bytes(limits.MIB)),
        "bomb.zip": zipped("{" + " " * (limits.MODEL_DATA + 1) + "}", zipfile.ZIP_DEFLATED),
        "list.zip": zipped("[1]"),
        "damaged.zip": model(method=zipfile.ZIP_DEFLATED)[:34] + b"\xff" * 500,
        "log.zip": "".join(f"step={step} reward={step}.5\n" for step in range(50_000)),
    }
    write(tmp_path, {**events("tb/PPO_1"), **files})
    snapshot = read_once([str(tmp_path)], Options(), store=(store := Counting()))
    assert [(run.total, run.warnings) for run in snapshot.runs] == [(10_000, ())]
    assert not snapshot.problems
    assert max(store.bytes.values()) < limits.MIB / 4
