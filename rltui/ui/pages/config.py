"""A run's config by section: typed, searchable, and with any value in full one key away."""

from __future__ import annotations

import json
import math
from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from functools import partial

from rltui.analysis.wording import config_text
from rltui.model import Config, Value
from rltui.ui.looks import plural, type_name, value_span
from rltui.ui.pages.text import TextPage
from rltui.ui.parts.context import Context
from rltui.ui.parts.list_page import ListPage
from rltui.ui.rows import Row, Scroll, beside, fit, join, paragraph, position, shorten, span, tint, width_of

NO_CONFIG = (
    "No config was found in this run's log or in the files beside it. A training's arguments count as config too, if"
    " rltui sees its process while it runs."
)
COLUMN = 76  # a long config runs in as many columns of this width as fit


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


class ConfigPage(ListPage[str]):
    name = "config"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._view = Scroll()  # over lines, which include the sections' headings and may run in several columns

    @property
    def _lines(self) -> list[tuple[str, str | None]]:
        config = self.run.config

        def make() -> list[tuple[str, str | None]]:
            return in_sections(key for key in config if self.finds(f"{key} {config_text(config[key])}"))

        return self.context.frame_cache.get("config lines", (config, self.search), make)

    def items(self) -> list[str]:
        return [key for _, key in self._lines if key is not None]

    def draw(self, width: int, height: int) -> list[Row]:
        keys, chosen, config, lines = self.items(), self.chosen, self.run.config, self._lines
        counted = f"{len(keys)} of {plural(len(config), 'key')}" if self.search else plural(len(config), "key")
        at = next((index for index, (_, key) in enumerate(lines) if key == chosen), 0)
        sections = [section for section, key in lines if key is None]
        strip = [self._strip(sections, lines[at][0], width)] if sections[1:] and len(lines) >= height > 8 else []
        room = max(height - 1 - len(strip), 1)
        count = max(1, min(width // COLUMN, math.ceil(len(lines) / room)))
        self._view.cursor = at
        self._view.top = min(self._view.top, at - 1 if at and lines[at - 1][1] is None else at)
        shown = self._view.window(len(lines), room * count)
        wide = (width - (len(shown) < len(lines))) // count
        names = key_width(lines, wide // 2 - 4)
        rows = []
        for place, (section, key) in enumerate(lines[shown.start : shown.stop]):
            here = key is not None and key == chosen
            row = [("›" if here else " ", "accent"), *config_row(config, section, key, names)]
            if key is not None:
                row[-1:-1] = [(f"{type_name(config[key]):<7}", "muted")] if width >= 50 else []
                row = fit(row, wide - 1)
                self.zone(place // room * wide, 1 + len(strip) + place % room, wide, 1, partial(self.click, key))
            rows.append(tint(row, "cursor") if here else row)
        body = beside([rows[start : start + room] for start in range(0, len(rows), room)], [wide] * count)
        body = self.scrollbar(body, 1 + len(strip), width, shown, len(lines))
        nothing = [[], *paragraph("No key matches." if config else NO_CONFIG, width, "muted")]
        lined = position(shown, len(lines))
        return [
            self.heading(
                width, f"Config of {self.run_list.current_name(width // 2)}", counted, lined and f"lines {lined}"
            ),
            *strip,
            *(body or nothing),
        ]

    def _strip(self, sections: list[str], current: str, width: int) -> Row:
        """The sections of a config that is too long for one screen, from just before the current one."""
        tabs = [[span(f" {name} ", "accent reverse" if name == current else "muted")] for name in sections]
        at = sections.index(current) if current in sections else 0
        fits = sum(width_of(tab) + 1 for tab in tabs[: at + 2]) <= width
        return join(tabs[0 if fits else max(at - 1, 0) :], ("│", "border"))

    def hints(self) -> Sequence[str]:
        if not self.run.config:
            return "back", "next_run"
        return "back", "filter search", "open full value", "left/right section", "copy", "next_run", "copy_config"

    def _jump(self, by: int) -> None:
        chosen = self.chosen
        starts = [index for index, (_, key) in enumerate(self._lines) if key is None or index == 0]
        at = next((index for index, (_, key) in enumerate(self._lines) if key == chosen), 0)
        if starts:
            start = starts[max(0, min(bisect_right(starts, at) - 1 + by, len(starts) - 1))]
            self._view.top = start
            self.choose(next(key for _, key in self._lines[start:] if key is not None))

    def do_left(self) -> None:
        self._jump(-1)

    def do_right(self) -> None:
        self._jump(1)

    def set_search(self, text: str) -> None:
        chosen = self.chosen
        super().set_search(text)
        if chosen not in self.items():
            self.show_top()

    def copied(self) -> str | None:
        return None if (key := self.chosen) is None else full_text(self.run.config[key])

    def do_open(self) -> None:
        if (key := self.chosen) is not None:
            value = self.run.config[key]
            self.context.show(TextPage(self.context, f"{key} ({type_name(value)})", full_text(value)))

    def do_filter(self) -> None:
        self.ask_search("search", lambda: f"{len(self.items())} of {plural(len(self.run.config), 'key')}")
