"""A whole figure: its size, the grids of charts, one legend and a caption."""

from __future__ import annotations

import io
import math
import textwrap
import threading
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure, SubFigure

from rltui.analysis.shortening import short_names
from rltui.charts.subplots import Estimates, Subplot
from rltui.figures.axes import COLUMN, FONT, PAGE, SETTINGS, SMALL, Remarks, draw_estimates, draw_subplot, letters
from rltui.model import printable

DPI = 300
MOST_CHARTS = 120  # each takes about a tenth of a second; the Atari suite has 57
_ROW, _LOW_ROW, _SINGLE = 1.55, 1.0, 2.2  # inches: the height of a chart among a few, among many, and alone
_FEW = 4  # charts in a row
_POINTS = 72  # in an inch
_one_at_a_time = threading.Lock()  # matplotlib's settings are global


def render(
    sections: Sequence[Sequence[Subplot | Estimates]],
    notes: Sequence[str],
    format: str,
    size: tuple[float, float] | None,
    caption: bool,
) -> tuple[bytes, list[str]]:
    if (count := sum(map(len, sections))) > MOST_CHARTS:
        raise ValueError(f"{count} charts are more than the limit of {MOST_CHARTS} in a figure; choose fewer")
    file = io.BytesIO()
    with (
        _one_at_a_time,
        matplotlib.style.context(["default", SETTINGS]),
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always")
        figure, remarks = compose(sections, notes, size, caption)
        figure.savefig(file, format=format, dpi=DPI)
    said = " ".join(str(one.message) for one in caught)
    if "collapsed to zero" in said:
        raise ValueError("the figure is too small for its charts and labels")
    lacking = ["The font lacks some characters of the names."] if ") missing from " in said else []
    return file.getvalue(), [*remarks.notes, *lacking]


def compose(
    sections: Sequence[Sequence[Subplot | Estimates]],
    notes: Sequence[str],
    size: tuple[float, float] | None,
    caption: bool,
) -> tuple[Figure, Remarks]:
    alone = sum(map(len, sections)) == 1
    width = size[0] if size else COLUMN if alone else PAGE
    columns = [_columns(len(section), width) for section in sections]
    heights = [
        math.ceil(len(section) / across) * (_SINGLE if alone else _LOW_ROW if across > _FEW else _ROW) + 0.2
        for section, across in zip(sections, columns, strict=True)
    ]
    figure, remarks = Figure(layout="constrained"), Remarks()
    places = figure.subfigures(len(sections), 1, height_ratios=heights, squeeze=False)
    for place, section, across in zip(places[:, 0], sections, columns, strict=True):
        _grid(place, section, across, width / across, remarks)
    lines = _legend(figure, remarks, width) * FONT * 1.6
    if caption and (said := " ".join(map(printable, [*remarks.sentences(), *remarks.notes, *notes]))):
        wrapped = textwrap.wrap(said, letters(width, SMALL))
        figure.supxlabel("\n".join(wrapped), x=0.01, ha="left", fontsize=SMALL, color="0.35")
        lines += len(wrapped) * SMALL * 1.25
    figure.set_size_inches(width, size[1] if size else sum(heights) + lines / _POINTS)
    return figure, remarks


def _columns(count: int, width: float) -> int:
    """As few rows as leave each chart readable, and those rows evenly filled."""
    most = max(int(width / (1.6 if count <= 20 else 1.1)), 1)
    return math.ceil(count / math.ceil(count / most))


def _grid(
    place: SubFigure, section: Sequence[Subplot | Estimates], across: int, inches: float, remarks: Remarks
) -> None:
    """A label that all charts share is written once in each row or column."""
    cells = place.add_gridspec(math.ceil(len(section) / across), across)
    size = FONT if across <= _FEW else SMALL
    titles = short_names(tuple(one.title for one in section), letters(inches * 0.9, size))
    drawn: list[Any] = []
    for at, one in enumerate(section):
        axes = place.add_subplot(cells[divmod(at, across)])
        if isinstance(one, Estimates):
            draw_estimates(axes, one, inches, remarks)
        else:
            draw_subplot(axes, one, inches, remarks)
        # A narrow chart's title needs the room above its y labels too.
        axes.set_title(titles[one.title], fontsize=size, loc="center" if across <= _FEW else "right")
        drawn.append(axes)
    if len({axes.get_xlabel() for axes in drawn}) == 1:
        for axes in drawn[:-across]:
            axes.set_xlabel("")
    if len(labels := {axes.get_ylabel() for axes in drawn}) == 1 and len(drawn) > 1 and (label := labels.pop()):
        place.supylabel(label, fontsize=FONT)
        for axes in drawn:
            axes.set_ylabel("")


def _legend(figure: Figure, remarks: Remarks, width: float) -> int:
    """Above the charts. Returns its number of rows."""
    entries = dict(sorted(remarks.lines.items(), key=lambda entry: entry[0][0])) if remarks.named else {}
    short = short_names(tuple(label for _, label in entries), letters(width - 0.6, FONT))
    labels = [*(short[label] for _, label in entries), *map(printable, remarks.marks)]
    if not labels:
        return 0
    fit = max(letters(width, FONT) // (max(map(len, labels)) + 6), 1)
    rows = math.ceil(len(labels) / fit)
    handles = [*entries.values(), *remarks.marks.values()]
    legend = figure.legend(
        handles, ["-"] * len(labels), loc="outside upper center", ncols=math.ceil(len(labels) / rows)
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)  # given at once, a name that starts with "_" is left out by matplotlib before 3.10
    return rows
