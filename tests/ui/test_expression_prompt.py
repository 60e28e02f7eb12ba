"""The prompt for a metric or an expression, and what its answers become."""

# tests the actions: expression x_axis

import pytest

import rltui
from rltui.analysis.wording import number
from rltui.userdata import corrections
from tests.ui.test_reading import browsing, table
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


async def test_a_named_one_is_kept_listed_edited_and_removed(tmp_path):
    table(tmp_path / "runs/a/progress.csv")
    async with browsing() as user:
        await user.does("e", *"twice=2*{reward}", "enter")
        await user.does("e", *"half={reward}/2", "enter")
        assert "half = {reward}/2" in user.screen
        await user.does("e", "up", *"+1", "enter")
        assert rltui.load("runs")[0].metrics["half"].value[-1] == 6
        await user.does("W")
        assert "half = {reward}/2+1" in user.screen
        assert user.screen.count("[metrics]") == 1 and '"twice" = "2*{reward}"' in user.screen
        await user.does("escape", "e", *"twice={twice}+1", "enter")
        assert user.session.dialog and "itself" in user.screen
        await user.does("escape", "e", *"half=", "enter")
    assert {"half", "twice"} & set(rltui.load("runs")[0].metrics) == {"twice"}


async def test_the_headline_may_be_an_expression(tmp_path):
    table(tmp_path / "runs/a/progress.csv")
    async with browsing() as user:
        await user.does("e", *"cummax({catch})", "enter", "*", "enter")
        assert rltui.load("runs")[0].primary == "cummax({catch})"
        assert [one.metric for one in user.session.page.subject.panels()].count("cummax({catch})") == 1
        await user.does("W", "*", *"expression", "enter", *"2*{reward}", "enter", "enter")
    assert rltui.load("runs")[0].primary == "2*{reward}"


@pytest.mark.parametrize("view", "og")
async def test_runs_are_compared_by_an_expression(view):
    runs = [make_run(f"lr{lr}/seed{seed}", lr=lr, seed=seed, silent=900) for lr in (1, 2) for seed in (1, 2)]
    async with opened(runs, WIDE) as user:
        await user.type(f"{view}e{DOUBLE}")
        await user.press("enter")
        [[chart]], _ = user.session.page.figure()
        assert chart.title == DOUBLE
        assert chart.lines and all(line.series.value[-1] > 700 for line in chart.lines)
