from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rltui.analysis.query import parse
from tests.charts.making import NAN, run

RUNS = {
    "a": (
        run("PPO/seed1", [1, 500, 400], config={"Algo Configs/lr": 1e-3, "env": "CartPole-v1", "seed": 1}),
        "running",
    ),
    "b": (
        run("PPO/seed2", [1, 90], config={"learning_rate": 0.0003000000142, "net": [64, 64], "cuda": True}),
        "crashed",
    ),
    "c": (
        run("sac/my test", [1, NAN], config={"lr": "1e-2", "steps": 2_000_000, "kl": None}, formats=("sb3",)),
        "finished",
    ),
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "abc"),
        ("ppo", "ab"),
        ("ppo -seed2", "a"),
        ("!ppo", "c"),
        ("not ppo", "c"),
        ("seed1,sac", "ac"),
        ("ppo and seed1 or sac", "ac"),
        ("ppo/*2", "b"),
        ("seed?", "ab"),
        ('"my test"', "c"),
        ('"my te', "c"),
        ("crashed", "b"),
        ("sb3", "c"),
        ("format=sb3", "c"),
        ("status=running", "a"),
        ("status=run,cr", "ab"),
        ("status!=running", "bc"),
        ("lr>=1e-3", "ac"),
        ("lr >= 1e-3", "ac"),
        ("lr>1e-3", "c"),
        ("lr=3e-4", "b"),
        ("lr<=3e-4", "b"),
        ("-lr>1e-3", "ab"),
        ('"algo configs/lr"<1', "a"),
        ("env=cartpole*", "a"),
        ("env=cart", ""),
        ("net=[64,64]", "b"),
        ("cuda=true", "b"),
        ("kl=none", "c"),
        ("steps=2M", "c"),
        ("steps=2000001", ""),
        ("seed=*", "a"),
        ("best>450 last<450", "a"),
        ("final>50", "ab"),
        ("reward>100", "a"),
        ("last=nan", "c"),
        ("ppo -", "ab"),
    ],
)
def test_matches(text, expected):
    query = parse(text)
    assert query.error is None
    assert "".join(key for key, pair in RUNS.items() if query.matches(*pair)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lr>=", "lr>=: a value must follow >="),
        ("lr>=1e-", "needs a number"),
        ("lr=>1", "=> is no comparison"),
        ("status=dead", "the states are running, "),
    ],
)
def test_a_wrong_term_is_named_and_the_rest_applies(text, message):
    query = parse(f"ppo {text}")
    assert message in query.error
    assert [query.matches(*pair) for pair in RUNS.values()] == [True, True, False]


def test_an_unknown_key_is_pointed_out():
    runs = [one for one, _ in RUNS.values()]
    assert parse("sed=1").problem(runs) == "no run has a config key or metric named sed; did you mean seed?"
    assert parse("seed=1 reward>0 best>0").problem(runs) is None


@given(st.text("ablr =<>!-\"'[]*,|1e.\x1b", max_size=20) | st.text(max_size=20))
def test_any_text_parses(text):
    query = parse(text)
    one = replace(RUNS["a"][0], config={"a": 10**400, "b": "9" * 400, "l": [1], "r": NAN})
    assert query.matches(one, "running") in (True, False)
    assert "\x1b" not in (query.problem([one]) or "")


def test_huge_whole_numbers_compare():
    assert parse("a>1.5").matches(run("x", config={"a": 10**400}), "running")
