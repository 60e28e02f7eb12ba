"""The breakdown of a reward, and the baseline run on charts."""

import math

import numpy as np
import pytest

from rltui.model import Series
from rltui.ui.data.state import StateFile, ViewState
from tests.analysis.test_reward_terms import STEP, robot
from tests.making import changed
from tests.ui.world import NOW, REWARD, make_run, opened, sweep

# tests the actions: terms, baseline


def walker(name="walker", **more):
    columns = robot() | more
    metrics = {key: Series(STEP * 1.0, NOW - 400.0 + STEP, values * 1.0) for key, values in columns.items()}
    return changed(make_run(name), metrics=metrics, primary="Train/mean_reward", track=None, total=None)


def order(user):
    return [line[1:].split()[0] for line in user.lines[2:] if "│" in line]


async def test_the_terms_are_one_tile_that_opens_their_ranking():
    async with opened([walker()]) as user:
        assert "reward terms" in user.screen
        assert "Episode_Reward" not in user.screen
        await user.press("right", "right", "enter")
        assert order(user)[:3] == ["tracking", "alive", "torques"]
        bar, _ = user.line("torques").split("│", 1)
        assert "-0.14" in bar
        assert bar.endswith("█")
        assert "without signs" in user.screen
        await user.press("enter")
        assert "Episode_Reward/tracking" in user.lines[1]
        await user.press("escape")
        assert "Reward terms of walker" in user.screen


async def test_a_finding_opens_at_its_two_steps_which_can_be_moved():
    async with opened([walker()]) as user:
        await user.press("f", "R")
        assert "change from step 299 to 399" in user.screen
        assert order(user)[:2] == ["tracking", "torques"]
        assert "94%" in user.line("tracking")
        await user.press(*["right"] * 5)
        assert "change from step 324 to 399" in user.screen
        assert "94%" not in user.line("tracking")
        await user.press("space", "left")
        assert "change from step 324 to 396" in user.screen
        await user.press("s")
        assert order(user)[1] == "alive"


@pytest.mark.parametrize("size", [(20, 6), (80, 24), (160, 45)])
async def test_odd_terms_and_a_run_with_none(size):
    odd = {"Episode_Reward/broken": np.full(len(STEP), math.nan), "Episode_Reward/huge": np.full(len(STEP), -1e308)}
    async with opened([walker("a", **odd), make_run("b")], size=size) as user:
        await user.press("enter", "R", "left", "right")
        assert size[0] < 80 or "?" in user.line("broken")
        await user.press("tab", "left", "enter")
        assert "logs no" in user.screen


async def test_the_baseline_stands_on_charts_through_a_filter_and_a_restart():
    file = StateFile(["runs"])
    async with opened(state_file=file) as user:
        await user.press("end", "_")
        file.save(user.session.state)
    state = file.load()
    state.filter = "fast"
    async with opened(state=state) as user:
        await user.press("home", "enter")
        assert "baseline slow/seed3" in user.screen
        await user.press("enter")
        assert "┄ baseline slow/seed3" in user.screen
        for keys in (["0", "o"], ["0", "g"]):
            await user.press(*keys)
            assert "┄ baseline slow/seed3" in user.screen
        await user.sees(sweep()[:-1])
        await user.press("0", "o")
        assert "The baseline slow/seed3 is gone" in user.screen


async def test_small_panels_follow_the_baseline():
    async with opened([make_run("a", top=100), make_run("b", top=5000)], size=(160, 45)) as user:
        await user.press("end", "_", "home", "enter")
        assert "4k" in user.screen or "4000" in user.screen
        await user.press("tab", "_", "shift+tab")
        assert "baseline" not in user.screen
        assert "4000" not in user.screen


async def test_a_baseline_that_counts_something_else_is_not_drawn():
    other = make_run("b")
    series = other.metrics[REWARD]
    other = changed(other, metrics={REWARD: Series(series.step, series.time, series.value, "episodes")})
    async with opened([make_run("a"), other], state=ViewState(baseline=other.key)) as user:
        await user.press("home", "enter", "enter")
        assert REWARD in user.lines[1]
        assert "┄" not in user.screen


async def test_a_saved_figure_names_the_baseline(tmp_path):
    pytest.importorskip("matplotlib")
    from rltui.figures import save_figure

    async with opened(state=ViewState(baseline="/runs/slow/seed3")) as user:
        await user.press("home", "enter", "enter")
        save_figure(tmp_path / "chart.svg", *user.session.page.figure())
    assert "baseline slow/seed3" in (tmp_path / "chart.svg").read_text()


async def test_the_baseline_follows_an_expression_but_is_not_drawn_behind_itself():
    async with opened([make_run("a"), make_run("b", top=100)], state=ViewState(baseline="/runs/b")) as user:
        await user.press("home", "enter", "enter", "e")
        await user.press("ctrl+u")
        await user.type("cummax({rollout/ep_rew_mean})")
        await user.press("enter")
        assert "cummax" in user.lines[1]
        assert "┄ baseline b" in user.screen
        await user.press("tab")
        assert "cummax" in user.lines[1]
        assert "┄" not in user.screen
