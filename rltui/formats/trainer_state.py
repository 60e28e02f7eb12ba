"""The Hugging Face Trainer's trainer_state.json, of which every checkpoint has a copy."""

from __future__ import annotations

import re
from dataclasses import replace

from rltui.formats.base import Claim, Join, Probe
from rltui.formats.grammars.documents import DocumentReader, load_json
from rltui.formats.grammars.rows import Axes, Rows
from rltui.formats.text.values import NAN, amount, numbers_in
from rltui.model import Budget, End, Recording


def _read(data: bytes, out: Recording) -> None:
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
        out.budget = Budget(total, source="log: max_steps in trainer_state.json")


def claim(probe: Probe) -> Claim | None:
    if probe.name != "trainer_state.json":
        return None
    checkpoint = re.fullmatch(r"checkpoint-(?:(\d{1,15})|.*)", probe.folder)
    copy = int(checkpoint[1]) if checkpoint and checkpoint[1] else None
    claim = Claim(DocumentReader, (_read,), up=int(bool(checkpoint)), join=Join.FURTHEST, owns=("runs",), whole=True)
    return replace(claim, lags=True, copy=copy)
