"""What a launcher's own files and flags say of a sweep."""

import json

import pytest

import rltui
from benchmarks.encoding import block_log, field, history_record
from rltui.formats.text.arguments import settings_of
from tests.helpers import write

LOG = "step,reward\n" + "".join(f"{n},{n}\n" for n in range(5))
BASIC = {"_target_": "hydra._internal.core_plugins.basic_sweeper.BasicSweeper", "params": None}


@pytest.mark.parametrize(
    ("sweeper", "overrides", "total"),
    [
        (BASIC, ["lr=1,2", "seed=range(3)", "n=5"], 6),
        (BASIC, ["net=[64,64],[8]", "name='a,b'", "+env=choice(a, b, c)", r"x=a\,b"], 6),
        (BASIC, ["lr=range(0,0.3,0.1)", "seed=range(5,0,-2)"], 9),
        (BASIC | {"params": {"seed": "1,2,3", "lr": "1,2"}}, ["lr=7"], 3),
        (BASIC, ["env=glob(*)", "seed=1,2"], None),
        (BASIC, ["seed=range(1,5,0)"], None),
        ({"_target_": "plugins.OptunaSweeper", "n_trials": 20}, ["lr=choice(1,2)"], 20),
        ({"_target_": "plugins.Other"}, ["lr=1,2"], None),
    ],
)
def test_hydras_multirun(tmp_path, sweeper, overrides, total):
    index = json.dumps({"hydra": {"sweeper": sweeper, "overrides": {"task": overrides}}, "lr": 1})
    logs = {"a/0/progress.csv": LOG, "a/1/logs/deep/progress.csv": LOG + "5,1\n", "b/progress.csv": LOG + "5,2\n"}
    first, second, other = rltui.load(write(tmp_path, {"a/multirun.yaml": index, **logs}))
    assert first.sweep == second.sweep and first.sweep.total == total
    assert other.sweep is None and not first.config


def test_a_wandb_sweep(tmp_path):
    for id, sweep in (("a", "x7"), ("b", "x7"), ("c", "")):
        records = [field(17, field(1, id), field(12, sweep)), history_record(0, {"reward": ord(id)})]
        write(tmp_path, {f"{id}/run-{id}.wandb": block_log(records)})
    assert [run.sweep and run.sweep.name for run in rltui.load(tmp_path)] == ["x7", "x7", None]


def test_a_tune_experiment(tmp_path):
    state = json.dumps({"trial_data": [[json.dumps({"trial_id": f"ab_{n}"})] for n in range(2)]})
    logs = {f"exp/PPO_ab_{n}_x/progress.csv": LOG + f"5,{n}\n" for n in range(2)}
    first, second = rltui.load(write(tmp_path, {"exp/experiment_state-1.json": state, **logs}))
    assert first.sweep == second.sweep and (first.sweep.name, first.sweep.total) == ("exp", None)


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("-m lr=1,2 seed=range(3) n=5 net=[1,2] hydra/launcher=joblib", ["n", "net"]),
        ("lr=1,2 n=5 --multirun", ["n"]),
        ("-m ppo sizes=1,2", ["m", "sizes"]),
    ],
)
def test_a_launchers_flags_and_lists_are_no_settings(words, names):
    assert list(settings_of(["python", "train.py", *words.split()])) == names
