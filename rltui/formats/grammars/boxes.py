"""Boxes that are drawn with lines, and have several names and values side by side in a row."""

from __future__ import annotations

from itertools import pairwise

from rltui.model.text import regex

_WALL = regex(r"[│┃]|  ")


def named_cells(row: str) -> list[tuple[str, str]]:
    """Each cell that may be a name, with the cell to its right. Walls or wide gaps part the cells."""
    cells = filter(None, map(str.strip, _WALL.split(row)))
    return [(name, text) for name, text in pairwise(cells) if name[0].isalpha() and name not in ("nan", "inf")]
