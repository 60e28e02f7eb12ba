"""The plot area: raw ranges and bands at the back, then the lines, then what is marked."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rltui.analysis.reduce import Flags, Indices
from rltui.analysis.traces import fraction
from rltui.charts.canvas import BASELINE, Canvas, Entry, Ink, Stroke
from rltui.charts.layers import UNCROWDED, Layer, Piece, Scale
from rltui.charts.lines import BEST_CHECKPOINT, CHECKPOINT
from rltui.charts.raster import BRAILLE, DOTS_ACROSS, in_cells, level, trace_crowd, trace_in_panel, trace_line
from rltui.charts.view import View
from rltui.model import Floats

# Opacities in percent, chosen by eye on the dark and the light theme. Several raw ranges share theirs.
RAW, BAND = 20, 19
_STEPS = 6  # of opacity, for a cell that is covered in part; each more makes more styles to send to the terminal
_OUTSKIRTS = 0.6  # the strength of a raw range far from its line, against 1 beside it
_NOTCH = 2  # columns on each side over which a notch in a raw range is closed

# Which signs were used, and what each means.
Key = dict[Stroke, list[str]]

# Columns between the symbols on a line that has no colour to tell it by: often enough to follow it through a tangle.
SYMBOL_EVERY = 36
_SYMBOL_REACH = 12  # how far one moves left to find a free cell
_NAME_REACH = 3  # a line that ends this near to its name needs no letter of its own
_SHARING = 12  # lines up to which a cell has the dots of all that pass through it; more would fill the chart
_GLYPHS = {"restart": "«", CHECKPOINT: "□", BEST_CHECKPOINT: "■"}
_LEFT_DOTS = 0b01000111  # of a braille cell
_EDGE = 1e-9  # rounding in a share that is meant to be 0 or 1


def shade(canvas: Canvas, rows: int, layers: Sequence[Layer], scale: Scale, view: View) -> Key:
    """Shade the first `rows` of the canvas. Returns a sample of each shade that shows, with its meaning."""
    key: Key = {}
    for one in layers:
        colour = one.line.colour
        # Two tints around one line could not be told apart, and the band says more.
        for piece in one.pieces if one.line.envelope and not (view.tint and one.band is not None) else []:
            if (found := _raw_range(piece, scale, rows)) is None:
                continue
            line, low, high = found
            if view.tint:
                low, high = -_closed(-low), _closed(high)
                near = _cover((low + line) / 2, (high + line) / 2, rows)
                cover = _OUTSKIRTS * _cover(low, high, rows) + (1 - _OUTSKIRTS) * near
                _tint(canvas, cover, colour, RAW / sum(other.line.envelope for other in layers) ** 0.5)
                key[_sample(layers, RAW)] = ["raw"]
            else:
                _fill(canvas, low, high, rows, "." if view.ascii else "·", colour)
                key[Stroke("." if view.ascii else "·", "label")] = ["raw"]
    for one in layers:
        if one.band is None or one.line.band is None:
            continue
        meaning = ["one std" if one.line.band.uses_std(view.band) else one.line.band.name]
        low, high = in_cells(*scale.share(one.band))
        if not view.tint:
            # Only cells whose middle is inside: bands must not seem to overlap where they do not.
            _fill(canvas, low + 0.5 / rows, high - 0.5 / rows, rows, "░", one.line.colour)
            key.setdefault(Stroke("░", "label"), meaning)
        elif _tint(canvas, _cover(low, high, rows), one.line.colour, BAND):
            key.setdefault(_sample(layers, BAND), meaning)
    return key


def _sample(layers: Sequence[Layer], opacity: int) -> Stroke:
    return Stroke("  ", "text", tint=((layers[0].line.colour, opacity),))


def _raw_range(piece: Piece, scale: Scale, rows: int) -> tuple[Floats, Floats, Floats] | None:
    """The line, and the lowest and highest value, in each column of cells; None where the line shows it all."""
    line, low, high = (scale.share(values) for values in (piece.smoothed, piece.raw.low, piece.raw.high))
    if not (np.fmax(high - line, line - low) * rows > 0.25).any():
        return None
    line, low, high = (piece.cut.spread(values) for values in (line, low, high))
    # Measured from the line, so that a steep stretch without noise gets no range.
    below, above = in_cells(np.minimum(low - line, 0), np.maximum(high - line, 0))
    lowest, highest = in_cells(low, high)
    middle = np.mean(in_cells(line, line), axis=0)
    spike, dip = above * rows > 1, below * rows < -1
    return middle, np.where(dip, lowest, middle + below), np.where(spike, highest, middle + above)


def _closed(edge: Floats) -> Floats:
    """An upper edge with its narrow notches filled, which turns a barcode into a band. Peaks stay as they are."""
    result = np.full(len(edge) + 4 * _NOTCH, -np.inf)
    result[2 * _NOTCH : -2 * _NOTCH] = np.fmax(edge, -np.inf)
    for pick in [np.maximum] * _NOTCH + [np.minimum] * _NOTCH:
        result = pick(pick(result[:-2], result[2:]), result[1:-1])
    return np.where(np.isnan(edge), np.nan, result)


def _cover(low: Floats, high: Floats, rows: int) -> Floats:
    """How much of each cell, top row first, lies between two shares of the height."""
    floor = np.arange(rows - 1, -1, -1)[:, None]
    cover: Floats = np.fmax(np.minimum(high * rows, floor + 1) - np.maximum(low * rows, floor), 0)
    return cover


def _tint(canvas: Canvas, cover: Floats, colour: int, opacity: float) -> bool:
    percent = (np.rint(cover * _STEPS) * opacity / _STEPS).round().astype(int)
    canvas.tint(percent, colour)
    return bool(percent.any())


def _fill(canvas: Canvas, low: Floats, high: Floats, rows: int, glyph: str, colour: int) -> None:
    each = np.arange(rows - 1, -1, -1)[:, None]
    shaded = (each <= level(high, rows)) & (each >= level(low, rows)) & (high >= 0) & (low <= 1)
    canvas.put(np.nonzero(shaded), glyph, "envelope", colour)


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


def _unclipped(heights: Floats) -> Floats:
    """A clipped line is drawn to the edge, but not along it as if that were its value."""
    side = (heights > 1 + _EDGE) * 1 - (heights < -_EDGE)
    along = (side != 0) & (np.append(side[1:], side[-1]) == side) & (np.append(side[0], side[:-1]) == side)
    return np.where(along, np.nan, heights)


class Plot:
    """The plot area and, as its last row, the x axis, on which events are marked."""

    def __init__(self, width: int, height: int, axis: bool, span: tuple[float, float], view: View) -> None:
        self.canvas = Canvas(width, height + axis)
        self.key: Key = {}
        self.ends: dict[Entry, float] = {}  # where each line ends, in rows from the top
        self._width, self._height, self._span, self._view = width, height, span, view
        if axis:
            self.canvas.put(-1, "─", "axis")

    def column(self, x: float) -> int | None:
        share = float(fraction(x, self._span))
        return min(int(max(share, 0) * self._width + 1e-6), self._width - 1) if -_EDGE <= share <= 1 + _EDGE else None

    def paint(self, layers: Sequence[Layer], scale: Scale | None, named: bool) -> None:
        """`named` says that the lines have their names beside the right edge."""
        own = [one for one in layers if one.line.symbol != BASELINE]
        front = [one for one in own if one.line.symbol == self._view.highlight] or own
        if scale:
            self.key = shade(self.canvas, self._height, front, scale, self._view)
        self._phases(layers)
        if self._view.cursor is not None and (column := self.column(self._view.cursor)) is not None:
            self.canvas.put((slice(self._height), column), "│", "cursor")
        if scale:
            for one in layers:
                if one not in own:
                    self._dotted(one, scale)
            self._lines([one for one in own if one not in front], scale, dim=True)
            paths = self._lines(front, scale, dim=False)
            if not (self._view.compact and self._view.tint and len(paths) > UNCROWDED):
                self._symbols([path for path in paths if path[0].symbol.isalnum()], named)
        for one in own:
            self._marks(one, scale)
        if scale is None:
            some = any(piece.cut.inside.any() for one in layers for piece in one.pieces)
            message = "no finite values" if some else "no points here"
            self.canvas.write((self._height - 1) // 2, max((self._width - len(message)) // 2, 0), message, "label")
        # A thin band is hidden by its line, and one mark by another.
        self.key = {sign: meanings for sign, meanings in self.key.items() if self._shows(sign)}

    def _shows(self, sign: Stroke) -> bool:
        return bool(sign.tint or (self.canvas.codes == ord(sign.text)).any())

    def _dotted(self, one: Layer, scale: Scale) -> None:
        entry, trace = one.line.entry, trace_in_panel if self._view.compact else trace_line
        for piece in one.pieces:
            dots = trace(_unclipped(piece.cut.spread(scale.share(piece.smoothed))), self._height)
            where = np.nonzero(dots)
            left = dots[where] & _LEFT_DOTS
            glyphs = BRAILLE + np.where(left, left, dots[where]).astype(int)
            self.canvas.put(where, BASELINE if self._view.ascii else glyphs, entry.ink, entry.colour)

    def _lines(self, layers: Sequence[Layer], scale: Scale, dim: bool) -> list[tuple[Entry, Indices, Indices]]:
        """Returns the cells that each passes through."""
        role: Ink = "envelope" if dim else "line"
        lines = [
            (one.line.entry, _unclipped(piece.cut.spread(scale.share(piece.smoothed))))
            for one in layers
            for piece in one.pieces
        ]
        crowded = len({entry for entry, _ in lines}) > _SHARING
        if crowded and not self._view.compact:
            traced = trace_crowd([heights for _, heights in lines], self._height)
        else:
            trace = trace_in_panel if self._view.compact else trace_line
            traced = [trace(heights, self._height) for _, heights in lines]
        dots = np.zeros((self._height, self._width), np.uint8)
        latest: dict[Entry, Floats] = {}  # where a restart goes over old steps again, the newer heights
        for (entry, heights), own in zip(lines, traced, strict=True):
            # A shared cell has one colour, but keeps the dots of a few lines, so that none looks broken.
            dots = own if crowded else dots | own
            where = np.nonzero(own)
            glyphs = _STROKES[own[where]] if self._view.ascii else BRAILLE + dots[where].astype(int)
            self.canvas.put(where, glyphs, role, entry.colour)
            latest[entry] = np.where(np.isnan(heights), latest.get(entry, np.nan), heights)
        paths = []
        for entry, heights in latest.items():
            drawn = np.flatnonzero(~np.isnan(heights))
            if len(drawn):
                rows, columns = self._height - 1 - level(heights[drawn], self._height).astype(int), drawn // DOTS_ACROSS
                alone = np.minimum(np.diff(drawn, prepend=-2), np.diff(drawn, append=drawn[-1] + 2)) > 1
                self.canvas.put((rows[alone], columns[alone]), "●", role, entry.colour)
                self.ends[entry] = (1 - float(heights[drawn[-1]].clip(0, 1))) * self._height
                paths.append((entry, rows, columns))
        return paths

    def _symbols(self, paths: list[tuple[Entry, Indices, Indices]], named: bool) -> None:
        """At the end of each line and, staggered, along it: lines that lie on each other still show theirs."""
        taken = np.zeros((self._height, self._width), bool)
        every = max(SYMBOL_EVERY, 4 * len(paths))
        reach = 1 if self._view.compact and self._view.tint else _SYMBOL_REACH  # more letters would hide the lines
        for index, (entry, rows, columns) in enumerate(paths):
            end = int(columns[-1])
            along = range(end - _SYMBOL_REACH - index * every // len(paths), self._width // 4, -every)
            last = [] if named and end >= self._width - _NAME_REACH else [end]
            for column in [*last, *([] if self._view.compact or self._view.tint else along)]:
                free = np.flatnonzero((columns <= column) & (columns > column - reach) & ~taken[rows, columns])
                if len(free):
                    at = rows[free[-1]], columns[free[-1]]
                    taken[at] = True
                    self.canvas.put(at, entry.symbol, "line", entry.colour)

    def _phases(self, layers: Sequence[Layer]) -> None:
        written = set()
        for one in layers:
            for phase in one.line.phases:
                start, stop = (one.placed.x_of(step) for step in (phase.start, phase.stop))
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
            flagged: list[tuple[Flags, int, str, Ink, str]] = []
            if scale:
                low, high = (raw.low, raw.high) if one.line.envelope else (piece.smoothed, piece.smoothed)
                below = "zero or less" if scale.log and not self._view.ignore_outliers else "clipped"
                flagged += [(scale.share(high) > 1 + _EDGE, top, "▲", "mark", "clipped")]
                flagged += [(scale.share(low) < -_EDGE, bottom, "▼", "mark", below)]
            flagged += [(raw.plus_inf, top, "↑", "warning", "inf"), (raw.minus_inf, bottom, "↓", "warning", "-inf")]
            flagged += [(raw.nan, -1, "×", "warning", "NaN")]
            for flags, row, glyph, role, meaning in flagged:
                if (flags & inside).any():
                    self._mark(row, piece.cut.position[flags & inside].astype(int) // DOTS_ACROSS, glyph, role, meaning)
        for x, mark in sorted(one.placed.marks(), key=lambda pair: (pair[1].warning, pair[1].label != CHECKPOINT)):
            if (column := self.column(x)) is not None and not (mark.of_the_run and self._view.compact):
                glyph = "!" if mark.warning else _GLYPHS.get(mark.label, "◆")
                self._mark(-1, column, glyph, "warning" if mark.warning else "mark", mark.label)

    def _mark(self, row: int, columns: object, glyph: str, role: Ink, meaning: str) -> None:
        self.canvas.put((row, columns), glyph, role)
        if meaning not in (meanings := self.key.setdefault(Stroke(glyph, role), [])):
            meanings.append(meaning)
