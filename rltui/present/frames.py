"""`rltui.compare`: the tables of `rltui compare` as pandas frames."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from rltui.analysis.compare.groups import group
from rltui.analysis.compare.pooling import repeats_note
from rltui.analysis.compare.ranking import Baselines, Terms
from rltui.analysis.compare.statistics import Statistic
from rltui.analysis.compare.tasks import NO_TASK, find_tasks
from rltui.analysis.expressions import direction_note, mistake, series_of
from rltui.analysis.report import state_at
from rltui.analysis.study.building import check_baselines, study
from rltui.model import Run
from rltui.present import rankings
from rltui.present.rankings import ranking_notes
from rltui.userdata.baselines import read_baselines


def comparison(
    runs: list[Run],
    across: bool | None,
    task: str | None,
    baselines: str | os.PathLike[str] | Baselines | None,
    metric: str | None,
    group_by: str | Sequence[str],
    statistic: Statistic,
    better: str | None,
    common_step: bool,
) -> pd.DataFrame:
    if statistic not in ("mean", "iqm") or better not in (None, "higher", "lower"):
        raise ValueError("statistic is 'mean' or 'iqm', and better is 'higher' or 'lower'")
    if not any(series_of(run, metric) for run in runs):
        raise ValueError(mistake(runs, metric) if metric else "no run has a headline metric")
    if len({run.name for run in runs}) < len(runs):
        raise ValueError("two runs have the same name; load their folders in one call: rltui.load(first, second)")
    by = [key.strip() for key in group_by.split(",")] if isinstance(group_by, str) else group_by
    tasks, state = find_tasks(runs, task), state_at(time.time())
    scales = baselines if baselines is None or isinstance(baselines, Mapping) else read_baselines(baselines)
    terms = Terms(tasks, metric, by, statistic, better == "lower" if better else None, scales, common_step)
    assumed = [] if better else direction_note(runs, metric)
    insisted = across or baselines is not None
    if insisted or (across is None and tasks.differ):
        if not tasks.of:
            raise ValueError(f"{NO_TASK}; give task= a config key")
        if any(low == high for low, high in (scales or {}).values()):
            raise ValueError("a baseline's low and high are equal")
        check_baselines(scales, tasks)
        found = study(runs, state, terms)
        if insisted or found.ranked:
            return _frame(rankings.study_records(found), [*assumed, *found.method, *found.notes])
    scored, state, cut = terms.cut(runs, state)
    ranked = terms.rank(group(scored, by), state)
    return _frame(
        rankings.ranking_records(ranked),
        [*assumed, *cut, *ranking_notes(ranked), *([] if by else repeats_note(scored))],
    )


def _frame(records: list[dict[str, Any]], notes: list[str]) -> pd.DataFrame:
    frame = pd.json_normalize([record | {"notes": ", ".join(record["notes"])} for record in records])
    figures = frame.columns.difference(["group", "runs", "metric", "n", "task", "notes"])
    frame = frame.astype(dict.fromkeys(figures, float))
    frame.attrs["notes"] = notes
    return frame
