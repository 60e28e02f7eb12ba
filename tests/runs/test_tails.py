"""The console text that a run keeps."""

import pytest

from rltui.formats.grammars.console import LINE_CHARACTERS, Capture
from rltui.project import read_once
from rltui.runs.assembly.assemble import joined_tails
from rltui.runs.snapshot import Options


def lines(start, stop):
    return [f"step {n}" for n in range(start, stop)]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (lines(0, 9), lines(0, 9), lines(0, 9)),
        (lines(0, 20), lines(16, 40), lines(0, 40)),
        (lines(16, 40), lines(0, 20), lines(0, 40)),
        (["a", "", "a"], [], ["a", "", "a"]),
        (lines(0, 5), ["Traceback", "Error"], [*lines(0, 5), "Traceback", "Error"]),
    ],
)
def test_two_copies_of_one_console_show_once(first, second, expected):
    assert list(joined_tails([first, second])) == expected


def test_a_long_line_is_whole_and_an_endless_one_keeps_both_ends_and_a_mark(tmp_path):
    long, endless = "a " * 3000 + "end", "start " + "b " * LINE_CHARACTERS + "end"
    text = "".join(f"step={n} reward={n}\n" for n in range(1, 9)) + f"{long}\n{endless}\n"
    (tmp_path / "train.log").write_text(text)
    [run] = read_once([str(tmp_path)], Options()).runs
    for tail in (run.log, Capture().lines(False, text)):
        assert tail[-2] == long
        assert (tail[-1][:5], tail[-1][-3:], "left out" in tail[-1]) == ("start", "end", True)
        assert len(tail[-1]) <= LINE_CHARACTERS
