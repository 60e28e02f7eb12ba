"""One training is one row, wherever it wrote, and two are two, whatever id they share."""

import json
import random

import pytest

import rltui
from benchmarks.encoding import block_log, event, exit_record, history_record, run_record, simple, tfrecord
from tests.helpers import LONG_AGO, one_run, points, write


def notebook(*printed):
    cells = [{"cell_type": "code", "outputs": [{"output_type": "stream", "text": text}]} for text in printed]
    return json.dumps({"cells": cells})


def test_a_notebooks_cells_are_one_run_with_the_table_that_they_wrote(tmp_path):
    noise = random.Random(1)
    rows = [(step, step * 3.7 + 1000 + noise.random() * 50) for step in range(1, 121)]
    lines = [f"step={step} reward={reward:.3g}\n" for step, reward in rows]
    table = "step,reward\n" + "".join(f"{step},{reward}\n" for step, reward in rows)
    cells = ("".join(lines[at : at + 30]) for at in range(0, 120, 30))
    run = one_run(tmp_path, {"logs/a/log.csv": table, "train.ipynb": notebook(*cells)})
    assert (run.name, points(run, "reward")) == ("logs/a", rows)


@pytest.mark.parametrize(("folder", "count"), [("eval/7", 1), ("eval/8", 2), ("other/7", 2)])
def test_evaluations_in_a_twin_folder_belong_to_the_training(tmp_path, folder, count):
    def events(gain):
        return b"".join(tfrecord(event(LONG_AGO + n, n, simple("mean_return", gain * n))) for n in range(1, 20))

    name = f"events.out.tfevents.{int(LONG_AGO)}.box.41"
    runs = rltui.load(write(tmp_path, {f"train/7/{name}.0": events(1), f"{folder}/{name}.1": events(2)}))
    assert len(runs) == count
    if count == 1:
        last = {name: series.value[-1] for name, series in runs[0].metrics.items()}
        assert (runs[0].name, last) == ("train/7", {"mean_return": 19, "eval/mean_return": 38})


@pytest.mark.parametrize(
    ("code", "first", "count"),
    [(0, 0, 2), (1, 0, 1), (0, 20, 1)],
    ids=["after a clean end", "after a crash", "carried on"],
)
def test_a_reused_id_does_not_join_two_trainings(tmp_path, code, first, count):
    def launch(hour, first, code):
        began = LONG_AGO + 3600 * hour
        rows = (history_record(first + n, {"reward": n * hour, "_timestamp": began + n}) for n in range(20))
        log = block_log([run_record("mine", began, {}), *rows, exit_record(code)])
        return {f"wandb/run-20240101_0{hour}0000-mine/run-mine.wandb": log}

    assert len(rltui.load(write(tmp_path, launch(1, 0, code) | launch(2, first, 0)))) == count


@pytest.mark.parametrize(("column", "change", "lengths"), [("gamma", 0, [30]), ("gamma", 1, []), ("seed", 1, [])])
def test_a_table_with_only_the_index_of_pandas(tmp_path, column, change, lengths):
    table = f",rewards,{column}\n" + "".join(f"{n},{n * 1.5},{1 + n * change}\n" for n in range(30))
    runs = rltui.load(write(tmp_path, {"out.csv": table}))
    assert [len(run.metrics[run.primary]) for run in runs] == lengths
