"""The Textual app and its one widget: keys, mouse and updates go to the session, and its rows to the terminal."""

from __future__ import annotations

import asyncio
import contextlib
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from rich.color import ANSI_COLOR_NAMES, Color
from rich.segment import Segment
from textual import events
from textual.app import App, ComposeResult, SuspendNotSupported
from textual.binding import BindingType
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from rltui.model import Series
from rltui.threads import spawn
from rltui.ui.actions import key_name
from rltui.ui.data.state import StateFile
from rltui.ui.rows import Row, width_of
from rltui.ui.shell.session import Session
from rltui.ui.terminal.graphics import Graphics
from rltui.ui.terminal.signals import stop_job
from rltui.ui.theme import Theme

if TYPE_CHECKING:
    from textual.widgets import OptionList

    from rltui.ui.terminal.typing import Editor

_OWN_COLOURS = {number: name for name, number in ANSI_COLOR_NAMES.items() if number < 16}  # the terminal's sixteen

TICK_SECONDS = 1.0  # countdowns show whole seconds
STILL_SECONDS = 5.0  # between frames while nothing on screen counts seconds
PAINT_SECONDS = 0.02  # Textual paints 60 times a second; after this it has painted the last frame
WARM_UP_SECONDS = 0.2  # from the first key to importing the charts, so that the key's own frame is not delayed


class Canvas(Widget):
    DEFAULT_CSS = "Canvas { width: 100%; height: 100%; }"
    ALLOW_SELECT = False

    def __init__(self, theme: Theme, on_mouse: Callable[[events.MouseEvent], None]) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self._strips: list[Strip] = []
        self._theme = theme
        self._report_mouse = on_mouse

    def show(self, rows: list[Row], theme: Theme) -> None:
        if theme is not self._theme or len(rows) != len(self.rows):
            self._theme = theme
            self._strips = [self._strip(row) for row in rows]
            self.refresh()
        elif changed := [y for y, row in enumerate(rows) if row != self.rows[y]]:
            for y in changed:
                self._strips[y] = self._strip(rows[y])
            self.refresh(*(Region(0, y, self._strips[y].cell_length, 1) for y in changed))
        self.rows = rows

    def _strip(self, row: Row) -> Strip:
        style = self._theme.style
        return Strip([Segment(text, style(role)) for text, role in row if text], width_of(row))

    def render_lines(self, crop: Region) -> list[Strip]:
        # Overriding this, and not `render_line`, skips Textual's style sheet and colour filters. The rows are styled
        # already, and the filters would replace the terminal's own 16 colours.
        blank = self._theme.style("")
        return [
            self._strips[y].crop_extend(crop.x, crop.right, blank)
            if y < len(self._strips)
            else Strip.blank(crop.width, blank)
            for y in crop.line_range
        ]

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.MouseEvent):
            self._report_mouse(event)
        else:
            await super().on_event(event)


def css_variables(theme: Theme) -> dict[str, str]:
    colours = theme.colours
    return {f"rl-{role}": _css(colours[role]) for role in ("text", "background", "muted", "accent", "highlight")} | {
        "rl-muted-style": "dim" if colours["muted"].is_default else "none",
        "rl-highlight-style": "reverse" if colours["highlight"].is_default else "bold",
    }


def _css(colour: Color) -> str:
    if colour.is_default:
        return "ansi_default"
    if colour.number in _OWN_COLOURS:
        return f"ansi_{_OWN_COLOURS[colour.number]}"
    return colour.get_truecolor().hex


def _warm_up() -> None:
    """Draw a tiny chart and drop it, so that the user's first chart does not wait for its imports."""
    from rltui.charts.chart import draw
    from rltui.charts.lines import Line
    from rltui.charts.view import View

    points = np.arange(3.0)
    draw([Line("", Series(points, points, points))], View(), 20, 8)


class Window(App[None], inherit_bindings=False):
    CSS = "Screen { background: ansi_default; overflow: hidden; }"
    BINDINGS: ClassVar[list[BindingType]] = []
    ENABLE_COMMAND_PALETTE = ALLOW_SELECT = False
    AUTO_FOCUS = None

    def __init__(self, session: Session, state_file: StateFile | None = None, frame_seconds: float = math.inf) -> None:
        self._frame_seconds = frame_seconds
        self.session, self._state_file, self._styled_for = session, state_file, session.theme
        super().__init__(ansi_color=True)
        self._editor: Editor | None = None
        self._last_key = ""
        session.host = self
        self.canvas = Canvas(session.theme, self._mouse)
        self.graphics = Graphics(self, self.canvas, session.picture_state)
        self._events: asyncio.AbstractEventLoop | None = None
        self._next_frame: asyncio.TimerHandle | None = None
        self._frame_asked = False
        self._warm = False  # whether the charts' imports have been started
        self._drawn_at = 0.0

    def get_css_variables(self) -> dict[str, str]:
        return super().get_css_variables() | css_variables(self._styled_for)

    def compose(self) -> ComposeResult:
        yield self.canvas

    def on_mount(self) -> None:
        self._events = asyncio.get_running_loop()
        self.session.feed.listener = self.session.picture_state.wake = lambda: self.from_thread(self._ask_frame)
        # After `fg` the terminal is blank, and a frame sends only the rows that have changed.
        self.app_resume_signal.subscribe(self, lambda _: self.refresh())
        self.set_interval(TICK_SECONDS, self.tick)
        self._frame()

    def on_unmount(self) -> None:
        self._events = None
        self._remember()

    def action_suspend_process(self) -> None:
        with contextlib.suppress(SuspendNotSupported), self.suspend():
            stop_job()

    def post_display_hook(self) -> None:
        self.graphics.displayed()

    def from_thread(self, call: Callable[[], object]) -> None:
        """Have the app's own thread make a call, without waiting for it."""
        if loop := self._events:
            with contextlib.suppress(RuntimeError):  # the loop has just closed
                loop.call_soon_threadsafe(call)

    def tick(self) -> None:
        session = self.session
        moving = bool(session.run_list.live or session.messages)
        session.tick()
        if moving or session.messages or abs(session.clock() - self._drawn_at) >= STILL_SECONDS:
            self._frame()
        self._remember()

    def _remember(self) -> None:
        if self._state_file:
            self._state_file.save(self.session.state)

    def _ask_frame(self) -> None:
        """Draw once after all the messages that are waiting. Drawing for each repeat of a key would fall behind."""
        if not self._frame_asked:
            self._frame_asked = True
            self.call_later(self._frame)

    def _frame(self) -> None:
        session, self._frame_asked = self.session, False
        self._drawn_at = session.clock()
        session.size = self.size.width, self.size.height
        session.catch_up()
        self.canvas.show(session.draw(self._frame_seconds), session.theme)
        self.graphics.show()
        if (self._editor and self._editor.dialog) is not session.dialog:
            self.call_later(self._follow_dialog)
        elif self._editor:
            self._editor.place()
        if self._next_frame:
            self._next_frame.cancel()
        delay = PAINT_SECONDS if session.frame_cache.unfinished else session.picture_state.again_in
        if delay and self._events:
            self._next_frame = self._events.call_later(delay, self._ask_frame)

    async def _follow_dialog(self) -> None:
        """Give the open dialog its widgets, and remove those of one that has closed."""
        session, dialog = self.session, self.session.dialog
        if (self._editor and self._editor.dialog) is dialog:
            return
        from rltui.ui.terminal.typing import editor_for

        with self.batch_update():
            old, self._editor = self._editor, editor_for(dialog, session.ascii) if dialog else None
            if old:
                await self.screen.remove_children(old.widgets)
            if self._editor:
                if self._styled_for is not session.theme:
                    self._styled_for = session.theme
                    self.refresh_css(animate=False)
                await self.screen.mount_all(self._editor.widgets)
            self._frame()
            if self._editor:
                self.screen.set_focus(self._editor.line, scroll_visible=False)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key):
            await self._key(event)
        elif isinstance(event, events.CursorPosition):
            self.graphics.answered()
        elif isinstance(event, events.Paste):
            await self._follow_dialog()
            if self._editor:
                self._editor.paste(event.text)
                self._ask_frame()
        else:
            await super().on_event(event)
            if isinstance(event, events.Resize):
                self._ask_frame()

    async def _key(self, event: events.Key) -> None:
        session, key = self.session, key_name(event.key, event.character)
        self.app_focus = True
        # Drawing settles the layout and the cursor, on which a key that was typed ahead may depend. The repeats of a
        # held key do not wait for it.
        if self._frame_asked and not session.dialog and key != self._last_key:
            self._frame()
        page, self._last_key = session.page, "" if session.dialog else key
        if not session.press(key):
            await self._follow_dialog()
            if self._editor:
                await self._editor.press(event)
        await self._follow_dialog()
        if session.page is page:
            self._ask_frame()
        else:
            self._frame()
        if not self._warm:
            self._warm = True
            self.set_timer(WARM_UP_SECONDS, lambda: spawn(_warm_up, "to prepare the charts"))

    def on_option_list_option_selected(self, clicked: OptionList.OptionSelected) -> None:
        if self._editor and clicked.option_list in self._editor.widgets and not self._editor.dialog.closed:
            self._editor.choose(clicked.option_index)
            self._ask_frame()

    def on_descendant_blur(self) -> None:
        """A click beside the text takes the focus, and with it the cursor, from a dialog that is still open."""
        if self._editor and self.app_focus and not self.focused:
            self.screen.set_focus(self._editor.line, scroll_visible=False)

    def _mouse(self, event: events.MouseEvent) -> None:
        session = self.session
        if isinstance(event, events.MouseScrollUp | events.MouseScrollDown):
            session.wheel(event.x, 1 if isinstance(event, events.MouseScrollDown) else -1)
        elif isinstance(event, events.MouseDown) and event.button == 1:
            session.click(event.x, event.y)
        elif isinstance(event, events.MouseMove) and event.button == 1 and not session.dialog:
            session.page.point(event.x)
        else:
            return
        self._ask_frame()
