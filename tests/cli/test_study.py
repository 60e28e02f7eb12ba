"""`compare --across`, `diff --effects` and `rltui.compare`, on small benchmarks with known scores."""

import json
import re

import numpy as np
import pytest
from scipy import stats

import rltui
from rltui.analysis.compare import statistics

# "big" wins where returns are large, and loses everywhere else.
SCORES = {
    "big": {"Ant-v4": [10, 12, 14], "HalfCheetah-v4": [9000, 9500, 9900], "Hopper-v4": [100, 110, 130]},
    "good": {"Ant-v4": [30, 31, 35], "HalfCheetah-v4": [5000, 5200, 5900], "Hopper-v4": [125, 190, 200]},
}


def write(folder, values, steps=10, **config):
    """`values` is a final score, or a function of the step."""
    folder.mkdir(parents=True)
    rows = [f"{at * 100},{values(at * 100) if callable(values) else values},{at * 2}\n" for at in range(1, steps + 1)]
    (folder / "progress.csv").write_text("time/total_timesteps,rollout/ep_rew_mean,time/time_elapsed\n" + "".join(rows))
    if config:
        (folder / "config.json").write_text(json.dumps({"total_timesteps": 1000, **config}))


def benchmark(root, scores=SCORES, name="{algo}_{task}_seed{seed}", config=lambda algo, task: {}):
    for algo, tasks in scores.items():
        for task, finals in tasks.items():
            for seed, final in enumerate(finals):
                own = {"algo": algo, "env_id": task, "seed": seed, **config(algo, task)} if config else {}
                write(root / name.format(algo=algo, task=task, seed=seed), final, **own)
    return root


@pytest.fixture
def across(call):
    def across(root, *flags):
        printed = call("compare", root, "--across", "--json", *flags)
        return {one["group"]: one for one in json.loads(printed.out)}, printed.err

    return across


def normalised(algo):
    raw = np.array([list(tasks.values()) for tasks in SCORES.values()], dtype=float)
    low, high = raw.min(axis=(0, 2))[:, None], raw.max(axis=(0, 2))[:, None]
    return (raw[list(SCORES).index(algo)] - low) / (high - low)


def test_the_figures_are_scipy_s(tmp_path, across):
    found, said = across(benchmark(tmp_path))
    assert list(found) == ["good", "big"]
    assert "worst and best final score" in said
    for algo, one in found.items():
        assert " ".join(one) == "group runs metric n mean iqm low high task rank notes tasks beats"
        assert (one["n"], one["mean"]) == (9, pytest.approx(normalised(algo).mean()))
        assert one["iqm"] == pytest.approx(stats.trim_mean(normalised(algo), 0.25, axis=None))
    low, high = stats.ttest_1samp(SCORES["big"]["Ant-v4"], 0).confidence_interval()
    assert found["big"]["tasks"]["Ant-v4"] == pytest.approx({"n": 3, "mean": 12, "low": low, "high": high})
    pairs = [stats.mannwhitneyu(SCORES["good"][task], SCORES["big"][task]).statistic / 9 for task in SCORES["big"]]
    assert found["good"]["beats"] == {"big": pytest.approx(np.mean(pairs))}
    assert found["big"]["beats"] == {"good": pytest.approx(1 - np.mean(pairs))}


def test_intervals_resample_within_each_task():
    rng = np.random.default_rng(1)
    strata = [rng.normal(level, 0.3, size) for level, size in ((0, 5), (1, 8), (2, 3), (3, 6), (4, 5))]
    levels = np.array([0.9, 2.0, 3.1])

    def scipy_s(statistic):
        def pooled(*samples, axis):
            return statistic(np.concatenate(samples, axis=axis))

        return np.array(stats.bootstrap(strata, pooled, method="percentile", random_state=0).confidence_interval)

    assert statistics.iqm_interval(strata) == pytest.approx(scipy_s(lambda x: stats.trim_mean(x, 0.25, -1)), abs=0.01)
    share, band = statistics.profile(strata, levels)
    assert share == pytest.approx([np.mean(np.concatenate(strata) > level) for level in levels])
    for at, level in enumerate(levels):
        assert band[:, at] == pytest.approx(scipy_s(lambda x, level=level: (x > level).mean(axis=-1)), abs=0.04)


def test_raw_scores_are_ranked_within_each_task(tmp_path, call):
    def ranked(*flags):
        return [(one["task"], one["rank"]) for one in json.loads(call("compare", tmp_path, "--json", *flags).out)]

    benchmark(tmp_path)
    assert ranked() == ranked("--group-by", "algo") == [(task, rank) for task in SCORES["big"] for rank in (1, 2)]
    assert ranked("--task", "none") == [(None, rank) for rank in range(1, 7)]
    assert ranked("--filter", "Ant") == [("Ant-v4", 1), ("Ant-v4", 2)]
    assert call("compare", tmp_path, "--markdown").out.count("| group |") == 3
    assert call("compare", tmp_path, "--latex").out.count("caption{Final rollout") == 3


@pytest.mark.parametrize(
    ("name", "config"),
    [
        ("{task}__{algo}__s{seed}__170000000{seed}", None),
        ("{algo}/{task}/seed{seed}", None),
        ("{algo}_{task}_seed{seed}", lambda algo, task: {"exp_name": f"{algo}-{task}", "obs": len(task)}),
        ("{task}/x{seed}{algo}", lambda algo, task: {"lr": len(algo) * len(task)}),
    ],
)
def test_a_setting_is_found_again_on_each_task(tmp_path, across, name, config):
    found, said = across(benchmark(tmp_path, name=name, config=config))
    assert {name: one["n"] for name, one in found.items()} == {"good": 9, "big": 9}
    assert ("change with the task" in said) == bool(config)


def test_an_ablation_of_one_algorithm_beside_another_that_is_tuned_for_each_task(tmp_path, across):
    for at, (task, algo, lr) in enumerate(
        [("a", "ppo", 1), ("a", "ppo", 2), ("b", "ppo", 1), ("b", "ppo", 2), ("a", "sac", 1), ("b", "sac", 2)]
    ):
        write(tmp_path / f"job{'uvwxyz'[at]}", at, algo=algo, env=task, lr=lr, seed=0)
    found, said = across(tmp_path)
    assert {name: one["n"] for name, one in found.items()} == {"ppo lr=1": 2, "ppo lr=2": 2, "sac": 2}
    assert found["sac"]["low"] is None
    assert "there are no intervals" in said


def test_no_setting_gains_by_skipping_a_task(tmp_path, across):
    scores = SCORES | {"lazy": {"Ant-v4": [20, 21], "Hopper-v4": [140, 150, 160]}, "lone": {"Ant-v4": [33, 34, 35]}}
    found, said = across(benchmark(tmp_path, scores))
    assert {name: one["n"] for name, one in found.items()} == {"good": 6, "lazy": 5, "big": 6, "lone": 0}
    assert (found["lone"]["iqm"], list(found["lone"]["tasks"])) == (None, ["Ant-v4"])
    for words in ("Missing: lazy on HalfCheetah-v4", "Not ranked, for having too few of the tasks: lone", "lazy has 2"):
        assert words in said


def test_a_tie_a_nan_a_crash_and_an_unknown_task_are_named(tmp_path, across):
    benchmark(tmp_path, {algo: tasks | {"Taxi-v3": [-200] * 3} for algo, tasks in SCORES.items()})
    write(tmp_path / "big_Ant-v4_seed7", "nan", algo="big", env_id="Ant-v4", seed=7)
    write(tmp_path / "stray", 5)
    found, said = across(tmp_path)
    assert found["good"]["iqm"] == pytest.approx(stats.trim_mean(normalised("good"), 0.25, axis=None))
    assert found["good"]["tasks"]["Taxi-v3"]["mean"] == -200
    assert re.search(r"tie.*: Taxi-v3", said)
    assert "big on Ant-v4 (1 diverged, 1 ended in NaN" in said
    assert "no known task: stray" in said


def test_a_lead_that_comes_from_extra_seeds_on_one_task(tmp_path, across):
    scores = {"a": {"t1": [10] * 9, "t2": [0], "t3": [0]}, "b": {"t1": [0], "t2": [10], "t3": [10]}}
    assert "If each task weighed the same, b would come first" in across(benchmark(tmp_path, scores))[1]


def test_live_runs_at_their_common_step(tmp_path, across, call):
    for task in ("t1", "t2"):
        write(tmp_path / f"slow_{task}", lambda step: step, algo="slow", env=task)
        write(tmp_path / f"quick_{task}", lambda step: 2 * step, steps=4, algo="quick", env=task)
    found, said = across(tmp_path)
    assert found["quick"]["rank"] is None
    assert "quick on t1 (1 too short, 1 unfinished)" in said
    assert "--common-step" in said
    found, said = across(tmp_path, "--common-step")
    assert {name: one["tasks"]["t1"]["mean"] for name, one in found.items()} == {"quick": 800, "slow": 400}
    assert "400 steps" in said
    assert json.loads(call("compare", tmp_path, "--filter", "t1", "--common-step", "--json").out)[0]["mean"] == 800


def test_a_run_that_has_logged_only_its_speed_is_not_ranked(tmp_path, call):
    write(tmp_path / "scored", 5)
    (tmp_path / "fresh").mkdir()
    (tmp_path / "fresh/progress.csv").write_text("time/total_timesteps,time/fps\n100,900\n200,950\n")
    found = json.loads(call("compare", tmp_path, "--json").out)
    assert [(one["group"], one["n"]) for one in found] == [("scored", 1), ("fresh", 0)]


def test_lower_is_better(tmp_path, across):
    found, _ = across(benchmark(tmp_path), "--better", "lower")
    assert list(found) == ["big", "good"]
    assert found["big"]["mean"] == pytest.approx(1 - normalised("big").mean())
    assert found["big"]["beats"]["good"] > 0.5


@pytest.mark.parametrize(
    "text",
    [
        "task,low,high\nAnt-v4,-0.5,49.5\nHalfCheetah-v4,0,10000\n",
        "\ufeffPublished scores\r\n\r\nHuman;Game;Random\r\n49,5;ant;-0,5\r\n;;\r\n10000;Half Cheetah;0",
    ],
)
def test_baselines(tmp_path, across, text):
    (tmp_path / "b.csv").write_bytes(text.encode())
    found, said = across(benchmark(tmp_path / "runs"), "--baselines", tmp_path / "b.csv")
    assert found["big"]["mean"] == pytest.approx((12.5 / 50 + 28400 / 3 / 10000) / 2)
    assert "baselines do not have them: Hopper-v4" in said


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n", "no line names the columns task,low,high"),
        ("task,low,high\nAnt-v4,1,many\n", "line 2: expected a task and two numbers"),
        ("task,low,high\nAnt-v4,1,7,127.7\n", "line 2: more cells"),
        ("task,low,high\nAnt-v4,1,1\n", "line 2: low and high of Ant-v4 are equal"),
        ("task,low,high\nAnt-v4,1,2\nAnt-v4,1,3\n", "line 3: Ant-v4 is listed twice"),
        ("task,low,high\nPong,1,2\n", "name none of the tasks"),
        (None, "No such file"),
    ],
)
def test_wrong_baselines(tmp_path, call, text, message):
    if text:
        (tmp_path / "b.csv").write_text(text)
    assert message in call("compare", benchmark(tmp_path / "runs"), "--baselines", tmp_path / "b.csv", status=2).err


def test_a_task_that_has_to_be_named(tmp_path, call, across):
    benchmark(tmp_path, {"a": {"red": [1], "blue": [2]}, "b": {"red": [2], "blue": [3]}}, "{algo}/{task}/{seed}", None)
    assert "give --task" in call("compare", tmp_path, "--across", status=2).err
    assert list(across(tmp_path, "--task", "name:2")[0]["b"]["tasks"]) == ["blue", "red"]


def test_tables_mark_the_best_and_keep_names_as_text(tmp_path, call):
    benchmark(tmp_path, {r"[\x{$a_1&%#^~}é中λ": SCORES["big"], "good": SCORES["good"]})
    assert re.search(r"Hopper-v4 +172 \[70.5, 273\] \* +113 \[75.4, 151\] ~", call("compare", tmp_path, "--across").out)
    assert (
        r"| Ant-v4 | **32** \[25.4, 38.6\] | 12 \[7.03, 17\] |"
        in call("compare", tmp_path, "--across", "--markdown").out
    )
    table = call("compare", tmp_path, "--across", "--latex").out
    assert r"Hopper-v4 & \textbf{172} {\tiny [70.5, 273]} & \underline{113} {\tiny [75.4, 151]} \\" in table
    name = r"{[}\textbackslash{}x\{\$a\_1\&\%\#\textasciicircum{}\textasciitilde{}\}\'{e}(U+4E2D)$\lambda$"
    assert name in table
    assert name in call("compare", tmp_path, "--latex").out


def test_python_has_the_same_table(tmp_path, across):
    found, _ = across(benchmark(tmp_path))
    frame = rltui.compare(rltui.load(tmp_path)).set_index("group")
    assert frame["iqm"].to_dict() == {name: one["iqm"] for name, one in found.items()}
    assert frame.loc["big", "tasks.Ant-v4.mean"] == 12
    assert frame.loc["good", "beats.big"] == found["good"]["beats"]["big"]
    scaled = rltui.compare(rltui.load(tmp_path), baselines={"Ant-v4": (0, 100)})
    assert scaled["mean"].tolist() == pytest.approx([0.32, 0.12])
    raw = rltui.compare(rltui.load(tmp_path), across=False, group_by="algo")
    assert raw[raw["rank"] == 1].set_index("task")["group"].to_dict() == {
        "Ant-v4": "algo=good",
        "HalfCheetah-v4": "algo=big",
        "Hopper-v4": "algo=good",
    }
    with pytest.raises(ValueError, match="no run has a metric loss"):
        rltui.compare(rltui.load(tmp_path), metric="loss")


def test_what_mattered_in_a_random_search(tmp_path, call):
    for at in range(12):
        config = {"lr": (at + 1) / 1000, "norm": at % 2 == 1, "norm_eps": at % 2, "label": "abcdefghijkl"[at]}
        write(tmp_path / f"trial{at}", 10 * at, **config)
    lr, norm = json.loads(call("diff", tmp_path, "--effects", "--json").out)
    assert (lr["key"], lr["spread"]) == ("lr", pytest.approx(90))
    assert lr["values"][0] == {"value": "0.001 to 0.003", "n": 3, "mean": pytest.approx(10), "diverged": 0}
    assert (norm["key"], norm["alongside"]) == ("norm", ["norm_eps"])
    assert [(one["value"], one["n"], round(one["mean"])) for one in norm["values"]] == [
        ("false", 6, 50),
        ("true", 6, 60),
    ]
    assert "what mattered" in call("diff", tmp_path).out


def test_what_mattered_is_judged_within_each_task(tmp_path, call):
    benchmark(tmp_path, config=lambda algo, task: {"obs": len(task)})
    (algo,) = json.loads(call("diff", tmp_path, "--effects", "--json").out)
    assert {one["value"]: one["mean"] for one in algo["values"]} == pytest.approx(
        {name: normalised(name).mean() for name in SCORES}
    )
