"""Every checkpoint holds the whole history so far, and only one needs reading."""

import json
import shutil

import pytest

import rltui
from rltui.formats import trainer
from tests.helpers import Watching, age, one_run, write


def checkpoints(*steps):
    states = ({"global_step": n, "log_history": [{"step": k + 1, "loss": 1} for k in range(n)]} for n in steps)
    return {f"checkpoint-{state['global_step']}/trainer_state.json": json.dumps(state) for state in states}


@pytest.mark.parametrize("last", [100, 4000])
def test_only_the_latest_is_parsed(last, tmp_path, monkeypatch):
    parsed, load = [], trainer.load_json
    monkeypatch.setattr(trainer, "load_json", lambda data: (parsed.append(data), load(data))[1])
    (run,) = Watching(write(tmp_path, checkpoints(*range(last // 20, last + 1, last // 20)))).settled()
    assert (len(run.metrics["loss"]), run.loading, len(parsed)) == (last, False, 1)


@pytest.mark.parametrize("damaged", ["", '{"global_step": 30, "log_hi'])
def test_a_damaged_one_gives_way_to_the_one_before(damaged, tmp_path):
    run = one_run(tmp_path, checkpoints(9, 20) | {"checkpoint-30/trainer_state.json": damaged})
    assert (run.track.reached, len(run.warnings)) == (20, bool(damaged))


def test_checkpoints_come_and_go(tmp_path):
    watching = Watching(write(tmp_path, checkpoints(10, 20)))
    write(tmp_path, checkpoints(30))
    assert [run.track.reached for run in watching.settled()] == [30]
    for step in (20, 30):
        shutil.rmtree(tmp_path / f"checkpoint-{step}")
    assert [run.track.reached for run in watching.settled()] == [10]


def test_equal_points_in_one_kind_of_file_are_two_launches_whatever_lies_beside_them(tmp_path):
    log = "step,reward\n" + "".join(f"{step},{step * 1.37}\n" for step in range(1, 20))
    losses = '{"step": 1, "loss": 1}\n{"step": 2, "loss": 1}\n'
    write(tmp_path, {"a/log.csv": log, "a/metrics.jsonl": losses, "b/log.csv": log})
    assert [run.name for run in rltui.load(tmp_path)] == ["a", "b"]


def test_an_even_ramp_does_not_make_an_old_console_part_of_another_run(tmp_path):
    console = "".join(f"step={step} reward={step}\n" for step in range(1, 20))
    write(tmp_path, {"a/train.log": console})
    age(tmp_path)
    write(tmp_path, {"b/log.csv": "step,reward\n" + "".join(f"{step},{step}\n" for step in range(1, 25))})
    assert [run.name for run in rltui.load(tmp_path)] == ["a", "b"]
