"""Loading the item in view, again when its file changes, and searching a stream's other steps."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from rltui.model import MediaError, MediaItem, MediaStream
from rltui.model.media import MediaContent
from rltui.ui.data.background import BackgroundWork, Done
from rltui.ui.pages.media.view import Pane
from rltui.ui.text.looks import plural

RECHECK_SECONDS = 1.5  # between looks at the file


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
