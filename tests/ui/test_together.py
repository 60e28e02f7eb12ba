"""Several metrics on one chart, and the one cursor and zoom of a run's panels."""

# tests the actions: together select previous_part next_part zoom_reset

from dataclasses import replace

from rltui.analysis.wording import number
from tests.ui.world import REWARD, make_run, opened

WIDE = (160, 45)
LOSS = "train/value_loss"


def with_episodes():
    """A run with one metric whose steps count episodes."""
    run = make_run("one")
    by_episode = replace(run.metrics[LOSS].copy(), unit="episodes")
    return replace(run, metrics={**run.metrics, "train/episode_loss": by_episode})


def titled(user, name):
    """The top edge of a panel, from its name on."""
    line = next(line for line in user.lines if f"{name} ─" in line or f"{name} ━" in line)
    return line[line.index(name) :].replace("┓", "╮").partition("╮")[0]


async def test_a_search_is_drawn_together_with_a_readout_and_saved(tmp_path):
    run = make_run("one")
    async with opened([run], WIDE) as user:
        await user.type("/loss")
        await user.press("enter", "&", "left")
        assert "2 metrics in train" in user.lines[1]
        for name in ("value_loss", "entropy_loss"):
            row = next(line for line in user.lines if name in line and "at 200,000" in line)
            assert number(run.metrics[f"train/{name}"].value[-1]) in row
        [[chart]], _ = user.session.page.figure()
        assert {line.label for line in chart.lines} == {"value_loss", "entropy_loss"}


async def test_selected_panels_are_drawn_together():
    async with opened([make_run("one")], WIDE) as user:
        await user.press("&")
        assert "First select panels" in user.screen
        await user.press("space", "right", "space")
        assert "& draws 2 together" in user.screen
        await user.press("&")
        assert "A ep_rew_mean" in user.screen and "B ep_len_mean" in user.screen
        await user.press("escape", "escape")
        assert "together" not in user.screen


async def test_steps_and_episodes_share_no_axis_but_time():
    async with opened([with_episodes()], WIDE) as user:
        await user.type("/loss")
        await user.press("enter", "&")
        assert "On another chart" in user.screen
        titles = [panel.title for panel in user.session.page.subject.panels()]
        assert sorted(titles) == ["2 metrics in train, by steps", "train/episode_loss, by episodes"]
        await user.type("xelapsed")
        await user.press("enter")
        assert "3 metrics in train" in user.lines[1] and "On another chart" not in user.screen


async def test_the_cursor_and_zoom_hold_for_every_panel_that_counts_alike():
    run = with_episodes()
    async with opened([run], WIDE) as user:
        await user.press("enter", "home", "right", "right", "+", "down")
        assert "zoomed" in user.lines[1] and "at 6,000" in user.screen
        await user.press("escape")
        assert "zoomed · cursor · esc resets" in user.screen
        for metric in (REWARD, LOSS):
            assert number(run.metrics[metric].value[2]) in titled(user, metric)
        assert number(run.metrics[LOSS].value[-1]) in titled(user, "train/episode_loss")
        await user.press(".", ".", ",")
        step = user.session.page.subject.view.cursor
        assert step > 6000
        assert number(run.metrics[LOSS].value[int(step / 2000) - 1]) in titled(user, LOSS)
        await user.press("escape")
        assert "zoomed" not in user.screen
        assert number(run.metrics[LOSS].value[-1]) in titled(user, LOSS)
