"""Questions to the user: a line to type, and a list to choose from.

A dialog says what its answer means and draws its frame. It leaves room in that frame for Textual's own widgets, which
`terminal.typing` puts there and which do the editing.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rltui.model import printable
from rltui.ui.rows import Row, box, fill, fit, join, lay_over, span, spread, width_of
from rltui.userdata import RecordError

PICKER_WIDTH, PICKER_ROWS = 76, 14
HISTORY = 50  # answers that a prompt remembers


class Area(NamedTuple):
    x: int = 0
    y: int = 0
    width: int = 0
    height: int = 0


class Dialog:
    def __init__(self, text: str = "") -> None:
        self.text = text
        self.closed = False
        self.text_area = Area()  # where the typed text goes, as last drawn

    def edit(self, text: str) -> None:
        self.text = text

    def cancel(self) -> None:
        self.closed = True

    def click(self, x: int, y: int) -> None:
        """A click that none of its widgets took."""

    def draw(self, screen: list[Row], width: int) -> None:
        raise NotImplementedError


class Prompt(Dialog):
    """Takes the footer's place. `accept` may raise ValueError or RecordError, which the open prompt then shows.

    With `live`, every edit is accepted at once, and Esc puts the first text back. `complete` gives the whole texts
    that a text could become. An accepted text is added to `history`, newest last.
    """

    note_apart = False  # whether the note has a row of its own even where it would fit beside the text

    def __init__(
        self,
        label: str,
        text: str,
        accept: Callable[[str], None],
        hint: Callable[[], str],
        *,
        live: bool = False,
        complete: Callable[[str], Sequence[str]] = lambda text: (),
        history: list[str] | None = None,
    ) -> None:
        super().__init__(text)
        self._label, self._accept, self._hint, self._live, self._first = label, accept, hint, live, text
        self._complete, self._history = complete, [] if history is None else history
        self.error = ""
        self._typed = text  # without what Tab or the history has put in its place
        self.completions: Sequence[str] = ()

    def edit(self, text: str) -> None:
        self._typed, self.completions = text, self._complete(text)
        self._show(text)

    def _show(self, text: str) -> None:
        self.text, self.error = text, ""
        if self._live:
            self._offer(text)

    def next_completion(self, by: int) -> None:
        """Tab goes through the completions. Taking the only one starts on what can follow it."""
        found = self.completions or self._complete(self.text)
        if len(found) == 1:
            self.edit(found[0])
        elif found:
            self.completions = found
            self._show(found[(found.index(self.text) + by) % len(found) if self.text in found else min(by, 0)])

    def recall(self, by: int) -> None:
        """Up and down go through the earlier answers, and past the newest back to what was typed."""
        texts = [*(one for one in self._history if one != self._typed), self._typed]
        place = texts.index(self.text) if self.text in texts else len(texts) - 1
        self.completions = ()
        self._show(texts[max(0, min(place + by, len(texts) - 1))])

    def submit(self) -> None:
        self.closed = self._offer(self.text)
        if self.closed and self.text.strip():
            self._history[:] = [*(one for one in self._history if one != self.text), self.text][-HISTORY:]

    def cancel(self) -> None:
        self.closed = True
        if self._live:
            self._offer(self._first)

    def _offer(self, text: str) -> bool:
        try:
            self._accept(text)
        except (ValueError, RecordError) as error:
            self.error = str(error)
            return False
        self.error = ""
        return True

    def note(self) -> Row:
        return [span(f" {self.error} ", "bad") if self.error else span(f" {self._hint()} ", "muted")]

    def word_start(self, text: str) -> int:
        """Where the part of a text starts that is being completed."""
        return max(map(text.rfind, " =,<>")) + 1

    def draw(self, screen: list[Row], width: int) -> None:
        label = fit([(f" {self._label} ", "accent bold")], min(len(self._label) + 2, width // 2))
        note = self.note()
        longest = max(width_of([(text, "")]) for text in (self.text, *self.completions[:1]))
        in_line = width_of(label) + longest + 2 + width_of(note) < width and not self.note_apart
        rows = [spread(label, note, width)] if in_line else [fit(note, width), fit(label, width)]
        if self.completions:
            rows.insert(0, fit(self._completions_row(width), width))
        rows = rows[-len(screen) :]
        lay_over(screen, rows, 0, len(screen) - len(rows))
        room = width - width_of(label) - (width_of(note) if in_line else 0)
        self.text_area = Area(width_of(label), len(screen) - 1, room, 1)

    def _completions_row(self, width: int) -> Row:
        """Each from where the word that is being typed starts, with the chosen one in view."""
        start = self.word_start(self._typed)
        at = self.completions.index(self.text) if self.text in self.completions else 0
        words = [
            [span(f" {one[start:]} ", "accent reverse" if one == self.text else "")]
            for one in self.completions[: at + 40]
        ]
        first = 0 if sum(map(width_of, words[: at + 1])) < width - 5 else at
        return [(" tab", "accent bold"), *join(words[first:], ("", ""), width - 5)]


class Choice(NamedTuple):
    text: str
    note: str
    take: Callable[[], object]
    ticked: Callable[[], bool] | None = None  # such a choice is a switch, and leaves the list open


class Picker(Dialog):
    """A list that narrows as one types."""

    def __init__(self, title: str, choices: Sequence[Choice], start: int = 0) -> None:
        super().__init__()
        self.choices, self.start = choices, start
        self.found = len(choices)  # how many match the text
        self.list_area = self._frame_area = Area()
        self._title = title

    def choose(self, choice: Choice) -> None:
        self.closed = choice.ticked is None
        choice.take()

    def click(self, x: int, y: int) -> None:
        frame = self._frame_area
        self.closed = not (0 <= x - frame.x < frame.width and 0 <= y - frame.y < frame.height)

    def draw(self, screen: list[Row], width: int) -> None:
        inner = max(min(PICKER_WIDTH, width) - 2, 0)
        height = max(1, min(PICKER_ROWS, len(self.choices), len(screen) - 5))
        body = fill([[("> ", "accent")], [] if self.found else [("  nothing matches", "muted")]], height + 1)
        title, counted = [(printable(self._title), "bold")], [(f"{self.found} of {len(self.choices)}", "muted")]
        keys = [("type to narrow · enter chooses · esc closes", "muted")]
        x, y = max(width - inner - 2, 0) // 2, min(2, max(0, len(screen) - height - 3))
        if inner:
            lay_over(screen, box(body, inner + 2, (title, counted), (keys, ()), role="accent"), x, y)
        self._frame_area, self.text_area = Area(x, y, inner + 2, height + 3), Area(x + 3, y + 1, max(inner - 2, 0), 1)
        self.list_area = Area(x + 1, y + 2, inner, height if self.found else 0)
