"""Two-column tables between rules of dashes, with a bar around each cell."""

from __future__ import annotations

from functools import lru_cache

from rltui.formats.grammars.console import ConsoleReader
from rltui.formats.grammars.rows import Axes, Rows
from rltui.formats.grammars.values import number
from rltui.model import Recording, limits

_RULE = "-------"


class FramedTables(ConsoleReader):
    """A table counts once its closing rule has come. Other lines go to `line`."""

    def __init__(self, out: Recording, axes: Axes) -> None:
        super().__init__(out)
        self.rows = Rows(axes)
        self._open: list[str] | None = None  # the rows since the last rule

    def table(self, values: dict[str, float]) -> None:
        self.rows.write(self.out, values)
        self.advanced(self.rows.step)

    def gap(self) -> None:
        self._open = None

    def lines(self, lines: list[str]) -> None:
        rows = self._open
        for line in lines:
            if rows is not None and line[:2] == "| " and line[-2:] == " |":
                rows.append(line)
                continue
            bare = line.strip()
            if bare.endswith(_RULE):  # a bar or a prompt may be glued to its front
                if rows and (values := _values(rows, self.out)):
                    self.table(values)
                rows = []
            elif rows is not None and bare.startswith("| "):
                if bare.endswith("|"):
                    rows.append(bare)
            elif bare:
                # The same rule opens and closes, so rows count only right after one. Stray lines may interrupt them.
                rows = rows or None
                self.line(line.rstrip())
        self._open = rows if rows is None or len(rows) <= limits.METRICS else None


def _values(rows: list[str], out: Recording) -> dict[str, float]:
    # One split serves the whole table, and its names are worked out once for all tables of that shape.
    cells = "".join(rows).split("|")
    if len(cells) == 3 * len(rows) + 1:
        keys, texts = cells[1::3], cells[2::3]
    else:
        pairs = [pair for row in rows if len(pair := row[1:-1].split("|", 1)) == 2]
        keys, texts = [key for key, _ in pairs], [text for _, text in pairs]
    names = _names(tuple(keys))
    try:
        return {name: float(texts[index]) for index, name in names}
    except ValueError:
        found = {name: number(texts[index]) for index, name in names}
    for index, name in names:
        if found[name] is None and "\ufffd" in texts[index]:
            out.warn(f"a damaged value of {name} was skipped")
    return {name: value for name, value in found.items() if value is not None}


@lru_cache(maxsize=256)
def _names(keys: tuple[str, ...]) -> tuple[tuple[int, str], ...]:
    """Each metric's row and full name. A key that ends in `/` heads the indented keys below it."""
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
    return tuple((index, name) for name, index in names.items())
