"""Real pipelines, launchers and loops around a trainer whose log names no process."""

import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import rltui
from rltui.analysis.report import assess
from tests.helpers import until, write
from tests.host.conftest import watching

PYTHON = shlex.quote(sys.executable)
TRAIN = f"{PYTHON} train.py --lr 0.1"
SCRIPTS = {
    "train.py": """
import os, sys, time
if "--forks" in sys.argv and not os.fork():
    os.write(os.open(os.devnull, os.O_WRONLY), bytes(9999))
    time.sleep(600)
for n in range(1, 30):
    print(f"step={n * 100} reward={n}", flush=True)
os.symlink(str(os.getpid()), "pid")
time.sleep(600)
""",
    "filter.py": "import sys\nfor line in sys.stdin: print(line, end='', flush=True)",
    "follow.py": """
import time
time.sleep(0.1)
file = open("raw")
while True:
    print(file.read(), end="", flush=True)
    time.sleep(0.05)
""",
    "launch.py": "import subprocess, sys\nprint('starting', flush=True)\nsubprocess.run(sys.argv[1:])",
    "hold.py": """
import subprocess, sys
print("a talkative launcher" * 999, flush=True)
log = open("runs/train.log", "w")
subprocess.run(sys.argv[1:], stdout=log)
""",
    "relay.py": """
import subprocess, sys
for line in subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE, text=True).stdout:
    print(line, end="", flush=True)
""",
    "loop.py": """
import os, sys
files = []
for seed in (1, 2):
    os.makedirs(f"runs/s{seed}")
    files.append(open(f"runs/s{seed}/progress.csv", "w", buffering=1))
    files[-1].write("step,reward\\n100,1\\n200,2\\n300,3\\n")
    input()
    if "--closes" in sys.argv:
        files[-1].close()
sys.exit(1)
""",
}


@pytest.fixture
def shell(tmp_path):
    write(tmp_path, SCRIPTS).joinpath("runs").mkdir()
    started = []

    def run(command):
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "text": True, "start_new_session": True}
        started.append(subprocess.Popen(["bash", "-c", command], cwd=tmp_path, **options))
        return started[-1]

    yield run
    for one in started:
        os.killpg(one.pid, signal.SIGKILL)
        one.communicate()


def trained(folder):
    """The trainer's pid, once all its lines are in the log."""
    log = folder / "runs/train.log"
    until(lambda: (folder / "pid").is_symlink() and log.exists() and "step=2900" in log.read_text())
    return int(os.readlink(folder / "pid"))


def state(run):
    return assess(run, time.time() + 60).status.state


@pytest.mark.parametrize(
    "command",
    [
        f"{TRAIN} --forks > LOG",
        f"{TRAIN} 2>&1 | grep --line-buffered -v Warning | cat | tee -a LOG",
        f"{TRAIN} | {PYTHON} filter.py --width 3 > LOG",
        f"{TRAIN} > >(cat -u > LOG)",
        f"echo 1 | xargs -P 2 -I@ timeout --foreground 600 {TRAIN} > LOG",
        f"{PYTHON} launch.py {TRAIN} > LOG",
        f"{PYTHON} hold.py {TRAIN}",
    ],
    ids=["workers", "filters", "Python filter", "substitution", "xargs", "launcher", "launcher with the log"],
)
def test_the_trainer_is_found_behind_what_holds_its_log(shell, tmp_path, command):
    shell(command.replace("LOG", "runs/train.log") + "; true")
    pid = trained(tmp_path)
    (run,) = rltui.load(tmp_path / "runs")
    assert run.writer.pid == pid and run.config["command/lr"] == 0.1


@pytest.mark.parametrize(
    "command",
    [
        f"touch raw; {TRAIN} > raw & tail -n 99 -f raw > LOG",
        f"touch raw; {PYTHON} follow.py --every 1 > LOG & sleep 0.1; {TRAIN} > raw",
        f"{PYTHON} relay.py {TRAIN} > LOG",
    ],
    ids=["tail", "Python tail", "relay"],
)
def test_what_only_passes_text_on_is_not_linked(shell, tmp_path, command):
    shell(command.replace("LOG", "runs/train.log") + "; true")
    trained(tmp_path)
    (run,) = rltui.load(tmp_path / "runs")
    assert run.writer is None and not run.config


def test_a_filters_clean_exit_does_not_finish_a_killed_training(shell, tmp_path):
    shell(f"{TRAIN} | grep --line-buffered -v Warning > runs/train.log; sleep 600")
    pid = trained(tmp_path)
    with watching(tmp_path / "runs") as runs:
        until(lambda: runs()[0].writer)
        os.kill(pid, signal.SIGKILL)
        until(lambda: runs()[0].writer.state == "exited")
        assert state(runs()[0]) in ("crashed", "ended")  # older kernels forget the signal


def test_a_file_behind_filters_is_the_console(start, shell, tmp_path):
    start("--folder", "first")  # for its script
    path = shlex.quote(str(Path(__file__).parents[2]))
    shell(f"PYTHONPATH={path} {PYTHON} train.py 2>&1 | cat | tee runs/train.log; true")
    until(lambda: len(list(tmp_path.glob("ready.*"))) == 2 and "300" in (tmp_path / "runs/train.log").read_text())
    assert [len(run.formats) for run in rltui.load(tmp_path / "runs")] == [2]


@pytest.mark.parametrize("option", ["--closes", ""])
def test_a_seed_that_its_process_has_left_does_not_share_the_next_ones_crash(shell, tmp_path, option):
    loop, first = shell(f"exec {PYTHON} loop.py {option}"), tmp_path / "runs/s1"
    until(lambda: (first / "progress.csv").exists() and (first / "progress.csv").stat().st_size)
    with watching(first) as runs, watching(tmp_path / "runs") as both:
        until(lambda: runs()[0].writer and both()[0].writer)
        print(file=loop.stdin, flush=True)
        until(lambda: runs()[0].writer.state == "exited" and len(both()) == 2 and both()[1].writer)
        until(lambda: "departure" in runs()[0].record.values)
        print(file=loop.stdin, flush=True)
        until(lambda: "exit" in both()[1].record.values)
    assert [state(run) for run in rltui.load(tmp_path / "runs")] == ["ended", "crashed"]


def test_the_next_event_file_is_noticed_outside_the_opened_folder(start, tmp_path):
    trainer, first = start(), tmp_path / "runs/PPO_1"
    with watching(first) as runs:
        until(lambda: runs()[0].writer)
        trainer.do("time.sleep(1); begin('runs/PPO_2'); train(3)")
        until(lambda: "departure" in runs()[0].record.values)
        trainer.do("sys.exit()")
        until(lambda: "exit" in runs()[0].record.values)
    assert state(rltui.load(first)[0]) == "ended"
