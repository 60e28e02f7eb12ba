"""What every view of an item builds on: its pane, loading it, searching other steps, and the two lines above it."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

from rltui.model import MediaError, MediaItem, MediaStream, Run
from rltui.model.media import MediaContent
from rltui.present.media import step_words
from rltui.ui.data.pictures import BackgroundWork, Done
from rltui.ui.looks import plural
from rltui.ui.parts.context import Context
from rltui.ui.rows import Row, Span, beside, paragraph, shorten, width_of

BETWEEN: Row = [(" │ ", "border")]  # two panes

_MORE = 6  # cells at each end for the number of streams beyond it

RECHECK_SECONDS = 1.5  # between looks at the file


@dataclass(frozen=True)
class Pane:
    """One run's item. `content` is what the view's `prepare` made of it; None while it loads, or with a `fault`."""

    run: Run
    name: str
    stream: MediaStream
    index: int
    content: Any = None
    fault: str = ""

    @property
    def item(self) -> MediaItem:
        return self.stream[self.index]

    @property
    def step(self) -> str:
        return step_words(self.item.step, self.stream.unit) or posixpath.basename(self.item.place.path)

    def absence(self, width: int) -> list[Row]:
        """What stands in the place of content that is not there."""
        if not self.fault:
            return [[], [(" Loading…", "muted")]]
        place = self.item.place
        file = posixpath.basename(place.path) + (f", byte {place.offset:,}" if place.key else "")
        return [
            [],
            *paragraph(f"! This {self.stream.kind}: {self.fault}", width, "warning"),
            *paragraph(file, width, "muted"),
        ]


class Steps(Protocol):
    """The page, as a view may use it."""

    context: Context
    background: BackgroundWork
    search: str

    def hold(self) -> None:
        """Stay at this item when a newer one comes."""


class ItemView:
    """An action `x` of the page goes to the view's `do_x` first, if it has one. One that returns False passes it on."""

    pairs = True  # whether a second run can stand beside the first
    searches = False
    picked = 0  # which of the item's pictures is in view

    def __init__(self, page: Steps) -> None:
        self.page, self.context = page, page.context

    @staticmethod
    def prepare(content: MediaContent) -> object:
        """Called off the interface's thread."""
        return content

    @staticmethod
    def holds(prepared: Any, finds: Callable[[str], bool]) -> bool:
        """Whether a search finds something in an item."""
        return False

    def draw(self, panes: Sequence[Pane], top: int, width: int, height: int) -> list[Row]:
        """`top` is the screen's line on which the first row will stand."""
        raise NotImplementedError

    def notes(self) -> Sequence[str]:
        """For the heading, as last drawn."""
        return ()

    def hints(self) -> Sequence[str]:
        return ()

    def move(self, by: int) -> bool:
        """Up or down within the item. False where there is nothing to move."""
        return False

    def copied(self) -> str | None:
        return None


def pane_width(width: int, panes: int) -> int:
    return (width - 3 * (panes - 1)) // panes


def side_by_side(blocks: Sequence[Sequence[Row]], width: int, height: int) -> list[Row]:
    if len(blocks) == 1:
        return list(blocks[0])
    half = pane_width(width, 2)
    return beside([blocks[0], [BETWEEN] * height, blocks[1]], [half, 3, half])


def stream_tabs(streams: Mapping[str, MediaStream], chosen: str, width: int) -> list[tuple[str, Span]]:
    """As many as fit around the chosen one: each as the stream that a click leads to, and its label."""
    names = list(streams)
    here = names.index(chosen)
    longest = width if sum(len(name) + 2 for name in names) < width else max(width // 4, 12)

    def tab(index: int) -> tuple[str, Span]:
        label = shorten(names[index], max(width - 2 * _MORE - 4, 4) if index == here else longest)
        return names[index], (f" {label} ", "bold accent reverse" if index == here else "")

    def fits(indices: Sequence[int]) -> bool:
        ends = _MORE * ((indices[0] > 0) + (indices[-1] < len(names) - 1))
        return width_of(tab(index)[1] for index in indices) + ends < width

    shown = range(here, here + 1)
    while True:
        wider = [range(shown.start, shown.stop + 1), range(shown.start - 1, shown.stop)]
        wider = wider[:: -1 if here - shown.start < shown.stop - here - 1 else 1]
        if (
            found := next((one for one in wider if one.start >= 0 and one.stop <= len(names) and fits(one)), None)
        ) is None:
            break
        shown = found
    before = [(names[shown.start - 1], (f" ‹{shown.start} ", "muted"))] if shown.start else []
    after = [(names[shown.stop], (f" {len(names) - shown.stop}›", "muted"))] if shown.stop < len(names) else []
    return [*before, *map(tab, shown), *after]


def track(count: int, index: int, width: int) -> Row:
    """A dot for each item, or a line where they are too many, and a mark on the one in view."""
    cells = min(count, width)
    here, sign = round(index * (cells - 1) / max(count - 1, 1)), "·" if count <= width else "─"
    return [(sign * here, "muted"), ("●", "accent"), (sign * (cells - here - 1), "muted")]


def index_on_track(count: int, cell: int, width: int) -> int:
    return round(cell * (count - 1) / max(min(count, width) - 1, 1))


@dataclass(frozen=True)
class _Loaded:
    version: Hashable  # of the file, from before it was read
    content: MediaContent | None = None
    prepared: object = None
    fault: str = ""


class Loader:
    """For one pane. A file of its own can grow or be written anew; a record changes only if it was not yet whole."""

    def __init__(self, background: BackgroundWork, clock: Callable[[], float]) -> None:
        self._background, self._clock = background, clock
        self._turn = 0
        self.content: MediaContent | None = None

    def filled(self, pane: Pane, prepare: Callable[[MediaContent], object]) -> Pane:
        """The pane with as much as is loaded. While a file is read again, its old content stays."""
        item, background = pane.item, self._background
        done = background.get((self, "item"), (item, self._turn), partial(_load, item, prepare))
        if done and done.value and done.key == (item, self._turn) and (item.place.key is None or done.value.fault):
            key = item, self._turn, self._clock() // RECHECK_SECONDS
            seen = background.get((self, "version"), key, partial(_version, item), wait=False)
            if seen and isinstance(seen.key, tuple) and seen.key[:2] == key[:2] and seen.value != done.value.version:
                self._turn += 1
                done = background.get((self, "item"), (item, self._turn), partial(_load, item, prepare, seen.value))
        ready = done and isinstance(done.key, tuple) and done.key[0] == item
        loaded = done.value or _Loaded(None, fault=done.fault) if done and ready else _Loaded(None)
        self.content = loaded.content
        return replace(pane, content=loaded.prepared, fault=loaded.fault)


def _load(item: MediaItem, prepare: Callable[[MediaContent], object], version: Hashable = None) -> _Loaded:
    if version is None and item.place.key is None:  # most records are whole, and are spared this round trip
        version = _version(item)
    try:
        content = item.load()
    except MediaError as error:
        return _Loaded(version, fault=str(error))
    return _Loaded(version, content, prepare(content))


def _version(item: MediaItem) -> Hashable:
    try:
        return item.files.version(item.place)
    except MediaError as error:
        return str(error)


class StepSearch:
    def __init__(
        self,
        stream: MediaStream,
        indices: Sequence[int],
        prepare: Callable[[MediaContent], Any],
        has: Callable[[Any], bool],
    ) -> None:
        self.stream, self._indices, self._prepare, self._has = stream, indices, prepare, has
        self._seen = self._unread = 0

    @property
    def progress(self) -> str:
        return f"searching, {self._seen:,} of {plural(len(self._indices), 'step')}"

    @property
    def gaps(self) -> str:
        """To follow the news that nothing was found."""
        return f" {plural(self._unread, 'step')} could not be read." if self._unread else ""

    def outcome(self, background: BackgroundWork) -> Done[tuple[int, Any] | None] | None:
        """None while it goes on; then the index and the prepared item, if there is one. Ask in each frame."""

        def look() -> tuple[int, Any] | None:
            for index in self._indices:
                if not background.wanted("search", self):
                    raise MediaError("The search was interrupted.")
                try:
                    if self._has(prepared := self._prepare(self.stream[index].load())):
                        return index, prepared
                except MediaError:
                    self._unread += 1
                self._seen += 1
            return None

        if done := background.now("search", self, look):
            background.drop("search")
        return done
