"""Where the parts meet: titles, verdicts and hints read the same on every page."""

import re
from dataclasses import replace

import numpy as np
import pytest

import rltui
from rltui.model import Series, Track
from rltui.resources import shipped
from tests.ui.test_news import collapsed
from tests.ui.test_study import TOPS, benchmark
from tests.ui.world import REWARD, make_run, opened


def tracked():
    """Folders that are ids, as a tracker makes them."""
    runs = make_run("0a1b", title="zesty-otter", top=100), make_run("9f8e", title="brave-heron")
    return [replace(run, config={}) for run in runs]


@pytest.mark.parametrize("key", ["", "d", "g", "o", "O"])
async def test_a_run_goes_by_its_title_on_every_page(key):
    async with opened(tracked()) as user:
        await user.press(*key)
        below_the_tabs = "\n".join(user.lines[1 : None if key else 4])
        assert "brave-heron" in below_the_tabs
        assert not re.search("0a1b|9f8e", below_the_tabs)


async def test_the_table_sorts_by_what_it_shows_and_a_bare_number_is_no_title():
    async with opened([*tracked(), make_run("5c5c", title="1")]) as user:
        assert re.search(r"1 5c5c .*\n.*brave-heron .*\n.*zesty-otter ", "\n".join(user.lines[2:]))


async def test_the_verdict_of_a_gamed_reward_says_so():
    run = make_run("gamed")
    train, share = run.metrics[REWARD], np.linspace(0, 1, 100)
    curves = {REWARD: 400 * share, "eval/mean_reward": 300 - 500 * abs(share - 0.5)}
    metrics = {name: Series(train.step, train.time, values) for name, values in curves.items()}
    async with opened([replace(run, metrics=metrics)]) as user:
        assert "↗ improving, but its held-out score fell" in user.screen


async def test_the_verdict_keeps_its_word_where_giving_it_up_gains_nothing():
    runs = [make_run(f"a_long_name_of_a_run_{n}", points=50) for n in (1, 2)]
    runs = [replace(run, config={"a_long_config_key": f"a_long_config_value_{run.name[-1]}"}) for run in runs]
    async with opened([*runs, make_run("warned", warnings=("row skipped",))], (79, 24)) as user:
        assert "↗ improving" in user.lines[2]


@pytest.mark.parametrize(("keys", "section"), [("", "The table of runs"), ("d", "Comparing"), ("enter", "Panels")])
async def test_the_help_begins_with_the_page_it_was_asked_from_and_explains_the_verdicts(keys, section):
    async with opened() as user:
        await user.press(*keys.split(), "?", "?")
        assert section in user.lines[2]
        await user.press("end")
        assert "↘ collapsed" in user.screen


async def test_throughput_is_in_the_unit_of_the_pace():
    run = make_run("slow")
    logged = run.metrics[REWARD]
    track = Track(logged.step / 2000, logged.time, "steps", 100.0)
    async with opened([replace(run, track=track)], (160, 45)) as user:
        assert "3 steps/min" in user.screen
        assert re.search(r"throughput .*3 /min", user.screen)


@pytest.mark.parametrize("tasks", [["Ant-v4"], ["Ant-v4", "Hopper-v4"]])
async def test_a_narrow_ranking_still_marks_each_setting_with_a_warning(tasks):
    def run_of(task, number):
        run = collapsed(f"a_long_name_{number}/{task}")
        reward = run.metrics[REWARD]
        metrics = {REWARD: Series(reward.step, reward.time, reward.value + number)}
        return replace(run, metrics=metrics, config={"algo": f"a_long_name_{number}", "env_id": task})

    async with opened([run_of(task, number) for task in tasks for number in range(4)], (64, 24)) as user:
        await user.press("g")
        assert re.findall(r"^ +(\d)! ", user.screen, re.MULTILINE) == list("1234")
        assert tasks[1:] or "#1, #2, #3, #4: warning: collapse." in user.screen


async def test_a_steady_throughput_looks_steady():
    run = make_run("steady")
    logged = run.metrics[REWARD]
    track = Track(logged.step, logged.time + np.sin(np.arange(100) / 5), "steps", 200_000.0)
    async with opened([replace(run, track=track)]) as user:
        assert re.search(r"throughput [▅▆]{16}", user.screen)


async def test_a_small_study_is_in_view_whole():
    async with opened(benchmark(), (132, 38)) as user:
        await user.press("g")
        assert all(f"╭ {task} " in user.screen for task in TOPS)


async def test_the_preview_says_that_there_is_media():
    [filmed] = rltui.load(shipped("sample_logs") / "sb3/filmed")
    async with opened([filmed, make_run("plain")]) as user:
        await user.press("home")
        assert "M shows" in user.screen
