"""MLflow's local stores: the folder `mlruns/`, and `mlflow.db`."""

from __future__ import annotations

import re
import sys
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from rltui.formats.base import Claim, Format, Probe, Role
from rltui.formats.database import Query, Rows, Schema, Tail, require
from rltui.formats.grammars.documents import DocumentReader, load_yaml
from rltui.formats.grammars.numbers import all_numbers
from rltui.formats.saved_code import commit_in
from rltui.formats.text.lines import LineReader
from rltui.formats.text.values import typed
from rltui.formats.trackers.curves import add_curves
from rltui.model import End, Recording
from rltui.model.recording import by_name
from rltui.model.saved import SavedCode
from rltui.model.text import regex

RUN_FOLDER = regex(r"[0-9a-f]{32}")
_SECTIONS = ("metrics", "params", "tags")
_STATES = ("RUNNING", "SCHEDULED", "FINISHED", "FAILED", "KILLED")  # meta.yaml numbers them from 1
_ENDS = {
    # Its exit hook also writes FINISHED after an uncaught exception.
    "FINISHED": End("closed", "MLflow marked it FINISHED", by_tracker=True),
    "FAILED": End("crashed", "MLflow marked it FAILED"),
    "KILLED": End("stopped", "MLflow marked it KILLED"),
}
_COLUMNS = {
    "experiments": "experiment_id name lifecycle_stage",
    "runs": "run_uuid name experiment_id status start_time lifecycle_stage",
    "metrics": "run_uuid key value step timestamp",
    "params": "run_uuid key value",
    "tags": "run_uuid key value",
}
_RUNS = (
    "SELECT run_uuid, runs.name, experiments.name, status, start_time,"
    " 'deleted' IN (runs.lifecycle_stage, experiments.lifecycle_stage), experiment_id"
    " FROM runs LEFT JOIN experiments USING (experiment_id) ORDER BY runs.rowid"
)
_COMMIT, _DIRTY = "mlflow.source.git.commit", "mlflow.source.git.dirty"
_MODELS = ("artifacts/*", "outputs/*/../../../models/*/artifacts")  # from a run's folder, before version 3 and since
_TAGS = (
    "SELECT run_uuid, key, value FROM tags"
    f" WHERE key NOT LIKE 'mlflow.%' OR key IN ('mlflow.runName', '{_COMMIT}', '{_DIRTY}')"
)


def _tags(tags: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(f"{key}={text}" if text else key for key, text in tags.items() if not key.startswith("mlflow."))


def _code(tags: Mapping[str, str], run_folder: str) -> SavedCode | None:
    """A logged model brings its requirements."""
    commit, edited = commit_in(tags.get(_COMMIT)), {"true": True, "false": False}.get(tags.get(_DIRTY, ""))
    if commit is None and edited is None:
        return None
    return SavedCode(commit, edited, requirements_at=tuple(f"{run_folder}/{at}/requirements.txt" for at in _MODELS))


class MetricFile(LineReader):
    """A line is time, value and step; a data set's name and digest may follow."""

    def __init__(self, out: Recording, name: str) -> None:
        super().__init__(out)
        self._name = name

    def block(self, text: str) -> None:
        lines = [line.split()[:3] for line in text.split("\n")[:-1]]
        numbers = all_numbers([cell for line in lines for cell in line]) if set(map(len, lines)) == {3} else None
        if numbers is None or not np.isfinite(numbers[2::3]).all():
            rows = (self._row(line, place) for place, line in enumerate(lines, self.number + 1) if line)
            numbers = np.array([number for row in rows for number in row])
        time, value, step = numbers.reshape(-1, 3).T.copy()
        add_curves(self.out, {self._name: (step, time / 1000, value)})

    def _row(self, cells: list[str], place: int) -> list[float]:
        numbers = all_numbers([*cells, "0"][:3]) if len(cells) > 1 else None  # the first versions had no step
        if numbers is None or not np.isfinite(numbers[2]):
            self.out.warn(f"line {place}: not a time, a value and a step; line skipped")
            return []
        return list(numbers)


def _read_meta(data: bytes, out: Recording) -> None:
    if not isinstance(meta := load_yaml(data), dict) or "status" not in meta:
        raise ValueError("it has no status")
    out.title = str(meta.get("run_name") or "") or None
    out.end = _ENDS.get(dict(enumerate(_STATES, 1)).get(meta["status"], "") if isinstance(meta["status"], int) else "")
    out.deleted = meta.get("lifecycle_stage") == "deleted"


def _read_parameter(data: bytes, out: Recording, name: str) -> None:
    out.configure({name: typed(data.decode(errors="replace"))})


def _read_tag(data: bytes, out: Recording, name: str) -> None:
    text = data.decode(errors="replace").strip()
    out.tags, out.code = _tags({name: text}), _code({name: text}, "..")
    out.title = text if name == "mlflow.runName" else None


def _claim(probe: Probe) -> Claim | None:
    """By its place alone: a metric's or a parameter's name can be anything, and has a folder for each slash."""
    folders = probe.folders
    if probe.name == "meta.yaml" and RUN_FOLDER.fullmatch(probe.folder):
        return Claim(DocumentReader, (_read_meta,), whole=True) if "run_" in probe.text else None
    for at in range(len(folders) - 1, 0, -1):
        if folders[at] in _SECTIONS and RUN_FOLDER.fullmatch(folders[at - 1]):
            name, up = "/".join((*folders[at + 1 :], probe.name)), len(folders) - at
            if folders[at] == "metrics":
                return Claim(MetricFile, (name,), up=up) if re.match(r"\s*(?:\d+(?: |$)|$)", probe.text) else None
            read = _read_parameter if folders[at] == "params" else _read_tag
            return Claim(DocumentReader, (read, name), Role.COMPANION, up, whole=True)
    return None


class Database:
    def __init__(self, out: Recording, has_nan: bool) -> None:
        self.out = out
        value = "CASE WHEN is_nan THEN NULL ELSE value END" if has_nan else "value"  # numpy reads None as NaN
        self._metrics = Tail("metrics", f"run_uuid || ' ' || key, step, timestamp, {value}")
        self._parameters = Tail("params", "run_uuid, key, value")
        self._runs: dict[str, tuple[Any, ...]] = {}

    def fetch(self, query: Query) -> bool:
        # The runs are asked for first, so that one which is seen to have ended has all its points.
        runs, tags = query(_RUNS), query(_TAGS)
        self._configure(self._parameters.next(query))
        self._add(self._metrics.next(query))
        self._describe(runs, tags)
        return self._metrics.more or self._parameters.more

    def _run(self, run: str) -> Recording:
        part = self.out.part(run)
        part.revision, part.deleted = part.revision + 1, part.deleted or run not in self._runs
        return part

    def _describe(self, runs: Rows, tag_rows: Rows) -> None:
        tags: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for run, key, text in tag_rows:
            tags[run][str(key)] = str(text or "")
        before, self._runs = self._runs, {row[0]: (*row[1:], tags[row[0]]) for row in runs}
        for run in before.keys() - self._runs.keys():
            self._run(run)
        for run, facts in self._runs.items():
            if facts != before.get(run):
                name, experiment, status, start, deleted, number, own = facts
                part = self._run(run)
                part.title = str(name or own.get("mlflow.runName") or "") or None
                part.label = f"{experiment}/{part.title or run[:8]}"
                part.tags, part.end, part.deleted = _tags(own), _ENDS.get(status), bool(deleted)
                part.code = _code(own, f"mlruns/{number}/{run}")
                part.started = start / 1000 if isinstance(start, int) else None

    def _configure(self, rows: Rows) -> None:
        settings: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        for _, run, key, text in rows:
            settings[run][key] = typed(str(text))
        for run, found in settings.items():
            self._run(run).configure(found)

    def _add(self, rows: Rows) -> None:
        step, time, value = (np.array([row[column] for row in rows], float) for column in (2, 3, 4))
        value = np.where(np.abs(value) == sys.float_info.max, np.copysign(np.inf, value), value)
        curves: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        for joined, curve in by_name([row[1] for row in rows], np.nan_to_num(step), time / 1000, value):
            run, _, name = str(joined).partition(" ")
            curves[run][name] = tuple(curve)
        for run, found in curves.items():
            add_curves(self._run(run), found, by_time=True)


def _database(schema: Schema) -> Claim | None:
    if not schema.keys() >= {"experiments", "runs", "params", "alembic_version"} and not (
        schema.keys() >= _COLUMNS.keys() and "run_uuid" in schema["runs"]
    ):
        return None
    require(schema, "MLflow", _COLUMNS)
    return Claim(Database, ("is_nan" in schema["metrics"],), Role.SOLO, holds_runs=True)


def _holds_no_log(parts: tuple[str, ...], siblings: Collection[str]) -> str | None:
    stored = parts[-1] in ("artifacts", "inputs", "outputs") and RUN_FOLDER.fullmatch(parts[-2])
    return "MLflow's artifacts" if stored else None


FORMAT = Format(
    "mlflow",
    _claim,
    marker=_claim,
    database=_database,
    generic=True,
    passes_over=_holds_no_log,
    own_paths=r"/[0-9a-f]{32}/(?:metrics|params|tags)/.*[^/]$",  # named after a metric, such as `data.model`
    database_signs=(b"/mlflow.db", b"run_uuid"),
)
