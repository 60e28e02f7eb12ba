"""One JSON object a line."""

from __future__ import annotations

from itertools import islice
from typing import Any

from rltui.formats.base import Probe
from rltui.formats.grammars.documents import load_json
from rltui.formats.grammars.lines import LineReader
from rltui.formats.grammars.rows import Axes, Rows
from rltui.formats.grammars.text import clean
from rltui.formats.grammars.values import numbers_in
from rltui.model import Recording, limits

_STUDIED = 60  # records; enough to see a step rise past the rows that repeat it
_TITLE_LINES = 5


def first_records(probe: Probe) -> list[dict[str, Any]]:
    """The first records, if the file is JSON lines."""
    records: list[dict[str, Any]] = []
    others = 0
    for line in islice(filter(None, map(str.strip, probe.text.split("\n"))), _STUDIED):
        try:
            records.append(dict(load_json(line) if line.startswith(('{"', '{ "')) else None))  # type: ignore[arg-type]
        except (ValueError, TypeError):
            others += 1
            if others > _TITLE_LINES + len(records) // 4:
                return []
    return records


class JsonLines(LineReader):
    """Calls `record` for each object. A line that is not one costs only itself."""

    def record(self, record: dict[str, Any]) -> None:
        raise NotImplementedError

    def broken(self, line: str, place: int) -> None:
        if "{" in line or self.out.points:  # text above the first record is a title
            self.out.warn(f"line {place}: not a whole JSON object; line skipped")

    def block(self, text: str) -> None:
        for place, line in enumerate(clean(text).split("\n"), self.number + 1):
            if not line.strip() or line.startswith("```"):
                continue
            try:
                try:
                    record = load_json(line)
                except limits.LimitError:
                    raise
                except ValueError:
                    record = None
                if isinstance(record, dict):
                    self.record(record)
                else:
                    self.broken(line, place)
            except ValueError as error:
                self.out.warn(f"line {place}: {error}; line skipped")


class JsonRows(JsonLines):
    """Each number of each record is a point."""

    def __init__(self, out: Recording, axes: Axes) -> None:
        super().__init__(out)
        self.rows = Rows(axes)

    def record(self, record: dict[str, Any]) -> None:
        self.rows.write(self.out, numbers_in(record))
