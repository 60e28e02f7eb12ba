"""Correcting a reading from the interface, over real files and the real reader."""

# tests the actions: reading, headline, unread

from contextlib import asynccontextmanager

import pytest

import rltui
from rltui.project import read_once
from rltui.runs.snapshot import Options
from rltui.userdata import corrections
from tests.ui.world import opened


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def console(path):
    write(
        path, "".join(f"step {n} | reward {50 - n}.5 | catch {n * n}.25 | <{3 * n}k> ~{n % 7}\n" for n in range(1, 41))
    )


def table(path):
    write(path, "step,seen,reward,catch\n" + "".join(f"{n},{n * 500},{50 - n},{n % 9}\n" for n in range(1, 41)))


@asynccontextmanager
async def browsing(size=(100, 50)):
    """The folder `runs`, which is read again after each `user.does`."""

    async def does(*keys):
        for key in keys:
            await user.press(key)
        user.feed.source.on_change(read_once(["runs"], Options(), explain=user.feed.source.explaining))
        await user.pilot.pause()

    async def goes_to(text):
        await user.press("home")
        for _ in range(30):
            if any(line.startswith("›") and text in line for line in user.lines):
                return
            await user.press("down")
        pytest.fail(f"no entry has {text!r}:\n{user.screen}")

    async with opened([], size=size) as user:
        user.session.picture_state.patience = None
        user.does, user.goes_to = does, goes_to
        await does()
        yield user


def headlines():
    return {run.name: run.primary for run in rltui.load("runs")}


async def test_one_key_makes_the_chosen_metric_the_headline_of_this_run(tmp_path):
    for name in "ab":
        table(tmp_path / f"runs/{name}/progress.csv")
    async with browsing() as user:
        await user.does("enter", "/", *"catch", "enter", "*", "enter")
        assert "The headline is catch, for this run." in user.screen
    assert headlines() == {"a": "catch", "b": "reward"}


async def test_a_word_for_the_folder_holds_for_later_runs_and_replaces_that_for_the_run(tmp_path):
    table(tmp_path / "runs/maze/a/progress.csv")
    table(tmp_path / "runs/other/progress.csv")
    async with browsing() as user:
        await user.does("W", "*", *"reward", "enter", "enter")
        await user.does("*", *"catch", "enter", "down", "enter")
    table(tmp_path / "runs/maze/b/progress.csv")
    assert headlines() == {"maze/a": "catch", "maze/b": "catch", "other": "reward"}


async def test_each_choice_shows_its_reason_and_enter_changes_it(tmp_path):
    for name in "ab":
        table(tmp_path / f"runs/{name}/progress.csv")
    async with browsing() as user:
        await user.does("W")
        assert rltui.load("runs")[0].interpretation.headline.reason in user.line("headline")
        assert "a/progress.csv" in user.screen
        for label, keys in {"better": [], "step": [*"seen", "enter"], "seeds": [], "kind": []}.items():
            await user.goes_to(f" {label} ")
            await user.does("enter", *keys, "enter")
        assert "lower" in user.line("better")
    first, second = rltui.load("runs")
    assert (first.lower_is_better, first.kind, first.metrics["reward"].step[-1]) == (True, "evaluation", 20_000)
    assert (second.lower_is_better, second.kind, second.metrics["reward"].step[-1]) == (False, "training", 40)
    assert first.pool
    assert first.pool == second.pool


async def test_a_number_is_picked_and_named_and_that_is_undone(tmp_path):
    console(tmp_path / "runs/train.log")
    async with browsing() as user:
        await user.does("W")
        assert "120k" in user.line("not read")
        await user.goes_to("<120k>")
        await user.does("enter", "enter", *"a{", "enter")
        assert "with no { or }" in user.screen
        await user.does("ctrl+u", *"seen", "enter", "enter")
        assert rltui.load("runs")[0].metrics["seen"].value[-1] == 120_000
        assert "seen 120k" in user.screen
        await user.goes_to("{seen}")
        await user.does("enter")
        assert "{seen}" not in user.screen
    assert "seen" not in rltui.load("runs")[0].metrics


@pytest.mark.parametrize("wider", [0, 1, 2])
async def test_the_copied_lines_say_the_same_in_the_projects_file(tmp_path, wider):
    def reading():
        return {run.name: (run.primary, run.metrics["catch"].step[-1]) for run in rltui.load("runs")}

    for name in ("a[1]/x", "a[1]/y", "b"):
        console(tmp_path / f"runs/{name}/train.log")
    before, where = reading(), ["down"] * wider
    async with browsing() as user:
        await user.does("W", "*", *"catch", "enter", *where, "enter")
        await user.goes_to(" step ")
        await user.does("enter", *"120k", "enter", *"frames", "enter", *where, "enter")
        await user.does("C")
        copied = user.window.clipboard
    corrected = reading()
    assert list(corrected.values()).count(("catch", 120_000)) == wider + 1
    corrections.correct(corrections.under(["runs"]), None)
    assert reading() == before
    write(tmp_path / "runs/rltui.toml", copied)
    assert reading() == corrected


async def test_the_copied_lines_keep_the_templates_that_hold_already(tmp_path):
    console(tmp_path / "runs/a/train.log")
    write(tmp_path / "runs/rltui.toml", '[[runs]]\nmatch = "*"\nlines = ["~{luck}"]\n')
    async with browsing() as user:
        await user.does("W")
        assert "~{luck}" in user.screen
        assert "line 3 of" in user.screen
        await user.goes_to("<120k>")
        await user.does("enter", "enter", *"seen", "enter", "enter")
        await user.does("C")
        copied = user.window.clipboard
    corrections.correct(corrections.under(["runs"]), None)
    write(tmp_path / "runs/rltui.toml", f"{(tmp_path / 'runs/rltui.toml').read_text()}{copied}")
    assert {"luck", "seen"} <= set(rltui.load("runs")[0].metrics)


@pytest.mark.parametrize("size", [(10, 3), (24, 8), (40, 12)])
async def test_a_small_screen_still_takes_a_correction(tmp_path, size):
    console(tmp_path / "runs/train.log")
    async with browsing(size) as user:
        await user.does("W", "*", *"catch", "enter", "enter")
        await user.does("end", "enter")
    assert headlines() == {"runs": "catch"}


@pytest.mark.parametrize("beside_a_run", [False, True])
async def test_a_file_that_was_not_read_is_made_a_run(tmp_path, beside_a_run):
    write(tmp_path / "runs/out.txt", "".join(f"<{n}> ~ ({n * 2}.5) ~\n" for n in range(1, 41)))
    if beside_a_run:
        table(tmp_path / "runs/a/progress.csv")
    async with browsing() as user:
        await user.does("W", *(["end", "enter"] if beside_a_run else []))
        assert "runs/out.txt" in user.screen
        await user.does("enter")
        assert "is no run yet" in user.screen
        await user.does("enter", "down", "enter", *"gain", "enter", "enter")
        assert "was read" in user.screen
    assert rltui.load("runs")[-1].metrics["gain"].value[-1] == 80.5


async def test_a_file_that_is_no_text_says_so(tmp_path):
    write(tmp_path / "runs/rewards.pkl", "\0\1\2 1\n" * 9)
    async with browsing(size=(40, 12)) as user:
        await user.does("W", "enter")
        assert "not text" in " ".join(user.screen.split())


async def test_a_doubt_names_the_key_that_settles_it(tmp_path):
    rows = "".join(f"{n},{n * 3 % 17},{n * 5 % 13}\n" for n in range(1, 41))
    write(tmp_path / "runs/a/progress.csv", "step,foo,bar\n" + rows)
    async with browsing() as user:
        assert "W settles it" in user.screen
        await user.does("W", "enter", *"bar", "enter", "enter", "escape")
        assert "settles it" not in user.screen
    assert headlines() == {"a": "bar"}
