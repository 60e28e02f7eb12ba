"""The table of runs: its columns, sparklines, names and scrollbar."""

# tests the actions: columns, shared_scale

import re

import pytest
from rich.cells import cell_len

from rltui.analysis.shortening import differing_parts, short_names
from rltui.ui.data.state import StateFile
from tests.ui.world import make_run, opened, sweep


def curve(line):
    return "".join(re.findall("[▁-█]", line))


async def test_at_80_columns_empty_ones_go_and_final_and_the_settings_stay():
    async with opened(sweep()[1:4]) as user:
        titles = user.lines[1].split()
        assert {"final", "lr", "seed"} <= set(titles)
        assert not {"left", "!"} & set(titles)
        await user.sees(sweep())
        assert {"final", "lr", "learning", "left", "!"} <= set(user.lines[1].split())


async def test_a_note_puts_no_code_into_the_table():
    async with opened(size=(160, 45)) as user:
        assert not re.search(r"\bi\d", "\n".join(user.lines[2:8]))


async def test_any_metric_or_config_key_becomes_a_column_and_is_remembered():
    async with opened(state_file=StateFile(["runs"])) as user:
        await user.type("|q_std")
        await user.press("enter", "ctrl+u", *"gamma", "enter", "ctrl+u", *"final", "enter", "escape")
    async with opened(state_file=StateFile(["runs"])) as user:
        assert ["q_std" in user.lines[1], "gamma" in user.lines[1], "final" in user.lines[1]] == [True, True, False]
        assert f"{sweep()[0].metrics['train/q_std'].value[-1]:.3g}" in user.lines[2]
        await user.type("|usual")
        await user.press("enter")
        assert ["q_std" in user.lines[1], "final" in user.lines[1]] == [False, True]


async def test_sorting_by_a_metric_shows_it():
    async with opened() as user:
        await user.type("sq_mean")
        await user.press("enter")
        assert "q_mean▼" in user.lines[1]
        assert "fast/seed1" in user.lines[7]


async def test_sparklines_leave_a_gap_and_share_a_scale_within_a_task():
    tops = {"a": ("Hopper-v4", 4000), "b": ("Hopper-v4", 400), "c": ("Ant-v4", 40)}
    async with opened([make_run(name, top=top, config={"env_id": env}) for name, (env, top) in tops.items()]) as user:
        assert [max(curve(line)) for line in user.lines[2:5]] == ["▅", "▁", "▅"]
        await user.press("shared_scale")
        assert [max(curve(line)) for line in user.lines[2:5]] == ["▅"] * 3
        assert "each on its own scale" in user.screen


async def test_names_in_wide_characters_get_their_whole_room():
    names = [f"実験{rate}_学習率_種子{rate}" for rate in ("大", "小")]
    async with opened([make_run(name) for name in names]) as user:
        assert all(name in line for name, line in zip(names, user.lines[2:4], strict=True))
    for width in range(4, 20):
        assert all(cell_len(name) <= width for name in short_names(tuple(names), width).values())
    assert len(set(short_names(tuple(names), 12).values())) == 2


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (
            [
                f"{env}-v4__{algo}_continuous_action__1__170000{len(env):04}"
                for env, algo in zip(("HalfCheetah", "Hopper"), ("ppo", "sac"), strict=True)
            ],
            ["HalfCheetah-ppo", "Hopper-sac"],
        ),
        (["exp/ppo_lr0.0001_seed1/tb/PPO_1", "exp/ppo_lr0.001_seed2/tb/PPO_1"], ["lr0.0001_seed1", "lr0.001_seed2"]),
        (["a_long_experiment/PPO_1/seed_1", "a_long_experiment/PPO_1/seed_2"], ["…PPO_1/seed_1", "…PPO_1/seed_2"]),
        (["jsonl/dreamer_crafter", "csv/drq"], ["jsonl/dr…r_crafter", "csv/drq"]),
        (["ppo/seed1", "ppo/seed2"], ["ppo/seed1", "ppo/seed2"]),
    ],
)
def test_tabs_keep_the_part_of_a_name_that_differs(names, expected):
    assert list(differing_parts(tuple(names), 18).values()) == expected


@pytest.mark.parametrize("keys", ["", "d", "c", "L home", "enter + +"])
async def test_a_page_that_scrolls_has_a_bar_that_takes_clicks(keys):
    config = {f"key{n}": n for n in range(90)}
    async with opened([make_run(f"run{n:02}", points=3, config={**config, "lr": n}) for n in range(60)]) as user:
        await user.press(*keys.split())
        bar = [*re.search("┃[┃│]+", "".join(line[79:] or " " for line in user.lines)).span()]
        bar[-1] -= 1
        assert (user.lines[bar[0]][79], user.lines[bar[-1]][79]) == ("┃", "│")
        await user.pilot.click(offset=(79, bar[-1]))
        await user.pilot.pause()
        assert (user.lines[bar[0]][79], user.lines[bar[-1]][79]) == ("│", "┃")
