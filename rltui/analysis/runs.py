"""Two tools for working on many runs: parting them by a key, and keeping what was worked out of each."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

from rltui.model import Run

T = TypeVar("T")
Key = TypeVar("Key", bound=Hashable)
Arguments = ParamSpec("Arguments")


def parted(members: Iterable[T], key: Callable[[T], Key]) -> dict[Key, list[T]]:
    """Those with equal keys together, in the order of each part's first."""
    parts: dict[Key, list[T]] = {}
    for member in members:
        parts.setdefault(key(member), []).append(member)
    return parts


def per_run(function: Callable[Concatenate[Run, Arguments], T]) -> Callable[Concatenate[Run, Arguments], T]:
    """Keep the last result for each Run object until the run goes. The result must not hold the run."""
    results: WeakKeyDictionary[Run, tuple[object, T]] = WeakKeyDictionary()

    @wraps(function)
    def remembering(run: Run, /, *args: Arguments.args, **named: Arguments.kwargs) -> T:
        kept = results.get(run)
        if kept is None or kept[0] != (args, named):
            kept = results[run] = (args, named), function(run, *args, **named)
        return kept[1]

    return remembering
