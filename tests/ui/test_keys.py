"""A key means one thing, users' own keys outlive the merging of actions, and help and saving are short to learn."""

import json
import re
from collections import Counter
from itertools import combinations
from pathlib import Path

import pytest

from rltui.settings import load_settings
from rltui.ui.actions import ACTIONS, COMMANDS, FORMER, LISTS, Keymap
from rltui.ui.pages.help import MAIN_KEYS
from rltui.ui.parts.dialogs import Choice
from rltui.ui.terminal.typing import matching
from tests.ui.world import opened

# Every name that settings of version 1 could bind: its default keys, and the pages on which it held.
VERSION_1 = {
    name: (keys, set(group["pages"].split()))
    for group in json.loads(Path(__file__).with_name("keys_of_version_1.json").read_text(encoding="utf-8"))
    for name, keys in group["keys"].items()
}


def today(name):
    return FORMER[name][0] if name in FORMER else name


def leads(keymap, key, name):
    return {keymap.action(page, key) for page in VERSION_1[name][1]} == {today(name)}


def test_a_key_means_one_thing():
    keys = Counter(key for action in COMMANDS.values() for key in action.keys.split(",") if key)
    assert [key for key, count in keys.items() if count > 1] == []
    assert len(ACTIONS) <= 65


def test_the_keys_that_everyone_knows_stay():
    known = "all_runs filter groups diff config log media total export screenshot"
    assert "".join(Keymap({}).action("table", key) + " " for key in "0/gdcLMTEP").strip() == known


def test_settings_that_spell_out_every_key_of_version_1_still_hold(tmp_path):
    lines = [f"{name} = {json.dumps(keys)}" for name, (keys, _) in VERSION_1.items()]
    (tmp_path / "settings.toml").write_text("\n".join(["version = 1", "[keys]", *lines]))
    keymap = Keymap(load_settings(tmp_path / "settings.toml").keys)
    for name, (keys, pages) in VERSION_1.items():
        assert pages <= COMMANDS[today(name)].pages, name
        assert all(leads(keymap, key, name) for key in keys.split(",")), name


def test_any_two_names_that_could_share_a_key_still_can():
    for one, other in combinations(VERSION_1, 2):
        if not VERSION_1[one][1] & VERSION_1[other][1]:
            keymap = Keymap({one: "f5", other: "f5"})
            assert leads(keymap, "f5", one), (one, other)
            assert leads(keymap, "f5", other), (one, other)


def test_two_names_that_became_one_action_keep_both_keys():
    keymap = Keymap({"export": "f2", "figure": "f3"})
    assert [keymap.action("chart", key) for key in ("f2", "f3", "E")] == ["export", "export", None]


def test_a_key_follows_its_action_to_new_pages_where_it_takes_nothing_away():
    assert Keymap({"overlay": "f2"}).action("media", "f2") == "overlay"
    keymap = Keymap({"overlay": "n"})
    assert [keymap.action("media", key) for key in "no"] == ["search_on", "overlay"]


async def test_an_entry_of_a_list_can_have_a_key_and_a_former_name_works():
    async with opened(keys={"tag": "#", "colour_by": "f2"}) as user:
        await user.press("#")
        assert "commas between them" in user.screen
        await user.press("escape", "o", "f2")
        assert "Colour the lines by" in user.screen


async def test_a_hint_names_the_way_to_what_has_no_key():
    async with opened(keys={"diff": ""}) as user:
        assert "ctrl+p commands" in user.lines[-1]
        assert user.session.key("diff") == "ctrl+p › diff"
        await user.press("hide")
        assert "S › show_hidden" in user.screen


def test_the_word_in_a_hint_finds_its_entry_first():
    for entries in LISTS.values():
        choices = [Choice(entry.help, entry.id, print) for entry in entries]
        assert [matching(choices, entry.id)[0].note for entry in entries] == [entry.id for entry in entries]


async def test_the_main_keys_fit_one_screen_and_all_are_a_step_further():
    async with opened(size=(80, 24)) as user:
        await user.press("?")
        for entry in (entry for entries in MAIN_KEYS.values() for entry in entries):
            assert entry.partition(" ")[2] in user.screen
        assert "┃" not in user.screen
        await user.press("?")
        assert "All keys" in user.lines[1]
        await user.press("?")
        assert "6 runs" in user.screen
        await user.press("?", "/", *"outliers")
        assert re.search("S › outliers +Ignore outliers", user.screen)


@pytest.mark.parametrize(
    ("keys", "endings"),
    [
        ("", ".csv, .jsonl, .parquet, .html, .svg"),
        ("enter", ".csv, .jsonl, .parquet, .png, .pdf, .svg, .html"),
        ("?", ".svg"),
    ],
)
async def test_the_dialog_takes_the_endings_that_the_page_can_save(keys, endings):
    async with opened() as user:
        await user.press(*keys.split(), "E", "ctrl+u", *"a.tex", "enter")
        assert re.search(f"must end in {endings}$", user.screen, re.MULTILINE)


async def test_tab_changes_the_ending_and_so_what_is_saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with opened() as user:
        await user.press("E", "tab", "enter", "P", "tab", "enter", "enter", "P", "enter")
        user.session.saver.finish()
    written = {path.suffix: path.read_text(encoding="utf-8") for path in tmp_path.iterdir()}
    assert json.loads(written[".jsonl"].splitlines()[0])["run"] == "fast/seed1"
    assert written[".csv"].startswith("run,")
    assert ">4242</text>" in written[".svg"]  # the screen, though the page has charts
