"""JoyRL's text log, in all its generations, and the result tables beside it."""

from __future__ import annotations

import re
from typing import Any

from rltui.formats.base import Claim, Format, Join, Probe, Rank, console_claim
from rltui.formats.grammars.console import ConsoleReader
from rltui.formats.grammars.dates import DATE
from rltui.formats.grammars.delimited import DelimitedReader
from rltui.formats.grammars.numbers import NUMBER
from rltui.formats.grammars.rows import Axes
from rltui.formats.grammars.tables import find_table
from rltui.formats.schema.writer import Columns, add_columns, head_start
from rltui.formats.text.values import typed
from rltui.model import Budget, Floats, Recording
from rltui.model.text import regex

_LINE = regex(rf"({DATE})(?:[,.]\d+)? - \S{{1,80}} - [A-Z]+ *: - ")
_TITLE = regex(r"(Hyperparameters|\w+ Configs):")
_ROW = regex(r"(\S+)\s(.*)<class '([\w.]+)'>")
_SETTING = regex(r"Env: (?P<env_name>.*?), Algorithm: (?P<algo_name>.*?), Device: (?P<device>\S+)")
_FINISH = regex(r"(?:\[Trainer\.run\] )?Finish (?:training|testing|collecting)")
_EPISODE = regex(
    r"(?:Episode: |episode: |trajectories |(?:Interactor|Worker) \d+ finished episode )(\d{1,15})(?:/(\d{1,15}))?"
)
_EPISODE_VALUES = {
    "ep_reward": regex(rf"(?:Reward: ?|ep_reward: |(?:with|collected,) reward )({NUMBER})"),
    "ep_step": regex(r"(?:Steps?: ?|ep_step: | in )(\d+)"),
    "epsilon": regex(rf"Ep(?:is|si)lon: ?({NUMBER})"),
}
_OBJECTIVES = regex(rf"Reward: {NUMBER}((?:, {NUMBER}){{1,50}})")
_BEST = regex(rf"Current episode (\d+) has the best eval reward: ({NUMBER})")
_UPDATE = regex(r"(?:update_step|test_step|online_eval step): (\d+), ")
_UPDATE_VALUES = regex(rf"(online_eval_reward|online_eval_steps|avg_train_lag): ?({NUMBER})")

# file -> (its axis, the log's names for its columns)
_RESULTS = {
    "res.csv": (Axes({"episodes": "episodes"}, hide_axes=True), {"rewards": "ep_reward", "steps": "ep_step"}),
    "interactor.csv": (
        Axes({"interactor_step": "episodes"}, hide_axes=True),
        {"reward": "ep_reward", "step": "ep_step"},
    ),
    "learner.csv": (Axes({"learner_step": "updates"}, hide_axes=True), {}),
    "online_tester.csv": (Axes({"online_tester_step": "updates"}, hide_axes=True), {}),
}
_OWNED = ("logs", "results", "tb_logs")
_REORDERING = 200  # episodes that parallel interactors may log ahead of one another


class Log(ConsoleReader):
    flushes = True

    def __init__(self, out: Recording) -> None:
        super().__init__(out)
        out.unit = "episodes"
        self._section: str | None = None
        self._rules = 0
        self._furthest = -1.0
        self._head_start = 0  # versions that print the same sentence differ in this

    def line(self, line: str) -> None:
        prefix = _LINE.search(line)
        message = line[prefix.end() if prefix else 0 :].strip()
        if line.startswith("| "):  # a row of a web page's file viewer
            message = message.strip("| ")
        time = self.dated(prefix[1] if prefix else None)
        if not _EPISODE.match(message):
            self.introduce(message)
        if title := _TITLE.fullmatch(message):
            self._section, self._rules = title[1], 0
        elif message.startswith("====="):
            self._rules += 1
            self._section = self._section if self._rules < 2 else None
        elif self._section and message.endswith("'>") and (row := _ROW.match(message)):
            self.out.configure({row[1]: _value(row[2], row[3])}, self._section)
        elif episode := _EPISODE.match(message):
            self._episode(episode, message, time)
        elif best := _BEST.match(message):
            self.out.row(float(best[1]), time, {"best_eval_reward": float(best[2])})
        elif "obtain a better" not in message and (update := _UPDATE.search(message)):
            values = {name: float(text) for name, text in _UPDATE_VALUES.findall(message)}
            self.out.row(float(update[1]), time, values, "updates")
        elif not self.out.config and (setting := _SETTING.match(message[:500])):
            self.out.configure(setting.groupdict(), "Run")
        elif finish := _FINISH.match(message):
            self.endings.close("finished", f'the log says "{finish[0].removeprefix("[Trainer.run] ")}"')

    def _episode(self, episode: re.Match[str], message: str, time: float) -> None:
        values = {
            name: float(found[1]) for name, pattern in _EPISODE_VALUES.items() if (found := pattern.search(message))
        }
        if objectives := _OBJECTIVES.search(message):
            values.update({f"ep_reward_{i}": float(v) for i, v in enumerate(objectives[1].split(",")[1:], 2)})
        number = float(episode[1])
        self.out.row(number, time, values)
        self._head_start |= head_start("episodes", number, stated=message.startswith("episode: "))
        if episode[2]:
            self.out.budget = Budget(float(episode[2]), "episodes")
        if number > self._furthest or number < self._furthest - _REORDERING or number <= 1 < self._furthest - 10:
            self._furthest = number
            self.reached(number, time, head_start=self._head_start)


def _value(text: str, kind: str) -> Any:
    value = typed(text)
    if kind == "bool":
        return bool(value)
    return float(value) if kind == "float" and isinstance(value, int) else value


class Results(DelimitedReader):
    def write(self, step: Floats, time: Floats, columns: Columns) -> None:
        names = _RESULTS[self.prefix][1]
        metrics = {
            names.get(name.lower(), name): own for name, own in columns.items() if name not in self.layout.hidden
        }
        add_columns(self.out, step, time, metrics, self.layout.unit)
        if self.layout.unit == "episodes":
            self.out.add_marks(step + (self.prefix == "res.csv"), time, "episodes")


def _claim(probe: Probe) -> Claim | None:
    if probe.name not in _RESULTS or not (table := probe.shared(find_table)):
        return None
    axes = _RESULTS[probe.name][0]
    if not table.has(*axes.steps):
        return None
    return Claim(Results, (table, axes, probe.name), up=int(probe.folder == "results"), rank=Rank.ECHO, owns=_OWNED)


def _console(probe: Probe) -> Claim:
    if probe.name.startswith("Log_") and probe.folders[-2:-1] == ("logs",):
        return Claim(Log, up=2, rank=Rank.CONSOLE, join=Join.BY_STEP, stream=probe.name, owns=_OWNED)
    if probe.name == "logslog.txt" or (probe.folder, probe.name) == ("logs", "log.txt"):
        return Claim(Log, up=int(probe.folder == "logs"), rank=Rank.CONSOLE, owns=_OWNED)
    return console_claim(Log)


FORMAT = Format(
    "simplelog",
    _claim,
    signatures=(
        re.compile(
            r": - (?:(?:Hyperparameters|General Configs):|Start (?:training|testing|collecting)!|Episode: \d+/\d+, "
            r"|(?:\[[\w.]+\] |learner id: \d+, )?(?:update_step|test_step|online_eval step): \d)"
        ),
        re.compile(r"episode(?:: \d+, ep_reward: | \d+ with reward \S+ in \d)"),
    ),
    console=_console,
)
