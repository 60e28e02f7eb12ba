"""Whether a run is alive, by its log, its process and its job. docs/reference/status.md has the rules as a table."""

from __future__ import annotations

import math
import signal
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rltui.analysis.reduce import middle
from rltui.analysis.status.progress import Progress
from rltui.analysis.status.timeline import Cadence
from rltui.analysis.wording import count, duration
from rltui.model import End, Job, Outcome, Run, Writer, printable
from rltui.model.process import FROM_COMMAND, FROM_MODEL, FROM_SCRIPT
from rltui.vocabulary import Kind, kind_of

# An exit that nobody watched is believed only after these seconds of silence, since a run that goes on writing is
# running. A doubtful one also needs twice the run's longest routine gap.
LEAST_SILENCE = 3.0
_ASKED_TO_STOP = {signal.SIGINT: "Ctrl-C", signal.SIGTERM: "SIGTERM", signal.SIGHUP: "SIGHUP"}
_SHELL_SIGNALS = 128  # a wrapper passes on a death by signal n as the code 128 + n
_JOB_ENDS: dict[str, tuple[Outcome, str]] = {
    "TIMEOUT": ("crashed", "reached its SLURM time limit"),
    "DEADLINE": ("crashed", "reached its SLURM deadline"),
    "OUT_OF_MEMORY": ("crashed", "ran out of memory"),
    "NODE_FAIL": ("crashed", "lost its node"),
    "BOOT_FAIL": ("crashed", "lost its node"),
    "FAILED": ("crashed", "failed"),
    "CANCELLED": ("stopped", "was cancelled"),
    "PREEMPTED": ("stopped", "was preempted"),
    "COMPLETED": ("closed", "completed"),  # the exit code of the batch script's last line, whatever the training's was
}

State = Literal["running", "stalled", "inactive", "finished", "crashed", "stopped", "ended", "unreachable"]
ENDED = ("finished", "crashed", "stopped", "ended", "inactive")

GRACE = 60.0  # seconds; saving a checkpoint or a video holds up even the quickest logger this long
MISSED_POINTS = 3  # this many intervals of silence are a stall,
BATCH_SECONDS = 900.0  # and as many again up to this long, for loggers that write several points at once
GIVE_UP = 5  # this many times the silence of a stall makes a run inactive,
GIVE_UP_SECONDS = 3600.0  # but never less than the time in which a queue may start it again
# With no cadence to go by, a log is given a day's share for each of its points, within these bounds.
UNTIMED_SECONDS = (1800.0, 6 * 3600.0)
DAY = 86400.0
LARGEST_SHORTFALL = 0.05  # of the budget; a log that is coarser than this cannot show that it got there
# Episode logs lag by one unfinished episode for each parallel environment; 16 is the most in common use.
PARALLEL_EPISODES, EPISODE_SHORTFALL = 16, 0.02


def exit_of(run: Run, cadence: Cadence | None, silent: float, patience: float) -> End | None:
    """None while it may be alive. The outcome is `exited` for a clean exit, and `closed` where it is not known."""
    writer, job = run.writer, run.job
    if writer and writer.state != "exited":
        return None
    needed = max(LEAST_SILENCE, 2 * cadence.longest) if cadence and writer and writer.doubtful else LEAST_SILENCE
    own = _of_process(writer) if writer and (not writer.inferred or silent >= needed) else None
    jobs = _of_job(job, job.ended_at - (run.active_at or 0) <= patience) if job and job.ended_at else None
    # SLURM knows why it sent a signal, and the process knows its own exit code.
    by_itself = (writer is not None and (writer.exit_code or -1) > 0) or (own is not None and own.outcome == "exited")
    end = own if by_itself or not jobs or (own and jobs.outcome == "closed") else jobs
    if end and end.outcome in ("closed", "crashed") and (lost := _diverged(run)):
        return End("crashed", f"{end.reason} after {lost} turned NaN")
    return end


def _of_process(writer: Writer) -> End:
    who, code = f"process {writer.pid}", writer.exit_code
    if code is None:
        return End("closed", f"{who} {writer.inferred or 'exited'}")
    number = -code if code < 0 else code - _SHELL_SIGNALS
    if number in _ASKED_TO_STOP:
        return End("stopped", f"{who} was stopped by {_ASKED_TO_STOP[signal.Signals(number)]}")
    if code < 0:
        name = next((one.name for one in signal.Signals if one == number), f"signal {number}")
        return End("crashed", f"{who} was killed by {name}")
    return End("crashed" if code else "exited", f"{who} exited with code {code}")


def _of_job(job: Job, to_the_end: bool) -> End:
    """A job may hold several trainings. Its fate is that of the one that wrote up to its end."""
    if job.state in _JOB_ENDS and to_the_end:
        outcome, words = _JOB_ENDS[job.state]
        return End(outcome, f"job {job.id} {words}")
    return End("closed", f"job {job.id} has {'ended' if job.state in _JOB_ENDS else 'left the queue'}")


def _diverged(run: Run) -> str | None:
    lost = (name for name, series in run.logged.items() if math.isnan(series.value[-1]))
    return next((name for name in lost if kind_of(name) is Kind.LOSS and _had_numbers(run, name)), None)


def _had_numbers(run: Run, name: str) -> bool:
    """Some loggers write NaN for a loss that is not computed yet, or not at every point."""
    values = run.metrics[name].value[-50:]
    real = values == values
    return bool(real.any()) and not (~real[:-1] & real[1:])[real.argmax() :].any()


@dataclass(frozen=True)
class Status:
    state: State
    evidence: str  # reads on from the state, as in "stalled: no point for 14m, usually every 20s"; safe to show
    silent_seconds: float | None = None
    left_seconds: float | None = None  # counts down between points; only while running
    ends_at: float | None = None  # Unix time
    next_point_in: float | None = None  # None where unknown or overdue


def judge(run: Run, progress: Progress, cadence: Cadence | None, now: float) -> Status:
    if failure := run.shared_failure:
        own = _status(_without_failure(run), progress, cadence, now)
        if own.state == "finished" or not failure.last_resort:
            later = f"its process, which ran other runs too, then failed: {printable(failure.reason)}"
            return replace(own, evidence=f"{own.evidence}; {later}")
    return _status(run, progress, cadence, now)


def _without_failure(run: Run) -> Run:
    end = run.end if run.end and run.end.outcome != "crashed" else End("closed", "its log ends")
    return replace(run, end=end, writer=run.writer and replace(run.writer, exit_code=None), job=None)


def _status(run: Run, progress: Progress, cadence: Cadence | None, now: float) -> Status:
    silent = None if run.active_at is None else max(0.0, now - run.active_at)
    patience = _patience(cadence) + run.slack
    exit = None if run.loading or run.unreachable else exit_of(run, cadence, silent or 0, patience)
    if run.turn and not run.turn.last and not exit:  # whatever process or job still lives is busy with the later launch
        run, exit = replace(run, writer=None, job=None), End("closed", "a later launch took its place")
    verdict = _ending(run, progress, exit, quiet=(silent or 0) > patience) or _hindrance(run)
    state, evidence = verdict or _activity(run, cadence, silent, patience)
    if state != "running":
        return Status(state, evidence, silent)
    waited, left = silent or 0.0, progress.remaining_seconds
    if left is not None:
        # Once a point is late, more waiting brings the end no nearer.
        left = max(0.0, left - min(waited, (cadence.longest if cadence else 0) + run.slack))
    due = cadence.usual - waited if cadence and silent is not None and waited <= cadence.usual else None
    return Status(state, evidence, silent, left, None if left is None else now + left, due)


def _patience(cadence: Cadence | None) -> float:
    """The silence that is still normal for this run."""
    if cadence is None:
        return GRACE
    missed = MISSED_POINTS * cadence.usual
    return max(GRACE, missed + min(missed, BATCH_SECONDS), 2 * cadence.longest)


def _ending(run: Run, progress: Progress, exit: End | None, quiet: bool) -> tuple[State, str] | None:
    """The log speaks first, and then the `exit` of its process or job."""
    end = run.end
    reason = printable(end.reason) if end else ""
    if end and end.outcome == "crashed":
        return "crashed", reason or "the log ends in an error"
    if end and end.outcome == "finished":
        return "finished", reason or "the log says so"
    if run.trial and run.trial.pruned:  # even at its last step
        return "stopped", reason
    # Silence proves nothing while the files are out of reach or half read, or the process is suspended.
    quiet = quiet and not (run.loading or _hindrance(run))
    shortfall = ""
    if progress.total and progress.done is not None:
        budget, short = f"{count(progress.total)} {progress.unit}", progress.total - progress.done
        over = bool(end or exit or quiet)
        if short <= 0 or (over and _is_last_point(run, short, progress.total)):
            reached = "reached its budget" if short <= 0 else f"last point within {count(short)} of its budget"
            if exit and exit.outcome == "crashed" and not (end and end.outcome == "stopped"):
                return "crashed", f"{reached} of {budget}, but {printable(exit.reason)}"
            if _may_go_on(run, over):
                return _hindrance(run) or ("running", f"{reached} of {budget}, but its process goes on")
            return "finished", f"{reached} of {budget}"
        shortfall = f", {count(short)} short of {budget}"
    if end and end.outcome == "stopped":
        return "stopped", reason or "interrupted"
    if exit and exit.outcome in ("crashed", "stopped"):
        return ("crashed" if exit.outcome == "crashed" else "stopped"), printable(exit.reason) + shortfall
    return _closing(run, exit, shortfall, quiet)


def _closing(run: Run, exit: End | None, shortfall: str, quiet: bool) -> tuple[State, str] | None:
    """For a run with no sign of a failure, no end mark of the training itself, and no budget that it has reached."""
    mark = run.end or exit
    if not mark or run.loading:  # a tracker's mark may be read before its points
        return None
    # A framework that closes its log after Ctrl-C also exits with code 0 then.
    if mark.by_tracker and exit and exit.outcome == "exited":
        mark = exit
    reason = printable(mark.reason) or "the log was closed"
    if shortfall:
        return "stopped", reason + shortfall
    if not _has_trained(run):
        return ("stopped" if run.total else "ended"), f"{reason}, before its first step"
    if mark.outcome == "exited":
        return "finished", reason
    alive = run.writer is not None and run.writer.state != "exited"
    if mark.by_tracker and alive and not quiet:  # its exit code may yet tell
        return "running", f"{reason}, but its process goes on"
    return "ended", f"{reason}, and no budget is known"


def _has_trained(run: Run) -> bool:
    """An evaluation at step 0 is no training yet, and neither are readings of the machine."""
    if run.track:
        return run.track.reached > 0
    return any(series.step[-1] > 0 for series in run.metrics.values() if series.unit != "samples")


def _may_go_on(run: Run, over: bool) -> bool:
    """A budget that was read off a living process may be only a part of what it will do."""
    source, alive = run.total_source or "", run.writer is not None and run.writer.state != "exited"
    return alive and (source.startswith((FROM_SCRIPT, FROM_MODEL)) or (source.startswith(FROM_COMMAND) and not over))


def _is_last_point(run: Run, short: float, total: float) -> bool:
    """Whether a run that used its whole budget could have left this as its last point."""
    if run.track is None or short > LARGEST_SHORTFALL * total:
        return False
    with np.errstate(all="ignore"):
        gains = np.diff(run.track.done[-65:])
    gains = gains[gains > 0]
    if not len(gains):
        return False
    spacing = middle(gains)
    uneven = np.count_nonzero(gains == spacing) <= len(gains) / 2
    if run.track.unit != "steps" or not (uneven or "episode_length" in run.metrics):
        return short < spacing
    longest = float(gains.max())
    return short < longest or short <= min(PARALLEL_EPISODES * longest, EPISODE_SHORTFALL * total)


def _hindrance(run: Run) -> tuple[State, str] | None:
    if run.unreachable is not None:
        return "unreachable", printable(run.unreachable)
    if run.writer and run.writer.state == "suspended":
        return "stalled", f"process {run.writer.pid} is suspended"
    if run.job and run.job.state == "SUSPENDED":
        return "stalled", f"job {printable(run.job.id)} is suspended"
    return None


def _activity(run: Run, cadence: Cadence | None, silent: float | None, patience: float) -> tuple[State, str]:
    alive = f"; process {run.writer.pid} is alive" if run.writer and run.writer.state != "exited" else ""
    if silent is None:
        return ("running" if alive else "inactive"), f"no sign of when it last wrote{alive}"
    wrote = f"wrote {duration(silent)} ago"
    if cadence is None:
        points = len(run.track.done) if run.track else max(map(len, run.metrics.values()), default=0)
        shortest, longest = UNTIMED_SECONDS
        if not alive and silent > min(longest, max(shortest, DAY / max(points, 1))) + run.slack:
            return "inactive", f"silent for {duration(silent)}, with no end mark"
        if not points:
            return "running", f"no point yet; {wrote}"
        return "running", wrote if silent <= patience else f"{wrote}; its usual pace is not known yet"
    if silent <= patience:
        return "running", wrote
    if not alive and silent > max(GIVE_UP * patience, GIVE_UP_SECONDS):
        return "inactive", f"no point for {duration(silent)}, and no end mark"
    return "stalled", f"no point for {duration(silent)}, usually every {duration(max(cadence.usual, 0.1))}{alive}"
