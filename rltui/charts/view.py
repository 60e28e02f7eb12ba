"""How a chart is looked at, and the moves from one view to the next. All are pure."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace
from typing import Literal

from rltui.analysis.traces import between, fraction
from rltui.charts.canvas import Drawing

AXES = ("step", "elapsed", "clock")
SMOOTHINGS = (0.0, 0.3, 0.6, 0.8, 0.9, 0.95, 0.99, 0.999)
# Zooming stops at this share of the whole, where a billion steps are seen one by one.
_CLOSEST = 1e-9


@dataclass(frozen=True)
class View:
    """The moves take the last `Drawing` of this view, which knows where the points are."""

    smoothing: float = 0.0  # TensorBoard's weight, from 0 to below 1
    log: bool = False  # of the y axis
    ignore_outliers: bool = False
    x: str = "step"  # one of AXES, or the name of a metric
    x_range: tuple[float, float] | None = None  # None shows everything, and follows a growing run
    cursor: float | None = None  # an x
    ascii: bool = False
    compact: bool = False  # for a small panel: no legend, notes or x axis
    legend: bool = True  # off where the caller names the lines itself
    band: Literal["std", "range", "none"] = "std"  # for a family that has both Std and Min/Max
    highlight: str | None = None  # the symbol of one line, which is drawn in front with the others dim
    trend: bool = False  # with no `smoothing`, smooth each line as much as its noise asks for
    tint: bool = False  # shade by the cells' background, not with characters; for 256 colours or more

    @property
    def narrowed(self) -> bool:
        """Whether it is about a part of the x axis, by a zoom or a cursor."""
        return self.x_range is not None or self.cursor is not None

    def smoother(self, notches: int = 1) -> View:
        """Along SMOOTHINGS, also from between two of them; negative for less."""
        at = bisect_right(SMOOTHINGS, self.smoothing) - 1 if notches > 0 else bisect_left(SMOOTHINGS, self.smoothing)
        return replace(self, smoothing=SMOOTHINGS[min(max(at + notches, 0), len(SMOOTHINGS) - 1)])

    def along(self, x: str) -> View:
        """Another x axis, on which the old range and cursor mean nothing."""
        return replace(self, x=x, x_range=None, cursor=None)

    def next_highlight(self, drawing: Drawing) -> View:
        """Through the legend and back to none."""
        symbols = [None, *(entry.symbol for entry in drawing.legend)]
        at = symbols.index(self.highlight) if self.highlight in symbols else 0
        return replace(self, highlight=symbols[(at + 1) % len(symbols)])

    def zoom(self, drawing: Drawing, factor: float, around: float | None = None) -> View:
        """In by a factor above 1, out by one below. `around`, or else the cursor or the middle, stays in place."""
        if drawing.extent is None:
            return self
        low, high = self._shares(drawing.extent)
        anchor = self.cursor if around is None else around
        at = (low + high) / 2 if anchor is None else min(max(float(fraction(anchor, drawing.extent)), low), high)
        if high <= low or (high - low) / factor < _CLOSEST:
            return self
        return self._showing(drawing.extent, at - (at - low) / factor, (high - low) / factor)

    def pan(self, drawing: Drawing, share: float) -> View:
        """By a share of what is in view, to the right if positive, and never past the points."""
        if drawing.extent is None or self.x_range is None:
            return self
        low, high = self._shares(drawing.extent)
        return self._showing(drawing.extent, low + share * (high - low), high - low)

    def move_cursor(self, drawing: Drawing, stops: int) -> View:
        """By columns that have a point. The first move puts it on the last point; at an edge it pans the view."""
        if self.cursor is None:
            return replace(self, cursor=drawing.stops[-1]) if drawing.stops else self
        ahead = [x for x in drawing.stops[:: 1 if stops > 0 else -1] if (x - self.cursor) * stops > 0]
        if ahead:
            return replace(self, cursor=ahead[min(abs(stops), len(ahead)) - 1])
        return self.pan(drawing, 0.25 if stops > 0 else -0.25) if stops else self

    def cursor_at(self, drawing: Drawing, column: int) -> View:
        """On the point nearest to a column of the drawing, such as the mouse's."""
        x = drawing.x_at(column)
        if x is None or not drawing.stops:
            return self
        return replace(self, cursor=min(drawing.stops, key=lambda stop: abs(stop - x)))

    def _shares(self, extent: tuple[float, float]) -> tuple[float, float]:
        low, high = (min(max(float(fraction(x, extent)), 0.0), 1.0) for x in self.x_range or extent)
        return (low, high) if high > low or not self.x_range else (0.0, 1.0)

    def _showing(self, extent: tuple[float, float], start: float, length: float) -> View:
        if length >= 1 - _CLOSEST:
            return replace(self, x_range=None)
        start = min(max(start, 0.0), 1 - length)
        low, high = (
            float(between(start, extent)),
            extent[1] if start == 1 - length else float(between(start + length, extent)),
        )
        return replace(
            self, x_range=(low, high), cursor=None if self.cursor is None else min(max(self.cursor, low), high)
        )
