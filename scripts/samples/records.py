"""Simulated runs of frameworks that write JSON lines."""

from __future__ import annotations

import json
from pathlib import Path

from scripts.samples.common import HOST, PID, START, Noise, date, decay, rise, rounded, write, write_lines


def tune(folder: Path) -> None:
    """An experiment of one trial on RLlib's new API stack, 100 of 150 iterations."""
    noise = Noise(9)
    trial_id = "3f2a1_00000"
    trial = folder / f"PPO_lander_{trial_id}"
    config = {"env": "LunarLander-v3", "gamma": 0.99, "lr": 0.0003, "seed": 1, "train_batch_size_per_learner": 4000}
    records, seconds = [], 0.0
    for iteration in range(1, 101):
        share, took = iteration / 110, noise.near(6, 0.05)
        seconds += took
        mean = rise(share, -190, 235, 0.35, 7) + noise.drift("return", 9)
        episodes = {
            "episode_return_mean": mean,
            "episode_return_min": mean - noise.near(170),
            "episode_return_max": mean + noise.near(decay(share, 190, 60)),
            "episode_len_mean": noise.near(rise(share, 92, 760, 0.25) - rise(share, 0, 420, 0.7), 0.03),
        }
        learner = {
            "policy_loss": -noise.near(0.02, 0.3),
            "vf_loss": noise.near(decay(share, 9.6, 3.1, 2)),
            "entropy": noise.near(decay(share, 1.38, 0.6, 2), 0.02),
            "mean_kl_loss": noise.near(0.011, 0.2),
        }
        records.append(
            {
                "env_runners": rounded(episodes),
                "learners": {"default_policy": rounded(learner)},
                "num_env_steps_sampled_lifetime": iteration * 4000,
                "done": False,
                "training_iteration": iteration,
                "trial_id": trial_id,
                "date": date(seconds, "%Y-%m-%d_%H-%M-%S"),
                "timestamp": int(START + seconds),
                **rounded({"time_this_iter_s": took, "time_total_s": seconds}),
                "pid": PID,
                "hostname": HOST,
                "config": config,
                "iterations_since_restore": iteration,
            }
        )
    write_lines(trial / "result.json", map(json.dumps, records))
    write(trial / "params.json", json.dumps(config, indent=2, sort_keys=True))
    state = {
        "trainable_name": "PPO",
        "trial_id": trial_id,
        "config": config,
        "stopping_criterion": {"num_env_steps_sampled_lifetime": 600_000},
        "status": "RUNNING",
        "relative_logdir": trial.name,
    }
    experiment = {"trial_data": [[json.dumps(state), "{}"]], "runner_data": {}, "stats": {"start_time": START}}
    write(folder / f"experiment_state-{date(0, '%Y-%m-%d_%H-%M-%S')}.json", json.dumps(experiment))


def sample_batches(folder: Path) -> None:
    """Experiences of a DQN agent in batches of 100 rows, so that episodes span lines."""
    noise = Noise(10)
    rows = []
    for episode in range(48):
        share = episode / 48
        length = max(8, round(noise.near(rise(share, 14, 75), 0.25)))
        epsilon, value = decay(share, 1, 0.05), rise(share, 0.2, 24)
        for t in range(length):
            best, greedy = int(noise.random() < 0.55), noise.random() > epsilon / 2
            high = noise.near(value, 0.05)
            low = high * noise.uniform(0.9, 0.99)
            rows.append(
                {
                    "eps_id": 1000 + episode,
                    "t": t,
                    "actions": best if greedy else 1 - best,
                    "rewards": 1.0,
                    "terminateds": t == length - 1,
                    "truncateds": False,
                    "action_prob": round(1 - epsilon / 2 if greedy else epsilon / 2, 3),
                    "q_values": [round(q, 2) for q in ((low, high) if best else (high, low))],
                }
            )
    batches = (
        {"type": "SampleBatch", **{column: [row[column] for row in rows[start : start + 100]] for column in rows[0]}}
        for start in range(0, len(rows), 100)
    )
    write_lines(folder / f"output-{date(0, '%Y-%m-%d_%H-%M-%S')}_worker-0_0.json", map(json.dumps, batches))


def dreamer(folder: Path) -> None:
    noise = Noise(11)
    total = 100_000
    episodes, records, step = [], [], 0
    while step < total:
        share = step / total
        length = round(noise.near(rise(share, 165, 240), 0.2))
        if (step + length) // 2500 > step // 2500:
            training = {
                "train/loss/dyn": noise.near(decay(share, 7.5, 3.2), 0.04),
                "train/loss/image": noise.near(decay(share, 160, 14, 9), 0.05),
                "train/loss/value": noise.near(decay(share, 2.8, 1.3), 0.05),
                "train/opt/grad_norm": noise.near(decay(share, 220, 45), 0.15),
                "fps/policy": noise.near(21, 0.02),
            }
            records.append({"step": (step // 2500 + 1) * 2500, **rounded(training)})
        step += length
        if step < total:
            score = max(0, round(noise.gauss(rise(share, 1.4, 7.5, 0.3, 5), 1.1))) + 0.1
            episodes.append({"step": step, "episode/score": score})
            records.append(episodes[-1] | {"episode/length": float(length)})
    write_lines(folder / "metrics.jsonl", map(json.dumps, records))
    write_lines(folder / "scores.jsonl", map(json.dumps, episodes))
    run = ["run:", "  log_every: 120", f"  steps: {total:.1f}", "  train_ratio: 512.0"]
    write_lines(folder / "config.yaml", ["batch_length: 64", "batch_size: 16", *run, "seed: 0", "task: crafter_reward"])
