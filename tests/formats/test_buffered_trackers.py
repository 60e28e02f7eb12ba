"""Trackio's inbox, which has a file for each flush, and SwanLab, which never flushes."""

import json

import pytest

import rltui
from rltui.analysis.report import assess
from tests.formats import stores
from tests.helpers import Watching, essence, one_run, points, write

CONFIG = {"total_timesteps": 9000, "_Created": "today"}


def row(run, step, kind="metric", **more):
    fields = {"v": 1, "kind": kind, "project": "p", "run": run, "run_id": f"id-{run}", "metrics": {"reward": step / 2}}
    return json.dumps(fields | {"step": step, "timestamp": stores.date(step), **more}, separators=(",", ":")) + "\n"


def inbox(writer, run, steps, each=2, first=0):
    rows = [row(run, step, config=None if place else CONFIG) for place, step in enumerate(steps)]
    flushes = ["".join(rows[start : start + each]) for start in range(0, len(rows), each)]
    return {f"inbox/{writer}/{number:08d}.jsonl": text for number, text in enumerate(flushes, first)}


@pytest.mark.parametrize("each", [1, 3])
def test_each_writer_of_an_inbox_is_one_run(tmp_path, each):
    steps = range(100, 8000, 100)
    first, second = rltui.load(write(tmp_path, inbox("aa", "one", steps, each) | inbox("bb", "two", steps[:9], each)))
    assert (first.title, second.title, first.formats, first.warnings) == ("one", "two", ("trackio",), ())
    assert (list(first.metrics), points(first, "reward")) == (["reward"], [(step, step / 2) for step in steps])
    assert (dict(first.config), first.total, first.track.reached) == ({"total_timesteps": 9000}, 9000, 7900)
    assert assess(first, first.active_at).progress.remaining_seconds == pytest.approx(1100)


def test_a_resumed_run_is_in_order_whatever_its_writers_are_named(tmp_path):
    run = one_run(tmp_path, inbox("ff", "one", [100, 200, 300]) | inbox("00", "one", [400, 500, 600]))
    assert [step for step, _ in points(run, "reward")] == [100, 200, 300, 400, 500, 600]


@pytest.mark.parametrize("each", [1, 3])
def test_steps_that_count_calls_get_no_budget_in_steps(tmp_path, each):
    run = one_run(tmp_path, inbox("aa", "one", range(12), each))
    assert (run.counts_calls, run.total) == (True, None)


def test_the_machines_readings_are_no_metrics_and_a_bad_row_costs_only_itself(tmp_path):
    files = {"inbox/aa/00000000.jsonl": row("one", 1, "system_metric", metrics={"gpu": 1})}
    files["inbox/aa/00000001.jsonl"] = row("one", 10) + "{oops\n" + row("one", 20, metrics={"reward": "Infinity"})
    run = one_run(tmp_path, files)
    assert (list(run.metrics), points(run, "reward")) == (["reward"], [(10, 5), (20, float("inf"))])
    assert run.warnings == ("00000001.jsonl: a row is not a JSON object; row skipped",)


def test_an_inbox_that_is_followed_gives_the_same_run(tmp_path):
    files = inbox("ff", "one", range(100, 900, 100)) | inbox("00", "one", range(900, 1500, 100))
    watching = Watching(tmp_path)
    for name, text in files.items():
        write(tmp_path, {name: text})
        (followed,) = watching.settled()
    assert essence(followed) == essence(*rltui.load(tmp_path))


@pytest.mark.parametrize(
    ("metrics", "silent", "state"), [(5, 3000, "running"), (5, 30_000, "stalled"), (500, 3000, "stalled")]
)
def test_swanlab_may_be_silent_for_as_long_as_its_buffer_takes_to_fill(tmp_path, metrics, silent, state):
    """Five metrics every ten seconds fill 128 KiB in about two hours."""
    records = [(10 * n, {f"train/m{m}": n for m in range(metrics)}) for n in range(1, 20)]
    run = one_run(tmp_path, stores.swanlab(records, {}))
    assert assess(run, run.active_at + silent).status.state == state
