"""One training that wrote to several places is one run, and two trainings never are."""

import io
import json
import math
import os
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

import rltui
from benchmarks.encoding import event, simple, tfrecord, version_event
from rltui.cli.main import main
from rltui.runs.trainings import Trainings, copies
from tests.helpers import Watching, age, write

T0 = 1_750_000_000
MEAN, EVAL = "rollout/ep_rew_mean", "eval/mean_reward"


def curve(count, seed=1):
    return [10 * n + 7.3 * math.sin(n * seed + seed) for n in range(1, count + 1)]


def events(folder, curves, start=0, pid=1, first=1):
    records = (
        tfrecord(event(T0 + start + n, n * 100, simple(name, value)))
        for name, values in curves.items()
        for n, value in enumerate(values, first)
    )
    name = f"{folder}/events.out.tfevents.{T0 + start}.box.{pid}.0"
    return {name: tfrecord(version_event(T0 + start)) + b"".join(records)}


def launch(number, count=10, seed=None):
    seed = seed or number
    curves = {MEAN: curve(count, seed + 0.5), "train/loss": curve(count, seed + 0.25), EVAL: curve(count, seed)}
    return events(f"tb/PPO_{number}", curves, 1000 * number, number)


def evaluations(values):
    data = io.BytesIO()
    np.savez(data, timesteps=np.arange(1, len(values) + 1) * 100, results=np.array(values)[:, None])
    return {"eval/evaluations.npz": data.getvalue()}


def table(values, name="reward"):
    return f"step,{name}\n" + "".join(f"{n}00,{value:.3f}\n" for n, value in enumerate(values, 1))


def logs(runs):
    return {run.name: len(run.origins) for run in runs}


def test_evaluations_go_to_the_launch_that_overwrote_them_last(tmp_path):
    watching, trainings = Watching(tmp_path), Trainings()
    for number in (1, 2, 3):
        for count in (1, 2, 10):
            write(tmp_path, launch(number, count) | evaluations(curve(count, number)))
            expected = {f"tb/PPO_{earlier}": 1 for earlier in range(1, number)} | {f"tb/PPO_{number}": 2}
            assert logs(trainings.of(watching.settled())) == expected
    assert logs(rltui.load(tmp_path)) == expected


def test_launches_with_one_seed_stay_apart_and_the_nearest_in_time_gets_the_evaluations(tmp_path):
    write(tmp_path, launch(1, seed=5) | launch(2, seed=5) | launch(3, seed=5) | evaluations(curve(10, 5)))
    os.utime(tmp_path / "eval/evaluations.npz", (T0 + 2010, T0 + 2010))
    assert logs(rltui.load(tmp_path)) == {"tb/PPO_1": 1, "tb/PPO_2": 2, "tb/PPO_3": 1}


def test_the_places_may_be_given_as_separate_paths(tmp_path):
    write(tmp_path, launch(1) | evaluations(curve(10)))
    (run,) = rltui.load(tmp_path / "eval", tmp_path / "tb")
    assert (run.name, run.primary, len(run.metrics[EVAL])) == ("PPO_1", MEAN, 10)


@pytest.mark.parametrize(
    ("files", "count"),
    [
        ({"b/log.csv": table(curve(10))}, 1),
        ({"b/log.csv": table(curve(10), "score")}, 1),
        ({"b/log.csv": table(curve(6))}, 1),
        ({"b/log.csv": table(curve(3) + curve(10, 2)[3:])}, 2),
        ({"b/log.csv": table(curve(10)), "b/config.json": '{"seed": 2}', "a/config.json": '{"seed": 1}'}, 2),
        (events("b", {"reward": curve(10)}, 5000, 2), 2),
        (events("b", {"loss": curve(10, 2)}, 1), 1),
        (events("b", {"loss": curve(10, 2)}, 1, pid=2), 2),
        (events("b", {"loss": curve(10, 2)}, 5000), 2),
        (events("b", {"reward": curve(10, 2)}, 1), 2),
    ],
    ids=[
        *("same points", "another name", "behind", "same start only", "another seed", "same kind of file"),
        *("one process", "another process", "one process later", "one process with two agents"),
    ],
)
def test_what_shows_one_training(files, count, tmp_path):
    assert len(rltui.load(write(tmp_path, events("a", {"reward": curve(10)}) | files))) == count


def test_the_same_worst_return_shows_nothing(tmp_path):
    write(tmp_path, events("a", {"reward": [-200] * 10}) | {"b/log.csv": table([-200] * 10)})
    assert len(rltui.load(tmp_path)) == 2


def test_a_console_that_no_process_was_seen_to_write_gives_its_ending(tmp_path):
    text = "".join(f"step={n}00 reward={value:.3g}\n" for n, value in enumerate(curve(10), 1))
    text += 'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\nValueError: no\n'
    (run,) = rltui.load(write(tmp_path, events("runs/a", {"reward": curve(10)}) | {"nohup.out": text}))
    assert (run.name, run.end.outcome) == ("runs/a", "crashed")
    assert run.metrics["reward"].value.tolist() == pytest.approx(curve(10))


@pytest.mark.parametrize(("seed", "count"), [(1, 1), (2, 2)])
def test_a_monitor_goes_to_the_run_that_logged_its_running_mean(seed, count, tmp_path):
    means = [np.mean(curve(10)[:n]) for n in range(1, 11)]
    rows = "".join(f"{value},100,{n}\n" for n, value in enumerate(curve(10, seed)))
    monitor = {"train/monitor.csv": f'#{{"t_start": {T0}}}\nr,l,t\n{rows}'}
    assert len(rltui.load(write(tmp_path, events("tb/PPO_1", {MEAN: means}) | monitor))) == count


def test_an_inbox_goes_to_the_run_of_its_id_in_the_database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "maze.db")) as database, database:
        database.execute("CREATE TABLE metrics (id, run_id, run_name, timestamp, step, metrics)")
        for step in (1, 2, 3):
            row = (step, f"2025-01-01T00:00:0{step}+00:00", step, json.dumps({"reward": step}))
            database.execute("INSERT INTO metrics VALUES (?, 'ab12', 'first', ?, ?, ?)", row)
    head = {"v": 1, "kind": "metric", "project": "maze", "run": "first", "run_id": "ab12"}
    rows = ({**head, "step": n, "timestamp": f"2025-01-01T00:00:0{n}+00:00", "metrics": {"reward": n}} for n in (4, 5))
    (run,) = rltui.load(write(tmp_path, {"inbox/w/00000000.jsonl": "".join(json.dumps(row) + "\n" for row in rows)}))
    assert run.metrics["reward"].value.tolist() == [1, 2, 3, 4, 5]


def test_what_was_noted_on_either_row_survives(tmp_path):
    write(tmp_path, launch(1) | evaluations(curve(10)))
    assert main(["annotate", str(tmp_path / "eval"), "--note", "twin", "--tag", "a", "--hide"]) == 0
    assert main(["annotate", str(tmp_path / "tb"), "--note", "good", "--tag", "b"]) == 0
    (run,) = rltui.load(tmp_path)
    assert (run.note, sorted(run.tags), run.hidden) == ("good; twin", ["a", "b"], False)
    assert main(["annotate", str(tmp_path), "--note", "both"]) == 0
    assert [run.note for run in rltui.load(tmp_path)] == ["both"]


def test_a_join_that_was_made_on_the_second_row_survives(tmp_path):
    write(tmp_path, launch(1) | evaluations(curve(10)) | {"more/log.csv": table(curve(10, 3), EVAL)})
    assert main(["annotate", str(tmp_path / "eval"), str(tmp_path / "more"), "--join"]) == 0
    (run,) = rltui.load(tmp_path)
    assert sorted(piece.run.name for piece in run.pieces) == ["more", "tb/PPO_1"]


def test_comparisons_grow_with_the_runs_and_an_unchanged_run_costs_none(tmp_path, monkeypatch):
    for seed in range(1, 41):
        write(tmp_path, events(f"tb/{seed}", {"reward": curve(10, seed)}, pid=seed))
        write(tmp_path, {f"csv/{seed}/log.csv": table(curve(10, seed))})
    compared, match = [], copies._match
    monkeypatch.setattr(copies, "_match", lambda *pair: compared.append(pair) or match(*pair))
    runs, trainings = Watching(tmp_path).settled(), Trainings()
    merged, count = trainings.of(runs), len(compared)
    assert len(merged) == 40 <= count <= copies._RIVALS * len(runs)
    assert (trainings.of(runs), len(compared)) == (merged, count)
    changed = replace(runs[0])
    again = trainings.of([changed, *runs[1:]])
    assert len(again) == 40 and len(set(again) - set(merged)) == 1
    assert compared[count:] and all(changed in (one.run, other.run) for one, other in compared[count:])
    assert len(trainings.of(runs[2:])) == 40 == len(trainings.of(runs))


@pytest.mark.parametrize(
    ("loaded", "count"),
    [
        ({"resume_from": "/data/expert/ckpt_1000.zip"}, 2),
        ({"model_checkpoint": "maker/large-model"}, 2),
        ({"resume_from": "ckpt/seed7/1000.pt"}, 2),
        ({"resume_from": "ckpt/hop_seed1/1000.pt"}, 1),
        ({"resume_from": "/elsewhere/first/checkpoints/last.pt"}, 1),
    ],
)
def test_a_run_that_loaded_another_s_checkpoint_is_no_resume(loaded, count, tmp_path):
    config = {"seed": 1, "env_id": "Hop-v1", "lr": 0.1, "gamma": 0.9, "batch": 8}
    write(tmp_path, events("first", {MEAN: curve(20)[:10]}) | events("second", {MEAN: curve(20)[10:]}, 500, 2, 11))
    write(tmp_path, {"first/config.json": json.dumps(config), "second/config.json": json.dumps(config | loaded)})
    assert len(rltui.load(tmp_path)) == count


def test_resumes_into_numbered_files_are_joined_after_a_clone(tmp_path):
    header, *rows = table(curve(30)).splitlines(keepends=True)
    for number in range(3):
        write(tmp_path, {f"ppo_{number}.csv": header + "".join(rows[10 * number : 10 * number + 10])})
        os.utime(tmp_path / f"ppo_{number}.csv", (T0, T0))
    assert [len(run.metrics["reward"]) for run in rltui.load(tmp_path)] == [30]


def test_a_run_that_was_preempted_seven_times_is_one_training(tmp_path):
    steps = [step for start in range(0, 800, 100) for step in range(start + 1, start + 191)]
    text = "".join(f"step={step}00 reward={step**0.5 + math.sin(at):.3f}\n" for at, step in enumerate(steps))
    assert [run.mixed for run in rltui.load(write(tmp_path, {"train.log": text}))] == [False]


def test_the_cache_changes_nothing(tmp_path):
    same = {"a/log.csv": table(curve(10, 9)), "b/log.csv": table(curve(10, 9))}
    age(write(tmp_path, launch(1) | evaluations(curve(10)) | same))
    first = logs(rltui.load(tmp_path))
    write(tmp_path, {"c/log.csv": same["a/log.csv"]})
    assert first == {"a": 1, "b": 1, "tb/PPO_1": 2}
    assert logs(rltui.load(tmp_path)) == first | {"c": 1}
