"""The shape of a framework's entry, and finding its names in a run. docs/architecture.md shows how to add one."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import lru_cache

from rltui.model import Budget, Config, Series
from rltui.model.config import key_of, lookup
from rltui.model.text import regex
from rltui.vocabulary import NAMES_CACHED, is_held_out, varies
from rltui.vocabulary.signals import Signal

_SLASH = regex(r" */ *")

Metrics = Mapping[str, Series]
BudgetRule = Callable[[Config, Metrics], "Budget | None"]


@lru_cache(NAMES_CACHED)
def _plain(name: str) -> str:
    return _SLASH.sub("/", name).replace(" ", "_").lower()


class Names:
    """A wanted name matches a whole name or its last `/` parts, in any letter case and spacing; `*` is a glob.

    Containers put folders in front (`train/`, `ray/tune/`, `data/`), and a notebook puts spaces round the slashes.
    """

    def __init__(self, names: tuple[str, ...]) -> None:
        self._by_tail: defaultdict[str, list[str]] = defaultdict(list)
        self._found: dict[str, list[str]] = {}
        for name in names:
            parts = _plain(name).split("/")
            for start in range(len(parts)):
                self._by_tail["/".join(parts[start:])].append(name)

    def find(self, wanted: str) -> list[str]:
        """The training's own before an evaluation's, and the least nested first."""
        if wanted not in self._found:
            plain = _plain(wanted)
            tails = [tail for tail in self._by_tail if fnmatchcase(tail, plain)] if "*" in plain else [plain]
            names = {name for tail in tails for name in self._by_tail.get(tail, ())}
            self._found[wanted] = sorted(names, key=lambda name: (is_held_out(name), name.count("/"), len(name), name))
        return self._found[wanted]

    def show(self, sign: str) -> bool:
        """Whether all the names in `a + b` are there."""
        return all(map(self.find, sign.split(" + ")))


names_of = lru_cache(256)(Names)


def positive(value: object) -> float | None:
    try:
        found = float(value) if isinstance(value, int | float | str) and not isinstance(value, bool) else 0.0
    except (ValueError, OverflowError):
        return None
    return found if 0 < found < math.inf else None


@dataclass(frozen=True)
class Total:
    """A budget in the config."""

    key: str
    unit: str = "steps"
    times: str = ""  # a second key that it is multiplied by
    needs: str = ""  # a key that must be set, where the name alone may mean something else
    unless: str = ""  # a key that, when set, makes it no budget
    above: float = 0.0
    below: float = math.inf  # the value that stands for "no limit"

    def __call__(self, config: Config, metrics: Metrics) -> Budget | None:
        total, factor = positive(lookup(config, self.key)), positive(lookup(config, self.times)) if self.times else 1
        if not total or not factor or not self.above < total < self.below:
            return None
        if (self.unless and lookup(config, self.unless)) or (self.needs and not lookup(config, self.needs)):
            return None
        keys = (key_of(config, name) or name for name in (self.key, self.times) if name)
        return Budget(total * factor, self.unit, source=f"config: {' x '.join(keys)}")


@dataclass(frozen=True)
class Logged:
    """A budget that every record repeats."""

    metric: str

    def __call__(self, config: Config, metrics: Metrics) -> Budget | None:
        series = metrics.get(self.metric)
        if series is None or len(series) < 2 or varies(series) or not (total := positive(float(series.value[-1]))):
            return None
        return Budget(total, source=f"log: {self.metric}")


@dataclass(frozen=True)
class Share:
    """A budget that shows only in a metric that goes evenly from 0 to 1."""

    metric: str

    def __call__(self, config: Config, metrics: Metrics) -> Budget | None:
        for name in names_of(tuple(metrics)).find(self.metric)[:1]:
            step, share = metrics[name].step, metrics[name].value
            # Its slope holds whether the share counts the step under way or not.
            if 0 <= share[0] < share[-1] <= 1 and (total := positive((step[-1] - step[0]) / (share[-1] - share[0]))):
                return Budget(round(total), source=f"log: the rise of {name}")
        return None


@dataclass(frozen=True)
class Counting:
    """What a framework's steps count."""

    unit: str = "steps"  # of the bare step that it hands to a logger
    from_zero: bool = False  # step i is logged when i + 1 are done
    others: Mapping[str, str] = field(default_factory=dict)  # metrics whose bare step has another unit
    names: Mapping[str, str] = field(default_factory=dict)  # columns that are the axis where a table has them
    counters: Mapping[str, str] = field(default_factory=dict)  # further metrics whose value is an amount done
    stride: float = 1  # by which its bare step grows for each one done
    instead: Callable[[Config, Metrics], Counting | None] | None = None  # for runs that are set up to count otherwise


@dataclass(frozen=True)
class Saves:
    """A name that a framework gives its checkpoints, be they files or folders."""

    pattern: str  # of the end of the path; its one group, if it has any, is a count of `unit`
    unit: str = "steps"
    # With a group: those that log the same count beside other steps. Without: it is saved at their record highs.
    metrics: tuple[str, ...] = ()

    def match(self, path: str) -> re.Match[str] | None:
        return re.search(f"/(?:{self.pattern})$", path)


@dataclass(frozen=True, eq=False)
class Framework:
    """Names are matched as `Names` says. Any one sign is enough, and `a + b` asks for both names."""

    name: str
    signs: tuple[str, ...] = ()  # metrics that no other framework logs
    config_signs: tuple[str, ...] = ()
    step: Counting | None = None  # None where it is a plain count of steps
    headline: tuple[str, ...] = ()  # the first that the run has with a value other than NaN
    zero_if_unused: tuple[str, ...] = ()  # headlines that it logs as 0 throughout when the result is elsewhere
    budgets: tuple[BudgetRule, ...] = ()  # the first of each unit; of several units, the one that is furthest along
    leading: tuple[str, ...] = ()  # the panels after the headline; `a | b` takes the first that the run has
    # Its names for what the warnings watch. Where a run has any, the vocabulary's names for that signal do not count.
    signals: Mapping[Signal, tuple[str, ...]] = field(default_factory=dict)
    terms: str = ""  # a pattern for what the names of its reward's terms start with
    tunes_language_models: bool = False  # so a run starts from a trained model
    event_names: Mapping[str, str] = field(default_factory=dict)  # its console's names for those of its event files
    console_warning: str = ""  # shown when the headline comes from its console
    # Metrics that are the mean return of its latest episodes, and of how many. They tie it to its file of episodes.
    running_means: Mapping[str, int] = field(default_factory=dict)
    checkpoints: tuple[Saves, ...] = ()
    dump_folders: tuple[str, ...] = ()  # config keys that name a folder of its samples
    # Formats in which it writes each step once, from one process, so that a step which comes twice shows two trainings.
    single_writer_formats: tuple[str, ...] = ()
    empty_nan_formats: tuple[str, ...] = ()  # in which it writes NaN as an empty cell
