"""Metric CSV files: one run's table, long form, a tracker's chart export, and a file for each metric."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rltui.formats.base import BUFFERED, Claim, Format, Probe, Rank, Role, console_claim, named_role
from rltui.formats.grammars.aligned import AlignedTable, study_aligned
from rltui.formats.grammars.delimited import Columns, DelimitedReader, Filled, some_rows
from rltui.formats.grammars.documents import companion, ignored
from rltui.formats.grammars.homemade import AXES, SPLIT_WORDS
from rltui.formats.grammars.longform import RUNS_IN_FILE, Labels, Sorter, prefixed, study, why_no_step
from rltui.formats.grammars.numbers import number
from rltui.formats.grammars.rows import Axes, distinct, squash
from rltui.formats.grammars.tables import Table, find_table, first_rows, headless, split
from rltui.formats.text.lines import Decoder
from rltui.formats.text.values import typed
from rltui.model import Floats, Recording
from rltui.model.text import regex
from rltui.vocabulary import tells_of_learning

_BOUNDS = ("__MIN", "__MAX")

_AXES = Axes({"step": "steps"}, ("timestamp",), hidden=("epoch_",), hide_axes=True)
_STAMPED_FOLDER = regex(r".+_\d{14}")
_GRADIENTS = ("epoch", "step", "min", "max", "mean", "std")
_DEPTH = 6  # folders that a metric's name may have

_SPLITS = ("train", "eval", "test", "val", "valid", "validation")
_FIXED = ("metrics.csv", "progress.csv", "log.csv", *(f"{split}.csv" for split in _SPLITS))
_STATE = regex(r"(?:obs|observation|state|action|joint|qpos|qvel|pos|position|vel|velocity|torque|[xyz])[xyz\d]*")
_DOWNLOAD = ("Wall time", "Step", "Value")  # from TensorBoard's page, as `run-<run>-tag-<tag>.csv`
_LIGHTNING_SLACK = 120.0  # it writes every 100 steps


class LongTable(DelimitedReader):
    """Each row goes to the run and the series that its labels name."""

    def __init__(self, out: Recording, table: Table, axes: Axes, prefix: str, labels: Labels) -> None:
        self._labels, self._sorter = labels, Sorter(out, labels)
        super().__init__(out, table, axes, prefix)

    def _column(self, name: str, cells: list[str], places: Sequence[int]) -> tuple[Floats, Filled]:
        return (np.array(cells, object), None) if name in self._labels.columns else super()._column(name, cells, places)

    def write(self, step: Floats, time: Floats, columns: Columns) -> None:
        labels, sorter = self._labels, self._sorter
        cells = {name: columns.pop(name)[0] for name in labels.columns if name in columns}
        rows, progress = sorter.sort(step, cells)
        for run, chosen in progress.items():
            self._mark(sorter.recording(run), step[chosen], time[chosen], {})
        for name in () if sorter.apart else labels.runs:  # one run's seed is a number like any other
            if name in cells and (numbers := _numbers(cells[name])):
                columns[name] = numbers
        for (run, prefix, name), chosen in rows.items():
            index, out = np.array(chosen), sorter.recording(run)
            named = {
                prefixed(prefix, name if name and column == labels.value else column): points
                for column, points in some_rows(columns, index).items()
                if column not in self.layout.hidden
            }
            before = out.points
            self._add(out, self.prefix, step[index], time[index], named)
            self.out.points += out.points - before if out is not self.out else 0


def _numbers(cells: Floats) -> tuple[Floats, Filled] | None:
    if cells.dtype == object:
        numbers = {text: number(text) for text in set(cells.tolist())}
        if set(numbers.values()) == {None}:
            return None
        cells = np.array(list(map(numbers.__getitem__, cells.tolist())), float)
    return cells, ~np.isnan(cells)


def chart_axes(table: Table) -> Axes | None:
    """The axis of a chart that was exported from W&B's page, which has `<run> - <metric>` with its two bounds."""
    axis, *lines = filter(None, table.names)
    if not all(" - " in name for name in lines) or not any(name.endswith(_BOUNDS) for name in lines):
        return None
    if "Time" in axis:  # `Relative Time (Process)` or `Wall Time`
        return Axes({axis: "seconds"}, (axis,), hide_axes=True)
    layout = AXES.layout([axis.rpartition("/")[2]])
    return Axes({axis: layout.unit if layout.step else "steps"}, hide_axes=True)


class ChartExport(DelimitedReader):
    """Each line of the chart is a run."""

    def write(self, step: Floats, time: Floats, columns: Columns) -> None:
        runs: defaultdict[str, Columns] = defaultdict(dict)
        for name, points in columns.items():
            run, _, metric = name.rpartition(" - ")
            if run and not metric.endswith(_BOUNDS) and metric != "_step":
                runs[run][metric] = points
        if len(runs) > RUNS_IN_FILE:
            self.out.warn(f"more than the limit of {RUNS_IN_FILE:,} runs in one file; the rest are left out")
        for run, own in list(runs.items())[:RUNS_IN_FILE]:
            logged = np.zeros(len(step), bool)
            for _, filled in own.values():
                logged |= True if filled is None else filled
            if logged.any():
                out = self.out.part(run)
                out.title, before = run, out.points
                self._mark(out, step[logged], time[logged], {})
                self._add(out, "", step, time, own)
                self.out.points += out.points - before


def _hyperparameters(data: bytes) -> dict[str, Any]:
    pairs = (line.partition(": ") for line in Decoder().decode(data).split("\n"))
    return {key: typed(text) for key, colon, text in pairs if colon}


def _below(probe: Probe, *folders: str) -> tuple[str, int] | None:
    """The metric's name, which is the file's path below these folders, and how far up the run's folder is."""
    for depth in range(min(_DEPTH, len(probe.folders))):
        end = len(probe.folders) - depth
        if probe.folders[max(end - len(folders), 0) : end] == folders:
            name = "/".join((*probe.folders[end:], probe.name.rpartition(".")[0]))
            return f"{name} (logged)" if name in ("step", "timestamp") else name, depth + len(folders)
    return None


def _torchrl(probe: Probe) -> Claim | None:
    """`scalars/<name>.csv`, with lines of `step,value`."""
    if probe.folder == "texts" and probe.name.startswith("hparams"):
        return companion(_hyperparameters, up=1)
    place = _below(probe, "scalars") if probe.name.endswith(".csv") else None
    table = headless(probe, ("step", place[0])) if place else None
    return Claim(DelimitedReader, (table, _AXES), up=place[1]) if place and table else None


def _dvclive(probe: Probe) -> Claim | None:
    """`plots/metrics/<name>.tsv`, whose header has only the last part of the name."""
    place = _below(probe, "plots", "metrics") if probe.name.endswith(".tsv") else None
    table = probe.shared(find_table) if place else None
    if not place or not table or not table.has("step"):
        return None
    own = place[0].rpartition("/")[2].lower()
    at = next((at for at, name in enumerate(table.names) if name.lower() == own), len(table.names) - 1)
    names = (*table.names[:at], place[0], *table.names[at + 1 :])
    return Claim(DelimitedReader, (replace(table, names=names), _AXES), up=place[1])


def _d3rlpy(probe: Probe) -> Claim | None:
    """`<name>.csv`, with lines of `epoch,step,value` and no header."""
    if not probe.name.endswith(".csv"):
        return None
    if probe.name.endswith("_grad.csv") and (table := probe.shared(find_table)) and table.names == _GRADIENTS:
        return ignored()  # one for each of the network's parameters
    table = headless(probe, ("epoch_", "step", probe.name.removesuffix(".csv")))
    if not table or not _counts_epochs_and_steps(probe, table):
        return None
    return Claim(DelimitedReader, (table, _AXES))


def _counts_epochs_and_steps(probe: Probe, table: Table) -> bool:
    """An epoch has a fixed number of steps. In one of d3rlpy's own folders a single line shows enough."""
    lines = [line for line in probe.text.split("\n", 20)[:20] if line.strip(table.delimiter)]
    rows = [[number(cell, table.mark) for cell in split(line, table.delimiter)] for line in lines]
    counts = [(row[0], row[1]) for row in rows if len(row) == 3 and row[0] and row[1]]
    ratios = {step / epoch for epoch, step in counts}
    known = "d3rlpy_logs" in probe.folders or _STAMPED_FOLDER.fullmatch(probe.folder)
    rising = [epoch for epoch, _ in counts] == sorted({epoch for epoch, _ in counts})
    whole = all(epoch.is_integer() and step.is_integer() for epoch, step in counts)
    return rising and whole and len(ratios) == 1 and min(ratios) >= 10 and len(counts) >= (1 if known else 3)


def _per_metric(probe: Probe) -> Claim | None:
    return _torchrl(probe) or _dvclive(probe) or _d3rlpy(probe)


def _why_no_log(table: Table, rows: list[dict[str, str]], labels: Labels) -> str:
    """What marks a table with a rising step as a data set or a dump of states; nothing if it is a log."""
    names = [*table.names, *(row.get(labels.name, "") for row in rows if labels.name)]
    state = any(_STATE.fullmatch(squash(name)) for name in names)
    learning = [name.lower() for name in names if tells_of_learning(name)]
    if state and table.has("done", "dones", "terminal", "terminated"):
        return "its rows are transitions"
    if any("score" not in name for name in learning):
        return ""
    if state:  # a detector scores its boxes frame by frame
        return "its rows are states or positions, with no measure of learning"
    texts = (cell for name, cell in rows[0].items() if name != labels.name and cell not in SPLIT_WORDS)
    wordy = not learning and any(cell.strip().isalpha() and cell.lower() != "nan" for cell in texts)
    # A television series has episodes and scores too.
    return "it has columns of text, and no measure of learning" if wordy or table.has("title", "season") else ""


def _aligned(text: str) -> Claim | None:
    found = study_aligned(text)
    return console_claim(AlignedTable, *found, slack=BUFFERED) if found else None


def _claim(probe: Probe) -> Claim | None:
    if probe.name == "progress.csv" and not probe.head:  # several frameworks make it long before their first row
        return Claim(DelimitedReader, (Table(("step",)), AXES))
    return _per_metric(probe) or _delimited(probe) or _spaced(probe)


def _spaced(probe: Probe) -> Claim | None:
    """Such a table is console text, for which files with these names are not searched."""
    claim = _aligned(probe.text) if probe.name.lower().endswith((".csv", ".tsv")) else None
    return claim and replace(claim, role=named_role(probe, *_FIXED), rank=Rank.FULL, slack=0.0)


def _delimited(probe: Probe) -> Claim | None:
    table = probe.shared(find_table)
    if not table or not (cells := first_rows(probe, table)):
        return None
    if axes := chart_axes(table):
        return Claim(ChartExport, (table, axes), Role.SOLO)
    names = distinct(table.names)
    rows = [dict(zip(names, row, strict=False)) for row in cells if tuple(map(str.strip, row)) != table.names]
    axes, labels = study(rows, table.mark, table.dates) if rows else (None, Labels())
    if why := _why_no_log(table, rows, labels) if axes else why_no_step(rows):
        probe.declined = f"a table, but {why}"
        return None
    if table.names == _DOWNLOAD and (tag := probe.name.removesuffix(".csv").partition("-tag-")[2]):
        table = replace(table, names=(*_DOWNLOAD[:2], tag))
    stem = probe.name.lower().removesuffix(".csv")
    split = stem in _SPLITS and not any(name.startswith(f"{stem}/") for name in table.names)
    claim = Claim(DelimitedReader, (table, axes, f"{stem}/" if split else ""), named_role(probe, *_FIXED))
    if labels.columns:
        claim = replace(claim, reader=LongTable, args=(*claim.args, labels))
    scope = next((word for word in re.split(r"[\W_]", stem) if word in SPLIT_WORDS), "")
    return replace(claim, scope="" if split else scope, slack=_LIGHTNING_SLACK if stem == "metrics" else 0.0)


FORMAT = Format("csv", _claim, last_resort=_aligned, generic=True)
