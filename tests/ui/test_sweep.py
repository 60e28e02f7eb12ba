"""Beside a whole live sweep: what may wait for its turn, what may not, and what the screen says when it lags."""

import math
from dataclasses import replace

import pytest

from rltui.analysis.report import assess
from rltui.model import End, Series, Track
from rltui.runs.snapshot import Snapshot
from rltui.ui.data import judging
from rltui.ui.data.feed import Feed
from tests.ui.test_pacing import Time
from tests.ui.world import NOW, REWARD, Source, User, make_run

LOSS = "train/value_loss"


class Growing:
    """The first points of a run, as a reader hands them out one after another."""

    def __init__(self, name="a", **later):
        self.whole = make_run(name, points=300, total=1_000_000)
        for metric, value in later.items():
            self.whole.metrics[metric].value[200:] = value

    def at(self, points, **fields):
        whole = self.whole
        metrics = {
            name: Series(one.step[:points], one.time[:points], one.value[:points], memo=one.memo)
            for name, one in whole.metrics.items()
        }
        done, time = whole.track.done[:points], whole.track.time[:points]
        return replace(whole, metrics=metrics, track=Track(done, time, "steps", done[-1]), **fields)


@pytest.fixture
def feed(monkeypatch):
    """One that has no time to spare."""
    monkeypatch.setattr(judging, "CREDIT_SECONDS", 0)
    made = Feed(Source, lambda: NOW, Time().timers)
    yield made
    made.stop()


def shown(feed, run):
    feed.source._on_change(Snapshot((run,)))
    return feed.latest.reports[run.key]


def told(report):
    return report.progress, report.status, report.findings, report.learning


def test_usual_growth_keeps_the_judgement_but_not_the_figures_and_a_quiet_run_is_exact(feed):
    run = Growing()
    first = shown(feed, run.at(200))
    later, exact = shown(feed, run.at(230)), assess(Growing().at(230), NOW)
    assert (later.findings, later.learning) == (first.findings, first.learning) != (exact.findings, exact.learning)
    assert len(later.run.metrics[REWARD]) == 230
    for name in ("done", "fraction", "elapsed_seconds", "remaining_seconds", "remaining_high"):
        assert getattr(later.progress, name) == pytest.approx(getattr(exact.progress, name), rel=0.01)
    assert feed.latest.snapshot.runs == (later.run,)
    feed.settle()
    assert told(feed.latest.reports[run.whole.key]) == told(exact)
    assert feed.latest.snapshot.runs != (later.run,)  # so the watch for alerts looks again


@pytest.mark.parametrize(
    ("metric", "value", "kind"), [(LOSS, math.nan, "nan"), (LOSS, 1e9, "explosion"), (REWARD, 20.0, "collapse")]
)
def test_trouble_shows_at_the_same_point_as_in_a_full_judgement(feed, metric, value, kind):
    run, twin = Growing(**{metric: value}), Growing(**{metric: value})
    for points in range(199, 240):
        kinds = [one.kind for one in shown(feed, run.at(points)).findings]
        if kind in [one.kind for one in assess(twin.at(points), NOW).findings]:
            break
    assert kind in kinds


@pytest.mark.parametrize("fields", [{"end": End("crashed", "out of memory")}, {"total": 420_000}, {"mixed": True}])
def test_an_ending_or_another_new_fact_never_waits(feed, fields):
    run = Growing()
    shown(feed, run.at(200))
    assert told(shown(feed, run.at(210, **fields))) == told(assess(Growing().at(210, **fields), NOW))


def test_a_rewritten_log_never_waits(feed):
    shown(feed, Growing().at(200))
    assert told(shown(feed, Growing().at(210))) == told(assess(Growing().at(210), NOW))


def test_the_longest_waiting_are_judged_first_within_a_share_of_the_time():
    time, judged = Time(), []
    turns, runs = judging.Turns(time.timers), {f"/runs/{n}": Growing(str(n)) for n in range(64)}

    def judge(key):
        time.work(0.002)
        judged.append(key)
        turns.judged(runs[key].at(200))

    for run in runs.values():
        turns.judged(run.at(200))
    for _ in range(50):
        time.now += 2
        assert all(turns.put_off(run.at(201)) for run in runs.values())
        turns.take(judge, everyone=False, crowded=True)
    assert 0.002 * len(judged) / time.now == pytest.approx(judging.CROWD_SHARE, rel=0.1)
    assert min(map(judged.count, runs)) >= len(judged) // len(runs)


def test_the_screen_says_when_it_is_behind():
    user = User(timers=Time().timers)
    user.feed.source.on_change(Snapshot((make_run("a", points=50),)))
    user.session.catch_up()
    tops = []
    for user.feed.source.lagging in (2.0, 42.0, 0.0):
        tops.append("".join(text for text, _ in user.session.draw()[0]).split()[-2:])
    assert tops == [["1", "running"], ["42s", "behind"], ["1", "running"]]
