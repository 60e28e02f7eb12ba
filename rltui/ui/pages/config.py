"""A run's config by section: typed, searchable, and with any value in full one key away."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from rltui.analysis.wording import config_text
from rltui.model import Config, Value
from rltui.ui.looks import plural, type_name, value_span
from rltui.ui.pages.page import Page
from rltui.ui.pages.text import TextPage
from rltui.ui.rows import Row, fit, paragraph, shorten, span, spread, tint
from rltui.ui.scroll import Scroll, position

if TYPE_CHECKING:
    from rltui.ui.session import Session

NO_CONFIG = "No config was found in this run's log or in the files beside it."
WIDEST = 120  # beyond this the eye loses the line between a value and its type


def in_sections(keys: Iterable[str]) -> list[tuple[str, str | None]]:
    """Each key with its section, after a heading (a section and None) where there is more than the unnamed one."""
    sections: dict[str, list[str]] = {"": []}
    for key in keys:
        sections.setdefault(key.partition("/")[0] if "/" in key else "", []).append(key)
    return [(name, key) for name, members in sections.items() for key in ([None, *members] if name else members)]


def config_row(config: Config, section: str, key: str | None, key_width: int, marked: Collection[str] = ()) -> Row:
    if key is None:
        return [span(section, "accent bold")]
    name = shorten(key.removeprefix(section + "/"), key_width)
    return [*fit([(f" {name}", "bold" if key in marked else "")], key_width + 3), value_span(config[key])]


def key_width(lines: Iterable[tuple[str, str | None]], most: int) -> int:
    return min(most, max((len(key) - len(section) - bool(section) for section, key in lines if key), default=0))


def full_text(value: Value) -> str:
    if isinstance(value, str):
        return value
    text = config_text(value)
    nested = isinstance(value, dict) or (isinstance(value, list) and any(isinstance(one, dict) for one in value))
    return json.dumps(value, indent=2, ensure_ascii=False) if nested else text


class ConfigPage(Page):
    name = "config"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._scroll = Scroll()
        self._key: str | None = None
        self._made_from: tuple[Config, str] | None = None
        self._lines: list[tuple[str, str | None]] = []
        self._keys: list[str] = []

    def _found(self) -> list[str]:
        config = self.run.config
        if self._made_from != (config, self.search):
            self._made_from = config, self.search
            self._lines = in_sections(key for key in config if self.finds(f"{key} {config_text(config[key])}"))
            self._keys = [key for _, key in self._lines if key is not None]
        if self._key not in self._keys:
            self._key = self._keys[0] if self._keys else None
        return self._keys

    def draw(self, width: int, height: int) -> list[Row]:
        keys, config, lines = self._found(), self.run.config, self._lines
        self._scroll.cursor = at = next((index for index, (_, key) in enumerate(lines) if key == self._key), 0)
        if at and lines[at - 1][1] is None:
            self._scroll.top = min(self._scroll.top, at - 1)
        shown = self._scroll.window(len(lines), height - 1)
        counted = f"{len(keys)} of {plural(len(config), 'key')}" if self.search else plural(len(config), "key")
        place = position(shown, len(lines)) and f"lines {position(shown, len(lines))}"
        rows = [self.heading(width, f"Config of {self.run.name}", counted, place)]
        names = key_width(lines, width // 2 - 4)
        for section, key in lines[shown.start : shown.stop]:
            row = [("›" if key and key == self._key else " ", "accent"), *config_row(config, section, key, names)]
            if key is not None:
                kind = [(f"{type_name(config[key]):>5} ", "muted")] if width >= 50 else []
                row = spread(row, kind, min(width, WIDEST))
                self.zone(0, len(rows), width, 1, partial(self._choose, key))
            rows.append(tint(row, "cursor") if key and key == self._key else row)
        return rows if keys else [*rows, [], *paragraph("No key matches." if config else NO_CONFIG, width, "muted")]

    def hints(self) -> Sequence[str]:
        return "back", "filter search", "open full value", "copy", "next_run", "copy_config copy all"

    def _choose(self, key: str) -> None:
        if key == self._key:
            self.do_open()
        self._key = key

    def move(self, by: int) -> None:
        if (keys := self._found()) and self._key is not None:
            self._key = keys[max(0, min(keys.index(self._key) + by, len(keys) - 1))]

    def copied(self) -> str | None:
        return full_text(self.run.config[self._key]) if self._found() and self._key is not None else None

    def do_open(self) -> None:
        if (text := self.copied()) is not None and self._key is not None:
            self.session.show(TextPage(self.session, f"{self._key} ({type_name(self.run.config[self._key])})", text))

    def do_filter(self) -> None:
        self.ask_search("search", lambda: f"{len(self._found())} of {plural(len(self.run.config), 'key')}")
