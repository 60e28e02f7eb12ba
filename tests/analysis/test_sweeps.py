import heapq
import random
from dataclasses import replace

import pytest
from pytest import approx

from rltui.analysis.peers import assess_all
from rltui.model import End, Job, Membership
from rltui.present.describe import as_json
from rltui.present.sweeps import outlook, sweep_words
from tests.analysis.made_up import NOW, timed

CRASH = End("crashed", "out of memory")


def member(name, began, seconds, now=NOW, end=None, budget=100, **sweep):
    """As it is at `now`: a run that logs 101 points in so many seconds."""
    points = [(step, time) for step in range(101) if (time := began + seconds * step / 100) <= now]
    done, time = zip(*points, strict=True)
    place = Membership("key", "grid", "a launcher", **sweep)
    return timed(done, time, name=name, key=name, total=budget, active_at=time[-1], end=end, sweep=place)


def in_turn(last_began, count, **fields):
    """Runs of 100 s, with 20 s between them."""
    return [member(f"run{at}", last_began - 120 * (count - 1 - at), 100, **fields) for at in range(count)]


def sweep_of(runs, now=NOW):
    return assess_all(runs, now)[0].sweep


@pytest.mark.parametrize("seed", range(40))
def test_the_end_of_an_even_sweep_is_foretold_once_a_gap_has_been_seen(seed):
    chance = random.Random(seed)
    at_once, seconds, gap = chance.randint(1, 4), chance.uniform(100, 900), chance.uniform(0, 30)
    total = chance.randint(3 * at_once, 20)
    free, starts = [NOW + place for place in range(at_once)], []
    for _ in range(total):
        starts.append(heapq.heapreplace(free, free[0] + seconds + gap))
    end = starts[-1] + seconds
    now = chance.uniform(starts[2 * at_once - 1], end)
    runs = [member(f"run{at}", began, seconds, now, total=total) for at, began in enumerate(starts) if began <= now]
    sweep = sweep_of(runs, now)
    assert (sweep.started, sweep.total, sweep.is_over(now)) == (len(runs), total, False)
    assert sweep.ends_at == approx(end, abs=seconds / 50, rel=0)


def test_a_run_that_is_starting_up_is_counted_and_timed():
    sweep = sweep_of(in_turn(NOW - 110, 2, total=3, started=3, active=True))
    assert (sweep.started, sweep.is_over(NOW), sweep.ends_at) == (3, False, NOW + 110)


@pytest.mark.parametrize(("runs_a_job", "started"), [(1, 4), (2, 2)])
def test_jobs_that_began_since_the_queue_was_asked_have_started(runs_a_job, started):
    runs = in_turn(NOW - 50, 4, total=6, started=2)
    runs = [replace(run, job=Job(f"7_{at // runs_a_job}", "RUNNING")) for at, run in enumerate(runs)]
    assert sweep_of(runs).started == started


def test_a_run_with_no_budget_lasts_as_long_as_the_others_until_it_outlasts_them():
    first = member("first", NOW - 500, 100, total=2)
    assert sweep_of([first, member("next", NOW - 40, 200, budget=None, total=2)]).ends_at == NOW + 60
    assert sweep_of([first, member("next", NOW - 140, 200, budget=None, total=2)]).ends_at is None


@pytest.mark.parametrize(
    "runs",
    [
        pytest.param(in_turn(NOW - 50, 3, active=True), id="no total"),
        pytest.param(in_turn(NOW - 50, 1, total=4, budget=None), id="no length"),
        pytest.param(in_turn(NOW - 110, 2, total=4, end=CRASH), id="only failures"),
        pytest.param([member("a", NOW - 350, 1000, NOW - 200, total=4)], id="stalled"),
        pytest.param(in_turn(NOW - 50, 1, total=12, started=7), id="most are out of view"),
        pytest.param(in_turn(NOW - 50, 4, total=12, started=2), id="two runs a job"),
        pytest.param(in_turn(NOW - 50, 4, total=3, active=True), id="more than the total"),
    ],
)
def test_an_unknown_end_stays_unknown(runs):
    sweep = sweep_of(runs)
    assert (sweep.ends_at, sweep.is_over(NOW)) == (None, False)
    assert "ends" not in sweep_words(sweep, NOW)


@pytest.mark.parametrize(
    ("silent", "fields", "over"),
    [
        (5, {"total": 2}, True),
        (5, {"total": 6, "active": False}, True),
        (5, {"active": False}, True),
        (86400, {"total": 6, "active": True}, False),
        (200, {"total": 6}, False),
        (400, {"total": 6}, True),
        (30, {}, False),
        (90, {}, True),
        (5, {"total": 2, "end": CRASH}, True),
        (200, {"total": 2, "end": CRASH, "restarts": True}, False),
        (5, {"total": 2, "end": CRASH, "restarts": True, "active": False}, True),
        (400, {"total": 2, "end": CRASH, "restarts": True}, True),
    ],
)
def test_whether_it_is_over_once_its_runs_have_ended(silent, fields, over):
    assert sweep_of(in_turn(NOW - 100 - silent, 2, **fields)).is_over(NOW) == over


def test_long_gaps_make_it_more_patient_but_not_for_ever():
    def is_over(gap, silent):
        return sweep_of([member(str(at), NOW - silent - 100 - at * (100 + gap), 100) for at in (0, 1)]).is_over(NOW)

    assert [is_over(600, 1500), is_over(600, 2000), is_over(86400, 4000)] == [False, True, True]


def test_a_dead_launcher_leaves_only_the_running_run():
    sweep = sweep_of(in_turn(NOW - 50, 2, total=6, started=2, active=False))
    assert sweep.ends_at == approx(NOW + 50, abs=0.1, rel=0)
    assert sweep_words(sweep, NOW).startswith("2 of 6, cut short, ends about ")


def test_the_last_end_counts_the_runs_to_come():
    def said(**fields):
        reports = assess_all([*in_turn(NOW - 50, 2, **fields), replace(member("lone", NOW - 9, 300), sweep=None)], NOW)
        return outlook(reports[1:], [reports[0].sweep], NOW)

    sweep, last = said(total=12)
    assert last.startswith("the last ends") and last[-5:] == sweep[-5:]
    sweep, last = said(active=True)
    assert sweep == "sweep grid: 2 started, more may follow"
    assert last.startswith("those running end")


@pytest.mark.parametrize(("count", "total", "shown"), [(1, None, False), (1, 6, True), (2, None, True)])
def test_one_run_from_a_script_is_no_sweep_yet(count, total, shown):
    assert bool(sweep_of(in_turn(NOW - 50, count, total=total, sure=False, active=True))) == shown


def test_json(monkeypatch):
    monkeypatch.setattr("time.time", lambda: NOW)
    runs = [*in_turn(NOW - 50, 2, total=3), replace(member("lone", NOW - 9, 300), sweep=None)]
    first, _, lone = (as_json(report, whole=False)["sweep"] for report in assess_all(runs, NOW))
    facts = {"name": "grid", "source": "a launcher", "started": 2, "total": 3, "over": False}
    assert (first, lone) == (facts | {"remaining_seconds": approx(170)}, None)


def test_a_launchers_exit_says_nothing_of_later_runs_that_it_was_not_seen_to_start():
    first, second = member("a", NOW - 300, 100, active=False), member("b", NOW - 110, 100)
    assert not sweep_of([first]) and sweep_of([first, second]).is_open(NOW)
