"""The rows of a frame that show a clock, so that a second in which nothing else happens redraws only those."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from rltui.ui.text.rows import Row, fit


class _Block(NamedTuple):
    y: int
    width: int
    rows: list[Row]
    again: Callable[[], list[Row]]


class Clocks:
    """A page names all its rows that count seconds, or none. One that names none is drawn whole every second."""

    def __init__(self) -> None:
        self._blocks: list[_Block] = []

    def begin_frame(self) -> None:
        self._blocks = []

    def follow(self, y: int, width: int, rows: list[Row], again: Callable[[], list[Row]]) -> list[Row]:
        """The rows, made to fit the screen's left `width` cells from line `y` down. `again` draws them anew."""
        self._blocks.append(_Block(y, width, [fit(row, width) for row in rows], again))
        return list(self._blocks[-1].rows)

    def moved(self, frame: list[Row]) -> list[Row] | None:
        """The last frame as it would be now. None where that takes a whole new one."""
        screen = list(frame)
        for y, width, old, again in self._blocks:
            if len(new := again()) != len(old) or y + len(old) > len(screen):
                return None
            for line, (before, now) in enumerate(zip(old, new, strict=True), y):
                if screen[line][: len(before)] != before:  # something lies over it
                    return None
                screen[line] = [*fit(now, width), *screen[line][len(before) :]]
        return screen if self._blocks else None
