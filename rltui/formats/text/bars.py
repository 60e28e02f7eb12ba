"""tqdm's progress bars."""

from __future__ import annotations

from dataclasses import dataclass

from rltui.formats.text.lines import has_any
from rltui.model.text import regex

_BAR = regex(
    r"(?:(?<!\d)\d{1,3}%\|[^|]{0,400}\| *(\d{1,15})/(\d{1,15})|(?<!\d)(\d{1,15})it) "
    r"\[(\d{1,5}(?::\d\d){1,2})[^,\]]{0,20}, *[^,\]]{1,30}(?:, ((?:[^\[\]]|\[[^\[\]]{0,50}\]){0,2000}))?\]"
)
_ANY_BAR = regex(r"%\||it \[|% [━╸╺\[]")
_REDRAW = r"\n[^\n%]{0,200}%\|.*\]"
_REDRAWS = regex(rf"{_REDRAW}(?:{_REDRAW})*({_REDRAW})(?=\n)")


@dataclass(frozen=True)
class Bar:
    label: str
    count: int
    total: int | None
    seconds: float
    tail: str  # the `k=v` pairs inside its brackets
    after: str  # other output that was glued to it


def read_bar(line: str) -> Bar | None:
    found = _BAR.search(line) if "%|" in line or "it [" in line else None
    if not found:
        return None
    count, total, unbounded, clock, tail = found.groups()
    label = line[: found.start()].strip(" :")
    return Bar(
        label, int(count or unbounded), int(total) if total else None, seconds(clock), tail or "", line[found.end() :]
    )


def seconds(clock: str) -> float:
    """`MM:SS` or `H:MM:SS`."""
    return float(sum(int(part) * 60**place for place, part in enumerate(reversed(clock.split(":")))))


def last_redraws(text: str) -> str:
    """Whole lines, with only the last of the bars that follow each other. The first line always stays."""
    return _REDRAWS.sub(r"\1", text) if has_any(text, "%|") else text


def is_redraw(line: str) -> bool:
    """Whether the line is a bar of any library, with nothing glued to its end."""
    return line.rstrip().endswith("]") and bool(_ANY_BAR.search(line))
