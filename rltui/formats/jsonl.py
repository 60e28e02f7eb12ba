"""JSON lines (DreamerV3 and home-made), and Hugging Face's trainer_state.json."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from rltui.formats.base import Claim, Format, Join, Probe, Rank, named_role
from rltui.formats.grammars.documents import DocumentReader, load_json
from rltui.formats.grammars.homemade import AXES, LEARNING, fitted
from rltui.formats.grammars.jsonlines import JsonRows, first_records
from rltui.formats.grammars.rows import Axes, Rows, squash
from rltui.formats.grammars.values import NAN, amount, numbers_in
from rltui.formats.headline import first_of
from rltui.model import Budget, Config, End, Recording, limits

_FIXED = ("metrics.jsonl", "scores.jsonl", "train.jsonl", "eval.jsonl")
_DREAMER_SLACK = 120.0  # its default `run.log_every`
_NO_LIMIT = 1e10  # Dreamer's default `run.steps`
_PROSE = 200  # characters; a longer text is a prompt or an answer
_TOTALS = ("total_steps", "total_timesteps")
_NAMES = ("name", "metric", "tag", "key")  # of `value`, where each record holds one number
_DATES = ("timestamp", "time", "ts", "datetime", "date")
_LABELS = (*_NAMES, *_DATES, "split", "mode", "phase", "stage", "type", "event")
_HELD_OUT = {"eval", "evaluation", "test", "val", "valid", "validation"}
_FRACTION = re.compile(r"[.,]\d+")
_SAMPLE_KEYS = {"prompt", "question", "input", "output", "response", "completion", "messages", "obs", "observation"}


def _read_state(data: bytes, out: Recording) -> None:
    state = load_json(data)
    if not isinstance(state, dict) or not isinstance(history := state.get("log_history"), list):
        raise ValueError("it has no log_history")
    rows = Rows(Axes({"step": "steps"}, hide_axes=True))
    for entry in history:
        if isinstance(entry, dict):
            rows.write(out, numbers_in(entry))
            if "train_runtime" in entry:
                out.end = End("finished", "the Trainer recorded its summary")
    if (done := amount(state, "global_step")) and done != rows.step:
        out.mark(done, NAN)
    if total := amount(state, "max_steps"):
        out.budget = Budget(total)


class HomeMade(JsonRows):
    """Also reads the text that says what a record's numbers are, and when they were logged."""

    def __init__(self, out: Recording, axes: Axes, total: str) -> None:
        super().__init__(out, axes)
        self._total = total
        self._axes = set(map(squash, (*axes.steps, *axes.clocks)))

    def record(self, record: dict[str, Any]) -> None:
        values, time = numbers_in(record), NAN
        if self._total and 0 < (total := values.pop(self._total, 0)) < math.inf:
            self.out.budget = Budget(total)
        if len(values) != len(record):
            for key in filter(record.__contains__, _LABELS):
                if not isinstance(text := record[key], str):
                    continue
                if key in _DATES:
                    time = _date(text) if time != time else time
                elif key in _NAMES:
                    values.update({text: values.pop("value")} if "value" in values else {})
                elif text.lower() in _HELD_OUT:
                    values = {self._apart(text.lower(), name): value for name, value in values.items()}
        self.rows.write(self.out, values, time)

    def _apart(self, split: str, name: str) -> str:
        return name if squash(name) in self._axes or name.startswith(split) else f"{split}/{name}"


def _date(text: str) -> float:
    """Without the fraction, which `fromisoformat` takes only with three or six digits before Python 3.11."""
    try:
        return datetime.fromisoformat(_FRACTION.sub("", text).replace("Z", "+00:00")).timestamp()
    except (ValueError, OverflowError, OSError):
        return NAN


def _is_data(records: list[dict[str, Any]]) -> bool:
    """Whether the records are messages, or things with names of their own."""
    texts: defaultdict[str, set[str]] = defaultdict(set)
    for record in records:
        for key, value in record.items():
            if isinstance(value, str) and value[:1].isalpha() and not (key in _NAMES and "value" in record):
                texts[key].add(value)
    named = any(len(found) > max(len(records) // 2, 2) for found in texts.values())
    return named or any("level" in record or "msg" in record for record in records)


def _claim(probe: Probe) -> Claim | None:
    if probe.name == "trainer_state.json":
        up = int(probe.folder.startswith("checkpoint-"))
        return Claim(DocumentReader, (_read_state,), up=up, join=Join.FURTHEST, owns=("runs",), whole=True, lags=True)
    records = probe.shared(first_records)
    if len(records) < 2 and not probe.name.endswith((".jsonl", ".ndjson")):
        return None  # a summary or a result, which happens to be on one line
    if any(key in _SAMPLE_KEYS and not isinstance(value, int | float) for r in records for key, value in r.items()):
        return None
    columns: defaultdict[str, list[float]] = defaultdict(list)
    for record in records:
        with suppress(limits.LimitError):  # the reader warns of it
            for name, value in numbers_in(record).items():
                columns[name].append(value)
    wordy = sum(any(isinstance(value, str) and len(value) > _PROSE for value in r.values()) for r in records)
    if 2 * wordy > len(records) or len(columns) < 2 or (not any(map(LEARNING.search, columns)) and _is_data(records)):
        return None
    # A total that stands still is the budget, and no axis.
    total = next((name for name in _TOTALS if len(columns.get(name, ())) > 1 and len(set(columns[name])) == 1), "")
    if not (axes := fitted({name: values for name, values in columns.items() if name != total})):
        return None
    total = total if "steps" in axes.steps.values() else ""
    # Rows of another kind may count in something else, so the other axes stay on as second choices.
    others = {name: unit for name, unit in AXES.steps.items() if unit not in axes.steps.values()}
    axes = replace(axes, steps={**axes.steps, **others})
    rank = Rank.ECHO if probe.name == "scores.jsonl" else Rank.FULL
    slack = _DREAMER_SLACK if probe.name in _FIXED[:2] else 0.0
    scope = probe.name.removesuffix(".jsonl") if probe.name in _FIXED[2:] else ""
    return Claim(HomeMade, (axes, total), named_role(probe, *_FIXED), rank=rank, scope=scope, slack=slack)


def _budget(config: Config) -> Budget | None:
    """Dreamer logs its step times the action repeat, but its budget without."""
    steps = amount(config, "run/steps")
    repeat = amount(config, f"env/{str(config.get('task')).partition('_')[0]}/repeat") or 1
    return Budget(steps * repeat) if steps and steps < _NO_LIMIT else None


FORMAT = Format(
    "jsonl",
    _claim,
    headline=first_of("episode/score", "train_return", "reward", "rewards/margins", "rewards/accuracies"),
    budget=_budget,
    event_name=lambda name: name if name.startswith("eval_") else f"train/{name}",
    generic=True,
)
