"""Older Stable-Baselines3, and projects that borrow its logger."""

import pytest

from tests.formats.specimens import framed, sb3_table
from tests.helpers import one_run, points


def test_an_evaluation_whose_table_has_no_step_is_one_point(tmp_path):
    console = sb3_table(100, 1) + "Eval num_timesteps=150, episode_reward=12.34 +/- 0.50\n"
    run = one_run(tmp_path, {"train.log": console + framed([("eval/", ""), ("   mean_reward", 12.3)])})
    assert points(run, "eval/mean_reward") == [(150, 12.34)]


@pytest.mark.parametrize(("key", "unit"), [("frame", "steps"), ("global_step", "steps"), ("epoch", "epochs")])
def test_a_borrowed_logger_with_a_step_of_its_own(key, unit, tmp_path):
    run = one_run(tmp_path, {"log.txt": "".join(framed([("a_score", n / 10), (key, n)]) for n in (10, 20))})
    assert (points(run, "a_score"), run.metrics["a_score"].unit) == ([(10, 1), (20, 2)], unit)


def test_a_csv_with_no_step_outranks_the_rounded_tables(tmp_path):
    tables = "".join(framed([("EpRewMean", reward), ("kl", 0.1)]) for reward in (1.23, 4.57))
    run = one_run(tmp_path, {"log.txt": tables, "progress.csv": "EpRewMean,kl\n1.2345,0.1\n4.5678,0.1\n"})
    assert points(run, "EpRewMean") == [(1, 1.2345), (2, 4.5678)]


@pytest.mark.parametrize(("key", "unit"), [("time/episodes", "episodes"), ("iteration", "iterations")])
def test_a_csv_that_counts_something_else(key, unit, tmp_path):
    run = one_run(tmp_path, {"progress.csv": f"rollout/ep_rew_mean,{key}\n1.5,4\n2.5,8\n"})
    assert (points(run, run.primary), run.track.unit) == ([(4, 1.5), (8, 2.5)], unit)


def test_a_callbacks_row_belongs_to_the_last_step(tmp_path):
    rows = "time/total_timesteps,rollout/ep_rew_mean,custom\n,,1\n100,1.5,\n,,2\n200,2.5,\n"
    run = one_run(tmp_path, {"progress.csv": rows})
    assert (points(run, "custom"), run.warnings) == ([(0, 1), (100, 2)], ())


def test_a_damaged_step_costs_its_row(tmp_path):
    run = one_run(tmp_path, {"progress.csv": "time/total_timesteps,rollout/ep_rew_mean\n100,1\n2x0,2\n300,3\n"})
    assert points(run, run.primary) == [(100, 1), (300, 3)]
    assert run.warnings == ("progress.csv line 3: no number for time/total_timesteps; row skipped",)
