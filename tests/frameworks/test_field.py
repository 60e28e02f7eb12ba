"""Whole folders as the frameworks leave them, and home-made logs that only resemble a framework's."""

import json

import pytest

from tests.formats.stores import notebook, trainer_table
from tests.frameworks.test_entries import run_with
from tests.helpers import one_run, points

RISING = (1, 2, 3)


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    ("names", "config", "headline"),
    [
        ("episodic_return loss", {}, "episodic_return"),
        ("loss learning_rate epoch val_accuracy", {}, "val_accuracy"),
        ("Training_Loss accuracy", {}, "accuracy"),
        ("train/epoch_loss train/epoch_accuracy", {"epochs": 9}, "train/epoch_accuracy"),
        ("StepReturn loss", {"epochs": 9, "steps_per_epoch": 9}, "StepReturn"),
        ("reward reward_std epoch", {"max_steps": 200}, "reward"),
        ("average_value_loss last_R average_R", {}, "average_R"),
        ("reward", {"horizon_length": 5}, "reward"),
        ("reward", {"trainer_type": "ppo", "max_steps": 200}, "reward"),
    ],
)
def test_names_that_any_script_uses_are_no_frameworks(tmp_path, names, config, headline):
    run = run_with(tmp_path, dict.fromkeys(names.split(), RISING), config)
    assert (run.primary, run.total, run.track.unit, run.track.reached) == (headline, None, "steps", 2)
    assert "logs like" not in run.interpretation.headline.reason


def test_the_trainers_table_is_known_by_its_layout(tmp_path):
    table = [("Step", "Training Loss", "Validation Loss"), (10, 3, 4), (20, 2, 3)]
    assert one_run(tmp_path, {"a.ipynb": notebook([trainer_table(table)])}).primary == "Training Loss"


def test_a_sparse_reward_that_is_still_zero_stays_the_headline(tmp_path):
    assert run_with(tmp_path, {"test_return_mean": (0, 0, 0), "return_mean": RISING}).primary == "test_return_mean"


def test_pymarls_console_alone_says_that_its_values_lag(tmp_path):
    text = "".join(f"Recent Stats | t_env: {t}00\nreturn_mean: {t}\ttest_return_mean: {t}\n" for t in RISING)
    assert "mean of each metric's last five points" in one_run(tmp_path, {"cout.txt": text}).warnings[0]


def tinker_step(step):
    rows = {"progress": step / 4, "train_mean_nll": 3 - step, "time/a_name_that_is…": 1}
    table = "".join(f"│ {name:20} │ {value:.6f} │\n" for name, value in rows.items())
    answer = f"****** trajectory idx=0, reward={step} ******\n  Step 0:\n    correct: 1.0\n"
    return f"tinker_cookbook.utils.ml_log:206 [INFO] \n        Step {step}    \n┏━━┓\n┡━━┩\n{table}└──┘\n{answer}"


@pytest.mark.parametrize("alone", [False, True])
def test_tinkers_answers_and_checkpoints_are_no_metrics(tmp_path, alone):
    files = {"logs.log": "".join(map(tinker_step, range(3)))}
    if not alone:
        rows = (
            {"step": n, "progress": n / 4, "train_mean_nll": 3 - n, "time/a_name_that_is_long": 1} for n in range(3)
        )
        files["metrics.jsonl"] = lines(*rows)
        files["checkpoints.jsonl"] = lines(*({"name": f"{n}", "batch": n, "state_path": f"t://{n}"} for n in RISING))
        files["timing_spans.jsonl"] = lines(*({"step": n, "spans": [{"duration": 1}]} for n in RISING))
    run = one_run(tmp_path, files)
    assert (run.primary, len(run.metrics), run.track.reached, run.total) == ("train_mean_nll", 3, 3, 4)
    assert points(run, run.primary) == [(0, 3), (1, 2), (2, 1)]


def test_tinkers_dpo_is_judged_by_its_margin(tmp_path):
    columns = dict.fromkeys(("dpo_loss", "num_pairs", "margin", "chosen_reward"), RISING)
    run = run_with(tmp_path, columns | {"progress": (0, 0.1, 0.2)})
    assert (run.primary, run.total) == ("margin", 10)


def test_easyr1s_answers_are_no_metrics(tmp_path):
    rows = ({"step": n, "reward": {"overall": n}, "response_length": {"mean": 9}} for n in RISING)
    answers = "[prompt] a\n[output] Step 1: x = 3\nStep 2: x = 4\nStep 3: score = 5\n[score] 1\n\n" * 5
    run = one_run(tmp_path, {"experiment_log.jsonl": lines(*rows), "generations.log": answers})
    assert list(run.metrics) == ["reward/overall", "response_length/mean"]


def test_llama_factorys_headline_is_fresher_than_its_last_checkpoint(tmp_path):
    rows = ({"current_steps": n, "total_steps": 9, "accuracy": n / 4, "percentage": n * 11} for n in RISING)
    state = {"global_step": 1, "max_steps": 9, "log_history": [{"step": 1, "rewards/margins": 1}]}
    files = {"trainer_log.jsonl": lines(*rows), "checkpoint-1/trainer_state.json": json.dumps(state)}
    run = one_run(tmp_path, files | {"training_args.yaml": "stage: dpo\n"})
    assert (run.primary, run.total, run.config) == ("accuracy", 9, {"stage": "dpo"})
    assert "total_steps" not in run.metrics


def episode_bar(episode, count, total, tail=""):
    return f"(Trainer pid=1) Episode [{episode}/2]:  50%|█ | {count}/{total} [0{count % 7}:00<01:00, 1.0s/it{tail}]\n"


def test_openrlhfs_bar_over_the_prompts_gives_the_budget(tmp_path):
    bars = [episode_bar(1, 64, 128), episode_bar(1, 128, 128), episode_bar(2, 64, 128)]
    text = "".join(f"(Trainer pid=1) Global step {n}: {{'reward': {n}}}\n{bar}" for n, bar in enumerate(bars, 1))
    run = one_run(tmp_path, {"out.log": text})
    assert (run.track.reached, run.total, run.total_unit) == (192, 256, "prompts")
    assert points(run, "reward") == [(1, 1), (2, 2), (3, 3)]


def test_an_older_openrlhf_has_its_values_in_the_bar(tmp_path):
    places = enumerate([(1, 1), (1, 2), (2, 0), (2, 1)])
    text = "".join(episode_bar(*place, 2, f", actor_lr=1e-6, reward={n}" * bool(place[1])) for n, place in places)
    run = one_run(tmp_path, {"out.log": text})
    assert (points(run, "reward"), run.track.reached, run.total) == ([(1, 0), (2, 1), (3, 3)], 3, 4)


def test_slime_that_prints_without_logging(tmp_path):
    text = "".join(f"(Actor pid=1) rollout {n}: {{'rollout/raw_reward': {n}}}\n" for n in range(2))
    assert points(one_run(tmp_path, {"out.log": text}), "rollout/raw_reward") == [(0, 0), (1, 1)]


def test_lerobot_under_the_default_prefix_of_logging(tmp_path):
    text = "".join(f"INFO:root:step:{step} smpl:2K ep:3 loss:0.5\n" for step in ("600", "800", "1K", "1K"))
    assert [step for step, _ in points(one_run(tmp_path, {"out.log": text}), "loss")] == [600, 800, 1000, 1200]


def test_verls_validation_before_training_is_at_step_0(tmp_path):
    rows = [{"step": n, "data": {"critic/score/mean": n, "training/global_step": n}} for n in RISING]
    run = one_run(tmp_path, {"exp.jsonl": lines({"step": 0, "data": {"val-core/acc/mean@1": 0.5}}, *rows)})
    assert (points(run, "data/val-core/acc/mean@1"), run.track.reached) == ([(0, 0.5)], 3)


def test_wandbs_bookkeeping_in_a_summary_is_no_metric(tmp_path):
    summary = {"rollout/ep_rew_mean": 3, "global_step": 9, "_timestamp": 1.7e9, "_wandb": {"runtime": 5}}
    run = one_run(tmp_path, {"wandb-summary.json": json.dumps(summary)})
    assert points(run, run.primary) == [(9, 3)] and not [name for name in run.metrics if name.startswith("_")]
