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
from rltui.threads import failure
from rltui.ui.data.background import BackgroundWork, Done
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
    logged: MediaContent | None = None  # before `prepare`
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
    for index in sorted(range(len(names)), key=lambda index: (abs(index - here), -index)):
        wider = range(min(shown.start, index), max(shown.stop, index + 1))
        if not fits(wider):
            break
        shown = wider
    before = [(names[shown.start - 1], (f" ‹{shown.start} ", "muted"))] if shown.start else []
    after = [(names[shown.stop], (f" {len(names) - shown.stop}›", "muted"))] if shown.stop < len(names) else []
    return [*before, *map(tab, shown), *after]


@dataclass(frozen=True)
class _Loaded:
    item: MediaItem | None = None
    version: Hashable = None  # of the file, from before it was read
    content: MediaContent | None = None
    prepared: object = None
    fault: str = ""


class Loader:
    """For one pane. A file of its own can grow or be written anew; a record changes only if it was not yet whole."""

    def __init__(self, background: BackgroundWork, clock: Callable[[], float]) -> None:
        self._background, self._clock = background, clock
        self._loaded = _Loaded()  # set by the background's thread

    def filled(self, pane: Pane, prepare: Callable[[MediaContent], object]) -> Pane:
        """The pane with as much as is loaded. While a file is read again, its old content stays."""
        item = pane.item
        new = self._loaded.item != item
        if new or item.place.key is None or self._loaded.fault:
            key = item, self._clock() // RECHECK_SECONDS
            self._background.get(self, key, partial(self._load, item, prepare), wait=new)
        loaded = self._loaded
        if loaded.item != item:
            return pane
        return replace(pane, logged=loaded.content, content=loaded.prepared, fault=loaded.fault)

    def _load(self, item: MediaItem, prepare: Callable[[MediaContent], object]) -> None:
        old = self._loaded
        again = old.item == item
        if again and item.place.key is not None and not old.fault:
            return
        # Most records are whole, and are spared this round trip.
        version = _version(item) if again or item.place.key is None else None
        if again and version == old.version:
            return
        try:
            content = item.load()
            self._loaded = _Loaded(item, version, content, prepare(content))
        except MediaError as error:
            self._loaded = _Loaded(item, version, fault=str(error))
        except Exception as error:  # one item must not cost the interface
            self._loaded = _Loaded(item, version, fault=failure("on it", error))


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
