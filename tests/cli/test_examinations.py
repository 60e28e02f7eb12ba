"""What was found in quiet runs is kept, and changes no answer."""

import time
from dataclasses import replace

import pytest

import rltui
from rltui.analysis import report
from rltui.cli.reports import FEWEST_RUNS, UNEXAMINED
from rltui.resources import shipped
from tests.helpers import age, shown, write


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
