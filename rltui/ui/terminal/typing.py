"""Textual's `Input` and `OptionList`, mounted in an open dialog, and which choices match what is typed.

Keys are handed to them by a direct call. Through Textual's queues, the keys that follow Enter could reach a dialog
that is about to close.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import ClassVar

from rich.cells import cell_len
from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.fuzzy import FuzzySearch
from textual.suggester import Suggester
from textual.widget import Widget
from textual.widgets import Input, OptionList

from rltui.model import printable
from rltui.ui.parts.dialogs import Area, Choice, Dialog, Picker, Prompt
from rltui.ui.rows import cut, plain, shorten, to_ascii

MOST_SCORED = 200  # loose matches that are ranked; any more follow in the list's own order
# Textual scores every way of placing a word's letters, and a long name with repeated letters has millions.
MOST_PLACINGS = 20_000

_search = FuzzySearch()

MOST_LISTED = 200  # an OptionList lays out all its options, at every key; the rest come into view by typing

_EDITING = {binding.key: binding.action for binding in Binding.make_bindings(Input.BINDINGS)}
_EDITING |= {  # as in a shell
    "ctrl+b": "cursor_left",
    "ctrl+f": "cursor_right",
    "alt+b": "cursor_left_word",
    "alt+f": "cursor_right_word",
    "alt+left": "cursor_left_word",
    "alt+right": "cursor_right_word",
    "alt+d": "delete_right_word",
    "alt+backspace": "delete_left_word",
    "ctrl+backspace": "delete_left_word",
}


def matching(choices: Sequence[Choice], typed: str) -> list[Choice]:
    """First those that hold every typed word, then those that hold each word's letters in order."""
    words = typed.lower().split()
    phrase = " ".join(words)
    whole, loose = [], []
    for choice in choices:
        text = f"{choice.text} {choice.note}".lower()
        if all(word in text for word in words):
            whole.append(choice)
        elif all(word in text or _has_letters(word, choice.text.lower()) for word in words):
            loose.append(choice)
    if words:
        whole.sort(key=lambda one: (one.text.lower() != phrase, phrase not in one.text.lower()))
    ranked = sorted(loose[:MOST_SCORED], key=lambda one: -sum(_score(word, one.text) for word in words))
    return [*whole, *ranked, *loose[MOST_SCORED:]]


def matched_places(text: str, typed: str) -> set[int]:
    return {place for word in typed.lower().split() for place in _match(word, text)[1]}


def _score(word: str, text: str) -> float:
    """Textual's score, less for letters that lie far apart: almost any sentence holds three given letters."""
    score, places = _match(word, text)
    return score / math.sqrt(places[-1] - places[0] + 1) if places else 0.0


def _has_letters(word: str, text: str) -> bool:
    letters = iter(text)
    return all(letter in letters for letter in word)


def _match(word: str, text: str) -> tuple[float, Sequence[int]]:
    text = text.lower()
    if word not in text and math.prod(map(text.count, word)) > MOST_PLACINGS:
        return 0.0, ()
    return _search.match(word, text)


class _FirstCompletion(Suggester):
    """Shown faint after the text; the right arrow takes it."""

    def __init__(self, prompt: Prompt) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self._prompt = prompt

    async def get_suggestion(self, value: str) -> str | None:
        found = self._prompt.completions
        return found[0] if found and found[0].startswith(value) and value not in found else None


class TextLine(Input):
    DEFAULT_CSS = """
    TextLine, TextLine:focus, TextLine:ansi, TextLine:ansi:focus {
        position: absolute; height: 1; padding: 0; border: none;
        color: $rl-text; background: $rl-background; background-tint: transparent;
        & > .input--cursor { color: $rl-text; background: $rl-background; text-style: reverse; }
        & > .input--selection { color: $rl-accent; background: $rl-background; text-style: reverse; }
        & > .input--suggestion { color: $rl-muted; text-style: $rl-muted-style; }
    }
    """

    def on_resize(self) -> None:
        self.scroll_to(x=self.content_width if self.cursor_at_end else None, animate=False, force=True)


class ChoiceList(OptionList, can_focus=False):
    DEFAULT_CSS = """
    ChoiceList {
        position: absolute; padding: 0; border: none; color: $rl-text; background: $rl-background;
        text-wrap: nowrap; text-overflow: clip; scrollbar-size-vertical: 1;
        scrollbar-color: $rl-muted; scrollbar-color-hover: $rl-accent; scrollbar-color-active: $rl-accent;
        scrollbar-background: $rl-background; scrollbar-background-hover: $rl-background;
        scrollbar-background-active: $rl-background;
        & > .option-list--option-highlighted {
            color: $rl-text; background: $rl-highlight; text-style: $rl-highlight-style;
        }
        & > .option-list--option-hover { background: $rl-background; text-style: bold; }
    }
    """


def _put(widget: Widget, area: Area) -> None:
    styles = widget.styles
    styles.offset, styles.width, styles.height = (area.x, area.y), area.width, area.height
    widget.display = area.width > 0 and area.height > 0


class Editor:
    """The widgets of one dialog."""

    def __init__(self, dialog: Dialog, suggester: Suggester | None = None) -> None:
        self.dialog = dialog
        self.line = TextLine(printable(dialog.text), suggester=suggester, select_on_focus=False)
        self.line.cursor_blink = False
        self.widgets: list[Widget] = [self.line]
        self._area: Area | None = None

    def place(self) -> None:
        """Follow the dialog's frame, which has just been drawn."""
        if self._area != self.dialog.text_area:  # setting a style has the whole screen laid out again
            self._area = self.dialog.text_area
            _put(self.line, self._area)

    async def press(self, event: events.Key) -> None:
        if event.key == "escape":
            self.dialog.cancel()
        elif event.character and event.is_printable and not event.key.startswith(("alt+", "ctrl+")):
            self.paste(event.character)
        elif action := _EDITING.get(event.key):
            await self.line.run_action(action)
            self._take_text()

    def paste(self, text: str) -> None:
        self.line.replace(printable(" ".join(text.splitlines())), *sorted(self.line.selection))
        self._take_text()

    def _take_text(self) -> None:
        if self.line.value != self.dialog.text:
            self.dialog.edit(self.line.value)
            self.edited()

    def edited(self) -> None:
        """The text has changed."""

    def choose(self, index: int) -> None:
        """Take an option of the list."""


class PromptEditor(Editor):
    dialog: Prompt

    def __init__(self, dialog: Prompt) -> None:
        super().__init__(dialog, _FirstCompletion(dialog))

    async def press(self, event: events.Key) -> None:
        prompt, key = self.dialog, event.key
        if key == "enter":
            prompt.submit()
        elif key in ("tab", "shift+tab", "up", "down"):
            step: Callable[[int], None] = prompt.recall if key in ("up", "down") else prompt.next_completion
            step(1 if key in ("tab", "down") else -1)
            self.line.value = printable(prompt.text)
            self.line.cursor_position = len(self.line.value)
        else:
            await super().press(event)


class PickerEditor(Editor):
    dialog: Picker
    MOVES: ClassVar[dict[str, int]] = {"up": -1, "shift+tab": -1, "ctrl+p": -1, "down": 1, "tab": 1, "ctrl+n": 1}

    def __init__(self, dialog: Picker, ascii: bool) -> None:
        super().__init__(dialog)
        self.list, self._ascii = ChoiceList(), ascii
        if ascii:
            self.list.styles.scrollbar_size_vertical = 0  # it is drawn in block characters
        self.widgets.append(self.list)
        self._listed = list(dialog.choices[: dialog.start + MOST_LISTED])
        self._at: int | None = dialog.start  # the place to highlight once the options are laid out again
        self._width = 0

    @property
    def _highlighted(self) -> int:
        return (self.list.highlighted or 0) if self._at is None else self._at

    def place(self) -> None:
        super().place()
        area = self.dialog.list_area
        _put(self.list, area)
        if self._at is not None or area.width != self._width:
            at, self._at, self._width = self._highlighted, None, area.width
            self.list.set_options([self._option(choice) for choice in self._listed])
            self.list.highlighted = at
            self.list.call_after_refresh(self.list.scroll_to_highlight)

    def _option(self, choice: Choice) -> Content:
        tick = " " + ("" if choice.ticked is None else "[x] " if choice.ticked() else "[ ] ")
        note = shorten(choice.note, self._width // 3)
        room = max(self._width - 3 - len(tick) - cell_len(note), 1)
        is_name = " " not in choice.text
        text = shorten(choice.text, room) if is_name else plain(cut([(printable(choice.text), "")], room))
        if self._ascii:
            text, note = to_ascii(text), to_ascii(note)
        shown = Content(text)
        for place in matched_places(text, self.dialog.text):
            shown = shown.stylize("bold $rl-accent", place, place + 1)
        return Content.assemble(tick, shown, " " * (room + 1 - cell_len(text)), (note, "$rl-muted"))

    def edited(self) -> None:
        found = matching(self.dialog.choices, self.dialog.text)
        self.dialog.found, self._listed, self._at = len(found), found[:MOST_LISTED], 0

    def choose(self, index: int) -> None:
        if index < len(self._listed):
            self._at = index  # its tick may change
            self.dialog.choose(self._listed[index])

    async def press(self, event: events.Key) -> None:
        page = self.dialog.list_area.height
        if event.key == "enter":
            self.choose(self._highlighted)
        elif by := (self.MOVES | {"pageup": -page, "pagedown": page}).get(event.key):
            at = max(0, min(self._highlighted + by, len(self._listed) - 1))
            if self._at is None:
                self.list.highlighted = at
            else:
                self._at = at
        else:
            await super().press(event)


def editor_for(dialog: Dialog, ascii: bool) -> Editor:
    if isinstance(dialog, Picker):
        return PickerEditor(dialog, ascii)
    assert isinstance(dialog, Prompt)
    return PromptEditor(dialog)
