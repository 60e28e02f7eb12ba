"""Weights & Biases run folders. The `.wandb` file has everything, offline and online."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from rltui.formats.base import Claim, Format, Join, Probe, Role
from rltui.formats.binary import history, protobuf
from rltui.formats.binary.blocklog import BlockLog
from rltui.formats.binary.framing import RecordReader, Records, unreadable
from rltui.formats.binary.protobuf import Message, WireError, key
from rltui.formats.binary.spans import Indices
from rltui.formats.grammars.capture import Capture, failure_in
from rltui.formats.grammars.documents import DocumentReader, companion, load_yaml
from rltui.formats.wandb_history import History
from rltui.formats.wandb_launch import LaunchNotes, read_metadata
from rltui.model import End, Recording, limits

MAGIC = b":W&B\xe1\xbe\x00"
BLOCK_SECONDS = 1800.0  # only whole 32 KB blocks are written; system statistics alone fill one in about this time
HISTORY, SUMMARY, OUTPUT, CONFIG, METRIC, OUTPUT_RAW, RUN, EXIT, PREEMPTING = map(key, (2, 3, 4, 5, 12, 13, 17, 18, 23))
STATISTICS, ENVIRONMENT = key(7), key(26)
NOTES = (ENVIRONMENT, OUTPUT, CONFIG, METRIC, OUTPUT_RAW, RUN, EXIT, PREEMPTING)
INTERRUPTED = 255


class RunReader(RecordReader):
    def __init__(self, recording: Recording) -> None:
        super().__init__(recording, BlockLog(len(MAGIC)))
        self._capture = Capture()
        self._history = History()
        self._launch = LaunchNotes()
        self._preempted = False

    def read(self, records: Records) -> None:
        fields = protobuf.walk(records.spans)
        for index in np.sort(fields.odd):
            self.recording.warn(unreadable(records.offsets[index], WireError("it is no message")))
        sound, offsets = ~np.isin(fields.owner, fields.odd), records.offsets[fields.owner]
        rows, taken = np.flatnonzero(sound & np.isin(fields.key, (HISTORY, SUMMARY))), 0

        def read_rows(some: Indices) -> None:
            for kind, read in ((HISTORY, self._history.read_rows), (SUMMARY, self._history.read_summaries)):
                if len(which := some[fields.key[some] == kind]):
                    read(self.recording, Records(fields.spans.pick(which), offsets[which]))

        for index in np.flatnonzero(sound & np.isin(fields.key, NOTES)).tolist():
            if fields.key[index] in (METRIC, RUN, EXIT):  # these depend on the rows before, or change those after
                earlier = rows[taken : rows.searchsorted(index)]
                read_rows(earlier)
                taken += len(earlier)
            try:
                self._read_note(int(fields.key[index]), Message(fields.spans.item(index)))
            except ValueError as error:
                self.recording.warn(unreadable(offsets[index], error))
        read_rows(rows[taken:])
        if len(statistics := np.flatnonzero(sound & (fields.key == STATISTICS))):
            self._launch.read_statistics(self.recording, map(fields.spans.item, statistics.tolist()))

    def provisional(self) -> Recording | None:
        shown = super().provisional()
        if self._history.summary:  # a killed run has no exit record
            self._history.write_summary(shown := shown or self.recording.fork())
        return shown

    def _read_note(self, kind: int, note: Message) -> None:
        if kind in (OUTPUT, OUTPUT_RAW):
            self.recording.log += self._capture.lines(not note.integer(1), note.text(3))
        elif kind == METRIC:
            self._history.define(note.text(1) or note.text(2), note.text(4))
        elif kind == ENVIRONMENT:
            self._launch.read_environment(self.recording, note)
        elif kind == PREEMPTING:
            self._preempted = True
        elif kind == EXIT:
            self.recording.end = _end(note.integer(1), failure_in(self.recording.log), self._preempted)
            self._history.write_summary(self.recording)
            self._history.summary = {}
        else:
            if kind == RUN:
                self._history.started = note.child(17).integer(1) or self._history.started
                self.recording.title = note.text(8)[: limits.NAME] or self.recording.title
                self.recording.tags = tuple(note.texts(10))
                self._launch.read_host(self.recording, note.text(13))
                note = note.child(4)
            self.recording.configure(_settings({history.name_of(item): item for item in note.children(1)}))


def _settings(items: dict[str, Message]) -> dict[str, Any]:
    return {name: history.content_of(item) for name, item in items.items() if name.partition("/")[0] != "_wandb"}


def _unwrapped(data: bytes) -> dict[str, Any]:
    tree = load_yaml(data)
    entries = tree.items() if isinstance(tree, dict) else ()
    return {name: entry.get("value") for name, entry in entries if isinstance(entry, dict) and name != "_wandb"}


def _end(code: int, failure: End | None, preempted: bool) -> End:
    if code == 0:
        return End("exited", "exit code 0")  # also after a failure, where `finish()` stands in a `finally`
    if code == INTERRUPTED:
        return End("stopped", "Ctrl-C")
    if preempted:
        return End("stopped", "preempted")
    return failure or End("crashed", f"exit code {code}")


def claim(probe: Probe) -> Claim | None:
    if probe.folder == "files" and probe.name == "config.yaml":
        run_folder = probe.folders[-2] if len(probe.folders) > 1 else ""
        # It holds the folder together where the `.wandb` file was not copied, and only the console is left.
        config = replace(companion(_unwrapped, up=1), owns=("files",))
        return config if run_folder.startswith(("run-", "offline-run-")) else None
    if probe.folder == "files" and probe.name == "wandb-metadata.json":
        return Claim(DocumentReader, (read_metadata,), Role.COMPANION, up=1, whole=True)
    if not probe.name.endswith(".wandb"):
        return None
    head = probe.head[: len(MAGIC)]
    if not MAGIC.startswith(head) and not (probe.name.startswith("run-") and b"\0" in probe.head):  # a damaged start
        return None
    identity = probe.name.removeprefix("run-").removesuffix(".wandb")
    return Claim(RunReader, join=Join.SEQUENCE, identity=identity, owns=("files",), nests=True, slack=BLOCK_SECONDS)


FORMAT = Format("wandb", claim, generic=True)
