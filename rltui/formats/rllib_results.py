"""Tune's results, as `result.json` and `progress.csv` hold them."""

from __future__ import annotations

from typing import Any

from rltui.formats.grammars.dates import DATE, local_date
from rltui.formats.grammars.delimited import Columns, DelimitedReader
from rltui.formats.grammars.jsonlines import JsonRows
from rltui.formats.grammars.rows import Axes, Rows
from rltui.formats.grammars.values import NAN, numbers_in
from rltui.model import End, Floats, Recording
from rltui.model.patterns import regex

_STEPS = ("timesteps_total", "num_env_steps_sampled_lifetime", "env_runners/num_env_steps_sampled_lifetime")
AXES = Axes(
    steps={**dict.fromkeys(_STEPS, "steps"), "training_iteration": "iterations"},
    clocks=("timestamp", "time_total_s"),
    hidden=("pid", "timestamp", "done", "trial_id", "experiment_id", "experiment_tag", "date", "hostname", "node_ip"),
)
DONE = End("finished", "Tune marked the trial as done")
_DATE = regex(DATE)


def write_result(out: Recording, rows: Rows, record: dict[str, Any], time: float = NAN) -> None:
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
