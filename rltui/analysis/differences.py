"""The config keys that differ between runs, and which of them are only per-run noise."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from rltui.model import Config, Run, Value

Noise = Literal["seed", "path", "time", "identity"]

SEED_IN_TEXT = re.compile(r"seed[-_= ]?\d+", re.IGNORECASE)
TIMESTAMP = re.compile(
    r"(?<![\d.])(?:20\d\d[-_./]?[01]\d[-_./]?[0-3]\d(?:[-_T /]{1,2}[0-2]\d[-_:.]?[0-5]\d(?:[-_:.]?[0-5]\d(?:\.\d+)?)?)?"
    r"|1[3-9]\d{8}(?:\.\d+)?|[A-Z][a-z]{2}\d\d_\d\d-\d\d-\d\d)(?!\d)"
)
_ADDRESS = re.compile(r"0x[0-9a-fA-F]{6,16}\b|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b")
_PATH = re.compile(r"(?:\.{0,2}/|~/|[A-Za-z]:[\\/]|\w+://)")

# These are matched against a key's words, joined by "_". `seed_steps` and `num_seeds` are settings, not seeds.
_SEED_KEY = re.compile(r"(?:^|_)(?<!num_)(?<!use_)(?<!^n_)(?:seeds?|random_state|rng|rng_key)(?:_value|_id)?$")
_KEYS: dict[Noise, re.Pattern[str]] = {
    "path": re.compile(
        r"(?:^|_)(?:logs?|logging|save|out|output|res|results?|runs?|model|checkpoints?|ckpt|snapshot|video|tb|task|exp"
        r"|experiment|work|working|local|tmp|traj|tensorboard|wandb)_?(?:dir|directory|path|folder|file)$"
        r"|(?:^|_)(?:tensorboard_log|cwd)$"
    ),
    "time": re.compile(
        r"(?:^|_)(?:timestamp|date|datetime|t_start|(?:start|curr|current|launch)_time|(?:created|started)_at)$"
    ),
    "identity": re.compile(
        r"(?:^|_)(?:(?:run|trial|job|wandb|experiment|exp|unique)_(?:id|idx|index|number)|(?:run|trial|job|wandb)_name|uuid|pid"
        r"|host|hostname|node_ip|port|experiment_tag|(?:gpu|cuda|device)_(?:id|idx|index)|slurm_\w+)$"
    ),
}
_PATH_KEY = re.compile(r"(?:dir|directory|path|folder|file)$")
_INPUT_KEY = re.compile(r"data|demo|expert|env|map|scenario|config|load|pretrain|input")
_NAME_KEY = re.compile(r"(?:^|_)(?:exp|experiment)_(?:name|prefix)$|^(?:name|id|tag)$")
_REPEAT_NUMBER = re.compile(r"(?<!\de)[-_](?:s|run)?\d{1,4}$")
_DEVICE = re.compile(r"^(cuda):\d+$")


@dataclass(frozen=True)
class Difference:
    key: str
    values: Mapping[str, Value]  # by run name; a run that lacks the key is left out
    noise: Noise | None  # why the key differs from one seed to the next; None for a real setting


def comparable(value: Value) -> Hashable:
    """Equal for equal settings: 1 and 1.0 are, as are two NaNs, but 1 and True are not."""
    if isinstance(value, bool):
        return ("bool", value)
    if isinstance(value, list):
        return ("list", *map(comparable, value))
    if isinstance(value, dict):
        return ("dict", *((key, comparable(value[key])) for key in sorted(value)))
    return value if value == value else ("nan",)


def setting(key: str, value: Value) -> Hashable:
    """As `comparable`, and blind to the seeds, dates and object addresses inside a text."""
    if isinstance(value, list | dict) and re.search(r"0x|seed|20\d\d", text := json.dumps(value, sort_keys=True)):
        value = text
    return _scrubbed(value, bool(_NAME_KEY.search(_words(key)))) if isinstance(value, str) else comparable(value)


@lru_cache(maxsize=4096)
def _scrubbed(text: str, is_name: bool) -> str:
    bare = SEED_IN_TEXT.sub("", _DEVICE.sub(r"\1", TIMESTAMP.sub("", _ADDRESS.sub("", text))))
    return _REPEAT_NUMBER.sub("", bare.rstrip("_-")) if is_name and not SEED_IN_TEXT.search(text) else bare


@lru_cache(maxsize=4096)
def _words(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[-. ]", "_", key.rpartition("/")[2]).lower()


def is_seed(key: str) -> bool:
    return bool(_SEED_KEY.search(_words(key)))


def differences(runs: Sequence[Run]) -> list[Difference]:
    """Every key whose value is not the same in all the runs: real settings first, then seeds, then other noise.

    A run with no config at all is unknown, not different, and takes no part.
    """
    configured = [run for run in runs if run.config]
    table: dict[str, dict[str, Value]] = {}
    for run in configured:
        for key, value in run.config.items():
            table.setdefault(key, {})[run.name] = value
    found = [
        Difference(key, values, _noise(key, list(values.values()), len(configured)))
        for key, values in table.items()
        if len(values) < len(configured) or not _same(list(values.values()))
    ]
    return sorted(found, key=lambda one: (one.noise is not None, one.noise != "seed"))


def _same(values: list[Value]) -> bool:
    # Most keys are the same everywhere, and the first test settles those without a Python call for each run.
    plainly = values.count(values[0]) == len(values) and len(set(map(type, values))) == 1
    return plainly or len(set(map(comparable, values))) == 1


def _noise(key: str, values: list[Value], runs: int) -> Noise | None:
    words = _words(key)
    if is_seed(key):
        return "seed"
    for kind, pattern in _KEYS.items():
        if pattern.search(words):
            return kind
    if not all(isinstance(value, str | list | dict) for value in values):
        dates = all(isinstance(value, int | float) and 1.3e9 < value < 2e9 and value % 1000 for value in values)
        return "time" if dates else None
    texts = [value for value in values if isinstance(value, str)]
    paths = len(texts) == len(values) and (_PATH_KEY.search(words) or all(_PATH.match(text) for text in texts))
    if len(values) == runs and len({setting(key, value) for value in values}) == 1:
        return "path" if paths else "time" if texts and TIMESTAMP.search(texts[0]) else "identity"
    # A data set's path is a setting. So is any other that several runs share.
    return "path" if paths and len(set(texts)) == len(texts) and not _INPUT_KEY.search(words) else None


def telling(found: Sequence[Difference]) -> list[Difference]:
    """In order, those that tell some runs apart which the ones before them do not."""
    names = list(dict.fromkeys(name for one in found for name in one.values))
    classes = [0] * len(names)
    chosen = []
    # A key that every run has comes first: it names each of them, where another would leave blanks.
    for one in sorted(found, key=lambda one: (one.noise is not None, len(one.values) < len(names))):
        ids: dict[Hashable, int] = {}
        refined = [
            ids.setdefault((old, name in one.values, setting(one.key, one.values.get(name))), len(ids))
            for old, name in zip(classes, names, strict=True)
        ]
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
        if one.noise in (None, "seed") and len({setting(one.key, value) for value in one.values.values()}) > 1
    ]
    found.sort(key=lambda one: (one.noise is not None, -len(one.values)))
    return [one.key for one in found[:limit]]


def short_keys(keys: Sequence[str]) -> dict[str, str]:
    """Each key by its last part, or in full where two would read the same: `Algo Configs/lr` is `lr`."""
    taken = Counter(key.rpartition("/")[2] for key in keys)
    return {key: last if taken[last := key.rpartition("/")[2]] == 1 else key for key in keys}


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
                return min(keys, key=lambda key: key.count("/"))
    return None
