"""How much of the processor the interface may spend on following live runs."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

FRAME_SECONDS = 0.04  # a key should show within 0.1 s, so a frame puts off what it can once it has taken this long
AIM, CROWD_AIM = 0.04, 0.08  # of a core, for the whole program beside a live run, and beside a whole sweep
LEAST_SHARE, CROWD_LEAST_SHARE = 0.003, 0.015  # of a core, for redrawing charts when reading alone takes the aim
LOAD_SECONDS = 3.0  # over which the load of the rest of the program is measured; more than a pause in reading
CREDIT_SECONDS = 1.5  # waits shorter than this are skipped, so that the first points after a lull show at once
LONGEST_WAIT = 10.0  # seconds by which a chart may lag

# Three changes in a row, each within 0.3 s of the last, are a stream. Showing it every 0.9 s keeps up with the
# clocks on screen, at far less work than showing each change.
STREAM_LENGTH, STREAM_GAP, PAUSE_SECONDS = 3, 0.3, 0.9
# Reading a run costs much the same for one new row as for several, so the pause grows with the number of live runs.
# The longest keeps figures under three seconds old.
PAUSE_FOR_A_RUN, LONGEST_PAUSE = 0.04, 2.3
LONGEST_HOLD = 2.0  # seconds for which reading stands still, should the first screen never come


@dataclass(frozen=True)
class Timers:
    """Real time, unless a test passes its own."""

    wall: Callable[[], float] = time.monotonic
    process: Callable[[], float] = time.process_time
    thread: Callable[[], float] = time.thread_time
    wait: Callable[[threading.Event, float], bool] = threading.Event.wait


class DrawingPace:
    """Spaces out the redrawing that new points cause.

    Redrawing gets the share of a core that the rest of the program leaves of the aim. With a share of 2 %, a redraw
    that took 0.1 s is followed by a wait of 5 s.
    """

    def __init__(self, timers: Timers, crowded: Callable[[], bool] = lambda: False) -> None:
        self.timers, self.crowded = timers, crowded
        self._frame_start = self._free_at = 0.0
        self._drawing = 0.0  # processor seconds spent on it so far
        self._share = AIM
        self._measured = timers.wall(), timers.process()  # a moment, and the processor time of all else until then

    def start_afresh(self) -> None:
        self._free_at, self._share = 0.0, AIM
        self._measured = self.timers.wall(), self.timers.process() - self._drawing

    def begin_frame(self) -> None:
        self._frame_start = self.timers.wall()
        if (span := self._frame_start - self._measured[0]) > LOAD_SECONDS:
            other_work = self.timers.process() - self._drawing
            aim, least = (CROWD_AIM, CROWD_LEAST_SHARE) if self.crowded() else (AIM, LEAST_SHARE)
            self._share = max(aim - (other_work - self._measured[1]) / span, least)
            self._measured = self._frame_start, other_work

    @property
    def wait(self) -> float:
        """Seconds from the start of this frame until new points may be drawn; zero or less if they may be now."""
        return self._free_at - CREDIT_SECONDS - self._frame_start

    @property
    def frame_is_full(self) -> bool:
        return self.timers.wall() - self._frame_start > FRAME_SECONDS

    def spent(self, seconds: float, *, on_new_points: bool) -> None:
        """Only what new points cause is waited for: what the user asks for is not."""
        self._drawing += seconds
        if on_new_points:
            start = self.timers.wall() - seconds
            self._free_at = min(
                max(self._free_at, start) + seconds / self._share, start + CREDIT_SECONDS + LONGEST_WAIT
            )


class ReadingPace:
    """Makes the reading threads wait where reading on would only be in the way.

    That is between two pictures of a stream, and from the first metric until it is on screen: importing Textual lets
    go of the interpreter at every file, and would wait for a busy reader each time.
    """

    def __init__(self, timers: Timers) -> None:
        self._timers = timers
        self._may_read, self._stopped = threading.Event(), threading.Event()
        self._may_read.set()
        self._on_screen = False
        self._in_a_row, self._last_change = 0, -STREAM_GAP
        self._soon = False
        self._round_start = 0.0
        self.crowded = False  # whether so many runs are live that the pause has grown

    @property
    def streaming(self) -> bool:
        return self._in_a_row >= STREAM_LENGTH or self.crowded

    def wait_for_turn(self) -> None:
        """Called by a reading thread before each piece of work."""
        if not self._timers.wait(self._may_read, LONGEST_HOLD):
            self.shown()

    def shown(self) -> None:
        """A metric is on screen."""
        if not self._on_screen:
            self._on_screen = True
            self._may_read.set()

    def before_change(self, *, has_metrics: bool) -> None:
        if has_metrics and not self._on_screen:
            self._may_read.clear()
        self._round_start = self._timers.wall()
        gap = PAUSE_SECONDS if self.streaming else STREAM_GAP  # a busy machine must not make a stream seem to end
        self._soon = self._round_start - self._last_change < gap

    def after_change(self, *, only_appended: bool, grown: int) -> None:
        """In a stream this blocks for the pause, during which the source merges its changes into one.

        The time that the round took counts as part of the pause, so that a busy machine does not add the two.
        """
        pause = min(max(grown * PAUSE_FOR_A_RUN, PAUSE_SECONDS), LONGEST_PAUSE)
        self.crowded = only_appended and pause > PAUSE_SECONDS
        self._in_a_row = self._in_a_row + 1 if self._soon and only_appended else 0
        if self.streaming:
            self._may_read.clear()
            self._timers.wait(self._stopped, max(pause - (self._timers.wall() - self._round_start), 0))
            self._may_read.set()
        self._last_change = self._timers.wall()

    def stop(self) -> None:
        self._stopped.set()
        self._may_read.set()
