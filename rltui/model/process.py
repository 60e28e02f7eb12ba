"""What is known of a training's process and of its SLURM job."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

COMMAND = "command/"  # before the config keys that come from the process's arguments
FROM_COMMAND, FROM_SCRIPT = "command line: ", "script: "  # how `Run.total_source` begins for these
FROM_MODEL = "saved model: "
UTILISATION, MEMORY = "utilisation_percent", "memory_bytes"  # the figures of a `Gpu`
MOVED_ON = "went on to another run"  # as `Writer.inferred`
SAMPLES = 120  # readings kept for a sparkline


@dataclass(frozen=True)
class Writer:
    """The process on this machine that writes, or wrote, the run."""

    pid: int
    state: Literal["running", "suspended", "exited"]
    cpu_percent: float | None = None  # with its children, as is the memory; 100 is one core
    memory_bytes: int | None = None
    exit_code: int | None = None  # negative for a signal
    inferred: str = ""  # where no exit was watched, what points to one, such as "is gone"
    doubtful: bool = False  # the run may only be between two points, as when its pid is of another namespace


@dataclass(frozen=True)
class Gpu:
    index: int
    name: str | None = None
    utilisation_percent: float | None = None
    memory_bytes: int | None = None
    whole_gpu: tuple[str, ...] = ()  # the figures that are the whole GPU's, as the training's share is not known


@dataclass(frozen=True)
class Usage:
    """Readings of what a training uses, oldest first."""

    cpu: tuple[float, ...] = ()  # percent of one core
    memory: tuple[float, ...] = ()  # bytes
    gpu: tuple[float, ...] = ()  # percent, the mean over its GPUs
    gpus: tuple[Gpu, ...] = ()  # at the last reading
    source: str = ""  # the tracker that recorded them; empty where rltui measured them


@dataclass(frozen=True)
class Launch:
    """How a training was started, as a tracker recorded it."""

    command: tuple[str, ...] = ()  # with secrets masked
    host: str = ""
    job: str = ""  # SLURM's id
    usage: Usage | None = None


@dataclass(frozen=True)
class Job:
    id: str  # as squeue prints it, such as 4812345 or 4812345_7
    state: str  # SLURM's word, or ENDED for a job that has left the queue
    node: str | None = None
    deadline: float | None = None  # Unix time at which its limit cuts it
    ended_at: float | None = None  # for a job that is over: when, or when that was first seen

    def remaining_seconds(self, now: float) -> float | None:
        return None if self.deadline is None else max(0.0, self.deadline - now)
