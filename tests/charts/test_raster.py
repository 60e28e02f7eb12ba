import numpy as np
import pytest

from rltui.charts.raster import trace_crowd, trace_in_panel, trace_line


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


@pytest.mark.parametrize("roughness", [0.002, 0.01, 0.05])
def test_a_crowd_looks_like_its_lines_drawn_one_over_the_other(roughness):
    noise = np.random.default_rng(0)
    lines = noise.uniform(0.2, 0.8, (30, 1)) + noise.normal(0, roughness, (30, 200)).cumsum(axis=1)
    lines[noise.random(lines.shape) < 0.02] = np.nan
    expected = np.zeros((30, 20, 100), np.uint8)
    anywhere = np.zeros((20, 100), np.uint8)
    for own, heights in zip(expected, lines, strict=True):
        cells = trace_line(heights, 20)
        expected[:, cells > 0] = 0
        own[:] = cells
        anywhere |= cells
    found = np.array(trace_crowd(list(lines), 20))
    assert (found > 0).sum(axis=0).max() == 1
    assert not (found & ~anywhere).any()
    # A dot halfway between two columns may go to either.
    lost = np.unpackbits(expected & ~found).sum()
    assert lost < 0.03 * np.unpackbits(expected).sum()
