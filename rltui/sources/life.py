"""How a run ended and when it last showed life, from what its files have said."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from rltui.formats.base import Rank, Role
from rltui.model import DATED, End
from rltui.sources.merge import Part, Source

_OUTLIVED = 300.0  # seconds; buffers flush and other files close sooner than this after a failure
_GRACE = 15.0  # seconds by which a point's date may follow the ending: a file server's clock is not the node's
_QUARTER_HOUR, _HALF_HOUR = 900.0, 1800.0  # all zones differ by the one, and nearly all by the other,
_ZONE_REACH = 26 * 3600.0  # and by this at most
_ZONE_SLACK, _BETWEEN_POINTS = 5.0, 600.0  # seconds from a log's last date to its last write
_GRAVITY = ("crashed", "stopped", "finished", "exited", "closed")


def end_of(parts: Sequence[Part], sources: Sequence[Source]) -> End | None:
    """The gravest ending that later records have not overtaken. Of files that follow each other, the last speaks."""
    beside = [part for part in parts if part.claim.role in (Role.COMPANION, Role.INDEX)]
    speaking = [source.parts[-1] for source in sources] + beside
    return gravest(end for part in speaking if (end := part.recording.end) and not _overtaken(part, end, parts))


def gravest(ends: Iterable[End | None]) -> End | None:
    return min(filter(None, ends), key=lambda end: (_GRAVITY.index(end.outcome), not end.detail), default=None)


def _overtaken(part: Part, end: End, parts: Sequence[Part]) -> bool:
    """Whether another file shows training after this ending."""
    others = [other for other in parts if other is not part and other.recording.points]
    if end.stamp is not None:
        return any((other.recording.stamp or 0) > end.stamp for other in others)
    if end.outcome not in ("crashed", "stopped"):  # a closing evaluation comes later too, but goes no further
        return any(_last_point_at(other) > part.mtime + _GRACE and _further(other, part) for other in others)
    return any(other.mtime > part.mtime + _OUTLIVED or _last_point_at(other) > part.mtime + _GRACE for other in others)


def _last_point_at(part: Part) -> float:
    """By its own date, or else by when it was seen to arrive; 0 where neither is known."""
    date = _last_date(part)
    return min(date, part.mtime) if date else (part.grew_at or 0) - part.claim.slack


def _further(part: Part, than: Part) -> bool:
    ours, theirs = part.recording.tracks, than.recording.tracks
    return any(ours[unit].series().step[-1] > theirs[unit].series().step[-1] for unit in ours.keys() & theirs.keys())


def active_at(logs: Sequence[Part]) -> float:
    logs = [part for part in logs if part.recording.points] or logs
    dates = [date for part in logs if (date := _own_date(part)) is not None] or [part.mtime for part in logs]
    return max([*dates, *(part.grew_at for part in logs if part.grew_at)])


def _last_date(part: Part) -> float | None:
    if (stamp := part.recording.stamp) is not None and stamp >= DATED:
        return stamp
    last = max((track.series().time[-1] for track in part.recording.tracks.values()), default=0.0)
    return float(last) if last >= DATED else None


def _own_date(part: Part) -> float | None:
    """A date in text names no zone. One that lies a zone's offset before the file's time was written in another."""
    if (date := _last_date(part)) is None:
        return None
    lead = part.mtime - date + _ZONE_SLACK / 2
    if 0 < lead < _ZONE_REACH and part.claim.rank is not Rank.SINGLE:
        if lead % _QUARTER_HOUR < _ZONE_SLACK:
            return part.mtime
        # A console is also written to between its points, and its buffer cuts the last one off.
        if part.claim.rank is Rank.CONSOLE and lead % _HALF_HOUR < min(2 * _longest_gap(part), _BETWEEN_POINTS):
            return min(date + lead // _HALF_HOUR * _HALF_HOUR, part.mtime)
    return min(date, part.mtime)


def _longest_gap(part: Part) -> float:
    gaps = (np.fmax.reduce(np.diff(one.series().time[-10:]), initial=0) for one in part.recording.tracks.values())
    return float(max(gaps, default=0))
