"""What the end of a run's process or job says about the run."""

from __future__ import annotations

import math
import signal

from rltui.analysis.timeline import Cadence
from rltui.model import End, Job, Outcome, Run, Writer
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
    lost = (name for name, series in run.metrics.items() if math.isnan(series.value[-1]))
    return next((name for name in lost if kind_of(name) is Kind.LOSS and _had_numbers(run, name)), None)


def _had_numbers(run: Run, name: str) -> bool:
    """Some loggers write NaN for a loss that is not computed yet, or not at every point."""
    values = run.metrics[name].value[-50:]
    real = values == values
    return bool(real.any()) and not (~real[:-1] & real[1:])[real.argmax() :].any()
