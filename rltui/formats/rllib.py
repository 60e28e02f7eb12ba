"""Ray Tune's trials, in their folders and on the console, and RLlib's experience files."""

from __future__ import annotations

import re
from typing import Any

from rltui.formats import rllib_batches
from rltui.formats.base import Claim, Format, Probe, Rank, Role, console_claim, named_role
from rltui.formats.grammars.console import ConsoleReader
from rltui.formats.grammars.delimited import Columns, DelimitedReader
from rltui.formats.grammars.documents import DocumentReader, indented, load_json
from rltui.formats.grammars.endings import Endings
from rltui.formats.grammars.jsonlines import JsonRows
from rltui.formats.grammars.rows import Axes, Rows
from rltui.formats.grammars.tables import find_table
from rltui.formats.grammars.values import DATE, NAN, amount, local_date, numbers_in, typed
from rltui.formats.headline import first_of
from rltui.model import Budget, End, Floats, Recording

_STEPS = ("timesteps_total", "num_env_steps_sampled_lifetime", "env_runners/num_env_steps_sampled_lifetime")
AXES = Axes(
    steps={**dict.fromkeys(_STEPS, "steps"), "training_iteration": "iterations"},
    clocks=("timestamp", "time_total_s"),
    hidden=("pid", "timestamp", "done", "trial_id", "experiment_id", "experiment_tag", "date", "hostname", "node_ip"),
)
_DONE = End("finished", "Tune marked the trial as done")
_DATE = re.compile(DATE)
_FAILURE = re.compile(rf"Failure # ?\d+ \(occurred at ({DATE})\)")
_RESULT = re.compile(r"Result for (\S+):$")
_BOX_TITLE = re.compile(r"[│|] Trial (\S+) (result|config) *[│|]")
_VERDICT = re.compile(rf"Trial (\S+) (finished iteration|completed after|errored after) (\d{{1,15}})\D{{1,20}}({DATE})")
_TRIAL_ERROR = re.compile(r"Trial task failed for trial (\S+)|Trial (\S+): Error processing")
_REMOTE_FRAMES = re.compile(r"(?:ray\.exceptions\..{1,300})?ray::[\w.]{1,200}\(\) \(pid=")
_BLOCK_LINES = 20_000  # old versions print hist_stats, a list item a line


def _write(out: Recording, rows: Rows, record: dict[str, Any], time: float = NAN) -> None:
    config = record.pop("config", None)
    if isinstance(config, dict) and not out.config:
        out.configure(config)
    values = numbers_in(_with_nan(record))
    iteration = values.get("training_iteration")
    rows.write(out, values, time)
    if iteration is not None and any(name in values for name in _STEPS):
        out.mark(
            iteration,
            float(record["timestamp"]) if type(record.get("timestamp")) in (int, float) else time,
            "iterations",
        )
    if isinstance(date := record.get("date"), str) and _DATE.match(date):
        out.stamp = local_date(date)
    out.end = _DONE if record.get("done") is True else None


def _with_nan(record: dict[str, Any]) -> dict[str, Any]:
    """Tune writes numpy's NaN as the string "null"."""
    return {k: NAN if v == "null" else _with_nan(v) if type(v) is dict else v for k, v in record.items()}


class Results(JsonRows):
    def record(self, record: dict[str, Any]) -> None:
        _write(self.out, self.rows, record)


class Progress(DelimitedReader):
    def write(self, step: Floats, time: Floats, columns: Columns) -> None:
        # A list with one number in it reads as that number.
        super().write(
            step, time, {k: v for k, v in columns.items() if "hist_stats/" not in k and not k.startswith("config/")}
        )

    def cells(self, cells: list[str]) -> None:
        last = dict(zip(map(str.lower, self.names), cells[-len(self.names) :], strict=True))
        self.out.end = _DONE if last.get("done", "").lower() == "true" else None
        if _DATE.match(last.get("date", "")):
            self.out.stamp = local_date(last["date"])


class _RayEndings(Endings):
    """Ray heads a worker's traceback with `ray::Class.method() (pid=...)`. The error that matters follows that."""

    def concerned(self, text: str) -> bool:
        return "ray::" in text or super().concerned(text)

    def line(self, line: str) -> bool:
        return super().line("Traceback (most recent call last):" if _REMOTE_FRAMES.match(line) else line)


class _RayOutput(ConsoleReader):
    def __init__(self, out: Recording) -> None:
        super().__init__(out)
        self.endings = _RayEndings(out)


class Errors(_RayOutput):
    """error.txt gains a dated traceback at each failure. Records with a later date show that a retry lives."""

    def line(self, line: str) -> None:
        if failure := _FAILURE.match(line):
            self.out.end, self.out.stamp = None, local_date(failure[1])

    def finish(self) -> None:
        end = self.out.end or End("crashed", "the trial failed", "\n".join(self.out.log))
        self.out.end, self.out.stamp = End(end.outcome, end.reason, end.detail, self.out.stamp), None


def _read_errors(data: bytes, out: Recording) -> None:
    reader = Errors(out)
    reader.feed(data + b"\n")
    reader.finish()


class Console(_RayOutput):
    """Several trials interleave, so each has a part of the recording."""

    def __init__(self, out: Recording) -> None:
        super().__init__(out)
        self._rows: dict[str, Rows] = {}
        self._trial = self._kind = self._failing = ""
        self._block: list[str] = []
        self._iteration: dict[str, float] = {}  # newer versions announce it above the table
        self._time = NAN

    def gap(self) -> None:
        self._kind, self._block = "", []

    def block(self, text: str) -> None:
        super().block(text)
        self._blame()  # or all trials would look crashed until the next line comes

    def _blame(self) -> None:
        """A chain of tracebacks may follow the name of a failed trial, and all of it is that trial's."""
        if self._failing and self.endings.failed:
            self.out.part(self._failing).end, self.out.end = self.out.end, None

    def line(self, line: str) -> None:
        self._blame()
        if self._kind and self._continues(line):
            return
        if result := _RESULT.match(line):
            self._trial, self._kind, self._failing = result[1], "yaml", ""
        elif title := _BOX_TITLE.match(line):
            self._trial, self._kind = title[1], title[2]
        elif error := _TRIAL_ERROR.search(line):
            self._failing = error[1] or error[2]
        elif verdict := _VERDICT.search(line):
            trial, self._failing = self.out.part(verdict[1]), ""
            trial.stamp = self._time = local_date(verdict[4])
            self._iteration = {"training_iteration": float(verdict[3])}
            if verdict[2] == "completed after":
                trial.end = _DONE
            elif verdict[2] == "errored after":
                trial.end = trial.end or End("crashed", "the trial failed", line)

    def _continues(self, line: str) -> bool:
        inside = (
            line.startswith("  ") and bool(line.strip()) if self._kind == "yaml" else line.startswith(("│", "├", "|"))
        )
        if inside or (self._kind != "yaml" and not self._block and line.startswith("+-")):
            self._block += [line] * (len(self._block) < _BLOCK_LINES)
            return True
        trial, rows = self.out.part(self._trial), self._rows.setdefault(self._trial, Rows(AXES))
        self.endings.trained()  # Ray also prints the tracebacks of workers that it then replaces
        if self._kind == "yaml":
            _write(trial, rows, indented(self._block))
        else:
            pairs = (row.strip("│| ").rpartition("  ") for row in self._block)
            table = {name.strip(): typed(text) for name, _, text in pairs if name}
            if self._kind == "config":
                trial.configure(table)
            elif trial.end is None or trial.end.outcome == "finished" or self._iteration:
                _write(trial, rows, self._iteration | table, self._time)
        self.gap()
        return False


def _read_experiment(data: bytes, out: Recording) -> None:
    """Each trial's state is a JSON text inside a JSON string."""
    state = load_json(data)
    entries = (state.get("trial_data") or state.get("checkpoints")) if isinstance(state, dict) else None
    for entry in entries if isinstance(entries, list) else ():
        trial = entry[0] if isinstance(entry, list) and entry else entry
        trial = load_json(trial) if isinstance(trial, str) else trial
        if not isinstance(trial, dict):
            continue
        part = out.part(str(trial.get("trial_id")))
        if trial.get("status") == "TERMINATED":  # a function that just returns leaves no record with `done`
            part.end = _DONE
        if isinstance(stop := trial.get("stopping_criterion"), dict):
            budgets = (Budget(total, unit) for name, unit in AXES.steps.items() if (total := amount(stop, name)))
            part.budget = next(budgets, None)


def _claim(probe: Probe) -> Claim | None:
    if probe.name.startswith("experiment_state-") and probe.name.endswith(".json"):
        return Claim(DocumentReader, (_read_experiment,), Role.INDEX, whole=True)
    if probe.name == "error.txt":
        return Claim(DocumentReader, (_read_errors,), Role.COMPANION, whole=True) if "Failure #" in probe.text else None
    if probe.name == "result.json" and not probe.head:
        return Claim(Results, (AXES,), rank=Rank.COMPLETE)
    start = probe.text.lstrip()
    if start.startswith('{"') and '"training_iteration": ' in start and '"time_this_iter_s": ' in start:
        return Claim(Results, (AXES,), named_role(probe, "result.json"), rank=Rank.COMPLETE)
    if (
        (table := probe.shared(find_table))
        and table.has("training_iteration")
        and table.has("time_this_iter_s", "time_total_s")
    ):
        return Claim(Progress, (table, AXES), named_role(probe, "progress.csv"))
    return rllib_batches.claim(probe)


FORMAT = Format(
    "rllib",
    _claim,
    signatures=(
        re.compile(r"Result for \S+:[ \t]*\n  \w"),
        re.compile(r"Trial \S+ (?:started with conf|finished iteration \d|result +[│|])"),
    ),
    console=lambda probe: console_claim(Console),
    headline=first_of(
        "env_runners/episode_return_mean", "episode_reward_mean", "*/episode_reward_mean", "episode_return"
    ),
    event_name=lambda name: f"ray/tune/{name}",
)
