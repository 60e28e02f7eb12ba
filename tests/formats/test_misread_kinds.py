"""Logs whose plain reading is the wrong one."""

import json

import numpy as np
import pytest

import rltui
from rltui.vocabulary import is_cost
from tests.formats import binary
from tests.formats.specimens import lines
from tests.formats.stores import npy
from tests.formats.test_wandb import read_records, row
from tests.helpers import one_run, points, write


def test_settings_in_the_first_row_alone_are_config(tmp_path):
    run = one_run(tmp_path, {"a.csv": lines("step,reward,gamma,epochs,", "10,1,0.9,4,", "20,2", "30,3")})
    assert (points(run, "reward"), set(run.metrics)) == ([(10, 1), (20, 2), (30, 3)], {"reward"})
    assert (run.config["gamma"], run.config["epochs"], list(run.warnings)) == (0.9, 4, [])


def test_a_last_column_that_is_seldom_written(tmp_path):
    rows = (f"{n},{n}" if n % 3 else f"{n},{n},9" for n in range(1, 7))
    run = one_run(tmp_path, {"a.csv": lines("step,reward,eval_reward", *rows)})
    assert (len(run.metrics["reward"]), points(run, "eval_reward")) == (6, [(3, 9), (6, 9)])


def test_a_column_that_is_never_written(tmp_path):
    run = one_run(tmp_path, {"a.csv": lines("step,reward,loss", "1,5", "2,6", "3,7")})
    assert points(run, "reward") == [(1, 5), (2, 6), (3, 7)]


def test_one_short_row_among_whole_ones_is_damage(tmp_path):
    run = one_run(tmp_path, {"a.csv": lines("step,reward,loss", "1,50,1", "2,5", "3,52,1", "4,53,1")})
    assert points(run, "reward") == [(1, 50), (3, 52), (4, 53)]
    assert "2 cells where the header has 3" in run.warnings[0]


@pytest.mark.parametrize("name", ["ppo_log_0.csv", "monitor.csv"])
def test_a_header_names_the_columns_whatever_the_rows_look_like(name, tmp_path):
    run = one_run(tmp_path, {name: lines("episode,timestep,reward", *(f"{n},{n}000,{n}.5" for n in (1, 2, 3)))})
    assert points(run, "reward") == [(1000, 1.5), (2000, 2.5), (3000, 3.5)]


@pytest.mark.parametrize("axis", ["gen", "Generation", "generations"])
def test_generations_are_the_step(axis, tmp_path):
    run = one_run(tmp_path, {"a.csv": lines(f"{axis},fitness", "5,1", "10,2", "15,3")})
    assert points(run, "fitness") == [(5, 1), (10, 2), (15, 3)]


@pytest.mark.parametrize("key", ["global_step/max_steps", "step", "iteration"])
def test_a_count_and_its_total_in_a_json_string(key, tmp_path):
    records = ({"loss": n, "epoch": n / 80, key: f"{n}/80"} for n in (1, 2, 3))
    run = one_run(tmp_path, {"logging.jsonl": lines(*map(json.dumps, records))})
    assert (points(run, "loss"), run.track.reached, run.total) == ([(1, 1), (2, 2), (3, 3)], 3, 80)


def verl_bars(*counts):
    bars = (f"Training Progress:   1%|          | {n}/500 [{n:02}:00<9:00:00, 60.00s/it]" for n in counts)
    return lines("{'actor_rollout_ref': {'a': 1}}", *bars)


def test_a_bar_with_no_metrics_gives_the_progress(tmp_path):
    run = one_run(tmp_path, {"a.log": verl_bars(0, 1, 2, 3)})
    assert (run.track.reached, run.total) == (3, 500)


def test_records_that_come_after_their_bars_are_one_launch(tmp_path):
    records = (f"step:{n} - critic/score/mean:{n}.0" for n in (1, 2, 3, 4))
    run = one_run(tmp_path, {"a.log": verl_bars(0, 1, 2, 3) + lines(*records)})
    assert (points(run, "critic/score/mean"), run.track.reached) == ([(1, 1), (2, 2), (3, 3), (4, 4)], 4)


@pytest.mark.parametrize(
    ("name", "lower"),
    [
        ("return_minus_cost", False),
        ("eval/reward_minus_kl", False),
        ("reward_per_cost", False),
        ("reward_cost_ratio", False),
        ("score_without_error", False),
        ("one_minus_error", False),
        ("cost_minus_return", True),
        ("cost_per_reward", True),
        ("reward_prediction_error", True),
        ("return_to_go_loss", True),
        ("mean_per_episode_cost", True),
    ],
)
def test_the_direction_is_that_of_what_is_measured(name, lower):
    assert is_cost(name) is lower


def test_arrays_named_after_their_runs(tmp_path):
    names = ("TD3_Hopper-v4_0", "TD3_Hopper-v4_1", "sac", "ppo_weights_100", "TD3_Hopper-v4_timesteps_0", "layer_1")
    runs = rltui.load(write(tmp_path, {f"{name}.npy": npy(np.arange(2.0)) for name in names}))
    assert {run.name: points(run, "value") for run in runs} == {f"{name}.npy": [(1, 0), (2, 1)] for name in names[:3]}


CURVES = np.arange(24.0).reshape(2, 12)


@pytest.mark.parametrize("array", [CURVES, CURVES.T])
def test_an_array_with_a_curve_for_each_agent(array, tmp_path):
    run = one_run(tmp_path, {"agent_rewards.npy": npy(array)})
    assert (run.primary, list(run.warnings)) == ("rewards/mean", [])
    assert [points(run, f"rewards/{key}")[-1] for key in ("0", "1", "mean")] == [(12, 11), (12, 23), (12, 17)]


def test_an_array_with_a_curve_for_each_seed(tmp_path):
    runs = rltui.load(write(tmp_path, {"returns_all_seeds.npy": npy(CURVES)}))
    assert sorted(points(run, run.primary)[-1] for run in runs) == [(12, 11), (12, 23)]


def test_an_array_that_does_not_say_what_its_curves_are(tmp_path):
    assert "nothing says what its 2 curves are" in one_run(tmp_path, {"rewards.npy": npy(CURVES)}).warnings[0]


def test_a_count_of_steps_in_wandb_rows_is_the_axis():
    recording = read_records(row(_step=0, train_step=0, a=1), row(_step=1, train_step=512, a=2), row(_step=2, b=3))
    assert (binary.points(recording, "a"), binary.points(recording, "b")) == ([(0, 1), (512, 2)], [(512, 3)])
    assert recording.steps_from == "train_step"


def test_an_episodes_length_in_wandb_rows_is_no_axis():
    recording = read_records(row(_step=0, steps=30, a=1), row(_step=1, steps=20, a=2))
    assert binary.points(recording, "a") == [(0, 1), (1, 2)]


def test_settings_in_a_first_row_with_decimal_commas_and_closing_separators(tmp_path):
    run = one_run(tmp_path, {"a.csv": lines("step;reward;gamma;lr;", "10;1,5;0,9;0,01;", "20;2,5;", "30;3,5;")})
    assert (points(run, "reward")[-1], run.config["gamma"], run.config["lr"]) == ((30, 3.5), 0.9, 0.01)
