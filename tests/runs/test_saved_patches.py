"""Which saved patches part seeds, which cast doubt on them, and which do neither."""

import difflib
from dataclasses import replace

import pytest

import rltui
from rltui.analysis.compare.code import changed_files, code_doubt
from rltui.analysis.compare.differences import differences
from rltui.analysis.compare.pooling import pools
from rltui.analysis.report import assess
from rltui.report.content import content
from rltui.report.markdown import as_markdown
from tests.helpers import write
from tests.runs.test_saved_code import COMMIT, OTHER, SCRIPT, wandb
from tests.runs.test_saved_models import T0, events

PATH = "source/tasks/walk_env_cfg.py"
TEXT = '''\
class Rewards:
    """The terms.

    Each has a weight.
    """

    seed = 1
    speed = Term(
        weight=1.0,
    )
    height = Term(
        weight=1.0,
    )
    joints = [
        "hip",
    ]
'''
HEAVIER = TEXT.replace("1.0", "2.0", 1)


def patch(text, path=PATH):
    lines = "".join(difflib.unified_diff(TEXT.splitlines(True), text.splitlines(True), f"a/{path}", f"b/{path}"))
    return lines and f"diff --git a/{path} b/{path}\n{lines}"


def seeds(folder, *patches, commits=(COMMIT, COMMIT)):
    for seed, (diff, commit) in enumerate(zip(patches, commits, strict=True)):
        head = f"--- git commit ---\n{commit}\n\n\n" if commit else ""
        saved = f"{head}--- git status ---\nOn branch main \n\n\n--- git diff ---\n{diff.rstrip()}"
        write(folder, {**events(f"walk_seed{seed}", T0 + 1000 * seed), f"walk_seed{seed}/git/lab.diff": saved})
    runs = list(rltui.load(folder))
    return runs, len(pools(runs, differences(runs))) == 1


@pytest.mark.parametrize("commit", [COMMIT, None])
@pytest.mark.parametrize(
    "other",
    [
        TEXT,
        TEXT.replace("1.0", "3.0", 1),
        "2.0".join(TEXT.rsplit("1.0", 1)),
        HEAVIER.replace("hip", "knee"),
        pytest.param(HEAVIER + "x = 1\n" * 9000, id="long"),
        HEAVIER.replace("    joints", "joints"),
    ],
)
def test_an_edited_reward_parts_seeds(tmp_path, commit, other):
    runs, pooled = seeds(tmp_path, patch(HEAVIER), patch(other), commits=(commit, commit))
    assert not pooled and list(dict(changed_files(runs))) == [f"code:{PATH}"] and not code_doubt(runs)


@pytest.mark.parametrize("text", [TEXT, HEAVIER])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("seed = 1", "seed = 7"),
        ("Term(\n", "Term(  # tuned\n"),
        ("Term(\n", "Term(\n\n        # tuned\n"),
        ("0,\n", "0,  # it's tuned\n"),
        ("Each has", "All have"),
    ],
)
def test_a_comment_or_seed_parts_nothing(tmp_path, text, old, new):
    assert seeds(tmp_path, patch(text), patch(text.replace(old, new)))[1]


@pytest.mark.parametrize("path", ["scripts/play.py", "tests/test_env.py", "README.md"])
def test_another_file_parts_nothing(tmp_path, path):
    assert seeds(tmp_path, "", patch(HEAVIER, path))[1]


def test_an_edit_may_have_been_committed_since(tmp_path):
    runs, pooled = seeds(tmp_path, patch(HEAVIER), "", commits=(COMMIT, OTHER))
    assert pooled and "commits differ" in code_doubt(runs)


@pytest.mark.parametrize(("path", "parts"), [("envs/walk.py", True), ("utils.py", False)])
def test_a_tracker_that_kept_only_the_script_does_not_vouch_for_the_rest(tmp_path, path, parts):
    write(tmp_path / "a", wandb({"code/train.py": SCRIPT}))
    write(tmp_path / "b", wandb({"code/train.py": SCRIPT, "diff.patch": patch(HEAVIER, path)}))
    runs = [run for name in "ab" for run in rltui.load(tmp_path / name)]
    runs = [replace(run, name=name) for run, name in zip(runs, "ab", strict=True)]
    assert bool(dict(changed_files(runs))) is parts
    assert parts or path in code_doubt(runs)


def test_a_report_quotes_the_name_of_an_edited_file(tmp_path):
    runs, _ = seeds(tmp_path, "", patch(HEAVIER, "Helpers/<b>Big.py"))
    apart = [replace(run, pool=run.name) for run in runs]
    written = as_markdown(content([assess(run, T0) for run in apart], T0))
    assert "`their uncommitted edits to Helpers/<b>Big.py differ, so their code may too`" in written
