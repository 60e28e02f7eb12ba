"""What the rules of this stage ask of a run: when and by whom it was written, how it was set up, and its curves."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from rltui.formats.base import Rank
from rltui.frameworks.catalogue import RUNNING_MEANS
from rltui.model import DATED, Floats, Run, Series, Value
from rltui.model.record import FileSort
from rltui.model.text import regex
from rltui.scan.file_names import process_of
from rltui.vocabulary import Kind, kind_of
from rltui.vocabulary.config_keys import SEED_IN_TEXT, key_words, noise_by_name, setting

OPENING = 3  # points that mark a curve whatever its name
EPISODES = "episode_return"  # as every reader calls the return of a single episode
FIRST_EPISODES = 2048  # a training has logged its first running mean within these
RESUME_WORD = regex(r"(?i)[-_. ]?(?<![a-z])(?:resumed?|restart(?:ed)?|cont(?:inued?|d)?|part)(?![a-z])[-_]?\d*")
# A resume has to change these, or does to train for longer.
_RESUME_KEY = regex(
    r"resum|restor|checkpoint|ckpt|^continue|^load(?:_(?:run|path|from|dir|model|step))?$"
    r"|^(?:start|starting|initial)_(?:step|epoch|iter|episode|update)"
    r"|^(?:total|max|num|n)_(?:env_|train_)?(?:timesteps|steps|iterations|frames|episodes|epochs|updates)$|^timesteps$"
)
_PER_UPDATE = ("n_steps", "num_steps", "n_epochs")  # PPO's settings, not budgets
_HELD_OUT = regex(r"(?<![a-z])(?:eval|test|val(?:id)?)(?![a-z])")
_NUMBER = regex(r"\d+")


@dataclass(frozen=True, eq=False)
class Traits:
    """Each is worked out when a rule first asks for it."""

    run: Run

    # When, and by whom

    @cached_property
    def dates(self) -> tuple[float, float] | None:
        """Of its first and last points."""
        dated = track.time[track.time >= DATED] if (track := self.run.track) else np.empty(0)
        return (float(dated[0]), float(dated[-1])) if len(dated) else None

    @cached_property
    def processes(self) -> frozenset[tuple[str, str]]:
        """Those that its files are named after."""
        return frozenset(process for one in self.run.origins if (process := process_of(one.path)))

    def was_cut_from(self, other: Traits) -> bool:
        """Whether an earlier stage has found them to be two launches in one file or folder."""
        ours, theirs = self.run.turn, other.run.turn
        return bool(ours and theirs and ours.source == theirs.source)

    def evaluates(self, other: Traits) -> bool:
        """Whether it logs the other's metric in the same place but for a folder, as `eval/7` does beside `train/7`."""
        ours, theirs = self.run.path.split("/"), other.run.path.split("/")
        if len(ours) != len(theirs) or self.run.primary not in other.run.metrics:
            return False
        unlike = [pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1]]
        return bool(unlike) and all(_HELD_OUT.sub("train", name) == twin for name, twin in unlike)

    # How it was set up

    @cached_property
    def settings(self) -> dict[str, Hashable]:
        """Those that every file and every piece of one training must have alike."""
        return {
            key: setting(key, RESUME_WORD.sub("", value) if isinstance(value, str) else value)
            for key, value in self.run.config.items()
            if not _may_change(key) and not _is_date(value)
        }

    def contradicts(self, other: Traits) -> bool:
        """Whether a setting that both have, such as the seed, has another value in each."""
        return any(other.settings.get(key, value) != value for key, value in self.settings.items())

    @cached_property
    def constants(self) -> dict[str, float]:
        """Logged settings, such as a learning rate that stays as it is."""
        metrics = self.run.metrics.items()
        return {name: one.value[0] for name, one in metrics if kind_of(name) is Kind.SCHEDULE and _stands_still(one)}

    @cached_property
    def seeds(self) -> frozenset[str]:
        """Those in its name, its path, and settings such as its folder."""
        run = self.run
        texts = [value for key, value in run.config.items() if isinstance(value, str) and not is_resume_key(key)]
        return frozenset(_NUMBER.findall(" ".join(SEED_IN_TEXT.findall("\n".join([run.name, run.path, *texts])))))

    # Its files

    def sorts(self, metric: str | None = None) -> set[tuple[str, str]]:
        """The kinds of its files that have this metric, or any."""
        having = (one for one in self.run.origins if (metric in one.series if metric else one.series))
        return {(one.sort.format, one.sort.reader) for one in having}

    @cached_property
    def best(self) -> FileSort:
        """The kind of its most precise file."""
        sorts = (one.sort for one in self.run.origins if one.series)
        return max(sorts, key=lambda sort: (sort.rank, sort.format), default=FileSort())

    @cached_property
    def sort(self) -> tuple[str, str]:
        return self.best.format, self.best.reader

    @property
    def is_console(self) -> bool:
        return self.best.rank == Rank.CONSOLE

    @cached_property
    def ids(self) -> frozenset[tuple[str, str]]:
        return frozenset((one.sort.format, one.sort.tracker_id) for one in self.run.origins if one.sort.tracker_id)

    @cached_property
    def possible_ids(self) -> frozenset[tuple[str, str]]:
        """A database names its runs by their ids, but other files name theirs by anything."""
        return self.ids | {(one.sort.format, one.part) for one in self.run.origins if one.part}

    # Its curves

    @cached_property
    def marks(self) -> dict[Hashable, str]:
        """Digests of the ends of its curves, each with the metric's name."""
        marks: dict[Hashable, str] = {}
        for name, series in self.run.metrics.items():
            if kind_of(name).is_signal:
                *opening, last = (f"{value:.3g}" for value in as_float32([*series.value[:OPENING], series.value[-1]]))
                leaf = name.rpartition("/")[2]
                marks[leaf, series.step[0], opening[0]] = marks[leaf, series.step[-1], last] = name
                closing = [f"{value:.3g}" for value in as_float32(series.value[-OPENING:])]
                for values in (opening, closing):
                    if len(values) == OPENING and len(set(values)) > 1:
                        marks[tuple(values)] = name
        return marks

    @cached_property
    def logged_mean(self) -> Series | None:
        """Its own running mean of the episodes' returns."""
        return next((self.run.metrics[name] for name in RUNNING_MEANS if name in self.run.metrics), None)

    @cached_property
    def first_mean(self) -> float | None:
        return as_float32(self.logged_mean.value[:1])[0] if self.logged_mean else None

    @cached_property
    def running_means(self) -> frozenset[float]:
        """What a framework can have logged of its first episodes, if it has no such metric itself."""
        if EPISODES not in self.run.metrics or self.logged_mean:
            return frozenset()
        returns = self.run.metrics[EPISODES].value[:FIRST_EPISODES]
        means: list[float] = []
        for window in set(RUNNING_MEANS.values()):
            sums = np.convolve(returns, np.ones(window))[: len(returns)]
            means += as_float32(sums / np.minimum(np.arange(len(sums)) + 1, window))
        return frozenset(means)


def as_float32(values: Sequence[float] | Floats) -> list[float]:
    """As an event file keeps them, so that both round alike."""
    with np.errstate(all="ignore"):
        return list(map(float, np.array(values, np.float32)))


@lru_cache(maxsize=4096)
def _may_change(key: str) -> bool:
    """As a run's id or the folder that it writes to does. Another path may be a model to fine-tune, and counts."""
    return is_resume_key(key) or noise_by_name(key) not in (None, "seed")


def _is_date(value: Value) -> bool:
    return isinstance(value, float) and DATED < value < 2 * DATED and not value.is_integer()


@lru_cache(maxsize=4096)
def is_resume_key(key: str) -> bool:
    return bool(_RESUME_KEY.search(key_words(key))) and key_words(key) not in _PER_UPDATE


def _stands_still(series: Series) -> bool:
    return bool(series.value[0] == series.value[-1] == series.value[len(series) // 2]) and len(series) > 1
