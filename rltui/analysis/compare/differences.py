"""The settings that differ between runs, by config, code or logged constant, and which are only per-run noise."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from rltui.analysis.compare.code import CODE, changed_files, code_doubt
from rltui.analysis.runs import per_run
from rltui.model import Config, Run, Series, Value
from rltui.model.process import COMMAND
from rltui.model.series import SeriesMemo
from rltui.vocabulary import Kind, kind_of
from rltui.vocabulary.config_keys import Noise, comparable, noise_of, setting

# A config with fewer keys is a log's header, such as a monitor file's, and not the experiment's settings.
FULL_CONFIG = 5
SCRIPT = "script"


@per_run
def own_keys(run: Run) -> int:
    """How many settings its log has, as opposed to its command line."""
    return sum(not key.startswith(COMMAND) for key in run.config)


@per_run
def has_arguments(run: Run) -> bool:
    """Whether its command line is known, even if nothing was on it."""
    return bool(run.command) or any(key.startswith(COMMAND) for key in run.config)


@per_run
def schedules(run: Run) -> dict[str, tuple[float, bool] | None]:
    """Where its log lacks a full config: the value of each that is constant, and whether it was logged twice."""
    names = [name for name in run.logged if kind_of(name) is Kind.SCHEDULE] if own_keys(run) < FULL_CONFIG else []
    return {name: _constant(run.metrics[name]) for name in names}


def hints(runs: Sequence[Run]) -> Iterator[tuple[str, dict[str, Value]]]:
    """For runs whose logs lack a full config: their scripts, and constants that they log, such as a learning rate."""
    bare = [run for run in runs if own_keys(run) < FULL_CONFIG]
    yield SCRIPT, {run.name: posixpath.basename(run.program) for run in bare if run.program}
    for name in dict.fromkeys(name for run in bare for name in schedules(run)):
        logged = {run.name: own[name] for run in bare if name in (own := schedules(run))}
        in_all = all(logged.values())  # otherwise one point may be the start of a schedule
        yield name, {run: found[0] for run, found in logged.items() if found and (in_all or found[1])}


_STEADY = SeriesMemo[bool]()


def _constant(series: Series) -> tuple[float, bool] | None:
    value = series.value
    if not _STEADY.extended(series, (), True, lambda steady, start: steady and bool((value[start:] == value[0]).all())):
        return None
    return float(f"{value[0]:.6g}"), len(value) > 1  # event files hold float32, in which 0.001 is 0.0010000000475


class Difference(NamedTuple):
    key: str
    values: Mapping[str, Value]  # by run name; a run that lacks the key is left out
    noise: Noise | None  # why the key differs from one seed to the next; None for a real setting
    unknown: frozenset[str] = frozenset()  # the runs for which lacking the key says nothing

    def setting_of(self, name: str) -> Hashable:
        """Equal for the runs that agree in it, or both lack it."""
        return name in self.values, setting(self.key, self.values.get(name))


def differences(runs: Sequence[Run]) -> list[Difference]:
    """Every key whose value is not the same in all the runs: real settings first, then seeds, then other noise.

    A run with no config, or whose command line was never seen, is unknown there and not different. Where configs
    do not tell runs apart, their scripts and logged constants are listed too. So is each file of their own code
    that is known to differ.
    """
    table: dict[str, dict[str, Value]] = {}
    for run in runs:
        for key, value in run.config.items():
            table.setdefault(key, {})[run.name] = value
    no_config = frozenset(run.name for run in runs if not own_keys(run))
    no_arguments = frozenset(run.name for run in runs if not has_arguments(run))
    own_names = {run.name: (*run.name.split("/"), run.title or "") for run in runs}
    found = []
    for key, values in table.items():
        unknown = no_arguments if key.startswith(COMMAND) else no_config
        known = len(runs) - len(unknown)
        if len(values) < known or not _same(list(values.values())):
            noise = noise_of(key, list(values.values()), known, [own_names[name] for name in values])
            found.append(Difference(key, values, noise, unknown))
    logged = {_leaf(one.key): one for one in found if not one.key.startswith(COMMAND)}
    found = [one for one in found if not (one.key.startswith(COMMAND) and _repeats(one, logged.get(_leaf(one.key))))]
    names = frozenset(run.name for run in runs)
    for key, values in hints(runs):
        if key not in table and _tells_more(values, [one for one in found if not one.noise]):
            found.append(Difference(key, values, None, names.difference(values)))
    found += [Difference(key, values, None, names.difference(values)) for key, values in changed_files(runs)]
    return sorted(found, key=lambda one: (one.noise is not None, one.noise != "seed"))


def sameness(runs: Sequence[Run]) -> str:
    """What can be said of runs among which no setting is known to differ."""
    if doubt := code_doubt(runs):
        return f"no setting is known to differ, but {doubt}"
    if all(own_keys(run) >= FULL_CONFIG for run in runs):
        return "the settings are the same"
    if all(map(has_arguments, runs)):
        return "the command lines agree; what the code itself sets is unknown"
    return "no difference is known, but not every run has logged its settings"


def _leaf(key: str) -> str:
    return key.replace(".", "/").rpartition("/")[2]


def _repeats(argument: Difference, logged: Difference | None) -> bool:
    """The log's own config wins over an argument of the same name."""
    return logged is not None and argument.values.keys() <= logged.values.keys()


def _tells_more(values: Mapping[str, Value], found: Sequence[Difference]) -> bool:
    """Whether these values differ between two runs that nothing in `found` is known to tell apart."""
    if len(set(values.values())) < 2:
        return False
    told = [one for one in found if one.unknown.isdisjoint(values)]
    classes: dict[Hashable, Value] = {}
    rows = (tuple((name in one.values, comparable(one.values.get(name))) for one in told) for name in values)
    return any(classes.setdefault(row, value) != value for row, value in zip(rows, values.values(), strict=True))


def _same(values: list[Value]) -> bool:
    # Most keys are the same everywhere, and the first test settles those without a Python call for each run.
    plainly = values.count(values[0]) == len(values) and len(set(map(type, values))) == 1
    return plainly or len(set(map(comparable, values))) == 1


def telling(found: Sequence[Difference]) -> list[Difference]:
    """In order, those that tell some runs apart which the ones before them do not."""
    names = list(dict.fromkeys(name for one in found for name in one.values))
    classes = [0] * len(names)
    chosen = []
    # A key that every run has comes first: it names each of them, where another would leave blanks.
    for one in sorted(found, key=lambda one: (one.noise is not None, len(one.values) < len(names))):
        ids: dict[Hashable, int] = {}
        refined = [ids.setdefault(pair, len(ids)) for pair in zip(classes, map(one.setting_of, names), strict=True)]
        if len(ids) > len(set(classes)):
            classes = refined
            chosen.append(one)
    return chosen


def columns(runs: Sequence[Run], limit: int = 6) -> list[str]:
    """The keys that are worth a column in a table of these runs: settings that differ, then the seed.

    Those that most runs have come first, and a key that differs only by being absent is left out.
    """
    found = [
        one
        for one in differences(runs)
        if one.noise in (None, "seed")
        and any(one.key in run.config for run in runs)
        and len({setting(one.key, value) for value in one.values.values()}) > 1
    ]
    found.sort(key=lambda one: (one.noise is not None, _hardly_differs(one), -len(one.values)))
    return [one.key for one in found[:limit]]


def _hardly_differs(one: Difference) -> bool:
    """Whether more than nine runs in ten agree, so that its column would be one value over and over."""
    return max(Counter(map(one.setting_of, one.values)).values()) > 0.9 * len(one.values)


def short_keys(keys: Sequence[str]) -> dict[str, str]:
    """Each key by its last part, or in full where two would read the same: `Algo Configs/lr` is `lr`."""
    lasts = {key: key if key.startswith(CODE) else key.rpartition("/")[2] for key in keys}
    taken = Counter(lasts[key] for key in keys)
    return {key: last if taken[last] == 1 else key for key, last in lasts.items()}


def find_key(config: Config, name: str) -> str | None:
    """The key that a user means by `name`: whole or by its last parts, in any case, the least nested first.

    `lr` and `learning_rate` stand for each other.
    """
    if name in config:
        return name
    name = name.lower()
    for wanted in (name, {"lr": "learning_rate", "learning_rate": "lr"}.get(name)):
        if wanted:
            endings = ("/" + wanted, "." + wanted)
            if keys := [key for key in config if (lower := key.lower()) == wanted or lower.endswith(endings)]:
                return min(keys, key=lambda key: (key.startswith(COMMAND), key.count("/")))
    return None
