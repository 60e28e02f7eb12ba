"""A metric's name or an expression as a series of a run. `model.expression` has the syntax."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import lru_cache, reduce
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from rltui.analysis.compare.differences import find_key
from rltui.analysis.traces import final_mean, standing, standing_points
from rltui.model import Floats, Run, Series, printable
from rltui.model.expression import ALONG, AXES, MOST_MATCHES, TO_NUMBER, ExpressionError, Node, is_expression, parse
from rltui.model.series import DATED, SeriesMemo
from rltui.vocabulary import is_cost
from rltui.vocabulary.merit import Merit, merit_of

_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "**": np.power,
    "negative": np.negative,
    "abs": np.abs,
    "log": np.log,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "sum": lambda *terms: reduce(np.add, terms),
}
_CUMULATIVE: dict[str, Callable[[Floats], Floats]] = {
    "cummax": np.fmax.accumulate,
    "cummin": np.fmin.accumulate,
    "cumsum": np.nancumsum,
}
_OF_FINITE: dict[str, Callable[[Floats], Any]] = {"min": np.min, "max": np.max, "mean": np.mean}


class UnknownError(ExpressionError):
    """The expression is right, but this run lacks what it needs."""


class _Inputs(NamedTuple):
    """All that a result depends on."""

    tree: Node  # in which every name is a metric's
    metrics: Mapping[str, Series]
    start: float  # the date from which `elapsed` counts


# With an expression's first metric: its last inputs and result.
_RESULTS = SeriesMemo[list[tuple[_Inputs, Series | ExpressionError]]](most=32)


def series_of(run: Run, metric: str | None = None) -> Series | None:
    """The metric of that name, else the expression's result; the headline for None. None where it is unknown.

    The result is the same object for as long as the metrics that it is made of are.
    """
    text = metric or run.primary or ""
    if text in run.metrics or not is_expression(text):
        return run.metrics.get(text)
    try:
        return evaluate(run, text)
    except ExpressionError:
        return None


def mistake(runs: Sequence[Run], text: str) -> str | None:
    """Why none of the runs has a series for this name or expression, printable. None if one has."""
    if any(series_of(run, text) for run in runs):
        return None
    known = {name for run in runs for name in run.metrics}
    if not is_expression(text):
        return printable(f"no run has a metric {text}{_suggestion(text, known)}")
    if refused := refusal(runs, text):
        return refused
    for name in (node.name for node in parse(text).walk() if node.operation == "name"):
        if name not in known and not any(find_key(run.config, name) for run in runs):
            hint = f"; sum({{{name}}}) adds those that match" if "*" in name else _suggestion(name, known)
            return printable(f"no run has a metric or config key {name}{hint}")
    return str(next(_errors(runs, text), "there is no run"))


def refusal(runs: Sequence[Run], text: str) -> str | None:
    """A mistake in an expression itself, which more points cannot mend. None if it serves any of the runs."""
    if not is_expression(text) or any(series_of(run, text) for run in runs):
        return None
    errors = _errors(runs or [Run("", "")], text)
    return next((str(error) for error in errors if not isinstance(error, UnknownError)), None)


def _errors(runs: Sequence[Run], text: str) -> Iterator[ExpressionError]:
    for run in runs:
        try:
            evaluate(run, text)
        except ExpressionError as error:
            yield error


def direction_note(runs: Sequence[Run], metric: str | None) -> list[str]:
    """For a ranking that was not told which way is better."""
    if not metric:
        return []
    having = [run for run in runs if series_of(run, metric)]
    if not all(direction(run, metric) for run in having):
        return [printable(f"Nothing tells which way {metric} is better, so there is no rank until --better says so.")]
    if any(_is_taken_as_gain(run, metric) for run in having):
        return [printable(f"{metric} is taken to be better when higher; --better lower turns that over.")]
    return []


def _is_taken_as_gain(run: Run, metric: str) -> bool:
    """Whether higher counts as better only because nothing says otherwise."""
    if metric == run.primary or metric in run.derived or metric not in run.metrics:
        return False
    stated = run.trial is not None and metric in run.trial.lower_is_better
    return not (stated or is_cost(metric) or merit_of(metric) < Merit.LOSS)


def _suggestion(name: str, known: set[str]) -> str:
    close = sorted(one for one in known if name.lower() in one.lower()) or get_close_matches(name, sorted(known), 1)
    return f"; did you mean {close[0]}?" if close else ""


def with_metrics(run: Run, *texts: str) -> Run:
    """A run that has the results of these expressions among its metrics, each under its text."""
    for text in texts:
        if text not in run.metrics and series_of(run, text):
            run = with_named(run, text, text)
    return run


def with_named(run: Run, name: str, text: str) -> Run:
    """Raises ExpressionError."""
    derived = {**run.derived, name: (text, _sign(run, parse(text)))}
    return replace(run, metrics={**run.metrics, name: evaluate(run, text)}, derived=derived)


def up_to(run: Run, metric: str, step: float) -> Run:
    """The run with this metric as it was at a step. An expression is worked out anew, as `best` looks ahead."""
    series = series_of(run, metric)
    logged = {name: one for name, one in run.metrics.items() if name not in run.derived}
    for name in [metric] if metric in logged else list(logged):
        if series and logged[name].unit == series.unit:
            logged[name] = standing_points(logged[name], step)
    cut = replace(run, metrics={name: one for name, one in logged.items() if one}, derived={})
    for name, (text, _) in run.derived.items():
        with suppress(ExpressionError):
            cut = with_named(cut, name, text)
    return replace(cut, derived=run.derived)


def prepare() -> None:
    """For a thread: the import takes several times as long as a key may wait."""
    import_module("pandas")


@np.errstate(all="ignore")
def evaluate(run: Run, text: str) -> Series:
    """Raises ExpressionError."""
    tree = _bound(run, parse(text))
    names = [node.name for node in tree.walk() if node.operation == "name"] or [run.primary or ""]
    if names[0] not in run.metrics:
        raise UnknownError("there is no point yet")
    timed = any(node.operation == "elapsed" for node in tree.walk())
    inputs = _Inputs(tree, {name: run.metrics[name] for name in names}, _start(run) if timed else 0.0)
    kept = _RESULTS.lasting(run.metrics[names[0]], text, list)
    before, result = kept[0] if kept else (None, None)
    if result is None or before != inputs:
        result = _result(inputs, result)
        kept[:] = [(inputs, result)]
    if isinstance(result, ExpressionError):
        raise copy(result)  # one that is kept must not gather tracebacks
    return result


def _result(inputs: _Inputs, old: Series | ExpressionError | None) -> Series | ExpressionError:
    try:
        new = _as_series(_value(inputs.tree, inputs), inputs)
    except ExpressionError as error:
        return copy(error)
    # What is known of the old points, such as their smoothing, lasts if the result has only grown.
    return replace(new, memo=dict(old.memo) if isinstance(old, Series) and _extends(new, old) else {})


def _extends(new: Series, old: Series) -> bool:
    pairs = ((new.value, old.value), (new.step, old.step), (new.time, old.time))
    # Bit by bit, so that NaN equals NaN.
    return all(np.array_equal(ours[: len(old)].view(np.int64), theirs.view(np.int64)) for ours, theirs in pairs)


def _start(run: Run) -> float:
    firsts = (series.time.item(0) for series in run.metrics.values())
    return min((time for time in firsts if time >= DATED), default=math.inf)


def _bound(run: Run, node: Node) -> Node:
    """With this run's config values, the metrics that each glob matches, and `best` as `min` or `max`."""
    if node.operation == "name" and node.name not in run.metrics:
        return Node("number", number=_setting(run, node.name))
    if node.operation == "sum":
        return Node("sum", tuple(Node("name", name=name) for name in _matches(run, node.name)))
    arguments = tuple(_bound(run, one) for one in node.arguments)
    if node.operation != "best":
        return node._replace(arguments=arguments)
    if not (sign := _sign(run, node.arguments[0])):
        raise ExpressionError("best cannot tell which way is better here; use max or min")
    return Node("max" if sign > 0 else "min", arguments)


def _setting(run: Run, name: str) -> float:
    key = find_key(run.config, name)
    if key is None:
        raise UnknownError(f"there is no metric or config key {name}")
    value = run.config[key]
    try:
        return float(str(value))  # YAML leaves 3e-4 as text
    except ValueError:
        raise UnknownError(f"the config's {key} is no number") from None


def _matches(run: Run, glob: str) -> tuple[str, ...]:
    """A glob passes over named expressions, which would count their terms twice."""
    if glob in run.metrics:
        return (glob,)
    names = _matching(glob, tuple(name for name in run.metrics if name not in run.derived))
    if not names:
        raise UnknownError(f"no metric matches {glob}")
    if len(names) > MOST_MATCHES:
        raise ExpressionError(f"a sum may have {MOST_MATCHES} metrics, and {glob} matches {len(names):,}")
    return names


@lru_cache(256)
def _matching(glob: str, names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted(name for name in names if fnmatchcase(name.lower(), glob.lower())))


def direction(run: Run, metric: str) -> int:
    """1 where higher is better, -1 where lower is, and 0 for an expression from which neither follows.

    The run says so of its headline. Any other metric goes by its study, or by its name: a loss should be low.
    """
    if metric in run.derived:
        return run.derived[metric][1]
    if metric == run.primary:
        return -1 if run.lower_is_better else 1
    if metric not in run.metrics and is_expression(metric):
        try:
            return _sign(run, parse(metric))
        except ExpressionError:
            return 0
    lower = run.trial.lower_is_better.get(metric, is_cost(metric)) if run.trial else is_cost(metric)
    return -1 if lower else 1


def _sign(run: Run, node: Node) -> int:
    """The direction of an expression that gets better whenever one of its metrics does, else 0."""
    operation, arguments = node.operation, node.arguments
    if operation == "name":
        return direction(run, node.name) if node.name in run.metrics else 0
    if operation in ("number", "abs", "diff", "**", *AXES):
        return 0
    if operation == "sum":
        signs = {direction(run, name) for name in _matches(run, node.name)}
    elif operation in ("+", "-"):
        sides = zip(arguments, (1, -1 if operation == "-" else 1), strict=True)
        signs = {side * _sign(run, one) for one, side in sides if _constant(run, one) is None}
    elif operation in ("*", "/"):
        varying, factor = arguments[::-1] if operation == "*" and _constant(run, arguments[0]) else arguments
        scale = _constant(run, factor) or 0
        return _sign(run, varying) * ((scale > 0) - (scale < 0))
    else:
        return _sign(run, arguments[0]) * (-1 if operation == "negative" else 1)
    return signs.pop() if len(signs) == 1 else 0


@np.errstate(all="ignore")
def _constant(run: Run, node: Node) -> float | None:
    """The value of plain arithmetic on numbers and the config."""
    if node.operation == "number":
        return node.number
    if node.operation == "name":
        return None if node.name in run.metrics else _setting(run, node.name)
    if node.operation == "sum" or node.operation not in _ARITHMETIC:
        return None
    values = [_constant(run, one) for one in node.arguments]
    return None if None in values else float(_ARITHMETIC[node.operation](*values))


def _as_series(value: Series | float, inputs: _Inputs) -> Series:
    if isinstance(value, Series):
        return value
    unit = next(iter(inputs.metrics.values())).unit
    last = max((one for one in inputs.metrics.values() if one.unit == unit), key=lambda one: one.step[-1])
    return Series(last.step[-1:], last.time[-1:], np.array([value]), unit)


def _value(node: Node, inputs: _Inputs) -> Series | float:
    if node.operation == "number":
        return node.number
    if node.operation == "name":
        return inputs.metrics[node.name]
    if node.operation not in ALONG + TO_NUMBER:
        return _pointwise(node, inputs)
    series, *others = (_value(one, inputs) for one in node.arguments)
    if others and isinstance(others[0], Series):
        raise ExpressionError(f"the second value of {node.operation} must be one number, not a series")
    number = next((one for one in others if not isinstance(one, Series)), math.nan)
    if node.operation in TO_NUMBER:
        return _to_number(node.operation, _as_series(series, inputs), number)
    return _along(node.operation, _in_order(_as_series(series, inputs)), number)


def _operands(node: Node) -> Iterator[Node]:
    """What a stretch of arithmetic works on."""
    if node.operation in _ARITHMETIC:
        for argument in node.arguments:
            yield from _operands(argument)
    else:
        yield node


def _pointwise(node: Node, inputs: _Inputs) -> Series | float:
    """All its series are aligned at once, so that the order of the operations makes no difference."""
    operands = dict.fromkeys(_operands(node))
    values: dict[Node, Any] = {one: _value(one, inputs) for one in operands if one.operation not in AXES}
    series = {one: value for one, value in values.items() if isinstance(value, Series)}
    if not series and len(values) == len(operands):
        return float(_calculated(node, values))
    base, columns = _aligned(list(series.values()) or [min(inputs.metrics.values(), key=len)])
    values |= zip(series, columns, strict=False)
    values[Node("step")] = base.step
    if Node("elapsed") in operands:
        if np.isnan(base.time).all():
            raise UnknownError("elapsed is unknown, as the log has no clock")
        values[Node("elapsed")] = base.time - np.where(base.time >= DATED, min(inputs.start, np.nanmin(base.time)), 0)
    return Series(base.step, base.time, _calculated(node, values), base.unit)


def _calculated(node: Node, values: Mapping[Node, Any]) -> Any:
    if node.operation not in _ARITHMETIC:
        return values[node]
    return _ARITHMETIC[node.operation](*(_calculated(one, values) for one in node.arguments))


def _in_order(series: Series) -> Series:
    """Without the points that a restart has gone over again, so that its steps never fall."""
    points, ranges = standing(series)
    return points if ranges == [(0, len(series))] else standing_points(series)


def _aligned(series: Sequence[Series]) -> tuple[Series, list[Floats]]:
    """The points of the sparsest from where all have begun, and each one's values there."""
    if len(units := sorted({one.unit for one in series})) > 1:
        raise ExpressionError(f"one series counts {units[0]} and another {units[1]}, so their points do not line up")
    if all(one.step is series[0].step or np.array_equal(one.step, series[0].step) for one in series):
        return series[0], [one.value for one in series]  # logged together, so they pair row by row
    series = [_in_order(one) for one in series]
    sparsest = min(series, key=len)
    start = int(np.searchsorted(sparsest.step, max(one.step[0] for one in series)))
    if start == len(sparsest):
        raise UnknownError("its sparsest series ends before another begins")
    base = Series(sparsest.step[start:], sparsest.time[start:], sparsest.value[start:], sparsest.unit)
    return base, [_latest(one, base.step) for one in series]


def _latest(series: Series, steps: Floats) -> Floats:
    """Its last value at or before each of the steps, or row by row where it ends in just these steps."""
    start = int(np.searchsorted(series.step, steps[0]))
    if np.array_equal(series.step[start : start + len(steps)], steps):
        return series.value[start : start + len(steps)]
    import pandas as pd

    wanted = pd.DataFrame({"step": steps}, copy=False)
    known = pd.DataFrame({"step": series.step, "y": series.value}, copy=False)
    return np.asarray(pd.merge_asof(wanted, known, on="step")["y"])


def _along(function: str, series: Series, points: float) -> Series:
    if function == "diff":
        if len(series) < 2:
            raise UnknownError("diff needs two points")
        return Series(series.step[1:], series.time[1:], np.diff(series.value), series.unit)
    # A point that is not finite stays so, and does not spoil those after it.
    lost = ~np.isfinite(series.value)
    values = np.where(lost, np.nan, series.value) if lost.any() else series.value
    if function == "smooth":
        if not (points >= 1 and points % 1 == 0):
            raise ExpressionError(f"smooth needs a whole number of points from 1, not {points:g}")
        import pandas as pd

        window = int(min(points, len(values)))
        values = np.asarray(pd.Series(values, copy=False).rolling(window, min_periods=1).mean())
    else:
        values = _CUMULATIVE[function](values)
    return Series(series.step, series.time, np.where(lost, series.value, values) if lost.any() else values, series.unit)


def _to_number(function: str, series: Series, step: float) -> float:
    if function in ("first", "last"):
        return series.value.item(0 if function == "first" else -1)
    if function == "final":
        return final_mean(series)
    if function == "at":
        points = _in_order(series)
        first, last = points.step[[0, -1]]
        if not first <= step <= last:
            raise UnknownError(f"at: {step:,.10g} lies outside the steps, {first:,.10g} to {last:,.10g}")
        return points.value.item(np.searchsorted(points.step, step, "right") - 1)
    values = (_in_order(series) if function == "mean" else series).value
    values = values[np.isfinite(values)]
    return float(_OF_FINITE[function](values)) if len(values) else math.nan
