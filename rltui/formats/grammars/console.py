"""Redirected console output: what every framework's has in common."""

from __future__ import annotations

import math

from rltui.formats.grammars.bars import is_redraw
from rltui.formats.grammars.endings import Endings
from rltui.formats.grammars.lines import LineReader
from rltui.formats.grammars.text import clean
from rltui.model import Recording, limits
from rltui.model.recording import LOG_LINES

_SHOWN_CHARACTERS = 2000  # of a line in the log's tail
_RELAUNCH = 0.9  # a count that falls below this share of the last one is a new launch, not a worker out of order
_PROOF_OF_LIFE = 3  # flushed records behind a failure; one or two can have been on their way


class ConsoleReader(LineReader):
    """Cleans the text, keeps its tail and watches for endings. A format supplies `line`, and calls `advanced`."""

    limit = limits.CONSOLE_LINE
    flushes = False  # the writer flushes each record, so that few can land behind a traceback

    def __init__(self, out: Recording) -> None:
        super().__init__(out)
        self.endings = Endings(out)
        self._done = -math.inf
        self._since_failure = 0

    def line(self, line: str) -> None:
        """Read one clean line."""

    def lines(self, lines: list[str]) -> None:
        for line in lines:
            self.line(line.rstrip())

    def advanced(self, done: float) -> None:
        """A record of training was read, at this count."""
        if self.out.end is None:
            self._since_failure = 0
        else:
            self._since_failure += self.flushes and done > self._done
            if done < self._done * _RELAUNCH or self._since_failure >= _PROOF_OF_LIFE:
                self.out.end = None
            self.endings.trained()
        self._done = done

    def block(self, text: str) -> None:
        text = clean(text)
        lines = text.split("\n")[:-1]
        self.keep_tail(lines)
        if not self.endings.concerned(text):
            return self.lines(lines)
        for line in lines:
            if not self.endings.line(line):
                self.lines([line])
        return None

    def keep_tail(self, lines: list[str]) -> None:
        """Add the last lines to the log's tail, with only the last of a bar's redraws."""
        kept: list[str] = []
        before_bar = False
        for line in reversed(lines):
            if line.strip() and not ((bar := is_redraw(line)) and before_bar):
                kept.append(line[:_SHOWN_CHARACTERS].rstrip())
                before_bar = bar
                if len(kept) == LOG_LINES:
                    break
        if before_bar and self.out.log and is_redraw(self.out.log[-1]):
            self.out.log.pop()
        self.out.log.extend(reversed(kept))
