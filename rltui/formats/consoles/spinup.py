"""Spinning Up, and the many projects that copied its logger."""

from __future__ import annotations

import re
from typing import Any

from rltui.formats.base import Claim, Format, Probe, console_claim, named_role
from rltui.formats.grammars.console import PrintedConfig
from rltui.formats.grammars.delimited import DelimitedReader
from rltui.formats.grammars.documents import companion, load_json
from rltui.formats.grammars.framed import FramedTables
from rltui.formats.grammars.rows import Axes
from rltui.formats.grammars.tables import Table, find_table
from rltui.model import Recording

_STEPS = ("TotalEnvInteracts", "TotalEnvSteps", "Time Steps", "TotalSteps", "EnvSteps", "Steps")
AXES = Axes({**dict.fromkeys(_STEPS, "steps"), "Epoch": "epochs"}, ("Time",), counters={"Epoch": "epochs"})


def _settings(config: Any) -> Any:
    return {key: value for key, value in config.items() if key != "logger"} if isinstance(config, dict) else None


def _config(data: bytes) -> Any:
    return _settings(load_json(data))


class Console(FramedTables):
    def __init__(self, out: Recording) -> None:
        super().__init__(out, AXES)
        self._config = PrintedConfig(out)
        self._announced = False  # by the last line

    def line(self, line: str) -> None:
        if config := self._config.read(line, opens=self._announced):
            self.out.configure(_settings(config))
        self._announced = line.startswith("Saving config:")


def _claim(probe: Probe) -> Claim | None:
    if probe.name == "config.json" and '"logger_kwargs"' in probe.text:
        return companion(_config)
    if probe.name == "progress.txt" and not probe.head:  # it stays empty until the first epoch ends
        return Claim(DelimitedReader, (Table(("Epoch",)), AXES))
    table = probe.shared(find_table)
    if not table or not AXES.layout(table.names).step:
        return None
    if table.has("TotalEnvInteracts", "AverageEpRet") or (probe.name == "progress.txt" and table.has("Epoch")):
        return Claim(DelimitedReader, (table, AXES), named_role(probe, "progress.txt"))
    return None


FORMAT = Format(
    "spinup",
    _claim,
    signatures=(
        re.compile(r"Logging data to [^\n]{0,1000}progress\.txt"),
        re.compile(r"-------[ \t]*\n\s{0,8}\|(?: Epoch | {2,100}[^ |\n][^|\n]{0,100}(?<=\S ))\| {1,100}[-\d]"),
    ),
    console=lambda probe: console_claim(Console),
)
