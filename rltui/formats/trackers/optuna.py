"""Optuna's two storages on disk: an SQLite file, and a journal of operations. Each trial is a run."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rltui.formats.base import Claim, Format, Probe, Role
from rltui.formats.database import Query, Schema, require
from rltui.formats.grammars.dates import read_date
from rltui.formats.grammars.documents import load_json
from rltui.formats.text.lines import LineReader
from rltui.model import End, Outcome, Recording, Trial
from rltui.model.secrets import masked_text
from rltui.model.text import regex

_UNIT = "trial steps"  # what the script hands to `trial.report`, which is seldom the step of its logs
_INTERMEDIATE = "trial/intermediate"
_METRIC_NAMES = "study:metric_names"
_STATES = ("RUNNING", "COMPLETE", "PRUNED", "FAIL", "WAITING")  # a journal has their numbers
_ENDS: dict[str, tuple[Outcome, str]] = {
    "COMPLETE": ("finished", "is complete"),
    "PRUNED": ("stopped", "was pruned"),
    "FAIL": ("crashed", "failed"),
}
_NOT_FINITE = {"INF_POS": math.inf, "INF_NEG": -math.inf}
_BATCH = 1000  # trials that take about a tenth of a second
_UTC_SINCE = 5  # the version from which a database's dates are in UTC, and not in the writer's zone

_NEW_STUDY, _DELETE_STUDY, _STUDY_NOTE, _NEW_TRIAL, _PARAMETER, _STATE, _REPORT = 0, 1, 3, 4, 5, 6, 7
_MINIMIZE = 1
_JOURNAL_START = regex(r'(?:[^{\n]*\n){0,3}\{(?=.*"op_code": ?0\b)(?=.*"study_name":)')
_CREATES_NOTHING = regex(r'[^{}]*$|\{"op_code": ?[235-9],(?!.*"op_code")')


@dataclass
class _Study:
    name: str
    minimizes: list[bool]  # for each objective
    metric_names: list[str] = field(default_factory=list)
    trials: int = 0
    deleted: bool = False

    @property
    def objectives(self) -> dict[str, bool]:
        several = len(self.minimizes) > 1
        numbered = [f"objective_{n}" if several else "objective" for n in range(len(self.minimizes))]
        names = self.metric_names if len(set(self.metric_names)) == len(numbered) else numbered
        return {f"trial/{name}": lower for name, lower in zip(names, self.minimizes, strict=True)}


@dataclass
class _Entry:
    """A trial as either storage has it."""

    study: _Study
    number: int
    state: str
    started: float | None
    ended: float | None
    parameters: dict[str, Any] = field(default_factory=dict)
    values: list[float] = field(default_factory=list)
    reports: dict[int, float] = field(default_factory=dict)  # by step
    place: int = 0  # of its last report, among those of all trials
    silent_since: float | None = field(default=None, compare=False)  # while it runs: no report came after this
    warnings: list[str] = field(default_factory=list)

    def write(self, out: Recording) -> None:
        """Anew, since a report may replace an earlier one."""
        study = masked_text(self.study.name)
        part = out.parts[f"{study}/{self.number}"] = Recording(_UNIT)
        part.label, part.deleted = f"{study}/trial_{self.number}", self.study.deleted or self.state == "WAITING"
        part.started = self.ended or self.silent_since  # with neither, the file's time is its last sign of life
        part.configure(self.parameters)
        objectives, steps = self.study.objectives, sorted(self.reports)
        part.row(steps[-1] if steps else 0, self.ended or math.nan, dict(zip(objectives, self.values, strict=False)))
        step, time = np.array(steps, float), np.full(len(steps), math.nan)
        part.add(_INTERMEDIATE, step, time, np.array([self.reports[at] for at in steps], float))
        part.add_marks(step, time)
        if len(objectives) == 1:  # the pruner judges the reports by the objective's direction
            objectives[_INTERMEDIATE] = self.study.minimizes[0]
        part.trial = Trial(study, self.number, self.started, self.ended, self.state == "PRUNED", objectives)
        if self.state in _ENDS:
            outcome, words = _ENDS[self.state]
            part.end = End(outcome, f"Optuna's trial {self.number} {words}")
        for warning in self.warnings:
            part.warn(warning)


def _write(out: Recording, entries: dict[int, _Entry], changed: set[int]) -> None:
    """A trial whose process was killed stays RUNNING, and reports have no dates. Those that overtook it date it."""
    for key, entry in entries.items():
        if entry.state == "RUNNING" and (key in changed or not entry.silent_since):
            later = (other for at, other in entries.items() if at > key and other.place >= entry.place)
            entry.silent_since = min((other.ended for other in later if other.ended), default=None)
            if entry.silent_since:
                changed.add(key)
    for key in sorted(changed):
        entries[key].write(out)
    out.points = sum(part.points for part in out.parts.values())


def _parameter(value: float, distribution: str) -> Any:
    """As the script got it. Every parameter is stored as a float, and a choice as its index."""
    match load_json(distribution):
        case {"attributes": {"choices": list(choices)}} if 0 <= value < len(choices):
            return choices[int(value)]
        case {"name": str(name)} if name.startswith("Int") and math.isfinite(value):
            return int(value)
        case {"name": str(name)} if not name.startswith("Categorical"):
            return float(value)
    raise ValueError("a parameter does not fit its distribution")


def _date(text: str | None, zone: str = "") -> float | None:
    return read_date(f"{text}{zone}") if text else None


class Database:
    def __init__(self, out: Recording, value_type: str, report_type: str) -> None:
        """The types are the columns that mark an infinity, or NULL in the versions that lack them."""
        self.out = out
        self._values = f"SELECT value, {value_type} FROM trial_values WHERE trial_id = ? ORDER BY objective"
        self._reports = (
            f"SELECT rowid, step, intermediate_value, {report_type} FROM trial_intermediate_values WHERE trial_id = ?"
        )
        self._studies: dict[int, _Study] = {}
        self._entries: dict[int, _Entry] = {}
        self._rows: dict[int, tuple[Any, ...]] = {}

    def fetch(self, query: Query) -> bool:
        sql = "SELECT trial_id, study_id, number, state, datetime_start, datetime_complete FROM trials"
        rows = {key: tuple(row) for key, *row in query(f"{sql} WHERE number >= 0 ORDER BY trial_id")}
        studies = self._read_studies(query)
        if self._rows.keys() - rows.keys() or any(studies.get(key) != old for key, old in self._studies.items()):
            self.out.parts, self._entries, self._rows = {}, {}, {}
        self._studies = studies
        versions = query("SELECT CAST(library_version AS INTEGER) FROM version_info")
        zone = "+00:00" if versions and versions[0][0] >= _UTC_SINCE else ""
        known = {key: row for key, row in rows.items() if row[0] in studies}
        new = [key for key, row in known.items() if row != self._rows.get(key)]
        running = [key for key, row in known.items() if row[2] == "RUNNING"]  # an ended trial never changes
        found = {key: self._entry(query, key, rows[key], zone) for key in sorted({*new[:_BATCH], *running})}
        changed = {key for key, entry in found.items() if entry != self._entries.get(key)}
        self._entries |= {key: found[key] for key in sorted(changed)}
        self._rows |= {key: rows[key] for key in found}
        _write(self.out, self._entries, changed)
        return len(new) > _BATCH

    def _read_studies(self, query: Query) -> dict[int, _Study]:
        studies = {key: _Study(str(name), []) for key, name in query("SELECT study_id, study_name FROM studies")}
        for key, direction in query("SELECT study_id, direction FROM study_directions ORDER BY objective"):
            if key in studies:
                studies[key].minimizes.append(direction == "MINIMIZE")
        sql = 'SELECT study_id, value_json FROM study_system_attributes WHERE "key" = ?'
        for key, names in query(sql, _METRIC_NAMES):
            if key in studies:
                studies[key].metric_names = list(map(str, load_json(names)))
        return studies

    def _entry(self, query: Query, key: int, row: tuple[Any, ...], zone: str) -> _Entry:
        study, number, state, started, ended = row
        entry = _Entry(self._studies[study], int(number), state, _date(started, zone), _date(ended, zone))
        sql = "SELECT param_name, param_value, distribution_json FROM trial_params WHERE trial_id = ? ORDER BY rowid"
        for name, value, distribution in query(sql, key):
            try:
                entry.parameters[name] = _parameter(value, distribution)
            except (ValueError, TypeError):
                entry.warnings.append(f"the parameter {name} is damaged, and left out")
        entry.values = [_number(*value) for value in query(self._values, key)]
        for place, step, *value in query(self._reports, key):
            entry.reports[int(step)], entry.place = _number(*value), max(place, entry.place)
        return entry


def _number(value: float | None, kind: str | None = None) -> float:
    return _NOT_FINITE.get(kind or "", math.nan) if value is None else float(value)


class Journal(LineReader):
    """Studies and trials are known by the order of their creation, and Optuna passes over what comes too late."""

    def __init__(self, out: Recording) -> None:
        super().__init__(out)
        self._studies: dict[int, _Study] = {}
        self._entries: dict[int, _Entry] = {}
        self._changed: set[int] = set()
        self._lost = False

    def block(self, text: str) -> None:
        for number, line in enumerate(text.split("\n"), self.number + 1):
            try:
                if line.strip() and not self._lost:
                    self._apply(load_json(line), number)
            except (ValueError, TypeError, LookupError, AttributeError, OverflowError):
                self._damaged(number, goes_on=bool(_CREATES_NOTHING.match(line)))
        _write(self.out, self._entries, self._changed)
        self._changed.clear()

    def gap(self) -> None:
        if not self._lost:
            self._damaged(self.number, goes_on=False)
            self.block("")

    def _damaged(self, number: int, goes_on: bool) -> None:
        """After a lost creation, every later operation would be given to the wrong trial."""
        self._lost = not goes_on
        outcome = "line skipped" if goes_on else "the rest is not read, since its trials cannot be told apart"
        self.out.warn(message := f"line {number}: a damaged operation; {outcome}")
        for key, entry in self._entries.items():
            if entry.state == "RUNNING" or key == len(self._entries) - 1:
                entry.warnings.append(message)
                self._changed.add(key)

    def _apply(self, log: dict[str, Any], place: int) -> None:
        code, study = log["op_code"], self._studies.get(log.get("study_id", -1))
        if code == _NEW_STUDY:
            if all(other.deleted or other.name != log["study_name"] for other in self._studies.values()):
                minimizes = [direction == _MINIMIZE for direction in log["directions"]]
                self._studies[len(self._studies)] = _Study(str(log["study_name"]), minimizes)
        elif study and not study.deleted:
            if code == _NEW_TRIAL:
                self._create(study, log)
            elif code == _DELETE_STUDY or (code == _STUDY_NOTE and _METRIC_NAMES in log["system_attr"]):
                study.deleted = code == _DELETE_STUDY
                study.metric_names = [] if study.deleted else list(map(str, log["system_attr"][_METRIC_NAMES]))
                self._changed.update(key for key, entry in self._entries.items() if entry.study is study)
        elif code in (_PARAMETER, _STATE, _REPORT):
            entry = self._entries.get(log["trial_id"])
            if entry and entry.state not in _ENDS and not entry.study.deleted:
                self._update(entry, log, place)
                self._changed.add(log["trial_id"])

    def _create(self, study: _Study, log: dict[str, Any]) -> None:
        """It may come whole, as an enqueued or a copied one does."""
        dates = _date(log.get("datetime_start")), _date(log.get("datetime_complete"))
        entry = _Entry(study, study.trials, _STATES[log.get("state", 0)], *dates)
        given = log.get("params", {})
        entry.parameters = {name: _parameter(value, log["distributions"][name]) for name, value in given.items()}
        entry.values = [float(value) for value in log.get("values") or [log.get("value")] if value is not None]
        entry.reports = {_step(step): _number(value) for step, value in log.get("intermediate_values", {}).items()}
        study.trials += 1
        self._changed.add(len(self._entries))
        self._entries[len(self._entries)] = entry

    def _update(self, entry: _Entry, log: dict[str, Any], place: int) -> None:
        if log["op_code"] == _PARAMETER:
            entry.parameters[log["param_name"]] = _parameter(log["param_value_internal"], log["distribution"])
        elif log["op_code"] == _REPORT:
            entry.reports[_step(log["step"])], entry.place = _number(log["intermediate_value"]), place
        elif (state := _STATES[log["state"]]) != entry.state:
            entry.values = list(map(_number, log["values"] or entry.values))
            entry.started = _date(log.get("datetime_start")) or entry.started
            entry.state, entry.ended = state, _date(log.get("datetime_complete"))


def _step(step: str | int) -> int:
    return int(float(step))


def _database(schema: Schema) -> Claim | None:
    if not ("study_name" in schema.get("studies", ()) and "trial_params" in schema):
        return None
    tables = {
        "trials": "trial_id study_id number state datetime_start datetime_complete",
        "trial_params": "trial_id param_name param_value distribution_json",
        "trial_values": "trial_id objective value",
        "trial_intermediate_values": "trial_id step intermediate_value",
        "study_directions": "study_id objective direction",
    }
    require(schema, "Optuna", tables)
    marks = (("trial_values", "value_type"), ("trial_intermediate_values", "intermediate_value_type"))
    types = tuple(column if column in schema[table] else "NULL" for table, column in marks)
    return Claim(Database, types, Role.SOLO, holds_runs=True)


def _claim(probe: Probe) -> Claim | None:
    return Claim(Journal, role=Role.SOLO, holds_runs=True) if _JOURNAL_START.match(probe.text) else None


FORMAT = Format(
    "optuna",
    _claim,
    headline=lambda metrics: next(iter(metrics), None),  # the first objective, or until there is one the reports
    database=_database,
    database_signs=(b"study_name",),
)
