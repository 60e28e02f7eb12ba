"""Keeping up with the process of each run: when to search for it, and what to remember of it."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from rltui.host.gpus import devices
from rltui.host.probe import FIRST_USAGE, SEARCH, SUCCESSORS, USAGE, Look, Probe
from rltui.host.search import Answer, Clues, Succession, in_event_files, search
from rltui.host.sighting import Departure, Exit, Sighting, keep, kept, written_at
from rltui.host.trainer import TrainerProcess
from rltui.model import DATED, End, Run, Usage, Writer
from rltui.scan.file_names import process_of

_RETRY = (5.0, 600.0)  # seconds before a run that keeps growing is searched for again: at first, and at most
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
    def __init__(self, probe: Probe) -> None:
        self.followed: dict[str, Followed] = {}  # by run key
        self._probe = probe
        self._living: dict[int, TrainerProcess] = {}  # by pid
        self._wanted: dict[str, Clues] = {}  # for the next search
        self._answers: deque[Answer] = deque()  # these two are filled on the probe's thread
        self._departures: deque[tuple[str, Departure]] = deque()

    def look(self, runs: Sequence[Run], files: Callable[[Run], Iterable[str]], now: float) -> None:
        """Take in the runs as they are now, and note for the next search those that are new or have grown."""
        before, self.followed = self.followed, {}
        for run in runs:
            known = before.get(run.key)
            if known and _is_replaced(run) and _is_newcomer(known):
                known = None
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
                self._wanted[run.key] = Clues(one.logs, seen, host, recent, run.active_at or math.inf)
        self._note_successions()

    def poll(self, now: float) -> set[str]:
        """The keys of the runs whose process has changed. An exit shows at once, its usage every few seconds."""
        changed = set()
        while self._answers:
            found = self._answers.popleft()
            if (one := self.followed.get(found.key)) and self._take(one, found, now):
                changed.add(found.key)
        changed |= self._take_departures()
        if self._living:
            changed |= self._follow(now)
        return changed

    def ask(self, now: float) -> None:
        """Hand the probe the first look that is due."""
        new = any(not trainer.usage.cpu for trainer in self._living.values())
        usage = FIRST_USAGE if new else USAGE
        if self._wanted and self._probe.is_due(SEARCH, now):
            self._start(SEARCH, now)
        elif self._living and self._probe.is_due(usage, now):
            self._start(usage, now)
        elif self._living and self._probe.is_due(SUCCESSORS, now):
            self._start(SUCCESSORS, now)

    def settle(self, seconds: float, now: float, thorough: bool) -> None:
        """Wait for the search. If `thorough`, also for the runs that follow these, and a reading of each process."""
        deadline = time.monotonic() + seconds

        def finish(look: Look) -> None:
            if self._probe.wait(deadline - time.monotonic()):
                self._start(look, now)
                self._probe.wait(max(deadline - time.monotonic(), _GLANCE))
            self.poll(now)

        if self._wanted:
            finish(SEARCH)
        if thorough and self._living:
            finish(SUCCESSORS)
            finish(USAGE)
            time.sleep(_GLANCE)
            finish(USAGE)
        self._note_successions()

    def save(self, one: Followed, run: Run, end: End | None) -> None:
        """Put what was seen in the record. `end` is the ending in its console."""
        # Until a log has a point, only a name that no later training shares ties a record to this one.
        if not (one.unsaved and one.sighting and (run.metrics or one.began or one.exit)):
            return
        if not one.exit and _is_newcomer(one):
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
        # With no dates in the log, the file's time is that of the launch which followed.
        written_by_later = _is_replaced(one.run) and not _is_dated(one.run)
        if written_by_later:
            one.disproved = 0
        if seen and not (one.sighting and one.sighting.started > seen.started + 1):
            one.sighting = seen
            if exit and seen.is_of(exit.pid, exit.started) and exit.pid != one.disproved:
                one.exit, one.over_at, one.writer = exit, exit.at, Writer(exit.pid, "exited", exit_code=exit.code)
        if one.writer and not written_by_later and (one.run.active_at or 0) > one.over_at + _LAST_WORDS:
            one.disproved, one.writer, one.exit, one.usage, one.sighting = one.writer.pid, None, None, None, seen

    def _take(self, one: Followed, found: Answer, now: float) -> bool:
        if found.trainer and not (one.trainer and one.trainer.sighting.pid == found.trainer.sighting.pid):
            trainer = one.trainer = self._living.setdefault(found.trainer.sighting.pid, found.trainer)
            one.succession = Succession(trainer.sighting.pid, found.trainer.files)
            seen, new = one.sighting, trainer.sighting
            # The first sighting stands: the script may have been edited since.
            one.sighting = seen if seen and seen.host == new.host and seen.is_of(new.pid, new.started) else new
            one.exit, one.unsaved = None, trainer.own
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
        for key, one in self.followed.items():
            if not (trainer := one.trainer):
                continue
            writer = writers[trainer]
            if writer != one.writer or trainer.usage is not one.usage:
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
            if _is_replaced(one.run) and one.trainer and (own := one.sighting) and not _has_departed(one):
                one.departure, one.unsaved = Departure(own.pid, own.started, _last_write(one)), one.trainer.own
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

    def _start(self, look: Look, now: float) -> None:
        if look is SEARCH:
            wanted, self._wanted = self._wanted, {}
            self._probe.start(look, now, partial(self._search, wanted))
        elif look is SUCCESSORS:
            staying = [one for one in self.followed.values() if one.trainer and not one.moved_on]
            self._probe.start(look, now, partial(self._search_successors, staying))
        else:
            self._probe.start(look, now, partial(_measure, list(self._living.values())))

    def _search(self, wanted: Mapping[str, Clues]) -> None:
        for answer in search(wanted):  # one by one, since a later one may hang
            self._answers.append(answer)

    def _search_successors(self, staying: Sequence[Followed]) -> None:
        for one in staying:
            with suppress(OSError):
                if (seen := one.sighting) and one.succession and (last := one.succession.left_at(one.logs)):
                    self._departures.append((one.run.key, Departure(seen.pid, seen.started, last)))


def _last_write(one: Followed) -> float:
    """Its console does not count, since the process's next run writes there too."""
    console = (one.sighting.console, one.sighting.errors) if one.sighting else ()
    return max((origin.mtime for origin in one.run.origins if origin.path not in console), default=written_at(one.run))


def _has_departed(one: Followed) -> bool:
    seen, departure = one.sighting, one.departure
    if not (seen and departure and seen.is_of(departure.pid, departure.started)):
        return False
    return _is_replaced(one.run) or _last_write(one) <= departure.last_write + _SAME_TIME


def _is_newcomer(one: Followed) -> bool:
    """Whether its process has only begun an event file, whose first point will show if it resumes or starts anew."""
    if not (one.sighting and one.run.metrics):
        return False
    pid = str(one.sighting.pid)
    own = [origin for origin in one.run.origins if (process := process_of(origin.path)) and process[1] == pid]
    return bool(own) and not any(origin.series for origin in own)


def _is_dated(run: Run) -> bool:
    return run.track is not None and not run.track.watched and bool(run.track.time[-1] >= DATED)


def _is_replaced(run: Run) -> bool:
    """Whoever writes to its file or folder now is busy with a later launch."""
    return run.turn is not None and not run.turn.last


def _wants_search(one: Followed) -> bool:
    active = one.run.active_at or 0
    if one.run.end or _is_replaced(one.run) or (one.exit and active <= one.exit.at):
        return False
    return not one.searched_at or (not one.trainer and active > one.searched_at + one.pause)


def _measure(trainers: Sequence[TrainerProcess]) -> None:
    found = devices()
    for trainer in trainers:
        trainer.measure(found)
