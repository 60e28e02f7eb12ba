"""Where a log's count goes back, and the one rule for whether a new training began there.

A log is a row of stretches, in each of which the count rises. They lie in one file or in several.
"""

from __future__ import annotations

import copy
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np

from rltui.formats.grammars.console import PREAMBLE_LINES
from rltui.formats.grammars.rows import RECORDS, squash
from rltui.formats.schema.steps import is_step
from rltui.model import DATED, Column, Floats, Recording, Series
from rltui.model.recording import LogTail, Start, lines_after
from rltui.model.series import SeriesMemo
from rltui.model.text import regex
from rltui.runs.cutting.banners import REPETITION, STAGE, Banner, banner_in, opening_of
from rltui.runs.grouping import Part
from rltui.vocabulary import Kind, kind_of
from rltui.vocabulary.config_keys import is_seed

_MOST_FALLS = 1000  # in one file; a count that falls more often is one within episodes, or that of several workers
_NEAR_ZERO = 0.02  # of the way; the length of a first episode varies, and nobody resumes from so early
_EARLY = 0.25  # of the way; a log that begins later than this is itself a resume
_FEW = 16  # points that show a spacing, a counter, or workers who take turns
_TURNS = 2  # falls
_LEAP = 3  # spacings
_REPETITION, _STAGE = regex(rf"(?:{REPETITION})(?:id|idx|index|number)?"), regex(rf".*(?:{STAGE})")

_FALLS = SeriesMemo[tuple[int, ...]]()


def falls_of(series: Series) -> tuple[int, ...]:
    """The indices at which its step goes back."""

    def extend(known: tuple[int, ...], start: int) -> tuple[int, ...]:
        start = max(start, 1)
        (falls,) = (series.step[start:] < series.step[start - 1 : -1]).nonzero()
        found = falls[: _MOST_FALLS + 1] + start
        return (*known, *found.tolist())[: _MOST_FALLS + 1]

    return _FALLS.extended(series, None, (), extend)


def may_fall(recording: Recording) -> bool:
    count = _count_of(recording)
    return count is not None and bool(falls_of(count.series()) or recording.starts[1:])


def _count_of(recording: Recording) -> Column | None:
    """Its first track. An event file's only ever advances, so there its fullest metric has to show the falls."""
    track = next(iter(recording.tracks.values()), None)
    if not track or falls_of(track.series()) or recording.starts or not track.series().time[0] >= DATED:
        return track
    fullest = max(recording.columns.values(), key=lambda column: column.size, default=track)
    return fullest if falls_of(fullest.series()) else track


class Stretches:
    """Those of one file."""

    def __init__(self, part: Part) -> None:
        self.part, recording = part, part.recording
        self.column = _count_of(recording) or Column(recording.unit)
        self.count = self.column.series()
        self.by_metric = self.column not in recording.tracks.values()
        falls = sorted({*falls_of(self.count), *(start.index for start in recording.starts if start.index)})
        self.edges = [0, *(falls if len(falls) <= _MOST_FALLS else ()), len(self.count)]
        self.starts = {start.index: start for start in recording.starts}
        self._edges: dict[int, list[int]] = {}

    def all(self) -> list[Stretch]:
        return [Stretch(self, index, index + 1) for index in range(len(self.edges) - 1)]

    def edges_of(self, column: Column, name: str, is_track: bool = False) -> list[int]:
        """Where the stretches begin and end in another column of the file."""
        if id(column) not in self._edges:
            inner = self._place(column.series(), name, is_track) if len(self.edges) > 2 else []
            self._edges[id(column)] = [0, *np.maximum.accumulate(np.array(inner, int)).tolist(), column.size]
        return self._edges[id(column)]

    def _place(self, series: Series, name: str, is_track: bool) -> list[int]:
        count, inner, falls = self.count, self.edges[1:-1], falls_of(series)
        if series is count:
            return inner
        if all(edge in self.starts for edge in inner):
            starts = (self.starts[edge] for edge in inner)
            return [_snapped((one.track_sizes if is_track else one.sizes).get(name, 0), falls) for one in starts]
        if len(falls) == len(inner):
            return list(falls)
        if len(series) == len(count):
            return inner
        if min(series.time[0], count.time[0]) >= DATED:
            return [_snapped(int(place), falls) for place in series.time.searchsorted(count.time[inner])]
        # Each of its own stretches goes to the next of the file's that went as far.
        places, own = [], [0, *falls, len(series)]
        for edge in inner:
            if len(own) > 1 and series.step[own[1] - 1] <= count.step[edge - 1]:
                own.pop(0)
            places.append(own[0])
        return places


def _snapped(place: int, falls: Sequence[int]) -> int:
    """A record's points may be written just before its mark."""
    at = bisect_left(falls, place - 1)
    return place - 1 if place - 1 in falls[at : at + 1] and place not in falls[at : at + 2] else place


@dataclass(frozen=True, eq=False)
class Stretch:
    """One stretch of a file, or several in a row."""

    file: Stretches = field(repr=False)
    first: int
    stop: int

    @property
    def is_whole(self) -> bool:
        return self.first == 0 and self.is_open

    @property
    def is_open(self) -> bool:
        """Whether it reaches the file's end."""
        return self.stop == len(self.file.edges) - 1

    @property
    def steps(self) -> Floats:
        return self.file.count.step[self.file.edges[self.first] : self.file.edges[self.stop]]

    @property
    def dates(self) -> tuple[float, float] | None:
        began, ended = self.file.count.time[[self.file.edges[self.first], self.file.edges[self.stop] - 1]]
        return (float(began), float(ended)) if began >= DATED and ended >= DATED else None

    @property
    def opened(self) -> Start | None:
        return self.file.starts.get(self.file.edges[self.first])

    @property
    def closed(self) -> Start | None:
        return self.file.starts.get(self.file.edges[self.stop])

    @cached_property
    def banner(self) -> Banner:
        first = self.file.starts.get(0)
        if not (first and first.lines and self.opened and self.opened.lines):
            return Banner()
        opening = opening_of(first.lines)
        return banner_in(self.opened.lines, opening) if self.first else opening

    def columns(self, tracks: bool = False) -> dict[str, Column]:
        recording = self.file.part.recording
        columns = recording.tracks if tracks else recording.columns
        if self.is_whole:
            return columns
        edges = {name: self.file.edges_of(column, name, tracks) for name, column in columns.items()}
        spans = {name: (own[self.first], own[self.stop]) for name, own in edges.items()}
        return {name: columns[name].window(*span) for name, span in spans.items() if span[0] < span[1]}

    @property
    def repetition(self) -> tuple[str, int] | None:
        """The word and the number by which the log counts it, as in `Run 2`."""
        columns = self.file.part.recording.columns
        for name in filter(_numbers_repetitions, columns):
            start, stop = (self.file.edges_of(columns[name], name)[edge] for edge in (self.first, self.stop))
            if start < stop and (value := float(columns[name].series().value[start])).is_integer():
                return name.lower(), int(value)
        return self.banner.repetition

    def as_part(self) -> Part:
        """The file as if it held nothing else."""
        part = self.file.part
        if self.is_whole:
            return part
        whole, own = part.recording, copy.copy(part.recording)
        following = Banner() if self.is_open else Stretch(self.file, self.stop, self.stop + 1).banner
        # A later banner is read as points, since a reader cannot know that the count will start again.
        told = {squash(name) for name in (*self.banner.settings, *following.settings)}
        own.columns = {
            name: column
            for name, column in self.columns().items()
            if not _numbers_repetitions(name) and not (column.size == 1 and squash(name) in told)
        }
        own.tracks = self.columns(tracks=True)
        if self.file.by_metric:
            count = self.file.column.window(self.file.edges[self.first], self.file.edges[self.stop])
            own.tracks = {count.unit: count}
        own.points = sum(column.size for column in own.columns.values())
        own.starts, own.log = [], LogTail(self._lines(following))
        if self.first:
            own.preamble = self.opened.lines[-1 - PREAMBLE_LINES : -1] if self.opened else ()
        own.phases = whole.phases if self.first == 0 else []
        if not self.is_open:
            own.end, own.stamp, own.launch, own.media = None, None, None, {}
            if closed := self.closed:
                own.config, own.budget, own.end = closed.config, closed.budget, closed.end
            part = part._replace(mtime=self.dates[1] if self.dates else part.mtime, grew_at=None)
        own.config = {**own.config, **self.banner.settings}
        if (repetition := self.repetition) and repetition[0] == "seed" and not any(map(is_seed, own.config)):
            own.config["seed"] = repetition[1]
        return part._replace(recording=own)

    def _lines(self, following: Banner) -> list[str]:
        if not self.file.starts:
            return list(self.file.part.recording.log) if self.is_open else []
        lines = [*self.banner.lines, *self.banner.record]
        starts = [self.file.starts.get(edge) for edge in self.file.edges[self.first : self.stop + 1]]
        later = [line for start in starts[1:] if start for line in start.lines]
        if self.is_open:
            later += lines_after(list(self.file.part.recording.log), starts[-2].lines if starts[-2] else ())
        return lines + later[: len(later) - len(following.lines) - len(following.record)]


@lru_cache(maxsize=4096)
def _numbers_repetitions(name: str) -> bool:
    return bool(_REPETITION.fullmatch(squash(name)))


@lru_cache(maxsize=4096)
def _is_counter(name: str) -> bool:
    counts = is_step(name) or kind_of(name) in (Kind.COUNTER, Kind.UPDATES) or _STAGE.fullmatch(squash(name))
    return bool(counts) and not _numbers_repetitions(name)


_BEGINS = SeriesMemo[dict[int, bool]]()


def launches_in(files: Sequence[Stretches], any_restart: bool = False) -> list[list[Stretch]]:
    """The stretches of each launch, one for each file that it wrote to. The files follow each other."""
    stretches = [stretch for file in files for stretch in file.all()]
    if len(files) > 1 and all(stretch.dates for stretch in stretches):
        stretches.sort(key=lambda stretch: (stretch.dates or (0,))[0])
    launches: list[dict[Stretches, Stretch]] = [{}]
    writers: dict[str, tuple[Stretch, Stretch]] = {}  # by metric: the launch's first and last stretch that have it
    for stretch in stretches:
        names = stretch.file.part.recording.columns.keys() or [""]
        opening, earlier = next((writers[name] for name in names if name in writers), (stretch, None))
        if earlier and _takes_over(earlier, stretch) and (any_restart or _settled(opening, earlier, stretch)):
            launches.append({})
            writers, opening = {}, stretch
        writers.update(dict.fromkeys(names, (opening, stretch)))
        known = launches[-1].get(stretch.file)
        launches[-1][stretch.file] = replace(known, stop=stretch.stop) if known else stretch
    return [list(launch.values()) for launch in launches]


def _takes_over(earlier: Stretch, later: Stretch) -> bool:
    """Not so a file that was written at the same time, or the one in which `add_hparams` logs at step 0."""
    if later.first:
        return True
    if later.file.part.claim.annex or (len(later.steps) == 1 and not later.steps[0]):
        return False
    return not (later.dates and earlier.dates and later.dates[0] < earlier.dates[1])


def _settled(opening: Stretch, earlier: Stretch, later: Stretch) -> bool:
    """Each append asks again, so the answer is kept once a later stretch has made it final."""
    file = later.file
    if not later.first or file.edges[later.first] + _FEW >= file.edges[-2]:
        return begins_anew(opening, earlier, later)
    answers = _BEGINS.lasting(file.count, None, dict)
    if later.first not in answers:
        answers[later.first] = begins_anew(opening, earlier, later)
    return answers[later.first]


def begins_anew(opening: Stretch, earlier: Stretch, later: Stretch) -> bool:
    """Whether the count returns to the start, and no other carries on. `opening` is the first of the earlier launch."""
    if later.file.count.unit == RECORDS or not _is_start(opening.steps, earlier.steps, later.steps):
        return False
    # A tracker's id shows a resume only of what was cut short, since some scripts give every training the same id.
    end = earlier.file.part.recording.end
    if not later.first and later.file.part.claim.identity and not (end and end.outcome in ("finished", "exited")):
        return False
    announced = bool(later.banner.lines or (later.opened and later.opened.end))
    if later.first and not announced and _takes_turns(opening.steps, later):
        return False
    if _leaps_back(earlier.steps, later.steps) or later.banner.is_next_stage(earlier.banner):
        return False
    before, after = earlier.columns(), later.columns()
    if not announced and before.keys().isdisjoint(after):  # a table that lists one metric after another
        return False
    if not later.first and later.dates and _all_begin_late(opening.columns(), before, after):
        return False
    return not any(_carries_on(*pair) for pair in _counters(earlier, later, before, after))


def _all_begin_late(opening: dict[str, Column], before: dict[str, Column], after: dict[str, Column]) -> bool:
    """Where some metrics count episodes and others steps, a file's count begins low even in a resume."""
    common = [name for name in after if all(name in own and own[name].size for own in (opening, before, after))]
    starts = (_is_start(*(own[name].series().step for own in (opening, before, after))) for name in common)
    return bool(common) and not any(starts)


def _spacing(steps: Floats) -> float:
    gaps = np.diff(steps[:_FEW])
    gaps = np.sort(gaps[gaps > 0])
    return float(gaps[len(gaps) // 2]) if len(gaps) else 0.0


def _is_start(opening: Floats, earlier: Floats, later: Floats) -> bool:
    """Whether `later` begins near zero, or where the launch with this `opening` began, unless that was far in."""
    first, reach, spacing = later[0], earlier[-1], _spacing(opening)
    if first > reach or (first == reach and len(earlier) > 1):
        return False
    if first <= max(_NEAR_ZERO * reach, min(1.5 * _spacing(later), _EARLY * reach)):
        return True
    began_early = opening[0] <= max(2 * (spacing or _spacing(later) or first), _EARLY * reach)
    return bool(began_early and first <= opening[0] + spacing / 2)


def _takes_turns(opening: Floats, later: Stretch) -> bool:
    """Whether the count soon falls again, part of the way, as it does where several write at once."""
    file, steps = later.file, later.file.count.step
    soon = [edge for edge in file.edges[later.stop : -1][:_FEW] if edge < file.edges[later.first] + _FEW]
    start = max(later.steps[0], opening[0]) + _spacing(opening) / 2
    if any(steps[edge] > start for edge in soon):
        return True
    # Two trainings that write a buffer at a time: the count falls to where the first left off, and then again.
    landings, left_at = steps[file.edges[later.stop : -1][:_TURNS]], steps[file.edges[later.first] - 1]
    if len(landings) < _TURNS or not start < landings[0] < landings[-1]:
        return False
    return bool(abs(landings[0] - left_at) <= max(_LEAP * _spacing(opening), left_at / 4))


def _leaps_back(earlier: Floats, later: Floats) -> bool:
    """Whether the count leaps back to where it was, as after a test amid the training."""
    at = int(later.searchsorted(earlier[-1]))
    if not 0 < at < len(later):
        return False
    leap = _LEAP * max(_spacing(earlier[-_FEW:]), _spacing(later[max(at - _FEW, 0) : at]))
    gain = later[at] - later[at - 1]
    return bool(gain > max(leap, earlier[-1] / 2) and later[at] <= earlier[-1] + leap)


def _counters(
    earlier: Stretch, later: Stretch, before: dict[str, Column], after: dict[str, Column]
) -> Iterator[tuple[Floats, float]]:
    """The last values of each other counter, and its next."""
    for name in before.keys() & after.keys():
        old, new = before[name].series(), after[name].series()
        if _is_counter(name):
            yield old.value[-_FEW:], new.value[0]
        if later.first and later.file.by_metric and len(old) > 1:  # each metric has its own steps
            yield old.step[-_FEW:], new.step[0]
    tracks = earlier.columns(tracks=True)
    for unit, track in later.columns(tracks=True).items():
        if unit in tracks and unit != later.file.count.unit:
            yield tracks[unit].series().step[-_FEW:], track.series().step[0]


def _carries_on(before: Floats, then: float) -> bool:
    if before[0] == before[-1]:  # an outer counter, such as the epoch
        return bool(then == before[-1] + 1)
    return bool((before[1:] >= before[:-1]).all() and then >= before[-1])
