"""Checking stored JSON against a dataclass's annotations. Another version of rltui may have written it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

T = TypeVar("T")

field_types: Callable[[type], dict[str, Any]] = cache(get_type_hints)


def is_a(hint: Any, value: object) -> bool:
    """For plain types, literals, unions, and lists or tuples of one type."""
    if type(value) is hint or (hint is float and type(value) is int):
        return True
    origin, inner = get_origin(hint), get_args(hint)
    if origin is Literal:
        return value in inner
    if origin in (list, tuple):
        return isinstance(value, list) and all(is_a(inner[0], one) for one in value)
    return any(is_a(choice, value) for choice in inner)


def restored(kind: type[T], stored: object) -> T | None:
    """None if a field is missing or has another type. Keys that are no field are left out."""
    if not isinstance(stored, Mapping):
        return None
    types = field_types(kind)
    known = {name: value for name, value in stored.items() if name in types}
    try:
        return kind(**known) if all(is_a(types[name], value) for name, value in known.items()) else None
    except TypeError:
        return None
