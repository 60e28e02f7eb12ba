"""Cutting files that lie together into launches: by what their points show, and by the runs that one file names."""

from __future__ import annotations

import copy
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rltui.formats.base import Rank
from rltui.formats.grammars.rows import RECORDS
from rltui.model import DATED, Recording, Series
from rltui.runs.merge import Part
from rltui.scan.file_names import EVENT_FILE, process_of, rotation_order, unrotated

_MOST_FILES = 200  # beyond this many in one run, comparing each with each costs too much
_APART = 3600  # seconds; room for a console that is flushed late, or goes on with a closing evaluation
_OPENING = 20  # points in which the ranks of one training, which log the same averages, are told from two trainings
_ROUNDING = 0.01  # of a value; consoles print as few as three digits


class LaunchFiles(NamedTuple):
    """What one run is built from."""

    label: str  # its name within the folder; empty for the one that keeps the plan's own name
    parts: list[Part]  # whole files
    warnings: tuple[str, ...] = ()
    # Where the files hold several runs:
    inner: str | None = None  # which of `Recording.parts` it is
    name_suffix: str = ""
    key_suffix: str = ""

    def own_parts(self) -> list[Part]:
        """Its share of each file."""
        if self.inner is None:
            return self.parts
        return [self._share(part, self.inner) if part.recording.parts else part for part in self.parts]

    def revision(self) -> object:
        """Equal for as long as its share is unchanged. Only a file of independent runs tells which of them changed."""
        if self.inner is None or not self.parts[0].claim.holds_runs:
            return object()
        own = self.parts[0].recording.parts[self.inner]
        return own, own.revision

    def _share(self, part: Part, inner: str) -> Part:
        whole = part.recording
        own = copy.copy(whole.parts.get(inner) or Recording())
        if part.claim.holds_runs:  # the file's time is that of whichever of its runs wrote last
            return part._replace(recording=own, mtime=_last_sign(own) or part.mtime, grew_at=None)
        # One process wrote them all, so the text, its faults and an interrupt belong to each.
        own.log, own.warnings, own.warning_count = whole.log, whole.warnings, whole.warning_count
        if whole.end and (own.end is None or (not self.key_suffix and own.end.outcome != "finished")):
            own.end = whole.end
        return part._replace(recording=own)


def cut(parts: Sequence[Part]) -> list[LaunchFiles]:
    """The launches in one plan's files. Nearly always there is one."""
    return [launch for files in _by_points(parts) if _is_run(files.parts) for launch in _by_inner_run(files)]


def _is_run(parts: Sequence[Part]) -> bool:
    """Not before anything is written, nor once the user has thrown it away."""
    written = any(part.size or part.recording.parts for part in parts if part.is_log)
    told_of = any(part.recording.config or part.recording.end for part in parts)
    return (written or told_of) and not any(part.recording.deleted for part in parts)


def _by_inner_run(files: LaunchFiles) -> Iterator[LaunchFiles]:
    """One for each run that the logs name: a console's trials, a long table's runs, a database's, a notebook's."""
    inner = {key: own for part in files.parts if part.is_log for key, own in part.recording.parts.items()}
    # More runs come to a database in any order, so there even a single one has a key and a name of its own.
    independent = files.parts[0].claim.holds_runs
    if len(inner) < 2 and not independent:
        yield files._replace(inner=next(iter(inner), None))
        return
    seen: Counter[str] = Counter()
    for key, own in inner.items():
        if own.deleted:
            continue
        name = own.label if independent else key
        seen[name] += 1
        if seen[name] > 1:  # a tracker's names need not be unique
            name = f"{name} ({seen[name]})"
        yield files._replace(inner=key, name_suffix=name and f"/{name}", key_suffix=key and f"/{key}")


def _last_sign(recording: Recording) -> float | None:
    times = [float(column.series().time[-1]) for column in recording.columns.values() if column.unit != "samples"]
    return max((time for time in (*times, recording.started or 0.0) if time >= DATED), default=None)


def _by_points(parts: Sequence[Part]) -> list[LaunchFiles]:
    """The files of each training, with a rotated log's pieces in the order in which they were written."""
    if len(parts) == 1:
        return [LaunchFiles("", list(parts))]
    if strangers := _strangers(parts):
        rest = [part for part in parts if part.name not in {one.name for one in strangers}]
        return [*_by_points(rest), LaunchFiles(strangers[0].name, strangers)]
    kept, attempts = _by_rotation(parts)
    beside = [part for part in kept if not part.is_log]
    config = [part for part in beside if not part.recording.end and not part.recording.log]
    earlier = [LaunchFiles(found[-1].name, [*found, *config]) for found in attempts]
    lanes = _lanes([part for part in kept if part.is_log and EVENT_FILE.search(part.name) and _track(part)])
    if len(lanes) < 2:
        return [LaunchFiles("", kept), *earlier]
    return [*_side_by_side(lanes, kept, config), *earlier]


def _side_by_side(lanes: list[list[Part]], parts: list[Part], config: list[Part]) -> list[LaunchFiles]:
    """Each other log goes to the one training whose points it repeats, or else is a run of its own."""
    labels = [_label(lane[0]) for lane in lanes]
    labels = labels if len(set(labels)) == len(labels) else [lane[0].name for lane in lanes]
    files = {label: list(lane) for label, lane in zip(labels, lanes, strict=True)}
    placed = {part.name for part in (*config, *(part for lane in lanes for part in lane))}
    others = [part for part in parts if part.name not in placed and (part.recording.points or part.recording.end)]
    for part in (part for part in others if part.is_log):
        owners = [label for label, lane in zip(labels, lanes, strict=True) if _repeats(part, lane[0])]
        files.setdefault(owners[0] if len(owners) == 1 else part.name, []).append(part)
    warnings = tuple(
        f"{part.name}: not known to be this run's, since {len(lanes)} trainings wrote to this folder at once"
        for part in others
        if not part.is_log
    )
    return [LaunchFiles(label, [*own, *config], warnings) for label, own in files.items()]


def _repeats(part: Part, events: Part) -> bool:
    """Whether the metrics that both hold begin with the same values."""
    ours, theirs = part.recording.columns, events.recording.columns
    common = ours.keys() & theirs.keys()
    return bool(common) and not any(_differ(ours[name].series(), theirs[name].series(), _ROUNDING) for name in common)


def _strangers(parts: Sequence[Part]) -> list[Part]:
    """The console beside a tracker's folder, unless written while that run lived. Scripts share a work folder."""
    tracked = [part for part in parts if part.format.folder and part.is_log and "/" in part.name]
    others = [part for part in parts if part.is_log and "/" not in part.name]
    tracks = [track for part in tracked if (track := _track(part)) and track.time[0] >= DATED]
    if not tracks or not others or any(part.claim.rank is not Rank.CONSOLE for part in others):
        return []
    began, ended = min(float(track.time[0]) for track in tracks), max(part.mtime for part in tracked)
    return [] if began - _APART < max(part.mtime for part in others) < ended + _APART else others


def _track(part: Part) -> Series | None:
    return next((track.series() for track in part.recording.tracks.values()), None)


def _label(part: Part) -> str:
    found = EVENT_FILE.search(part.name)
    assert found
    return f"pid{found[3]}" if found[3] else f"{found[2]}-{found[1]}"


def _by_rotation(parts: Sequence[Part]) -> tuple[list[Part], list[list[Part]]]:
    """The run's files, and the numbered ones that are no earlier pieces of it, since the next file starts over."""
    families: defaultdict[str, list[Part]] = defaultdict(list)
    for part in parts:
        families[unrotated(part.name)].append(part)
    kept, others = [], []
    for family in families.values():
        family.sort(key=lambda part: rotation_order(part.name))
        attempts = [family[:1]]
        for older, newer in pairwise(family):
            if _starts_over(older, newer):
                attempts.append([])
            attempts[-1].append(newer)
        kept += attempts.pop()
        others += attempts
    return kept, others


def _starts_over(older: Part, newer: Part) -> bool:
    before, after = _track(older), _track(newer)
    if not before or not after or after.unit == RECORDS or older.claim.stream or not older.is_log:
        return False
    return bool(after.step[0] < (before.step[0] + before.step[-1]) / 2)


def _lanes(files: list[Part]) -> list[list[Part]]:
    """Event files by training. A process joins one with which it does not clash: that whose steps it carries on."""
    processes: defaultdict[object, list[Part]] = defaultdict(list)
    for part in files if len(files) <= _MOST_FILES else ():
        processes[process_of(part.name) or part.name].append(part)
    lanes: list[list[Part]] = []
    for own in processes.values():
        free = [lane for lane in lanes if not any(_clash(one, other) for one in own for other in lane)]
        if free:
            min(free, key=lambda lane: _distance(lane[-1], own[0])).extend(own)
        else:
            lanes.append(own)
    return lanes


def _distance(earlier: Part, later: Part) -> float:
    before, after = _track(earlier), _track(later)
    return abs(float(after.step[0] - before.step[-1])) if before and after else np.inf


def _clash(one: Part, other: Part) -> bool:
    """Whether both logged the same metrics, at the same time, over the same steps, and with other values."""
    first, second = _track(one), _track(other)
    if not first or not second or not first.time[0] >= DATED or one.claim.scope != other.claim.scope:
        return False
    if not (first.time[0] < second.time[-1] and second.time[0] < first.time[-1]):
        return False
    if not (first.step[0] <= second.step[-1] and second.step[0] <= first.step[-1]):
        return False
    ours, theirs = one.recording.columns, other.recording.columns
    common = ours.keys() & theirs.keys()
    if 2 * len(common) <= min(len(ours), len(theirs)):
        return False
    return any(_differ(ours[name].series(), theirs[name].series()) for name in common)


def _differ(one: Series, other: Series, tolerance: float = 0.0) -> bool:
    size = min(len(one), len(other), _OPENING)
    return not np.allclose(one.value[:size], other.value[:size], rtol=tolerance, atol=0, equal_nan=True)
