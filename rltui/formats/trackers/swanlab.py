"""SwanLab's run files: W&B's framing, with a record for each scalar. Its config file is laid out as W&B's is.

A record is a protobuf message. Up to SwanLab 0.7 it was JSON, and the file was named `backup.swanlab`.
"""

from __future__ import annotations

import math
from collections import defaultdict, deque

from rltui.formats.base import Claim, Format, Join, Probe
from rltui.formats.binary.blocklog import BlockLog
from rltui.formats.binary.framing import RecordReader, Records, unreadable
from rltui.formats.binary.protobuf import Message
from rltui.formats.grammars.console import Capture, failure_in
from rltui.formats.grammars.dates import read_date
from rltui.formats.grammars.documents import load_json
from rltui.formats.grammars.numbers import number
from rltui.formats.trackers.curves import Point, add_points
from rltui.model import End, Recording, limits

MAGIC, VERSION = b":SWL\xd6\xe1", 2
_START, _FINISH, _SCALAR, _CONSOLE = 10, 11, 13, 16
_FINISHED, _CRASHED, _ABORTED = 1, 2, 3
_MACHINE = "__swanlab__"  # begins the names of its readings of the machine
# SwanLab 0.10 never flushes, so its records reach the file when Python's buffer is full. Python 3.14's holds this much.
_BUFFER_BYTES = 128 * 1024
_LONGEST_SLACK = 86_400.0  # seconds; a very sparse log would else count as running for months
_Scalar = tuple[str, float, float, float]  # name, step, time and value


class RunReader(RecordReader):
    def __init__(self, recording: Recording, version: int) -> None:
        super().__init__(recording, BlockLog(len(MAGIC) + 1))
        self._capture, self._is_json = Capture(), version < VERSION
        self._written: deque[tuple[int, float]] = deque()  # the place and time of the last buffer's scalars
        if version > VERSION:
            recording.warn(f"it is in version {version} of SwanLab's format, and rltui knows version {VERSION}")

    def read(self, records: Records) -> None:
        points: defaultdict[str, list[Point]] = defaultdict(list)
        for index, offset in enumerate(records.offsets):
            try:
                data = records.spans.item(index)
                scalar = self._json(bytes(data)) if self._is_json else self._message(Message(data))
                if scalar and not self._is_json:
                    self._note_pace(int(offset), scalar[2])
                if scalar and not scalar[0].startswith(_MACHINE):
                    points[scalar[0]].append(scalar[1:])
            except ValueError as error:
                self.recording.warn(unreadable(offset, error))
        add_points(self.recording, points, numbers_calls=True)

    def _note_pace(self, offset: int, time: float) -> None:
        """The writer may hold back its output for as long as it takes to fill a buffer, and the pace may halve."""
        if math.isnan(time):
            return
        written = self._written
        written.append((offset, time))
        while len(written) > 2 and offset - written[1][0] >= _BUFFER_BYTES:
            written.popleft()
        size, seconds = offset - written[0][0], time - written[0][1]
        if size > 0 and seconds > 0:
            self.recording.slack = min(2 * seconds * _BUFFER_BYTES / size, _LONGEST_SLACK)

    def _message(self, record: Message) -> _Scalar | None:
        if not record.place(_SCALAR):
            self._note(record)
            return None
        scalar = record.child(_SCALAR)
        time, value = scalar.child(4), scalar.child(5).double(1)
        seconds = time.integer(1) + time.integer(2) / 1e9 or math.nan
        return scalar.text(1), scalar.integer(2), seconds, 0.0 if value is None else value

    def _json(self, data: bytes) -> _Scalar | None:
        out = self.recording
        match load_json(data):
            case {"model_type": "Scalar", "data": {"key": str(name), "step": step, "metric": dict(point)}}:
                step, value = number(str(step)), number(str(point.get("data")))  # NaN and INF are in quotes
                if step is not None and value is not None:
                    return name, step, read_date(str(point.get("create_time"))) or math.nan, value
            case {"model_type": "Experiment", "data": {"name": str(name), "tags": list() | None as tags}}:
                out.title, out.tags, out.end = name[: limits.NAME] or None, tuple(map(str, tags or ())), None
            case {"model_type": "Log", "data": {"message": str(text)}}:
                out.log += self._capture.lines(False, text.removesuffix("\n") + "\n")
            case {"model_type": "Footer", "data": {"success": bool(success)}}:
                out.end = _end(_FINISHED) if success else _end(_CRASHED, "\n".join(out.log))
        return None

    def _note(self, record: Message) -> None:
        out = self.recording
        if record.place(_START):
            start = record.child(_START)
            out.title, out.tags, out.end = start.text(4)[: limits.NAME] or None, tuple(start.texts(6)), None
        elif record.place(_CONSOLE):
            out.log += self._capture.lines(False, record.child(_CONSOLE).text(1).removesuffix("\n") + "\n")
        elif record.place(_FINISH):
            finish = record.child(_FINISH)
            out.end = _end(finish.integer(1), finish.text(2))


def _end(state: int, error: str = "") -> End | None:
    if state == _CRASHED:
        return failure_in(error.splitlines()) or End("crashed", "SwanLab marked it as crashed", error)
    if state == _FINISHED:  # also after `sys.exit(1)`
        return End("closed", "SwanLab marked it as finished", by_tracker=True)
    return End("stopped", "aborted") if state == _ABORTED else None


def _claim(probe: Probe) -> Claim | None:
    if not probe.name.endswith(".swanlab") or not MAGIC.startswith(probe.head[: len(MAGIC)]):
        return None
    version = probe.head[len(MAGIC)] if len(probe.head) > len(MAGIC) else VERSION
    identity = probe.name.removeprefix("run-").removesuffix(".swanlab") if version >= VERSION else ""
    return Claim(
        RunReader, (version,), join=Join.SEQUENCE, identity=identity, owns=("files", "console", "logs"), nests=True
    )


FORMAT = Format("swanlab", _claim, generic=True, own_paths=r"\.swanlab$")
