"""Laying out and scrolling text. A screen is a list of rows of (text, role) spans, never parsed as markup."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest
from operator import itemgetter
from typing import TypeAlias

from rich.cells import cell_len, chop_cells, set_cell_size

from rltui.model import printable

Span: TypeAlias = tuple[str, str]
Row: TypeAlias = list[Span]

DOT: Span = (" · ", "muted")
_ASCII = str.maketrans("╭╮╰╯┏┓┗┛─━╸│┃·…↑↓→←‹›●◐○✓✗■□◆▲▼×•↗↘▸▾◇", "..''****-=>||-~^v><<>*%ovx#=*^vx*^v+-o")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_cells = lru_cache(maxsize=4096)(cell_len)  # measuring text is most of a frame's cost
_text_of = itemgetter(0)


def span(text: str, role: str = "") -> Span:
    """A span of text that may come from a log."""
    return printable(text), role


def to_ascii(text: str) -> str:
    """The same cells in ASCII: a look-alike for each sign of ours, and `?` for the rest."""
    return _NOT_ASCII.sub(lambda found: "?" * cell_len(found[0]), text.translate(_ASCII))


def width_of(row: Iterable[Span]) -> int:
    return sum(map(_cells, map(_text_of, row)))


def plain(row: Iterable[Span]) -> str:
    return "".join(text for text, _ in row)


def cut(row: Sequence[Span], width: int, mark: str = "…") -> Row:
    """At most `width` cells, ending in `mark` where some were dropped."""
    if width_of(row) <= width:
        return list(row)
    if width <= 0:
        return []
    kept: Row = []
    room = width - len(mark)
    for text, role in row:
        size = cell_len(text)
        if size > room:
            return [*kept, (set_cell_size(text, room) + mark, role)]
        kept.append((text, role))
        room -= size
    return kept


def fit(row: Sequence[Span], width: int, *, right: bool = False) -> Row:
    """Exactly `width` cells."""
    spare = width - width_of(row)
    if spare <= 0:
        return cut(row, width) if spare else list(row)
    return [(" " * spare, ""), *row] if right else [*row, (" " * spare, "")]


def shorten(text: str, width: int) -> str:
    """A name that fits, cut near its start: names of runs and metrics differ most at their ends."""
    text = printable(text)
    if cell_len(text) <= width:
        return text
    head = (width - 1) // 3
    return set_cell_size(text, head) + "…" + set_cell_size(text[::-1], width - 1 - head)[::-1] if width > 0 else ""


def spread(left: Sequence[Span], right: Sequence[Span], width: int) -> Row:
    """One part at each end. The left one gives way."""
    right = cut(right, width)
    room = width - width_of(right)
    return [*fit(cut(left, room - bool(right)), room), *right]


def join(parts: Iterable[Sequence[Span]], between: Span = DOT, width: int | None = None) -> Row:
    """The parts that are not empty; with a width, the first and as many more as fit whole."""
    row: Row = []
    for part in filter(None, parts):
        longer = [*row, between, *part] if row else list(part)
        if row and width is not None and width_of(longer) > width:
            break
        row = longer
    return row


def flow(parts: Iterable[Sequence[Span]], width: int, between: Span = DOT) -> list[Row]:
    """The parts that are not empty, on as many rows as they need."""
    rows: list[Row] = []
    for part in filter(None, parts):
        if rows and width_of([*rows[-1], between, *part]) <= width:
            rows[-1] += [between, *part]
        else:
            rows.append(list(part))
    return rows


def tint(row: Iterable[Span], role: str) -> Row:
    return [(text, f"{own} {role}") for text, own in row]


def wrap(text: str, width: int) -> list[str]:
    """Every character of a text, in lines that break after a space where there is one."""
    lines: list[str] = []
    width = max(width, 2)
    for paragraph in text.split("\n"):
        line, size = "", 0
        for word in re.findall(r"[^ ]+ ?| ", printable(paragraph)):
            if line and size + cell_len(word.rstrip(" ")) > width:
                lines.append(line.rstrip(" "))
                line, size = "", 0
            if cell_len(word.rstrip(" ")) > width:
                *whole, word = chop_cells(word, width)
                lines += whole
            line, size = line + word, size + cell_len(word)
        lines.append(line.rstrip(" "))
    return lines


def paragraph(text: str, width: int, role: str = "", indent: int = 1) -> list[Row]:
    return [[(" " * indent + line, role)] for line in wrap(text, width - indent - 1)]


def fill(rows: Sequence[Row], height: int) -> list[Row]:
    """Exactly `height` rows."""
    return [*rows[: max(height, 0)], *([] for _ in range(height - len(rows)))]


def beside(blocks: Sequence[Sequence[Row]], widths: Sequence[int]) -> list[Row]:
    nothing: Row = []
    return [
        [piece for row, width in zip(rows, widths, strict=False) for piece in fit(row, width)]
        for rows in zip_longest(*blocks, fillvalue=nothing)
    ]


def rule(
    width: int, left: Sequence[Span] = (), right: Sequence[Span] = (), ends: str = "───", role: str = "border"
) -> Row:
    """A line with a label near each end. `ends` holds its first, middle and last character."""
    right = [(" ", ""), *cut(right, width - 4), (" ", "")] if right and width > 5 else []
    room = width - 2 - width_of(right)
    left = [(" ", ""), *cut(left, room - 2), (" ", "")] if left and room > 3 else []
    return [(ends[0], role), *left, (ends[1] * (room - width_of(left)), role), *right, (ends[2], role)]


def box(
    body: Sequence[Row],
    width: int,
    top: tuple[Sequence[Span], Sequence[Span]] = ((), ()),
    bottom: tuple[Sequence[Span], Sequence[Span]] = ((), ()),
    *,
    chosen: bool = False,
    role: str = "border",
) -> list[Row]:
    """A frame with labels in its corners. The chosen one is drawn heavy, so that it shows without colour."""
    upper, side, lower = ("┏━┓", "┃", "┗━┛") if chosen else ("╭─╮", "│", "╰─╯")
    role = "accent" if chosen else role
    return [
        rule(width, *top, upper, role),
        *([(side, role), *fit(row, width - 2), (side, role)] for row in body),
        rule(width, *bottom, lower, role),
    ]


def lay_over(rows: list[Row], block: Sequence[Row], x: int, y: int) -> None:
    """Replace what `rows` hold under `block`, whose top left corner goes to (x, y)."""
    for index, piece in enumerate(block, y):
        if 0 <= index < len(rows):
            under, after = rows[index], x + width_of(piece)
            rest = cut([(text[::-1], role) for text, role in reversed(under)], width_of(under) - after, "")
            rows[index] = [*fit(cut(under, x, ""), x), *piece, *((text[::-1], role) for text, role in reversed(rest))]


def table(cells: Sequence[Sequence[Span]], right: Collection[int] = ()) -> list[Row]:
    """Rows of cells, in columns as wide as they need; those in `right` are aligned to the right."""
    widths = [max(cell_len(text) for text, _ in column) for column in zip(*cells, strict=True)]
    return [
        [(" ", ""), *join((fit([cell], widths[at], right=at in right) for at, cell in enumerate(row)), ("  ", ""))]
        for row in cells
    ]


@dataclass
class Scroll:
    cursor: int = 0
    top: int = 0

    def move(self, by: int, count: int) -> None:
        self.cursor = max(0, min(self.cursor + by, count - 1))

    def window(self, count: int, height: int) -> range:
        """The items in view, scrolled as little as keeps the cursor among them."""
        self.move(0, count)
        self.top = max(0, min(self.top, self.cursor, count - height), self.cursor - max(height, 1) + 1)
        return range(self.top, min(count, self.top + height))

    def follow(self, index: int) -> None:
        """The item under the cursor has a new place in the list: keep it where it is on screen."""
        self.top += index - self.cursor
        self.cursor = index


@dataclass
class TextScroll:
    """For rows without a cursor. A `top` beyond the last row follows the end."""

    top: int = 0
    last_top: int = 0  # as last drawn

    def window(self, count: int, height: int) -> range:
        self.last_top = max(count - height, 0)
        top = min(self.top, self.last_top)
        return range(top, min(top + height, count))

    def move(self, by: int) -> None:
        self.top = max(0, min(min(self.top, self.last_top) + by, self.last_top))


def position(shown: Sequence[int], count: int) -> str:
    """Such as `1-18 of 500`, or nothing where all are in view."""
    return f"{shown[0] + 1}-{shown[-1] + 1} of {count}" if 0 < len(shown) < count else ""


def thumb_of(shown: range, count: int, height: int) -> range:
    """The lines of a scrollbar that stand for the items in view. It touches an end only if they do."""
    size = max(1, min(round(height * len(shown) / count), height - 2))
    spare = height - size
    start = round(spare * shown.start / max(count - len(shown), 1))
    start = min(max(start, shown.start > 0), spare - (shown.stop < count)) if spare > 1 else start
    return range(start, start + size)
