from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from rltui.analysis.peers import Peers, as_of, assess_all
from rltui.analysis.report import assess
from rltui.model import End, Membership
from tests.analysis.made_up import NOW, series, timed

DONE = End("finished", "the log says so")
GRID = Membership("key", "grid", "a launcher")


def run(name, reach, slowness=1.0, level=0.0, **fields):
    """A step takes 0.1 s up to step 5,000, and 0.4 s after it. The headline is `level` plus the step."""
    steps = np.arange(100.0, reach + 1, 100)
    seconds = slowness * (0.1 * steps + 0.3 * np.maximum(steps - 5000, 0))
    fields = {"total": 10_000, "sweep": GRID, "primary": "return", "active_at": NOW} | fields
    metrics = {fields["primary"]: series(level + steps, steps)}
    return timed(steps, seconds, name=name, key=name, metrics=metrics, **fields)


def finished(ends, **fields):
    return [run(f"old{at}", reach, **{"end": DONE} | fields) for at, reach in enumerate(ends)]


def last(*runs, now=NOW):
    return assess_all(runs, now)[-1]


def test_siblings_foretell_a_slower_second_half_at_the_runs_own_pace():
    young = run("young", 3000, slowness=2)
    assert last(young).progress.remaining_seconds == approx(1400)
    report = last(*finished([10_000] * 2), young)
    assert report.progress.shaped_by == "2 finished siblings"
    assert report.progress.remaining_low < 4400 < report.progress.remaining_high
    assert report.status.ends_at - NOW == approx(4400)
    assert as_of(report, NOW + 10).status.left_seconds == approx(4390)


def test_seeds_need_no_sweep_and_speak_before_it():
    seeds = [run(f"ppo_seed{seed}", 10_000, end=DONE, sweep=None) for seed in (1, 2, 3)]
    assert last(*finished([10_000]), *seeds, run("ppo_seed4", 3000)).progress.shaped_by == "3 finished seeds"


@pytest.mark.parametrize(
    "others",
    [
        finished([10_000] * 2, sweep=None),
        finished([10_000] * 2, program="other.py"),
        finished([10_000] * 2, end=End("crashed", "out of memory")),
        finished([10_000] * 2, sweep=replace(GRID, pruned=True)),
        finished([8000, 20_000]),
    ],
)
@pytest.mark.parametrize("total", [None, 10_000])
def test_unlike_or_unfinished_runs_tell_nothing(others, total):
    young = run("young", 3000, program="train.py", total=total)
    assert last(*others, young).progress == assess(young, NOW).progress


def test_a_budget_is_lent_by_several_that_ended_at_one_step_and_ranks_below_any_other():
    report = last(*finished([10_000, 9900], total=None), run("young", 3000, total=None))
    assert (report.progress.total, report.total_source) == (10_000, "the end of 2 finished siblings")
    assert report.status.left_seconds == approx(2200, rel=0.01)
    assert last(*finished([10_000]), run("young", 3000, total=None)).progress.total is None
    assert last(*finished([10_000] * 2), run("young", 3000, total=4000)).progress.total == 4000
    assert last(*finished([10_000] * 2), run("longer", 10_100, total=None)).progress.total is None


@pytest.mark.parametrize("reach", [3000, 10_000])
@pytest.mark.parametrize("end", [None, End("closed"), End("exited")])
@pytest.mark.parametrize("later", [0, 1000, 100_000])
def test_a_lent_budget_never_changes_a_state(reach, end, later):
    own = run("own", reach, total=None, end=end)
    report = as_of(last(*finished([10_000] * 2), own), NOW + later)
    assert report.status.state == assess(own, NOW + later).status.state


@pytest.mark.parametrize(("headline", "place"), [("return", 2), ("loss", 3)])
def test_a_young_run_is_placed_by_what_the_others_had_at_its_step(headline, place):
    fields = {"primary": headline, "lower_is_better": headline == "loss"}
    others = [run(f"old{level}", 10_000, level=level, end=DONE, **fields) for level in (0, 10, 30)]
    assert last(*others, run("young", 4300, level=20, **fields)).standing == (place, 4, 4000, "steps")


def test_only_rivals_of_a_running_sweep_are_placed():
    pong, ant = ({"config": {"env_id": task}} for task in ("Pong-v5", "Ant-v4"))
    reports = assess_all([run("a", 3000, **pong), run("b", 3000, level=5, **pong), run("c", 3000, **ant)], NOW)
    assert [one.standing and one.standing[:2] for one in reports] == [(2, 2), (1, 2), None]
    assert last(*finished([10_000] * 3)).standing is None


def test_a_new_row_leaves_the_other_reports_as_they_were():
    peers, others = Peers(), [assess(one, NOW) for one in (*finished([10_000] * 2), run("resting", 2000))]
    before, after = (peers.compare([*others, assess(run("young", reach), NOW)]) for reach in (3000, 3100))
    assert [one is other for one, other in zip(before, after, strict=True)] == [True, True, True, False]
