"""Which format has a file, as far as its bytes so far show."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import islice

from rltui.formats import config
from rltui.formats.base import PROBE_BYTES, Format, Probe, is_export
from rltui.formats.registry import Claimed, ConsoleSearch, first_claim
from rltui.formats.text.lines import Decoder
from rltui.model import Overrides, limits
from rltui.scan import skip

UNKNOWN_WORDING = "its lines give results in no known wording; `rltui annotate --line` reads them"
_FEWEST_RESULTS = 5  # fewer may be settings or a summary
_HEAD_LINES = 4  # that the formats are shown however wide they are: a title, a header and two rows
_LINE_END = re.compile(rb"[\r\n][\r\n\0]*")  # with any empty lines, and the NULs of UTF-16


class Claiming:
    """A claim by name or by the file's start comes first. Text that has none is searched for a framework's console."""

    def __init__(self, formats: Sequence[Format], parts: tuple[str, ...], overrides: Overrides | None = None) -> None:
        self._formats, self._parts, self._overrides = formats, parts, overrides or Overrides()
        self._head: bytearray | None = bytearray()  # None once it is complete
        self._line_ends: list[int] = []  # where the first lines end
        self._by_head: Claimed | None = None
        self._search: ConsoleSearch | None = None
        self._binary = self._export = False
        self._declined = ""
        self._seen = 0

    @property
    def claimed(self) -> Claimed | None:
        if self._by_head or not self._search:
            return self._by_head
        return self._search.found or first_claim([(config.FORMAT, config.job_output(self._parts[-1]))])

    @property
    def searching(self) -> bool:
        return self._search is not None and self._search.searching

    @property
    def undecided(self) -> bool:
        """Whether more bytes could change the answer."""
        return self._head is not None or self.searching

    @property
    def fault(self) -> str | None:
        """A warning where the search has given up on a file that is named as a job's log."""
        gave_up = self._search is not None and not self._search.searching and not self._search.found
        return f"{self.why_not}; the rest is not searched" if gave_up and skip.is_job_log(self._parts[-1]) else None

    @property
    def why_not(self) -> str:
        if self._binary or not self._seen:
            return "binary data in no known format" if self._seen else "empty"
        if self._search and not self._search.searching:
            return f"no sign of training in its first {limits.CONSOLE_SEARCH // limits.MIB} MiB"
        if self._declined:
            return self._declined
        told = self._search.told_results if self._search and not self._search.found else 0
        if told >= _FEWEST_RESULTS and skip.is_job_log(self._parts[-1]):
            return UNKNOWN_WORDING
        return "no sign of training in its text" if self._search else "neither a table of numbers nor JSON lines"

    def feed(self, position: int, data: bytes) -> None:
        """Bytes from `position` on. Those that were seen before are passed over."""
        data = data[self._seen - position :] if position < self._seen else data
        if not self.undecided or (self._seen and not data):
            return
        self._seen += len(data)
        if self._head is not None:
            data = self._extend_head(self._head, data)
        for start in range(0, len(data), PROBE_BYTES):
            if self._search and self._search.searching:
                self._search.feed(data[start : start + PROBE_BYTES])

    def _extend_head(self, head: bytearray, data: bytes) -> bytes:
        """Offer the formats the longer start. Returns the bytes that the search has not had."""
        before, ends = len(head), len(self._line_ends)
        head += data
        self._line_ends += (found.end() for found in islice(_LINE_END.finditer(head, before), _HEAD_LINES - ends))
        size = max([PROBE_BYTES, *self._line_ends])
        if before < PROBE_BYTES:
            self._offer(bytes(head[:PROBE_BYTES]))
        if self._export:
            self._head = None
            return b""
        rows_seen = bisect_right(self._line_ends, PROBE_BYTES) > 1
        settled = self._by_head is not None and (self._by_head[1].whole or rows_seen)
        narrow = size == PROBE_BYTES and len(self._line_ends) == _HEAD_LINES
        wide = len(head) >= PROBE_BYTES and not (narrow or settled) and self._is_text(head)
        one_object = len(self._line_ends) == 1 and skip.suffix(self._parts[-1]) == "json"
        if wide and size > max(before, PROBE_BYTES) and not one_object:
            self._offer(bytes(head[:size]))
        rows = skip.holds_rows(self._parts[-1])  # any other file with a line of megabytes is a document or a dump
        if len(head) >= PROBE_BYTES and (not wide or len(self._line_ends) == _HEAD_LINES):
            self._head = None
        elif len(head) - max(self._line_ends, default=0) > (limits.DATA_LINE if rows else limits.CONSOLE_LINE):
            self._head = None
            if rows and not self._by_head:
                raise limits.LimitError(f"a first row is longer than the limit of {limits.DATA_LINE // limits.MIB} MiB")
        if self._by_head:
            self._search = None
        elif self._search is None and skip.may_be_console("/".join(("", *self._parts))) and not self._binary:
            self._search = ConsoleSearch(self._formats, self._parts, self._overrides)
            return bytes(head)
        return data

    def _offer(self, head: bytes) -> None:
        self._export = is_export(head)
        if self._export:
            self._by_head, self._search, self._declined = None, None, "an export of rltui"
            return
        probe = Probe(self._parts, lambda: head, self._overrides)
        self._by_head = first_claim((format, format.claim(probe)) for format in self._formats)
        self._declined = probe.declined
        self._binary = not self._by_head and probe.text.count("\ufffd") > len(probe.text) // 10

    def _is_text(self, head: bytearray) -> bool:
        return not self._binary and "\0" not in Decoder().decode(bytes(head[:PROBE_BYTES]))
