"""A config drawn as a tree, for a run's tab and the config page. Values are cut to fit, and names are not."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from rltui.analysis.runs import parted
from rltui.model import Config
from rltui.ui.looks import type_name, value_span
from rltui.ui.rows import Row, beside, fit, span, width_of

_INDENT = 2
_DEEPEST = 8  # levels; what lies deeper keeps its slashes
_GAP = 2  # cells between a name and its value
_VALUE = 12  # cells of a value for which a narrow screen widens a column; a path would crowd out the next one
_LONG_VALUE = 20  # likewise for a wide screen
_LEAST_SHARE = 3  # keys of a section, where there are too many sections to show them all


class Line(NamedTuple):
    """A setting, or with no key the heading of a branch."""

    name: str
    key: str | None = None
    above: tuple[str, ...] = ()  # the names of the branches that it is in

    @property
    def label_width(self) -> int:
        return _INDENT * len(self.above) + cell_len(self.name)


class Block(NamedTuple):
    rows: list[Row]
    keys: int  # how many it shows


def tree(keys: Iterable[str]) -> list[Line]:
    """In the order given, with each branch's settings before its branches."""
    return list(_branch([(key.split("/"), key) for key in keys], ()))


def _branch(keys: Sequence[tuple[list[str], str]], above: tuple[str, ...]) -> Iterator[Line]:
    """Each key comes with the parts of its name that lie below `above`."""
    branches: dict[str, list[tuple[list[str], str]]] = {}
    for parts, key in keys:
        if parts[1:] and len(above) < _DEEPEST:
            branches.setdefault(parts[0], []).append((parts[1:], key))
        else:
            yield Line("/".join(parts), key, above)
    for name, members in branches.items():
        yield Line(name, None, above)
        yield from _branch(members, (*above, name))


def names_width(lines: Iterable[Line], most: int) -> int:
    """Where the values begin. A name longer than `most` pushes its own value aside."""
    return max((line.label_width for line in lines if line.key and line.label_width <= most), default=0)


def line_row(config: Config, line: Line, names: int, *, typed: bool = False, marked: Collection[str] = ()) -> Row:
    indent = " " * (_INDENT * len(line.above))
    if line.key is None:
        return [span(indent + line.name, "accent" if line.above else "accent bold")]
    value = config[line.key]
    label = [span(indent + line.name, "bold" if line.key in marked else "")]
    kind = [(f"{type_name(value):<7}", "muted")] if typed else []
    return [*fit(label, max(names, width_of(label)) + _GAP), *kind, value_span(value)]


def _columns(lines: Sequence[Line], height: int) -> Iterator[list[Line]]:
    """None ends in a heading, and one that begins within a branch repeats the headings that it is under."""
    start = 0
    while start < len(lines):
        above = lines[start].above
        column = [Line(name, None, above[:depth]) for depth, name in enumerate(above)]
        stop = start + height - len(column)
        while start < stop < len(lines) and lines[stop - 1].key is None:
            stop -= 1
        if stop <= start:
            return
        yield column + list(lines[start:stop])
        start = stop


def _block(config: Config, lines: Sequence[Line], width: int, height: int, marked: Collection[str]) -> Block:
    """As many columns as fit. The last one's values may take the rest of the width."""
    blocks: list[list[Row]] = []
    widths: list[int] = []
    shown = 0
    for column in _columns(lines, height):
        names = names_width(column, width - _VALUE - _GAP)
        rows = [[(" ", ""), *line_row(config, line, names, marked=marked)] for line in column]
        labels = 1 + max(line.label_width for line in column) + _GAP
        wide = min(max(map(width_of, rows)), labels + max(_VALUE, min(width // 5, _LONG_VALUE)))
        if sum(widths) + min(wide, labels + _VALUE // 2) > width:
            break
        blocks.append(rows)
        widths.append(wide + 1)
        shown += sum(line.key is not None for line in column)
    widths[-1:] = [min(max(map(width_of, rows)), width - sum(widths[:-1])) for rows in blocks[-1:]]
    return Block(beside(blocks, widths), shown)


def fitted(config: Config, first: Sequence[str], width: int, height: int, *, tall: bool = False) -> Block:
    """All of a config, in the fewest rows unless `tall`; or else the keys `first`, and the start of each section."""

    def laid_out(keys: Sequence[str], rows: int = height, lead: Sequence[str] = ()) -> Block:
        return _block(config, [*tree(lead), *tree(keys)], width, rows, first)

    keys = list(config)
    if len(keys) <= width * height // _VALUE and laid_out(keys).keys == len(keys):
        least = min(_LEAST_SHARE + 1, height) if any("/" in key for key in keys) else 0  # or it would be all headings
        fewest = bisect_left(range(height), len(keys), lo=least, key=lambda rows: laid_out(keys, rows).keys)
        return laid_out(keys, height if tall else fewest)
    others = (key for key in keys if key not in first)
    sections = parted(others, lambda key: key.partition("/")[0] if "/" in key else "")

    def starts(share: int) -> list[str]:
        return [key for members in sections.values() for key in members[:share]]

    def overflows(share: int) -> bool:
        return laid_out(starts(share), lead=first).keys < len(first) + len(starts(share))

    too_many = bisect_left(range(width * height // _VALUE), True, lo=_LEAST_SHARE + 1, key=overflows)
    return laid_out(starts(too_many - 1), lead=first)
