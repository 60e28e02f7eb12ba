"""Writes that fail, threads that die, and other things that must not pass in silence."""

import errno
import threading

import pytest

from tests.ui.world import make_run, opened, sweep


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left on device"), KeyError("No space left")])
async def test_a_write_that_fails_says_so_and_leaves_no_file(tmp_path, monkeypatch, error):
    def write_points(runs, file, **options):
        file.write("run,metric\n")
        raise error

    monkeypatch.setattr("rltui.present.export.write_points", write_points)
    async with opened() as user:
        await user.press("E", "ctrl+u", *"a.csv", "enter")
        user.session.saver.finish()
        await user.pilot.pause()
        assert "Could not write a.csv" in user.screen
        assert "No space left" in user.screen
    assert not list(tmp_path.iterdir())


async def test_a_retry_that_works_closes_the_prompt(tmp_path):
    async with opened() as user:
        await user.press("E", "ctrl+u", *"out/a.csv", "enter")
        assert "No such file" in user.screen
        (tmp_path / "out").mkdir()
        await user.press("enter")
        user.session.saver.finish()
        assert "export to" not in user.screen
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["a.csv"]


async def test_a_fault_on_the_snapshot_thread_is_shown_and_the_runs_are_too(monkeypatch):
    async with opened([]) as user:
        with monkeypatch.context() as patch:
            patch.setattr("rltui.ui.data.feed.columns", lambda *_: 1 / 0)
            await user.sees(sweep())
        assert "ZeroDivisionError" in user.lines[1]
        assert ("6 runs" in user.screen, "loading" in user.screen) == (True, False)
        await user.sees(sweep())
        assert user.feed.latest.config_columns


async def test_no_thread_dies_unseen():
    async with opened([]) as user:
        with user.feed.faults.watching_threads():
            thread = threading.Thread(target=lambda: 1 / 0, name="reader")
            thread.start()
            thread.join()
        await user.pilot.pause()
        assert "failed in its thread 'reader' (ZeroDivisionError" in user.lines[1]


async def test_the_first_run_of_a_sweep_does_not_keep_the_screen():
    async with opened([]) as user:
        await user.sees(sweep()[:1])
        assert "1 run" not in user.screen.replace("1 running", "")
        await user.sees(sweep()[:2])
        assert "2 runs" in user.screen


async def test_a_run_that_the_user_is_looking_at_keeps_the_screen():
    async with opened(sweep()[:1]) as user:
        await user.press("c")
        await user.sees(sweep())
        assert "Config of" in user.screen


async def test_the_end_of_a_long_log_line_can_be_searched():
    async with opened([make_run("a", log=("short", "word " * 900 + "needle"))]) as user:
        await user.type("L/needle")
        assert "1 line" in user.lines[-1]
        assert "needle" in "".join(user.lines[2:-1])
