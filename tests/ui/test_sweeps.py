import pytest

from rltui.model import Membership
from tests.ui.world import make_run, opened


def two_runs(**fields):
    sweep = Membership("key", "grid", "a launcher", **fields)
    return [make_run("a", silent=1004, sweep=sweep), make_run("b", seed=2, points=50, sweep=sweep)]


@pytest.mark.parametrize("size", [(80, 24), (160, 45)])
async def test_the_table_and_the_tab_tell_when_the_sweep_ends(size):
    async with opened(two_runs(total=4), size) as user:
        assert user.line("2 runs").split(" · ")[1].startswith("sweep 2 of 4, ends about 16:29")
        assert "the last ends" not in user.screen
        await user.press("enter")
        assert " · grid" in user.line("sweep 2 of 4, ends about 16:29")


async def test_an_abandoned_sweep_is_over_with_no_news_from_its_files():
    async with opened(two_runs()) as user:
        assert "sweep 2 started, more may follow · those running end today 15:23" in user.line("2 runs")
        await user.waits(2 * 3600)
        assert "sweep" not in user.line("2 runs")
        await user.press("enter")
        assert "sweep 2 started, over" in user.screen
