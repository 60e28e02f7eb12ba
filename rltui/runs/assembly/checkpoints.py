"""Which runs may have written a checkpoint, and at which step. docs/reference/checkpoints.md has the rules."""

from __future__ import annotations

import math
import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rltui.frameworks.catalogue import saves_of
from rltui.frameworks.entry import Saves, names_of
from rltui.model import DATED, Checkpoint, Run, Series
from rltui.runs.assembly.owners import Owners
from rltui.runs.grouping import Place, Plan
from rltui.scan.tree import Tree

_RIVALS = 20  # runs around one folder; among more, times no longer tell whose a file is
_DEPTH = 4  # folders from the runs to their checkpoints, as in outputs/models/best/
_SLACK = 2.0  # seconds; some logs and file systems count whole ones
_COPYING = 60.0  # seconds by which the files of one copy may differ
_CLOSING = 600.0  # seconds from a log's last date to its last write; more shows a copy, or another time zone


class SavedIn(NamedTuple):
    """A folder of checkpoints, as one run sees it."""

    folder: str
    written: dict[str, float]
    named: bool  # its path is the usual one, or has the run's name
    shared: bool  # other runs lie as near to it


class Checkpoints:
    def __init__(self) -> None:
        self._near: dict[str, tuple[list[Place], bool]] = {}  # by folder: the runs around it, and whether it is `named`
        self._folders: dict[Place, list[str]] = {}

    def update(self, tree: Tree, plans: Iterator[Plan], regrouped: bool) -> set[Place]:
        """Returns the runs whose checkpoints may have changed."""
        saved = tree.checkpoint_folders
        changed, saved.changed = saved.changed, set()
        before = self._near
        if (regrouped and before) or (changed and saved.folders.keys() != before.keys()):
            owners = Owners({plan.place: plan.home for plan in plans}, {})
            self._near, self._folders = {folder: _near(tree, owners, folder) for folder in sorted(saved.folders)}, {}
            for folder, (places, _) in self._near.items():
                for place in places:
                    self._folders.setdefault(place, []).append(folder)
            changed |= {folder for folder in (*before, *self._near) if before.get(folder) != self._near.get(folder)}
        return {place for near in (before, self._near) for folder in changed & near.keys() for place in near[folder][0]}

    def around(self, tree: Tree, place: Place, launches: int) -> list[SavedIn]:
        found = []
        for folder in self._folders.get(place, ()):
            places, named = self._near[folder]
            found.append(SavedIn(folder, tree.checkpoint_folders.folders[folder], named, len(places) * launches > 1))
        return found


def _near(tree: Tree, owners: Owners, folder: str) -> tuple[list[Place], bool]:
    places, way, named = owners.around(tuple(filter(None, folder.removeprefix(tree.top).split("/"))))
    for _ in way:
        folder, name = posixpath.split(folder)
        if name in tree.checkpoint_folders.folders.get(folder, ()):  # these files are the parts of one checkpoint
            return [], False
    return (places, named) if len(places) <= _RIVALS and len(way) <= _DEPTH else ([], False)


class _Timetable:
    """When the run was at each step, on the clock of its files."""

    def __init__(self, series: Series, last_write: float) -> None:
        self.step, _, time = series.last_pass()
        self._reach = max(2 * float(np.diff(self.step).max(initial=0)), float(self.step[-1] - self.step[0]) / 10)
        self._known = bool(np.isfinite(time).all() and (np.diff(time) > -_SLACK).all())
        dated = self._known and time[0] >= DATED
        self._pause = float(np.diff(time).max(initial=0)) if self._known else 0.0
        late = last_write - float(time[-1])
        self.exact = bool(dated and -_COPYING < late < _CLOSING + self._pause)
        self._time = time + (min(late, 0) if dated else late - _COPYING)

    def allows(self, step: float | None, written: float, strictly: bool) -> bool:
        """Any copy is later than its original, so a file is too late only where other runs could have written it."""
        if step is not None and not self.step[0] - self._reach <= step <= self.step[-1] + self._reach:
            return False
        if not self._known:
            return True
        before = -1 if step is None else int(self.step.searchsorted(step)) - 1
        after = len(self.step) if step is None else int(self.step.searchsorted(step, "right"))
        earliest = self._time[before] if before >= 0 else self._time[0] - self._pause
        latest = self._time[after] if after < len(self.step) else self._time[-1] + self._pause
        return bool(earliest - _SLACK <= written <= (latest + _SLACK if strictly and self.exact else math.inf))

    def step_at(self, written: float) -> float | None:
        """The last that was logged before then."""
        if not (self.exact and self._time[0] <= written <= self._time[-1] + self._pause + _SLACK):
            return None
        return float(self.step[self._time.searchsorted(written, "right") - 1])


def with_checkpoints(run: Run, folders: list[SavedIn], shown: Callable[[str], str]) -> Run:
    """With all that nothing speaks against. Those that another training gets too are later taken from both."""
    if not (folders and run.primary and run.kind == "training" and run.origins):
        return run
    headline, rules = run.metrics[run.primary], saves_of(run)
    timetable = _Timetable(headline, max(origin.mtime for origin in run.origins))
    found = []
    for folder, times, named, shared in folders:
        # ppo_100_steps.zip beside dqn_100_steps.zip shows a second training, even if it left no log.
        prefixes = {match[1] for name in times if (match := re.match(r"(.+)_\d+_steps", name))}
        needs_time = not named or len(prefixes) > 1
        for name, written in times.items() if timetable.exact or not needs_time else ():
            path = posixpath.join(folder, name)
            if rule := next((rule for rule in rules if rule.match(path)), None):
                step = _step_by_name(run, headline, rule, path)
                if timetable.allows(step, written, shared or needs_time):
                    found.append(Checkpoint(shown(path), timetable.step_at(written) if step is None else step))
    return replace(run, checkpoints=Checkpoint.ordered(found))


def _step_by_name(run: Run, headline: Series, rule: Saves, path: str) -> float | None:
    match, names = rule.match(path), names_of(tuple(run.metrics))
    logged = (run.metrics[name] for wanted in rule.metrics for name in names.find(wanted))
    series = next((one for one in logged if one.unit == headline.unit), None)
    if match and match.lastindex:
        number = float(match[1])
        if headline.unit == rule.unit and not run.counts_calls:
            return number
        steps = series.step[series.value == number].tolist() if series else []
        return float(steps[-1]) if steps else None
    # A resumed training forgets its best score so far.
    if series is None or (np.diff(series.step) < 0).any() or (run.track and run.track.launches):
        return None
    return float(series.step[np.nan_to_num(series.value, nan=-math.inf).argmax()])
