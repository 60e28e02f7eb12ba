"""Sacred's run folders, and the lists that PyMARL keeps in their `info.json`."""

from __future__ import annotations

import math
from typing import Any

from rltui.formats.base import Claim, Format, Probe, Rank, Role
from rltui.formats.grammars.console import failure_in
from rltui.formats.grammars.dates import read_date
from rltui.formats.grammars.documents import DocumentReader, load_json, member
from rltui.formats.grammars.numbers import is_number
from rltui.formats.saved_code import commit_in, read_source, text_claim
from rltui.formats.trackers.curves import add_points
from rltui.model import End, Recording
from rltui.model.saved import SavedCode, SavedText
from rltui.model.text import regex

_RUN = regex(r'\s*\{\s*"artifacts":[^{]*"command":[^{]*"experiment":')
_METRICS = regex(r'\s*\{\s*"[^"\n]*":\s*\{\s*"(?:steps|timestamps|values)":\s*\[')
_INFO = regex(r'\s*\{\s*"[^"\n]*":\s*[\[{]')
_COPY = regex(r"_sources/[^/]*_([0-9a-f]{32})\.py$")  # from the folder of all runs
_ENDS = {
    "COMPLETED": End("exited", "Sacred marked it COMPLETED"),  # the main function returned
    "FAILED": End("crashed", "Sacred marked it FAILED"),
    "INTERRUPTED": End("stopped", "Ctrl-C"),
    "TIMEOUT": End("stopped", "Sacred marked it TIMEOUT"),
}
_BEAT = 10.0  # seconds from one writing of the files to the next


def _document(data: bytes) -> dict[str, Any]:
    if not isinstance(tree := load_json(data), dict):
        raise ValueError("it is not a JSON object")
    return tree


def _number(value: Any) -> float | None:
    """A NumPy number is an object with a value. A tensor is a pickle, and stays unread."""
    value = value.get("value") if isinstance(value, dict) else value
    return value if is_number(value) else None


def _points(out: Recording, name: str, steps: list[Any], times: list[Any], values: list[Any]) -> list[Any]:
    points = []
    for index, (step, value) in enumerate(zip(map(_number, steps), map(_number, values), strict=False)):
        if step is not None and value is not None:
            time = read_date(f"{times[index]}Z") if index < len(times) else None
            points.append((step, math.nan if time is None else time, value))
    if len(points) < len(values):
        out.warn(f"{name} has values that are no plain numbers, such as pickled tensors; they are left out")
    return points


def _code(experiment: dict[str, Any]) -> SavedCode:
    """There is a repository for each source file. Where they differ, none is known to be the run's."""
    sources = [pair for pair in member(experiment, "sources", list) if isinstance(pair, list) and len(pair) == 2]
    sources.sort(key=lambda pair: pair[0] != experiment.get("mainfile"))
    copies = ((str(name), _COPY.match(str(place))) for name, place in sources)
    texts = (SavedText(name, copy[1], f"../{copy[0]}") for name, copy in copies if copy)
    repositories = member(experiment, "repositories", list)
    states = {(commit_in(member(one, "commit", str)), member(one, "dirty", bool)) for one in repositories}
    commit, edited = states.pop() if len(states) == 1 else (None, None)
    return SavedCode(commit, edited, tuple(texts), "\n".join(map(str, member(experiment, "dependencies", list))))


def _read_run(data: bytes, out: Recording) -> None:
    run = _document(data)
    meta, trace = member(run, "meta", dict), "".join(map(str, member(run, "fail_trace", list)))
    out.end = _ENDS.get(str(run.get("status")))
    if out.end and out.end.outcome == "crashed":
        out.end = failure_in(trace.splitlines()) or out.end
    out.title = member(member(meta, "options", dict), "--name", str) or None
    out.tags = tuple(map(str, member(meta, "tags", list)))
    out.code = _code(member(run, "experiment", dict))


def _read_metrics(data: bytes, out: Recording) -> None:
    points = {
        name: _points(out, name, *(member(metric, key, list) for key in ("steps", "timestamps", "values")))
        for name, metric in _document(data).items()
    }
    add_points(out, points)


def _read_info(data: bytes, out: Recording) -> None:
    """`X_T` has the environment steps of the values in `X`."""
    info = _document(data)
    names = [name for name in info if member(info, f"{name}_T", list)]
    add_points(out, {name: _points(out, name, info[f"{name}_T"], [], member(info, name, list)) for name in names})
    out.steps_from = "the lists named *_T"


def _claim(probe: Probe) -> Claim | None:
    if _COPY.match(f"{probe.folder}/{probe.name}"):
        return text_claim(read_source, probe.name, probe.name, role=Role.SAVED)
    if probe.name == "run.json" and _RUN.match(probe.text):
        return Claim(DocumentReader, (_read_run,), whole=True, slack=_BEAT)
    if probe.name == "metrics.json" and _METRICS.match(probe.text):
        return Claim(DocumentReader, (_read_metrics,), rank=Rank.COMPLETE, whole=True, slack=_BEAT)
    if probe.name == "info.json" and _INFO.match(probe.text) and ('_T":' in probe.text or probe.folder.isdigit()):
        return Claim(DocumentReader, (_read_info,), whole=True, tentative=True, slack=_BEAT)
    return None


FORMAT = Format("sacred", _claim, generic=True, own_paths=_COPY.pattern)
