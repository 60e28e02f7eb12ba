"""The plot area: envelopes and bands at the back, then the lines, then what is marked."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rltui.analysis.reduce import Flags
from rltui.analysis.traces import fraction
from rltui.charts.canvas import Canvas
from rltui.charts.drawing import Role
from rltui.charts.layers import Layer, Piece, Scale
from rltui.charts.raster import BRAILLE, DOTS_ACROSS, trace_line
from rltui.charts.view import View
from rltui.model import Floats

# Which glyphs were used, and what each means: {(glyph, role): [meaning, ...]}
Key = dict[tuple[str, Role], list[str]]

# Columns between the symbols on a line: often enough to follow it through a tangle.
SYMBOL_EVERY = 36
_EDGE = 1e-9  # rounding in a share that is meant to be 0 or 1


def _stroke(dots: int) -> str:
    """The ASCII character that looks most like a braille cell."""
    left, right = ([row for row, bit in enumerate(bits) if dots >> bit & 1] for bits in ((0, 1, 2, 6), (3, 4, 5, 7)))
    rows = left + right
    if not rows:
        return " "
    if max(rows) - min(rows) < 2:
        return "'--_"[round(sum(rows) / len(rows))]
    if len(rows) > 4 or not (left and right):
        return "|"
    return "/" if sum(left) / len(left) > sum(right) / len(right) else "\\"


_STROKES = np.array([ord(_stroke(dots)) for dots in range(256)])


class Plot:
    """The plot area and, as its last row, the x axis, on which events are marked."""

    def __init__(self, width: int, height: int, axis: bool, span: tuple[float, float], view: View) -> None:
        self.canvas = Canvas(width, height + axis)
        self.key: Key = {}
        self._width, self._height, self._span, self._view = width, height, span, view
        if axis:
            self.canvas.put(-1, "─", "axis")

    def column(self, x: float) -> int | None:
        share = float(fraction(x, self._span))
        return min(int(max(share, 0) * self._width), self._width - 1) if -_EDGE <= share <= 1 + _EDGE else None

    def paint(self, layers: Sequence[Layer], scale: Scale | None) -> None:
        if scale:
            for one in layers:
                for piece in one.pieces:
                    self._envelope(one, piece, scale)
            for one in layers:
                if one.band is not None:
                    self._fill(scale.share(one.band[0]), scale.share(one.band[1]), "░", one.line.colour)
        self._phases(layers)
        if self._view.cursor is not None and (column := self.column(self._view.cursor)) is not None:
            self.canvas.put((slice(self._height), column), "│", "cursor")
        if scale:
            self._lines(layers, scale)
        for one in layers:
            self._marks(one, scale)

    def _rows(self, shares: Floats) -> Floats:
        return self._height - 1 - np.clip(np.floor(shares * self._height), 0, self._height - 1)

    def _fill(self, low: Floats, high: Floats, glyph: str, colour: int) -> None:
        """Shade from one share of the height to another, given for each column of dots."""
        low, high = np.fmin.reduce(low.reshape(-1, DOTS_ACROSS), 1), np.fmax.reduce(high.reshape(-1, DOTS_ACROSS), 1)
        rows = np.arange(self._height)[:, None]
        shaded = (rows >= self._rows(high)) & (rows <= self._rows(low)) & (high >= 0) & (low <= 1)
        self.canvas.put(np.nonzero(shaded), glyph, "envelope", colour)

    def _envelope(self, one: Layer, piece: Piece, scale: Scale) -> None:
        line, low, high = (scale.share(values) for values in (piece.smoothed, piece.raw.low, piece.raw.high))
        if not self._view.smoothing and not (high > low).any():
            return
        line, low, high = (piece.cut.spread(values) for values in (line, low, high))
        # Within half a row of the line, the line itself shows it.
        apart = np.fmax(high - line, line - low) * self._height > 0.5
        low, high = (np.where(apart, edge, np.nan) for edge in (np.fmin(low, line), np.fmax(high, line)))
        self._fill(low, high, "·", one.line.colour)

    def _lines(self, layers: Sequence[Layer], scale: Scale) -> None:
        stamps = []
        for index, one in enumerate(layers):
            cells = np.zeros((self._height, self._width), np.uint8)
            latest = np.full(self._width * DOTS_ACROSS, np.nan)
            for piece in one.pieces:
                heights = piece.cut.spread(scale.share(piece.smoothed))
                outside = (heights > 1 + _EDGE) * 1 - (heights < -_EDGE)
                # A clipped line is drawn to the edge, but not along it as if that were its value.
                along = (outside != 0) & (np.append(outside[1:], outside[-1]) == outside)
                heights[along & (np.append(outside[0], outside[:-1]) == outside)] = np.nan
                cells |= trace_line(heights, self._height)
                latest = np.where(np.isnan(heights), latest, heights)
            where = np.nonzero(cells)
            glyphs = _STROKES[cells[where]] if self._view.ascii else BRAILLE + cells[where].astype(int)
            self.canvas.put(where, glyphs, "line", one.line.colour)
            drawn = np.flatnonzero(~np.isnan(latest))
            if len(drawn) and len(one.placed.raw) == 1:
                self.canvas.put(
                    (int(self._rows(latest[drawn[0]])), drawn[0] // DOTS_ACROSS), "●", "line", one.line.colour
                )
            stamps.append((index, one, drawn // DOTS_ACROSS, self._rows(latest[drawn]).astype(int)))
        if len(layers) > 1:
            taken = np.zeros((self._height, self._width), bool)
            for index, one, columns, rows in stamps:
                # Staggered, so that lines which lie on each other still show their symbols.
                offset = index * SYMBOL_EVERY // min(len(layers), SYMBOL_EVERY) % SYMBOL_EVERY
                wanted = (
                    []
                    if self._view.compact
                    else range(int(columns[-1]) - 12 - offset, 3, -SYMBOL_EVERY)
                    if len(columns)
                    else []
                )
                for column in [*columns[-1:], *wanted]:
                    free = np.flatnonzero((columns <= column) & (columns > column - 12) & ~taken[rows, columns])
                    if len(free):
                        at = rows[free[-1]], columns[free[-1]]
                        taken[at] = True
                        self.canvas.put(at, one.entry.symbol, "line", one.line.colour)

    def _phases(self, layers: Sequence[Layer]) -> None:
        written = set()
        for one in layers:
            for phase in one.line.phases:
                start, stop = (one.placed.x_of(step, self._view) for step in (phase.start, phase.stop))
                first, last = self.column(max(start, self._span[0])), self.column(min(stop, self._span[1]))
                if first is None or last is None or phase.name in written:
                    continue
                written.add(phase.name)
                self.canvas.put((slice(self._height), last), "┊", "axis")
                if self.canvas.height > self._height:
                    self._mark(-1, slice(first, last + 1), "═", "mark", phase.name)

    def _marks(self, one: Layer, scale: Scale | None) -> None:
        top, bottom = 0, self._height - 1
        for piece in one.pieces:
            raw, inside = piece.raw, piece.cut.inside
            flagged: list[tuple[Flags, int, str, Role, str]] = []
            if scale:
                below = "zero or less" if scale.log and not self._view.ignore_outliers else "clipped"
                flagged += [(scale.share(raw.high) > 1 + _EDGE, top, "▲", "mark", "clipped")]
                flagged += [(scale.share(raw.low) < -_EDGE, bottom, "▼", "mark", below)]
            flagged += [(raw.plus_inf, top, "↑", "warning", "inf"), (raw.minus_inf, bottom, "↓", "warning", "-inf")]
            flagged += [(raw.nan, -1, "×", "warning", "NaN")]
            for flags, row, glyph, role, meaning in flagged:
                if (flags & inside).any():
                    self._mark(row, piece.cut.position[flags & inside].astype(int) // DOTS_ACROSS, glyph, role, meaning)
        trace = one.placed.trace
        for start in trace.bounds[1:-1]:
            if (column := self.column(float(trace.x[start]) - trace.origin)) is not None:
                self._mark(-1, column, "«", "mark", "restart")
        for mark in sorted(one.line.marks, key=lambda mark: mark.warning):
            # A crash is dated by the last step that any metric reached, which may lie a little past this one's.
            if (column := self.column(min(one.placed.x_of(mark.step, self._view), trace.extent[1]))) is not None:
                self._mark(-1, column, "!" if mark.warning else "◆", "warning" if mark.warning else "mark", mark.label)

    def _mark(self, row: int, columns: object, glyph: str, role: Role, meaning: str) -> None:
        self.canvas.put((row, columns), glyph, role)
        if meaning not in (meanings := self.key.setdefault((glyph, role), [])):
            meanings.append(meaning)
