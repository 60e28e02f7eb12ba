"""Numbers, times and names as people spell them, in each reader that can meet them."""

import json
import re
import warnings
from datetime import datetime, timedelta

import pytest

import rltui
from rltui.formats.custom import define
from rltui.runs.root import Root
from rltui.runs.snapshot import Options
from tests.formats.specimens import lines
from tests.helpers import Watching, one_run, points, write


def as_console(rows):
    return {"train.log": lines(*(" | ".join(f"{name}: {text}" for name, text in row.items()) for row in rows))}


def as_csv(rows):
    return {"log.csv": lines(",".join(rows[0]), *(",".join(f'"{text}"' for text in row.values()) for row in rows))}


def as_json(rows):
    return {"log.jsonl": lines(*(json.dumps({name: str(text) for name, text in row.items()}) for row in rows))}


def as_framed(rows):
    tables = (["-" * 40, *(f"| {name:<15} | {text:<18} |" for name, text in row.items()), "-" * 40] for row in rows)
    return {"train.log": lines(*(line for table in tables for line in table))}


def as_aligned(rows):
    table = (rows[0], *(row.values() for row in rows))
    return {"train.txt": lines(*("".join(f"{cell:>30}" for cell in row) for row in table))}


def logged(name, texts):
    return [{"step": 10 * n, name: text, "loss": 0.5} for n, text in enumerate(texts, 1)]


def log_of(folder, *template, steps=(1, 2, 3)):
    return one_run(folder, {"train.log": lines(*(line.format(n=n) for n in steps for line in template))})


def values(run):
    return {name: series.value.tolist() for name, series in run.metrics.items()}


@pytest.mark.parametrize("container", [as_console, as_csv, as_json, as_framed, as_aligned])
@pytest.mark.parametrize(
    ("texts", "wanted"),
    [
        (["-1,549.50", "12,000", "-999.25", "1,234,567.5"], [-1549.5, 12000, -999.25, 1234567.5]),
        (["1.e-05", "[2.e+03]", "-3.E2", "[4.]"], [1e-5, 2000, -300, 4]),
        (["900ms", "1.1s", "950ms", "1m3s"], [900, 1100, 950, 63000]),
        (["1.5s", "250ms", "2min"], [1.5, 0.25, 120]),
        (["512MiB", "1.5GiB"], [512, 1536]),
        (["100_000", "1.5k", "2M", "7.5%"], [1e5, 1500, 2e6, 7.5]),
    ],
)
def test_numbers(container, texts, wanted, tmp_path):
    run = one_run(tmp_path, container(logged("took", texts)))
    assert (values(run)["took"], run.warnings) == (wanted, ())


@pytest.mark.parametrize("container", [as_console, as_csv, as_json, as_framed, as_aligned])
def test_units_of_two_kinds_are_not_mixed(container, tmp_path):
    run = one_run(tmp_path, container(logged("took", ["1s", "2s", "3MB"])))
    assert values(run)["took"] == [1, 2]
    assert "cannot be put in s" in run.warnings[0]


START = datetime(2026, 3, 14, 23, 58)
MOMENTS = [START + timedelta(seconds=70 * n) for n in range(4)]
UNIX = [moment.timestamp() for moment in MOMENTS]


@pytest.mark.parametrize("container", [as_console, as_csv, as_json, as_aligned])
@pytest.mark.parametrize(
    ("name", "texts", "wanted"),
    [
        *(("timestamp", [int(time) * 1000**n for time in UNIX], UNIX) for n in range(4)),
        ("timestamp", [f"{moment:%Y-%m-%d %H:%M:%S}" for moment in MOMENTS], UNIX),
        ("timestamp", [f"{moment:%Y-%m-%d_%H-%M-%S}" for moment in MOMENTS], UNIX),
        ("timestamp", [f"2001-09-09T03:46:4{n}+02:00" for n in range(4)], [1e9 + n for n in range(4)]),
        ("time", [f"{moment:%H:%M:%S}" for moment in MOMENTS], [0, 70, 140, 210]),
        ("elapsed", ["0:10:03", "1:00:00", "25:00:00"], [603, 3600, 90000]),
        ("elapsed", ["45s", "1.5min", "1h2m"], [45, 90, 3720]),
    ],
)
def test_clocks(container, name, texts, wanted, tmp_path):
    run = one_run(tmp_path, container(logged(name, texts)))
    assert (run.metrics["loss"].time.tolist(), set(run.metrics), run.warnings) == (wanted, {"loss"}, ())


@pytest.mark.parametrize("container", [as_csv, as_json])
@pytest.mark.parametrize("spelling", ["%Y/%m/%d %H:%M:%S", "%d/%m/%Y %H:%M:%S", "%c", "%b %d, %Y %I:%M:%S %p"])
def test_dates_that_are_not_iso(container, spelling, tmp_path):
    run = one_run(tmp_path, container(logged("timestamp", [moment.strftime(spelling) for moment in MOMENTS])))
    assert run.metrics["loss"].time.tolist() == UNIX


@pytest.mark.parametrize(
    ("texts", "warning"),
    [(["01/02/2024 10:00", "01/02/2024 11:00"], "day or the month first"), (["at 1", "at 2"], "no date")],
)
def test_a_date_in_json_is_never_dropped_without_a_word(texts, warning, tmp_path):
    run = one_run(tmp_path, as_json(logged("timestamp", texts)))
    assert (values(run), warning in run.warnings[0]) == ({"loss": [0.5, 0.5]}, True)


@pytest.mark.parametrize(
    ("stamp", "dated"),
    [
        ("%H:%M:%S INFO", False),
        ("[INFO %H:%M:%S] my_main", False),
        ("I%m%d %H:%M:%S.%f 4242 run.py:7]", False),
        ("%m/%d/%Y %H:%M:%S - INFO - trainer -", False),
        ("[%I:%M:%S %p]", False),
        ("%b %d %H:%M:%S", False),
        ("%c", True),
        ("[%d %b %Y %H:%M:%S]", True),
    ],
)
def test_stamps_give_the_pace_and_no_metric(stamp, dated, tmp_path):
    text = lines(*(f"{moment:{stamp}} global_step={n} loss=0.5" for n, moment in enumerate(MOMENTS)))
    run = one_run(tmp_path, {"train.log": text})
    assert (set(run.metrics), run.track.time.tolist()) == ({"loss"}, UNIX if dated else [0, 70, 140, 210])


@pytest.mark.parametrize(
    "aside",
    [
        "ETA: 2026-03-1{n} 10:00:00",
        "saved Mon Mar 1{n} 08:15:00 2026",
        "Time left: {n} hours, 22 minutes, 10 seconds",
        "waited: 3{n} seconds",
        "eta: {n} days, 3:00:00",
        "on March {n}, 2026",
    ],
)
def test_words_of_dates_and_durations_are_no_metrics(aside, tmp_path):
    run = log_of(tmp_path, "step {n} | " + aside + " | loss 0.5")
    assert (points(run, "loss"), set(run.metrics)) == ([(1, 0.5), (2, 0.5), (3, 0.5)], {"loss"})
    assert str(run.track.time[0]) == "nan"


def test_an_errors_message_is_no_metric(tmp_path):
    error = ["Traceback (most recent call last):", '  File "a.py", line 1', "GLError: GLError(", "\tresult = 0", ")"]
    run = one_run(tmp_path, {"train.log": lines("step=1 loss=1", "step=2 loss=1", *error * 4)})
    assert set(run.metrics) == {"loss"}


@pytest.mark.parametrize(
    "notice",
    [
        "[2026-03-09T08:15:00.123] error: *** STEP 4812345.0 ON n1 CANCELLED AT 2026-03-09T08:15:00 DUE to SIGNAL ***",
        "slurmstepd: error: *** STEP 4812345.0 ON n1 CANCELLED AT 2026-03-09T08:15:00 ***",
        "slurmstepd-n1: error: *** STEP 4812345.0 ON n1 FAILED (non-zero exit code or other failure mode) ***",
        "srun: Job step aborted: Waiting up to 32 seconds for job step to finish.",
        "srun: error: Timed out: step 4812345, task: 3",
    ],
)
@pytest.mark.parametrize("glue", ["\n", " "])
def test_slurms_notices_give_no_step(notice, glue, tmp_path):
    run = one_run(tmp_path, {"slurm-1.out": f"step=1/9 loss=1\nstep=2/9 loss=2{glue}{notice}\n{notice}\n"})
    assert (run.track.reached, values(run)) == (2, {"loss": [1, 2]})


@pytest.mark.parametrize(
    "template",
    [
        ["step {n} | actor: loss=1 | critic: loss=2"],
        ["step={n} [actor] loss=1 [critic] loss=2"],
        ["step={n} actor(loss=1) critic(loss=2)"],
        ["{{'step': {n}, 'actor': {{'loss': 1}}, 'critic': {{'loss': '2'}}}}"],
        ["step={n}", "actor: loss=1", "critic: loss=2"],
        ["step: {n}", "actor:", "  loss: 1", "critic:", "  loss: 2"],
        ["Metrics:", "  step: {n}", "  actor:", "    loss: 1", "  critic:", "    loss: 2"],
        ["step {n}", "{{'actor': {{'kind': 'a',", "           'loss': 1}},", " 'critic': {{'loss': 2}}}}"],
    ],
)
def test_one_key_under_two_names(template, tmp_path):
    run = log_of(tmp_path, *template)
    assert (values(run), run.warnings) == ({"actor/loss": [1, 1, 1], "critic/loss": [2, 2, 2]}, ())


@pytest.mark.parametrize(
    "file",
    [
        {"train.log": "step=1 loss=1 loss=2\nstep=2 loss=1 loss=2\n"},
        {"log.csv": "step,loss,loss\n1,1,2\nstep,loss,loss\n2,1,2\n"},
        {"log.txt": "step loss loss\n1 1 2\n2 1 2\n"},
        {"log.jsonl": '{"step": 1, "loss": 1, "loss": 2}\n{"step": 2, "loss": 1, "loss": 2}\n'},
    ],
)
def test_one_key_twice_is_numbered_with_a_warning(file, tmp_path):
    run = one_run(tmp_path, file)
    assert values(run) == {"loss": [1, 1], "loss (2)": [2, 2]}
    assert [warning.endswith("the later one is read as loss (2)") for warning in run.warnings] == [True]


def test_nested_settings_keep_their_parents(tmp_path):
    text = lines("actor:", "  lr: 0.1", "critic:", "  lr: 0.2", "seed: 1", "step=1 loss=1", "step=2 loss=1")
    assert one_run(tmp_path, {"train.log": text}).config == {"actor/lr": 0.1, "critic/lr": 0.2, "seed": 1}


def test_a_number_that_changes_in_a_label_is_one_series(tmp_path):
    run = log_of(tmp_path, "update: {n}", "Average window size {n}1 reward: {n}.5")
    assert (values(run), run.primary) == ({"Average window size N reward": [1.5, 2.5, 3.5]}, *run.metrics)


def test_numbers_that_tell_labels_apart_stay(tmp_path):
    run = log_of(tmp_path, "update: {n}", "agent 1 reward: 1", "agent 2 reward: 2", "mean (last 20): 3")
    assert set(run.metrics) == {"agent 1 reward", "agent 2 reward", "mean (last 20)"}


def test_a_name_with_an_abbreviation(tmp_path):
    run = log_of(tmp_path, "Step {n} | Loss: 1 | Grad. Norm: 2 | reward: 5 min: 3")
    assert set(run.metrics) == {"Loss", "Grad. Norm", "reward", "min"}


def test_decimal_commas_on_a_console(tmp_path):
    assert values(log_of(tmp_path, "step={n} loss=0,{n}25 reward=-{n},5")) == {
        "loss": [0.125, 0.225, 0.325],
        "reward": [-1.5, -2.5, -3.5],
    }


def test_one_decimal_comma_among_points_is_named(tmp_path):
    run = one_run(tmp_path, {"train.log": lines("step=1 loss=0.5", "step=2 loss=0.25", "step=3 loss=1,5")})
    assert (values(run), "comma" in run.warnings[0]) == ({"loss": [0.5, 0.25]}, True)


@pytest.mark.parametrize("container", [as_console, as_csv, as_json, as_aligned])
def test_an_episodes_length_is_no_step(container, tmp_path):
    rows = [{"episode": n, "steps": min(63 * n, 200), "reward": n} for n in range(1, 21)]
    run = one_run(tmp_path, container(rows))
    assert (run.track.reached, run.track.unit, values(run)["steps"][-1]) == (20, "episodes", 200)


def test_parallel_episodes_share_a_true_step(tmp_path):
    run = one_run(tmp_path, as_csv([{"episode": n, "step": 200 * (1 + n // 8), "reward": n} for n in range(16)]))
    assert (run.track.reached, run.track.unit) == (400, "steps")


def test_an_id_that_looks_like_a_number_is_none(tmp_path):
    assert set(one_run(tmp_path, as_json(logged("job_id", [4812345, 4812345]))).metrics) == {"loss"}


def test_a_format_of_the_users_has_the_same_parsers(tmp_path):
    format = define("mine", {"files": "*.log", "pattern": r"(?P<time>\S+) #(?P<step>\S+) (?P<took>\S+)"})
    watching = Watching(write(tmp_path, {"a.log": "23:59:50 #1,000 900ms\n00:00:10 #2,000 1.1s\n"}))
    watching.root = Root(str(tmp_path), Options(formats=(format,)), once=False)
    (run,) = watching.settled()
    assert (points(run, "took"), run.track.time.tolist()) == ([(1000, 900), (2000, 1100)], [0, 20])


def test_yaml_scalars_are_what_the_script_was_given(tmp_path):
    text = "a: 100_000\nb: yes\nc: off\nd: 'no'\ne: 1.\nf: 1.e-4\ng: !!float 3\nh: 0x1F\ni: 1_0.5\non: 007\n"
    run = one_run(tmp_path, {"config.yaml": text, "progress.csv": "step,loss\n1,1\n"})
    wanted = {"a": 100000, "b": True, "c": False, "d": "no", "e": 1.0, "f": 1e-4, "g": 3.0, "h": 31, "i": 10.5}
    assert repr(dict(run.config)) == repr(wanted | {"on": "007"})


def test_loading_neither_warns_nor_touches_the_callers_filters(tmp_path, monkeypatch):
    start = [r"Namespace(out='C:\data\runs\\x', lr=0.1)", "{'a': 1if 2 else 3}"]
    files = {"a/train.log": lines(*start, "step=1 loss=1", "step=2 loss=1")}
    files["b/log.csv"] = "date,step,loss\n14 Mar 2026 10:00 XYZT,1,1\n14 Mar 2026 10:01 XYZT,2,1\n"
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        with monkeypatch.context() as patch:
            patch.delattr(warnings, "catch_warnings")  # which is unsafe on any thread but the caller's
            console, table = rltui.load(write(tmp_path, files))
    assert (caught, console.config["lr"], table.track.time[1] - table.track.time[0]) == ([], 0.1, 60)
    assert re.fullmatch(r"C:\\data\runs\\x", console.config["out"])
