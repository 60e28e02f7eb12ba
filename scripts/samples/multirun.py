"""A simulated Hydra sweep of SAC: two learning rates by three seeds, one after another."""

from __future__ import annotations

from itertools import product
from pathlib import Path

from scripts.samples.common import Noise, rise, write, write_config, write_csv

TOTAL, POINTS, SEEDS = 20_000, 50, (1, 2, 3)
HALFWAY = {0.0003: 0.5, 0.001: 0.4}  # by learning rate: the share of the steps by which it has learnt half
LEARNING_STARTS = 4000
COLLECTING, LEARNING = 400, 145  # steps a second before and after that, so that a run takes two minutes

MULTIRUN = """\
hydra:
  launcher:
    _target_: hydra._internal.core_plugins.basic_launcher.BasicLauncher
  sweeper:
    _target_: hydra._internal.core_plugins.basic_sweeper.BasicSweeper
  overrides:
    task:
    - learning_rate=0.0003,0.001
    - seed=1,2,3
"""


def pendulum(folder: Path) -> None:
    noise = Noise(11)
    write(folder / "multirun.yaml", MULTIRUN)
    for job, (rate, seed) in enumerate(product(HALFWAY, SEEDS)):
        half, rows = noise.near(HALFWAY[rate], 0.1), []
        for step in range(TOTAL // POINTS, TOTAL + 1, TOTAL // POINTS):
            seconds = min(step, LEARNING_STARTS) / COLLECTING + max(step - LEARNING_STARTS, 0) / LEARNING
            score = rise(step / TOTAL, -1250, -180, half) + noise.drift(str(job), 25)
            rows.append(
                {"time/total_timesteps": step, "time/time_elapsed": round(seconds), "rollout/ep_rew_mean": round(score)}
            )
        write_csv(folder / str(job) / "progress.csv", rows)
        config = {"algo": "sac", "env_id": "Pendulum-v1", "learning_rate": rate, "seed": seed, "total_timesteps": TOTAL}
        write_config(folder / str(job) / ".hydra" / "config.yaml", config)
