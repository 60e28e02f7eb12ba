from dataclasses import replace

import pytest

from rltui.alerts.background import NewsAudience
from rltui.analysis.report import assess
from rltui.model import Membership
from tests.alerts.test_dispatch import START, training


def leading(unit="steps", **fields):
    run = training(60, name="high", **fields)
    reward = run.metrics["reward"]
    return replace(run, metrics={"reward": replace(reward, value=reward.value + 100, unit=unit, memo={})})


@pytest.mark.parametrize(
    ("run", "is_best"),
    [
        (leading(), True),
        (leading(mixed=True), False),
        (leading(unit="episodes"), False),
        (leading(sweep=Membership("study", "study", "Optuna", pruned=True)), False),
    ],
)
def test_only_a_run_that_may_be_ranked_is_told_as_a_new_best(run, is_best):
    now, news = START + 60, NewsAudience(["/runs"], pytest.fail)
    reports = {one.key: assess(one, now) for one in (training(60), run)}
    news.begin({}, True, now - 100)
    news.look(reports.values(), reports, now)
    assert ("best" in [one.event for one in news.events(reports[run.key], (), now)]) is is_best
