"""Trackio's SQLite files, one for each project, and the inbox that it writes instead on a shared file system."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import Any

from rltui.formats.base import Claim, Format, Join, Probe, Role
from rltui.formats.database import Query, Rows, Schema, Tail, require
from rltui.formats.grammars.dates import read_date
from rltui.formats.grammars.documents import load_json, member
from rltui.formats.grammars.numbers import is_number
from rltui.formats.saved_code import commit_in
from rltui.formats.text.lines import LineReader
from rltui.formats.trackers.curves import add_points
from rltui.model import Recording, limits
from rltui.model.saved import SavedCode, SavedText
from rltui.model.text import regex

_QUOTED = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}
_BATCH = 10_000  # rows, each of which is a JSON object
_INBOX_VERSION = 1
_FRAGMENT_NAME = regex(r"\d{8}\.jsonl")
_FRAGMENT_START = regex(r'\{"v": ?\d+, ?"kind": ?"(?:metric|system_metric|alert)", ?"project":')
_RUN_ID = regex(r'"run_id": ?"([^"]*)"')


class Database:
    def __init__(self, out: Recording, run: str, has_configs: bool) -> None:
        """`run` is the column that tells runs apart: older versions have only their names."""
        self.out, self._run, self._has_configs = out, run, has_configs
        self._metrics = Tail("metrics", f"{run}, run_name, timestamp, step, metrics", _BATCH)
        self._first_rows: dict[str, int] = {}
        self._last_config = 0

    def fetch(self, query: Query) -> bool:
        if self._has_configs:  # a config that is written again gets a new row
            sql = f"SELECT rowid, {self._run}, run_name, config, created_at FROM configs WHERE rowid > ? ORDER BY rowid"
            for place, *row in query(sql, self._last_config):
                self._last_config = place
                self._configure(*row)
        self._add(self._metrics.next(query))
        if not self._metrics.more and self._first_rows:  # deleting or renaming a run changes rows that were read
            places = ", ".join(map(str, self._first_rows.values()))
            names: dict[int, Any] = dict(query(f"SELECT rowid, run_name FROM metrics WHERE rowid IN ({places})"))
            for run, place in self._first_rows.items():
                if names.get(place) != (None if self.out.part(run).deleted else self.out.part(run).title):
                    self._part(run, names.get(place))
        return self._metrics.more

    def _part(self, run: Any, name: Any) -> Recording:
        part = self.out.part(str(run))
        part.revision, part.deleted = part.revision + 1, name is None
        part.title = part.label = str(name)
        return part

    def _configure(self, run: Any, name: Any, text: Any, created: Any) -> None:
        part = self._part(run, name)
        part.config, part.started = {}, read_date(str(created))
        _configure(part, _object(text, part))

    def _add(self, rows: Rows) -> None:
        points: defaultdict[tuple[Any, Any], defaultdict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
        for place, run, name, date, step, text in rows:
            self._first_rows.setdefault(str(run), place)
            time, own = read_date(str(date)) or math.nan, points[run, name]
            for key, value in _numbers(_object(text, self.out.part(str(run)))).items():
                own[key].append((step if isinstance(step, int | float) else math.nan, time, value))
        for (run, name), own in points.items():
            add_points(self._part(run, name), own, numbers_calls=True)


class Fragment(LineReader):
    """The rows of one flush, in `inbox/<writer>/NNNNNNNN.jsonl`. Each launch of a run has a writer of its own."""

    def __init__(self, out: Recording) -> None:
        super().__init__(out)
        self._reached: float | None = None
        out.counts_calls = True  # until its steps leap

    def block(self, text: str) -> None:
        for line in filter(str.strip, text.split("\n")):
            if row := _object(line, self.out):
                self._row(row)

    def _row(self, row: dict[str, Any]) -> None:
        out = self.out
        if row.get("v") != _INBOX_VERSION:
            out.warn(f"it is not in version {_INBOX_VERSION} of Trackio's format, which rltui knows")
        out.title = str(row.get("run") or "")[: limits.NAME] or out.title
        if isinstance(config := row.get("config"), dict):
            _configure(out, config)
        if row.get("kind") != "metric":
            return
        step, metrics = row.get("step"), row.get("metrics")
        if not is_number(step) or not isinstance(metrics, dict):
            out.warn("a row lacks its step or its metrics; row skipped")
            return
        time = read_date(str(row.get("timestamp"))) or math.nan
        out.row(step, time, _numbers(metrics))
        if self._reached is not None and step != self._reached + 1:
            out.counts_calls = False
        if step > (self._reached or 0):
            out.mark(step, time)
        self._reached = max(step, self._reached or 0)


def _configure(out: Recording, config: dict[str, Any]) -> None:
    """Trackio's own keys, such as `_Created`, are no settings. Of the code it keeps only hashes."""
    out.configure({key: value for key, value in config.items() if not key.startswith("_")})
    code, packages = member(config, "_Code", dict), member(config.get("_Environment"), "packages", dict)
    hashes = {str(code.get("path") or ""): code.get("sha256"), **member(code, "files", dict)}
    out.code = SavedCode(
        commit_in(code.get("git_commit")),
        code.get("git_dirty") is True or None,  # it looks at the script alone
        tuple(SavedText(name, str(sha).removeprefix("sha256:")) for name, sha in hashes.items() if name and sha),
        "\n".join(f"{name}=={version}" for name, version in packages.items()),
    )


def _object(text: Any, out: Recording) -> dict[str, Any]:
    try:
        if isinstance(text, str | bytes) and isinstance(found := load_json(text), dict):
            return found
    except ValueError:
        pass
    out.warn("a row is not a JSON object; row skipped")
    return {}


def _numbers(record: dict[str, Any], prefix: str = "") -> dict[str, float]:
    found: dict[str, float] = {}
    for key, value in record.items():
        if is_number(value):
            found[prefix + key] = value
        elif type(value) is str and value in _QUOTED:
            found[prefix + key] = _QUOTED[value]
        elif type(value) is dict and "_type" not in value and prefix.count("/") < limits.NESTING:  # not a picture's
            found |= _numbers(value, f"{prefix}{key}/")
    return found


def _database(schema: Schema) -> Claim | None:
    if not ("run_name" in schema.get("metrics", ()) and ("configs" in schema or "metrics" in schema["metrics"])):
        return None
    require(schema, "Trackio", {"metrics": "run_name timestamp step metrics"})
    run = "run_id" if "run_id" in schema["metrics"] else "run_name"
    has_configs = schema.get("configs", frozenset()) >= {run, "run_name", "config", "created_at"}
    return Claim(Database, (run, has_configs), Role.SOLO, holds_runs=True)


def _claim(probe: Probe) -> Claim | None:
    if not (_FRAGMENT_NAME.fullmatch(probe.name) and _FRAGMENT_START.match(probe.text)):
        return None
    # Writers have random names, so only the steps tell the order of a run's launches.
    run = _RUN_ID.search(probe.text)
    return Claim(Fragment, join=Join.BY_STEP, stream=probe.folder, identity=run[1] if run else "")


FORMAT = Format("trackio", _claim, database=_database, generic=True, database_signs=(b"run_name",))
