"""Time and memory of whole processes, start-up included."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

MB = 1 << 20


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    output: bytes = b""


class Usage:
    """Of a living process and its children."""

    def __init__(self, pid: int) -> None:
        self._root = psutil.Process(pid)

    def processes(self) -> list[psutil.Process]:
        with contextlib.suppress(psutil.NoSuchProcess):
            return [self._root, *self._root.children(recursive=True)]
        return []

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:4]) for process in self.processes())

    def megabytes(self) -> float:
        return sum(process.memory_info().rss for process in self.processes()) / MB

    def peak_megabytes(self) -> float:
        statuses = "".join(Path(f"/proc/{process.pid}/status").read_text() for process in self.processes())
        return sum(map(int, re.findall(r"VmHWM:\s+(\d+)", statuses))) / 1024


def run(command: Sequence[object], environment: Mapping[str, str], seconds: float, until: bytes = b"") -> Cost:
    """Run to the end, or for a server until it prints `until` on standard error. Raises RuntimeError."""
    with tempfile.TemporaryFile() as output:
        started = time.monotonic()
        with subprocess.Popen(list(map(str, command)), env=environment, stdout=output, stderr=subprocess.PIPE) as child:
            watchdog = threading.Timer(seconds, os.kill, (child.pid, signal.SIGKILL))
            watchdog.start()
            last = b""
            for last in child.stderr or ():
                if until and until in last:
                    break
            loaded = bool(until) and until in last
            elapsed = time.monotonic() - started
            watchdog.cancel()
            if loaded:
                peak = Usage(child.pid).peak_megabytes()
                child.kill()
                return Cost(elapsed, peak)
            _, status, usage = os.wait4(child.pid, 0)
            elapsed = time.monotonic() - started
        if status or until:
            raise RuntimeError(f"over {seconds:g} s" if elapsed >= seconds else last.decode(errors="replace").strip())
        output.seek(0)
        return Cost(elapsed, usage.ru_maxrss / 1024, output.read())
