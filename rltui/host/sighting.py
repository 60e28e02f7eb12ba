"""What is kept of a process and a job in its run's record."""

from __future__ import annotations

import socket
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

from rltui import userdata
from rltui.model import Run
from rltui.userdata.typed import restored

SAME_START = 2.0  # seconds by which two readings of one process's start may differ, as the clock is adjusted
BY_PROCESS = "its launcher's process"  # the source of a sweep that nothing states
_TERMINAL_CLOCK = 8  # seconds, in whole multiples of which Linux notes when a terminal was last read
_FEWEST_KEYS = 4  # reads for a command at a prompt, as for the up arrow and Enter; `$(date)` in a loop takes two
T = TypeVar("T")


def this_host() -> str:
    return socket.gethostname()


@dataclass(frozen=True)
class Sighting:
    KEY: ClassVar[str] = "process"

    host: str
    pid: int
    started: float
    command: list[str]  # with secrets masked; empty where it says nothing about the training
    total: float = 0.0  # from its script
    total_source: str = ""
    counts_on: bool = False  # its script can resume so that the total counts from the checkpoint's step
    console: str = ""  # the file that its output goes to
    errors: str = ""  # and the one for its standard error, which may be the same
    errors_from: int = 0  # that file's size at the sighting: a traceback before it is another training's
    job: str = ""  # SLURM's id

    def is_of(self, pid: int, started: float) -> bool:
        return self.pid == pid and abs(self.started - started) < SAME_START

    def is_same(self, other: Sighting) -> bool:
        return self.host == other.host and self.is_of(other.pid, other.started)


@dataclass(frozen=True)
class Exit:
    KEY: ClassVar[str] = "exit"

    pid: int
    started: float
    at: float
    code: int | None = None
    outcome: str = ""  # this and the next two are the ending in its console, which may be written over tomorrow
    reason: str = ""
    detail: str = ""


@dataclass(frozen=True)
class Departure:
    """The process went on to another run."""

    KEY: ClassVar[str] = "departure"

    pid: int
    started: float
    last_write: float  # of the run that it left; a later one shows that it came back


@dataclass(frozen=True)
class CodeSighting:
    KEY: ClassVar[str] = "code"

    pid: int
    started: float
    digest: str  # in `userdata.code_store`


@dataclass(frozen=True)
class JobSighting:
    KEY: ClassVar[str] = "job"

    id: str
    cluster: str  # one home may serve several, and another's queue says nothing about this job
    state: str
    node: str
    output: str
    errors: str
    ended_at: float | None = None
    seen_at: float = field(default=0.0, compare=False)  # an answer from before this cannot know of the job


@dataclass(frozen=True)
class Launcher:
    """A training's own process, which may train seeds in turn, and those above it that may start another."""

    KEY: ClassVar[str] = "launcher"

    pid: int  # of the training
    pids: list[int]  # from the training upwards
    starts: list[float]
    typed_at: int  # where the last is a shell with a prompt: when its terminal was last read
    reads: int  # and how often that shell had read anything
    key: str  # this and the rest are as in `Membership`
    name: str
    source: str
    total: int | None
    at_once: int | None
    sure: bool

    def is_of(self, sighting: Sighting) -> bool:
        return self.pid == sighting.pid and len(self.pids) == len(self.starts) > bool(self.typed_at)

    def continues(self, other: Launcher) -> bool:
        """Whether both come from one process and, at a prompt, nothing was typed in between."""
        same = self.pids[-1] == other.pids[-1] and abs(self.starts[-1] - other.starts[-1]) < SAME_START
        if not (same and self.source == other.source == BY_PROCESS and self.typed_at == other.typed_at):
            return False
        typing_would_show = self.starts[0] > (self.typed_at // _TERMINAL_CLOCK + 1) * _TERMINAL_CLOCK
        return typing_would_show or abs(self.reads - other.reads) < _FEWEST_KEYS


def written_at(run: Run) -> float:
    return max((origin.mtime for origin in run.origins), default=0.0)


def keep(run: Run, *facts: Any) -> None:
    """Store each dataclass under its `KEY`. With nowhere to write, it is known only for as long as rltui runs."""
    if values := {fact.KEY: vars(fact) for fact in facts if fact}:
        with suppress(userdata.RecordError):
            userdata.remember(run, **values)


def kept(run: Run, kind: type[T]) -> T | None:
    return restored(kind, run.record.values.get(kind.KEY))  # type: ignore[attr-defined]
