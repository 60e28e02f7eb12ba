"""An evaluation is not a training."""

import json
import random

import pytest

import rltui
from rltui.analysis.query import parse
from rltui.analysis.report import assess
from rltui.present.describe import as_json
from rltui.present.listing import choice_table


def load(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return list(rltui.load(str(folder)))


def episodes(count, gain=0.0, more=""):
    noise = random.Random(1)
    return "".join(
        f"Episode {n}: Reward = {300 + gain * n + noise.gauss(0, 9):.1f}{more}\n" for n in range(1, count + 1)
    )


@pytest.mark.parametrize(
    "heading",
    [
        "Testing the trained agent on 400 episodes:\n",
        "Testing best model (lr_3) on 400 sample episodes:\n==========\n",
        "=== Evaluation ===\n",
        "2024-01-02 10:00:00 - INFO - Start testing!\n",
        "mode: test\n",
    ],
)
def test_a_test_loop_is_an_evaluation_with_no_verdict(tmp_path, heading):
    (run,) = load(tmp_path, {"out.log": heading + episodes(400)})
    shown = as_json(assess(run, 0), whole=False)
    assert (shown["kind"], shown["learning"]["state"], shown["findings"]) == ("evaluation", "unknown", [])
    assert parse("kind=eval").matches(run, "inactive")
    assert not parse("kind=training").matches(run, "inactive")


@pytest.mark.parametrize(
    "text",
    [
        episodes(60),
        "Testing lr=0.01\n" + episodes(60),
        "Testing model 2 of 5\n" + episodes(60),
        "Evaluating the policy every 10 episodes\n" + episodes(60),
        "Evaluating the policy\nStart training\n" + episodes(60),
        "Evaluating on 5 episodes\n" + episodes(60),
        "Testing the agent\n" + episodes(60, gain=3),
        "Testing the agent\n" + episodes(60, more=", loss = 0.5"),
        "".join(f"eval reward: {n % 7}.5\n" for n in range(40)),
        "".join(f"step={n}000 eval_reward={n % 7}.5\n" for n in range(40)),
    ],
    ids=range(10),
)
def test_without_a_mark_of_testing_it_is_a_training(tmp_path, text):
    assert [run.kind for run in load(tmp_path, {"out.log": text})] == ["training"]


def test_a_cell_of_test_episodes_says_why_it_is_one(tmp_path):
    texts = episodes(60, gain=3), "Testing the trained agent on 5 episodes:\n" + episodes(5)
    cells = [{"outputs": [{"output_type": "stream", "text": text}]} for text in texts]
    training, test = load(tmp_path, {"agent.ipynb": json.dumps({"cells": cells})})
    assert training.kind == "training"
    reason = 'its log says "Testing the trained agent on 5 episodes"'
    assert ("kind", "evaluation", reason) in choice_table(assess(test, 0))[1]


def test_evaluations_along_a_training_are_a_training(tmp_path):
    rows = "".join(f"{n * 10},{n % 7}\n" for n in range(40))
    assert [run.kind for run in load(tmp_path, {"eval.csv": "episode,reward\n" + rows})] == ["training"]


def test_a_table_of_test_episodes_is_one_row(tmp_path):
    rows = "".join(f"{agent},{n},{n % 7}\n" for agent in ("ppo", "dqn", "sac") for n in range(1, 21))
    (run,) = load(tmp_path, {"test_results.csv": "agent,episode,reward\n" + rows})
    assert (run.kind, len(run.metrics["reward"])) == ("evaluation", 60)


@pytest.mark.parametrize("conditions", [("calm", "windy"), ("calm", "windy", "wet", "dark")])
def test_the_seeds_of_test_episodes_are_no_runs(tmp_path, conditions):
    noise = random.Random(2)
    rows = [
        f"{condition},{seed},{noise.randrange(100, 200) + 300 * (place % 2)},{noise.random():.2f}\n"
        for place, condition in enumerate(conditions)
        for seed in range(10)
    ]
    files = {"a/episodes.csv": "condition,seed,steps,reward\n" + "".join(rows), "b/out.log": episodes(9)}
    assert [run.primary for run in load(tmp_path, files)] == ["Reward"]


def test_seeds_with_steps_of_their_own_are_still_runs(tmp_path):
    rows = "".join(f"{seed},{n * 100 + seed},{n}\n" for seed in range(3) for n in range(1, 20))
    assert [run.kind for run in load(tmp_path, {"log.csv": "seed,steps,reward\n" + rows})] == ["training"] * 3


def test_a_summary_of_a_sweep_is_an_evaluation(tmp_path):
    text = "".join(f"gamma: {gamma}\nMean reward: {gamma * 7:.2f}\n\n" for gamma in (0.5, 0.8, 0.9, 0.95, 0.99))
    assert [run.kind for run in load(tmp_path, {"summary.txt": text})] == ["evaluation"]


@pytest.mark.parametrize("line", ["New best reward {} at episode {}\n", "reward={} episode={}\n"])
def test_record_highs_get_no_verdict(tmp_path, line):
    (run,) = load(tmp_path, {"out.log": "".join(line.format(10 * n + 0.5, n * n) for n in range(1, 40))})
    assert (run.kind, assess(run, 0).learning.state) == ("training", "unknown")


def test_a_summary_of_two_policies_is_no_run(tmp_path):
    files = {"a/paired.csv": "policy,episodes,success_rate\nold,50,0.2\nnew,50,0.7\n", "b/out.log": episodes(9)}
    assert [run.primary for run in load(tmp_path, files)] == ["Reward"]


def test_episodes_that_are_each_marked_as_a_test(tmp_path):
    (run,) = load(tmp_path, {"out.log": episodes(10).replace("Episode", "Test Episode")})
    assert run.kind == "evaluation"


def test_a_test_loop_after_the_training_in_one_console(tmp_path):
    text = episodes(60, gain=3) + "Testing the trained agent:\n" + episodes(5)
    assert [run.kind for run in load(tmp_path, {"out.log": text})] == ["training", "evaluation"]


@pytest.mark.parametrize(
    ("key", "gain", "averaged", "kind"),
    [
        ("eval_seconds", 0, 40, "evaluation"),
        ("eval_seconds", 5, 40, "training"),
        ("eval_seconds", 0, 10, "training"),
        ("seconds", 0, 40, "training"),
        ("train_and_eval_seconds", 0, 40, "training"),
    ],
)
def test_level_results_saved_with_their_whole_mean_are_a_test(tmp_path, key, gain, averaged, kind):
    noise = random.Random(1)
    rewards = [gain * n + noise.gauss(50, 9) for n in range(40)]
    saved = {key: 12.5, "mean_reward": sum(rewards[-averaged:]) / averaged, "episode_rewards": rewards}
    (run,) = load(tmp_path, {"results.json": json.dumps(saved)})
    assert run.kind == kind


@pytest.mark.parametrize(
    ("length", "more", "kind"), [(80, "", "evaluation"), (20, "", "training"), (80, " loss=0.5", "training")]
)
def test_the_steps_of_one_episode_are_no_learning_curve(tmp_path, length, more, kind):
    lines = (f"step={n} action=left reward={n % 37 / 40}{more} done={n % length == 0}\n" for n in range(1, 81))
    (run,) = load(tmp_path, {"out.log": "".join(lines)})
    assert run.kind == kind
