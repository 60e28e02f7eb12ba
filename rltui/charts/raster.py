"""Lines as braille dots, and the one place that calls plotext.

plotext 6.1 allocates until the process aborts when it is given a NaN or a point far outside its limits, and no
`except` catches that. So it only ever sees whole dots of the canvas, scaled to 0..1.
"""

from __future__ import annotations

import threading
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from rltui.model import Floats

Cells = NDArray[np.uint8]

DOTS_ACROSS, DOTS_DOWN = 2, 4  # of a braille character
BRAILLE = 0x2800
_BITS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]], np.uint8)  # of its dots

_LOCK = threading.Lock()  # plotext has one global figure


def level(shares: Floats, levels: int) -> Floats:
    """Which of so many equal levels each share lies in, from 0. The nudge keeps rounding from rippling a flat line."""
    return np.clip(np.floor(np.clip(shares, 0, 1) * levels + 1e-6), 0, levels - 1)


def trace_line(heights: Floats, rows: int) -> Cells:
    """The braille dots of each cell, top row first, of a line with a height from 0 to 1 in each column of dots.

    The line breaks at NaN, and heights outside the canvas are drawn on its edge.
    """
    return _render(level(heights, rows * DOTS_DOWN).tobytes(), 1, rows)


def trace_crowd(lines: Sequence[Floats], rows: int) -> list[Cells]:
    """As `trace_line`, but a cell shows only the last line through it. plotext gets what shows, all in one call."""
    dots = level(np.array(lines), rows * DOTS_DOWN)
    owner = np.full((rows, dots.shape[1] // DOTS_ACROSS), -1)
    each = np.arange(rows - 1.0, -1, -1)[:, None]
    for index, line in enumerate(dots):
        low, high = in_cells(*_reach(line))
        owner[(low // DOTS_DOWN <= each) & (each <= high // DOTS_DOWN)] = index
    owned = [owner == index for index in range(len(dots))]
    shows = np.array([own.any(axis=0) for own in owned]).repeat(DOTS_ACROSS, axis=1)
    # A steep line needs the point beyond a stretch that shows, for the dots on the way there.
    steep = np.abs(np.diff(dots)) > 1
    onwards, back = shows[:, :-1] & steep, shows[:, 1:] & steep
    shows[:, 1:] |= onwards
    shows[:, :-1] |= back
    cells = _render(np.where(shows, dots, np.nan).tobytes(), len(dots), rows)
    return [cells * own for own in owned]


def trace_in_panel(heights: Floats, rows: int) -> Cells:
    """As `trace_line`, for a page of small panels: plotext takes 0.15 s to import, and over a millisecond a line."""
    low, high = _reach(level(heights, rows * DOTS_DOWN))
    each = np.arange(rows * DOTS_DOWN - 1.0, -1, -1)[:, None]
    lit = (low <= each) & (each <= high)
    cells: Cells = (lit.reshape(rows, DOTS_DOWN, -1, DOTS_ACROSS) * _BITS[:, None]).sum(axis=(1, 3), dtype=np.uint8)
    return cells


def _reach(dots: Floats) -> tuple[Floats, Floats]:
    """Each column has its own dot, and half of those on the way to either neighbour. The right one has the odd dot."""
    rise = np.diff(dots)
    onwards, back = dots.copy(), dots.copy()
    onwards[:-1] += np.trunc((rise - np.sign(rise)) / 2)
    back[1:] -= np.trunc(rise / 2)
    return np.fmin(np.fmin(onwards, back), dots), np.fmax(np.fmax(onwards, back), dots)


def in_cells(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """From columns of dots to columns of cells."""
    return np.fmin(low[::2], low[1::2]), np.fmax(high[::2], high[1::2])


# Moving the cursor, or one run growing, leaves most lines as they were.
@lru_cache(maxsize=64)
def _render(packed: bytes, lines: int, rows: int) -> Cells:
    dots = np.frombuffer(packed).reshape(lines, -1)
    columns = dots.shape[1] // DOTS_ACROSS
    rise = np.diff(dots, prepend=np.nan, append=np.nan)
    # plotext's cost is by the point, and the middle of a straight stretch tells it nothing.
    corners = ~np.isnan(dots) & (rise[:, :-1] != rise[:, 1:])
    x, y = (np.nonzero(corners)[1] + 0.5) / dots.shape[1], (dots[corners] + 0.5) / (rows * DOTS_DOWN)
    if not len(x):
        return np.zeros((rows, columns), np.uint8)
    text = _plot(x.tolist(), y.tolist(), (~np.isnan(rise[:, :-1][corners])).tolist(), columns, rows)
    codes = np.frombuffer(text.replace("\n", "").encode("utf-32-le"), "<u4").reshape(rows, columns)
    return np.where(codes >= BRAILLE, codes - BRAILLE, 0).astype(np.uint8)


def _plot(x: list[float], y: list[float], joined: list[bool], columns: int, rows: int) -> str:
    with _LOCK:
        import plotext

        figure = plotext.figure
        figure.clear.data()
        plotext.terminal.limit(False, False)
        figure.plot_size(columns, rows)
        figure.axes(False)
        for axis in "xy":
            figure.ruler(axis).lim(0, 1).frequency(0).alignment(lim="edge")
        signal = figure.signal(x, y, marker="braille")
        for index, active in enumerate(joined):
            signal.line(index, active)
        figure.draw(signal)
        return str(figure.build().string(colorless=True))
