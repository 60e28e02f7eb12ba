"""Keeping costly results, such as charts, from holding up a key press or eating a core beside a live run."""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")

FRAME_SECONDS = 0.04  # of the 0.1 s in which a key press should show; what does not fit comes with the next frame
REST = 40  # after following new points, rest this many times as long: 2.5 % of a core
LONGEST_REST = 5.0


class Costly:
    """Results by slot, kept for as long as each frame uses them.

    A result depends on a `look`, which the user changes and which is followed at once, and on `data`, which a live
    run changes and which is followed as often as is cheap.
    """

    def __init__(self, paced: bool) -> None:
        self.again_in: float | None = None  # seconds until a frame would show more than the last one did
        self._paced = paced
        self._kept: dict[Hashable, tuple[object, object, Any]] = {}
        self._used: set[Hashable] = set()
        self._began = self._rested_at = self._owed = 0.0

    def begin_frame(self) -> None:
        self._kept = {slot: self._kept[slot] for slot in self._used if slot in self._kept}
        self._used, self.again_in, self._began = set(), None, time.monotonic()

    def get(self, slot: Hashable, look: object, data: object, make: Callable[[], T], meanwhile: T | None = None) -> T:
        """With `meanwhile`, that or the slot's last result stands in when this frame has no time left."""
        self._used.add(slot)
        kept = self._kept.get(slot)
        same_look = kept is not None and kept[0] == look
        result: T | None = kept[2] if kept else meanwhile
        if result is not None and same_look and kept and kept[1] == data:
            return result
        now = time.monotonic()
        if self._paced and result is not None:
            resting = self._rested_at - self._began if same_look else 0.0
            if resting > 0 or (meanwhile is not None and now - self._began > FRAME_SECONDS):
                self.again_in = max(0.0, resting if self.again_in is None else min(resting, self.again_in))
                return result
        result = make()
        self._kept[slot] = look, data, result
        if same_look:
            self._owed += (time.monotonic() - now) * REST
        return result

    def end_frame(self) -> None:
        if self._owed and self.again_in != 0:
            self._rested_at, self._owed = time.monotonic() + min(self._owed, LONGEST_REST), 0.0
