"""Series and runs made by hand."""

import numpy as np
from hypothesis import strategies as st

from rltui.model import Column, Run, Series
from tests.making import changed

NAN, INF = float("nan"), float("inf")


def series(values, steps=None, times=None, unit="steps"):
    values = np.array(values, float)
    steps = np.arange(len(values), dtype=float) if steps is None else np.array(steps, float)
    return Series(steps, np.full(len(values), NAN) if times is None else np.array(times, float), values, unit)


def run(name, values=(1, 2), steps=None, config=None, metric="reward", unit="steps", **fields):
    metrics = {metric: series(values, steps, unit=unit)}
    return changed(Run(name, name, metrics=metrics), primary=metric, config=config or {}, **fields)


def growing(whole, stops):
    """The series as it is seen after each append, all sharing one memo."""
    column = Column(whole.unit)
    for stop in sorted({*stops, len(whole)}):
        column.extend(*(axis[column.size : stop].copy() for axis in (whole.step, whole.time, whole.value)))
        yield column.series()


@st.composite
def any_series(draw):
    points = draw(
        st.lists(st.tuples(st.floats(allow_nan=False, allow_infinity=False), st.floats(), st.floats()), max_size=30)
    )
    steps, times, values = zip(*points, strict=True) if points else ((), (), ())
    steps = draw(st.sampled_from([None, steps, sorted(steps)]))
    return series(values, steps, draw(st.sampled_from([times, 1.7e9 + np.arange(len(values))])))


def rough(seed, length):
    """A long noisy series with NaN, infinities and restarts."""
    random = np.random.default_rng(seed)
    values = random.normal(size=length).cumsum()
    values[random.integers(length, size=6)] = [NAN, NAN, INF, -INF, 1e6, -1e6]
    moves = random.integers(1, 9, size=length)
    moves[random.integers(length, size=seed % 3)] = -length // 2
    return series(values, moves.cumsum(), np.arange(length))
