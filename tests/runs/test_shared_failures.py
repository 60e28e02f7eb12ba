"""A process that runs several runs in turn, and then fails."""

import os
import subprocess
import sys
import time

import pytest

import rltui
from rltui.cli.main import main
from tests.helpers import until, write
from tests.host.conftest import watching

INDEX = """hydra:
  sweeper: {_target_: a.BasicSweeper}
  launcher: {_target_: a.BasicLauncher}
  overrides:
    task: ["run.seed=1,2,3"]
"""
ERROR = 'Traceback (most recent call last):\n  File "train.py", line 9, in main\n    step()\nValueError: boom\n'
NAMED = "Error executing job with overrides: ['algo=ppo', '+run.seed={}', 'lr=0.001']\n" + ERROR
TRAIN = """
import os, sys, time
for job, steps in enumerate(map(int, sys.argv[2:])):
    with open(f"m/{job}/progress.csv", "w", buffering=1) as file:
        file.write("step,reward\\n" + "".join(f"{n * 10},{n * job}\\n" for n in range(1, steps // 10 + 1)))
        while not os.path.exists(f"end{job}"):
            time.sleep(0.05)
sys.exit(sys.argv[1])
"""


def configs(total):
    settings = f"lr: 1e-3\nalgo: {{gamma: 0.9}}\n{f'total_timesteps: {total}' if total else ''}\n"
    return {f"m/{job}/.hydra/config.yaml": f"run: {{seed: {job + 1}}}\n{settings}" for job in range(3)}


def states(folder):
    return [run.summary()["status"] for run in rltui.load(folder)]


@pytest.mark.parametrize(
    ("ending", "total", "expected"),
    [
        (NAMED.format(2), 100, {1: "crashed", 2: "finished"}),
        (NAMED.format(2), 0, {1: "crashed", 2: "ended"}),
        (NAMED.format(3), 100, {2: "crashed"}),
        (NAMED.format(7), 100, {2: "finished"}),
        (NAMED.format(7), 0, {2: "ended"}),
        (NAMED.format(7), 500, {2: "crashed"}),
        (ERROR, 100, {2: "crashed"}),
    ],
)
def test_hydras_error_goes_to_the_job_that_it_names(tmp_path, capsys, ending, total, expected):
    def log(steps, job):
        return "".join(f"step={step} reward={step * job}\n" for step in range(10, steps + 1, 10))

    logs = {"m/0/train.log": log(100, 1), "m/1/train.log": log(50, 2), "m/2/train.log": log(100, 3) + ending}
    write(tmp_path, {"m/multirun.yaml": INDEX, **configs(total), **logs})
    for name in logs:
        os.utime(tmp_path / name, (1e9, 1e9))
    found = states(tmp_path)
    assert {job: found[job] for job in expected} == expected
    assert found.count("crashed") == list(expected.values()).count("crashed")
    assert main(["wait", str(tmp_path)]) == 1
    assert ("nothing tells in which: ValueError: boom" in capsys.readouterr().err) is ("crashed" not in found)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize(
    ("index", "ending", "last", "expected"),
    [
        (INDEX, NAMED.format(2), 100, ["finished", "crashed", "finished"]),
        ("", ERROR, 100, ["finished", "stopped", "finished"]),
        ("", ERROR, 70, ["finished", "stopped", "crashed"]),
    ],
    ids=["hydra", "loop", "loop-cut-short"],
)
def test_a_watched_failure_is_not_laid_on_a_run_that_reached_its_end(tmp_path, index, ending, last, expected):
    write(tmp_path, {"train.py": TRAIN, **configs(100), **({"m/multirun.yaml": index} if index else {})})
    words = [sys.executable, "train.py", ending, "100", "50", str(last)]
    with watching(tmp_path / "m") as runs, open(tmp_path / "out.txt", "w") as output:
        process = subprocess.Popen(words, cwd=tmp_path, stdout=output, stderr=output, start_new_session=True)
        try:
            for job in range(3):
                until(lambda job=job: sum(run.writer is not None for run in runs()) > job)
                until(lambda job=job: all(run.writer.state == "exited" for run in runs()[:job]))
                (tmp_path / f"end{job}").touch()
            until(lambda: runs()[2].writer.state == "exited")
        finally:
            process.kill()
            process.wait()
    until(lambda: states(tmp_path / "m") == expected)
    assert main(["wait", str(tmp_path / "m")]) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_job_whose_process_was_never_seen_is_over_with_its_sweep(tmp_path):
    write(tmp_path, {"train.py": TRAIN, "m/multirun.yaml": INDEX, **configs(100), "end0": "", "end1": ""})
    process = subprocess.Popen([sys.executable, "train.py", "", "100", "50", "100"], cwd=tmp_path)
    try:
        until((tmp_path / "m/2/progress.csv").exists)
        os.utime(tmp_path / "m/1/progress.csv", (time.time() - 1,) * 2)
        with watching(tmp_path / "m") as runs:
            until(lambda: len(runs()) == 3 and runs()[2].writer)
            (tmp_path / "end2").touch()
            until(lambda: runs()[2].writer.state == "exited")
    finally:
        process.kill()
        process.wait()
    until(lambda: states(tmp_path / "m") == ["finished", "stopped", "finished"])
