"""One training may open several of a tracker's runs, and one such run may hold several trainings."""

import random

import pytest

import rltui
from benchmarks.encoding import block_log, exit_record, field, history_record, run_record
from tests.helpers import write

T0 = 1.7e9


def rewards(seed, count=30):
    noise = random.Random(seed)
    return [n + noise.random() for n in range(count)]


def tracked(name, values, start=T0, config=None, script="train.py"):
    rows = (history_record(n, {"reward": value, "_timestamp": start + 9 * n}) for n, value in enumerate(values))
    records = [run_record(name, start, config or {"lr": 0.1}), field(26, field(6, script)), *rows, exit_record(0)]
    return {f"wandb/run-20231114_221320-{name}/run-{name}.wandb": block_log(records)}


@pytest.mark.parametrize(
    ("other", "count"),
    [
        ({"start": T0 + 1}, 1),
        ({"values": rewards(1)[:-1]}, 1),
        ({"start": T0 + 60}, 2),
        ({"values": rewards(2)}, 2),
        ({"values": rewards(1)[:20] + rewards(2)[20:]}, 2),
        ({"config": {"lr": 0.2}}, 2),
        ({"script": "other.py"}, 2),
    ],
    ids=["a worker", "one behind", "a rerun", "another seed", "parts later", "another setting", "another script"],
)
def test_workers_that_log_the_same_averages_are_one_run(tmp_path, other, count):
    files = tracked("aa", rewards(1)) | tracked("bb", **{"values": rewards(1), **other})
    runs = rltui.load(write(tmp_path, files))
    assert len(runs) == count
    assert all(len(run.metrics["reward"]) == 30 for run in runs)


def test_workers_are_one_run_from_their_first_average(tmp_path):
    assert len(rltui.load(write(tmp_path, tracked("aa", rewards(1)[:1]) | tracked("bb", rewards(1)[:1])))) == 1


def test_trainings_that_are_stuck_at_one_value_stay_apart(tmp_path):
    assert len(rltui.load(write(tmp_path, tracked("aa", [-200] * 30) | tracked("bb", [-200] * 30)))) == 2


@pytest.mark.parametrize(("trials", "mixed"), [(1, [False]), (3, [False, False, True])])
def test_a_history_of_several_trials_is_flagged(tmp_path, trials, mixed):
    curves = [rewards(seed) for seed in range(trials)]
    console = "".join(f"episode {n} score: {value:.2f}\n" for curve in curves for n, value in enumerate(curve, 1))
    files = tracked("aa", [value for curve in curves for value in curve])
    files["wandb/run-20231114_221320-aa/files/output.log"] = console
    assert [run.mixed for run in rltui.load(write(tmp_path, files))] == mixed
