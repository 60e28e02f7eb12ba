"""What is worked out from media: completions, histograms on one scale, and the item for a place on a chart."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from rltui.analysis.runs import parted
from rltui.model import Floats, Histogram, MediaStream, MediaTable, Run
from rltui.model.config import lookup
from rltui.model.secrets import masked_text
from rltui.model.text import regex

# verl: input, output, score. TRL: prompt, completion, a column for each reward function, advantage.
_PROMPTS = ("prompt", "input", "query", "question", "instruction", "problem")
_RESPONSES = ("completion", "output", "response", "model response", "generation", "answer")
_SCORES = ("score", "reward", "total_reward", "rewards")
_NO_SCORES = ("step", "global_step", "epoch", "id", "index", "advantage")
_NUMBERED = regex(r"(input|output|score)_\d+")
_LOOKED_AT = 200  # rows that decide whether a column holds numbers
_SHARED_AT_LEAST = 12  # characters; a shorter start of all prompts is not worth leaving out
NUMBER, LENGTH = -1, -2  # stand for a row's place in the table and its response's length, where a column is asked for

TAIL = 0.002  # of the values at each end that a common scale may leave out, so that one outlier flattens nothing

# Isaac Lab names a video after the steps of one environment, where rsl_rl and rl_games count rollouts of so many.
_ROLLOUT_LENGTHS = {"iterations": "num_steps_per_env", "epochs": "horizon_length"}


def cell_text(cell: Any) -> str:
    """A cell in full. A conversation becomes its turns, each under its role."""
    if isinstance(cell, str) or cell is None:
        return cell or ""
    if isinstance(cell, list) and cell and all(isinstance(turn, dict) and "role" in turn for turn in cell):
        return "\n\n".join(f"{turn['role']}:\n{_turn_text(turn)}" for turn in cell)
    return json.dumps(cell, ensure_ascii=False, default=str) if isinstance(cell, list | dict) else str(cell)


def _turn_text(turn: dict[str, Any]) -> str:
    parts = {name: part for name, part in turn.items() if name != "role" and part is not None}
    return "\n".join(
        cell_text(part) if name == "content" else f"{name}: {cell_text(part)}" for name, part in parts.items()
    )


def cell_number(cell: Any) -> float:
    return float(cell) if isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 1e308) else math.nan


class Samples:
    """Rows and columns go by their index. `prompt`, `response` and `score` are None where the table has none."""

    def __init__(self, table: MediaTable) -> None:
        self.table = table = _one_sample_a_row(table)
        self.columns, self.rows = table.columns, table.unmasked_rows
        self._masked = cache(masked_text)
        self.numeric = [column for column in range(len(self.columns)) if self._holds_numbers(column)]
        texts = sorted(set(range(len(self.columns))) - set(self.numeric))
        self.prompt, self.response = self._named(_PROMPTS, texts), self._named(_RESPONSES, texts)
        self.score = self._named(_SCORES, self.numeric)
        if self.score is None and self.response is not None:
            # TRL logs no sum of several rewards, and their weights are not known here. The advantage ranks alike.
            rewards = [column for column in self.numeric if self.columns[column].lower() not in _NO_SCORES]
            self.score = rewards[0] if len(rewards) == 1 else self._named(("advantage",), self.numeric)

    def _holds_numbers(self, column: int) -> bool:
        cells = [row[column] for row in self.rows[:_LOOKED_AT] if row[column] is not None]
        return 2 * sum(isinstance(cell, int | float) for cell in cells) > len(cells)

    def _named(self, names: Sequence[str], among: Sequence[int]) -> int | None:
        found = {self.columns[column].lower(): column for column in reversed(among)}
        return next((found[name] for name in names if name in found), None)

    def text(self, row: int, column: int | None) -> str:
        return self._masked(self._unmasked(row, column))

    def _unmasked(self, row: int, column: int | None) -> str:
        return "" if column is None else cell_text(self.rows[row][column])

    def number(self, row: int, column: int | None) -> float:
        if column in (NUMBER, LENGTH):
            return row + 1 if column == NUMBER else len(self._unmasked(row, self.response))
        return math.nan if column is None else cell_number(self.rows[row][column])

    def ordered(self, rows: Sequence[int], column: int, descending: bool) -> list[int]:
        """Rows with no number come last either way."""
        if column >= 0 and column not in self.numeric:
            return sorted(rows, key=lambda row: self._unmasked(row, column), reverse=descending)
        numbers = {row: self.number(row, column) for row in rows}
        known = sorted(
            (row for row in rows if not math.isnan(numbers[row])), key=numbers.__getitem__, reverse=descending
        )
        return known + [row for row in rows if math.isnan(numbers[row])]

    def matching(self, finds: Callable[[str], bool]) -> list[int]:
        """The rows whose text, of all columns together, is found."""
        texts = sorted(set(range(len(self.columns))) - set(self.numeric))
        return [at for at, row in enumerate(self.rows) if finds("\n".join(cell_text(row[column]) for column in texts))]

    @cached_property
    def _by_prompt(self) -> dict[str, list[int]]:
        return {} if self.prompt is None else parted(range(len(self.rows)), lambda row: self.text(row, self.prompt))

    @property
    def prompts(self) -> int:
        return len(self._by_prompt)

    def answers(self, prompt: str) -> list[int]:
        """The rows of one prompt, best first."""
        rows = self._by_prompt.get(prompt, [])
        return rows if self.score is None else self.ordered(rows, self.score, descending=True)

    @cached_property
    def shared_start(self) -> int:
        """The length of the whole words with which every prompt begins, such as a system prompt."""
        first, last = min(self._by_prompt, default=""), max(self._by_prompt, default="")
        differ = (at for at, (one, other) in enumerate(zip(first, last, strict=False)) if one != other)
        start = first[: next(differ, len(first))] if self.prompts > 1 else ""
        length = max(start.rfind(" "), start.rfind("\n")) + 1
        return length if length >= _SHARED_AT_LEAST else 0


def _one_sample_a_row(table: MediaTable) -> MediaTable:
    """verl's table in W&B has a row for each step so far, with `input_1, output_1, score_1, input_2, ...` in it."""
    names = [found[1] if (found := _NUMBERED.fullmatch(name)) else name for name in table.columns]
    wanted = ["input", "output", "score"]
    is_wide = len(names) >= 4 and names == ["step", *wanted * (len(names) // 3)] and table.columns[1] == "input_1"
    if not (is_wide and table.unmasked_rows):
        return table
    newest = table.unmasked_rows[-1]
    return MediaTable(tuple(wanted), [newest[at : at + 3] for at in range(1, len(newest), 3)], table.warnings)


def _below(histogram: Histogram) -> Floats:
    """The share of the values below each edge."""
    sums: Floats = np.append(0.0, histogram.counts.cumsum())
    return sums / float(sums[-1] or 1.0)


def quantile(histogram: Histogram, share: float) -> float:
    """0 and 1 give the ends of the bins that hold anything."""
    below, edges = _below(histogram), histogram.edges
    at = int(np.clip(below.searchsorted(share, side="left" if share else "right"), 1, len(below) - 1))
    inside = (share - below[at - 1]) / ((below[at] - below[at - 1]) or 1.0)
    return float(edges[at - 1] * (1 - inside) + edges[at] * inside)


def extent(histograms: Sequence[Histogram], tail: float = 0.0) -> tuple[float, float]:
    """A range that holds them all, and is never empty."""
    filled = [one for one in histograms if one.counts.any()] or histograms
    low, high = min(quantile(one, tail) for one in filled), max(quantile(one, 1 - tail) for one in filled)
    margin = 0.0 if high - low > 1e-12 * abs(low) else abs(low) / 2 or 0.5
    return max(low - margin, -1e307), min(high + margin, 1e307)


def rebinned(histogram: Histogram, low: float, high: float, bins: int) -> Floats:
    """The share of the values in each of so many equal bins. What lies outside counts to the outermost."""
    inner = np.linspace(low, high, bins + 1)[1:-1]
    below = _below(histogram)
    return np.diff(np.concatenate(([0.0], np.interp(inner, histogram.edges, below), below[-1:]))).clip(min=0)


def opening(run: Run, place: tuple[float, str] | None) -> tuple[str, float | None, str]:
    """The stream to open, its step, and a remark for the user. `place` is a step and what it counts."""
    first = next(iter(run.media), "")
    if place is None or not first:
        return first, None, ""
    for name, stream in run.media.items():
        if (step := _in_unit_of(stream, run, *place)) is not None:
            return name, step, ""
    counted = run.media[first].unit or "no steps"
    return first, None, f"The chart counts {place[1]} and {first} counts {counted}, so this is the newest."


def _in_unit_of(stream: MediaStream, run: Run, step: float, unit: str) -> float | None:
    if stream.unit == unit:
        return step
    length = lookup(run.config, _ROLLOUT_LENGTHS[unit]) if unit in _ROLLOUT_LENGTHS else None
    own_files = stream.kind == "video" and stream.unit == "steps" and stream[0].place.key is None
    return step * length if own_files and isinstance(length, int) and 0 < length < 1e9 else None
