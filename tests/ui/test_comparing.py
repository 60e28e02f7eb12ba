"""The one screen for comparing: its strip of views, and what they share."""

# tests the actions: next_view, previous_view

import re
from dataclasses import replace

import pytest

from rltui.ui.data.state import ViewState
from rltui.ui.rows import plain
from rltui.vocabulary.fingerprint import fingerprint
from tests.ui.test_code_differences import NEW, OLD, coded
from tests.ui.test_study import WIDE, benchmark
from tests.ui.world import make_run, opened


def marked(user):
    return [text.strip() for text, role in user.session.draw()[0] if "reverse" in role]


async def tour(user, key, stops):
    seen = []
    for _ in range(stops):
        await user.press(key)
        seen += marked(user)
    return seen


async def test_one_key_goes_round_the_views_that_have_something_to_show():
    async with opened() as user:
        await user.press("o")
        assert await tour(user, "v", 4) == ["grid", "groups", "diff", "overlay"]
        assert await tour(user, "V", 2) == ["diff", "groups"]
    async with opened(benchmark()) as user:
        await user.press("g")
        assert await tour(user, "v", 7) == ["scores", "task", "diff", "overlay", "grid", "groups", "study"]


async def test_a_click_on_the_strip_goes_to_a_view_and_a_narrow_strip_keeps_the_current_one():
    async with opened(benchmark()) as user:
        await user.press("d")
        await user.click("scores")
        assert marked(user) == ["scores"]
        assert "Hopper-v4" in user.screen
    async with opened(benchmark(), (40, 12)) as user:
        await user.press("o")
        assert len(set(await tour(user, "v", 7))) == 7


async def test_one_escape_leaves_from_every_view_however_it_was_reached():
    async with opened(benchmark()) as user:
        await user.press("enter")
        for stops in range(7):
            await user.press("O", "enter", "right", "+", *"v" * stops, "escape")
            assert user.session.page is user.session.run_page


async def test_the_metric_the_axis_the_cursor_and_the_zoom_go_round_with_the_views():
    async with opened(benchmark(), WIDE) as user:
        await user.press("o", "/", *"value_loss", "enter", "x", *"elapsed", "enter", "left", "left", "+")
        before = user.lines
        for view in ("grid", "groups", "study", "scores"):
            await user.press("v")
            assert marked(user) == [view]
            assert "value_loss" in user.screen
        await user.press("down", "v")
        assert re.search("─ HalfCheetah-v4.*value_loss.*zoomed", user.screen)
        assert "elapsed" in user.screen
        await user.press("v", "v")
        assert user.lines == before


async def test_the_metric_that_scores_a_study_is_that_of_the_other_views():
    async with opened(benchmark(), WIDE) as user:
        await user.press("g", "m", *"approx_kl", "enter", "o")
        assert "─ train/approx_kl · 18 runs" in user.screen


async def test_an_expression_that_scores_a_study_is_a_metric_of_the_groups_too():
    async with opened(benchmark(), WIDE) as user:
        await user.press("g", "e", *"-{train/approx_kl}", "enter")
        assert "on 3 tasks · -{train/approx_kl}" in user.screen
        await user.press("g")
        assert re.search(r"-\{train/approx_kl\} · 6 groups(.|\n)* A .* -0\.0\d", user.screen)


async def test_a_report_that_is_saved_from_a_study_is_of_the_studys_metric(tmp_path):
    async with opened(benchmark(), WIDE) as user:
        await user.press("g", "e", *"-{train/approx_kl}", "enter", "E", "ctrl+u", *str(tmp_path / "a.html"), "enter")
        user.session.saver.finish()
    assert "-{train/approx_kl}" in (tmp_path / "a.html").read_text(encoding="utf-8")


async def test_a_pin_changes_the_metric_of_no_view():
    async with opened(benchmark(), WIDE, state=ViewState(pins=["train/value_loss"])) as user:
        for key in "ogg":
            await user.press(key)
            assert "rollout/ep_rew_mean" in user.lines[1]


async def test_an_axis_that_groups_cannot_have_waits_for_the_overlay():
    async with opened() as user:
        await user.press("o", "x", *"value_loss", "enter")
        before = user.lines
        await user.press("g")
        assert "steps" in user.screen
        await user.press("o")
        assert user.lines == before


async def test_going_back_to_a_study_does_not_make_it_again():
    async with opened(benchmark()) as user:
        await user.press("g")
        made = user.session.page.study_in_view()
        await user.press(*"v" * 7)
        assert user.session.page.study_in_view() is made


async def test_runs_are_coloured_and_grouped_by_a_file_of_their_code():
    runs = [coded(1), coded(2), coded(3, NEW), make_run("PPO_4", seed=4)]
    old, new = (fingerprint(text)[:7] for text in (OLD, NEW))
    async with opened(runs, WIDE) as user:
        await user.press("o", "B", *"reward.py", "enter")
        assert re.findall(r"━ (\w+)", user.line("code:envs/reward.py:")) == sorted([old, new, "unknown"])
        await user.press("g", "B", *"reward.py", "enter", "escape")
        assert "3 groups by code:envs/reward.py" in user.screen
        for version, seeds in ((old, 2), (new, 1), ("unknown", 1)):
            assert re.search(rf"reward.py={version} +{seeds} ", user.screen)
        await user.press("d", "v")
        assert marked(user) == ["code"]
        assert "+    return -x * x" in user.screen


async def test_a_file_that_these_runs_do_not_differ_in_groups_and_colours_nothing():
    state = ViewState(group_keys=["code:gone.py"], colour_by="code:gone.py")
    async with opened(state=state) as user:
        await user.press("o")
        assert "gone.py" not in user.screen
        await user.press("g")
        assert "2 groups over seeds" in user.screen


def signs_of(user, name):
    """The letter and colour on the row of a ranking."""
    row = next(row for row in user.session.draw() if re.match(rf" *\d +\w +{name}", plain(row)))
    return [(text.strip(), role) for text, role in row if role.startswith("run")][:1]


async def test_a_setting_has_one_letter_and_colour_in_the_groups_and_the_study():
    runs = benchmark()
    async with opened(runs, WIDE, state=ViewState(colours={run.key: 5 for run in runs})) as user:
        await user.press("g")
        assert [*signs_of(user, "big"), *signs_of(user, "good")] == [("A", "run0 bold"), ("B", "run1 bold")]
        await user.press("g")
        assert marked(user) == ["groups"]
        assert [*signs_of(user, "big"), *signs_of(user, "good")] == [("A", "run0 bold"), ("B", "run1 bold")]


@pytest.mark.parametrize(("task", "drawn"), [("Ant-v4", True), ("Hopper-v4", False)])
async def test_the_groups_of_a_task_show_only_a_baseline_of_that_task(task, drawn):
    async with opened(benchmark(), WIDE, state=ViewState(baseline=f"/runs/big/{task}/seed1")) as user:
        await user.press("g", "g")
        assert "Ant-v4: " in user.screen
        assert ("baseline" in user.screen) == drawn


async def test_an_overlay_of_too_many_runs_passes_over_those_with_no_curve():
    empty = [make_run(f"a{n}", metrics={}, primary=None) for n in range(20)]
    async with opened([*empty, make_run("b1"), make_run("b2", seed=2)]) as user:
        await user.press("o")
        assert "2 of 22 runs" in user.screen


async def test_a_crowded_legend_has_names_where_settings_would_be_cut():
    runs = [replace(run, name=run.name.replace("HalfCheetah", "Cat").replace("/seed", "/")) for run in benchmark()]
    async with opened(runs) as user:
        await user.press("o")
        assert all(run.name in user.screen for run in runs)


async def test_settings_with_no_task_in_common_are_listed_by_task_and_named_by_their_code():
    runs = [coded(1, OLD), coded(2, NEW), coded(3, OLD)]
    tasks = "Ant-v4", "Ant-v4", "Hopper-v4"
    runs = [
        replace(run, name=f"{task}/{run.name}", config={"env_id": task, "algo": task[0]})
        for run, task in zip(runs, tasks, strict=True)
    ]
    async with opened(runs, WIDE) as user:
        await user.press("g", "v")
        assert "missing" not in user.screen
        assert len(re.findall(r"code:\S+=\w{7} \d+", user.line("Ant-v4 "))) == 2


async def test_the_diff_leads_with_what_differs_between_the_first_two_runs():
    configs = [{"alpha": 1, "beta": 1}, {"alpha": 1, "beta": 2}, {"alpha": 2, "beta": 2}]
    runs = [make_run(f"r{n}", top=400 - 100 * n, config=config) for n, config in enumerate(configs)]
    async with opened(runs) as user:
        await user.press("d")
        assert user.screen.index("beta") < user.screen.index("alpha")


async def test_a_task_with_more_settings_than_are_drawn_shows_its_best():
    configs = [{"env_id": "Ant-v4", "lr": n} for n in range(14)] + [{"env_id": "Hopper-v4", "other": 1}]
    runs = [make_run(letter * 4, top=100 + 50 * n, config=configs[n]) for n, letter in enumerate("abcdefghijklmnz")]
    async with opened(runs, WIDE) as user:
        await user.press("g", "enter")
        assert "N nnnn" in user.screen
        assert "A aaaa" not in user.screen


@pytest.mark.parametrize("stops", range(3))
async def test_both_keys_for_the_scored_metric_open_one_prompt_on_each_view_of_a_study(stops):
    async with opened(benchmark(), WIDE) as user:
        await user.press("g", *"v" * stops, "e")
        await user.types_ahead(*"q_max", "enter")
        assert "· train/q_max" in user.lines[1]
        await user.press("m")
        await user.types_ahead(*"head", "enter")
        assert "· rollout/ep_rew_mean" in user.lines[1]
