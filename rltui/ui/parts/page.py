"""What every page has. A page is no widget: it turns what the context knows into rows, and opens no file."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from rltui.model import Run
from rltui.ui.parts.context import Context, Zone
from rltui.ui.parts.dialogs import Prompt
from rltui.ui.parts.subjects import finds
from rltui.ui.rows import Row, Span, fit, join, rule, span, thumb_of, width_of

if TYPE_CHECKING:
    from rltui.analysis.study.results import Study
    from rltui.charts.subplots import Estimates, Subplot

Figure = tuple[Sequence[Sequence["Subplot | Estimates"]], Sequence[str]]
TITLE_KEPT = 18  # cells of a title that its notes leave to it, at the least


class Page:
    name: ClassVar[str]  # its line in `actions.PAGES`
    of_a_run = True  # shows the current run, and so follows Tab

    def __init__(self, context: Context) -> None:
        self.context, self.run_list, self.state = context, context.run_list, context.state
        self.top, self.page_size = 1, 1
        self.search = ""

    @property
    def run(self) -> Run:
        return self.run_list.reports[self.run_list.current].run

    def place(self, top: int, height: int) -> None:
        self.top, self.page_size = top, max(height - 2, 1)

    def draw(self, width: int, height: int) -> list[Row]:
        raise NotImplementedError

    def hints(self) -> Sequence[str]:
        """For the footer, most wanted first: an action's id or several joined by `/`, and then perhaps a label."""
        return ("back",)

    def move(self, by: int) -> None:
        """Move the cursor or the view down by so many items."""

    def metric_in_view(self) -> str | None:
        """The metric that a comparing page opens on. None stands for the headline."""
        return None

    def step_in_view(self) -> tuple[float, str] | None:
        """The step that is pointed at, and what it counts. The page of media opens there."""
        return None

    def point(self, x: int) -> None:
        """A click or drag on the page that no zone took."""

    def wheel(self, x: int, direction: int) -> None:
        self.move(direction)

    def copied(self) -> str | None:
        """The value in view, for the clipboard."""
        return None

    def exported(self) -> tuple[Sequence[Run], Sequence[str]]:
        """The runs in view, and their metrics in view or else none for all."""
        return [self.run] if self.of_a_run else self.run_list.compared(), ()

    def figure(self) -> Figure:
        """For a page with charts: their sections and the caption, as `save_figure` takes them."""
        return (), ()

    def study_in_view(self) -> Study | None:
        return None

    def item_in_view(self) -> tuple[str, str, Callable[[], bytes]] | None:
        """What was logged as a file of its own: its ending, what to call it, and its content."""
        return None

    def zone(self, x: int, y: int, width: int, height: int, take: Callable[[], object]) -> None:
        self.context.add_zone(Zone(range(x, x + width), range(self.top + y, self.top + y + height), take))

    def scrollbar(self, rows: list[Row], y: int, width: int, shown: range, count: int) -> list[Row]:
        """The rows, which start on line `y` and show a part of `count` items, with a bar in their last cell."""
        if len(shown) >= count or not rows:
            return rows
        thumb, last = thumb_of(shown, count, len(rows)), max(len(rows) - 1, 1)
        track = " " if self.context.ascii else "│"  # in ASCII it would look like the thumb
        for line in range(len(rows)):
            self.zone(width - 1, y + line, 1, 1, partial(self.scroll_to, line / last, count))
        return [
            [*fit(row, width - 1), ("┃", "accent") if line in thumb else (track, "border")]
            for line, row in enumerate(rows)
        ]

    def scroll_to(self, share: float, count: int) -> None:
        """A click on the scrollbar, at this share of its height."""
        self.move(-sys.maxsize)
        self.move(round(share * (count - 1)))

    def key(self, action: str) -> str:
        """How to tell the user to do something."""
        return self.context.key(action)

    def heading(self, width: int, title: str, *notes: str) -> Row:
        """A rule with the page's title, the search in force and such notes as fit."""
        searched: list[Span] = [span(f"  /{self.search}", "accent")] if self.search else []
        left = [span(title, "bold"), *searched]
        room = width - 6 - min(width_of(left), max(width // 3, TITLE_KEPT))
        noted = join(([span(note, "muted")] for note in notes if note), width=room)
        return rule(width, left, noted if width_of(noted) <= room else [])

    def finds(self, text: str) -> bool:
        return not self.search or finds(self.search, text)

    def set_search(self, text: str) -> None:
        self.search = text

    def ask_search(self, label: str, counted: Callable[[], str]) -> None:
        self.context.ask(Prompt(label, self.search, self.set_search, counted, live=True))

    def do_back(self) -> None:
        if self.search:
            self.set_search("")
        else:
            self.context.close_page()

    def do_up(self) -> None:
        self.move(-1)

    def do_down(self) -> None:
        self.move(1)

    def do_page_up(self) -> None:
        self.move(-self.page_size)

    def do_page_down(self) -> None:
        self.move(self.page_size)

    def do_first(self) -> None:
        self.move(-sys.maxsize)

    def do_last(self) -> None:
        self.move(sys.maxsize)
