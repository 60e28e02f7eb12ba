"""`rltui --demo`: the sample logs in a temporary folder, some of them written again as their trainings wrote them.

A replay runs at the training's own pace, so the clocks in a log stay true and only its dates need moving.
"""

from __future__ import annotations

import os
import re
import shutil
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timezone
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rltui.resources import shipped
from rltui.threads import spawn

SAMPLES_START = datetime(2025, 6, 2, 9, 0, tzinfo=timezone.utc).timestamp()  # when every sample began, by its dates
ENDED_AGO = 86_400  # seconds; long enough for a sample that is not replayed and has no end mark to be inactive
TICK_SECONDS = 0.25  # well under the shortest gap between two records

_LAYOUT, _TUNE_LAYOUT = "%Y-%m-%d %H:%M:%S", "%Y-%m-%d_%H-%M-%S"
_DATE = re.compile(rb"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", re.MULTILINE)
_TUNE_DATE = re.compile(rb'(?<="date": ")[\d_-]{19}')
_UNIX_TIME = re.compile(rb'(?<="timestamp": )\d+')

# Where each record of a log ends, and at how many seconds into the training it was written.
Ends = Iterator[tuple[int, float]]


class Piece(NamedTuple):
    due: float  # Unix time
    path: Path
    data: bytes


def _rows(column: bytes, separator: bytes, log: bytes) -> Ends:
    header, *rows = log.splitlines(keepends=True)
    place, end = header.rstrip().split(separator).index(column), len(header)
    for row in rows:
        end += len(row)
        yield end, float(row.split(separator)[place])


def _records(pattern: bytes, log: bytes) -> Ends:
    """The pattern runs from a record's clock, which is its group, to the record's end."""
    return ((found.end(), float(found[1])) for found in re.finditer(pattern, log, re.DOTALL))


def _dated_lines(log: bytes) -> Ends:
    return ((log.index(b"\n", found.end()) + 1, _seconds(found[0])) for found in _DATE.finditer(log))


def _at_start(log: bytes) -> Ends:
    yield len(log), 0.0


def _seconds(date: bytes, layout: str = _LAYOUT) -> float:
    return datetime.strptime(date.decode(), layout).replace(tzinfo=timezone.utc).timestamp() - SAMPLES_START


# The demo's names for folders of samples. Each is a row on the table's first screen, and OTHERS holds the rest.
FIRST = {
    "sb3": "cartpole",
    "sacred/hover": "code_change",
    "llmrl": "grpo",
    "multirun": "hydra",
    "verdicts": "lander",
}
OTHERS = "more"
LEFT_OUT = "study"  # its 36 runs would crowd out the rest

# A sample's folder: the seconds of it that are still to come when the demo opens, and its growing files.
LIVE: dict[str, tuple[int, dict[str, Callable[[bytes], Ends]]]] = {
    "sb3/crashed": (30, {"train.log": partial(_records, rb"time_elapsed +\| (\d+).*?-\n")}),
    "simplelog/dqn_cartpole": (50, {"logs/log.txt": _dated_lines}),
    "sb3/unfinished": (200, {"progress.csv": partial(_rows, b"time/time_elapsed", b",")}),
    "rlpyt/ppo_pong": (
        240,
        {"progress.csv": partial(_rows, b"Diagnostics/CumTime (s)", b","), "debug.log": _dated_lines},
    ),
    "rllib/tune/PPO_lander_3f2a1_00000": (300, {"result.json": partial(_records, rb'"time_total_s": ([\d.]+).*?\n')}),
    "rslrl/quadruped": (300, {"train.log": partial(_records, rb"Total time: ([\d.]+).*?\n\n")}),
    "spinup/sac_hopper": (300, {"progress.txt": partial(_rows, b"Time", b"\t")}),
    # A sweep's jobs take 120 s each, with 5 s between them. Three have ended, and two have not begun.
    **{
        f"multirun/pendulum/{job}": (
            75 + 125 * (job - 3),
            {"progress.csv": partial(_rows, b"time/time_elapsed", b","), ".hydra/config.yaml": _at_start},
        )
        for job in range(6)
    },
}


@contextmanager
def replay() -> Iterator[str]:
    """Yield the folder in which the samples are being replayed, and remove it afterwards."""
    with tempfile.TemporaryDirectory(prefix="rltui-demo-") as folder:
        pieces = stage(Path(folder), time.time())
        stop = threading.Event()
        thread = spawn(_play, "to replay the samples", pieces, stop)
        try:
            yield folder
        finally:
            stop.set()
            thread.join()


@contextmanager
def own_records() -> Iterator[None]:
    """Keep the demo's news and annotations out of the user's data folder, where nothing would ever remove them."""
    before = os.environ.get("XDG_DATA_HOME", "")  # an empty one counts as none
    with tempfile.TemporaryDirectory(prefix="rltui-demo-", ignore_cleanup_errors=True) as folder:
        os.environ["XDG_DATA_HOME"] = folder
        try:
            yield
        finally:
            os.environ["XDG_DATA_HOME"] = before


def placed(sample: str) -> str:
    """A sample's path in the demo's folder."""
    for folder, name in FIRST.items():
        if sample.startswith(f"{folder}/"):
            return name + sample.removeprefix(folder)
    return f"{OTHERS}/{sample}"


def stage(folder: Path, now: float) -> deque[Piece]:
    """Lay the samples out as they are when the demo opens. Returns what is still to be written, in order."""
    samples = shipped("sample_logs")
    for source in samples.glob("*/**/*"):
        if source.is_file() and not source.is_relative_to(samples / LEFT_OUT):
            copy = folder / placed(source.relative_to(samples).as_posix())
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)  # without the mode: an installed package may be read-only
            os.utime(copy, (now - ENDED_AGO, now - ENDED_AGO))
    pieces: list[Piece] = []
    for run, (to_come, files) in LIVE.items():
        logs = {
            folder / placed(run) / name: list(_cut((samples / run / name).read_bytes(), ends))
            for name, ends in files.items()
        }
        start = round(now + to_come - max(log[-1][0] for log in logs.values()))
        for path, log in logs.items():
            path.unlink()
            pieces += [Piece(start + seconds, path, _redated(data, start)) for seconds, data in log]
    waiting = deque(sorted(pieces, key=lambda piece: piece.due))
    write_due(waiting, now)
    return waiting


def write_due(pieces: deque[Piece], now: float) -> None:
    while pieces and pieces[0].due <= now:
        due, path, data = pieces.popleft()
        with path.open("ab") as file:
            file.write(data)
        os.utime(path, (due, due))


def _cut(log: bytes, ends: Callable[[bytes], Ends]) -> Iterator[tuple[float, bytes]]:
    start, seconds = 0, 0.0
    for end, seconds in ends(log):
        yield seconds, log[start:end]
        start = end
    if start < len(log):  # a traceback
        yield seconds + 1, log[start:]


def _redated(data: bytes, start: int) -> bytes:
    def moved(layout: str, date: re.Match[bytes]) -> bytes:
        return datetime.fromtimestamp(start + _seconds(date[0], layout)).strftime(layout).encode()

    data = _TUNE_DATE.sub(partial(moved, _TUNE_LAYOUT), _DATE.sub(partial(moved, _LAYOUT), data))
    return _UNIX_TIME.sub(lambda found: b"%d" % (start + int(found[0]) - SAMPLES_START), data)


def _play(pieces: deque[Piece], stop: threading.Event) -> None:
    while pieces and not stop.wait(TICK_SECONDS):
        with suppress(FileNotFoundError):  # someone removed a run's folder, to see what happens
            write_due(pieces, time.time())
