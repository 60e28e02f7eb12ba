"""JSON lines of any writer."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from rltui.formats import dialects, trainer
from rltui.formats.base import Claim, Format, Probe, Rank, named_role
from rltui.formats.grammars.dates import DateOrder, date_order
from rltui.formats.grammars.jsonlines import JsonRows, first_records, leaves
from rltui.formats.grammars.longform import Cells, LabelledRows, Labels
from rltui.formats.grammars.rows import Axes
from rltui.formats.schema.inference import Sample, Shape, infer
from rltui.formats.schema.steps import is_clock, is_users
from rltui.model import Overrides, Recording, limits

_SPLIT_FILES = ("train.jsonl", "eval.jsonl")
_FIXED = ("metrics.jsonl", "scores.jsonl", *_SPLIT_FILES)


class HomeMade(JsonRows):
    """Also reads the labels that say which series and which run a record's numbers belong to."""

    def __init__(self, out: Recording, axes: Axes, labels: Labels, dates: DateOrder) -> None:
        super().__init__(out, axes, dates)
        self._labelled = LabelledRows(out, axes, labels) if labels.columns else None

    def record(self, record: dict[str, Any]) -> None:
        if self._labelled:
            cells = leaves(record)
            self._labelled.write(cells, self.numbers(dict(cells)))
        else:
            super().record(record)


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
    sample = sample_of(Shape.RECORDS, probe.shared(first_records), probe.overrides)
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
        (axes, labels, sample.dates),
        named_role(probe, *_FIXED),
        rank=Rank.ECHO if probe.name in dialects.ECHOES else Rank.FULL,
        scope=probe.name.removesuffix(".jsonl") if probe.name in _SPLIT_FILES else "",
        slack=dialects.SLACK.get(probe.name, 0.0),
    )


FORMAT = Format("jsonl", _claim, event_name=trainer.event_name, generic=True)
