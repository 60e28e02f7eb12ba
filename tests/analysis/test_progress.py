import numpy as np
import pytest
from pytest import approx

from rltui.analysis.report import assess, last_end
from rltui.analysis.status.progress import throughput
from rltui.model import Run
from tests.analysis.made_up import NOW, paced, timed
from tests.making import changed


def progress(run):
    return assess(run, NOW).progress


def evaluated(points, every, pause):
    seconds = np.full(points, 10.0)
    seconds[every - 1 :: every] += pause
    return seconds


@pytest.mark.parametrize(
    ("seconds", "cut"),
    [
        pytest.param([10] * 200, 50, id="steady"),
        pytest.param([0.5] * 20 + [10] * 180, 40, id="quick warm-up"),
        pytest.param([60] * 10 + [10] * 190, 40, id="slow start"),
        pytest.param([10] * 60 + [30] * 140, 80, id="slowdown"),
        pytest.param([30] * 60 + [10] * 140, 80, id="speed-up"),
        pytest.param([10] * 47 + [30000] + [10] * 152, 50, id="suspended overnight"),
        pytest.param([10] * 49 + [30000] + [10] * 150, 50, id="just woken"),
        pytest.param(evaluated(400, 20, 200), 100, id="just after an evaluation"),
        pytest.param(evaluated(400, 20, 200), 119, id="just before an evaluation"),
        pytest.param(evaluated(400, 20, 200), 45, id="two evaluations"),
        pytest.param(([8] + [0.001] * 7) * 100, 203, id="parallel episodes"),
        pytest.param([0.1] * 10_000 + [0.3] * 90_000, 30_000, id="long"),
    ],
)
def test_time_left(seconds, cut):
    found = progress(paced(seconds[:cut], total=1000 * len(seconds)))
    assert found.remaining_seconds == approx(sum(seconds[cut:]), rel=0.06)
    assert found.remaining_low < found.remaining_seconds < found.remaining_high


def test_two_slow_points_are_enough():
    found = progress(timed([1, 10_000, 20_000], [80, 12_000, 26_500], total=100_000))
    assert found.fraction == 0.2
    assert 29 < found.remaining_seconds / 3600 < 36
    assert found.interval_seconds == 14_500
    assert found.elapsed_seconds == 26_500


def test_the_range_is_wider_for_an_uneven_pace():
    uneven = np.repeat(np.random.default_rng(0).uniform(7, 13, 10), 10)
    narrow, wide = (progress(paced(seconds, total=200_000)) for seconds in ([10] * 100, uneven))
    assert wide.remaining_high - wide.remaining_low > 3 * (narrow.remaining_high - narrow.remaining_low)


def test_whole_seconds_repeated_steps_and_missing_times():
    done = np.repeat(np.arange(1, 401) * 10, 2)
    time = np.floor(done / 70)
    time[1::2] = np.nan
    assert progress(timed(done, time)).rate == approx(70, rel=0.03)


def test_a_long_track_with_a_clock_on_few_rows():
    done = np.arange(8000.0)
    assert progress(timed(done, np.where(done % 8 == 3, done / 4, np.nan))).rate == approx(4)


@pytest.mark.parametrize(
    ("done", "time", "elapsed", "restarts"),
    [
        pytest.param([1, 2, 3, 4, 5, 6], [10, 20, 30, 10, 20, 30], 60, 1, id="the clock starts again"),
        pytest.param([1, 2, 3, 4, 3, 4, 5], [10, 20, 30, 40, 30, 40, 50], 50, 1, id="both go back"),
        pytest.param([1, 2, 3, 4, 3, 4, 5], NOW + np.array([0, 10, 20, 30, 9000, 9010, 9020]), 50, 1, id="dated"),
        pytest.param([1, 2, 3, 4, 1, 2, 3], [5, 10, 15, 20, 10, 20, 30], 30, 1, id="from scratch"),
        pytest.param([501, 502, 503], [10, 20, 30], 30, 0, id="not from zero"),
        pytest.param([1, 2, 3, 4, 500, 501], [10, 20, 30, 40, 50, 60], 60, 0, id="a later checkpoint"),
    ],
)
def test_resumes(done, time, elapsed, restarts):
    report = assess(timed(done, time, total=done[-1] + 100), NOW)
    assert report.progress.remaining_seconds == approx(1000)
    assert report.progress.elapsed_seconds == elapsed
    assert [found.kind for found in report.findings] == ["restart"] * restarts


def test_a_restart_is_placed_exactly_in_a_long_track():
    done = np.r_[0:70_001, 50_003:90_000]
    (found,) = assess(timed(done, np.r_[0:70_001, 0:39_997]), NOW).findings
    assert (found.kind, found.step) == ("restart", 50_003)


def test_files_written_side_by_side_are_no_restart():
    report = assess(timed([1, 2, 3, 4] * 3, NOW + np.array([0, 10, 20, 30] * 3)), NOW)
    assert (report.findings, report.progress.rate, report.progress.elapsed_seconds) == ((), approx(0.1), 30)


def test_episodes_out_of_order_are_no_restart():
    report = assess(timed([1, 0, 2, 3, 5, 4, 6, 7, 8, 9], NOW + np.arange(10) // 2, "episodes"), NOW)
    assert report.findings == ()
    assert report.progress.rate == approx(2, rel=0.25)


@pytest.mark.parametrize("time", [[36_000] * 3, [np.nan] * 3])
def test_no_rate_without_a_moving_clock(time):
    run = timed([100, 200, 300], time, total=1000)
    assert (progress(run).rate, progress(run).remaining_seconds, progress(run).fraction) == (None, None, 0.3)
    assert throughput(run) is None


def test_a_watched_run_has_a_rate_but_no_elapsed_time():
    found = progress(timed([500, 600, 700, 800], NOW + np.array([0, 1, 11, 21]), watched=True))
    assert (found.rate, found.elapsed_seconds) == (approx(10), None)


def test_no_track():
    found = progress(changed(Run("run", "run"), total=10))
    assert (found.done, found.total, found.fraction) == (None, 10, None)


def test_an_overshot_budget_leaves_nothing():
    found = progress(paced([1] * 5, total=4500))
    assert (found.fraction, found.remaining_seconds, found.remaining_high) == (1, 0, 0)


def test_a_typed_total_and_the_last_end():
    run = paced([10] * 10, active_at=NOW)
    assert progress(run).remaining_seconds is None
    reports = [assess(changed(run, total=total), NOW) for total in (20_000, 50_000, None)]
    assert last_end(reports) == approx(NOW + 400, abs=0.01)
    assert last_end(reports[2:]) is None


def test_throughput_follows_the_pace():
    curve = throughput(paced([10] * 100 + [20] * 100))
    assert (curve.value[0], curve.value[-1], curve.step[-1]) == (approx(100), approx(50), 200_000)


@pytest.mark.parametrize("goes_on", [True, False])
def test_the_range_holds_a_steady_drift_whether_or_not_it_goes_on(goes_on):
    seconds = np.linspace(10, 40, 200) * np.random.default_rng(0).uniform(0.95, 1.05, 200)
    truth = seconds[60:].sum() if goes_on else 140 * seconds[50:60].mean()
    estimate = progress(paced(seconds[:60], total=200_000))
    assert estimate.remaining_low < truth < estimate.remaining_high
    assert estimate.remaining_seconds == approx(truth, rel=0.3)
