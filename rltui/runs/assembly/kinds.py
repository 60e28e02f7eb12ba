"""Whether a run trains a policy or tests a fixed one. It is a training unless something marks it as a test."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from rltui.formats.grammars.rows import RECORDS
from rltui.formats.schema.testing import is_learners, names_a_test
from rltui.model import Config, Floats, Interpretation, Series
from rltui.model.choice import Choice, Kind
from rltui.model.recording import LOG_LINES
from rltui.model.text import regex
from rltui.runs.grouping import Part
from rltui.vocabulary import is_held_out, words
from rltui.vocabulary.config_keys import is_seed, key_words

_MODE_KEY = regex(r"(?:run_)?mode|phase")
_TEST_MODE = regex(r"(?i)test(?:ing)?|eval(?:uate|uation)?|play|enjoy|inference")
_ONLY_KEY = regex(r"(?:test|eval|evaluate)_only|only_(?:test|eval|evaluate)")

# `Testing lr=0.01` heads a training of a sweep, so the words must stand alone or say that a policy is tested.
_TESTING = r"(?:test(?:ing)?|evaluat(?:e|ing|ion))"
_ANNOUNCEMENT = regex(
    rf"(?i)(?:^|[-=*#:\]] )\W*(?:(?:start(?:ing)?|begin|running|final) )?{_TESTING}(?: (?:results|phase|started))?\W*$"
    rf"|\b{_TESTING} (?:\S+ ){{0,3}}?(?:agent|model|policy|checkpoint)\b(?! ?#?\d| with\b|s\b)"
    rf"|\b{_TESTING} (?:for|on|over) \d+ (?:\w+ )?episodes|\b\d+ (?:test|evaluation) episodes"
)
# After these an announcement is spent: the test has given its result, or is only planned as part of a training.
_SPENT = regex(
    r"(?i)\b(?:train(?:ing)?|learning|every|untrained|initial)\b|(?:reward|return|score)\D{0,20}\d|: -?\d+\.\d"
)
_EPISODES = regex(r"(\d{1,9}) (?:\w+ )?episodes")
_NOT_DONE = regex(r"(?i)\b(?:done|terminated) ?[=:] ?false\b")
_LONGEST_QUOTE = 80  # characters

_SWEPT = regex(r"(?:^|_)(?:gamma|discount|lr|learning_rate|batch_size|hidden|layers|lambda|tau)(?:_|$)")
_MOST_SETTINGS = 100  # values of one setting; a longer list is a schedule
_CLEAR = 4.0  # standard errors; a fixed policy's thirds differ by more about once in a thousand tests
_FEWEST_IN_THIRD = 5
_SAME_MEAN = 1e-6  # allows for a sum in single precision


def kind_of_run(
    parts: Sequence[Part], config: Config, metrics: Mapping[str, Series], headline: str | None
) -> Choice[Kind]:
    logs = [part for part in parts if part.is_log and part.recording.columns]
    if headline is None or not logs:
        return Interpretation().kind
    series = metrics[headline]
    if series.unit == RECORDS and (setting := _swept(metrics)):
        return Choice("evaluation", f"it sums up a sweep, with one result for each value of {setting}", "inferred")
    mark = _stated(logs, config) or _hinted(logs, config, series, metrics.get("episode_length"))
    if not mark and _is_one_episode(logs, series):
        mark = Choice("evaluation", "it lists the actions of a single episode", "inferred")
    if mark and (name := next(filter(is_learners, metrics), None)):
        return Choice("training", f"it logs {name}, which only a training has", "inferred")
    return mark or Interpretation().kind


def _stated(logs: Sequence[Part], config: Config) -> Choice[Kind] | None:
    modes, switches = _mode_keys(tuple(config))
    if modes and all(_TEST_MODE.fullmatch(str(config[key])) for key in modes):
        return Choice("evaluation", f"its {modes[0]} is {config[modes[0]]}", "stated")
    if switch := next((key for key in switches if config[key] is True), None):
        return Choice("evaluation", f"its {switch} is set", "stated")
    if all(part.recording.schema and part.recording.schema.test_episodes for part in logs):
        return Choice("evaluation", f"{logs[0].name} has a row for each test episode", "inferred")
    return None


@lru_cache(maxsize=256)
def _mode_keys(keys: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """Those of the whole run. `eval_env/mode` is a part's."""
    own = [key for key in keys if key.count("/") < 2 and not is_held_out(key.rpartition("/")[0])]
    modes = [key for key in own if _MODE_KEY.fullmatch(key_words(key)) and not key.startswith(("wandb", "env", "data"))]
    return modes, [key for key in own if _ONLY_KEY.fullmatch(key_words(key))]


def _hinted(logs: Sequence[Part], config: Config, series: Series, length: Series | None) -> Choice[Kind] | None:
    """Words of testing count only on a loop over episodes whose results do not move."""
    if length is not None and np.array_equal(series.step, length.value.cumsum()):
        # The steps only add up the episodes' lengths, as in a Monitor file, so each point is one episode.
        series = Series(np.arange(len(series), dtype=float), series.time, series.value, "episodes")
    if series.unit not in ("episodes", RECORDS):
        return None
    reason = next(filter(None, (_announced(part, len(series)) for part in logs)), None)
    if not reason and series.unit == "episodes" and all(names_a_test(part.name) for part in logs):
        reason = f"{logs[0].name} is named as a test, and lists single episodes"
    if not reason and series.unit == RECORDS:
        reason = _summed_up(config, series.value)
    # A console's lines that begin with `Test` give points, but no progress of a training.
    if (
        not reason
        and not any(part.recording.tracks for part in logs)
        and all(map(is_held_out, logs[0].recording.columns))
    ):
        reason = "each of its episodes is marked as a test"
    if not reason or series.step[0] > 1 or (np.diff(series.step) > 1).any() or _moves(series.value):
        return None
    return Choice("evaluation", reason, "inferred")


def _is_one_episode(logs: Sequence[Part], series: Series) -> bool:
    """Whether its console has a line for each step, with the action, and only the last may say that it is done."""
    if not (_FEWEST_IN_THIRD <= len(series) <= LOG_LINES and series.step[-1] <= len(series)):
        return False
    lines = (line for part in logs for line in part.recording.log if "action" in line.lower())
    return sum(bool(_NOT_DONE.search(line)) for line in lines) >= len(series) - 1


def _announced(part: Part, episodes: int) -> str | None:
    for line in reversed(part.recording.preamble):
        if _SPENT.search(line):
            return None
        if found := _ANNOUNCEMENT.search(line):
            planned = _EPISODES.search(line)
            quote = line[found.start() :].strip(" -=*#:]")[:_LONGEST_QUOTE]
            return None if planned and episodes > int(planned[1]) else f'its log says "{quote}"'
    return None


@np.errstate(all="ignore")
def _summed_up(config: Config, values: Floats) -> str | None:
    """A test reports the mean of all its episodes, which for a training would mix the untrained policy in."""
    own_keys = [key for key in config if "/" not in key]
    if not any(map(is_held_out, own_keys)) or any(word.startswith("train") for key in own_keys for word in words(key)):
        return None
    if not np.ptp(values):  # a constant may equal any setting
        return None
    mean = values.mean()
    for key, value in config.items():
        if isinstance(value, float) and math.isclose(value, mean, rel_tol=_SAME_MEAN):
            return f"it speaks of a test, and its {key} is the mean of all its episodes"
    return None


@np.errstate(all="ignore")
def _moves(values: Floats) -> bool:
    """Whether the last third clearly differs from the first."""
    if (third := len(values) // 3) < _FEWEST_IN_THIRD:
        return False
    first, last = values[:third], values[-third:]
    return bool(abs(last.mean() - first.mean()) > _CLEAR * math.sqrt((first.var() + last.var()) / third))


def _swept(metrics: Mapping[str, Series]) -> str | None:
    """A setting that has a new value in each record, and one that a person would type."""
    if (records := max(map(len, metrics.values()))) > _MOST_SETTINGS:
        return None
    for name, series in metrics.items():
        # Its first value comes before any result, and so may have been read as config.
        if _is_setting(name) and len(series) >= max(records - 1, 2):
            typed = all(value % 1 == 0 or float(f"{value:.3g}") == value for value in series.value.tolist())
            if typed and np.diff(series.value).all() and not any(map(_is_optimised, metrics)):
                return name
    return None


def _is_optimised(name: str) -> bool:
    """A falling learning rate beside a loss is a schedule, and no sweep."""
    return is_learners(name) and not _is_setting(name)


def _is_setting(name: str) -> bool:
    return is_seed(name) or (bool(_SWEPT.search(key_words(name))) and not {"reward", "return"} & set(words(name)))
