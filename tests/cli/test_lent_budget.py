"""Every command goes by what a run's finished siblings tell."""

import time
from dataclasses import replace

from rltui.analysis.peers import assess_all
from rltui.model import Job
from rltui.present.listing import choice_table
from rltui.present.sweeps import sweep_line
from tests.alerts.test_dispatch import Watcher
from tests.analysis.made_up import NOW
from tests.analysis.test_siblings import GRID, finished, run
from tests.cli.test_waiting_for_sweeps import through  # noqa: F401


def test_the_explanation_names_a_lent_budget():
    report = assess_all([*finished([10_000] * 2, total=None), run("young", 3000, total=None)], NOW)[-1]
    assert ("budget", "10k steps", "the end of 2 finished siblings") in choice_table(report)[1]


def test_a_timeout_tells_the_same_end_as_ls(through, monkeypatch):  # noqa: F811
    monkeypatch.setattr(time, "time", lambda: NOW)
    sweep = replace(GRID, total=4, active=True)
    runs = [*finished([10_000] * 2, sweep=sweep), run("young", 3000, slowness=2, sweep=sweep)]
    line = sweep_line(assess_all(runs, NOW)[-1].sweep, NOW)
    assert "ends about" in line and line in through(["wait", "--timeout", "0"], runs, status=124)


def test_an_alert_warns_of_a_time_limit_that_only_the_siblings_foretell():
    now = Watcher().now
    job, others = Job("7", "RUNNING", None, now + 1500, None), finished([10_000] * 2, active_at=now - 10)
    young = run("young", 3000, job=job, active_at=now)
    assert "time_limit" not in Watcher().sees(young)
    assert "time_limit" in Watcher().sees(*others, young)
