import numpy as np
import pytest

from rltui.charts.raster import trace_in_panel, trace_line


def dots(cells):
    found = np.zeros((4 * len(cells), 2 * cells.shape[1]), bool)
    for x, bits in enumerate(((0, 1, 2, 6), (3, 4, 5, 7))):
        for y, bit in enumerate(bits):
            found[y::4, x::2] = cells >> bit & 1
    return found


@pytest.mark.parametrize("rows", [1, 7, 30])
def test_a_panels_line_is_plotexts_but_for_dots_halfway_between_two_columns(rows):
    noise = np.random.default_rng(rows)
    heights = np.where(noise.random(200) < 0.1, np.nan, noise.uniform(-0.1, 1.1, 200))
    quick, usual = (dots(trace(heights, rows)) for trace in (trace_in_panel, trace_line))
    assert (quick.any(axis=0) == ~np.isnan(heights)).all()
    assert (quick != usual).sum(axis=0).max() <= 2
    for one, other in ((quick, usual), (usual, quick)):
        assert not (one & ~(other | np.roll(other, 1, axis=1) | np.roll(other, -1, axis=1))).any()
