"""Damaged copies of our own logs never crash a reader, and no work grows faster than its input."""

import os
import re
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from rltui.analysis.report import assess
from rltui.present.describe import as_json
from rltui.project import read_once
from rltui.resources import shipped
from rltui.runs.snapshot import Options
from tests.formats.test_every_format import FILES
from tests.helpers import Watching, write

SEEDS = FILES | {
    "config.yaml": ("config.yaml", b"a: &x {b: [1, 1e-4, '${..c}']}\nc: !!python/tuple [*x]\nd:\n  <<: *x\ne: ${c}\n"),
    "params.json": ("params.json", next(shipped("sample_logs").glob("rlpyt/*/params.json")).read_bytes()),
}
TOKENS = [
    b"nan",
    b"1e999",
    b"-",
    b"9" * 400,
    b"0",
    b"null",
    b"[]",
    b"{}",
    b'"',
    b"'",
    b",",
    b"|",
    b"\n",
    b"\0",
    b"\xff",
    b":",
    b" ",
]
TOKENS += [
    b"\t",
    b"\r",
    b"\x1b[",
    b"[[",
    b'"x"',
    b"true",
    b"0000-00-00 00:00:00",
    b"\xc2\xb2",
    b"Traceback (most recent call last):\n",
]
WORD = re.compile(rb"[\w.+-]+")
EDIT = st.tuples(
    st.sampled_from(["word", "word", "insert", "cut", "repeat"]),
    st.floats(0, 1),
    st.integers(1, 60),
    st.sampled_from(TOKENS),
)


def edited(data, edits):
    for how, share, length, token in edits:
        at = int(share * len(data))
        if how == "word" and (word := WORD.search(data, at)):
            data = data[: word.start()] + token + data[word.end() :]
        else:
            middle = {"cut": b"", "repeat": data[at : at + length] * 3}.get(how, token + data[at : at + length])
            data = data[:at] + middle + data[at + length :]
    return data


def faults(file, data):
    with tempfile.TemporaryDirectory() as folder:
        snapshot = read_once([str(write(Path(folder), {file: data, "other.csv": "step,loss\n1,1\n"}))], Options())
    said = [
        *snapshot.problems,
        *(line for run in snapshot.runs for line in as_json(assess(run, 2e9), True)["warnings"]),
    ]
    return [line for line in said if "please report this" in line]


@pytest.mark.parametrize("name", SEEDS)
@settings(max_examples=int(os.environ.get("RLTUI_FUZZ_EXAMPLES", "8")))
@given(edits=st.lists(EDIT, min_size=1, max_size=6))
def test_damage_never_crashes_a_reader(name, edits):
    file, data = SEEDS[name]
    assert faults(file, edited(data[:6000], edits)) == []


@pytest.mark.parametrize("name", [name for name in SEEDS if "/" not in name])
def test_long_lines_of_one_sign_are_survived(name):
    """A pattern that backtracks would take hours here, and so would not go unnoticed."""
    file, data = SEEDS[name]
    runs = (b"1", b" ", b"-", b"a:", b"|", b"[", b"{'", b"(", b"1,", b"a ")
    assert faults(file, data + b"\n".join(sign * 50_000 for sign in runs) + b"\n" + data) == []


# Each is repeated along a line. `#` stands for a rising number, and `@` for a new word.
UNITS = ["1", " ", "a", "loss: 1 ", "@=# ", '"@":#,', "{'@': #, ", "@,", "@: loss=1 ", "@ 1.5, ", "1:00:00 ", "(", "\\"]
UNITS += ['"@": {"step": [1, 2], "loss": [1, 2]}, ', "@: [#]\n"]
SPELT = str.maketrans("0123456789", "ghijklmnop")
STRAYS = {name: (name, b'{"reward": 1, ') for name in ("blob", "vocab.json", "words.csv", "config.yaml")}
GROWING = {name: seed for name, seed in SEEDS.items() if "/" not in name} | STRAYS
GROWTH = 8  # of the input; quadratic work grows 64 times
NOTICEABLE = 0.1  # seconds of CPU; below this the clock's noise decides


def repeated(unit, size):
    pieces = (unit.replace("#", str(n)).replace("@", str(n).translate(SPELT)) for n in range(size // len(unit)))
    return "".join(pieces).encode()[:size]


def work(file, data, extra):
    """CPU seconds of this thread, which other programs do not add to. The extra ends a record, and has a line too."""
    whole = data if data.endswith(b"\n") else b""  # goes first, so that the same reader has the file at every size
    lines = data.split(b"\n")
    record = max(range(len(lines)), key=lambda n: len(re.findall(rb"\d", lines[n])))
    lines[record] += b" " + extra + b"\n" + extra
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder), {file: whole + b"\n".join(lines), "other.csv": "step,loss\n1,1\n"})
        start = time.thread_time()
        Watching(Path(folder)).after(100)
        return time.thread_time() - start


def grows_too_fast(cost, size):
    """Three times in a row, each with another size so that no memo answers, and by three times more than the input."""
    sizes = (size, size - 100, size - 200)
    return all((large := cost(n)) > NOTICEABLE and large > 3 * GROWTH * cost(n // GROWTH) for n in sizes)


@pytest.mark.parametrize("name", GROWING)
@settings(max_examples=int(os.environ.get("RLTUI_FUZZ_EXAMPLES", "4")))
@given(unit=st.sampled_from(UNITS), size=st.sampled_from([9_000, 120_000]))
@example(unit="@,", size=120_000)  # a new header with very many names
def test_work_grows_no_faster_than_a_line(name, unit, size):
    assert not grows_too_fast(lambda n: work(*GROWING[name], repeated(unit, n)), size)


@pytest.mark.parametrize("unit", UNITS)
def test_work_on_a_stray_file_grows_no_faster_than_its_line(unit):
    """Lines of up to 20,000 characters are studied for pairs."""
    assert not grows_too_fast(lambda n: work(*STRAYS["blob"], repeated(unit, n)), 19_000)


def test_quadratic_work_is_noticed():
    assert grows_too_fast(lambda n: n * n / 1e8, 19_000)
    assert not grows_too_fast(lambda n: n / 1e4, 19_000)
