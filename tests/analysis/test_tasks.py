import pytest

from rltui.analysis.compare.tasks import find_tasks, without_task
from rltui.model import Run


def tasks_of(*configs, key=None):
    runs = [Run(str(at), "", config=config) for at, config in enumerate(configs)]
    found = find_tasks(runs, key)
    return [found.of.get(run.name) for run in runs], found.source


@pytest.mark.parametrize(
    "key", ["env_id", "env", "task", "game", "args/env", "env.name", "Env Configs/id", "env_args/map_name", "envName"]
)
def test_the_usual_keys(key):
    assert tasks_of({key: "a", "algo": "x"}, {key: "b", "algo": "y"})[0] == ["a", "b"]


def test_keys_that_name_a_task_together_or_in_different_frameworks():
    assert tasks_of({"domain": "walker", "task": "run"}, {"domain": "cheetah", "task": "run"}) == (
        ["walker-run", "cheetah-run"],
        "domain, task",
    )
    assert tasks_of({"env_id": "A-v1", "env": "a"}, {"env_id": "B-v1", "env": "b"}, {"env": "B-v1"})[0] == [
        *("A-v1", "B-v1", "B-v1")
    ]
    assert tasks_of({"task": "rl", "env": "a"}, {"task": "rl", "env": "b"}) == (["a", "b"], "env")


@pytest.mark.parametrize(
    "pair",
    [
        ({"task": "train"}, {"task": "eval"}),
        ({"task_name": "ppo_seed1"}, {"task_name": "ppo_seed2"}),
        ({"eval/env": "a"}, {"eval/env": "b"}),
        ({"vec_env": "dummy"}, {"vec_env": "subproc"}),
        ({"env": "<function f at 0x7f4293f40790>"}, {"env": "<function f at 0x7f4293f40791>"}),
    ],
)
def test_what_is_no_task(pair):
    assert tasks_of(*pair)[0] == [None, None]


@pytest.mark.parametrize(
    ("name", "task", "rest"),
    [
        ("Hopper-v4__ppo__1__1700000000", "Hopper-v4", "__ppo__1__1700000000"),
        ("PPO-HalfCheetah-v4-1", "HalfCheetah-v4", "PPO--1"),
        ("dqn/ms_pacman/3", "ms_pacman", "dqn//3"),
        ("drq_walker_walk_s1", "walker_walk", "drq__s1"),
        ("iql/hopper-medium-replay-v2", "hopper-medium-replay-v2", "iql/"),
        ("ppo_MiniGrid-Empty-8x8-v0_1", "MiniGrid-Empty-8x8-v0", "ppo__1"),
        ("algo=sac,env=my_maze,seed=1", "my_maze", "algo=sac,,seed=1"),
        ("constant_lr", None, None),
    ],
)
def test_a_task_in_the_name(name, task, rest):
    found = find_tasks([Run(name, ""), Run("pong", "")])
    assert found.of.get(name) == task
    assert task is None or without_task(name, task) == rest


def test_names_take_the_spelling_of_configs_and_versions_of_an_experiment_are_no_tasks():
    runs = [Run("a", "", config={"env": "Hopper-v4"}), Run("sac_hopper", ""), Run("Hopper-v3_sac", "")]
    assert list(find_tasks(runs).of.values()) == ["Hopper-v4", "Hopper-v4", "Hopper-v3"]
    assert not find_tasks([Run("Baseline-v2", ""), Run("Baseline-v3", "")]).differ


def test_a_task_is_taken_out_however_it_is_spelled():
    assert {
        without_task(name, "ALE/MsPacman-v5") for name in ("a/MsPacman-v5", "a/ms_pacman", "a/ALE_MsPacman-v5")
    } == {"a/"}


def test_names_count_only_where_they_are_the_rule():
    suite = [Run(name, "", config={"env": "atari"}) for name in ("pong/1", "qbert/1")]
    assert find_tasks(suite).names == ["pong", "qbert"]
    generated = ("brave-phoenix-3", "calm-hero-4", "lucky-sun-5", "wild-sea-6", "red-sky-7")
    assert find_tasks([Run(name, "") for name in generated]).names == []
    assert find_tasks([Run(name, "", config={"env": "a"}) for name in generated]).names == ["a"]


def test_the_user_s_choice():
    assert tasks_of({"size": 8, "env": "a"}, {"size": 9, "env": "a"}, key="size") == (["8", "9"], "size")
    assert tasks_of({"env": "a"}, {"env": "b"}, key="none")[0] == [None, None]
    assert find_tasks([Run("ppo/big_room/1", "")], "name:2").names == ["big_room"]
    with pytest.raises(ValueError, match="no run has a config key named level"):
        tasks_of({"env": "a"}, key="level")


@pytest.mark.parametrize(
    ("name", "task"),
    [("cartpole1", "cartpole"), ("antithetic", None), ("heroic_run", None), ("ant3a", None), ("pong20240101", None)],
)
def test_a_task_in_a_name_is_a_whole_word_with_a_short_number_at_most(name, task):
    assert find_tasks([Run(name, name)]).of.get(name) == task
