"""Files that were damaged, or saved in another way, after their writer had made them."""

import pytest

import rltui
from tests.formats.optuna_stores import Tried, journal
from tests.helpers import write
from tests.runs.test_saved_code import COMMIT, PATCH
from tests.runs.test_saved_models import events

SAVED_DIFF = f"--- git commit ---\n{COMMIT}\n\n\n--- git status ---\nOn branch main\n\n\n--- git diff ---\n{PATCH}"


@pytest.mark.parametrize(("mark", "end"), [("", "\r"), ("", "\r\n"), ("\ufeff", "\n")])
def test_a_saved_diff_is_read_with_any_line_end(tmp_path, mark, end):
    saved = (mark + SAVED_DIFF.replace("\n", end)).encode()
    (run,) = rltui.load(write(tmp_path, {**events("a"), "a/git/lab.diff": saved}))
    assert (run.code.commit, run.code.edited, run.code.patch.read()) == (COMMIT, True, PATCH)


def test_a_saved_diff_that_was_cut_short_is_warned_of(tmp_path):
    (run,) = rltui.load(write(tmp_path, {**events("a"), "a/git/lab.diff": SAVED_DIFF.partition("--- git diff")[0]}))
    assert "no git status with a git diff" in " ".join(run.warnings)


def test_a_journal_names_the_line_that_was_lost(tmp_path):
    whole = journal([Tried(0, 100, "COMPLETE", {"lr": 0.1}, [5.0])])
    (run,) = rltui.load(write(tmp_path, {"a.log": whole + "\0\0\0\n"}))
    assert f"line {len(whole.splitlines()) + 1}: a damaged operation" in " ".join(run.warnings)
