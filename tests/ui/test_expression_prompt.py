"""The prompt for a metric or an expression, and what its answers become."""

# tests the actions: expression x_axis

import pytest

from rltui.analysis.wording import number
from rltui.userdata import corrections
from tests.ui.world import REWARD, make_run, opened

WIDE = (160, 45)
DOUBLE = f"2*{{{REWARD}}}"


@pytest.fixture
async def user():
    async with opened([make_run("one", points=50)], WIDE) as user:
        user.session.picture_state.patience = None
        yield user


async def test_names_and_functions_are_completed(user):
    await user.type("ecumma")
    await user.press("tab")
    await user.type("{rew")
    await user.press("tab")
    assert user.session.dialog.text == f"cummax({{{REWARD}}}"
    assert "a ( is not closed" in user.screen
    await user.type(")")
    assert f"last {number(user.session.page.run.metrics[REWARD].value.max())} at 100k steps" in user.screen


async def test_a_mistake_keeps_the_prompt_open(user):
    await user.type("e{train/aprox_kl}*2")
    await user.press("enter")
    assert user.session.dialog and "did you mean train/approx_kl" in user.screen
    assert not user.session.state.pins


async def test_a_panel_follows_the_run_and_is_edited_and_removed(user):
    await user.type(f"e{DOUBLE}")
    await user.press("enter")
    grown = make_run("one", points=60)
    await user.sees([grown])
    last = grown.metrics[REWARD].value[-1]
    assert number(2 * last) in user.line("┏")
    await user.press("e", "up")
    await user.type("*5")
    await user.press("enter")
    assert user.session.state.pins == [f"{DOUBLE}*5"]
    assert number(10 * last) in user.line("┏")
    await user.press("p")
    assert number(10 * last) not in user.screen


async def test_an_expression_is_no_member_of_a_family(user):
    await user.type("emin({train/q_mean})")
    await user.press("enter")
    assert user.session.page.subject.chosen()[0].members == ("min({train/q_mean})",)


async def test_the_x_axis_may_be_an_expression(user):
    await user.press("enter")
    await user.type("xstep/1000+0*{time/fps}")
    await user.press("enter", "end")
    assert user.session.page.subject.view.cursor == 100


async def test_a_logged_name_is_not_given_away(user):
    await user.type(f"etime/fps={DOUBLE}")
    await user.press("enter")
    assert "time/fps is a logged metric" in user.screen
    assert not corrections.listed(corrections.under(["runs"]))
