"""Damaged copies of our own logs never crash a reader, and no pattern is slow on a long line."""

import os
import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rltui.analysis.report import assess
from rltui.cli.describe import as_json
from rltui.resources import shipped
from rltui.sources import Options, read_once
from tests.formats.test_every_format import FILES
from tests.helpers import write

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
