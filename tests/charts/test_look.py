"""Tints, automatic smoothing, even ticks, names at the lines' ends and colours by a setting."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.color_triplet import ColorTriplet

from rltui.charts import ticks
from rltui.charts.chart import draw
from rltui.charts.lines import Band, Line, by_setting
from rltui.charts.view import View
from rltui.ui import theme
from tests.charts.making import NAN, rough, run, series
from tests.charts.test_chart import cells

SOFT = View(trend=True, tint=True)
NOISE = np.random.default_rng(0).normal(size=1000)


def tinted(drawing):
    """The tint of every cell that has one, by (row, column), down to the x axis."""
    rows = drawing.rows[: next((y for y, row in enumerate(drawing.text.splitlines()) if "└" in row), None)]
    each = [[span.tint for span in row for _ in span.text] for row in rows]
    return {(y, x): tint for y, row in enumerate(each) for x, tint in enumerate(row) if tint}


def test_noise_is_a_calm_line_on_a_tint_in_which_a_spike_shows():
    values = NOISE.copy()
    values[750] = 12
    drawing = draw([Line("a", series(values))], SOFT, 80, 24)
    assert len({y for y, _ in cells(drawing, "line")}) <= 2
    assert not cells(drawing, "envelope")
    (top,) = {x for y, x in tinted(drawing) if y < 8}
    assert drawing.x_at(top) == pytest.approx(750, abs=14)
    assert "smoothed" in drawing.text
    assert drawing.smoothing > 0.9


@pytest.mark.parametrize("values", [np.sqrt(np.arange(100)), NOISE[:10], [0] * 50 + [9] * 50])
def test_a_clean_or_short_curve_is_left_as_it_is(values):
    line = Line("a", series(values))
    assert draw([line], replace(SOFT, trend=False), 120, 24) == draw([line], SOFT, 120, 24)
    assert "smoothed" not in draw([line], SOFT, 120, 24).text


def test_automatic_smoothing_does_not_lag_and_the_cursor_still_reads_the_raw_value():
    values = np.arange(1000) / 50 + NOISE
    (reading,) = draw([Line("a", series(values))], replace(SOFT, cursor=600), 80, 24).readout
    assert reading.value == values[600]
    assert reading.smoothed == pytest.approx(12, abs=0.5)


def test_automatic_smoothing_leaves_the_gap_of_a_nan():
    values = NOISE.copy()
    values[400:600] = NAN
    drawing = draw([Line("a", series(values))], SOFT, 80, 24)
    assert not [x for _, x in [*cells(drawing, "line"), *tinted(drawing)] if 420 < drawing.x_at(x) < 580]


def test_bands_are_tints_that_blend_only_where_they_overlap():
    def banded(colour, low, high):
        return Line("", series([(low + high) / 2] * 2), colour, Band(low=series([low] * 2), high=series([high] * 2)))

    drawing = draw([banded(0, 0, 6), banded(1, 4, 10)], SOFT, 60, 14)
    by_row = {y: [colour for colour, _ in tint] for (y, x), tint in tinted(drawing).items() if x == 20}
    assert [by_row[y] for y in (1, 5, 9)] == [[1], [0, 1], [0]]
    assert "░" not in drawing.text


@pytest.mark.parametrize("background", [ColorTriplet(18, 18, 18), ColorTriplet(255, 255, 255)])
def test_tints_show_and_stay_soft_in_256_colours(background):
    def apart(layers):
        shown = theme.blend(background, layers, true_colour=False).get_truecolor()
        return max(abs(a - b) for a, b in zip(shown, background, strict=True))

    blue, orange = (ColorTriplet(0, 114, 178), 0.24), (ColorTriplet(213, 94, 0), 0.24)
    assert 10 <= apart([blue]) <= 90
    assert apart([blue, orange] * 20) <= 80
    assert len({theme.blend(background, one, true_colour=False) for one in ([blue], [blue, orange])}) == 2


@given(st.floats(-1e6, 1e6), st.floats(1e-3, 1e6), st.integers(6, 60))
def test_y_ticks_are_evenly_spaced_and_the_values_fill_the_axis(low, size, rows):
    drawing = draw([Line("a", series([low, low + size]))], View(), 60, rows + 3)
    at = [y for y, row in enumerate(drawing.text.splitlines()) if "┤" in row]
    bottom, top, _ = ticks.even(low, low + size, rows, False)
    assert len(set(np.diff(at))) == 1
    assert bottom <= low < low + size <= top < bottom + 1.7 * size


def test_lines_are_named_at_their_ends_or_else_in_a_legend():
    ends = {"low": 1, "high": 10, "just under": 9.9}
    lines = [Line(name, series([0, end]), colour) for colour, (name, end) in enumerate(ends.items())]
    wide = draw(lines, SOFT, 100, 20).text.split("└")
    assert [row.split(maxsplit=1)[-1][-12:].strip() for row in wide[0].splitlines() if row[-12:].strip()] == [
        "B high",
        "C just under",
        "A low",
    ]
    assert "high" not in wide[1]
    assert "B high" in draw(lines, SOFT, 50, 20).text.split("└")[1]


def test_colours_by_a_setting():
    values = [1e-2, 1e-4, "auto", 1e-2, 1, 1.0]
    runs = [run("r", config={"lr": value}) for value in values] + [run("bare")]
    assert by_setting(runs, "lr") == ([1, 0, 3, 1, 2, 2, 4], ["0.0001", "0.01", "1", "auto", "not set"])
    search = [run("r", config={"lr": value}) for value in range(12, 0, -1)]
    assert by_setting(search, "lr") == (
        [3] * 3 + [2] * 3 + [1] * 3 + [0] * 3,
        ["1 to 3", "4 to 6", "7 to 9", "10 to 12"],
    )


def test_a_spike_keeps_its_height_on_a_line_that_has_no_tint():
    values = NOISE[:100].copy()
    values[70] = 20
    drawing = draw([Line("a", series(values), envelope=False)], replace(SOFT, cursor=70), 80, 24)
    assert drawing.smoothing
    assert drawing.readout[0].smoothed == pytest.approx(20)


def test_a_spike_near_the_edge_stays_as_narrow_as_it_is():
    values = np.zeros(2000)
    values[70] = 1
    assert len({x for y, x in tinted(draw([Line("a", series(values))], SOFT, 80, 24)) if y < 5}) == 1


def test_a_small_chart_of_a_constant_is_labelled_with_it_alone():
    assert [
        row[:6].strip() for row in draw([Line("a", series([0] * 9))], View(compact=True), 24, 5).text.split("\n")
    ] == ["", "", "0", "", ""]


@given(
    st.integers(0, 99),
    st.sampled_from([20, 60, 3000]),
    st.sampled_from([1e-300, 1.0, 1e302]),
    st.builds(View, log=st.booleans(), ignore_outliers=st.booleans(), compact=st.booleans(), tint=st.booleans()),
    st.none() | st.tuples(st.floats(-50, 200), st.floats(0, 500)),
    st.tuples(st.integers(1, 160), st.integers(1, 40)),
)
@pytest.mark.filterwarnings("error")
def test_rough_curves_of_any_size_are_smoothed_into_exactly_the_room_given(seed, length, scale, view, zoom, size):
    curves = [rough(seed + more, length) for more in range(1 + seed % 3)]
    lines = [Line("名前", series(one.value * scale, one.step), band=Band(one) if seed % 2 else None) for one in curves]
    drawing = draw(lines, replace(view, trend=True, x_range=zoom, cursor=seed), *size)
    assert [cell_len(row) for row in drawing.text.split("\n")] == [size[0]] * size[1]
