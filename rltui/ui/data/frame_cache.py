"""Results that take long to make, such as charts, kept from one frame to the next."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from rltui.memo import Memo

T = TypeVar("T")
FRAME_SECONDS = 0.04  # a key should show within 0.1 s, so a frame puts off what it can once it has taken this long


@dataclass
class _Latest(Generic[T]):
    result: T
    inputs: object = None


class FrameCache:
    """One result in each slot, made again when its inputs differ. A slot that a frame does not use is dropped."""

    def __init__(self) -> None:
        self.unfinished = False  # whether this frame has put something off, so that another should follow
        self._memo = Memo[Any]()
        self._deadline, self._out_of_time = math.inf, False

    def begin_frame(self, seconds: float, *, keep: bool = False) -> None:
        """With `keep`, no slot is dropped."""
        if not keep:
            self._memo.next_round()
        self._deadline = time.monotonic() + seconds
        self._out_of_time = self.unfinished = False

    def get(self, slot: Hashable, inputs: object, make: Callable[[], T]) -> T:
        result: T = self._memo.get(slot, inputs, make)
        return result

    def get_in_time(self, slot: Hashable, inputs: object, make: Callable[[], T], blank: T) -> T:
        """Once the frame's time is up, the slot's last result stands in, or `blank`.

        A frame makes at least one such result, so that all get their turn however slow the rest of it is.
        """
        latest = self.get(slot, None, lambda: _Latest(blank))
        if latest.inputs != inputs:
            if self._out_of_time:
                self.unfinished = True
            else:
                latest.result, latest.inputs = make(), inputs
                self._out_of_time = time.monotonic() >= self._deadline
        return latest.result
