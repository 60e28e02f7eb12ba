"""JSON lines of any writer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from rltui.formats import trainer_state
from rltui.formats.base import Claim, Format, Probe, Rank, named_role
from rltui.formats.grammars.dates import DateOrder, date_order
from rltui.formats.grammars.homemade import AXES, is_clock
from rltui.formats.grammars.jsonlines import JsonRows, first_records, leaves, may_be_number
from rltui.formats.grammars.longform import Cells, LabelledRows, Labels, study, why_no_step
from rltui.formats.grammars.numbers import measure
from rltui.formats.grammars.rows import Axes
from rltui.model import Floats, Recording, limits
from rltui.model.text import regex
from rltui.vocabulary import Kind, kind_of, tells_of_learning

_FIXED = ("metrics.jsonl", "scores.jsonl", "train.jsonl", "eval.jsonl")
_DREAMER_SLACK = 120.0  # its default `run.log_every`
_PROSE = 200  # characters; a longer text is a prompt or an answer
_TIME_OF_DAY = regex(r"\d:\d\d:\d")
_SAMPLE_KEYS = {"prompt", "question", "input", "output", "response", "completion", "messages", "obs", "observation"}


class HomeMade(JsonRows):
    """Also reads the labels that say which series and which run a record's numbers belong to."""

    def __init__(self, out: Recording, axes: Axes, labels: Labels, dates: DateOrder) -> None:
        super().__init__(out, axes, dates)
        self._labelled = LabelledRows(out, axes, labels)

    def record(self, record: dict[str, Any]) -> None:
        cells = leaves(record)
        self._labelled.write(cells, self.numbers(cells))

    def write_columns(self, cells: Mapping[str, list[Any]], columns: dict[str, Floats]) -> bool:
        return self._labelled.write_columns(cells, columns)


def _is_data(rows: list[Cells], labels: Labels) -> bool:
    """Whether the records are messages, or things with names of their own."""
    texts: defaultdict[str, set[str]] = defaultdict(set)
    for row in rows:
        for key, value in row.items():
            if isinstance(value, str) and value[:1].isalpha() and key != labels.name and not is_clock(key):
                texts[key].add(value)
    named = any(len(found) > max(len(rows) // 2, 2) for found in texts.values())
    return named or any("level" in row or "msg" in row for row in rows)


def _is_history(rows: list[Cells], axes: Axes) -> bool:
    """A log may carry an example of the model's text, but unlike a dump of samples it has one record a step."""
    steps = [row.get(next(iter(axes.steps))) for row in rows]
    results = (name for row in rows for name, cell in row.items() if not isinstance(cell, str))
    return len(set(steps)) == len(steps) > 1 and any(kind_of(name) in (Kind.REWARD, Kind.LOSS) for name in results)


def _why_no_log(records: list[dict[str, Any]], rows: list[Cells], axes: Axes, labels: Labels) -> str:
    """What marks records with a rising step as samples or data; nothing if they are a log."""
    wordy = sum(any(isinstance(value, str) and len(value) > _PROSE for value in r.values()) for r in records)
    if (2 * wordy > len(records) and not _is_history(rows, axes)) or any(
        key in _SAMPLE_KEYS and not isinstance(value, int | float) for r in records for key, value in r.items()
    ):
        return "its records are samples, such as prompts or observations"
    numeric = {
        name
        for row in rows
        for name, cell in row.items()
        if not isinstance(cell, str) or (may_be_number(name, cell) and measure(cell))
    }
    if len(numeric) < 2:
        return "its records hold no number beside the step"
    if not any(map(tells_of_learning, numeric)) and _is_data(rows, labels):
        return "its records are messages or named things, with no measure of learning"
    return ""


def _claim(probe: Probe) -> Claim | None:
    if claim := trainer_state.claim(probe):
        return claim
    records = probe.shared(first_records)
    rows: list[Cells] = []
    for record in records:
        with suppress(limits.LimitError):  # the reader warns of it
            rows.append(leaves(record))
    if not rows:
        return None
    if len(records) < 2 and not probe.name.endswith((".jsonl", ".ndjson")):
        probe.declined = "one JSON object, such as a summary or a result"
        return None
    times = [(n, cell) for row in rows for n, cell in row.items() if isinstance(cell, str) and is_clock(n)]
    dates = date_order(text for _, text in times)
    axes, labels = study(rows, ".", dates)
    if not axes or (why := _why_no_log(records, rows, axes, labels)):
        probe.declined = f"JSON lines, but {why if axes else why_no_step(rows)}"
        return None
    if not axes.clocks:  # a quick writer's first records all fall in one second
        still = [name for name, text in times if _TIME_OF_DAY.search(text) and len(set(times)) == 1]
        axes = replace(axes, clocks=tuple(still[:1]))
    # Rows of another kind may count in something else, so the other axes stay on as second choices.
    others = {name: unit for name, unit in AXES.steps.items() if unit not in axes.steps.values()}
    axes = replace(axes, steps={**axes.steps, **others})
    rank = Rank.ECHO if probe.name == "scores.jsonl" else Rank.FULL
    slack = _DREAMER_SLACK if probe.name in _FIXED[:2] else 0.0
    scope = probe.name.removesuffix(".jsonl") if probe.name in _FIXED[2:] else ""
    return Claim(HomeMade, (axes, labels, dates), named_role(probe, *_FIXED), rank=rank, scope=scope, slack=slack)


FORMAT = Format(
    "jsonl",
    _claim,
    event_name=lambda name: name if name.startswith("eval_") else f"train/{name}",
    generic=True,
)
