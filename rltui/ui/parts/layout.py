"""How many panels fit in a space, and how large they are."""

from __future__ import annotations

import math
from typing import NamedTuple

# For each density: a panel's usual width and height, and the columns and rows that a small screen squeezes in anyway.
DENSITIES = ((26, 3, 1, 1), (38, 8, 3, 2), (52, 11, 2, 1), (76, 16, 1, 1))
NARROWEST, LOWEST = 26, 3
CHART_HEIGHT = 6  # a line needs four rows inside its frame; a lower panel has a sparkline
_SHAPE = 4  # columns to a row in a panel that looks right: cells are twice as high as wide


class Grid(NamedTuple):
    """All panels have one size, so that equal series look equal. Spare columns become gaps between them."""

    width: int  # of a panel
    height: int
    slots: tuple[int, ...]  # the width of each column, with its gap
    rows: int  # in view

    def beside_scrollbar(self) -> Grid:
        """The same columns, leaving at least the last cell free."""
        width = (sum(self.slots) - 1) // len(self.slots)
        return Grid(width, self.height, (width,) * len(self.slots), self.rows)


def grid(width: int, height: int, panels: int, density: int, *, charts: bool = False) -> Grid:
    """As many panels as the density lets fit, stretched to fill the space. With `charts`, none is too low."""
    wide, high, least_columns, least_rows = DENSITIES[max(0, min(density, len(DENSITIES) - 1))]
    lowest = CHART_HEIGHT if charts else LOWEST
    columns = max(width // wide, min(least_columns, width // NARROWEST), 1)
    rows = max(height // max(high, lowest), min(least_rows, height // lowest), 1)
    if panels <= columns * rows:
        fitting = [(across, math.ceil(panels / across)) for across in range(math.ceil(panels / rows), columns + 1)]
        columns, rows = max(fitting, key=lambda shape: min(width / shape[0] / _SHAPE, height / shape[1]))
    slots = tuple(width // columns + (index < width % columns) for index in range(columns))
    return Grid(slots[-1], min(height // rows, 3 * high), slots, rows)
