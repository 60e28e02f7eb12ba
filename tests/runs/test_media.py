"""Videos and dumps in folders: whose they are, and how they are followed."""

import json

import pytest

import rltui
from benchmarks.encoding import block_log, history_record, run_record
from rltui.storage.store import LocalStore
from tests import media_logs as logs
from tests.helpers import Watching, append, one_run, shown, write
from tests.media_logs import EVENTS, PROGRESS, RED, T0, VERL, dump, events

CLIP, DUMP, LOG = logs.gif(RED), dump(1, ("q", "a", 1)), events(*logs.rewards(1, 2))


def owned(runs):
    return {run.name: list(run.media) for run in runs if run.media}


@pytest.mark.parametrize(
    ("name", "stream", "unit", "step"),
    [
        ("rl-video-episode-8.mp4", "rl-video-episode", "episodes", 8),
        ("rl-video-step-2000-to-step-2200.mp4", "rl-video-step", "steps", 2000),
        ("videos/train/rl-video-step-0.mp4", "videos/train/rl-video-step", "steps", 0),
        ("gifs/ppo2_ep_12_reward_-3.5.GIF", "gifs/ppo2_ep_reward_#", "episodes", 12),
        ("sleep-3.webm", "sleep", "", 3),
        ("eval_video/100.mp4", "eval_video", "", 100),
        ("final.mp4", "final.mp4", "", None),
    ],
)
def test_a_video_is_placed_by_its_name(tmp_path, capsys, name, stream, unit, step):
    assert one_run(tmp_path, {"progress.csv": PROGRESS, name: CLIP}).media[stream].unit == unit
    (run,) = shown(capsys, "show", "--json", tmp_path)
    assert run["media"] == {stream: {"kind": "video", "count": 1, "first_step": step, "last_step": step}}


@pytest.mark.parametrize(
    ("logs", "media", "expected"),
    [
        (["a/", "b/"], ["a/videos/v-step-1.gif"], {"a": ["videos/v-step"]}),
        (
            ["runs/a/", "runs/b/"],
            ["videos/a/v-step-1.gif", "videos/b-eval/v-step-1.gif"],
            {"runs/a": ["videos/v-step"], "runs/b": ["videos/b-eval/v-step"]},
        ),
        (["x/PPO_1/", "y/PPO_1/"], ["x/videos/v-step-1.gif"], {"x/PPO_1": ["videos/v-step"]}),
        (
            ["tensorboard_log/gsm/a/", "tensorboard_log/gsm/b/"],
            ["rollouts/gsm/b/1.jsonl"],
            {"tensorboard_log/gsm/b": ["rollouts"]},
        ),
        (["a/", "b/"], ["videos/v-step-1.gif"], {}),
        (["runs/a/"], ["videos/deleted/v-step-1.gif", "docs/demo.gif", "videos/intro.gif"], {}),
        (["ppo/seed1/", "ppo/seed2/"], ["videos/ppo/v-step-1.gif"], {}),
    ],
)
def test_a_folder_goes_to_the_one_run_that_it_fits(tmp_path, logs, media, expected):
    files = {name: DUMP if name.endswith("jsonl") else CLIP for name in media}
    assert owned(rltui.load(write(tmp_path, files | {folder + EVENTS: LOG for folder in logs}))) == expected


def test_verls_config_says_whose_dumps_they_are(tmp_path):
    def log(name, folder):
        return block_log([run_record(name, T0, {"trainer": {"rollout_data_dir": folder}}), history_record(1, {"x": 1})])

    files = {
        "wandb/run-1-a/run-a.wandb": log("a", "/scratch/me/out/first"),
        "wandb/run-2-b/run-b.wandb": log("b", "../c"),
    }
    write(tmp_path, {"c/1.jsonl": DUMP})
    runs = rltui.load(write(tmp_path / "top", files | {"out/first/1.jsonl": DUMP}))
    assert owned(runs) == {"wandb/run-1-a": ["out/first"]}


def test_dumps_are_never_runs_and_numbered_logs_still_are(tmp_path, capsys):
    seeds = {f"seeds/{n}.jsonl": "".join(json.dumps({"step": s, "reward": s}) + "\n" for s in range(9)) for n in (0, 1)}
    runs = rltui.load(
        write(tmp_path, seeds | {f"dumps/{n}.jsonl": DUMP for n in range(3)} | {"videos/log.csv": PROGRESS})
    )
    assert ([run.name for run in runs], owned(runs)) == (["seeds/0.jsonl", "seeds/1.jsonl"], {})
    verdicts = {one["path"]: one.get("reason") for one in shown(capsys, "show", "--explain", "--json", tmp_path)}
    assert verdicts[f"{tmp_path}/dumps/2.jsonl"] == "a table that belongs to no one run"


def test_loading_opens_no_video_and_only_the_start_of_a_few_dumps(tmp_path):
    class Counting(LocalStore):
        def read(self, path, offset, size):
            reads.append(path)
            return super().read(path, offset, size)

    reads = []
    write(tmp_path, {"train.log": VERL} | {f"r/{n}.jsonl": DUMP for n in range(80)} | {"videos/v-step-1.gif": CLIP})
    (run,) = Watching(tmp_path, Counting()).settled()
    assert (len(run.media["r"]), sum("train.log" not in path for path in reads)) == (80, 3)


def test_items_come_and_go_live(tmp_path):
    watching = Watching(write(tmp_path, {EVENTS: LOG, "rollouts/1.jsonl": ""}))
    (before,) = watching.settled()
    write(tmp_path, {"rollouts/1.jsonl": DUMP, "videos/v-step-1.gif": CLIP})
    append(tmp_path / EVENTS, events((3, logs.text("notes", "new")), start=False))
    (run,) = watching.settled()
    assert (dict(before.media), list(run.media)) == ({}, ["rollouts", "videos/v-step", "notes"])
    assert watching.settled()[0] is run
    append(tmp_path / EVENTS, events((4, logs.text("notes", "newer")), start=False))
    write(tmp_path, {"rollouts/2.jsonl": DUMP})
    (tmp_path / "videos/v-step-1.gif").unlink()
    (tmp_path / "videos").rmdir()
    (later,) = watching.settled()
    assert {name: len(stream) for name, stream in later.media.items()} == {"rollouts": 2, "notes": 2}
    assert [item.load() for item in run.media["notes"]] == ["new"]


def test_a_joined_training_has_the_media_of_all_its_pieces(tmp_path):
    from rltui.cli.main import main

    for name, steps in (("a", (1, 2)), ("b", (3, 4))):
        write(tmp_path, {f"{name}/{EVENTS}": events(*logs.rewards(*steps), (steps[1], logs.text("t", name)))})
    assert main(["annotate", "--join", str(tmp_path / "a"), str(tmp_path / "b")]) == 0
    (run,) = rltui.load(tmp_path / "a", tmp_path / "b")
    assert [item.load() for item in run.media["t"]] == ["a", "b"]
