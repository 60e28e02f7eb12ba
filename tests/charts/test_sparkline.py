import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rltui.charts.sparkline import sparkline
from tests.charts.making import INF, NAN, any_series, growing, rough, series


@pytest.mark.parametrize(
    ("values", "steps", "expected"),
    [
        (range(8), None, "▁▂▃▄▅▆▇█"),
        ([0, 7], None, "▁▂▃▄▅▆▇█"),
        ([0, 7, 7], [0, 10, 70], "▁███████"),
        ([], None, "        "),
        ([5], None, "    ▄   "),
        ([5, 5, 5], None, "▄▄▄▄▄▄▄▄"),
        ([0.00025, 0.0002500000000000001] * 4, None, "▄▄▄▄▄▄▄▄"),
        ([NAN, NAN], None, "××××××××"),
        ([0, 1, NAN, 3, INF, -INF, 6, 7], None, "▁▂×▄↑↓▇█"),
        ([-1.7e308, 1.7e308], None, "▁▂▃▄▅▆▇█"),
        ([0] * 10 + [1] * 10, [*range(10), *range(70, 80)], "▁      █"),
        ([7] * 8 + [0] * 4, [*range(8), *range(4, 8)], "████▁▁▁▁"),
        ([0] * 6 + [9, 0] + [0] * 4, [*range(8), *range(4, 8)], "▁▁▁▁▁▁█▁"),
    ],
)
def test_shapes(values, steps, expected):
    assert sparkline(series(values, steps), 8) == [expected]


def test_rows_stack():
    assert sparkline(series([0, 7, 8, 15]), 4, 2) == ["  ▁█", "▁███"]


def test_a_span_leaves_the_rest_blank():
    assert sparkline(series([0, 1, 2, 3]), 8, span=(0, 7)) == ["▁▃▆█    "]


@pytest.mark.parametrize(("spike", "dip"), [(20_000, 70_000), (50_100, 50_200), (0, 99_999)])
def test_one_point_in_a_hundred_thousand_shows_either_way(spike, dip):
    values = np.random.default_rng(0).normal(size=100_000)
    values[[spike, dip]] = 30, -30
    (row,) = sparkline(series(values), 30)
    assert row.count("█") == row.count("▁") == 1
    assert abs(row.index("█") - spike * 30 / 100_000) < 2
    assert abs(row.index("▁") - dip * 30 / 100_000) < 2


def test_a_step_up_is_given_no_dip():
    (row,) = sparkline(series([0] * 1010 + [1] * 1000), 20)
    assert list(row) == sorted(row)


def test_a_lone_nan_shows_but_frequent_ones_leave_the_curve():
    values = np.arange(1000.0)
    values[500] = NAN
    assert sparkline(series(values), 20)[0].count("×") == 1
    values[::2] = NAN
    assert "×" not in sparkline(series(values), 20)[0]


@given(any_series(), st.integers(0, 40), st.integers(0, 4), st.booleans())
@pytest.mark.filterwarnings("error")
def test_any_numbers_fill_the_size_exactly(points, width, height, ascii):
    rows = sparkline(points, width, height, ascii=ascii)
    assert [len(row) for row in rows] == [width] * height
    assert not ascii or "".join(rows).isascii()


def test_appending_draws_the_same_as_reading_whole():
    whole = rough(2, 50_000)
    rows = [sparkline(part, 30, 3) for part in growing(whole, [10, 5000, 49_999])]
    assert rows[-1] == sparkline(whole, 30, 3) != rows[1]


def test_neither_import_loads_plotext_or_pandas():
    code = "import sys, rltui.charts.sparkline, rltui.charts.chart; print({'plotext', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
