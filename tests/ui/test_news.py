"""The verdict, the news and tidying up, through the real app."""
# tests the actions: news, tag, note, title, hide, show_hidden

import re
from dataclasses import replace

import numpy as np

from rltui.alerts.options import Alerts
from rltui.model import End, Series
from rltui.ui.data.state import StateFile
from tests.helpers import until
from tests.ui.world import REWARD, make_run, opened, sweep

WIDE = (160, 45)


async def keeps_watch(user):
    for _ in range(3):
        user.session.watch.step()
        user.feed.source.notice_records()
        await user.waits(1)
    await user.pilot.pause()


def collapsed(name):
    run = make_run(name, top=900, seed=4)
    reward = run.metrics[REWARD]
    fallen = Series(reward.step, reward.time, np.where(reward.step > 150_000, reward.value * 0.55, reward.value))
    return replace(run, metrics=run.metrics | {REWARD: fallen})


async def test_the_verdict_is_a_column_and_a_line_and_a_warned_run_is_not_called_best():
    async with opened([*sweep(), collapsed("wild/seed4")], WIDE) as user:
        assert "collapsed" in user.lines[8]
        await user.press("d")
        assert "#1!" in user.screen
        assert "#1 best" not in user.screen
        await user.press("escape", "end", "enter")
        assert re.search(rf"collapsed · {REWARD} fell from \d+ to \d+ at step 152k", user.screen)
        await user.press("f")
        assert "go back to a checkpoint" in user.screen


async def test_a_running_seed_shows_where_the_others_ended():
    async with opened(size=WIDE) as user:
        await user.press("enter")
        assert re.search(r"2 finished seeds ended at \d+ to \d+", user.screen)


async def test_what_happened_while_rltui_was_closed():
    state_file, evening = StateFile(["runs"]), sweep()
    async with opened(evening, WIDE, state_file=state_file) as user:
        await keeps_watch(user)
        assert "with news" not in user.screen
        await user.press("N")
        assert "No news" in user.screen
        state_file.save(user.session.state)
    morning = [make_run("fast/seed1", points=60, silent=2, end=End("crashed", "killed")), *evening[1:]]
    morning.append(make_run("new/seed1", top=800, silent=500))
    async with opened(morning, WIDE, state_file=state_file) as user:
        await keeps_watch(user)
        assert "•fast/seed1" in user.screen
        assert "2 with news" in user.screen
        await user.press("N")
        told = [re.search(r"(\S+) +[^ ] (crashed|finished|new \w+)", line).groups() for line in user.lines[3:7]]
        assert told == [
            ("fast/seed1", "crashed"),
            *(("new/seed1", what) for what in ("new best", "finished", "new run")),
        ]
        await user.press("enter")
        assert "crashed · killed" in user.screen
        await user.press("0")
        assert "•" not in user.screen


async def test_the_interface_sends_the_alerts_of_the_settings(tmp_path):
    told = tmp_path / "told"
    async with opened(alerts=Alerts(exec=(f'echo "$RLTUI_RUN $RLTUI_EVENT" >> {told}',))) as user:
        await keeps_watch(user)
        await user.sees([make_run("fast/seed1", points=52, end=End("crashed", "killed")), *sweep()[1:]])
        await keeps_watch(user)
        until(lambda: told.exists() and told.read_text())
        assert told.read_text() == "fast/seed1 crashed\n"


async def test_tags_on_a_selection_and_a_note_and_title_on_one_run():
    runs = sweep()
    async with opened([replace(runs[0], tags=("wandb",)), *runs[1:]], WIDE) as user:
        await user.press("space", "space", "tag")
        await user.type("keep, [b]")
        await user.press("enter", "escape")
        assert [run.tags for run in user.session.run_list.runs[:3]] == [("wandb", "keep", "[b]"), ("keep", "[b]"), ()]
        assert "keep [b]" in user.lines[3]
        await user.press(
            "home", "enter", "tag", "ctrl+u", "x", "enter", "note", *"why", "enter", "title", *"Best", "enter"
        )
        assert "#x · why · fast/seed1" in user.screen
        assert "Best" in user.lines[0]


async def test_grouping_by_tag():
    runs = sweep()
    async with opened([replace(runs[0], tags=("keep",)), *runs[1:]], WIDE) as user:
        await user.press("g", "B", *"tag", "enter", "escape")
        assert "tag=keep" in user.screen
        assert "no tag" in user.screen


async def test_hiding_and_bringing_back():
    async with opened(size=WIDE) as user:
        await user.press("down", "hide", "up", "down")
        assert "fast/seed2" not in user.screen
        assert "1 hidden" in user.screen
        assert len(user.session.run_list.compared()) == 5
        await user.press("show_hidden", "up", "hide", "show_hidden")
        assert "fast/seed2" in user.screen
        assert "1 hidden" not in user.screen


async def test_hiding_the_last_run_from_its_tab():
    async with opened(sweep()[:1]) as user:
        await user.press("hide", "down")
        assert "All runs are hidden" in user.screen
