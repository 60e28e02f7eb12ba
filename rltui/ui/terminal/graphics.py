"""Pictures in the terminal's own graphics, through textual-image, and the pace of a video on a slow link."""

from __future__ import annotations

import base64
import contextlib
import io
import logging
import os
import re
import select
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from typing import TYPE_CHECKING

from textual.app import App, SuspendNotSupported
from textual.geometry import Region
from textual.widget import Widget

from rltui.ui.data.pictures import PictureState, Placement, Plotter

if TYPE_CHECKING:
    from PIL.Image import Image

_KITTY_ID, _KITTY_PIECE = 7_000_001, 4096  # any number that other programs are unlikely to use; the protocol's bound
_SIXEL_COLOUR = re.compile(r"(#\d+);2;\d+;\d+;\d+")
_AT_ONCE = "\x1b[?2026h{}\x1b[?2026l"  # without flicker
IN_FLIGHT = 2  # frames that may be on their way; with one, a round trip of 0.1 s would allow only ten a second
FIRST_ANSWER, LOST_ANSWER = 2.0, 15.0  # seconds after which a terminal is taken not to answer
_WHERE_IS_THE_CURSOR, _STATUS, _STATUS_OK = "\x1b[6n", b"\x1b[5n", b"\x1b[0n"


class LinkPace:
    """Whether the terminal has shown the frames that were sent.

    ssh takes megabytes without blocking, so a write that returns says nothing. Instead each frame is followed by a
    question, which the terminal answers when it gets there.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._asked: deque[float] = deque()
        self.answers = False  # whether one has ever come
        self._mute = False

    def ask(self) -> bool:
        """Whether to send a question now."""
        if self._mute or self.behind:
            return False
        self._asked.append(self._clock())
        return True

    def forget(self) -> None:
        """The answers that were on their way have been lost."""
        self._asked.clear()

    def answered(self) -> None:
        self.answers, self._mute = True, False
        if self._asked:
            self._asked.popleft()

    @property
    def unanswered(self) -> int:
        if self._asked and self._clock() - self._asked[0] > (LOST_ANSWER if self.answers else FIRST_ANSWER):
            self._asked.clear()
            self._mute = not self.answers
        return len(self._asked)

    @property
    def behind(self) -> bool:
        return self.unanswered >= IN_FLIGHT


class Graphics:
    """textual-image finds out what the terminal can do, and encodes sixels. Its widgets are not used: they encode on
    the interface's thread, draw over each other when two stand side by side, and need a newer kitty.
    """

    def __init__(self, app: App[None], canvas: Widget, picture_state: PictureState) -> None:
        self._app, self._canvas, self._pictures = app, canvas, picture_state
        self._pace = LinkPace()
        self._asked = self._kitty = False
        self._placed: list[Placement] = []
        self._drawn = 0  # pictures on the screen

    def show(self) -> None:
        """Take what the page has placed in the frame that was just drawn."""
        picture_state = self._pictures
        picture_state.behind = self._pace.behind
        if picture_state.wanted and not self._asked:
            self._asked = True
            self._app.app_resume_signal.subscribe(self._app.screen, lambda _: self._resumed())
            self._app.call_later(self._find_graphics)
        before, self._placed = self._placed, picture_state.placed
        if list(map(_region, before)) != list(map(_region, self._placed)):
            self._canvas.refresh()  # text is what wipes sixels out
        elif before != self._placed:
            self._canvas.refresh(Region(0, 0, 1, 1))  # for `displayed` to be called

    def displayed(self) -> None:
        """Textual has written text, which may have covered the pictures."""
        driver = self._app._driver
        if driver is None or driver.is_headless:
            return
        if self._placed or self._drawn:
            to_remove = self._drawn if self._kitty else 0
            pieces = [_kitty_command(f"a=d,d=I,i={_KITTY_ID + index}") for index in range(to_remove)]
            for index, one in enumerate(self._placed):
                pieces.append(f"\x1b[{one.y + 1};{one.x + 1}H")
                pieces.append(_kitty_picture(one.image, _KITTY_ID + index) if self._kitty else one.image)
            driver.write(_AT_ONCE.format("".join(pieces)))
            self._drawn = len(self._placed)
        if self._pictures.playing and self._pace.ask():
            driver.write(_WHERE_IS_THE_CURSOR)
            self._pictures.behind = self._pace.behind
        driver.flush()

    def answered(self) -> None:
        self._pace.answered()
        self._pictures.behind = self._pace.behind

    def _resumed(self) -> None:
        """Textual did not listen for a while."""
        self._pace.forget()
        self._pictures.wake()

    def leave(self) -> None:
        """Once Textual has let go of the terminal: take the answers that would else be typed into the shell."""
        if self._pace.answers and self._pace.unanswered and os.isatty(0):
            with _listening():
                pass

    def _find_graphics(self) -> None:
        """textual-image asks the terminal as it is imported, for which Textual must let go of the keyboard once."""
        choice = os.environ.get("RLTUI_GRAPHICS", "")
        # tmux reports sixel whatever the terminal around it can do, and takes kitty's question for a window title.
        multiplexed = "TMUX" in os.environ or os.environ.get("TERM", "").startswith(("tmux", "screen"))
        if choice == "blocks" or (multiplexed and choice not in ("sixel", "kitty")) or not find_spec("textual_image"):
            return
        if sys.platform != "win32" and not self._app.is_headless:
            with contextlib.suppress(SuspendNotSupported), self._app.suspend():
                kind, self._pictures.plotter = _ask_terminal(choice)
                self._kitty = kind == "kitty"


def _region(placement: Placement) -> Region:
    return Region(placement.x, placement.y, placement.width, placement.height)


def _kitty_encoded(image: Image) -> str:
    image.save(file := io.BytesIO(), "PNG", compress_level=1)
    return base64.b64encode(file.getvalue()).decode()


def _kitty_command(keys: str, payload: str = "") -> str:
    return f"\x1b_G{keys},q=2;{payload}\x1b\\"  # q=2 asks for no answer


def _kitty_picture(encoded: str, identity: int) -> str:
    return "".join(
        _kitty_command(
            (f"a=T,f=100,i={identity},p=1,C=1," if not at else "") + f"m={int(at + _KITTY_PIECE < len(encoded))}",
            encoded[at : at + _KITTY_PIECE],
        )
        for at in range(0, len(encoded), _KITTY_PIECE)
    )


def _ask_terminal(choice: str) -> tuple[str, Plotter | None]:
    logging.getLogger("textual_image").addHandler(logging.NullHandler())
    os.write(1, b"\x1b[?1049h")  # off the shell's screen: a terminal may print a question that it does not know
    try:
        with _listening():
            from textual_image import renderable
            from textual_image._sixel import image_to_sixels
            from textual_image._terminal import get_cell_size

            cell = get_cell_size()
    except Exception:  # such as a key press in the middle of an answer
        return "", None
    finally:
        os.write(1, b"\x1b[?1049l")
    found = {renderable.SixelImage: "sixel", renderable.TGPImage: "kitty"}.get(renderable.Image, "")
    kind = choice if choice in ("sixel", "kitty") else found

    def sixels(image: Image) -> str:
        """textual-image takes a colour's definition to select it too, which in xterm it does not."""
        return _SIXEL_COLOUR.sub(r"\g<0>\1", image_to_sixels(image))

    return kind, Plotter(cell, _kitty_encoded if kind == "kitty" else sixels) if kind else None


@contextlib.contextmanager
def _listening() -> Iterator[None]:
    """Ends by waiting for late answers, which would be taken for keys. textual-image waits only 0.1 s for each."""
    import termios
    import tty

    modes = termios.tcgetattr(0)
    tty.setcbreak(0)
    try:
        yield
    finally:
        os.write(1, _STATUS)
        heard, end = b"", time.monotonic() + FIRST_ANSWER
        while _STATUS_OK not in heard and (left := end - time.monotonic()) > 0 and select.select([0], [], [], left)[0]:
            heard += os.read(0, 256) or _STATUS_OK
        termios.tcsetattr(0, termios.TCSAFLUSH, modes)
