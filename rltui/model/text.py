"""Text from logs: patterns that are compiled on first use, keeping it harmless on a terminal, and its lines' shapes."""

from __future__ import annotations

import re
from dataclasses import dataclass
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


@dataclass(frozen=True)
class LineShape:
    """A kind of line that recurs in a console, and which of its numbers were read."""

    texts: tuple[str, ...]  # around and between the numbers, so one more than those
    numbers: tuple[str, ...]  # as one such line spells them
    names: tuple[str | None, ...]  # under which each is read; None where it is not
    count: int  # among the lines that were looked at

    @property
    def example(self) -> str:
        return "".join(text + number for text, number in zip(self.texts, (*self.numbers, ""), strict=True))

    @property
    def template(self) -> str:
        """With `{name}` for each number that is read, and `{}` for the others."""
        return self._template(self.names)

    def naming(self, index: int, name: str) -> str:
        """The template that reads one of the numbers under a name, and skips the others."""
        return self._template(tuple(name if at == index else None for at in range(len(self.numbers))))

    def _template(self, names: tuple[str | None, ...]) -> str:
        texts = [text.replace("{", "{{").replace("}", "}}") for text in self.texts]
        fields = ["{" + (name or "") + "}" for name in names]
        return "".join(text + field for text, field in zip(texts, (*fields, ""), strict=True))
