"""Made-up trainings with 20 metrics, in three sizes and four formats."""

from __future__ import annotations

import math
import os
import random
import shutil
import struct
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

from benchmarks import encoding

VERSION = 2  # of the cached files
# Runs, and points of each metric.
SIZES = {"small": (1, 1_000), "long": (1, 100_000), "many": (500, 500), "long10": (1, 10**6), "many10": (5_000, 500)}
FORMATS = ("events", "wandb", "csv", "console")
SEEDS = 10  # different curves; further runs repeat them, which saves time in writing and none in reading
STRIDE = 2_048  # steps from one point to the next
ENDED = 1_750_000_000.0
HEADLINE = "rollout/ep_rew_mean"
REWARDS = range(420, 480)  # of live runs; in line with what came before, so that nothing is found amiss
_GROUPS = {
    "eval": ("mean_ep_length", "mean_reward", "success_rate"),
    "rollout": ("ep_len_mean", "ep_rew_mean", "exploration_rate"),
    "time": ("fps", "time_elapsed", "total_timesteps"),
    "train": (
        *("approx_kl", "clip_fraction", "entropy_loss", "explained_variance", "grad_norm", "learning_rate"),
        *("loss", "n_updates", "policy_gradient_loss", "std", "value_loss"),
    ),
}
NAMES = [f"{group}/{name}" for group, names in _GROUPS.items() for name in names]

Row = tuple[int, float, dict[str, float]]  # step, time, values


def rows(seed: int, count: int, ended: float = ENDED) -> Iterator[Row]:
    """Noisy learning curves, about a point a second."""
    noise = random.Random(seed)
    scales = {name: 10 ** noise.uniform(-2, 2) for name in NAMES} | {HEADLINE: 400.0}
    for index in range(1, count + 1):
        level = 1.1 - math.exp(-3 * index / count)
        values = {name: scale * (level + 0.1 * noise.random()) for name, scale in scales.items()}
        counters = {"time/total_timesteps": index * STRIDE, "time/time_elapsed": index, "train/n_updates": index * 10}
        yield index * STRIDE, ended - count + index - 0.1 * noise.random(), values | counters


def _shuffled(step: int, values: dict[str, float]) -> list[tuple[str, float]]:
    entries = list(values.items())
    random.Random(step).shuffle(entries)
    return entries


@cache
def _summary_before_value(name: str) -> bytes:
    return encoding.field(5, encoding.field(1, encoding.simple(name, 0)))[:-4]


def events_of(row: Row) -> bytes:
    """An event for each value, as torch writes them, in an order that changes from row to row."""
    step, moment, values = row
    head = encoding.double(1, moment) + encoding.whole(2, step)
    return b"".join(
        encoding.tfrecord(head + _summary_before_value(name) + struct.pack("<f", value))
        for name, value in _shuffled(step, values)
    )


def event_file(table: Iterable[Row]) -> Iterator[bytes]:
    yield encoding.tfrecord(encoding.version_event(ENDED))
    yield from map(events_of, table)


def history_of(row: Row) -> bytes:
    step, moment, values = row
    clocks = {"_timestamp": moment, "_runtime": step / STRIDE}
    return encoding.history_record(step, dict(_shuffled(step, values | clocks)))


def _csv_file(table: Iterable[Row]) -> Iterator[bytes]:
    yield (",".join(NAMES) + "\n").encode()
    for _, _, values in table:
        yield (",".join(repr(values[name]) for name in NAMES) + "\n").encode()


def _console_file(table: Iterable[Row]) -> Iterator[bytes]:
    rule = "-" * 42
    yield b"Using cpu device\nLogging to runs/PPO_1\n"
    for _, _, values in table:
        lines = [rule]
        for group, names in _GROUPS.items():
            lines.append(f"| {group + '/':<24}| {'':<13}|")
            for name in names:
                value = values[f"{group}/{name}"]
                lines.append(f"|    {name:<21}| {value if isinstance(value, int) else format(value, '.3g'):<13}|")
        yield "\n".join([*lines, rule, ""]).encode()


_PLAIN_FILES: dict[str, tuple[str, Callable[[Iterable[Row]], Iterator[bytes]]]] = {
    "events": ("events.out.tfevents.1750000000.box.1.0", event_file),
    "csv": ("progress.csv", _csv_file),
    "console": ("train.log", _console_file),
}


def _write(folder: Path, size: str, kind: str) -> None:
    runs, count = SIZES[size]
    histories = cache(lambda seed: [history_of(row) for row in rows(seed, count)])
    paths: list[Path] = []
    for run in range(runs):
        name = f"run{run:04}"
        if kind == "wandb":
            path = folder / f"offline-run-20250615_120000-{name}" / f"run-{name}.wandb"
            start = encoding.run_record(name, ENDED - count, {"seed": run, "total_timesteps": count * STRIDE})
            pieces = iter([encoding.block_log([start, *histories(run % SEEDS), encoding.exit_record(0)])])
        else:
            path = folder / name / _PLAIN_FILES[kind][0]
            content = _PLAIN_FILES[kind][1]
            pieces = content(rows(run, count)) if run < SEEDS else iter([paths[run % SEEDS].read_bytes()])
        path.parent.mkdir(parents=True)
        with path.open("wb") as file:
            file.writelines(pieces)
        paths.append(path)
        for made in (path, path.parent):
            os.utime(made, (ENDED, ENDED))


def _make(folder: Path, size: str, kind: str) -> None:
    unfinished = folder.with_suffix(".part")
    shutil.rmtree(unfinished, ignore_errors=True)
    _write(unfinished, size, kind)
    unfinished.rename(folder)


def workload(cache_folder: Path, size: str, kind: str) -> Path:
    folder = cache_folder / f"workloads-{VERSION}" / f"{size}-{kind}"
    if not folder.exists():
        # A child's peak memory is never reported below its parent's, so this process has to stay small.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(_make, folder, size, kind).result()
    return folder


class LiveRun:
    """An event file that grows, after `past` points. Each append has a reward that can be spotted on screen."""

    def __init__(self, folder: Path, past: int) -> None:
        self.path = folder / _PLAIN_FILES["events"][0]
        folder.mkdir(parents=True)
        with self.path.open("wb") as file:
            file.writelines(event_file(rows(0, past, time.time())))
        self._step, _, self._values = max(rows(0, past))
        self._noise = random.Random(0)

    def unseen_reward(self, screen: str) -> int:
        return self._noise.choice([reward for reward in REWARDS if str(reward) not in screen])

    def append(self, reward: int | None = None) -> int:
        self._step += STRIDE
        reward = reward or self._noise.choice(REWARDS)
        values = {name: value * self._noise.uniform(0.95, 1.05) for name, value in self._values.items()}
        with self.path.open("ab") as file:
            file.write(events_of((self._step, time.time(), values | {HEADLINE: reward})))
        return reward
