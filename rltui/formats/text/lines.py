"""From bytes to plain lines, read a whole line at a time, and what is worth keeping of a line of megabytes."""

from __future__ import annotations

import copy
import re
from functools import cache

import numpy as np
import webencodings

from rltui.model import Recording, limits
from rltui.model.text import regex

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

LONG_LINE = 1 << 18  # characters
WIDEST = 10 * limits.METRICS  # cells or keys; a wider row is not worth the memory that they would take
_QUOTED = regex(r'"[^"]*"')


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


class LineReader:
    """Hands `block` the lines that have ended. A line that is too long or holds NUL bytes costs only itself."""

    limit = limits.DATA_LINE

    def __init__(self, out: Recording) -> None:
        self.out = out
        self.number = 0  # of the lines before the current block
        self._decoder = Decoder()
        self._pending: list[str] = []
        self._pending_size = 0

    def block(self, text: str) -> None:
        """Read lines, each of which ends in LF."""
        raise NotImplementedError

    def gap(self) -> None:
        """Lines were lost here: forget any record that they may have been part of."""

    def holding(self) -> bool:
        """Whether `finish` has anything to do."""
        return False

    def finish(self) -> None:
        """The file ends here: write what only waited for a following line. Called on a copy of the reader."""

    def feed(self, data: bytes) -> None:
        self._feed(self._decoder.decode(data))

    @property
    def mid_value(self) -> bool:
        """Whether the last line has no end and may stop within a value. A bar and a record close with a bracket."""
        return bool(self._pending) and not self._pending[-1].endswith(("]", "}"))

    def provisional(self, last_line: bool = True) -> Recording | None:
        unended = last_line and self._pending_size > 0
        if not unended and not self.holding():
            return None
        fork = self.out.fork()
        twin = copy.deepcopy(self, {id(self.out): fork, id(self._decoder): None})
        if unended:
            twin._feed("\n")
        twin.finish()
        return fork

    def _feed(self, text: str) -> None:
        first, last = text.find("\n"), text.rfind("\n") + 1
        if first >= 0:
            if self._pending_size + first > self.limit:
                self._lose(self._too_long())
                self._take(text[first + 1 : last])
            else:
                self._take("".join([*self._pending, text[:last]]))
            self._pending, self._pending_size = [], 0
        if rest := text[last:]:
            self._pending_size += len(rest)
            if self._pending_size > self.limit:
                self._pending.clear()
            else:
                self._pending.append(rest)

    def _take(self, text: str) -> None:
        if "\0" not in text and not self._has_long_line(text):
            if text:
                self.block(text)
                self.number += text.count("\n")
            return
        for line in text.split("\n")[:-1]:
            if len(line) > self.limit:
                self._lose(self._too_long())
            elif "\0" in line:
                self._lose("holds NUL bytes")
            else:
                self._take(line + "\n")

    def _has_long_line(self, text: str) -> bool:
        start = 0
        while len(text) - start > self.limit:
            if (end := text.rfind("\n", start, start + self.limit + 1)) < 0:
                return True
            start = end + 1
        return False

    def _too_long(self) -> str:
        return f"longer than the limit of {self.limit // limits.MIB} MiB"

    def _lose(self, why: str) -> None:
        self.number += 1
        self.out.warn(f"line {self.number}: {why}; line skipped")
        self.gap()


def cells_in(row: str, delimiter: str) -> int:
    """How many cells a delimited row has, found without making them."""
    return (_QUOTED.sub("", row) if '"' in row else row).count(delimiter) + 1


def without_lists(line: str) -> str:
    """A line of JSON with `[]` for each of its lists, which as objects would take up to fifty times their size."""
    data = line.encode()
    unescaped = np.frombuffer(data.replace(b"\\\\", b"__").replace(b'\\"', b"__"), np.uint8)
    kept, quotes, depth = [], 0, 0
    for start in range(0, len(data), LONG_LINE):
        signs = unescaped[start : start + LONG_LINE]
        quotes_so_far = quotes + (signs == ord('"')).cumsum()
        outside = quotes_so_far % 2 == 0
        opens, closes = outside & (signs == ord("[")), outside & (signs == ord("]"))
        depths = depth + opens.cumsum() - closes.cumsum()
        kept.append(np.frombuffer(data, np.uint8, len(signs), start)[depths <= opens].tobytes())
        quotes, depth = int(quotes_so_far[-1]), int(depths[-1])
    line = b"".join(kept).decode()
    if line.count('":') - line.count('\\":') > WIDEST:
        raise limits.LimitError(f"more than the limit of {WIDEST:,} keys")
    return line
