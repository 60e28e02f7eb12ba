"""tqdm's progress bars, and those that show `key=value` pairs as the lines that a script would have printed instead."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from rltui.formats.text.lines import has_any
from rltui.model.text import regex

_BAR = regex(
    r"(?:(?<!\d)\d{1,3}%\|[^|]{0,400}\| *(\d{1,15})/(\d{1,15})|(?<!\d)(\d{1,15})it) "
    r"\[(\d{1,5}(?::\d\d){1,2})[^,\]]{0,20}, *[^,\]]{1,30}(?:, ((?:[^\[\]]|\[[^\[\]]{0,50}\]){0,2000}))?\]"
)
_ANY_BAR = regex(r"%\||it \[|% [━╸╺\[]")
_REDRAW = r"\n[^\n%]{0,200}%\|.*\]"
_REDRAWS = regex(rf"{_REDRAW}(?:{_REDRAW})*({_REDRAW})(?=\n)")

_STUDIED_REDRAWS = 30  # in a row; after these, every tenth
_NUMBER_SET = regex(r"=[-+]?\d")
# Each line is the commonest kind of bar, taken apart in the same pass; or any other line, whole.
_LINE = regex(
    r"(?:([^\n%]{0,200})(?<=\d)%\|[^|\n]{0,400}\| *((?:0|[1-9]\d{0,14})/[1-9]\d{0,14}) "
    r"\[\d{1,5}:\d\d[^,\]\n]{0,20}, [^,\]\n]{1,30}, ([\w/ ]{1,80}=[-+]?\d[^\[\]\n]{0,1900})\] *|(.*))\n"
)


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


def unbarred(line: str) -> tuple[str | None, str]:
    """A bar as the pairs that it shows, with what tells its redraws from the next bar; and the rest of the line."""
    if not (bar := read_bar(line)):
        return None, line
    head = _numbered(bar.label) or f"iteration={bar.count}" + (f"/{bar.total}" if bar.total else "")
    return f"{head}\t{bar.tail}" if _NUMBER_SET.search(bar.tail) else None, bar.after


def _numbered(label: str) -> str:
    """The label of a bar that is one of many, such as `Epoch 3`. Any other bar counts the whole training."""
    return label if any(map(str.isdigit, label)) else ""


@lru_cache(maxsize=512)
def _numbered_before(percentage: str) -> str:
    return _numbered(percentage.rstrip("0123456789").strip(" :"))


def first_lines(lines: Iterable[str]) -> Iterator[str]:
    """What shows the nature of a log: its lines and bars, but of a bar that is redrawn on and on only some."""
    redraws = 0
    for line in lines:
        redraws = redraws + 1 if "%|" in line and line.endswith("]") else 0
        if redraws <= _STUDIED_REDRAWS or redraws % 10 == 0:
            yield from filter(None, unbarred(line))


class Redraws:
    """Of the redraws of one count, or of one epoch's bar, only the last is kept."""

    def __init__(self) -> None:
        self.waiting = ""  # the last redraw, which the next may replace
        self._head = ""

    def lines(self, text: str) -> str:
        """Whole lines, with pairs in the place of bars."""
        if not self.waiting and not has_any(text, "%|", "it ["):
            return text
        kept, waiting, last = [], self.waiting, self._head
        parts = iter(_LINE.split(text))  # unlike `findall`, it leaves the garbage collector no tuples to look through
        for _, front, count, tail, rest in zip(*[parts] * 5, strict=False):
            bar: str | None
            if count:
                head = _numbered_before(front) or "iteration=" + count
                bar = f"{head}\t{tail}"
            else:
                bar, rest = unbarred(rest)
                head = bar.partition("\t")[0] if bar else ""
            if bar:
                if waiting and head != last:
                    kept.append(waiting)
                waiting, last = bar, head
            if rest and not rest.isspace():
                kept += (waiting, rest) if waiting else (rest,)
                waiting = ""
        self.waiting, self._head = waiting, last
        return "\n".join([*kept, ""])
