"""A study that is kept up to date says what a fresh one does, and leaves the unchanged runs alone."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import rltui
from rltui.analysis.compare.ranking import Terms
from rltui.analysis.compare.tasks import find_tasks
from rltui.analysis.study.building import study
from rltui.analysis.study.curves import normalised_curves
from rltui.memo import Memo
from rltui.model import Series
from rltui.present.rankings import study_records

HEADLINE = "rollout/ep_rew_mean"


@pytest.fixture
def runs(tmp_path):
    noise = np.random.default_rng(0)
    for algo, task, seed in product(("ppo", "sac"), ("Hopper-v4", "Ant-v4"), range(3)):
        folder = tmp_path / algo / task / f"seed{seed}"
        folder.mkdir(parents=True)
        rows = "".join(f"{100 * at},{at + noise.normal()}\n" for at in range(1, 31))
        (folder / "progress.csv").write_text(f"time/total_timesteps,{HEADLINE}\n{rows}")
        (folder / "config.json").write_text(f'{{"algo": "{algo}", "env_id": "{task}", "seed": {seed}}}')
    return rltui.load(tmp_path)


def grown(run):
    old = run.metrics[HEADLINE]
    new = Series(np.append(old.step, 3100), np.append(old.time, np.nan), np.append(old.value, 500), old.unit, old.memo)
    return replace(run, metrics={**run.metrics, HEADLINE: new})


def with_constant(run):
    old = run.metrics[HEADLINE]
    rate = Series(old.step, old.time, np.full(len(old), 1 / (1 + run.config["seed"])))
    return replace(run, metrics={**run.metrics, "train/learning_rate": rate})


def said(found):
    curves = {name: one.centre.value.tolist() for name, one in normalised_curves(found).items()}
    return study_records(found), found.notes, curves


def finished(run):
    return "finished"


@pytest.mark.parametrize("common_step", [False, True])
@pytest.mark.parametrize(
    "change", [grown, with_constant, lambda run: replace(run, config={**run.config, "algo": "td3"})]
)
def test_an_updated_study_equals_a_fresh_one(runs, change, common_step):
    terms, memo = Terms(find_tasks(runs), common_step=common_step), Memo()
    before = said(study(runs, finished, terms, memo))
    changed = [run if run.config["seed"] == 2 and change is not grown else change(run) for run in runs]
    copies = [replace(run, metrics={name: one.copy() for name, one in run.metrics.items()}) for run in changed]
    assert said(study(changed, finished, terms, memo)) == said(study(copies, finished, terms)) != before


def test_only_the_task_of_a_changed_run_is_ranked_again(runs):
    terms, memo = Terms(find_tasks(runs)), Memo()
    before = study(runs, finished, terms, memo)
    after = study([grown(runs[0]), *runs[1:]], finished, terms, memo)
    remade = [new.name for old, new in zip(before.tasks, after.tasks, strict=True) if new is not old]
    assert remade == [runs[0].config["env_id"]]
    crashed = study(runs, lambda run: "crashed" if run is runs[-1] else "finished", terms, memo)
    assert any("1 crashed" in one.notes for one in crashed.entrants)
