import json
import math
import os
import subprocess
import sys
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.encoding import BLOCK, block_log, double, exit_record, field, history_record, items, run_record, whole
from rltui.formats.binary import history
from rltui.formats.trackers import wandb
from rltui.model import limits
from tests.formats import binary
from tests.formats.binary import CUTS, INJURIES, content, injured, points
from tests.helpers import one_run

FORMAT = wandb.FORMAT
FOLDER = "/project/wandb/run-20240101_120000-ab12"
PATH = f"{FOLDER}/run-ab12.wandb"
T0 = 1_700_000_000


def read(data, cuts=()):
    return binary.read(FORMAT, PATH, data, cuts, start=b"")


def read_records(*records, config=None):
    return read(block_log([run_record("ab12", T0, config or {}), *records]))


def run_of(folder, *records, config=None):
    return one_run(folder, {"run-ab12.wandb": block_log([run_record("ab12", T0, config or {}), *records])})


def row(**values):
    return field(2, items(values, 1))


def output(text):
    return field(13, field(3, text))


def define(name, axis):
    return field(12, field(2 if "*" in name else 1, name), field(4, axis))


NAMES = st.sampled_from(["a", "b", "a/b", "a/_type", "global_step", "_timestamp", "n" * 200]) | st.text(max_size=6)
NUMBERS = ["1", "-0.5", "1e400", "NaN", '"NaN"', "-Infinity", " 2 ", "1_0", "1\0", "1\0.5", "0x1", "٣"]
OTHERS = ["true", '"x"', "[1]", '{"b":2}', '{"_type":1,"b":2}', "{", ""]
TEXTS = st.sampled_from(NUMBERS + OTHERS) | st.floats().map(json.dumps)


@st.composite
def record_lists(draw):
    kinds = draw(st.lists(st.tuples(NAMES, st.lists(TEXTS, min_size=1, max_size=2), st.integers(1, 2)), min_size=1))
    random = draw(st.randoms(use_true_random=True))
    records = [run_record("ab12", T0, {"total_timesteps": 9000})]
    for index in range(draw(st.integers(30, 120))):
        chosen = random.sample(kinds, random.randint(1, len(kinds)))
        entries = [field(1, field(by, name), field(16, random.choice(texts))) for name, texts, by in chosen]
        records.append(field(2, *entries, items({"_step": index * 10})))
    extras = [output("half a "), output("line\n"), define("a*", "b"), field(7, b"s" * 40_000), exit_record(1)]
    for extra in draw(st.lists(st.sampled_from(extras), max_size=4)):
        records.insert(random.randrange(len(records)), extra)
    return records


@given(record_lists(), INJURIES)
def test_the_bulk_path_equals_the_plain_one(records, injuries):
    records[9] = field(2, injured(records[9][2:], injuries))
    data = block_log(records)
    with mock.patch.object(history, "FEW_RECORDS", math.inf):
        plain = read(data)
    assert content(read(data)) == content(plain)


def test_ordinary_rows_all_take_the_bulk_path():
    with mock.patch.object(history, "_numbers") as plain:
        recording = read_records(*(history_record(step, {"a": step / 7, "b/c": -step}) for step in range(100)))
    assert (recording.points, plain.call_count) == (200, 0)


@given(record_lists(), INJURIES, CUTS)
def test_any_split_gives_the_same_recording(records, injuries, cuts):
    data = injured(block_log(records), injuries)
    assert content(read(data, cuts)) == content(read(data))


@given(INJURIES, CUTS)
def test_damage_costs_only_the_damaged_records_and_invents_nothing(injuries, cuts):
    data = block_log(history_record(step, {"loss": step / 2, "note": "x" * (step % 90)}) for step in range(1000))
    recording = read(injured(data, injuries), cuts)
    found = points(recording, "loss")
    assert found == sorted({(step, step / 2) for step, _ in found})
    assert len(found) >= 1000 - 3 * len(injuries)
    assert len(recording.warnings) <= 2 * len(injuries)


@pytest.mark.parametrize("left", range(9))
def test_every_way_of_meeting_the_end_of_a_block(left):
    filler = field(7, bytes(BLOCK - left - 18))
    assert len(block_log([filler])) == BLOCK - left
    recording = read(block_log([filler, row(a=1, note="x" * 70_000), row(a=2)]))
    assert (points(recording, "a"), recording.warnings) == ([(0, 1), (0, 2)], [])


@pytest.mark.parametrize("byte", [0, 4, 5, 6, 12])
def test_a_flipped_bit_is_reported_with_its_place(byte):
    rows = [history_record(step, {"a": 1}) for step in range(9)]
    data, start = bytearray(block_log(rows)), len(block_log(rows[:4]))
    data[start + byte] ^= 0x40
    recording = read(bytes(data))
    assert [step for step, _ in points(recording, "a")] == [0, 1, 2, 3, 5, 6, 7, 8]
    assert recording.warnings == [f"byte {start}: {len(rows[4]) + 7} damaged bytes skipped"]


@pytest.mark.parametrize("tail", [b"", bytes(5000)])
def test_an_unfinished_record_or_a_tail_of_zeros_just_waits(tail):
    recording = read(block_log([row(a=1), row(a=2, note="x" * 50_000)])[: BLOCK + 7] + tail)
    assert (recording.points, recording.warnings) == (1, [])


def test_input_past_a_limit_is_refused_and_the_rest_read():
    deep = field(2, field(1, field(1, "deep"), field(16, '{"a":' * 100_000)))
    recording = read(block_log([field(7, bytes(limits.RECORD)), deep, row(a=1)]))
    assert recording.points == 1
    assert recording.warnings[0] == "byte 7: a record is larger than the limit of 32 MiB; skipped"
    assert "limit of 64 levels" in recording.warnings[1]


def test_a_record_of_countless_fields_is_given_up_on():
    recording = read(block_log([whole(1, 1) * 2_000_000, row(a=1)]))
    assert (recording.points, recording.warnings) == (
        1,
        ["byte 7: a record cannot be read (it is no message); skipped"],
    )


def test_a_name_that_is_first_a_picture_and_then_a_number_is_split_alike():
    data = block_log([row(**{"a/_type": "image", "a/size": 1, "b": 1}), row(**{"a/size": 2})])
    assert content(read(data, [0.8])) == content(read(data))


def test_only_numbers_are_metrics():
    media = {"video/_type": "video-file", "video/size": 9, "hist": {"_type": "histogram", "size": 3}}
    typed = field(2, field(1, field(2, "x"), field(2, "y"), double(6, 0.5)), field(1, field(1, "z"), whole(5, 3)))
    recording = read_records(row(a={"b": 1, "c": "text"}, flag=True, many=[1], _runtime=5, **media), typed)
    found = {name: points(recording, name) for name in recording.columns}
    assert found == {"a/b": [(0, 1)], "x/y": [(0, 0.5)], "z": [(0, -2)]}
    assert recording.columns["a/b"].series().time[0] == T0 + 5


def test_a_named_step_is_the_axis_and_the_progress():
    recording = read_records(row(_step=0, a=1, global_step=64), row(_step=900, b=2))
    assert (points(recording, "a"), points(recording, "b")) == ([(64, 1)], [(900, 2)])
    assert recording.tracks["steps"].series().step.tolist() == [64]


def test_define_metric_gives_a_metric_its_own_axis():
    recording = read_records(define("val/*", "epoch"), row(_step=50, epoch=2, loss=1, **{"val/loss": 3}))
    assert (points(recording, "val/loss"), points(recording, "loss")) == ([(2, 3)], [(50, 1)])
    assert recording.columns["val/loss"].unit == "epochs"


@pytest.mark.parametrize(
    ("config", "stride", "total"),
    [
        ({"total_timesteps": 5000}, 100, 5000),
        ({"total_timesteps": 5000}, 1, None),
        ({"max_steps": 1000}, 100, None),
        ({"max_steps": 1000, "per_device_train_batch_size": 8}, 10, 1000),
        ({"steps": 7_000_000}, 500, 7_000_000),
    ],
)
def test_neither_an_episode_cap_nor_a_count_of_calls_makes_a_budget(tmp_path, config, stride, total):
    assert run_of(tmp_path, *(row(_step=step * stride, a=1) for step in range(5)), config=config).total == total


def test_progress_follows_the_defined_axis_and_a_budget_in_steps_does_not_fit_epochs(tmp_path):
    rows = (row(_step=n, epoch=n + 1, reward=n) for n in range(4))
    run = run_of(tmp_path, define("*", "epoch"), *rows, config={"total_timesteps": 1000})
    assert (run.track.reached, run.track.unit, run.total) == (4, "epochs", None)


def test_two_defined_axes_in_steps_make_one_progress(tmp_path):
    rows = [row(_step=0, **{"train/step": 500, "train/reward": 1}), row(_step=1, **{"eval/step": 400, "eval/x": 2})]
    run = run_of(
        tmp_path, define("train/*", "train/step"), define("eval/*", "eval/step"), *rows, config={"total_steps": 900}
    )
    assert (run.track.reached, run.total, run.metrics["eval/x"].step.tolist()) == (500, 900, [400])


def test_a_row_without_its_defined_axis_keeps_the_last_value_and_an_axis_never_logged_is_passed_over():
    rows = row(_step=0, epoch=7, a=1), row(_step=1, a=2), row(_step=2, **{"eval/global_step": 50, "eval/b": 3})
    recording = read_records(define("a", "epoch"), define("eval/*", "eval/epoch"), *rows)
    assert (points(recording, "a"), points(recording, "eval/b")) == ([(7, 1), (7, 2)], [(50, 3)])
    assert recording.columns["eval/b"].unit == "steps"


def test_calls_with_one_key_each_are_not_taken_for_a_frameworks_iterations(tmp_path):
    names = ["Perf/total_fps", "Train/mean_reward", "Loss/surrogate"] * 4
    run = run_of(tmp_path, *(row(_step=n, **{name: 1}) for n, name in enumerate(names)), config={"max_iterations": 20})
    assert run.total is None


@pytest.mark.parametrize("ending", [[], [exit_record(0)]])
def test_what_is_only_in_the_summary_is_one_point_and_no_headline(tmp_path, ending):
    summary = field(3, items({"train/reward": 2, "score": 0.9, "_runtime": 5, "train/reward/max": 2}, 1))
    run = run_of(tmp_path, *(row(_step=n, **{"train/reward": n}) for n in (1, 2)), summary, *ending)
    assert {name: series.value.tolist() for name, series in run.metrics.items()} == {
        "train/reward": [1, 2],
        "score": [0.9],
    }
    assert (run.primary, run.metrics["score"].step.tolist()) == ("train/reward", [2])


def test_the_display_name_is_the_title_and_tags_are_kept(tmp_path):
    run = run_of(tmp_path, field(17, field(8, "brisk-pond-3"), field(10, "a"), field(10, "b")), row(_step=0, a=1))
    assert (run.title, run.tags) == ("brisk-pond-3", ("a", "b"))


def test_a_failure_after_a_notice_of_preemption_is_a_stop():
    assert read_records(row(_step=0, a=1), field(23), exit_record(1)).end.outcome == "stopped"


def test_config_has_late_updates_and_no_bookkeeping():
    recording = read_records(
        field(5, items({"lr": 2, "_wandb": {"host": "box"}})), config={"lr": 1, "env": {"id": "a"}}
    )
    assert recording.config == {"lr": 2, "env/id": "a"}


def test_config_yaml_is_unwrapped():
    data = b"wandb_version: 1\n_wandb:\n  value: {python: 3}\nlr:\n  desc: null\n  value: 0.5\n"
    assert binary.read(FORMAT, f"{FOLDER}/files/config.yaml", data).config == {"lr": 0.5}
    assert binary.claim_of(FORMAT, "/project/files/config.yaml", data) is None


@pytest.mark.parametrize(
    ("code", "outcome", "reason"),
    [(0, "exited", "exit code 0"), (255, "stopped", "Ctrl-C"), (1, "crashed", "KeyError: 'x'")],
)
def test_the_exit_code_is_the_verdict_and_the_console_the_reason(code, outcome, reason):
    pieces = ["10%\r\x1b[1m20%", "\r\n", "Traceback (most recent call last):\n  File", ' "a.py"\n', "KeyError: 'x'\n"]
    recording = read_records(*map(output, pieces), exit_record(code))
    assert (recording.end.outcome, recording.end.reason) == (outcome, reason)
    assert list(recording.log)[:3] == ["20%", "Traceback (most recent call last):", '  File "a.py"']


def test_claims_go_by_content_and_name_the_run():
    assert binary.claim_of(FORMAT, PATH, block_log([])).identity == "ab12"
    assert binary.claim_of(FORMAT, PATH, b";" + block_log([row(a=1)])[1:])
    assert binary.claim_of(FORMAT, PATH, b"version https://git-lfs.github.com/spec/v1\n") is None


TRAINING = """
import sys, wandb
run = wandb.init(config={"total_timesteps": 30_000, "optim": {"lr": 3e-4}})
for i in range(1, 601):
    run.log({"train": {"loss": 1 / i}, "return": i, "phase": "a", "weights": wandb.Histogram([1, 2])}, step=i * 50)
print("logged", flush=True)
sys.stdin.readline()
run.log({"return": float("inf")}, step=30_001)
run.finish()
"""


def test_what_wandb_writes_offline_reads_back_also_while_it_is_written(tmp_path):
    folders = {f"WANDB_{name}": str(tmp_path) for name in ("DIR", "CONFIG_DIR", "CACHE_DIR", "DATA_DIR")}
    quiet = {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false", "WANDB_SILENT": "true"}
    quiet |= {"WANDB_X_DISABLE_STATS": "true", "WANDB_X_DISABLE_META": "true"}
    losses = [(i * 50, 1 / i) for i in range(1, 601)]
    with subprocess.Popen(
        [sys.executable, "-c", TRAINING],
        cwd=tmp_path,
        env={**os.environ, **folders, **quiet},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as training:
        assert training.stdout.readline() == b"logged\n"
        [path] = tmp_path.glob("wandb/offline-run-*/*.wandb")
        while not (live := read(path.read_bytes())).columns:
            with pytest.raises(subprocess.TimeoutExpired):
                training.wait(0.05)
        training.communicate(b"\n")
    so_far = points(live, "train/loss")
    assert (so_far, live.end, live.warnings) == (losses[: len(so_far)], None, [])
    recording = read(path.read_bytes())
    assert sorted(recording.columns) == ["return", "train/loss"]
    assert points(recording, "train/loss") == losses
    assert points(recording, "return")[-2:] == [(30_000, 600), (30_001, math.inf)]
    assert recording.config == {"total_timesteps": 30_000, "optim/lr": 3e-4}
    assert (recording.end.outcome, recording.warnings) == ("exited", [])
    assert "logged" in recording.log
