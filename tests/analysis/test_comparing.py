import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rltui.analysis.compare.differences import columns, differences
from rltui.analysis.compare.groups import curve, group
from rltui.analysis.compare.names import labels, stem
from rltui.analysis.compare.ranking import rank
from rltui.analysis.compare.statistics import centre, interval
from rltui.analysis.metrics import Scores, scores
from rltui.analysis.shortening import short_names
from tests.charts.making import NAN, growing, run, series


def grouping(runs, by=()):
    return {one.name: [member.name for member in one.runs] for one in group(runs, by)}


def sweep(**finals):
    return group([run(f"{name}_seed{i}", [0, v]) for name, values in finals.items() for i, v in enumerate(values)])


def finished(_):
    return "finished"


def test_scores():
    values = np.random.default_rng(0).normal(size=10_001)
    frame = pd.Series(values)
    assert scores(run("a", values)) == Scores(
        values[-1], values.max(), pytest.approx(frame[frame.index >= 9000].mean())
    )
    assert scores(run("a", [3, 1, 2], lower_is_better=True)).best == 1
    assert scores(run("a"), "other") is None
    assert np.isnan(scores(run("a", [1, 2, NAN])).final)


def test_final_follows_a_restart_and_appends():
    whole = series([9] * 101 + [1] * 6, [*range(101), *range(50, 56)])
    one = run("a")
    finals = []
    for one.metrics["reward"] in growing(whole, [101]):
        finals.append(scores(one).final)
    assert finals == [pytest.approx(9), pytest.approx(1)]


@pytest.mark.parametrize("count", [2, 3, 4, 5, 10, 23, 500])
@pytest.mark.parametrize(("statistic", "cut"), [("mean", 0), ("iqm", 0.25)])
def test_statistics_agree_with_scipy(count, statistic, cut):
    values = np.random.default_rng(count).normal(size=count)
    assert centre(values, statistic) == pytest.approx(stats.trim_mean(values, cut))
    dropped = int(count * cut)
    kept = count - 2 * dropped
    ordered = np.sort(values)
    pulled_in = np.clip(values, ordered[dropped], ordered[-1 - dropped])
    error = stats.sem(pulled_in) * np.sqrt(count * (count - 1) / (kept * (kept - 1)))
    reference = stats.t.interval(0.95, kept - 1, stats.trim_mean(values, cut), error)
    assert interval(values, statistic) == pytest.approx(reference, rel=1e-5)
    assert interval(values[::-1], statistic).tolist() == interval(values, statistic).tolist()


@pytest.mark.parametrize("count", [2, 3, 5, 10])
@pytest.mark.parametrize("statistic", ["mean", "iqm"])
def test_an_interval_holds_the_truth_as_often_as_it_says(count, statistic):
    low, high = interval(np.random.default_rng(0).normal(size=(count, 20_000)), statistic)
    assert np.mean((low <= 0) & (high >= 0)) == pytest.approx(0.95, abs=0.006 if statistic == "mean" else 0.02)


def test_an_interval_of_extreme_scores_is_finite():
    assert np.isfinite(interval(np.array([-1e308, 1e308]), "mean")).all()
    assert interval(np.zeros(3), "mean").tolist() == [0, 0]


@pytest.mark.parametrize(
    ("key", "values", "noise"),
    [
        ("lr", [1e-3, 1e-4], None),
        ("cuda", [True, 1], None),
        ("General Configs/seed", [1, 2], "seed"),
        ("envSeed", [1, 2], "seed"),
        ("num_seed_steps", [1, 2], None),
        ("log_dir", ["a", "b"], "path"),
        ("where", ["/x/0/final", "/x/1/final"], "path"),  # named after the runs
        ("where", ["/x/a", "/x/b"], None),
        ("reward_model_path", ["/x/0", "/x/1"], None),
        ("reward_model/path", ["/rm/2024-01-02", "/rm/2024-01-03"], None),
        ("model_path", ["Qwen/small", "Qwen/large"], None),
        ("save_model_path", ["a", "b"], "path"),
        ("pretrained_path", ["/bc/seed0.pt", "/bc/seed1.pt"], "path"),
        ("dataset_path", ["/x/expert", "/x/medium"], None),
        ("env_id", ["ALE/Pong-v5", "ALE/Pong-v4"], None),
        ("launched", ["2024-01-02 10:11:12", "2024-01-03 09:00:00"], "time"),
        ("began", [1700000001.5, 1700000900.25], "time"),
        ("total_steps", [1_500_000_000, 1_800_000_000], None),
        ("schedule", ["<function f at 0x7f01aa10>", "<function f at 0x7f99bb20>"], "identity"),
        ("hooks", [["<A at 0x7f01aa10>"], ["<A at 0x7f99bb20>"]], "identity"),
        ("exp_name", ["ppo_s1", "ppo_s2"], "identity"),
        ("exp_name", ["ppo", "dqn"], None),
        ("device", ["cuda:0", "cuda:1"], "identity"),
    ],
)
def test_noise(key, values, noise):
    (found,) = differences([run(str(i), config={key: value}) for i, value in enumerate(values)])
    assert found.noise == noise


def test_what_counts_as_a_difference():
    runs = [
        run("a", config={"seed": 1, "x": 1, "y": NAN, "lr": 1, "extra": None}),
        run("b", config={"seed": 2, "x": 1.0, "y": float("nan"), "lr": 2}),
        run("no config"),
    ]
    found = {one.key: one.values for one in differences(runs)}
    assert found == {"lr": {"a": 1, "b": 2}, "extra": {"a": None}, "seed": {"a": 1, "b": 2}}
    assert columns(runs) == ["lr", "seed"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ppo_lr0.001_seed2", "ppo_lr0.001"),
        ("ppo/seed=2/lr3e-4", "ppo/lr3e-4"),
        ("ppo_seed1_batch_64", "ppo_batch_64"),
        ("lr_1e-3/PPO_2", "lr_1e-3/PPO"),
        ("ppo_s10.log", "ppo"),
        ("sac-run3", "sac"),
        ("CartPole-v1__ppo__1__1700000000", "CartPole-v1_ppo"),
        ("2024-01-02_10-11-12_td3/0", "td3"),
        ("lr_1e-3", "lr_1e-3"),
        ("ppo_batch_64", "ppo_batch_64"),
        ("gamma_0_99", "gamma_0_99"),
        ("td3", "td3"),
    ],
)
def test_stems(name, expected):
    assert stem(name) == expected


def test_labels_name_what_differs_once():
    runs = [
        run(f"x/{i}", config={"A/lr": lr, "A/twice_lr": 2 * lr, "seed": seed, "log_dir": f"/{i}"})
        for i, (lr, seed) in enumerate([(0.1, 1), (0.1, 2), (0.2, 1)])
    ]
    assert labels(runs) == ["lr=0.1 seed=1", "lr=0.1 seed=2", "lr=0.2 seed=1"]
    assert labels([run("runs/ppo/a"), run("runs/sac/a\x1b")]) == ["ppo/a", "sac/a\\x1b"]


def shorten(names, width):
    return list(short_names(tuple(names), width).values())


def test_long_names_lose_shared_parts_first():
    names = [f"experiments/halfcheetah_ppo_lr{lr}_seed{seed}_final" for lr in ("3e-4", "1e-3") for seed in (1, 2)]
    assert shorten(names, 99) == names
    assert shorten(names, 20)[0] == "…lr3e-4_seed1_final"
    assert len(set(shorten(names, 15))) == 4
    assert all(len(name) <= width for width in range(30) for name in shorten([*names, ""], width))


def test_groups_by_config_ignore_per_run_values():
    runs = [
        run(name, config={"lr": lr, "seed": seed, "out_dir": name, "fn": f"<f at 0x7f00000{seed}>"})
        for name, lr, seed in (("calm-sun", 0.1, 1), ("red-fog", 0.1, 2), ("old-owl", 0.2, 1))
    ]
    assert grouping(runs)["lr=0.1"] == ["calm-sun", "red-fog"]
    assert grouping(runs, ["seed"]) == {"seed=1": ["calm-sun", "old-owl"], "seed=2": ["red-fog"]}
    with pytest.raises(ValueError, match="gamma"):
        group(runs, ["gamma"])


@pytest.mark.parametrize("config", [None, {"env_id": "CartPole-v1"}])
def test_names_group_where_the_config_says_too_little(config):
    runs = [run(name, config=config) for name in ("ppo_s1", "ppo_s2", "a2c_s1", "a2c_s2", "dqn")]
    assert grouping(runs) == {"ppo": ["ppo_s1", "ppo_s2"], "a2c": ["a2c_s1", "a2c_s2"], "dqn": ["dqn"]}


def test_a_curve_interpolates_and_never_extends_a_run():
    found = curve([series([0, 4], [0, 4]), series([10, 10, 10], [1, 2, 6])])
    assert found.centre.step.tolist() == [0, 1, 2, 4, 6]
    assert found.centre.value.tolist() == [0, 5.5, 6, 7, 10]
    half = stats.t.ppf(0.975, 1) * np.array([NAN, 4.5, 4, 3, NAN])
    np.testing.assert_allclose(found.low.value, found.centre.value - half, rtol=1e-5)
    np.testing.assert_allclose(found.high.value, found.centre.value + half, rtol=1e-5)


def test_a_curve_of_long_runs_averages_their_noise():
    members = [series(level + np.random.default_rng(level).normal(size=100_000)) for level in (0, 1, 2, 50)]
    assert curve(members, "iqm").centre.value == pytest.approx(1.5, abs=0.2)
    assert curve(members, "mean").centre.value == pytest.approx(13.25, abs=0.2)


def test_ranking_says_what_overlaps():
    groups = sweep(low=[1, 2, 3], best=[10, 11, 12], close=[9, 10, 11])
    (ranking,) = rank(groups, finished)
    rows = [(one.group.name, one.n, one.mean, one.rank, one.notes) for one in ranking.standings]
    assert rows == [("best", 3, 11, 1, ()), ("close", 3, 10, 2, ("overlaps #1",)), ("low", 3, 2, 3, ())]
    assert "overlap" in ranking.notes[0]
    assert rank(groups, finished, lower=True)[0].standings[0].group.name == "low"


def test_ranking_says_what_is_unfinished_or_lost():
    states = {"a_seed0": "crashed", "a_seed1": "running"}
    first, last = rank(sweep(b=[NAN], a=[NAN, -5]), lambda one: states.get(one.name, "finished"))[0].standings
    assert (first.n, first.mean, first.low) == (1, -5, None)
    assert first.notes == ("1 diverged", "1 ended in NaN or infinity, left out", "1 crashed", "1 unfinished")
    assert (last.n, last.mean) == (0, None)


def test_a_headline_that_should_fall_ranks_lowest_first():
    runs = [run(name, [value], lower_is_better=True) for name, value in (("a", 2), ("b", 1))]
    assert [one.group.name for one in rank(group(runs), finished)[0].standings] == ["b", "a"]
