import time
from pathlib import Path

import pytest

import rltui
from rltui.analysis.report import assess
from rltui.cli.demo import replay, stage, write_due
from rltui.resources import shipped
from tests.helpers import until

LIVE = {"sb3/crashed", "sb3/unfinished", "simplelog/dqn_cartpole", "rlpyt/ppo_pong", "rslrl/quadruped"}
LIVE |= {"spinup/sac_hopper", "rllib/tune/PPO_lander_3f2a1_00000"}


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
    assert running(later) == LIVE - {"sb3/crashed", "simplelog/dqn_cartpole"}
    assert later["sb3/crashed"].status.state == "crashed"
    assert later["simplelog/dqn_cartpole"].status.state == "finished"
    assert first["simplelog/dqn_cartpole"].status.left_seconds == pytest.approx(50, rel=0.3)
    for name in running(later):
        before, after = first[name], later[name]
        assert len(before.run.metrics[before.run.primary]) >= 20
        assert after.status.silent_seconds < 20
        assert (after.progress.done - before.progress.done) / 60 == pytest.approx(after.progress.rate, rel=0.3)


def test_a_whole_replay_gives_the_samples_back(tmp_path):
    now = time.time()
    write_due(stage(tmp_path, now - 1000), now)
    replayed, original = (
        {run.name: {name: series.value.tobytes() for name, series in run.metrics.items()} for run in rltui.load(folder)}
        for folder in (tmp_path, shipped("sample_logs"))
    )
    assert replayed == original


def test_the_logs_grow_by_themselves_and_are_removed_afterwards():
    with replay() as folder:
        log = Path(folder, "simplelog/dqn_cartpole/logs/log.txt")
        size = log.stat().st_size
        until(lambda: log.stat().st_size > size)
    assert not Path(folder).exists()
