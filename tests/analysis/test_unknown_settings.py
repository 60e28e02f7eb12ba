"""Runs whose logs have no config, and whose processes were or were not seen."""

from dataclasses import replace

import numpy as np

from rltui.analysis.compare.differences import columns, differences, find_key
from rltui.analysis.compare.groups import group
from tests.analysis.made_up import logged


def run(name, rate=None, config=None, script="train.py", **arguments):
    """With no arguments, its process was never seen."""
    rates = {} if rate is None else {"train/learning_rate": np.float32(rate) * np.ones(3)}
    made = replace(logged({"reward": [1, 2, 3], **rates}), name=name, config=dict(config or {}))
    if not arguments:
        return made
    settings = {f"command/{key}": value for key, value in arguments.items()}
    return replace(made, command=("python", script), program=script, config=made.config | settings)


def grouped(*runs):
    return [[one.name for one in found.runs] for found in group(runs)]


def test_a_logged_constant_tells_runs_apart():
    runs = [run("PPO_s1", 1e-3), run("PPO_s2", 1e-4), run("PPO_s3", 1e-3)]
    assert grouped(*runs) == [["PPO_s1", "PPO_s3"], ["PPO_s2"]]
    assert [one.name for one in group(runs)] == ["learning_rate=0.001", "learning_rate=0.0001"]
    assert differences(runs)[0].values == {"PPO_s1": 1e-3, "PPO_s2": 1e-4, "PPO_s3": 1e-3}
    assert columns(runs) == []


def test_a_schedule_is_no_constant():
    assert grouped(run("PPO_s1", [3, 2, 1]), run("PPO_s2", [2.9, 2, 1])) == [["PPO_s1", "PPO_s2"]]


def test_unknown_arguments_do_not_split_seeds():
    runs = [run("PPO_s1"), run("PPO_s2", seed=2, lr=1), run("PPO_s3", seed=3, lr=1)]
    assert grouped(*runs) == [["PPO_s1", "PPO_s2", "PPO_s3"]]
    assert [(one.key, one.unknown) for one in differences(runs)] == [("command/seed", {"PPO_s1"})]


def test_nor_do_they_beside_a_full_config():
    def config(seed, gamma):
        return {"seed": seed, "gamma": gamma, "a": 1, "b": 1, "c": 1}

    runs = [run("x", config=config(1, 0.9)), run("y", config=config(2, 0.9), track=True)]
    assert grouped(*runs, run("z", config=config(2, 0.5), track=False)) == [["x", "y"], ["z"]]


def test_an_unseen_run_goes_with_the_setting_that_it_fits_and_is_not_guessed_into_one():
    seen = [run("PPO_s1", 1e-3, lr=1e-3), run("PPO_s2", 1e-4, lr=1e-4)]
    assert [one.key for one in differences(seen)] == ["command/lr"]
    assert grouped(*seen, run("PPO_s3", 1e-4)) == [["PPO_s1"], ["PPO_s2", "PPO_s3"]]
    assert grouped(*seen, run("PPO_s3")) == [["PPO_s1"], ["PPO_s2"], ["PPO_s3"]]
    assert grouped(seen[0], run("DQN_s1", 1e-3)) == [["PPO_s1"], ["DQN_s1"]]


def test_a_missing_argument_and_another_script_are_differences():
    assert grouped(run("r_1", seed=1), run("r_2", seed=2, lr=1)) == [["r_1"], ["r_2"]]
    assert grouped(run("r_1", seed=1), run("r_2", seed=2, script="other.py")) == [["r_1"], ["r_2"]]


def test_the_logs_own_config_wins():
    runs = [run(f"r{n}", config={"algo/optimiser/lr": n}, lr=10 * n) for n in (1, 2)]
    assert find_key(runs[0].config, "lr") == "algo/optimiser/lr"
    assert [one.key for one in differences(runs)] == ["algo/optimiser/lr"]
