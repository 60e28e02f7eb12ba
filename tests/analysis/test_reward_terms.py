"""Which metrics are the terms of a reward, and how jumps and collapses name them."""

import json

import numpy as np
import pytest

import rltui
from rltui.analysis.findings import examine
from rltui.analysis.terms import shares_now, terms_of
from rltui.cli.main import main
from rltui.model import Run, Series
from tests.making import changed

POINTS = 400
STEP = np.arange(POINTS)
RISE = 1 - np.exp(-STEP / 30)
LATE = STEP >= 300


def write(folder, columns):
    rows = ({"step": int(at), **{name: float(values[at]) for name, values in columns.items()}} for at in STEP)
    (folder / "metrics.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    [run] = rltui.load(folder)
    return run


def robot(sign=-1):
    """At step 300 one noisy term makes 94 % of the change, four quiet ones 2 % together, and one more 4 %."""
    noise = np.random.default_rng(0).normal(size=POINTS)
    terms = {
        "tracking": 1.2 * RISE + sign * 0.94 * LATE + 0.02 * noise,
        **dict.fromkeys(("action_rate", "ang_vel", "dof_acc", "dof_vel"), -0.01 + sign * 0.005 * LATE),
        "torques": -0.1 + sign * 0.04 * LATE,
        "alive": np.full(POINTS, 0.2),
    }
    return {"Train/mean_reward": 20 * sum(terms.values())} | {f"Episode_Reward/{k}": v for k, v in terms.items()}


def shown(folder, capsys, kind):
    main(["show", str(folder), "--json"])
    output = json.loads(capsys.readouterr().out)
    [run] = output["runs"] if isinstance(output, dict) else output
    return next(one for one in run["findings"] if one["kind"] == kind)


@pytest.mark.parametrize(("kind", "sign"), [("collapse", -1), ("jump", 1)])
def test_a_change_names_the_term_that_made_most_of_it(tmp_path, capsys, kind, sign):
    write(tmp_path, robot(sign))
    found = shown(tmp_path, capsys, kind)
    first, second, *rest = found["terms"]
    assert first == {"metric": "Episode_Reward/tracking", "share": pytest.approx(0.94, abs=0.005)}
    assert second["metric"] == "Episode_Reward/torques"
    assert sum(one["share"] for one in rest) == pytest.approx(0.02, abs=0.002)
    assert "of the terms' change: tracking 94%" in found["message"]
    assert "dof_" not in found["message"]


def test_a_term_that_rose_is_not_blamed_for_a_fall(tmp_path, capsys):
    columns = robot()
    columns["Episode_Reward/alive"] = 0.2 + 0.25 * LATE
    write(tmp_path, columns)
    terms = shown(tmp_path, capsys, "collapse")["terms"]
    assert "Episode_Reward/alive" not in [one["metric"] for one in terms]
    assert terms[0]["share"] == pytest.approx(0.94 / 1.25, abs=0.01)


def test_terms_that_went_the_other_way_explain_nothing(tmp_path, capsys):
    write(tmp_path, robot(1) | {"Train/mean_reward": robot()["Train/mean_reward"]})
    assert shown(tmp_path, capsys, "collapse")["terms"] == []


def test_unknown_weights_are_said_to_be_unknown(tmp_path, capsys):
    right, neat = RISE - 0.9 * LATE, RISE - 0.1 * LATE
    columns = {"reward": 2 * right + neat / 2, "rewards/right/mean": right, "rewards/neat/mean": neat}
    write(tmp_path, columns | {"frac_reward_zero_std": 0 * RISE})
    assert "as logged, weights unknown: right 90%, neat 10%" in shown(tmp_path, capsys, "collapse")["message"]


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        ("Episode_Reward/a Episode_Reward/dof_vel_max Episode_Reward/total Episode_Termination/b", "a dof_vel_max"),
        ("Episode/rew_a Episode/rew_total_power Episode/terrain_level", "a total_power"),
        ("frac_reward_zero_std rewards/a/mean rewards/a/std rewards/b/mean rewards/b/std eval_rewards/c/mean", "a b"),
        ("frac_reward_zero_std train/rewards/a train/rewards/b eval/rewards/a eval/rewards/b eval/rewards/c", "a b"),
        ("reward/overall response_length/mean reward/format reward/accuracy", "accuracy format"),
        (
            "eval/avg_episode_length eval/episode_reward eval/episode_reward_std eval/episode_reward_total"
            " eval/episode_reward_total_std eval/episode_reward_a eval/episode_reward_a_std eval/episode_reward_b",
            "a b",
        ),
        ("reward_terms/a reward_terms/b", "a b"),
        ("rewards/chosen rewards/rejected rewards/margins rewards/accuracies", ""),
        ("rewards/step rewards/iter rewards/time", ""),
        ("reward/red_team reward/blue_team", ""),
        ("Episode_Reward/mean Episode_Reward/max Episode_Reward/min", ""),
    ],
)
def test_which_names_are_terms(tmp_path, names, labels):
    terms = terms_of(write(tmp_path, dict.fromkeys(["reward", *names.split()], RISE)))
    assert sorted(terms.labels.values() if terms else ()) == labels.split()


def test_any_names_are_terms_if_they_add_up(tmp_path):
    run = write(tmp_path, {"reward": 2 * RISE, "reward_forward": 3 * RISE, "reward_ctrl": -RISE})
    terms = terms_of(run)
    assert terms.weighted
    assert [(one.metric, round(one.share, 2)) for one in shares_now(run, terms)] == [
        ("reward_forward", 0.75),
        ("reward_ctrl", 0.25),
    ]


def test_terms_that_count_other_steps_are_matched_by_the_clock():
    metrics = {
        name: Series(STEP * 1.0, 1.7e9 + STEP, values * 1.0, "epochs")
        if name.startswith("Episode")
        else Series(STEP * 4096.0, 1.7e9 + STEP + 0.01, values, "frames")
        for name, values in robot().items()
    }
    run = changed(Run("ant", "ant", metrics=metrics), primary="Train/mean_reward")
    [found] = [one for one in examine(run, None) if one.kind == "collapse"]
    assert found.between == (299, 399)
    assert found.terms[0] == ("Episode_Reward/tracking", pytest.approx(0.94, abs=0.005))
