"""Against a stand-in for squeue. scripts/check_slurm.py does the same against a real one."""

import os
import time

import pytest

import rltui
from benchmarks.encoding import event, simple, tfrecord
from rltui.analysis.report import assess
from tests.helpers import append, shown, until, write
from tests.host.conftest import watching


class Slurm:
    def __init__(self, tools, folder):
        self.program, self.folder, self._calls = tools / "squeue", folder, tools / "calls"
        self.lists()

    def does(self, script):
        draft = self.program.with_suffix(".new")
        draft.write_text(f"#!/bin/sh\necho >> {self._calls}\n{script}\n")
        draft.chmod(0o755)
        draft.replace(self.program)

    def lists(self, *jobs):
        self.does("\n".join(f"echo '{self._line(**job)}'" for job in jobs))

    def _line(self, id="4812345", state="RUNNING", left="1:30:00", output="", task="N/A", age=1000, ended=5400):
        known_as, now = id if task == "N/A" else f"4812340_{task}", int(time.time())
        cells = (id, known_as, "4812340", task, state, "gpu12", "gpu12", left, now - age, now + ended, "me")
        return "".join(f"{cell}|" for cell in (*cells, self.folder, output, "", "a|name"))

    @property
    def calls(self):
        return len(self._calls.read_text()) if self._calls.exists() else 0


@pytest.fixture
def slurm(own_home, tmp_path):
    return Slurm(own_home / "bin", tmp_path)


def console(first=1, last=10):
    """100 steps a second, of a million."""
    rule = "-" * 36 + "\n"
    table = "| time/              |             |\n|    time_elapsed    | {:<11} |\n|    total_timesteps | {:<11} |\n"
    return "".join(rule + table.format(10 * n, 1000 * n) + rule for n in range(first, last + 1))


def status(run):
    found = assess(run, time.time()).status
    return found.state, found.evidence


def test_the_job_shows_and_warns_where_it_will_cut_the_run(slurm, tmp_path, capsys):
    write(tmp_path, {"slurm-4812345.out": console(), "slurm-77.out": console()})
    slurm.lists({})
    unknown, run = shown(capsys, "show", "--json", "--total", "1e6", tmp_path)
    assert unknown["job"] is None and unknown["status"] == "running" and slurm.calls == 1
    assert run["job"] == {
        "id": "4812345",
        "state": "RUNNING",
        "node": "gpu12",
        "remaining_seconds": pytest.approx(5400, abs=60),
    }
    (warning,) = (one for one in run["findings"] if one["kind"] == "time_limit")
    assert warning["severity"] == "warning" and warning["step"] == pytest.approx(550_000, rel=0.02)
    assert "time_limit" not in str(shown(capsys, "show", "--json", "--total", "1e5", tmp_path)[1]["findings"])


@pytest.mark.parametrize(
    ("name", "job", "linked"),
    [
        ("logs/train.log", {"output": "logs/train.log"}, "4812345"),
        ("logs/me-4812340-007.log", {"output": "logs/%u-%A-%3a.log", "task": "7"}, "4812340_7"),
        ("runs/ppo_4812345/log.txt", {"left": "UNLIMITED"}, "4812345"),
        ("logs/4812340.log", {"output": "logs/%j.log", "id": "4812340", "task": "7"}, "4812340_7"),
        ("logs/task7.log", {"output": "logs/task7.log", "task": "7"}, "4812340_7"),
        ("logs/4812340.log", {"output": "logs/%A.log", "id": "4812340", "task": "7"}, None),
        ("train.log", {"output": "train.log", "task": "7"}, None),
        ("runs/4812340_7/log.txt", {"id": "4812340", "task": "7"}, "4812340_7"),
        ("runs/4812340_6/log.txt", {"id": "4812340", "task": "7"}, None),
        ("runs/4812340/seed6/log.txt", {"id": "4812340", "task": "7"}, None),
        ("runs/job-12/log.txt", {"id": "12"}, "12"),
        ("runs/seed_12/log.txt", {"id": "12"}, None),
        ("train.log", {"output": "train.log", "state": "PENDING"}, None),
        ("train.log", {"output": "train.log", "age": -600}, None),
    ],
)
def test_linking(slurm, tmp_path, name, job, linked):
    slurm.lists(job)
    (run,) = rltui.load(write(tmp_path, {name: console()}))
    assert (run.job and run.job.id) == linked


def test_an_event_file_from_the_jobs_node_and_its_output_are_one_run(slurm, tmp_path):
    events = tfrecord(event(time.time(), 1000, simple("reward", 1)))
    name = f"runs/PPO_1/events.out.tfevents.{int(time.time()) - 50}.gpu12.cluster.99.0"
    write(tmp_path, {name: events, "slurm-4812345.out": console()})
    slurm.lists({})
    assert [(run.name, run.job.id, len(run.formats)) for run in rltui.load(tmp_path)] == [("runs/PPO_1", "4812345", 2)]


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        ("TIMEOUT", ("crashed", "job 4812345 reached its SLURM time limit")),
        ("CANCELLED", ("stopped", "job 4812345 was cancelled")),
        ("COMPLETED", ("ended", "job 4812345 completed, and no budget is known")),
        (None, ("ended", "job 4812345 has left the queue, and no budget is known")),
    ],
)
def test_a_job_that_was_seen_ends_its_run_for_good(slurm, tmp_path, state, expected):
    write(tmp_path, {"slurm-4812345.out": console()})
    slurm.lists({})
    rltui.load(tmp_path)
    for jobs in ([{"state": state, "ended": 0}] if state else [], []):
        slurm.lists(*jobs)
        assert status(rltui.load(tmp_path)[0]) == expected


def test_a_task_keeps_its_own_ending_when_only_its_sibling_is_listed(slurm, tmp_path):
    write(tmp_path, {"slurm-4812340_0.out": console()})
    sibling = {"id": "4812340", "task": "1"}
    failed = {"id": "4812341", "task": "0", "state": "OUT_OF_MEMORY", "ended": 0}
    for jobs in ([failed, sibling], [sibling], [sibling | {"state": "COMPLETED", "ended": 0}]):
        slurm.lists(*jobs)
        assert status(rltui.load(tmp_path)[0]) == ("crashed", "job 4812340_0 ran out of memory")


def test_a_tasks_default_output_is_its_console(slurm, tmp_path):
    events = tfrecord(event(time.time(), 1000, simple("reward", 1)))
    name = f"runs/4812340_7/events.out.tfevents.{int(time.time()) - 50}.gpu12.99.0"
    write(tmp_path, {name: events, "slurm-4812340_7.out": console()})
    slurm.lists({"task": "7", "output": tmp_path / "slurm-4812345.out"})
    assert [(run.job.id, len(run.formats)) for run in rltui.load(tmp_path)] == [("4812340_7", 2)]


def test_the_only_job_on_a_node_is_not_that_of_a_run_whose_own_may_have_left(slurm, tmp_path):
    began = int(time.time()) - 900
    name = f"runs/PPO_1/events.out.tfevents.{began}.gpu12.99.0"
    write(tmp_path, {name: tfrecord(event(began + 100, 1000, simple("reward", 1)))})
    os.utime(tmp_path / name, (began + 100,) * 2)
    slurm.lists({"task": "1"})
    assert rltui.load(tmp_path)[0].job is None


def test_a_run_that_outlives_its_job_is_running(slurm, tmp_path):
    log = write(tmp_path, {"slurm-4812345.out": console()}) / "slurm-4812345.out"
    for jobs in ([{}], []):
        slurm.lists(*jobs)
        rltui.load(tmp_path)
    append(log, console(11, 12))
    os.utime(log, (time.time() + 10,) * 2)
    assert status(rltui.load(tmp_path)[0])[0] == "running"


@pytest.mark.parametrize("script", ["exit 1", "echo 'squeue: error: timed out' >&2", "echo nonsense", "exec sleep 60"])
def test_a_failed_call_says_nothing(slurm, tmp_path, monkeypatch, script):
    write(tmp_path, {"slurm-4812345.out": console()})
    slurm.lists({})
    rltui.load(tmp_path)
    slurm.does(script)
    monkeypatch.setattr("rltui.host.jobs.TIMEOUT", 0.5)
    (run,) = rltui.load(tmp_path)
    assert run.job is None and status(run)[0] == "running"


def test_one_call_a_minute_serves_all_paths(slurm, tmp_path):
    log = write(tmp_path, {"a/slurm-4812345.out": console(), "b/x.out": console()}) / "a/slurm-4812345.out"
    slurm.lists({})
    rltui.load(tmp_path / "a", tmp_path / "b")
    assert slurm.calls == 1
    now = [time.time()]
    with watching(tmp_path, clock=lambda: now[0]) as runs:
        until(lambda: runs()[0].job)
        now[0] += 59
        append(log, console(11, 12))
        until(lambda: runs()[0].track.reached == 12_000)
        assert slurm.calls == 2
        slurm.lists()
        now[0] += 2
        until(lambda: runs()[0].job.state == "ENDED")
        assert slurm.calls == 3


def test_a_setting_turns_it_off(slurm, tmp_path, own_home):
    write(own_home, {"settings.toml": "slurm = false"})
    slurm.lists({})
    assert rltui.load(write(tmp_path, {"slurm-4812345.out": console()}))[0].job is None and slurm.calls == 0
