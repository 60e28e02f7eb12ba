"""The launches that followed each other in one file or folder: which files each has, and what tells them apart."""

from __future__ import annotations

import posixpath
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rltui.formats.base import Join, Rank
from rltui.formats.grammars.rows import RECORDS, squash
from rltui.model import Column, Series
from rltui.runs.cutting.restarts import Stretch, Stretches, launches_in
from rltui.runs.grouping import Part
from rltui.scan.file_names import unrotated
from rltui.vocabulary.config_keys import noise_by_name

_OPENING = 20  # points in which the ranks of one training, which log the same averages, are told from two trainings
_ROUNDING = 0.01  # of a value; consoles print as few as three digits
_LONGEST = 60  # characters
_SETTINGS = 2  # in a name
_LAST_DATE = 2**33  # Unix time; beyond it the number is no date

Log = list[list[Stretch]]  # the launches of files that follow each other


class Dealt(NamedTuple):
    name: str
    repetition: int | None  # its number, where the log counts repetitions and its banner says nothing else that is new
    files: dict[str, Part | Stretch]  # by path
    blended: bool = False  # one of them has the points of the other launches too


def dealt(parts: Sequence[Part], any_restart: bool) -> list[Dealt]:
    """Oldest first; empty unless there are several."""
    families: defaultdict[object, list[Stretches]] = defaultdict(list)
    for part in parts:
        if part.is_log and part.recording.tracks:
            family = part.format.name if part.claim.join is Join.SEQUENCE else unrotated(part.name)
            families[family, part.claim.rank, part.claim.scope].append(Stretches(part))
    if all(len(files) == 1 and len(files[0].edges) == 2 for files in families.values()):
        return []
    logs = [launches_in(files, any_restart) for files in families.values()]
    lead = _lead(logs)
    if len(lead) < 2 or (not any_restart and any(_runs_through(log, lead) for log in logs)):
        return []
    pieces = [Dealt(f"piece {index + 1}", None, {}) for index in range(len(lead))]
    found = pieces if any_restart else _told_apart([launch[0] for launch in lead])
    for log in logs:
        if len(log) > len(lead):  # its restarts are its own, as those of an evaluation's episodes are
            log = [[Stretch(file, 0, len(file.edges) - 1) for file in _files(log)]]
        later = len(lead)
        for index, launch in reversed(list(enumerate(log))):
            later = index if len(log) == len(lead) else _owner(launch, lead, range(index, later))
            found[later].files.update((stretch.file.part.path, stretch) for stretch in launch)
        if not any_restart and _records_all(log, lead):
            found[later] = found[later]._replace(blended=True)
    placed = {path for one in found for path in one.files}
    for part in (part for part in parts if part.path not in placed):
        for index in _served(part, lead):
            found[index].files[part.path] = part
    return found


def _files(log: Log) -> list[Stretches]:
    return list(dict.fromkeys(stretch.file for launch in log for stretch in launch))


def _lead(logs: Sequence[Log]) -> Log:
    """The log with the most launches, of those that tell of the training itself."""
    fullest = max(logs, key=lambda log: sum(file.part.recording.points for file in _files(log)))
    if all(len(log) <= len(fullest) for log in logs):
        return fullest
    names = _names(fullest)
    rivals = [log for log in logs if _is_whole_story(log[0][0].file.part) or names & _names(log)]
    return max([fullest, *rivals], key=len)


def _is_whole_story(part: Part) -> bool:
    return not part.claim.scope and (part.claim.rank is Rank.CONSOLE or part.claim.join is Join.SEQUENCE)


def _names(log: Log) -> set[tuple[str, str]]:
    parts = (file.part for file in _files(log))
    return {(part.claim.scope, squash(name)) for part in parts for name in part.recording.columns}


def _runs_through(log: Log, lead: Log) -> bool:
    """Whether the same writer has a count that carries on through all the lead's restarts."""
    own, first, last = log[0][0], lead[0][0], lead[-1][0]
    if len(log) > 1 or own.file.part.format is not first.file.part.format or own.file.part.claim.join is Join.SUM:
        return False
    if own.file.count.unit == RECORDS or not (own.dates and first.dates and last.dates):
        return False
    return own.dates[0] < first.dates[1] and own.dates[1] > last.dates[0]


def _records_all(log: Log, lead: Log) -> bool:
    """Whether it is a tracker's one history, while the console that the tracker captured repeats one loop."""
    history, console = log[0][0].file.part, lead[0][0].file.part
    if len(log) > 1 or not history.format.folder or history.claim.rank is Rank.CONSOLE:
        return False
    if console.claim.rank is not Rank.CONSOLE or not console.path.startswith(posixpath.dirname(history.path) + "/"):
        return False
    loops = Counter(frozenset(launch[0].columns()) for launch in lead)
    return max(loops.values()) > 1


def _owner(launch: Sequence[Stretch], lead: Log, among: range) -> int:
    """The launch whose values it repeats, or in whose time it was written. A rewritten file is else the latest's."""
    own = launch[0]
    columns = own.columns()
    for index in reversed(among):
        if any(repeats(columns, stretch.columns()) for stretch in lead[index]):
            return index
    written = own.dates[1] if own.dates else own.file.part.mtime
    return next((index for index in reversed(among) if _began(lead[index]) <= written), among[-1])


def _served(part: Part, lead: Log) -> list[int]:
    """The launches of a file with no points. A config serves those that ran since it was written, and the latest."""
    last = len(lead) - 1
    if part.is_log or part.recording.end or part.recording.log:
        return [next((index for index in range(last, -1, -1) if _began(lead[index]) <= part.mtime), last)]
    ended = [launch[-1].dates[1] if launch[-1].dates else -np.inf for launch in lead[:-1]]
    return [*(index for index, at in enumerate(ended) if part.mtime <= at), last]


def _began(launch: Sequence[Stretch]) -> float:
    return launch[0].dates[0] if launch[0].dates else -np.inf


def repeats(ours: Mapping[str, Column], theirs: Mapping[str, Column]) -> bool:
    """Whether the metrics that both hold begin with the same values."""
    common = ours.keys() & theirs.keys()
    return bool(common) and not any(differ(ours[name].series(), theirs[name].series(), _ROUNDING) for name in common)


def differ(one: Series, other: Series, tolerance: float = 0.0) -> bool:
    size = min(len(one), len(other), _OPENING)
    return not np.allclose(one.value[:size], other.value[:size], rtol=tolerance, atol=0, equal_nan=True)


def _told_apart(launches: Sequence[Stretch]) -> list[Dealt]:
    """Each is compared with the one before it, and the first with the second, so that a later launch renames none."""
    seen: Counter[str] = Counter()
    found = []
    for index, launch in enumerate(launches):
        first, second = launches[max(index - 1, 0) :][:2]
        other = first if index else second
        name = _name(launch, other) or f"launch {index + 1}"
        name = " ".join(name.replace("/", " of " if name == launch.banner.heading else " ").split())[:_LONGEST]
        seen[name] += 1
        repetition = launch.repetition[1] if launch.repetition and _is_repeat(first, second) else None
        found.append(Dealt(name if seen[name] == 1 else f"{name} ({seen[name]})", repetition, {}))
    return found


def _is_repeat(first: Stretch, second: Stretch) -> bool:
    counted = first.repetition and second.repetition and first.repetition != second.repetition
    # The first banner also has what the script prints once.
    return bool(counted) and set(second.banner.wording) <= set(first.banner.wording)


def _name(launch: Stretch, other: Stretch) -> str:
    if launch.banner.heading and launch.banner.heading != other.banner.heading:
        return launch.banner.heading
    if (repetition := launch.repetition) and repetition != other.repetition:
        return f"{repetition[0].capitalize()} {repetition[1]}"
    ours, theirs = ({**one.file.part.recording.config, **one.banner.settings} for one in (launch, other))
    if launch.file is other.file:
        ours, theirs = launch.banner.settings, other.banner.settings
    changed = [key for key in ours if theirs.get(key, ours[key]) != ours[key] and noise_by_name(key) in (None, "seed")]
    if changed:
        return " ".join(f"{key.rpartition('/')[2]}={ours[key]}" for key in changed[:_SETTINGS])
    if launch.dates and launch.dates[0] < _LAST_DATE:
        return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(launch.dates[0]))
    return ""
