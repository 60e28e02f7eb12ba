"""Followed files and databases that are taken from the cache while they are unchanged."""

from __future__ import annotations

import posixpath
import time
from collections.abc import Sequence
from dataclasses import replace
from types import ModuleType
from typing import NamedTuple

from rltui import model
from rltui.formats import base
from rltui.formats.base import Format
from rltui.model.choice import Overrides
from rltui.scan import follow, skip
from rltui.scan.cache.edition import edition
from rltui.scan.cache.folder import CacheFolder
from rltui.scan.cache.packing import Packing
from rltui.scan.follow import Content, FollowedFile
from rltui.scan.follow_database import FollowedDatabase
from rltui.storage.sqlite import State
from rltui.storage.store import Info, Store

QUIET = 60.0  # seconds without a change after which a file is worth keeping
# Seconds within which a second change may get the same ctime: a tick of the kernel's clock, or on a file system
# that keeps whole seconds, two of them.
_TICK, _COARSE_TICK = 0.02, 2.0
_MODEL = [one for one in vars(model).values() if isinstance(one, ModuleType)]
PACKING = Packing(one for module in (*_MODEL, base, follow) for one in vars(module).values())


class Parsed(NamedTuple):
    content: Content | None
    fault: str | None
    why_not: str
    waits: bool = False  # the rest is read only if a run wants the file


class ParsedFiles:
    """The entries of one store's files, as read by these formats."""

    def __init__(self, folder: CacheFolder, formats: Sequence[Format], local: bool) -> None:
        self.folder, self.formats, self._local = folder, formats, local
        self.edition = edition(formats)

    def suits(self, info: Info, now: float) -> bool:
        """Whether the file is quiet, and any change from here on will show in its info."""
        ctime = info.version if self._local and isinstance(info.version, int) else 0
        settled = abs(time.time() - ctime / 1e9) >= (_TICK if ctime % 10**9 else _COARSE_TICK)
        return bool(self.edition and info.size and info.exact) and settled and now - info.mtime >= QUIET

    def expect(self, path: str, info: Info) -> None:
        """The file will be asked for, after those that were expected before it."""

    def get(self, path: str, info: Info, overrides: Overrides, wanted: bool = False) -> Parsed | None:
        """`wanted` asks for the second entry of a file whose first `waits`."""
        if (kept := PACKING.fetch(self.folder, *self._key(path, info, overrides, wanted))) is None:
            return None
        content, *rest = kept
        return Parsed(content and content._replace(format=self.formats[content.format]), *rest)

    def put(self, path: str, info: Info, overrides: Overrides, parsed: Parsed, wanted: bool = False) -> None:
        if content := parsed.content:
            # No code is kept: the format goes by its place, and a file that has to be read after all is claimed anew.
            place = next(place for place, format in enumerate(self.formats) if format is content.format)
            claim = replace(content.claim, reader=None, args=())  # type: ignore[arg-type]
            content = content._replace(format=place, claim=claim)  # type: ignore[arg-type]
        PACKING.keep(self.folder, *self._key(path, info, overrides, wanted), [content, *parsed[1:]])

    def _key(self, path: str, info: Info, overrides: Overrides, wanted: bool) -> tuple[str, str]:
        """The name lasts when the file changes, so that its new entry takes the old one's place."""
        name = ascii((path, None if self._local else info.identity, wanted))
        return name, self.edition + ascii((*info, overrides))


class CachedFile(FollowedFile):
    """Only the first reading of a file that stays as it was found is kept, so an entry is what a fresh read gives.

    No reader's state is kept. A file that changes is read from its start, as after a rewrite, and followed from there.
    """

    def __init__(
        self,
        store: Store,
        path: str,
        formats: Sequence[Format],
        info: Info,
        now: float,
        once: bool,
        overrides: Overrides,
        cache: ParsedFiles,
    ) -> None:
        super().__init__(store, path, formats, info, now, once, overrides)
        self._cache, self._found_as = cache, info
        self._overrides: Overrides = overrides
        self._taken: Parsed | None = None  # while it stands in for the file
        self._to_ask = True  # the cache, before the next reading
        self._keeping = False  # the reading that is under way is for the cache
        self._waits = False  # the first reading is done, and a second follows if a run wants the file
        self._second = False  # that second reading has begun
        if cache.suits(info, now) and not skip.file_reason(posixpath.basename(path)):
            cache.expect(path, info)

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
            self._waits, self._to_ask, self._second = False, True, True
        if self._to_ask:
            self._ask(now)
        if self._taken:
            self.loaded = True
            return
        super().advance(now, slice_bytes)
        if self._keeping and self.loaded and not self.behind:
            self._keep(now)

    def _ask(self, now: float) -> None:
        self._to_ask = False
        self._keeping = not self.marker and self._cache.suits(self.info, now)
        if self._keeping and (parsed := self._cache.get(self.path, self.info, self._overrides, self._second)):
            self._take(parsed)
        else:
            self._read_after_all(None)

    def _take(self, parsed: Parsed) -> None:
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
        parsed = Parsed(self.content, self.fault, self.why_not, self._waits)
        self._cache.put(self.path, self.info, self._overrides, parsed, self._second)

    def _give_up(self, now: float) -> None:
        self._to_ask = self._keeping = self._waits = False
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
                if parsed := self._cache.get(self.path, _as_info(state), Overrides()):
                    self.content, self._why_not, self._read_state = parsed.content, parsed.why_not, state
                    self._more, self.loaded, self.version = False, True, self.version + 1
                    return
                self._keeping = state
        super().advance(now, slice_bytes)
        if self._keeping and self.loaded:
            state, self._keeping = self._keeping, None
            if not self.fault and self._read_state == state:
                self._cache.put(self.path, _as_info(state), Overrides(), Parsed(self.content, None, self.why_not))


def _as_info(state: State) -> Info:
    return state.info._replace(version=(state.info.version, state.header, state.sides))
