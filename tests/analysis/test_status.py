import gc
import weakref

import numpy as np
import pytest
from pytest import approx

from rltui.analysis.report import assess
from rltui.model import End, Run, Writer
from tests.analysis.made_up import NOW, paced, series, timed
from tests.making import changed

MINUTE, HOUR, DAY = 60, 3600, 86400


def after(run, silent, **fields):
    return assess(changed(run, active_at=NOW - silent, **fields), NOW).status


@pytest.mark.parametrize(
    ("seconds", "silent", "state"),
    [
        ([20] * 50, 30, "running"),
        ([20] * 50, 14 * MINUTE, "stalled"),
        ([20] * 50, 2 * HOUR, "inactive"),
        ([0.01] * 50, 30, "running"),
        ([4 * HOUR] * 2, HOUR, "running"),
        ([4 * HOUR] * 2, 6 * HOUR, "running"),
        ([4 * HOUR] * 2, DAY, "stalled"),
        ([4 * HOUR] * 2, 4 * DAY, "inactive"),
        ([4 * HOUR], 6 * HOUR, "running"),
        pytest.param(([5] * 20 + [1200]) * 3, 25 * MINUTE, "running", id="evaluations"),
        pytest.param(([0.1] * 2000 + [1200]) * 3 + [0.1] * 1900, 25 * MINUTE, "running", id="evaluations long ago"),
        pytest.param(([0.001] * 99 + [300]) * 4, 8 * MINUTE, "running", id="bursts"),
        pytest.param([20] * 20 + [8 * HOUR] + [20] * 20, 14 * MINUTE, "stalled", id="one gap is no habit"),
    ],
)
def test_silence_is_judged_by_the_runs_own_cadence(seconds, silent, state):
    assert after(paced(seconds), silent).state == state


def test_evidence_and_findings():
    report = assess(paced([20] * 50, active_at=NOW - 14 * MINUTE), NOW)
    assert report.status.evidence == "no point for 14m, usually every 20s"
    assert [(found.kind, found.severity, found.step) for found in report.findings] == [("stall", "warning", 50_000)]
    report = assess(paced([20] * 50, end=End("crashed", "out of \x1b[31mmemory")), NOW)
    assert report.status.evidence == r"out of \x1b[31mmemory"
    assert [found.message for found in report.findings] == [r"crashed: out of \x1b[31mmemory"]


def test_a_buffered_writer_gets_its_slack():
    assert after(paced([1] * 50), 5 * MINUTE, slack=300).state == "running"


@pytest.mark.parametrize(
    ("points", "silent", "state"),
    [(0, 5 * HOUR, "running"), (0, 7 * HOUR, "inactive"), (500, 20 * MINUTE, "running"), (500, HOUR, "inactive")],
)
def test_without_a_cadence_a_run_is_never_stalled(points, silent, state):
    run = timed(np.arange(points), np.full(points, np.nan)) if points else Run("run", "run")
    assert after(run, silent).state == state


@pytest.mark.parametrize(
    ("outcome", "total", "state"),
    [
        ("crashed", 10_000, "crashed"),
        ("stopped", 10_000, "finished"),
        ("stopped", 20_000, "stopped"),
        ("closed", 10_000, "finished"),
        ("closed", 10_100, "finished"),
        ("closed", 20_000, "stopped"),
        ("closed", None, "ended"),
        ("exited", None, "finished"),
        ("exited", 10_100, "finished"),
        ("exited", 20_000, "stopped"),
        ("finished", 20_000, "finished"),
    ],
)
def test_endings(outcome, total, state):
    assert after(paced([1] * 10), 0, end=End(outcome), total=total).state == state


def episodes(last):
    done = np.random.default_rng(0).integers(50, 300, 400).cumsum()
    return done + last - done[-1]


@pytest.mark.parametrize(
    ("done", "unit", "total", "state"),
    [
        (episodes(49_988), "steps", 50_000, "finished"),
        (episodes(98_450), "steps", 100_000, "finished"),
        (episodes(95_000), "steps", 100_000, "inactive"),
        (np.arange(1, 11) * 4000 - 1, "steps", 40_000, "finished"),
        (np.arange(1, 100) * 4000, "steps", 400_000, "inactive"),
        (np.arange(1, 936), "steps", 936, "inactive"),
        (np.arange(1, 936), "iterations", 936, "inactive"),
        ([10_000, 20_000], "steps", 29_000, "inactive"),
    ],
)
def test_a_last_point_just_short_of_the_budget(done, unit, total, state):
    run = timed(done, np.arange(len(done)), unit, total=total)
    assert after(run, 5).state == "running"
    assert after(run, DAY).state == state


def test_equal_episodes_in_parallel_environments_lag_by_several():
    run = paced([1] * 497, each=200, total=100_000, metrics={"episode_length": series([200] * 497)})
    assert after(run, DAY).state == "finished"


@pytest.mark.parametrize(
    ("process", "silent", "total", "state", "words"),
    [
        ("running", 30 * DAY, None, "stalled", "process 7 is alive"),
        ("suspended", 0, None, "stalled", "process 7 is suspended"),
        ("suspended", DAY, 10_100, "stalled", "process 7 is suspended"),
        ("exited", 0, 20_000, "stopped", "process 7 exited, 10k short of 20k steps"),
        ("exited", 0, 10_100, "finished", "within 100 of its budget"),
    ],
)
def test_the_writing_process(process, silent, total, state, words):
    status = after(paced([1] * 10), silent, writer=Writer(7, process), total=total)
    assert status.state == state
    assert words in status.evidence


def test_an_unreachable_run_is_not_stalled_unless_it_had_ended():
    run = paced([1] * 10, unreachable="connection lost")
    assert (after(run, DAY).state, after(run, DAY).evidence) == ("unreachable", "connection lost")
    assert after(run, DAY, total=10_100).state == "unreachable"
    assert after(run, DAY, total=10_000).state == "finished"
    assert after(run, DAY, end=End("crashed")).state == "crashed"


def test_the_countdown_runs_until_a_point_is_late():
    run = paced([100] * 10, total=20_000)
    early, late = after(run, 30), after(run, 250)
    assert (early.left_seconds, early.next_point_in, early.ends_at) == (approx(970), 70, approx(NOW + 970, abs=0.01))
    assert (late.left_seconds, late.next_point_in) == (approx(900), None)
    assert after(run, DAY).left_seconds is None


def test_the_caches_let_a_run_go():
    run = paced([1] * 10)
    budgeted = changed(run, total=5)
    assess(run, NOW), assess(budgeted, NOW)
    references = weakref.ref(run), weakref.ref(budgeted)
    del run, budgeted
    gc.collect()
    assert [reference() for reference in references] == [None, None]
