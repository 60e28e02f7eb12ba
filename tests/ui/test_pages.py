"""The pages, as someone at the keyboard meets them."""

import csv
import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from textual import events

from rltui.runs.snapshot import Verdict
from tests.making import changed
from tests.ui.world import REWARD, make_run, opened, sweep


async def test_tab_goes_through_the_runs_and_back_to_the_table():
    async with opened() as user:
        for run in sweep():
            await user.press("tab")
            assert user.feed.source.focused == run.key
            assert run.name in user.lines[0]
        await user.press("tab")
        assert "6 runs" in user.screen


async def test_the_strip_shows_the_tabs_around_the_current_one():
    async with opened([make_run(f"run{n}", points=3) for n in range(300)]) as user:
        await user.press("ctrl+p")
        await user.type("run150")
        await user.press("enter")
        assert all(text in user.lines[0] for text in ("run149", "run150", "run151", "‹", "›", "300 running"))


async def test_one_run_opens_on_its_tab_with_six_panels():
    async with opened(sweep()[:1]) as user:
        assert user.screen.count("╭") + user.screen.count("┏") >= 1 + 6
        for text in ("52%", "104k / 200k steps", "100 steps/s", "left (", "ends today 15:22", "next in 16s"):
            assert text in user.screen


async def test_filter_counts_while_typing_and_escape_undoes_it():
    async with opened() as user:
        await user.type("/lr<5e-4")
        assert "3 of 6 match" in user.lines[-1]
        await user.type(" -crashed")
        assert "2 of 6 match" in user.lines[-1]
        assert "fast/" not in user.screen
        await user.press("escape")
        assert "fast/seed1" in user.screen


async def test_a_filter_that_matches_nothing_says_why():
    async with opened() as user:
        await user.type("/gama=1")
        await user.press("enter", "enter", "c", "d")
        assert "did you mean gamma?" in user.screen


async def test_sort_by_a_config_key():
    async with opened() as user:
        await user.type("sseed")
        await user.press("enter", "reverse")
        assert "seed▼" in user.lines[1]
        assert [line[3:13][-5:] for line in user.lines[2:8:2]] == ["seed3", "seed2", "seed1"]


async def test_config_is_typed_searchable_and_readable_in_full():
    async with opened() as user:
        await user.press("c")
        assert user.line("render").split() == ["render", "bool", "false"]
        await user.type("/relu")
        await user.press("enter")
        assert "1 of 6 keys" in user.screen
        assert "gamma" not in user.screen
        await user.press("enter")
        assert '"size": 64' in user.screen


async def test_config_sections_are_a_key_apart():
    config = {f"{section}/key{n}": n for section in ("General", "Algo", "Env") for n in range(30)}
    async with opened([make_run("a", config=config)]) as user:
        await user.press("c", "right", "right")
        assert user.lines[-2] == " Env/key0"
        assert [line[:-1].split()[:2] for line in user.lines[2:4]] == [["Env"], ["›", "key0"]]


async def test_a_typed_total_gives_an_eta_and_a_bad_one_is_refused():
    async with opened([make_run("a", total=None)]) as user:
        assert "press T or pass --total" in user.screen
        await user.type("Tlots")
        await user.press("enter")
        assert "not an amount" in user.screen
        await user.press("ctrl+u")
        await user.type("0.8M")
        await user.press("enter")
        assert "25%" in user.screen
        await user.sees([make_run("a", total=None, points=200)])
        assert "50%" in user.screen


async def test_enter_on_a_finding_shows_its_step_on_the_chart():
    async with opened() as user:
        await user.press("enter", "f", "enter")
        assert "train/approx_kl" in user.lines[1]
        assert "at 84,000" in user.screen


async def test_reading_warnings_show_on_the_tab():
    async with opened(sweep()[4:5]) as user:
        assert "progress.csv line 8: row skipped" in user.screen


async def test_a_chart_stays_on_its_metric_from_run_to_run():
    async with opened() as user:
        await user.press("enter", "right", "enter", "tab", "left")
        assert "rollout/ep_len_mean" in user.lines[1]
        assert "at 200,000" in user.screen


async def test_another_metric_as_the_x_axis():
    async with opened() as user:
        await user.press("enter", "enter", "x")
        await user.type("ep_len")
        await user.press("enter")
        assert any(line.endswith("rollout/ep_len_mean") for line in user.lines)


async def test_selected_runs_stand_side_by_side_with_the_best_first():
    async with opened() as user:
        await user.press("end", "space", "home", "down", "d")
        assert user.line("  run").split() == ["run", "fast/seed2", "slow/seed3"]
        assert user.line("lr").split() == ["›", "lr", "0.001", "0.0001", "*"]
        await user.press("style", "down", "enter")
        assert "Algo/lr: 0.0001" in user.screen


async def test_groups_by_a_chosen_key():
    async with opened() as user:
        await user.type("gBGeneral/seed")
        await user.press("enter", "escape")
        assert "3 groups by seed" in user.screen


async def test_a_run_keeps_its_colour():
    def colour(user):
        row = next(row for row in user.window.canvas.rows if any("seed=3" in text for text, _ in row))
        return row[next(index for index, (text, _) in enumerate(row) if "seed=3" in text) - 1][1]

    async with opened(sweep()[:3]) as user:
        await user.press("o")
        among_three = colour(user)
        await user.press("escape", "down", "space", "space", "o")
        assert "2 runs" in user.screen
        assert colour(user) == among_three == "run2"


async def test_mouse():
    async with opened() as user:
        await user.click("final")
        assert "fast/seed3" in user.lines[2]
        await user.click("✓ fast/seed2")
        await user.click("value_loss")
        await user.click("value_loss")
        await user.pilot.click(offset=(60, 8))
        await user.pilot.pause()
        assert "train/value_loss" in user.line(",000 ")
        user.window.canvas.post_message(events.MouseScrollUp(None, 40, 8, 0, 0, 0, False, False, False))
        await user.pilot.pause()
        assert "zoomed" in user.screen
        await user.click("esc back")
        assert "value_loss" in user.line("┏") and "zoomed" in user.screen


async def test_no_runs():
    async with opened([]) as user:
        verdict = Verdict("runs/notes.txt", None, "no format recognises it")
        await user.sees([], verdicts=(verdict,), problems=("runs/private: Permission denied",))
        for text in (
            "No run yet. Watching 'runs'",
            "TensorBoard",
            "notes.txt  no format recognises it",
            "Permission denied",
        ):
            assert text in user.screen
        await user.sees(sweep()[:1])
        assert "pid 4242" in user.screen


async def save(user, key, name):
    await user.press(key, "ctrl+u")
    await user.type(name)
    await user.press("enter")
    user.session.saver.finish()
    await user.pilot.pause()


async def test_export_writes_the_selection_or_the_chart(tmp_path):
    async with opened() as user:
        await user.press("down", "space")
        await save(user, "E", "a.csv")
        assert "Wrote all metrics of 1 run to a.csv" in user.screen
        await user.press("enter", "enter")
        await save(user, "E", "b.jsonl")
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert (len(rows), {row["run"] for row in rows}) == (1100, {"fast/seed2"})
    points = [json.loads(line) for line in (tmp_path / "b.jsonl").read_text().splitlines()]
    assert {(point["run"], point["metric"]) for point in points} == {("fast/seed3", REWARD)}


async def test_screenshot_is_a_self_contained_svg(tmp_path):
    async with opened([make_run("<a>&b")]) as user:
        await save(user, "P", "a.svg")
    picture = (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert "<a>&b" in list(ElementTree.fromstring(picture).itertext())
    assert picture.count("http") == 1  # the name space


async def test_a_saved_file_is_replaced_until_the_user_edits_it(tmp_path):
    path = tmp_path / "a.csv"
    async with opened() as user:
        await save(user, "E", "a.csv")
        every_run = path.read_text()
        await user.press("space")
        await save(user, "E", "a.csv")
        assert 0 < len(path.read_text()) < len(every_run)
        path.write_text(edited := path.read_text() + "mine\n")
        await save(user, "E", "a.csv")
        assert "that file exists" in user.screen
    assert path.read_text() == edited


async def test_nothing_is_overwritten_or_written_inside_a_run(tmp_path, monkeypatch):
    (tmp_path / "run").mkdir()
    (tmp_path / "taken.svg").write_text("mine")
    monkeypatch.chdir(tmp_path / "run")
    async with opened([replace(make_run("run"), key=str(tmp_path / "run"))]) as user:
        await user.press("P")
        assert "../rltui-" in user.screen
        for name, refusal in [("a.svg", "inside the run"), ("../taken.svg", "exists"), ("../a.gif", "end in .svg")]:
            await user.press("escape")
            await save(user, "P", name)
            assert refusal in user.screen
    assert (tmp_path / "taken.svg").read_text() == "mine"
    assert not list((tmp_path / "run").iterdir())


async def test_the_table_opens_on_its_first_row_however_the_runs_arrive():
    runs = [make_run(f"run{n:02}", points=50 if n == 5 else 100) for n in range(30)]
    async with opened([]) as user:
        await user.sees(runs[:2], loaded=0.1)
        await user.sees(runs)
        assert "run05" in user.line("›  run")
        assert "run00" in user.lines[2]


async def test_no_column_of_the_table_touches_the_one_before():
    async with opened() as user:
        assert "left  learning" in user.lines[1]
        await user.press("b")
        assert "final▼  lr" in user.lines[1]


async def test_a_term_that_the_filter_leaves_out_is_still_named_after_enter():
    async with opened() as user:
        await user.type("/lr>")
        await user.press("enter")
        assert "left out lr>: a value must follow" in user.line("6 of 6 match")


@pytest.mark.parametrize(("key", "said"), [("]", "smoothing 0.3"), ("y", "log y"), ("outliers", "outliers ignored")])
async def test_a_key_that_only_changes_charts_says_so_among_sparklines(key, said):
    async with opened() as user:
        await user.press("enter", "style", key)
        assert f"Charts: {said}." in user.screen
        await user.press("style", key)
        assert "Charts:" not in user.screen


async def test_the_full_ranking_keeps_each_group_on_one_line():
    runs = [make_run(f"a_long_experiment_name/with_a_long_folder_{n}/ppo", lr=n, top=100 * n) for n in (1, 2)]
    async with opened([*runs, replace(sweep()[-1], config={})]) as user:
        await user.press("g", "enter")
        assert "95% t interval" in user.line("final mean")
        assert all("one run" in user.line(start) for start in ("1  A", "2  B", "3  C"))
        assert "1 crashed" in user.screen
        assert runs[0].name in user.line("#3:")


async def test_a_crashed_run_is_not_asked_for_a_total():
    async with opened([changed(run, total=None) for run in sweep()]) as user:
        assert "no total for an ETA" in user.screen
        await user.press("end")
        assert "no total" not in user.screen


async def test_a_long_reason_for_passing_a_file_over_is_given_whole():
    verdict = Verdict("runs/" + "x" * 50 + "/result.json", None, "no known format: no rising step beside its numbers")
    async with opened([]) as user:
        await user.sees([], verdicts=(verdict,))
        assert verdict.path in user.screen
        assert verdict.reason in user.screen


async def test_the_ranking_does_not_spend_a_row_on_hiding_one():
    for count, last in ((7, "7  G"), (8, "and 2 more")):
        async with opened([make_run(f"lr{n}", lr=n, top=100 * n) for n in range(1, count + 1)]) as user:
            await user.press("g")
            assert last in user.screen


async def test_the_footer_names_the_way_back_from_another_x_axis():
    async with opened() as user:
        await user.press("enter", "enter", "x", *"elapsed", "enter")
        assert "x x axis" in user.lines[-1]
