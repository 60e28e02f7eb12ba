"""LeRobot's training console, which rounds its step to thousands."""

from __future__ import annotations

import re

from rltui.formats.base import Format, console_claim
from rltui.formats.grammars.console import ConsoleReader, PrintedConfig
from rltui.formats.grammars.dates import DATE
from rltui.formats.grammars.numbers import NUMBER
from rltui.formats.text.values import NAN, amount
from rltui.model import Budget, Recording
from rltui.model.text import regex

# The second is that of `logging` itself, where another library set it up first.
_PREFIX = regex(rf"INFO ({DATE}) +\S+:\d+ |INFO:[\w.]{{1,100}}:")
_RECORD = regex(r"step:(\d{1,4})([KMB]?) smpl:\S+ ep:\S+ ")
_PAIR = regex(rf"(\S{{1,100}}):({NUMBER})(?!\S)")
_BAR = regex(r"Training: +\d+%.{0,200}? (\d{1,15})/(\d{1,15}) \[")
_EXACT = regex(r"(?:Checkpoint policy after|Eval policy at) step (\d{1,15})")
_EVALUATION = regex(rf"step (\d{{1,15}}): eval_loss=({NUMBER})")
_RESULT = regex(rf"'(avg_sum_reward|pc_success)': ({NUMBER})")
_TOTAL = regex(r"cfg\.steps=(\d{1,15})")
_SIZES = {"": 1.0, "K": 1e3, "M": 1e6, "B": 1e9}


class Console(ConsoleReader):
    flushes = True

    def __init__(self, out: Recording) -> None:
        super().__init__(out)
        self._config = PrintedConfig(out)
        self._step: float | None = None  # the last that is known exactly
        self._every: float | None = None  # steps from one line to the next

    def line(self, line: str) -> None:
        if line.startswith(" "):
            self._configure(line, opens=False)
        if (bar := _BAR.search(line)) and self.out.budget:  # it counts this launch's steps, and is a step behind or not
            self._step = max(self._step or 0, self.out.budget.total - float(bar[2]) + float(bar[1]) - 1)
        if prefix := _PREFIX.search(line):
            self._message(line[prefix.end() :], self.dated(prefix[1]))

    def _message(self, text: str, time: float) -> None:
        if record := _RECORD.match(text):
            step = self._exact(float(record[1]), _SIZES[record[2]])
            self.record(step, time, {name: float(value) for name, value in _PAIR.findall(text, record.end())})
        elif text.startswith("{'"):
            self._step = None
            self._configure(text, opens=True)
        elif total := _TOTAL.match(text):
            self.out.budget = Budget(float(total[1]))
        elif exact := _EXACT.match(text):
            self._step = float(exact[1])
        elif loss := _EVALUATION.match(text):
            self.out.row(float(loss[1]), time, {"eval_loss": float(loss[2])})
        elif text.startswith("Suite overall aggregated") and self._step is not None:
            self.out.row(self._step, time, {f"eval/{name}": float(value) for name, value in _RESULT.findall(text)})
        elif text.startswith("End of training"):
            self.endings.close("finished", 'the log says "End of training"')

    def _exact(self, shown: float, size: float) -> float:
        """A line comes at each multiple of `log_freq`, which the rounded figure must bear out."""
        rounded, last = shown * size, self._step
        due = (last // self._every + 1) * self._every if last is not None and self._every else NAN
        if size == 1:
            self._every = self._every or (rounded - last if last is not None and rounded > last else None)
            self._step = rounded
        elif abs(due - rounded) <= size / 2:
            self._step = due
        elif self._every and self._every % size == 0:
            self._step = rounded
        else:
            self.out.warn(
                "LeRobot rounds its steps, and the exact ones are not known from the log; some are as printed"
            )
            self._step = None
            return rounded
        return self._step

    def _configure(self, line: str, opens: bool) -> None:
        if config := self._config.read(line, opens):
            self.out.configure(config)
            self._every = amount(self.out.config, "log_freq")


FORMAT = Format(
    "lerobot",
    signatures=(re.compile(r"step:\d+[KMB]? smpl:\d+[KMB]? ep:\d"), re.compile(r"cfg\.steps=\d+ \(")),
    console=lambda probe: console_claim(Console),
    event_name=lambda name: {"grdn": "train/grad_norm", "updt_s": "train/update_s"}.get(name, f"train/{name}"),
)
