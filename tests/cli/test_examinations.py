"""What was found in quiet runs is kept, and changes no answer."""

import json
import subprocess
import sys
import time
from dataclasses import replace

import psutil
import pytest

import rltui
from rltui.analysis import report
from rltui.cli.examinations import FEWEST_RUNS, UNEXAMINED
from rltui.resources import shipped
from tests.helpers import age, shown, until, write


@pytest.fixture
def examined(monkeypatch):
    names, examine = [], report.examine
    monkeypatch.setattr(report, "examine", lambda run, timeline: names.append(run.name) or examine(run, timeline))
    monkeypatch.setattr(time, "time", lambda now=time.time() + 60: now)  # a status tells how long ago  # noqa: B008
    return names


def log(top, last=None):
    rewards = [min(step, top) + step % 3 / 10 for step in range(60)]
    rows = (f"{step * 100},{reward},{step}\n" for step, reward in enumerate([*rewards, last or rewards[-1]]))
    return "step,reward,time\n" + "".join(rows)


def test_only_a_run_that_differs_is_examined_again(tmp_path, capsys, examined):
    def same_as_without_the_cache(*flags):
        fresh = shown(capsys, "show", "--json", "--no-cache", *flags, tmp_path)
        examined.clear()
        assert shown(capsys, "show", "--json", *flags, tmp_path) == fresh
        return fresh

    age(write(tmp_path, {f"seed{n}/progress.csv": log(30 if n else 2) for n in range(FEWEST_RUNS)}))
    same_as_without_the_cache()
    assert len(examined) == FEWEST_RUNS
    runs = same_as_without_the_cache()
    assert (examined, "lagging" in [one["kind"] for one in runs[0]["findings"]]) == ([], True)
    age(write(tmp_path, {"seed3/progress.csv": log(30, last="nan")}))
    same_as_without_the_cache()
    assert examined == ["seed3"]
    same_as_without_the_cache("--total", "1e6")
    assert len(examined) == FEWEST_RUNS


def test_no_examination_looks_at_the_fields_that_are_left_out():
    class Trap:
        def __bool__(self):
            raise AssertionError("it was looked at")

    for run in rltui.load(shipped("sample_logs")):
        trapped = replace(run, **dict.fromkeys(UNEXAMINED, Trap()))
        assert repr(report.examination_of(trapped)) == repr(report.examination_of(run))


# `show --json` with one spare core, where each examination begins with `parent()` or, in the copy, `child()`.
SHARED = """
import os, signal, sys, time
from rltui.analysis import report
from rltui.cli import examinations, forks
from rltui.cli.main import main
from rltui.scan.cache import helpers

examinations.WORTH_SHARING, helpers.spare_cores, helpers.LOWEST, forks._ENDING = 1, lambda: 1, os.nice(0), 60
examine, fork, pid, time.time = report.examine, os.fork, os.getpid(), lambda: float(sys.argv[1])
os.fork = lambda: (made := fork()) and print("copy", made, file=sys.stderr, flush=True) or made
parent, child = lambda: {parent}, lambda: {child}
report.examine = lambda *given: [(parent if os.getpid() == pid else child)(), examine(*given)][1]
main(["show", "--json", sys.argv[2]])
"""
AFTER_THE_COPY = "[os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT), print('examined', file=sys.stderr)]"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only there is the work shared")


def sharing(folder, parent, child):
    age(write(folder, {f"seed{n}/progress.csv": log(2 if n == 9 else 30 + n) for n in range(FEWEST_RUNS)}))
    command = [sys.executable, "-c", SHARED.format(parent=parent, child=child), repr(time.time()), folder]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def is_over(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@on_linux
@pytest.mark.parametrize(
    ("parent", "child", "own_share"),
    [
        (AFTER_THE_COPY, "None", 1),
        (AFTER_THE_COPY, "os.kill(os.getpid(), signal.SIGKILL)", FEWEST_RUNS),
        (AFTER_THE_COPY, "1 / 0", FEWEST_RUNS),
        ("print('examined', file=sys.stderr)", "time.sleep(600)", FEWEST_RUNS),
    ],
    ids=["helps", "is killed", "fails", "starves"],
)
def test_a_copy_on_a_spare_core_changes_no_answer(tmp_path, capsys, examined, parent, child, own_share):
    out, err = sharing(tmp_path, parent, child).communicate()
    copy, *rest = err.splitlines()
    assert (json.loads(out), rest) == (
        shown(capsys, "show", "--json", "--no-cache", tmp_path),
        ["examined"] * own_share,
    )
    until(lambda: is_over(int(copy.split()[1])))


@on_linux
def test_a_copy_ends_when_rltui_is_killed(tmp_path):
    """Left alone, it would go on for five minutes."""
    with sharing(tmp_path, "time.sleep(600)", "time.sleep(0.5 if len(report._studied) < 10 else 30)") as command:
        copy = int(command.stderr.readline().split()[1])
        command.kill()
    until(lambda: is_over(copy), 120)
