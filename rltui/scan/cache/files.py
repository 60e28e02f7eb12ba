"""Followed files and databases that are taken from the cache while they are unchanged."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence

from rltui.formats.base import Format
from rltui.scan import skip
from rltui.scan.cache.parsed import Parsed, ParsedFiles
from rltui.scan.follow import FollowedFile
from rltui.scan.follow_database import FollowedDatabase
from rltui.storage.sqlite import State
from rltui.storage.store import Info, Store


class CachedFile(FollowedFile):
    """Only the first reading of a file that stays as it was found is kept, so an entry is what a fresh read gives.

    No reader's state is kept. A file that changes is read from its start, as after a rewrite, and followed from there.
    """

    def __init__(
        self, store: Store, path: str, formats: Sequence[Format], info: Info, now: float, once: bool, cache: ParsedFiles
    ) -> None:
        super().__init__(store, path, formats, info, now, once)
        self._cache, self._found_as = cache, info
        self._taken: Parsed | None = None  # while it stands in for the file
        self._asked = False  # the cache, for the reading that is under way
        self._keeping = True  # that reading is for the cache
        self._waits = False  # the first reading is done, and a second follows if a run wants the file
        self._second = False
        if cache.helpers and cache.suits(info, now) and not skip.file_reason(posixpath.basename(path)):
            cache.helpers.expect(path, info.size)

    @property
    def behind(self) -> bool:
        return self._waits and self.wanted if self._taken else super().behind

    @property
    def why_not(self) -> str:
        return self._taken.why_not if self._taken else super().why_not

    def poll(self, now: float, info: Info) -> None:
        if info != self.info:
            self._give_up(now)
        super().poll(now, info)

    def fail(self, reason: str, forget: bool) -> None:
        self._give_up(self._checked_at)
        super().fail(reason, forget)

    def advance(self, now: float, slice_bytes: int) -> None:
        if self._waits and self.wanted:
            self._waits, self._asked, self._second, self._keeping = False, False, True, True
        if self._keeping and not self._asked:
            self._asked, self._keeping = True, not self.marker and self._cache.suits(self.info, now)
            parsed = self._cache.get(self.path, self.info, self._second) if self._keeping else None
            if self._cache.helpers:
                self._cache.helpers.reached(self.path, kept=bool(parsed) or not self._keeping)
            if parsed:
                return self._take(parsed, now)
            self._read_after_all(None)
        if self._taken:
            self.loaded = True
            return None
        super().advance(now, slice_bytes)
        if self._keeping and self.loaded and not self.behind:
            self._keep(now)
        return None

    def _take(self, parsed: Parsed, now: float) -> None:
        self._taken, self._waits, self._keeping = parsed, parsed.waits, False
        self.content, self.fault = parsed.content, parsed.fault
        self._points = self._size_of(parsed.content.recording) if parsed.content else 0
        self._quiet = self.loaded = True
        self.version += 1

    def _keep(self, now: float) -> None:
        self._keeping = False
        # A refusal may come from a passing fault, such as a lack of memory.
        if self._refused or self.has_holes(now) or self.info != self._found_as or self._rewritten_at is not None:
            return
        if self._cut:  # it counts once the writer has gone
            return
        self._waits = self.waits
        self._cache.put(self.path, self.info, Parsed(self.content, self.fault, self.why_not, self._waits), self._second)

    def _give_up(self, now: float) -> None:
        self._keeping = self._waits = False
        self._read_after_all(now)

    def _read_after_all(self, now: float | None) -> None:
        """With a time, what was taken stays on show until the file is read to its end."""
        if self._taken:
            self._taken = None
            self._restart(now)


class CachedDatabase(FollowedDatabase):
    """A database is its file and those beside it. If any of them changes, it is read from its start."""

    def __init__(
        self, store: Store, path: str, formats: Sequence[Format], info: Info, now: float, once: bool, cache: ParsedFiles
    ) -> None:
        super().__init__(store, path, formats, info, now, once)
        self._cache = cache
        self._asked = False
        self._keeping: State | None = None  # as it was found, during a first reading that is for the cache

    def fail(self, reason: str, forget: bool) -> None:
        self._keeping = None
        super().fail(reason, forget)

    def advance(self, now: float, slice_bytes: int) -> None:
        if not self._asked:
            self._asked, state = True, self._file.state()
            if all(self._cache.suits(info, now) for _, info in (("", state.info), *state.sides)):
                if parsed := self._cache.get(self.path, _as_info(state)):
                    self.content, self._why_not, self._read_state = parsed.content, parsed.why_not, state
                    self._more, self.loaded, self.version = False, True, self.version + 1
                    return
                self._keeping = state
        super().advance(now, slice_bytes)
        if self._keeping and self.loaded:
            state, self._keeping = self._keeping, None
            if not self.fault and self._read_state == state:
                self._cache.put(self.path, _as_info(state), Parsed(self.content, None, self.why_not))


def _as_info(state: State) -> Info:
    return state.info._replace(version=(state.info.version, state.header, state.sides))
