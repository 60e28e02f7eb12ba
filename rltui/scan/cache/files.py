"""What was parsed from files and databases, kept while they are unchanged."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from types import ModuleType
from typing import Literal, NamedTuple

from rltui import model
from rltui.formats import base
from rltui.formats.base import Format
from rltui.model.choice import Overrides
from rltui.scan import reading, skip
from rltui.scan.cache.edition import edition
from rltui.scan.cache.folder import CacheFolder
from rltui.scan.cache.packing import Packing
from rltui.scan.reading import Content
from rltui.storage.store import Info

QUIET = 60.0  # seconds without a change after which a file is worth keeping
# Seconds within which a second change may get the same ctime: a tick of the kernel's clock, or on a file system
# that keeps whole seconds, two of them.
_TICK, _COARSE_TICK = 0.02, 2.0
_MODEL = [one for one in vars(model).values() if isinstance(one, ModuleType)]
PACKING = Packing(one for module in (*_MODEL, base, reading) for one in vars(module).values())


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
        return name, self.edition + ascii((*info, overrides.said))


class Slot:
    """The place in the cache of one file, for as long as it stays as it was found.

    Only a first reading is kept, so an entry is what a fresh read gives. No reader's state is kept: a file that
    changes is read from its start, as after a rewrite.
    """

    def __init__(self, cache: ParsedFiles, path: str, info: Info, overrides: Overrides) -> None:
        self._cache, self._path, self._info, self._overrides = cache, path, info, overrides
        self._next: Literal["fetch", "keep", "wait", "nothing"] = "fetch"
        self._second = False  # the entry in question is the one for when a run wants the file

    def announce(self, now: float) -> None:
        """Let the cache prepare the entry ahead of time."""
        if self._cache.suits(self._info, now) and not skip.file_reason(self._path):
            self._cache.expect(self._path, self._info)

    def is_due(self, wanted: bool) -> bool:
        """Whether to `fetch` before reading on."""
        return self._next == "fetch" or (self._next == "wait" and wanted)

    def fetch(self, now: float) -> Parsed | None:
        self._second, self._next = self._next == "wait", "nothing"
        if not self._cache.suits(self._info, now):
            return None
        parsed = self._cache.get(self._path, self._info, self._overrides, self._second)
        if parsed is None:
            self._next = "keep"
        elif parsed.waits:
            self._next = "wait"
        return parsed

    def keep(self, parsed: Parsed) -> None:
        """Make it the entry that `fetch` did not find, if there was one."""
        if self._next == "keep":
            self._cache.put(self._path, self._info, self._overrides, parsed, self._second)
            self._next = "wait" if parsed.waits else "nothing"
