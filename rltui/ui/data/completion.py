"""What a half-typed filter could go on as: config keys, their values, states, metrics and words of the runs' names."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from rltui.analysis.compare.differences import find_key, short_keys
from rltui.analysis.findings.verdict import LEARNING_STATES
from rltui.analysis.query import FIELDS, SHARED_FIELDS, STATES
from rltui.analysis.wording import config_text
from rltui.model import Run, printable

# The end of a filter: a word, or a key, a comparison and the last of its values.
_LAST_TERM = re.compile(r"""(?:^|\s)[-!]?(?:(?P<key>"[^"]*"|[^\s<>=!"]+)!?[<>=]+(?:\S*,)?)?(?P<typed>[^\s<>=!,]*)$""")
_NEEDS_QUOTES = re.compile(r"""[\s<>=!,|']""")


class Completer:
    def __init__(self, runs: Sequence[Run], first_keys: Sequence[str]) -> None:
        """`first_keys` are the config keys to offer before the others."""
        self._runs, self._first_keys = runs, first_keys

    def __call__(self, text: str) -> list[str]:
        """Whole filters that start as `text` does, in any letter case."""
        term = _LAST_TERM.search(text)
        if not term or not (term["key"] or term["typed"]):
            return []
        typed = term["typed"].lower().lstrip('"')
        words = self._values(term["key"].strip('"')) if term["key"] else self._words
        found = (word for word in words if word.lower().lstrip('"').startswith(typed) and word.lower() != typed)
        return [text[: term.start("typed")] + word for word in found]

    @cached_property
    def _words(self) -> list[str]:
        keys = list(dict.fromkeys([*self._first_keys, *(key for run in self._runs for key in run.config)]))
        metrics = dict.fromkeys(name for run in self._runs for name in run.metrics)
        folders = (part for run in self._runs for part in run.name.split("/"))
        compared = [f"{key}=" for key in _written([*short_keys(keys).values(), *FIELDS, *SHARED_FIELDS])]
        return list(dict.fromkeys([*compared, *STATES, *_written(folders), *(f"{one}>" for one in _written(metrics))]))

    def _values(self, key: str) -> list[str]:
        if key.lower() == "status":
            return list(STATES)
        if key.lower() == "learning":
            return list(LEARNING_STATES)
        if key.lower() in ("tag", "tags") and (tags := sorted({tag for run in self._runs for tag in run.tags})):
            return _written(tags)
        if key.lower() == "format":
            return sorted({name for run in self._runs for name in run.formats})
        values = [run.config[name] for run in self._runs if (name := find_key(run.config, key)) is not None]
        numbers = sorted(one for one in values if isinstance(one, int | float))
        texts = sorted(one for one in values if isinstance(one, str))
        return _written([*map(config_text, numbers), *texts])


def _written(words: Iterable[str]) -> list[str]:
    """As the filter reads them. Those that cannot be typed are left out."""
    typable = (word for word in dict.fromkeys(words) if word and word == printable(word) and '"' not in word)
    return [f'"{word}"' if _NEEDS_QUOTES.search(word) else word for word in typable]
