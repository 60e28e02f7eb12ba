"""Frameworks for games and control."""

from __future__ import annotations

from dataclasses import replace

from rltui.frameworks.entry import Counting, Framework, Metrics, Saves, Total, names_of
from rltui.model import Budget, Config
from rltui.model.config import lookup
from rltui.vocabulary.signals import Signal

NO_LIMIT = 1e10  # the default budget of Dreamer and Sample Factory


def _dreamer_budget(config: Config, metrics: Metrics) -> Budget | None:
    """Dreamer logs its step times the action repeat of the task's suite, but its budget without."""
    plain = Total("run/steps", below=NO_LIMIT)
    repeat = f"env/{str(config.get('task')).partition('_')[0]}/repeat"
    return replace(plain, times=repeat)(config, metrics) or plain(config, metrics)


def _joyrl_budget(config: Config, metrics: Metrics) -> Budget | None:
    mode = lookup(config, "mode")
    return Total(f"{mode}_eps" if mode in ("test", "collect") else "train_eps", "episodes")(config, metrics)


def _steps(*names: str) -> dict[str, str]:
    return dict.fromkeys(names, "steps")


_BASELINES = ("EpRewMean", "ep_reward_mean", "mean 100 episode reward")
_RLLIB = ("env_runners/episode_return_mean", "episode_reward_mean")
_RLLIB_STEPS = ("timesteps_total", "num_env_steps_sampled_lifetime")
_RLPYT = ("GameScoreAverage", "GameScore/Average", "ReturnAverage", "Return/Average")
_SNAPSHOTS = (Saves(r"itr_(\d+)\.pkl", "iterations", ("Iteration", "Epoch")), Saves(r"params\.pkl"))
_TUNE_STEP = Counting(
    names=_steps(*_RLLIB_STEPS),
    counters={
        "training_iteration": "iterations",
        "episodes_total": "episodes",
        "num_episodes_lifetime": "episodes",
        "time_total_s": "seconds",
    },
)


def _tune_step(config: Config, metrics: Metrics) -> Counting | None:
    """Tune logs at the iteration where a result has no `timesteps_total`, as on RLlib's new API stack."""
    names = names_of(tuple(metrics))
    by_iteration = names.find("time_this_iter_s") and not names.find("timesteps_total")
    return replace(_TUNE_STEP, unit="iterations") if by_iteration else None


RLLIB = Framework(
    "RLlib",
    signs=(*_RLLIB, "time_this_iter_s"),
    step=replace(_TUNE_STEP, instead=_tune_step),
    # Offline training samples no episodes, so only its evaluations have a reward that is not NaN.
    headline=_RLLIB,
    budgets=(
        *(Total(f"stop/{name}") for name in (*_RLLIB_STEPS, "env_runners/num_env_steps_sampled_lifetime")),
        Total("stop/training_iteration", "iterations"),
        *(Total(f"stop/{name}", "episodes") for name in ("episodes_total", "env_runners/num_episodes_lifetime")),
        Total("stop/time_total_s", "seconds"),
    ),
    checkpoints=(Saves(r"checkpoint_\d{6}"),),  # the iteration, or in newer versions only a serial number
)
ENTRIES = (
    Framework(
        "Stable-Baselines3",
        signs=("rollout/ep_rew_mean", "time/total_timesteps", "train/n_updates", "eval/mean_ep_length"),
        config_signs=("hyperparameters/n_timesteps", "args/n_timesteps"),
        step=Counting(names=_steps("time/total_timesteps")),
        headline=("rollout/ep_rew_mean", "eval/mean_reward", "episode_return"),
        budgets=(Total("args/n_timesteps"), Total("hyperparameters/n_timesteps")),
        running_means={"rollout/ep_rew_mean": 100},
        single_writer_formats=("sb3",),
        checkpoints=(Saves(r"[^/]+_(\d+)_steps\.zip"), Saves(r"best_model\.zip", metrics=("eval/mean_reward",))),
    ),
    Framework(
        "OpenAI baselines",
        signs=_BASELINES,
        step=Counting(names=_steps("misc/total_timesteps", "TimestepsSoFar")),
        headline=_BASELINES,
        checkpoints=(Saves(r"checkpoints/(\d{5})", "updates", ("nupdates",)),),
    ),
    Framework(
        "CleanRL",
        signs=("charts/episodic_return", "charts/SPS", "episodic_return + SPS"),
        headline=("charts/episodic_return", "episodic_return"),
        budgets=(Total("total_timesteps"),),
        event_names={"episodic_return": "charts/episodic_return", "SPS": "charts/SPS"},
        checkpoints=(Saves(r"[^/]+\.cleanrl_model"),),
    ),
    RLLIB,
    Framework(
        "OmniSafe",
        signs=("Metrics/EpRet",),
        step=Counting("epochs", from_zero=True, names=_steps("TotalEnvSteps")),
        headline=("Metrics/EpRet",),
        budgets=(Total("train_cfgs/total_steps"),),
        leading=("Metrics/EpCost", "Metrics/TestEpRet", "Metrics/EpLen"),
        checkpoints=(Saves(r"epoch-\d+\.pt"),),
    ),
    Framework(
        "Spinning Up",
        signs=("*EpRet", "*EpRet/*", "Average*EpRet*", "TotalEnvInteracts"),
        config_signs=("logger_kwargs/exp_name", "logger_kwargs/output_dir"),
        step=Counting(names=_steps("TotalEnvInteracts")),
        headline=("AverageTestEpRet", "AverageEpRet", "TestEpRet", "EpRet", "*EpRet/Mean", "Average*EpRet*"),
        budgets=(Total("epochs", times="steps_per_epoch"), Total("epochs", "epochs", unless="steps_per_epoch")),
        checkpoints=(Saves(r"pyt_save/model(\d+)\.pt", "epochs", ("Epoch",)), Saves(r"(?:tf1|simple)_save\d*")),
    ),
    Framework(
        "rlpyt",
        signs=(*_RLPYT, "CumSteps"),
        config_signs=("runner/n_steps",),
        step=Counting(names=_steps("Diagnostics/CumSteps")),
        headline=_RLPYT,
        budgets=(Total("runner/n_steps"),),
        checkpoints=_SNAPSHOTS,
    ),
    Framework(
        "rlkit, garage or rllab",
        signs=("*AverageReturn*", "num steps total", "Number of env steps total"),
        step=Counting(names=_steps("exploration/num steps total", "expl/num steps total")),
        headline=(
            *("evaluation/Average Returns", "eval/Average Returns", "Evaluation/AverageReturn"),
            *("Average/AverageReturn", "AverageReturn", "*AverageReturn", "AverageReturn*"),  # garage: over all tasks
        ),
        budgets=(Total("num_epochs", "epochs"), Total("n_epochs", "epochs"), Total("n_itr", "iterations")),
        checkpoints=_SNAPSHOTS,
    ),
    Framework(
        "Coach",
        signs=("In Heatup", "Shaped Training Reward", "Training iteration + Total reward"),
        # DeepRacer logs 0 as the reward of every episode, and the real one as the shaped reward.
        headline=("Training Reward", "Shaped Training Reward", "Total reward"),
        zero_if_unused=("Training Reward", "Shaped Training Reward"),
        empty_nan_formats=("coach",),
        checkpoints=(Saves(r"\d+_Step-(\d+)\.ckpt\.index"),),
    ),
    Framework(
        "JoyRL",
        signs=("ep_reward + ep_step", "online_eval_reward"),
        config_signs=("algo_name + env_name", "train_eps"),
        headline=("ep_reward",),
        budgets=(Total("max_episode", "episodes"), _joyrl_budget),
    ),
    Framework(
        "Tianshou",
        signs=("update/loss*", "test/reward + test/reward_std", "test_reward + best_reward", "test/returns_stat/mean"),
        config_signs=("step_per_epoch", "epoch_num_steps"),
        step=Counting(
            others={"update/*": "updates", "save/gradient_step": "updates", "info/*": "epochs", "save/epoch": "epochs"}
        ),
        headline=("test/reward", "test_reward", "test/returns_stat/mean", "train/reward"),
        budgets=(
            *(Total(epochs, times="step_per_epoch") for epochs in ("epoch", "max_epoch")),
            *(Total(epochs, times="epoch_num_steps") for epochs in ("epoch", "max_epochs")),
        ),
        signals={Signal.ENTROPY: ("update/ent_loss/mean", "update/loss/ent")},
    ),
    Framework(
        "ML-Agents",
        signs=("Environment/Cumulative Reward", "Mean Reward + Std of Reward"),
        config_signs=("trainer_type + hyperparameters/*",),
        headline=("Environment/Cumulative Reward", "Mean Reward"),
        budgets=(Total("max_steps"),),
        event_names={"Mean Reward": "Environment/Cumulative Reward"},
        checkpoints=(Saves(r"[^/]+-(\d+)\.(?:onnx|pt)"),),
    ),
    Framework(
        "Dreamer",
        signs=("episode/score", "train_return + dataset_size", "train_return + eval_return"),
        config_signs=("run/steps",),
        headline=("episode/score", "train_return"),
        budgets=(_dreamer_budget,),
    ),
    Framework(
        "DrQ",
        config_signs=("num_train_frames",),
        headline=("eval/episode_reward",),
        budgets=(Total("num_train_frames"),),
    ),
    Framework(
        "TD-MPC2",
        signs=("train/episode_reward + consistency_loss",),
        config_signs=("mpc + num_elites",),
        headline=("train/episode_reward",),
        budgets=(Total("steps"),),
        checkpoints=(Saves(r"models/(\d+)\.pt"),),
    ),
    Framework("MAPPO", signs=("average_episode_rewards",), headline=("average_episode_rewards",)),
    Framework(
        "PFRL",
        signs=("mean + median + stdev + episodes", "eval/mean + eval/median + eval/stdev"),
        headline=("eval/mean", "mean"),
        budgets=(Total("steps"),),
        checkpoints=(Saves(r"(\d+)_(?:checkpoint|finish|except)"),),
    ),
    Framework(
        "PyMARL",
        signs=("return_mean + ep_length_mean", "test_return_mean + return_mean"),
        config_signs=("t_max + test_nepisode",),
        step=Counting(names=_steps("t_env")),
        headline=("test_return_mean", "return_mean"),
        budgets=(Total("t_max"),),
        leading=("test_battle_won_mean", "return_mean", "battle_won_mean"),
        console_warning="PyMARL's console shows the mean of each metric's last five points, so these values lag",
        checkpoints=(Saves(r"models/[^/]+/(\d+)"),),
    ),
    Framework(
        "Sample Factory",
        signs=("reward/reward + len/len", "policy_stats/avg_true_objective", "Avg episode reward + Throughput"),
        config_signs=("train_for_env_steps",),
        headline=("reward/reward", "Avg episode reward"),
        budgets=(Total("train_for_env_steps", below=NO_LIMIT),),
        event_names={"Avg episode reward": "reward/reward"},
        checkpoints=(Saves(r"(?:checkpoint|best)_\d{9}_(\d+)(?:_[^/]+)?\.pth"),),
    ),
    Framework(
        "d3rlpy",
        signs=("time_algorithm_update", "time_sample_batch"),
        config_signs=("observation_shape + action_size",),
        headline=("environment", "evaluation", "rollout_return"),
        checkpoints=(Saves(r"model_(\d+)\.(?:d3|pt)"),),
    ),
    Framework(
        "Keras",
        # Scripts have an `epoch_loss` of their own too, and log it at any step.
        signs=("validation/epoch_loss", "epoch_learning_rate", "epoch_lr + epoch_loss", "*_vs_iterations"),
        step=Counting("epochs", from_zero=True, others={"*_vs_iterations": "iterations", "batch_*": "iterations"}),
        checkpoints=(Saves(r"[^/]+\.(?:keras|weights\.h5)"),),
    ),
)
