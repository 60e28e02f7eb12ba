"""Real processes that write event files as torch does."""

import os
import signal
import socket
import subprocess
import time

import pytest

import rltui
from benchmarks.encoding import event, simple, tfrecord
from rltui.analysis.report import assess
from rltui.cli.main import main
from rltui.host import linux
from rltui.host.sighting import Exit, Sighting, keep
from tests.helpers import append, shown, until, write
from tests.host.conftest import watching

LEARN = "\ndef unused(model):\n    pass\nif False:\n    model.learn(total_timesteps=args.length)\n"


def status(run, later=0):
    found = assess(run, time.time() + later).status
    return found.state, found.evidence


def seen(runs, count=1):
    until(lambda: len(runs()) == count and all(run.writer and "process" in run.record.values for run in runs()))


def exited(runs, index=0):
    until(lambda: runs()[index].writer.state == "exited" and "exit" in runs()[index].record.values)
    return runs()[index]


def test_arguments_are_config_and_a_budget_and_are_known_tomorrow(start, tmp_path, capsys):
    trainers = [
        start("--folder", f"runs/PPO_{n}", f"--lr={lr}", "--total-steps", "4e4") for n, lr in ((1, 1e-3), (2, 1e-4))
    ]
    first = shown(capsys, "show", "--json", tmp_path)[0]
    assert first["config"] == {"command/folder": "runs/PPO_1", "command/lr": 1e-3, "command/total_steps": 40000}
    assert (first["progress"]["total"], first["progress"]["total_source"]) == (40000, "command line: --total-steps")
    process = first["process"]
    assert (process["pid"], process["state"], process["command"][2:4]) == (
        trainers[0].pid,
        "running",
        ["train.py", "--folder"],
    )
    assert process["memory_bytes"] > 0 and process["cpu_percent"] >= 0 and first["job"] is None
    for trainer in trainers:
        trainer.process.kill()
        trainer.process.wait()
    assert shown(capsys, "diff", "--json", tmp_path / "runs")["command/lr"] == {"PPO_1": 1e-3, "PPO_2": 1e-4}
    assert [run["name"] for run in shown(capsys, "ls", "--json", "--filter", "lr<5e-4", tmp_path / "runs")] == ["PPO_2"]
    assert status(rltui.load(tmp_path)[0], 3) == (
        "stopped",
        f"process {trainers[0].pid} is gone, 39.7k short of 40k steps",
    )


def test_secrets_are_neither_shown_nor_stored(start, tmp_path, own_home, capsys):
    start("--wandb-api-key", "123456789", "db.password=hunter2")
    assert main(["show", str(tmp_path)]) == 0
    stored = "".join(path.read_text() for path in (own_home / "data").rglob("*.json"))
    for text in (capsys.readouterr().out, stored):
        assert "--wandb-api-key" in text and "123456789" not in text and "hunter2" not in text


def test_another_users_process_is_shown_and_not_stored(start, tmp_path, own_home, monkeypatch):
    start("--lr", "1")
    monkeypatch.setattr(os, "getuid", lambda: 54321)
    assert rltui.load(tmp_path)[0].config == {"command/lr": 1}
    assert not (own_home / "data").exists()


@pytest.mark.parametrize(
    ("words", "order", "state", "evidence"),
    [
        (["--timesteps=500"], "train(2); sys.exit()", "finished", "reached its budget of 500 steps"),
        ([], "sys.exit()", "finished", "exited with code 0"),
        (["--timesteps=900"], "sys.exit()", "stopped", "exited with code 0, 600 short of 900 steps"),
        (["--timesteps=300"], "sys.exit(3)", "crashed", "reached its budget of 300 steps, but process"),
        ([], "os.kill(os.getpid(), 9)", "crashed", "was killed by SIGKILL"),
        ([], "os.kill(os.getpid(), 15)", "stopped", "was stopped by SIGTERM"),
        ([], "train(1, float('nan')); 1 / 0", "crashed", "exited with code 1 after train/loss turned NaN"),
    ],
)
def test_an_exit_is_an_ending_also_after_a_restart(start, tmp_path, words, order, state, evidence):
    with watching(tmp_path) as runs:
        trainer = start(*words)
        seen(runs)
        trainer.do(order)  # nothing waits for it, so its code can be read on any kernel
        live = status(exited(runs))
    assert live[0] == state and evidence in live[1]
    assert status(rltui.load(tmp_path)[0], 86400) == live


def test_an_exit_whose_code_is_lost_is_no_success(start, tmp_path, monkeypatch):
    monkeypatch.setattr(linux.ExitWatch, "code", lambda self, zombie: None)
    trainer = start()
    with watching(tmp_path) as runs:
        seen(runs)
        trainer.process.kill()
        assert status(exited(runs)) == ("ended", f"process {trainer.pid} exited, and no budget is known")


def test_a_scripts_budget_never_finishes_a_living_process(start, tmp_path):
    trainer = start(more=LEARN)
    with watching(tmp_path) as runs:
        seen(runs)
        assert runs()[0].total == 1000 and runs()[0].total_source.startswith("script: train.py line ")
        trainer.do("train(7)")
        until(lambda: runs()[0].track.reached == 1000)
        assert status(runs()[0], 86400)[0] == "running"
        trainer.do("sys.exit()")
        assert status(exited(runs))[0] == "finished"


def test_a_script_that_was_edited_since_says_nothing(start, tmp_path):
    start(more=LEARN)
    append(tmp_path / "train.py", "# for the next run\n")
    assert rltui.load(tmp_path)[0].total is None


def test_which_total_counts(start, tmp_path):
    start(more=LEARN)
    start("--folder", "runs/PPO_2", "--length", "700")
    found = [(run.total, run.total_source) for run in rltui.load(tmp_path, total=5000)]
    assert found == [(5000, "--total"), (700, "command line: --length")]


def test_a_resumed_learn_counts_from_its_checkpoint(start, tmp_path):
    with watching(tmp_path) as runs:
        trainer = start("--folder", "old", more=LEARN.replace("length)", "length, reset_num_timesteps=False)"))
        trainer.do("begin('resumed'); step = 5000; train(3)")
        until(lambda: [run.total for run in runs()] == [1000, 6000])


def test_a_sweep_in_one_process_blames_only_its_last_run(start, tmp_path):
    trainer = start()
    with watching(tmp_path) as runs:
        trainer.do("time.sleep(1); begin('runs/PPO_2'); train(3)")
        seen(runs, 2)
        trainer.do("sys.exit(1)")
        exited(runs, 1)
    first, last = (status(run, 60) for run in rltui.load(tmp_path))
    assert (first[0], last[0]) == ("ended", "crashed") and "went on to another run" in first[1]


def test_its_output_file_is_its_console(start, tmp_path):
    with watching(tmp_path) as runs:
        trainer = start(output="nohup.out")
        until(lambda: [(run.name, len(run.formats)) for run in runs()] == [("runs/PPO_1", 2)])
        trainer.do("raise ValueError('diverged')")
        assert status(exited(runs)) == ("crashed", "ValueError: diverged")
    for folder in (tmp_path, tmp_path / "runs"):  # the second does not hold the console
        (run,) = rltui.load(folder)
        assert status(run) == ("crashed", "ValueError: diverged") and "ValueError: diverged" in run.log
    (tmp_path / "nohup.out").unlink()
    assert "Traceback" in rltui.load(tmp_path)[0].end.detail


def test_a_shared_console_is_no_run_and_blames_the_right_one(start, tmp_path):
    trainers = [start("--folder", f"runs/PPO_{n}", output="nohup.out") for n in (1, 2)]
    with watching(tmp_path) as runs:
        seen(runs, 2)
        trainers[0].do("raise ValueError('diverged')")
        exited(runs)
        trainers[1].do("sys.exit()")
        exited(runs, 1)
    found = [status(run) for run in rltui.load(tmp_path)]
    assert found == [("crashed", "ValueError: diverged"), ("finished", f"process {trainers[1].pid} exited with code 0")]


def named(folder, pid, host=None, age=0):
    now = time.time() - age
    name = f"a/events.out.tfevents.{int(now) - 5}.{host or socket.gethostname()}.{pid}.0"
    return write(folder, {name: b"".join(point(step, now - 5 + step) for step in range(6))}) / name


def point(step, when):
    return tfrecord(event(when, step, simple("reward", step)))


@pytest.fixture
def dead():
    process = subprocess.Popen(["true"])
    process.wait()
    return process.pid


def test_a_missing_process_counts_only_here_and_only_after_some_silence(tmp_path, dead):
    named(tmp_path / "here", dead), named(tmp_path / "there", dead, "another-host")
    here, there = rltui.load(tmp_path)
    now = here.active_at
    assert [assess(here, now + later).status.state for later in (1, 4)] == ["running", "ended"]
    assert assess(there, now + 4).status.state == "running"


def test_a_pid_that_a_container_has_is_not_missing(tmp_path, dead, monkeypatch):
    named(tmp_path, dead)
    monkeypatch.setattr(linux, "pids_in_containers", lambda: {dead})
    assert rltui.load(tmp_path)[0].writer is None


def test_a_run_that_grows_is_running_whatever_the_pid_says(tmp_path, dead):
    path, ahead = named(tmp_path, dead), [0]
    with watching(tmp_path, clock=lambda: time.time() + ahead[0]) as runs:
        until(lambda: runs()[0].writer)
        ahead[0] = 5
        append(path, point(6, time.time()))
        until(lambda: not runs()[0].writer)
        assert status(runs()[0], 20)[0] == "running"


def test_a_reused_or_unrelated_pid_lends_no_arguments(start, tmp_path):
    later = start("--lr", "1")
    with subprocess.Popen(["sleep", "60"]) as unrelated:
        named(tmp_path / "x/reused", later.pid, age=600), named(tmp_path / "x/unrelated", unrelated.pid, age=-5)
        found = [(run.config, run.writer and run.writer.state) for run in rltui.load(tmp_path / "x")]
        unrelated.send_signal(signal.SIGKILL)
    assert found == [({}, "exited"), ({}, None)]


def test_a_record_of_the_wrong_shape_is_passed_over(tmp_path, dead):
    named(tmp_path, dead, "another-host")
    (run,) = rltui.load(tmp_path)
    rltui.userdata.remember(run, process={"pid": "x", "command": 3}, exit=[], job={"id": 1})
    assert rltui.load(tmp_path)[0].command == ()


def test_the_traceback_that_is_kept_has_no_secret(start, tmp_path, own_home):
    with watching(tmp_path) as runs:
        trainer = start(output="nohup.out")
        until(lambda: [len(run.formats) for run in runs()] == [2])
        trainer.do("raise ValueError('refused password=hunter2')")
        assert exited(runs).record.values["exit"]["reason"] == "ValueError: refused password=********"
    assert "hunter2" not in "".join(path.read_text() for path in own_home.rglob("runs/*/*.json"))


def test_a_later_training_with_the_same_pid_does_not_hide_a_crash(tmp_path):
    for name, began in (("a", 1_700_000_000), ("b", 1_700_090_000)):
        points = b"".join(tfrecord(event(began + n, n, simple("reward", n))) for n in range(1, 9))
        write(tmp_path, {(log := f"{name}/events.out.tfevents.{began}.container.7.0"): points})
        os.utime(tmp_path / log, (began + 9, began + 9))
        (run,) = rltui.load(tmp_path / name)
        keep(run, Sighting("container", 7, began, ["python", "train.py"]), Exit(7, began, began + 9, code=1))
    assert [status(run) for run in rltui.load(tmp_path)] == [("crashed", "process 7 exited with code 1")] * 2
