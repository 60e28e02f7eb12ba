"""The processes above a training that may start another: a script's shell, xargs, a loop typed at a prompt."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import psutil

from rltui.formats import hydra
from rltui.formats.text.arguments import is_python, program_of
from rltui.host import linux
from rltui.host.jobs import array_sweep
from rltui.host.script import LONGEST_SCRIPT
from rltui.host.sighting import BY_PROCESS, SAME_START, Launcher, Sighting
from rltui.host.trainer import UNSEEN, TrainerProcess, children_of, started_at
from rltui.model import Membership
from rltui.model.secrets import masked_text
from rltui.model.text import regex

_SHELL = regex(r"-?(?:ba|da|a|z|k|mk|t?c|fi)?sh")
_RUNNER = regex(r"xargs|parallel|g?make")
_LASTING = regex(r"|-|ipy.*|colab.*|jupyter.*")  # Python's prompts and servers, which live on whatever they have run
_TAKES_A_WORD = ("-o", "-O", "--rcfile", "--init-file")  # a shell's options
_LOOP = regex(r"^[^#\n]*\b(?:for|foreach|while|until|xargs|parallel)\s", re.MULTILINE)


def launcher_of(trainer: TrainerProcess) -> Launcher | None:
    """None for a notebook's kernel and the like. It reads scripts, so it may hang on a dead mount."""
    seen = trainer.sighting
    with suppress(*UNSEEN, ValueError):
        own = psutil.Process(seen.pid)
        above = list(_above(own))
        prompt = above[-1] if above and _has_prompt(above[-1]) else None
        chain = [own, *above] if seen.command and not _is_lasting(own.cmdline()) else above
        if not (programs := [process for process in chain if process is not prompt]):
            return None
        first = programs[-1]
        sure = any(_repeats(process, seen) for process in programs if process is not own)
        sweep = _stated(trainer.files, own.environ()) or Membership(
            f"{seen.host}:{first.pid}:{first.create_time()}", masked_text(_name(first)), BY_PROCESS, sure=sure
        )
        pids, starts = [one.pid for one in chain], [round(started_at(one), 2) for one in chain]
        typed = (linux.typed_at(prompt.pid), linux.reads(prompt.pid)) if prompt else (0, 0)
        return Launcher(
            own.pid, pids, starts, *typed, sweep.key, sweep.name, sweep.source, sweep.total, sweep.at_once, sweep.sure
        )
    return None


def _stated(files: Iterable[str], environment: Mapping[str, str]) -> Membership | None:
    """A job of Hydra's keeps a log open below its sweep's folder, wherever its metrics go."""
    for folder in (folder for path in files for folder in Path(path).parents):
        if (index := folder / hydra.INDEX).is_file():
            return hydra.multirun(_text(index).encode(), str(folder))
    if array := environment.get("SLURM_ARRAY_JOB_ID"):
        return array_sweep(array, int(environment.get("SLURM_ARRAY_TASK_COUNT", 0)))
    return None


def _text(path: Path) -> str:
    with path.open(errors="replace") as file:
        return file.read(LONGEST_SCRIPT)


def _repeats(process: psutil.Process, seen: Sighting) -> bool:
    """Most scripts start one training. One with a loop, or that names the program twice, shows that more may follow."""
    command = process.cmdline()
    if not _is_shell(command):
        return True
    text = _script(command)
    if os.path.isfile(path := Path(process.cwd(), text)):
        text = _text(path)
    program = posixpath.basename(program_of(seen.command).name)
    return bool(_LOOP.search(text) or (program and text.count(program) > 1))


def is_active(launcher: Launcher) -> bool:
    """Whether one of its processes may still start a run."""
    for pid, start in zip(launcher.pids, launcher.starts, strict=True):
        with suppress(*UNSEEN):
            process = psutil.Process(pid)
            if abs(started_at(process) - start) > SAME_START or process.status() == psutil.STATUS_ZOMBIE:
                continue
            if launcher.typed_at and pid == launcher.pids[-1] and linux.typed_at(pid) != launcher.typed_at:
                continue
            if _is_at_work(process) or _is_at_work(process):  # the first look may fall between two children
                return True
    return False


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
