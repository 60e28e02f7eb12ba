"""Whose a checkpoint is, where it stands, and which is the best."""

import math
import os

import pytest

import rltui
from benchmarks.encoding import event, simple, tfrecord, version_event
from rltui.cli.main import main
from rltui.storage.store import LocalStore
from tests.helpers import Watching, age, following, shown, until, write
from tests.media_logs import T0

REWARD, EVALUATION = "rollout/ep_rew_mean", "eval/mean_reward"
COPIED = 10**6  # seconds after the training


def save(folder, name, at):
    write(folder, {name: b""})
    for path in (folder / name, (folder / name).parent):
        os.utime(path, (T0 + at, T0 + at))


def log(folder, metrics=None, start=0, steps=range(10, 1001, 10)):
    """A step takes a second. A metric is left out where it gives None."""
    records = [version_event(T0 + start)]
    for step in steps:
        values = {name: value(step) for name, value in (metrics or {REWARD: float}).items()}
        records += [
            event(T0 + start + step, step, simple(name, value)) for name, value in values.items() if value is not None
        ]
    name = f"events.out.tfevents.{T0 + start:.0f}.node01"
    write(folder, {name: b"".join(map(tfrecord, records))})
    os.utime(folder / name, (T0 + start + steps[-1],) * 2)


def periodic(folder, start=0, steps=range(100, 1001, 100), prefix="ckpt/rl_model"):
    for step in steps:
        save(folder, f"{prefix}_{step}_steps.zip", start + step)


def steps_of(runs):
    return {run.name: [one.step for one in run.checkpoints] for run in runs}


def best(capsys, *words):
    status = main(["show", "--best-checkpoint", *map(str, words)])
    return status, *capsys.readouterr()


@pytest.mark.parametrize(
    ("metrics", "name", "step"),
    [
        ([REWARD], "models/ppo_500_steps.zip", 500),
        (["Train/mean_reward", "Perf/total_fps"], "model_500.pt", 500),
        (["Reward / Total reward (mean)"], "checkpoints/agent_500.pt", 500),
        (["reward/reward", "len/len"], "checkpoint_p0/best_000000012_500_reward_3.1.pth", 500),
        (["rewards/step", "performance/step_fps", "info/epochs"], "nn/last_Ant_ep_50_rew_4.2.pth", 500),
        (["rewards/step", "performance/step_fps"], "nn/last_Ant_ep_50_rew_4.2.pth", None),
        (["critic/score/mean"], "checkpoints/global_step_500/actor.pt", 500),
        (["reward", "frac_reward_zero_std"], "checkpoint-500/model.pt", 500),
        (["episode_reward_mean"], "checkpoint_000050/state.pkl", None),
        (["reward"], "sac_500_steps.zip", 500),
        (["reward"], "model_500.pt", None),
        (["reward"], "last.pt", None),
    ],
)
def test_a_copied_checkpoint_is_placed_by_its_frameworks_name_alone(tmp_path, metrics, name, step):
    log(tmp_path, dict.fromkeys(metrics, lambda step: step / 10))
    save(tmp_path, name, COPIED)
    (run,) = rltui.load(tmp_path)
    (found,) = run.checkpoints
    assert found.step == step
    assert str(tmp_path / name).startswith(found.path)


def test_one_with_no_number_stands_where_the_run_was_when_it_was_written(tmp_path):
    log(tmp_path, {"reward": float})
    save(tmp_path, "last.pt", 733)
    save(tmp_path, "best.pt", -500)
    (run,) = rltui.load(tmp_path)
    assert [(os.path.basename(one.path), one.step) for one in run.checkpoints] == [("last.pt", 730)]


def test_times_that_an_archive_has_reset_place_none(tmp_path):
    log(tmp_path, {"reward": float})
    save(tmp_path, "last.pt", 0)
    (run,) = rltui.load(age(tmp_path))
    assert [one.step for one in run.checkpoints] == [None]


def test_another_frameworks_name_is_no_checkpoint(tmp_path):
    log(tmp_path, {"episode_reward_mean": float})
    save(tmp_path, "params.pkl", 500)
    assert rltui.load(tmp_path)[0].checkpoints == ()


def test_what_an_earlier_launch_left_is_not_the_runs(tmp_path):
    periodic(tmp_path, start=-5000, steps=range(100, 3001, 100))
    periodic(tmp_path, steps=[100, 200])
    log(tmp_path)
    assert list(steps_of(rltui.load(tmp_path)).values()) == [[100, 200]]


def test_launches_that_share_a_folder_get_what_each_wrote_last(tmp_path, capsys):
    log(tmp_path / "tb/PPO_1")
    periodic(tmp_path)
    log(tmp_path / "tb/PPO_2", {REWARD: math.sqrt}, start=5000, steps=range(10, 801, 10))
    periodic(tmp_path, start=5000, steps=range(100, 801, 100))
    assert steps_of(rltui.load(tmp_path)) == {"tb/PPO_1": [900, 1000], "tb/PPO_2": list(range(100, 801, 100))}
    assert best(capsys, tmp_path)[:2] == (2, "")
    assert best(capsys, tmp_path, "--filter", "PPO_2")[:2] == (0, f"{tmp_path}/ckpt/rl_model_800_steps.zip\n")


def test_seeds_that_ran_at_once_get_only_those_under_their_own_name(tmp_path):
    log(tmp_path / "tb/seed0")
    log(tmp_path / "tb/seed1", {REWARD: math.sqrt})
    periodic(tmp_path)
    periodic(tmp_path, steps=[300], prefix="models/seed1/ppo")
    assert steps_of(rltui.load(tmp_path)) == {"tb/seed0": [], "tb/seed1": [300]}


@pytest.mark.parametrize("prefixes", [["pretrained/ppo"], ["ckpt/ppo", "ckpt/dqn"]])
def test_copies_that_may_be_of_a_training_with_no_log_are_left_out(tmp_path, prefixes):
    log(tmp_path)
    for prefix in prefixes:
        periodic(tmp_path, start=COPIED, prefix=prefix)
    assert rltui.load(tmp_path)[0].checkpoints == ()


def test_a_resumed_training_has_those_of_both_launches(tmp_path):
    metrics = {"Train/mean_reward": float, "Perf/total_fps": float}
    log(tmp_path / "a", metrics, steps=range(0, 560, 10))
    log(tmp_path / "b", metrics, start=200, steps=range(500, 1001, 10))
    for name, at in {
        "a/model_400.pt": 400,
        "a/model_500.pt": 500,
        "a/model_550.pt": 550,
        "b/model_900.pt": 1100,
    }.items():
        save(tmp_path, name, at)
    settings = "seed: 1\ngamma: 0.9\nlam: 0.9\nclip: 0.2\nlr: 0.1\n"
    write(tmp_path, {"a/config.yaml": settings, "b/config.yaml": settings})
    assert steps_of(rltui.load(tmp_path)) == {"a": [400, 500, 900, None]}


def test_they_are_followed_as_they_come_and_go_and_never_opened(tmp_path):
    class Watchful(LocalStore):
        def read(self, path, offset, size):
            assert not path.endswith(".zip")
            return super().read(path, offset, size)

    log(tmp_path / "a")
    log(tmp_path / "b", {REWARD: math.sqrt})
    watching = Watching(tmp_path, Watchful())
    other = watching.settled()[1]
    periodic(tmp_path / "a", steps=[100, 200])
    assert steps_of(watching.settled()) == {"a": [100, 200], "b": []}
    (tmp_path / "a/ckpt/rl_model_100_steps.zip").unlink()
    periodic(tmp_path / "a", steps=[300])
    assert steps_of(watching.settled()) == {"a": [200, 300], "b": []}
    assert watching.runs[1] is other


def test_one_that_comes_with_no_new_point_shows(tmp_path):
    log(tmp_path)
    with following(tmp_path) as latest:
        until(lambda: latest().runs and not latest().runs[0].loading)
        write(tmp_path, {"last.pt": b""})
        (found,) = until(lambda: latest().runs[0].checkpoints)
    assert found.path == f"{tmp_path}/last.pt"


def test_the_held_out_score_chooses(tmp_path, capsys):
    log(tmp_path, {REWARD: float, EVALUATION: lambda step: None if step % 50 else -abs(step - 650)})
    periodic(tmp_path)
    status, out, err = best(capsys, tmp_path)
    assert (status, out) == (0, f"{tmp_path}/ckpt/rl_model_700_steps.zip\n")
    assert "held-out eval/mean_reward is -50" in err
    assert "flatters" in err
    save(tmp_path, "best/best_model.zip", COPIED)
    (run,) = shown(capsys, "show", "--json", tmp_path)
    assert {"path": run["best_checkpoint"], "step": 650} in run["checkpoints"]
    (listed,) = shown(capsys, "ls", "--json", tmp_path)
    assert listed["best_checkpoint"] == f"{tmp_path}/best/best_model.zip"
    assert "checkpoints" not in listed


def test_a_lucky_point_does_not_choose(tmp_path, capsys):
    log(tmp_path, {REWARD: lambda step: 1200 if step == 200 else step})
    periodic(tmp_path)
    assert best(capsys, tmp_path)[1] == f"{tmp_path}/ckpt/rl_model_1000_steps.zip\n"


def test_the_lowest_validation_loss_chooses(tmp_path, capsys):
    log(
        tmp_path,
        {"train/loss": lambda step: 100 / step, "eval/loss": lambda step: abs(step - 300), "eval/runtime": float},
    )
    for step in (100, 300, 900):
        save(tmp_path, f"checkpoint-{step}/optimizer.pt", step)
    assert best(capsys, tmp_path)[1] == f"{tmp_path}/checkpoint-300\n"


def test_there_is_no_best_without_a_step(tmp_path, capsys):
    log(tmp_path)
    assert best(capsys, tmp_path)[:2] == (1, "")
    save(tmp_path, "model_1.pt", COPIED)
    save(tmp_path, "model_2.pt", COPIED)
    status, out, err = best(capsys, tmp_path)
    assert (status, out) == (1, "")
    assert "none has a known step" in err


def test_a_collapse_names_the_last_good_one_and_the_chart_marks_them(tmp_path, capsys):
    log(tmp_path, {REWARD: lambda step: min(step, 400) + step % 30 / 10 if step < 650 else 10})
    periodic(tmp_path)
    (run,) = shown(capsys, "show", "--json", tmp_path)
    (collapse,) = (one for one in run["findings"] if one["kind"] == "collapse")
    assert f"the last good checkpoint is {tmp_path}/ckpt/rl_model_600_steps.zip" in collapse["message"]
    main(["plot", str(tmp_path)])
    (axis,) = (line for line in capsys.readouterr().out.splitlines() if "└" in line)
    assert (axis.count("□"), axis.count("■")) == (9, 1)
