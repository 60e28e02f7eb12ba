"""A program on a real terminal: a private tmux server, driven over its control protocol."""

from __future__ import annotations

import contextlib
import queue
import re
import shlex
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence

import psutil

from benchmarks.processes import Usage

WIDTH, HEIGHT = 160, 45
QUIET_SECONDS, QUIET_SHARE = 1.0, 0.25  # under this share of a core for this long, a program has finished loading
_REPLY_SECONDS = 30


class Terminal:
    def __init__(self, tmux: subprocess.Popen[bytes]) -> None:
        self._tmux = tmux
        self._replies: queue.Queue[str] = queue.Queue()
        self._drawn = threading.Event()
        self._drawn_at = 0.0
        self.bytes = 0  # that the program has sent
        self.started = 0.0
        self.usage = Usage(tmux.pid)
        self.listener = threading.Thread(target=self._listen, daemon=True)
        self.listener.start()
        self._replies.get(timeout=_REPLY_SECONDS)  # to `new-session`
        self._ask("set-option -g remain-on-exit on")
        self._ask(f"refresh-client -C {WIDTH}x{HEIGHT}")

    def start(self, command: Sequence[object]) -> None:
        self.started = time.monotonic()
        self._ask(shlex.join(["respawn-pane", "-k", "env", "-u", "TMUX", *map(str, command)]))
        self.usage = Usage(int(self._ask("display-message -p '#{pane_pid}'")))

    def screen(self, colours: bool = False) -> str:
        return self._ask("capture-pane -p -e" if colours else "capture-pane -p")

    def press(self, *keys: str) -> None:
        self._ask(shlex.join(["send-keys", *keys]))

    def wait(self, shown: Callable[[str], object], seconds: float = 30) -> float:
        """The time of the output that first made the screen so. Raises TimeoutError."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self._drawn.clear()
            if shown(self.screen()):
                return self._drawn_at
            self._drawn.wait(0.1)
        raise TimeoutError(f"not on screen after {seconds:g} s")

    def wait_for(self, pattern: str, seconds: float = 30) -> float:
        return self.wait(re.compile(pattern).search, seconds)

    def wait_until_quiet(self, seconds: float) -> float:
        """When the program stopped working hard: the one sign of having loaded that all the viewers give."""
        began = time.monotonic()
        busy_at, before = self._drawn_at, (time.monotonic(), self.usage.cpu_seconds())
        while before[0] < began + seconds:
            time.sleep(0.1)
            now = (time.monotonic(), self.usage.cpu_seconds())
            if now[1] - before[1] > QUIET_SHARE * (now[0] - before[0]):
                busy_at = min(now[0], before[0] + now[1] - before[1])
            elif now[0] - max(busy_at, began) > QUIET_SECONDS:
                return busy_at
            before = now
        raise TimeoutError(f"still busy after {seconds:g} s")

    def needless_bytes(self, seconds: float) -> int:
        """Watch for a while, and count the bytes after which the screen looked the same as before."""
        deadline = time.monotonic() + seconds
        needless, counted, screen = 0, self.bytes, self.screen(colours=True)
        self._drawn.clear()
        while self._drawn.wait(deadline - time.monotonic()) and time.monotonic() < deadline:
            time.sleep(0.05)  # one frame may come in several pieces
            self._drawn.clear()
            sent, now = self.bytes, self.screen(colours=True)
            needless += sent - counted if now == screen else 0
            counted, screen = sent, now
        return needless

    def _ask(self, command: str) -> str:
        assert self._tmux.stdin
        self._tmux.stdin.write(command.encode() + b"\n")
        self._tmux.stdin.flush()
        return self._replies.get(timeout=_REPLY_SECONDS)

    def _listen(self) -> None:
        reply: list[bytes] | None = None
        for line in self._tmux.stdout or ():
            if reply is not None and line.startswith((b"%end ", b"%error ")):
                self._replies.put(b"".join(reply).decode(errors="replace"))
                reply = None
            elif reply is not None:
                reply.append(line)
            elif line.startswith(b"%begin "):
                reply = []
            elif line.startswith(b"%output "):
                data = line[:-1].split(b" ", 2)[2]
                self.bytes += len(data) - 3 * data.count(b"\\")  # control bytes come as \ooo
                self._drawn_at = time.monotonic()
                self._drawn.set()


@contextlib.contextmanager
def terminal(command: Sequence[object], environment: Mapping[str, str]) -> Iterator[Terminal]:
    with tempfile.TemporaryDirectory() as folder:
        server = ["tmux", "-u", "-f", "/dev/null", "-S", f"{folder}/socket"]
        session = ["-C", "new-session", "-x", str(WIDTH), "-y", str(HEIGHT), "cat"]
        with subprocess.Popen(server + session, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as tmux:
            window = None
            try:
                window = Terminal(tmux)
                window.start(command)
                yield window
            finally:
                for process in window.usage.processes() if window and window.started else ():
                    with contextlib.suppress(psutil.Error):
                        process.kill()  # a viewer that is busy loading may outlive the hang-up
                subprocess.run([*server, "kill-server"], check=False, capture_output=True)
                if window:
                    window.listener.join()
