"""Long texts in full: one, or two side by side, scrolled together."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TypeAlias

from rltui.ui.pages.media.view import ItemView, Pane, Steps, pane_width, side_by_side
from rltui.ui.rows import Row, TextScroll, paragraph, position, rule, span, wrap

Section: TypeAlias = tuple[str, str]  # a title, which may be empty, and a text
_TAB = 4
LONGEST = 2_000_000  # characters of one text that are laid out; about 500,000 tokens


def search_pattern(search: str) -> re.Pattern[str] | None:
    """What to mark: the words of a search that a text must have."""
    words = [part for word in search.split() if word[0] != "-" for part in re.split("[,*]", word) if part]
    return re.compile(f"({'|'.join(map(re.escape, words))})", re.IGNORECASE) if words else None


def marked(line: str, pattern: re.Pattern[str] | None, role: str = "") -> Row:
    pieces = pattern.split(line) if pattern else [line]
    return [(piece, "accent reverse" if index % 2 else role) for index, piece in enumerate(pieces)]


def _laid_out(sections: Sequence[Section], width: int, pattern: re.Pattern[str] | None) -> list[Row]:
    rows: list[Row] = []
    for title, text in sections:
        rows += [rule(width, [span(title, "accent bold")])] if title else []
        lines = wrap(text[:LONGEST].replace("\r\n", "\n").expandtabs(_TAB), width - 2) if text else []
        rows += [[(" ", ""), *marked(line, pattern)] for line in lines] or [[(" (empty)", "muted")]]
        if len(text) > LONGEST:
            rows += paragraph(f"! Cut at the limit of {LONGEST:,} characters. An export has it all.", width, "warning")
    return rows


class FullText:
    def __init__(self, page: Steps) -> None:
        self._page = page
        self._scroll = TextScroll()
        self._subject: object = None
        self.position = ""

    def draw(
        self,
        subject: object,
        above: Sequence[Section],
        columns: Sequence[Sequence[Section]],
        width: int,
        height: int,
    ) -> list[Row]:
        """`above` spans the whole width. A new `subject` opens at the first match of the search, or else at its
        responses where what is above them would fill the screen."""
        pattern = search_pattern(self._page.search)

        def lay_out() -> tuple[list[Row], int]:
            rows = _laid_out(above, width, pattern)
            blocks = [_laid_out(column, pane_width(width, len(columns)), pattern) for column in columns]
            start = max(len(rows) - height // 2, 0)
            rows += side_by_side(blocks, width, max(map(len, blocks)))
            matches = (y for y, row in enumerate(rows) if any(role == "accent reverse" for _, role in row))
            match = next(matches, start) if pattern else start
            return rows, start if start <= match < start + height else max(match - height // 3, 0)

        done = self._page.background.now("reader", (above, columns, width, height, pattern), lay_out)
        if not done or not done.value:
            return [[], [span(f" {done.fault}" if done else " Loading…", "muted")]]
        rows, start = done.value
        if (subject, pattern) != self._subject:
            self._subject, self._scroll.top = (subject, pattern), start
        shown = self._scroll.window(len(rows), height)
        self.position = position(shown, len(rows)) and f"lines {position(shown, len(rows))}"
        return rows[shown.start : shown.stop]

    def move(self, by: int) -> bool:
        self._scroll.move(by)
        return self._scroll.last_top > 0


class TextView(ItemView):
    searches = True

    def __init__(self, page: Steps) -> None:
        super().__init__(page)
        self._reader = FullText(page)
        self._text: str | None = None

    @staticmethod
    def holds(prepared: str, finds: Callable[[str], bool]) -> bool:
        return finds(prepared)

    def draw(self, panes: Sequence[Pane], top: int, width: int, height: int) -> list[Row]:
        self._text = panes[0].content
        if self._text is None and len(panes) == 1:
            return panes[0].absence(width)
        texts = [
            one.content if one.content is not None else f"! {one.fault}" if one.fault else "Loading…" for one in panes
        ]
        return self._reader.draw(panes[0].item, (), [[("", text)] for text in texts], width, height)

    def notes(self) -> Sequence[str]:
        return (self._reader.position,)

    def hints(self) -> Sequence[str]:
        return "up/down scroll", "copy"

    def move(self, by: int) -> bool:
        if scrolls := self._reader.move(by):
            self.page.hold()
        return scrolls

    def copied(self) -> str | None:
        return self._text
