"""Keeping up with the process of each run: when to search for it, measure it, and look for its next run."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial

from rltui.host.code.capture import Capture
from rltui.host.followed import LAST_WORDS, Followed, is_replaced
from rltui.host.gpus import devices
from rltui.host.launchers import launcher_of
from rltui.host.probe import CODE, FIRST_USAGE, SEARCH, SUCCESSORS, USAGE, Look, Probe
from rltui.host.search import Clues, Succession, in_event_files, search
from rltui.host.sighting import CodeSighting, Departure, Exit, Sighting
from rltui.host.trainer import TICK, TrainerProcess
from rltui.model import Run, Writer

_RETRY = (5.0, 600.0)  # seconds before a run that keeps growing is searched for again: at first, and at most
_USAGE_PER_RUN = 0.03  # seconds more between readings, since each one starts a round through all the runs
_GLANCE = 0.2  # seconds over which a one-shot command measures the CPU
_CODE_PATIENCE = 9.0  # seconds that it waits for their code; just short of when the probe counts as stuck
_RECENT = 6 * 3600.0  # seconds; by then a silent run is inactive anyway

_Found = TrainerProcess | Departure | CodeSighting | int  # the last is a pid that is gone, or 0


class Writers:
    def __init__(self, probe: Probe) -> None:
        self.followed: dict[str, Followed] = {}  # by run key
        self.changed: set[str] = set()  # the keys of those with news, until the observer takes them
        self._probe = probe
        self._runs: set[Run] = set()  # of the last look
        self._beginnings: dict[Followed, tuple[Sighting, float]] = {}  # of those with a process and an event file
        self._living: dict[int, TrainerProcess] = {}  # by pid
        self._wanted: dict[str, Clues] = {}  # for the next search
        self._without_code: dict[str, TrainerProcess] = {}  # by run key
        self._found: deque[tuple[str, _Found]] = deque()  # filled on the probe's thread

    def look(self, runs: Sequence[Run], files: Callable[[Run], tuple[str, ...]], now: float) -> None:
        """Take in the runs that are new or have changed, and note for the next search those that need one."""
        present, new = set(runs), [run for run in runs if run not in self._runs]
        for key in {run.key for run in self._runs - present} - {run.key for run in new}:
            self.followed.pop(key, None)
            self.changed.add(key)
        for run in new:
            self._take_in(run, files(run), now)
        self._runs = present

    def poll(self, now: float) -> set[str]:
        """The keys of the runs whose process has changed. An exit shows at once, its usage every few seconds."""
        changed = set()
        while self._found:
            key, found = self._found.popleft()
            if (one := self.followed.get(key)) and self._take(one, found, now):
                changed.add(key)
        if self._living:
            changed |= self._follow(now)
        self.changed |= changed
        return changed

    def ask(self, now: float) -> None:
        """Hand the probe the first look that is due."""
        usage = USAGE._replace(seconds=USAGE.seconds + _USAGE_PER_RUN * len(self.followed))
        if not all(trainer.usage.cpu for trainer in self._living.values()):
            usage = FIRST_USAGE
        looks = (CODE, self._without_code), (SEARCH, self._wanted), (usage, self._living), (SUCCESSORS, self._living)
        for look, subjects in looks:
            if subjects and self._probe.is_due(look, now):
                self._start(look, now)
                return

    def settle(self, seconds: float, now: float, thorough: bool) -> None:
        """Wait for the search. If `thorough`, also for the runs that follow, and each process's usage and code."""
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
        if thorough and self._without_code:
            deadline = time.monotonic() + _CODE_PATIENCE
            finish(CODE)

    def note_successions(self) -> None:
        """Find which runs were left behind by a process that runs a whole sweep."""
        for key in self.changed & self.followed.keys():
            one = self.followed[key]
            if is_replaced(one.run) and one.trainer and (own := one.sighting) and not one.has_departed:
                one.departure, one.unsaved = Departure(own.pid, own.started, one.last_write), one.trainer.own
        beginnings = {one: (one.sighting, one.began) for one in self.followed.values() if one.began and one.sighting}
        if beginnings != self._beginnings:
            self._beginnings, last_began = beginnings, _last_beginnings(beginnings)
            for key, one in self.followed.items():
                if one.last_began != last_began.get(one, 0.0):
                    one.last_began = last_began.get(one, 0.0)
                    self.changed.add(key)

    def _take_in(self, run: Run, logs: tuple[str, ...], now: float) -> None:
        one = self.followed.get(run.key)
        if one and is_replaced(run) and one.is_newcomer:
            one = None
        paths = [origin.path for origin in run.origins]
        if one is None or paths != [origin.path for origin in one.run.origins]:
            one = self.followed[run.key] = one or Followed(run)
            named = in_event_files(paths)
            one.began, one.searched_at, one.pause = named.began if named else 0.0, 0.0, 0.0
        one.run, one.logs = run, logs
        one.recall()
        self.changed.add(run.key)
        if one.wants_search:
            one.searched_at, one.pause = now, min(max(2 * one.pause, _RETRY[0]), _RETRY[1])
            seen = None if one.sighting and one.sighting.pid == one.disproved else one.sighting
            host = run.launch.host if run.launch else ""
            recent = now - (run.active_at or 0) < _RECENT
            self._wanted[run.key] = Clues(logs, seen, host, recent, run.active_at or math.inf)

    def _take(self, one: Followed, found: _Found, now: float) -> bool:
        """True if it is news."""
        match found:
            case TrainerProcess(sighting=new) if not (one.trainer and one.trainer.sighting.pid == new.pid):
                one.trainer = self._living.setdefault(new.pid, found)
                one.succession = Succession(new.pid, found.files)
                seen, new = one.sighting, one.trainer.sighting
                # The first sighting stands: the script may have been edited since.
                one.sighting = seen if seen and seen.is_same(new) else new
                one.exit, one.unsaved = None, one.trainer.own
                one.trainer.code = one.trainer.code or one.own_code
                if one.trainer.start and not one.own_code:
                    self._without_code[one.run.key] = one.trainer
            case CodeSighting():
                one.code, one.unsaved = found, True
            case Departure() if one.trainer and found != one.departure:
                one.departure, one.unsaved = found, one.trainer.own
            case int(gone) if gone not in (0, one.disproved) and not one.writer:
                was_seen = one.sighting is not None and one.sighting.pid == gone
                one.writer = Writer(gone, "exited", inferred="is gone", doubtful=not was_seen)
                one.over_at = now - LAST_WORDS + 1  # it may have gone long ago, so any further point disproves it
            case _:
                return False
        return True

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
                changed.add(key)
            else:
                self._living[writer.pid] = trainer
        return changed

    def _start(self, look: Look, now: float) -> None:
        if look is SEARCH:
            wanted, self._wanted = self._wanted, {}
            self._probe.start(look, now, partial(self._search, wanted))
        elif look is CODE:
            trainers, self._without_code = self._without_code, {}
            self._probe.start(look, now, partial(self._keep_code, trainers))
        elif look is SUCCESSORS:
            staying = [one for one in self.followed.values() if one.trainer and not one.moved_on]
            self._probe.start(look, now, partial(self._search_successors, staying))
        else:
            self._probe.start(look, now, partial(_measure, list(self._living.values())))

    def _search(self, wanted: Mapping[str, Clues]) -> None:
        for key, found in search(wanted):  # one by one, since a later one may hang
            if isinstance(found, TrainerProcess) and found.own:
                found.launcher = launcher_of(found)
            self._found.append((key, found))

    def _keep_code(self, trainers: Mapping[str, TrainerProcess]) -> None:
        capture = cache(Capture)
        for key, trainer in trainers.items():
            with suppress(OSError):  # with nowhere to write, its code stays unknown
                seen = trainer.sighting
                # A process that runs a whole sweep read its files once, while a notebook's kernel goes on reading.
                if not (trainer.code and trainer.start and trainer.start.program):
                    trainer.code = CodeSighting(
                        seen.pid, seen.started, capture(trainer.start).keep(seen.started + TICK)
                    )
                self._found.append((key, trainer.code))

    def _search_successors(self, staying: Sequence[Followed]) -> None:
        for one in staying:
            with suppress(OSError):
                if (seen := one.sighting) and one.succession and (last := one.succession.left_at(one.logs)):
                    self._found.append((one.run.key, Departure(seen.pid, seen.started, last)))


def _last_beginnings(beginnings: Mapping[Followed, tuple[Sighting, float]]) -> dict[Followed, float]:
    """For each run, when its process last began one. A pid alone is no process: each new container uses it again."""
    processes: list[tuple[Sighting, list[Followed]]] = []
    seen = [(own, one) for one, (own, _) in beginnings.items()]
    for own, one in sorted(seen, key=lambda pair: (pair[0].host, pair[0].pid, pair[0].started)):
        if not (processes and processes[-1][0].is_same(own)):
            processes.append((own, []))
        processes[-1][1].append(one)
    found: dict[Followed, float] = {}
    for _, some in processes:
        found |= dict.fromkeys(some, max(one.began for one in some))
    return found


def _measure(trainers: Sequence[TrainerProcess]) -> None:
    found = devices()
    for trainer in trainers:
        trainer.measure(found)
