"""A training's history as one JSON document: an array of records, an object of lists, or one named list."""

from __future__ import annotations

import json
from typing import Any

import numpy as np

from rltui.formats import jsonl, npy, trainer_state
from rltui.formats.base import PROBE_BYTES, Claim, Format, Probe, Role
from rltui.formats.grammars.documents import DocumentReader, load_json
from rltui.formats.grammars.homemade import is_clock, is_step
from rltui.formats.grammars.numbers import is_number, number
from rltui.formats.grammars.rows import RECORDS
from rltui.model import Column, Recording, Value
from rltui.model.config import flatten
from rltui.model.text import regex
from rltui.vocabulary import Kind, is_held_out, kind_of, tells_of_learning, words
from rltui.vocabulary.config_keys import is_seed

_NUMBER = r"(?:-?\d|NaN|-?Infinity)"
_LIST_OF_NUMBERS = regex(rf'"([^"\n]{{1,100}})":\s*\[\s*"?{_NUMBER}[^,\]]{{0,30}},')
_BARE_LIST = regex(rf'\s*\[\s*"?{_NUMBER}')
_LIST_OF_RECORDS = regex(r'(?:\A|":)\s*\[\s*\{')
_KEY_OF_NUMBER = regex(rf'"([^"\n]{{1,100}})":\s*"?{_NUMBER}')
_STUDIED = 8192  # characters; a history's first record is within these
_FIRST_RECORDS = 200  # more than a claim looks at
_FEWEST_NUMBERED = 5  # entries of a list that has no axis; a shorter one is a set of results or weights
_TRANSITIONS = frozenset(
    ("obs", "observation", "observations", "state", "states", "action", "actions", "done", "dones")
)


def _is_curve(name: str) -> bool:
    """Whether the name alone makes a list a history. A detector's boxes and a game's players have scores too."""
    return kind_of(name) in (Kind.REWARD, Kind.LOSS) and not {"score", "weights", "coefs"} >= set(words(name)[-1:])


def _read(data: bytes, out: Recording) -> None:
    tree = load_json(data)
    sections = {"": tree} | (tree if isinstance(tree, dict) else {})
    histories = {key: history for key, section in sections.items() if (history := _history(section))}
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
            out.parts["/".join(filter(None, (key * (len(histories) > 1), name))) or "all"] = part
            out.points += part.points
    for key in () if apart or not histories else ("", *histories):
        out.configure(_settings(sections[key]))


def _settings(section: Any) -> dict[str, Value]:
    if not isinstance(section, dict):
        return {}
    found = {key: value for key, value in section.items() if not isinstance(value, list | dict)}
    for name in ("config", "hyperparameters", "hparams", "params", "args"):
        found |= section[name] if isinstance(section.get(name), dict) else {}
    return flatten(found)


def _merge(history: Recording, key: str, out: Recording) -> None:
    """A name keeps its section's where it needs it: `reward` under `eval` is `eval/reward`."""
    for name, column in history.columns.items():
        needs_key = name in out.columns or (is_held_out(key) and not is_held_out(name))
        one = column.series()
        out.add(f"{key}/{name}" if needs_key else name, one.step, one.time, one.value, one.unit)
    out.tracks = history.tracks | out.tracks if is_held_out(key) else out.tracks | history.tracks
    out.steps_from = out.steps_from or history.steps_from
    out.configure(history.config)


def _history(section: Any) -> Recording | None:
    out = Recording()
    if not _read_history(section, out):
        return None
    tracks: list[Column] = []
    for recording in (out, *out.parts.values()):
        recording.flush()
        tracks += recording.tracks.values()
    # A list of results may give each training's length as `steps`, which then stands still.
    return out if any(np.ptp(track.series().step) for track in tracks) else None


def _read_history(section: Any, out: Recording) -> bool:
    if isinstance(section, list) and section and all(isinstance(record, dict) for record in section):
        if _read_records(section, out):
            return True
        plain = all(type(value) in (int, float) for value in section[0].values())  # not things with names
        section = {key: [record.get(key) for record in section] for key in section[0]} if plain else {}
    if not isinstance(section, dict) or not _TRANSITIONS.isdisjoint(section):
        return False
    lists = {key: cells for key, cells in section.items() if isinstance(cells, list) and cells}
    # A list of another length than the axis counts something else, and is not paired by position.
    for length in {len(cells) for key, cells in lists.items() if is_step(key)}:
        table = {key: cells for key, cells in lists.items() if len(cells) == length}
        if _read_records([dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)], out):
            lists = {key: cells for key, cells in lists.items() if key not in table}
            break
    else:
        seeds = [len(cells) for key, cells in lists.items() if is_seed(key)]  # a list as long has a result for each
        sizes = {len(cells) for key, cells in lists.items() if _is_curve(key)}.difference(seeds)
        if max(sizes, default=0) < _FEWEST_NUMBERED:
            return False
    _number(lists, out)
    return bool(out.points)


def _read_records(records: list[dict[str, Any]], out: Recording) -> bool:
    """As JSON lines, whose rules for the axis, long forms and data sets hold here too."""
    if len(records) < 2 or not any(tells_of_learning(key) or key.lower() == "value" for r in records[:50] for key in r):
        return False
    head = "".join(json.dumps(record) + "\n" for record in records[:_FIRST_RECORDS]).encode()[:PROBE_BYTES]
    if not (claim := jsonl.FORMAT.claim(Probe(("records.jsonl",), lambda: head))):
        return False
    jsonl.HomeMade(out, *claim.args).read_all(records)
    return True


def _unquoted(cells: list[Any]) -> list[Any]:
    """`json.dump(..., default=str)` puts NumPy's numbers in quotes."""
    if str not in map(type, cells):
        return cells
    return [value if isinstance(cell, str) and (value := number(cell)) is not None else cell for cell in cells]


def _number(lists: dict[str, list[Any]], out: Recording) -> None:
    lists = {name: _unquoted(cells) for name, cells in lists.items()}
    curves = {
        name: np.array([np.nan if cell is None else cell for cell in cells], float)
        for name, cells in lists.items()
        if not is_clock(name) and all(cell is None or is_number(cell) for cell in cells)
    }
    for name, value in curves.items():
        step, time = np.arange(1.0, len(value) + 1), np.full(len(value), np.nan)
        filled = np.array([cell is not None for cell in lists[name]])
        out.add(name, step[filled], time[filled], value[filled], RECORDS)
    if curves and not out.tracks:
        count = len(
            next((value for name, value in curves.items() if kind_of(name) is Kind.REWARD), next(iter(curves.values())))
        )
        out.add_marks(np.arange(1.0, count + 1), np.full(count, np.nan), RECORDS)


def _read_list(data: bytes, out: Recording, name: str) -> None:
    if isinstance(cells := load_json(data), list) and len(cells) >= _FEWEST_NUMBERED:
        _number({name: cells}, out)


def _claim(probe: Probe) -> Claim | None:
    """Nearly all JSON is something else, so only a start that looks like a history has the whole file read."""
    if not probe.name.lower().endswith(".json") or not probe.text.lstrip().startswith(("[", "{")):
        return None
    if trainer_state.claim(probe):
        return None
    if _BARE_LIST.match(probe.text) and _is_curve(stem := probe.name[: -len(".json")]):
        curve, run = npy.curve_and_run(stem)
        return Claim(DocumentReader, (_read_list, curve), Role.SOLO, whole=True, tentative=True, kin=f"json {run}")
    names = set(_LIST_OF_NUMBERS.findall(probe.text))
    if records := _LIST_OF_RECORDS.search(probe.text):
        names.update(_KEY_OF_NUMBER.findall(probe.text, records.end(), records.end() + _STUDIED))
    if not any(is_step(name) or _is_curve(name) for name in names):
        return None
    return Claim(DocumentReader, (_read,), Role.SOLO, whole=True, tentative=True)


FORMAT = Format("json", _claim, generic=True)
