"""From bytes to plain lines."""

from __future__ import annotations

import re
from functools import cache

import webencodings

from rltui.model.patterns import regex

_BREAK = regex(r"\r+\n?")
_ESCAPE = regex(r"\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|[()][0-9A-Z])")
# Ray's `(Worker pid=12, ip=...) ` and torchrun's `[rank0]:` or `[default0]:`.
PREFIX = regex(
    r"^(?:\((?:[^()\n]{1,200} )?pid=(?P<pid>\d+|None)(?:, ip=[\w.:]{1,50})?\) ?|\[(?:rank|default) ?\d+\]: ?)+",
    re.MULTILINE,
)
# `srun --label` puts the task's number in front. Only before a frame can it be told from a count that leads its line.
_TASK_LABEL = regex(r"^ {0,4}\d{1,5}: (?=(?:-{10,}|\|[^|=:\n]+\|[^|\n]*\|) *$)", re.MULTILINE)
_REPEATED = regex(r" \[repeated \d+x across cluster\][^\n]*")
_LONG_TEXT = 4096  # characters
_COMMONEST_LAST = "jzqxkwbyhfgvcmudplnirsotae=:-. "
_TYPESET = {"\xa0": " ", "\u202f": " ", "\u2013": "-", "\u2212": "-"}


class Decoder:
    """Bytes in, text out, with every kind of line end as LF however the bytes are split."""

    def __init__(self) -> None:
        self._decoder = webencodings.IncrementalDecoder("utf-8", errors="replace")
        self._after_cr = False

    def decode(self, data: bytes) -> str:
        text: str = self._decoder.decode(data)
        if not text:
            return text
        continues, self._after_cr = self._after_cr, text.endswith("\r")
        if continues:
            text = text.lstrip("\r").removeprefix("\n")
        if "\r" in text:
            text = _BREAK.sub("\n", text) if "\r\r" in text else text.replace("\r\n", "\n").replace("\r", "\n")
        return text


def has_any(text: str, *words: str) -> bool:
    """One character is found thirty times as fast as a word, so in a long text a word's own are looked for first."""
    if len(text) < _LONG_TEXT:
        return any(map(text.__contains__, words))
    return any(all(map(text.__contains__, _signs(word))) and word in text for word in words)


@cache
def _signs(word: str) -> list[str]:
    """The rarest first."""
    return sorted(set(word), key=lambda sign: (_COMMONEST_LAST.find(sign), sign))


def uncolour(text: str) -> str:
    return _ESCAPE.sub("", text) if "\x1b" in text else text


def clean(text: str) -> str:
    """Whole lines without colour codes, the prefixes that launchers add, and a web page's typography."""
    text = uncolour(text)
    if not text.isascii():
        for typeset, plain in _TYPESET.items():
            text = text.replace(typeset, plain) if typeset in text else text
    if has_any(text, "pid=", "[rank", "[default"):
        text = _REPEATED.sub("", PREFIX.sub("", text))
    return _TASK_LABEL.sub("", text) if has_any(text, ": | ", ": ---") else text
