"""All that a page may know and do. The shell provides it, so no page depends on the shell or on Textual."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple, Protocol

from rltui.ui.actions import Keymap
from rltui.ui.data.frame_cache import FrameCache
from rltui.ui.data.pictures import PictureState
from rltui.ui.data.run_list import RunList
from rltui.ui.data.state import ViewState
from rltui.ui.parts.dialogs import Dialog
from rltui.ui.rows import Row


class Zone(NamedTuple):
    """A part of the screen that answers to a click."""

    columns: range
    lines: range
    take: Callable[[], object]


class Context(Protocol):
    paths: Sequence[str]  # as given on the command line
    run_list: RunList  # the runs: their reports, order and selection
    state: ViewState  # what comes back on the next start
    frame_cache: FrameCache  # results that are kept from frame to frame
    picture_state: PictureState  # pictures, and work off this thread
    keymap: Keymap
    clock: Callable[[], float]
    size: tuple[int, int]  # of the whole screen
    ascii: bool
    colour: bool
    tinted: bool  # whether charts may shade by the background of their cells
    run_colours: int  # how many the theme has

    @property
    def page(self) -> Drawable:
        """The page in view. For one that is being opened, that is the page before."""

    def key(self, action: str) -> str:
        """How to tell the user to do something."""

    def act(self, action: str) -> None:
        """Carry out an action, as its key would."""

    def say(self, text: str, role: str = "accent") -> None:
        """Show a short message in the footer's place."""

    def ask(self, dialog: Dialog) -> None:
        """Open a `Prompt` or a `Picker`."""

    def add_zone(self, zone: Zone) -> None:
        """Until the next frame. Where zones overlap, the last one takes the click."""

    def open_run(self, key: str) -> None:
        """Go to a run's tab."""

    def open_metric(self, name: str, step: float | None = None) -> None:
        """Open the chart of one of the current run's metrics, with its cursor at a step."""

    def step_in_view(self) -> tuple[float, str] | None:
        """For a page that is being opened: the step that was pointed at on the page before, and what it counts."""

    def open_view(self, name: str) -> None:
        """Go to a view of the screen for comparing, such as `grid`."""

    def close_page(self) -> None:
        """Go back to the page before."""

    def show(self, page: Drawable) -> None:
        """Open a `Page` on top of the one in view."""


class Drawable(Protocol):
    """A `Page`, which cannot be named here because it is built on the context."""

    name: ClassVar[str]

    def draw(self, width: int, height: int) -> list[Row]: ...
