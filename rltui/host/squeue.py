"""Asking SLURM for the user's jobs: one call for all of them."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import time
from contextlib import suppress
from typing import NamedTuple

from rltui.model.text import regex

TIMEOUT = 5.0  # seconds
# A name may hold the separator, so it comes last.
_FIELDS = "JobID JobArrayID ArrayJobID ArrayTaskID State NodeList BatchHost TimeLeft StartTime EndTime UserName"
_FIELDS += " WorkDir STDOUT STDERR Name"
_SPAN = regex(r"(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)")
_PATTERN = regex(r"%(\d{0,2})([%AajJNnstux])")


class Listed(NamedTuple):
    """One line of the queue."""

    id: str  # as people know it: 4812345, or 4812345_7 in an array
    number: str  # its own number, which an array's task has too
    state: str
    nodes: str
    host: str  # the node that runs its script
    deadline: float | None
    started: float | None
    ended: float | None  # foretold, while it runs
    folder: str
    output: str
    errors: str
    own_files: tuple[str, ...]  # of these two, those that no other task of its array writes to


def list_jobs() -> list[Listed] | None:
    """None without a whole answer, since part of one could make a running job seem to have left."""
    if not (program := shutil.which("squeue")):
        return None
    # Jobs that ended in the last few minutes are listed too, and say how. SQUEUE_* would narrow the list.
    words = [program, "--noheader", "--all", "--states=all", f"--user={os.getuid()}"]
    words.append("--Format=" + ",".join(f"{field}:|" for field in _FIELDS.split()))
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
    environment["SLURM_TIME_FORMAT"] = "%s"
    with suppress(OSError, subprocess.TimeoutExpired, ValueError):
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT, env=environment)
        if done.returncode == 0 and (done.stdout or b"error" not in done.stderr):
            lines = filter(str.strip, os.fsdecode(done.stdout).split("\n"))
            return [_listed(line, time.time()) for line in lines if not line.startswith("CLUSTER:")]
    return None


def _listed(line: str, now: float) -> Listed:
    cells = (cell.strip() for cell in line.removesuffix("|").split("|", len(_FIELDS.split()) - 1))
    number, known_as, array, task, state, nodes, host, left, started, ended, user, folder, output, errors, name = cells
    if not re.fullmatch(r"[A-Z_]+", state):
        raise ValueError(line)
    in_array = task.isdigit()
    fills = {"%": "%", "A": array if in_array else number, "a": task, "j": number, "J": number, "N": host}
    fills |= {"n": "0", "s": "batch", "t": "0", "u": user, "x": name}

    def path(pattern: str) -> str:
        """squeue may print the pattern as it was given."""
        filled = _PATTERN.sub(lambda found: fills[found[2]].zfill(int(found[1] or 0)), pattern)
        return os.path.realpath(os.path.join(folder, filled))

    default = "slurm-%A_%a.out" if in_array else "slurm-%j.out"
    # Where no output was asked for, squeue 22.05 gives a task the default of a plain job, which is not its file.
    unasked = output == os.path.join(folder, f"slurm-{number}.out") and not os.path.exists(output)
    output = default if unasked or output in ("", "N/A", "(null)") else output
    errors = output if errors in ("", "N/A", "(null)") else errors
    own = tuple(path(one) for one in {output, errors} if known_as == number or _names_task(one, array, task, number))
    span = _SPAN.fullmatch(left) if state == "RUNNING" else None
    deadline = span and now + sum(
        int(n or 0) * size for n, size in zip(span.groups(), (86400, 3600, 60, 1), strict=True)
    )
    start, end = (float(text) if text.isdigit() else None for text in (started, ended))
    places = os.path.realpath(folder), path(output), path(errors)
    return Listed(known_as, number, state, nodes, host, deadline, start, end, *places, own)


def _names_task(pattern: str, array: str, task: str, number: str) -> bool:
    """Whether an output's name differs from task to task, be it given as a pattern or filled in."""
    if fields := {found[2] for found in _PATTERN.finditer(pattern)}:
        return bool(fields & {"a", "j", "J"})
    numbers = {digits.lstrip("0") or "0" for digits in re.findall(r"\d+", os.path.basename(pattern))}
    return bool(numbers & ({task, number} - {array}))
