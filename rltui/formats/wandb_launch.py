"""What W&B records of a training's process: its host, command line and SLURM job, and its system statistics."""

from __future__ import annotations

import math
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rltui.formats.binary.protobuf import Message
from rltui.formats.grammars.arguments import without_secrets
from rltui.formats.grammars.documents import load_json
from rltui.model import Gpu, Launch, Recording, Usage
from rltui.model.process import MEMORY, SAMPLES, UTILISATION

# An item is its name, the two bytes that begin field 16, a length and a number. Searching for the few that are wanted
# is many times quicker than parsing the hundred of a record.
_ITEM = re.compile(
    rb"\n[\x03-\x30](cpu|proc\.memory\.rssMB|cpu\.\d{1,4}\.cpu_percent|gpu\.\d{1,3}\.(?:gpu|memoryAllocatedBytes))"
    rb"\x82\x01[\x01-\x28](\d{1,20}(?:\.\d{1,20})?(?:e[-+]\d\d)?)"
)


def _command(program: object, arguments: Iterable[object]) -> tuple[str, ...]:
    """A notebook or an interactive session has no program, and the arguments are then its kernel's."""
    if not isinstance(program, str) or not (program.endswith(".py") or program.startswith("-m ")):
        return ()
    start = program.split() if program.startswith("-m ") else [program]
    return without_secrets(["python", *start, *map(str, arguments)])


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
