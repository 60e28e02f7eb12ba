"""All entries, which of them a run shows the signs of, and the headline, budgets and signals that they give it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from rltui.frameworks import classic, language, robotics
from rltui.frameworks.entry import BudgetRule, Framework, Logged, Metrics, Names, Saves, Total, names_of
from rltui.model import Budget, Config, Run, Series
from rltui.model.choice import Choice
from rltui.model.text import regex
from rltui.vocabulary import Kind, is_held_out, is_training_result, kind_of, varies
from rltui.vocabulary.config_keys import loads_checkpoint
from rltui.vocabulary.signals import Signal, one_for_each_data_set, signals_among
from rltui.vocabulary.terms import PLAIN, POSSIBLE, WEIGHTED, terms_after

# A fork or a wrapper comes before what it builds on.
FRAMEWORKS = (*robotics.ENTRIES, *classic.ENTRIES, *language.ENTRIES)
STEP_NAMES = {name: unit for entry in FRAMEWORKS if entry.step for name, unit in entry.step.names.items()}
DUMP_FOLDERS = tuple(key for entry in FRAMEWORKS for key in entry.dump_folders)
RUNNING_MEANS = {name: episodes for entry in FRAMEWORKS for name, episodes in entry.running_means.items()}
SINGLE_WRITER_FORMATS = frozenset(name for entry in FRAMEWORKS for name in entry.single_writer_formats)
_EVENT_NAMES = {console: event for entry in FRAMEWORKS for console, event in entry.event_names.items()}

LONGEST_EPISODE = 200_000  # steps; Atari's cap, the largest in common use, is 108,000
LOGGED_TOTALS = ("total_steps", "total_timesteps")  # as a metric that stands still, these are the budget
# Names that mean the whole training in any script.
USUAL_NAMES = {
    "steps": ("total_timesteps", "total_steps", "total_env_steps", "num_env_steps", "n_timesteps", "num_timesteps"),
    "iterations": ("max_iterations", "total_iterations"),
    "episodes": ("total_episodes", "max_episodes", "num_episodes", "n_episodes"),
    "epochs": ("max_epochs", "num_epochs", "epochs"),
}
_USUAL: tuple[BudgetRule, ...] = (
    *map(Logged, LOGGED_TOTALS),
    *(Total(name, unit) for unit, names in USUAL_NAMES.items() for name in names),
    *(Total(name, above=LONGEST_EPISODE) for name in ("steps", "max_steps")),  # smaller ones may cap an episode
)
_WHEN, _WHAT = "(?:best|last|latest|final)", "(?:model|checkpoint|ckpt|agent|policy|snapshot)"
# The names of any script's checkpoints. Only the first two say what their number counts.
_USUAL_SAVES = (
    Saves(r"[^/]+_(\d+)_steps\.zip"),
    Saves(r"global_step_(\d+)"),
    Saves(rf"(?:{_WHEN}|(?:{_WHEN}[-_])?{_WHAT})(?:[-_]{_WHEN}|[-_]?\d+)?\.(?:pt|pth|ckpt|zip)"),
)
_ALL_SAVES = (*(rule for entry in FRAMEWORKS for rule in entry.checkpoints), *_USUAL_SAVES)
_CHECKPOINT = regex(f"/(?:{'|'.join(dict.fromkeys(rule.pattern for rule in _ALL_SAVES))})$")


class Recognised(NamedTuple):
    framework: Framework
    sign: str  # for people, such as "the metric critic/score/mean"


@lru_cache(256)
def recognise(
    metrics: tuple[str, ...], config_keys: tuple[str, ...], writers: tuple[str, ...] = ()
) -> tuple[Recognised, ...]:
    """The frameworks that the metrics show, then those of the config, then those that a reader named as the writer."""
    found: dict[Framework, str] = {}
    for what, names in (("metric", names_of(metrics)), ("config key", names_of(config_keys))):
        for entry in FRAMEWORKS:
            for sign in filter(names.show, entry.signs if what == "metric" else entry.config_signs):
                found.setdefault(entry, _worded(what, sign, names))
    for entry in FRAMEWORKS:
        if entry.name in writers:
            found.setdefault(entry, "the layout of its output")
    return tuple(Recognised(*item) for item in found.items())


def _worded(what: str, sign: str, names: Names) -> str:
    shown = [names.find(name)[0] for name in sign.split(" + ")]
    return f"the {what}{'s' * (len(shown) > 1)} {', '.join(shown)}"


def event_name(name: str) -> str:
    """The name in event files of what a framework's console calls so."""
    return _EVENT_NAMES.get(name, name)


def headline_of(metrics: Metrics, recognised: Sequence[Recognised]) -> Choice[str | None] | None:
    """The headline that a framework names."""
    names = names_of(tuple(metrics))
    for framework, sign in recognised:
        found = [name for wanted in framework.headline for name in names.find(wanted) if _may_lead(name)]
        fillers = {name for wanted in framework.zero_if_unused for name in names.find(wanted)}
        used = (name for name in found if not _is_unused(metrics[name], name in fillers))
        chosen = next(used, next(iter(found), None))
        # Supervised trainers are also used for RL, and then their loss says least.
        if chosen and not (kind_of(chosen) is Kind.LOSS and any(map(is_training_result, metrics))):
            reason = f"{framework.name} reports its result there, and the run logs like it: {sign}"
            return Choice(chosen, reason, "stated")
    return None


def leading_of(metrics: Metrics, recognised: Sequence[Recognised]) -> tuple[str, ...]:
    names = names_of(tuple(metrics))
    for framework, _ in recognised:
        choices = ([name for wanted in slot.split(" | ") for name in names.find(wanted)] for slot in framework.leading)
        if leading := [name for found in choices if (name := next(filter(_may_lead, found), None))]:
            return tuple(dict.fromkeys(leading))
    return ()


def _may_lead(name: str) -> bool:
    """`timing_s/reward` ends as `reward` does, and `eval/step` begins as an evaluation's score."""
    kind = kind_of(name)
    return kind.is_signal and kind is not Kind.ADVANTAGE


def _is_unused(series: Series, zero_too: bool) -> bool:
    """Otherwise 0 is a result, as with a sparse reward, and a run with it must rank beside the others."""
    return not varies(series) and bool((np.isnan(series.value) | (zero_too & (series.value == 0))).all())


def framework_budgets(config: Config, metrics: Metrics, recognised: Sequence[Recognised]) -> Iterator[Budget]:
    for framework, _ in recognised:
        if budget := whichever_first(rule(config, metrics) for rule in framework.budgets):
            yield budget


def usual_budgets(config: Config, metrics: Metrics, recognised: Sequence[Recognised] = ()) -> Iterator[Budget]:
    """Budgets under the names that most scripts use. Each counts only for a run whose own axis has its unit."""
    spoken_for = {rule.key for found in recognised for rule in found.framework.budgets if isinstance(rule, Total)}
    present = {key.rpartition("/")[2] for key in config} - spoken_for
    rules = (rule for rule in _USUAL if not isinstance(rule, Total) or rule.key in present)
    return filter(None, (rule(config, metrics) for rule in rules))


def whichever_first(budgets: Iterable[Budget | None]) -> Budget | None:
    """One budget for a training that ends at the first of several limits. The first of each unit counts."""
    by_unit: dict[str, Budget] = {}
    for budget in filter(None, budgets):
        by_unit.setdefault(budget.unit, budget)
    found = list(by_unit.values())
    return replace(found[0], others=tuple(found[1:])) if found else None


def signals_of(run: Run) -> Mapping[Signal, Sequence[str]]:
    """For each signal the names that its framework's entry gives, or else those that the vocabulary knows."""
    return _signals(tuple(run.metrics), tuple(run.config))


TermStanding = Literal["weighted", "declared", "possible"]


@lru_cache(256)
def named_terms(metrics: tuple[str, ...], config_keys: tuple[str, ...]) -> list[tuple[dict[str, str], TermStanding]]:
    """Each set of metrics that is named like the terms of a reward, with their labels. The surest set comes first."""
    declared = [framework.terms for framework, _ in recognise(metrics, config_keys, ()) if framework.terms]
    prefixes: dict[TermStanding, Sequence[str]] = {
        "weighted": WEIGHTED,
        "declared": [*declared, *PLAIN],
        "possible": POSSIBLE,
    }
    names = [name for name in metrics if "rew" in name.lower()]
    return [
        (terms, standing)
        for standing, own in prefixes.items()
        for prefix in own
        if (terms := terms_after(prefix, names))
    ]


def is_checkpoint(path: str) -> bool:
    """Whether it is named like one of any framework."""
    return bool(_CHECKPOINT.search("/" + "/".join(path.rsplit("/", 3)[1:])))


def saves_of(run: Run) -> list[Saves]:
    recognised = recognise(tuple(run.metrics), tuple(run.config), ())
    return [*(rule for framework, _ in recognised for rule in framework.checkpoints), *_USUAL_SAVES]


def starts_trained(run: Run) -> bool:
    """Whether its first scores are those of a model that could already do something."""
    if _of_language(tuple(run.metrics), tuple(run.config)):
        return True
    # The config of a run that was resumed is its last launch's, and names a checkpoint of its own.
    first = run.pieces[0].run if run.pieces else run
    return loads_checkpoint(first.config) and not (first.track and first.track.launches)


@lru_cache(256)
def _of_language(metrics: tuple[str, ...], config_keys: tuple[str, ...]) -> bool:
    if any(framework.tunes_language_models for framework, _ in recognise(metrics, config_keys, ())):
        return True
    return Signal.RESPONSE_LENGTH in signals_among(metrics)


@lru_cache(256)
def _signals(metrics: tuple[str, ...], config_keys: tuple[str, ...]) -> Mapping[Signal, Sequence[str]]:
    names = names_of(metrics)
    stated: dict[Signal, list[str]] = {}
    for framework, _ in recognise(metrics, config_keys, ()):
        for signal, wanted in framework.signals.items():
            matches = (name for one in wanted for name in names.find(one))
            if present := [name for name in matches if is_held_out(name) == (signal is Signal.HELD_OUT_SCORE)]:
                stated.setdefault(signal, present)
    taken = {name for present in stated.values() for name in present}
    found = signals_among(name for name in metrics if name not in taken)
    if not _of_language(metrics, config_keys):
        # Then a bare `kl` is that of one update, and `reward_std` is not taken within groups.
        found.setdefault(Signal.UPDATE_KL, []).extend(found.pop(Signal.REFERENCE_KL, ()))
        found.pop(Signal.GROUP_SPREAD, None)
    found |= stated
    held_out, training = found.get(Signal.HELD_OUT_SCORE, ()), found.get(Signal.TRAINING_SCORE, ())
    return found | {Signal.HELD_OUT_SCORE: one_for_each_data_set(held_out, training)}
