"""The interface without its terminal: key presses and updates go in, rows come out."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from rltui.alerts.background import Watch
from rltui.alerts.options import Alerts
from rltui.analysis.report import Report
from rltui.ui.actions import COMMANDS, OF_A_RUN, Keymap
from rltui.ui.data.feed import Feed
from rltui.ui.data.frame_cache import FrameCache
from rltui.ui.data.pictures import PictureState
from rltui.ui.data.run_list import RunList
from rltui.ui.data.state import ViewState, mark_read
from rltui.ui.pages.run import RunPage
from rltui.ui.pages.table.page import TablePage
from rltui.ui.pages.text import TextPage
from rltui.ui.parts.context import Drawable, Zone
from rltui.ui.parts.dialogs import Dialog
from rltui.ui.parts.page import Page
from rltui.ui.rows import Row, fill, fit, span, to_ascii
from rltui.ui.shell.commands import Commands, Host
from rltui.ui.shell.frame import TabStrip, footer
from rltui.ui.shell.messages import MOST, NEWS_SECONDS, REPLY_SECONDS, Message, News, message_rows
from rltui.ui.shell.saver import Saver
from rltui.ui.theme import TRUE_COLOUR, Theme

if TYPE_CHECKING:
    from rltui.ui.pages.compare import Comparison


class Session:
    """The `Context` of every page, and the `Shell` of the commands."""

    host: Host

    def __init__(
        self,
        paths: Sequence[str],
        feed: Feed,
        state: ViewState,
        keymap: Keymap,
        theme: Theme,
        *,
        ascii: bool = False,
        bell: bool = False,
        colour: bool = True,
        depth: int = TRUE_COLOUR,
        alerts: Alerts | None = None,
    ) -> None:
        self.paths, self.feed, self.state, self.keymap = paths, feed, state, keymap
        self.clock: Callable[[], float] = feed.clock
        self.ascii, self.colour, self._bell = ascii, colour, bell
        self._depth = depth
        self.set_theme(theme)
        self.run_list = RunList(state, self.clock, self._run_changed)
        self.frame_cache = FrameCache()
        self.saver = Saver(lambda: feed.listener())
        self.picture_state = PictureState()
        self.watch = Watch(paths, alerts or Alerts(), lambda: feed.latest.snapshot, self.clock)
        state.first_opened = state.first_opened or float(self.clock())
        self._commands = Commands(self)
        self.table, self.run_page = TablePage(self), RunPage(self)
        self.pages: list[Page] = [self.table]
        self._comparison: Comparison | None = None
        self._dialog: Dialog | None = None
        self.messages: list[Message] = []
        self.zones: list[Zone] = []
        self.size = (80, 24)
        self._tabs, self._news = TabStrip(self), News(self.clock())
        self._opening = True  # whether the runs that arrive still decide the page and the cursor

    @property
    def page(self) -> Page:
        return self.pages[-1]

    @property
    def dialog(self) -> Dialog | None:
        return None if self._dialog is None or self._dialog.closed else self._dialog

    def set_theme(self, theme: Theme) -> None:
        self.run_colours = len(theme.runs)
        self.theme = theme.on_terminal(self._depth) if self.colour else theme.without_colour()
        self.tinted = self.theme.tinted and not self.ascii

    def open_run(self, key: str) -> None:
        if key in self.run_list.reports:
            self.run_list.current = key
            self.pages = [self.table, self.run_page]

    def open_metric(self, name: str, step: float | None = None) -> None:
        from rltui.ui.pages.chart import ChartPage

        self.run_page.set_search("")
        self.run_page.subject.metric = name
        self.show(ChartPage(self, self.run_page.subject, step))

    def _open_comparison(self) -> Comparison | None:
        """It ends when its view is closed, in whatever way."""
        if self._comparison and self._comparison.page not in self.pages:
            self._comparison = None
        return self._comparison

    def comparing(self) -> Comparison:
        """The screen for comparing that is open, or else a new one."""
        from rltui.ui.pages.compare import Comparison

        return self._open_comparison() or Comparison(self, self.page.metric_in_view())

    def open_view(self, name: str) -> None:
        if self.run_list.compared():
            self._comparison = self.comparing()
            self._comparison.turn_to(name)
            self.pages = [*(one for one in self.pages if one.of_a_run), self._comparison.page]

    def show(self, page: Drawable) -> None:
        """Open a page on top; one of its kind that is open already makes way, with all above it."""
        assert isinstance(page, Page)
        if type(page) is TextPage:  # a text belongs to the page that it was opened from
            page.of_a_run = self.page.of_a_run and bool(self.run_list.reports)
        kinds, kind = [(type(one), one.of_a_run) for one in self.pages], (type(page), page.of_a_run)
        self.pages = [*self.pages[: kinds.index(kind) if kind in kinds else None], page]

    def close_page(self) -> None:
        self.pages = self.pages[:-1] or [self.table]

    def step_in_view(self) -> tuple[float, str] | None:
        return self.page.step_in_view()

    def key(self, action: str) -> str:
        return self.keymap.told(action, self.page.name)

    def ask(self, dialog: Dialog) -> None:
        self._dialog = dialog

    def add_zone(self, zone: Zone) -> None:
        self.zones.append(zone)

    def say(self, text: str, role: str = "accent") -> None:
        self._tell(Message("", text, role, self.clock() + REPLY_SECONDS))

    def _tell(self, *new: Message) -> None:
        """A plain reply, such as that a file is being written, gives way to whatever follows it."""
        kept = [one for one in self.messages if one.role != "accent"]
        self.messages = [*kept, *new][-MOST:]

    def catch_up(self) -> None:
        """Take in what the feed has found, and how the files being written have fared."""
        while self.saver.results:
            text, written = self.saver.results.popleft()
            self.say(text, "good" if written else "bad")
        run_list, current = self.run_list, self.run_list.current
        if self.feed.latest is run_list.update:
            return
        run_list.take(self.feed.latest)
        if self._opening and run_list.reports:
            in_view = [run_list.reports[key].status.state for key in run_list.keys[: self.size[1] // 2]]
            run_list.go_to(in_view.index("running") if "running" in in_view and not run_list.loading else 0)
            self.table.show_top()
            alone = len(run_list.update.snapshot.runs) == 1 and run_list.keys
            self.pages = [self.table, self.run_page] if alone else [self.table]
            self._opening = run_list.loading or bool(alone)  # a lone run may be the first of a sweep
        elif any(page.of_a_run for page in self.pages[1:]):
            gone = current not in run_list.reports
            if gone or not run_list.current:  # none is current once the last run is hidden
                self.pages, self._dialog = [self.table], None
            if gone:
                self.say("The run's files are gone.", "warning")

    def tick(self) -> None:
        self.run_list.tick()
        while self.watch.complaints:
            self._tell(Message("", f"! alerts: {self.watch.complaints.popleft()}", "bad", self.clock() + NEWS_SECONDS))
        self.messages = [one for one in self.messages if one.until > self.clock()]

    def _run_changed(self, old: Report | None, new: Report) -> None:
        if news := list(self._news.between(old, new, self.clock(), self.run_list.loading)):
            self._tell(*news)
            if self._bell:
                self.host.bell()

    def press(self, key: str) -> bool:
        """Act on a key. False if it is left to the open dialog."""
        self._opening, self.messages = False, []
        action = self.keymap.action(self.page.name, key)
        if key == "ctrl+c":
            self.host.exit()
        elif self.dialog and not (action == "suspend" and len(key) > 1):
            return False
        elif action:
            self._note_looking()
            self.act(action)
            self._note_looking()
        return True

    def _note_looking(self) -> None:
        """A tab that stood open all night has not been looked at until a key is pressed."""
        if self.page is self.run_page and (report := self.run_list.reports.get(self.run_list.current)):
            mark_read(self.state, report.run)

    def handler(self, action: str) -> Callable[[], None] | None:
        """What carries out an action on the page in view, if it applies there."""
        pages = COMMANDS[action].pages
        if self.page.name not in pages or (pages == OF_A_RUN and not self.page.of_a_run):
            return None
        return getattr(self.page, f"do_{action}", None) or self._commands.handler(action)

    def act(self, action: str) -> None:
        if handler := self.handler(action):
            handler()

    def click(self, x: int, y: int) -> None:
        self._opening, self.messages = False, []
        if self.dialog:
            self.dialog.click(x, y)
        elif zone := next((zone for zone in reversed(self.zones) if x in zone.columns and y in zone.lines), None):
            zone.take()
        else:
            self.page.point(x)

    def wheel(self, x: int, direction: int) -> None:
        self._opening = False
        if not self.dialog:
            self.page.wheel(x, direction)

    def draw(self, seconds: float = math.inf) -> list[Row]:
        """After `seconds`, the small charts that are left are put off to the next frame."""
        width, height = self.size
        self.zones = []
        comparison = self._open_comparison()
        self.frame_cache.begin_frame(seconds, keep=comparison is not None)  # so that going back to a view is quick
        self.picture_state.begin_frame(covered=bool(self.dialog))
        problems = self.run_list.update.snapshot.problems if self.run_list.reports and height > 8 else ()
        problems = (*self.feed.faults.tracebacks, *self.run_list.task_problems, *problems)
        more = f" (and {len(problems) - 1} more)" if problems[1:] else ""
        banner = [[span(f" ! {problem}{more}", "warning")] for problem in problems[:1]]
        told = message_rows(self.messages, width)[: max(height // 4, 1)]
        page, room = self.page, max(height - 1 - len(banner) - max(len(told), 1), 1)
        page.place(1 + len(banner), room)
        body = fill(page.draw(max(width, 10), room), room)
        rows = [
            self._tabs.draw(page, width, self.feed.behind_by, comparison),
            *banner,
            *body,
            *(told or [footer(self, page, width, height - 1)]),
        ]
        rows = [fit(row, width) for row in rows[: max(height, 1)]]
        if self.dialog:
            self.dialog.draw(rows, width)
        self.feed.source.focus(self.run_list.current or None)
        self.feed.source.explain(any(one.name == "unread" for one in self.pages))
        if self.ascii:
            return [[(text if text.isascii() else to_ascii(text), role) for text, role in row] for row in rows]
        return rows
