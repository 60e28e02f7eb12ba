"""The processes above a training that may start another: a script's shell, xargs, a loop typed at a prompt."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import ClassVar

import psutil

from rltui.formats.text.arguments import is_python, program_of
from rltui.host import linux
from rltui.host.sighting import SAME_START, Sighting
from rltui.host.trainer import UNSEEN, children_of, started_at
from rltui.model.secrets import masked_text
from rltui.model.text import regex

_SHELL = regex(r"-?(?:ba|da|a|z|k|mk|t?c|fi)?sh")
_RUNNER = regex(r"xargs|parallel|g?make")
_LASTING = regex(r"|-|ipy.*|colab.*|jupyter.*")  # Python's prompts and servers, which live on whatever they have run
_TAKES_A_WORD = ("-o", "-O", "--rcfile", "--init-file")  # a shell's options
_TERMINAL_CLOCK = 8  # seconds, in whole multiples of which Linux notes when a terminal was last read
_FEWEST_KEYS = 4  # reads for a command at a prompt, as for the up arrow and Enter; `$(date)` in a loop takes two


@dataclass(frozen=True)
class Launcher:
    """A training's own process, which may train seeds in turn, and those above it. The last names the sweep."""

    KEY: ClassVar[str] = "launcher"

    pid: int  # of the training
    key: str
    name: str
    pids: list[int]
    starts: list[float]
    typed_at: int = 0  # where the last is a shell with a prompt: when its terminal was last read
    reads: int = 0  # and how often that shell had read anything

    def is_of(self, sighting: Sighting) -> bool:
        return self.pid == sighting.pid and len(self.pids) == len(self.starts) > bool(self.typed_at)

    def continues(self, other: Launcher) -> bool:
        """Whether it comes from the same launcher and, at a prompt, nothing was typed in between."""
        same = self.pids[-1] == other.pids[-1] and abs(self.starts[-1] - other.starts[-1]) < SAME_START
        would_show = self.starts[-2 if self.typed_at else 0] > (self.typed_at // _TERMINAL_CLOCK + 1) * _TERMINAL_CLOCK
        return same and self.typed_at == other.typed_at and (would_show or abs(self.reads - other.reads) < _FEWEST_KEYS)

    @property
    def is_script(self) -> bool:
        """A program whose job is to start others, as opposed to a prompt or the training itself."""
        return len(self.pids) > (2 if self.typed_at else 1)

    def is_active(self) -> bool:
        """Whether one of them may still start a run."""
        for pid, start in zip(self.pids, self.starts, strict=True):
            with suppress(*UNSEEN):
                process = psutil.Process(pid)
                if abs(started_at(process) - start) > SAME_START or process.status() == psutil.STATUS_ZOMBIE:
                    continue
                if self.typed_at and pid == self.pids[-1] and linux.typed_at(pid) != self.typed_at:
                    continue
                if _is_at_work(process) or _is_at_work(process):  # the first look may fall between two children
                    return True
        return False


def launcher_of(sighting: Sighting) -> Launcher | None:
    """None for a notebook's kernel and the like, unless a launcher started it."""
    with suppress(*UNSEEN):
        own = psutil.Process(sighting.pid)
        chain = [own] if sighting.command and not _is_lasting(own.cmdline()) else []
        if chain := chain + list(_above(own)):
            starts = [round(started_at(process), 2) for process in chain]
            top, at_prompt = chain[-1], _has_prompt(chain[-1])
            named = chain[-2] if at_prompt and len(chain) > 2 else top
            key = f"{sighting.host}:{own.pid}:{sighting.started}"
            found = Launcher(own.pid, key, masked_text(_name(named)), [process.pid for process in chain], starts)
            if not at_prompt:
                return found
            if len(chain) > 1:
                return replace(found, typed_at=linux.typed_at(top.pid), reads=linux.reads(top.pid))
    return None


def _above(child: psutil.Process) -> Iterator[psutil.Process]:
    """tmux, sshd, SLURM and init give what they start a session of its own, so the search ends below them."""
    with suppress(*UNSEEN):
        session = os.getsid(child.pid)
        while (parent := child.parent()) and parent.pid != 1 and os.getsid(parent.pid) == session:
            command = parent.cmdline()
            if _has_prompt(parent):
                if os.getpgid(child.pid) == linux.foreground(parent.pid):
                    yield parent
                return
            if _is_shell(command) or _RUNNER.fullmatch(_name(parent)):
                yield parent
            elif not _wraps(command, child.cmdline()):
                if not (command and is_python(command[0])) or _is_lasting(command):
                    return
                yield parent
            child = parent


def _wraps(command: list[str], inner: list[str]) -> bool:
    """As `timeout`, `uv run` and `torchrun` do, whose command line ends in that of the one program that they run."""
    program = program_of(inner)
    words = [posixpath.basename(program.name), *program.arguments]
    tail = command[-len(words) :]
    return bool(tail) and command != inner and [posixpath.basename(tail[0]), *tail[1:]] == words


def _is_lasting(command: list[str]) -> bool:
    return "-c" not in command and bool(_LASTING.fullmatch(posixpath.basename(program_of(command).name)))


def _is_shell(command: list[str]) -> bool:
    return bool(command and _SHELL.fullmatch(posixpath.basename(command[0])))


def _script(command: list[str]) -> str:
    """A shell's first word that is no option."""
    pairs = pairwise(command)
    return next((word for before, word in pairs if not word.startswith("-") and before not in _TAKES_A_WORD), "")


def _has_prompt(process: psutil.Process) -> bool:
    """A subshell, as in `(...) &`, has the command line of the shell that it was forked from, but no prompt."""
    command = process.cmdline()
    return _is_shell(command) and not _script(command) and linux.has_prompt(process.pid)


def _name(process: psutil.Process) -> str:
    command = process.cmdline()
    script = _script(command) if _is_shell(command) else program_of(command).name
    is_file = script and not any(word.startswith("-") and word.endswith("c") for word in command[1:2])
    return posixpath.basename(script) if is_file and not process.name().startswith("parallel") else process.name()


def _is_at_work(process: psutil.Process) -> bool:
    """A shell with no command under way is idle, and so is any launcher that waits for this very program."""
    if process.pid == os.getpid():
        return False
    me = psutil.Process()
    ours = next((one for one in (me, *me.parents()) if one.ppid() == process.pid), None)
    if not ours and not _is_shell(process.cmdline()):
        return True
    at_prompt = _has_prompt(process)
    for pid in children_of(process):
        with suppress(*UNSEEN):
            child = psutil.Process(pid)
            if at_prompt and os.getpgid(pid) != linux.foreground(process.pid):
                continue
            if (not ours or _came_after(child, ours)) and not _has_prompt(child) and _name(child) != "rltui":
                return True
    return not ours and process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


def _came_after(child: psutil.Process, ours: psutil.Process) -> bool:
    """Then their parent went on without waiting for rltui, unless they are one pipeline."""
    source = linux.target(child.pid, 0)
    piped = source.startswith("pipe:") and source != linux.target(child.ppid(), 0)
    return (child.create_time(), child.pid) > (ours.create_time(), ours.pid) and not piped
