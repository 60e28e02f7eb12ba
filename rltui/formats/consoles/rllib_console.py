"""Tune's results, as its files and its console hold them, and a trial's `error.txt`."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from rltui.formats.grammars.console import ConsoleReader
from rltui.formats.grammars.dates import DATE, local_date
from rltui.formats.grammars.delimited import DelimitedReader
from rltui.formats.grammars.documents import indented
from rltui.formats.grammars.jsonlines import JsonRows
from rltui.formats.grammars.numbers import number
from rltui.formats.grammars.rows import Axes
from rltui.formats.schema.writer import Columns, Writer
from rltui.formats.text.values import NAN, numbers_in, typed
from rltui.model import End, Floats, Recording
from rltui.model.text import regex

_STEPS = ("timesteps_total", "num_env_steps_sampled_lifetime", "env_runners/num_env_steps_sampled_lifetime")
AXES = Axes(
    steps={**dict.fromkeys(_STEPS, "steps"), "training_iteration": "iterations"},
    clocks=("timestamp", "time_total_s"),
    hidden=("pid", "timestamp", "done", "trial_id", "experiment_id", "experiment_tag", "date", "hostname", "node_ip"),
)
DONE = End("finished", "Tune marked the trial as done")
_DATE = regex(DATE)

_BY_ITERATION = replace(AXES, steps={"training_iteration": "iterations"})
_FAILURE = regex(rf"Failure # ?\d+ \(occurred at ({DATE})\)")
_RESULT = regex(r"Result for (\S+):$")
_BOX_TITLE = regex(r"[│|] Trial (\S+) (result|config) *[│|]")
_VERDICT = regex(rf"Trial (\S+) (finished iteration|completed after|errored after) (\d{{1,15}})\D{{1,20}}({DATE})")
_TRIAL_ERROR = regex(r"Trial task failed for trial (\S+)|Trial (\S+): Error processing")
_KEY = regex(r"\w+:(?: |$)")
_YAML = ("yaml", "bare")  # bare is what `print(pretty_print(algorithm.train()))` gives: no title and no indent
_CELL_EDGE = regex(r" *\| *| {2,}")
_COLUMNS = {
    "acc": "mean_accuracy",
    "loss": "loss",
    "iter": "training_iteration",
    "total time (s)": "time_total_s",
    "ts": "timesteps_total",
    "reward": "episode_reward_mean",
}
_BLOCK_LINES = 20_000  # old versions print hist_stats, a list item a line


def write_result(out: Recording, rows: Writer, record: dict[str, Any], time: float = NAN) -> None:
    config = record.pop("config", None)
    if isinstance(config, dict) and not out.config:
        out.configure(config)
    values = numbers_in(_with_nan(record))
    iteration, timestamp = values.get("training_iteration"), values.get("timestamp", time)
    rows.write(out, values, time)
    if iteration is not None and any(name in values for name in _STEPS):
        out.mark(iteration, timestamp, "iterations")
    if isinstance(date := record.get("date"), str) and _DATE.match(date):
        out.stamp = local_date(date)
    out.end = DONE if record.get("done") is True else None


def _with_nan(record: dict[str, Any]) -> dict[str, Any]:
    """Tune writes numpy's NaN as the string "null"."""
    return {k: NAN if v == "null" else _with_nan(v) if type(v) is dict else v for k, v in record.items()}


class Results(JsonRows):
    def record(self, record: dict[str, Any]) -> None:
        write_result(self.out, self.rows, record)


class Progress(DelimitedReader):
    def write(self, step: Floats, time: Floats, columns: Columns) -> None:
        # A list with one number in it reads as that number.
        super().write(
            step, time, {k: v for k, v in columns.items() if "hist_stats/" not in k and not k.startswith("config/")}
        )

    def cells(self, cells: list[str]) -> None:
        last = dict(zip(map(str.lower, self.names), cells[-len(self.names) :], strict=True))
        self.out.end = DONE if last.get("done", "").lower() == "true" else None
        if _DATE.match(last.get("date", "")):
            self.out.stamp = local_date(last["date"])


class Errors(ConsoleReader):
    """error.txt gains a dated traceback at each failure. Records with a later date show that a retry lives."""

    def line(self, line: str) -> None:
        if failure := _FAILURE.match(line):
            self.out.end, self.out.stamp = None, local_date(failure[1])

    def finish(self) -> None:
        end = self.out.end or End("crashed", "the trial failed", "\n".join(self.out.log))
        self.out.end, self.out.stamp = End(end.outcome, end.reason, end.detail, self.out.stamp), None


def read_errors(data: bytes, out: Recording) -> None:
    reader = Errors(out)
    reader.feed(data + b"\n")
    reader.finish()


def _whole_name(cell: str) -> str:
    """Tune cuts a long column's name at the front. Only a step's is worth restoring."""
    tail = cell.removeprefix("...")
    return next((name for name in AXES.steps if cell != tail and len(tail) > 8 and name.endswith(tail)), cell)


class _StatusTable:
    """The table of all trials that Tune prints now and then. At its default verbosity it prints little else."""

    def __init__(self) -> None:
        self._names: list[str] = []

    def row(self, line: str) -> tuple[dict[str, str], dict[str, float]]:
        """A trial's text cells and its metrics. The searched parameters come before the first metric."""
        cells = _CELL_EDGE.split(line.strip("│| "))
        if cells[:2] == ["Trial name", "status"]:
            self._names = list(map(_whole_name, cells))
        elif len(cells) == len(self._names) and "iter" in self._names and cells[1].isupper():
            first = min(self._names.index(name) for name in _COLUMNS if name in self._names)
            numbers = zip(self._names[first:], map(number, cells[first:]), strict=True)
            values = {_COLUMNS.get(name, name): value for name, value in numbers if value is not None}
            return dict(zip(self._names[:first], cells, strict=False)), values
        return {}, {}


class Console(ConsoleReader):
    """Several trials interleave, so each has a part of the recording."""

    def __init__(self, out: Recording) -> None:
        super().__init__(out)
        self._rows: dict[str, Writer] = {}
        self._trial = self._kind = self._failing = ""
        self._block: list[str] = []
        self._iteration: dict[str, float] = {}  # newer versions announce it above the table
        self._verdict: End | None = None  # and with it, that the table is the trial's last
        self._time = NAN
        self._status = _StatusTable()
        self._listed: dict[str, dict[str, float]] = {}  # the last status row of trials that print no results

    def gap(self) -> None:
        self._kind, self._block = "", []

    def holding(self) -> bool:
        return self._kind in _YAML

    def finish(self) -> None:
        if self.holding() and any(line.lstrip().startswith("training_iteration:") for line in self._block):
            self._close()

    def block(self, text: str) -> None:
        super().block(text)
        self._blame()  # or all trials would look crashed until the next line comes

    def _blame(self) -> None:
        """A chain of tracebacks may follow the name of a failed trial, and all of it is that trial's."""
        if self._failing and self.endings.failed:
            self.out.part(self._failing).end, self.out.end = self.out.end, None

    def line(self, line: str) -> None:
        self._blame()
        if self._kind:
            if self._continues(line):
                if len(self._block) < _BLOCK_LINES:
                    self._block.append(line)
                return
            self._close()
        if result := _RESULT.match(line):
            self._trial, self._kind, self._failing = result[1], "yaml", ""
        elif title := _BOX_TITLE.match(line):
            self._trial, self._kind = title[1], title[2]
        elif line.startswith(("│", "|")):
            self._list(*self._status.row(line))
        elif error := _TRIAL_ERROR.search(line):
            self._failing = error[1] or error[2]
        elif verdict := _VERDICT.search(line):
            self._announce(verdict)
        elif "Experiment has been interrupted" in line:  # Tune then kills its workers, and they print tracebacks
            self.out.end, self._failing = End("stopped", "Ctrl-C", line), ""
        elif line.startswith("Current time: ") and (date := re.search(DATE, line)):
            self._time = local_date(date[0])
        elif _KEY.match(line):
            self._trial, self._kind, self._block = "train()", "bare", [line]

    def _announce(self, verdict: re.Match[str]) -> None:
        trial, self._failing = self.out.part(verdict[1]), ""
        trial.stamp = self._time = local_date(verdict[4])
        self._iteration, self._verdict = {"training_iteration": float(verdict[3])}, None
        if verdict[2] == "completed after":
            trial.end = self._verdict = DONE
        elif verdict[2] == "errored after":
            trial.end = self._verdict = trial.end or End("crashed", "the trial failed", verdict.string)

    def _continues(self, line: str) -> bool:
        if self._kind == "bare":
            return bool(_KEY.match(line)) or line.startswith(("  ", "- "))
        if self._kind == "yaml":
            return line.startswith("  ")
        return line.startswith(("│", "├", "|")) or (not self._block and line.startswith("+-"))

    def _close(self) -> None:
        if self._kind in _YAML:
            record = indented(self._block)
            if self._kind == "yaml" or "time_this_iter_s" in record:
                self._result(record)
        else:
            pairs = (row.strip("│| ").rpartition("  ") for row in self._block)
            table = {name.strip(): typed(text) for name, _, text in pairs if name}
            if self._kind == "config":
                self.out.part(self._trial).configure(table)
            else:
                self._result(self._iteration | table, self._time)
                self.out.part(self._trial).end = self._verdict
        self.gap()

    def _result(self, record: dict[str, Any], time: float = NAN) -> None:
        self.endings.trained()  # Ray also prints the tracebacks of workers that it then replaces
        listed = self._listed.pop(self._trial, {})
        if listed.get("training_iteration", NAN) == record.get("training_iteration"):
            record = {name: value for name, value in record.items() if name not in listed}
        write_result(self.out.part(self._trial), self._rows.setdefault(self._trial, Writer(AXES)), record, time)

    def _list(self, texts: dict[str, str], values: dict[str, float]) -> None:
        """A status row only repeats the last result, so it is a point only where that result was not printed."""
        if "training_iteration" not in values:
            return
        name, status = texts.pop("Trial name"), texts.pop("status")
        trial = self.out.part(name)
        if name not in self._rows:
            axes = AXES if AXES.layout(values).unit == "steps" else _BY_ITERATION
            self._rows[name], self._listed[name] = Writer(axes), {}
            trial.configure({key: typed(text) for key, text in texts.items() if key not in ("loc", *trial.config)})
        if name in self._listed and self._listed[name].get("training_iteration") != values["training_iteration"]:
            self.endings.trained()
            end, self._listed[name] = trial.end, values
            write_result(trial, self._rows[name], dict(values))
            trial.end = None if status == "RUNNING" else end
            trial.stamp = self._time if self._time == self._time else None
        if status == "TERMINATED":
            trial.end = DONE
        elif status == "ERROR":
            trial.end = trial.end or End("crashed", "the trial failed")
