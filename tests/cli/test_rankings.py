"""Only like is ranked with like: in `compare`, `diff`, `plot` and `rltui.compare`."""

import json
from dataclasses import replace

import pytest

import rltui
from rltui.analysis.compare.groups import Group
from rltui.analysis.compare.ranking import rank
from rltui.model.choice import Choice
from tests.charts.making import NAN, run
from tests.cli.test_study import benchmark, write


def diverging(step):
    return 900 if step < 500 else "nan"


@pytest.fixture
def ranks(call):
    def ranks(root, *flags):
        return [(one["group"], one["rank"]) for one in json.loads(call("compare", root, "--json", *flags).out)]

    return ranks


@pytest.fixture
def mattered(call):
    return lambda root: {one["key"]: one for one in json.loads(call("diff", root, "--effects", "--json").out)}


def rankings(*runs, **states):
    found = rank([Group(one.name, (one,)) for one in runs], lambda one: states.get(one.name, "finished"))
    return [[(one.group.name, one.rank) for one in ranking.standings] for ranking in found]


def test_each_headline_and_unit_has_a_ranking_in_its_own_direction():
    losses = [run(name, [value], metric="loss", lower_is_better=True) for name, value in (("l9", 900), ("l8", 800))]
    returns = [run("r1", [1]), run("r2", [2]), run("r3", [3])]
    assert rankings(*losses, *returns, run("e", [5], unit="episodes")) == [
        [("r3", 1), ("r2", 2), ("r1", 3)],
        [("l8", 1), ("l9", 2)],
        [("e", 1)],
    ]


def test_a_run_of_unknown_task_has_no_rank_where_tasks_differ():
    known = [run(name, config={"env_id": name}) for name in ("CartPole-v1", "Pendulum-v1")]
    assert rankings(*known, run("x"), run("y", [9])) == [
        [("CartPole-v1", 1)],
        [("Pendulum-v1", 1)],
        [("y", None), ("x", None)],
    ]


def test_an_evaluation_has_no_place_among_the_trainings():
    test = run("test", [500, 500])
    test = replace(test, interpretation=replace(test.interpretation, kind=Choice("evaluation", "made up", "stated")))
    assert rankings(test, run("train")) == [[("train", 1), ("test", None)]]


def test_a_short_run_is_ranked_only_if_it_has_finished():
    runs = [run("full", [1] * 101), run("half", [2] * 51), run("brief", [8] * 10), run("briefer", [9] * 5)]
    assert rankings(*runs, half="running", brief="running", briefer="crashed") == [
        [("half", 1), ("full", 2), ("briefer", None), ("brief", None)]
    ]
    assert rankings(*runs)[0][0] == ("briefer", 1)


def test_many_fresh_runs_do_not_shorten_the_usual_length():
    fresh = [run(name, [9] * 5) for name in "abc"]
    (found,) = rankings(run("full", [1] * 100), *fresh, **dict.fromkeys("abc", "running"))
    assert found == [("full", 1), ("a", None), ("b", None), ("c", None)]


def test_a_common_step_compares_the_short_run(tmp_path, ranks, call):
    write(tmp_path / "long", lambda step: step, lr=1)
    write(tmp_path / "short", 5000, steps=3, lr=2)
    assert ranks(tmp_path) == [("long", 1), ("short", None)]
    assert "--common-step" in call("compare", tmp_path).err
    assert ranks(tmp_path, "--common-step") == [("short", 1), ("long", 2)]


def test_a_short_seed_stays_out_of_its_group_s_mean(tmp_path):
    for seed, (final, steps) in enumerate([(10, 10), (12, 10), (0, 2)]):
        write(tmp_path / f"seed{seed}", final, steps, seed=seed)
    (row,) = rltui.compare(rltui.load(tmp_path)).to_dict("records")
    assert (row["n"], row["mean"], row["rank"]) == (2, 11, 1)
    assert "1 too short, left out" in row["notes"]


def test_the_share_of_diverged_seeds_comes_before_the_score(tmp_path, ranks, mattered):
    for name, lost, final in (("calm", 0, 10), ("shaky", 1, 20), ("wild", 4, 30)):
        for seed in range(5):
            write(tmp_path / f"{name}_seed{seed}", diverging if seed < lost else final + seed, lr=final, seed=seed)
    assert ranks(tmp_path) == [("calm", 1), ("shaky", 2), ("wild", 3)]
    lr = mattered(tmp_path)["lr"]
    assert (lr["best"], [one["diverged"] for one in lr["values"]]) == ("10", [0, 1, 4])


def test_a_seed_whose_loss_turned_nan_has_diverged_though_it_ended_early():
    lost = run("lost", [5] * 30)
    lost.metrics["train/loss"] = run("loss", [1] * 10 + [NAN] * 20).metrics["reward"]
    groups = [Group("wild", (run("lucky", [9] * 100), lost)), Group("calm", (run("calm", [1] * 100),))]
    (found,) = rank(groups, lambda one: "crashed" if one is lost else "finished")
    assert [(one.group.name, one.diverged) for one in found.standings] == [("calm", 0), ("wild", 1)]


def test_a_study_too_puts_diverged_settings_last(tmp_path, ranks):
    benchmark(tmp_path, {"calm": {"t1": [1, 2], "t2": [1, 2]}, "wild": {"t1": [9, diverging], "t2": [8, 9]}})
    assert ranks(tmp_path, "--across") == [("calm", 1), ("wild", 2)]


def test_a_study_scales_no_loss_with_the_returns(tmp_path, call):
    benchmark(tmp_path, {"a": {"t1": [1, 2], "t2": [1, 2]}, "b": {"t1": [3, 4], "t2": [3, 4]}})
    write(tmp_path / "c_t1", 0, algo="c", env_id="t1", seed=0)
    (tmp_path / "c_t1/progress.csv").write_text("time/total_timesteps,train/loss\n500,900\n1000,800\n")
    found = json.loads(call("compare", tmp_path, "--across", "--json").out)
    assert [(one["group"], one["rank"]) for one in found] == [("b", 1), ("a", 2), ("c", None)]
    assert found[0]["mean"] == pytest.approx(5 / 6)
    assert found[2]["notes"] == ["lacks 2 of 2 tasks", "1 with another headline or unit, left out"]


def test_python_ranks_unrelated_runs_task_by_task(tmp_path):
    write(tmp_path / "ppo", 500, algo="ppo", env_id="CartPole-v1")
    write(tmp_path / "sac", -150, algo="sac", env_id="Pendulum-v1")
    frame = rltui.compare(rltui.load(tmp_path))
    assert frame[["task", "rank", "mean"]].values.tolist() == [["CartPole-v1", 1, 500], ["Pendulum-v1", 1, -150]]


def test_groups_of_different_tasks_get_a_chart_each(tmp_path, call):
    out = call("plot", benchmark(tmp_path), "--group", "--width", 100).out
    titles = [line.partition(":")[0] for line in out.splitlines() if line.endswith("ep_rew_mean over steps")]
    assert titles == ["Ant-v4", "HalfCheetah-v4", "Hopper-v4"]
    assert "95% t interval of the mean" in out


@pytest.mark.parametrize(
    ("cells", "best"),
    [
        ({(1, 1): 10, (1, 2): 11, (2, 1): 20, (2, 2): 21}, "2"),  # a grid
        ({(1, 1): 10, (2, 1): 20, (1, 2): 11}, "2"),  # one change at a time
        ({(1, 1): 10, (2, 2): 20}, None),  # both changed together
        ({(1, 1): 10, (2, 2): 20, (2, 3): 21}, None),  # the values of lr never meet at one batch
        ({(1, 1): 10, (2, 1): 5, (2, 2): 90}, None),  # where they meet, the other wins
    ],
)
def test_no_value_is_best_while_it_is_confounded(tmp_path, call, mattered, cells, best):
    for (lr, batch), final in cells.items():
        for seed in (0, 1):
            write(tmp_path / f"lr{lr}_batch{batch}_seed{seed}", final + seed, lr=lr, batch=batch, seed=seed)
    (lr,) = [one for one in mattered(tmp_path).values() if "lr" in (one["key"], *one["alongside"])]
    assert (lr["best"], bool(lr["confounded_with"])) == (best, best is None)
    assert best or "confounded with" in call("diff", tmp_path).out


def test_values_that_share_no_task_are_confounded_with_it(tmp_path, mattered):
    benchmark(tmp_path, {"a": {"t1": [8, 9]}, "b": {"t1": [1, 2], "t2": [1, 2]}, "c": {"t2": [5, 9]}})
    algo = mattered(tmp_path)["algo"]
    assert (algo["best"], algo["confounded_with"]) == (None, ["task"])


def test_many_false_starts_do_not_become_the_usual_length():
    starts = [run(f"start{n}", [n]) for n in range(3)]
    (ranking,) = rankings(run("whole", range(50)), *starts, whole="ended", **{one.name: "crashed" for one in starts})
    assert ranking == [("whole", 1), ("start2", None), ("start1", None), ("start0", None)]


@pytest.mark.parametrize(("beside", "place"), [("value_loss", None), ("val_loss", 1)])
def test_an_agent_is_not_ranked_by_its_total_loss(tmp_path, ranks, beside, place):
    (tmp_path / "a").mkdir()
    rows = "".join(f"{step},{1 / step},{2 / step}\n" for step in range(1, 30))
    (tmp_path / "a/log.csv").write_text(f"step,loss,{beside}\n{rows}")
    assert ranks(tmp_path / "a") == [("a", place)]
