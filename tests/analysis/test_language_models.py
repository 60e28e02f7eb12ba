"""The warnings on runs that start from a trained model, and under each framework's own names."""

from dataclasses import replace

import numpy as np
import pytest

from rltui.analysis.report import assess
from rltui.model.run import RunPiece
from tests.analysis.made_up import NOW, logged, series
from tests.analysis.test_learning import ABRUPT, RISE, STEP, X, noise, warnings

SCORE = "critic/score/mean"
FALLS = {
    "at the first update": np.r_[0.42, np.zeros(299)],
    "within a few steps": 0.42 * np.exp(-((X / 0.02) ** 2)) + noise(0.002),
    "in a slide": 0.5 - 0.35 * np.minimum(X / 0.5, 1) + noise(),
    "and half-way back": np.where(X < 0.05, 0.6, 0.2 * X) + noise(0.01),
}
SLIDE = FALLS["in a slide"]
HELD_OUT_FALLS = np.where(X < 0.6, RISE, 0.56 - (X - 0.6)) + noise(0.01)
STEADY_KL = 0.002 + 0.3 * np.maximum(X - 0.25, 0) * np.exp(noise(0.05))
LATE_GAIN = 0.03 + 0.6 * np.maximum(X - 0.25, 0) + noise(0.01)


@pytest.mark.parametrize("name", FALLS)
def test_a_language_model_that_falls_below_its_start_has_collapsed(name):
    report = assess(logged({SCORE: FALLS[name]}), NOW)
    assert report.learning.state == "collapsed"
    assert report.findings[0].kind == "collapse"
    assert report.findings[0].step <= 90_000


@pytest.mark.parametrize(
    ("config", "verdict"),
    [
        ({}, "flat"),
        ({"resume": True, "load_run": ".*"}, "collapsed"),
        ({"resume": False, "load_run": "Jan05_walk", "load_checkpoint": "model_.*.pt"}, "flat"),
        ({"resume": False, "initialize_from": "walker"}, "collapsed"),
        ({"args/trained_agent": "logs/ppo/best_model.zip"}, "collapsed"),
        ({"args/trained_agent": "", "load_path": None, "resume": "allow"}, "flat"),
        ({"load_model_path": "runs/a/actor.pt"}, "collapsed"),
        ({"init_weights": "orthogonal", "checkpoint_dir": "out", "encoder/pretrained_path": "r18.pt"}, "flat"),
    ],
    ids=str,
)
def test_any_other_run_collapses_only_from_a_loaded_checkpoint(config, verdict):
    assert assess(logged({"reward": SLIDE}, config=config), NOW).learning.state == verdict


def test_a_checkpoint_that_only_a_later_launch_loaded_is_no_trained_start():
    pieces = (RunPiece(logged({"reward": SLIDE[:150]}), ""),)
    assert assess(logged({"reward": SLIDE}, config={"resume": True}, pieces=pieces), NOW).learning.state == "flat"


def test_a_config_that_is_read_late_changes_the_verdict():
    run = logged({"reward": SLIDE})
    states = [assess(one, NOW).learning.state for one in (run, replace(run, config={"resume": True}))]
    assert states == ["flat", "collapsed"]


@pytest.mark.parametrize(
    "metrics",
    [
        pytest.param({SCORE: 0.5 + noise(0.2)}, id="noise"),
        pytest.param({SCORE: 0.9 - 0.05 * X + noise(0.003)}, id="a slight drift"),
        pytest.param({SCORE: np.where(abs(X - 0.2) < 0.1, 0.1, 0.5) + noise()}, id="a dip that passed"),
        pytest.param({SCORE: np.minimum(X / 0.02, 1) - 0.18 * X + noise(0.01)}, id="it keeps most of a quick gain"),
        pytest.param({SCORE: np.isin(np.arange(300), [0, 120])}, id="a lucky first batch"),
        pytest.param({"loss": 0.04 * X + noise(0.001), "completion_length": 200 + X}, id="a loss follows its KL"),
        pytest.param({SCORE: RISE, "response_length/mean": 8000 * np.exp(-3 * X)}, id="a length penalty works"),
        pytest.param({SCORE: RISE, "response_length/mean": 4 + noise(), "response_length/min": ABRUPT}, id="short"),
        pytest.param({SCORE: LATE_GAIN, "critic/kl": STEADY_KL}, id="KL rises with the score"),
    ],
)
def test_what_is_healthy(metrics):
    assert warnings(metrics) == {}


@pytest.mark.parametrize(
    "name",
    ["response_length/mean", "train/completions/mean_length", "completion_length", "rollout/response_len/mean"],
)
def test_responses_that_shrink_to_almost_nothing(name):
    found = warnings({"reward": RISE + noise(), name: np.where(X < 0.6, 900, 5) + noise(1)})
    assert [(f.kind, f.metric, f.step) for f in found.values()] == [("length_collapse", name, 181_000)]


def kinds_with_evaluations(metrics, name, values, every):
    run = logged(metrics)
    run = replace(run, metrics=run.metrics | {name: series(values[::every], STEP[::every])})
    return {f.kind for f in assess(run, NOW).findings if f.severity == "warning"}


def test_a_kl_that_rises_with_the_score_is_a_runaway_only_while_the_held_out_score_falls():
    metrics, name = {SCORE: LATE_GAIN, "critic/kl": STEADY_KL}, "val/test_score/sums"
    assert kinds_with_evaluations(metrics, name, LATE_GAIN, 100) == set()
    assert kinds_with_evaluations(metrics, name, 0.5 - 0.4 * X, 60) == {"kl_runaway"}


@pytest.mark.parametrize(
    "metrics",
    [
        pytest.param({SCORE: 0.3 + noise(), "critic/kl": STEADY_KL}, id="with no gain"),
        pytest.param({SCORE: LATE_GAIN, "critic/kl": STEADY_KL + 30 * np.maximum(X - 0.8, 0)}, id="it takes off late"),
    ],
)
def test_a_kl_that_is_out_of_step_with_the_score(metrics):
    assert set(warnings(metrics)) == {"kl_runaway"}


@pytest.mark.parametrize(
    ("rising", "falling", "warned"),
    [
        (f"{SCORE} val-core/math/acc/mean@8", "val-core/aime/acc/mean@8", True),
        (f"{SCORE} val-core/aime/acc/mean@8", "val-core/aime/acc/maj@8/mean", False),
        (f"{SCORE} val-core/aime/acc/mean@8", "val-aux/aime/format/mean@8", False),
        (f"{SCORE} val-aux/aime/reward/mean@8", "val-aux/aime/reward/maj@8/mean", False),
        ("reward eval/reward", "eval/reward/torques", False),
        ("reward eval/episode_reward", "eval/episode_reward_ctrl", False),
        ("reward format_reward", "eval/format_reward", False),
        ("reward eval/math_accuracy", "eval/aime_accuracy", True),
        ("reward eval/reward", "test/reward", True),
        ("rewards/margins eval_rewards/accuracies", "eval_rewards/rejected", False),
        ("rollout/raw_reward eval/math", "eval/aime", True),
        ("rollout/raw_reward eval/aime", "eval/aime-truncated_ratio", False),
        ("reward policy_loss actor_lr return", "eval/eval_math_pass1", True),
    ],
)
def test_one_mean_score_for_each_data_set_is_judged(rising, falling, warned):
    metrics = dict.fromkeys(rising.split(), RISE + noise())
    assert kinds_with_evaluations(metrics, falling, HELD_OUT_FALLS, 10) == ({"eval_drop"} if warned else set())


def test_a_collapse_is_no_evaluation_drop_as_well():
    metrics = {SCORE: FALLS["within a few steps"]}
    assert kinds_with_evaluations(metrics, "val/test_score/sums", HELD_OUT_FALLS, 10) == {"collapse"}


OPENRLHF = "reward policy_loss actor_lr return response_length"


@pytest.mark.parametrize(
    ("others", "name", "values", "kind"),
    [
        (OPENRLHF, "train/rollout/truncated_rate", np.maximum(X - 0.5, 0.01), "truncation"),
        (OPENRLHF, "train/truncated", np.maximum(X - 0.5, 0.01), "truncation"),
        (OPENRLHF, "train/group_reward_std", 0.3 * (X < 0.5), "no_signal"),
        ("reward/overall response_length/mean", "actor/kl_penalty", np.where(X < 0.7, 0.005, 2), "kl_runaway"),
        ("Train/mean_reward Loss/surrogate", "Policy/mean_std", ABRUPT, "entropy_collapse"),
        ("Train/mean_reward Loss/surrogate", "Loss/entropy", -ABRUPT, "entropy_collapse"),
        ("Reward/Total_reward_(mean)", "Policy / Standard deviation", ABRUPT, "entropy_collapse"),
        ("eval/episode_reward eval/avg_episode_length", "training/policy_dist_mean_std", ABRUPT, "entropy_collapse"),
        ("test/returns_stat/mean", "update/ent_loss/mean", ABRUPT, "entropy_collapse"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_frameworks_own_name_feeds_its_warning(others, name, values, kind):
    found = warnings(dict.fromkeys(others.split(), RISE + noise()) | {name: values})
    assert [(f.kind, f.metric) for f in found.values()] == [(kind, name)]
