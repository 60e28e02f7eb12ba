"""Work for the spare cores, done in copies of this process. Nothing waits for them, so a killed one costs nothing."""

from __future__ import annotations

import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from rltui.scan.cache import helpers
from rltui.threads import spawn

_LONGEST = 1 << 16  # bytes of an answer; a longer one is dropped
_ENDING = 0.005  # seconds for a thread that was told to stop


@contextmanager
def forked(answer: Callable[[int], bytes], questions: Sequence[int]) -> Iterator[Callable[[], Iterator[bytes]]]:
    """Gives a function that yields the answers which have come since it was last called. There may never be any."""
    count = helpers.spare_cores() if sys.platform == "linux" and _is_alone() else 0
    ends: list[socket.socket] = []
    pids = []
    with ExitStack() as stack:
        with suppress(OSError):  # a limit on processes or memory
            for first in range(count):
                ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
                ends.append(stack.enter_context(ours))
                with theirs:
                    if not (pid := os.fork()):
                        _serve(answer, questions[first::count], theirs, ends)
                    pids.append(pid)
        try:
            yield lambda: (message for end in ends for message in _waiting(end))
        finally:
            for pid in pids:
                os.kill(pid, signal.SIGKILL)
                spawn(os.waitpid, "to end a helper", pid, 0)  # at its priority, even dying can take a while


def _is_alone() -> bool:
    """A copy has only the thread that made it, and would wait for ever for a lock that another thread held."""
    for thread in threading.enumerate():
        if thread is not threading.current_thread():
            thread.join(_ENDING)
            if thread.is_alive():
                return False
    return True


def _serve(
    answer: Callable[[int], bytes], questions: Sequence[int], end: socket.socket, parents: Sequence[socket.socket]
) -> None:
    """Never returns. However the parent ends, its sockets close, and the next answer fails to be sent."""
    try:
        for one in parents:
            one.close()
        os.closerange(0, 3)  # a pipe from rltui must end when rltui does
        os.setpriority(os.PRIO_PROCESS, 0, helpers.LOWEST)
        for question in questions:
            if len(message := answer(question)) <= _LONGEST:
                end.send(message)
    finally:
        os._exit(0)


def _waiting(end: socket.socket) -> Iterator[bytes]:
    with suppress(OSError):
        while message := end.recv(_LONGEST, socket.MSG_DONTWAIT):
            yield message
