"""One living process that writes a run: what it was started with, what it uses, and how it exits."""

from __future__ import annotations

import os
import posixpath
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import psutil

from rltui.formats.text.arguments import program_of, settings_of, without_secrets
from rltui.host import linux
from rltui.host.code.environment import Start, start_of
from rltui.host.gpus import Device, gpus_of
from rltui.host.script import LONGEST_SCRIPT, script_budget
from rltui.host.sighting import CodeSighting, Launcher, Sighting, this_host
from rltui.model import Usage, Writer
from rltui.model.process import SAMPLES
from rltui.model.text import regex

UNSEEN = (psutil.Error, OSError)  # it has gone, or is another user's
# These run whatever they are sent, so their arguments are not the training's.
_SERVERS = regex(r"ipykernel\w*|colab_kernel_launcher|.*/default_worker\.py|ray::.*|.*\bloky\b.*")
SPAWNED = regex(r"--multiprocessing-fork|multiprocessing\.forkserver")  # in the command line of a worker
# torchrun, Accelerate and DeepSpeed give these to all ranks of one training alike.
_OF_ALL_RANKS = ("MASTER_ADDR", "MASTER_PORT", "WORLD_SIZE")
_LONGEST_PIPELINE = 8  # filters; also ends the search where pipes form a ring
TICK = 0.02  # seconds; the start of a process is known no better


class TrainerProcess:
    def __init__(self, process: psutil.Process) -> None:
        """Reads its script, so it may hang on a dead mount. Raises one of UNSEEN."""
        self._process, pid = process, process.pid
        self.own = process.uids().real == os.getuid()
        self._exit = linux.ExitWatch(pid) if self.own else None
        self.sighting = _sighted(process)
        self.code: CodeSighting | None = None
        self.launcher: Launcher | None = None
        self.start: Start | None = None
        with suppress(*UNSEEN):
            self.start = start_of(process, _command(process), _environment(process)) if self.own else None
        self.files = linux.files_written(pid)  # as it was found
        self._visible_gpus = _environment(process).get("CUDA_VISIBLE_DEVICES")
        self.usage = Usage(memory=(process.memory_info().rss >> 20 << 20,))  # until its children are counted too
        self._counted: tuple[float, float] | None = None  # when, and the CPU seconds up to then
        self._last = Writer(pid, "running")

    def writer(self) -> Writer:
        """As it is now. Cheap enough to ask every second."""
        process, usage = self._process, self.usage
        if self._last.state == "exited":
            return self._last
        try:
            status = process.status() if process.is_running() else psutil.STATUS_DEAD  # not so if the pid is reused
        except psutil.NoSuchProcess:
            status = psutil.STATUS_DEAD
        except UNSEEN:
            return self._last
        if status in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD):
            code = self._exit.code(status == psutil.STATUS_ZOMBIE) if self._exit else None
            self._last, self._exit = Writer(process.pid, "exited", exit_code=code), None
        else:
            cpu, memory = usage.cpu[-1] if usage.cpu else None, int(usage.memory[-1]) if usage.memory else None
            self._last = Writer(process.pid, "suspended" if status == psutil.STATUS_STOPPED else "running", cpu, memory)
        return self._last

    def measure(self, devices: Sequence[Device]) -> None:
        """Add a reading of it, its fellow ranks and their children. The first says nothing of the CPU."""
        seconds, memory, pids = 0.0, 0, set()
        members = [member for rank in _ranks(self._process) for member in _family(rank)]
        for member in members:
            with suppress(*UNSEEN):
                seconds += sum(member.cpu_times()[:4])  # with those of the children that it has waited for
                memory += _share_of_memory(member) if len(members) > 1 else member.memory_info().rss
                pids.add(member.pid)
        if not memory:
            return
        now, before, usage = time.monotonic(), self._counted, self.usage
        self._counted = now, seconds
        cpu = [float(round(100 * max(seconds - before[1], 0) / (now - before[0])))] if before else []
        gpus = gpus_of(pids, self._visible_gpus, devices)
        busy = [gpu.utilisation_percent for gpu in gpus if gpu.utilisation_percent is not None]
        self.usage = Usage(
            (*usage.cpu, *cpu)[-SAMPLES:],
            (*(usage.memory if before else ()), memory >> 20 << 20)[-SAMPLES:],
            (*usage.gpu, sum(busy) / len(busy))[-SAMPLES:] if busy else (),
            gpus,
        )


def _share_of_memory(process: psutil.Process) -> int:
    """Forked workers share most of their pages, and each one's resident size counts them all."""
    with suppress(psutil.AccessDenied, AttributeError):  # only Linux divides them, for the user's own processes
        return int(process.memory_full_info().pss)
    return process.memory_info().rss


def started_at(process: psutil.Process) -> float:
    return linux.started_at(process.pid) or process.create_time()


def children_of(process: psutil.Process) -> list[int]:
    pids = linux.children(process.pid)
    return [child.pid for child in process.children()] if pids is None else pids


def _family(process: psutil.Process) -> Iterator[psutil.Process]:
    yield process
    with suppress(*UNSEEN):
        for pid in children_of(process):
            with suppress(*UNSEEN):
                yield from _family(psutil.Process(pid))


def _environment(process: psutil.Process) -> dict[str, str]:
    try:
        return process.environ()
    except UNSEEN:
        return {}


def _ranks(process: psutil.Process) -> Iterator[psutil.Process]:
    """Itself, and the other ranks of a distributed training, which are its siblings."""
    yield process
    own = _environment(process)
    with suppress(*UNSEEN):
        if "LOCAL_RANK" not in own or not (parent := process.parent()):
            return
        for sibling in map(psutil.Process, children_of(parent)):
            other = _environment(sibling)
            is_another_rank = other.get("LOCAL_RANK") not in (None, own["LOCAL_RANK"])
            if is_another_rank and all(other.get(name) == own.get(name) for name in _OF_ALL_RANKS):
                yield sibling


def _sighted(process: psutil.Process) -> Sighting:
    command, started = _command(process), started_at(process)
    sighting = Sighting(this_host(), process.pid, round(started, 2), list(without_secrets(command)))
    sighting = replace(sighting, job=_environment(process).get("SLURM_JOB_ID", ""))
    with suppress(*UNSEEN):
        name, source = _script(command, process.cwd(), started)
        sighting = replace(sighting, counts_on=b"reset_num_timesteps" in source)
        if budget := script_budget(source, name, settings_of(command)):
            sighting = replace(sighting, total=budget.total, total_source=budget.source)
    with suppress(*UNSEEN):
        console, errors = _file_behind(process, 1), _file_behind(process, 2)
        if errors := errors or console:
            sighting = replace(sighting, console=console or errors, errors=errors, errors_from=os.path.getsize(errors))
    return sighting


def _command(process: psutil.Process) -> list[str]:
    command = process.cmdline()
    if SPAWNED.search(" ".join(command)) and (parent := process.parent()):
        return _command(parent)
    return [] if _SERVERS.fullmatch(program_of(command).name) else command


def _script(command: list[str], folder: str, started: float) -> tuple[str, bytes]:
    """Its name and text; no text if the file may not be what the process read."""
    program = program_of(command)
    path = os.path.join(folder, program.name.replace(".", "/") + ".py" if program.is_module else program.name)
    if not path.endswith(".py") or not os.path.isfile(path):
        return "", b""
    with open(path, "rb") as file:
        source, info = file.read(LONGEST_SCRIPT + 1), os.fstat(file.fileno())
    if len(source) > LONGEST_SCRIPT or max(info.st_mtime, info.st_ctime) > started + TICK:  # edited for the next run
        return "", b""
    return posixpath.basename(path), source


def _file_behind(process: psutil.Process, descriptor: int) -> str:
    """The regular file that an output goes to, directly or through filters such as `tee`."""
    path = linux.target(process.pid, descriptor)
    if not path.startswith("pipe:"):
        return path if path.startswith("/") and os.path.isfile(path) else ""
    # A pipeline's programs are siblings, or children where the trainer's output was redirected before it started.
    near = [*(linux.children(process.ppid()) or ()), *(linux.children(process.pid) or ())]
    readers = {linux.target(pid, 0): pid for pid in near}
    for _ in range(_LONGEST_PIPELINE):
        if not (path.startswith("pipe:") and (reader := readers.get(path))):
            break
        path = linux.target(reader, 1)
        inherited = set(linux.descriptors(process.pid).values()) | {linux.target(reader, 2)}
        if files := [file for file in linux.files_written(reader) if file == path or file not in inherited]:
            return files[0]
    return ""
