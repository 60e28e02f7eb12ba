"""Exported points are exact in every format, and can be thinned."""

import csv
import io
import json
import math
import sys
import tracemalloc

import numpy as np
import pytest
from pyarrow import parquet

from rltui.model import Series
from rltui.present.export import COLUMNS, Curve, save_points, write_points
from tests.helpers import write
from tests.ui.world import opened

AWKWARD = [math.nan, math.inf, -math.inf, -0.0, 5e-324, sys.float_info.max, 1e16, 1e-7, 0.1 + 0.2, 2.0**63]
NAMES = ["a", 'with "quotes", and a comma', "null", "100% {é}", "back\\slash"]


def random_curve(random):
    size = random.choice([1, 7, 4096, 4097, 9000])

    def numbers():
        any_bits = np.frombuffer(random.bytes(16 * size))[::2]  # with gaps, as a column of a table has
        return np.where(random.random(size) < 0.2, random.choice(AWKWARD, size), any_bits)

    whole = random.integers(-(2**62), 2**62, size).astype(float)
    step = whole if random.random() < 0.5 else np.nan_to_num(numbers())
    return Curve(str(random.choice(NAMES)), str(random.choice(NAMES)), Series(step, numbers(), numbers()))


def read_back(curves, format, folder):
    if format == "parquet":
        save_points(curves, folder / "out.parquet", format)
        return parquet.read_table(folder / "out.parquet").to_pylist()
    write_points(curves, file := io.StringIO(), format=format)
    file.seek(0)
    if format == "csv":
        return list(csv.DictReader(file))
    return [json.loads(line, parse_constant=pytest.fail) for line in file]


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("seed", range(4))
def test_every_number_reads_back_to_the_bit(tmp_path, monkeypatch, format, seed):
    monkeypatch.setattr("rltui.present.export._ROW_GROUP", 5000)
    random = np.random.default_rng(seed)
    curves = [random_curve(random) for _ in range(4)]
    rows = read_back(curves, format, tmp_path)
    assert tuple(rows[0]) == COLUMNS
    assert [(row["run"], row["metric"]) for row in rows] == [one[:2] for one in curves for _ in one.series.step]
    for column in COLUMNS[2:]:
        unknown = {"csv": ""}.get(format) if column == "time" else "no mark"
        expected = [number for curve in curves for number in getattr(curve.series, column).tolist()]
        expected = [unknown if column == "time" and math.isnan(one) else one.hex() for one in expected]
        assert [unknown if row[column] == unknown else float(row[column]).hex() for row in rows] == expected


def test_the_spelling_of_whole_steps_unknown_times_and_formulas():
    series = Series(np.array([1.0, 2, 1e17]), np.array([math.nan, 0.5, 2]), np.array([math.nan, math.inf, -math.inf]))
    write_points([Curve("=run", "-x", series)], table := io.StringIO(), format="csv")
    write_points([Curve("=run", "-x", series)], lines := io.StringIO(), format="jsonl")
    assert table.getvalue().split()[1:] == [
        "'=run,'-x,1,,nan",
        "'=run,'-x,2,0.5,inf",
        "'=run,'-x,100000000000000000,2.0,-inf",
    ]
    assert lines.getvalue().startswith('{"run": "=run", "metric": "-x", "step": 1, "time": null, "value": "nan"}\n')


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_memory_does_not_grow_with_the_output(tmp_path, format):
    peaks = []
    for size in (10_000, 100_000):
        series = Series(np.arange(size, dtype=float), *np.random.default_rng(0).random((2, size)))
        with (tmp_path / "out").open("w") as file:
            tracemalloc.start()
            write_points([Curve("run", "metric", series)], file, format=format)
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@pytest.fixture
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(tmp_path / "runs", {"a/progress.csv": log(range(1, 11))})


def log(values, steps=None):
    steps = steps or range(10, 1000, 10)
    return "step,reward\n" + "".join(f"{step},{value}\n" for step, value in zip(steps, values, strict=False))


@pytest.mark.parametrize(
    ("text", "options", "points"),
    [
        (log(range(1, 11)), "--last 2", "90:9.0 100:10.0"),
        (log(range(1, 11)), "--bins 3", "30:2.0 60:5.0 100:8.5"),
        (log(range(1, 11)), "--bins 2 --last 4", "80:7.5 100:9.5"),
        (log([0.1, 0.2, 0.3]), f"--bins {10**30} --last {10**30}", "10:0.1 20:0.2 30:0.3"),
        (log([1, 3, 1, "nan", 1, "inf", "-inf", 1, "inf", "-inf"]), "--bins 5", "20:2.0 40:nan 60:inf 80:-inf 100:nan"),
        (log([1.5e308] * 4), "--bins 1", f"40:{1.5e308}"),
        (log([1, 2, 3, 90, 90, 4, 5, 6], [10, 20, 30, 41, 51, 40, 50, 60]), "--bins 2", "30:2.0 60:5.0"),
    ],
)
def test_thinning(call, runs, text, options, points):
    write(runs, {"a/progress.csv": text})
    rows = csv.DictReader(io.StringIO(call("export", runs, *options.split()).out))
    assert " ".join(f"{row['step']}:{float(row['value'])}" for row in rows) == points


@pytest.mark.parametrize("option", ["--bins", "--last"])
@pytest.mark.parametrize("count", ["0", "-1", "1.5"])
def test_a_count_is_whole_and_above_zero(call, runs, option, count):
    assert "above zero" in call("export", runs, option, count, status=2).err


def test_parquet_by_the_ending_is_not_read_back(call, runs):
    def seen():
        return [(run["name"], run["metrics"], run["media"]) for run in json.loads(call("show", "--json", runs).out)]

    before = seen()
    call("export", runs, "--last", 2, "-o", runs / "a/progress.parquet")
    assert parquet.read_table(runs / "a/progress.parquet")["value"].to_pylist() == [9, 10]
    assert "completions" in call("export", runs, "-o", runs / "a/completions_00001.parquet", status=2).err
    assert seen() == before


def test_parquet_names_its_extra(call, runs, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "rltui[parquet]" in call("export", runs, "-o", "out.parquet", status=2).err


async def test_the_dialog_saves_parquet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with opened() as user:
        await user.press("E", "ctrl+u", *"completions_1.parquet", "enter")
        assert "would be taken for" in user.screen
        await user.press("ctrl+u", *"a.parquet", "enter")
        user.session.saver.finish()
        await user.press("E", "ctrl+u", *"a.csv", "enter")
        user.session.saver.finish()
    with open("a.csv") as file:
        values = [float(row["value"]) for row in csv.DictReader(file)]
    assert parquet.read_table("a.parquet")["value"].to_pylist() == values != []


@pytest.mark.parametrize("name", ["completions/completions_00001.parquet", "results.parquet"])
def test_a_renamed_parquet_export_is_known_by_its_columns(call, runs, tmp_path_factory, name):
    def is_noticed():
        shown = call("show", "--json", runs)
        return bool(json.loads(shown.out)[0]["media"]) or "results.parquet" in shown.err

    call("export", runs, "-o", exported := tmp_path_factory.mktemp("away") / "a.parquet")
    write(runs, {f"a/{name}": exported.read_bytes()})
    assert not is_noticed()
    table = parquet.read_table(exported)
    parquet.write_table(table.append_column("prompt", table["run"]), runs / "a" / name)
    assert is_noticed()
