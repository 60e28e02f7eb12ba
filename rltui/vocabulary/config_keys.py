"""What a config key's name and values say: a real setting, or noise that differs from one launch to the next."""

from __future__ import annotations

import json
import re
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Literal

from rltui.model import Config, Value
from rltui.model.text import regex

Noise = Literal["seed", "path", "time", "identity"]

SEED_IN_TEXT = regex(r"seed[-_= ]?\d+", re.IGNORECASE)
TIMESTAMP = regex(
    r"(?<![\d.])(?:20\d\d[-_./]?[01]\d[-_./]?[0-3]\d(?:[-_T /]{1,2}[0-2]\d[-_:.]?[0-5]\d(?:[-_:.]?[0-5]\d(?:\.\d+)?)?)?"
    r"|1[3-9]\d{8}(?:\.\d+)?|[A-Z][a-z]{2}\d\d_\d\d-\d\d-\d\d)(?!\d)"
)
_ADDRESS = regex(r"0x[0-9a-fA-F]{6,16}\b|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b")
_PATH = regex(r"(?:\.{0,2}/|~/|[A-Za-z]:[\\/]|\w+://)")

# These are matched against a key's words, joined by "_". `seed_steps` and `num_seeds` are settings, not seeds.
_SEED_KEY = regex(r"(?:^|_)(?<!num_)(?<!use_)(?<!^n_)(?:seeds?|random_state|rng|rng_key)(?:_value|_id)?$")
_KEYS: dict[Noise, re.Pattern[str]] = {
    "path": regex(
        r"(?:^|_)(?:logs?|logging|save|out|output|res|results?|runs?|model|checkpoints?|ckpt|snapshot|video|tb|task|exp"
        r"|experiment|work|working|local|tmp|traj|tensorboard|wandb)_?(?:dir|directory|path|folder|file)$"
        r"|(?:^|_)(?:tensorboard_log|cwd)$"
    ),
    "time": regex(
        r"(?:^|_)(?:timestamp|date|datetime|t_start|(?:start|curr|current|launch)_time|(?:created|started)_at)$"
    ),
    "identity": regex(
        r"(?:^|_)(?:(?:run|trial|job|wandb|experiment|exp|unique)_(?:id|idx|index|number)|(?:run|trial|job|wandb)_name|uuid|pid"
        r"|host|hostname|node_ip|port|experiment_tag|(?:gpu|cuda|device)_(?:id|idx|index)|slurm_\w+)$"
    ),
}
_PATH_KEY = regex(r"(?:dir|directory|path|folder|file)$")
_OUTPUT_KEY = regex(r"(?:^|_)(?:logs?|logging|save|out|output|results?|video|tb|tensorboard|wandb|cache)(?:_|dir|$)")
_INPUT_KEY = regex(
    r"(?:^|_)(?:dataset|demo|expert|map|scenario|load|pretrain|input|reward|teacher|encoder|vae|tokenizer|motion"
    r"|(?:init|initial|base|ref|reference|sft|rm)(?:_|$))|name_or_path"
)
_SAVED_OR_LOADED = regex(r"(?:model|checkpoint|ckpt|snapshot|task|traj)_?(?:path|file)$")
_NAME_KEY = regex(r"(?:^|_)(?:exp|experiment)_(?:name|prefix)$|^(?:name|id|tag)$")
_REPEAT_NUMBER = regex(r"(?<!\de)[-_](?:s|run)?\d{1,4}$")
_DEVICE = regex(r"^(cuda):\d+$")
_WHAT_IS_LOADED = "(?:_(?:from|model|agent|policy|actor|checkpoint|ckpt|weights|run|path|dir))"
_RESUME_KEY = regex(rf"(?:resume|restore){_WHAT_IS_LOADED}*|load{_WHAT_IS_LOADED}+")
_START_KEY = regex(
    rf"(?:pretrained|trained|finetune|warm_?start){_WHAT_IS_LOADED}*|\w*name_or_path"
    rf"|init(?:ial|ialize)?{_WHAT_IS_LOADED}*_(?:from|checkpoint|ckpt|path)"
)
_CHECKPOINT_KEY = regex(r"resuming|restoring|(?:checkpoint|ckpt)(?:_path|_file)?$")
_NOT_THE_POLICY = regex(r"(?i)encoder|backbone|tokenizer|reward|critic|vae|teacher|expert|buffer")
_NO_CHECKPOINT = regex(r"(?i)|none|null|false|no|never|auto|allow|scratch|0|-1|.*\*.*")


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
    if isinstance(value, str) and _names_input(key):  # its date tells one model or data set from another
        return SEED_IN_TEXT.sub("", _DEVICE.sub(r"\1", _ADDRESS.sub("", value)))
    return _scrubbed(value, bool(_NAME_KEY.search(key_words(key)))) if isinstance(value, str) else comparable(value)


@lru_cache(maxsize=4096)
def _scrubbed(text: str, is_name: bool) -> str:
    bare = SEED_IN_TEXT.sub("", _DEVICE.sub(r"\1", TIMESTAMP.sub("", _ADDRESS.sub("", text))))
    return _REPEAT_NUMBER.sub("", bare.rstrip("_-")) if is_name and not SEED_IN_TEXT.search(text) else bare


@lru_cache(maxsize=4096)
def key_words(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[-. ]", "_", key.rpartition("/")[2]).lower()


@lru_cache(maxsize=4096)
def _names_input(key: str) -> bool:
    """By its own words or, where those only say `path`, by its section's: `reward_model/path`."""
    words = key_words(key)
    if words in ("path", "dir", "file"):
        words = key_words(key.replace("/", "_"))
    return bool(_INPUT_KEY.search(words)) and not _OUTPUT_KEY.search(words)


def is_seed(key: str) -> bool:
    return bool(_SEED_KEY.search(key_words(key)))


@lru_cache(maxsize=4096)
def may_name_start(key: str) -> bool:
    """Whether its value may be what a training began with. Wider than `loads_checkpoint`, which must be sure."""
    return _names_input(key) or any(one.search(key_words(key)) for one in (_RESUME_KEY, _START_KEY, _CHECKPOINT_KEY))


def loads_checkpoint(config: Config) -> bool:
    """Whether the settings name a model to start from, or switch loading one on."""
    resuming, starting = _loading_keys(tuple(config))
    switches = [config[key] for key in resuming if isinstance(config[key], bool)]
    # Where loading has a switch, the path beside it is filled in whether it is used or not.
    paths = [config[key] for key in (starting if switches else starting + resuming)]
    return any(switches) or any(isinstance(path, str) and not _NO_CHECKPOINT.fullmatch(path) for path in paths)


@lru_cache(maxsize=256)
def _loading_keys(keys: tuple[str, ...]) -> tuple[list[str], list[str]]:
    own = [key for key in keys if not _NOT_THE_POLICY.search(key)]
    resuming = [key for key in own if _RESUME_KEY.fullmatch(key_words(key))]
    return resuming, [key for key in own if _START_KEY.fullmatch(key_words(key))]


def noise_by_name(key: str) -> Noise | None:
    if is_seed(key):
        return "seed"
    return next((kind for kind, pattern in _KEYS.items() if pattern.search(key_words(key))), None)


def noise_of(key: str, values: list[Value], runs: int, names: Sequence[Sequence[str]]) -> Noise | None:
    """Why a key has these differing values among so many runs; None for a real setting.

    `names` has, for each value, the parts of its run's name. A path is a setting unless it is shown to be an output.
    """
    words, kind, is_input = key_words(key), noise_by_name(key), _names_input(key)
    may_be_read = is_input or (_SAVED_OR_LOADED.search(words) and not _OUTPUT_KEY.search(words))
    if kind and not (kind == "path" and may_be_read):
        return kind
    if not all(isinstance(value, str | list | dict) for value in values):
        dates = all(isinstance(value, int | float) and 1.3e9 < value < 2e9 and value % 1000 for value in values)
        return "time" if dates else None
    texts = [value for value in values if isinstance(value, str)]
    paths = len(texts) == len(values) and (_PATH_KEY.search(words) or all(_PATH.match(text) for text in texts))
    if len(values) == runs and len({setting(key, value) for value in values}) == 1:
        return "path" if paths else "time" if texts and TIMESTAMP.search(texts[0]) else "identity"
    if not paths or is_input or len(set(texts)) < len(texts):
        return None
    return "path" if _OUTPUT_KEY.search(words) or _named_after(texts, names) else None


def _named_after(paths: Sequence[str], names: Sequence[Sequence[str]]) -> bool:
    """Whether each path holds a part of its run's name that not all the runs have."""
    common = set.intersection(*map(set, names))
    parts = (re.split(r"[/\\]", path) for path in paths)
    return all(set(own).intersection(its) - common - {""} for its, own in zip(parts, names, strict=True))
