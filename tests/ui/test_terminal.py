"""The real program on a pseudo-terminal, from files on disk to how it leaves."""

import contextlib
import os
import select
import signal
import subprocess
import sys
import time

import pytest

termios = pytest.importorskip("termios")
PATIENCE = 60
ENTERED_THE_SCREEN, LEFT_THE_SCREEN = b"\x1b[?1049h", b"\x1b[?1049l"


class Program:
    def __init__(self, folder, launcher):
        self.terminal, self.device = os.openpty()
        self.modes = termios.tcgetattr(self.device)
        command = [sys.executable, "-c", "import sys, rltui.cli.main as m; sys.exit(m.main())", str(folder)]
        environment = {**os.environ, "COLUMNS": "80", "LINES": "24", "TERM": "xterm-256color", "COLORTERM": ""}
        self.process = subprocess.Popen(
            [*launcher, *command],
            stdin=self.device,
            stdout=self.device,
            stderr=self.device,
            env=environment,
            preexec_fn=os.setpgrp if launcher else os.setsid,  # a job of a shell, or a session with no shell
        )

    def read_until(self, wanted):
        seen, deadline = b"", time.monotonic() + PATIENCE
        while wanted not in seen:
            assert select.select([self.terminal], [], [], max(deadline - time.monotonic(), 0))[0], seen
            seen += os.read(self.terminal, 1 << 16)
        return seen


@pytest.fixture
def program(tmp_path, request):
    (tmp_path / "progress.csv").write_text("rollout/ep_rew_mean,time/total_timesteps\n10,100\n271,200\n")
    started = Program(tmp_path, getattr(request, "param", ()))
    try:
        started.read_until(b"271")
        yield started
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(started.process.pid, signal.SIGKILL)
        started.process.wait()
        os.close(started.device)
        if started.terminal is not None:
            os.close(started.terminal)


def test_an_append_reaches_the_terminal_in_its_256_colours(program, tmp_path):
    with open(tmp_path / "progress.csv", "a") as log:
        log.write("828,300\n")
    sent = program.read_until(b"828")
    assert b"38;5;" in sent
    assert b"38;2;" not in sent


@pytest.mark.parametrize(("way", "status"), [(b"\x03", 0), (signal.SIGTERM, 143), (signal.SIGHUP, 129)])
def test_the_terminal_is_restored(program, way, status):
    if isinstance(way, bytes):
        os.write(program.terminal, way)
    else:
        program.process.send_signal(way)
    program.read_until(LEFT_THE_SCREEN)
    assert program.process.wait(PATIENCE) == status
    assert termios.tcgetattr(program.device) == program.modes


@pytest.mark.parametrize("program", [["env"], ["sh", "-c", '"$@"; exit', "sh"]], indirect=True)
def test_suspending_gives_the_terminal_back_and_resuming_draws_what_has_not_changed(program):
    os.write(program.terminal, b"??")
    program.read_until(b"scroll")
    os.write(program.terminal, b"\x1a")
    program.read_until(LEFT_THE_SCREEN)
    os.waitpid(program.process.pid, os.WUNTRACED)
    assert termios.tcgetattr(program.device) == program.modes
    os.killpg(program.process.pid, signal.SIGCONT)
    program.read_until(b"Everywhere")


def test_suspending_with_no_shell_to_return_to_goes_on(program):
    os.write(program.terminal, b"??")
    program.read_until(b"scroll")
    os.write(program.terminal, b"\x1a")
    seen = program.read_until(ENTERED_THE_SCREEN)
    assert LEFT_THE_SCREEN in seen
    assert os.waitpid(program.process.pid, os.WUNTRACED | os.WNOHANG) == (0, 0)


def test_quitting_straight_after_an_export_leaves_the_whole_file(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    os.write(program.terminal, f"E\x15{folder}/a.csv\rq".encode())
    program.read_until(LEFT_THE_SCREEN)
    assert program.process.wait(PATIENCE) == 0
    assert [path.name for path in folder.iterdir()] == ["a.csv"]
    assert "271" in (folder / "a.csv").read_text()


def test_a_terminal_that_vanishes_without_a_signal_ends_the_program(program):
    os.close(program.terminal)
    program.terminal = None
    assert program.process.wait(PATIENCE) != 0
