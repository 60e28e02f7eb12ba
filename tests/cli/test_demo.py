import re
import time
from pathlib import Path

import pytest

import rltui
from rltui.analysis.findings.verdict import LEARNING_STATES
from rltui.analysis.peers import assess_all
from rltui.analysis.report import assess
from rltui.cli.demo import placed, replay, stage, write_due
from rltui.resources import shipped
from tests.helpers import until
from tests.ui.world import NOW, opened

CRASHES, FINISHES = "cartpole/crashed", "more/simplelog/dqn_cartpole"
LIVE = {CRASHES, FINISHES, "cartpole/unfinished", "more/rlpyt/ppo_pong", "more/rslrl/quadruped"}
LIVE |= {"more/spinup/sac_hopper", "more/rllib/tune/PPO_lander_3f2a1_00000", "hydra/pendulum/3"}


def reports(folder, now):
    return {run.name: assess(run, now) for run in rltui.load(folder)}


def running(found):
    return {name for name, report in found.items() if report.status.state == "running"}


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kolkata"])
def test_in_the_first_minute_one_run_crashes_and_one_finishes(tmp_path, zone):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        start = time.time() - 60  # so that no file is from the future
        pieces = stage(tmp_path, start)
        first = reports(tmp_path, start)
        write_due(pieces, start + 60)
        later = reports(tmp_path, start + 60)
    time.tzset()

    assert running(first) == LIVE
    assert running(later) == LIVE - {CRASHES, FINISHES}
    assert later[CRASHES].status.state == "crashed"
    assert later[FINISHES].status.state == "finished"
    assert first[FINISHES].status.left_seconds == pytest.approx(50, rel=0.3)
    for name in running(later):
        before, after = first[name], later[name]
        assert len(before.run.metrics[before.run.primary]) >= 20
        assert after.status.silent_seconds < 20
        assert (after.progress.done - before.progress.done) / 60 == pytest.approx(after.progress.rate, rel=0.3)


def test_a_sweep_is_under_way_and_ends_when_it_was_foretold(tmp_path):
    start = time.time() - 400
    pieces = stage(tmp_path, start)
    *_, live = assess_all(rltui.load(tmp_path / "hydra"), start)
    assert (live.sweep.started, live.sweep.total, live.standing.among) == (4, 6, 4)
    assert live.progress.shaped_by == "3 finished siblings"
    assert live.sweep.ends_at - start == pytest.approx(325, abs=10)
    write_due(pieces, start + 345)
    ended = assess_all(rltui.load(tmp_path / "hydra"), start + 345)
    assert [report.status.state for report in ended] == ["finished"] * 6
    assert ended[0].sweep.is_over(start + 345)


def test_a_whole_replay_gives_the_samples_back(tmp_path):
    now = time.time()
    write_due(stage(tmp_path, now - 1000), now)
    replayed, original = (
        {run.name: {name: series.value.tobytes() for name, series in run.metrics.items()} for run in rltui.load(folder)}
        for folder in (tmp_path, shipped("sample_logs"))
    )
    assert replayed == {placed(name): run for name, run in original.items() if not name.startswith("study/")}


def test_the_logs_grow_by_themselves_and_are_removed_afterwards():
    with replay() as folder:
        log = Path(folder, FINISHES, "logs/log.txt")
        size = log.stat().st_size
        until(lambda: log.stat().st_size > size)
    assert not Path(folder).exists()


def test_the_first_folders_hold_each_verdict_a_gamed_reward_and_media(tmp_path):
    now = time.time()
    stage(tmp_path, now)
    first = [one for name, one in reports(tmp_path, now).items() if not name.startswith("more/")]
    assert {one.learning.state for one in first} == set(LEARNING_STATES)
    assert "eval_drop" in {finding.kind for one in first for finding in one.findings}
    assert {stream.kind for one in first for stream in one.run.media.values()} >= {"video", "histogram"}


async def test_the_first_screen_has_the_sweep_under_way_and_leads_to_the_change_of_code(tmp_path):
    stage(tmp_path, NOW)
    async with opened(rltui.load(tmp_path), (80, 24)) as user:
        assert "4 of 6, ends about" in user.line("▸ hydra/pendulum/")
        assert re.search(r"end.* \d\d:\d\d", user.line("▸ more/"))
        await user.press("home", "down", "down", "down", "space", "d")
        assert "reward.py" in user.screen
