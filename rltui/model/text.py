"""Text from logs: patterns that are compiled on first use, and keeping it harmless on a terminal."""

from __future__ import annotations

import re
from typing import Any, cast


class _Deferred:
    def __init__(self, text: str, flags: int) -> None:
        self._source = text, flags

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # `copy` asks for such names before `_source` is there
            raise AttributeError(name)
        found = getattr(re.compile(*self._source), name)
        setattr(self, name, found)  # so that the next use is a plain look-up
        return found


def regex(text: str, flags: int = 0) -> re.Pattern[str]:
    """For a module's constants. Compiling all three hundred took a fifth of a command's start, and it uses few.

    It has a compiled pattern's methods, but cannot be handed to the functions of `re`.
    """
    return cast("re.Pattern[str]", _Deferred(text, flags))


# Control characters, the marks that reorder text, and the surrogates that stand for a name's undecodable bytes.
_UNSAFE = regex("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line that a terminal shows and does not obey: a tab becomes a space, ESC becomes `\\x1b`."""
    return _UNSAFE.sub(lambda found: " " if found[0] == "\t" else ascii(found[0])[1:-1], text)
