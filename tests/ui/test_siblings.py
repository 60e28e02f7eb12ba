import time
from dataclasses import replace

import pytest

import rltui
from rltui.analysis.peers import assess_all
from rltui.cli.demo import stage
from rltui.model import End, Membership, Trial
from rltui.present.describe import as_json
from rltui.present.listing import detail_tables
from rltui.ui.data.state import ViewState
from tests.ui.world import make_run, opened

GRID = Membership("key", "grid", "a launcher", total=4)


def three_runs():
    done = {"end": End("finished"), "silent": 1004, "sweep": GRID, "total": None}
    return [make_run("a", seed=3, points=50, sweep=GRID, total=None), make_run("b", **done), make_run("c", **done)]


@pytest.mark.parametrize("size", [(80, 24), (160, 45)])
async def test_the_tab_has_the_standing_and_names_who_lent_the_budget(size):
    async with opened(three_runs(), size) as user:
        await user.press("enter")
        await user.waits(2)
        assert " of 3 at " in user.line("sweep 3 of 4")
        assert "total from the end of 2 finished s" in user.screen


async def test_the_standing_is_a_column_once_it_is_asked_for():
    async with opened(three_runs(), (160, 45)) as user:
        assert "standing" not in user.screen
        await user.press("|", *"standing", "enter", "escape")
        assert "standing" in user.screen
        assert "1st of 3 at 100k" in user.line("● running")
        assert user.screen.count("1st of 2 at 200k") == 2  # equal scores share a place


def test_show_has_the_standing_and_the_source_of_the_estimate(tmp_path):
    now = time.time()
    stage(tmp_path, now)
    *_, live = assess_all(rltui.load(tmp_path / "hydra"), now)
    facts = dict(next(detail_tables(live, now, ascii=True))[1])
    assert facts["standing"].endswith(" of 4 at 8000 steps")
    assert facts["time left"].endswith("; shaped by 3 finished siblings")
    assert as_json(live, whole=False)["progress"]["remaining_source"] == "3 finished siblings"


async def test_the_page_on_how_a_run_was_read_names_its_lent_budget_and_its_trial():
    first, *others = three_runs()
    tied = replace(first, trial=Trial("ppo", 2, None, None, tie="its number in the name"))
    async with opened([tied, *others], (160, 45)) as user:
        await user.press("enter")
        user.session.act("reading")
        await user.waits(2)
        assert "200k steps" in user.line("the end of 2 finished s")
        assert "its number in the name" in user.line("trial 2 of ppo")


async def test_the_standing_of_a_finished_run_follows_its_rivals():
    growing, *done = three_runs()
    state = ViewState(columns=["standing"], own_scales=True)  # a shared scale would redraw the rows anyway
    async with opened([growing, *done], (160, 45), state=state) as user:
        assert user.screen.count(" of 2 at 200k") == 2
        await user.sees([make_run("a", seed=3, sweep=GRID, total=None), *done])
        assert user.screen.count(" of 3 at 200k") == 3
