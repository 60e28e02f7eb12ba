"""One attempt to read a file from its start. It is never reset: when the file is rewritten, another takes its place."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from rltui.formats.base import PROBE_BYTES, Claim, Format, Reader, Role
from rltui.formats.binary.framing import BYTES_FOR_A_METRIC
from rltui.formats.grammars.console import ConsoleReader
from rltui.formats.registry import Claimed
from rltui.model import Overrides, Recording, limits
from rltui.scan.claiming import Claiming
from rltui.scan.evidence import FirstRows
from rltui.scan.file_names import unrotated
from rltui.scan.stream import open_stream
from rltui.storage.store import Store

_GRACE = 10.0  # seconds in which output that was on its way can land behind a failure
_SMALL_CONFIG = 4096  # bytes; a larger one, as Hydra leaves after each false start, is parsed only beside a run


class Content(NamedTuple):
    """What a file adds to its run."""

    format: Format
    claim: Claim
    recording: Recording


class Parser:
    """What one claim makes of the bytes. Without a claim it makes nothing."""

    def __init__(self, path: str, claimed: Claimed | None, templates: tuple[str, ...] = ()) -> None:
        self.claimed, self.claim = claimed, claimed[1] if claimed else None
        self.whole = bool(self.claim and self.claim.whole)
        self.recording = Recording()
        self.reader: Reader | None = self.claim.reader(self.recording, *self.claim.args) if self.claim else None
        if isinstance(self.reader, ConsoleReader):
            self.reader.templates = templates
        self.first_rows = FirstRows(path, document=self.whole)
        self._failed_at: float | None = None

    def feed(self, data: bytes, written_at: float, now: float, live: bool) -> None:
        """Points that arrive `live` and well after a failure show that the training went on."""
        if not self.reader:
            return
        out = self.recording
        end, points = out.end, out.points
        self.first_rows.feed(data)
        self.reader.feed(data)
        if out.points > limits.POINTS:
            raise limits.LimitError(f"more than the limit of {limits.POINTS:,} points")
        if not out.end or out.end.outcome not in ("crashed", "stopped"):
            self._failed_at = None
        elif out.end is not end or self._failed_at is None or not live:
            self._failed_at = written_at
        elif out.points > points and now - self._failed_at > _GRACE:
            out.end = None


class Reading:
    """Takes the bytes in order, finds their format, and has the parser for it."""

    def __init__(self, store: Store, path: str, formats: Sequence[Format], overrides: Overrides) -> None:
        self._store, self._path, self._templates = store, path, overrides.lines
        parts = tuple(unrotated(path).removesuffix(".gz").strip("/").split("/"))
        self.claiming = Claiming(formats, parts, overrides)
        self.stream = open_stream(store, path)
        self.parser = Parser(path, None)
        self.started = False
        self.refused = False  # a limit or a fault has ended it
        self.verify = False  # the next read has to check that the bytes before it are still there
        self._torn = False  # a call failed or hung after bytes had left the stream, and they never reached the parser

    def behind(self, size: int, wanted: bool) -> bool:
        """Whether there are bytes that are worth reading. `wanted` says that a run has asked for the file."""
        if self.refused or self._spare(wanted) or (self._lone(wanted) and not self.claiming.searching):
            return False
        of_use = self.parser.claim is not None or self.claiming.undecided
        return not self.started or self._torn or (of_use and self.more(size))

    def more(self, size: int) -> bool:
        """Whether bytes are left, of those that its claim asks for."""
        return self.stream.more(self._reach(size))

    def waits(self, size: int, wanted: bool) -> bool:
        """Whether there is more to read or to parse once a run wants the file."""
        large = self.parser.whole and size > _SMALL_CONFIG
        return self._spare(wanted) or (self._lone(wanted) and (large or self.more(size)))

    def read(self, count: int, size: int, wanted: bool) -> bytes | None:
        """The next bytes for the parser, if any. None if this attempt cannot go on."""
        if self._torn and not self.refused:
            return None
        stream, first, behind = self.stream, not self.started, self.behind(size, wanted)
        position, intact = stream.position, stream.checker()
        count = max(count, len(self.parser.recording.columns) * BYTES_FOR_A_METRIC)
        data = stream.read(PROBE_BYTES if first else count, self._reach(size)) if behind else b""
        self._torn = bool(data)
        # After the read, or a rewrite that begins between the two would be read as an append.
        if self.verify and not intact():
            return None
        self.verify = False
        if not behind:
            return b""
        self.started = True
        self.claiming.feed(position, data)
        if self.claiming.claimed != self.parser.claimed:
            self.parser = Parser(self._path, self.claiming.claimed, self._templates)
            if position and self.parser.claim:  # the new parser needs the file from its start
                self.stream, data = open_stream(self._store, self._path), b""
        if first and self.parser.claim and self.behind(size, wanted) and not self.claiming.undecided:
            data += stream.read(count, self._reach(size))  # readers are quickest on large pieces
        self._torn = False
        return data[: max(self._reach(size) - position, 0)] if self._reach(size) < size else data

    def _reach(self, size: int) -> int:
        claim = self.parser.claim
        return min(size, claim.extent) if claim and claim.extent else size

    def _lone(self, wanted: bool) -> bool:
        """A companion with no run beside it."""
        claim = self.parser.claim
        return claim is not None and claim.role in (Role.COMPANION, Role.INDEX) and not wanted

    def _spare(self, wanted: bool) -> bool:
        """One of several copies, and not the one that its run reads."""
        claim = self.parser.claim
        return claim is not None and claim.copy is not None and not wanted
