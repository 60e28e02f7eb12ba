"""Metrics as a grid of small panels: how many fit, and what one looks like."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

from rltui.analysis.metrics import summary, trend
from rltui.analysis.wording import count, number
from rltui.charts.sparkline import sparkline
from rltui.model import Series
from rltui.ui.rows import Row, Span, box, shorten, width_of

# For each density: the least width, the least height, and the most rows of panels on a tall screen.
DENSITIES = ((26, 3, 12), (36, 4, 6), (39, 7, 3), (76, 10, 2))
CHART_HEIGHT = 7  # a small chart needs four rows for its line, one for its ticks, and its frame
_ARROWS = {1: "↑", 0: "→", -1: "↓"}


@dataclass(frozen=True)
class Grid:
    widths: tuple[int, ...]  # of each column
    heights: tuple[int, ...]  # of each row in view


def grid(width: int, height: int, panels: int, density: int, *, charts: bool = False) -> Grid:
    """As many panels as the density lets fit, stretched to fill the space."""
    least_width, least_height, most_rows = DENSITIES[max(0, min(density, len(DENSITIES) - 1))]
    if charts:
        least_height, most_rows = max(least_height, CHART_HEIGHT), min(most_rows, 4 + 2 * (density < 1))
    rows = max(1, min(height // least_height, most_rows))
    columns = max(1, min(width // least_width, max(math.ceil(panels / rows), min(panels, 2))))
    rows = max(1, min(rows, math.ceil(panels / columns)))
    return Grid(_shares(width, columns), _shares(min(height, rows * 4 * least_height), rows))


def _shares(whole: int, parts: int) -> tuple[int, ...]:
    return tuple(whole // parts + (index < whole % parts) for index in range(parts))


@lru_cache(maxsize=128)
def _figures(series: Series) -> tuple[Row, str]:
    figures = summary(series)
    last = (number(figures.last), "bold" if math.isfinite(figures.last) else "bad bold")
    arrow = [(f" {_ARROWS[trend(series)]}", "")] if figures.count > 1 and math.isfinite(figures.last) else []
    if figures.count == 1:
        reach = f"one point, at {count(figures.last_step)}"
    elif figures.min == figures.max:
        reach = f"always {number(figures.min)}"
    else:
        reach = f"{number(figures.min)} … {number(figures.max)}" if figures.min < figures.max else "no finite value"
    return [last, *arrow], reach


def framed(
    body: list[Row], title: str, series: Series | None, width: int, signs: Row, note: str = "", *, chosen: bool = False
) -> list[Row]:
    """A panel: its name and last value above, its range below. A long name sends the value below as well."""
    value, reach = _figures(series) if series else ([], "")
    room = width - 4 - width_of(signs)
    above = len(title) + width_of(value) + 3 <= room
    name: Span = (shorten(title, room), "bold accent" if chosen else "")
    noted = [(note, "muted")] if note and len(reach) + len(note) + 7 <= width else []
    lower = ([(reach, "muted")] if reach else [], noted if above else value)
    return box(body, width, ([*signs, name], value if above else []), lower, chosen=chosen)


def spark_body(series: Series, width: int, height: int, role: str, *, ascii: bool) -> list[Row]:
    return [[(" ", ""), (line, role)] for line in sparkline(series, width - 4, max(height - 2, 1), ascii=ascii)]
