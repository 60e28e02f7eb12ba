"""Remake sample_logs/: `python -m scripts.make_samples [FOLDER ...]`, for example `sweep` or `sb3/crashed`."""

from __future__ import annotations

import argparse
import importlib
import multiprocessing
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1] / "sample_logs"

# Folder: the module and function that make it, and further arguments. The slow ones come first.
MAKERS: dict[str, tuple[str, str, tuple[float, ...]]] = {
    "sb3/unfinished": ("trained", "unfinished", ()),
    "sb3/crashed": ("trained", "crashed", ()),
    "sb3/all_outputs": ("trained", "all_outputs", ()),
    "sb3/filmed": ("trained", "filmed", ()),
    "sb3/reward_jump": ("trained", "reward_jump", ()),
    **{
        f"sweep/ppo_lr{rate}_seed{seed}": ("trained", "sweep", (rate, seed))
        for rate in (0.001, 0.0001)
        for seed in (1, 2, 3)
    },
    "study": ("study", "study", ()),
    "multirun/pendulum": ("multirun", "pendulum", ()),
    "verdicts": ("troubled", "verdicts", ()),
    "llmrl/grpo_gamed": ("troubled", "gamed", ()),
    "simplelog/dqn_cartpole": ("consoles", "simplelog", ()),
    "rslrl/quadruped": ("consoles", "rslrl", ()),
    "llmrl/grpo_math": ("consoles", "verl", ()),
    "keyvalue/walker": ("consoles", "mlagents", ()),
    "rlpyt/ppo_pong": ("tables", "rlpyt", ()),
    "coach/dqn_cartpole": ("tables", "coach", ()),
    "csv/drq_cheetah": ("tables", "drq", ()),
    "spinup/sac_hopper": ("tables", "spinup", ()),
    "rllib/tune": ("records", "tune", ()),
    "rllib/experiences": ("records", "sample_batches", ()),
    "jsonl/dreamer_crafter": ("records", "dreamer", ()),
    "tensorboard/ppo_breakout": ("binary", "cleanrl", ()),
    "sacred/hover": ("edited", "hover", ()),
    "wandb/td3_ant": ("binary", "wandb", ()),
}


def make(name: str) -> str:
    module, function, arguments = MAKERS[name]
    maker = getattr(importlib.import_module(f"scripts.samples.{module}"), function)
    if (ROOT / name).exists():
        shutil.rmtree(ROOT / name)
    maker(ROOT / name, *arguments)
    return name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*")
    wanted = tuple(parser.parse_args().folders)
    names = [name for name in MAKERS if not wanted or name.startswith(wanted)]
    if not names:
        parser.error(f"no such sample; there are {', '.join(MAKERS)}")
    # A fresh process for each, as trainings change global state. Two of the three mostly sleep.
    with multiprocessing.get_context("spawn").Pool(3, maxtasksperchild=1) as pool:
        for name in pool.imap_unordered(make, names):
            print(name, flush=True)


if __name__ == "__main__":
    main()
