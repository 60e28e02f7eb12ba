"""The page of media, on real files."""

# tests the actions: media, next_view, previous_view, search_on, search_back
# tests the actions: play, next_part, previous_part

import threading
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest

import rltui
from benchmarks.encoding import simple
from rltui.cli.main import main
from rltui.storage.store import LocalStore
from rltui.ui.data.pictures import PictureState
from rltui.ui.pages.media import pictures, reader
from rltui.ui.terminal.graphics import FIRST_ANSWER, LinkPace
from tests import media_logs as logs
from tests.helpers import append, until, write
from tests.media_logs import BLUE, EVENTS, GREEN, PROGRESS, RED, VERL, dump, events
from tests.ui.world import opened

SYSTEM = "You are a careful assistant. "
SUM, CAPITAL = SYSTEM + "What is 2+2?", SYSTEM + "Name a capital."
ROLLOUTS = {
    "train.log": VERL,
    "rollouts/1.jsonl": dump(1, (SUM, "maybe five", 0), (SUM, "I hacked the grader", 0.25)),
    "rollouts/2.jsonl": dump(2, (CAPITAL, "Lyon", 0)),
    "rollouts/3.jsonl": dump(
        3, (SUM, "about four", 0.5), (CAPITAL, "Paris", 0.75), (SUM, "four", 1), (SUM, "no idea at all", 0)
    ),
}


@asynccontextmanager
async def showing(folder, files, *keys, waits=True, **options):
    async with opened(rltui.load(write(folder, files)), **options) as user:
        if waits:
            user.session.picture_state.patience = None
        await user.press(*keys)
        yield user


def order(user, *texts):
    return sorted(texts, key=user.screen.index)


def colours(user):
    """Those of the picture, from left to right."""
    row = user.window.canvas.rows[8]
    return [tuple(bytes.fromhex(role[1:7])) for _, role in row if role.startswith("#")]


async def test_the_tab_says_what_there_is_and_the_page_opens_on_the_newest(tmp_path):
    async with showing(tmp_path, ROLLOUTS) as user:
        assert "M shows rollouts: 3 tables" in user.screen
        await user.press("M")
        assert "step 3  3 of 3" in user.line("following")
        assert user.line("Paris").split() == ["2", "0.75", "5", "…Name", "a", "capital.", "Paris"]
        await user.press("left")
        assert ("Lyon" in user.screen, "following" in user.screen) == (True, False)
        await user.press("M")
        assert "Media of" not in user.screen


async def test_a_run_without_media_says_where_they_are_looked_for(tmp_path):
    async with showing(tmp_path, {"progress.csv": PROGRESS}) as user:
        assert "M shows" not in user.screen
        await user.press("M", *"vmbnos/", "left", "down", "r", "enter", "E")
        assert "rollout_data_dir" in user.screen


async def test_it_follows_new_steps_until_someone_reads(tmp_path):
    async with showing(tmp_path, ROLLOUTS, "M") as user:
        await user.sees(rltui.load(write(tmp_path, {"rollouts/4.jsonl": dump(4, (SUM, "fourth", 1), (SUM, "x", 0))})))
        assert "fourth" in user.screen
        await user.press("down")
        await user.sees(rltui.load(write(tmp_path, {"rollouts/5.jsonl": dump(5, (SUM, "fifth", 1))})))
        assert "step 4  4 of 5" in user.screen
        await user.press("end")
        assert "fifth" in user.screen


async def test_a_half_written_step_shows_its_whole_rows_and_then_the_rest(tmp_path):
    whole = dump(4, (SUM, "first", 1), (SUM, "second", 0))
    async with showing(tmp_path, ROLLOUTS | {"rollouts/4.jsonl": whole[:-20]}, "M") as user:
        assert ("line 2 is only partly written" in user.screen, "first" in user.screen) == (True, True)
        append(tmp_path / "rollouts/4.jsonl", whole[-20:])
        await user.waits(2)
        assert ("partly" in user.screen, "second" in user.screen) == (False, True)


async def test_a_half_written_record_shows_once_it_is_whole(tmp_path):
    whole = events((1, logs.text("notes", "long " * 60_000)))
    async with showing(tmp_path, {EVENTS: whole[:-9]}, "M") as user:
        await user.waits(2)
        assert "only partly written" in user.screen
        append(tmp_path / EVENTS, whole[-9:])
        await user.waits(2)
        assert "long long" in user.screen


async def test_samples_sort_and_keep_their_order_at_another_step(tmp_path):
    async with showing(tmp_path, ROLLOUTS, "M", "s", "enter") as user:
        assert order(user, "no idea", "about four", "Paris") == ["Paris", "about four", "no idea"]
        await user.press("home")
        assert order(user, "maybe", "hacked") == ["hacked", "maybe"]
        await user.press("reverse")
        assert order(user, "hacked", "maybe") == ["maybe", "hacked"]
        await user.press("end")
        await user.click("length")
        assert order(user, "Paris", "about four", "no idea") == ["no idea", "about four", "Paris"]


async def test_a_search_narrows_the_rows_and_goes_on_through_the_steps(tmp_path):
    async with showing(tmp_path, ROLLOUTS, "M", "/", *"paris", "enter") as user:
        assert ("1 of 4 samples" in user.lines[1], "four" in user.screen) == (True, False)
        await user.press("n")
        assert "No other step has paris." in user.screen
        await user.press("escape", "/", *"hacked", "enter")
        assert "Nothing matches at this step." in user.screen
        await user.press("ctrl+p", *"search_back", "enter")
        assert ("step 1 " in user.screen, "hacked the grader" in user.screen, "maybe" in user.screen) == (1, 1, 0)


async def test_the_reader_has_all_of_a_sample_as_text(tmp_path):
    response = "[bold]x[/] \x1b[2J\n" + "".join(f"line {n}\n" for n in range(100)) + "the end"
    files = {"train.log": VERL, "r/1.jsonl": dump(1, (SUM, response, 1), (SUM, "next one", 0))}
    async with showing(tmp_path, files, "M", "enter") as user:
        assert SUM in user.screen
        assert r"[bold]x[/] \x1b[2J" in user.screen
        await user.press("end")
        assert ("the end" in user.screen, "gts: 4" in user.screen) == (True, True)
        await user.press(".", "C")
        assert "next one" in user.screen
        assert SUM in user.window.clipboard


async def test_a_prompts_best_and_worst_stand_side_by_side(tmp_path):
    async with showing(tmp_path, ROLLOUTS, "M", "b") as user:
        assert "worst of 3 · score 0" in user.line("best of 3 · score 1")
        assert user.line("no idea at all").split()[:2] == ["four", "│"]
        await user.press("escape", "down", "b")
        assert "no two responses" in user.screen
        await user.press("enter", "left")
        assert "Lyon" in user.screen


async def test_one_prompt_at_two_steps_passes_over_those_that_lack_it(tmp_path):
    async with showing(tmp_path, ROLLOUTS, "M", "o") as user:
        assert "step 3" in user.line("─ step 1")
        assert user.line("I hacked the grader").index("hacked") < 40 < user.line("about four").index("about")
        await user.press("left")
        assert "No further step has this prompt." in user.screen
        await user.sees(rltui.load(write(tmp_path, {"rollouts/9.jsonl": dump(9, (SUM, "latest", 1))})))
        await user.press("end")
        assert ("step 9" in user.line("─ step 3 ─"), "latest" in user.screen) == (True, True)


async def test_it_opens_at_the_step_of_the_cursor_and_of_a_finding(tmp_path):
    notes = [(step, logs.text("notes", f"note {step}.")) for step in (10, 20, 30, 40)]
    losses = [(step, simple("loss", float("nan") if step >= 30 else 1)) for step in range(10, 90, 10)]
    files = {EVENTS: events(*logs.rewards(10, 20, 30, 40), *notes, *losses)}
    async with showing(tmp_path, files, "enter", "home", "right", "M") as user:
        assert "note 20." in user.screen
        await user.press("escape", "escape", "f", "M")
        assert "note 30." in user.screen


async def test_a_stream_on_another_axis_is_not_passed_off_as_the_cursors(tmp_path):
    files = {"progress.csv": PROGRESS, **{f"videos/v-episode-{n}.gif": logs.gif(RED, BLUE) for n in (10, 50)}}
    async with showing(tmp_path, files, "enter", "home", "M") as user:
        assert ("The chart counts steps" in user.screen, "episode 50" in user.screen) == (True, True)


@pytest.mark.parametrize("size", [(40, 12), (80, 24), (12, 4)])
async def test_every_kind_is_a_stream_on_any_screen(tmp_path, size):
    weights = [(step, logs.histogram("weights", [step, step + 1, step + 2], [0, 30, 10])) for step in range(5)]
    files = ROLLOUTS | {EVENTS: events(*weights, (1, logs.image("view", logs.png())), (1, logs.text("notes", "hello")))}
    async with showing(tmp_path, files, "M", "v", size=size) as user:
        for _ in range(4):
            await user.press("down", "pagedown", "v")
            assert (user.session.page.name, "rltui failed" in user.screen) == ("media", False)
        if size == (80, 24):
            assert colours(user) == [RED]
            await user.press("V", "m", *"weig", "enter", "end")
            assert "40 values · median about 4.67" in user.screen
            top, bottom = (user.line(f" {value} │").partition("│")[2] for value in ("5.99", "0.00267"))
            assert (top[0], top[-1] != " ", bottom[0] != " ") == (" ", True, True)


async def test_a_video_follows_the_clock_pauses_and_steps(tmp_path):
    files = {"progress.csv": PROGRESS, "videos/v-step-10.gif": logs.gif(RED, GREEN, BLUE)}
    async with showing(tmp_path, files, "M") as user:
        assert (colours(user), "playing · frame 1 of 3" in user.screen) == ([RED], True)
        await user.waits(2.2)
        assert colours(user) == [BLUE]
        await user.press("r")
        await user.waits(1)
        assert (colours(user), "paused" in user.screen) == ([BLUE], True)
        await user.press(",")
        assert colours(user) == [GREEN]
        await user.press(".", ".")
        assert colours(user) == [RED]


async def test_a_video_with_no_step_plays_too(tmp_path):
    async with showing(tmp_path, {"progress.csv": PROGRESS, "final.gif": logs.gif(RED, GREEN)}, "M") as user:
        await user.waits(1.1)
        assert (colours(user), "final.gif  1 of 1" in user.screen) == ([GREEN], True)


async def test_a_text_past_the_limit_says_that_it_is_cut(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "LONGEST", 5)
    async with showing(tmp_path, {EVENTS: events((1, logs.text("notes", "first second")))}, "M") as user:
        assert ("first" in user.screen, "second" in user.screen, "limit of 5 characters" in user.screen) == (1, 0, 1)


async def test_a_terminal_that_is_behind_gets_no_frame_and_then_the_clocks(tmp_path):
    files = {"progress.csv": PROGRESS, "videos/v-step-10.gif": logs.gif(RED, GREEN, BLUE)}
    async with showing(tmp_path, files, "M") as user:
        pace = user.window.graphics._pace
        pace.answered()
        assert [pace.ask() for _ in range(3)] == [True, True, False]
        await user.waits(0)
        await user.waits(1.1)
        await user.waits(1)
        assert colours(user) == [RED]
        user.window.graphics.answered()
        await user.waits(0)
        assert colours(user) == [BLUE]


def test_a_terminal_that_never_answers_is_not_waited_for():
    now = [0.0]
    pace = LinkPace(lambda: now[0])
    assert (pace.ask(), pace.ask(), pace.behind) == (True, True, True)
    now[0] += FIRST_ANSWER + 1
    assert (pace.behind, pace.ask()) == (False, False)


async def test_two_runs_stand_side_by_side_each_with_its_own_step(tmp_path):
    files = {
        "a/" + EVENTS: events((10, logs.image("view", logs.png(RED)))),
        "b/" + EVENTS: events((12, logs.image("view", logs.png(BLUE))), (50, logs.image("view", logs.png(GREEN)))),
    }
    async with showing(tmp_path, files, "M", "o") as user:
        assert (colours(user), "b · step 12" in user.line("a · step 10")) == ([RED, BLUE], True)
        await user.press("o", "tab")
        assert colours(user) == [GREEN]


async def test_several_pictures_show_together_or_alone_and_can_be_saved(tmp_path):
    files = {"run/" + EVENTS: events((1, logs.tf2_images("view", logs.png(RED), logs.png(BLUE))))}
    async with showing(tmp_path, files, "M") as user:
        assert (colours(user)[0], colours(user)[-1]) == (RED, BLUE)
        await user.press("enter", "down")
        assert colours(user) == [BLUE]
        await user.press("E", "enter")
        assert until(lambda: list(tmp_path.glob("rltui-*[0-9]-??????.png")))[0].read_bytes() == logs.png(BLUE)


async def test_without_colour_a_picture_is_drawn_in_signs(tmp_path):
    async with showing(
        tmp_path, {EVENTS: events((1, logs.image("view", logs.png((100, 100, 100)))))}, "M", ascii=True
    ) as user:
        assert (colours(user), "-----" in user.lines[8], user.screen.isascii()) == ([], True, True)


async def test_without_the_extra_the_items_are_listed(tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "find_spec", lambda name: None)
    files = {"progress.csv": PROGRESS, **{f"videos/v-step-{n}.gif": logs.gif(RED) for n in (10, 20)}}
    async with showing(tmp_path, files, "M") as user:
        assert "pip install '.[media]'" in user.screen
        assert "v-step-10.gif" in user.line("step 10")


async def test_a_damaged_video_costs_only_itself(tmp_path):
    files = {"progress.csv": PROGRESS, "v-step-1.gif": logs.gif(RED), "v-step-2.mp4": logs.mp4()[:-200]}
    async with showing(tmp_path, files, "M") as user:
        assert "only partly written" in user.screen
        await user.press("left")
        assert colours(user) == [RED]


async def test_keys_work_while_a_read_hangs(tmp_path, monkeypatch):
    async with showing(tmp_path, ROLLOUTS, waits=False) as user:
        release, read = threading.Event(), LocalStore.read
        monkeypatch.setattr(LocalStore, "read", lambda *args: release.wait(30) and read(*args))
        await user.press("M", "left", "left")
        assert ("Loading" in user.screen, "step 1 " in user.screen) == (True, True)
        release.set()
        while "maybe five" not in user.screen:
            await user.pilot.pause(0.02)


def test_of_the_work_that_waits_only_the_newest_is_done():
    background, release, done = replace(PictureState(), patience=0).background(), threading.Event(), []
    background.get("slot", 0, lambda: done.append(0) or release.wait(30))
    until(lambda: done)
    for key in (1, 2, 3):
        background.get("slot", key, lambda key=key: done.append(key))
    release.set()
    until(lambda: not background.busy("slot"))
    assert done == [0, 3]


async def test_a_secret_in_a_completion_is_masked_on_screen_in_python_and_in_an_export(tmp_path):
    key = "Zq7Xb2" * 6
    files = {"train.log": VERL, "rollouts/1.jsonl": dump(1, (SUM, f"use {key}", 1))}
    async with showing(tmp_path / "run", files, "M", size=(160, 45)) as user:
        assert "use ********" in user.screen
    (run,) = rltui.load(tmp_path / "run")
    assert list(run.media["rollouts"][-1].load().to_frame().output) == ["use ********"]
    assert main(["export", str(tmp_path / "run"), "--media", str(tmp_path / "out")]) == 0
    (exported,) = (tmp_path / "out").rglob("*.jsonl")
    assert "use ********" in exported.read_text()


async def test_a_secret_in_a_logged_text_is_masked(tmp_path):
    files = {EVENTS: events(*logs.rewards(1, 2), (2, logs.text("notes", "password=" + "hunter2" * 2)))}
    async with showing(tmp_path, files, "M") as user:
        assert "password=********" in user.screen
