"""A run, from what its files have said: its metrics, config, console text, ending and last sign of life."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from rltui.formats.base import Rank
from rltui.formats.consoles import keyvalue
from rltui.formats.consoles.shapes import shapes_in
from rltui.frameworks.catalogue import Recognised, leading_of
from rltui.model import DATED, Column, Config, End, Launch, LineShape, Run, Track, Value, limits
from rltui.model.choice import Overrides
from rltui.model.run import gravest
from rltui.runs.assembly.doubts import doubts_of
from rltui.runs.assembly.interpretation import Interpreter, counts_calls
from rltui.runs.assembly.merge import Merger, Source, track_of
from rltui.runs.grouping import Part
from rltui.runs.snapshot import Options

OUTLIVED = 300.0  # seconds; buffers flush and other files close sooner than this after the end
_GRACE = 15.0  # seconds by which a point's date may follow the ending: a file server's clock is not the node's
QUARTER_HOUR, _HALF_HOUR = 900.0, 1800.0  # all zones differ by the one, and nearly all by the other,
ZONE_REACH = 26 * 3600.0  # and by this at most
_ZONE_SLACK, _BETWEEN_POINTS = 5.0, 600.0  # seconds from a log's last date to its last write

_ENDING = 3  # lines, which are enough to recognise the end of one log inside another


class Assembler:
    """Keeps what outlasts one snapshot of a run: joined series, and the times at which a clockless log grew."""

    def __init__(self, options: Options) -> None:
        self._merger = Merger()
        self._interpreter = Interpreter(options)
        self._watched: Column | None = None

    def run(self, blank: Run, parts: Sequence[Part], overrides: Overrides) -> Run:
        """`blank` with all that the files say."""
        logs = [part for part in parts if part.is_log]
        chosen, evidence = self._interpreter.interpret(parts, self._merger.sources(logs), _config(parts), overrides)
        _, config, recognised, sources, metrics = evidence
        budget = chosen.budget.value
        track = track_of(sources, budget.unit if budget else chosen.unit.value)
        warnings = [*blank.warnings, *(line for part in parts for line in _warnings(part))]
        warnings += _console_warnings(sources, chosen.headline.value, recognised)
        if len(metrics) >= limits.METRICS and len(sources) > 1:
            warnings.append(f"more than the limit of {limits.METRICS:,} metrics; the rest are left out")
        shapes = tuple(shape for part in logs for shape in _shapes(part, overrides))
        doubts = () if blank.loading else doubts_of(chosen, evidence, shapes, overrides, blank.turn)
        told = sorted((part for part in parts if part.recording.log), key=lambda part: part.name.endswith(".err"))
        return replace(
            blank,
            formats=tuple(format.name for format in evidence.formats),
            metrics=metrics,
            interpretation=replace(chosen, doubts=doubts),
            config=config,
            track=self._with_clock(track, logs),
            counts_calls=counts_calls(sources) and not any(found.framework.step for found in recognised),
            leading=leading_of(metrics, recognised),
            end=end_of(parts, sources),
            phases=next((tuple(part.recording.phases) for part in logs if part.recording.phases), ()),
            active_at=active_at(logs),
            slack=min((_slack(source.parts[-1]) for source in sources if source.metrics), default=_slack(logs[0])),
            log=joined_tails(part.recording.log for part in told[-2:]),
            shapes=shapes,
            trial=logs[0].recording.trial,
            warnings=tuple(warnings),
            title=next((part.recording.title for part in reversed(parts) if part.recording.title), None),
            sweep=next((part.recording.sweep for part in reversed(parts) if part.recording.sweep), None),
            tags=tuple(dict.fromkeys(tag for part in parts for tag in part.recording.tags)),
        )

    def _with_clock(self, track: Track | None, logs: Sequence[Part]) -> Track | None:
        """A log with no clock is timed by when it was seen to grow."""
        seen = max((part.grew_at for part in logs if part.grew_at), default=None)
        if track is None or seen is None or np.isfinite(track.time[-50:]).any():
            return track
        if self._watched is None or self._watched.unit != track.unit:
            self._watched = Column(track.unit)
        known = self._watched.series()
        if not len(known) or (known.step[-1] != track.reached and seen > known.time[-1]):
            done = np.array([track.reached])
            self._watched.extend(done, np.array([seen]), done)
            known = self._watched.series()
        return replace(track, done=known.step, time=known.time, watched=True) if len(known) > 1 else track


def _shapes(part: Part, overrides: Overrides) -> tuple[LineShape, ...]:
    if part.format.name != keyvalue.FORMAT.name:
        return ()
    recording = part.recording
    axes = (recording.steps_from, recording.schema.clock.value if recording.schema else None)
    return shapes_in("\n".join(recording.log), overrides.lines, [*recording.columns, *filter(None, axes)])


def _slack(part: Part) -> float:
    return max(part.claim.slack, part.recording.slack)


def _config(parts: Sequence[Part]) -> Config:
    """A later file's value wins. One that only repeats a setting under another section's name is left out."""
    configs = [part.recording.config for part in parts if part.recording.config]
    if len(configs) < 2:
        return configs[0] if configs else {}
    merged: dict[str, Value] = {}
    for config in configs:
        known = {(key.rpartition("/")[2], repr(value)) for key, value in merged.items()}
        parents = {key.rpartition("/")[2] for key in merged if isinstance(merged[key], list | dict)}
        merged.update(
            (key, value)
            for key, value in config.items()
            if key.count("/") > 1 or ((leaf := key.rpartition("/")[2]), repr(value)) not in known or leaf in parents
        )
    return merged


def launch_of(parts: Iterable[Part]) -> Launch | None:
    """What a run's files say of its process, together. A later file's word counts."""
    launches = filter(None, (part.recording.launch for part in parts))
    fields = {name: value for launch in launches for name, value in vars(launch).items() if value}
    return Launch(**fields) if fields else None


def _console_warnings(sources: Sequence[Source], primary: str | None, recognised: Sequence[Recognised]) -> list[str]:
    best = next((source for source in sources if primary in source.metrics), None)
    if best is None or best.claim.rank is not Rank.CONSOLE:
        return []
    return [f"{best.parts[0].name}: {text}" for found in recognised if (text := found.framework.console_warning)]


def _warnings(part: Part) -> Iterator[str]:
    recording = part.recording
    for warning in recording.warnings:
        yield f"{part.name}{' ' if warning.startswith(('line ', 'byte ')) else ': '}{warning}"
    if (more := recording.warning_count - len(recording.warnings)) > 0:
        yield f"{part.name}: {more:,} more warnings"


def end_of(parts: Sequence[Part], sources: Sequence[Source]) -> End | None:
    """The gravest ending that later records have not overtaken. Of files that follow each other, the last speaks."""
    beside = [part for part in parts if not part.is_log]
    speaking = [source.parts[-1] for source in sources] + beside
    return gravest(end for part in speaking if (end := part.recording.end) and not _overtaken(part, end, parts))


def _overtaken(part: Part, end: End, parts: Sequence[Part]) -> bool:
    """Whether another file shows training after this ending."""
    others = [other for other in parts if other is not part and other.recording.points]
    if end.stamp is not None:
        return any((other.recording.stamp or 0) > end.stamp for other in others)
    if end.outcome not in ("crashed", "stopped"):  # a closing evaluation comes later too, but goes no further
        return any(_last_point_at(other) > part.mtime + _GRACE and _further(other, part) for other in others)
    return any(other.mtime > part.mtime + OUTLIVED or _last_point_at(other) > part.mtime + _GRACE for other in others)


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
    if 0 < lead < ZONE_REACH and part.claim.rank is not Rank.SINGLE:
        if lead % QUARTER_HOUR < _ZONE_SLACK:
            return part.mtime
        # A console is also written to between its points, and its buffer cuts the last one off.
        if part.claim.rank is Rank.CONSOLE and lead % _HALF_HOUR < min(2 * _longest_gap(part), _BETWEEN_POINTS):
            return min(date + lead // _HALF_HOUR * _HALF_HOUR, part.mtime)
    return min(date, part.mtime)


def _longest_gap(part: Part) -> float:
    gaps = (np.fmax.reduce(np.diff(one.series().time[-10:]), initial=0) for one in part.recording.tracks.values())
    return float(max(gaps, default=0))


def joined_tails(logs: Iterable[Iterable[str]]) -> tuple[str, ...]:
    """One after the other. Where two are copies of one stream, as W&B keeps them, their common lines show once."""
    lines: list[str] = []
    for log in map(list, logs):
        if lines and log and _same_stream(lines, log):
            behind, ahead = (log, lines) if _ends_in(log, lines) else (lines, log)
            known = set(map(str.strip, ahead))
            lines = [line for line in behind if line.strip() and line.strip() not in known] + ahead
        else:
            lines += log
    return tuple(lines)


def _ends_in(log: list[str], other: list[str]) -> bool:
    return set([line.strip() for line in log if line.strip()][-_ENDING:]) <= set(map(str.strip, other))


def _same_stream(one: list[str], other: list[str]) -> bool:
    first, second = set(map(str.strip, one)), set(map(str.strip, other))
    return 2 * len(first & second) > min(len(first), len(second)) or _ends_in(one, other) or _ends_in(other, one)
