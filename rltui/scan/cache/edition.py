"""All that must be equal for an entry to count: rltui's code, the libraries, the formats and the time zone."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from hashlib import blake2b

import numpy as np

from rltui.formats.base import Format
from rltui.formats.registry import BUILT_IN, installed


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


def _digest(facts: object) -> str:
    return blake2b(ascii(facts).encode(), digest_size=16).hexdigest()


@cache
def _code_of(package: str) -> str:
    """Empty where it has no files to tell by."""
    module = sys.modules.get(package)
    files = [state for folder in getattr(module, "__path__", ()) for state in _sources(folder)]
    files = files or [_state(getattr(module, "__file__", None) or "")]
    return _digest(files) if all(len(state) > 1 for state in files) else ""


def _libraries() -> list[str]:
    """The names and versions of those that are installed beside numpy."""
    with suppress(OSError):
        return sorted(name for name in os.listdir(os.path.dirname(np.__path__[0])) if name.endswith("-info"))
    return [np.__version__]


# Taken as the code is loaded, since a process goes on with the old code when its files are replaced.
_OWN = _code_of("rltui")
_LIBRARIES = _libraries()


def edition(formats: Sequence[Format] = ()) -> str:
    """Empty if a change could go unnoticed, as in a format that a script has made."""
    editions = [_format_edition(format) for format in formats]
    # A date in a log is read as local time, and one without a year as this year's.
    clock = os.environ.get("TZ"), time.tzname, time.timezone, _state("/etc/localtime"), time.localtime().tm_year
    return _digest((_OWN, sys.version, _LIBRARIES, clock, editions)) if _OWN and all(editions) else ""


def _format_edition(format: Format) -> str:
    if format.definition or any(format is own for own in BUILT_IN):
        return format.name + format.definition
    if not any(format is plugin for plugin in installed()[0]):
        return ""
    functions = (getattr(part, "func", part) for part in vars(format).values() if callable(part))
    packages = {getattr(function, "__module__", "").partition(".")[0] for function in functions} - {"rltui"}
    code = [_code_of(package) for package in sorted(packages)]
    return format.name + "".join(code) if code and all(code) else ""
