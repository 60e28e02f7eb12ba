"""The words around a chart: its legend or the cursor's read-out, its notes, and the names beside its lines' ends."""

from __future__ import annotations

import math
import string
import time
from collections.abc import Mapping, Sequence

from rich.cells import cell_len, set_cell_size

from rltui.analysis.shortening import short_names
from rltui.analysis.wording import count, duration, number
from rltui.charts.canvas import DrawnRow, Entry, Reading, Stroke, in_ascii
from rltui.charts.ticks import LAST_DATE
from rltui.model import DATED, printable

# Without the letters that ASCII charts use as marks.
SYMBOLS = string.ascii_uppercase + "123456789" + "abcdefghijkmnpqrstuwyz"
_BETWEEN = 3
# A label is not cut shorter than this to make room for more of them.
_SHORTEST = 10

MOST_NAMED = 12  # more names than this are a list, and no longer point at their lines
_LEAST_PLOT = 48  # columns that the names leave to the plot
_BEFORE = 3  # cells before a name: its line's letter between two spaces


def fitted(spans: Sequence[Stroke], width: int) -> DrawnRow:
    """Cut or padded to exactly `width` cells."""
    row = []
    for span in spans:
        size = min(cell_len(span.text), width)
        if size:
            row.append(span._replace(text=set_cell_size(span.text, size)))
            width -= size
    return (*row, Stroke(" " * width, "text")) if width else tuple(row)


def legend_rows(entries: Sequence[Entry], width: int, most: int, ascii: bool) -> list[DrawnRow]:
    return _table(entries, [""] * len(entries), width, most, ascii)


def colour_key(setting: str, values: Sequence[str], width: int, ascii: bool) -> DrawnRow:
    """Which value of a setting each colour stands for, the first colour first."""
    spans = [Stroke(f"{printable(setting)}:", "label")]
    for colour, value in enumerate(values):
        spans += [Stroke("  -" if ascii else "  ━", "line", colour), Stroke(f" {value}", "text")]
    return fitted(spans, width)


def readout_rows(readings: Sequence[Reading], width: int, most: int, ascii: bool) -> list[DrawnRow]:
    """Value, step and time for each line; then, as far as there is room for all lines, the raw value and the band."""
    smoothed = any(one.smoothed != one.value and math.isfinite(one.value) for one in readings)
    fields = [
        [number(one.smoothed) for one in readings],
        [f"raw {number(one.value)}" if smoothed else "" for one in readings],
        [f"({number(one.band[0])} to {number(one.band[1])})" if one.band else "" for one in readings],
        [f"at {count(one.step)}" for one in readings],
        [_time(one.time, brief=False) for one in readings],
    ]
    if len(readings) <= most:
        fields[3] = [
            f"at {one.step:,.0f}" if one.step % 1 == 0 and abs(one.step) < 1e15 else f"at {one.step:g}"
            for one in readings
        ]
    tails = _aligned(fields)
    if -(-len(readings) // max(most, 1)) * (len(tails[0]) + _SHORTEST + _BETWEEN + 2) - _BETWEEN > width:
        tails = _aligned(
            [fields[0], [count(one.step) for one in readings], [_time(one.time, brief=True) for one in readings]]
        )
    return _table([one.entry for one in readings], tails, width, most, ascii)


def _aligned(fields: list[list[str]]) -> list[str]:
    padded = [[text.rjust(size + 2) for text in field] for field in fields if (size := max(map(len, field)))]
    return ["".join(texts) for texts in zip(*padded, strict=True)]


def _time(seconds: float, brief: bool) -> str:
    if DATED <= seconds < LAST_DATE:
        return time.strftime("%H:%M" if brief else "%d %b %H:%M:%S", time.localtime(seconds))
    return duration(seconds) if math.isfinite(seconds) else ""


def _table(entries: Sequence[Entry], tails: list[str], width: int, most: int, ascii: bool) -> list[DrawnRow]:
    """In as many columns as fit, reading downwards. Labels are shortened before any entry is left out."""
    if most < 1 or not entries:
        return []
    fixed = 2 + len(tails[0]) + _BETWEEN
    longest = max(cell_len(entry.label) for entry in entries)
    fit, squeezed = (max((width + _BETWEEN) // (fixed + size), 1) for size in (longest, min(longest, _SHORTEST)))
    # A read-out is a ranking, and reads best as one list.
    columns = min(max(1 if tails[0] else fit, -(-len(entries) // most)), squeezed)
    size = min(longest, max((width + _BETWEEN) // columns - fixed, 1))
    short = short_names(tuple(entry.label for entry in entries), size, ascii)
    labels = [short[entry.label] for entry in entries]
    cells = [
        [
            Stroke(in_ascii(entry.symbol) if ascii else entry.symbol, entry.ink, entry.colour),
            Stroke(f" {set_cell_size(label, size)}{tail}{' ' * _BETWEEN}", "text"),
        ]
        for entry, label, tail in zip(entries, labels, tails, strict=True)
    ]
    if len(cells) > max(columns * most, 1):
        room = max(columns * most - 1, 0)
        cells[room:] = [[Stroke(f"and {len(cells) - room} more", "label")]]
    rows = -(-len(cells) // columns)
    return [fitted([span for cell in cells[row::rows] for span in cell], width) for row in range(rows)]


def margin_for_names(entries: Sequence[Entry], width: int, rows: int) -> int:
    """The columns that the names need, or 0 if they do not fit whole and a legend has to do."""
    needed = _BEFORE + max(cell_len(entry.label) for entry in entries)
    fits = needed <= min(width // 3, width - _LEAST_PLOT) and len(entries) <= min(rows * 2 // 3, MOST_NAMED)
    return needed if fits else 0


def names_at_ends(heights: Mapping[Entry, float], rows: int, front: str | None) -> dict[int, DrawnRow]:
    """By row. `heights` are in rows from the top; names that would share a row move apart, keeping their order."""
    entries = sorted(heights, key=heights.__getitem__)
    stacks: list[list[float]] = []  # of names in adjacent rows: the heights that they want

    def top(stack: list[float]) -> int:
        return min(max(int(sum(stack) / len(stack) - (len(stack) - 1) / 2), 0), rows - len(stack))

    for entry in entries:
        stacks.append([heights[entry]])
        while len(stacks) > 1 and top(stacks[-2]) + len(stacks[-2]) > top(stacks[-1]):
            stacks[-2:] = [stacks[-2] + stacks[-1]]
    places = [top(stack) + index for stack in stacks for index in range(len(stack))]
    dimmed = {one for one in entries if one.symbol != front} if any(one.symbol == front for one in entries) else ()
    return {
        row: (Stroke(f" {one.symbol} {one.label}", "envelope" if one in dimmed else "line", one.colour),)
        for row, one in zip(places, entries, strict=True)
    }
