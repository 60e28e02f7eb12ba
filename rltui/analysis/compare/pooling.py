"""Which runs are seeds of one setting: their seeds are known to differ, and nothing else that is known does."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

from rltui.analysis.compare.code import CODE, by_code, edits, versions
from rltui.analysis.compare.differences import FULL_CONFIG, Difference, differences, has_arguments, own_keys, schedules
from rltui.analysis.compare.names import label, seed_in, stem
from rltui.analysis.runs import parted, per_run
from rltui.model import Run, printable
from rltui.vocabulary.config_keys import is_seed

T = TypeVar("T")
_Row = tuple[Hashable, ...]  # None where unknown
_DRAWN_AT_RANDOM = ("None", "", "-1")  # as a seed's value


def split(members: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """Into those with equal keys, in the order of each one's first."""
    return list(parted(members, key).values())


@per_run
def grounds(run: Run) -> object:
    """All that its grouping rests on. It stays equal while the run only grows."""
    code = run.code and (run.code.source, run.code.commit, versions(run), edits(run))
    settings = run.config, bool(run.command), run.program, schedules(run), code
    return run.name, run.title, run.tags, run.kind, run.pool, run.turn, bool(run.metrics), settings


def pools(runs: Sequence[Run], found: Sequence[Difference]) -> list[list[Run]]:
    """Every run in one pool, in the order of the runs. `found` is their `differences`."""
    parts = split((run for run in runs if run.pool), lambda run: (run.pool, run.kind))
    parts += [part for family in _families(runs, found) for part in family]
    places = {run: place for place, run in enumerate(runs)}
    return sorted((sorted(part, key=places.__getitem__) for part in parts), key=lambda part: places[part[0]])


def repeats(runs: Sequence[Run]) -> list[list[Run]]:
    """Trainings that look like repeats of one setting, by name and all that is known, but are not proven seeds."""
    trainings = [run for run in runs if run.kind == "training" and run.metrics]
    families = _families(trainings, differences(trainings))
    return [[run for part in family for run in part] for family in families if len(family) > 1]


def repeats_note(runs: Sequence[Run], remedy: str = "`rltui annotate PATH ... --seeds` pools them") -> list[str]:
    """One sentence, or none if no runs look like repeats."""
    if not (found := repeats(runs)):
        return []
    first = found[0]
    rest = label(first[1]) if len(first) == 2 else f"{len(first) - 1} more"
    named = printable(f"2 runs called {rest}" if rest == label(first[0]) else f"{label(first[0])} and {rest}")
    others = f", as do {sum(map(len, found[1:]))} other runs among themselves" if found[1:] else ""
    return [f"{named} look like repeats{others}, but nothing shows that only the seed differs; if so, {remedy}."]


def _families(runs: Sequence[Run], found: Sequence[Difference]) -> Iterator[list[list[Run]]]:
    """The runs that nothing known tells apart, as the pools that they are proven to make."""
    settings = [one for one in found if one.noise is None and not one.key.startswith(CODE)]
    for of_a_kind in split((run for run in runs if not run.pool), lambda run: run.kind):
        for some in _alike(of_a_kind, settings):
            seeds = _seeds(some, [one for one in found if one.noise == "seed"])
            for family in _by_name(some):
                yield from (list(_proven(same, seeds)) for same in by_code(family))


def _alike(runs: Sequence[Run], found: Sequence[Difference]) -> list[list[Run]]:
    """Runs that agree in all of `found`. One with unknown settings joins those that it fits, if no others fit too."""

    def known(run: Run) -> tuple[bool, bool, str, _Row]:
        row = tuple(None if run.name in one.unknown else one.setting_of(run.name) for one in found)
        return bool(own_keys(run)), has_arguments(run), "" if run.config or run.command else family_name(run), row

    classes = parted(runs, known)
    stems = {key: set(map(family_name, members)) for key, members in classes.items()}
    ignorance = {key: (key[3].count(None), not key[1]) for key in classes}
    least = min(ignorance.values())
    for key in sorted(classes, key=ignorance.__getitem__):
        configured, _, _, row = key
        if ignorance[key] == least:
            continue
        fitting = [
            other
            for other in classes
            if other[0] == configured
            and ignorance[other] < ignorance[key]
            and all(mine is None or mine == its for mine, its in zip(row, other[3], strict=True))
        ]
        namesakes = [other for other in fitting if stems[other] & stems[key]]
        chosen = namesakes or (fitting if own_keys(classes[key][0]) >= FULL_CONFIG else [])
        if len(chosen) == 1:
            classes[chosen[0]] += classes.pop(key)
    return list(classes.values())


@per_run
def family_name(run: Run) -> str:
    """Repetitions belong together while their numbers count on, since a log may hold one loop after another."""
    if run.turn and run.turn.repetition is not None:
        return f"{run.turn.source} {run.turn.number - run.turn.repetition}"
    if run.turn:  # its last part may only count or date the launch
        return "/".join(filter(None, map(stem, run.name.rsplit("/", 1))))
    return stem(run.name)


def _seeds(runs: Sequence[Run], keys: Sequence[Difference]) -> dict[Run, frozenset[str]]:
    """What is known of each run's seed; empty where nothing is. Of the config, only what varies among them counts."""
    given = [{run: str(one.values[run.name]) for run in runs if run.name in one.values} for one in keys]
    varied = [values for values in given if len(values) < len(runs) or len(set(values.values())) > 1]
    seeds = {}
    for run in runs:
        values = frozenset(one[run] for one in varied if run in one).difference(_DRAWN_AT_RANDOM)
        if not values and run.turn and run.turn.repetition is not None:
            values = frozenset([f"repetition {run.turn.repetition}"])
        seeds[run] = values or seed_in(run)
    return seeds


def _by_name(runs: list[Run]) -> list[list[Run]]:
    """Names tell runs apart too, since a config may lack what was varied.

    Where no two are related, they may be generated ones, which say nothing against a config. One that spells out its
    seed was more likely chosen, so it takes a full config with the seed in it to overrule that.
    """
    families = split(runs, family_name)
    if len(families) < len(runs):
        return families
    full = all(own_keys(run) >= FULL_CONFIG or has_arguments(run) for run in runs)
    seeded = all(any(map(is_seed, run.config)) for run in runs)
    overruled = (full and seeded) if any(map(seed_in, runs)) else (full or seeded)
    return [runs] if overruled else families


def _proven(runs: list[Run], seeds: dict[Run, frozenset[str]]) -> Iterator[list[Run]]:
    """No pool has a seed twice: that is no new sample, and a sign that something else was changed."""
    latest = {
        (run.turn.source if run.turn else run.name, seeds[run]): run
        for run in sorted(runs, key=lambda run: run.turn.number if run.turn else 0)
        if seeds[run]
    }
    seeded = list(latest.values())
    batches = [seeded]
    if len({seeds[run] for run in seeded}) < len(seeded):
        # The same seeds may have been run once more in another folder, or under another title.
        for batch_of in (lambda run: posixpath.dirname(run.name), lambda run: stem(run.title or "")):
            if 1 < len(parts := split(seeded, batch_of)) < len(seeded):
                batches = parts
    pooled: set[Run] = set()
    for batch in batches:
        times = Counter(seeds[run] for run in batch)
        if pool := [run for run in batch if times[seeds[run]] == 1]:
            pooled.update(pool)
            yield pool
    yield from ([run] for run in runs if run not in pooled)
