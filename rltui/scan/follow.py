"""One file, followed: an append costs only the new bytes, and any other change has it read again."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Literal, NamedTuple

from rltui.formats.text.lines import LineReader
from rltui.model import Floats, Recording, limits
from rltui.scan.cache.files import Parsed, Slot
from rltui.scan.followed import Followed, Setup
from rltui.scan.reading import Content, Parser, Reading
from rltui.scan.stream import GzipStream
from rltui.storage.store import Info, being_written

QUIET = 10.0  # seconds without a write after which an unended last line counts; longer for a slower writer
SETTLE = 0.2  # seconds for which the old content stays on show after a rewrite, which takes milliseconds
_SETTLE_AT_MOST = 2.0
_COPYING = 2.0  # seconds after a file appears in which its growth may be a copy under way
_RACY = 2.0  # a change this soon after the last can leave the times as they were: some file systems count seconds
_HOLE_LIFE = 600.0  # seconds for which NULs may yet turn into data; NFS caches attributes for 60
_BUFFER = 4096  # bytes; C's buffers and a network file system's pages are written out in multiples of this

# A quiet file is shown to its last byte, unless that would show a line that may be cut short.
Phase = Literal["changing", "quiet", "cut"]


class Rewrites(NamedTuple):
    """When they were seen, while the content from before them is on show."""

    first: float
    last: float


class FollowedFile(Followed):
    """Decides when to begin a new `Reading`, and what to show of the present one."""

    def __init__(self, setup: Setup, path: str, info: Info, now: float) -> None:
        super().__init__(setup, path, info, now)
        self._overrides = setup.overrides(path)
        self._reading = Reading(self.store, path, setup.formats, self._overrides)
        self._phase: Phase = "changing"
        self._rewrites: Rewrites | None = None
        self._slot = setup.cache and Slot(setup.cache, path, info, self._overrides)  # until the file changes
        if self._slot:
            self._slot.announce(now)
        self._cached: Parsed | None = None  # while it stands in for the reading
        self._found_at = self._verified_at = now
        self._points = 0  # on show

    @property
    def behind(self) -> bool:
        if self._cached:
            return self._cached.waits and self.wanted
        return not self.marker and (self._reading.behind(self.info.size, self.wanted) or self._comparing)

    @property
    def _comparing(self) -> bool:
        """A file that has changed is compared whole once it is quiet, since its middle may have been rewritten."""
        reading = self._reading
        return self._phase != "changing" and bool(reading.parser.reader) and reading.stream.in_doubt and not self.waits

    @property
    def waits(self) -> bool:
        return self._reading.waits(self.info.size, self.wanted)

    @property
    def unread(self) -> int:
        return max(super().unread - self._reading.stream.offset, 0)

    @property
    def why_not(self) -> str:
        if self._cached:
            return self._cached.why_not
        claim = self._reading.parser.claim
        return self.fault or ("no training in it" if claim and claim.tentative else self._reading.claiming.why_not)

    def has_holes(self, now: float) -> bool:
        return bool(self._reading.stream.holes) and not self._reading.refused and now - self.changed_at < _HOLE_LIFE

    def next_look(self, now: float) -> float:
        if self._rewrites:
            return now + SETTLE
        if self._phase == "cut":  # a writer's exit changes nothing in the file
            return now + QUIET
        if self._phase == "quiet" or not self._reading.parser.claim:
            return math.inf
        return max(self.changed_at + self._quiet_after(), now + SETTLE)

    def reconsider(self, now: float) -> bool:
        overrides = self.setup.overrides(self.path)
        if overrides == self._overrides:
            return False
        self._overrides, self._slot = overrides, None
        self._restart(now)
        return True

    def poll(self, now: float, info: Info) -> None:
        old, self.info, reading = self.info, info, self._reading
        if info == old:
            reading.verify |= self.has_holes(now) or (self.store.local and self._verified_at - self.changed_at < _RACY)
            return
        self.gap = max(0.9 * self.gap, now - self.changed_at if self.loaded and self.grew_at else 0.0)
        self.changed_at, self._phase, self._slot = now, "changing", None
        replaced = (info.identity, info.birth) != (old.identity, old.birth) or info.size < old.size
        same_size = info.size == old.size and (info.mtime != old.mtime or not self.store.local)
        if replaced or self._cached or reading.parser.whole or (same_size and not reading.stream.checked_whole):
            self._restart(now)
        else:
            reading.verify = True
            reading.stream.doubt()

    def fail(self, reason: str, forget: bool, now: float) -> None:
        super().fail(reason, forget, now)
        if forget or self._cached:
            self._restart(now)
        self._slot, self._reading.verify = None, True

    def advance(self, now: float, slice_bytes: int) -> None:
        if self._slot and not self.marker and self._slot.is_due(self.wanted):
            self._take(self._slot.fetch(now))
        if self._cached:
            self.loaded = True
            return
        try:
            self._step(now, slice_bytes)
        except EOFError:
            self._restart(now)
            self._reading.started, self._slot = True, None
            self.info = self.info._replace(size=0)
        except OSError:
            raise
        except limits.LimitError as error:
            self._refuse(f"{error}; the rest of the file is left out", now)
        except Exception as error:  # a fault in one format must cost only this file
            claimed = self._reading.parser.claimed
            reader = f"{claimed[0].name} reader" if claimed else "format detection"
            self._refuse(f"rltui's {reader} failed on it ({type(error).__name__}: {error}); please report this", now)
        if self._slot and self.loaded and not self.behind:
            if self._rewrites or self._phase == "cut" or self.has_holes(now):  # a later reading may give more
                self._slot = None
            else:
                self._slot.keep(Parsed(self.content, self.fault, self.why_not, self.waits))

    def _take(self, cached: Parsed | None) -> None:
        """With nothing from the cache, the file itself is read."""
        if cached:
            self.content, self.fault = cached.content, cached.fault
            self._points = _size_of(cached.content.recording) if cached.content else 0
            self._phase = "quiet"
            self.version += 1
        elif self._cached:
            self._phase = "changing"
        self._cached = cached

    def _restart(self, now: float) -> None:
        """What is on show stays until the new reading has caught up."""
        self._reading = Reading(self.store, self.path, self.setup.formats, self._overrides)
        self._phase, self._cached = "changing", None
        first = self._rewrites.first if self._rewrites else now
        self._rewrites = Rewrites(first, now) if self.content and not self.setup.once else None

    def _step(self, now: float, slice_bytes: int) -> None:
        if self._comparing:
            if not self._reading.stream.compare(slice_bytes):
                self._restart(now)
            return
        if not self.marker:
            self._read(now, slice_bytes)
        elif not self._reading.refused:
            self._set_fault(None)
            if not self._reading.parser.claim:
                self._reading.parser = Parser(self.path, self.marker)
        parser = self._reading.parser
        if not self.behind:
            self._caught_up(now)
        elif parser.reader and not parser.whole and not self._rewrites:
            self._show(parser.recording, now)

    def _read(self, now: float, slice_bytes: int) -> None:
        reading, behind, verifying = self._reading, self.behind, self._reading.verify
        data = reading.read(slice_bytes, self.info.size, self.wanted)
        if data is None:
            self._restart(now)
            return
        if verifying:
            self._verified_at = now
        if not reading.refused and (behind or self.content or not reading.parser.recording.warnings):
            self._set_fault(reading.claiming.fault)
        if behind and reading.parser.reader:
            reading.parser.feed(data, self.changed_at, now, live=self.loaded)
            self.version += 1

    def _refuse(self, reason: str, now: float) -> None:
        reading = self._reading
        reading.refused, reading.parser.reader = True, None
        self.fault, self._phase, self._rewrites = reason, "quiet", None
        self._slot = None  # the cause may pass, as a lack of memory does
        self._show(reading.parser.recording, now)
        self.loaded, self.version = True, self.version + 1

    def _quiet_after(self) -> float:
        return max(QUIET, 2 * self.gap)

    def _phase_at(self, now: float) -> Phase:
        if self._phase == "changing" and not self.setup.once and now - self.changed_at < self._quiet_after():
            return "changing"
        reader = self._reading.parser.reader
        if not isinstance(reader, LineReader) or not reader.mid_value or self.waits:
            return "quiet"
        if self._phase == "quiet":
            return "quiet"
        # The last line may end in half a number. Where no writer can be seen, the file has to show it.
        recent = not self.store.local and now - self.changed_at < QUIET
        buffered = self._reading.stream.position % _BUFFER == 0
        return "cut" if recent or buffered or being_written(self.store, self.path, now) else "quiet"

    def _caught_up(self, now: float) -> None:
        if self._rewrites and now - self._rewrites.last < SETTLE and now - self._rewrites.first < _SETTLE_AT_MOST:
            return
        self._rewrites, parser = None, self._reading.parser
        if self._phase == "quiet" and not self.content:  # nothing is on show, so it is judged afresh
            self._phase = "changing"
        before, self._phase = self._phase, self._phase_at(now)
        unparsed = parser.reader and parser.whole and self.wanted
        if before == self._phase != "changing" and self.content and not unparsed:
            return
        shown = self._to_show(now)
        if self._phase != "changing" and not self.loaded:  # most such files never grow again; there may be thousands
            _trim(shown, parser.recording)
        self._show(shown, now)
        self.loaded = True

    def _to_show(self, now: float) -> Recording:
        """The recording, with what can be trusted of the bytes that the reader still holds back."""
        parser, stream, quiet = self._reading.parser, self._reading.stream, self._phase != "changing"
        shown = parser.recording
        if self._phase == "cut" and isinstance(parser.reader, LineReader):
            shown = parser.reader.provisional(last_line=False) or shown.fork()
            if not being_written(self.store, self.path, now):
                shown.warn("its last line has no end and may be half written, so it is left out")
        elif parser.reader and (parser.whole or quiet) and not self.waits and not self._reading.more(self.info.size):
            shown = parser.reader.provisional() or shown
            if parser.whole and shown.warnings and not quiet:  # caught half written
                shown = self.content.recording if self.content else parser.recording
            elif parser.whole:
                parser.reader, parser.recording = None, shown
        if quiet and isinstance(stream, GzipStream) and stream.cut_short and not self._reading.refused:
            shown.warn("the gzip data is cut short")
        return shown

    def _show(self, recording: Recording, now: float) -> None:
        parser = self._reading.parser
        claim = parser.claim
        recording.flush()
        depth = claim.up if claim and claim.copy is not None else 0
        recording.evidence = replace(parser.first_rows.evidence, file=self.info.birth, depth=depth)
        points = _size_of(recording)
        if self.loaded and points > self._points and now - self._found_at > _COPYING and self._phase == "changing":
            self.grew_at = now
        self._points = points
        if claim and claim.tentative and not recording.points:
            self.version += self.content is not None
            self.content = None
            self._set_fault(recording.warnings[0] if recording.warnings else self.fault)
        elif not claim or not self.content or self.content.recording is not recording or not self.loaded:
            self.version += 1
            self.content = Content(*parser.claimed, recording) if parser.claimed else None


def _size_of(recording: Recording) -> int:
    marks = sum(track.size for track in recording.tracks.values())
    return recording.points + marks + sum(part.points for part in recording.parts.values())


def _trim(*recordings: Recording) -> None:
    shared: dict[bytes, Floats] = {}
    for recording in recordings:
        recording.flush()
        for column in (*recording.columns.values(), *recording.tracks.values()):
            column.trim(shared)
