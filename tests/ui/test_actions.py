"""Every action in the table, by its key, through the real app."""

import json
import re
from pathlib import Path

import pytest

from rltui.settings import SettingsError
from rltui.ui.actions import ACTIONS, COMMANDS, LISTED_IN, LISTS, SECTIONS, Keymap
from tests.ui.world import opened

RUN, CHART = "enter", "enter enter"
# The keys before it, and a pattern that is on screen after the action's own key, but not before.
SHOWN = {
    "next_run": ("", "wrote 4s ago.*pid 4242"),
    "previous_run": ("", "╭ ✗ crashed · CUDA out of memory"),
    "all_runs": (CHART, "6 runs"),
    "open": ("down", "╭ ✓ finished"),
    "back": (CHART, "pid 4242"),
    "filter": ("", "words, globs"),
    "palette": ("", "Commands, metrics and runs"),
    "help": ("", "The main keys"),
    "switches": ("", "Reverse the order"),
    "manage": ("", "Write a note"),
    "theme": ("", "colourblind"),
    "up": ("down down", "› +fast/seed2"),
    "down": ("", "› +fast/seed2"),
    "left": (f"{RUN} right", "┏ ep_rew_mean"),
    "right": (RUN, "┏ ep_len_mean"),
    "page_up": ("end", "› +fast/seed1"),
    "page_down": ("", "› +slow/seed3"),
    "first": ("end", "› +fast/seed1"),
    "last": (RUN, "┏ train/q_mean"),
    "select": ("", "◆ fast/seed1(.|\n)*1 selected"),
    "select_all": ("/ s l o w enter", "3 selected"),
    "best": ("", r"final▼ +lr .*\n› +1 fast/seed3.* 0\.001"),
    "sort": ("", "Sort by"),
    "reverse": ("", "run▼.*\n› +slow/seed3"),
    "config": ("", r"gamma +float +0\.99"),
    "log": (RUN, "iteration 60"),
    "traceback": ("end", 'File "train.py", line 12'),
    "findings": (RUN, "Findings of fast/seed1"),
    "total": (RUN, "total steps"),
    "pin": (f"{RUN} right", "^┏ ◆ ep_len_mean"),
    "metric": (f"{RUN} / q _ enter", "┏ train/q_(max|std)(.|\n)*2 of 3"),
    "style": (RUN, "┃.* ▁█+ ┃"),
    "zoom_in": (CHART, "zoomed"),
    "zoom_out": (RUN, "╭ train/q_mean"),
    "pan_left": (f"{CHART} + +", " 35k "),
    "pan_right": (f"{CHART} + +", " 70k"),
    "zoom_reset": (f"{CHART} +", " 100k"),
    "smooth_more": (CHART, r"smoothing 0\.3"),
    "smooth_less": (f"{CHART} ] ] ]", r"smoothing 0\.6"),
    "log_scale": (CHART, "log y ·"),
    "outliers": (CHART, "outliers ignored"),
    "next_part": ("o .", "B in front"),
    "x_axis": (CHART, "tab step  elapsed"),
    "overlay": ("space space", r"2 runs(.|\n)*B seed=2.*\n.*A seed=1"),
    "overlay_all": ("", "9 metrics of 6 runs"),
    "diff": ("", r"#1 best +fast/seed3 +✓ 419 +0\.001 (.|\n)*slow/seed2 .*0\.0001 \*"),
    "groups": ("", r"1 +A +fast +3 .*lr=0\.001"),
    "group_by": ("g", r"\[ \] Algo/lr"),
    "centre": ("g", "final IQM"),
    "copy": (RUN, r"clipboard: 37\d\.\d+"),
    "copy_config": ("", r"clipboard: \d+ lines"),
    "export": ("", r"save to rltui-20250615-150640\.csv"),
    "screenshot": ("", r"save to rltui-20250615-150640\.svg"),
}


def test_every_action_has_a_test():
    """Here, or in another file that presses its key and names it in a line `# tests the actions: a, b`."""
    sources = "".join(path.read_text(encoding="utf-8") for path in Path(__file__).parent.glob("test_*.py"))
    named = re.findall(r"\w+", " ".join(re.findall(r"^# tests the actions: (.*)", sources, re.MULTILINE)))
    assert set(COMMANDS) == {*SHOWN, *named, "quit", "suspend"}


@pytest.mark.parametrize("action", SHOWN)
async def test_action(action):
    before, pattern = SHOWN[action]
    async with opened() as user:
        await user.press(*before.split())
        assert not re.search(pattern, user.screen, re.MULTILINE)
        await user.press(action if action in LISTED_IN else ACTIONS[action].keys.split(",")[0])
        assert re.search(pattern, user.screen, re.MULTILINE), user.screen


@pytest.mark.parametrize("keys", [["q"], ["ctrl+c"], ["/", "q", "ctrl+c"]])
async def test_quit(keys):
    async with opened() as user:
        await user.pilot.press(*keys)
        assert user.window.return_code == 0


async def test_suspend_also_while_typing(monkeypatch):
    calls = []
    async with opened() as user:
        monkeypatch.setattr(user.window, "action_suspend_process", lambda: calls.append(1))
        await user.press("ctrl+z", "/", "ctrl+z")
    assert len(calls) == 2


async def test_help_lists_every_action():
    async with opened(size=(140, 200)) as user:
        await user.press("?", "?")
        assert all(action.help in user.screen for action in COMMANDS.values())


async def test_palette_finds_commands_metrics_and_runs():
    async with opened() as user:
        for typed, expected in [
            ("slow/seed3", "╭ ✗ crashed"),
            ("q_std", "─ train/q_std"),
            ("config", "Config of slow"),
        ]:
            await user.press("ctrl+p")
            await user.type(typed)
            await user.press("enter")
            assert expected in user.screen


async def test_remapped_key_works_and_is_the_one_shown():
    async with opened(keys={"groups": "f2", "diff": "g, D"}) as user:
        assert "f2 groups" in user.lines[-1]
        await user.press("d")
        assert "#1 best" not in user.screen
        await user.press("g")
        assert "#1 best" in user.screen


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"grups": "x"}, "unknown key 'keys.grups'; the actions are next_run"),
        ({"groups": "control-g"}, "keys.groups: 'control-g' is no key"),
        ({"quit": "x", "groups": "x"}, "keys.groups: 'x' is also given to keys.quit"),
        ({"groups": "ctrl+c"}, "keys.groups: ctrl+c always quits"),
    ],
)
def test_bad_keys_are_named(keys, message):
    with pytest.raises(SettingsError, match=re.escape(message)):
        Keymap(keys)


async def test_a_key_that_the_user_has_bound_wins_over_a_default():
    async with opened(keys={"groups": "d", "best": "/"}) as user:
        assert ("d groups" in user.lines[-1], "diff" in user.lines[-1], "filter" in user.lines[-1]) == (1, 0, 0)
        await user.press("enter")
        assert "/ filter" in user.lines[-1]  # `best` has taken it on the table alone
        await user.press("d")
        assert "groups over seeds" in user.screen


async def test_copied_config_is_json():
    async with opened() as user:
        await user.press("copy_config")
        assert json.loads(user.window.clipboard)["Algo/lr"] == 0.001


def test_the_manual_has_the_table_of_actions():
    manual = (Path(__file__).parents[2] / "docs/reference/interface.md").read_text(encoding="utf-8")
    manual = manual.replace(r"\|", "|")  # as a Markdown table must write that key
    documented = re.findall(r"^\| ((?:`[^`]+` )*)\| (.+) \| `(\w+)` \|$", manual, re.MULTILINE)
    assert documented == [
        ("".join(f"`{key}` " for key in action.keys.split(",") if key), action.help, action.id)
        for actions in [*SECTIONS.values(), *LISTS.values()]
        for action in actions
    ]
