"""Messages take the footer's place, and what someone watched appear is no news."""

from dataclasses import replace

from rltui.model import End
from rltui.ui.data.state import StateFile
from tests.ui.test_news import keeps_watch
from tests.ui.world import make_run, opened, sweep


async def test_news_takes_the_footers_place_and_leaves_the_charts_as_they_are():
    async with opened() as user:
        await user.press("down", "enter")
        before = user.lines
        first, *rest = sweep()
        await user.sees([replace(first, end=End("crashed", "killed by the OOM killer")), *rest])
        assert user.lines[1:-1] == before[1:-1]
        assert user.lines[-1].startswith(" ✗ fast/seed1 crashed · killed by the OOM killer")
        await user.press("home")
        assert user.lines[-1] == before[-1]


async def test_a_long_message_is_whole_and_the_page_makes_way():
    async with opened([make_run("a")]) as user:
        words = [f"word{number}" for number in range(25)]
        user.session.say("A reply that is outdated at once.")
        user.session.say(" ".join(words), "bad")
        await user.waits(1)
        assert " ".join(user.lines[-3:]).split() == words
        assert "1-6 of 7" in user.lines[-4]
        assert "outdated" not in user.screen


async def test_a_run_that_starts_under_ones_eyes_is_no_news_then_or_later():
    state_file, runs = StateFile(["runs"]), [*sweep(), make_run("late", points=3)]
    for first in (sweep(), runs):
        async with opened(first, (160, 45), state_file=state_file) as user:
            await keeps_watch(user)
            await user.sees(runs)
            await keeps_watch(user)
            assert "late" in user.screen
            assert "with news" not in user.screen
            await user.press("N")
            assert "No news" in user.screen
            state_file.save(user.session.state)
