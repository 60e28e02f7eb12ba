"""What a quiet file was found to hold, and all that must be equal for that to count: code, libraries and formats."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from rltui import model
from rltui.formats import base
from rltui.formats.base import Format
from rltui.formats.registry import BUILT_IN, installed
from rltui.model import media
from rltui.scan.cache.folder import CacheFolder
from rltui.scan.cache.helpers import Helpers
from rltui.scan.cache.packing import Packing
from rltui.scan.follow import Content
from rltui.storage.store import Info

QUIET = 60.0  # seconds without a change after which a file is worth keeping
# Seconds within which a second change may get the same ctime: a tick of the kernel's clock, or on a file system
# that keeps whole seconds, two of them.
_TICK, _COARSE_TICK = 0.02, 2.0
PACKING = Packing(one for module in (model, media, base) for one in vars(module).values())


def _sources(folder: str) -> Iterator[tuple[object, ...]]:
    with suppress(OSError):
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            if entry.name.endswith((".py", ".so")):
                yield _state(entry.path)
            elif entry.name.isidentifier() and entry.name != "__pycache__" and entry.is_dir(follow_symlinks=False):
                yield from _sources(entry.path)


def _state(path: str) -> tuple[object, ...]:
    with suppress(OSError):
        found = os.stat(path)
        return path, found.st_size, found.st_mtime_ns, found.st_ctime_ns
    return (path,)


def _short(facts: object) -> str:
    return blake2b(ascii(facts).encode(), digest_size=16).hexdigest()


@cache
def _code_of(package: str) -> str:
    """Empty where it has no files to tell by."""
    module = sys.modules.get(package)
    files = [state for folder in getattr(module, "__path__", ()) for state in _sources(folder)]
    files = files or [_state(getattr(module, "__file__", None) or "")]
    return _short(files) if all(len(state) > 1 for state in files) else ""


@cache
def _libraries() -> list[str]:
    """The names and versions of those that are installed beside numpy."""
    with suppress(OSError):
        return sorted(name for name in os.listdir(os.path.dirname(np.__path__[0])) if name.endswith("-info"))
    return [np.__version__]


# Taken as the code is loaded, since a process goes on with the old code when its files are replaced.
_OWN = _code_of("rltui")
_libraries()


def edition(formats: Sequence[Format] = ()) -> str:
    """Empty if a change could go unnoticed, as in a format that a script has made."""
    told = [_told(format) for format in formats]
    # A date in a log is read as local time, and one without a year as this year's.
    clock = os.environ.get("TZ"), time.tzname, time.timezone, _state("/etc/localtime"), time.localtime().tm_year
    return _short((_OWN, sys.version, _libraries(), clock, told)) if _OWN and all(told) else ""


def _told(format: Format) -> str:
    if format.definition or any(format is own for own in BUILT_IN):
        return format.name + format.definition
    if not any(format is plugin for plugin in installed()[0]):
        return ""
    functions = (getattr(part, "func", part) for part in vars(format).values() if callable(part))
    packages = {getattr(function, "__module__", "").partition(".")[0] for function in functions} - {"rltui"}
    code = [_code_of(package) for package in sorted(packages)]
    return format.name + "".join(code) if code and all(code) else ""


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
