"""The step and the clock that the user names hold in every text format, and each choice says why it was made."""

import json

import pytest

from rltui.formats.registry import BUILT_IN
from rltui.model import Overrides, Recording
from rltui.project import read_once
from rltui.runs.snapshot import Options
from rltui.scan.claiming import Claiming
from tests.helpers import points, write

ROWS = [{"global_step": n, "frames": 400 * n, "round": 7 + n, "age": 30 * n, "reward": n / 2} for n in range(1, 13)]
NAMES = list(ROWS[0])


def lines(each):
    return "".join(each(row) + "\n" for row in ROWS)


def table(gap):
    return gap.join(NAMES) + "\n" + lines(lambda row: gap.join(map(str, row.values())))


def framed(row):
    return "\n".join(["-" * 30, *(f"| {name:<12} | {value:<8} |" for name, value in row.items()), "-" * 30])


def notebook(output):
    return json.dumps({"cells": [{"id": "a", "outputs": [output]}]})


def html_row(cells):
    return "<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>"


PAIRS = lines(lambda row: " ".join(f"{name}={value}" for name, value in row.items()))
PAGE = "<progress></progress> [12/12 00:30]<table>" + html_row(["Step", *NAMES[1:]])
PAGE += lines(lambda row: html_row(row.values())) + "</table>"
FILES = {
    "delimited": ("log.csv", table(",")),
    "long form": ("log.csv", "split," + table(",").replace("\n", "\ntrain,").removesuffix("train,")),
    "aligned": ("train.log", table("    ")),
    "JSON lines": ("log.jsonl", lines(json.dumps)),
    "JSON records": ("history.json", json.dumps(ROWS)),
    "JSON lists": ("history.json", json.dumps({name: [row[name] for row in ROWS] for name in NAMES})),
    "pairs": ("train.log", PAIRS),
    "framed": ("train.log", lines(framed)),
    "printed in a notebook": ("a.ipynb", notebook({"output_type": "stream", "text": PAIRS})),
    "table in a notebook": ("a.ipynb", notebook({"data": {"text/html": PAGE}})),
}
INFERRED = {kind: file for kind, file in FILES.items() if kind not in ("framed", "table in a notebook")}
every_file = pytest.mark.parametrize("file", FILES.values(), ids=FILES)
every_inferred = pytest.mark.parametrize("file", INFERRED.values(), ids=INFERRED)


def read(name, text, **overrides):
    claiming = Claiming(BUILT_IN, ("runs", name), Overrides(**overrides))
    claiming.feed(0, text.encode())
    if not claiming.claimed:
        return Recording()
    out, (_, claim) = Recording(), claiming.claimed
    reader = claim.reader(out, *claim.args)
    reader.feed(text.encode())
    out = reader.provisional() or out
    out.flush()
    return next(iter(out.parts.values()), out)


def column(name):
    return [row[name] for row in ROWS]


@every_file
def test_without_an_override_the_best_known_counter_is_the_step(file):
    out = read(*file)
    assert out.columns["reward"].series().step.tolist() == column("global_step")
    assert out.schema.step.basis in ("inferred", "stated")
    assert out.schema.is_log.value


@every_inferred
@pytest.mark.parametrize(("step", "unit"), [("frames", "steps"), ("round", "rounds")])
def test_a_file_is_read_along_the_step_that_the_user_names(file, step, unit):
    out = read(*file, step=step)
    reward = out.columns["reward"].series()
    assert (reward.step.tolist(), reward.value.tolist(), reward.unit) == (column(step), column("reward"), unit)
    assert (out.schema.step.value, out.schema.step.basis) == (step, "user")
    assert out.tracks[unit].series().step[-1] == column(step)[-1]


@every_inferred
def test_a_file_is_timed_by_the_clock_that_the_user_names(file):
    out = read(*file, clock="age")
    assert out.columns["reward"].series().time.tolist() == column("age")
    assert (out.schema.clock.value, out.schema.clock.basis) == ("age", "user")


@pytest.mark.parametrize("kind", ["delimited", "aligned", "JSON lines", "JSON records", "JSON lists", "pairs"])
def test_a_named_step_makes_a_log_of_a_file_with_no_known_name(kind):
    name, text = FILES[kind]
    text = text.replace("global_step", "first").replace("frames", "second").replace("reward", "height")
    assert not read(name, text).columns
    out = read(name, text, step="round")
    assert (out.columns["height"].series().step.tolist(), out.schema.is_log.basis) == (column("round"), "user")


def test_a_name_that_a_file_lacks_leaves_its_own_step_and_the_reason_says_so():
    step = read(*FILES["delimited"], step="ticks").schema.step
    assert (step.value, step.basis, "you named ticks" in step.reason) == ("global_step", "inferred", True)


def test_records_before_the_first_with_the_named_step_are_left_out_with_a_warning():
    out = read("log.jsonl", '{"global_step": 0, "reward": 9}\n' + lines(json.dumps), step="round")
    assert out.columns["reward"].series().step.tolist() == column("round")
    assert out.warnings == ["records are left out until one has round, the step that you named"]


@every_file
def test_the_named_step_is_the_runs_axis_and_its_progress(file, tmp_path):
    write(tmp_path, dict([file]))
    (run,) = read_once([str(tmp_path)], Options(overrides=lambda path: Overrides(step="frames"))).runs
    assert points(run, "reward") == list(zip(column("frames"), column("reward"), strict=True))
    assert run.track.reached == column("frames")[-1]
