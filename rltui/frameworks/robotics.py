"""Frameworks for robots and massively parallel simulators."""

from __future__ import annotations

from rltui.frameworks.entry import Counting, Framework, Saves, Total
from rltui.vocabulary.signals import Signal

_RSL_RL = ("Train/mean_reward", "Training/mean_reward", "Mean reward", "Mean total reward")

ENTRIES = (
    Framework(
        "rsl_rl",
        signs=(
            *("Perf/total_fps", "Performance/steps_per_second + Performance/collection_time"),
            *("Iteration time + Computation", "Iteration time + Collection time", "Loss/surrogate"),
        ),
        config_signs=("num_steps_per_env + max_iterations",),
        step=Counting("iterations", from_zero=True, others={"*/time": "seconds"}),
        headline=_RSL_RL,
        # On a resume it adds the budget to the checkpoint's iteration, which the config does not hold.
        budgets=(Total("max_iterations", "iterations", unless="resume"),),
        leading=("mean_episode_length | Mean episode length",),
        # The sign of `Loss/entropy` depends on the version.
        signals={Signal.ACTION_NOISE: ("Policy/mean_std",), Signal.ENTROPY_LOSS: ("Loss/entropy",)},
        checkpoints=(Saves(r"model_(\d+)\.pt", "iterations"),),
    ),
    Framework(
        "rl_games",
        signs=("performance/step_fps", "fps total + fps step", "rewards/step + rewards/iter"),
        config_signs=("config/horizon_length", "horizon_length + mini_epochs"),
        step=Counting(
            "frames",
            others={"*/time": "seconds", "*/iter": "epochs", "Episode/*": "epochs"},
            counters={"info/epochs": "epochs"},
        ),
        headline=("rewards/step", "rewards/frame", "best reward", "checkpoint reward"),
        budgets=(Total("max_frames", "frames"), Total("max_epochs", "epochs")),
        checkpoints=(
            Saves(r"[^/]+_ep_(\d+)_rew_[^/]+\.pth", "epochs", ("info/epochs",)),
            Saves(r"[^/]+_frame_(\d+)_rew_[^/]+\.pth", "frames"),
            Saves(r"nn/[^/]+\.pth"),
        ),
    ),
    Framework(
        "skrl",
        signs=("Reward / Total reward (mean)", "Reward / Instantaneous reward (mean)"),
        config_signs=("trainer/timesteps",),
        headline=("Reward / Total reward (mean)", "Reward / Instantaneous reward (mean)"),
        budgets=(Total("trainer/timesteps"),),
        leading=("Episode / Total timesteps (mean)",),
        signals={Signal.ACTION_NOISE: ("Policy / Standard deviation",)},
        checkpoints=(Saves(r"agent_(\d+)\.pt"),),
    ),
    Framework(
        "Brax",
        signs=("eval/avg_episode_length", "training/sps + training/walltime"),
        headline=("eval/episode_reward", "episode/sum_reward"),
        budgets=(Total("num_timesteps"),),
        leading=("eval/avg_episode_length",),
        terms="eval/episode_reward[_/]",
        signals={Signal.ACTION_NOISE: ("policy_dist_mean_std",), Signal.HELD_OUT_SCORE: ("eval/episode_reward",)},
        checkpoints=(Saves(r"checkpoints/(\d+)"),),
    ),
    Framework(
        "LeRobot",
        signs=("grdn + updt_s", "update_s + dataloading_s"),
        config_signs=("dataset/repo_id + log_freq",),
        headline=("loss",),
        budgets=(Total("steps"),),
        leading=("pc_success", "avg_sum_reward", "grad_norm | grdn"),
        checkpoints=(Saves(r"checkpoints/(\d+)"),),
    ),
)
