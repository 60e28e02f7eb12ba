"""All that is known of one run's process and job, and what follows from it."""

from __future__ import annotations

from dataclasses import dataclass, replace

from rltui.host.search import Succession
from rltui.host.sighting import CodeSighting, Departure, Exit, JobSighting, Sighting, keep, kept, written_at
from rltui.host.trainer import TrainerProcess
from rltui.model import DATED, End, Job, Run, Usage, Writer
from rltui.scan.file_names import process_of

LAST_WORDS = 3.0  # seconds after an exit in which the process's last output may still be read
_SAME_TIME = 0.001  # seconds by which two readings of a file's time may differ through rounding


@dataclass(eq=False)
class Followed:
    run: Run
    logs: tuple[str, ...] = ()  # real paths
    began: float = 0.0  # when its newest event file was made
    last_began: float = 0.0  # the same among all runs of its process
    sighting: Sighting | None = None
    exit: Exit | None = None
    departure: Departure | None = None
    code: CodeSighting | None = None
    unsaved: bool = False  # one of these four is not in its record yet
    trainer: TrainerProcess | None = None  # while it lives
    succession: Succession | None = None
    writer: Writer | None = None
    usage: Usage | None = None
    over_at: float = 0.0  # when the process exited, or was found missing
    disproved: int = 0  # a pid that the run has outlived
    searched_at: float = 0.0
    pause: float = 0.0  # seconds until the next search
    job_sighting: JobSighting | None = None
    job: Job | None = None

    @property
    def last_write(self) -> float:
        """Its console does not count, since the process's next run writes there too."""
        console = (self.sighting.console, self.sighting.errors) if self.sighting else ()
        return max((one.mtime for one in self.run.origins if one.path not in console), default=written_at(self.run))

    @property
    def own_code(self) -> CodeSighting | None:
        """Not that of an earlier process in the same place."""
        seen, codes = self.sighting, (kept(self.run, CodeSighting), self.code)
        return next((code for code in codes if code and seen and seen.is_of(code.pid, code.started)), None)

    @property
    def has_departed(self) -> bool:
        seen, departure = self.sighting, self.departure
        if not (seen and departure and seen.is_of(departure.pid, departure.started)):
            return False
        return is_replaced(self.run) or self.last_write <= departure.last_write + _SAME_TIME

    @property
    def moved_on(self) -> bool:
        """Its process has begun another run since, so how that process ends says nothing of this one."""
        overtaken = self.began < self.last_began and bool(self.run.metrics) and self.last_write < self.last_began + 1
        return overtaken or self.has_departed

    @property
    def is_newcomer(self) -> bool:
        """Its process has only begun an event file, whose first point will show if it resumes or starts anew."""
        if not (self.sighting and self.run.metrics):
            return False
        pid = str(self.sighting.pid)
        own = [origin for origin in self.run.origins if (process := process_of(origin.path)) and process[1] == pid]
        return bool(own) and not any(origin.series for origin in own)

    @property
    def wants_search(self) -> bool:
        active = self.run.active_at or 0
        if self.run.end or is_replaced(self.run) or (self.exit and active <= self.exit.at):
            return False
        return not self.searched_at or (not self.trainer and active > self.searched_at + self.pause)

    def recall(self) -> None:
        """The record speaks for a process that is not being watched; a run that goes on disproves its exit."""
        run = self.run
        self.departure = self.departure or kept(run, Departure)
        if self.trainer or self.unsaved:
            return
        seen, exit = kept(run, Sighting), kept(run, Exit)
        # With no dates in the log, the file's time is that of the launch which followed.
        dated = run.track is not None and not run.track.watched and run.track.time[-1] >= DATED
        written_by_later = is_replaced(run) and not dated
        if written_by_later:
            self.disproved = 0
        if seen and not (self.sighting and self.sighting.started > seen.started + 1):
            self.sighting = seen
            if exit and seen.is_of(exit.pid, exit.started) and exit.pid != self.disproved:
                self.exit, self.over_at, self.writer = exit, exit.at, Writer(exit.pid, "exited", exit_code=exit.code)
        if self.writer and not written_by_later and (run.active_at or 0) > self.over_at + LAST_WORDS:
            self.disproved, self.sighting = self.writer.pid, seen
            self.writer = self.exit = self.usage = None

    def save(self, shown: Run, end: End | None) -> None:
        """Put what was seen in the record. `end` is the ending in its console."""
        # Until a log has a point, only a name that no later training shares ties a record to this one.
        if not (self.unsaved and self.sighting and (shown.metrics or self.began or self.exit)):
            return
        if not self.exit and self.is_newcomer:
            return
        if self.exit and end:
            self.exit = replace(self.exit, outcome=end.outcome, reason=end.reason, detail=end.detail)
        seen = kept(self.run, Sighting)
        new = None if seen and seen.is_of(self.sighting.pid, self.sighting.started) else self.sighting
        code = None if self.own_code == kept(self.run, CodeSighting) else self.own_code
        keep(shown, new, self.exit, self.departure, code)
        self.unsaved = False


def is_replaced(run: Run) -> bool:
    """Whoever writes to its file or folder now is busy with a later launch."""
    return run.turn is not None and not run.turn.last
