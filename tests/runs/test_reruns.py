"""A rerun with the same seed has the same points, and is another training."""

import json
from pathlib import Path

import pytest

import rltui
from tests.helpers import write
from tests.runs.test_merging import T0, curve, events, table

SAMPLES = Path(__file__).parents[2] / "sample_logs"
REWARDS = curve(30)
FIRST = events("a", {"reward": REWARDS})


def timed(start, pace=1):
    clock = "timestamp" if start else "time_elapsed"
    rows = (f"{n}00,{value:.3f},{start + pace * n}\n" for n, value in enumerate(REWARDS, 1))
    return f"step,reward,{clock}\n" + "".join(rows)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (timed(T0), 1),
        (timed(T0 + 2), 1),
        (timed(T0 + 7200), 1),
        (timed(0), 1),
        (timed(T0 + 40), 2),
        (timed(T0 + 5000), 2),
        (timed(T0, 3), 2),
        (timed(0, 2), 2),
    ],
    ids=["at once", "just after", "another zone", "same pace", "next", "later", "slower", "slower with no date"],
)
def test_clocks_tell_a_rerun(text, count, tmp_path):
    assert len(rltui.load(write(tmp_path, FIRST | {"b/log.csv": text}))) == count


@pytest.mark.parametrize(
    ("config", "count"),
    [
        ({"total_timesteps": 3000, "log_dir": "elsewhere"}, 1),
        ({"total_timesteps": 4000}, 2),
        ({"total_steps": 4000}, 2),
        ({"checkpoint_every": 7}, 2),
    ],
)
def test_a_budget_or_setting_tells_a_rerun(config, count, tmp_path):
    first = {"total_timesteps": 3000, "checkpoint_every": 5, "log_dir": "here"}
    configs = {"a/config.json": json.dumps(first), "b/config.json": json.dumps(config)}
    assert len(rltui.load(write(tmp_path, FIRST | configs | {"b/log.csv": table(REWARDS)}))) == count


def test_a_run_with_an_event_file_of_its_own_takes_no_second(tmp_path):
    second = events("b", {"reward": REWARDS}, start=1, pid=2) | {"b/progress.csv": table(REWARDS)}
    assert len(rltui.load(write(tmp_path, FIRST | second))) == 2


def test_a_log_with_no_clock_does_not_tie_a_training_to_its_rerun(tmp_path):
    console = "".join(f"step={n}00 reward={value:.3f}\n" for n, value in enumerate(REWARDS, 1))
    runs = rltui.load(write(tmp_path, FIRST | {"b/log.csv": timed(T0 + 5000), "nohup.out": console}))
    assert sorted(run.name for run in runs) == ["a", "b"]


def test_every_sample_training_is_listed():
    listed = {Path(run.path) for run in rltui.load(SAMPLES)}
    folders = [folder for folder in SAMPLES.iterdir() if folder.is_dir()]
    assert listed == {Path(run.path) for folder in folders for run in rltui.load(folder)}
    assert listed >= {*SAMPLES.glob("sb3/*"), *SAMPLES.glob("sweep/*"), *SAMPLES.glob("verdicts/*")}
