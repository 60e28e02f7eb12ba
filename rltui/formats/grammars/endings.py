"""How captured output ends: tracebacks, the kernel's and SLURM's notices, and launches that start over."""

from __future__ import annotations

import re
from dataclasses import replace

from rltui.formats.grammars.text import has_any
from rltui.model import End, Outcome, Recording

_TRACEBACK = "Traceback (most recent call last):"
_HARMLESS = ("Exception ignored", "Exception in thread", "--- Logging error")
_CHAINED = ("During handling of the above exception", "The above exception was the direct cause")
_ERROR = re.compile(r"(?:\w+\.){0,12}([A-Z]\w*)(?:\([\w.]+\))?(?::(?: +(.*))?)?\s*$")
_ERROR_NAME = re.compile(r"Error|Exception|Interrupt|Exit")
_LAUNCH = ("nohup: ", "Logging to ", "Logging data to ", "wandb: Tracking run", "Using cpu device", "Using cuda device")
# (text that must be there, the whole pattern, outcome, reason, whether a later notice may say more)
_NOTICES: tuple[tuple[str, re.Pattern[str], Outcome, str, bool], ...] = tuple(
    (word, re.compile(pattern), outcome, reason, vague)  # type: ignore[misc]
    for word, pattern, outcome, reason, vague in (
        (
            "CANCELLED AT",
            r"\*\*\* (?:JOB|STEP) \S+ ON .{1,200} DUE TO TIME LIMIT",
            "crashed",
            "SLURM time limit",
            False,
        ),
        ("CANCELLED AT", r"\*\*\* (?:JOB|STEP) \S+ ON .{1,200} DUE TO NODE FAIL", "crashed", "node failure", False),
        ("CANCELLED AT", r"\*\*\* (?:JOB|STEP) \S+ ON .{1,200} DUE TO PREEMPTION", "stopped", "preempted", False),
        ("CANCELLED AT", r"\*\*\* (?:JOB|STEP) \S+ ON .{1,200} CANCELLED AT", "stopped", "job cancelled", False),
        ("kill event", r"Detected \d+ oom[-_]kill event", "crashed", "out of host memory (OOM killer)", False),
        ("Killed", r"^Killed\s*$|line \d+: +\d+ Killed|: task [\d,-]+: Killed", "crashed", "killed", True),
        ("Segmentation fault", r"(?:^|\d |: )Segmentation fault", "crashed", "segmentation fault", False),
        ("(core dumped)", r"(?:Aborted|Bus error|instruction) +\(core dumped\)", "crashed", "core dumped", True),
        ("srun: error", r"Exited with exit code [1-9]|Out Of Memory", "crashed", "a SLURM task failed", True),
        ("KeyboardInterrupt", r"^(?:\^C)*KeyboardInterrupt\s*$", "stopped", "Ctrl-C", False),
    )
)
_TRIGGERS = tuple({_TRACEBACK, *_HARMLESS, *_LAUNCH, *(notice[0] for notice in _NOTICES)})
# Python holds back at most two 8 KB buffers of output. Records further behind a failure were written after it.
_BUFFERED_CHARACTERS = 32_768
_TRACEBACK_LINES = 400
_MESSAGE_LINES = 12  # of an error's message, after its first line


class Endings:
    """Keeps `recording.end` right. The first failure is the cause; what follows it is mostly its wake."""

    def __init__(self, out: Recording) -> None:
        self.out = out
        self._frames: list[str] | None = None  # of the traceback that is being printed
        self._lead = ""  # the line that announced the next traceback as harmless or chained
        self._harmless = False
        self._vague = False
        self._message_lines = 0
        self._launches: set[str] = set()
        self._points = 0  # in the recording at the failure
        self._characters = 0  # since the failure

    @property
    def failed(self) -> bool:
        return self.out.end is not None and self.out.end.outcome in ("crashed", "stopped")

    def concerned(self, text: str) -> bool:
        """Whether `line` needs to see these lines."""
        return self.failed or self._frames is not None or bool(self._lead) or has_any(text, *_TRIGGERS)

    def close(self, outcome: Outcome, reason: str) -> None:
        """The log says that it is done, which a failure outranks."""
        if not self.failed:
            self.out.end = End(outcome, reason)

    def trained(self) -> None:
        """Another record of training has come."""
        if self.out.end and (not self.failed or self._characters > _BUFFERED_CHARACTERS):
            self.out.end = None

    def line(self, line: str) -> bool:
        """Take note of a line. True if it is part of a traceback, and so holds no metric."""
        self._characters += len(line) + 1
        if _TRACEBACK in line:
            self._harmless = self._lead in _HARMLESS or (self._harmless and self._lead in _CHAINED)
            self._frames, self._message_lines = [_TRACEBACK], 0
            return False  # it may be glued to a record
        if self._frames is not None:
            return self._frame(self._frames, line)
        if line.strip():
            self._lead = next((lead for lead in _HARMLESS + _CHAINED if line.startswith(lead)), "")
        self._continue_message(line)
        for launch in _LAUNCH:
            if line.startswith(launch):
                # The first launch's own opening lines can land behind its traceback; nohup's cannot.
                if launch in self._launches or launch == _LAUNCH[0]:
                    self.out.end = None
                    self._launches.clear()
                self._launches.add(launch)
        for word, pattern, outcome, reason, vague in _NOTICES:
            if word in line and pattern.search(line):
                self._fail(End(outcome, reason, line[-2000:].strip()), vague, overrides=word == "kill event")
                break
        return False

    def _frame(self, frames: list[str], line: str) -> bool:
        after_frame = frames[-1].startswith(" ")
        frames.append(line[:2000])
        error = _ERROR.match(line[:2000])
        if error and (_ERROR_NAME.search(error[1]) or (after_frame and "." in line.partition(":")[0])):
            if not self._harmless:
                chained = self._lead in _CHAINED and self.out.end is not None and self.out.end.outcome == "crashed"
                self._fail(_verdict(error[1], error[2] or "", "\n".join(frames)), False, overrides=chained)
            self._frames, self._lead = None, ""
        elif len(frames) > _TRACEBACK_LINES:
            self._frames, self._lead = None, ""
        return line.startswith("  ") or self._frames is None

    def _continue_message(self, line: str) -> None:
        end = self.out.end
        if self._message_lines and end and line.strip() and self.out.points == self._points:
            self._message_lines -= 1
            self.out.end = replace(end, detail=f"{end.detail}\n{line[:2000]}")
        else:
            self._message_lines = 0

    def _fail(self, end: End, vague: bool, overrides: bool) -> None:
        if self.failed and not (overrides or (self._vague and not vague) or self.out.points > self._points):
            return
        self.out.end, self._vague = end, vague
        self._points, self._characters = self.out.points, 0
        self._message_lines = _MESSAGE_LINES if end.detail.startswith(_TRACEBACK) else 0


def _verdict(name: str, message: str, detail: str) -> End:
    if name == "KeyboardInterrupt":
        return End("stopped", "Ctrl-C", detail)
    if "CUDA out of memory" in message:
        return End("crashed", "CUDA out of memory", detail)
    if message.startswith("Expected parameter") and "invalid values" in message:
        return End("crashed", f"the policy diverged: {name}, invalid values in its distribution", detail)
    return End("crashed", f"{name}: {message}"[:200] if message else name, detail)
