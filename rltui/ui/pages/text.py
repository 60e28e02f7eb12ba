"""Pages of plain text: a long value, the traceback that ended a run, and the tail of the console log."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from functools import lru_cache

from rltui.model import End, Run
from rltui.ui.looks import plural
from rltui.ui.parts.context import Context
from rltui.ui.parts.page import Page
from rltui.ui.rows import Row, TextScroll, paragraph, position, span

_ALARM = re.compile(r"^Traceback|^[\w.]*(?:Error|Exception)\b|\b(?:ERROR|CRITICAL|CANCELLED|Killed)\b")
_CHANGES = {"+": "good", "-": "bad", "@": "muted", "#": "warning"}
WHEEL_LINES = 3

_LINES_BEFORE = 20  # of the log, in front of a notice, which says little by itself
_ROWS_ABOVE = 4  # that stay in view above a cause which is followed by more than a screen


@lru_cache(maxsize=2048)
def _wrapped(line: str, width: int) -> list[Row]:
    first, *rest = paragraph(line, width - 2, "bad" if _ALARM.search(line) else "")
    return [first, *([("  ", ""), *row] for row in rest)]


class TextPage(Page):
    name = "log"
    MARGINS = 5  # cells of the screen's width that a line cannot have without being wrapped

    def __init__(self, context: Context, title: str = "", text: str = "", *, at_end: bool = False) -> None:
        super().__init__(context)
        self._title, self._text = title, text
        self._scroll = TextScroll(sys.maxsize if at_end else 0)

    def title(self) -> str:
        return self._title

    def lines(self) -> Sequence[str]:
        return self._text.split("\n")

    def found(self) -> list[str]:
        return [line for line in self.lines() if self.finds(line)]

    def body(self, width: int) -> list[Row]:
        return [row for line in self.found() for row in _wrapped(line, width)]

    def draw(self, width: int, height: int) -> list[Row]:
        rows = self.body(width - 1)  # the last cell is the scrollbar's
        shown = self._scroll.window(len(rows), height - 1)
        body = self.scrollbar(rows[shown.start : shown.stop], 1, width, shown, len(rows))
        return [self.heading(width, self.title(), position(shown, len(rows))), *body]

    def hints(self) -> Sequence[str]:
        return "back", "up/down scroll", "filter", "copy"

    def move(self, by: int) -> None:
        self._scroll.move(by)

    def wheel(self, x: int, direction: int) -> None:
        self.move(direction * WHEEL_LINES)

    def copied(self) -> str | None:
        return "\n".join(self.found())

    def do_filter(self) -> None:
        self.ask_search("lines with", lambda: plural(len(self.found()), "line"))


def changed_row(line: str) -> Row:
    """A line of a unified diff."""
    role = "bold" if line.startswith(("--- ", "+++ ")) else _CHANGES.get(line[:1], "")
    return [span(f" {line.expandtabs(4)}", role)]


class LogPage(TextPage):
    """Follows the end. Once scrolled it holds the lines still, as the tail that the run keeps moves on."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, at_end=True)
        self.of_a_run = True
        self._held: tuple[str, Sequence[str]] | None = None

    def title(self) -> str:
        held = f" · held; {self.key('last')} follows again" if self._held else ""
        return f"Log of {self.run_list.current_name(self.context.size[0] // 2)}{held}"

    def lines(self) -> Sequence[str]:
        if self._held and self._held[0] != self.run_list.current:
            self._held, self._scroll.top = None, sys.maxsize
        return self._held[1] if self._held else self.run.log

    def body(self, width: int) -> list[Row]:
        advice = "This run has no console log. To get one, send the training's output to a file in its folder:"
        command = "python -u train.py > RUN_FOLDER/train.log 2>&1"
        return super().body(width) if self.lines() else [[], *paragraph(f"{advice}\n\n  {command}", width, "muted")]

    def hints(self) -> Sequence[str]:
        return *super().hints(), *(["traceback"] if self.run.end and self.run.end.detail else []), "next_run"

    def move(self, by: int) -> None:
        super().move(by)
        if self._scroll.top < self._scroll.last_top:
            self._held = self.run_list.current, self.lines()
        else:
            self._held, self._scroll.top = None, sys.maxsize


class EndingPage(TextPage):
    def __init__(self, context: Context, run: Run, end: End) -> None:
        lines, cause = _around_cause(run, end)
        name = context.run_list.current_name(context.size[0] // 2)
        super().__init__(context, f"How {name} ended", "\n".join(lines), at_end=True)
        self._above: TextPage | None = TextPage(context, text="\n".join(lines[:cause]))

    def draw(self, width: int, height: int) -> list[Row]:
        if self._above:  # only the first drawing knows how the lines wrap
            self._scroll.top, self._above = max(0, len(self._above.body(width)) - _ROWS_ABOVE), None
        return super().draw(width, height)


def _around_cause(run: Run, end: End) -> tuple[list[str], int]:
    """The lines to show, and the place of the cause among them."""
    lines = end.detail.split("\n")
    if len(lines) > 1:
        frame = max((at for at, line in enumerate(lines) if line.startswith('  File "')), default=0)
        return lines, next((at for at in range(frame + 1, len(lines)) if lines[at][:1].strip()), len(lines) - 1)
    at = max((at for at, line in enumerate(run.log) if end.detail in line), default=None)
    if at is None:
        return lines, 0
    start = max(0, at - _LINES_BEFORE)
    return list(run.log[start:]), at - start
