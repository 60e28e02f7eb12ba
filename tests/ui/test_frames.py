"""What a frame keeps, what it may put off, and what it says when the figures lag."""

import math

from rltui.runs.snapshot import Snapshot
from rltui.ui.data.frame_cache import FrameCache
from tests.ui.world import User, make_run, opened


def test_a_result_is_kept_until_a_frame_does_without_it():
    cache, made = FrameCache(), []
    for used in (True, True, False, True):
        cache.begin_frame(math.inf)
        if used:
            cache.get("slot", 1, lambda: made.append(1))
    assert len(made) == 2


def test_a_frame_without_time_makes_one_chart_and_asks_for_another_frame():
    cache = FrameCache()

    def frame(points):
        cache.begin_frame(0)
        return [cache.get_in_time(slot, points, lambda: points, "blank") for slot in "ab"], cache.unfinished

    assert [frame(points) for points in (1, 1, 2, 2)] == [
        ([1, "blank"], True),
        ([1, 1], False),
        ([2, 1], True),
        ([2, 2], False),
    ]


async def test_frames_without_time_end_with_the_same_screen():
    async with opened(size=(120, 40)) as user:
        await user.press("O")
        whole = user.screen
    async with opened(size=(120, 40), frame_seconds=0) as user:
        await user.press("O")
        while user.session.frame_cache.unfinished:
            await user.pilot.pause(0.02)
        assert user.screen == whole


def test_an_unchanged_run_keeps_its_report():
    user, still = User(), make_run("still", lr=0.1)
    user.feed.source.on_change(Snapshot((make_run("live", points=50), still)))
    before = user.feed.latest.reports[still.key]
    user.feed.source.on_change(Snapshot((make_run("live", points=51), still)))
    assert user.feed.latest.reports[still.key] is before
    assert user.feed.latest.reports["/runs/live"].progress.done == 102_000


def test_the_screen_says_when_it_is_behind():
    user = User()
    user.feed.source.on_change(Snapshot((make_run("a", points=50),)))
    user.session.catch_up()
    tops = []
    for user.feed.source.lagging in (4.0, 42.0, 0.0):
        tops.append("".join(text for text, _ in user.session.draw()[0]).split()[-2:])
    assert tops == [["1", "running"], ["42s", "behind"], ["1", "running"]]
