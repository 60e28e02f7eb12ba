"""A ranking says when its runs may not be rivals, and an ordinary sweep's does not."""

import random

import pytest

from tests.helpers import shown, write


def table(rows, step="step"):
    return f"{step},reward\n" + "".join(f"{at},{reward}\n" for at, reward in rows)


def curve(start, end, first=1):
    return table((first + n, start + (end - start) * n / 99) for n in range(100))


@pytest.mark.parametrize(
    ("curves", "folder", "doubted"),
    [
        ([(-5, 40), (-6, 20), (-500, 100)], "runs", True),
        ([(-5, 40), (-6, 20), (-500, 100)], "Hopper-v4", False),
        ([(20, 500), (14, 9), (25, 200)], "runs", False),
        ([(0, 0), (0.05, 0.9), (0.04, 0.8)], "runs", False),
    ],
    ids=["another scale", "a known task", "a sweep", "near zero"],
)
def test_runs_that_start_far_apart(tmp_path, capsys, curves, folder, doubted):
    write(tmp_path, {f"{folder}/{name}.csv": curve(*ends) for name, ends in zip("abc", curves, strict=True)})
    rows = shown(capsys, "compare", "--json", tmp_path)
    assert ["rewards may differ" in row["notes"] for row in rows] == [doubted] * 3


def test_a_brief_resume_says_that_only_its_end_is_known(tmp_path, capsys):
    write(tmp_path, {"a.csv": curve(5, 9, first=50_000), "b.csv": table((n * 500, 1) for n in range(1, 101))})
    rows = shown(capsys, "compare", "--json", tmp_path)
    assert ["1 logged only at the end" in row["notes"] for row in rows] == [True, False]


@pytest.mark.parametrize(("shared", "ranks"), [(True, [None] * 3), (False, [1, 2, 3])])
def test_actors_that_share_a_count_of_episodes_are_no_rivals(tmp_path, capsys, shared, ranks):
    for actor in range(3):
        turns = random.Random(0 if shared else actor).choices(range(3), k=600)
        rows = [(n, n + actor) for n, turn in enumerate(turns) if turn == actor]
        write(tmp_path, {f"actor_{actor}.csv": table(rows, "episode")})
    assert [row["rank"] for row in shown(capsys, "compare", "--json", tmp_path)] == ranks
