"""The metrics and progress of a run, each taken from the best of its files."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rltui.formats.base import Claim, Format, Join, Rank
from rltui.formats.grammars.rows import squash
from rltui.memo import Memo
from rltui.model import DATED, Column, Recording, Series, Track, limits
from rltui.runs.assembly.joining import Joiner, Twins
from rltui.runs.grouping import Part
from rltui.scan.file_names import process_of, unrotated

_SAME_LAUNCH = 60.0  # seconds by which a file may be older than another and still tell of the same launch


class Source(NamedTuple):
    """The files that together give one version of the run's history."""

    parts: list[Part]
    metrics: dict[str, Series]
    tracks: dict[str, Series]

    @property
    def claim(self) -> Claim:
        return self.parts[0].claim

    @property
    def format(self) -> Format:
        return self.parts[0].format

    @property
    def mtime(self) -> float:
        return max(part.mtime for part in self.parts)


class Merger:
    def __init__(self) -> None:
        self._joiners = Memo[Joiner]()

    def sources(self, parts: Sequence[Part]) -> list[Source]:
        """Best first."""
        groups: defaultdict[tuple[object, ...], list[Part]] = defaultdict(list)
        for part in _without_copies(parts):
            claim = part.claim
            log = unrotated(part.name) if claim.join is Join.APART else part.format.name
            groups[log, claim.join, claim.rank, claim.scope].append(part)
        found = []
        for key, group in groups.items():
            if group[0].claim.join is Join.FURTHEST:
                group = [
                    max(group, key=lambda part: (_furthest(part.recording), part.recording.points, -len(part.name)))
                ]
            metrics = self._join((*key, "metric"), [(part, part.recording.columns) for part in group])
            tracks = self._join((*key, "track"), [(part, part.recording.tracks) for part in _in_turn(group)])
            found.append(Source(group, metrics, tracks))
        self._joiners.next_round()
        return sorted(found, key=lambda source: (-source.claim.rank, -sum(p.recording.points for p in source.parts)))

    def _join(self, key: tuple[object, ...], files: list[tuple[Part, dict[str, Column]]]) -> dict[str, Series]:
        by_name: defaultdict[str, list[tuple[str, Series]]] = defaultdict(list)
        for part, columns in files:
            for name, column in columns.items():
                by_name[name].append((part.claim.stream, column.series()))
        joined = {}
        for name, series in by_name.items():
            if len(series) == 1:
                joined[name] = series[0][1]
            else:
                joiner = self._joiners.get((*key, name), None, partial(Joiner, files[0][0].claim.join))
                joined[name] = joiner.joined(series)
        return joined


def _without_copies(parts: Sequence[Part]) -> list[Part]:
    """Of a tracker's files of one name that begin at the same instant, as in a copied `latest-run`, the fullest."""
    fullest: dict[object, Part] = {}
    for part in parts:
        began = part.track.time[0] if part.track and part.claim.identity else 0.0
        key = (part.name.rpartition("/")[2], began) if began >= DATED else part.name
        fullest[key] = max(fullest.get(key, part), part, key=lambda one: (one.recording.points, -len(one.name)))
    kept = {part.name for part in fullest.values()}
    return [part for part in parts if part.name in kept]


def _in_turn(group: list[Part]) -> list[Part]:
    """Of a sequence's files that were written side by side, as `add_scalars` does, only the fullest tells the pace."""
    if len(group) == 1 or group[0].claim.join is not Join.SEQUENCE:
        return group
    spans: dict[str, tuple[float, float]] = {}
    for part in sorted(group, key=lambda part: -part.recording.points):
        if track := part.track:
            start, stop = track.time[[0, -1]]
            closing = spans and len(track) == 1 and not track.step[0]  # `add_hparams` logs at step 0
            if not closing and not any(start <= other[1] and other[0] <= stop for other in spans.values()):
                spans[part.name] = start, stop
    return [part for part in group if part.name in spans]


def _furthest(recording: Recording) -> float:
    return max((track.series().step[-1] for track in recording.tracks.values()), default=0.0)


def metrics_of(sources: Sequence[Source]) -> dict[str, Series]:
    """Each metric once. A file may spell it another way, cut its name short, or use its event-file name."""
    if len(sources) == 1:
        return sources[0].metrics
    scopes: defaultdict[str, set[str]] = defaultdict(set)
    for source in sources:
        for name in source.metrics:
            scopes[name].add(source.claim.scope)
    metrics: dict[str, Series] = {}
    taken: dict[str, tuple[str, Source]] = {}
    tails: set[str] = set()
    for source in sources:
        scope, rounded = source.claim.scope, source.claim.rank is Rank.CONSOLE
        fresh: dict[str, tuple[str, Source]] = {}
        repeated: dict[int, Twins] = {}  # by the better source
        for name, series in source.metrics.items():
            full = f"{scope}/{name}" if scope and len(scopes[name] - {""}) > 1 else name
            keys = (squash(full), squash(source.format.event_name(full)))
            if twin := taken.get(keys[0]) or taken.get(keys[1]):
                if id(twin[1]) not in repeated:
                    repeated[id(twin[1])] = Twins({}, _lags(twin[1], source))
                repeated[id(twin[1])].series[twin[0]] = metrics[twin[0]], series
            elif not (rounded and (keys[0] in tails or _cut_from(name, metrics))) and len(metrics) < limits.METRICS:
                metrics[full] = series
                fresh.update(dict.fromkeys(keys, (full, source)))
        metrics.update((name, twins.completed(name)) for twins in repeated.values() for name in twins.series)
        taken.update(fresh)
        tails.update(squash(name.rpartition("/")[2]) for name, _ in fresh.values())
    return metrics


def _cut_from(name: str, metrics: Mapping[str, Series]) -> bool:
    stem, dots, _ = name.partition("...")
    return bool(dots) and any(other.startswith(stem) and "..." not in other for other in metrics)


def _lags(source: Source, other: Source) -> bool:
    """Whether it is written seldom, or was left behind by a later launch."""
    return source.claim.lags or other.mtime > source.mtime + source.claim.slack + _SAME_LAUNCH


def _outruns(other: Source, best: Source) -> bool:
    """Whether a metric that both hold goes on in `other`, beyond the end of `best`."""
    if other is best:
        return False
    both = {name: (series, other.metrics[name]) for name, series in best.metrics.items() if name in other.metrics}
    return bool(both) and Twins(both, _lags(best, other)).goes_on(next(iter(both)))


def track_of(sources: Sequence[Source], unit: str) -> Track | None:
    """The best source that has a clock. A checkpoint or a like file that is ahead says how far the run has got."""
    having = [source for source in sources if unit in source.tracks]
    if not having:
        return None
    best = max(
        having, key=lambda source: (bool(np.isfinite(source.tracks[unit].time[-50:]).any()), not source.claim.lags)
    )
    best = next((source for source in having if not best.claim.lags and _outruns(source, best)), best)
    track = best.tracks[unit]
    ahead = (
        source.tracks[unit].step[-1]
        for source in having
        if (source.format is best.format or (source.claim.lags and source.metrics.keys() & best.metrics.keys()))
        and source.claim.rank > Rank.CONSOLE
        and source.mtime > best.mtime - _SAME_LAUNCH
    )
    return Track(track.step, track.time, unit, float(max([track.step[-1], *ahead])), launches=_launches(best, track))


def _launches(source: Source, track: Series) -> tuple[int, ...]:
    """Where the file of another process takes over, as after a resume into the same folder."""
    if len(source.parts) == 1 or source.claim.join is not Join.SEQUENCE:
        return ()
    starts = []
    beginnings = ((part, part.track.time[0]) for part in _in_turn(source.parts) if part.track)
    for (before, _), (part, began) in pairwise(beginnings):
        if began >= DATED and (part.claim.identity or process_of(part.name) != process_of(before.name)):
            starts.append(int(track.time.searchsorted(began)))
    return tuple(sorted({start for start in starts if 0 < start < len(track)}))
