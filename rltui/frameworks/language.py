"""Frameworks that train language models. Their first screen is reward, validation, KL, entropy and length."""

from __future__ import annotations

from dataclasses import replace

from rltui.frameworks.entry import Counting, Framework, Logged, Metrics, Saves, Share, Total, positive
from rltui.model import Budget, Config
from rltui.model.config import lookup
from rltui.vocabulary.signals import Signal

_VERL_PANELS = (
    "actor/kl_loss | actor/reward_kl_penalty | critic/kl | actor/ppo_kl",
    "actor/entropy | actor/entropy_loss",
    "response_length/mean",
)
_TRL = ("reward", "rewards/margins", "objective/scores", "rewards/accuracies")
_VERL_SAVES = (Saves(r"global_step_(\d+)"),)
_TRAINER_SAVES = (Saves(r"checkpoint-(\d+)"),)
_SLIME_STEP = Counting(from_zero=True, others={"train/*": "updates"}, names={"rollout/step": "steps"})


def _verl_budget(config: Config, metrics: Metrics) -> Budget | None:
    """verl works its total out from the epochs, and writes it into the optimiser's settings alone, in updates."""
    budget = Total("actor/optim/total_training_steps")(config, metrics)
    key = f"trainer/v1/{lookup(config, 'trainer/v1/trainer_mode')}/parameter_sync_step"
    updates_a_step = positive(lookup(config, key)) or 1
    if budget is None or updates_a_step == 1 or lookup(config, "trainer/use_v1") is False:
        return budget
    return Budget(budget.total / updates_a_step, source=f"{budget.source} over {key}")


def _slime_step(config: Config, metrics: Metrics) -> Counting | None:
    """With this flag, slime hands its loggers the updates made before a rollout in place of the rollout's number."""
    if lookup(config, "wandb_always_use_train_step") is not True:
        return None
    keys = ("rollout_batch_size", "n_samples_per_prompt", "global_batch_size")
    prompts, samples, batch = (positive(lookup(config, key)) for key in keys)
    return replace(_SLIME_STEP, stride=prompts * samples / batch) if prompts and samples and batch else None


ENTRIES = (
    Framework(
        "EasyR1",
        signs=("reward/overall + response_length/mean",),
        config_signs=("worker/actor/global_batch_size",),
        headline=("reward/overall", "critic/score/mean"),
        budgets=(Total("trainer/max_steps"),),
        leading=("val/reward_score", *_VERL_PANELS),
        terms="reward/",
        signals={
            Signal.REFERENCE_KL: ("actor/kl_loss", "actor/kl_penalty", "critic/kl"),
            Signal.HELD_OUT_SCORE: ("val/reward_score",),
        },
        tunes_language_models=True,
        checkpoints=_VERL_SAVES,
    ),
    # With GRPO, verl's `critic/returns/mean` is the normalised advantage, and slime's `rollout/rewards` is centred.
    Framework(
        "verl",
        signs=("critic/score/mean", "critic/rewards/mean", "val-core/*"),
        config_signs=("actor_rollout_ref/model/path",),
        step=Counting(names={"training/global_step": "steps"}),
        headline=("critic/score/mean", "critic/rewards/mean"),
        budgets=(Total("trainer/total_training_steps"), _verl_budget),
        leading=("val-core/*/mean* | val-core/* | val/test_score/*", *_VERL_PANELS),
        signals={Signal.HELD_OUT_SCORE: ("val-core/*/mean@*", "val/test_score/*")},
        dump_folders=("trainer/rollout_data_dir", "trainer/validation_data_dir"),
        tunes_language_models=True,
        checkpoints=_VERL_SAVES,
    ),
    Framework(
        "slime",
        signs=("rollout/raw_reward", "rollout/response_len/mean + perf/rollout_time"),
        config_signs=("num_rollout + rollout_batch_size",),
        step=replace(_SLIME_STEP, instead=_slime_step),
        headline=("rollout/raw_reward",),
        budgets=(Total("num_rollout"),),
        leading=(
            *("eval/*", "train/kl_loss | train/ppo_kl", "rollout/entropy | train/entropy_loss"),
            "rollout/response_len/mean | rollout/response_lengths",
        ),
        signals={Signal.HELD_OUT_SCORE: ("eval/*",)},
        tunes_language_models=True,
        checkpoints=(Saves(r"iter_(\d{7})"),),
    ),
    # Any actor-critic script may log the first sign, so only a response length shows that it tunes a language model.
    Framework(
        "OpenRLHF",
        signs=("policy_loss + actor_lr + return", "rollout/reward_mean + rollout/response_length_mean"),
        headline=("reward", "rollout/reward_mean"),
        leading=("eval_*_pass1", "kl | ppo_kl", "entropy_loss", "response_length | rollout/response_length_mean"),
        signals={
            Signal.TRUNCATED: ("rollout/truncated_rate", "truncated"),
            Signal.GROUP_SPREAD: ("group_reward_std",),
            Signal.HELD_OUT_SCORE: ("eval_*_pass1",),
        },
        checkpoints=(Saves(r"global_step(\d+)_hf"), Saves(r"_actor/global_step(\d+)")),
    ),
    Framework(
        "tinker",
        signs=("progress/done_frac", "train_mean_nll", "dpo_loss + num_pairs + progress"),
        step=Counting(from_zero=True),
        headline=("env/all/reward/total", "reward/total", "teacher_kl", "train_mean_nll", "margin"),
        zero_if_unused=("reward/total",),  # in distillation
        budgets=(Share("progress/done_frac"), Share("progress")),
        leading=(
            *("test/env/all/reward/total | test/nll", "kl_policy_base | optim/kl_sample_train_v1", "optim/entropy"),
            "env/all/ac_tokens_per_turn",
        ),
        signals={Signal.RESPONSE_LENGTH: ("env/all/ac_tokens_per_turn",), Signal.REFERENCE_KL: ("kl_policy_base",)},
        tunes_language_models=True,
    ),
    Framework(
        "LLaMA-Factory",
        signs=("percentage + total_steps",),
        step=Counting(names={"current_steps": "steps"}),
        # Its own log has no margins. The Trainer's has, but is only as fresh as the last checkpoint.
        headline=("reward", "accuracy", "rewards/margins", "loss"),
        budgets=(Logged("total_steps"),),
        tunes_language_models=True,
        checkpoints=_TRAINER_SAVES,
    ),
    Framework(
        "TRL",
        signs=("reward_std + completion_length", "frac_reward_zero_std", "completions/mean_length", *_TRL[1:]),
        headline=_TRL,
        budgets=(Total("max_steps"),),
        leading=(
            *("eval_reward | eval/reward | eval_rewards/margins | eval/rewards/margins", "kl | objective/kl"),
            *("entropy | objective/entropy", "completions/mean_length | completion_length"),
        ),
        terms="rewards ?/ ?",
        # In DPO, the rewards of the chosen and the rejected answers both fall in a healthy run.
        signals={
            Signal.HELD_OUT_SCORE: ("eval_reward", "eval/reward", "eval_rewards/accuracies", "eval/rewards/accuracies")
        },
        tunes_language_models=True,
        checkpoints=_TRAINER_SAVES,
    ),
    Framework(
        "the Hugging Face Trainer",
        signs=("train_runtime", "eval_runtime", "eval/runtime", "loss + grad_norm + learning_rate + epoch"),
        config_signs=("per_device_train_batch_size",),
        headline=("loss", "Training Loss"),
        budgets=(Total("max_steps", needs="per_device_train_batch_size"),),
        leading=("eval_loss | eval/loss | Validation Loss",),
        checkpoints=_TRAINER_SAVES,
    ),
)
