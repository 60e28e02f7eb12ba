"""A chart can be drawn at any size, however small."""

from itertools import product

import numpy as np
import pytest
from rich.cells import cell_len

from rltui.charts.chart import draw
from rltui.charts.lines import Line
from rltui.charts.view import View
from tests.charts.making import rough, series

RAMP = Line("ramp", series(10 + 0.3 * np.arange(51)))
STEEP = Line("steep", series(10.0 ** np.arange(1, 9)), 1)


@pytest.mark.parametrize("lines", [[RAMP], [STEEP], [RAMP, STEEP, Line("rough", rough(1, 300), 2)]])
@pytest.mark.parametrize("view", [View(), View(log=True), View(compact=True), View(cursor=3, ascii=True)])
def test_every_tiny_size(lines, view):
    for width, height in product((1, 2, 7, 13, 14, 15, 40), range(1, 7)):
        rows = draw(lines, view, width, height, ["a note"]).text.split("\n")
        assert [cell_len(row) for row in rows] == [width] * height
