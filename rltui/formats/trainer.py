"""The Hugging Face Trainer: trainer_state.json, of which every checkpoint has a copy, and its table in a notebook."""

from __future__ import annotations

import re
from dataclasses import replace

from rltui.formats.base import Claim, Join, Probe
from rltui.formats.grammars.documents import DocumentReader, load_json
from rltui.formats.grammars.numbers import number
from rltui.formats.grammars.rows import Axes
from rltui.formats.schema.writer import Writer
from rltui.formats.text.bars import seconds
from rltui.formats.text.values import NAN, amount, numbers_in
from rltui.model import Budget, End, Recording
from rltui.model.text import regex

_PROGRESS = regex(
    r"<progress\b[^>]*>.{0,200}?\[ *(\d{1,15})/(\d{1,15})(?: +(\d{1,5}(?::\d\d){1,2}))?( <| :)?", re.DOTALL
)
_CELL = regex(r"<t[hd]\b[^>]*>([^<]*)")
_TABLE_AXES = Axes({"Step": "steps", "Epoch": "epochs"}, hide_axes=True)
_STATE_AXES = Axes({"step": "steps"}, hide_axes=True)


def event_name(name: str) -> str:
    return name if name.startswith("eval_") else f"train/{name}"


def _read(data: bytes, out: Recording) -> None:
    state = load_json(data)
    if not isinstance(state, dict) or not isinstance(history := state.get("log_history"), list):
        raise ValueError("it has no log_history")
    rows = Writer(_STATE_AXES)
    for entry in (entry for entry in history if isinstance(entry, dict)):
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
    claim = Claim(DocumentReader, (_read,), up=int(bool(checkpoint)), whole=True)
    return replace(claim, join=Join.FURTHEST, owns=("runs",), lags=True, copy=copy)


def shown_table(page: str) -> Recording | None:
    """pandas' tables have the same markup, but no progress bar above them."""
    if "<table" not in page or not (bar := _PROGRESS.search(page)):
        return None
    import html

    table = page[page.index("<table") :].partition("</table>")[0]
    names, *rows = [[html.unescape(cell).strip() for cell in _CELL.findall(row)] for row in table.split("</tr>")]
    if names[:1] not in (["Step"], ["Epoch"]):
        return None
    out, writer = Recording(), Writer(_TABLE_AXES)
    for row in rows:
        writer.write(
            out, {name: value for name, cell in zip(names, row, strict=False) if (value := number(cell)) is not None}
        )
    done, total = float(bar[1]), float(bar[2])
    if bar[3]:  # the rows have no times, but the bar says how long the steps so far took
        out.flush()
        out.tracks.pop("steps", None)
        out.mark(0, 0, "steps")
        out.mark(done, seconds(bar[3]), "steps")
    out.writer = "the Hugging Face Trainer"
    out.budget = Budget(total, source="log: the Trainer's progress bar")
    out.end = End("finished", "the Trainer's bar is full") if done >= total and not bar[4] else None
    out.flush()
    return out
