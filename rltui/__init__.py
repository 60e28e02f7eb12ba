"""rltui: a terminal browser for reinforcement-learning runs."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    import pandas as pd

    from rltui.model import Run, Series
    from rltui.present.loaded import LoadedRun

__version__ = "0.1.0"
__all__ = ["compare", "evaluate", "load"]


def load(
    path: str | os.PathLike[str] = ".", *more: str | os.PathLike[str], total: float | None = None
) -> list[LoadedRun]:
    """Read every run under the given folders, files or URLs, with the user's settings.

    `total` is the budget for logs that state none. A missing path raises FileNotFoundError.
    Each metric's arrays are the caller's own to change. What could not be read is in its run's `warnings`, or where
    it belongs to no run, is reported through Python's `warnings`.
    """
    import time
    import warnings

    from rltui.analysis.peers import assess_all
    from rltui.model.text import printable
    from rltui.present.loaded import loaded
    from rltui.project import read_once
    from rltui.settings import load_settings

    snapshot = read_once([os.fspath(p) for p in (path, *more)], load_settings().reading(total))
    for problem in snapshot.problems:
        warnings.warn(printable(problem), stacklevel=2)
    return list(map(loaded, assess_all(snapshot.runs, time.time())))


def evaluate(run: Run, metric: str) -> Series:
    """The points of a metric or an expression, such as `cummax({eval/success})`, in arrays of the caller's own.

    A mistake in it, or a name that the run lacks, raises ValueError.
    """
    from dataclasses import replace

    from rltui.analysis.expressions import mistake, series_of

    # The caller may have changed the arrays, so nothing that was worked out of them before can be trusted.
    run = replace(run, metrics={name: replace(one, memo={}) for name, one in run.metrics.items()})
    if series := metric and series_of(run, metric):
        return series.copy()
    raise ValueError(mistake([run], metric) or "name a metric or an expression")


def compare(
    runs: Iterable[Run],
    *,
    across: bool | None = None,
    task: str | None = None,
    baselines: str | os.PathLike[str] | Mapping[str, tuple[float, float]] | None = None,
    metric: str | None = None,
    group_by: str | Sequence[str] = (),
    statistic: Literal["mean", "iqm"] = "mean",
    better: Literal["higher", "lower"] | None = None,
    common_step: bool = False,
) -> pd.DataFrame:
    """The table of `rltui compare --json`, a row for each group, best first. The arguments are its flags.

    `across` is on by default where a study can rank the settings over several tasks. The method and the warnings are
    in the frame's `attrs["notes"]`. An argument that fits no run raises ValueError.
    """
    from rltui.present.frames import comparison

    return comparison(list(runs), across, task, baselines, metric, group_by, statistic, better, common_step)
