"""Weights & Biases run folders. The `.wandb` file has everything, offline and online, also of the process."""

from __future__ import annotations

import math
import re
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rltui.formats.base import Claim, Format, Join, Probe, Role, Service
from rltui.formats.binary import history, protobuf
from rltui.formats.binary.blocklog import BlockLog
from rltui.formats.binary.framing import RecordReader, Records, unreadable
from rltui.formats.binary.protobuf import Message, WireError, key
from rltui.formats.binary.spans import Indices
from rltui.formats.grammars.console import Capture, failure_in
from rltui.formats.grammars.dates import DATE
from rltui.formats.grammars.documents import DocumentReader, companion, ignored, load_json, load_yaml
from rltui.formats.saved_code import commit_in, read_patch, read_source, text_claim
from rltui.formats.text.arguments import without_secrets
from rltui.formats.trackers.wandb_history import History
from rltui.model import End, Gpu, Launch, Membership, Recording, Usage, limits
from rltui.model.process import MEMORY, SAMPLES, UTILISATION
from rltui.model.saved import SavedCode
from rltui.model.text import regex

# An item is its name, the two bytes that begin field 16, a length and a number. Searching for the few that are wanted
# is many times quicker than parsing the hundred of a record.
_ITEM = re.compile(
    rb"\n[\x03-\x30](cpu|proc\.memory\.rssMB|cpu\.\d{1,4}\.cpu_percent|gpu\.\d{1,3}\.(?:gpu|memoryAllocatedBytes))"
    rb"\x82\x01[\x01-\x28](\d{1,20}(?:\.\d{1,20})?(?:e[-+]\d\d)?)"
)

MAGIC = b":W&B\xe1\xbe\x00"
BLOCK_SECONDS = 1800.0  # only whole 32 KB blocks are written; system statistics alone fill one in about this time
HISTORY, SUMMARY, OUTPUT, CONFIG, METRIC, OUTPUT_RAW, RUN, EXIT, PREEMPTING = map(key, (2, 3, 4, 5, 12, 13, 17, 18, 23))
STATISTICS, ENVIRONMENT = key(7), key(26)
NOTES = (ENVIRONMENT, OUTPUT, CONFIG, METRIC, OUTPUT_RAW, RUN, EXIT, PREEMPTING)
INTERRUPTED = 255
_RUN_FOLDER = regex(r"(?:offline-)?run-\d{8}_\d{6}-|latest-run$")
_FILES = r"run-\d{8}_\d{6}-[^/]*/files/"
_CODE = regex(rf"{_FILES}(diff\.patch|code/(.+))$")
_TRAINER_PID = regex(rf"^({DATE}).* Configure stats pid to (\d{{1,7}})$", re.MULTILINE)


def _command(program: object, arguments: Iterable[object]) -> tuple[str, ...]:
    """A notebook or an interactive session has no program, and the arguments are then its kernel's."""
    if not isinstance(program, str) or not (program.endswith(".py") or program.startswith("-m ")):
        return ()
    start = program.split() if program.startswith("-m ") else [program]
    return without_secrets(["python", *start, *map(str, arguments)])


def _note_commit(out: Recording, commit: object, requirements_at: str = "files/requirements.txt") -> None:
    known = out.code.commit if out.code else None
    out.code = SavedCode(commit_in(commit) or known, requirements_at=(requirements_at,))


class LaunchNotes:
    """Keeps `recording.launch` up to date from a `.wandb` file's records."""

    def __init__(self) -> None:
        self._statistics: deque[bytes] = deque(maxlen=2 * SAMPLES)  # the GPUs' come in records of their own
        self._cores = 0
        self._gpu_names: list[str] = []

    def read_host(self, recording: Recording, host: str) -> None:
        launch = recording.launch or Launch()
        recording.launch = replace(launch, host=host or launch.host)

    def read_environment(self, recording: Recording, note: Message) -> None:
        """It comes in several records, each with some of the fields."""
        self.read_host(recording, note.text(12))
        _note_commit(recording, note.child(9).text(2))
        launch = recording.launch or Launch()
        job = next((entry.text(2) for entry in note.children(27) if entry.text(1) == "job_id"), launch.job)
        recording.launch = replace(launch, command=_command(note.text(6), note.texts(5)) or launch.command, job=job)
        self._cores = note.integer(17) or self._cores
        self._gpu_names = [gpu.text(1) for gpu in note.children(24)] or self._gpu_names

    def read_statistics(self, recording: Recording, records: Iterable[bytes]) -> None:
        self._statistics.extend(records)
        recording.launch = replace(recording.launch or Launch(), usage=self._usage())

    def _usage(self) -> Usage | None:
        readings: defaultdict[str, list[float]] = defaultdict(list)
        busy = []
        for record in self._statistics:
            items = {name.decode(): float(number) for name, number in _ITEM.findall(record)}
            for name, number in items.items():
                readings[name].append(number)
            if shares := [number for name, number in items.items() if name.endswith(".gpu")]:
                busy.append(math.fsum(shares) / len(shares))
        # W&B gives the process's share of the whole machine.
        cores = self._cores or sum(name.endswith(".cpu_percent") for name in readings)
        cpu = [round(share * cores, 0) for share in readings["cpu"]] if cores > 0 else []
        memory = [size * 2**20 for size in readings["proc.memory.rssMB"]]
        indices = sorted({int(name.split(".")[1]) for name in readings if name.startswith("gpu.")})
        gpus = tuple(
            Gpu(
                index,
                self._gpu_names[index] if index < len(self._gpu_names) else None,
                _last(readings[f"gpu.{index}.gpu"]),
                None if (size := _last(readings[f"gpu.{index}.memoryAllocatedBytes"])) is None else math.floor(size),
                (UTILISATION, MEMORY),
            )
            for index in indices
        )
        usage = Usage(tuple(cpu[-SAMPLES:]), tuple(memory[-SAMPLES:]), tuple(busy[-SAMPLES:]), gpus, "W&B")
        return usage if cpu or memory or gpus else None


def _last(values: Sequence[float]) -> float | None:
    return values[-1] if values else None


def read_metadata(data: bytes, out: Recording) -> None:
    """`wandb-metadata.json`, the only place where older versions keep the command line."""
    if isinstance(tree := load_json(data), dict):
        arguments, slurm, host = tree.get("args"), tree.get("slurm"), tree.get("host")
        command = _command(tree.get("program"), arguments if isinstance(arguments, list) else ())
        job = slurm.get("job_id", "") if isinstance(slurm, dict) else ""
        out.launch = Launch(command, host if isinstance(host, str) else "", str(job))
        git = tree.get("git")
        _note_commit(out, git.get("commit") if isinstance(git, dict) else None, "requirements.txt")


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
                if sweep := note.text(12)[: limits.NAME]:
                    self.recording.sweep = Membership(f"wandb:{sweep}", sweep, "W&B's sweep id")
                self._launch.read_host(self.recording, note.text(13))
                _note_commit(self.recording, note.child(21).text(2))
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


def _code_claim(probe: Probe) -> Claim | None:
    """`save_code` leaves the script below `files/code/`, by its path in the repository, and the edits beside that."""
    path = "/".join((*probe.folders, probe.name))
    if not (found := _CODE.search(path)):
        return None
    up = path.count("/", found.start(1)) + 1
    if not found[2]:
        return text_claim(read_patch, probe.name, up=up)
    if not probe.name.endswith(".py"):  # a notebook, whose output is no further run
        return replace(ignored(), extent=1)
    return text_claim(read_source, probe.name, found[2], up=up)


def claim(probe: Probe) -> Claim | None:
    if "files" in probe.folders and (code := _code_claim(probe)):
        return code
    if probe.folder == "files" and probe.name == "config.yaml":
        run_folder = probe.folders[-2] if len(probe.folders) > 1 else ""
        # It holds the folder together where the `.wandb` file was not copied, and only the console is left.
        config = replace(companion(_unwrapped, up=1), owns=("files",))
        return config if run_folder.startswith(("run-", "offline-run-")) else None
    if probe.folder == "files" and probe.name == "wandb-metadata.json":
        return Claim(DocumentReader, (read_metadata,), Role.COMPANION, up=1, whole=True)
    if probe.folder == "wandb" and probe.name in ("debug.log", "debug-internal.log"):  # links that a copy made files
        return ignored()
    if not probe.name.endswith(".wandb"):
        return None
    head = probe.head[: len(MAGIC)]
    if not MAGIC.startswith(head) and not (probe.name.startswith("run-") and b"\0" in probe.head):  # a damaged start
        return None
    identity = probe.name.removeprefix("run-").removesuffix(".wandb")
    return Claim(RunReader, join=Join.SEQUENCE, identity=identity, owns=("files",), nests=True, slack=BLOCK_SECONDS)


def _holds_no_log(parts: tuple[str, ...], siblings: Collection[str]) -> str | None:
    own = parts[-1] in ("debug", "logs", "tmp", "media") and any(map(_RUN_FOLDER.match, parts[-3:-1]))
    return "the tracker's own files" if own else None


def _stranded(path: str, names: Collection[str]) -> str | None:
    lost = path.endswith("/files/wandb-summary.json") and not any(name.endswith(".wandb") for name in names)
    return "the last values of a W&B run whose .wandb file is missing" if lost else None


_CORE = Service(".wandb", "logs/debug.log", _TRAINER_PID)  # `wandb-core`
FORMAT = Format(
    "wandb",
    claim,
    generic=True,
    folder="wandb",
    service=_CORE,
    passes_over=_holds_no_log,
    stranded=_stranded,
    own_paths=rf"\.wandb$|{_FILES}(?:diff\.patch|code/.*\.py)$",
)
