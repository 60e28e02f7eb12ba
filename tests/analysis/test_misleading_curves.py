"""Curves whose spacing, scale or name could mislead the verdict."""

import json

import numpy as np
import pytest

from rltui.analysis.report import assess
from tests.analysis.made_up import NOW, logged
from tests.helpers import one_run

X = np.arange(60) / 60
NOISE = np.random.default_rng(0).normal(0, 1, len(X))


def learning(values, step=None):
    return assess(logged({"reward": values}, step), NOW).learning


def test_a_level_counts_by_its_steps_where_points_thin_out():
    reward = np.minimum(X / 0.85, 1) ** 2 + NOISE / 200
    step = np.cumsum(100 + 5000 * X**3)  # a point for each episode, and episodes lengthen
    assert learning(reward, step).state == "plateaued"
    assert learning(reward).state == learning(X**4 + NOISE / 200, step).state == "improving"


def test_a_very_bad_start_does_not_date_the_plateau_early():
    reward = -200 - 1e5 * np.exp(-80 * X) - 3000 * np.maximum(0.6 - X, 0) + 5 * NOISE
    found = learning(reward)
    assert found.state == "plateaued"
    assert reward[int(found.since_step / 1000) - 1] == pytest.approx(-200, rel=0.25)


def test_a_very_bad_start_does_not_hide_a_lasting_rise():
    assert learning(-200 - 1e5 * np.exp(-80 * X) - 3000 * (1 - X) + 5 * NOISE).state == "improving"


def test_a_plateau_at_zero_begins_where_it_is_reached():
    assert 17_000 <= learning(np.minimum(X / 0.3, 1) - 1 + NOISE / 50).since_step <= 23_000


@pytest.mark.parametrize(
    ("loss", "doubted"),
    [
        pytest.param(0.02 * X**2, True, id="only a KL term"),
        pytest.param(NOISE / 20, True, id="advantages of both signs"),
        pytest.param(2 * np.exp(-20 * X).round(3), False, id="an error that falls to zero"),
        pytest.param(1e-7 * (1 - X), False, id="a tiny error"),
        pytest.param(np.r_[0, 2 + NOISE / 20], False, id="a first zero that stands in"),
        pytest.param(0.2 - 3 * X, False, id="a likelihood that passes zero"),
    ],
)
def test_a_policy_gradients_loss_is_a_doubt(tmp_path, loss, doubted):
    trainer = {"grad_norm": 1.0, "learning_rate": 1e-5, "epoch": 0.5}  # the Trainer's keys, so its loss is the headline
    rows = [{"step": step + 1, "loss": value, **trainer} for step, value in enumerate(loss.tolist())]
    run = one_run(tmp_path, {"log.jsonl": "".join(json.dumps(row) + "\n" for row in rows)})
    assert any("policy gradient" in doubt.message for doubt in run.doubts) == doubted
