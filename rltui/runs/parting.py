"""Files that lie together like one run's, but whose points show several trainings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rltui.formats.base import Rank, Role
from rltui.formats.grammars.rows import RECORDS
from rltui.model import DATED, Series
from rltui.runs.merge import Part
from rltui.scan.file_names import EVENT_FILE, process_of, rotation_order, unrotated

_MOST_FILES = 200  # beyond this many in one run, comparing each with each costs too much
_APART = 3600  # seconds; room for a console that is flushed late, or goes on with a closing evaluation
_OPENING = 20  # points in which the ranks of one training, which log the same averages, are told from two trainings
_ROUNDING = 0.01  # of a value; consoles print as few as three digits


class TrainingFiles(NamedTuple):
    """The files of one training."""

    label: str  # its name within the folder; empty for the one that keeps the run's own name
    parts: list[Part]
    warnings: tuple[str, ...] = ()


def shares(parts: Sequence[Part]) -> list[TrainingFiles]:
    """Nearly always one, with a rotated log's pieces in the order in which they were written."""
    if len(parts) == 1:
        return [TrainingFiles("", list(parts))]
    if strangers := _strangers(parts):
        rest = [part for part in parts if part.name not in {one.name for one in strangers}]
        return [*shares(rest), TrainingFiles(strangers[0].name, strangers)]
    kept, attempts = _by_rotation(parts)
    beside = [part for part in kept if not _is_log(part)]
    config = [part for part in beside if not part.recording.end and not part.recording.log]
    earlier = [TrainingFiles(found[-1].name, [*found, *config]) for found in attempts]
    lanes = _lanes([part for part in kept if _is_log(part) and EVENT_FILE.search(part.name) and _track(part)])
    if len(lanes) < 2:
        return [TrainingFiles("", kept), *earlier]
    return [*_side_by_side(lanes, kept, config), *earlier]


def _side_by_side(lanes: list[list[Part]], parts: list[Part], config: list[Part]) -> list[TrainingFiles]:
    """Each other log goes to the one training whose points it repeats, or else is a run of its own."""
    labels = [_label(lane[0]) for lane in lanes]
    labels = labels if len(set(labels)) == len(labels) else [lane[0].name for lane in lanes]
    files = {label: list(lane) for label, lane in zip(labels, lanes, strict=True)}
    placed = {part.name for part in (*config, *(part for lane in lanes for part in lane))}
    others = [part for part in parts if part.name not in placed and (part.recording.points or part.recording.end)]
    for part in filter(_is_log, others):
        owners = [label for label, lane in zip(labels, lanes, strict=True) if _repeats(part, lane[0])]
        files.setdefault(owners[0] if len(owners) == 1 else part.name, []).append(part)
    warnings = tuple(
        f"{part.name}: not known to be this run's, since {len(lanes)} trainings wrote to this folder at once"
        for part in others
        if not _is_log(part)
    )
    return [TrainingFiles(label, [*own, *config], warnings) for label, own in files.items()]


def _repeats(part: Part, events: Part) -> bool:
    """Whether the metrics that both hold begin with the same values."""
    ours, theirs = part.recording.columns, events.recording.columns
    common = ours.keys() & theirs.keys()
    return bool(common) and not any(_differ(ours[name].series(), theirs[name].series(), _ROUNDING) for name in common)


def _strangers(parts: Sequence[Part]) -> list[Part]:
    """The console beside a `wandb` folder, unless it was written while that run lived. Scripts share a work folder."""
    tracked = [part for part in parts if part.format.name == "wandb" and _is_log(part) and "/" in part.name]
    others = [part for part in parts if _is_log(part) and "/" not in part.name]
    tracks = [track for part in tracked if (track := _track(part)) and track.time[0] >= DATED]
    if not tracks or not others or any(part.claim.rank is not Rank.CONSOLE for part in others):
        return []
    began, ended = min(float(track.time[0]) for track in tracks), max(part.mtime for part in tracked)
    return [] if began - _APART < max(part.mtime for part in others) < ended + _APART else others


def _is_log(part: Part) -> bool:
    return part.claim.role in (Role.MEMBER, Role.SOLO)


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
    if not before or not after or after.unit == RECORDS or older.claim.stream or not _is_log(older):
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
