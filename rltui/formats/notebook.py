"""Jupyter notebooks: what each cell printed or showed as a table. No code is read."""

from __future__ import annotations

from typing import Any

from rltui.formats import trainer
from rltui.formats.base import PROBE_BYTES, Claim, Format, Probe, Rank, Role
from rltui.formats.grammars.console import failure_in
from rltui.formats.grammars.documents import DocumentReader, load_json
from rltui.formats.schema.inference import shows_training
from rltui.formats.text.lines import uncolour
from rltui.model import End, Overrides, Recording

_SAVE_SECONDS = 120.0  # how often Jupyter saves by default
_FEWEST_BREAKS = 2  # output of fewer lines is not searched


def _text(value: Any) -> str:
    return value if isinstance(value, str) else "".join(map(str, value)) if isinstance(value, list) else ""


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _read(data: bytes, out: Recording, overrides: Overrides) -> None:
    if b'"cells"' in data and b'"stream"' not in data and b"<progress" not in data:  # it printed nothing
        return
    notebook = load_json(data)
    found: dict[str, Recording] = {}
    for place, cell in enumerate(_objects(notebook.get("cells") if isinstance(notebook, dict) else None), 1):
        if not (outputs := _objects(cell.get("outputs"))):
            continue
        pages = [_text(shown.get("text/html")) for shown in _objects([output.get("data") for output in outputs])]
        tables = [table for page in pages if (table := trainer.shown_table(page))]
        printed = "".join(_text(output.get("text")) for output in outputs if output.get("output_type") == "stream")
        # The answers that are printed beside a table hold anything.
        trainings = dict(enumerate(tables, 1)) if tables else _printed(printed, overrides)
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


def _printed(text: str, overrides: Overrides) -> dict[Any, Recording]:
    """The trainings in a cell's output, which is a console log."""
    from rltui.formats.registry import BUILT_IN, ConsoleSearch  # which itself imports this module

    if text.count("\n") + text.count("\r") < _FEWEST_BREAKS:
        return {}
    data, search = text.encode(errors="replace") + b"\n", ConsoleSearch(BUILT_IN, ("cell.log",), overrides)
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
    return {name: one for name, one in trainings.items() if (shows_training(one) if format.generic else one.columns)}


def _failure(error: dict[str, Any]) -> End:
    lines = error.get("traceback")
    detail = uncolour("\n".join(map(str, lines))) if isinstance(lines, list) else ""
    last = f"{error.get('ename')}: {error.get('evalue')}".removesuffix(": ").partition("\n")[0]
    end = failure_in(["Traceback (most recent call last):", '  File "cell"', last]) or End("crashed", last[:200])
    return End(end.outcome, end.reason, detail)


def _claim(probe: Probe) -> Claim | None:
    if not probe.name.endswith(".ipynb"):
        return None
    return Claim(
        DocumentReader,
        (_read, probe.overrides),
        Role.SOLO,
        rank=Rank.CONSOLE,
        whole=True,
        slack=_SAVE_SECONDS,
        holds_runs=True,
        tentative=True,
    )


FORMAT = Format("notebook", _claim, generic=True)
