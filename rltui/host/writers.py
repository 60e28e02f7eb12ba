"""Keeping up with the process of each run: when to search for it, and what to remember of it."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from rltui.host.search import Answer, Clues, in_event_files
from rltui.host.sighting import Departure, Exit, Sighting, keep, kept, written_at
from rltui.host.succession import Succession
from rltui.model import End, Run, Usage, Writer
from rltui.threads import BackgroundTask

if TYPE_CHECKING:
    from rltui.host.trainer import TrainerProcess

_DUTY = 30  # a look at all processes is followed by this many times its own length of rest
_STANDING_DUTY = 200  # the same for the look for a next run, which goes on for as long as a process lives
_RETRY = (5.0, 600.0)  # seconds before a run that keeps growing is searched for again: at first, and at most
_SAMPLE = 5.0  # seconds between readings of CPU, memory and GPU
_GLANCE = 0.2  # seconds over which a one-shot command measures the CPU
_LAST_WORDS = 3.0  # seconds after an exit in which the process's last output may still be read
_SAME_TIME = 0.001  # seconds by which two readings of a file's time may differ through rounding
_RECENT = 6 * 3600.0  # seconds; by then a silent run is inactive anyway


@dataclass
class Followed:
    run: Run
    sighting: Sighting | None = None
    exit: Exit | None = None
    trainer: TrainerProcess | None = None  # while it lives
    writer: Writer | None = None
    usage: Usage | None = None
    logs: tuple[str, ...] = ()  # real paths
    succession: Succession | None = None
    departure: Departure | None = None
    moved_on: bool = False  # its process has since begun another run
    began: float = 0.0  # when its newest event file was made
    over_at: float = 0.0  # when the process exited, or was found missing
    disproved: int = 0  # a pid that the run has outlived
    unsaved: bool = False
    searched_at: float = 0.0
    pause: float = 0.0

    @property
    def shown(self) -> Writer | None:
        if self.moved_on and self.writer:
            return Writer(self.writer.pid, "exited", inferred="went on to another run", doubtful=True)
        return self.writer


class Writers:
    def __init__(self, wake: Callable[[], None]) -> None:
        self.followed: dict[str, Followed] = {}  # by run key
        self._living: dict[int, TrainerProcess] = {}
        self._with_trainer: set[str] = set()  # run keys
        self._by_pid = BackgroundTask("to look up the runs' processes", wake)
        self._by_file = BackgroundTask("to look for the processes that hold the runs' files", wake, _DUTY, 0.5)
        self._sampler = BackgroundTask("to measure the runs' processes", wake, _DUTY)
        self._by_succession = BackgroundTask(
            "to look for the runs that follow these", lambda: None, _STANDING_DUTY, 1.0
        )
        self._departures: deque[tuple[str, Departure]] = deque()
        self._pid_due: dict[str, Clues] = {}
        self._file_due: dict[str, Clues] = {}
        self._found: deque[tuple[Answer, Clues | None]] = deque()  # with the clues, if open files are still to try
        self._sample_at = 0.0

    def look(self, runs: Sequence[Run], files: Callable[[Run], Iterable[str]], now: float) -> None:
        """Take in the runs as they are now, and search for the writers of those that are new or have grown."""
        before, self.followed = self.followed, {}
        for run in runs:
            known = before.get(run.key)
            one = self.followed[run.key] = known or Followed(run)
            if known and known.run is run:
                continue
            if known is None or [o.path for o in run.origins] != [o.path for o in one.run.origins]:
                named = in_event_files(origin.path for origin in run.origins)
                one.began, one.searched_at, one.pause = named.began if named else 0.0, 0.0, 0.0
            one.run, one.logs = run, tuple(files(run))
            self._recall(one)
            if _wants_search(one):
                one.searched_at, one.pause = now, min(max(2 * one.pause, _RETRY[0]), _RETRY[1])
                seen = None if one.sighting and one.sighting.pid == one.disproved else one.sighting
                host = run.launch.host if run.launch else ""
                recent = now - (run.active_at or 0) < _RECENT
                self._pid_due[run.key] = Clues(one.logs, seen, host, recent, run.active_at or math.inf)
        self._note_successions()
        self._start_searches()

    def poll(self, now: float) -> set[str]:
        """The keys of the runs whose process has changed. An exit shows at once, its usage every few seconds."""
        changed = set()
        while self._found:
            found, clues = self._found.popleft()
            if (one := self.followed.get(found.key)) and self._take(one, found, now):
                changed.add(found.key)
            if one and clues and not one.trainer:
                self._file_due[found.key] = clues
        self._start_searches()
        changed |= self._take_departures()
        if self._living:
            changed |= self._follow(now)
        if self._living and self._by_succession.free:
            staying = [self.followed[key] for key in self._with_trainer if not self.followed[key].moved_on]
            self._by_succession.start(partial(self._search_successors, staying))
        if self._living and time.monotonic() >= self._sample_at and self._sampler.free:
            self._sample()
        return changed

    def settle(self, seconds: float, now: float, thorough: bool) -> None:
        """Wait for the pids that files name. If `thorough`, also for open files and a reading of each process."""
        deadline = time.monotonic() + seconds
        for errand in (
            (self._by_pid, self._by_file, self._by_succession, self._sampler) if thorough else (self._by_pid,)
        ):
            errand.wait(max(deadline - time.monotonic(), 0))
            self.poll(now)
        if thorough and self._living and time.monotonic() < deadline:
            time.sleep(_GLANCE)
            self._sample()
            self._sampler.wait(max(deadline - time.monotonic(), _GLANCE))
            self.poll(now)
        self._note_successions()

    def save(self, one: Followed, run: Run, end: End | None) -> None:
        """Put what was seen in the record. `end` is the ending in its console."""
        # Until a log has a point, only a name that no later training shares ties a record to this one.
        if not (one.unsaved and one.sighting and (run.metrics or one.began or one.exit)):
            return
        if one.exit and end:
            one.exit = replace(one.exit, outcome=end.outcome, reason=end.reason, detail=end.detail)
        seen = kept(one.run, Sighting)
        new = None if seen and seen.is_of(one.sighting.pid, one.sighting.started) else one.sighting
        keep(run, new, one.exit, one.departure)
        one.unsaved = False

    def _recall(self, one: Followed) -> None:
        """The record speaks for a process that is not being watched; a run that goes on disproves its exit."""
        one.departure = one.departure or kept(one.run, Departure)
        if one.trainer or one.unsaved:
            return
        seen, exit = kept(one.run, Sighting), kept(one.run, Exit)
        if seen and not (one.sighting and one.sighting.started > seen.started + 1):
            one.sighting = seen
            if exit and seen.is_of(exit.pid, exit.started) and exit.pid != one.disproved:
                one.exit, one.over_at, one.writer = exit, exit.at, Writer(exit.pid, "exited", exit_code=exit.code)
        if one.writer and (one.run.active_at or 0) > one.over_at + _LAST_WORDS:
            one.disproved, one.writer, one.exit, one.usage, one.sighting = one.writer.pid, None, None, None, seen

    def _take(self, one: Followed, found: Answer, now: float) -> bool:
        if found.trainer and not (one.trainer and one.trainer.sighting.pid == found.trainer.sighting.pid):
            trainer = one.trainer = self._living.setdefault(found.trainer.sighting.pid, found.trainer)
            one.succession = Succession(trainer.sighting.pid, found.trainer.files)
            self._with_trainer.add(found.key)
            seen, new = one.sighting, trainer.sighting
            # The first sighting stands: the script may have been edited since.
            one.sighting = seen if seen and seen.host == new.host and seen.is_of(new.pid, new.started) else new
            one.exit, one.unsaved, self._sample_at = None, trainer.own, 0.0
            return True
        if found.gone and found.gone != one.disproved and not one.writer:
            was_seen = one.sighting is not None and one.sighting.pid == found.gone
            one.writer = Writer(found.gone, "exited", inferred="is gone", doubtful=not was_seen)
            one.over_at = now - _LAST_WORDS + 1  # it may have gone long ago, so any further point disproves it
            return True
        return False

    def _take_departures(self) -> set[str]:
        changed = set()
        while self._departures:
            key, departure = self._departures.popleft()
            if (one := self.followed.get(key)) and one.trainer and departure != one.departure:
                one.departure, one.unsaved = departure, one.trainer.own
                one.moved_on = _has_departed(one)
                changed.add(key)
        return changed

    def _follow(self, now: float) -> set[str]:
        writers = {trainer: trainer.writer() for trainer in self._living.values()}
        changed, self._living = set(), {}
        for key in list(self._with_trainer):
            if not ((one := self.followed.get(key)) and (trainer := one.trainer)):
                self._with_trainer.remove(key)
            else:
                if (writer := writers[trainer]) != one.writer or trainer.usage is not one.usage:
                    one.writer, one.usage = writer, trainer.usage
                    changed.add(key)
                if writer.state == "exited":
                    one.exit = Exit(writer.pid, trainer.sighting.started, now, writer.exit_code)
                    one.trainer, one.over_at, one.unsaved, one.pause = None, now, trainer.own, 0.0
                else:
                    self._living[writer.pid] = trainer
        return changed

    def _note_successions(self) -> None:
        """A sweep in one process: how that process ends says nothing of the runs that it had left behind."""
        for one in self.followed.values():
            one.moved_on = _has_departed(one)
        seen = [(one.sighting, one) for one in self.followed.values() if one.sighting and one.began]
        by_process: list[tuple[Sighting, list[Followed]]] = []
        # A pid alone is no process: it is used again after a reboot, and in each new container.
        for own, one in sorted(seen, key=lambda pair: (pair[0].host, pair[0].pid, pair[0].started)):
            last = by_process[-1][0] if by_process else None
            if not (last and last.host == own.host and last.is_of(own.pid, own.started)):
                by_process.append((own, []))
            by_process[-1][1].append(one)
        for _, some in by_process:
            latest = max(one.began for one in some)
            for one in some:
                one.moved_on |= one.began < latest and bool(one.run.metrics) and _last_write(one) < latest + 1

    def _start_searches(self) -> None:
        if self._pid_due and self._by_pid.free:
            wanted, self._pid_due = self._pid_due, {}
            self._by_pid.start(partial(self._search_pids, wanted))
        if self._file_due and self._by_file.free:
            wanted, self._file_due = self._file_due, {}
            self._by_file.start(partial(self._search_files, wanted))

    def _search_pids(self, wanted: Mapping[str, Clues]) -> None:
        from rltui.host.search import by_pid

        self._found.extend([(found, wanted[found.key]) for found in by_pid(wanted)])

    def _search_files(self, wanted: Mapping[str, Clues]) -> None:
        from rltui.host.search import by_open_file

        self._found.extend([(found, None) for found in by_open_file(wanted)])

    def _search_successors(self, staying: Sequence[Followed]) -> None:
        for one in staying:
            with suppress(OSError):
                if (seen := one.sighting) and one.succession and (last := one.succession.left_at(one.logs)):
                    self._departures.append((one.run.key, Departure(seen.pid, seen.started, last)))

    def _sample(self) -> None:
        trainers = list(self._living.values())
        first = any(len(trainer.usage.memory) < 2 for trainer in trainers)
        self._sample_at = time.monotonic() + (1.0 if first else _SAMPLE)
        self._sampler.start(partial(_measure, trainers))


def _last_write(one: Followed) -> float:
    """Its console does not count, since the process's next run writes there too."""
    console = (one.sighting.console, one.sighting.errors) if one.sighting else ()
    return max((origin.mtime for origin in one.run.origins if origin.path not in console), default=written_at(one.run))


def _has_departed(one: Followed) -> bool:
    seen, departure = one.sighting, one.departure
    if not (seen and departure and seen.is_of(departure.pid, departure.started)):
        return False
    return _last_write(one) <= departure.last_write + _SAME_TIME


def _wants_search(one: Followed) -> bool:
    active = one.run.active_at or 0
    if one.run.end or (one.exit and active <= one.exit.at):
        return False
    return not one.searched_at or (not one.trainer and active > one.searched_at + one.pause)


def _measure(trainers: Sequence[TrainerProcess]) -> None:
    from rltui.host.gpus import devices

    found = devices()
    for trainer in trainers:
        trainer.measure(found)
