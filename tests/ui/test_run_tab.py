"""What a run's tab shows, and what gives way on a small screen."""

import random
import re
from dataclasses import replace

import pytest

from rltui.model import Job, Series
from rltui.ui.parts.config_tree import fitted
from rltui.ui.rows import plain, width_of
from tests.media_logs import VERL, dump
from tests.ui.test_media import showing
from tests.ui.world import REWARD, make_run, opened

WIDE = (160, 45)
TERMS = {
    f"rewards/{term}/{key}": 0.5 for term in ("action_rate_l2", "track_lin_vel_xy_exp") for key in ("weight", "std")
}


def one_panel(**fields):
    run = make_run("a", **fields)
    return replace(run, metrics={REWARD: run.metrics[REWARD]})


def single(series):
    return Series(series.step[-1:], series.time[-1:], series.value[-1:])


@pytest.mark.parametrize("size", [(80, 24), WIDE])
@pytest.mark.parametrize("keys", [[], ["c"]])
async def test_nested_keys_are_whole_on_the_tab_and_the_page(size, keys):
    async with opened([one_panel(config=TERMS)], size) as user:
        await user.press(*keys)
        assert all(re.search(rf" {name}\b", user.screen) for name in ("action_rate_l2", "track_lin_vel_xy_exp"))
        assert len(re.findall(r" weight +(float +)?0\.5", user.screen)) == 2


async def test_every_table_of_a_long_config_shows_with_one_panel_on_a_small_screen():
    config = {f"{name} Configs/{name.lower()}_{n}": n for name in ("General", "Algo", "Env") for n in range(20)}
    async with opened([one_panel(config=config)]) as user:
        assert all(f" {name}_2 " in user.screen for name in ("general", "algo", "env"))
        assert f"┏ {REWARD}" in user.screen
        await user.click("c for all 60")
        assert "Config of a" in user.screen


async def test_the_config_takes_no_room_that_panels_need_unless_the_screen_is_wide():
    async with opened([make_run("a")]) as user:
        assert "Config" not in user.screen
    async with opened([make_run("a", config={"lr": 0.1, "seed": 2})], WIDE) as user:
        assert user.line(" seed ").split() == ["lr", "0.1", "seed", "2"]


async def test_the_keys_that_differ_show_however_long_the_config():
    runs = [make_run(f"r{lr}", config={f"key{n}": n for n in range(500)} | {"z/lr": lr}) for lr in (0.1, 0.2)]
    async with opened(runs, WIDE) as user:
        await user.press("enter")
        assert re.search(r" lr +0\.1", user.screen)


def test_any_config_stays_in_its_room_and_no_name_is_cut():
    pick = random.Random(1)
    for _ in range(200):
        names = ["/".join(f"<{'n' * pick.randrange(12)}>" for _ in range(pick.randint(1, 4))) for _ in range(40)]
        config = dict.fromkeys(names[: pick.randrange(40)], "v" * pick.randint(1, 40))
        width, height = pick.randint(-1, 160), pick.randint(-1, 20)
        block = fitted(config, list(config)[: pick.randrange(3)], width, height)
        text = "\n".join(map(plain, block.rows))
        assert len(block.rows) <= max(height, 0)
        assert all(width_of(row) <= width for row in block.rows)
        assert text.count("<") == text.count(">")
        assert len(re.findall("> +v", text)) == block.keys


async def test_a_sparkline_has_the_title_and_corners_of_the_chart():
    run = one_panel(config={})
    series = run.metrics[REWARD]
    async with opened([replace(run, metrics={REWARD: Series(series.step - 2000, series.time, series.value)})]) as user:
        edges = user.line("┏"), user.line("┗")
        assert re.fullmatch(r"┗ best \d+ ━+ 0 … 198k ┛", edges[1])
        await user.press("style")
        assert "█" in user.screen
        assert (user.line("┏"), user.line("┗")) == edges


async def test_a_metric_with_one_point_is_a_figure_even_as_the_headline():
    run = make_run("a", config={})
    metrics = {REWARD: single(run.metrics[REWARD]), "train/value_loss": run.metrics["train/value_loss"]}
    async with opened([replace(run, metrics=metrics)]) as user:
        assert re.match(r" \S*ep_rew_mean 4\d\d ", user.line("unfolds 1"))
        await user.press("enter")
        assert "train/value_loss" in user.lines[1]


async def test_figures_become_panels_with_their_second_point():
    async with opened([make_run("a", points=1)]) as user:
        assert "┏" not in user.screen
        assert "approx_kl 0.0" in user.screen
        await user.sees([make_run("a", points=2)])
        assert re.search(r"┏ \S*ep_rew_mean", user.screen)


async def test_a_warning_outranks_other_lines_and_none_crowds_out_the_charts():
    run = make_run("a", points=52, spike=True, job=Job("7", "RUNNING"), note="a note", mixed=True)
    for size, lines in (((80, 24), ["job 7", "two trainings"]), ((80, 22), ["two trainings"])):
        async with opened([run], size) as user:
            assert all(line in user.screen for line in lines)
            assert len(re.findall("0 … 104k", user.screen)) == 6
            assert "⣀" in user.screen


async def test_a_tab_of_figures_opens_its_headline():
    async with opened([make_run("a", points=1)]) as user:
        await user.press("enter")
        assert REWARD in user.lines[1]


async def test_the_chosen_completion_shows_under_the_list(tmp_path):
    samples = [("Count.", f"{'words ' * 20}ending{n}", n) for n in range(30)]
    async with showing(tmp_path, {"train.log": VERL, "rollouts/1.jsonl": dump(1, *samples)}, "M") as user:
        assert re.findall(r"ending\d+", user.screen) == ["ending0"]
        await user.press("down")
        assert re.findall(r"ending\d+", user.screen) == ["ending1"]
