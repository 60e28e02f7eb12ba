"""A run's config as a tree: typed, searchable, and with any value in full one key away."""

from __future__ import annotations

import json
import math
from bisect import bisect_right
from collections.abc import Sequence
from functools import partial

from rltui.analysis.wording import config_text
from rltui.model import Value
from rltui.ui.looks import plural, type_name
from rltui.ui.pages.text import TextPage
from rltui.ui.parts.config_tree import Line, line_row, names_width, tree
from rltui.ui.parts.list_page import ListPage
from rltui.ui.rows import Row, beside, fill, fit, paragraph, position, span, tint

NO_CONFIG = (
    "No config was found in this run's log or in the files beside it. A training's arguments count as config too, if"
    " rltui sees its process while it runs."
)
COLUMN = 76  # a long config runs in as many columns of this width as fit


def full_text(value: Value) -> str:
    if isinstance(value, str):
        return value
    text = config_text(value)
    nested = isinstance(value, dict) or (isinstance(value, list) and any(isinstance(one, dict) for one in value))
    return json.dumps(value, indent=2, ensure_ascii=False) if nested else text


class ConfigPage(ListPage[str]):
    name = "config"

    @property
    def _lines(self) -> list[Line]:
        config = self.run.config

        def make() -> list[Line]:
            return tree(key for key in config if self.finds(f"{key} {config_text(config[key])}"))

        return self.context.frame_cache.get("config lines", (config, self.search), make)

    def items(self) -> list[str]:
        return [line.key for line in self._lines if line.key is not None]

    def _place(self) -> int:
        """The cursor's line."""
        chosen = self.chosen
        return next((index for index, line in enumerate(self._lines) if line.key == chosen), 0)

    def draw(self, width: int, height: int) -> list[Row]:
        keys, config, lines, at = self.items(), self.run.config, self._lines, self._place()
        counted = f"{len(keys)} of {plural(len(config), 'key')}" if self.search else plural(len(config), "key")
        # In a long config, the headings that a key is under may be out of view.
        path = [[span(f" {self.chosen}", "muted")]] if len(lines) >= height > 8 else []
        room = max(height - 1 - len(path), 1)
        count = max(1, min(width // COLUMN, math.ceil(len(lines) / room)))
        self._view.cursor = start = at
        while start and lines[start - 1].key is None:
            start -= 1
        self._view.top = min(self._view.top, start)
        shown = self._view.window(len(lines), room * count)
        wide = (width - (len(shown) < len(lines))) // count
        names = names_width(lines, wide // 2)
        rows = []
        for place, line in enumerate(lines[shown.start : shown.stop]):
            here = shown.start + place == at
            row = [("›" if here else " ", "accent"), *line_row(config, line, names, typed=wide >= 50)]
            row = fit(row, wide - 1)
            if line.key is not None:
                self.zone(place // room * wide, 1 + place % room, wide, 1, partial(self.click, line.key))
            rows.append(tint(row, "cursor") if here else row)
        body = beside([rows[start : start + room] for start in range(0, len(rows), room)], [wide] * count)
        body = self.scrollbar(body, 1, width, shown, len(lines))
        nothing = [[], *paragraph("No key matches." if config else NO_CONFIG, width, "muted")]
        lined = position(shown, len(lines))
        return [
            self.heading(
                width, f"Config of {self.run_list.current_name(width // 2)}", counted, lined and f"lines {lined}"
            ),
            *fill(body or nothing, room),
            *path,
        ]

    def hints(self) -> Sequence[str]:
        if not self.run.config:
            return "back", "next_run"
        return "back", "filter search", "open full value", "left/right section", "copy", "next_run", "copy_config"

    def _jump(self, by: int) -> None:
        lines = self._lines
        starts = [index for index, line in enumerate(lines) if index == 0 or (line.key is None and not line.above)]
        if starts:
            start = starts[max(0, min(bisect_right(starts, self._place()) - 1 + by, len(starts) - 1))]
            self._view.top = start
            self.choose(next(line.key for line in lines[start:] if line.key is not None))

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
