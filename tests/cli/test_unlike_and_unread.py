"""Sums of different rewards are ranked apart, and a log that cannot be read is not lost in silence."""

import json

import pytest

from tests.helpers import write

CURVE = "episode,reward\n" + "".join(f"{n},{n}\n" for n in range(1, 41))


@pytest.mark.parametrize(
    ("terms", "flags", "ranks"),
    [
        (["right/mean", "right/std"], [], [1, 2]),
        (["right/mean", "polite/mean"], [], [1, 1]),
        (["right/mean", "polite/mean"], ["--metric", "reward"], [1, 2]),
    ],
)
def test_only_like_sums_of_rewards_share_a_ranking(call, tmp_path, terms, flags, ranks):
    for level, own in enumerate([["right/mean"], terms]):
        names = ["reward", *(f"rewards/{term}" for term in own)]
        rows = [{"step": step, **dict.fromkeys(names, level + step / 40)} for step in range(1, 40)]
        write(tmp_path, {f"runs/arm{level}/log.jsonl": "".join(json.dumps(row) + "\n" for row in rows)})
    assert [row["rank"] for row in json.loads(call("compare", tmp_path / "runs", "--json", *flags).out)] == ranks


@pytest.mark.parametrize(
    ("path", "text", "counted"),
    [
        ("train_log.jsonl", '{"puzzle": "a", "grade": 1}\n' * 9, True),
        ("log_monday.csv", "7,0.5,0.25,3\n" * 2, True),
        ("run-abc/files/wandb-summary.json", '{"loss": 0.5, "_step": 90}', True),
        ("access_log.csv", "who,page\nann,home\n", False),
    ],
)
def test_an_unread_log_is_counted(call, tmp_path, path, text, counted):
    write(tmp_path, {"runs/a/curve.csv": CURVE, f"runs/b/{path}": text})
    assert ("looks like results" in call("ls", tmp_path / "runs").err) == counted
