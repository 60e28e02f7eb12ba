"""Costly results, such as charts, kept from one frame to the next."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from rltui.ui.data.pacing import DrawingPace

T = TypeVar("T")


class _Kept(NamedTuple):
    look: object
    data: object
    result: Any
    round: int
    gist: object


class FrameCache:
    """A cache with one result in each slot. A slot that a frame does not use is dropped.

    A result depends on its `look`, which the user changes, and on its `data`, which a live run changes. A new look is
    always followed at once. With a `pace`, new data is followed in rounds, so that no slot starves: a round makes each
    result again at most once, and the pace says when the next round starts.
    """

    def __init__(self, pace: DrawingPace | None = None) -> None:
        self.again_in: float | None = None  # seconds until a frame would show more than the last one did
        self._pace = pace
        self._kept: dict[Hashable, _Kept] = {}
        self._used: set[Hashable] = set()
        self._round = 0

    def start_afresh(self) -> None:
        """Follow the data in the next frame, whatever it has cost so far."""
        if self._pace:
            self._pace.start_afresh()

    @contextmanager
    def up_to_date(self) -> Iterator[None]:
        """Within this, no result is old or put off."""
        pace, self._pace = self._pace, None
        try:
            yield
        finally:
            self._pace = pace

    def begin_frame(self) -> None:
        self._kept = {slot: self._kept[slot] for slot in self._used if slot in self._kept}
        if self._pace:
            self._pace.begin_frame()
            round_is_done = self.again_in != 0
            if round_is_done and self._pace.wait <= 0:
                self._round += 1
        self._used, self.again_in = set(), None

    def get(
        self,
        slot: Hashable,
        look: object,
        data: object,
        make: Callable[[], T],
        meanwhile: T | None = None,
        gist: Callable[[], object] = lambda: None,
    ) -> T:
        """With `meanwhile`, that or the slot's last result stands in when this frame has no time left.

        Beside a sweep, whose new points come seldom enough, data with a new `gist` does not wait for its round.
        """
        self._used.add(slot)
        kept, pace = self._kept.get(slot), self._pace
        same_look = kept is not None and kept.look == look
        result: T | None = kept.result if kept else meanwhile
        if kept and result is not None and same_look and kept.data == data:
            return result
        if pace and result is not None:
            if kept and same_look and kept.round == self._round and not (pace.crowded() and kept.gist != gist()):
                self.again_in = self.again_in if self.again_in == 0 else max(pace.wait, 0.001)
                return result
            if meanwhile is not None and pace.frame_is_full:
                self.again_in = 0
                return result
        start = pace.timers.thread() if pace else 0.0
        result = make()
        self._kept[slot] = _Kept(look, data, result, self._round, gist() if pace else None)
        if pace:
            pace.spent(pace.timers.thread() - start, on_new_points=same_look)
        return result
