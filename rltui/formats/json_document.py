"""A training's history as one JSON document: an array of records, an object of lists, or one named list."""

from __future__ import annotations

from typing import Any

import numpy as np

from rltui.formats import jsonl, npy, trainer
from rltui.formats.base import Claim, Format, Probe, Role
from rltui.formats.grammars.documents import DocumentReader, load_json, member
from rltui.formats.grammars.jsonlines import STUDIED
from rltui.formats.grammars.numbers import is_number, number
from rltui.formats.grammars.rows import Axes
from rltui.formats.schema.inference import Sample, Shape, holds_transitions, infer, is_listed_curve
from rltui.formats.schema.steps import is_clock, is_step, is_users
from rltui.formats.schema.writer import Columns, add_numbered
from rltui.model import Column, Overrides, Recording, Value
from rltui.model.config import flatten
from rltui.model.text import regex
from rltui.vocabulary import is_held_out

_NUMBER = r"(?:-?\d|NaN|-?Infinity)"
_LIST_OF_NUMBERS = regex(rf'"([^"\n]{{1,100}})":\s*\[\s*"?{_NUMBER}[^,\]]{{0,30}},')
_BARE_LIST = regex(rf'\s*\[\s*"?{_NUMBER}')
_LIST_OF_RECORDS = regex(r'(?:\A|":)\s*\[\s*\{')
_KEY_OF_NUMBER = regex(rf'"([^"\n]{{1,100}})":\s*"?{_NUMBER}')
_FIRST_RECORD = 8192  # characters; a history's first record is within these


def _read(data: bytes, out: Recording, overrides: Overrides) -> None:
    tree = load_json(data)
    sections = {"": tree} | (tree if isinstance(tree, dict) else {})
    histories = {key: history for key, section in sections.items() if (history := _history(section, overrides))}
    trainings = [history for key, history in histories.items() if key and not is_held_out(key)]
    names = [name for history in trainings for name in history.columns]
    # Sections that have the same metrics are trainings side by side, such as "ppo" and "dqn".
    apart = len(set(names)) < len(names) or any(history.parts for history in histories.values())
    shared = _settings(tree) if apart else {}
    for key, history in histories.items():
        for warning in history.warnings:
            out.warn(warning)
        if not apart:
            _merge(history, key, out)
            continue
        settings = shared | _settings(sections[key])
        for name, part in (history.parts or {"": history}).items():
            part.config = settings | part.config
            out.parts["/".join(filter(None, (key if len(histories) > 1 else "", name))) or "all"] = part
            out.points += part.points
    for key in () if apart or not histories else ("", *histories):
        out.configure(_settings(sections[key]))


def _settings(section: Any) -> dict[str, Value]:
    if not isinstance(section, dict):
        return {}
    found = {key: value for key, value in section.items() if not isinstance(value, list | dict)}
    for name in ("config", "hyperparameters", "hparams", "params", "args"):
        found |= member(section, name, dict)
    return flatten(found)


def _merge(history: Recording, key: str, out: Recording) -> None:
    """A name keeps its section's where it needs it: `reward` under `eval` is `eval/reward`."""
    for name, column in history.columns.items():
        needs_key = name in out.columns or (is_held_out(key) and not is_held_out(name))
        one = column.series()
        out.add(f"{key}/{name}" if needs_key else name, one.step, one.time, one.value, one.unit)
    out.tracks = history.tracks | out.tracks if is_held_out(key) else out.tracks | history.tracks
    out.steps_from = out.steps_from or history.steps_from
    out.schema = out.schema or history.schema
    out.configure(history.config)


def _history(section: Any, overrides: Overrides) -> Recording | None:
    out = Recording()
    if not _read_history(section, out, overrides):
        return None
    tracks: list[Column] = []
    for recording in (out, *out.parts.values()):
        recording.flush()
        tracks += recording.tracks.values()
    # A list of results may give each training's length as `steps`, which then stands still.
    return out if any(np.ptp(track.series().step) for track in tracks) else None


def _read_history(section: Any, out: Recording, overrides: Overrides) -> bool:
    if isinstance(section, list) and section and all(isinstance(record, dict) for record in section):
        if _read_records(section, out, overrides):
            return True
        plain = all(type(value) in (int, float) for value in section[0].values())  # not things with names
        section = {key: [record.get(key) for record in section] for key in section[0]} if plain else {}
    if not isinstance(section, dict) or holds_transitions(section):
        return False
    lists = {key: cells for key, cells in section.items() if isinstance(cells, list) and cells}
    steps = [key for key in lists if is_users(key, overrides.step)] or [key for key in lists if is_step(key)]
    # A list of another length than the axis counts something else, and is not paired by position.
    for length in {len(lists[key]) for key in steps}:
        table = {key: cells for key, cells in lists.items() if len(cells) == length}
        records = [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
        if _read_records(records, out, overrides):
            add_numbered(out, Axes({}), _curves({key: cells for key, cells in lists.items() if key not in table}))
            break
    else:
        _read_lists(lists, out, overrides)
    return bool(out.points)


def _read_records(records: list[dict[str, Any]], out: Recording, overrides: Overrides) -> bool:
    sample = jsonl.sample_of(Shape.DOCUMENT, records[:STUDIED], overrides)
    axes, labels, is_log = infer(sample, overrides)
    if len(records) < 2 or not is_log.value:
        return False
    reader = jsonl.HomeMade(out, axes, labels, sample.dates)
    for record in records:
        reader.record(record)
    return True


def _read_lists(lists: dict[str, list[Any]], out: Recording, overrides: Overrides) -> None:
    axes, _, is_log = infer(Sample(Shape.LISTS, lengths={key: len(cells) for key, cells in lists.items()}), overrides)
    if is_log.value:
        add_numbered(out, axes, _curves(lists))


def _curves(lists: dict[str, list[Any]]) -> Columns:
    """Those that hold numbers. `json.dump(..., default=str)` puts NumPy's in quotes."""
    curves: Columns = {}
    for name, cells in lists.items():
        values = [v if isinstance(cell, str) and (v := number(cell)) is not None else cell for cell in cells]
        if not is_clock(name) and all(value is None or is_number(value) for value in values):
            curves[name] = np.array(values, float), np.array([value is not None for value in values])
    return curves


def _read_list(data: bytes, out: Recording, name: str, overrides: Overrides) -> None:
    if isinstance(cells := load_json(data), list):
        _read_lists({name: cells}, out, overrides)


def _claim(probe: Probe) -> Claim | None:
    """Nearly all JSON is something else, so only a start that looks like a history has the whole file read."""
    if not probe.name.lower().endswith(".json") or not probe.text.lstrip().startswith(("[", "{")):
        return None
    if trainer.claim(probe):
        return None
    stem = probe.name[: -len(".json")]
    if _BARE_LIST.match(probe.text) and (is_listed_curve(stem) or probe.overrides.is_log):
        curve, run = npy.curve_and_run(stem)
        arguments = _read_list, curve if is_listed_curve(curve) else stem, probe.overrides
        return Claim(DocumentReader, arguments, Role.SOLO, whole=True, tentative=True, kin=f"json {run}")
    names = set(_LIST_OF_NUMBERS.findall(probe.text))
    if records := _LIST_OF_RECORDS.search(probe.text):
        names.update(_KEY_OF_NUMBER.findall(probe.text, records.end(), records.end() + _FIRST_RECORD))
    telling = (is_step(name) or is_listed_curve(name) or is_users(name, probe.overrides.step) for name in names)
    if not (probe.overrides.is_log or any(telling)):
        return None
    return Claim(DocumentReader, (_read, probe.overrides), Role.SOLO, whole=True, tentative=True)


FORMAT = Format("json", _claim, generic=True)
