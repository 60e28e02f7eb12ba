"""Real launchers, each in a session of its own, whose trainings end when a file tells them to."""

import os
import pty
import shlex
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil
import pytest

import rltui
from rltui.project import Project
from rltui.settings import Settings
from tests.formats.optuna_stores import START, Tried, journal
from tests.helpers import until, write
from tests.host.conftest import watching
from tests.host.test_slurm import console, slurm  # noqa: F401

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
TRAIN = """
import os, sys, time
def pause(name):
    while not os.path.exists(name):
        time.sleep(0.05)
for seed in sys.argv[1:]:
    if seed.startswith("gap"):
        pause(seed)
        continue
    os.makedirs(f"runs/{seed}")
    with open(f"runs/{seed}/progress.csv", "w", buffering=1) as file:
        file.write("step,reward\\n" + "".join(f"{n},{n * int(seed)}\\n" for n in range(5)))
        pause(f"end{seed}")
"""
PYTHON = shlex.quote(sys.executable)
LOOP = f"for s in 1 2; do {PYTHON} train.py $(echo $s); {PYTHON} train.py gap$s; done"


@pytest.fixture
def launch(tmp_path):
    write(tmp_path, {"train.py": TRAIN})
    (tmp_path / "runs").mkdir()
    started = []

    def start(*words, **streams):
        started.append(subprocess.Popen(words, cwd=tmp_path, start_new_session=True, **streams))
        return started[-1]

    yield start
    for process in started:
        with suppress(psutil.Error):
            for one in (process, *psutil.Process(process.pid).children(recursive=True)):
                one.send_signal(signal.SIGKILL)
        process.wait()


@pytest.fixture
def prompt(launch):
    keyboard, terminal = pty.openpty()
    own_terminal = "import fcntl, os, termios; fcntl.ioctl(0, termios.TIOCSCTTY); os.execlp('bash', 'bash', '--norc')"
    launch(sys.executable, "-c", own_terminal, stdin=terminal, stdout=terminal, stderr=terminal)
    yield lambda line: os.write(keyboard, f"{line}\n".encode())
    os.close(keyboard)
    os.close(terminal)


def activity(runs):
    return [run.sweep and run.sweep.active for run in runs()]


@pytest.mark.parametrize(
    ("words", "name"),
    [
        (["bash", "sweep.sh"], "sweep.sh"),
        (["xargs", "-a", "seeds", "-n1", "timeout", "600", sys.executable, "train.py"], "xargs"),
        ([sys.executable, "sweep.py"], "sweep.py"),
        ([sys.executable, "train.py", "1", "gap1", "2", "gap2"], "train.py"),
    ],
)
def test_a_launcher_is_active_between_its_runs_and_remembered_afterwards(tmp_path, launch, words, name):
    each = "[subprocess.run([sys.executable, 'train.py', word]) for word in open('seeds').read().split()]"
    write(tmp_path, {"sweep.sh": LOOP, "seeds": "1 gap1 2 gap2", "sweep.py": f"import subprocess, sys\n{each}"})
    with watching(tmp_path / "runs") as runs:
        launch(*words)
        until(lambda: activity(runs) == [True])
        (tmp_path / "end1").touch()
        until(lambda: name == "train.py" or runs()[0].writer.state == "exited")
        assert [run.sweep.active for run in rltui.load(tmp_path / "runs")] == [True]
        (tmp_path / "gap1").touch()
        until(lambda: activity(runs) == [True, True])
        write(tmp_path, {"end2": "", "gap2": ""})
        until(lambda: activity(runs) == [False, False])
    first, second = (run.sweep for run in rltui.load(tmp_path / "runs"))
    assert first == second and (first.name, first.active, first.total) == (name, False, None)


@pytest.mark.parametrize(("script", "sure"), [(LOOP, True), (f"# for now\n{PYTHON} train.py 1\necho done", False)])
def test_only_a_script_that_repeats_shows_a_sweep_by_its_first_run(tmp_path, launch, script, sure):
    write(tmp_path, {"go.sh": script})
    with watching(tmp_path / "runs") as runs:
        launch("bash", "go.sh")
        until(lambda: activity(runs) == [True])
        assert runs()[0].sweep.sure is sure


def test_hydras_total_is_known_where_the_metrics_lie_outside_its_folder(tmp_path, launch):
    index = "hydra:\n  sweeper: {_target_: a.BasicSweeper}\n  overrides:\n    task:\n    - seed=1,2,3\n"
    write(tmp_path, {"m/multirun.yaml": index, "m/0/x.log": "", "train.py": "log = open('m/0/x.log', 'a')" + TRAIN})
    with watching(tmp_path / "runs") as runs:
        launch(sys.executable, "train.py", "1")
        until(lambda: activity(runs) == [True])
        assert runs()[0].sweep.total == 3


def test_a_loop_at_a_prompt_is_a_sweep_until_the_prompt_returns(tmp_path, prompt):
    with watching(tmp_path / "runs") as runs:
        prompt(LOOP.replace("$(echo $s)", "$s"))
        until(lambda: activity(runs) == [True])
        (tmp_path / "end1").touch()
        until(lambda: runs()[0].writer.state == "exited")
        assert [run.sweep.active for run in rltui.load(tmp_path / "runs")] == [True]
        (tmp_path / "gap1").touch()
        until(lambda: activity(runs) == [True, True])
        write(tmp_path, {"end2": "", "gap2": ""})
        until(lambda: activity(runs) == [False, False])
        assert runs()[0].sweep == runs()[1].sweep


def test_runs_typed_by_hand_are_no_sweep(tmp_path, prompt):
    with watching(tmp_path / "runs") as runs:
        prompt(f"{PYTHON} train.py 1")
        until(lambda: activity(runs) == [True])
        (tmp_path / "end1").touch()
        until(lambda: activity(runs) == [False])
        prompt(f"{PYTHON} train.py 2")
        until(lambda: activity(runs) == [False, True])
        first, second = (run.sweep for run in runs())
        assert first.key != second.key and not first.sure and not second.sure


@pytest.mark.parametrize("ending", ["", " | cat"])
def test_a_script_that_waits_for_rltui_is_not_waited_for(tmp_path, launch, ending):
    wait = f"{PYTHON} -m rltui wait runs --until-found --total 4{ending}"
    script = launch("bash", "-c", f"set -o pipefail; {PYTHON} train.py 1 & {wait}; exit $?")
    until(lambda: any(run.sweep for run in rltui.load(tmp_path / "runs")))
    (tmp_path / "end1").touch()
    assert script.wait(60) == 0


def test_the_tasks_of_an_array_are_known_before_the_queue_lists_them(tmp_path, launch):
    environment = os.environ | {"SLURM_ARRAY_JOB_ID": "7", "SLURM_ARRAY_TASK_COUNT": "6"}
    with watching(tmp_path / "runs") as runs:
        for seed in "12":
            launch(sys.executable, "train.py", seed, env=environment)
        until(lambda: activity(runs) == [True, True])
        assert {(run.sweep.name, run.sweep.total) for run in runs()} == {("array 7", 6)}
        assert max(run.sweep.started for run in runs()) == 2


def test_an_array_counts_its_pending_tasks_after_all_that_began_have_ended(slurm, tmp_path):  # noqa: F811
    write(tmp_path, {"slurm-4812340_1.out": console()})
    ended = {"task": "1", "state": "COMPLETED", "ended": 0}
    slurm.lists(ended, {"id": "4812340", "task": "[2,4-10:2%2]", "state": "PENDING"})
    (run,) = rltui.load(tmp_path)
    sweep = run.sweep
    assert (sweep.name, sweep.total, sweep.started, sweep.at_once, sweep.active) == ("array 4812340", 6, 1, 2, True)
    os.utime(tmp_path / "slurm-4812340_1.out", (time.time() - 3600,) * 2)
    slurm.lists()
    (run,) = rltui.load(tmp_path)
    assert (run.sweep.total, run.sweep.active) == (6, False)


def test_an_old_arrays_record_says_nothing_of_an_identical_rerun(slurm, tmp_path, launch):  # noqa: F811
    with watching(tmp_path / "runs") as runs:
        job = {"SLURM_JOB_ID": "4812345", "SLURM_ARRAY_JOB_ID": "4812340", "SLURM_ARRAY_TASK_COUNT": "1"}
        task = launch(sys.executable, "train.py", "1", env=os.environ | job)
        until(lambda: activity(runs) == [True])
        (tmp_path / "end1").touch()
        task.wait(60)
        until(lambda: runs()[0].writer.state == "exited")
    slurm.lists({"task": "1", "state": "COMPLETED", "ended": 0})
    (old,) = rltui.load(tmp_path / "runs")
    assert (old.sweep.name, old.sweep.active) == ("array 4812340", False)
    slurm.lists()
    shutil.rmtree(tmp_path / "runs/1")
    (tmp_path / "end1").unlink()
    with watching(tmp_path / "runs") as runs:
        write(tmp_path, {"sweep.sh": LOOP})
        launch("bash", "sweep.sh")
        until(lambda: activity(runs) == [True])
        assert (runs()[0].sweep.name, runs()[0].sweep.total) == ("sweep.sh", None)


@pytest.mark.parametrize(("last", "calls"), [(10, 1), (1000, 2)])
def test_the_queue_is_asked_sooner_once_its_runs_have_ended(slurm, tmp_path, last, calls):  # noqa: F811
    write(tmp_path, {"slurm-4812340_1.out": console(last=last)})
    slurm.lists({"task": "1"})
    now = time.time()
    with closing(Project([str(tmp_path)], Settings().reading(1e6), patient=True, clock=lambda: now)) as project:
        until(lambda: [run.job for run in project.refresh().runs if run.job])
        now += 6
        until(lambda: project.refresh() and project._probe.wait(0) and slurm.calls >= calls)
        project.refresh()
        project._probe.wait(5)
        assert slurm.calls == calls


def test_a_study_is_over_when_the_process_of_its_untied_logs_exits(tmp_path, launch):
    now = time.time() - START
    write(tmp_path, {"runs/study.log": journal([Tried(now - 9, None, "RUNNING", {"lr": 0.1}, [], [1.0, 2.0])])})
    with watching(tmp_path / "runs") as runs:
        launch(sys.executable, "train.py", "1")
        until(lambda: activity(runs) == [True, True])
        assert not runs()[0].trial
        (tmp_path / "end1").touch()
        until(lambda: activity(runs) == [False, False])
