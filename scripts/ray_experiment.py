"""A small Ray Tune experiment for check_ray.py, which also sets up its environment: `ray_experiment.py FOLDER`."""

from __future__ import annotations

import sys
import tempfile
import time
from pathlib import Path

import ray
from ray import tune

ITERATIONS = 30
BATCH = 4000
CHECKPOINT_AT = 8
FAIL_AT = 12
RETURN_AT = 22


def train(config: dict[str, str]) -> None:
    """Reports RLlib's keys once a second. `broken` fails on both of its tries, `restored` on the first only."""
    resumed = tune.get_checkpoint() is not None
    for iteration in range(CHECKPOINT_AT + 1 if resumed else 1, ITERATIONS + 1):
        time.sleep(1)
        if iteration == RETURN_AT and config["fate"] == "early":
            return
        if iteration == FAIL_AT and (config["fate"] == "broken" or (config["fate"] == "restored" and not resumed)):
            raise RuntimeError("the simulator died")
        result = {
            "num_env_steps_sampled_lifetime": iteration * BATCH,
            "env_runners": {"episode_return_mean": 10.0 * iteration, "episode_len_mean": 20.0 + iteration},
            "learners": {"default_policy": {"vf_loss": 1 / iteration}},
        }
        with tempfile.TemporaryDirectory() as state:
            Path(state, "iteration").write_text(str(iteration))
            saved = tune.Checkpoint.from_directory(state) if iteration == CHECKPOINT_AT else None
            tune.report(result, checkpoint=saved)


def main(folder: Path) -> None:
    ray.init(
        address="local",
        num_cpus=1,
        num_gpus=0,
        resources={"TPU": 0},  # or Ray asks a cloud's metadata service about any that it finds
        include_dashboard=False,
        object_store_memory=100_000_000,
        _temp_dir=str(folder / "ray"),
    )
    settings = tune.RunConfig(
        name="experiment",
        storage_path=str(folder / "results"),
        stop={"num_env_steps_sampled_lifetime": ITERATIONS * BATCH},
        failure_config=tune.FailureConfig(max_failures=1),
        verbose=2,
    )
    space = {"fate": tune.grid_search(["steady", "early", "restored", "broken"]), "lr": 0.0003}
    tune.Tuner(tune.with_resources(train, {"cpu": 0.25}), param_space=space, run_config=settings).fit()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
