"""What a quiet file was found to hold, put into the cache folder and taken out again."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from rltui import model
from rltui.formats import base
from rltui.formats.base import Format
from rltui.model import media
from rltui.sources.cache.edition import edition
from rltui.sources.cache.folder import CacheFolder
from rltui.sources.cache.helpers import Helpers
from rltui.sources.cache.packing import Packing
from rltui.sources.follow import Content
from rltui.sources.store import Info

QUIET = 60.0  # seconds without a change after which a file is worth keeping
# Seconds within which a second change may get the same ctime: a tick of the kernel's clock, or on a file system
# that keeps whole seconds, two of them.
_TICK, _COARSE_TICK = 0.02, 2.0
PACKING = Packing(one for module in (model, media, base) for one in vars(module).values())


class Parsed(NamedTuple):
    content: Content | None
    fault: str | None
    why_not: str
    waits: bool = False  # the rest is read only if a run wants the file


class ParsedFiles:
    """The entries of one store's files, as read by these formats."""

    def __init__(self, folder: CacheFolder, formats: Sequence[Format], local: bool, helped: bool = False) -> None:
        self._folder, self._formats, self._local = folder, formats, local
        self.edition = edition(formats)
        self.helpers = Helpers(folder, formats, self.edition) if helped else None

    def suits(self, info: Info, now: float) -> bool:
        """Whether the file is quiet, and any change from here on will show in its info."""
        ctime = info.version if self._local and isinstance(info.version, int) else 0
        settled = abs(time.time() - ctime / 1e9) >= (_TICK if ctime % 10**9 else _COARSE_TICK)
        return bool(self.edition and info.size and info.exact) and settled and now - info.mtime >= QUIET

    def get(self, path: str, info: Info, wanted: bool = False) -> Parsed | None:
        """`wanted` asks for the second entry of a file whose first `waits`."""
        if (content := self._folder.get(*self._key(path, info, wanted))) is None:
            return None
        try:
            found, *rest = PACKING.unpack(content)
            return Parsed(found and Content(self._formats[found[0]], *found[1:]), *rest)
        except Exception:  # however it is damaged, the file itself is still there
            return None

    def put(self, path: str, info: Info, parsed: Parsed, wanted: bool = False) -> None:
        if not self._folder.takes_more:
            return
        found = None
        if content := parsed.content:
            place = next(place for place, format in enumerate(self._formats) if format is content.format)
            # The reader is left out. If the file has to be read after all, it is claimed anew.
            found = place, replace(content.claim, reader=None, args=()), content.recording  # type: ignore[arg-type]
        with suppress(ValueError, RecursionError):
            self._folder.put(*self._key(path, info, wanted), PACKING.pack([found, *parsed[1:]]))

    def _key(self, path: str, info: Info, wanted: bool) -> tuple[str, str]:
        """The name lasts when the file changes, so that its new entry takes the old one's place."""
        return ascii((path, None if self._local else info.identity, wanted)), self.edition + ascii(tuple(info))
