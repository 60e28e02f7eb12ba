"""The one scrolling table, and the base of every page that has one."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Generic, TypeVar

from rltui.ui.parts.context import Context
from rltui.ui.parts.page import Page
from rltui.ui.rows import Row, Scroll, Span, fit, position, shorten, tint

Item = TypeVar("Item", bound=Hashable)


@dataclass(frozen=True)
class Field(Generic[Item]):
    """One column of a table, as it is drawn."""

    title: str | Sequence[Span]  # a word, or a span for each line of the header
    width: int
    cell: Callable[[Item], Row]
    right: bool = False
    click: Callable[[], object] | None = None  # on its title

    def titles(self) -> Sequence[Span]:
        return [(shorten(self.title, self.width), "muted bold")] if isinstance(self.title, str) else self.title


class ListPage(Page, Generic[Item]):
    """A page with a table: a cursor that stays on its item, scrolling both ways, and clicks.

    A subclass lists its `items`, calls `table` from `draw`, and acts on `chosen` in `do_open`. An item is a name or a
    number that stays the same while the runs change. Only the rows in view are drawn. A page whose items are no
    single rows, such as the findings, calls `blocks` instead.
    """

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.position = ""  # such as `1-18 of 500`, as last drawn
        self.in_view: Sequence[Item] = ()
        self.across = 0  # fields scrolled out on the left
        self.fields_in_view = 0  # besides the fixed ones
        self._scroll = Scroll()
        self._view = Scroll()  # over the rows of blocks
        self._items: Sequence[Item] = ()
        self._more = False  # whether there are fields beyond the right edge
        self._wanted: Sequence[int] = ()

    def items(self) -> Sequence[Item]:
        raise NotImplementedError

    def stamp(self, item: Item) -> object:
        """An item's row is drawn again only when this changes; by default, in every frame."""
        return object()

    def whole_row(self, item: Item, width: int) -> Row | None:
        """What an item shows in place of the table's cells, if it has none."""
        return None

    def cursor_moved(self, item: Item) -> None:
        """The user has put the cursor on an item."""

    def do_open(self) -> None:
        """Enter, or a click on the cursor's row."""

    @property
    def chosen(self) -> Item | None:
        """The item under the cursor."""
        items = self._listed()
        return items[self._scroll.cursor] if items else None

    @property
    def is_wider(self) -> bool:
        """Whether some fields are out of view, as last drawn."""
        return self._more or self.across > 0

    def choose(self, item: Item) -> None:
        if item in (items := self._listed()):
            self._scroll.cursor = items.index(item)

    def show_top(self) -> None:
        self._scroll, self._items = Scroll(), self.items()

    def reveal(self, fields: Sequence[int]) -> None:
        """Have the next frame scroll sideways to these fields, counted from the first that is not fixed."""
        self._wanted = sorted(fields)

    def _listed(self) -> Sequence[Item]:
        before, self._items = self._items, self.items()
        if before is not self._items and before and (item := before[self._scroll.cursor]) in self._items:
            self._scroll.follow(self._items.index(item))
        self._scroll.move(0, len(self._items))
        return self._items

    def table(
        self, fields: Sequence[Field[Item]], y: int, width: int, height: int, *, fixed: int = 1, gap: int = 1
    ) -> list[Row]:
        """At most `height` rows, header included, for line `y` of the page. The first `fixed` fields never scroll."""
        items, fields = self._listed(), self._in_view(fields, fixed, width - 2, gap)
        gaps = [0, *(gap_between(left.right, right.right, gap) for left, right in pairwise(fields))]
        rows = self._header(fields, gaps, y, width)
        self.page_size = max(height - len(rows), 1)
        shown = self._scroll.window(len(items), self.page_size)
        self.position, self.in_view = position(shown, len(items)), items[shown.start : shown.stop]
        layout = [(one.title, one.width) for one in fields], gaps, width
        header = len(rows)

        def cells(item: Item) -> Row:
            return self.whole_row(item, width - 2) or _line([one.cell(item) for one in fields], fields, gaps)

        for index, item in enumerate(self.in_view, shown.start):
            self.zone(0, y + len(rows), width, 1, partial(self.click, item))
            row = self.context.frame_cache.get(("row", item), (self.stamp(item), layout), partial(cells, item))
            if index == self._scroll.cursor:
                rows.append(tint(fit([("›", "accent bold"), *row], width - bool(self.position)), "cursor"))
            else:
                rows.append([(" ", "accent bold"), *row])
        return [*rows[:header], *self.scrollbar(rows[header:], y + header, width, shown, len(items))]

    def blocks(self, blocks: Sequence[tuple[Item | None, list[Row]]], y: int, width: int, height: int) -> list[Row]:
        """Like `table`, for items of several rows each. The cursor passes over the rows that have no item."""
        chosen, view = self.chosen, self._view
        rows: list[Row] = []
        owners: list[Item | None] = []
        lead = 0  # where the rows begin that lead up to the next item, such as its heading
        for item, block in blocks:
            if item is not None and item == chosen:
                view.cursor, view.top = len(rows) + min(len(block), height) - 1, min(view.top, lead)
                marked = ([(" " if at else "›", "accent"), *row] for at, row in enumerate(block))
                rows += [tint(fit(row, width - 1), "cursor") for row in marked]
            else:
                rows += [[(" ", ""), *row] for row in block]
            owners += [item] * len(block)
            lead = lead if item is None else len(rows)
        shown = view.window(len(rows), height)
        for line, item in enumerate(owners[shown.start : shown.stop], y):
            if item is not None:
                self.zone(0, line, width, 1, partial(self.click, item))
        return self.scrollbar(rows[shown.start : shown.stop], y, width, shown, len(rows))

    def scroll_to(self, share: float, count: int) -> None:
        super().scroll_to(share, len(self.items()))  # the bar may count rows, and the cursor moves by items

    def _in_view(self, fields: Sequence[Field[Item]], fixed: int, room: int, gap: int) -> list[Field[Item]]:
        def fitting() -> list[Field[Item]]:
            shown = list(fields[:fixed])
            for one in fields[fixed + self.across :]:
                if len(shown) > fixed and table_width([*shown, one], gap) > room:
                    break
                shown.append(one)
            return shown

        if wanted := self._wanted:
            self.across = min(self.across, wanted[0])
            while self.across < wanted[0] and self.across + len(fitting()) - fixed <= wanted[-1]:
                self.across += 1
        self._wanted, self.across = (), max(0, min(self.across, len(fields) - fixed - 1))
        shown = fitting()
        self.fields_in_view, self._more = len(shown) - fixed, self.across + len(shown) < len(fields)
        return shown

    def _header(self, fields: Sequence[Field[Item]], gaps: Sequence[int], y: int, width: int) -> list[Row]:
        titles = [one.titles() for one in fields]
        lines = max(map(len, titles))
        x = 1
        for one, gap in zip(fields, gaps, strict=True):
            if one.click:
                self.zone(x + gap, y, one.width, lines, one.click)
            x += gap + one.width
        rows = [
            [(" ", ""), *_line([list(own[line : line + 1]) for own in titles], fields, gaps)] for line in range(lines)
        ]
        for row in rows[:1]:
            row[0] = ("‹" if self.across else " ", "accent")
            row[:] = [*fit(row, width - 1), ("›" if self._more else " ", "accent")]
        return rows

    def click(self, item: Item) -> None:
        """Choose the item, or open it if it is chosen already."""
        again = item == self.chosen
        self.choose(item)
        self.cursor_moved(item)
        if again:
            self.do_open()

    def move(self, by: int) -> None:
        if items := self._listed():
            self._scroll.move(by, len(items))
            self.cursor_moved(items[self._scroll.cursor])

    def do_left(self) -> None:
        self.across = max(self.across - 1, 0)

    def do_right(self) -> None:
        self.across += self._more


def gap_between(first_is_right: bool, second_is_right: bool, gap: int) -> int:
    """With one space between them, a field set to the right and the next set to the left would read as one."""
    return max(gap, 2) if first_is_right and not second_is_right else gap


def table_width(fields: Sequence[Field[Item]], gap: int) -> int:
    gaps = sum(gap_between(left.right, right.right, gap) for left, right in pairwise(fields))
    return gaps + sum(one.width for one in fields)


def _line(cells: Sequence[Row], fields: Sequence[Field[Item]], gaps: Sequence[int]) -> Row:
    row: Row = []
    for cell, field, gap in zip(cells, fields, gaps, strict=True):
        row += [(" " * gap, ""), *fit(cell, field.width, right=field.right)]
    return row
