"""A run's configuration: typed values under flat, slash-separated names."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, TypeAlias

from rltui.model import limits
from rltui.model.secrets import MASK, is_secret, is_secret_name, masked_value, masked_words

Value: TypeAlias = "bool | int | float | str | list[Value] | dict[str, Value] | None"
Config: TypeAlias = Mapping[str, Value]

_COMMANDS = ("command", "cmd", "argv", "args")  # the ends of the names under which a list is a command line


def flatten(tree: Mapping[Any, Any], prefix: str = "") -> dict[str, Value]:
    """Nested mappings as `a/b/c` names, with credentials masked."""
    allowance = iter(range(limits.CONFIG_VALUES))

    def entries(name: str, value: Value) -> Iterator[tuple[str, Value]]:
        if isinstance(value, dict) and value:
            for key, inner in value.items():
                yield from entries(f"{name}/{key}" if name else key, inner)
        elif name:
            yield name, value

    return dict(entries(prefix, _plain(prefix, tree, 0, allowance))) if tree else {}


def masked(name: str, value: Any) -> Value:
    """A value of this name as plain data, with credentials masked."""
    return _plain(name, value, 0, iter(range(limits.CONFIG_VALUES)))


def _plain(name: str, value: Any, depth: int, allowance: Iterator[int]) -> Value:
    if depth > limits.NESTING:
        raise limits.too_deep()
    # Aliases repeat long texts as cheaply as short ones, so each hundred characters count as a value.
    cost = (len(name) + (len(value) if isinstance(value, str) else 0)) // 100
    if next(islice(allowance, cost, None), None) is None:
        raise limits.too_many_values()
    if value is None or isinstance(value, bool | float):
        return value
    if isinstance(value, int):
        return MASK if is_secret_name(name) and is_secret(name, str(value)) else value
    if isinstance(value, Mapping):
        inherited = name if is_secret_name(name) else ""
        return {str(key): _plain(inherited or str(key), inner, depth + 1, allowance) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        items = [_plain(name, inner, depth + 1, allowance) for inner in value]
        words = [item for item in items if isinstance(item, str)]
        return [*masked_words(words, name.endswith(_COMMANDS))] if len(words) == len(items) else items
    return masked_value(name, str(value))


def key_of(config: Config, name: str) -> str | None:
    """The key that is this name or ends in its parts; the least nested wins."""
    tail = "/" + name
    keys = [name] if name in config else [key for key in config if key.endswith(tail)]
    return min(keys, key=lambda key: key.count("/"), default=None)


def lookup(config: Config, *names: str) -> Value:
    """The value of the first name that `key_of` finds."""
    return next((config[key] for name in names if (key := key_of(config, name))), None)
