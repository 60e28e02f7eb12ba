from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rltui.analysis import reduce
from rltui.analysis.smoothing import smooth
from tests.charts.making import INF, NAN, growing, rough, series

LENGTH = 40_000
positions = st.lists(st.integers(0, LENGTH), min_size=2, max_size=6)


@given(st.integers(0, 99), positions, positions)
def test_blocks_give_what_the_points_do(seed, stops, edges):
    parts = list(growing(rough(seed, LENGTH), stops))
    for part in [*parts, parts[0]]:  # a thread may still hold an old one
        at = np.minimum(np.sort(edges), len(part))
        fast = reduce.summarise(part, at[:-1], at[1:])
        for index, values in enumerate(np.split(part.value, at)[1:-1]):
            finite = values[np.isfinite(values)]
            plain = [finite.min(), finite.max(), finite.mean()] if len(finite) else [NAN] * 3
            np.testing.assert_allclose([fast.low[index], fast.high[index], fast.mean[index]], plain, atol=1e-9)
            flags = fast.nan[index], fast.plus_inf[index], fast.minus_inf[index]
            assert flags == (np.isnan(values).any(), INF in values, -INF in values)
            assert fast.count[index] == len(finite)


def test_an_append_visits_few_points():
    before, after = growing(series(np.arange(500_000)), [499_990])
    edges = np.linspace(0, 499_990, 101).astype(int)
    reduce.summarise(smooth(before, 0.6), edges[:-1], edges[1:])
    with mock.patch.object(reduce, "_combine", wraps=reduce._combine) as combine:
        reduce.summarise(smooth(after, 0.6), edges[:-1], edges[1:] + 10)
    assert sum(call.args[0].shape[-1] for call in combine.call_args_list) < 15_000


def test_smoothing_matches_tensorboards_example():
    np.testing.assert_allclose(smooth(series([1, 2, NAN, 4]), 0.6).value, [1, 1.625, NAN, 2.836735], rtol=1e-6)


@given(st.integers(0, 99), positions, st.floats(0.01, 0.999))
def test_smoothing_matches_pandas_on_each_segment_however_it_was_appended(seed, stops, weight):
    whole = rough(seed, LENGTH)
    *_, last = (smooth(part, weight) for part in growing(whole, stops))
    finite = np.isfinite(whole.value)
    segments = np.split(np.where(finite, whole.value, NAN), 1 + np.flatnonzero(np.diff(whole.step) < 0))
    expected = np.concatenate([pd.Series(part).ewm(alpha=1 - weight, ignore_na=True).mean() for part in segments])
    np.testing.assert_allclose(last.value, np.where(finite, expected, whole.value), rtol=1e-7, atol=1e-7)


@pytest.mark.filterwarnings("error")
def test_the_largest_floats_stay_finite():
    largest = series([np.finfo(float).max] * 5000)
    assert np.isfinite(smooth(largest, 0.9).value).all()
    assert reduce.summarise(largest, np.array([0]), np.array([5000])).mean[0] == largest.value[0]
