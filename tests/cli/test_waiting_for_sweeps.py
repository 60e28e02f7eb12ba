import json
import os
import time
from contextlib import nullcontext
from dataclasses import replace

import pytest

from rltui.cli import alert, wait
from rltui.model import End, Origin
from rltui.runs.snapshot import Snapshot
from tests.analysis.test_sweeps import CRASH, member

COMMANDS = [["wait"], ["alert", "--until-ended"]]


def ended(name, **fields):
    now = time.time()
    return replace(member(name, now - 105, 100, now, **fields), origins=(Origin(f"/runs/{name}.csv"),))


class Script:
    """Hands out the next snapshot at each look. A command that waits beyond the last one fails the test."""

    def __init__(self, moments):
        self.latest, *self.left = (Snapshot(tuple(runs)) for runs in moments)

    def next(self, seconds):
        self.latest = self.left.pop(0)
        return self.latest


@pytest.fixture
def through(call, monkeypatch):
    def through(words, *moments, status=0):
        script = Script(moments)
        monkeypatch.setattr(alert, "_TICK", 0)
        for module in (wait, alert):
            monkeypatch.setattr(module, "follow", lambda *args, **named: nullcontext(script))
        printed = call(*words, status=status)
        assert not script.left, "it ended too soon"
        return printed.err

    return through


@pytest.mark.parametrize("words", COMMANDS)
def test_it_lasts_until_the_launcher_is_done(through, words):
    first = [ended("a", active=True)]
    through(words, first, first, [ended("a", active=False), ended("b", active=False, end=CRASH)], status=1)


@pytest.mark.parametrize("words", COMMANDS)
@pytest.mark.parametrize("started", [1, None])
def test_a_sweep_whose_launcher_died_is_no_success(through, words, started):
    moments = ([ended("a", total=6, started=started, active=active)] for active in (True, False))
    assert "sweep grid: 1 of 6, over, cut short" in through(words, *moments, status=3)


@pytest.mark.parametrize("words", COMMANDS)
@pytest.mark.parametrize(("pruned", "status"), [(True, 0), (False, 3)])
def test_a_pruned_trial_is_no_failure(through, words, pruned, status):
    through(
        words, [ended("a", total=2), ended("b", total=2, budget=900, end=End("stopped"), pruned=pruned)], status=status
    )


@pytest.mark.parametrize("words", COMMANDS)
def test_a_failed_trial_may_be_restored(through, words):
    failed = [ended("a", total=1, restarts=True, end=CRASH)]
    through(words, failed, failed, [ended("a", total=1, restarts=True)])


def test_runs_that_started_out_of_view_are_not_missed(through):
    through(["wait"], [ended("a", total=6, started=6, active=False)])


def test_the_first_run_of_a_loop_is_waited_beyond(through):
    through(["wait"], *([ended("a", sure=False, active=active)] for active in (True, False)))


@pytest.mark.parametrize("words", COMMANDS)
def test_one_runs_own_folder_is_done_when_the_sweep_goes_on_elsewhere(through, words):
    through([*words, "run/"], *([ended("a", total=6, started=started, active=True)] for started in (1, 2)))
    just_now = ended("a", active=True)
    through([*words, "run/"], [just_now], [replace(just_now, active_at=time.time() - 400)])


def test_a_pause_is_explained_once(through):
    first = [ended("a", total=2)]
    said = through(["wait"], first, first, first, [*first, ended("b", total=2)])
    assert said.count("still waiting: sweep grid: 1 of 2, ends about") == 1


def test_a_timeout_names_the_sweep(through):
    said = through(["wait", "--timeout", "0"], [ended("a", active=True)], status=124)
    assert "sweep grid: 1 started, more may follow" in said


@pytest.mark.parametrize(("failed", "status"), [("ppo2", 1), ("dqn", 0)])
def test_later_runs_of_the_sweep_count_if_they_fit_the_filter(through, failed, status):
    runs = [ended(name, total=3, end=CRASH if name == failed else None) for name in ("ppo1", "dqn", "ppo2")]
    through(["wait", "--filter", "ppo"], runs[:1], runs[:2], runs, status=status)


@pytest.mark.parametrize(("words", "last"), [([], 2), (["--filter", "ppo"], 3)])
def test_a_number_of_runs(through, words, last):
    runs = [replace(ended(name), sweep=None) for name in ("ppo1", "dqn", "ppo2")]
    said = through(["wait", "--runs", "2", *words], *(runs[:count] for count in range(last + 1)))
    assert "1 of 2 runs have appeared" in said


@pytest.mark.parametrize("text", ["0", "-1", "1.5", "many"])
def test_a_wrong_number_of_runs(call, text):
    assert "whole number above zero" in call("wait", "--runs", text, status=2).err


@pytest.mark.parametrize(("age", "status"), [(10, 124), (3600, 1)])
def test_a_tune_trials_failure_is_final_only_when_no_restore_follows(call, tmp_path, age, status):
    then, trial = time.time() - age, tmp_path / "PPO_ab12c_00000_0"
    trial.mkdir()
    state = {"trial_data": [[json.dumps({"trial_id": "ab12c_00000", "status": "RUNNING"}), "{}"]]}
    (tmp_path / "experiment_state-2025.json").write_text(json.dumps(state))
    rows = (
        {"reward": at, "training_iteration": at, "time_this_iter_s": 1, "timestamp": then - 9 + at} for at in (1, 2)
    )
    (trial / "result.json").write_text("".join(json.dumps(row) + "\n" for row in rows))
    date = time.strftime("%Y-%m-%d_%H-%M-%S", time.localtime(then))
    (trial / "error.txt").write_text(f"Failure # 1 (occurred at {date})\nRuntimeError: the worker died\n")
    for path in tmp_path.rglob("*.*"):
        os.utime(path, (then, then))
    assert "crashed" in call("wait", tmp_path, "--timeout", 0, status=status).err
