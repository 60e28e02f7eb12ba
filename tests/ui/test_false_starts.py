"""Launches that were replaced when they had hardly begun fold away on screen."""

import pytest

from rltui.model import End, Turn
from tests.ui.world import make_run, opened

CRASH = End("crashed", "NameError")


def launches(*each):
    return [
        make_run(f"try{number}", **{"silent": 900, "turn": Turn("/log", number, number == len(each)), **fields})
        for number, fields in enumerate(each, 1)
    ]


def listed(user):
    return sorted(key.removeprefix("/runs/") for key in user.session.run_list.keys)


async def test_false_starts_are_counted_and_come_back_with_the_hidden_runs_or_a_filter():
    async with opened(launches({"points": 2, "end": CRASH}, {"points": 3}, {"points": 50}, {})) as user:
        assert listed(user) == ["try3", "try4"] and "try1" not in user.screen
        assert "2 false starts (S › show_hidden)" in user.screen
        await user.press("show_hidden")
        assert "try1" in user.screen and "No run is hidden" not in user.screen
        await user.press("show_hidden", "slash")
        await user.type("crashed")
        await user.press("enter")
        assert listed(user) == ["try1"]


@pytest.mark.parametrize(
    "each",
    [
        [{"points": 2, "end": CRASH}],
        [{}, {"points": 2, "end": CRASH}],
        [{"points": 2, "end": CRASH, "lr": 10.0}, {}],
        [{"points": 2, "end": CRASH, "seed": 2}, {}],
        [{"points": 2, "total": 4000}, {}],
        [{"points": 2}, {"points": 2}],
    ],
    ids=["lone", "latest", "other setting", "other seed", "finished", "all short"],
)
async def test_what_is_no_false_start_stays(each):
    async with opened(launches(*each)) as user:
        assert len(listed(user)) == len(each) and "false start" not in user.screen


async def test_a_launch_that_a_later_one_followed_is_over_however_fresh():
    async with opened(launches({"points": 50, "silent": 1}, {"points": 50, "silent": 0})) as user:
        assert list(user.session.run_list.states.values()) == ["stopped", "running"]
