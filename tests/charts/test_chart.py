import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from unittest import mock

import numpy as np
import plotext
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from rltui.analysis.compare.groups import group
from rltui.analysis.findings.finding import Finding
from rltui.analysis.metrics import Panel
from rltui.charts import ticks
from rltui.charts.chart import draw
from rltui.charts.lines import Band, Line, Mark, group_lines, overlay, run_line
from rltui.charts.view import View
from rltui.model import Phase, Run
from tests.charts.making import INF, NAN, any_series, growing, rough, run, series

RAMP = Line("ramp", series(range(101), np.arange(101) * 10_000, 1.7e9 + 60 * np.arange(101)))


def cells(drawing, role):
    """The (row, column) of every character with this role."""
    found = []
    for y, row in enumerate(drawing.rows):
        roles = [span.role for span in row for _ in span.text]
        found += [(y, x) for x, one in enumerate(roles) if one == role]
    return found


def y_labels(drawing):
    return [row.split("┤")[0].strip() for row in drawing.text.splitlines() if "┤" in row]


def x_labels(drawing):
    rows = drawing.text.splitlines()
    return next(rows[index + 1].split() for index, row in enumerate(rows) if "└" in row)


def maybe(strategy):
    return st.none() | strategy


any_line = st.builds(
    Line,
    st.text(max_size=30),
    any_series(),
    st.integers(0, 30),
    maybe(st.builds(Band, maybe(any_series()), maybe(any_series()), maybe(any_series()))),
    st.tuples(st.builds(Mark, st.floats(), st.text(max_size=5), st.booleans())),
    st.tuples(st.builds(Phase, st.text(max_size=5), st.floats(), st.floats())),
    st.dictionaries(st.just("other"), any_series()),
)
any_view = st.builds(
    View,
    st.sampled_from([0, 0.6, 0.999]),
    st.booleans(),
    st.booleans(),
    st.sampled_from(["step", "step", "elapsed", "clock", "other"]),
    maybe(st.tuples(st.floats(), st.floats())),
    maybe(st.floats()),
    st.booleans(),
    st.booleans(),
    st.booleans(),
    st.sampled_from(["std", "range"]),
    maybe(st.just("A")),
    st.booleans(),
    st.booleans(),
)


@settings(max_examples=150)
@given(st.lists(any_line, max_size=3), any_view, st.integers(1, 100), st.integers(1, 30))
@pytest.mark.filterwarnings("error")
def test_plotext_gets_nothing_unsafe_and_the_size_is_exact(lines, view, width, height):
    real = plotext.figure.signal

    def checked(x, y, **options):
        assert 0 < len(x) == len(y) <= 2 * width
        assert all(type(value) is float and 0 < value < 1 for value in x + y)
        return real(x, y, **options)

    with mock.patch.object(plotext.figure, "signal", checked):
        drawing = draw(lines, view, width, height)
        for moved in (view.zoom(drawing, 2).pan(drawing, 0.3), view.move_cursor(drawing, -1).cursor_at(drawing, 9)):
            assert len(draw(lines, moved, width, height).rows) == height
    assert [sum(cell_len(span.text) for span in row) for row in drawing.rows] == [width] * height
    assert "\x1b" not in drawing.text


def test_a_ramp_runs_from_corner_to_corner_with_round_labels():
    drawing = draw([RAMP], View(), 60, 14)
    assert {(10, 6), (0, 56)} <= set(cells(drawing, "line"))
    assert y_labels(drawing) == ["100", "80", "60", "40", "20", "0"]
    assert x_labels(drawing) == ["0", "200k", "400k", "600k", "800k", "1M"]
    assert not cells(drawing, "envelope")


@pytest.mark.parametrize("smoothing", [0, 0.9])
def test_a_million_noisy_points_are_a_line_in_an_envelope_with_the_spike(smoothing):
    values = np.random.default_rng(0).normal(size=1_000_000)
    values[250_000] = 12
    drawing = draw([Line("noise", series(values))], View(smoothing), 80, 24)
    assert len(cells(drawing, "line")) < 2 * drawing.columns < len(cells(drawing, "envelope")) / 3
    (top,) = [x for y, x in cells(drawing, "envelope") if y == 0]
    assert drawing.x_at(top) == pytest.approx(250_000, abs=14_000)


def test_no_line_is_drawn_back_to_a_restart():
    drawing = draw([Line("a", series([0] * 10 + [1] * 10, [*range(10), *range(3, 13)]))], View(), 60, 14)
    assert {y for y, _ in cells(drawing, "line")} == {0, 10}
    assert "« restart" in drawing.text


def test_interleaved_points_are_one_line():
    steps = np.random.default_rng(0).permutation(1000)
    assert draw([Line("a", series(steps, steps))], View(), 60, 15) == draw(
        [Line("a", series(range(1000)))], View(), 60, 15
    )


def test_nan_breaks_the_line_and_everything_odd_is_marked():
    values = [1, 2, NAN, 3, 4, INF, 5, -INF, 6, 7]
    line = Line("a", series(values), marks=(Mark(8, "collapse", True),), phases=(Phase("heat-up", 0, 1),))
    drawing = draw([line], View(), 100, 15)
    assert all(text in drawing.text for text in ("× NaN", "↑ inf", "↓ -inf", "! collapse", "═ heat-up"))
    assert not [x for _, x in cells(drawing, "line") if 1.2 < drawing.x_at(x) < 2.8]
    assert draw([line], View(0.6, ascii=True, cursor=3), 100, 15).text.isascii()


@pytest.mark.parametrize(
    ("values", "expected"),
    [([], "no points yet"), ([3], "●"), ([3e-4] * 5, "3e-4┤"), ([NAN] * 5, "no finite values"), ([0, 1e308], "1e308┤")],
)
def test_degenerate_series(values, expected):
    assert expected in draw([Line("a", series(values))], View(0.6), 50, 12).text


def test_a_smoothed_constant_is_level():
    drawing = draw([Line("a", series([3e-4] * 500))], View(0.9), 50, 12)
    assert len({drawing.text.splitlines()[y][x] for y, x in cells(drawing, "line")}) == 1


def test_log_scale():
    drawing = draw([Line("a", series([1, 0.1, 0.01, 1e-3, 1e-4, 0]))], View(log=True), 60, 16)
    assert y_labels(drawing) == ["1", "0.1", "0.01", "0.001", "1e-4"]
    assert "▼ zero or less" in drawing.text
    assert "linear" in draw([Line("a", series([-1, -2]))], View(log=True), 60, 15).notes[0]


def test_outliers_are_clipped_and_marked_and_no_run_vanishes():
    values = np.linspace(0, 10, 1000)
    values[500] = 1e6
    drawing = draw(
        [Line("a", series(values)), Line("b", series([50, 50], [0, 999]), 1)], View(ignore_outliers=True), 60, 20
    )
    assert y_labels(drawing)[0] == "50"
    assert "▲ clipped" in drawing.text
    assert {span.colour for row in drawing.rows[:10] for span in row if span.role == "line"} >= {1}


def test_other_x_axes():
    assert x_labels(draw([RAMP], View(x="elapsed"), 60, 15)) == ["0", "30m", "1h", "1h", "30m"]
    assert draw([RAMP], View(x="clock"), 60, 15).extent == (1.7e9, 1.7e9 + 6000)
    episodes = series([0, 50], [0, 500_000])
    assert draw([replace(RAMP, metrics={"episodes": episodes})], View(x="episodes"), 60, 15).extent == (0, 50)
    untimed = Line("b", series([1, 2]))
    assert "no clock times" in draw([untimed], View(x="clock"), 60, 15).text
    assert draw([RAMP, untimed], View(x="elapsed"), 60, 15).notes == ("1 of 2 lines not drawn: no times.",)


def test_the_cursor_reads_each_line_sorted_by_value():
    lines = [
        Line(name, series(values, times=[5, 65])) for name, values in (("a", [9, 1]), ("b", [0, NAN]), ("c", [0, 3]))
    ]
    drawing = draw(lines, View(cursor=0.8), 60, 15)
    assert [(one.entry.label, one.step, one.time) for one in drawing.readout] == [
        ("c", 1, 65),
        ("a", 1, 65),
        ("b", 1, 65),
    ]
    assert drawing.text.splitlines()[-3].split() == ["C", "c", "3", "at", "1", "1m", "5s"]


def test_zoom_pan_and_cursor_moves():
    def drawn(view):
        return draw([RAMP], view, 120, 15)

    whole = drawn(View())
    zoomed = View().zoom(whole, 2)
    assert zoomed.x_range == (250_000, 750_000)
    assert y_labels(drawn(zoomed))[0] == "80"
    assert zoomed.pan(drawn(zoomed), 5).x_range == (500_000, 1_000_000)
    assert zoomed.zoom(drawn(zoomed), 0.5) == View()
    last = View().move_cursor(whole, 1)
    assert [last.move_cursor(whole, by).cursor for by in (1, -1, -999)] == [1_000_000, 990_000, 0]
    assert last.zoom(whole, 4).x_range == (750_000, 1_000_000)
    assert replace(zoomed, cursor=750_000).move_cursor(drawn(zoomed), 1).x_range == (375_000, 875_000)
    assert (View().cursor_at(whole, whole.left).cursor, whole.x_at(0)) == (0, None)
    assert (View().smoother(2).smoothing, View().smoother(-1).smoothing) == (0.6, 0)
    assert zoomed.along("elapsed") == View(x="elapsed")


def test_zoomed_in_between_two_points_the_line_still_crosses():
    drawing = draw([RAMP], View(x_range=(12_000, 13_000)), 60, 15)
    assert {x for _, x in cells(drawing, "line")} == set(range(6, 6 + drawing.columns))


def test_twenty_runs_are_told_apart_without_colour():
    runs = [run(f"r{i}", [0, i, i], config={"lr": 10.0 ** -(i // 4), "seed": i % 4}) for i in range(20)]
    lines, _ = overlay(runs)
    drawing = draw(lines, View(), 80, 22)
    plot, legend = drawing.text.split("└")
    assert all(entry.symbol in plot and f"{entry.symbol} {entry.label}" in legend for entry in drawing.legend)
    assert len({entry.symbol for entry in drawing.legend}) == 20
    assert len(draw(lines, View(cursor=1), 80, 22).text.split("lr=")) == 21
    one = draw(lines, View(highlight=drawing.legend[1].symbol).next_highlight(drawing), 80, 22)
    assert {span.colour for row in one.rows[:13] for span in row if span.role == "line"} == {2}


def test_a_family_has_a_band_and_findings_are_marks():
    metrics = {"mean": series([5, 5]), "std": series([1, 1]), "min": series([0, 0]), "max": series([20, 20])}
    findings = [Finding("jump", "note", "mean", 1, ""), Finding("spike", "note", "other", 1, "")]
    line = run_line(Run("a", "a", metrics=metrics), Panel("x", "mean", "std", "min", "max", tuple(metrics)), findings)
    assert line.marks == (Mark(1, "jump"),)
    for band, expected in (("std", (4, 6)), ("range", (0, 20)), ("none", None)):
        drawing = draw([line], View(band=band, cursor=0), 60, 15)
        assert drawing.readout[0].band == expected
        assert ("░" in drawing.text) == bool(expected)


def test_overlays_warn_and_keep_colours():
    runs = [run("a"), run("b", metric="return", unit="episodes")]
    lines, notes = overlay(runs, colours=[4, 7])
    assert [line.colour for line in lines] == [4, 7]
    assert "Step units differ: episodes, steps." in draw(lines, View(), 80, 20, notes).text
    lines, notes = overlay(runs, "return")
    assert notes == ["1 run has no return."]
    assert draw(lines, View(), 80, 20).text.count("B b") == 1


def test_a_group_is_marked_where_a_seed_ends():
    (line,), _ = group_lines(group([run("a_seed1", [1] * 10), run("a_seed2", [3] * 5)]))
    assert (line.label, line.marks) == ("a (n=2)", (Mark(4, "fewer seeds"),))


@given(st.integers(0, 99), st.lists(st.integers(1, 20_000), max_size=3), st.sampled_from(["step", "elapsed"]))
@settings(max_examples=10)
def test_appending_draws_the_same_as_reading_whole(seed, stops, x):
    whole, view = rough(seed, 20_000), View(0.9, ignore_outliers=True, x=x)
    drawings = [draw([Line("a", part)], view, 60, 15) for part in growing(whole, stops)]
    assert drawings[-1] == draw([Line("a", whole)], view, 60, 15)


def test_threads_do_not_draw_on_each_others_figure():
    def rising(size):
        return cells(draw([Line("a", series([0, 1]))], View(compact=True), size, 9), "line")

    with ThreadPoolExecutor(4) as pool:
        for size, line in enumerate(pool.map(rising, range(131, 147)), 131):
            assert {(8, 7), (0, size - 1)} <= set(line)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0, 1e6, "0 250k 500k 750k 1M"),
        (0, 2e6, "0 500k 1M 1.5M 2M"),
        (1e-4, 5e-4, "1e-4 2e-4 3e-4 4e-4 5e-4"),
        (-0.31, 0.11, "-0.3 -0.2 -0.1 0 0.1"),
        (1.0001, 1.0003, "1.0001 1.00015 1.0002 1.00025 1.0003"),
        (-1.7e308, 1.7e308, "-1e308 0 1e308"),
    ],
)
def test_tick_labels(low, high, expected):
    assert " ".join(label for _, label in ticks.linear(low, high, 5)) == expected


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2, unique=True), st.integers(3, 11)
)
def test_ticks_lie_in_the_range(ends, most):
    found = ticks.linear(min(ends), max(ends), most)
    assert 1 <= len(found) <= most
    assert all(math.isfinite(value) and min(ends) <= value <= max(ends) for value, _ in found)


@pytest.mark.parametrize(("std", "visible"), [(20, True), (0.01, False)])
def test_the_key_names_a_band_only_where_one_shows(std, visible):
    metrics = {"mean": series(range(100)), "std": series([std] * 100)}
    line = run_line(Run("a", "a", metrics=metrics), Panel("x", "mean", "std", None, None, tuple(metrics)))
    assert ("one std" in draw([line], View(), 60, 16).text) == visible
