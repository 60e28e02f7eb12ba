"""Which of a run's settings are known, and what tells runs apart where their configs do not."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence

from rltui.model import Run, Series, Value
from rltui.model.process import COMMAND
from rltui.model.series import SeriesMemo
from rltui.vocabulary import Kind, kind_of

# A config with fewer keys is a log's header, such as a monitor file's, and not the experiment's settings.
FULL_CONFIG = 5
SCRIPT = "script"


def own_keys(run: Run) -> int:
    """How many settings its log has, as opposed to its command line."""
    return sum(not key.startswith(COMMAND) for key in run.config)


def has_arguments(run: Run) -> bool:
    """Whether its command line is known, even if nothing was on it."""
    return bool(run.command) or any(key.startswith(COMMAND) for key in run.config)


def hints(runs: Sequence[Run]) -> Iterator[tuple[str, dict[str, Value]]]:
    """For runs whose logs lack a full config: their scripts, and constants that they log, such as a learning rate."""
    bare = [run for run in runs if own_keys(run) < FULL_CONFIG]
    yield SCRIPT, {run.name: posixpath.basename(run.program) for run in bare if run.program}
    for name in dict.fromkeys(name for run in bare for name in run.metrics if kind_of(name) is Kind.SCHEDULE):
        logged = {run.name: series for run in bare if (series := run.metrics.get(name))}
        steady = {run: series for run, series in logged.items() if _is_steady(series)}
        least = 1 if len(steady) == len(logged) else 2  # one point may be the start of a schedule
        # Event files hold float32, in which 0.001 is 0.0010000000475.
        yield name, {run: float(f"{series.value[0]:.6g}") for run, series in steady.items() if len(series) >= least}


_STEADY = SeriesMemo[bool]()


def _is_steady(series: Series) -> bool:
    value = series.value
    return _STEADY.extended(series, (), True, lambda steady, start: steady and bool((value[start:] == value[0]).all()))
