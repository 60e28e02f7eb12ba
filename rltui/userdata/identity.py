"""Whether a log is the one that a record was made for.

A mark holds what was known of a log: where it was, which file it was, and digests of its start. The raw rows decide
wherever they can. Values, without their names, steps and times, stand in for them in documents and databases, whose
bytes change all over as they grow.
"""

from __future__ import annotations

import hashlib
import json
import posixpath
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rltui.model import Origin, Series
from rltui.model.record import Evidence

FEWEST = 10  # rows; two trainings with one seed share their first few, which come before any update
_METRICS, _CANDIDATES = 5, 50  # the most varied few, since a constant is the same in every training
_POINTS = 500
_ID_LENGTH = 32  # a part's name as long as this is a tracker's random id
_TICK = 0.02  # seconds by which a file's time of birth may lag the clock
# The digests of a mark cover so much of the log. A resume trims it, and a new training may repeat its warm-up.
_ALL, _HALF, _QUARTER, _FIRST = range(4)


@dataclass(frozen=True)
class Mark:
    place: str
    path: str  # to look at, to see if the log is still there
    file: str
    mtime: float
    made: float
    over: bool  # its training had ended
    points: int
    columns: int
    rows: list[tuple[int, str]]  # how many and their digest, for each of _ALL to _FIRST
    values: list[list[tuple[str, int, str]]]  # the same for a few metrics, each with its name

    @classmethod
    def stored(cls, fields: Mapping[str, Any]) -> Mark:
        """TypeError or ValueError if it is damaged."""
        found = cls(**fields)
        levels = list(zip(found.rows, found.values, range(_FIRST + 1), strict=True))
        return cls(
            place=str(found.place),
            path=str(found.path),
            file=str(found.file),
            mtime=float(found.mtime),
            made=float(found.made),
            over=bool(found.over),
            points=int(found.points),
            columns=int(found.columns),
            rows=[(int(size), str(digest)) for (size, digest), _, _ in levels],
            values=[[(str(name), int(size), str(digest)) for name, size, digest in level] for _, level, _ in levels],
        )


def key_of(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]


def place_of(origin: Origin) -> str:
    """Its path. Numbered copies of one history, as in checkpoints, have one place: that name in the run's folder."""
    if not origin.evidence.depth:
        return origin.path
    folder, *_, name = origin.path.rsplit("/", origin.evidence.depth + 1)
    return f"{folder}/{name}"


def points_of(origin: Origin) -> int:
    return min(max(map(len, origin.series.values()), default=0), _POINTS)


def keys_of(origin: Origin) -> Iterator[str]:
    """What its record is filed under: its place, its file, and its start. They only find candidates for `fits`."""
    evidence = origin.evidence
    yield key_of(place_of(origin), origin.part)
    if _born(evidence.file):
        yield key_of("file", evidence.file, origin.part)
    if evidence.rows:
        yield key_of("rows", _rows_digest(evidence, FEWEST), origin.part)
    long = (series for series in origin.series.values() if len(series) >= FEWEST)
    if (evidence.document or not evidence.rows) and (series := next(long, None)) is not None:
        yield key_of("values", _values_digest(series, FEWEST), origin.part)


def mark_of(origin: Origin, over: bool) -> Mark:
    evidence, points, place = origin.evidence, points_of(origin), place_of(origin)
    metrics = list(origin.series.items())[:_CANDIDATES]
    metrics.sort(key=lambda item: -len(np.unique(item[1].value[:_POINTS])))
    rows, values = [], []
    for wanted in (1, 1 / 2, 1 / 4, 0):
        share = max(wanted, FEWEST / max(points, FEWEST))
        size = round(share * len(evidence.rows) / 8)
        rows.append((size, _rows_digest(evidence, size)))
        # The last point is left out, because it may come from a line that is half written.
        sizes = [(name, one, int(share * min(max(len(one) - 1, 1), _POINTS))) for name, one in metrics[:_METRICS]]
        values.append([(name, size, _values_digest(one, size)) for name, one, size in sizes if size])
    path = posixpath.dirname(place) if evidence.depth else place
    return Mark(place, path, evidence.file, origin.mtime, time.time(), over, points, evidence.columns, rows, values)


def fits(marks: Sequence[Mark], origin: Origin, in_view: Mapping[str, str]) -> bool:
    """Whether this is the log of a record with these marks, oldest first. `in_view` has the places of files."""
    mark, evidence = marks[-1], origin.evidence
    in_place = mark.place == place_of(origin)
    renamed = _born(evidence.file) and any(one.file == evidence.file for one in marks)
    if renamed or (in_place and (mark.file == evidence.file or evidence.depth)):
        return _holds(mark, origin, _QUARTER)
    if in_view.get(mark.file, mark.place) != mark.place:
        return False
    # Another file, which only its content can show to be the same log.
    untouched = mark.mtime == origin.mtime and (in_place or mark.rows[_ALL][0] >= FEWEST)
    if mark.points < FEWEST and not untouched and len(origin.part) < _ID_LENGTH:
        return False
    return _holds(mark, origin, _HALF) and (in_place or _was_moved(marks, origin))


def is_outdated(mark: Mark, origin: Origin) -> bool:
    """Whether a log that fits should be marked anew: it has moved, was rewritten, or gives twice the evidence."""
    if (mark.place, mark.file) != (place_of(origin), origin.evidence.file):
        return True
    doubled = points_of(origin) >= max(2 * mark.points, 1) or mark.points < FEWEST <= points_of(origin)
    return origin.mtime != mark.mtime and (doubled or not _holds(mark, origin, _ALL))


def _holds(mark: Mark, origin: Origin, level: int) -> bool:
    """Whether it begins as the marked log did: wholly, or at least as far as `level`."""
    evidence, has_rows = origin.evidence, mark.rows[_ALL][0] > 0
    if has_rows and _has_rows(evidence, *mark.rows[_ALL]):
        return True
    by_values = evidence.document or not has_rows
    if not mark.points:  # it may grow into anything, unless its training was over
        return by_values and (not mark.over or mark.mtime == origin.mtime)
    filled_in = evidence.columns > mark.columns and evidence.file == mark.file  # a column with values in the old rows
    if by_values or filled_in:
        return _has_values(origin, mark.values[level])
    # The values show that the shared rows are more than a banner.
    return _has_rows(evidence, *mark.rows[level]) and _has_values(origin, mark.values[_FIRST])


def _was_moved(marks: Sequence[Mark], origin: Origin) -> bool:
    """Not so a copy, whose original is still there, nor another training that gave the same numbers."""
    mark, born = marks[-1], _born(origin.evidence.file)
    if born and born + _TICK < min(one.made for one in marks if one.file == mark.file):
        return False
    # Moving and packing keep a file's time. A plain copy into an archive keeps the folder's name.
    old_time = origin.mtime == mark.mtime or origin.mtime + _TICK < born
    same_folder = mark.place.split("/")[-2:-1] == place_of(origin).split("/")[-2:-1]
    if origin.look_at is None or not (old_time or same_folder):
        return False
    try:
        there = origin.look_at(mark.path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    by_rows = bool(origin.evidence.rows) and not origin.evidence.document
    return by_rows and not _has_rows(there, *mark.rows[_FIRST])


def _born(file: str) -> float:
    return int(file.partition(":")[2] or 0) / 1e9


def _has_rows(evidence: Evidence, size: int, digest: str) -> bool:
    return _rows_digest(evidence, size) == digest


def _has_values(origin: Origin, values: Sequence[tuple[str, int, str]]) -> bool:
    """A name is only a hint: a later rltui, or other settings, may name the metric otherwise."""
    for name, size, digest in values:
        among = [origin.series[name]] if name in origin.series else origin.series.values()
        if not any(_values_digest(series, size) == digest for series in among):
            return False
    return True


def _rows_digest(evidence: Evidence, size: int) -> str:
    return hashlib.sha256(evidence.rows[: 8 * size].encode()).hexdigest()[:16]


def _values_digest(series: Series, size: int) -> str:
    values = series.value[:size]
    return hashlib.sha256(np.where(np.isnan(values), -0.5, values).astype("<f8").tobytes()).hexdigest()[:16]
