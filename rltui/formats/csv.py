"""Metric CSV files: Lightning, DrQ, Keras, TorchRL and home-made ones."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from rltui.formats.base import Claim, Format, Probe, named_role
from rltui.formats.grammars.cells import AmbiguousError, read_date, read_number
from rltui.formats.grammars.delimited import DelimitedReader
from rltui.formats.grammars.documents import companion
from rltui.formats.grammars.homemade import AXES, LEARNING, SPLIT_WORDS, fitted
from rltui.formats.grammars.rows import Axes, squash
from rltui.formats.grammars.tables import Table, find_table, first_rows, headless
from rltui.formats.grammars.text import Decoder
from rltui.formats.grammars.values import budget_of, typed

_SPLITS = ("train", "eval", "test", "val", "valid", "validation")
_FIXED = ("metrics.csv", "progress.csv", "log.csv", *(f"{split}.csv" for split in _SPLITS))
_STATE = re.compile(r"(?:obs|observation|state|action|joint|qpos|qvel|pos|position|vel|velocity|torque|[xyz])[xyz\d]*")
_MANY_RUNS = ("seed", "run", "run_id", "task", "algo", "algorithm", "method", "agent")
_DOWNLOAD = ("Wall time", "Step", "Value")  # from TensorBoard's page, as `run-<run>-tag-<tag>.csv`
_LIGHTNING_SLACK = 120.0  # it writes every 100 steps


def _columns(table: Table, rows: list[list[str]]) -> dict[str, list[float]]:
    """The first numbers in the columns that may be the step or the clock."""
    wanted = set(map(squash, (*AXES.steps, *AXES.clocks)))
    columns: dict[str, list[float]] = {}
    for index, name in enumerate(table.names):
        if squash(name) in wanted:
            columns[name] = []
            for cell in (row[index] for row in rows if index < len(row)):
                try:
                    value = read_number(cell, table.mark, whole=True)
                    value = read_date(cell, table.dates) if value is None and len(columns[name]) < 10 else value
                except AmbiguousError:
                    break
                columns[name] += [] if value is None else [value]
    return columns


def _is_log(table: Table, rows: list[list[str]], steps: list[float]) -> bool:
    """Not a data set, a dump of states or transitions, or many runs' curves in long form."""
    state = sum(bool(_STATE.fullmatch(squash(name))) for name in table.names)
    if (state and table.has("done", "dones", "terminal", "terminated")) or (table.has("metric") and table.has("value")):
        return False
    labels = [i for i, name in enumerate(table.names) if squash(name) in map(squash, _MANY_RUNS)]
    varied = any(len({row[i] for row in rows if i < len(row) and row[i] != table.names[i]}) > 1 for i in labels)
    if varied and (len(set(steps)) < len(steps)):
        return False
    learning = {found.lower() for name in table.names for found in LEARNING.findall(name)}
    if learning - {"score"}:
        return True
    if table.has("title", "season"):  # a series has episodes and scores too
        return False
    if learning:
        return not state  # a detector scores its boxes frame by frame
    return not state and not any(cell.strip().isalpha() and cell.lower() != "nan" for cell in rows[0])


def _hyperparameters(data: bytes) -> dict[str, Any]:
    pairs = (line.partition(": ") for line in Decoder().decode(data).split("\n"))
    return {key: typed(text) for key, colon, text in pairs if colon}


def _scalar(probe: Probe) -> Claim | None:
    """TorchRL: `scalars/<name>.csv`, with lines of `step,value`."""
    if not probe.name.endswith(".csv") or "scalars" not in probe.folders[-4:]:
        return None
    depth = probe.folders[::-1].index("scalars")
    name = "/".join((*probe.folders[len(probe.folders) - depth :], probe.name.removesuffix(".csv")))
    if not (table := headless(probe, ("step", name if name != "step" else "step_"))):
        return None
    return Claim(DelimitedReader, (table, Axes({"step": "steps"}, hide_axes=True)), up=depth + 1)


def _claim(probe: Probe) -> Claim | None:
    if probe.folder == "texts" and probe.name.startswith("hparams"):
        return companion(_hyperparameters, up=1)
    if probe.name == "progress.csv" and not probe.head:  # several frameworks make it long before their first row
        return Claim(DelimitedReader, (Table(("step",)), AXES))
    if claim := _scalar(probe):
        return claim
    table = probe.shared(find_table)
    if not table or not (rows := first_rows(probe, table)):
        return None
    columns = _columns(table, rows)
    axes = fitted(columns)
    if not axes or not _is_log(table, rows, columns[next(iter(axes.steps))]):
        return None
    if table.names == _DOWNLOAD and (tag := probe.name.removesuffix(".csv").partition("-tag-")[2]):
        table = replace(table, names=(*_DOWNLOAD[:2], tag))
    stem = probe.name.lower().removesuffix(".csv")
    split = stem in _SPLITS and not any(name.startswith(f"{stem}/") for name in table.names)
    claim = Claim(DelimitedReader, (table, axes, f"{stem}/" if split else ""), named_role(probe, *_FIXED))
    scope = next((word for word in re.split(r"[\W_]", stem) if word in SPLIT_WORDS), "")
    return replace(claim, scope="" if split else scope, slack=_LIGHTNING_SLACK if stem == "metrics" else 0.0)


FORMAT = Format("csv", _claim, budget=lambda config: budget_of(config, "num_train_frames"), generic=True)
