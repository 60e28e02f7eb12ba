"""The relatives of rlpyt that name or count things in their own way."""

import pytest

from tests.formats.specimens import dashed, rlpyt_table
from tests.helpers import one_run, points

EARLY_RLKIT = [("AverageReturn", 1.5), ("Number of env steps total", 500), ("Total Train Time (s)", 7), ("Epoch", 0)]
VARIANT = {"variant.json": '{"algorithm_kwargs": {"num_epochs": 10}}'}


@pytest.mark.parametrize(
    "file",
    [
        {"debug.log": "starting\n" + dashed("", EARLY_RLKIT)},
        {"progress.csv": "".join(",".join(map(str, row)) + "\n" for row in zip(*EARLY_RLKIT, strict=True))},
    ],
)
def test_early_rlkit(file, tmp_path):
    run = one_run(tmp_path, file | VARIANT)
    assert points(run, run.primary) == [(500, 1.5)]
    assert (run.track.reached, run.total, run.track.time[-1]) == (1, 10, 7)


@pytest.mark.parametrize("column", ["exploration/num steps total", "replay_buffer/size"])
def test_offline_training_is_drawn_over_epochs(column, tmp_path):
    header = f"{column},evaluation/num steps total,evaluation/Average Returns,Epoch\n"
    rows = "".join(f"0,{epoch}00,{epoch}.5,{epoch}\n" for epoch in range(3))
    run = one_run(tmp_path, {"progress.csv": header + rows} | VARIANT)
    assert (run.formats, run.track.reached, run.total) == (("rlpyt",), 3, 10)
    assert points(run, run.primary) == [(0, 0.5), (1, 1.5), (2, 2.5)]


def test_a_new_launch_in_the_log_of_a_finished_one(tmp_path):
    said = "2021-02-03 10:00:00.000100  | a_0 {}\n".format
    launch = said("Running 5 iterations of minibatch RL.")
    first = launch + rlpyt_table(1, 4, 100, 1.5) + said("itr #4 Training complete.")
    assert one_run(tmp_path, {"debug.log": first}).end.outcome == "finished"
    assert one_run(tmp_path, {"debug.log": first + launch}).end is None


def test_garage_with_no_experiment_name(tmp_path):
    log = "2019-04-01 06:00:00 | epoch #3 | Saved\n" + dashed("", [("AverageReturn", 1.5), ("Iteration", 3)])
    run = one_run(tmp_path, {"train.log": log})
    assert (run.formats, points(run, run.primary)) == (("rlpyt",), [(3, 1.5)])


def test_the_mean_over_tasks_is_the_headline(tmp_path):
    run = one_run(tmp_path, {"progress.csv": "TotalEnvSteps,push/AverageReturn,Average/AverageReturn\n10,1,2\n"})
    assert run.primary == "Average/AverageReturn"
