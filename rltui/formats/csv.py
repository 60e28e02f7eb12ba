"""Tables of any writer, delimited or aligned by spaces."""

from __future__ import annotations

from dataclasses import replace

from rltui.formats import dialects
from rltui.formats.base import BUFFERED, Claim, Format, Probe, Rank, console_claim, named_role
from rltui.formats.grammars import aligned
from rltui.formats.grammars.delimited import DelimitedReader
from rltui.formats.grammars.longform import LabelledRows, Labels
from rltui.formats.grammars.rows import Axes, distinct
from rltui.formats.grammars.tables import Table, find_table, first_rows
from rltui.formats.schema.inference import Sample, Shape, infer
from rltui.formats.schema.steps import split_in
from rltui.formats.schema.writer import Columns
from rltui.model import Floats, Overrides, Recording

_SPLITS = ("train", "eval", "test", "val", "valid", "validation")
_FIXED = ("metrics.csv", "progress.csv", "log.csv", *(f"{split}.csv" for split in _SPLITS))


class LongTable(DelimitedReader):
    """Each row goes to the run and the series that its labels name."""

    def __init__(self, out: Recording, table: Table, axes: Axes, prefix: str, labels: Labels) -> None:
        super().__init__(out, table, axes, prefix)
        self.text_columns, self._rows = labels.columns, LabelledRows(out, axes, labels)

    def write(self, step: Floats, time: Floats, columns: Columns) -> None:
        self._rows.write_columns(self.layout, step, time, columns, self.prefix)


def _aligned(text: str, overrides: Overrides) -> Claim | None:
    if not (sample := aligned.sample_of(text, overrides.step)):
        return None
    axes, labels, is_log = infer(sample, overrides)
    return console_claim(aligned.AlignedTable, axes, labels, slack=BUFFERED) if is_log.value else None


def _claim(probe: Probe) -> Claim | None:
    return dialects.table_claim(probe) or _delimited(probe) or _spaced(probe)


def _spaced(probe: Probe) -> Claim | None:
    """Such a table is console text, for which files with these names are not searched."""
    claim = _aligned(probe.text, probe.overrides) if probe.name.lower().endswith((".csv", ".tsv")) else None
    return claim and replace(claim, role=named_role(probe, *_FIXED), rank=Rank.FULL, slack=0.0)


def _delimited(probe: Probe) -> Claim | None:
    table = probe.shared(find_table)
    if not table or not (cells := first_rows(probe, table)):
        return None
    names = distinct(table.names)
    rows = [dict(zip(names, row, strict=False)) for row in cells if tuple(map(str.strip, row)) != table.names]
    sample = Sample(Shape.TABLE, rows, table.mark, table.dates, name=probe.name)
    axes, labels, is_log = infer(sample, probe.overrides)
    if not is_log.value:
        probe.declined = f"a table, but {is_log.reason}"
        return None
    table = dialects.with_tag(table, probe.name)
    stem = probe.name.lower().removesuffix(".csv")
    split = stem in _SPLITS and not any(name.startswith(f"{stem}/") for name in table.names)
    claim = Claim(DelimitedReader, (table, axes, f"{stem}/" if split else ""), named_role(probe, *_FIXED))
    if labels.columns:
        claim = replace(claim, reader=LongTable, args=(*claim.args, labels))
    return replace(claim, scope="" if split else split_in(stem), slack=dialects.SLACK.get(f"{stem}.csv", 0.0))


FORMAT = Format("csv", _claim, last_resort=_aligned, generic=True)
