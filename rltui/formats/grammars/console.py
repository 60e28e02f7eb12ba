"""Console output, redirected or captured into a tracker's records: what every framework's has in common."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from rltui.formats.grammars.dates import local_date
from rltui.formats.grammars.numbers import AmbiguousError, Units
from rltui.formats.grammars.templates import fields_in
from rltui.formats.text.bars import is_redraw, last_redraws
from rltui.formats.text.endings import Endings
from rltui.formats.text.lines import LineReader, clean, uncolour
from rltui.formats.text.values import NAN, literal, open_brackets
from rltui.model import End, Recording, limits
from rltui.model.recording import LOG_LINES, LogTail, lines_after
from rltui.model.secrets import masked_text

LINE_CHARACTERS = 16_000  # four times the longest lines seen in a framework's console
_CUT = " [... rltui left out the middle of this long line ...] "

_TAIL_CHARACTERS = 600_000  # of the log's tail, which has fewer lines where they are long
PREAMBLE_LINES, _PREAMBLE_WIDTH = 8, 200  # a heading, with its rules and a few settings
_LOOK_BACK = 100_000  # characters before a record, which fill a tail
CONFIG_LINES = 5000  # of one printed config; verl's has about 600
_STRETCH = 4096  # characters that are not worth halving


def shown_line(line: str) -> str:
    """A line for the log's tail. One that is too long keeps both its ends, and says so."""
    if len(line) <= LINE_CHARACTERS:
        return line
    half = (LINE_CHARACTERS - len(_CUT)) // 2
    return line[:half] + _CUT + line[-half:]


class Capture:
    """Puts the pieces of each stream together into lines, of which a progress bar leaves its last state."""

    def __init__(self) -> None:
        self._unfinished: dict[bool, str] = {}

    def lines(self, stderr: bool, piece: str) -> list[str]:
        *whole, rest = (self._unfinished.get(stderr, "") + piece).split("\n")
        self._unfinished[stderr] = _last_state(rest) + ("\r" if rest.endswith("\r") else "")
        return [uncolour(_last_state(line)) for line in whole]


def _last_state(line: str) -> str:
    return shown_line(line.rstrip("\r").rpartition("\r")[2])


def failure_in(lines: Iterable[str]) -> End | None:
    scratch = Recording()
    endings = Endings(scratch)
    for line in lines:
        endings.line(line)
    return scratch.end


class PrintedConfig:
    """A dict that is printed over many lines, as Python or as JSON."""

    def __init__(self, out: Recording) -> None:
        self._out = out
        self._lines: list[str] = []
        self._depth = 0

    def read(self, line: str, opens: bool) -> dict[str, Any]:
        """The dict, if this line closes it. Lines are passed over until one `opens` it."""
        if opens:
            self._lines, self._depth = [], 0
        elif not self._lines:
            return {}
        self._lines.append(line)
        self._depth += open_brackets(line)
        if self._depth > 0 and len(self._lines) < CONFIG_LINES:
            return {}
        config, self._lines = literal("\n".join(self._lines)), []
        if isinstance(config, dict):
            return config
        self._out.warn("the printed config is not a whole dict; left out")
        return {}


class ConsoleReader(LineReader):
    """Cleans the text, keeps its tail and watches for endings. A format supplies `line`, and calls `record`."""

    limit = limits.CONSOLE_LINE
    flushes = False  # the writer flushes each record, so that few can land behind a traceback

    def __init__(self, out: Recording) -> None:
        super().__init__(out)
        self.endings = Endings(out)
        self.templates: tuple[str, ...] = ()  # the user's, for lines that a script prints amid its framework's
        self._units = Units()
        self.last_step = 0.0  # of the last record
        self.after_traceback = False  # no record has come since one, so a line may be part of its message
        # A reader that has its own `lines` keeps these two: the text that it is at, and where the last record ends.
        self.text, self.position = "", 0
        self._within = "", 0  # that text is a piece of this one, from here on
        self._tail_before = LogTail()  # without that block
        self._starts = 0  # that have their lines
        self._ended: End | None = None  # since the last record, though a launch's opening may have cancelled it

    def line(self, line: str) -> None:
        """Read one clean line."""

    def lines(self, text: str) -> None:
        self.text, self.position = text, 0
        for line in text.split("\n")[:-1]:
            self.position += len(line) + 1
            self.line(line.rstrip())

    def introduce(self, line: str) -> None:
        """Keep a line that comes before the first point, as it may say what the points are of."""
        if line and not self.out.points:
            self.out.preamble = (
                *self.out.preamble[1 - PREAMBLE_LINES :],
                masked_text(shown_line(line))[:_PREAMBLE_WIDTH],
            )

    def value_of(self, name: str, text: str) -> float | None:
        """A number in any spelling, in the unit that its name first came in."""
        try:
            return self._units.read(name, text)
        except AmbiguousError as error:
            self.out.warn(f"{name}: {error}")
            return None

    def dated(self, text: str | None) -> float:
        """The time of a line's stamp, which is also the last sign of life."""
        time = local_date(text) if text else NAN
        if not math.isnan(time):
            self.out.stamp = time
        return time

    def record(self, step: float, time: float, values: Mapping[str, float], unit: str | None = None) -> None:
        """The points of a record of training, whose step is also the progress."""
        self.out.row(step, time, values, unit)
        self.reached(step, time, unit)

    def reached(self, step: float, time: float, unit: str | None = None, head_start: int = 0) -> None:
        """Training has come to this step. One that counts from zero has a `head_start` of 1."""
        self.out.mark(step + head_start, time, unit)
        self.advanced(step)

    def advanced(self, done: float) -> None:
        """A record of training was read, at this count."""
        if len(self.out.starts) > self._starts:
            self._complete_start()
        self.endings.trained(done, self.flushes)
        self.last_step = done
        self.after_traceback, self._ended = False, None

    def _complete_start(self) -> None:
        starts, (block, offset) = self.out.starts, self._within
        read = block[:offset][-_LOOK_BACK:] + self.text[: self.position][-_LOOK_BACK:]
        tail = self._tail_before.twin()
        _extend(tail, last_redraws(read))
        lines = list(tail)
        if len(starts) > 1:
            lines[:-1] = lines_after(lines[:-1], starts[-2].lines)
        starts[-1] = replace(starts[-1], lines=tuple(lines), end=starts[-1].end or self._ended)
        self._starts = len(starts)
        if len(starts) > 1 and starts[-1].index == starts[-2].index + 1:  # the one record before has come again
            self.out.end = None

    def block(self, text: str) -> None:
        text = clean(text)
        self._tail_before = self.out.log.twin()
        self.keep_tail(last_redraws(text))
        self._sift(text, text, 0)
        self._within, self._tail_before, self.text = ("", 0), self.out.log, ""

    def _sift(self, text: str, block: str, offset: int) -> None:
        """Text with a sign of a launch or an ending is halved, until only the lines around the sign go one by one."""
        if not self.templates and not self.endings.concerned(text):
            self._within = block, offset
            self.lines(text)
        elif len(text) > _STRETCH and (middle := text.rfind("\n", len(text) // 4, len(text) // 2) + 1):
            self._sift(text[:middle], block, offset)
            self._sift(text[middle:], block, offset + middle)
        else:
            for line in text.split("\n")[:-1]:
                if self.out.end and not self._ended:
                    self.out.expect_start()
                self._within, self._ended = (block, offset), self.out.end or self._ended
                offset += len(line) + 1
                if self.endings.line(line):
                    self.after_traceback = True
                else:
                    self.lines(line + "\n")
                    self.read_templates(line)

    def read_templates(self, line: str) -> None:
        """The numbers that the user has named belong to the last record."""
        for name, place in fields_in(line, self.templates):
            if (value := self.value_of(name, line[place])) is not None:
                self.out.row(self.last_step, NAN, {name: value})

    def keep_tail(self, text: str) -> None:
        _extend(self.out.log, text)


def _extend(log: LogTail, text: str) -> None:
    """Add the last lines to the log's tail, with only the last of a bar's redraws."""
    kept: list[str] = []
    before_bar, end = False, len(text) - 1
    while end > 0 and len(kept) < LOG_LINES:
        start = text.rfind("\n", 0, end)
        line, end = text[start + 1 : end], start
        if line.strip() and not ((bar := is_redraw(line)) and before_bar):
            kept.append(shown_line(line.rstrip()))
            before_bar = bar
    if before_bar and log and is_redraw(log[-1]):
        log.pop()
    log.extend(reversed(kept))
    excess = log.characters() - _TAIL_CHARACTERS
    while excess > 0:
        excess -= len(log.popleft())
