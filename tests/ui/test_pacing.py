"""How the interface spaces out its drawing and holds back the reader, on a clock that the test moves."""

import threading

import pytest

from rltui.live import Watcher
from rltui.runs.snapshot import Options, Snapshot
from rltui.ui.data import pacing
from rltui.ui.data.feed import Feed
from rltui.ui.data.frame_cache import FrameCache
from rltui.ui.data.pacing import DrawingPace, Timers
from tests.ui.world import NOW, Source, make_run


class Time:
    """A wait passes at once, and is noted. `meanwhile` is what another thread does during the next one."""

    def __init__(self):
        self.now = self.cpu = 0.0
        self.waits, self.meanwhile = [], None
        self.timers = Timers(lambda: self.now, lambda: self.cpu, lambda: self.cpu, self._wait)

    def work(self, seconds):
        self.now += seconds
        self.cpu += seconds

    def _wait(self, event, seconds):
        if not event.is_set():
            self.waits.append(seconds)
            self.now += seconds
            call, self.meanwhile = self.meanwhile, None
            if call:
                call()
        return event.is_set()


def test_costly_results_follow_the_user_at_once_and_new_points_after_a_wait():
    time = Time()
    frame_cache = FrameCache(DrawingPace(time.timers))

    def frame(look, data):
        def make():
            time.work(0.1)
            return look, data

        frame_cache.begin_frame()
        return [frame_cache.get(slot, look, data, make, meanwhile) for slot, meanwhile in ((1, None), (2, "later"))]

    assert (frame("a", 1), frame_cache.again_in) == ([("a", 1), "later"], 0)
    assert (frame("a", 1), frame_cache.again_in) == ([("a", 1)] * 2, None)
    assert frame("a", 2)[0] == frame("a", 2)[1] == ("a", 2)
    assert frame("a", 3) == [("a", 2)] * 2
    time.now += frame_cache.again_in + 0.01
    assert frame("a", 3)[0] == ("a", 3)
    assert frame("b", 3)[0] == ("b", 3)
    frame("b", 3)
    assert frame("b", 4)[0] == ("b", 3)
    frame_cache.start_afresh()
    assert frame("b", 4)[0] == ("b", 4)
    with frame_cache.up_to_date():
        assert frame("b", 5) == [("b", 5)] * 2


@pytest.mark.parametrize(("reading", "least", "most"), [(0.0, 0.035, 0.045), (0.02, 0.015, 0.025), (0.5, 0.002, 0.005)])
def test_drawing_takes_what_the_rest_of_the_program_leaves_of_its_aim(reading, least, most):
    time, drawn = Time(), []
    frame_cache = FrameCache(DrawingPace(time.timers))

    def make():
        time.work(0.03)
        drawn.append(time.now)
        return "chart"

    for point in range(1000):
        time.now += 0.2
        time.cpu += 0.2 * reading
        frame_cache.begin_frame()
        frame_cache.get("chart", "look", point, make)
    assert least < 0.03 * len(drawn) / time.now < most
    assert time.now - drawn[-1] < pacing.LONGEST_WAIT + 1


@pytest.mark.parametrize(("crowded", "shown"), [(True, [1, 1, 12]), (False, [1, 1, 1])])
def test_beside_a_sweep_a_new_gist_does_not_wait(crowded, shown):
    time = Time()
    frame_cache = FrameCache(DrawingPace(time.timers, lambda: crowded))

    def frame(data):
        frame_cache.begin_frame()
        return frame_cache.get("chart", "look", data, lambda: time.work(0.2) or data, gist=lambda: data // 10)

    assert [frame(data) for data in (0, 1, 2, 12)] == [0, *shown]


def test_a_result_is_kept_until_a_frame_does_without_it():
    frame_cache, made = FrameCache(), []
    for used in (True, True, False, True):
        frame_cache.begin_frame()
        if used:
            frame_cache.get("slot", 1, 1, lambda: made.append(1) or "result")
    assert len(made) == 2


def append(feed, time, gap, times, **fields):
    for _ in range(times):
        time.now += gap
        feed.source.on_change(Snapshot((make_run("a", points=3),), **fields))


@pytest.fixture
def paced():
    time = Time()
    return Feed(Source, lambda: NOW, time.timers), time


def test_a_stream_is_shown_at_intervals_and_the_reader_waits_in_between(paced):
    feed, time = paced
    feed.shown()
    append(feed, time, 0.1, pacing.STREAM_LENGTH)
    assert (feed.streaming, time.waits) == (False, [])
    time.meanwhile = feed.source.wait_for_turn
    append(feed, time, 0.1, 1)
    assert (feed.streaming, time.waits) == (True, [pacing.PAUSE_SECONDS, pacing.LONGEST_HOLD])
    time.waits.clear()
    feed.source.wait_for_turn()
    append(feed, time, 1.0, 1)
    assert (feed.streaming, time.waits) == (False, [])


@pytest.mark.parametrize(("gap", "loaded"), [(0.5, 1.0), (0.1, 0.5)], ids=["a slow run", "the first reading"])
def test_what_is_no_stream_is_never_paused(paced, gap, loaded):
    feed, time = paced
    append(feed, time, gap, 10, loaded=loaded)
    assert time.waits == []


@pytest.mark.parametrize(("then", "waits"), [("shown", []), ("stop", []), (None, [pacing.LONGEST_HOLD])])
def test_the_reader_waits_for_the_first_screen_but_not_for_ever(paced, then, waits):
    feed, time = paced
    feed.source.wait_for_turn()
    append(feed, time, 1.0, 1)
    if then:
        getattr(feed, then)()
    feed.source.wait_for_turn()
    feed.source.wait_for_turn()
    assert time.waits == waits


def test_the_real_source_reads_only_in_its_turn(tmp_path):
    (tmp_path / "progress.csv").write_text("rollout/ep_rew_mean,time/total_timesteps\n10,100\n")
    asked, turn, read = threading.Event(), threading.Event(), threading.Event()

    def wait_for_turn():
        asked.set()
        turn.wait()

    watcher = Watcher([str(tmp_path)], Options(), lambda seen: seen.runs and read.set(), wait_for_turn=wait_for_turn)
    watcher.start()
    try:
        assert asked.wait(60)
        assert not watcher.workers[0].posted.runs
        turn.set()
        assert read.wait(60)
    finally:
        turn.set()
        watcher.stop()


@pytest.mark.parametrize(
    ("grown", "took", "pause"), [(30, 0, 1.2), (500, 0, pacing.LONGEST_PAUSE), (30, 0.5, 0.7), (500, 9, 0)]
)
def test_the_pause_grows_with_the_live_runs_and_includes_the_work(grown, took, pause):
    time = Time()
    pace = pacing.ReadingPace(time.timers)
    pace.shown()
    pace.before_change(has_metrics=True)
    time.work(took)
    pace.after_change(only_appended=True, grown=grown)
    assert (pace.crowded, time.waits) == (True, [pytest.approx(pause)])


def test_a_reader_that_is_behind_is_never_paused(paced):
    feed, time = paced
    feed.source.lagging = 1.0
    append(feed, time, 0.1, 10)
    assert time.waits == []
