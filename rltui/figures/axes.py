"""One chart on matplotlib's axes, in sizes for a two-column paper and the light theme's colours.

The numbers come from the layers that the terminal's charts are painted from, and are drawn as shares of each axis, from
0 to 1. So smoothing, bands, scales and ticks are the screen's, and a value such as 1e308 never reaches matplotlib.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import tomli
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from rltui.analysis.shortening import elide, short_names
from rltui.analysis.traces import fraction
from rltui.charts import ticks
from rltui.charts.canvas import BASELINE, GREY
from rltui.charts.layers import Layer, Scale, automatic_smoothing, extent_of, fit, lay_out, place_all, span_of
from rltui.charts.lines import BEST_CHECKPOINT, CHECKPOINT
from rltui.charts.subplots import INTERVAL, NORMALISED, Estimates, Subplot
from rltui.charts.view import View
from rltui.model import Floats, printable
from rltui.resources import shipped

COLUMN, PAGE = 3.25, 6.75  # inches: ICML's column and text width, so that a figure is placed without scaling
FONT, SMALL = 8, 6.5  # points
SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,  # a `$` in a name is a dollar sign
    "pdf.fonttype": 42,  # conferences refuse Type 3 fonts
    "svg.fonttype": "none",
    "font.size": FONT,
    "axes.labelsize": FONT - 0.5,
    "axes.titlepad": 3,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "0.92",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.3,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.5,
    "legend.borderpad": 0.1,
    **{f"{axis}tick.{name}": value for axis in "xy" for name, value in (("labelsize", 7), ("major.size", 2.5))},
}
# From the fifth colour on, some look alike to a colour-blind reader, so their lines differ in their dashes too.
_DASHES, _SOLID = ("-", "--", ":", "-."), 4

COLUMNS = 300  # the dots across a wide terminal; more points than these are averaged, as they are there
_MARGIN = 0.04
_BROKEN = "NaN or infinity"
_X_LABELS = {"elapsed": "elapsed time", "clock": "time of day"}


@cache
def _palette() -> list[str]:
    colours: list[str] = tomli.loads((shipped("themes") / "light.toml").read_text("utf-8"))["runs"]
    return colours


def pen(colour: int) -> dict[str, Any]:
    """For a line's colour index, which is the one that it has on the screen."""
    return {"color": _palette()[colour % len(_palette())], "linestyle": _DASHES[colour // _SOLID % len(_DASHES)]}


def letters(inches: float, points: float) -> int:
    """How many fit in a line; one of DejaVu Sans is on average 0.56 of its size wide."""
    return max(int(inches * 72 / (points * 0.56)), 4)


@dataclass
class Remarks:
    """What the charts of a figure leave to its legend and caption."""

    lines: dict[tuple[int, str], Artist] = field(default_factory=dict)  # by colour and label
    marks: dict[str, Artist] = field(default_factory=dict)
    named: bool = False  # whether the lines need a legend
    shades: dict[str, None] = field(default_factory=dict)
    smoothing: str = ""
    notes: dict[str, None] = field(default_factory=dict)

    def sentences(self) -> list[str]:
        shaded = f"Shaded: {'; '.join(self.shades)}." if self.shades else ""
        return [sentence for sentence in (shaded, self.smoothing) if sentence]


@np.errstate(all="ignore")
def draw_subplot(axes: Axes, subplot: Subplot, inches: float, remarks: Remarks) -> None:
    view, lines = subplot.view, subplot.lines
    placed, left_out = place_all(lines, view)
    span = span_of(extent_of(placed), view)
    layers = lay_out(placed, view, span, COLUMNS)
    scale, on_scale = fit(layers, view)
    remarks.notes |= dict.fromkeys(map(printable, [*subplot.notes, *left_out, *on_scale]))
    units = " / ".join(sorted({line.series.unit for line in lines}))
    axes.set_xlabel(printable(units if view.x == "step" else _X_LABELS.get(view.x, view.x)))
    axes.set_ylabel(elide(printable(subplot.y), letters(2, FONT)))
    if scale is None:
        axes.set(xticks=[], yticks=[])
        axes.text(0.5, 0.5, "no points", ha="center", color="0.4")
        return
    front = [one for one in layers if one.line.symbol == view.highlight and view.highlight] or layers
    for one in layers:
        _line(axes, one, span, scale, remarks, dim=one not in front)
        if one.line.symbol != BASELINE:
            _band(axes, one, scale, view, remarks)
            _marks(axes, one, span, remarks)
    remarks.named |= len(lines) > 1 or any(line.symbol for line in lines)
    if view.smoothing:
        remarks.smoothing = f"Smoothed with a moving average of weight {view.smoothing:g}."
    elif automatic_smoothing(layers):
        remarks.smoothing = "Noisy curves are smoothed."
    _x_ticks(axes, span, view.x, inches)
    marked = scale.round_ticks(4 if inches < 1.5 else 6)
    axes.set_yticks(scale.share(np.array([value for value, _ in marked])), [label for _, label in marked])
    axes.set(xlim=(0, 1), ylim=(-_MARGIN, 1 + _MARGIN))


def _x_ticks(axes: Axes, span: tuple[float, float], x: str, inches: float) -> None:
    most = min(max(int(inches * 2.2), 3), 8)
    found = ticks.along_x(x, span, most, most * 2 // 3)
    axes.set_xticks(fraction(np.array([value for value, _ in found]), span), [label for _, label in found])


def _line(axes: Axes, one: Layer, span: tuple[float, float], scale: Scale, remarks: Remarks, *, dim: bool) -> None:
    trace, style = one.placed.trace, pen(one.line.colour)
    if one.line.symbol == BASELINE:
        colour = "0.5" if one.line.colour == GREY else style["color"]
        style = {"color": colour, "linestyle": ":", "linewidth": 1.0, "zorder": 1.9}
    for piece in one.pieces:
        cut = piece.cut
        middles = trace.x[cut.starts] / 2 + trace.x[cut.stops - 1] / 2 - trace.origin
        columns = [fraction(middles, span), *map(scale.share, (piece.smoothed, piece.raw.low, piece.raw.high))]
        x, y, low, high = np.insert(np.array(columns), np.flatnonzero(~cut.joined) + 1, np.nan, axis=1)
        there = np.pad(np.isfinite(y), 1)
        alone = (there[1:-1] & ~there[:-2] & ~there[2:]).tolist()
        dots = {"marker": "o", "markersize": 2.5, "markevery": alone} if any(alone) else {}
        (drawn,) = axes.plot(x, y, alpha=0.25 if dim else 1, **style, **dots)
        remarks.lines.setdefault((one.line.colour, one.line.label), drawn)
        if one.line.envelope and not dim and np.nanmax(np.fmax(high - y, y - low), initial=0) > 0.005:
            _shade(axes, x, np.fmin(low, y), np.fmax(high, y), one, 0.15)
            remarks.shades["the raw values"] = None


def _band(axes: Axes, one: Layer, scale: Scale, view: View, remarks: Remarks) -> None:
    if one.band is not None and one.line.band and np.isfinite(one.band).any():
        low, high = scale.share(one.band)
        _shade(axes, (np.arange(COLUMNS) + 0.5) / COLUMNS, low, high, one, 0.2)
        remarks.shades["one standard deviation" if one.line.band.uses_std(view.band) else one.line.band.name] = None


def _shade(axes: Axes, x: Floats, low: Floats, high: Floats, one: Layer, alpha: float) -> None:
    axes.fill_between(x, low, high, color=pen(one.line.colour)["color"], alpha=alpha, linewidth=0)


def _marks(axes: Axes, one: Layer, span: tuple[float, float], remarks: Remarks) -> None:
    """What happened where, along the x axis."""
    trace = one.placed.trace
    found = [(mark.label, x) for x, mark in one.placed.marks()]
    for piece in one.pieces:
        broken = piece.raw.nan | piece.raw.plus_inf | piece.raw.minus_inf
        found += [(_BROKEN, x) for x in trace.x[piece.cut.starts[broken]] - trace.origin]
    for label in dict(found):
        marker = {"restart": "<", _BROKEN: "x", CHECKPOINT: "|", BEST_CHECKPOINT: "s"}.get(label, "D")
        x = fraction(np.array([at for own, at in found if own == label]), span)
        if len(x := x[(x >= 0) & (x <= 1)]):
            (drawn,) = axes.plot(x, np.full(len(x), -_MARGIN), marker, color="0.2", markersize=3, clip_on=False)
            remarks.marks.setdefault(label, drawn)
    for phase in one.line.phases:
        start, stop = (float(fraction(one.placed.x_of(step), span)) for step in (phase.start, phase.stop))
        remarks.marks.setdefault(phase.name, axes.axvspan(start, stop, color="0.9", linewidth=0, zorder=0))


def draw_estimates(axes: Axes, estimates: Estimates, inches: float, remarks: Remarks) -> None:
    rows = estimates.rows
    ends = [end for row in rows for end in (row.value, row.low, row.high) if end is not None]
    span = min(*ends, 0.0), max(*ends, 1.0)
    for at, row in enumerate(rows):
        colour = pen(row.colour)["color"]
        if row.low is not None and row.high is not None:
            low, high = fraction(np.array([row.low, row.high]), span)
            axes.barh(at, high - low, 0.55, low, color=colour, alpha=0.45)
            remarks.shades[INTERVAL] = None
        axes.vlines(fraction(row.value, span), at - 0.35, at + 0.35, color=colour, linewidth=1.6)
    short = short_names(tuple(row.label for row in rows), letters(inches * 0.45, FONT))
    axes.set_yticks(range(len(rows)), [short[row.label] for row in rows])
    _x_ticks(axes, span, "", inches * 0.7)
    axes.set(xlim=(-_MARGIN, 1 + _MARGIN), ylim=(len(rows) - 0.4, -0.6), xlabel=NORMALISED)
    axes.grid(False, axis="y")
