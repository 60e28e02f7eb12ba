"""The view that comes back on the next start in the same folder, with which news has been read."""

from __future__ import annotations

import contextlib
import hashlib
import json
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import platformdirs

from rltui.alerts.background import news_of
from rltui.alerts.events import Event
from rltui.model import Run
from rltui.writing import put

VERSION = 1


@dataclass
class ViewState:
    filter: str = ""
    sort: str = "name"
    descending: bool = False
    selection: list[str] = field(default_factory=list)  # run keys
    colours: dict[str, int] = field(default_factory=dict)  # by run key
    totals: dict[str, float] = field(default_factory=dict)  # kept only for `records`, which takes them over
    pins: list[str] = field(default_factory=list)
    log_scale: list[str] = field(default_factory=list)  # metrics
    smoothing: float = 0.0
    ignore_outliers: bool = False
    density: int = 1
    group_keys: list[str] = field(default_factory=list)
    iqm: bool = False
    auto_smoothing: bool = True
    sparklines: bool = False
    figures_open: bool = False
    colour_by: str = ""
    filters: list[str] = field(default_factory=list)  # those typed before, newest last
    columns: list[str] = field(default_factory=list)  # added to the table, by column name
    hidden_columns: list[str] = field(default_factory=list)
    own_scales: bool = False  # whether each of the table's sparklines fills its own height
    folds: dict[str, bool] = field(default_factory=dict)  # whether they are open, for those that the user has changed
    common_step: bool = False  # whether groups are scored at the last step that all have reached
    baseline: str = ""  # the key of the run that the others are held against
    baseline_name: str = ""  # what to call that run once it has gone
    first_opened: float = 0.0  # news from before then counts as read
    news_read: dict[str, float] = field(default_factory=dict)  # by run key, when its last read event was noticed


_CHECKS: dict[str, Callable[[Any], bool]] = {
    "colours": lambda colours: all(type(one) is int and one >= 0 for one in colours.values()),
    "totals": lambda totals: all(type(one) is float and 0 < one < math.inf for one in totals.values()),
    "news_read": lambda times: all(type(one) is float for one in times.values()),
    "folds": lambda folds: all(type(one) is bool for one in folds.values()),
    "smoothing": lambda weight: 0 <= weight < 1,
}


def toggle(names: list[str], name: str) -> None:
    if name in names:
        names.remove(name)
    else:
        names.append(name)


class StateFile:
    """One file in the user's state folder for each set of paths, never beside the runs."""

    def __init__(self, paths: Sequence[str]) -> None:
        places = sorted({path if "://" in path else os.path.realpath(path) for path in paths})
        name = hashlib.sha256(json.dumps(places).encode()).hexdigest()[:20]
        self.path: Path = platformdirs.user_state_path("rltui") / "views" / f"{name}.json"
        self._saved = _text(ViewState())

    def load(self) -> ViewState:
        state = ViewState()
        try:
            stored = json.loads(self.path.read_bytes())
        except (OSError, ValueError, RecursionError):
            return state
        if isinstance(stored, dict) and stored.get("version") == VERSION:
            for name, default in vars(ViewState()).items():
                if type(value := stored.get(name)) is type(default) and _sound(name, value):
                    setattr(state, name, value)
        self._saved = _text(state)
        return state

    def save(self, state: ViewState) -> None:
        """Write the view if it changed. A full disk or a read-only home only costs the memory of it."""
        if (text := _text(state)) != self._saved:
            self._saved = text
            with contextlib.suppress(OSError):
                self.path.parent.mkdir(parents=True, exist_ok=True)
                put(self.path, text)


def _sound(name: str, value: Any) -> bool:
    if isinstance(value, list):
        return all(isinstance(one, str) for one in value)
    return name not in _CHECKS or _CHECKS[name](value)


def _text(state: ViewState) -> str:
    return json.dumps({"version": VERSION, **vars(state)})


def is_unread(state: ViewState, key: str, event: Event) -> bool:
    return event.noticed > state.news_read.get(key, state.first_opened)


def has_unread(state: ViewState, run: Run) -> bool:
    return any(is_unread(state, run.key, event) for event in news_of(run))


def mark_read(state: ViewState, run: Run) -> None:
    if has_unread(state, run):
        state.news_read[run.key] = float(max(event.noticed for event in news_of(run)))
