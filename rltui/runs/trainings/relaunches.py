"""Which launches a later one has replaced, and which of those were false starts. See docs/reference/trainings.md."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from weakref import WeakKeyDictionary

from rltui.model import Run
from rltui.runs.trainings.traits import Traits
from rltui.vocabulary.config_keys import noise_by_name, setting

_FALSE_START = 0.05  # of the longest launch with its settings; so little of a curve says nothing about them

_Facts = dict[tuple[str, str], Hashable]
_facts: WeakKeyDictionary[Run, _Facts] = WeakKeyDictionary()


def replaced(runs: Iterable[Run]) -> dict[str, Run]:
    """By the key of each launch that was replaced, the latest one that stands in for it."""
    found = {}
    for launches in _places(runs):
        for at, run in enumerate(launches):
            if later := next(_alike(run, reversed(launches[at + 1 :])), None):
                found[run.key] = later
    return found


def false_starts(runs: Iterable[Run]) -> set[str]:
    """The keys of the launches that were replaced when they had hardly begun."""
    found = set()
    for launches in _places(runs):
        longest_first = sorted(launches, key=_length, reverse=True)
        for at, run in enumerate(launches):
            if _length(run) > _FALSE_START * _length(longest_first[0]) or _matters(run):
                continue
            fullest = next(_alike(run, longest_first), run)
            if _length(run) <= _FALSE_START * _length(fullest) and any(_alike(run, launches[at + 1 :])):
                found.add(run.key)
    return found


def _places(runs: Iterable[Run]) -> list[list[Run]]:
    """The launches of each file or folder that holds several, oldest first."""
    places: defaultdict[str, dict[int, Run]] = defaultdict(dict)
    for run in runs:
        if run.turn:
            places[run.turn.source][run.turn.number] = run
    return [[launches[number] for number in sorted(launches)] for launches in places.values()]


def _length(run: Run) -> float:
    """Counted in points, since a launch that crashed early may not have shown what its steps count."""
    return max(map(len, run.metrics.values()), default=0)


def _matters(run: Run) -> bool:
    """It did all that it was to do, is short by nature or not yet read, or the user has shown an interest in it."""
    finished = run.end and run.end.outcome in ("finished", "exited")
    at_budget = run.total and run.track and run.track.reached >= run.total
    annotated = run.record.tags or run.record.values.keys() & {"title", "note", "hidden"}
    return bool(finished or at_budget or run.kind == "evaluation" or run.loading or annotated)


def _alike(run: Run, others: Iterable[Run]) -> Iterator[Run]:
    """Those of which nothing is known to differ from this one."""
    ours = _facts_of(run)
    for other in others:
        if run.metrics and other.metrics and run.metrics.keys().isdisjoint(other.metrics):  # another script's
            continue
        theirs = _facts_of(other)
        if all(theirs.get(name, value) == value for name, value in ours.items()):
            yield other


def _facts_of(run: Run) -> _Facts:
    """What is known of how it was started, without the ids, dates and output folders that each launch has anew."""
    if run not in _facts:
        config = {key: value for key, value in run.config.items() if noise_by_name(key) in (None, "seed")}
        traits = Traits(run)
        own: dict[str, Hashable] = {
            "kind": run.kind,
            "program": run.program,
            "repetition": run.turn and run.turn.repetition,
            "seeds": traits.seeds,
        }
        _facts[run] = {
            **{("run", name): value for name, value in own.items() if value not in (None, "", frozenset())},
            **{("config", key): setting(key, value) for key, value in config.items()},
            **{("logged", name): f"{value:.3g}" for name, value in traits.constants.items()},
        }
    return _facts[run]
