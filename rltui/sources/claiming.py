"""Which format has a file, as far as its bytes so far show."""

from __future__ import annotations

from collections.abc import Sequence

from rltui.formats import config
from rltui.formats.base import PROBE_BYTES, Format, Probe
from rltui.formats.registry import Claimed, ConsoleSearch, first_claim
from rltui.model import limits
from rltui.sources import skip


class Claiming:
    """A claim by name or by the file's start comes first. Text that has none is searched for a framework's console."""

    def __init__(self, formats: Sequence[Format], parts: tuple[str, ...]) -> None:
        self._formats, self._parts = formats, parts
        self._head: bytes | None = b""  # None once it is complete
        self._by_head: Claimed | None = None
        self._search: ConsoleSearch | None = None
        self._binary = False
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
    def why_not(self) -> str:
        if self._binary or not self._seen:
            return "binary data in no known format" if self._seen else "empty"
        if self._declined:
            return self._declined
        if self._search and not self._search.searching:
            return f"no sign of training in its first {limits.CONSOLE_SEARCH // limits.MIB} MiB"
        return "no sign of training in its text" if self._search else "neither a table of numbers nor JSON lines"

    def feed(self, position: int, data: bytes) -> None:
        """Bytes from `position` on. Those that were seen before are passed over."""
        data = data[self._seen - position :] if position < self._seen else data
        if not self.undecided or (self._seen and not data):
            return
        self._seen += len(data)
        if self._head is not None:
            known = self._head + data
            probe = Probe(self._parts, lambda: known[:PROBE_BYTES])
            self._by_head = first_claim((format, format.claim(probe)) for format in self._formats)
            self._declined = probe.declined
            rowless = not self._by_head and len(known) >= PROBE_BYTES and probe.head.count(b"\n") < 2
            if rowless and not skip.may_be_console(self._parts[-1]):
                self._declined = f"no whole row in its first {PROBE_BYTES >> 10} KiB, by which a file is recognised"
            self._head = known if len(known) < PROBE_BYTES else None
            if self._by_head:
                self._search = None
            elif self._search is None:
                data = known
                self._binary = probe.text.count("\ufffd") > len(probe.text) // 10
                if skip.may_be_console(self._parts[-1]) and not self._binary:
                    self._search = ConsoleSearch(self._formats, self._parts)
        for start in range(0, len(data), PROBE_BYTES):
            if self._search and self._search.searching:
                self._search.feed(data[start : start + PROBE_BYTES])
