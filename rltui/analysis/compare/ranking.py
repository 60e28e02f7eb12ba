"""Which group is best and how sure that is, at each run's end or at the last step that all have reached."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rltui.analysis.compare.code import code_doubt
from rltui.analysis.compare.groups import Group
from rltui.analysis.compare.rivals import FEWEST, NO_METRIC, NOT_FINITE, SHORT, Rivals, StateOf, find_rivals
from rltui.analysis.compare.statistics import Statistic, centre, interval
from rltui.analysis.compare.tasks import Tasks, find_tasks
from rltui.analysis.expressions import series_of, up_to
from rltui.analysis.findings.numeric import OPTIMISED
from rltui.analysis.metrics import scores
from rltui.analysis.report import examination_of, warning_kinds
from rltui.analysis.runs import per_run
from rltui.analysis.wording import amount, count
from rltui.model import Run, printable
from rltui.vocabulary import kind_of

Baselines = Mapping[str, tuple[float, float]]  # a task's low and high score

# Seeds that end within the tenth which the final score covers are still comparable.
SAME_LENGTH = 0.9
WARNED = "warning:"  # begins the note on a group that has a run with a warning
DIVERGED_LAST = "A smaller share of diverged seeds ranks first, whatever the score."
FAR_APART = "Runs that start far apart may have other rewards; --task none ranks them together."
UNSETTLED = "The intervals of the first two overlap: these seeds do not settle which is better."


@dataclass(frozen=True)
class Standing:
    """A group's final scores. What cannot be known is None: all with no score, the interval with one."""

    group: Group
    metric: str | None
    scored: tuple[Run, ...] = ()  # those that may be ranked, or else all with a finite final score
    finals: tuple[float, ...] = ()  # of those runs
    mean: float | None = None
    iqm: float | None = None
    low: float | None = None  # the 95 % interval of the statistic that was ranked by
    high: float | None = None
    notes: tuple[str, ...] = ()  # short and printable: "overlaps #1", "1 crashed", "2 unfinished"
    diverged: int = 0  # of its runs
    seeds: int = 0  # those that have diverged or may be ranked; of the others it is too early to say
    rank: int | None = None  # from 1

    @property
    def n(self) -> int:
        return len(self.scored)


@dataclass(frozen=True)
class Ranking:
    rivals: Rivals
    standings: tuple[Standing, ...]  # the ranked ones, best first; then the others, in order of score
    notes: tuple[str, ...]  # printable sentences about the whole ranking

    @property
    def has_short_runs(self) -> bool:
        return SHORT in self.rivals.unranked.values()


@dataclass(frozen=True)
class Terms:
    """How runs are to be compared: the options of `rltui compare`."""

    tasks: Tasks
    metric: str | None = None  # None for each run's headline
    by: Sequence[str] = ()  # as for `group`
    statistic: Statistic = "mean"
    lower: bool | None = None  # whether lower is better, in place of what the runs say
    baselines: Baselines | None = None
    common_step: bool = False

    def cut(self, runs: Sequence[Run], state: StateOf) -> tuple[Sequence[Run], StateOf, list[str]]:
        """As `at_common_step`, if that is wanted."""
        return at_common_step(runs, state, self.tasks, self.metric) if self.common_step else (runs, state, [])

    def rank(self, groups: Sequence[Group], state: StateOf) -> list[Ranking]:
        return rank(groups, state, self.metric, self.statistic, self.lower, self.tasks)


def rank(
    groups: Sequence[Group],
    state: StateOf,
    metric: str | None = None,
    statistic: Statistic = "mean",
    lower: bool | None = None,
    tasks: Tasks | None = None,
) -> list[Ranking]:
    """A ranking for each task, metric and unit: by the share of diverged seeds, and then by final score.

    The arguments are those of `find_rivals`. A group whose runs are no rivals of each other stands in several.
    """
    runs = [run for one in groups for run in one.runs]
    found = find_rivals(runs, state, tasks or find_tasks(runs), metric, lower)
    rivals_of = {run: rivals for rivals in found for run in rivals.runs}
    entered: dict[Rivals, list[Group]] = {rivals: [] for rivals in found}
    for one in groups:
        # A seed that has no score yet stays with the others of its task.
        homes = {rivals.task: rivals for run in one.runs if (rivals := rivals_of[run]).metric}
        parts: dict[Rivals, list[Run]] = {}
        for run in one.runs:
            own = rivals_of[run]
            parts.setdefault(own if own.metric else homes.get(own.task, own), []).append(run)
        for rivals, members in parts.items():
            entered[rivals].append(one if len(parts) == 1 else replace(one, runs=tuple(members)))
    return [_ranking(rivals, own, state, statistic) for rivals, own in entered.items() if own]


def _ranking(rivals: Rivals, groups: list[Group], state: StateOf, statistic: Statistic) -> Ranking:
    sign = 1 if rivals.lower_is_better else -1
    by_score = sorted(
        (_standing(one, rivals, state, statistic) for one in groups),
        key=lambda one: (not one.n, sign * (getattr(one, statistic) or 0), one.group.name),
    )
    ranked = [one for one in by_score if one.n and one.scored[0] in rivals.places]
    unranked = [one for one in by_score if not (one.n and one.scored[0] in rivals.places)]
    ranked.sort(key=lambda one: diverged_share([one]))
    for index, one in enumerate(ranked):
        # The best group that it cannot be told from says the most.
        above = next((place for place in range(index) if _overlap(one, ranked[place])), None)
        overlap = () if above is None else (f"overlaps #{above + 1}",)
        ranked[index] = replace(one, rank=index + 1, notes=(*overlap, *one.notes))
    notes = [UNSETTLED] if len(ranked) > 1 and _overlap(ranked[0], ranked[1]) else []
    if rivals.by_start and ranked:
        notes.insert(0, FAR_APART)
    if len({diverged_share([one]) for one in ranked}) > 1:
        notes.append(DIVERGED_LAST)
    if uneven([max(last_steps(one.scored, rivals.metric)) for one in ranked]):
        notes.append("The groups ran for different lengths; each is scored on its own last tenth.")
    return Ranking(rivals, (*ranked, *unranked), tuple(notes))


def has_diverged(run: Run, rivals: Rivals, state: StateOf) -> bool:
    """Whether its score, a loss or a gradient has turned NaN or infinite for good."""
    reason = rivals.unranked.get(run)
    result = scores(run, rivals.metric)
    if reason == NOT_FINITE and result:  # some loggers write NaN until the first episode is over
        return math.isfinite(result.best) or state(run) != "running"
    if reason not in (None, SHORT):
        return False
    lost = (one.metric or "" for one in examination_of(run).findings if one.kind == "nan")
    return any(name == rivals.metric or kind_of(name) in OPTIMISED for name in lost)


def diverged_share(standings: Sequence[Standing]) -> float:
    return sum(one.diverged for one in standings) / max(sum(one.seeds for one in standings), 1)


def comparability(runs: Sequence[Run], metric: str | None = None, tasks: Tasks | None = None) -> list[str]:
    """Printable warnings for runs that share a chart of `metric`, or of their headlines."""
    curves = {run: series for run in runs if (series := series_of(run, metric))}
    names = {run: metric or run.primary or "" for run in curves}
    units = sorted({series.unit for series in curves.values()})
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


def last_steps(runs: Sequence[Run], metric: str | None) -> list[float]:
    return [series.step.item(-1) for run in runs if (series := series_of(run, metric))]


def _only_end(run: Run, metric: str | None) -> bool:
    """Whether its curve is shorter than the tenth that a final score stands for, as that of a brief resume is."""
    series = series_of(run, metric)
    return bool(series and len(series) >= FEWEST and series.step[0] > SAME_LENGTH * series.step[-1])


def uneven(lengths: Sequence[float]) -> bool:
    return bool(lengths) and min(lengths) < SAME_LENGTH * max(lengths)


def _overlap(one: Standing, other: Standing) -> bool:
    """A single run has no interval, and counts as overlapping where its score lies within the other's."""
    if max(one.n, other.n) < 2 or diverged_share([one]) != diverged_share([other]):
        return False
    lows, highs = zip(*((s.low, s.high) if s.n > 1 else (s.mean, s.mean) for s in (one, other)), strict=True)
    return bool(max(lows) <= min(highs))


def _standing(group: Group, rivals: Rivals, state: StateOf, statistic: Statistic) -> Standing:
    ranked = [run for run in group.runs if run in rivals.places]
    reasons = {run: rivals.unranked.get(run, NO_METRIC) for run in group.runs if run not in rivals.places}
    own = ranked or [run for run in group.runs if reasons[run] != NO_METRIC]
    finals = {run: result.final for run in own if (result := scores(run, rivals.metric))}
    scored = tuple(run for run, final in finals.items() if math.isfinite(final))
    values = np.array([finals[run] for run in scored])
    diverged = {run for run in group.runs if reasons.get(run) != NO_METRIC and has_diverged(run, rivals, state)}
    states = Counter(state(run) for run in group.runs if run.kind == "training")
    # With no end mark and no budget in the log, a complete run and an abandoned one look the same.
    unsure = states["ended"] + states["inactive"]
    fate = ", left out" if ranked else ""
    counts = {
        "diverged": len(diverged),
        **Counter(reason + fate for reason in reasons.values()),
        "crashed": states["crashed"],
        "unfinished": states.total() - states["finished"] - states["crashed"] - unsure,
        "not known to have finished": unsure,
    }
    notes = [*warning_note(group.runs), *(f"{count} {what}" for what, count in counts.items() if count)]
    if uneven(last_steps(scored, rivals.metric)):
        notes.append("lengths differ")
    if late := sum(_only_end(run, rivals.metric) for run in scored):
        notes.append(f"{late} logged only at the end")
    if group.runs[1:] and code_doubt(group.runs):
        notes.append("code may differ")
    mean, iqm = (float(centre(values, kind)) if len(values) else None for kind in ("mean", "iqm"))
    low, high = interval(values, statistic).tolist() if len(values) > 1 else (None, None)
    seeds = len(diverged.union(ranked))
    figures = tuple(values.tolist()), mean, iqm, low, high
    return Standing(group, rivals.metric, scored, *figures, tuple(notes), len(diverged), seeds)


def at_common_step(
    runs: Sequence[Run], state: StateOf, tasks: Tasks, metric: str | None = None
) -> tuple[list[Run], StateOf, list[str]]:
    """The runs with `metric` or their headline cut, each ranking at its own step; their states; and a note on it.

    A run that crashed or was stopped will get no further, and does not hold the others back. One that is still going
    counts as finished, since it has reached the step at which all are scored.
    """
    cut: dict[Run, Run] = {}
    states = {run.name: state(run) for run in runs}
    steps: dict[float, str] = {}
    for rivals in find_rivals(runs, state, tasks, metric):
        name = rivals.metric or ""
        trainings = [run for run in rivals.runs if name and run.kind == "training"]
        ends = dict(zip(trainings, last_steps(trainings, name), strict=True))
        if not ends:
            continue
        going = [end for run, end in ends.items() if states[run.name] not in ("crashed", "stopped")]
        step = min(going or ends.values())
        steps[step] = rivals.unit
        for run, end in ends.items():
            if end > step:
                cut[run] = _until(run, name, step)
            if end >= step and states[run.name] != "crashed":
                states[run.name] = "finished"
    span = amount(max(steps), steps[max(steps)]) if steps else "none"
    if len(steps) > 1:
        span = f"{count(min(steps))} to {span}"
    said = f"Runs are cut at the last step that {'all of a task' if tasks.differ else 'all'} have reached: {span}."
    return [cut.get(run, run) for run in runs], lambda run: states[run.name], [printable(said)]


_until = per_run(up_to)
