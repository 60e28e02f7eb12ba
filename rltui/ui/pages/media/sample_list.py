"""One step's table: a row for each sample."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial

from rltui.analysis.media import LENGTH, NUMBER, Samples
from rltui.analysis.wording import number
from rltui.model import printable
from rltui.ui.pages.media.reader import marked, search_pattern
from rltui.ui.pages.media.view import Steps
from rltui.ui.parts.dialogs import Choice, Picker
from rltui.ui.parts.list_page import Field, ListPage, table_width
from rltui.ui.parts.subjects import finds
from rltui.ui.rows import Row

_NUMBER_WIDTHS = (6, 16)  # cells of a column of numbers, at least and at most
_TEXT_WIDTH = 14  # at least
_LEAD = 12  # characters shown before the match of a search


class SampleList(ListPage[int]):
    """A table inside the page. The order outlasts a change of step, and goes by the column's name."""

    def __init__(self, page: Steps, on_open: Callable[[], object]) -> None:
        super().__init__(page.context)
        self._page, self._on_open = page, on_open
        self.samples: Samples | None = None
        self.searching = False
        self._order: Sequence[int] = ()
        self._sort: str | int = NUMBER
        self._descending = False
        self._prompt = ""  # under the cursor in the table before

    def items(self) -> Sequence[int]:
        return self._order

    def cursor_moved(self, item: int) -> None:
        self._page.hold()

    def do_open(self) -> None:
        self._on_open()

    def take(self, samples: Samples | None, keep_prompt: bool) -> None:
        """Bring the order up to date. While a search is at work, the last order of the same table stays.

        With `keep_prompt`, the cursor goes to the same prompt in a new table, if that has it.
        """
        if samples is not self.samples:
            if self.samples and (row := self.chosen) is not None:
                self._prompt = self.samples.text(row, self.samples.prompt)
            self.samples, self._order = samples, ()
            self.show_top()
        if samples is None:
            return
        search, column, descending = self._page.search, self._sort_column(samples), self._descending

        def order() -> list[int]:
            rows = samples.matching(partial(finds, search)) if search else range(len(samples.rows))
            return samples.ordered(rows, column, descending)

        done = self._page.background.now("order", (samples, search, column, descending), order)
        self.searching = done is None
        if done and done.value is not None and done.value is not self._order:
            self._order = done.value
            self.show_top()
            if keep_prompt and (same := set(samples.answers(self._prompt))):
                self.choose(next((row for row in self._order if row in same), -1))

    def _sort_column(self, samples: Samples) -> int:
        if isinstance(self._sort, int):
            return self._sort
        return samples.columns.index(self._sort) if self._sort in samples.columns else NUMBER

    def sort_by(self, samples: Samples, column: int) -> None:
        """Numbers begin with the highest. The same column again reverses the order."""
        again, highest_first = column == self._sort_column(samples), column == LENGTH or column in samples.numeric
        self._descending = not self._descending if again else highest_first
        self._sort = samples.columns[column] if column >= 0 else column

    def reverse(self) -> None:
        self._descending = not self._descending

    def ask_sort(self) -> None:
        if samples := self.samples:
            columns = [*self._leading(samples)[1:], *range(len(samples.columns)), NUMBER]
            notes = {NUMBER: "as logged", LENGTH: "of the response, in characters"}
            choices = [
                Choice(_title(samples, column), notes.get(column, ""), partial(self.sort_by, samples, column))
                for column in dict.fromkeys(columns)
            ]
            self.context.ask(Picker("Sort by", choices))

    def _leading(self, samples: Samples) -> list[int]:
        return [
            NUMBER,
            *([samples.score] if samples.score is not None else []),
            *([LENGTH] if samples.response is not None else []),
        ]

    def rows(self, samples: Samples, width: int, height: int) -> list[Row]:
        """Further columns come as there is room. The reader has them all."""
        texts = [column for column in (samples.prompt, samples.response) if column is not None]
        leading, others = self._leading(samples), range(len(samples.columns))
        if samples.response is None:
            texts += [column for column in others if column not in samples.numeric and column not in texts]
            texts = texts[: max(width // (2 * _TEXT_WIDTH), 1)]
        sort = self._sort_column(samples)
        leading += [sort] if sort in samples.numeric and sort not in leading else []
        fields = [self._number_field(samples, column) for column in leading]
        room = width * 2 // 5 if samples.response is not None else width - 2 - (_TEXT_WIDTH + 2) * len(texts)
        for column in samples.numeric[:width]:
            if column not in leading and (samples.response is None or samples.columns[column] != "step"):
                field = self._number_field(samples, column)
                fields += [field] if table_width([*fields, field], 2) <= room else []
        room = width - 2 - table_width(fields, 2) - 2 * len(texts)
        shares = [2, 3] if texts == [samples.prompt, samples.response] else [1] * len(texts)
        for column, share in zip(texts, shares, strict=True):
            size = max(room * share // sum(shares), 4)
            cell, click = partial(self._preview, samples, column, size), partial(self.sort_by, samples, column)
            fields.append(Field(self._marked_title(samples, column), size, cell, click=click))
        return self.table(fields, 0, width, height, fixed=len(fields), gap=2)

    def _marked_title(self, samples: Samples, column: int) -> str:
        sorted_by = column == self._sort_column(samples) and (column != NUMBER or self._descending)
        return _title(samples, column) + ("▲▼"[self._descending] if sorted_by else "")

    def _number_field(self, samples: Samples, column: int) -> Field[int]:
        def cell(row: int) -> Row:
            value = samples.number(row, column)
            if column < 0:
                return [(str(int(value)), "muted" if column == NUMBER else "")]
            if math.isnan(value) or isinstance(samples.rows[row][column], bool):
                return [(printable(samples.text(row, column)[:20]), "muted")]
            return [(number(value), "number")]

        title = self._marked_title(samples, column)
        least = len(str(len(samples.rows))) if column == NUMBER else _NUMBER_WIDTHS[0]
        size = min(max(len(title), least), _NUMBER_WIDTHS[1])
        return Field(title, size, cell, right=True, click=partial(self.sort_by, samples, column))

    def _preview(self, samples: Samples, column: int, width: int, row: int) -> Row:
        """One line of a text: from a search's match, or from where the prompts differ."""
        text, pattern = samples.text(row, column), search_pattern(self._page.search)
        start = samples.shared_start if column == samples.prompt else 0
        if (found := pattern and pattern.search(text)) and not start <= found.start() < start + width - _LEAD:
            start = max(found.start() - _LEAD, 0)
        line = printable(" ".join(text[start : start + 4 * width].split()))
        return [("…" if start else "", "muted"), *marked(line, pattern)]


def _title(samples: Samples, column: int) -> str:
    return {NUMBER: "#", LENGTH: "length"}.get(column) or samples.columns[column]
