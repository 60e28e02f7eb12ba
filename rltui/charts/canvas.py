"""A grid of characters with roles, and what a chart comes out as: text whose roles the caller turns into colours."""

from __future__ import annotations

from itertools import pairwise
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from rltui.analysis.traces import between

# line: the curve, in colour n.  envelope: its raw range or its band, in colour n but dim.  axis: frame and rules.
# label: tick labels and other quiet text.  text: legend text.  mark: a note or a restart.  warning: NaN and the like.
Ink = Literal["line", "envelope", "axis", "label", "text", "mark", "warning", "cursor"]

# What lies over a cell's background: for each band or raw range there, its colour index and its opacity in percent.
Tint = tuple[tuple[int, int], ...]


_ROLES: tuple[Ink, ...] = get_args(Ink)
_TO_ASCII = str.maketrans("░×↑↓▲▼«◆─│┤┬└═┊━…●□■┄", ":x@@^v<o-|+++=|-~*'#~")

BASELINE = "┄"  # the symbol of a line of the baseline run, which is dotted and lies behind the others
GREY = -1  # its colour, unless it has to be told from other such lines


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

    @property
    def ink(self) -> Ink:
        if self.symbol != BASELINE:
            return "line"
        return "label" if self.colour == GREY else "envelope"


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


def in_ascii(text: str) -> str:
    """The chart's own glyphs as their ASCII stand-ins."""
    return text.translate(_TO_ASCII)


class Canvas:
    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.codes = np.full((height, width), ord(" "), "<u4")
        self._styles = np.zeros((height, width), np.int64) + _ROLES.index("text")
        self._tints: list[Tint] = [()]
        self._tinted = np.zeros((height, width), np.int64)  # for each cell, its place in `_tints`

    def put(self, where: Any, glyph: Any, role: Ink, colour: int = 0) -> None:
        """Set the cells that a numpy index picks to a character, or to an array of code points."""
        self.codes[where] = ord(glyph) if isinstance(glyph, str) else glyph
        self._styles[where] = _ROLES.index(role) + len(_ROLES) * colour

    def tint(self, percent: NDArray[np.int_], colour: int) -> None:
        """Lay a colour over the background of the top rows, with an opacity for each cell."""
        where = np.nonzero(percent)
        pairs, places = np.unique(self._tinted[where] * 101 + percent[where], return_inverse=True)
        self._tinted[where] = len(self._tints) + places
        self._tints += [(*self._tints[pair // 101], (colour, pair % 101)) for pair in pairs.tolist()]

    def write(self, row: int, column: int, text: str, role: Ink, colour: int = 0) -> None:
        """Text of single-width characters, cut at the right edge."""
        text = text[: max(self.width - column, 0)]
        self.put((row, slice(column, column + len(text))), [ord(glyph) for glyph in text], role, colour)

    def paste(self, other: Canvas, column: int) -> None:
        where = slice(other.height), slice(column, column + other.width)
        self.codes[where], self._styles[where] = other.codes, other._styles
        self._tinted[where], self._tints = other._tinted, other._tints

    def rows(self, ascii: bool) -> list[DrawnRow]:
        text = self.codes.tobytes().decode("utf-32-le")
        text = in_ascii(text) if ascii else text
        starts = np.ones(self.codes.shape, bool)
        starts[:, 1:] = (np.diff(self._styles) != 0) | (np.diff(self._tinted) != 0)
        edges = pairwise([*np.flatnonzero(starts).tolist(), len(text)])
        rows: list[list[Stroke]] = [[] for _ in range(self.height)]
        for (a, b), style, tint in zip(
            edges, self._styles[starts].tolist(), self._tinted[starts].tolist(), strict=True
        ):
            colour, role = divmod(style, len(_ROLES))
            rows[a // self.width].append(Stroke(text[a:b], _ROLES[role], colour, self._tints[tint]))
        return [tuple(row) for row in rows]
