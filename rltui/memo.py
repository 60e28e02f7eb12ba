"""Keeping results from one round of work to the next."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Memo(Generic[T]):
    """One result for each key, made again only when its inputs differ. For one thread at a time.

    Runs and series are equal only to themselves. So a stage that goes through a memo hands on the same object for
    the same input, and the memos of all later stages hold too.
    """

    def __init__(self) -> None:
        self._last_round: dict[Hashable, tuple[object, T]] = {}
        self._this_round: dict[Hashable, tuple[object, T]] = {}

    def get(self, key: Hashable, inputs: object, make: Callable[[], T]) -> T:
        kept = self._this_round.get(key) or self._last_round.get(key)
        if kept is None or kept[0] != inputs:
            kept = inputs, make()
        self._this_round[key] = kept
        return kept[1]

    def next_round(self) -> None:
        """Forget what was not asked for since the last call."""
        self._last_round, self._this_round = self._this_round, {}
