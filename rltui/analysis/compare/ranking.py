"""Which group is best and how sure that is, at each run's end or at the last step that all have reached."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rltui.analysis.compare.groups import Group
from rltui.analysis.compare.statistics import Statistic, centre, interval
from rltui.analysis.compare.tasks import Tasks, find_tasks
from rltui.analysis.metrics import lower_is_better, scores
from rltui.analysis.report import warning_kinds
from rltui.analysis.traces import standing_points
from rltui.analysis.wording import amount, count
from rltui.model import Run, Series, printable
from rltui.model.series import SeriesMemo
from rltui.vocabulary import kind_of

# Seeds that end within the tenth which the final score covers are still comparable.
SAME_LENGTH = 0.9
WARNED = "warning:"  # begins the note on a group that has a run with a warning


@dataclass(frozen=True)
class Standing:
    """A group's final scores. What cannot be known is None: all with no score, the interval with one."""

    group: Group
    metric: str | None
    n: int  # the runs that have a finite final score
    mean: float | None
    iqm: float | None
    low: float | None  # the 95 % bootstrap interval of the statistic that was ranked by
    high: float | None
    notes: tuple[str, ...]  # short and printable: "overlaps #1", "1 crashed", "2 unfinished"
    scored: tuple[Run, ...] = ()  # the `n` runs


@dataclass(frozen=True)
class Ranking:
    standings: tuple[Standing, ...]  # best first
    lower_is_better: bool
    notes: tuple[str, ...]  # printable sentences about the whole comparison


def rank(
    groups: Sequence[Group],
    state: Callable[[Run], str],
    metric: str | None = None,
    statistic: Statistic = "mean",
    lower: bool | None = None,
    tasks: Tasks | None = None,
) -> Ranking:
    """By final score of `metric`, or of each run's headline. `state` gives a run's status, such as "crashed".

    `lower` says whether lower is better, and `tasks` which task each run has, in place of what the runs say.
    """
    runs = [run for one in groups for run in one.runs if (metric or run.primary) in run.metrics]
    if not metric:  # a run that has logged only its speed so far has no score to set beside the others' returns
        runs = [run for run in runs if kind_of(run.primary or "").is_signal] or runs
    scorable = {run for run in runs if not run.mixed}
    directions = Counter(lower_is_better(run, metric) for run in runs)
    notes = comparability(runs, metric, tasks)
    if lower is None:
        lower = directions[True] > directions[False]
        if len(directions) > 1:
            notes.append(
                f"Some headlines should rise and others fall; ranked {'lowest' if lower else 'highest'} first."
            )
    sign = 1 if lower else -1
    standings = sorted(
        (_standing(one, scorable, state, metric, statistic) for one in groups),
        key=lambda one: (not one.n, sign * (getattr(one, statistic) or 0), one.group.name),
    )
    for index, one in enumerate(standings):
        # The best group that it cannot be told from says the most.
        above = next((place for place in range(index) if _overlap(one, standings[place])), None)
        if above is not None:
            standings[index] = replace(one, notes=(f"overlaps #{above + 1}", *one.notes))
    if len(standings) > 1 and _overlap(standings[0], standings[1]):
        notes.insert(0, "The intervals of the first two overlap: these seeds do not settle which is better.")
    reached = [max(ends) for one in groups if (ends := _last_steps(one, metric))]
    if reached and min(reached) < SAME_LENGTH * max(reached):
        notes.append("The groups ran for different lengths; each is scored on its own last tenth.")
    return Ranking(tuple(standings), lower, tuple(notes))


def comparability(runs: Sequence[Run], metric: str | None = None, tasks: Tasks | None = None) -> list[str]:
    """Printable warnings for runs that are set side by side on `metric`, or on their headlines."""
    names = {run: name for run in runs if (name := metric or run.primary or "") in run.metrics}
    units = sorted({run.metrics[name].unit for run, name in names.items()})
    headlines = sorted(set(names.values()))
    mixed = (tasks.among(names) if tasks else find_tasks(list(names))).warning()
    notes = [mixed] if mixed else []
    if len(units) > 1:
        notes.append(f"Step units differ: {', '.join(units)}.")
    if len(headlines) > 1:
        notes.append(f"Headlines differ: {', '.join(headlines[:4])}{', ...' if headlines[4:] else '.'}")
    return [printable(note) for note in notes]


def warning_note(runs: Sequence[Run]) -> list[str]:
    """One note if any of these runs has a warning, such as "warning: collapse in 1 of 3"."""
    warned = [kinds for run in runs if (kinds := warning_kinds(run))]
    which = ", ".join(dict.fromkeys(kind for kinds in warned for kind in kinds))
    share = f" in {len(warned)} of {len(runs)}" if len(runs) > 1 else ""
    return [f"{WARNED} {which}{share}"] if warned else []


def _last_steps(group: Group, metric: str | None) -> list[float]:
    return [float(series.step[-1]) for run in group.runs if (series := run.metrics.get(metric or run.primary or ""))]


def _overlap(one: Standing, other: Standing) -> bool:
    """A single run has no interval, and counts as overlapping where its score lies within the other's."""
    if one.mean is None or other.mean is None or max(one.n, other.n) < 2:
        return False
    lows, highs = zip(*((s.low, s.high) if s.n > 1 else (s.mean, s.mean) for s in (one, other)), strict=True)
    return bool(max(lows) <= min(highs))


def _standing(
    group: Group, scorable: set[Run], state: Callable[[Run], str], metric: str | None, statistic: Statistic
) -> Standing:
    finals = {run: result.final for run in group.runs if run in scorable and (result := scores(run, metric))}
    scored = tuple(run for run, final in finals.items() if math.isfinite(final))
    values = np.array([finals[run] for run in scored])
    states = Counter(state(run) for run in group.runs)
    ends, mixed = _last_steps(group, metric), sum(run.mixed for run in group.runs)
    # With no end mark and no budget in the log, a complete run and an abandoned one look the same.
    unsure = states["ended"] + states["inactive"]
    counts = {
        "crashed": states["crashed"],
        "unfinished": len(group.runs) - states["finished"] - states["crashed"] - unsure,
        "not known to have finished": unsure,
        "ended in NaN or infinity, left out": len(finals) - len(values),
        "with two trainings in one log, left out": mixed,
        "without the metric": len(group.runs) - len(finals) - mixed,
    }
    notes = [*warning_note(group.runs), *(f"{count} {what}" for what, count in counts.items() if count)]
    if ends and min(ends) < SAME_LENGTH * max(ends):
        notes.append("lengths differ")
    names = Counter(run.primary for run in finals if run.primary)
    metric = metric or (names.most_common(1)[0][0] if names else None)
    mean, iqm = (float(centre(values, kind)) if len(values) else None for kind in ("mean", "iqm"))
    low, high = interval(values, statistic).tolist() if len(values) > 1 else (None, None)
    return Standing(group, metric, len(values), mean, iqm, low, high, tuple(notes), scored)


def at_common_step(
    runs: Sequence[Run], state: Callable[[Run], str], tasks: Tasks, metric: str | None = None
) -> tuple[list[Run], Callable[[Run], str], list[str]]:
    """The runs with `metric` or their headline cut, each task at its own step; their states; and a note on it.

    A run that crashed or was stopped will get no further, and does not hold the others back. One that is still going
    counts as finished, since it has reached the step at which all are scored.
    """
    cut: dict[Run, Run] = {}
    states = {run.name: state(run) for run in runs}
    steps: dict[float, str] = {}
    for own in tasks.split(runs).values():
        series = {run: found for run in own if (found := run.metrics.get(metric or run.primary or ""))}
        for unit in {one.unit for one in series.values()}:
            ends = {run: float(one.step[-1]) for run, one in series.items() if one.unit == unit}
            going = [end for run, end in ends.items() if states[run.name] not in ("crashed", "stopped")]
            step = min(going or ends.values())
            steps[step] = unit
            for run, end in ends.items():
                name, part = metric or run.primary or "", _until(series[run], step)
                others = {key: value for key, value in run.metrics.items() if key != name}
                cut[run] = run if part is series[run] else replace(run, metrics=others | ({name: part} if part else {}))
                if end >= step and states[run.name] != "crashed":
                    states[run.name] = "finished"
    span = amount(max(steps), steps[max(steps)]) if steps else "none"
    if len(steps) > 1:
        span = f"{count(min(steps))} to {span}"
    said = f"Runs are cut at the last step that {'all of a task' if tasks.differ else 'all'} have reached: {span}."
    return [cut.get(run, run) for run in runs], lambda run: states[run.name], [printable(said)]


_PARTS = SeriesMemo[Series]()


def _until(series: Series, step: float) -> Series:
    if series.step[-1] <= step:
        return series
    return _PARTS.get(series, step, lambda: standing_points(series, step))
