"""What happens on screen when runs change."""

import gc
import weakref
from dataclasses import replace

import pytest

from rltui.model import End, Job
from tests.ui.world import NOW, make_run, opened, sweep


@pytest.mark.parametrize("keys", ["", "enter", "escape"])
async def test_an_append_shows(keys):
    async with opened([make_run("a", points=10)]) as user:
        await user.press(*keys.split())
        before = user.screen
        await user.sees([make_run("a", points=11)])
        assert user.screen != before
        await user.press("0", "enter")
        assert "22k / 200k steps" in user.screen


async def test_an_update_moves_neither_cursor_nor_scroll():
    runs = [make_run(f"run{n:02}", points=5) for n in range(60)]
    async with opened(runs[10:]) as user:
        await user.press("pagedown", "pagedown", "up", "up")
        before = [line[:10] for line in user.lines[2:15]]
        await user.sees(runs)
        assert [line[:10] for line in user.lines[2:15]] == before
        assert any(line.startswith("›") for line in before)


async def test_a_scrolled_log_holds_still_until_its_end_is_asked_for():
    run = make_run("a")
    async with opened([run]) as user:
        await user.press("L", "up")
        before = user.lines[2:]
        await user.sees([replace(run, log=(*run.log[1:], "the newest line"))])
        assert user.lines[2:] == before
        await user.press("end")
        assert "the newest line" in user.screen


async def test_only_changed_lines_are_repainted(monkeypatch):
    async with opened() as user:
        await user.press("down", "enter")
        repainted = []
        monkeypatch.setattr(user.window.canvas, "refresh", lambda *regions: repainted.append([r.y for r in regions]))
        await user.sees([make_run("fast/seed1", points=53), *user.session.run_list.runs[1:]])
        await user.waits(1)
        assert repainted == []
        await user.press("shift+tab")
        repainted.clear()
        await user.waits(1)
        assert repainted == [[1, 3, 4]]  # "wrote 6s ago", the time left, and when the next point is due


@pytest.mark.parametrize("ascii", [False, True])
@pytest.mark.parametrize("size", [(40, 6), (80, 24), (160, 45)])
@pytest.mark.parametrize("keys", ["", "down", "enter", "down enter", "enter enter"])
async def test_a_second_later_the_screen_is_that_of_a_whole_new_frame(keys, size, ascii):
    """One run counts down and then stalls, and one has stalled already."""
    job = Job("7", "RUNNING", deadline=NOW + 600)
    runs = [make_run("a", points=52, silent=100, job=job), make_run("b", points=60, silent=200)]
    async with opened([*runs, *(make_run(f"old{n}", silent=900) for n in range(30))], size, ascii=ascii) as user:
        await user.press("home", *keys.split())
        screens = set()
        for _ in range(24):
            await user.waits(1)
            assert user.window.canvas.rows == user.session.draw()
            screens.add(user.screen)
        assert user.session.run_list.counts["stalled"] == 2 and len(screens) > 1
        if size[0] > 40 and keys != "enter enter":
            assert len(screens) == 24


async def test_news_is_told_once_and_never_for_what_was_already_so(monkeypatch):
    async with opened(bell=True) as user:
        bells = []
        monkeypatch.setattr(user.window, "bell", lambda: bells.append(1))
        await user.waits(1)
        assert user.session.messages == []
        first, *rest = sweep()
        for _ in range(2):
            await user.sees([replace(first, end=End("crashed", "killed by the OOM killer")), *rest])
        assert "✗ fast/seed1 crashed" in user.screen
        assert len(bells) == 1
        await user.waits(100)
        assert "✗ fast/seed1 crashed" not in user.screen


async def test_finishing_stalling_and_a_new_warning_are_told():
    async with opened([make_run("a", points=50), make_run("b", points=50)]) as user:
        diverged = make_run("b", points=70)
        diverged.metrics["train/value_loss"].value[55:] = float("nan")
        await user.sees([make_run("a"), diverged])
        assert "✓ a finished" in user.screen
        assert "! b" in user.screen
        await user.waits(600)
        assert "◐ b stalled" in user.screen


async def test_a_run_that_is_still_being_read_makes_no_news():
    async with opened([make_run("a", points=50, loading=True)]) as user:
        await user.sees([make_run("a", points=60, loading=True)], loaded=0.4)
        assert "loading 40%" in user.lines[0]
        await user.sees([make_run("a")])
        assert user.session.messages == []


async def test_a_config_that_is_read_after_its_log_makes_no_news():
    async with opened([]) as user:
        await user.sees([make_run("a", total=None)], loaded=0.5)
        await user.sees([make_run("a")])
        assert "finished" in user.screen
        assert user.session.messages == []


async def test_an_unreachable_source_is_shown_as_such():
    async with opened([make_run("a", points=50)]) as user:
        await user.sees([make_run("a", points=50, unreachable="connection lost")], problems=("ssh://box: timed out",))
        await user.waits(3600)
        assert "unreachable · connection lost" in user.screen
        assert "ssh://box: timed out" in user.screen


async def test_a_fault_in_the_analysis_costs_only_that_run():
    async with opened([make_run("a", metrics={"broken": None}, primary="broken"), make_run("b")]) as user:
        assert "✓ finished" in user.lines[3]
        await user.press("tab")
        assert "failed to analyse this run" in user.screen


async def test_the_open_run_is_deleted():
    async with opened() as user:
        await user.press("enter", "enter", "x")
        await user.sees(sweep()[1:])
        assert "5 runs" in user.screen
        assert "files are gone" in user.screen


async def test_old_versions_of_a_run_are_let_go():
    async with opened() as user:
        seen = []
        for points, keys in enumerate(["enter", "enter", "0 O", "g", "d", "0", "tab", "c", "0"] * 2, 10):
            run = make_run("live", points=points)
            seen.append(weakref.ref(run))
            await user.sees([run, make_run("other", points=5)])
            await user.press(*keys.split())
        gc.collect()
        assert not any(ref() for ref in seen[:-4])


async def test_a_finished_run_just_short_of_its_total_shows_as_whole():
    async with opened([make_run("a", total=200_500, silent=900), make_run("b", total=200_500)]) as user:
        assert ["100%" in user.lines[2], "99%" in user.lines[3]] == [True, True]


async def test_the_pace_of_reading_is_not_told_as_the_runs():
    run = make_run("a", points=50)
    track = replace(run.track, time=run.track.time[-1] + (run.track.time - run.track.time[-1]) / 40, watched=True)
    async with opened([replace(run, track=track)]) as user:
        assert ("timed by watching" in user.screen, "a point every" in user.screen) == (True, False)
