"""Lines as braille dots, and the one place that calls plotext.

plotext 6.1 allocates until the process aborts when it is given a NaN or a point far outside its limits, and no
`except` catches that. So it only ever sees whole dots of the canvas, scaled to 0..1.
"""

from __future__ import annotations

import threading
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
    dots = level(heights, rows * DOTS_DOWN)
    return _render(np.nan_to_num(dots, nan=-1).astype(np.int32).tobytes(), rows)


def trace_in_panel(heights: Floats, rows: int) -> Cells:
    """As `trace_line`, for a page of small panels: plotext takes 0.15 s to import, and over a millisecond a line.

    Each column has its own dot, and half of those on the way to either neighbour. The right one has the odd dot.
    """
    dots = level(heights, rows * DOTS_DOWN)
    rise = dots[1:] - dots[:-1]
    onwards, back = dots.copy(), dots.copy()
    onwards[:-1] += np.trunc((rise - np.sign(rise)) / 2)
    back[1:] -= np.trunc(rise / 2)
    low, high = np.fmin(np.fmin(onwards, back), dots), np.fmax(np.fmax(onwards, back), dots)
    heights = np.arange(rows * DOTS_DOWN - 1.0, -1, -1)[:, None]
    lit = (low <= heights) & (heights <= high)
    cells: Cells = (lit.reshape(rows, DOTS_DOWN, -1, DOTS_ACROSS) * _BITS[:, None]).sum(axis=(1, 3), dtype=np.uint8)
    return cells


# Moving the cursor, or one run growing, leaves most lines as they were.
@lru_cache(maxsize=64)
def _render(packed: bytes, rows: int) -> Cells:
    dots = np.frombuffer(packed, np.int32)
    cells = np.zeros((rows, len(dots) // DOTS_ACROSS), np.uint8)
    before, after = np.append(-1, dots[:-1]), np.append(dots[1:], -1)
    # plotext's cost is by the point, and the middle of a straight stretch tells it nothing.
    corners = np.flatnonzero((dots >= 0) & ((before < 0) | (after < 0) | (dots - before != after - dots)))
    if len(corners):
        x, y = (corners + 0.5) / len(dots), (dots[corners] + 0.5) / (rows * DOTS_DOWN)
        text = _plot(x.tolist(), y.tolist(), np.flatnonzero(before[corners] < 0).tolist(), cells.shape[1], rows)
        codes = np.frombuffer(text.replace("\n", "").encode("utf-32-le"), "<u4").reshape(cells.shape)
        cells[:] = np.where(codes >= BRAILLE, codes - BRAILLE, 0)
    return cells


def _plot(x: list[float], y: list[float], breaks: list[int], columns: int, rows: int) -> str:
    with _LOCK:
        import plotext

        figure = plotext.figure
        figure.clear.data()
        plotext.terminal.limit(False, False)
        figure.plot_size(columns, rows)
        figure.axes(False)
        for axis in "xy":
            figure.ruler(axis).lim(0, 1).frequency(0).alignment(lim="edge")
        signal = figure.signal(x, y, marker="braille").lines(True)
        for index in breaks:
            signal.line(index, False)
        figure.draw(signal)
        return str(figure.build().string(colorless=True))
