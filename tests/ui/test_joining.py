"""Joined runs on screen, and the page of an ending, over real files and the real reader."""

# tests the actions: join

import rltui
from rltui.model import End
from tests.helpers import write
from tests.runs.test_trainings import job
from tests.ui.world import make_run, opened


async def test_the_key_explains_splits_and_joins(tmp_path):
    write(tmp_path, {"slurm-1.out": job(1, 20), "slurm-2.out": job(21, 40, hour=2)})
    async with opened(rltui.load(tmp_path), size=(120, 30)) as user:
        assert "joined from 2 pieces, last slurm-2.out: steps carry on" in user.screen
        await user.press("join", "enter")
        assert "slurm-2.out: 2100 to 4000 steps, preempted (steps carry on, times do not overlap" in user.screen
        await user.press("escape", "enter")
        assert "restart" in user.screen
        await user.press("escape", "join", "down", "enter")
    assert len(rltui.load(tmp_path)) == 2
    async with opened(rltui.load(tmp_path)) as user:
        await user.press("join")
        assert "Join with slurm-2.out" in user.screen
        await user.press("enter")
    (run,) = rltui.load(tmp_path)
    assert run.pieces[1].why == "joined by hand"


async def test_an_ending_opens_on_its_cause_though_a_long_message_follows():
    detail = 'Traceback (most recent call last):\n  File "a.py", line 1\n    f()\nValueError: the cause\n'
    async with opened([make_run("a", end=End("crashed", "x", detail + ("nan, " * 60 + "\n") * 12))]) as user:
        await user.press("t")
        assert "ValueError: the cause" in user.screen


async def test_a_notice_is_shown_with_the_lines_that_led_to_it():
    async with opened([make_run("a", end=End("crashed", "killed", "Killed"), log=("saving", "Killed", "bye"))]) as user:
        await user.press("t")
        assert [line.strip() for line in user.lines if line.strip() in ("saving", "Killed")] == ["saving", "Killed"]
