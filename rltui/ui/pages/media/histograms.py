"""A histogram: the distribution at one step, above a heat map of all steps."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np

from rltui.analysis.media import TAIL, extent, quantile, rebinned
from rltui.analysis.wording import count, number
from rltui.model import Floats, Histogram, MediaError, MediaItem, MediaStream
from rltui.present.media import step_words
from rltui.ui.pages.media.view import ItemView, Pane, Steps, pane_width, side_by_side
from rltui.ui.rows import Row, fill, fit, join, rule, spread

_AXIS = 9  # cells for the labels on the left
_BARS, _ASCII_BARS = " ▁▂▃▄▅▆▇█", " ...::::#"
_SHADES, _ASCII_SHADES = " ░▒▓█", " .:*#"
_SHADE_FROM = (0.02, 0.25, 0.5, 0.75)  # of the column's fullest cell
_HEAT_FROM = 11  # rows; on a shorter screen only the distribution shows
_KEPT = 1024  # histograms: more than two heat maps have columns
_Columns = list[Histogram | None]


class HistogramView(ItemView):
    def __init__(self, page: Steps) -> None:
        super().__init__(page)
        self._load = lru_cache(_KEPT)(MediaItem.load)

    def draw(self, panes: Sequence[Pane], top: int, width: int, height: int) -> list[Row]:
        inner = pane_width(width, len(panes))
        plot = max(inner - _AXIS - 2, 2)
        upper = height if height < _HEAT_FROM else height * 9 // 20
        maps = [self._columns(side, pane, plot) if upper < height else None for side, pane in enumerate(panes)]
        at_step = [pane.content for pane in panes if pane.content]
        over_time = [one for found in maps for one in found or () if one]
        # Two runs share their scales, or they could not be compared by eye.
        now = extent(at_step) if at_step else (0.0, 1.0)
        key = tuple(map(id, over_time))
        ever = self.context.frame_cache.get("heat scale", key, lambda: extent(over_time, TAIL) if over_time else now)
        blocks = []
        for side, (pane, columns) in enumerate(zip(panes, maps, strict=True)):
            rows = self._distribution(pane.content, now, plot, upper) if pane.content else pane.absence(inner)
            heat = self._heat(side, pane, columns, ever, plot, height - upper) if upper < height else []
            blocks.append([*fill(rows, upper), *heat])
        return side_by_side(blocks, width, height)

    def _distribution(self, histogram: Histogram, scale: tuple[float, float], width: int, height: int) -> list[Row]:
        shares, tall = rebinned(histogram, *scale, width), max(height - 2, 1)
        eighths = np.ceil(shares / (shares.max() or 1) * tall * 8 - 1e-6).astype(int)
        signs = np.array(list(_ASCII_BARS if self.context.ascii else _BARS))
        rows: list[Row] = [
            [*_label(""), ("".join(signs[np.clip(eighths - 8 * line, 0, 8)]), "accent")]
            for line in reversed(range(tall))
        ]
        low, middle, high = (number(value) for value in (scale[0], scale[0] / 2 + scale[1] / 2, scale[1]))
        facts = [f"{count(histogram.counts.sum())} values"]
        if histogram.counts.any():
            median, lower, upper = (number(quantile(histogram, share)) for share in (0.5, 0.05, 0.95))
            facts += [f"median about {median}", f"90% from {lower} to {upper}"]
        stated = [(" ", ""), *join(([(fact, "muted")] for fact in facts), width=width + _AXIS)]
        return [stated, *rows, _ticks(low, middle, high, width)]

    def _columns(self, side: int, pane: Pane, width: int) -> _Columns | None:
        """A histogram for each column, at even distances in steps. Only those that are drawn are read."""
        stream, background = pane.stream, self.page.background
        key = (pane.run.key, pane.name, width), len(stream), stream[-1]

        def load() -> _Columns:
            found: _Columns = []
            for index, same in groupby(_sampled(stream, width).tolist()):
                if not background.wanted(("heat", side), key):
                    raise MediaError("interrupted")
                try:
                    content = self._load(stream[index])
                except MediaError:
                    content = None
                found += [content if isinstance(content, Histogram) else None for _ in same]
            return found

        done = background.get(("heat", side), key, load)
        if done and done.fault == "interrupted" and done.key == key:
            background.drop(("heat", side))
        return done.value if done and isinstance(done.key, tuple) and done.key[0] == key[0] else None

    def _heat(
        self, side: int, pane: Pane, columns: _Columns | None, scale: tuple[float, float], width: int, height: int
    ) -> list[Row]:
        stream, tall = pane.stream, height - 2
        sampled = _sampled(stream, width)
        drawn = len(set(sampled.tolist()))
        note = f"{drawn} of {len(stream):,} drawn" if drawn < len(stream) else ""
        title = rule(width + _AXIS + 2, [(f"all {stream.unit or 'steps'}", "bold")], [(note, "muted")] if note else [])
        if columns is None:
            return [title, [(" Loading…", "muted")]]
        shades = _ASCII_SHADES if self.context.ascii else _SHADES

        def paint() -> list[str]:
            cells = {id(one): _shaded(one, scale, tall, shades) for one in {id(one): one for one in columns}.values()}
            return ["".join(line) for line in zip(*(cells[id(one)] for one in columns), strict=True)][::-1]

        lines = self.context.frame_cache.get(
            ("heat", side), (tall, width, scale, pane.name, pane.run.key, columns), paint
        )
        mine = (sampled == sampled[np.abs(sampled - pane.index).argmin()]).tolist()
        labels = {tall // 2: scale[0] / 2 + scale[1] / 2} if tall % 2 else {}
        labels |= {0: scale[1], tall - 1: scale[0]}
        rows = [title]
        for y, line in enumerate(lines):
            runs = groupby(zip(line, mine, strict=False), key=lambda cell: cell[1])
            spans = [("".join(sign for sign, _ in run), "warning cursor" if own else "accent") for own, run in runs]
            rows.append([*_label(number(labels[y]) if y in labels else ""), *spans])
        first, last = (step_words(step, stream.unit) for step in stream.steps[[0, -1]].tolist())
        return [*rows, _ticks(first, "", last, width)]


def _sampled(stream: MediaStream, width: int) -> np.ndarray[tuple[int, ...], np.dtype[np.intp]]:
    """For each column the index of the nearest item."""
    steps: Floats = stream.steps
    if not steps[0] < steps[-1]:
        return np.arange(width) * len(steps) // width
    return ((steps[1:] + steps[:-1]) / 2).searchsorted(np.linspace(steps[0], steps[-1], width), side="right")


def _shaded(histogram: Histogram | None, scale: tuple[float, float], cells: int, shades: str) -> str:
    """From the bottom up. A step that cannot be read is a column of `?`."""
    if histogram is None:
        return "?" * cells
    shares = rebinned(histogram, *scale, cells)
    return "".join(shades[level] for level in np.searchsorted(_SHADE_FROM, shares / (shares.max() or 1)).tolist())


def _label(text: str) -> Row:
    return [*fit([(text, "muted")], _AXIS - 1, right=True), (" │", "border")]


def _ticks(low: str, middle: str, high: str, width: int) -> Row:
    left = low.ljust((width - len(middle)) // 2) + middle if width > 3 * (len(middle) + 4) else low
    return [(" " * (_AXIS + 1), ""), *spread([(left, "muted")], [(high, "muted")], width)]
