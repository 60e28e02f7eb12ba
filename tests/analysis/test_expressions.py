"""Expressions against a model in plain Python, their refusals, and what is kept of their results."""

import math
import random
from dataclasses import replace

import numpy as np
import pytest

from rltui.analysis.expressions import direction, mistake, series_of, up_to, with_metrics
from rltui.analysis.metrics import panels, scores, summary
from rltui.analysis.query import parse as parse_filter
from rltui.model import Run, Series
from rltui.model.expression import ExpressionError, parse
from rltui.model.series import Column

NAN = math.nan


def series(points, unit="steps"):
    steps, values = np.array(points, dtype=float).T
    return Series(steps.copy(), 1.7e9 + 2 * steps, values.copy(), unit)


def run_of(config=None, **metrics):
    return Run("run", "run", metrics={name: series(points) for name, points in metrics.items()}, config=config or {})


def points(run, text):
    found = series_of(run, text)
    return found and list(zip(found.step.tolist(), found.value.tolist(), strict=True))


RUN = run_of(
    {"algo/learning_rate": 0.5, "env": "maze"},
    reward=[(0, 1), (10, 5), (20, 3), (30, 4)],
    loss=[(5, 8), (25, 2)],
    term_a=[(0, 1), (10, 2)],
    term_b=[(0, 10), (10, 20)],
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{reward} / {loss}", [(5, 1 / 8), (25, 1.5)]),
        ("-{loss} ** 2 * {lr}", [(5, -32), (25, -2)]),
        ("sum({term_*})", [(0, 11), (10, 22)]),
        ("diff({reward}) / diff(step)", [(10, 0.4), (20, -0.2), (30, 0.1)]),
        ("0 * {loss} + elapsed", [(5, 10), (25, 50)]),
        ("sqrt(abs(-{loss} * 2))", [(5, 4), (25, 2)]),
        ("log(exp({term_a} - 1))", [(0, 0), (10, pytest.approx(1, rel=1e-12))]),  # old numpy is a digit off
        ("best({reward})", [(30, 5)]),
        ("best({loss})", [(25, 2)]),
        ("best(1 - {loss})", [(25, -1)]),
        ("final({reward}) - first({loss})", [(30, -4)]),
        ("at({reward}, 19)", [(30, 5)]),
        ("at({reward}, 31)", None),
        ("{reward} + {absent}", None),
        ("{reward} * {env}", None),
        ("sum({absent/*})", None),
    ],
)
def test_meanings(text, expected):
    assert points(RUN, text) == expected


def standing(own):
    """A point stands unless a later restart begins at or before its step."""
    restarts = [at for at in range(1, len(own)) if own[at][0] < own[at - 1][0]]
    return [one for at, one in enumerate(own) if all(own[later][0] > one[0] for later in restarts if later > at)]


def aligned(operands):
    if all([step for step, _ in one] == [step for step, _ in operands[0]] for one in operands):
        return [(row[0][0], [value for _, value in row]) for row in zip(*operands, strict=True)]
    operands = [standing(one) for one in operands]
    steps = [step for step, _ in min(operands, key=len) if all(one[0][0] <= step for one in operands)]
    columns = []
    for one in operands:
        rest = [point for point in one if steps and point[0] >= steps[0]][: len(steps)]
        latest = [[value for at, value in one if at <= step][-1] for step in steps]
        columns.append([value for _, value in rest] if [at for at, _ in rest] == steps else latest)
    return list(zip(steps, zip(*columns, strict=True), strict=True))


def along(own, combine, window):
    values = [value for _, value in own]
    return [
        (step, value if value != value else combine([y for y in values[: at + 1][-window:] if y == y]))
        for at, (step, value) in enumerate(own)
    ]


def mean(values):
    return sum(values) / len(values)


def random_expression(dice, metrics, depth):
    """Its text, and its points by the model: none where it is unknown."""
    if not depth:
        name = dice.choice(list(metrics))
        return f"{{{name}}}", metrics[name]
    text, own = random_expression(dice, metrics, depth - 1)
    own, window = standing(own), dice.randint(1, 4)
    match dice.choice(["cummax", "cummin", "cumsum", "smooth", "diff", "arithmetic", "arithmetic"]):
        case "smooth":
            return f"smooth({text}, {window})", along(own, mean, window)
        case "diff":
            return f"diff({text})", [(own[at][0], own[at][1] - own[at - 1][1]) for at in range(1, len(own))]
        case "arithmetic":
            others = [random_expression(dice, metrics, 0) for _ in range(2)]
            operands = [along(own, sum, len(own)), *(found for _, found in others)]
            rows = aligned(operands) if own else []
            text = f"cumsum({text}) - {others[0][0]} * {others[1][0]} + step"
            return text, [(step, a - b * c + step) for step, (a, b, c) in rows]
        case name:
            return f"{name}({text})", along(own, {"cummax": max, "cummin": min, "cumsum": sum}[name], len(own))


@pytest.mark.parametrize("seed", range(8))
def test_like_the_model_with_restarts_repeated_steps_and_nan(seed):
    dice = random.Random(seed)
    for _ in range(60):
        metrics = {}
        for name in "abc":
            steps = np.cumsum(dice.choices([0, 1, 2, 5, -4], [2, 6, 6, 3, 1], k=dice.randint(1, 25))).tolist()
            steps = [step for step, _ in metrics["a"]] if name == "c" and dice.random() < 0.5 else steps
            metrics[name] = [(step, NAN if dice.random() < 0.1 else dice.randint(-9, 9)) for step in steps]
        text, expected = random_expression(dice, metrics, dice.randint(1, 3))
        run = run_of(**metrics)
        np.testing.assert_allclose(points(run, text) or [], expected, atol=1e-6, err_msg=f"{text} {metrics}")
        if finite := [value for _, value in expected if value == value]:
            assert points(run, f"max({text})")[0][1] == pytest.approx(max(finite), abs=1e-6)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("__import__('os')", "__import__ is no function"),
        ("{a}.real", ". is not allowed"),
        ("{a}[0]", r"\[ is not allowed"),
        ("{a} if 1 else 2", "if is unknown"),
        ("{a} // 2", "// is not allowed"),
        ("{a} > 2", "> is not allowed"),
        ("cummax(reward)", "goes in braces"),
        ("cummax({a}", r"a \( is not closed"),
        ("{a", "is not closed"),
        ("{}", "needs a metric's name"),
        ("{a} +", "missing at the end"),
        ("{a}{b}", "operator or a value is missing"),
        ("{a}(1)", "operator or a value is missing"),
        ("max(*{a})", "operator or a value is missing"),
        ("smooth({a})", "takes two values"),
        ("sum({a} + 1)", "cumsum"),
        ("log", "is a function"),
        ("-" * 900 + "1", "50 operations deep"),
        ("(" * 400 + "1" + ")" * 400, "50 operations deep"),
        ("{a}+" * 300 + "1", "1,000 characters"),
    ],
)
def test_the_parser_names_the_mistake(text, said):
    with pytest.raises(ExpressionError, match=said):
        parse(text)


def test_any_text_gives_a_series_or_a_printable_mistake():
    dice = random.Random(0)
    pieces = [*"{}()+-*/,. 019\0\x1b²é_", "{reward}", "{loss}", "**", "e", "step", "smooth(", "at(", "best(", "9" * 400]
    for _ in range(3000):
        text = "".join(dice.choices(pieces, k=dice.randint(1, 7)))
        assert series_of(RUN, text) or mistake([RUN], text).isprintable()


def test_mistakes_that_only_a_run_shows():
    many = {f"term/{number}": series([(0, 1)]) for number in range(201)}
    run = replace(RUN, metrics={**RUN.metrics, **many, "score": series([(1, 1)], "episodes")})
    assert "counts episodes and another steps" in mistake([run], "{score} + {loss}")
    assert points(run, "last({score}) + last({loss})") == [(1, 3)]
    assert "200 metrics" in mistake([run], "sum({term/*})")
    assert "whole number" in mistake([run], "smooth({loss}, 0.5)")
    assert "max or min" in mistake([run], "best({reward} * {loss})")
    assert "did you mean reward?" in mistake([run], "{rewrd} + 1")
    assert points(run, "{reward} * 0 + 9 ** 9 ** 9")[0] == (0, math.inf)


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("smooth({loss}, 3) / 2", -1),
        ("{reward} - {lr} * {loss}", 1),
        ("-2 * {reward}", -1),
        ("{reward} + {loss}", 0),
        ("1 / {loss}", 0),
        ("abs({reward})", 0),
        ("{reward} - step", 0),
    ],
)
def test_a_direction_only_where_it_follows(text, sign):
    assert direction(RUN, text) == sign


def test_a_metric_of_that_name_wins():
    run = run_of(**{"a": [(0, 1)], "max({a})": [(0, 7)]})
    assert points(run, "max({a})") == [(0, 7)]


def test_an_expression_is_no_band_of_its_metric():
    assert all(len(panel.members) == 1 for panel in panels(with_metrics(RUN, "max({reward})")))


def test_a_result_lasts_as_long_as_its_inputs_and_follows_them():
    column = Column("steps")

    def grown(step, value):
        column.extend(*np.array([[step], [NAN], [value]], dtype=float))
        return Run("run", "run", metrics={"a": column.series()})

    run = grown(1, 4)
    assert series_of(run, "{a} * 2") is series_of(replace(run, name="other"), "{a} * 2")
    for step, value, doubled, share in [(2, 8, 16, 0.5), (3, 16, 32, 0.25), (1, 2, 32, 0.125)]:
        run = grown(step, value)
        assert scores(run, "{a} * 2").best == doubled
        assert summary(series_of(run, "{a} / max({a})")).min == share


def test_a_cut_run_does_not_know_its_later_best():
    assert points(up_to(RUN, "best({reward})", 5), "best({reward})") == [(0, 1)]


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        ("best({reward})>4", True),
        ("best({reward})>5", False),
        ("r* 2 * {reward} - {loss} = 4 env=maze", True),
        ("at( {reward}, 10 ) >= 5", True),
        ("-best({reward})>4", False),
        ('"{reward}+ 1"=5', True),
        ("{absent}<1", False),
    ],
)
def test_in_the_filter(text, matches):
    query = parse_filter(text)
    assert (query.error, query.matches(RUN, "ended")) == (None, matches)
