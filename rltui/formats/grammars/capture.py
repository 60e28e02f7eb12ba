"""Console output that was captured piece by piece into the records of a binary file."""

from __future__ import annotations

from collections.abc import Iterable

from rltui.formats.grammars.endings import Endings
from rltui.formats.grammars.text import uncolour
from rltui.model import End, Recording

LINE_CHARACTERS = 2_000  # more than fits on a screen


class Capture:
    """Puts the pieces of each stream together into lines, of which a progress bar leaves its last state."""

    def __init__(self) -> None:
        self._unfinished: dict[bool, str] = {}

    def lines(self, stderr: bool, piece: str) -> list[str]:
        *whole, rest = (self._unfinished.get(stderr, "") + piece).split("\n")
        self._unfinished[stderr] = _last_state(rest) + ("\r" if rest.endswith("\r") else "")
        return [uncolour(_last_state(line)) for line in whole]


def _last_state(line: str) -> str:
    return line.rstrip("\r").rpartition("\r")[2][:LINE_CHARACTERS]


def failure_in(lines: Iterable[str]) -> End | None:
    scratch = Recording()
    endings = Endings(scratch)
    for line in lines:
        endings.line(line)
    return scratch.end
