"""The page's charts as data for its script: the screen's lines, thinned to fit a number of bytes."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from rltui.analysis.compare.names import labels
from rltui.analysis.compare.ranking import Ranking
from rltui.analysis.metrics import panels
from rltui.analysis.report import Report
from rltui.analysis.wording import count
from rltui.charts.layers import lay_out, place_all
from rltui.charts.lines import Line, run_line
from rltui.charts.subplots import Subplot
from rltui.charts.view import View
from rltui.model import Run, printable

VIEW = View(trend=True)
MOST_COLUMNS, FEWEST_COLUMNS = 1000, 32  # of a line; with fewer, its shape is lost
_COLUMN_BYTES = 22  # four 32-bit numbers in base64
_LINE_BYTES = 80  # about what a line takes beside its columns
_FLOAT32 = np.finfo(np.float32)

Chart = dict[str, Any]


def run_charts(reports: Mapping[Run, Report], found: Sequence[Ranking], room: int) -> dict[str, Any]:
    """The headlines, and then the other metrics as far as they fit. A line names its run by its place in `reports`."""
    names = list(map(printable, labels(list(reports))))
    room -= size(names)
    places = {run: place for place, run in enumerate(reports)}
    headlines = [
        (one.rivals.title, one.rivals.metric, list(one.rivals.runs)) for one in found if one.rivals.metric is not None
    ]
    having: dict[tuple[str, str], list[Run]] = {}
    for run in reports:
        for name in (name for panel in panels(run) for name in panel.members if name != run.primary):
            having.setdefault((name, run.metrics[name].unit), []).append(run)
    others = [(name, name, runs) for (name, _), runs in having.items()]
    charts, left_out = [], []
    # The headlines may take half of the room at full detail, since they are what most readers came for.
    for wanted, share in ((headlines, 0.5 if others else 1.0), (others, 1.0)):
        columns = _columns(room * share, sum(len(runs) for _, _, runs in wanted))
        for title, metric, runs in wanted:
            least = sum(min(len(run.metrics[metric]), columns) * _COLUMN_BYTES + _LINE_BYTES for run in runs)
            if least > room:
                left_out.append(printable(title))
                continue
            lines = [run_line(run, metric, reports[run].findings) for run in runs]
            thinned = [_thin(line, VIEW, columns) | {"run": places[run]} for line, run in zip(lines, runs, strict=True)]
            charts.append({"title": printable(title), "x": printable(lines[0].series.unit), "lines": thinned})
            room -= size(charts[-1])
    return {"charts": charts, "labels": names, "left_out": left_out}


def group_charts(subplots: Sequence[Subplot], room: int) -> Iterator[Chart]:
    """Charts whose lines are fixed, as those of a ranking or a study are."""
    columns = _columns(room, sum(len(one.lines) for one in subplots))
    for one in subplots:
        bands = {line.band.name: None for line in one.lines if line.band and not line.envelope}
        units = " / ".join(sorted({line.series.unit for line in one.lines}))
        yield {
            "title": printable(f"{one.title}: {one.y}" if one.y else one.title),
            "x": printable(units if one.view.x == "step" else one.view.x),
            "notes": [*(f"Shaded: {name}." for name in bands), *map(printable, one.notes)],
            "lines": [
                _thin(line, one.view, columns) | {"label": printable(line.label), "colour": line.colour}
                for line in one.lines
            ],
        }


def size(data: object) -> int:
    return len(json.dumps(data))


def _columns(room: float, lines: int) -> int:
    return int(np.clip((room / max(lines, 1) - _LINE_BYTES) / _COLUMN_BYTES, FEWEST_COLUMNS, MOST_COLUMNS))


@np.errstate(all="ignore")
def _thin(line: Line, view: View, columns: int) -> dict[str, Any]:
    """For each column its x, the line's height, and the lowest and highest value in it, so that no spike is lost.

    The line of several seeds has their interval in place of the last two. A column of NaN parts two stretches.
    """
    stretches = [np.empty((4, 0))]
    marks: dict[str, float] = {}  # the first of each kind
    for placed in place_all([line], view)[0]:
        (layer,) = lay_out([placed], view, placed.trace.extent, columns)
        for piece in layer.pieces:
            cut, raw = piece.cut, piece.raw
            x = placed.trace.x[cut.starts] / 2 + placed.trace.x[cut.stops - 1] / 2
            shade = raw.low, raw.high
            if layer.band is not None and not line.envelope:
                shade = tuple(layer.band[:, cut.position.astype(int).clip(0, columns - 1)])
            ends = [*np.flatnonzero(~cut.joined) + 1, len(x)]
            stretches.append(np.insert(np.array([x, piece.smoothed, *shade]), ends, np.nan, axis=1))
        if not (finite := np.isfinite(placed.raw.value)).all():
            marks["NaN or infinity"] = float(placed.trace.x[finite.argmin()])
        for at, mark in placed.marks():
            if mark.warning or mark.label in ("restart", "fewer seeds"):
                marks.setdefault(mark.label, at)
    table = np.concatenate(stretches, axis=1)
    sizes = np.abs(table[np.isfinite(table) & (table != 0)])
    width = 8 if ((sizes > _FLOAT32.max) | (sizes < _FLOAT32.tiny)).any() else 4
    return {
        "points": base64.b64encode(table.astype(f"<f{width}").tobytes()).decode(),
        "width": width,
        "marks": [(at, f"{label} at {count(at)}") for label, at in marks.items() if np.isfinite(at)],
    }
