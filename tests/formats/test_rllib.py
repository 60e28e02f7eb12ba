"""RLlib and Tune at each verbosity, and trials of unusual shape."""

import json
import math

import pytest

import rltui
from tests.formats.specimens import TRACEBACK, tune_box, tune_record, tune_yaml
from tests.helpers import Watching, append, essence, one_run, points, write

COLUMNS = ("Trial name", "status", "lr", "iter", "total time (s)", "ts", "reward")


def barred(*rows, columns=COLUMNS):
    lines = ["| " + " | ".join(f"{cell:>8}" for cell in row) + " |" for row in (columns, *rows)]
    return "\n".join(["== Status ==", "+----+", lines[0], "|----+----|", *lines[1:], "+----+", "", ""])


def boxed(*rows, columns=COLUMNS):
    lines = ["│ " + "   ".join(f"{cell:>8}" for cell in row) + " │" for row in (columns, *rows)]
    return "\n".join(["Current time: 2025-01-01 10:00:00.", "╭────╮", lines[0], "├────┤", *lines[1:], "╰────╯", "", ""])


def row(trial, iteration, status="RUNNING"):
    return trial, status, 0.01, iteration, iteration * 5, iteration * 100, iteration + 0.5


def pretty(iteration):
    return (
        f"custom_metrics: {{}}\nepisode_reward_mean: {iteration}.5\nhist_stats:\n  episode_lengths:\n  - 3\n"
        f"info:\n  kl: 0.25\npid: 4\ntime_this_iter_s: 2.0\ntime_total_s: {2 * iteration}.0\n"
        f"timesteps_total: {100 * iteration}\ntraining_iteration: {iteration}\n"
    )


def test_a_loop_that_prints_its_results(tmp_path):
    run = one_run(tmp_path, {"train.log": f"seed: 3\n\n{pretty(1)}\ncheckpoint saved\n{pretty(2)}"})
    assert run.formats == ("rllib",)
    assert points(run, "episode_reward_mean") == [(100, 1.5), (200, 2.5)]
    assert points(run, "info/kl") == [(100, 0.25), (200, 0.25)]
    assert not {"seed", "pid"} & set(run.metrics)


def test_a_last_result_counts_if_it_is_whole(tmp_path):
    console = tune_yaml("a", 100, 1) + tune_yaml("a", 200, 2).rstrip() + "\n"
    assert points(one_run(tmp_path, {"tune.log": console}), "episode_reward_mean") == [(100, 1), (200, 2)]
    cut = console[: console.rindex("  timesteps_total")]
    assert points(one_run(tmp_path, {"tune.log": cut}), "episode_reward_mean") == [(100, 1)]


@pytest.mark.parametrize("table", [barred, boxed])
def test_status_tables_alone_give_each_iteration_once(table, tmp_path):
    console = table(row("a", 1), ("b", "PENDING", 0.01, "", "", "", "")) + table(row("a", 1), row("b", 2))
    console += table(row("a", 3, "TERMINATED"), row("b", 2, "ERROR"))
    a, b = rltui.load(write(tmp_path, {"tune.log": console}))
    assert points(a, "episode_reward_mean") == [(100, 1.5), (300, 3.5)]
    assert points(b, "episode_reward_mean") == [(200, 2.5)]
    assert (a.end.outcome, b.end.outcome, dict(a.config)) == ("finished", "crashed", {"lr": 0.01})


def test_status_tables_add_nothing_to_printed_results(tmp_path):
    console = tune_yaml("a", 100, 1) + barred(row("a", 1)) + barred(row("a", 2)) + tune_yaml("a", 300, 3)
    assert points(one_run(tmp_path, {"tune.log": console}), "episode_reward_mean") == [(100, 1), (300, 3)]


def completed(*rows):
    return "Trial a completed after 2 iterations at 2025-01-01 10:00:00.\n" + tune_box("Trial a result", rows)


def test_the_final_result_adds_to_the_last_status_row(tmp_path):
    console = boxed(row("a", 1)) + boxed(row("a", 2))
    console += completed(("episode_reward_mean", 2.5), ("timesteps_total", 200), ("kl", 0.1))
    run = one_run(tmp_path / "whole", {"tune.log": console})
    assert points(run, "episode_reward_mean") == [(100, 1.5), (200, 2.5)]
    assert (points(run, "kl"), run.end.outcome) == ([(200, 0.1)], "finished")

    watching = Watching(write(tmp_path / "live", {"tune.log": ""}))
    for line in console.splitlines(keepends=True):
        append(tmp_path / "live/tune.log", line)
        watching.after(100)
    assert list(map(essence, watching.settled())) == [essence(run)]


def test_a_trial_listed_without_steps_stays_on_iterations(tmp_path):
    console = boxed(("a", "RUNNING", 1, 5, 0.7), columns=("Trial name", "status", "iter", "total time (s)", "kl"))
    run = one_run(tmp_path, {"tune.log": console + completed(("num_env_steps_sampled_lifetime", 800), ("kl", 0.1))})
    assert points(run, "kl") == [(1, 0.7), (2, 0.1)]


def test_an_interrupt_outranks_the_tracebacks_of_killed_workers(tmp_path):
    console = f"{tune_yaml('a', 100, 1)}{TRACEBACK}SystemExit: 1\n"
    console += "WARNING tune.py:1 -- Experiment has been interrupted, but the most recent state was saved.\n"
    assert one_run(tmp_path, {"tune.log": console}).end.outcome == "stopped"


def test_a_first_record_longer_than_the_probe(tmp_path):
    record = {"hist_stats": {"episode_reward": [1.5] * 30_000}} | json.loads(tune_record(1, 2.0))
    run = one_run(tmp_path, {"result.json": json.dumps(record) + "\n"})
    assert points(run, run.primary) == [(400, 2)]


@pytest.mark.parametrize(("reward", "section"), [(1.0, "sampler_results"), (math.nan, "evaluation")])
def test_evaluation_is_the_headline_only_where_training_has_no_reward(reward, section, tmp_path):
    rewards = {"sampler_results": {"episode_reward_mean": reward}, "evaluation": {"episode_reward_mean": 3.0}}
    run = one_run(tmp_path, {"result.json": tune_record(1, None, **rewards)})
    assert run.primary == f"{section}/episode_reward_mean"


@pytest.mark.parametrize("timestamp", [10**400, -(10**400), None, "null", "noon"], ids=lambda one: str(one)[:4])
def test_a_result_whose_timestamp_is_no_time_keeps_its_points(tmp_path, timestamp):
    text = tune_record(1, 1.5) + tune_record(2, 2.5, timestamp=timestamp) + tune_record(3, 3.5)
    run = one_run(tmp_path, {"result.json": text})
    assert points(run, "env_runners/episode_return_mean") == [(400, 1.5), (800, 2.5), (1200, 3.5)]
    assert not run.warnings
