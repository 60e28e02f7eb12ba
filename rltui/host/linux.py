"""What Linux tells about processes and psutil does not, or only slowly. Elsewhere each answer is "unknown"."""

from __future__ import annotations

import fcntl
import os
import stat
import struct
import time
from contextlib import suppress
from pathlib import Path

import psutil

# From <linux/pidfd.h>. Since Linux 6.15 a pidfd keeps the exit status, even of a process that is not one's child.
_GET_INFO, _INFO_SIZE, _WANT_EXIT, _EXIT_AT = 0xC040FF0B, 64, 1 << 3, 60
_FOREGROUND, _FLAGS, _STARTED, _EXIT_STATUS = 8, 9, 22, 52  # fields of /proc/PID/stat
_FORKED = 0x40  # among those flags: it has not run a program of its own


def _stat(pid: int, field: int) -> int:
    return int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[field - 3])


def started_at(pid: int) -> float | None:
    """To a hundredth of a second. psutil counts from the time of booting, which is cut to whole seconds."""
    with suppress(OSError, ValueError, IndexError, AttributeError):
        return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + _stat(pid, _STARTED) / os.sysconf("SC_CLK_TCK")
    return None


def foreground(pid: int) -> int | None:
    """The process group that has the keyboard of its terminal."""
    with suppress(OSError, ValueError, IndexError):
        return _stat(pid, _FOREGROUND)
    return None


def has_prompt(pid: int) -> bool:
    """For a shell that runs no script: it reads a terminal, and is no fork of another."""
    with suppress(OSError, ValueError, IndexError):
        return bool(typed_at(pid)) and not _stat(pid, _FLAGS) & _FORKED
    return False


def typed_at(pid: int) -> int:
    """When its terminal was last read, to eight seconds; 0 if it has none open."""
    for number, path in sorted(descriptors(pid).items()):
        if path.startswith(("/dev/pts/", "/dev/tty")) and path != "/dev/tty":
            with suppress(OSError):
                return int(os.stat(f"/proc/{pid}/fd/{number}").st_atime)
    return 0


def reads(pid: int) -> int:
    """How often its first thread has read anything; 0 where that is not counted."""
    with suppress(OSError, ValueError):
        return _field(f"/proc/{pid}/task/{pid}/io", b"syscr")
    return 0


def target(pid: int, descriptor: int | str) -> str:
    """A path, or text such as `pipe:[123]`."""
    try:
        return os.readlink(f"/proc/{pid}/fd/{descriptor}")
    except OSError:
        return ""


def descriptors(pid: int) -> dict[int, str]:
    """The target of each. Several times quicker than psutil, which looks at each file and leaves out pipes."""
    try:
        return {int(name): target(pid, name) for name in os.listdir(f"/proc/{pid}/fd")}
    except OSError:
        return {}


def _field(path: str, name: bytes, base: int = 10) -> int:
    return int(Path(path).read_bytes().partition(name + b":")[2].partition(b"\n")[0], base)


def _flags(pid: int, descriptor: int) -> int:
    try:
        return _field(f"/proc/{pid}/fdinfo/{descriptor}", b"flags", 8)
    except (OSError, ValueError):
        return 0


def writes(pid: int, descriptor: int) -> bool:
    return bool(_flags(pid, descriptor) & (os.O_WRONLY | os.O_RDWR))


def appends(pid: int, descriptor: int) -> bool:
    return bool(_flags(pid, descriptor) & os.O_APPEND)


def reads_pipe(pid: int, descriptor: int) -> bool:
    """Named pipes included."""
    with suppress(OSError):
        return not writes(pid, descriptor) and stat.S_ISFIFO(os.stat(f"/proc/{pid}/fd/{descriptor}").st_mode)
    return False


def files_written(pid: int) -> list[str]:
    """The regular files that it has open for writing, the one with the highest descriptor first."""
    paths = [(number, path) for number, path in descriptors(pid).items() if path.startswith("/")]
    return [path for number, path in sorted(paths, reverse=True) if writes(pid, number) and os.path.isfile(path)]


def bytes_written(pid: int) -> int | None:
    """To files and pipes alike. Summed over its threads, since the process's own count includes ended children."""
    counts = []
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            with suppress(OSError, ValueError):
                counts.append(_field(f"/proc/{pid}/task/{thread}/io", b"wchar"))
    return sum(counts) if counts else None


def children(pid: int) -> list[int] | None:
    """Without reading the parent of every process on the machine, as psutil does."""
    if not os.path.exists("/proc/thread-self/children"):
        return None
    found: list[int] = []
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            with suppress(OSError), open(f"/proc/{pid}/task/{thread}/children", "rb", buffering=0) as file:
                found += map(int, file.read().split())
    return found


def pids_in_containers() -> set[int]:
    """The numbers by which processes in other pid namespaces know themselves."""
    found: set[int] = set()
    for pid in psutil.pids():
        with suppress(OSError), open(f"/proc/{pid}/status", "rb", buffering=0) as file:
            found.update(map(int, file.read().partition(b"\nNSpid:")[2].partition(b"\n")[0].split()[1:]))
    return found


class ExitWatch:
    """Made while a process of the user's lives, to learn its exit code afterwards."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._descriptor: int | None = None
        with suppress(OSError, AttributeError):
            self._descriptor = os.pidfd_open(pid)

    def __del__(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)

    def code(self, zombie: bool) -> int | None:
        """Negative for a signal. Older kernels tell it only until the parent has collected it."""
        if zombie:
            with suppress(OSError, ValueError, IndexError):
                return os.waitstatus_to_exitcode(_stat(self._pid, _EXIT_STATUS))
        if self._descriptor is not None:
            with suppress(OSError, ValueError):
                info = fcntl.ioctl(self._descriptor, _GET_INFO, struct.pack("Q", _WANT_EXIT).ljust(_INFO_SIZE, b"\0"))
                if struct.unpack_from("Q", info)[0] & _WANT_EXIT:
                    return os.waitstatus_to_exitcode(struct.unpack_from("i", info, _EXIT_AT)[0])
        return None
