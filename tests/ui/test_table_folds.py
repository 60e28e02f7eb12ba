"""The table of a whole project: its folds, shared names and scales, and the baseline."""

# tests the actions: fold

import json
import random
import re

import numpy as np
import pytest

from rltui.analysis.shortening import shared_ends
from rltui.charts.sparkline import sparkline
from rltui.model import End, Membership, Series, Writer
from rltui.ui.data.state import StateFile
from tests.charts.making import series
from tests.ui.world import REWARD, make_run, opened, sweep

RUNNING = {"points": 30, "writer": Writer(4242, "running", 98.0, 1_200_000_000)}


def folder(name, count=10, **fields):
    return [make_run(f"{name}/ppo_seed{n}", seed=n, silent=900, **fields) for n in range(count)]


def project():
    crashed = make_run("b/broken", points=70, silent=900, end=End("crashed", "CUDA out of memory", ""))
    return [*folder("a"), *folder("b", top=100), crashed, *folder("c", lr=0.1)]


def members(name, count, total):
    known = Membership(name, name, "a test", total=total, sure=True)
    return [
        make_run(f"{name}/lr{n % 2}/{n}", seed=n, lr=10.0 ** -(n % 2), silent=900, sweep=known) for n in range(count)
    ]


def cursor(user):
    return next(line for line in user.lines[2:] if line.startswith("›"))


def tallest(user, name):
    return max(re.findall("[▁-█]", next(line for line in user.lines[2:] if name in line)))


async def test_a_project_opens_folded_with_counts_states_and_the_best_score():
    async with opened(project()) as user:
        assert [line[3:7] for line in user.lines[2:5]] == ["▸ a/", "▸ b/", "▸ c/"]
        assert re.search(r"10 runs · ✓ 10 finished · best final 4\d\d", user.lines[2])
        assert "✗ 1 crashed" in user.lines[3]
        assert "a/ppo_seed9" in user.screen  # the preview is of the best


async def test_runs_of_different_tasks_have_no_best():
    runs = [*folder("x/a", config={"env_id": "Ant-v4"}), *folder("x/b", config={"env_id": "Hopper-v4"}), *folder("y")]
    async with opened(runs) as user:
        assert user.line("▸ x/").endswith("2 tasks")


async def test_enter_the_fold_key_and_clicks_open_and_close_and_that_is_remembered():
    async with opened(project(), state_file=StateFile(["runs"])) as user:
        await user.press("enter", "down")
        assert ("▾ a/ppo_*" in user.lines[2], cursor(user).split()[1]) == (True, "seed0")
        await user.press("z")
        assert "▸ a/" in cursor(user)
        await user.click("▸ c/")
    async with opened(project(), state_file=StateFile(["runs"])) as user:
        assert "▾ c/" in user.lines[4]


async def test_tab_goes_through_folded_runs_and_the_table_then_shows_the_one_reached():
    async with opened(project()) as user:
        await user.press("shift+tab", "0")
        assert "seed9" in cursor(user)
        assert ["▸ a/" in user.screen, "▾ c/" in user.screen] == [True, True]


async def test_a_fold_is_selected_as_a_whole():
    async with opened(project()) as user:
        await user.press("space")
        assert ("10 selected" in user.screen, user.lines[2][1]) == (True, "◆")
        await user.press("up", "enter", "down", "space")
        assert ("9 selected" in user.screen, user.lines[2][1]) == (True, "◇")


async def test_a_filter_or_an_order_lists_single_runs_and_the_fold_key_leads_back():
    async with opened(project()) as user:
        await user.press("/", *"seed3", "enter")
        assert [line[3] for line in user.lines[2:5]] == ["a", "b", "c"]
        await user.press("escape", "b")
        assert "▸" not in user.screen
        assert "seed9" in cursor(user)
        await user.press("z")
        assert "▸ b/" in user.screen


@pytest.mark.parametrize("size", [(80, 24), (160, 45)])
async def test_a_running_run_shows_its_progress_under_a_closed_fold_however_far_one_scrolls(size):
    async with opened([*project(), make_run("c/a_running_one_with_a_long_name", **RUNNING)], size) as user:
        assert "▸ c/" in user.lines[4]
        for keys in ((), ["right"] * 12, ["b", "end"]):
            await user.press(*keys)
            assert re.search(r"● .*30% +23m", "\n".join(user.lines[2:15] if not keys else user.lines[2:]))
            assert {"done", "left"} <= set(user.lines[1].split())


async def test_a_lone_sweep_is_unfolded_and_among_others_it_says_how_far_it_is():
    runs = members("scan", 24, 30)
    async with opened(runs) as user:
        assert ("▸" in user.screen, user.lines[1].split()[0]) == (False, "scan/*▲")
        runs.append(make_run("scan/lr0/24", sweep=runs[0].sweep, **RUNNING))
        await user.sees([*runs, *folder("other")])
        assert re.search(r"25 of 30, ends about \d\d:\d\d", user.line("▸ scan/"))


async def test_an_open_fold_shows_its_own_swept_keys_before_the_seed():
    def config(n):
        return {
            "seed": n,
            "a_very_long_swept_key": n % 2,
            "another_long_swept_key": n % 3,
            "third_long_swept_key": n % 5,
        }

    swept = [make_run(f"z/r{n}", silent=900, config=config(n)) for n in range(10)]
    async with opened([*project(), *swept]) as user:
        await user.press("end", "enter")
        assert ["swept_key" in user.lines[1], "seed" in user.lines[1]] == [True, False]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["ppo_lr0.1_seed1", "ppo_lr0.01_seed1"], ("ppo_", "_seed1")),
        (["agent_log_1.csv", "agent_log_12.csv"], ("agent_", ".csv")),
        (["rate_0.1", "rate_0.01"], ("", "")),
        (["trial", "trial_again"], ("", "")),
        (["only_one"], ("", "")),
    ],
)
def test_what_names_share(names, expected):
    assert shared_ends(names) == expected


async def test_a_view_saved_with_the_old_default_gets_one_scale():
    saved = StateFile(["runs"])
    saved.path.parent.mkdir(parents=True, exist_ok=True)
    saved.path.write_text(json.dumps({"version": 1, "shared_scale": False}))
    async with opened([make_run("weak", top=300), make_run("good", top=4000)], state_file=saved) as user:
        assert (tallest(user, "weak"), tallest(user, "good")) == ("▁", "▅")


@pytest.mark.parametrize(("others", "end", "sign"), [(1, -1e6, "↓"), (3, -1e4, "↓"), (3, 1e12, "↑")])
async def test_a_diverged_run_does_not_flatten_the_rest(others, end, sign):
    good = make_run("good").metrics[REWARD]
    wild = Series(good.step, good.time, np.where(good.step > 150_000, end, good.value))
    async with opened([*folder("a", others), make_run("wild", metrics={REWARD: wild})]) as user:
        assert len(set(re.findall("[▁-█]", user.lines[2]))) >= 3
        assert sign * 2 in user.lines[2 + others]


@pytest.mark.parametrize("points", [90, 300, 3000])
def test_plain_noise_is_no_event_but_a_spike_a_jump_and_a_collapse_are(points):
    for seed in range(10):
        noise = np.random.default_rng(seed).normal(size=points)
        assert not {"▁", "█"} & set(sparkline(series(noise), 10)[0])
        late = np.arange(points) >= points // 2
        assert re.fullmatch("[▁-▃]{5}[▆-█]{5}", sparkline(series(noise + 12 * late), 10)[0])
        assert re.fullmatch("[▆-█]{5}[▁-▃]{5}", sparkline(series(noise - 12 * late), 10)[0])
        noise[points // 2] = -30
        assert sparkline(series(noise), 10)[0].count("▁") == 1


async def test_the_table_shows_differences_from_the_baseline_only_among_rivals():
    other = make_run("other", primary="train/q_mean", silent=900)
    async with opened([*sweep()[1:5], other], (120, 30)) as user:
        await user.press("_", "end")
        assert "baseline" in user.lines[2]
        assert re.search(r"\+3\.\d+ +0\.001 +3\*", user.lines[3])
        assert not re.search(r" [-+]\d", user.lines[4])
        assert re.search(r"-19\d +0\.0001\* +2\b(?!\*)", user.lines[6])
        assert re.search(r"vs fast/seed2 · final -19\d · lr 0.001→0.0001 · best -19\d", user.screen)
        await user.sees(sweep()[2:5])
        assert "The baseline fast/seed2 is gone." in user.screen


async def test_an_expression_is_a_column_and_an_order_and_follows_a_live_run():
    async with opened(size=(120, 30)) as user:
        await user.press("|", *"expression", "enter", *"max({train/approx_kl})", "enter")
        assert "max(approx_kl)" in user.lines[1]
        assert "0.19" in user.lines[2]
        await user.press("s", *"expression", "enter", *"best({train/value_loss})", "enter")
        assert "best(value_loss)▲" in user.lines[1]
        assert "fast/seed1" in user.lines[7]
        await user.sees([make_run("fast/seed1", points=300), *sweep()[1:]])
        assert "fast/seed1" in user.lines[2]


async def test_the_cursor_stays_on_a_row_whatever_is_pressed_and_whichever_runs_come_and_go():
    chance = random.Random(0)
    runs = [*project(), *folder("d/x", 12, points=5), *folder("d/y", 12, points=5), make_run("d/y/live", **RUNNING)]
    keys = ["up", "down", "down", "end", "home", "enter", "enter", "z", "z", "space", "tab", "b", "_", "right"]
    async with opened(runs) as user:
        for turn in range(80):
            await user.press(chance.choice(keys), "0")
            if turn % 8 == 0:
                await user.sees([run for run in runs if chance.random() < 0.8])
            assert cursor(user)
        assert not user.feed.faults.tracebacks


async def test_hiding_a_fold_hides_all_its_runs():
    async with opened(project()) as user:
        await user.press("down", "hide")
        assert "11 hidden" in user.screen
