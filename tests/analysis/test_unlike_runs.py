"""A ranking says when its runs may not be rivals, and an ordinary sweep's does not."""

import random
from pathlib import Path

import pytest

from tests.helpers import shown, write


def table(rows, step="step"):
    return f"{step},reward\n" + "".join(f"{at},{reward}\n" for at, reward in rows)


def curve(start, end, first=1):
    return table((first + n, start + (end - start) * n / 99) for n in range(100))


SCALES = {"a": (-5, 40), "b": (-6, 20), "c": (-500, 100)}


@pytest.mark.parametrize(
    ("curves", "options", "ranks"),
    [
        (SCALES, [], {"a": 1, "b": 2, "c": 1}),
        (SCALES | {"late": (0, 30, 50)}, [], {"a": 1, "b": 2, "c": 1, "late": None}),
        (SCALES, ["--task", "none"], {"c": 1, "a": 2, "b": 3}),
        (SCALES, ["--metric", "reward"], {"c": 1, "a": 2, "b": 3}),
        ({"Hopper-v4/a": (-5, 40), "Hopper-v4/c": (-500, 100)}, [], {"c": 1, "a": 2}),
        ({"a_seed1": (-5, 40), "a_seed2": (-500, 100)}, [], {"a_seed1": 1}),
        ({"a": (5, 90), "trained": (95, 95)}, [], {"trained": 1, "a": 2}),
        ({"a": (20, 500), "b": (14, 9), "c": (25, 200)}, [], {"a": 1, "c": 2, "b": 3}),
        ({"a": (0, 0), "b": (0.05, 0.9), "c": (0.04, 0.8)}, [], {"b": 1, "c": 2, "a": 3}),
        ({"cartpole1": (20, 90), "flappybird1": (15, 40)}, [], {"cartpole1": 1, "flappybird1": 1}),
    ],
    ids=[
        "apart",
        "no start",
        "one task",
        "a named metric",
        "a known task",
        "seeds",
        "trained",
        "a sweep",
        "near zero",
        "numbered",
    ],
)
def test_runs_that_start_far_apart_are_no_rivals(tmp_path, capsys, curves, options, ranks):
    write(tmp_path, {f"{name}.csv": curve(*ends) for name, ends in curves.items()})
    rows = shown(capsys, "compare", "--json", tmp_path, *options)
    assert {Path(row["runs"][0]).stem: row["rank"] for row in rows} == ranks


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
