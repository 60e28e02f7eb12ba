"""How captured output ends: its tracebacks and notices, and which of them is the cause."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from rltui.formats.text.lines import has_any
from rltui.formats.text.notices import Aftermath, Notice, Telling, by_signal, may_hold_notice, notice_in
from rltui.model import DATED, End, Floats, Outcome, Recording
from rltui.model.text import regex

TRACEBACK = "Traceback (most recent call last):"
FAILED_JOB = "Error executing job with overrides: "  # Hydra's line before a traceback
LINE_CHARACTERS = 2000  # that are kept of a line
_LINES = 400
_ERROR = regex(r"(?:\w+\.){0,12}([A-Z]\w*)(?:\(([\w.]+)\))?(?::(?: +(.*))?)?\s*$")
_ERROR_NAME = regex(r"Error|Exception|Interrupt|Exit")
# Ray heads the frames of a worker with `ray::Class.method() (pid=...)`, and the error that matters follows them.
REMOTE_FRAMES = regex(r"(?:ray\.exceptions\..{1,300})?ray::[\w.]{1,200}\(\) \(pid=")
# Launchers raise these when a process of theirs has failed.
_WRAPPERS = {"ChildFailedError", "ProcessRaisedException", "CalledProcessError", "RayTaskError", "TuneError"}
# And these are what the processes that are left see of it.
_SYMPTOMS = {"EOFError", "BrokenPipeError", "ConnectionResetError", "ActorDiedError", "RayActorError"}
_SIGNAL = regex(r"(?:got|with) signal:? (?:SIG)?(\w+)")
_SIGNALLED = ("SignalException", "ProcessExitedException")
_DIGIT = regex(r"\d")

_HARMLESS = ("Exception ignored", "Exception in thread", "--- Logging error")
_CHAINED = ("During handling of the above exception", "The above exception was the direct cause")
_NOHUP = "nohup: "
_LAUNCH = (_NOHUP, "Logging to ", "Logging data to ", "wandb: Tracking run", "Using cpu device", "Using cuda device")
_TRIGGERS = (TRACEBACK, FAILED_JOB, "ray::", *_HARMLESS, *_LAUNCH)
_RESUMING = regex(
    r"(?i)\bresum(?:ing|ed) (?:from|training|run|at)\b|\b(?:load|restor)(?:ing|ed)\b.{0,30}checkpoint|Namespace\("
)
# Python holds back at most two 8 KB buffers of output. Records further behind a failure were written after it.
_BUFFERED_CHARACTERS = 32_768
_ON_THEIR_WAY = 2  # records that can land behind a failure though their writer flushes each
_RELAUNCH = 0.9  # a count that falls below this share of the last one is a new launch, not a worker out of order
_DOWNTIME, _DOWNTIME_GAPS = 120.0, 3  # a pause of these seconds, and this many times the longest so far
_MESSAGE_LINES = 12  # of an error's message, after its first line


class Traceback:
    """One that is being printed. What stands before its first line, such as a container's name, may start each."""

    def __init__(self, first_line: str) -> None:
        margin, found, _ = first_line.partition(TRACEBACK)
        if margin.strip() == "traceback :":  # in torchrun's summary
            margin = "  "
        self._margin = _DIGIT.sub("0", margin) if found and len(margin) < 200 else ""
        self._lines = [TRACEBACK if found else first_line[:LINE_CHARACTERS]]
        self.notice: Notice | None = None  # what its last error line says
        self.ended = False

    @property
    def text(self) -> str:
        return "\n".join(self._lines)

    def add(self, line: str) -> bool:
        """True if the line is surely part of it, and not other output that came in between."""
        if self._margin and _DIGIT.sub("0", line[: len(self._margin)]) == self._margin:
            line = line[len(self._margin) :]
        after_frame, line = self._lines[-1].startswith(" "), line[:LINE_CHARACTERS]
        self._lines.append(line)
        self.ended = len(self._lines) > _LINES
        error = _ERROR.match(line)
        if error and (_ERROR_NAME.search(error[1]) or (after_frame and "." in line.partition(":")[0])):
            self.notice = _notice(error[1], error[2], error[3] or "")
            self.ended |= not REMOTE_FRAMES.search(line)
            return True
        return line.startswith("  ")


def _notice(name: str, wrapped: str | None, message: str) -> Notice:
    if name == "KeyboardInterrupt":
        return by_signal(2)
    if name in _SIGNALLED and (signal := _SIGNAL.search(message)):
        return by_signal(int(signal[1][:3]) if signal[1].isdecimal() else signal[1])
    if "CUDA out of memory" in message:
        return Notice("crashed", "CUDA out of memory")
    if message.startswith("Expected parameter") and "invalid values" in message:
        return Notice("crashed", f"the policy diverged: {name}, invalid values in its distribution")
    notice = Notice("crashed", f"{name}: {message}"[:200] if message else name)
    if name in _WRAPPERS or REMOTE_FRAMES.search(message):
        return replace(notice, reason=wrapped or notice.reason, telling=Telling.WRAPPER)
    return replace(notice, telling=Telling.SYMPTOM) if name in _SYMPTOMS else notice


class Endings:
    """Keeps `recording.end` right. The first failure that names a cause counts; what follows is mostly its wake."""

    def __init__(self, out: Recording) -> None:
        self.out = out
        self._traceback: Traceback | None = None
        self._lead = ""  # the line that announced the next traceback as harmless or chained
        self._job = ""  # the line that says whose the next tracebacks are
        self._harmless = False
        self._message_lines = 0
        self._launches: set[str] = set()
        # Of the training so far:
        self._done, self._time, self._longest_gap = -math.inf, math.nan, math.nan
        self._in_order = True
        # Of the failure:
        self._telling, self._aftermath = Telling.CAUSE, Aftermath.BUFFER
        self._points = 0  # in the recording then
        self._characters = self._records = 0  # since then
        self._resuming = False

    @property
    def failed(self) -> bool:
        return self.out.end is not None and self.out.end.outcome in ("crashed", "stopped")

    def concerned(self, text: str) -> bool:
        """Whether `line` needs to see these lines."""
        busy = self.failed or self._traceback is not None or bool(self._lead or self._job)
        return busy or has_any(text, *_TRIGGERS) or may_hold_notice(text)

    def close(self, outcome: Outcome, reason: str) -> None:
        """The log says that it is done, which a failure outranks."""
        if not self.failed:
            self.out.end = End(outcome, reason)

    def trained(self, done: float | None = None, flushed: bool = False) -> None:
        """Another record of training has come, at this count. It cancels an ending that it cannot be older than."""
        time = self.out.marked_at
        if self.out.end and (not self.failed or self._outlived(done, time, flushed)):
            self.out.end = None
        elif self.out.end is None:
            self._in_order &= done is None or done >= self._done
            if (gap := time - self._time) >= 0 and not gap <= self._longest_gap:
                self._longest_gap = gap
        self._done, self._time = self._done if done is None else done, time

    def trained_all(self, done: Floats, times: Floats) -> None:
        """As `trained` for each of many records, while there is no ending."""
        self._in_order &= bool((np.diff(done, prepend=self._done) >= 0).all())
        gaps = np.diff(times, prepend=self._time)
        self._longest_gap = float(np.fmax.reduce(gaps[gaps >= 0], initial=self._longest_gap))
        self._done, self._time = float(done[-1]), float(times[-1])

    def _outlived(self, done: float | None, time: float, flushed: bool) -> bool:
        if not self._characters:  # the record shares the failure's line, or the reader had held it back
            return False
        self._records += done is not None and done > self._done
        if self._resuming or self._aftermath is Aftermath.NONE or self._characters > _BUFFERED_CHARACTERS:
            return True
        if self._records > _ON_THEIR_WAY and (flushed or self._aftermath is Aftermath.FEW):
            return True
        went_back = done is not None and done < self._done * (1 if self._in_order else _RELAUNCH)
        clock_restarted = time < self._time / 2 and self._time < DATED
        gap = time - self._time
        return went_back or clock_restarted or (gap > _DOWNTIME and gap > _DOWNTIME_GAPS * self._longest_gap)

    def line(self, line: str) -> bool:
        """Take note of a line. True if it is part of a traceback, and so holds no metric."""
        self._characters += len(line) + 1
        if TRACEBACK in line or (self._traceback is None and REMOTE_FRAMES.match(line)):
            self._harmless = self._lead in _HARMLESS or (self._harmless and self._lead in _CHAINED)
            self._traceback, self._message_lines = Traceback(line), 0
            return False  # it may be glued to a record
        notice = notice_in(line)
        if self._traceback is not None and (notice is None or line.startswith("KeyboardInterrupt") or line[0] == " "):
            return self._traceback_line(self._traceback, line)
        if line.strip():
            self._lead = next((lead for lead in _HARMLESS + _CHAINED if lead in line[:300]), "")
            if self._lead not in _CHAINED:
                self._job = f"{line[:LINE_CHARACTERS]}\n" if FAILED_JOB in line else ""
        self._continue_message("" if notice else line)
        self._note_launch(line)
        if notice:
            self._end(notice, line[-LINE_CHARACTERS:].strip())
        return False

    def _traceback_line(self, traceback: Traceback, line: str) -> bool:
        before = traceback.notice
        inside = traceback.add(line)
        if (notice := traceback.notice) and notice is not before and not self._harmless:
            self._end(notice, self._job + traceback.text, chained=self._lead in _CHAINED)
        if traceback.ended:
            self._traceback, self._lead = None, ""
        return inside

    def _note_launch(self, line: str) -> None:
        for launch in _LAUNCH:
            if line.startswith(launch):
                # The first launch's own opening lines can land behind its traceback; nohup's cannot.
                if launch in self._launches or launch == _NOHUP:
                    self.out.end = None
                    self._launches.clear()
                self._launches.add(launch)
        # Opening lines were flushed before any record was. Amid records, such words are a routine's, as in self-play.
        if self.failed and self._points and not self._records and _RESUMING.search(line[:LINE_CHARACTERS]):
            self._resuming = True

    def _continue_message(self, line: str) -> None:
        end = self.out.end
        if self._message_lines and end and line.strip() and self.out.points == self._points:
            self._message_lines -= 1
            self.out.end = replace(end, detail=f"{end.detail}\n{line[:LINE_CHARACTERS]}")
        else:
            self._message_lines = 0

    def _end(self, notice: Notice, detail: str, chained: bool = False) -> None:
        if notice.outcome in ("exited", "closed"):
            if self.out.end is None and self.out.points:
                self.close(notice.outcome, notice.reason)
        elif self._is_news(notice, chained):
            self.out.end = End(notice.outcome, notice.reason, detail)
            self._telling, self._aftermath = notice.telling, notice.aftermath
            self._points, self._characters, self._records, self._resuming = self.out.points, 0, 0, False
            self._message_lines = _MESSAGE_LINES if "\n" in detail else 0
        elif notice.aftermath > self._aftermath:
            self._aftermath, self._characters = notice.aftermath, 0

    def _is_news(self, notice: Notice, chained: bool) -> bool:
        end = self.out.end
        if end is None:
            return True
        if not self.failed:  # what is stopped after the training has ended is a helper, such as a server
            return notice.outcome == "crashed" or end.outcome == "closed"
        went_on = self._resuming or self.out.points > self._points
        if (end.outcome, self._telling, notice.outcome) == ("crashed", Telling.EXIT_CODE, "stopped") and not went_on:
            return False  # a launcher cancels the rest when one task fails
        if notice.telling > self._telling:
            return True
        if chained and end.outcome == "crashed":
            return notice.telling == self._telling
        return notice.telling >= Telling.CAUSE and went_on
