"""JSON lines of any writer."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from rltui.formats import dialects, trainer
from rltui.formats.base import Claim, Format, Probe, Rank, named_role
from rltui.formats.grammars.dates import DateOrder, date_order
from rltui.formats.grammars.jsonlines import JsonRows, first_records, leaves
from rltui.formats.grammars.longform import Cells, LabelledRows, Labels
from rltui.formats.grammars.rows import Axes
from rltui.formats.schema.inference import Sample, Shape, infer
from rltui.formats.schema.steps import is_clock, is_step, is_users, split_in
from rltui.model import Budget, Overrides, Recording, limits
from rltui.model.text import regex

_FIXED = ("metrics.jsonl", "scores.jsonl", "train.jsonl", "eval.jsonl")
_OUT_OF = regex(r"(\d{1,15}) ?/ ?(\d{1,15})")


class HomeMade(JsonRows):
    """Also reads the labels that say which series and which run a record's numbers belong to."""

    def __init__(
        self, out: Recording, axes: Axes, labels: Labels, dates: DateOrder, counts: dict[str, str] | None = None
    ) -> None:
        super().__init__(out, axes, dates)
        self._counts = counts
        self._labelled = LabelledRows(out, axes, labels) if labels.columns else None

    def record(self, record: dict[str, Any]) -> None:
        if self._counts:
            record, totals = _with_counts(record, self._counts)
            step, unit = next(iter(self.rows.axes.steps.items()), ("", ""))
            if totals.get(step):
                self.out.budget = Budget(totals[step], unit)
        if self._labelled:
            cells = leaves(record)
            self._labelled.write(cells, self.numbers(dict(cells)))
        else:
            super().record(record)


def _counts_in(records: list[dict[str, Any]]) -> dict[str, str]:
    """The keys that hold a count with its total, as `"global_step/max_steps": "5/100"` does, and each count's name."""
    keys = (key for r in records for key, value in r.items() if isinstance(value, str) and _OUT_OF.fullmatch(value))
    return {key: name for key in keys for name in (key, *key.split("/", 1)[::-1]) if is_step(name)}


def _with_counts(record: dict[str, Any], counts: dict[str, str]) -> tuple[dict[str, Any], dict[str, int]]:
    """The record with numbers in the place of those texts, and the totals."""
    record, totals = dict(record), {}
    for key, name in counts.items():
        if found := _OUT_OF.fullmatch(str(record.get(key))):
            del record[key]
            record[name], totals[name] = int(found[1]), int(found[2])
    return record, totals


def sample_of(shape: Shape, records: list[dict[str, Any]], overrides: Overrides) -> Sample:
    rows: list[Cells] = []
    for record in records:
        with suppress(limits.LimitError):  # the reader warns of it
            rows.append(leaves(record))
    texts = ((name, cell) for row in rows for name, cell in row.items() if isinstance(cell, str))
    dates = date_order(text for name, text in texts if is_clock(name) or is_users(name, overrides.clock))
    return Sample(shape, rows, dates=dates, records=records)


def _claim(probe: Probe) -> Claim | None:
    if claim := trainer.claim(probe):
        return claim
    counts = _counts_in(probe.shared(first_records))
    records = [_with_counts(record, counts)[0] for record in probe.shared(first_records)]
    sample = sample_of(Shape.RECORDS, records, probe.overrides)
    if not sample.rows:
        return None
    if len(sample.records) < 2 and not probe.name.endswith((".jsonl", ".ndjson")):
        probe.declined = "one JSON object, such as a summary or a result"
        return None
    axes, labels, is_log = infer(sample, probe.overrides)
    if not is_log.value:
        probe.declined = f"JSON lines, but {is_log.reason}"
        return None
    return Claim(
        HomeMade,
        (axes, labels, sample.dates, counts),
        named_role(probe, *_FIXED),
        rank=Rank.ECHO if probe.name in dialects.ECHOES else Rank.FULL,
        scope=split_in(probe.name),
        slack=dialects.SLACK.get(probe.name, 0.0),
    )


def _holds_no_log(parts: tuple[str, ...], siblings: Collection[str]) -> str | None:
    dreamer = parts[-1] in ("ckpt", "replay", "scope") and "metrics.jsonl" in siblings
    return "checkpoints and replay data" if dreamer else None


FORMAT = Format("jsonl", _claim, event_name=trainer.event_name, generic=True, passes_over=_holds_no_log)
