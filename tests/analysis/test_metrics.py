import math

import numpy as np
import pytest

from rltui.analysis.metrics import Summary, panels, summary, trend
from rltui.present.glossary import explain
from tests.analysis.made_up import logged, series


def moving(*names):
    return logged({name: [1, 2, 3] for name in names})


@pytest.mark.parametrize(
    "family",
    [
        ("Loss/Mean", "Loss/Stdev", "Loss/Min", "Loss/Max"),
        ("ReturnAverage", "ReturnStd", "ReturnMin", "ReturnMax", "ReturnMedian"),
        ("Return/Average", "Return/Std", "Return/Min", "Return/Max"),
        ("Evaluation/AverageReturn", "Evaluation/StdReturn", "Evaluation/MinReturn", "Evaluation/MaxReturn"),
        ("AverageQ1Vals", "StdQ1Vals", "MinQ1Vals", "MaxQ1Vals"),
        ("eval/Average Returns", "eval/Returns Std", "eval/Returns Min", "eval/Returns Max", "eval/Returns Mean"),
        ("Policy log std Mean", "Policy log std Std", "Policy log std Min", "Policy log std Max"),
        ("episode_reward_mean", None, "episode_reward_min", "episode_reward_max"),
        ("critic/score/mean", None, "critic/score/min", "critic/score/max"),
        ("Mean Reward", "Std of Reward", None, None),
        ("reward", "reward_std", None, None),
    ],
)
def test_a_family_is_one_panel(family):
    names = list(filter(None, family))
    (panel,) = panels(moving(*names))
    assert (panel.metric, panel.std, panel.low, panel.high) == family[:4]
    assert sorted(panel.members) == sorted(names)


def test_every_metric_is_in_exactly_one_panel_and_the_headline_leads():
    names = ["r_max", "r_mean", "r_min", "r", "train/std", "mean", "q_min", "q_max", "Q_max", "/", "奖励"]
    found = panels(moving(*names))
    assert found[0].metric == "r_max"
    assert sorted(name for panel in found for name in panel.members) == sorted(names)


def test_signals_come_before_bookkeeping():
    order = ["rollout/ep_rew_mean", "eval/mean_reward", "rollout/ep_len_mean", "train/value_loss", "train/approx_kl"]
    order += ["train/entropy_loss", "custom", "train/learning_rate", "time/fps", "time/iterations", "train/n_updates"]
    run = logged({name: [1, 2, 3] for name in [order[0], *reversed(order)]} | {"a_constant": [1, 1, 1]})
    assert [panel.metric for panel in panels(run)] == [*order, "a_constant"]


def test_the_order_holds_while_the_first_points_arrive():
    curves = {"reward": [0] * 8, "value_loss": [1, 1, 1, 2, 3, 2, 1, 0], "fps": range(8), "seed": [1] * 8}
    for size in range(2, 9):
        run = logged({name: list(values)[:size] for name, values in curves.items()})
        assert [panel.metric for panel in panels(run)] == list(curves)


@pytest.mark.parametrize("repeat", [1, 1000])
def test_the_range_is_of_finite_values(repeat):
    values = np.repeat([-np.inf, 3, np.nan, -2, np.inf], repeat)
    assert summary(series(values)) == Summary(5 * repeat, -np.inf, np.inf, -2, 3, 1000, 5000 * repeat)
    assert math.isnan(summary(series([np.nan] * repeat)).max)


@pytest.mark.parametrize(
    ("values", "direction"),
    [
        (range(100), 1),
        ([5, 4], -1),
        ([7], 0),
        ([*range(50), *[50] * 50], 0),
        ([1, 2, 3, np.nan], 0),
        (np.random.default_rng(0).normal(size=300), 0),
    ],
)
def test_trend(values, direction):
    assert trend(series(values)) == direction


@pytest.mark.parametrize(
    ("metric", "words"),
    [
        ("train/approx_kl", "moved the policy"),
        ("losses/explained_variance", "1 is perfect"),
        ("ReturnAverage", "clipped"),
        ("GameScoreAverage", "real score"),
        ("MaxEpRet", "Highest"),
        ("eval/mean_reward", "evaluation"),
        ("Train/mean_reward", "recent episodes"),
        ("critic/score/mean", "reward function"),
        ("info/learner/default_policy/learner_stats/vf_loss", "value estimates"),
        ("Episode_Reward/feet_air_time", "term of the reward"),
        ("response_length/clip_ratio", "cut off"),
    ],
)
def test_well_known_metrics_are_explained(metric, words):
    assert words in explain(metric)


@pytest.mark.parametrize("metric", ["my_own_thing", "", "/", "max", "discriminator_loss"])
def test_other_metrics_are_not(metric):
    assert explain(metric) is None
