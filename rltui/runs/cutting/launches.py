"""Cutting files that lie together into launches. Each of three cuts works on the results of the one before:

1. `_by_points`: whole files that are another training's, such as event files that two wrote at once.
2. `_by_inner_run`: the runs that one file names, as a database does.
3. `_by_restart`: launches that followed each other. `restarts` finds where one begins, `dealing` gives it its files.
"""

from __future__ import annotations

import copy
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rltui.formats.base import Rank
from rltui.model import DATED, Recording, Turn
from rltui.runs.cutting.dealing import dealt, differ, repeats
from rltui.runs.cutting.restarts import Stretch, Stretches, begins_anew, may_fall
from rltui.runs.grouping import Part
from rltui.scan.file_names import EVENT_FILE, process_of, rotation_order, unrotated

_MOST_FILES = 200  # beyond this many in one run, comparing each with each costs too much
_APART = 3600  # seconds; room for a console that is flushed late, or goes on with a closing evaluation


class Share(NamedTuple):
    """What a launch has of one file."""

    own: Part | Stretch
    mark: str = ""  # tells it from the file's other launches; the first has none, and keeps the record of the whole

    def revision(self, whole: Part) -> object:
        if isinstance(self.own, Stretch) and not self.own.is_open:
            return self.own.first, self.own.stop, self.own.file.edges[self.own.stop]
        return self.mark, whole.size, whole.mtime, whole.recording.points, whole.recording.revision


class LaunchFiles(NamedTuple):
    """What one run is built from."""

    label: str  # its name within the folder; empty for the one that keeps the plan's own name
    parts: list[Part]  # whole files
    warnings: tuple[str, ...] = ()
    # Where the files hold several runs:
    inner: str | None = None  # which of `Recording.parts` it is
    name_suffix: str = ""
    key_suffix: str = ""
    # Where launches followed each other in them:
    shares: tuple[Share, ...] = ()  # one for each of `parts`
    turn: Turn | None = None  # its source is only the end of a key

    def own_parts(self) -> list[Part]:
        """Its share of each file."""
        if self.shares:
            return [share.own.as_part() if isinstance(share.own, Stretch) else share.own for share in self.shares]
        if self.inner is None:
            return self.parts
        return [self._share(part, self.inner) if part.recording.parts else part for part in self.parts]

    def revision(self) -> object:
        """Equal for as long as its share is unchanged. That shows in a launch that is over, and in independent runs."""
        if self.turn and not self.turn.last:
            pairs = zip(self.parts, self.shares, strict=True)
            return [(part.recording, part.recording.warning_count, share.revision(part)) for part, share in pairs]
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


def cut(parts: Sequence[Part], is_split: Callable[[LaunchFiles], bool]) -> list[LaunchFiles]:
    """The launches in one plan's files. Nearly always there is one. The user has some cut at any restart."""
    named = (one for files in _by_points(parts) if _is_run(files.parts) for one in _by_inner_run(files))
    found = []
    for files in named:
        launches = _by_restart(files, any_restart=False)
        pieces = [piece for one in launches for piece in (_by_restart(one, True) if is_split(one) else [one])]
        for number, piece in enumerate(pieces if len(pieces) > 1 else (), 1):
            repetition = piece.turn.repetition if piece.turn else None
            blended = bool(piece.turn and piece.turn.blended)
            turn = Turn(files.key_suffix, number, number == len(pieces), repetition, blended)
            pieces[number - 1] = piece._replace(turn=turn)
        found += pieces
    return found


def _by_restart(files: LaunchFiles, any_restart: bool) -> list[LaunchFiles]:
    if len(files.parts) == 1 and not any_restart:  # spares a database's many runs the rest
        recording = files.parts[0].recording
        if not may_fall(recording if files.inner is None else recording.parts[files.inner]):
            return [files]
    parts = files.own_parts()
    launches = dealt(parts, any_restart)
    if len(launches) < 2:
        return [files]
    sign, found = "~" if any_restart else "#", []
    for index, launch in enumerate(launches):
        places, shares = [place for place, part in enumerate(parts) if part.path in launch.files], []
        for place in places:
            own, mark = launch.files[parts[place].path], files.shares[place].mark if files.shares else ""
            shares.append(
                Share(own, f"{mark}{sign}{own.first + 1}" if isinstance(own, Stretch) and own.first else mark)
            )
        found.append(
            files._replace(
                parts=[files.parts[place] for place in places],
                name_suffix=f"{files.name_suffix}/{launch.name}",
                key_suffix=f"{files.key_suffix}/{sign}{index + 1}" if index else files.key_suffix,
                shares=tuple(shares),
                turn=Turn("", index + 1, False, launch.repetition, launch.blended),
            )
        )
    return found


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
    lanes = _lanes([part for part in kept if part.is_log and EVENT_FILE.search(part.name) and part.track])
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
        owners = [
            label
            for label, lane in zip(labels, lanes, strict=True)
            if repeats(part.recording.columns, lane[0].recording.columns)
        ]
        files.setdefault(owners[0] if len(owners) == 1 else part.name, []).append(part)
    warnings = tuple(
        f"{part.name}: not known to be this run's, since {len(lanes)} trainings wrote to this folder at once"
        for part in others
        if not part.is_log
    )
    return [LaunchFiles(label, [*own, *config], warnings) for label, own in files.items()]


def _strangers(parts: Sequence[Part]) -> list[Part]:
    """The console beside a tracker's folder, unless written while that run lived. Scripts share a work folder."""
    tracked = [part for part in parts if part.format.folder and part.is_log and "/" in part.name]
    others = [part for part in parts if part.is_log and "/" not in part.name]
    tracks = [track for part in tracked if (track := part.track) and track.time[0] >= DATED]
    if not tracks or not others or any(part.claim.rank is not Rank.CONSOLE for part in others):
        return []
    began, ended = min(float(track.time[0]) for track in tracks), max(part.mtime for part in tracked)
    return [] if began - _APART < max(part.mtime for part in others) < ended + _APART else others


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
    if not older.track or not newer.track or older.claim.stream or not older.is_log:
        return False
    before = Stretches(older).all()
    return begins_anew(before[0], before[-1], Stretches(newer).all()[0])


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
    before, after = earlier.track, later.track
    return abs(float(after.step[0] - before.step[-1])) if before and after else np.inf


def _clash(one: Part, other: Part) -> bool:
    """Whether both logged the same metrics, at the same time, over the same steps, and with other values."""
    first, second = one.track, other.track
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
    return any(differ(ours[name].series(), theirs[name].series()) for name in common)
