"""Simulated runs of frameworks that write a table of delimited rows."""

from __future__ import annotations

import json
from pathlib import Path

from scripts.samples.common import Noise, Row, date, decay, rise, rounded, write, write_config, write_csv, write_lines


def rlpyt(folder: Path) -> None:
    """40 of 100 logging intervals, as progress.csv and debug.log."""
    noise = Noise(5)
    batch, interval, seconds = 1024, 25, 0.0
    rows = []
    lines = [f"{date(0, '%Y-%m-%d %H:%M:%S.%f')}  | ppo_pong_0 Running 2500 iterations of minibatch RL."]
    for number in range(1, 41):
        share, took = number / 50, noise.near(15, 0.03)
        seconds += took
        row: Row = {
            "Diagnostics/Iteration": number * interval - 1,
            "Diagnostics/CumTime (s)": seconds,
            "Diagnostics/CumSteps": number * interval * batch,
            "Diagnostics/StepsPerSecond": interval * batch / took if number > 1 else float("nan"),
        }
        for name, mean, spread in (
            ("GameScore", rise(share, -20.4, 14, 0.55) + noise.drift("score", share), 0.2 + 2.5 * share),
            ("loss", noise.near(decay(share, 0.05, 0.02)), 0.008),
            ("entropy", noise.near(decay(share, 1.79, 1.0, 1.5), 0.01), 0.03),
        ):
            statistics = (mean, noise.near(spread), noise.gauss(mean, spread / 8), mean - 2 * spread, mean + 2 * spread)
            row |= {
                name + key: x for key, x in zip(("Average", "Std", "Median", "Min", "Max"), statistics, strict=True)
            }
        rows.append(rounded(row))
        rule = "-" * 26 + "  " + "-" * 13
        table = [rule, *(f"{name:<26}  {_on_the_point(value)}" for name, value in row.items()), rule]
        messages = [f"ppo_pong_0 itr #{number * interval - 1} saving snapshot...", *table]
        lines += [f"{date(seconds + i / 1e4, '%Y-%m-%d %H:%M:%S.%f')}  | {text}" for i, text in enumerate(messages)]
    write_csv(folder / "progress.csv", rows)
    write_lines(folder / "debug.log", lines)
    params = {
        "env": {"game": "pong"},
        "algo": {"discount": 0.99, "learning_rate": 0.001, "entropy_loss_coeff": 0.01, "ratio_clip": 0.1},
        "sampler": {"batch_T": 64, "batch_B": 16},
        "runner": {"n_steps": 2560000.0, "log_interval_steps": 25600.0},
        "name": "ppo_pong",
        "run_ID": 0,
    }
    write(folder / "params.json", json.dumps(params))


def _on_the_point(value: float) -> str:
    whole, point, rest = f"{value:.6g}".partition(".")
    return f"{whole:>6}{point}{rest}"


def coach(folder: Path) -> None:
    noise = Noise(6)
    episodes, heatup, steps = 160, 15, 0
    rows = []
    for episode in range(1, episodes + 1):
        share, training = episode / episodes, episode > heatup
        skill = rise(share, 18, 240, 0.55)
        length = max(9, min(200, round(noise.near(skill, 0.3))))
        steps += length
        if episode == heatup:
            heatup_steps = steps
        fixed = {
            "Training Iter": steps - heatup_steps if training else 0,
            "In Heatup": not training,
            "ER #Transitions": steps,
            "ER #Episodes": episode,
            "Episode Length": length,
            "Total steps": steps,
            "Epsilon": max(0.01, 1 - (steps - heatup_steps) / 10_000) if training else 1,
            "Shaped Training Reward": length if training else None,
            "Training Reward": length if training else None,
            "Update Target Network": training and steps // 100 > (steps - length) // 100,
            "Wall-Clock Time": (steps - heatup_steps) * 0.011 + episode * 0.02 if training else (episode - 1) * 0.02,
            "Evaluation Reward": min(200, noise.near(1.2 * skill)) if training and episode % 10 == 1 else None,
            "Shaped Evaluation Reward": None,
            "Success Rate": None,
        }
        fixed["Shaped Evaluation Reward"] = fixed["Evaluation Reward"]
        for signal, level in (("Loss", decay(share, 0.9, 0.15)), ("Q", rise(share, 0.5, 62)), ("Entropy", None)):
            mean = noise.near(level) if level and training else None
            for statistic, factor in (("Mean", 1), ("Stdev", 0.2), ("Max", 1.5), ("Min", 0.6)):
                fixed[f"{signal}/{statistic}"] = mean and noise.near(mean * factor, 0.05)
        rows.append({"Episode #": episode, **rounded({k: float(v) for k, v in fixed.items() if v is not None})})
    columns = dict.fromkeys(["Episode #", *fixed], "")
    name = "worker_0.simple_rl_graph"
    write_csv(folder / f"{name}.main_level.main_level.agent_0.csv", [columns | row for row in rows], end="\n")
    agent = {
        "algorithm": {"discount": 0.99, "__class__": "DQNAlgorithmParameters"},
        "network_wrappers": {"main": {"batch_size": 32, "learning_rate": 0.00025, "__class__": "DQNNetworkParameters"}},
    }
    write_lines(
        folder / f"{name}_0.json",
        [
            "improve_steps: ",
            "<rl_coach.core_types.TrainingSteps object at 0x7f0000001000>",
            "env_params: ",
            '"GymVectorEnvironment" ' + json.dumps({"frame_skip": 1, "level": "CartPole-v0", "seed": 1}, indent=4),
            "agent_params: ",
            '"DQNAgentParameters" ' + json.dumps(agent, indent=4),
        ],
    )


def drq(folder: Path) -> None:
    noise = Noise(7)
    frames, seconds = 200_000, 0.0
    train, evaluations = [], []
    for frame in range(1000, frames + 1, 1000):
        share, took = frame / frames, noise.near(11.4, 0.03)
        seconds += took
        skill = rise(share, 8, 610, 0.45, 6)
        counters = {"episode": frame / 1000, "episode_length": 1000.0, "frame": frame, "step": frame / 2}
        values = {
            "actor_loss": -noise.near(rise(share, 0.4, 52, 0.5, 5), 0.02),
            "buffer_size": frame / 2,
            "critic_loss": noise.near(rise(share, 0.05, 1.3)),
            "episode_reward": noise.near(skill, 0.12),
            "fps": 1000 / took,
        }
        train.append(dict(sorted(rounded(counters | values | {"total_time": seconds}).items())))
        if frame % 10_000 == 0:
            values = {"episode_reward": noise.near(1.08 * skill, 0.04), "total_time": seconds}
            evaluations.append(dict(sorted(rounded(counters | values).items())))
    write_csv(folder / "train.csv", train)
    write_csv(folder / "eval.csv", evaluations)
    config = {"task_name": "cheetah_run", "seed": 1, "action_repeat": 2, "num_train_frames": frames, "lr": "1e-4"}
    write_config(folder / ".hydra/config.yaml", config)


def spinup(folder: Path) -> None:
    """60 of 100 epochs."""
    noise = Noise(8)
    rows, seconds = [], 0.0
    for epoch in range(1, 61):
        share = epoch / 70
        seconds += noise.near(9.5, 0.04)
        skill = rise(share, 40, 3100, 0.5, 7) * (1 + noise.drift("return", 0.08))
        row: Row = {"Epoch": epoch}
        for name, mean in (("EpRet", noise.near(0.85 * skill, 0.05)), ("TestEpRet", skill)):
            for statistic, factor in (("Average", 1), ("Std", 0.15), ("Max", 1.25), ("Min", 0.7)):
                row[statistic + name] = noise.near(mean * factor, 0.02)
        row |= {
            "EpLen": min(1000.0, noise.near(20 + skill / 3.4, 0.05)),
            "TotalEnvInteracts": epoch * 4000 - 1,
            "LossPi": -noise.near(rise(share, 12, 240, 0.3, 5), 0.02),
            "LossQ": noise.near(rise(share, 4, 38, 0.2)),
            "Time": seconds,
        }
        rows.append(rounded(row))
    write_csv(folder / "progress.txt", rows, "\t", "\n")
    config = {"alpha": 0.2, "epochs": 100, "exp_name": "sac_hopper", "gamma": 0.99, "lr": 0.001, "seed": 0}
    config |= {"env_fn": "<function <lambda> at 0x7f0000001000>", "steps_per_epoch": 4000}
    write(folder / "config.json", json.dumps(config, separators=(",", ":\t"), indent=4, sort_keys=True))
