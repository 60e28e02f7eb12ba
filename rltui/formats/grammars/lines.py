"""Text read a whole line at a time."""

from __future__ import annotations

import copy

from rltui.formats.grammars.text import Decoder
from rltui.model import Recording, limits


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
