"""What the makers of samples share: a calendar, learning curves and file writers."""

from __future__ import annotations

import csv
import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timezone
from pathlib import Path
from random import Random

START = datetime(2025, 6, 2, 9, 0, tzinfo=timezone.utc).timestamp()  # every sample begins here
HOST = "node01"  # stands in wherever a writer records its host
PID = 4242

Row = dict[str, float]


def date(seconds: float, layout: str = "%Y-%m-%d %H:%M:%S") -> str:
    return datetime.fromtimestamp(START + seconds, timezone.utc).strftime(layout)


def rise(share: float, start: float, end: float, middle: float = 0.4, steepness: float = 9.0) -> float:
    """An S-curve from `start` at share 0 to `end` at share 1."""
    low, here, high = (1 / (1 + math.exp(-steepness * (x - middle))) for x in (0, share, 1))
    return start + (end - start) * (here - low) / (high - low)


def decay(share: float, start: float, end: float, speed: float = 4.0) -> float:
    return end + (start - end) * math.exp(-speed * share)


class Noise(Random):
    """Seeded noise with memory, since neighbouring points of a real curve are alike."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self._drifts: dict[str, float] = {}

    def drift(self, curve: str, spread: float) -> float:
        self._drifts[curve] = 0.8 * self._drifts.get(curve, 0.0) + 0.6 * self.gauss(0, 1)
        return spread * self._drifts[curve]

    def near(self, value: float, share: float = 0.1) -> float:
        return value * math.exp(self.gauss(0, share))


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def write_lines(path: Path, lines: Iterable[str]) -> None:
    write(path, "".join(line + "\n" for line in lines))


def write_csv(path: Path, rows: Sequence[Mapping[str, object]], delimiter: str = ",", end: str = "\r\n") -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter, lineterminator=end)
        writer.writeheader()
        writer.writerows(rows)


def write_config(path: Path, config: Mapping[str, object]) -> None:
    """Flat YAML."""
    write_lines(path, (f"{key}: {value}" for key, value in config.items()))


def rounded(row: Row) -> Row:
    """Seven significant digits, as a float32 has, which keeps the files small."""
    return {name: value if isinstance(value, int) else float(f"{value:.7g}") for name, value in row.items()}


def rename_events(folder: Path, ending: str = "") -> None:
    """Take the real host and process out of the name of a folder's event file."""
    (events,) = folder.glob("events.out.tfevents.*")
    events.rename(folder / f"events.out.tfevents.{START:.0f}.{HOST}{ending}")
