"""The verdict, the ways in which RL goes wrong, and a run beside its seeds."""

from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest

from rltui.analysis.compare.groups import group
from rltui.analysis.compare.ranking import rank
from rltui.analysis.compare.seeds import Seeds
from rltui.analysis.query import parse
from rltui.analysis.report import assess
from rltui.model import End
from tests.analysis.made_up import NOW, logged, series, track

X = np.arange(300) / 300
STEP = np.arange(1, 301) * 1000
RISE = 0.2 + 0.6 * X
SHAPES = {
    "improving": X,
    "plateaued": np.minimum(X / 0.3, 1),
    "flat": 0 * X,
    "collapsed": np.where(X < 0.7, np.minimum(X / 0.3, 1), 0.1),
}


def noise(size=0.03, seed=0):
    return np.random.default_rng(seed).normal(0, size, len(X))


def state(values, **fields):
    return assess(logged({"reward": values}, **fields), NOW).learning.state


def warnings(metrics, **fields):
    return {f.kind: f for f in assess(logged(metrics, **fields), NOW).findings if f.severity == "warning"}


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (500, -1e4), (1e-6, 0)])
def test_the_verdict_does_not_depend_on_scale_offset_or_direction(name, scale, offset):
    values = (SHAPES[name] + noise()) * scale + offset
    assert state(values) == state(-values, lower_is_better=True) == name


@pytest.mark.parametrize("seed", range(5))
def test_a_growing_run_goes_through_each_verdict_once(seed):
    values = SHAPES["collapsed"] + noise(0.05, seed)
    seen = [name for name, _ in groupby(state(values[:length]) for length in range(50, 301))]
    assert seen == ["improving", "plateaued", "collapsed"]


@pytest.mark.parametrize("points", [8, 10, 14, 20])
@pytest.mark.parametrize("name", ["improving", "plateaued"])
def test_a_young_run_is_level_only_if_its_rise_has_bent(name, points):
    every = len(X) // points
    curves = ((SHAPES[name] + noise(0.03, seed))[::every][:points] for seed in range(10))
    assert {state(values) for values in curves} == {name}


def test_what_cannot_be_told_is_unknown():
    assert state([1, 2, 3]) == state(noise()[:12]) == "unknown"
    assert state(500 + noise(), step=STEP + 5e6) == "unknown"  # the tail of a log
    assert state(np.where(X < 0.5, X, np.nan)) == "unknown"
    assert assess(logged({"value_loss": X}), NOW).learning.state == "unknown"


def test_a_rise_within_the_first_hundredth_counts():
    assert (
        state(np.minimum(np.arange(20_000) / 150, 1) + np.random.default_rng(0).normal(0, 0.05, 20_000)) == "plateaued"
    )


def test_a_policy_that_was_good_from_the_start_can_collapse():
    assert warnings({"reward": np.where(X < 0.6, 0.7, 0.05) + noise()})["collapse"].step == 181_000


@pytest.mark.parametrize(
    ("earlier", "latest", "verdict"), [(0.1, 0.07, "plateaued"), (0.03, 0.07, "collapsed"), (0.3, 0.2, "collapsed")]
)
def test_a_brief_fall_is_no_collapse_after_a_longer_one_that_passed(earlier, latest, verdict):
    low = ((X > 0.35) & (0.35 + earlier > X)) | (1 - latest < X)
    assert state(np.where(low, 0.1, SHAPES["plateaued"]) + noise()) == verdict


def test_a_few_lucky_episodes_are_no_collapse():
    assert state(np.isin(np.arange(300), [40, 41, 42])) == "flat"


@pytest.mark.parametrize(("total", "kinds"), [(None, set()), (3e6, set()), (4e5, {"plateau"})])
def test_flat_is_a_warning_only_late_in_the_budget(total, kinds):
    assert set(warnings({"reward": 20 + noise(3)}, track=track(STEP, X), total=total)) == kinds


ABRUPT = np.where(X < 0.6, 1 - X / 2, 0.01)


@pytest.mark.parametrize(
    "entropy",
    [
        {"actor/entropy": ABRUPT},
        {"actor/entropy_loss": ABRUPT},
        {"train/entropy_loss": -ABRUPT},
        {"losses/entropy": np.where(X < 0.6, 5, -9)},
        {"info/learner/default_policy/learner_stats/entropy": ABRUPT},
        {"Policy/mean_noise_std": ABRUPT},
        {"Mean entropy loss": ABRUPT},
    ],
    ids=lambda metrics: next(iter(metrics)),
)
def test_an_abrupt_loss_of_entropy(entropy):
    found = warnings({"reward": RISE + noise()} | entropy)["entropy_collapse"]
    assert found.step == 181_000
    assert "entropy bonus" in found.advice


def test_entropy_that_was_gone_at_once():
    for entropy in (np.r_[-0.6, np.zeros(299)], np.full(300, -1e-7)):
        assert set(warnings({"reward": 9 + noise(), "train/entropy_loss": entropy})) == {"entropy_collapse"}


@pytest.mark.parametrize("name", ["actor/kl_loss", "train/approx_kl", "losses/approx_kl", "objective/kl", "kl"])
def test_kl_that_leaves_its_course(name):
    kl = (0.005 + 0.01 * X + 5 * np.maximum(X - 0.6, 0)) * np.exp(noise(0.2))
    assert 178_000 <= warnings({"reward": RISE + noise(), name: kl})["kl_runaway"].step <= 186_000


def test_the_held_out_score_falls_alone():
    held_out = np.where(X < 0.6, RISE, 0.56 - (X - 0.6)) + noise(0.01)
    run = logged({"reward": RISE + noise()})
    run = replace(run, metrics=run.metrics | {"eval/mean_reward": series(held_out[::10], STEP[::10])})
    assert [(f.kind, f.metric) for f in assess(run, NOW).findings] == [("eval_drop", "eval/mean_reward")]
    assert rank(group([run]), lambda run: "finished")[0].standings[0].notes == ("warning: eval_drop",)
    assert set(warnings({"reward": held_out, "eval/mean_reward": held_out})) == {"collapse"}


@pytest.mark.parametrize("name", ["response_length/clip_ratio", "train/completions/clipped_ratio"])
def test_more_and_more_responses_are_cut(name):
    assert set(warnings({"reward": RISE + noise(), name: np.maximum(X - 0.5, 0.01)})) == {"truncation"}


def test_groups_with_equal_rewards():
    equal = np.where(X < 0.8, 0.3, 0.97)
    assert warnings({"reward": 0.3 + noise(), "frac_reward_zero_std": equal})["no_signal"].step == 241_000
    assert "no_signal" in warnings({"reward": 0 * X, "reward_std": 0 * X, "completion_length": 200 + X})
    formatted = {"reward": SHAPES["plateaued"], "rewards/accuracy_reward/mean": 0 * X}
    assert "no_signal" in warnings(formatted | {"frac_reward_zero_std": equal})


@pytest.mark.parametrize(
    "metrics",
    [
        pytest.param({"entropy": np.exp(-12 * X)}, id="entropy falls gradually"),
        pytest.param({"reward": 20 + noise(), "entropy": 3 - 5 * X}, id="a continuous entropy passes zero"),
        pytest.param({"reward": 500 * SHAPES["plateaued"], "entropy": ABRUPT}, id="solved before entropy fell"),
        pytest.param({"reward": 0.1 + 0.6 * (X > 0.6) + noise(), "entropy": ABRUPT}, id="it fell as it found the way"),
        pytest.param({"entropy_coeff": ABRUPT, "cross_entropy": ABRUPT}, id="not a policy's entropy"),
        pytest.param({"reward": 20 + noise(), "entropy": 0 * X}, id="entropy is not computed"),
        pytest.param({"actor/kl_loss": 3 * X**2}, id="KL grows steadily"),
        pytest.param({"approx_kl": np.where(X < 0.5, 1e-5, 0.02)}, id="KL reaches its target"),
        pytest.param({"approx_kl": np.where(abs(X - 0.5) < 0.05, 2, 0.02)}, id="KL comes back"),
        pytest.param({"eval/reward": np.where(X < 0.995, RISE, 0)}, id="one bad evaluation"),
        pytest.param({"eval/reward_std": 1 - X, "eval/reward": 0.5 + noise(0.2)}, id="a noisy evaluation"),
        pytest.param({"response_length/clip_ratio": 0.5 + noise(), "prompt_length/clip_ratio": X}, id="always cut"),
        pytest.param({"reward": SHAPES["plateaued"], "frac_reward_zero_std": SHAPES["plateaued"]}, id="all solved"),
        pytest.param({"reward_std": 0 * X}, id="a deterministic task"),
        pytest.param({"losses/bounds_loss": np.where(X < 0.5, 1e-7 * X, 0.4)}, id="a loss leaves zero"),
    ],
)
def test_what_is_healthy(metrics):
    assert warnings({"reward": RISE + noise()} | metrics) == {}


def test_a_loss_that_began_at_zero_can_still_explode():
    assert set(warnings({"reward": RISE, "loss": np.where(X < 0.5, 0.01 * X, 1e6)})) == {"explosion"}


def seeds(*curves):
    runs = (logged({"reward": values}, end=End("finished") if len(values) == 300 else None) for values in curves)
    return Seeds().compare([assess(replace(run, name=f"ppo/seed{n}"), NOW) for n, run in enumerate(runs)])


def test_a_seed_far_behind_the_others_at_the_same_step():
    good = [100 * (SHAPES["plateaued"] + noise(seed=seed)) for seed in range(4)]
    *others, young, slow = seeds(*good[:3], good[3][:40], 100 * (X / 5 + noise())[:150])
    (note,) = [f for f in slow.findings if f.kind == "lagging"]
    assert (note.severity, note.step) == ("note", 150_000)
    assert "3 other seeds" in note.message
    assert note.message.endswith(young.seeds_ended)
    assert young.seeds_ended.startswith("3 finished seeds ended at ")
    assert not [f for report in (*others, young) for f in report.findings if f.kind == "lagging"]


def test_one_other_seed_is_no_measure():
    assert not [f for report in seeds(X, noise()) for f in report.findings if f.kind == "lagging"]


def test_the_verdict_is_a_filter_key():
    runs = {name: logged({"reward": values + noise()}) for name, values in SHAPES.items()}
    query = parse("learning=flat,coll")
    assert [name for name, run in runs.items() if query.matches(run, "running")] == ["flat", "collapsed"]
