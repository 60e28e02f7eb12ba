"""Which settings stay the same throughout a training, however often it is resumed."""

from __future__ import annotations

from collections.abc import Hashable
from functools import lru_cache

from rltui.model import DATED, Config, Value
from rltui.model.text import regex
from rltui.vocabulary.config_keys import key_words, noise_by_name, setting

RESUME_WORD = regex(r"(?i)[-_. ]?(?<![a-z])(?:resumed?|restart(?:ed)?|cont(?:inued?|d)?|part)(?![a-z])[-_]?\d*")
# A resume has to change these, or does to train for longer.
_RESUME_KEY = regex(
    r"resum|restor|checkpoint|ckpt|^continue|^load(?:_(?:run|path|from|dir|model|step))?$"
    r"|^(?:start|starting|initial)_(?:step|epoch|iter|episode|update)"
    r"|^(?:total|max|num|n)_(?:env_|train_)?(?:timesteps|steps|iterations|frames|episodes|epochs|updates)$|^timesteps$"
)
_PER_UPDATE = ("n_steps", "num_steps", "n_epochs")  # PPO's settings, not budgets


def settings_in(config: Config) -> dict[str, Hashable]:
    """Those that every file and every piece of one training must have alike."""
    return {
        key: setting(key, RESUME_WORD.sub("", value) if isinstance(value, str) else value)
        for key, value in config.items()
        if not _may_change(key) and not _is_date(value)
    }


@lru_cache(maxsize=4096)
def _may_change(key: str) -> bool:
    """As a run's id or the folder that it writes to does. Another path may be a model to fine-tune, and counts."""
    return is_resume_key(key) or noise_by_name(key) not in (None, "seed")


def _is_date(value: Value) -> bool:
    return isinstance(value, float) and DATED < value < 2 * DATED and not value.is_integer()


@lru_cache(maxsize=4096)
def is_resume_key(key: str) -> bool:
    return bool(_RESUME_KEY.search(key_words(key))) and key_words(key) not in _PER_UPDATE
