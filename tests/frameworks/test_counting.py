"""Steps and budgets that depend on how a framework was set up."""

import pytest

from tests.frameworks.containers import as_events, run_in
from tests.helpers import one_run

SLIME = {"num_rollout": 100, "rollout_batch_size": 32, "n_samples_per_prompt": 8, "wandb_always_use_train_step": True}


def progress(run):
    return run.track.reached, run.total, run.track.unit


@pytest.mark.parametrize(
    ("use_v1", "mode", "total"), [(True, "separate_async", 100), (True, "sync", 400), (False, "separate_async", 400)]
)
def test_verls_optimiser_counts_several_updates_for_each_step(tmp_path, use_v1, mode, total):
    trainer = {"use_v1": use_v1, "v1": {"trainer_mode": mode, "separate_async": {"parameter_sync_step": 4}}}
    config = {"trainer": trainer, "actor_rollout_ref": {"actor": {"optim": {"total_training_steps": 400}}}}
    records = [(step, {"critic/score/mean": step}) for step in range(1, 31)]
    assert progress(run_in("tensorboard", tmp_path, records, config)) == (30, total, "steps")


@pytest.mark.parametrize("container", ["tensorboard", "jsonl"])
@pytest.mark.parametrize("batch", [64, 96, 256])
def test_slime_counts_rollouts_though_it_logs_them_at_their_updates(tmp_path, container, batch):
    records = [(rollout * 256 // batch, {"rollout/raw_reward": rollout}) for rollout in range(30)]
    run = run_in(container, tmp_path, records, SLIME | {"global_batch_size": batch})
    assert progress(run) == (30, 100, "steps")
    assert run.metrics["rollout/raw_reward"].step.tolist() == list(range(30))


def test_slimes_console_numbers_rollouts_whatever_the_flag(tmp_path):
    line = "(MegatronTrainRayActor pid=9) data.py:193 - rollout {0}: {{'rollout/raw_reward': 0.{0}}}\n"
    files = as_events([], SLIME | {"global_batch_size": 64})
    run = one_run(tmp_path, {"config.json": files["config.json"], "train.log": "".join(map(line.format, range(30)))})
    assert progress(run) == (30, 100, "steps")


def test_tianshou_logs_its_summary_at_the_epoch(tmp_path):
    records = []
    for epoch in range(1, 11):
        records += [(epoch * 3000, {"test/returns_stat/mean": epoch}), (epoch, {"info/best_reward": epoch})]
    run = run_in("tensorboard", tmp_path, records, {"max_epochs": 100, "epoch_num_steps": 3000})
    assert progress(run) == (30_000, 300_000, "steps")
    assert run.metrics["info/best_reward"].unit == "epochs"


@pytest.mark.parametrize(
    ("counter", "stride", "config", "expected"),
    [
        ("timesteps_total", 4000, {}, (120_000, None, "steps")),
        ("num_env_steps_sampled_lifetime", 1, {}, (30, None, "iterations")),
        ("num_env_steps_sampled_lifetime", 1, {"num_env_steps_sampled_lifetime": 1e6}, (120_000, 1e6, "steps")),
    ],
)
def test_tunes_event_files_count_iterations_without_timesteps_total(tmp_path, counter, stride, config, expected):
    fixed = {"ray/tune/env_runners/episode_return_mean": 1, "ray/tune/time_this_iter_s": 9}
    records = [(n * stride, fixed | {f"ray/tune/{counter}": n * 4000}) for n in range(1, 31)]
    assert progress(run_in("tensorboard", tmp_path, records, {"stop": config})) == expected
