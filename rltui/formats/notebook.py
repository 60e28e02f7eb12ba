"""Jupyter notebooks: what each cell printed, and the table that the Trainer of transformers shows. No code is read."""

from __future__ import annotations

import re
from typing import Any

from rltui.formats.base import PROBE_BYTES, Claim, Format, Probe, Role
from rltui.formats.grammars.console import failure_in
from rltui.formats.grammars.documents import DocumentReader, load_json
from rltui.formats.grammars.numbers import number
from rltui.formats.grammars.rows import RECORDS, Axes, Rows
from rltui.formats.text.bars import seconds
from rltui.formats.text.lines import uncolour
from rltui.model import Budget, End, Recording
from rltui.model.text import regex

_SAVE_SECONDS = 120.0  # how often Jupyter saves by default
_FEWEST_POINTS = 3  # of one metric; fewer are a result that was printed, not a training
_FEWEST_STEPLESS = 10  # the same with no step, as when a cell tries out an environment or sums up a few results
_PROGRESS = regex(
    r"<progress\b[^>]*>.{0,200}?\[ *(\d{1,15})/(\d{1,15})(?: +(\d{1,5}(?::\d\d){1,2}))?( <| :)?", re.DOTALL
)
_CELL = regex(r"<t[hd]\b[^>]*>([^<]*)")
_TABLE_AXES = Axes({"Step": "steps", "Epoch": "epochs"}, hide_axes=True)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else "".join(map(str, value)) if isinstance(value, list) else ""


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _read(data: bytes, out: Recording) -> None:
    if b'"cells"' in data and b'"stream"' not in data and b"<progress" not in data:  # it printed nothing
        return
    notebook = load_json(data)
    found: dict[str, Recording] = {}
    for place, cell in enumerate(_objects(notebook.get("cells") if isinstance(notebook, dict) else None), 1):
        if not (outputs := _objects(cell.get("outputs"))):
            continue
        pages = [_text(shown.get("text/html")) for shown in _objects([output.get("data") for output in outputs])]
        tables = [table for page in pages if (table := _trainer_table(page))]
        printed = "".join(_text(output.get("text")) for output in outputs if output.get("output_type") == "stream")
        trainings = dict(enumerate(tables, 1)) if tables else _printed(printed)  # answers beside a table hold anything
        for name, training in trainings.items():
            which = f"/{name}" * (len(trainings) > 1)
            training.label = f"cell {place}{which}"
            found[f"{cell.get('id') or place}{which}"] = training
        errors = [output for output in outputs if output.get("output_type") == "error"]
        for training in list(trainings.values())[-1:] if errors else ():
            training.end = training.end or _failure(errors[0])
    for training in found.values():
        training.label = training.label if len(found) > 1 else ""
    out.parts, out.points = found, sum(training.points for training in found.values())


def _printed(text: str) -> dict[Any, Recording]:
    """The trainings in a cell's output, which is a console log."""
    from rltui.formats.registry import BUILT_IN, ConsoleSearch  # which itself imports this module

    if text.count("\n") + text.count("\r") < _FEWEST_POINTS - 1:
        return {}
    data, search = text.encode(errors="replace") + b"\n", ConsoleSearch(BUILT_IN, ("cell.log",))
    for start in range(0, len(data), PROBE_BYTES):
        if search.searching:
            search.feed(data[start : start + PROBE_BYTES])
    if not search.found:
        return {}
    (format, claim), out = search.found, Recording()
    reader = claim.reader(out, *claim.args)
    reader.feed(data)
    out = reader.provisional() or out
    out.flush()
    trainings = out.parts or {"": out}
    for training in trainings.values():
        training.steps_from = training.steps_from if format.generic else f"the output of {format.name}"
        training.end, training.log = training.end or out.end, out.log
    return {name: one for name, one in trainings.items() if (_has_curve(one) if format.generic else one.columns)}


def _has_curve(out: Recording) -> bool:
    return any(c.size >= (_FEWEST_STEPLESS if c.unit == RECORDS else _FEWEST_POINTS) for c in out.columns.values())


def _trainer_table(page: str) -> Recording | None:
    """pandas' tables have the same markup, but no progress bar above them."""
    if "<table" not in page or not (bar := _PROGRESS.search(page)):
        return None
    import html

    table = page[page.index("<table") :].partition("</table>")[0]
    names, *rows = [[html.unescape(cell).strip() for cell in _CELL.findall(row)] for row in table.split("</tr>")]
    if names[:1] not in (["Step"], ["Epoch"]):
        return None
    out, writer = Recording(), Rows(_TABLE_AXES)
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


def _failure(error: dict[str, Any]) -> End:
    lines = error.get("traceback")
    detail = uncolour("\n".join(map(str, lines))) if isinstance(lines, list) else ""
    last = f"{error.get('ename')}: {error.get('evalue')}".removesuffix(": ").partition("\n")[0]
    end = failure_in(["Traceback (most recent call last):", '  File "cell"', last]) or End("crashed", last[:200])
    return End(end.outcome, end.reason, detail)


def _claim(probe: Probe) -> Claim | None:
    if not probe.name.endswith(".ipynb"):
        return None
    return Claim(DocumentReader, (_read,), Role.SOLO, whole=True, slack=_SAVE_SECONDS, holds_runs=True, tentative=True)


FORMAT = Format("notebook", _claim, generic=True)
