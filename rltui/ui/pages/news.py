"""What happened to the runs, newest first."""

from __future__ import annotations

from collections.abc import Sequence

from rltui.alerts.background import news_of
from rltui.alerts.events import Event
from rltui.analysis.wording import clock_time
from rltui.ui.data.state import is_unread, mark_read
from rltui.ui.looks import STATES
from rltui.ui.parts.context import Context
from rltui.ui.parts.list_page import Field, ListPage
from rltui.ui.rows import Row, Span, fill, paragraph, span

Item = tuple[str, Event]  # with its run's key

_LOOKS: dict[str, Span] = STATES | {"warning": ("!", "warning"), "new": ("+", "accent"), "best": ("▲", "good")}
_WORDS = {"new": "new run", "best": "new best"}
_NOTHING = "No news. Endings, warnings, new runs and new bests show here, also those of while rltui was closed."


class NewsPage(ListPage[Item]):
    """What it shows counts as read, and keeps its mark for as long as the page is open."""

    name = "news"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.of_a_run = False
        self._unread: set[Item] = set()

    def items(self) -> Sequence[Item]:
        runs = [run for run in self.run_list.runs if self.run_list.shows(run)]
        found = [
            (run.key, event)
            for run in runs
            for event in news_of(run)
            if self.finds(f"{run.name} {event.event} {event.kind} {event.message}")
        ]
        return sorted(found, key=lambda item: item[1].time)[::-1]

    def draw(self, width: int, height: int) -> list[Row]:
        items, now = self.items(), self.context.clock()
        self._unread.update((key, event) for key, event in items if is_unread(self.state, key, event))
        if not self.search:
            for key in dict(items):
                mark_read(self.state, self.run_list.reports[key].run)
        if not items:
            text = "Nothing matches." if self.search else _NOTHING
            return [self.heading(width, "News"), [], *paragraph(text, width, "muted")]
        room = min(max(map(len, self.run_list.names)), width // 4)
        short = self.run_list.short_names(room)

        def what(item: Item) -> Row:
            event = item[1]
            sign, role = _LOOKS.get(event.event, (" ", ""))
            return [span(f"{sign} {event.kind or _WORDS.get(event.event, event.event)}", role)]

        def when(item: Item) -> Row:
            mark = "• " if item in self._unread else "  "
            return [(mark, "accent"), (clock_time(item[1].time, now).removeprefix("today "), "muted")]

        ages = max(len(when(item)[1][0]) for item in (items[0], items[-1], *self.in_view)) + 2
        kinds = max(len(what(item)[0][0]) for item in items)
        rest = max(width - room - ages - kinds - 6, 10)
        fields: list[Field[Item]] = [
            Field("  when", ages, when),
            Field("run", room, lambda item: [(short[self.run_list.reports[item[0]].run.name], "")]),
            Field("what", kinds, what),
            Field("", rest, lambda item: [span(f" {item[1].message}")] if item[1].event != "new" else []),
        ]
        below = min(4, height // 4)
        rows = fill(self.table(fields, 1, width, height - 1 - below), height - 1 - below)
        chosen = self.chosen
        whole = [[], *paragraph(chosen[1].message, width)] if chosen and len(chosen[1].message) >= rest else []
        unread = f"{len(self._unread)} since you last looked" if self._unread else "nothing since you last looked"
        return [self.heading(width, "News", unread, self.position), *rows, *whole[:below]]

    def hints(self) -> Sequence[str]:
        return "back", "open open the run", "filter", "copy"

    def copied(self) -> str | None:
        return f"{self.run_list.reports[item[0]].run.name}: {item[1].message}" if (item := self.chosen) else None

    def do_open(self) -> None:
        if item := self.chosen:
            self.context.open_run(item[0])

    def do_filter(self) -> None:
        self.ask_search("news with", lambda: f"{len(self.items())} found")
