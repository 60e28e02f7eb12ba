"""rlpyt and its relatives rllab, rlkit and garage: dashed tables in a text log, and the same as CSV."""

from __future__ import annotations

import re
from dataclasses import replace

from rltui.formats.base import Claim, Format, Probe, console_claim, named_role
from rltui.formats.grammars.console import ConsoleReader
from rltui.formats.grammars.dates import DATE
from rltui.formats.grammars.delimited import DelimitedReader
from rltui.formats.grammars.numbers import number
from rltui.formats.grammars.rows import Axes
from rltui.formats.grammars.tables import find_table, moving
from rltui.formats.schema.writer import Writer
from rltui.formats.text.values import NAN
from rltui.model import Budget, Recording, limits
from rltui.model.text import regex

_OWN_STEPS = (
    *("Diagnostics/CumSteps", "CumSteps"),
    *("exploration/num steps total", "expl/num steps total", "Number of env steps total"),
)
_STEPS = (*_OWN_STEPS, "TotalEnvSteps")
_ITERATIONS = ("Diagnostics/SamplerIteration", "SamplerIteration", "Diagnostics/Iteration", "Iteration")
AXES = Axes(
    steps={**dict.fromkeys(_STEPS, "steps"), "Iteration": "iterations", "Epoch": "epochs"},
    clocks=("Diagnostics/CumTime (s)", "CumTime (s)", "time/total (s)", "Total Train Time (s)", "Time"),
    counters={**dict.fromkeys(_ITERATIONS, "iterations"), "Epoch": "epochs", "Evaluation/Iteration": "epochs"},
)

_STAMP = regex(rf"({DATE})(?:\.\d+)? (?:[\w+-]{{1,6}})? ?\| ")
_RULE = regex(r"-{2,} +-{2,}")
_RUNNING = regex(r"Running (\d{1,15}) (?:iterations of minibatch RL|sampler iterations)")
_ITERATION = regex(r"\] itr #(\d{1,15}) ")
_MESSAGE = regex(r"^\[.*\] |\b(?:itr|epoch) #\d")


class Log(ConsoleReader):
    flushes = True

    def __init__(self, out: Recording) -> None:
        super().__init__(out)
        self.rows = Writer(AXES)
        self._table: dict[str, float] | None = None
        self._iteration: float | None = None

    def gap(self) -> None:
        self._table = None

    def line(self, line: str) -> None:
        if stamp := _STAMP.search(line):  # a bar with no line end may be in front of it
            line = line[stamp.end() :]
            self.dated(stamp[1])
        line = line.strip()
        if _RULE.fullmatch(line):
            if self._table:
                time = self._table.get("Time", self.out.stamp or NAN)
                if self._iteration is not None and not any(name in self._table for name in (*_STEPS, *_ITERATIONS)):
                    self.out.mark(self._iteration + 1, time, "iterations")  # rllab's budget is in these
                self.rows.write(self.out, self._table, time)
                self.advanced(self.rows.step)
            self._table = None if self._table else {}
        elif self._table is not None and not _MESSAGE.search(line[:300]):
            name, _, text = line.rpartition(" ")
            if name and (value := number(text)) is not None and len(self._table) <= limits.METRICS:
                self._table[name.rstrip()] = value
        elif line:
            self._table = self._table or None  # a message right after a rule: that rule closed a table
            if iteration := _ITERATION.search(line):
                self._iteration = float(iteration[1])
            if running := _RUNNING.search(line):
                self.out.budget = Budget(float(running[1]), "iterations", fallback=True)
                if self.out.points:  # a new launch appends to the old one's log
                    self.out.end = None
            elif line.endswith("Training complete."):
                self.endings.close("finished", 'the log says "Training complete."')


def _claim(probe: Probe) -> Claim | None:
    table = probe.shared(find_table)
    if not table or not (
        table.has(*_OWN_STEPS, "evaluation/num steps total", "eval/num steps total")
        # People name a column of their own total_env_steps or AverageReturn too.
        or (table.has("TotalEnvSteps") and any("averagereturn" in name.lower() for name in table.names))
        or (
            table.has("AverageReturn", "0AverageReturn")
            and table.has("ItrTime", "NumTrajs", "0NumTrajs", "AverageDiscountedReturn")
        )
    ):
        return None
    return Claim(DelimitedReader, (table, moving(probe, table, AXES)), named_role(probe, "progress.csv"))


FORMAT = Format(
    "rlpyt",
    _claim,
    signatures=(
        re.compile(
            r" \| (?:-{5,} +-{2,}|(?:itr|epoch) #\d+ \| "
            r"|\[[^\]\n]{1,300}\] (?:(?:itr|epoch) #\d|Epoch \d+ finished)"
            r"|\S{1,300} (?:itr #\d|Runner master|Running \d+ (?:iterations of minibatch|sampler iter)))"
        ),
        re.compile(
            r"\n(?:Diagnostics/CumSteps|TotalEnvSteps|expl(?:oration)?/num steps total|Number of env steps total) +\d"
        ),
    ),
    console=lambda probe: replace(console_claim(Log), role=named_role(probe, "debug.log")),
)
