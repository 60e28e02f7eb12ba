"""Ray Tune's trials, and RLlib's SampleBatch files read as episodes. Packed columns stay packed."""

from __future__ import annotations

import json
import math
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from rltui.formats.base import PROBE_BYTES, Claim, Format, Join, Probe, Rank, Role, console_claim, named_role
from rltui.formats.consoles.rllib_console import AXES, DONE, Console, Progress, Results, read_errors
from rltui.formats.grammars.documents import DocumentReader, load_json
from rltui.formats.grammars.jsonlines import JsonLines
from rltui.formats.grammars.numbers import is_number
from rltui.formats.grammars.tables import find_table
from rltui.formats.text.values import NAN
from rltui.frameworks.catalogue import whichever_first
from rltui.frameworks.classic import RLLIB
from rltui.model import Membership, Recording
from rltui.model.config import flatten
from rltui.model.text import regex

_FILE = regex(r"output-.*_(worker-\d+)_\d+\.json")
_BATCH = regex(r'^\{"(?:type": "(?:Sample|MultiAgent)Batch"|[^\n]*"eps_id": \[)', re.MULTILINE)
_KEY = regex(r'[{,] ?"(\w{1,100})": ?')
_ENDS = ("dones", "terminateds", "truncateds")
_MAX_ACTIONS = 64  # more distinct integers than this are no choice of actions to chart
_MAX_OPEN = 10_000  # episodes that have not ended; a worker has one for each environment and agent

_OWN_KEY = regex(r'"(?:episode_reward_mean|env_runners|hist_stats|custom_metrics)": ')


@dataclass
class _Episode:
    rows: int = 0
    sums: dict[str, float] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)  # of the rows that gave each sum
    actions: Counter[int] = field(default_factory=Counter)


class Batches(JsonLines):
    def __init__(self, out: Recording) -> None:
        super().__init__(out)
        self._rows = 0
        self._open: dict[tuple[str, str], _Episode] = {}
        self._actions: set[int] = set()

    def broken(self, line: str, place: int) -> None:
        """Web viewers cut long lines: keep the columns that are complete before the cut."""
        columns, position, decoder = {}, line.find("{"), json.JSONDecoder()
        while position >= 0 and (key := _KEY.match(line, position)):
            try:
                columns[key[1]], position = decoder.raw_decode(line, key.end())
            except (ValueError, RecursionError):
                break
        if "eps_id" in columns:
            self.out.warn(f"line {place}: cut short; only the {len(columns)} columns before the cut were read")
            self.record(columns)
        elif '{"' in line:
            super().broken(line, place)

    def record(self, record: dict[str, Any]) -> None:
        policies = record.get("policy_batches")
        for policy, batch in policies.items() if isinstance(policies, dict) else [("", record)]:
            if isinstance(batch, dict) and isinstance(batch.get("eps_id"), list):
                self._batch("" if policy in ("", "default_policy") else f"{policy}/", batch)

    def _batch(self, prefix: str, batch: dict[str, Any]) -> None:
        size = len(batch["eps_id"])
        columns = {name: cells for name, cells in batch.items() if isinstance(cells, list) and len(cells) == size}
        figures: dict[str, list[Any] | None] = {
            "episode_return": columns.get("rewards"),
            "action_prob_mean": columns.get("action_prob") or [_chance(p) for p in columns.get("action_logp", ())],
            "q_max_mean": [_largest(q) for q in columns.get("q_values", ())],
        }
        for row in range(size):
            self._rows += 1
            key = (prefix, f"{batch['eps_id'][row]}/{columns['agent_index'][row] if 'agent_index' in columns else 0}")
            if key not in self._open and len(self._open) >= _MAX_OPEN:
                del self._open[next(iter(self._open))]
            episode = self._open.setdefault(key, _Episode())
            episode.rows += 1
            for name, cells in figures.items():
                if cells and is_number(cells[row]):
                    episode.sums[name] = episode.sums.get(name, 0.0) + cells[row]
                    episode.counts[name] += 1
            if "actions" in columns and type(action := columns["actions"][row]) is int:
                episode.actions[action] += 1
            if any(columns[name][row] for name in _ENDS if name in columns):
                self._end(prefix, self._open.pop(key))

    def _end(self, prefix: str, episode: _Episode) -> None:
        values = {"episode_length": float(episode.rows)}
        for name, total in episode.sums.items():
            if episode.counts[name] == episode.rows:  # a sum over some of the rows would be a wrong value
                values[name] = total if name == "episode_return" else total / episode.rows
        if episode.actions.total() == episode.rows and len(self._actions | set(episode.actions)) <= _MAX_ACTIONS:
            self._actions.update(episode.actions)
            values.update({f"action_share/{a}": episode.actions[a] / episode.rows for a in sorted(self._actions)})
        self.out.row(self._rows, NAN, {prefix + name: value for name, value in values.items()})
        self.out.mark(self._rows, NAN)


def _chance(logarithm: Any) -> float | None:
    return math.exp(min(logarithm, 700)) if is_number(logarithm) else None


def _largest(values: Any) -> float | None:
    return max(values) if isinstance(values, list) and values and all(map(is_number, values)) else None


def _batches_claim(probe: Probe) -> Claim | None:
    worker = _FILE.fullmatch(probe.name)
    if not worker and not (('"eps_id"' in probe.text or 'Batch"' in probe.text) and _BATCH.search(probe.text)):
        return None
    role = Role.MEMBER if worker or probe.name.endswith(".json") else Role.SOLO
    return Claim(Batches, role=role, join=Join.SUM, stream=worker[1] if worker else probe.name)


def _read_experiment(data: bytes, out: Recording, folder: str) -> None:
    """Each trial's state is a JSON text inside a JSON string."""
    state = load_json(data)
    entries = (state.get("trial_data") or state.get("checkpoints")) if isinstance(state, dict) else None
    # Tune makes its trials a few at a time, so those that it lists need not be all.
    sweep = Membership(f"tune:{folder}", folder.rpartition("/")[2], "Tune's experiment state", restarts=True)
    for entry in entries if isinstance(entries, list) else ():
        trial = entry[0] if isinstance(entry, list) and entry else entry
        trial = load_json(trial) if isinstance(trial, str) else trial
        if not isinstance(trial, dict):
            continue
        part = out.part(str(trial.get("trial_id")))
        part.sweep = sweep
        if trial.get("status") == "TERMINATED":  # a function that just returns leaves no record with `done`
            part.end = DONE
        if isinstance(stop := trial.get("stopping_criterion"), dict):
            criteria = flatten(stop, "stop")
            part.budget = whichever_first(rule(criteria, {}) for rule in RLLIB.budgets)


def _claim(probe: Probe) -> Claim | None:
    if probe.name.startswith("experiment_state-") and probe.name.endswith(".json"):
        return Claim(DocumentReader, (_read_experiment, "/".join(probe.folders)), Role.INDEX, whole=True)
    if probe.name == "error.txt":
        return Claim(DocumentReader, (read_errors,), Role.COMPANION, whole=True) if "Failure #" in probe.text else None
    if probe.name == "result.json" and not probe.head:
        return Claim(Results, (AXES,), rank=Rank.COMPLETE)
    start = probe.text.lstrip()
    # Tune's own keys come late in a record, and lists of every episode can push them out of sight.
    long = probe.name == "result.json" and len(probe.head) == PROBE_BYTES and _OWN_KEY.search(start)
    if start.startswith('{"') and (long or ('"training_iteration": ' in start and '"time_this_iter_s": ' in start)):
        return Claim(Results, (AXES,), named_role(probe, "result.json"), rank=Rank.COMPLETE)
    if (
        (table := probe.shared(find_table))
        and table.has("training_iteration")
        and table.has("time_this_iter_s", "time_total_s")
    ):
        return Claim(Progress, (table, AXES), named_role(probe, "progress.csv"))
    return _batches_claim(probe)


def _holds_no_log(parts: tuple[str, ...], siblings: Collection[str]) -> str | None:
    return "a checkpoint" if "result.json" in siblings and re.fullmatch(r"checkpoint_\d+", parts[-1]) else None


FORMAT = Format(
    "rllib",
    _claim,
    signatures=(
        re.compile(r"Result for \S+:[ \t]*\n  \w"),
        re.compile(r"Trial \S+ (?:started with conf|finished iteration \d|result +[│|])"),
        re.compile(r"\n[│|] Trial name[ |]+status[ |][^\n]{0,2000} iter[ |]+total time"),
        re.compile(r"\ntime_this_iter_s: \S+\ntime_total_s: "),
    ),
    console=lambda probe: console_claim(Console),
    event_name=lambda name: f"ray/tune/{name}",
    passes_over=_holds_no_log,
)
