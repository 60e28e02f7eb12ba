"""What passes between a page of pictures and the terminal's own graphics."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from rltui.ui.data.background import BRIEF, BackgroundWork

if TYPE_CHECKING:
    from PIL.Image import Image

RATE = 20  # frames a second at most


class Placement(NamedTuple):
    """A picture for the terminal's own graphics, and the cells of the screen that it covers."""

    x: int
    y: int
    width: int
    height: int
    image: str  # as the `Plotter` has encoded it


class Plotter(NamedTuple):
    """The terminal's own graphics."""

    cell: tuple[int, int]  # in pixels
    encode: Callable[[Image], str]  # slow, and so called off the interface's thread


@dataclass
class PictureState:
    # Set by the terminal.
    wake: Callable[[], None] = lambda: None  # asks for a frame, from any thread
    plotter: Plotter | None = None
    behind: bool = False  # it has not yet shown the last frames of a video
    patience: float | None = BRIEF  # see `BackgroundWork`
    # Set by the page, in each frame.
    wanted: bool = False  # there is a picture to show
    playing: bool = False
    placed: list[Placement] = field(default_factory=list)
    covered: bool = False  # by a dialog, which graphics would hide

    def begin_frame(self, covered: bool) -> None:
        self.wanted, self.playing, self.placed, self.covered = False, False, [], covered

    @property
    def again_in(self) -> float | None:
        """Seconds until the next frame of a video."""
        return 1 / RATE if self.playing else None

    def background(self) -> BackgroundWork:
        return BackgroundWork(lambda: self.wake(), self.patience)
