"""The study's pages, the diff over several tasks, and figures from the interface."""

# tests the actions: common_step, metric, report

import re
import sys
from dataclasses import replace

import pytest

from tests.cli.test_figures import texts
from tests.ui.world import make_run, opened

WIDE = (160, 45)
# "big" wins only where returns are large.
TOPS = {"Ant-v4": (100, 300), "HalfCheetah-v4": (9000, 5000), "Hopper-v4": (500, 900)}


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def benchmark(tops=TOPS, **changes):
    runs = []
    for task, levels in tops.items():
        for algo, top in zip(("big", "good"), levels, strict=True):
            for seed in (1, 2, 3):
                name = f"{algo}/{task}/seed{seed}"
                run = make_run(name, seed=seed, top=top, silent=900, **changes.get(algo, {}))
                runs.append(replace(run, config={"algo": algo, "env_id": task, "seed": seed}))
    return runs


async def save(user, key, path):
    """`path` lies in the current folder."""
    await user.press(key, "ctrl+u")
    await user.types_ahead(*path.name, "enter")
    user.session.saver.finish()


async def test_g_opens_the_study_and_then_the_raw_scores_of_one_task():
    async with opened(benchmark(), WIDE) as user:
        await user.press("g")
        assert re.search(r"1 +B +good +9 .*●.* 67%", user.screen)
        for text in ("2 settings on 3 tasks", "tasks by env_id", "worst and best final", "Performance profile", *TOPS):
            assert text in user.screen
        await user.press("g")
        assert "all rankings" in user.line("Ant-v4: rollout/ep_rew_mean over steps")
        assert "Hopper-v4" not in "".join(user.lines[1:])
        await user.press("enter")
        assert len(re.findall(r"\b1 .*(good/Ant|big/HalfCheetah|good/Hopper)", user.screen)) == 3
        await user.press("escape")
        await user.press("escape", "/", *"Ant", "enter", "g")
        assert "2 groups over seeds" in user.screen
        assert "rankings" not in user.screen


async def test_the_table_marks_each_task_s_best_and_opens_its_chart():
    async with opened([run for run in benchmark() if "big/Hopper" not in run.name], WIDE) as user:
        await user.press("g", "v")
        assert re.search(r"HalfCheetah-v4 +8\d+\* \[.*\] +4\d+ +\[", user.screen)
        assert "missing" in user.line(" Hopper-v4 ")
        assert "Missing: big on Hopper-v4" in user.screen
        await user.press("down", "enter")
        assert "─ HalfCheetah-v4" in user.screen
        await user.press("V", "w")
        assert "chance to beat" in user.screen
        await user.press("escape", "V")
        assert "IQM over all tasks" in user.screen


async def test_live_runs_are_followed_and_can_be_cut_at_their_common_step():
    tops = {"Ant-v4": (100, 130), "Hopper-v4": (500, 650)}
    async with opened(benchmark(tops, good={"points": 20}), WIDE) as user:
        await user.press("g")
        assert re.search(r"1 +A +big", user.screen)
        assert re.search(r"- +B +good .*too short", user.screen)
        await user.press("common_step")
        assert re.search(r"1 +B +good", user.screen)
        await user.press("common_step")
        await user.sees(benchmark(tops))
        assert re.search(r"1 +B +good", user.screen)
        await user.sees(benchmark(tops)[:1])
        assert "1 setting on 1 task" in user.screen


async def test_another_metric_and_elapsed_time():
    async with opened(benchmark(), WIDE) as user:
        await user.press("g", "m", *"value_loss", "enter")
        assert "tasks · train/value_loss" in user.screen
        await user.press("end", "enter", "x", "down", "enter")
        assert re.search(r"10m .* 30m", user.screen)
    async with opened() as user:
        await user.press("g", "x", "down", "enter")
        assert re.search(r"10m .* 30m", user.screen)


@pytest.mark.parametrize("size", [(20, 6), (40, 12), (80, 24)])
async def test_every_view_fits_a_small_screen(size):
    async with opened(benchmark(), size, ascii=True) as user:
        for key in ("g", "enter", "down", "down", "left", "escape", "v", "right", "w", "escape", "d"):
            await user.press(key)
            assert user.screen.isascii()
            assert key != "g" or "good" in user.screen


async def test_best_in_the_diff_is_within_its_task():
    async with opened(benchmark(), WIDE) as user:
        await user.press("d")
        best = [line.split("best")[1].split()[0] for line in user.lines if "#1 best" in line]
        assert best == ["good/Ant-v4/seed3", "big/HalfCheetah-v4/seed3", "good/Hopper-v4/seed3"]
        assert re.search(r"algo +big: 0\.3\d+ \(9\) · good: 0\.6\d+ \(9\)", user.screen)
        await user.press("w")
        assert "algo: spread" in user.screen


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("enter", {"rollout/ep_rew_mean", "train/approx_kl"}),
        ("enter enter ]", {"rollout/ep_rew_mean", "moving average"}),
        ("g", {"Final normalised IQM", "Performance profile", "good", *TOPS}),
        ("g v enter", {"Ant-v4", "big", "95% t interval of the mean"}),
        ("g g", {"Ant-v4: rollout/ep_rew_mean over steps"}),
    ],
)
async def test_a_figure_has_what_is_in_view(tmp_path, keys, expected):
    async with opened(benchmark(), WIDE) as user:
        await user.press(*keys.split())
        await save(user, "E", tmp_path / "a.svg")
    said = " ".join(texts(tmp_path / "a.svg"))
    assert {text for text in expected if text in said} == expected


async def test_the_table_as_latex_and_a_figure_without_matplotlib(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    async with opened(benchmark(), WIDE) as user:
        await user.press("g")
        await save(user, "E", tmp_path / "a.tex")
        await user.press("E", "ctrl+u", *"a.png", "enter")
        assert "pip install '.[figures]'" in user.screen
    assert r"task & good & big \\" in (tmp_path / "a.tex").read_text()


async def test_best_in_the_table_is_within_the_task_of_the_cursor():
    async with opened(benchmark(), WIDE) as user:
        await user.press("end", "b")
        assert re.search("› +1 good/Hopper-v4/seed3", user.screen)
        assert "ranked within Hopper-v4" in user.screen
        await user.press("home")
        assert re.search("› +1 good/Ant-v4/seed3", user.screen)


async def test_the_task_and_the_baselines_from_the_command_line():
    async with opened([], WIDE) as user:
        user.session.run_list.task_key, user.session.run_list.baselines = "level", {"Ant": (0, 1000)}
        await user.sees(benchmark())
        assert "--task is ignored: no run has a config key named level" in user.screen
        await user.press("g")
        assert re.search(r"1 +B +good +3 +0\.319", user.screen)
        assert "by the baselines" in user.screen


def unrelated(tasks=12):
    """Each task has two settings of its own."""
    return [
        replace(make_run(f"{algo}{n}", top=top, silent=900), config={"algo": f"{algo}{n}", "env_id": f"Task{n}-v0"})
        for n in range(tasks)
        for algo, top in (("weak", 100), ("strong", 300))
    ]


async def test_unrelated_runs_get_a_chart_and_a_best_for_each_task_and_no_overall_ranking():
    async with opened(unrelated(), WIDE) as user:
        await user.press("g")
        assert "No setting was run on two tasks" in user.screen
        assert re.search(r"best .?: strong0", user.screen)
        assert not re.search("IQM|not ranked|Missing|no points", user.screen)
        await user.press("w")
        assert re.search(r"Task0-v0 +strong0 +1 +3\d\d.*\n Task0-v0 +weak0", user.screen)


async def test_strangers_beside_a_benchmark_leave_its_ranking_clean():
    async with opened([*benchmark(), *unrelated(3)], WIDE) as user:
        await user.press("g")
        assert re.search(r"1 +. +good +9 .*67%", user.screen)
        assert "and 6 more" in user.screen
        assert not re.search("lacks|Missing", user.screen)


async def test_the_full_report_never_wraps_the_table_of_settings():
    third = [replace(run, name=f"x{run.name}", key=f"x{run.key}") for run in benchmark()]
    third = [replace(run, config={**run.config, "algo": f"another_{run.config['algo']}"}) for run in third]
    async with opened([*benchmark(), *third], (80, 50)) as user:
        await user.press("g", "w")
        rows = [line for line in user.lines if line.startswith(" HalfCheetah-v4")]
        assert len(rows) == 2
        assert sum(len(re.findall(r"\[\d+, \d+\]", row)) for row in rows) == 4


async def test_the_study_is_made_anew_when_all_runs_have_arrived():
    runs = benchmark()
    async with opened([], WIDE) as user:
        await user.sees(runs[:11], loaded=0.5)
        await user.press("g")
        await user.sees(runs[:17], loaded=0.9)
        assert "2 settings on 2 tasks" in user.screen
        await user.sees(runs)
        assert "2 settings on 3 tasks" in user.screen
