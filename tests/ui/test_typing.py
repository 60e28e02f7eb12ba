"""Typing: the editing keys, completion, history, fuzzy lists, and keys that arrive faster than the screen."""

import math

import pytest
from textual import events

from rltui.analysis.query import Completer
from rltui.ui.parts.dialogs import Choice
from rltui.ui.terminal.typing import matching
from tests.ui.world import make_run, opened, sweep


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("ctrl+a x", "xone two"),
        ("ctrl+a ctrl+e x", "one twox"),
        ("ctrl+left ctrl+k", "one "),
        ("alt+b alt+b alt+f x", "one xtwo"),
        ("ctrl+w", "one "),
        ("alt+backspace", "one "),
        ("shift+left shift+left x", "one tx"),
        ("left ctrl+u", "o"),
    ],
)
async def test_the_keys_of_a_shell_edit_the_line(keys, expected):
    async with opened() as user:
        await user.type("/one two")
        await user.press(*keys.split())
        assert user.session.state.filter == expected


async def test_a_click_places_the_cursor_and_the_terminals_cursor_follows():
    async with opened() as user:
        await user.type("/fast")
        await user.pilot.click(offset=(user.lines[-1].index("ast"), 23))
        await user.type("x")
        assert user.session.state.filter == "fxast"
        assert user.window.cursor_position == (user.lines[-1].index("ast"), 23)
        await user.click("headline")
        await user.pilot.pause()
        assert user.window.focused is not None


async def test_what_is_pasted_becomes_one_harmless_line():
    async with opened() as user:
        await user.press("/")
        user.window.post_message(events.Paste("fast\nseed1\x1b"))
        await user.pilot.pause()
        assert user.session.state.filter == r"fast seed1\x1b"


async def test_tab_completes_a_key_and_then_goes_through_its_values():
    async with opened() as user:
        await user.type("/gam")
        await user.pilot.pause()
        assert "filter gamma=" in user.lines[-1]
        await user.press("ctrl+u", "l", "r", "tab")
        assert user.line(" tab ").split() == ["tab", "0.0001", "0.001"]
        await user.press("tab", "tab", "enter")
        assert "/lr=0.001 · 3 of 6 match" in user.screen


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("ppo -cra", ["ppo -crashed"]),
        ("status=st", ["status=stalled", "status=stopped"]),
        ("SEED=1,", ["SEED=1,1", "SEED=1,2"]),
        ("note!=tw", ['note!="two words"']),
        ("train/app", ["train/approx_kl>"]),
        ("nothing=", []),
        ("lr ", []),
    ],
)
def test_completions(typed, expected):
    runs = [make_run("a", config={"seed": 1, "x/note": "two words", "lr": 1}), make_run("b", config={"seed": 2})]
    assert Completer(runs, ())(typed) == expected


async def test_earlier_filters_come_back_with_the_up_key():
    async with opened() as user:
        for text in ("fast", "slow"):
            await user.type(f"/{text}")
            await user.press("enter", "escape")
        await user.type("/se")
        seen = []
        for key in ("up", "up", "up", "down", "down"):
            await user.press(key)
            seen.append(user.session.state.filter)
        assert seen == ["slow", "fast", "fast", "slow", "se"]


def test_whole_words_come_before_loose_letters_and_repeats_cannot_hang_the_search():
    choices = [Choice(text, "", print) for text in ("a_rough_wide", "ep_rew_mean", "rw", "loss", "ab" * 60)]
    assert matching(choices, "rw")[0].text == "rw"
    assert [one.text for one in matching(choices, "rewmean")] == ["ep_rew_mean"]
    sentence, name = Choice("Export the points in view as CSV or JSON", "", print), Choice("sb3/reward_jump", "", print)
    assert matching([sentence, name], "rwj") == [name, sentence]
    assert matching(choices, "a" * 20) == choices[-1:]


@pytest.mark.parametrize("theme", ["dark", "light", "terminal"])
async def test_a_click_takes_a_choice_and_one_outside_closes_the_list(theme):
    async with opened(theme=theme) as user:
        await user.press("s")
        await user.click("q quit")
        assert "Sort by" not in user.screen
        await user.type("sfnl")
        await user.click("final   ")
        await user.pilot.pause()
        assert "final▼" in user.lines[1]


async def test_a_choice_far_down_a_long_list_is_found_by_typing():
    async with opened([make_run("a", config={f"key{n}": n for n in range(900)}), make_run("b")]) as user:
        await user.types_ahead(*"skey899", "enter")
        assert "key899▲" in user.lines[1]


async def test_keys_typed_ahead_act_on_what_the_filter_has_left():
    async with opened([make_run(name, total=None) for name in ("drop", "keep")]) as user:
        await user.types_ahead(*"/keep", "enter", *"T10000", "enter")
        await user.press()
        assert [run.total for run in user.session.run_list.runs] == [None, 10000]


async def test_a_screenshot_waits_for_the_panels_that_a_frame_would_put_off(tmp_path):
    pictures = []
    for name, seconds in (("a", math.inf), ("b", 0)):  # with none, every frame runs out of time
        async with opened(sweep()[:2], frame_seconds=seconds) as user:
            await user.types_ahead(*"O/train", "enter", "P", "ctrl+u", *f"{name}.svg", "enter")
            user.session.saver.finish()
        pictures.append((tmp_path / f"{name}.svg").read_text(encoding="utf-8"))
    assert pictures[0] == pictures[1]
