"""TensorBoard event files, as torch, tensorboardX and TensorFlow write them."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from rltui.formats.base import Claim, Format, Join, Probe, Rank
from rltui.formats.binary import events, tfrecord
from rltui.formats.binary.framing import PassedOver, RecordReader, Records
from rltui.formats.binary.protobuf import Message, WireError
from rltui.formats.binary.spans import advances
from rltui.formats.grammars.documents import indented
from rltui.formats.media.summaries import SummaryIndexer
from rltui.formats.text.values import literal, typed
from rltui.model import Floats, Recording, limits
from rltui.model.text import regex

FLUSH_SECONDS = 120.0  # the default of every writer
FIRST_EVENTS = 8  # a file's first scalar follows only its version and a session mark
_PLACEHOLDER = "hp_metric", -1  # that Lightning logs
_RUN_SUBFOLDERS = ("summaries", "tb")
_KERAS_SPLITS = ("train", "validation")
_HPARAMS_FOLDER = regex(r"\d{10}\.\d+")
_TABLE_ROW = regex(r"^\|([^|\n]+)\|(.*)\|$", re.MULTILINE)


class EventReader(RecordReader):
    """`prefix` and `suffix` go around each tag, where the file's folder is part of the metric's name."""

    def __init__(self, recording: Recording, prefix: str, suffix: str) -> None:
        super().__init__(recording, tfrecord.TFRecords(events.is_bulk))
        self._prefix, self._suffix = prefix, suffix
        self._foreign: set[str] = set()
        self._media = SummaryIndexer(prefix)
        self._reached = -math.inf

    def read(self, records: Records) -> None:
        recording = self.recording
        batch = events.read_events(records, self._foreign)
        for fault in batch.faults:
            recording.warn(fault)
        for value in batch.others:
            if not self._configure(value):
                self._media.note(recording, value, batch.step[value.record], int(records.offsets[value.record]))
        done = np.full(len(batch.step), math.nan)
        step = time = np.empty(0)
        for tag, points in batch.points.items():
            if tag == _PLACEHOLDER[0]:
                points = points.pick(points.value != _PLACEHOLDER[1])
            step, time = _shared(batch.step.take(points.record), step), _shared(batch.time.take(points.record), time)
            recording.add(self._prefix + tag + self._suffix, step, time, points.value)
            done[points.record] = step
        if len(marks := advances(done, self._reached)):
            self._reached = done[marks[-1]]
            recording.add_marks(done[marks], batch.time[marks])

    def passed_over(self, record: PassedOver) -> None:
        self._media.note_start(self.recording, record.head, record.length, record.offset)

    def _configure(self, value: events.Value) -> bool:
        """Whether the value is a text of settings."""
        try:
            if value.tag == "_hparams_/session_start_info":
                self.recording.configure(value.settings())
            elif value.plugin == "text" and events.CONFIG_TAG.match(value.tag):
                self.recording.configure(settings := _settings_in(value.text()))
                return bool(settings)
        except WireError as error:
            self.recording.warn(f"the config in {value.tag[: limits.NAME]} cannot be read ({error})")
        return False


def _shared(new: Floats, last: Floats) -> Floats:
    """Tags that are logged together have equal steps, and often equal times. One array then serves them all."""
    return last if new.tobytes() == last.tobytes() else new


def _settings_in(text: str) -> Mapping[str, Any]:
    """CleanRL's table, ML-Agents' indented lines, or a printed `Namespace` or dict."""
    if text.startswith("|"):
        return {name.strip(): typed(value) for name, value in _TABLE_ROW.findall(text)[2:]}
    found = indented(text.splitlines()) if text.startswith("\t") else literal(text)
    return found if isinstance(found, dict) else {}


def _first_tag(probe: Probe) -> str:
    head, at = probe.head, 0
    for _ in range(FIRST_EVENTS):
        length = tfrecord.length_at(head, at) or 0
        start, at = at + tfrecord.HEADER, at + tfrecord.HEADER + length + tfrecord.FOOTER
        try:
            if at <= len(head) and (found := events.values(Message(head, start, start + length))):
                return found[0].tag if found[0].scalar else ""
        except WireError:
            break
    return ""


def _add_scalars_place(probe: Probe) -> tuple[int, str]:
    """How deep `add_scalars(main, {sub: ...})` put this file, and its `sub`. The only tag inside is `main`."""
    main = probe.shared(_first_tag)
    folders, parts = probe.folders, tuple(main.split("/"))
    depth, sub = 0, ""
    if main and probe.folder.startswith(flat := "_".join(parts) + "_"):  # torch: main_sub/
        depth, sub = 1, probe.folder.removeprefix(flat)
    elif main:  # tensorboardX: main/sub/, and MAPPO passes main as sub
        for below in dict.fromkeys((len(parts), 1)):
            if folders[-below - len(parts) : -below] == parts:
                depth, sub = below + len(parts), "/".join(folders[-below:])
                break
    # A run that is merely named after its first tag has other tags too.
    if depth and any(tag != main for tag in _tags(probe.head)):
        return 0, ""
    return depth, "" if sub in (main, "") else "/" + sub


def _deep_key(probe: Probe) -> str:
    """The `sub` of torch's `add_scalars`, if this could be the deeper folder that a slash in it makes."""
    main = probe.shared(_first_tag)
    flat = main.replace("/", "_") + "_"
    depth = next((depth for depth in (2, 3) if "/".join(probe.folders[-depth:]).startswith(flat)), 0)
    if not main or not depth or any(tag != main for tag in _tags(probe.head)):
        return ""
    return "/".join(probe.folders[-depth:]).removeprefix(flat)


def _tags(head: bytes) -> list[str]:
    batches = [found for found in tfrecord.TFRecords(events.is_bulk).feed(head) if isinstance(found, Records)]
    return [tag for batch in batches for tag in events.read_events(batch, set()).points]


def claim(probe: Probe) -> Claim | None:
    if "tfevents" not in probe.name:
        return None
    head, folder = probe.head, probe.folder
    unwritten = not any(head[1:8]) if len(head) < tfrecord.HEADER else not head.strip(b"\0")
    if not unwritten and tfrecord.find_header(head, 0) is None:
        return None
    tensorflow = probe.name.endswith(".v2")
    prefix = suffix = scope = ""
    annex = False
    if tensorflow and folder in _KERAS_SPLITS:
        up, prefix = 1, folder + "/"
    elif probe.folders[-2:-1] == (".summary",):  # Sample Factory has a folder for each policy
        up, scope = 2, folder
    elif b"\ttrainer_type:" in head:  # ML-Agents has a folder for each behaviour
        up, scope = 1, folder
    elif _HPARAMS_FOLDER.fullmatch(folder) and b"_hparams_/" in head:
        up = 1
    else:
        up, suffix = _add_scalars_place(probe)
        scope = "" if up else _deep_key(probe)
        annex = bool(scope) or (not up and b"_hparams_/session_end_info" in head)  # `add_hparams(run_name=...)`
    if len(probe.folders) > up + 1 and probe.folders[-up - 1] in _RUN_SUBFOLDERS:
        up += 1
    args = (prefix, suffix)
    return Claim(
        EventReader,
        args,
        up=up,
        rank=Rank.SINGLE,
        join=Join.SEQUENCE,
        scope=scope,
        nests=True,
        slack=FLUSH_SECONDS,
        annex=annex,
    )


# An event file's name ends in a host's, which can be anything.
_OWN_PATHS = r"tfevents(?![^/]*\.(?i:tmp|part|zip|tar)(?:\.gz)?$)[^/]*$|/\.summary/$"
FORMAT = Format("tensorboard", claim, generic=True, own_paths=_OWN_PATHS)
