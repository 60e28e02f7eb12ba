"""How Tune's trials end, in the shapes that Ray 2.61 writes."""

import json

import pytest

import rltui
from tests.formats.specimens import tune_box, tune_record
from tests.helpers import one_run, write

ACTOR = "\x1b[36mray::ImplicitFunc.train()\x1b[39m (pid=7, ip=127.0.0.1, actor_id=0a, repr=train)\n"
FRAMES = '           ^^^^^^\n  File "train.py", line 3, in train\n    step()\n'
DRIVER = 'Traceback (most recent call last):\n  File "worker.py", line 9, in get\n    raise value\n'
CHAIN = "\nDuring handling of the above exception, another exception occurred:\n\n"
PLAIN = f"{ACTOR}{FRAMES}RuntimeError: the simulator died"
CHAINED = f"{ACTOR}{FRAMES}KeyError: 'env'\n{CHAIN}{PLAIN}"


def result(trial, iteration):
    said = f"Trial {trial} finished iteration {iteration} at 2025-01-01 10:00:00. Total running time: 9s\n"
    return said + tune_box(f"Trial {trial} result", [("episode_reward_mean", 1.5), ("timesteps_total", iteration)])


def reasons(folder, console):
    return [run.end and run.end.reason for run in rltui.load(write(folder, {"tune.log": console}))]


@pytest.mark.parametrize("error", [PLAIN, CHAINED])
def test_error_txt_gives_the_last_failures_own_error(error, tmp_path):
    failures = f"Failure # 1 (occurred at 2023-11-14_22-13-30)\n{ACTOR}{FRAMES}OSError: disk full\n"
    failures += f"Failure # 2 (occurred at 2023-11-14_22-13-40)\n{error}"
    run = one_run(tmp_path, {"result.json": tune_record(1, 2.0), "error.txt": failures})
    assert (run.end.outcome, run.end.reason) == ("crashed", "RuntimeError: the simulator died")
    assert "train.py" in run.end.detail


@pytest.mark.parametrize("error", [PLAIN, CHAINED])
def test_on_the_console_a_failure_is_only_its_trials(error, tmp_path):
    console = result("a", 1) + result("b", 1)
    console += f"ERROR tune_controller.py:1 -- Trial task failed for trial a\n{DRIVER}"
    console += f"ray.exceptions.RayTaskError(RuntimeError): {error}\n"
    assert reasons(tmp_path, console) == ["RuntimeError: the simulator died", None]
    console += "\nTrial a errored after 1 iterations at 2025-01-01 10:00:01. Total running time: 10s\n"
    assert reasons(tmp_path, console) == ["RuntimeError: the simulator died", None]
    assert reasons(tmp_path, console + result("a", 1)) == [None, None]


def test_trials_that_go_on_outlive_a_workers_traceback(tmp_path):
    console = result("a", 1) + result("b", 1) + f"{DRIVER}OSError: a worker was lost\n"
    console += "".join(result(trial, iteration) for iteration in range(2, 80) for trial in "ab")
    assert reasons(tmp_path, console) == [None, None]


def test_a_trial_that_just_returns_is_finished_by_the_experiments_state(tmp_path):
    trials = {"ab_0": "TERMINATED", "ab_1": "RUNNING"}
    state = {"trial_data": [[json.dumps({"trial_id": id, "status": status}), "{}"] for id, status in trials.items()]}
    files = {f"train_{id}_lr=1/result.json": tune_record(1, 2.0) for id in trials}
    runs = rltui.load(write(tmp_path, files | {"experiment_state-2025-01-01_10-00-00.json": json.dumps(state)}))
    assert [run.end and run.end.outcome for run in runs] == ["finished", None]
