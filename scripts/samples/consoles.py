"""Simulated runs of frameworks whose log is text meant for people."""

from __future__ import annotations

from pathlib import Path

from scripts.samples.answers import rollouts
from scripts.samples.common import PID, Noise, date, decay, rise, write_lines


def simplelog(folder: Path) -> None:
    noise = Noise(1)
    episodes = 300
    tables = {
        "General Configs": {
            "env_name": "gym", "algo_name": "DQN", "mode": "train", "device": "cpu", "seed": 1,
            "max_episode": episodes, "max_step": 200, "online_eval": True, "load_checkpoint": False,
        },
        "Algo Configs": {
            "epsilon_start": 0.95, "epsilon_end": 0.01, "epsilon_decay": 500, "gamma": 0.95, "lr": 0.0001,
            "buffer_size": 100000, "batch_size": 64, "target_update": 4, "hidden": "[256, 256]",
        },
        "Env Configs": {"id": "CartPole-v1", "render_mode": "None", "ignore_params": "['wrapper']"},
    }  # fmt: skip
    messages: list[tuple[float, str]] = []
    for title, table in tables.items():
        rows = [f"{key:^20}\t{value:^20}\t{type(value)!s:^20}" for key, value in table.items()]
        header = f"{'Name':^20}\t{'Value':^20}\t{'Type':^20}"
        messages += [(0, text) for text in (f"{title}:", "=" * 80, header, *rows, "=" * 80)]
    messages.append((1, "Start training!"))
    seconds, updates = 1.0, 0
    for episode in range(episodes):
        skill = rise(episode / episodes, 17, 260)
        length = max(9, min(200, round(noise.near(skill, 0.25))))
        seconds += 0.3 + length * 0.008
        if (updates + length) // 2000 > updates // 2000:
            reward = min(200, noise.near(skill))
            messages.append((seconds, f"update_step: {(updates // 2000 + 1) * 2000}, online_eval_reward: {reward:.3f}"))
        updates += length
        messages.append((seconds, f"episode: {episode}, ep_reward: {length:.3f}, ep_step: {length}"))
    messages.append((seconds, f"Finish training! total time consumed: {seconds - 1:.2f}s"))
    write_lines(folder / "logs/log.txt", (f"{date(at)} - SimpleLog - INFO: - {text}" for at, text in messages))


def rslrl(folder: Path) -> None:
    """The layout of rsl_rl 2.0, 130 of 300 iterations."""
    noise, wobble = Noise(2), Noise(22)
    terms = {"track_ang_vel_z": 0.42, "feet_air_time": 0.06, "dof_torques": -0.17, "lin_vel_z": -0.04, "dof_acc": -0.1}
    total, batch, seconds = 300, 4096 * 24, 0.0
    lines = []
    for iteration in range(130):
        share = iteration / 150
        collection, learning = noise.near(4.4, 0.04), noise.near(0.6, 0.03)
        took = collection + learning
        seconds += took
        above = {
            "Computation": f"{batch / took:.0f} steps/s (collection: {collection:.3f}s, learning {learning:.3f}s)",
            "Value function loss": f"{noise.near(decay(share, 0.06, 0.008)):.4f}",
            "Surrogate loss": f"{-noise.near(0.006, 0.3):.4f}",
            "Mean action noise std": f"{decay(share, 1, 0.42, 2):.2f}",
            "Mean reward": f"{rise(share, -1.2, 21) + noise.drift('reward', 0.1 + 0.5 * share):.2f}",
            "Mean episode length": f"{rise(share, 24, 970, 0.25) * (1 + noise.drift('length', 0.015)):.2f}",
            "Episode_Reward/track_lin_vel_xy": f"{noise.near(rise(share, 0.01, 0.9), 0.03):.4f}",
            "Episode_Reward/action_rate": f"{-noise.near(rise(share, 0.01, 0.08, 0.2), 0.03):.4f}",
        }
        for term, end in terms.items():
            above[f"Episode_Reward/{term}"] = f"{end * wobble.near(rise(share, 0.05, 1), 0.03):.4f}"
        below = {
            "Total timesteps": f"{(iteration + 1) * batch}",
            "Iteration time": f"{took:.2f}s",
            "Total time": f"{seconds:.2f}s",
            "ETA": f"{seconds / (iteration + 1) * (total - iteration):.1f}s",
        }
        lines += ["#" * 80, f" \033[1m Learning iteration {iteration}/{total} \033[0m ".center(80), ""]
        lines += [f"{label + ':':>35} {value}" for label, value in above.items()]
        lines += ["-" * 80, *(f"{label + ':':>35} {value}" for label, value in below.items()), ""]
    write_lines(folder / "train.log", lines)


def verl(folder: Path) -> None:
    noise = Noise(3)
    total = 90
    lines = [
        "{'actor_rollout_ref': {'actor': {'clip_ratio': 0.2,",
        "                                 'kl_loss_coef': 0.001,",
        "                                 'optim': {'lr': 1e-06, 'total_training_steps': -1}},",
        "                       'rollout': {'n': 8, 'temperature': 1.0}},",
        " 'algorithm': {'adv_estimator': 'grpo', 'gamma': 1.0},",
        " 'data': {'max_response_length': 1024, 'train_batch_size': 256},",
        " 'trainer': {'experiment_name': 'grpo_math', 'test_freq': 10, 'total_epochs': 3}}",
        f"Total training steps: {total}",
        "Training from scratch",
        "step:0 - val-core/gsm8k/reward/mean@1:0.312",
    ]
    for step in range(1, total + 1):
        share = step / total
        score = decay(share, 0.3, 0.8, 3)
        values = {
            "actor/entropy": noise.near(decay(share, 0.62, 0.21, 2), 0.04),
            "actor/pg_loss": noise.gauss(0, 0.01),
            "actor/kl_loss": noise.near(0.001 + 0.03 * share),
            "actor/grad_norm": noise.near(0.25, 0.15),
            "actor/lr": 1e-06,
            "critic/score/mean": score + noise.gauss(0, 0.02),
            "critic/score/max": 1.0,
            "critic/score/min": 0.0,
            "response_length/mean": noise.near(rise(share, 240, 390), 0.03),
            "timing_s/step": noise.near(rise(share, 38, 47), 0.04),
        }
        if step % 10 == 0:
            values["val-core/gsm8k/reward/mean@1"] = score - noise.near(0.02, 0.4)
        lines.append(" - ".join([f"step:{step}", *(f"{name}:{value:.6g}" for name, value in values.items())]))
    final = values["val-core/gsm8k/reward/mean@1"]
    lines.append(f"\"Final validation metrics: {{'val-core/gsm8k/reward/mean@1': {final:.6g}}}\"")
    write_lines(folder / "train.log", (f"\033[36m(TaskRunner pid={PID})\033[0m {line}" for line in lines))
    rollouts(folder / "rollouts", total)


def mlagents(folder: Path) -> None:
    """An ML-Agents job that SLURM ends at its time limit."""
    noise = Noise(4)
    lines = [
        "[INFO] Connected new brain: Walker?team=0",
        "[INFO] Hyperparameters for behavior name Walker: ",
        "\ttrainer_type:\tppo",
        "\thyperparameters:\t",
        "\t  batch_size:\t2048",
        "\t  buffer_size:\t20480",
        "\t  learning_rate:\t0.0003",
        "\tmax_steps:\t5000000",
        "\tsummary_freq:\t30000",
    ]
    seconds = 0.0
    for step in range(30_000, 3_600_001, 30_000):
        seconds += noise.near(59.5, 0.03)
        mean = rise(step / 5e6, 1.2, 900) * (1 + noise.drift("reward", 0.06))
        lines.append(
            f"[INFO] Walker. Step: {step}. Time Elapsed: {seconds:.3f} s. Mean Reward: {mean:.3f}. "
            f"Std of Reward: {noise.near(0.45 * mean):.3f}. Training."
        )
    when = date(seconds + 31, "%Y-%m-%dT%H:%M:%S")
    lines.append(f"slurmstepd: error: *** JOB 1207 ON node01 CANCELLED AT {when} DUE TO TIME LIMIT ***")
    write_lines(folder / "slurm-1207.out", lines)
