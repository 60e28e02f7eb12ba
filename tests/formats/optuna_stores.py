"""Made-up studies, in the layouts of Optuna's journal and database."""

import json
import math
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime, timezone

START = 1_700_000_000
STATES = ["RUNNING", "COMPLETE", "PRUNED", "FAIL", "WAITING"]
CHOICES = ["relu", None, "tanh"]
TABLES = """
CREATE TABLE IF NOT EXISTS version_info (library_version);
CREATE TABLE IF NOT EXISTS studies (study_id INTEGER PRIMARY KEY, study_name);
CREATE TABLE IF NOT EXISTS study_directions (study_id, objective, direction);
CREATE TABLE IF NOT EXISTS study_system_attributes (study_id, "key", value_json);
CREATE TABLE IF NOT EXISTS trials
    (trial_id INTEGER PRIMARY KEY, study_id, number, state, datetime_start, datetime_complete);
CREATE TABLE IF NOT EXISTS trial_params (trial_id, param_name, param_value FLOAT, distribution_json);
CREATE TABLE IF NOT EXISTS trial_values (trial_id, objective, value, value_type);
CREATE TABLE IF NOT EXISTS trial_intermediate_values (trial_id, step, intermediate_value, intermediate_value_type);
"""


@dataclass
class Tried:
    started: float  # seconds after START
    ended: float | None
    state: str = "COMPLETE"
    parameters: dict = field(default_factory=dict)
    values: list = field(default_factory=list)
    reports: list = field(default_factory=list)  # from step 1


def date(seconds):
    return None if seconds is None else datetime.fromtimestamp(START + seconds, timezone.utc).isoformat()


def stored(value):
    if value in CHOICES:
        kind, number, attributes = "Categorical", CHOICES.index(value), {"choices": CHOICES}
    else:
        kind, number, attributes = "Int" if isinstance(value, int) else "Float", value, {"low": 0, "high": 9}
    return float(number), json.dumps({"name": f"{kind}Distribution", "attributes": attributes})


def operation(code, **fields):
    return json.dumps({"op_code": code, "worker_id": "w", **fields}, separators=(",", ":")) + "\n"


def journal(trials, name="ppo", directions=("MAXIMIZE",), metric_names=None, study=0, first=0):
    lines = [operation(0, study_name=name, directions=[1 if one == "MINIMIZE" else 2 for one in directions])]
    if metric_names:
        lines.append(operation(3, study_id=study, system_attr={"study:metric_names": metric_names}))
    for key, trial in enumerate(trials, first):
        waiting = {"state": 4} if trial.state == "WAITING" else {}
        lines.append(operation(4, study_id=study, datetime_start=date(trial.started), **waiting))
        for parameter, value in trial.parameters.items():
            number, kind = stored(value)
            lines.append(
                operation(5, trial_id=key, param_name=parameter, param_value_internal=number, distribution=kind)
            )
        lines += [operation(7, trial_id=key, step=n, intermediate_value=v) for n, v in enumerate(trial.reports, 1)]
        if trial.ended is not None:
            state, values = STATES.index(trial.state), trial.values or None
            lines.append(operation(6, trial_id=key, state=state, values=values, datetime_complete=date(trial.ended)))
    return "".join(lines)


def typed(value):
    if math.isfinite(value):
        return value, "FINITE"
    return None, {math.inf: "INF_POS", -math.inf: "INF_NEG"}.get(value, "NAN")


def database(path, trials, name="ppo", directions=("MAXIMIZE",), metric_names=None):
    """Adds a study to the file."""
    with closing(sqlite3.connect(path)) as db, db:

        def insert(table, *row):
            return db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row).lastrowid

        db.executescript(TABLES)
        insert("version_info", "5.0.0")
        study = insert("studies", None, name)
        for objective, direction in enumerate(directions):
            insert("study_directions", study, objective, direction)
        if metric_names:
            insert("study_system_attributes", study, "study:metric_names", json.dumps(metric_names))
        for number, trial in enumerate(trials):
            dates = [text and text[:19].replace("T", " ") for text in (date(trial.started), date(trial.ended))]
            key = insert("trials", None, study, number, trial.state, *dates)
            for parameter, value in trial.parameters.items():
                insert("trial_params", key, parameter, *stored(value))
            for objective, value in enumerate(trial.values):
                insert("trial_values", key, objective, *typed(value))
            for step, value in enumerate(trial.reports, 1):
                insert("trial_intermediate_values", key, step, *typed(value))
