"""Forks of Spinning Up's logger."""

import pytest

from tests.formats.specimens import framed
from tests.helpers import one_run


@pytest.mark.parametrize("name", ["EpRet", "Metrics/EpRet", "EpRet/Mean"])
def test_the_return_is_the_headline_under_other_names(name, tmp_path):
    progress = f"Epoch\tMaxEpRet\t{name}\tLossV\tTotalEnvInteracts\n0\t9\t1.5\t3\t100\n"
    assert one_run(tmp_path, {"progress.txt": progress}).primary == name


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("file", ["progress.txt", "train.log"])
def test_epochs_are_the_budget_where_their_steps_are_not_fixed(first, file, tmp_path):
    rows = [[("Epoch", first + n), ("AverageEpRet", 1.5), ("TotalEnvInteracts", 70 * n + 50)] for n in range(2)]
    table = "Epoch\tAverageEpRet\tTotalEnvInteracts\n" + "".join("\t".join(str(v) for _, v in r) + "\n" for r in rows)
    text = table if file == "progress.txt" else "".join(framed(row, ">") for row in rows)
    run = one_run(tmp_path, {file: text, "config.json": '{"epochs": 3, "logger_kwargs": {}}'})
    assert (run.track.reached, run.total, run.track.unit) == (2, 3, "epochs")
