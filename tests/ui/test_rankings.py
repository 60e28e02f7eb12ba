"""Only like is ranked with like: in the table, the diff and the groups."""

import re
from dataclasses import replace

from rltui.model.run import Doubt
from tests.ui.world import make_run, opened

WIDE = (160, 45)


def mixed():
    """Two returns, one that has only just begun, and two losses, which are larger and should be low."""
    loss = {"primary": "train/value_loss", "lower_is_better": True, "silent": 900}
    return [
        make_run("fresh", lr=0.1, top=9000, points=10),
        make_run("high_loss", lr=0.2, points=30, total=60_000, **loss),
        make_run("low_loss", lr=0.3, **loss),
        make_run("poor", lr=0.4, top=5, silent=900),
        make_run("rich", lr=0.5, top=10, silent=900),
    ]


def places(user):
    return re.findall(r"(?m)^[ ›•]*([\d-]) (fresh|\w+_loss|poor|rich) ", user.screen)


async def test_best_ranks_each_headline_in_its_own_direction_and_says_why_a_run_has_no_rank():
    async with opened(mixed(), WIDE) as user:
        await user.press("b")
        assert places(user) == [("1", "rich"), ("2", "poor"), ("-", "fresh"), ("1", "low_loss"), ("2", "high_loss")]
        assert "ranked within rollout/ep_rew_mean over steps" in user.screen
        await user.press("down", "down")
        assert "no rank: too short" in user.screen


async def test_the_diff_has_a_best_run_in_each_ranking():
    async with opened(mixed(), WIDE) as user:
        await user.press("d", "style")
        assert re.findall(r"(#1 best|#2|no rank)!? +(\w+)", user.screen) == [
            ("#1 best", "rich"),
            ("#2", "poor"),
            ("no rank", "fresh"),
            ("#1 best", "low_loss"),
            ("#2", "high_loss"),
        ]
        assert "Not ranked: 1 too short." in user.screen


async def test_groups_list_a_short_run_last_until_all_are_cut_at_its_step():
    async with opened(mixed(), WIDE) as user:
        await user.press("g")
        assert re.search(r"- +C +fresh .*too short", user.screen)
        await user.press("common_step")
        assert re.search(r"1 +A +fresh", user.screen)


async def test_groups_give_a_doubted_headline_no_rank_though_all_runs_share_it():
    poor, rich = mixed()[3:]
    doubts = (Doubt("headline", "it is a guess", "--headline NAME"),)
    rich = replace(rich, interpretation=replace(rich.interpretation, doubts=doubts))
    async with opened([poor, rich], WIDE) as user:
        await user.press("g")
        assert re.search(r"1!? +A +poor(.|\n)*- +B +rich .*in doubt", user.screen)


async def test_groups_with_no_headline_are_ranked_by_the_metric_in_view():
    runs = [make_run(name, lr=top, top=top, primary=None, silent=900) for name, top in (("poor", 5), ("rich", 90))]
    async with opened(runs, WIDE) as user:
        await user.press("g", "/", *"ep_rew_mean", "enter")
        assert re.search(r"1!? +A +rich(.|\n)*2!? +B +poor", user.screen)
