"""Names and values in frames: two-column tables between rules of dashes, and boxes that are drawn with lines."""

from __future__ import annotations

from functools import lru_cache
from itertools import compress, pairwise

from rltui.formats.grammars.console import ConsoleReader
from rltui.formats.grammars.rows import Axes
from rltui.formats.schema.writer import Writer
from rltui.model import Recording, limits
from rltui.model.text import regex

_RULE = "-------"
_WALL = regex(r"[│┃]|  ")


def named_cells(row: str) -> list[tuple[str, str]]:
    """Each cell in a box's row that may be a name, with the cell to its right. Walls or wide gaps part the cells."""
    cells = filter(None, map(str.strip, _WALL.split(row)))
    return [(name, text) for name, text in pairwise(cells) if name[0].isalpha() and name not in ("nan", "inf")]


class FramedTables(ConsoleReader):
    """A table counts once its closing rule has come. Other lines go to `line`."""

    def __init__(self, out: Recording, axes: Axes) -> None:
        super().__init__(out)
        self.rows = Writer(axes)
        self._open: list[str] | None = None  # the rows since the last rule

    def table(self, values: dict[str, float]) -> None:
        self.rows.write(self.out, values)
        self.advanced(self.rows.step)

    def gap(self) -> None:
        self._open = None

    def lines(self, text: str) -> None:
        """The fast path: what lies between two rules is counted, and if it is all rows, never parted into lines."""
        *ruled, rest = text.split(_RULE + "\n")
        self.text, self.position = text, 0
        for piece in ruled:
            self.position += len(piece) + len(_RULE) + 1
            body = piece[: max(piece.rfind("\n"), 0)]
            joints = body.count("|\n| ")
            all_rows = body[:2] == "| " and body[-1] == "|" and body.count("\n") == joints < limits.METRICS
            if all_rows and self._open == []:
                self._close(body, joints + 1)
            elif "\n" in piece or self._open:
                self._one_by_one(piece + _RULE)
            self._open = []
        self.position = len(text)
        self._one_by_one(rest)

    def _one_by_one(self, text: str) -> None:
        for line in text.split("\n"):
            bare, rows = line.strip(), self._open
            if bare.endswith(_RULE):  # a bar or a prompt may be glued to its front
                if rows:
                    self._close("\n".join(rows), len(rows))
                self._open = []
            elif rows is not None and bare.startswith("| "):
                if bare.endswith("|"):
                    rows.append(bare)
                self._open = rows if len(rows) <= limits.METRICS else None
            elif bare:
                # The same rule opens and closes, so rows count only right after one. Stray lines may interrupt them.
                self._open = rows or None
                self.line(line.rstrip())

    def _close(self, body: str, rows: int) -> None:
        # One split serves the whole table, and its names are worked out once for all tables of that shape.
        cells = body.split("|")
        if len(cells) == 3 * rows + 1:
            keys, texts = cells[1::3], cells[2::3]
        else:
            pairs = [pair for row in body.split("\n") if len(pair := row[1:-1].split("|", 1)) == 2]
            keys, texts = [key for key, _ in pairs], [text for _, text in pairs]
        names, held = _shape(tuple(keys))
        if values := self._numbers(names, list(compress(texts, held))):
            self.table(values)

    def _numbers(self, names: tuple[str, ...], texts: list[str]) -> dict[str, float]:
        try:
            return dict(zip(names, map(float, texts), strict=True))
        except ValueError:
            values = {}
        for name, text in zip(names, texts, strict=True):
            if (value := self.value_of(name, text)) is not None:
                values[name] = value
            elif "\ufffd" in text:
                self.out.warn(f"a damaged value of {name} was skipped")
        return values


@lru_cache(maxsize=256)
def _shape(keys: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[bool, ...]]:
    """The metrics' full names, and which rows hold them. A key that ends in `/` heads the indented keys below it."""
    indented = [key.startswith("  ") for key in keys]
    flattened = not any(indented)  # as in a pasted page
    names: dict[str, int] = {}
    section = ""
    for index, key in enumerate(key.strip() for key in keys):
        heads = not indented[index] and any(indented[index + 1 : index + 2])
        if key.endswith("/") or (heads and key.endswith("...")):
            section = key.removesuffix("/") + "/"
        elif key:
            section = section if indented[index] or flattened else ""
            name = section + key
            names[f"{name} (row {index + 1})" if name in names else name] = index  # long keys are cut alike
    held = set(names.values())
    return tuple(sorted(names, key=names.__getitem__)), tuple(index in held for index in range(len(keys)))
