"""Runs are pooled as seeds only on evidence."""

from dataclasses import replace

import pytest

from rltui.analysis.compare.differences import sameness
from rltui.analysis.compare.groups import group
from rltui.analysis.compare.pooling import repeats, repeats_note
from rltui.model.run import Turn
from tests.analysis.made_up import logged

FULL = {"lr": 0.1, "gamma": 0.99, "batch": 64, "clip": 0.2, "epochs": 4}


def run(name, config=None, **fields):
    return replace(logged({"reward": [1, 2, 3]}), name=name, config=config or {}, **fields)


def pooled(runs):
    return [[one.name for one in found.runs] for found in group(runs) if len(found.runs) > 1]


@pytest.mark.parametrize("config", [None, FULL, FULL | {"seed": 0}, FULL | {"seed": None}])
@pytest.mark.parametrize("pattern", ["PPO_{}", "ppo/{}", "run{}", "trial_{}", "ppo_2024-01-0{}_10-11-12"])
def test_a_counter_or_a_date_is_no_evidence_but_looks_like_a_repeat(pattern, config):
    runs = [run(pattern.format(n), config) for n in (1, 2, 3)]
    assert [one.name for one in group(runs)] == [one.name for one in runs]
    assert repeats(runs) == [runs]
    assert "--seeds" in repeats_note(runs)[0]


@pytest.mark.parametrize("pattern", ["ppo_seed{}", "ppo/seed={}", "ppo_s{}.csv", "seed_{0}/2024-01-0{0}_10-11-12"])
def test_a_name_that_says_seed_is_evidence(pattern):
    runs = [run(pattern.format(n)) for n in (1, 2, 3)]
    assert pooled(runs) == [[one.name for one in runs]]
    assert repeats_note(runs) == []


@pytest.mark.parametrize("config", [{}, FULL])
def test_names_that_differ_besides_the_seed_are_settings(config):
    assert pooled([run("plain_seed1", config), run("shaped_seed2", config)]) == []
    runs = [run(f"{name}_seed{n}", config | {"seed": n}) for n, name in enumerate(["a", "a", "b", "b"])]
    assert pooled(runs) == [["a_seed0", "a_seed1"], ["b_seed2", "b_seed3"]]


def test_a_run_of_unknown_seed_stays_out():
    runs = [run("PPO_1", FULL | {"seed": 1}), run("PPO_2", FULL | {"seed": 2}), run("PPO_3", FULL | {"seed": None})]
    assert pooled([*runs, run("PPO_4")]) == [["PPO_1", "PPO_2"]]


def test_no_pool_has_a_seed_twice():
    runs = [run(f"PPO_{n}", FULL | {"seed": seed}) for n, seed in enumerate([1, 2, 3, 3])]
    assert pooled(runs) == [["PPO_0", "PPO_1"]]
    days = [[f"2024-01-0{day}/seed{seed}" for seed in (1, 2)] for day in (1, 2)]
    assert pooled([run(name) for names in days for name in names]) == days


def test_of_a_seed_that_was_launched_again_the_last_launch_counts():
    first, again = (run(f"seed1/run {n}", turn=Turn("seed1", n, last=n == 2)) for n in (1, 2))
    assert pooled([first, again, run("seed2")]) == [["seed1/run 2", "seed2"]]


def test_each_loop_of_numbered_repetitions_is_a_pool_unless_a_setting_changed():
    runs = [run(name, turn=Turn("log", n + 1, n == 3, n % 2 + 1)) for n, name in enumerate("abcd")]
    assert pooled(runs) == [["a", "b"], ["c", "d"]]
    assert pooled([replace(one, config={"lr": 1}) for one in runs]) == [["a", "b"], ["c", "d"]]
    assert pooled([replace(one, config={"lr": n}) for n, one in enumerate(runs)]) == []


def test_repetitions_go_by_the_name_of_their_log():
    runs = [run(f"base.log/Starting run {n} of 2.", turn=Turn("log", n, n == 2, n)) for n in (1, 2)]
    assert [one.name for one in group(runs)] == ["base"]


def test_the_users_word_pools_and_ends_the_offer():
    runs = [run("PPO_1", pool="x"), run("other", pool="x"), run("PPO_3")]
    assert pooled(runs) == [["PPO_1", "other"]]
    assert repeats(runs) == []


def test_settings_are_called_the_same_only_where_they_are_known():
    assert sameness([run("a", FULL), run("b", FULL)]) == "the settings are the same"
    for other in ({}, {"env_id": "CartPole-v1"}):
        assert "the same" not in sameness([run("a", FULL), run("b", other)])
