"""A launch keeps its own process when another is started into its folder."""

import subprocess
import sys
from pathlib import Path

import rltui
from tests.helpers import following, until, write
from tests.runs.test_trainings import event_file, events

SCRIPT = """
import os, socket, sys, time
from benchmarks.encoding import event, simple, tfrecord, version_event
log = open(f"{sys.argv[1]}/events.out.tfevents.{int(time.time())}.{socket.gethostname()}.{os.getpid()}.0", "wb", 0)
log.write(tfrecord(version_event(time.time())))
input()
log.write(b"".join(tfrecord(event(time.time(), n * 100, simple("reward", n))) for n in range(1, 13)))
input()
"""


def test_a_process_that_is_seen_before_its_first_point_is_not_the_earlier_launchs(tmp_path):
    def pids(runs):
        return [run.writer and run.writer.pid for run in sorted(runs, key=lambda run: run.key)]

    write(tmp_path, {event_file(1): events(1, 20, tags=("reward",))})
    command = [sys.executable, "-c", SCRIPT, str(tmp_path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, cwd=Path(__file__).parents[2]) as process:
        until(lambda: len(list(tmp_path.glob("events*"))) == 2)
        with following(tmp_path) as latest:
            until(lambda: pids(latest().runs) == [process.pid])
            process.stdin.write(b"\n")
            until(lambda: pids(latest().runs)[1:] == [process.pid])
            assert pids(latest().runs) == pids(rltui.load(tmp_path)) == [None, process.pid]
        process.stdin.write(b"\n")
