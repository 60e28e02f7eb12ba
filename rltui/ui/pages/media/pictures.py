"""Images and videos. A video follows the clock: frames that cannot be decoded or sent in time are left out."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import TYPE_CHECKING

from rltui.formats.media.contents import INSTALL
from rltui.model import Picture
from rltui.model.media import MediaContent
from rltui.present.media import step_words
from rltui.ui.data.pictures import RATE, Placement
from rltui.ui.pages.media.view import ItemView, Pane, Steps, pane_width, side_by_side
from rltui.ui.rows import Row, fill, join, paragraph, span

if TYPE_CHECKING:
    from rltui.formats.media.pixels import Film
    from rltui.ui.pages.media.tiles import Frame

MOST_TILES = 16  # of an item's pictures at once


def has_extra() -> bool:
    return all(map(find_spec, ("PIL", "av")))


@dataclass(frozen=True, eq=False)
class Reel:
    """An item's pictures. Each is opened when it is first drawn."""

    pictures: tuple[Picture, ...]
    films: dict[int, Film] = field(default_factory=dict)


class PictureView(ItemView):
    def __init__(self, page: Steps) -> None:
        super().__init__(page)
        self._installed = has_extra()
        self._colour = self.context.colour and not self.context.ascii
        self._playing = True
        self._at, self._since = 0.0, self.context.clock()  # the second of the video at a time of the clock
        self._only: int | None = None  # the one of several pictures that is shown alone
        self._reel: Reel | None = None
        self._frames: list[Frame] = []
        self._keys: dict[int, tuple[object, float]] = {}

    @staticmethod
    def prepare(content: MediaContent) -> Reel:
        assert isinstance(content, tuple)
        return Reel(content)

    @property
    def _count(self) -> int:
        return len(self._reel.pictures) if self._reel else 0

    def _which(self, reel: Reel) -> range:
        """The pictures in view."""
        if self._only is None:
            return range(min(len(reel.pictures), MOST_TILES))
        return range(min(self._only + 1, len(reel.pictures)))[-1:]

    @property
    def _length(self) -> float:
        return max((frame.film.seconds for frame in self._frames if len(frame.film) > 1), default=0.0)

    def _second(self) -> float:
        if not self._playing or not self._length:
            return self._at
        return (self._at + max(self.context.clock() - self._since, 0)) * RATE // 1 / RATE % self._length

    def draw(self, panes: Sequence[Pane], top: int, width: int, height: int) -> list[Row]:
        if not self._installed:
            return _listing(panes[0], width, height)
        if panes[0].content is not self._reel:
            self._reel, self._frames, self._at = panes[0].content, [], 0.0
        if not self._frames:
            self._since = self.context.clock()
        self.picked = self._only or 0
        inner, second, frames, blocks = pane_width(width, len(panes)), self._second(), [], []
        for side, pane in enumerate(panes):
            frame = self._frame(side, pane, second, inner - 2, max(height - 1, 1)) if pane.content else None
            if frame is None or isinstance(frame, str):
                blocks.append(replace(pane, fault=frame or pane.fault).absence(inner))
                continue
            frames.append(frame)
            rows, left = frame.rows, (inner - frame.width) // 2
            if frame.image and not self.context.picture_state.covered:
                x = side * (inner + 3) + left
                self.context.picture_state.placed.append(Placement(x, top, frame.width, len(rows), frame.image))
                rows = [[] for _ in rows]
            shown = [[(" " * left, ""), *row] for row in rows]
            blocks.append([*fill(shown, height - 1), [(" ", ""), *self._status(pane, frame, inner - 2)]])
        self._frames = frames
        picture_state = self.context.picture_state
        picture_state.wanted = any(pane.content for pane in panes) and self._colour
        picture_state.playing = self._playing and self._length > 0
        return side_by_side(blocks, width, height)

    def _frame(self, side: int, pane: Pane, second: float, width: int, height: int) -> Frame | str | None:
        """The newest frame that is ready, or why there is none."""
        reel: Reel = pane.content
        background, picture_state = self.page.background, self.context.picture_state
        slot, which = ("frame", side), self._which(reel)
        look = (reel, which, width, height, plotter := picture_state.plotter)
        before = self._keys.get(side)
        if before and before[0] == look:
            films = [film for index in which if (film := reel.films.get(index))]
            same = all(film.index_at(second) == film.index_at(before[1]) for film in films)
            if same or (self._playing and (picture_state.behind or background.busy(slot))):
                second = before[1]
        self._keys[side] = look, second

        def decode() -> Frame:
            from rltui.formats.media.pixels import Film
            from rltui.ui.pages.media.tiles import tiled

            reel.films.update({index: Film(reel.pictures[index]) for index in which if index not in reel.films})
            return tiled([reel.films[index] for index in which], second, width, height, plotter, self._colour)

        done = background.get(slot, (look, second), decode, wait=not (before and before[0] == look and self._playing))
        return done.value or done.fault if done and isinstance(done.key, tuple) and done.key[0] == look else None

    def _status(self, pane: Pane, frame: Frame, width: int) -> Row:
        film, total, parts = frame.film, len(pane.content.pictures), []
        if len(film) > 1:
            parts += [
                [("playing", "accent") if self._playing else ("paused", "warning")],
                [(f"frame {frame.index + 1:>{len(str(len(film)))}} of {len(film)}", "")],
                [(f"{film.times[frame.index]:.1f} of {film.seconds:.1f} s", "muted")],
            ]
        if total > 1:
            some = (f"{MOST_TILES} of " if total > MOST_TILES else "") + f"{total} pictures"
            parts.append([(some if self._only is None else f"picture {min(self._only + 1, total)} of {total}", "")])
        parts.append([("{}×{}".format(*film.size), "muted")])
        row = join(parts, width=width)
        caption = " | ".join(
            filter(None, (pane.content.pictures[index].caption for index in self._which(pane.content)))
        )
        return join([row, [span(caption)]]) if caption else row

    def hints(self) -> Sequence[str]:
        video = ("play " + ("pause" if self._playing else "play"), "previous_part/next_part frame")
        several = ("open one" if self._only is None else "up/down picture") if self._count > 1 else ""
        return *(video if self._length else ()), several

    def move(self, by: int) -> bool:
        if self._only is None or self._count < 2:
            return False
        self._only = max(0, min(self._only + by, self._count - 1))
        return True

    def do_open(self) -> None:
        self._only = 0 if self._only is None and self._count > 1 else None

    def do_back(self) -> bool:
        only, self._only = self._only, None
        return only is not None and self._count > 1

    def do_play(self) -> None:
        self._step(0, playing=not self._playing)

    def do_next_part(self) -> None:
        self._step(1)

    def do_previous_part(self) -> None:
        self._step(-1)

    def _step(self, by: int, playing: bool = False) -> None:
        """From the frame on the screen, which on a slow link is not the clock's."""
        if self._length:
            frame = max(self._frames, key=lambda frame: frame.film.seconds)
            film = frame.film
            index = frame.index if self._playing else film.index_at(self._at)
            self._at, self._since = film.times[(index + by) % len(film)], self.context.clock()
            self._playing = playing
            if not playing:
                self.page.hold()


def _listing(pane: Pane, width: int, height: int) -> list[Row]:
    rows = [[], *paragraph(f"To see images and videos, {INSTALL}.", width, "warning")]
    rows += [*paragraph("`rltui export --media DIR` writes them as files without it.", width, "muted"), []]
    room, stream = max(height - len(rows), 1), pane.stream
    first = max(min(pane.index - room // 2, len(stream) - room), 0)
    for index in range(first, min(first + room, len(stream))):
        item = stream[index]
        words = f"{step_words(item.step, stream.unit):<18} {posixpath.basename(item.place.path)}"
        rows.append([("›" if index == pane.index else " ", "accent bold"), span(words)])
    return rows
