import warnings
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.findings import EVENTS, FALSE_ALARMS, FOUND, rate
from rltui.analysis.metrics import panels, summary, trend
from rltui.analysis.report import assess
from rltui.analysis.status.progress import throughput
from rltui.model import Column, End, Phase, Run
from tests.analysis.made_up import NOW, logged, paced, series, track
from tests.making import changed

X = np.arange(200) / 200
NAN = np.nan


def noise(seed, size=0.02):
    return np.random.default_rng(seed).normal(0, size, len(X))


LEARNING = X + noise(0)


def found(run, *kinds):
    return [finding for finding in assess(run, NOW).findings if not kinds or finding.kind in kinds]


def brief(run, *kinds):
    return [(finding.kind, finding.metric, finding.step) for finding in found(run, *kinds)]


@pytest.mark.parametrize("event", EVENTS)
def test_planted_events_are_found(event):
    assert rate(event, 120, seed=1) >= FOUND


def test_healthy_runs_get_no_warning():
    assert rate(None, 200, seed=1) <= FALSE_ALARMS


def test_a_jump_names_what_moved_with_it():
    after = X >= 0.6
    metrics = {"reward": LEARNING + after, "value_loss": 3 + 2 * after + noise(1), "entropy": 1 - X + noise(2)}
    (jump,) = found(logged(metrics | {"fps": 100 + 50 * after, "approx_kl": noise(3)}))
    assert (jump.kind, jump.severity, jump.step, jump.related) == ("jump", "note", 121_000, ("value_loss",))
    assert jump.message.endswith("at step 121k; moved with it: value_loss")


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-6, 0), (1, -1e4), (1e300, 0)])
def test_a_collapse_does_not_depend_on_scale_or_offset(scale, offset):
    reward = (np.where(X < 0.7, X, 0.05) + noise(0)) * scale + offset
    assert brief(logged({"reward": reward})) == [("collapse", "reward", 141_000)]


def test_which_way_is_down_depends_on_the_headline():
    curve = {"error": np.where(X < 0.7, 1 - X, 1.0) + noise(0)}
    assert brief(logged(curve, lower_is_better=True)) == [("collapse", "error", 141_000)]
    assert brief(logged(curve), "collapse") == []


def test_a_fall_that_was_made_good_is_no_collapse():
    assert brief(logged({"reward": np.where((X > 0.4) & (X < 0.6), 0, X) + noise(0)}), "collapse") == []


def test_penalties_that_add_up_as_the_first_episodes_lengthen_are_no_collapse():
    assert found(logged({"reward": -np.maximum(0, np.arange(36) - 6) * 10 + noise(0, 3)[:36]})) == []


def test_a_launch_from_scratch_is_no_collapse():
    step = np.r_[1:161, 1:41] * 1000
    assert brief(logged({"reward": step / 1000 + noise(0)}, step), "collapse", "jump") == []


def test_a_last_digit_is_no_jump():
    assert brief(logged({"reward": np.where(X < 0.7, -1230, -1240)}), "collapse", "jump") == []


def test_a_plateau_and_a_constant():
    (plateau,) = found(logged({"reward": np.minimum(X, 0.3) / 0.3 + noise(0)}))
    assert plateau.kind == "plateau"
    assert 50_000 < plateau.step < 66_000
    (constant,) = found(logged({"reward": [-253.9] * 10, "length": [200] * 10}))
    assert (constant.kind, constant.message) == ("constant", "reward is -254 at all 10 points")


def test_a_spike_in_a_long_run_is_placed_on_its_point():
    kl = np.random.default_rng(0).uniform(0.004, 0.02, 50_000)
    kl[33_333] = 0.19
    run = logged({"reward": np.arange(50_000), "train/approx_kl": kl})
    assert brief(run) == [("spike", "train/approx_kl", 33_334_000)]
    assert "spiked to 0.19" in found(run)[0].message


def test_losses_that_explode_together_are_one_finding():
    growth = 10 ** np.clip((X - 0.5) * 100, 0, 9)
    losses = {"value_loss": (1 + noise(1)) * growth, "actor_loss": -(1 + noise(2)) * growth}
    (event,) = found(logged({"reward": LEARNING} | losses))
    assert (event.kind, {event.metric, *event.related}) == ("explosion", set(losses))
    assert 100_000 <= event.step <= 104_000


@pytest.mark.parametrize(("last", "kinds"), [(20, ["explosion"]), (1, [])])
def test_an_explosion_counts_until_the_loss_is_back(last, kinds):
    loss = np.select([X < 0.6, X < 0.7], [1, 3000], last) * (1 + noise(1, 0.2))
    assert [event.kind for event in found(logged({"reward": LEARNING, "loss": loss}))] == kinds


def test_a_plateau_below_the_start_says_so():
    (plateau,) = found(logged({"reward": np.maximum(22 - 130 * X, 9)}))
    assert plateau.message.endswith("worse than the 22 that it began with")


def test_a_value_loss_that_follows_larger_rewards_has_not_exploded():
    scale = np.where(X < 0.6, 1, 20)
    (event,) = found(logged({"reward": (1 + noise(0)) * scale, "value_loss": (1 + noise(1, 0.2)) * scale**2}))
    assert (event.kind, event.related) == ("jump", ("value_loss",))


def test_nan_for_good_is_one_finding():
    broken = np.where(X < 0.9, 1 + noise(1), NAN)
    (event,) = found(logged({"reward": LEARNING, "entropy": broken, "loss": broken}))
    assert (event.kind, event.metric, event.step, event.related) == ("nan", "loss", 181_000, ("entropy",))


@pytest.mark.parametrize(
    "metrics",
    [
        pytest.param({"loss": np.where(X < 0.3, NAN, 1)}, id="before the first update"),
        pytest.param({"loss": X * NAN, "CumUpdates": X * 0}, id="still warming up"),
        pytest.param({"train/explained_variance": np.where(X < 0.5, 0.3, NAN)}, id="explained variance"),
        pytest.param({"grad_norm": np.where(X < 0.995, 1, NAN)}, id="one skipped step"),
        pytest.param({"eval_return": np.where(np.arange(200) % 20, NAN, 1)}, id="padding"),
        pytest.param({"learning_rate": 0.1 ** (X // 0.3), "Update Target Network": X > 0.5}, id="schedule and flag"),
        pytest.param({"lossAverage": 1 + X, "lossMin": np.where(X < 0.5, 1e-9 * X, 0.1)}, id="a batch's lowest loss"),
        pytest.param({"value_loss": np.exp(7 * X + noise(1))}, id="a loss that grows with the returns"),
    ],
)
def test_what_is_normal(metrics):
    assert found(logged({"reward": LEARNING} | metrics)) == []


def test_a_loss_that_never_had_a_value():
    run = logged({"reward": LEARNING, "loss": X * NAN, "n_updates": X * 100})
    assert brief(run) == [("nan", "loss", 1000)]


def test_coach_logs_nan_as_a_gap():
    run = logged({"Training Reward": LEARNING}, formats=("coach",))
    ended, sparse = series([1, 2] * 75), series([1, 2] * 3, np.arange(1, 7) * 30_000)
    assert brief(replace(run, metrics=run.metrics | {"Loss/Mean": ended})) == [("nan", "Loss/Mean", 150_000)]
    assert brief(replace(run, metrics=run.metrics | {"Loss/Mean": sparse})) == []


def test_one_nan_before_a_crash_counts():
    run = logged({"reward": LEARNING, "loss": np.where(X < 0.995, 1, NAN)}, end=End("crashed", "ValueError"))
    assert brief(run) == [("crash", None, None), ("nan", "loss", 200_000)]


def test_a_slowdown_but_not_a_warm_up_or_longer_episodes():
    run = paced([5] * 100 + [12] * 50)
    assert [event.message for event in found(run)] == ["slowed from 200 to 83.3 steps/s at 100k steps"]
    assert found(replace(run, phases=(Phase("heat-up", 0, 100_000),))) == []
    assert found(replace(run, metrics={"loss": series([1, 1], [101_000, 102_000])})) == []
    assert found(replace(run, track=replace(run.track, unit="episodes"))) == []
    assert found(paced([0.5] * 50 + [10] * 100)) == []


def test_nothing_is_found_in_a_half_read_run():
    assert found(logged({"reward": [1] * 10}, loading=True)) == []


@given(st.integers(0, 999), st.lists(st.integers(1, 1500), min_size=2, max_size=6))
def test_appending_gives_the_same_as_a_fresh_start(seed, sizes):
    random = np.random.default_rng(seed)
    x = np.arange(sum(sizes)) / sum(sizes)
    values = np.where(x < random.random(), x, 0) + random.normal(0, 0.02, len(x))
    values[(random.random(len(x)) < random.choice([0, 0.1])) | (x > random.uniform(0.5, 1.5))] = NAN
    column, grown = Column("steps"), []
    for part in np.split(np.arange(len(x)), np.cumsum(sizes)[:-1]):
        column.extend(part * 1.0, part * NAN, values[part])
        grown.append(column.series())

    def results(one):
        run = changed(Run("run", "run", metrics={"reward": one, "loss": one}), primary="reward")
        return repr((summary(one), trend(one), found(run)))

    # Another thread may still hold an older series, so they are also asked for out of order.
    for one in grown + grown[::-1]:
        assert results(one) == results(series(one.value, one.step))


WILD = st.sampled_from([0.0, 1.0, -1.0, 2.0, 1e308, -1e308, 5e-324, 1e-300, 1e9, 60.0])
STRETCHES = st.tuples(WILD | st.sampled_from([NAN, np.inf, -np.inf]), st.sampled_from([1, 1, 3, 20, 400]))


@given(st.lists(STRETCHES, min_size=1, max_size=8), st.integers(0, 99))
def test_wild_numbers_raise_no_error_and_no_warning(stretches, seed):
    random = np.random.default_rng(seed)
    values = np.repeat(*map(np.array, zip(*stretches, strict=True))) * random.uniform(random.choice([0, 1]), 1, 1)
    rising = np.arange(len(values)) * random.choice([1, 1e-320, 1e300])
    done, time = (random.choice([rising, rising, axis]) for axis in (np.nan_to_num(values), values))
    metrics = {"reward": values, "loss": values * random.random(len(values)), "kl": values[::-1]}
    run = logged(metrics, done, track=track(done, time), total=1e6, active_at=NOW - 5000)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        progress = assess(run, NOW).progress
        throughput(run), panels(run), [trend(one) for one in run.metrics.values()]
    for figure in (progress.rate, progress.remaining_high, progress.elapsed_seconds, progress.interval_seconds):
        assert figure is None or 0 <= figure < np.inf
