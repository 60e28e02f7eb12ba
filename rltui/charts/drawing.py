"""What a chart comes out as: text with roles, which the caller turns into colours."""

from __future__ import annotations

from typing import Literal, NamedTuple

from rltui.analysis.traces import between

# line: the curve, in colour n.  envelope: its raw range or its band, in colour n but dim.  axis: frame and rules.
# label: tick labels and other quiet text.  text: legend text.  mark: a note or a restart.  warning: NaN and the like.
Ink = Literal["line", "envelope", "axis", "label", "text", "mark", "warning", "cursor"]

# What lies over a cell's background: for each band or raw range there, its colour index and its opacity in percent.
Tint = tuple[tuple[int, int], ...]


class Stroke(NamedTuple):
    text: str  # printable
    role: Ink
    colour: int = 0  # the line's colour index, for "line" and "envelope"; take it modulo the palette's length
    tint: Tint = ()


DrawnRow = tuple[Stroke, ...]


class Entry(NamedTuple):
    """A line in the legend. Its symbol is stamped on the curve, so that it can be found without colour."""

    label: str
    symbol: str
    colour: int


class Reading(NamedTuple):
    """A line's point nearest to the cursor."""

    entry: Entry
    step: float
    time: float  # as in Series: a date, seconds since the start, or NaN
    value: float
    smoothed: float
    band: tuple[float, float] | None = None


class Drawing(NamedTuple):
    rows: tuple[DrawnRow, ...]  # exactly as many, and as wide, as asked for; with the legend, read-out and notes
    legend: tuple[Entry, ...] = ()
    readout: tuple[Reading, ...] = ()  # highest value first; empty without a cursor
    notes: tuple[str, ...] = ()  # what could not be drawn as asked
    extent: tuple[float, float] | None = None  # of all the points, along x; None with nothing to draw
    span: tuple[float, float] | None = None  # the part of x that is in view
    left: int = 0  # the column at which the plot area starts
    columns: int = 0  # its width
    stops: tuple[float, ...] = ()  # where the cursor can rest: the x of one point in each column that has any
    smoothing: float = 0.0  # the view's weight, or the one that is about as strong as its automatic smoothing

    @property
    def text(self) -> str:
        return "\n".join("".join(span.text for span in row) for row in self.rows)

    def x_at(self, column: int) -> float | None:
        """The x under a column of `rows`, such as the mouse's; None outside the plot area."""
        if self.span is None or not 0 <= column - self.left < self.columns:
            return None
        return float(between((column - self.left + 0.5) / self.columns, self.span))
