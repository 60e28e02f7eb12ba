"""Intel Coach, also as AWS DeepRacer embeds it: signal CSVs, console lines and the parameter dump."""

from __future__ import annotations

import re
from typing import Any

from rltui.formats.base import Claim, Format, Join, Probe, Role, console_claim
from rltui.formats.grammars.console import ConsoleReader
from rltui.formats.grammars.dates import DATE, local_date
from rltui.formats.grammars.delimited import DelimitedReader
from rltui.formats.grammars.documents import companion, load_json
from rltui.formats.grammars.numbers import number
from rltui.formats.grammars.rows import Axes
from rltui.formats.grammars.tables import find_table, moving
from rltui.formats.headline import matching
from rltui.formats.schema.writer import Columns
from rltui.formats.text.lines import Decoder
from rltui.formats.text.values import NAN, typed
from rltui.model import Floats, Phase, Recording
from rltui.model.text import regex

AXES = Axes({"Total steps": "steps", "Epoch": "epochs"}, ("Wall-Clock Time",))
_WORKER_FILE = regex(r"(worker_\d+)\.(?:.*\.)?([^.]*?)(?:_\d+)?\.(csv|json)")
_RECORD = regex(r"(Policy training|Training|Heatup|Testing)(?:>| -) ")
_PAIR = regex(r"(?<![^ ])([A-Za-z][A-Za-z_ ]{0,40})(?:=|: )([^\s,]{1,100})")
_SETTING = regex(r'"(\w{1,100})": ([^,]{1,200})')
_DATE = regex(DATE)
_ATTRIBUTE = regex(r"^(\w+): *\n(?:\"\w+\" (\{\n.*?\n\}|\{\})|(?!\"\w+\" \{)([^\n]*))$", re.MULTILINE | re.DOTALL)


def _heat_up(out: Recording, last_step: float) -> None:
    out.phases[:] = [Phase("heat-up", 0, last_step)]


class Signals(DelimitedReader):
    def write(self, step: Floats, time: Floats, columns: Columns) -> None:
        super().write(step, time, columns)
        for name in matching(["In Heatup"], columns):
            if len(heating := step[columns[name][0] == 1]):
                _heat_up(self.out, heating[-1])


class Console(ConsoleReader):
    flushes = True

    def __init__(self, out: Recording) -> None:
        super().__init__(out)
        self._step = 0.0
        self._first: tuple[str, str] | None = None  # the worker and agent whose metrics have plain names
        self._settings = False  # DeepRacer's block of hyperparameters is being printed

    def line(self, line: str) -> None:
        if self._settings and (setting := _SETTING.search(line)):
            self.out.configure({setting[1]: typed(setting[2])})
        self._settings = "following hyper-parameters" in line or (self._settings and line.endswith(("{", ",")))
        if line.startswith("Results stored at:"):
            self.endings.close("closed", "Coach stored its results")
        if not (record := _RECORD.search(line)):
            return
        date = _DATE.search(line[:200])
        time = local_date(date[0]) if date else NAN
        texts = dict(_PAIR.findall(line[record.end() :]))
        who = (texts.pop("Worker", "0"), texts.pop("Name", ""))
        values = {name: value for name, text in texts.items() if (value := number(text)) is not None}
        phase, step = record[1], values.pop("Steps", None)
        prefix = f"{phase}/" if phase in ("Testing", "Heatup") else ""
        if step is not None:
            self._first = self._first or who
            if who != self._first:
                prefix = f"worker {who[0]}/{who[1].rpartition('/')[2]}/{prefix}"
            elif phase != "Testing":
                self._step = step
                self.reached(step, time)
                if phase == "Heatup":
                    _heat_up(self.out, step)
        if phase in ("Testing", "Heatup"):
            values = {name: value for name, value in values.items() if name == "Total reward"}
        self.out.row(self._step if step is None else step, time, {prefix + name: v for name, v in values.items()})


def _parameters(data: bytes) -> dict[str, Any]:
    """Despite its name the file is not JSON: each attribute is a repr, a word, or a class name and a JSON block."""
    found: dict[str, Any] = {}
    text = Decoder().decode(data)
    for name, block, word in _ATTRIBUTE.findall(text[: text.rfind("\n}") + 2] if "\n}" in text else ""):
        if block:
            found[name] = load_json(block)
        elif " object at 0x" not in word and not name.startswith("_"):
            found[name] = typed(word)
    return found


def _claim(probe: Probe) -> Claim | None:
    worker = _WORKER_FILE.fullmatch(probe.name)
    if worker and worker[3] == "json":
        return companion(_parameters)
    table = probe.shared(find_table)
    if not table or not all(map(table.has, ("Training Iter", "In Heatup", "Total steps"))):
        return None
    axes = moving(probe, table, AXES) if table.names[0].lower() == "epoch" else AXES  # batch RL takes no steps
    if worker:
        return Claim(Signals, (table, axes), join=Join.BY_STEP, stream=worker[1], scope=worker[2])
    return Claim(Signals, (table, axes), Role.SOLO)


FORMAT = Format(
    "coach",
    _claim,
    signatures=(re.compile(r"> (?:[\d:.-]+, )?Name=\S+ Worker=\d"), re.compile(r" - Name: \S+ Worker: \d")),
    console=lambda probe: console_claim(Console),
)
