"""JSON lines (DreamerV3 and home-made), and Hugging Face's trainer_state.json."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

from rltui.formats.base import Claim, Format, Join, Probe, Rank, named_role
from rltui.formats.grammars.documents import DocumentReader, load_json
from rltui.formats.grammars.homemade import AXES, LEARNING, fitted
from rltui.formats.grammars.jsonlines import JsonRows, first_records
from rltui.formats.grammars.rows import Axes, Rows
from rltui.formats.grammars.values import NAN, amount, numbers_in
from rltui.formats.headline import first_of
from rltui.model import Budget, Config, End, Recording, limits

_FIXED = ("metrics.jsonl", "scores.jsonl", "train.jsonl", "eval.jsonl")
_DREAMER_SLACK = 120.0  # its default `run.log_every`
_NO_LIMIT = 1e10  # Dreamer's default `run.steps`
_PROSE = 200  # characters; a longer text is a prompt or an answer
_SAMPLE_KEYS = {"prompt", "question", "input", "output", "response", "completion", "messages", "obs", "observation"}


def _read_state(data: bytes, out: Recording) -> None:
    state = load_json(data)
    if not isinstance(state, dict) or not isinstance(history := state.get("log_history"), list):
        raise ValueError("it has no log_history")
    rows = Rows(Axes({"step": "steps"}, hide_axes=True))
    for entry in history:
        if isinstance(entry, dict):
            rows.write(out, numbers_in(entry))
            if "train_runtime" in entry:
                out.end = End("finished", "the Trainer recorded its summary")
    if (done := amount(state, "global_step")) and done != rows.step:
        out.mark(done, NAN)
    if total := amount(state, "max_steps"):
        out.budget = Budget(total)


def _claim(probe: Probe) -> Claim | None:
    if probe.name == "trainer_state.json":
        up = int(probe.folder.startswith("checkpoint-"))
        return Claim(DocumentReader, (_read_state,), up=up, join=Join.FURTHEST, owns=("runs",), whole=True, lags=True)
    records = probe.shared(first_records)
    if len(records) < 2 and not probe.name.endswith((".jsonl", ".ndjson")):
        return None  # a summary or a result, which happens to be on one line
    if any(key in _SAMPLE_KEYS and not isinstance(value, int | float) for r in records for key, value in r.items()):
        return None
    columns: defaultdict[str, list[float]] = defaultdict(list)
    for record in records:
        with suppress(limits.LimitError):  # the reader warns of it
            for name, value in numbers_in(record).items():
                columns[name].append(value)
    wordy = sum(any(isinstance(value, str) and len(value) > _PROSE for value in r.values()) for r in records)
    messages = any("level" in record or "msg" in record for record in records) and not any(
        map(LEARNING.search, columns)
    )
    if 2 * wordy > len(records) or messages or len(columns) < 2 or not (axes := fitted(columns)):
        return None
    # Rows of another kind may count in something else, so the other axes stay on as second choices.
    others = {name: unit for name, unit in AXES.steps.items() if unit not in axes.steps.values()}
    axes = replace(axes, steps={**axes.steps, **others})
    rank = Rank.ECHO if probe.name == "scores.jsonl" else Rank.FULL
    slack = _DREAMER_SLACK if probe.name in _FIXED[:2] else 0.0
    scope = probe.name.removesuffix(".jsonl") if probe.name in _FIXED[2:] else ""
    return Claim(JsonRows, (axes,), named_role(probe, *_FIXED), rank=rank, scope=scope, slack=slack)


def _budget(config: Config) -> Budget | None:
    """Dreamer logs its step times the action repeat, but its budget without."""
    steps = amount(config, "run/steps")
    repeat = amount(config, f"env/{str(config.get('task')).partition('_')[0]}/repeat") or 1
    return Budget(steps * repeat) if steps and steps < _NO_LIMIT else None


FORMAT = Format(
    "jsonl",
    _claim,
    headline=first_of("episode/score", "train_return", "reward", "rewards/margins", "rewards/accuracies"),
    budget=_budget,
    event_name=lambda name: name if name.startswith("eval_") else f"train/{name}",
    generic=True,
)
