"""PufferLib's dashboard, saved to a file: one box for each time that it was drawn."""

from __future__ import annotations

import re

from rltui.formats.base import Format, console_claim
from rltui.formats.grammars.console import ConsoleReader
from rltui.formats.grammars.framed import named_cells
from rltui.formats.grammars.numbers import plain_number, seconds
from rltui.formats.text.values import NAN
from rltui.model import Recording, limits

_MULTIPLES = {"k": "e3", "m": "e6", "b": "e9", "t": "e12"}


def _amount(text: str) -> float | None:
    """`1.5m` is a million and a half. Its durations all end in `s`."""
    power = _MULTIPLES.get(text[-1:].lower())
    return plain_number(text[:-1] + power if power else text)


class Dashboard(ConsoleReader):
    flushes = True

    def __init__(self, out: Recording) -> None:
        super().__init__(out)
        self._cells: dict[str, str] = {}
        self._drawn: tuple[float, float | None] | None = None  # the last box's step and epoch

    def line(self, line: str) -> None:
        if "╭" in line:
            self._cells = {}
        elif line.startswith("│") and len(self._cells) < limits.METRICS:
            for name, text in named_cells(line):
                self._cells.setdefault(name, text)  # `Env` names the environment, and further down a timer
        elif line.startswith("╰"):
            self._close()

    def _close(self) -> None:
        cells, self._cells = self._cells, {}
        values = {name: value for name, text in cells.items() if (value := _amount(text)) is not None}
        step = values.pop("Agent Steps", values.pop("Steps", None))
        if not step or (step, values.get("Epoch")) == self._drawn:  # before the first update, it shows zeros
            return
        self._drawn = step, values.get("Epoch")
        if (env := cells.get("Environment") or cells.get("Env", ""))[:1].isalpha():
            self.out.configure({"env": env})
        values.pop("Params", None)
        self.record(step, seconds(cells.get("Uptime", "")) or NAN, values)


FORMAT = Format(
    "pufferlib",
    signatures=(re.compile(r"│ {1,9}(?:\S{1,2} )?PufferLib \d"),),
    console=lambda probe: console_claim(Dashboard),
)
