"""Whose failure it is when a process that ran several runs in turn ends in a traceback or an exit code."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from rltui.formats.hydra import failed_job, fails_at_the_end
from rltui.formats.text.endings import FAILED_JOB, TRACEBACK
from rltui.memo import Memo
from rltui.model import Config, End, Run
from rltui.model.process import MOVED_ON
from rltui.model.run import SharedFailure

_OWN_CODES = range(1, 128)  # the others tell of a signal, which hits whichever run is under way


class Failures:
    def __init__(self) -> None:
        self._changed = Memo[Run]()
        self._closed = Memo[Run]()

    def placed(self, runs: list[Run]) -> list[Run]:
        self._changed.next_round()
        runs = self._with_unseen_jobs_closed(runs)
        left_a_run = {run.writer.pid for run in runs if run.writer and run.writer.inferred == MOVED_ON}
        verdicts: dict[Run, tuple[End | None, SharedFailure | None]] = {}
        for run in runs:
            deferred = fails_at_the_end(run.sweep)
            if not (deferred or (run.writer and run.writer.pid in left_a_run)) or not (reason := _failure(run)):
                continue
            error = run.end if run.end and run.end.outcome == "crashed" else None
            if deferred and error and FAILED_JOB not in error.detail:
                continue  # it was printed while this job ran
            culprit = _named(failed_job(error.detail), run, runs) if error else None
            if culprit is None:
                # With no budget to fall short of, the last job is as likely to have failed as any other.
                verdicts.setdefault(run, (run.end, SharedFailure(reason, last_resort=bool(run.total) or not deferred)))
            elif culprit is not run:
                verdicts[run], verdicts[culprit] = (None, SharedFailure(reason, last_resort=False)), (error, None)
            else:
                verdicts[run] = error, None
        changed = {run: self._changed.get(run, found, partial(_with, run, *found)) for run, found in verdicts.items()}
        return [changed.get(run, run) for run in runs] if changed else runs

    def _with_unseen_jobs_closed(self, runs: list[Run]) -> list[Run]:
        """A job that fails at once may end before its process is found. It is over when a later job's process is."""
        self._closed.next_round()
        jobs = [(run, run.sweep.key, run.active_at or 0.0) for run in runs if run.sweep and fails_at_the_end(run.sweep)]
        exited = [(at, sweep) for run, sweep, at in jobs if run.writer and run.writer.state == "exited"]
        over_at = {sweep: at for at, sweep in sorted(exited)}
        unseen = {run for run, sweep, at in jobs if not (run.writer or run.end) and at < over_at.get(sweep, 0.0)}
        end = End("closed", "its sweep went on to another job")
        closed = {run: self._closed.get(run, None, partial(_with, run, end, None)) for run in unseen}
        return [closed.get(run, run) for run in runs] if closed else runs


def _with(run: Run, end: End | None, failure: SharedFailure | None) -> Run:
    return replace(run, end=end, shared_failure=failure)


def _failure(run: Run) -> str:
    """How its process failed. Empty if it did not, or if a tracker or the like has marked this very run."""
    writer, end = run.writer, run.end
    if writer and (writer.state != "exited" or writer.exit_code == 0):
        return ""
    if end and end.outcome in ("crashed", "stopped"):
        left_behind = writer and writer.inferred == MOVED_ON and FAILED_JOB not in end.detail
        return end.reason if end.outcome == "crashed" and TRACEBACK in end.detail and not left_behind else ""
    return f"exit code {writer.exit_code}" if writer and writer.exit_code in _OWN_CODES else ""


def _named(overrides: Config, last: Run, runs: Sequence[Run]) -> Run | None:
    """The one run of the sweep with these values. A config group's name is no value in a config, and is passed over."""
    if not (last.sweep and overrides):
        return None
    jobs = [run for run in runs if run.sweep and run.sweep.key == last.sweep.key]
    known = {key: value for key, value in overrides.items() if any(_has(job, key, value) for job in jobs)}
    # Otherwise a job that failed before its first point may differ from one that is seen in nothing but the rest.
    if len(known) < len(overrides) and len(jobs) != last.sweep.total:
        return None
    fitting = [job for job in jobs if all(_has(job, key, value) for key, value in known.items())]
    return fitting[0] if len(fitting) == 1 else None


def _has(run: Run, key: str, value: object) -> bool:
    return key in run.config and run.config[key] == value
