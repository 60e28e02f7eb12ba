"""What particular programs do within the generic formats: the names, layouts and abbreviations of their files."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from rltui.formats.base import Claim, Probe, Role
from rltui.formats.grammars.delimited import DelimitedReader
from rltui.formats.grammars.documents import companion, ending_marker, ignored
from rltui.formats.grammars.longform import RUNS_IN_FILE
from rltui.formats.grammars.numbers import number
from rltui.formats.grammars.rows import Axes
from rltui.formats.grammars.tables import Table, find_table, first_rows, headless, split
from rltui.formats.schema.steps import AXES, is_clock
from rltui.formats.schema.writer import Columns, add_columns
from rltui.formats.text.lines import Decoder
from rltui.formats.text.values import typed
from rltui.model import End, Floats
from rltui.model.text import regex

# Seconds for which a file's usual writer holds back its rows: Lightning writes every 100 steps, and Dreamer at its
# default `run.log_every`.
SLACK = {"metrics.csv": 120.0, "metrics.jsonl": 120.0, "scores.jsonl": 120.0}
ECHOES = ("scores.jsonl",)  # Dreamer repeats there a part of metrics.jsonl
CONFIG_HEADING = "Hyperparameters for behavior name"  # ML-Agents prints its config indented below this
CONFIG_SECTIONS = {"params": ("env", "agent")}  # Isaac Lab has a file for each, in this folder of the run

_PFRL_LAST_SAVE = regex(r"\d+_(finish|except)")
_BEHAVIOUR = regex(r"(\S+)\. $")
_LETTERS = {"F": "frame", "I": "step", "S": "step", "E": "episode", "R": "episode_reward", "L": "episode_length"}
_LETTERS |= {"T": "total_time"}
_DOWNLOAD = ("Wall time", "Step", "Value")
_BOUNDS = ("__MIN", "__MAX")
_AXES = Axes({"step": "steps"}, ("timestamp",), hidden=("epoch_",), hide_axes=True)  # of a file for each metric
_STAMPED_FOLDER = regex(r".+_\d{14}")
_GRADIENTS = ("epoch", "step", "min", "max", "mean", "std")
_DEPTH = 6  # folders that a metric's name may have


def spelt_out(names: tuple[str, ...], lead: str) -> tuple[str, ...]:
    """The words for the letters on a line of DrQ, TD-MPC or their kin. `S` is the step only where there is no `I`."""
    if "R" not in names or lead.strip(" |") not in ("train", "eval"):
        return names
    letters = _LETTERS | {"S": "S"} if "I" in names else _LETTERS
    return tuple(letters.get(name, name) for name in names)


def agent_of(names: Iterable[str], lead: str) -> str | None:
    """`Walker. Step: 500. Time Elapsed: 4 s. ...` is from ML-Agents, where the lines of several agents take turns."""
    found = _BEHAVIOUR.search(lead) if lead.endswith(". ") and any(map(is_clock, names)) else None
    return found[1] if found else None


def last_save(probe: Probe) -> Claim | None:
    """PFRL saves its agent to `<steps>_finish/` at the end, and to `<steps>_except/` at an exception or Ctrl-C."""
    if not (found := _PFRL_LAST_SAVE.fullmatch(probe.folder)):
        return None
    return ending_marker(End("finished" if found[1] == "finish" else "stopped", f"it saved to {probe.folder}/"), up=1)


def with_tag(table: Table, file_name: str) -> Table:
    """A download from TensorBoard's page names its metric only in the file's name, `run-<run>-tag-<tag>.csv`."""
    tag = file_name.removesuffix(".csv").partition("-tag-")[2]
    return replace(table, names=(*_DOWNLOAD[:2], tag)) if tag and table.names == _DOWNLOAD else table


def table_claim(probe: Probe) -> Claim | None:
    """The claim on a table that its names alone do not explain."""
    if probe.name == "progress.csv" and not probe.head:  # several frameworks make it long before their first row
        return Claim(DelimitedReader, (Table(("step",)), AXES))
    return _torchrl(probe) or _dvclive(probe) or _d3rlpy(probe) or _chart(probe)


def _chart(probe: Probe) -> Claim | None:
    table = probe.shared(find_table)
    if table and (axes := _chart_axes(table)) and first_rows(probe, table):
        return Claim(ChartExport, (table, axes), Role.SOLO)
    return None


def _chart_axes(table: Table) -> Axes | None:
    """The axis of a chart that was exported from W&B's page, which has `<run> - <metric>` with its two bounds."""
    axis, *lines = [name for name in table.names if name] or [""]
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
                self.writer.mark(out, self.layout, step[logged], time[logged])
                add_columns(out, step, time, own, self.layout.unit)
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
