import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.helpers import following, until

# Like torch's writer, it names its event file by host and pid and opens it only to append. It obeys its input.
TRAINER = """
import argparse, os, socket, sys, time
from benchmarks.encoding import event, simple, tfrecord
parser = argparse.ArgumentParser()
parser.add_argument("--folder", default="runs/PPO_1")
parser.add_argument("--length", type=int, default=1000)
args, _ = parser.parse_known_args()

def begin(folder):
    global path, step
    os.makedirs(folder, exist_ok=True)
    path, step = f"{folder}/events.out.tfevents.{int(time.time())}.{socket.gethostname()}.{os.getpid()}.0", 0

def train(points, loss=1.0):
    global step
    for _ in range(points):
        step += 100
        with open(path, "ab") as file:
            values = {"rollout/ep_rew_mean": step / 7, "train/loss": loss}
            file.write(tfrecord(event(time.time(), step, *(simple(*pair) for pair in values.items()))))
        rows = ["-" * 30, "| time/              |       |", f"|    total_timesteps | {step:<5} |"]
        print(*rows, f"|    iterations      | {step // 100:<5} |", "-" * 30, sep="\\n", flush=True)

begin(args.folder)
train(3)
open(f"ready.{os.getpid()}", "w").close()
for order in sys.stdin:
    exec(order)
"""


class Trainer:
    def __init__(self, folder, words, output):
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
        with open(folder / output if output else os.devnull, "a") as out:
            self.process = subprocess.Popen(
                [sys.executable, "-u", "train.py", *words],
                cwd=folder, env=environment, text=True, stdin=subprocess.PIPE, stdout=out, stderr=out,
            )  # fmt: skip
        self.pid = self.process.pid
        until((folder / f"ready.{self.pid}").exists)

    def do(self, order):
        print(order, file=self.process.stdin, flush=True)


@pytest.fixture
def start(tmp_path):
    started = []

    def launch(*words, output=None, more=""):
        if not started:
            (tmp_path / "train.py").write_text(TRAINER + more)
        started.append(Trainer(tmp_path, words, output))
        return started[-1]

    yield launch
    for one in started:
        one.process.kill()
        one.process.communicate()


@contextmanager
def watching(folder, options=None, **more):
    with following(folder, options=options, **more) as latest:
        until(lambda: latest().loaded == 1)
        yield lambda: latest().runs
        assert not latest().problems
