"""One file, followed: an append costs only the new bytes, and any other change has it read again."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rltui.formats.base import PROBE_BYTES, Claim, Format, Reader, Role
from rltui.formats.binary.framing import BYTES_FOR_A_METRIC
from rltui.formats.registry import Claimed
from rltui.formats.text.lines import LineReader
from rltui.model import Floats, Recording, limits
from rltui.model.choice import Overrides
from rltui.scan.claiming import Claiming
from rltui.scan.file_names import unrotated
from rltui.scan.stream import FirstRows, GzipStream, open_stream
from rltui.storage.store import Info, Store, being_written

QUIET = 10.0  # seconds without a write after which an unended last line counts; longer for a slower writer
SETTLE = 0.2  # seconds for which the old content stays on show after a rewrite, which takes milliseconds
_SETTLE_AT_MOST = 2.0
_GRACE = 10.0  # seconds in which output that was on its way can land behind a failure
_COPYING = 2.0  # seconds after a file appears in which its growth may be a copy under way
_RACY = 2.0  # a change this soon after the last can leave the times as they were: some file systems count seconds
_HOLE_LIFE = 600.0  # seconds for which NULs may yet turn into data; NFS caches attributes for 60
_BUFFER = 4096  # bytes; C's buffers and a network file system's pages are written out in multiples of this
_SMALL_CONFIG = 4096  # bytes; a larger one, as Hydra leaves after each false start, is parsed only beside a run


class Content(NamedTuple):
    """What a file adds to its run."""

    format: Format
    claim: Claim
    recording: Recording


class FollowedFile:
    def __init__(
        self,
        store: Store,
        path: str,
        formats: Sequence[Format],
        info: Info,
        now: float,
        once: bool,
        overrides: Overrides | None = None,
    ) -> None:
        self.store, self.path, self.info, self._overrides = store, path, info, overrides
        self.content: Content | None = None
        self.fault: str | None = None  # why it is not, or not all, read
        self.wanted = False  # a companion is read only beside a run, and of several copies only one
        self.loaded = False
        self.grew_at: float | None = None  # when points were last seen to arrive
        self.changed_at = min(info.mtime, now)
        self.gap = 0.0  # the longest recent pause between changes
        self.version = 0  # goes up whenever what the run shows may have changed
        self.marker: Claimed | None = None
        self._formats, self._once, self._found_at = formats, once, now
        self._checked_at = now
        self._points = 0
        self._rewritten_at: float | None = None  # the last rewrite, while the content from before it is on show
        self._held_since: float | None = None  # the first of them
        self._restart(None)

    @property
    def behind(self) -> bool:
        """Whether there are bytes that are worth reading."""
        if self._refused or self.marker:
            return False
        if self._spare or (self._unwanted and not self._claiming.searching):
            return False
        wanted = self._claimed is not None or self._claiming.undecided
        return not self._started or self._torn or self._comparing or (wanted and self._stream.more(self.info.size))

    @property
    def _comparing(self) -> bool:
        """A file that has changed is compared whole once it is quiet, since its middle may have been rewritten."""
        return self._quiet and self._reader is not None and self._stream.in_doubt

    @property
    def waits(self) -> bool:
        """Whether there is more to read or to parse if a run wants the file."""
        large = self._claimed is not None and self._claimed[1].whole and self.info.size > _SMALL_CONFIG
        return self._spare or (self._unwanted and (large or self._stream.more(self.info.size)))

    @property
    def _unwanted(self) -> bool:
        return self._claimed is not None and self._claimed[1].role in (Role.COMPANION, Role.INDEX) and not self.wanted

    @property
    def _spare(self) -> bool:
        return self._claimed is not None and self._claimed[1].copy is not None and not self.wanted

    @property
    def unread(self) -> int:
        return max(self.info.size - self._stream.offset, 0) if self.behind else 0

    @property
    def why_not(self) -> str:
        tried = self._claimed is not None and self._claimed[1].tentative
        return self.fault or ("no training in it" if tried else self._claiming.why_not)

    def has_holes(self, now: float) -> bool:
        """Whether it has NULs that may yet turn into data."""
        return bool(self._stream.holes) and not self._refused and now - self.changed_at < _HOLE_LIFE

    def next_look(self, now: float) -> float | None:
        """When the file needs a look even if nothing changes."""
        if self._rewritten_at is not None:
            return now + SETTLE
        if self._cut:  # a writer's exit changes nothing in the file
            return now + QUIET
        return None if self._quiet or not self._claimed else max(self.changed_at + self._quiet_after(), now + SETTLE)

    def poll(self, now: float, info: Info) -> None:
        old, self.info = self.info, info
        if info != old:
            self.gap = max(0.9 * self.gap, now - self.changed_at if self.loaded and self.grew_at else 0.0)
            self.changed_at, self._quiet, self._verify = now, False, True
            self._stream.doubt()
            replaced = (info.identity, info.birth) != (old.identity, old.birth) or info.size < old.size
            same_size = info.size == old.size and (info.mtime != old.mtime or not self.store.local)
            whole = self._claimed is not None and self._claimed[1].whole
            if replaced or whole or (same_size and not self._stream.checked_whole):
                self._restart(now)
        else:
            self._verify |= self.has_holes(now) or (self.store.local and self._checked_at - self.changed_at < _RACY)

    def advance(self, now: float, slice_bytes: int) -> None:
        """Read one slice, and bring `content` up to date. OSErrors are the caller's."""
        try:
            if self._comparing:
                return None if self._stream.compare(slice_bytes) else self._restart(now)
            self._read(now, max(slice_bytes, len(self._recording.columns) * BYTES_FOR_A_METRIC))
            if not self.behind:
                self._caught_up(now)
            elif self._rewritten_at is None and self._reader and self._claimed and not self._claimed[1].whole:
                self._show(self._recording, now)
        except EOFError:
            self._restart(now)
            self._started = True
            self.info = self.info._replace(size=0)
        except OSError:
            raise
        except limits.LimitError as error:
            self._refuse(f"{error}; the rest of the file is left out", now)
        except Exception as error:  # a fault in one format must cost only this file
            reader = f"{self._claimed[0].name} reader" if self._claimed else "format detection"
            self._refuse(f"rltui's {reader} failed on it ({type(error).__name__}: {error}); please report this", now)
        return None

    def fail(self, reason: str, forget: bool) -> None:
        """The file cannot be read just now."""
        if forget:
            self._restart(None)
            self.content = None
        self._set_fault(reason)
        self.loaded = self._verify = True

    def _set_fault(self, fault: str | None) -> None:
        self.version += self.fault != fault
        self.fault = fault

    def _restart(self, now: float | None) -> None:
        parts = tuple(unrotated(self.path).removesuffix(".gz").strip("/").split("/"))
        self._claiming = Claiming(self._formats, parts, self._overrides)
        self._open(None)
        self._stream = open_stream(self.store, self.path)
        self._started = self._refused = self._verify = self._quiet = self._torn = False
        held = now is not None and self.content is not None and not self._once
        self._rewritten_at = now if held else None
        self._held_since = (self._held_since or now) if held else None

    def _open(self, claimed: Claimed | None) -> None:
        self._claimed, self._recording = claimed, Recording()
        self._reader: Reader | None = claimed[1].reader(self._recording, *claimed[1].args) if claimed else None
        self._first_rows = FirstRows(self.path, document=bool(claimed and claimed[1].whole))
        self._failed_at: float | None = None
        self._cut = False  # the file is quiet, yet its unended last line is held back

    def _read(self, now: float, slice_bytes: int) -> None:
        if self._torn:  # a call failed or hung after bytes had left the stream, and they never reached the reader
            self._restart(now)
        if self.marker and not self._claimed:
            self._open(self.marker)
        stream, size, reading = self._stream, self.info.size, self.behind
        position, intact = stream.position, stream.checker()
        data = stream.read(slice_bytes if self._started else PROBE_BYTES, size) if reading else b""
        self._torn = bool(data)
        if self._verify:  # after the read, or a rewrite that begins between the two would be read as an append
            if not intact():
                return self._restart(now)
            self._verify, self._checked_at = False, now
        if self.fault and not self._refused and (reading or self.content or not self._recording.warnings):
            self._set_fault(self._claiming.fault)
        if not reading:
            return None
        first, self._started = not self._started, True
        self._claiming.feed(position, data)
        self._set_fault(self._claiming.fault)
        if self._claiming.claimed != self._claimed:
            self._open(self._claiming.claimed)
            if position and self._claimed:
                self._stream, self._torn = open_stream(self.store, self.path), False
                return None
        if first and self._claimed and self.behind and not self._claiming.undecided:
            data += stream.read(slice_bytes, size)  # readers are quickest on large pieces
        self._torn = False
        return self._feed(data, now)

    def _feed(self, data: bytes, now: float) -> None:
        if not self._reader:
            return
        out = self._recording
        end, points = out.end, out.points
        self._first_rows.feed(data)
        self._reader.feed(data)
        self.version += 1
        if out.points > limits.POINTS:
            raise limits.LimitError(f"more than the limit of {limits.POINTS:,} points")
        if not out.end or out.end.outcome not in ("crashed", "stopped"):
            self._failed_at = None
        elif out.end is not end or self._failed_at is None or not self.loaded:
            self._failed_at = self.changed_at
        elif out.points > points and now - self._failed_at > _GRACE:
            out.end = None

    def _quiet_after(self) -> float:
        return max(QUIET, 2 * self.gap)

    def _may_be_cut(self, now: float) -> bool:
        """Whether the last line may end in half a number. Where no writer can be seen, the file has to show it."""
        if not isinstance(self._reader, LineReader) or not self._reader.mid_value or self.waits:
            return False
        recent = not self.store.local and now - self.changed_at < QUIET
        return recent or self._stream.position % _BUFFER == 0 or being_written(self.store, self.path, now)

    def _caught_up(self, now: float) -> None:
        if self._rewritten_at is not None and self._held_since is not None:
            if now - self._rewritten_at < SETTLE and now - self._held_since < _SETTLE_AT_MOST:
                return
            self._rewritten_at = self._held_since = None
        unparsed = self._reader and self.wanted and self._claimed and self._claimed[1].whole
        if self._quiet and self.content and not unparsed and (not self._cut or self._may_be_cut(now)):
            return
        self._quiet = self._once or now - self.changed_at >= self._quiet_after()
        self._cut = self._quiet and self._may_be_cut(now)
        shown = self._recording
        if self._cut and isinstance(self._reader, LineReader):
            shown = self._reader.provisional(last_line=False) or shown.fork()
            if not being_written(self.store, self.path, now):
                shown.warn("its last line has no end and may be half written, so it is left out")
        elif self._reader and self._claimed and not self._refused:
            whole = self._claimed[1].whole
            if (whole or self._quiet) and not self.waits and not self._stream.more(self.info.size):
                shown = self._reader.provisional() or shown
                if whole and shown.warnings and not self._quiet:  # caught half written
                    shown = self.content.recording if self.content else self._recording
                elif whole:
                    self._reader, self._recording = None, shown
        if self._quiet and isinstance(self._stream, GzipStream) and self._stream.cut_short and not self._refused:
            shown.warn("the gzip data is cut short")
        if self._quiet and not self.loaded:  # most such files never grow again, and there may be thousands
            _trim(shown, self._recording)
        self._show(shown, now)
        self.loaded = True

    def _show(self, recording: Recording, now: float) -> None:
        recording.flush()
        depth = self._claimed[1].up if self._claimed and self._claimed[1].copy is not None else 0
        recording.evidence = replace(self._first_rows.evidence, file=self.info.birth, depth=depth)
        points = self._size_of(recording)
        if self.loaded and points > self._points and now - self._found_at > _COPYING and not self._quiet:
            self.grew_at = now
        self._points = points
        if self._claimed and self._claimed[1].tentative and not recording.points:
            fault = recording.warnings[0] if recording.warnings else self.fault
            self.version += self.content is not None or fault != self.fault
            self.content, self.fault = None, fault
        elif not self._claimed or not self.content or self.content.recording is not recording or not self.loaded:
            self.version += 1
            self.content = Content(*self._claimed, recording) if self._claimed else None

    @staticmethod
    def _size_of(recording: Recording) -> int:
        marks = sum(track.size for track in recording.tracks.values())
        return recording.points + marks + sum(part.points for part in recording.parts.values())

    def _refuse(self, reason: str, now: float) -> None:
        self.fault, self._refused, self._quiet, self._torn = reason, True, True, False
        self._reader = self._rewritten_at = self._held_since = None
        self._show(self._recording, now)
        self.loaded, self.version = True, self.version + 1


def _trim(*recordings: Recording) -> None:
    shared: dict[bytes, Floats] = {}
    for recording in recordings:
        recording.flush()
        for column in (*recording.columns.values(), *recording.tracks.values()):
            column.trim(shared)
