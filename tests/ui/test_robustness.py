"""Any keys, any size and any text: the screen keeps its shape and obeys nothing from a log."""

import random
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from rich.cells import cell_len

from rltui.model import End, Run, Series, printable
from rltui.runs.snapshot import Snapshot
from rltui.ui.actions import ACTIONS, COMMANDS
from rltui.ui.parts.dialogs import Prompt
from rltui.ui.rows import plain, wrap
from tests.making import changed
from tests.ui.world import User, make_run, opened, sweep

NASTY = "[bold red]x[/] \x1b[2J\x07 漢字 \udcff"
KEYS = sorted({key for action in ACTIONS.values() for key in action.keys.split(",")} - {"E", "P", ""})
SIZES = [(80, 24), (160, 45), (40, 12), (20, 5), (3, 2), (61, 17)]


def odd_runs():
    base = make_run("x", points=4)
    step = np.arange(4.0)
    values = {NASTY: [1, np.nan, np.inf, 1e308], "nan": [np.nan] * 4, "huge": [-1e308, 1e308, 0, 5e-324]}
    metrics = {name: Series(step, step * np.nan, np.array(value), NASTY) for name, value in values.items()}
    nasty = changed(
        base,
        name=NASTY,
        metrics=metrics,
        primary=NASTY,
        config={f"{NASTY}/{NASTY}": NASTY, "Algo/lr": [NASTY], "": None},
        log=(NASTY, "y" * 500, ""),
        warnings=(NASTY,),
        end=End("crashed", NASTY, NASTY),
        track=replace(base.track, unit=NASTY),
    )
    return [nasty, Run("bare", "bare", "/bare"), make_run("one point/" + "long" * 30, points=1, total=None)]


def answer(dialog, chance):
    if chance.random() < 0.5:
        dialog.edit(dialog.text + chance.choice("aeslr =1-"))
    elif chance.random() < 0.5 or dialog.text.startswith("rltui-"):
        dialog.cancel()
    elif isinstance(dialog, Prompt):
        dialog.submit()
    elif dialog.choices:
        dialog.choose(chance.choice(dialog.choices))


@pytest.mark.parametrize("seed", range(6))
def test_random_use(seed):
    chance, every = random.Random(seed), [*sweep()[:3], *odd_runs()]
    user = User(ascii=seed % 2 == 1)
    session = user.session
    session.host = Mock()
    for turn in range(400):
        if turn % 40 == 0:
            session.size = chance.choice(SIZES)
            runs = tuple(run for run in every if chance.random() < 0.7 and turn != 200)
            user.feed.source.on_change(Snapshot(runs, problems=(NASTY,) * chance.randrange(2)))
            session.catch_up()
        elif turn % 9 == 0:
            session.click(chance.randrange(session.size[0]), chance.randrange(session.size[1]))
        elif session.dialog:
            answer(session.dialog, chance)
        else:
            session.press(chance.choice(KEYS))
        lines = [plain(row) for row in session.draw()]
        assert [cell_len(line) for line in lines] == [session.size[0]] * session.size[1], "\n".join(lines)
        assert all(line == printable(line) and (line.isascii() or not session.ascii) for line in lines)


@pytest.mark.parametrize("view", ["overlay", "grid", "groups", "study", "scores", "task", "diff", "code"])
@pytest.mark.parametrize("left", [0, 1])
def test_every_action_of_a_comparison_whose_runs_have_gone(view, left):
    user, runs = User(), tuple(sweep()[:2])
    session = user.session
    session.host = Mock()
    for action in COMMANDS:
        user.feed.source.on_change(Snapshot(runs))
        session.catch_up()
        session.press("0")
        session.open_view(view)
        if not session.handler(action):
            continue
        session.draw()
        user.feed.source.on_change(Snapshot(runs[:left]))
        session.catch_up()
        session.act(action)
        assert [cell_len(plain(row)) for row in session.draw()] == [80] * 24, action
        if session.dialog:
            session.dialog.cancel()


async def test_markup_and_escapes_stay_text():
    async with opened(odd_runs()[:1], size=(160, 45)) as user:
        for keys in ["", "c", "L", "t", "f", "ctrl+p"]:
            await user.press("0", "enter", *keys.split())
            assert r"[bold red]x[/] \x1b[2J\x07 漢字" in user.screen
        await user.press("escape", "c", "down", "down", "C")
        assert "\x1b" not in user.window.clipboard


async def test_our_own_signs_all_have_an_ascii_form():
    async with opened(ascii=True, size=(160, 45)) as user:
        for keys in ["space", "enter p", "enter style", "enter enter left", "c", "o", "O", "g", "d", "s"]:
            await user.press("0", *keys.split())
            assert user.screen.isascii()
            assert "?" not in user.screen.replace("? help", "")


async def test_shrinking_and_growing_again():
    async with opened() as user:
        await user.press("enter")
        before = user.screen
        await user.pilot.resize_terminal(20, 5)
        await user.pilot.pause()
        assert "running" in user.screen
        await user.pilot.resize_terminal(80, 24)
        await user.pilot.pause()
        assert user.screen == before


@pytest.mark.parametrize("text", ["a bb  ccc " * 9, "漢字" * 20, "x" * 33 + " y", "  indented line of code"])
def test_wrapping_loses_nothing(text):
    lines = wrap(text, 11)
    assert max(map(cell_len, lines)) <= 11
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
