"""Which logs a tuner's trial wrote. They must begin while it ran, and show by a name or a value that they are its."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from rltui.memo import Memo
from rltui.model import DATED, Membership, Run, Trial
from rltui.model.text import regex
from rltui.runs.assembly.assemble import QUARTER_HOUR, ZONE_REACH
from rltui.runs.trainings.traits import Traits, as_float32

_SLACK = 2.0  # seconds; some logs have their dates in whole ones
_PROMPT = 60.0  # seconds from a trial's start to its log's first point, where that is to be evidence
_PATTERN = 3  # trials that must agree before their likeness is no chance
_TRIAL_NUMBER = regex(r"(?i)(?<![a-z])trial[-_ =#/]?(\d{1,9})(?!\d)")
_NUMBER = regex(r"\d{1,9}")


class _Side(NamedTuple):
    """All that decides a tie, of a trial or a log. More points do not change it."""

    key: str
    name: str  # with its title
    began: float
    drawn: frozenset[float]  # its settings that have too many digits to have been typed
    settings: dict[str, Hashable]
    trial: Trial | None
    study: str


class _Tie(NamedTuple):
    trial: str  # its run's key
    why: str
    until: float  # by the log's clock


class Trials:
    """For one thread."""

    def __init__(self) -> None:
        self._sides = Memo[_Side]()
        self._ties = Memo[dict[str, _Tie]]()
        self._shown = Memo[Run]()

    def tied(self, trials: Sequence[Run], others: list[Run]) -> list[Run]:
        """All of them, with each trial that has logs given to those."""
        for memo in (self._sides, self._ties, self._shown):
            memo.next_round()
        if not trials:
            return others
        sides = [self._sides.get(run, None, partial(_side, run)) for run in (*trials, *others)]
        ties = self._ties.get(None, sides, partial(_ties, sides[: len(trials)], sides[len(trials) :]))
        active = _activity(sides[: len(trials)], others, sides[len(trials) :])
        members = {
            run.key: self._shown.get(run, active.get(run.key), partial(_member, run, active.get(run.key)))
            for run in trials
        }
        runs, taken = [], set()
        for run in others:
            if (tie := ties.get(run.key)) and _last_date(run) <= tie.until:
                taken.add(tie.trial)
                inputs = members[tie.trial], tie
                run = self._shown.get(run, inputs, partial(_with_trial, run, *inputs))
            runs.append(run)
        return runs + [run for key, run in members.items() if key not in taken]


def _side(run: Run) -> _Side:
    traits, trial = Traits(run), run.trial
    began = trial.started if trial else traits.dates[0] if traits.dates else run.active_at
    floats = [value for value in (*run.config.values(), *traits.constants.values()) if isinstance(value, float)]
    drawn = (value for value in floats if not math.isclose(value, float(f"{value:.4g}"), rel_tol=1e-6))
    name, study = f"{run.name}\n{run.title or ''}", _study_key(run)
    return _Side(run.key, name, began or 0.0, frozenset(as_float32(list(drawn))), traits.settings, trial, study)


def _study_key(run: Run) -> str:
    return run.key.rpartition("/")[0] if run.trial else ""


def _last_date(run: Run) -> float:
    """By its own clock if it has one, since a file's time also moves when it is flushed or copied."""
    time = run.track.time[-1] if run.track and not run.track.watched else math.nan
    return float(time) if time >= DATED else run.active_at or 0.0


def _ties(trials: Sequence[_Side], logs: Sequence[_Side]) -> dict[str, _Tie]:
    """By the key of each log that one trial alone has a right to."""
    marked: defaultdict[Hashable, list[tuple[_Side, str]]] = defaultdict(list)
    for log in logs:
        for number in _TRIAL_NUMBER.findall(log.name)[-1:]:
            marked["number", int(number)].append((log, "its number in the name"))
        for value in log.drawn:
            marked["value", value].append((log, "a parameter's value"))
    studies: defaultdict[str, list[_Side]] = defaultdict(list)
    for trial in trials:
        studies[trial.study].append(trial)
    found: defaultdict[str, dict[str, _Tie]] = defaultdict(dict)
    for own in studies.values():
        pairs = [(trial, *log) for trial in own for mark in _marks(trial) for log in marked.get(mark, ())]
        shift = _zone_shift(pairs)
        pairs = [pair for pair in pairs if _fits(pair[0], pair[1], shift)]
        for trial, log, why in (*pairs, *_in_series(own, logs)):
            found[log.key].setdefault(trial.key, _Tie(trial.key, why, _until(trial, shift)))
    return {key: next(iter(ties.values())) for key, ties in found.items() if len(ties) == 1}


def _marks(trial: _Side) -> list[Hashable]:
    return [("number", trial.trial and trial.trial.number), *(("value", value) for value in trial.drawn)]


def _until(trial: _Side, shift: float) -> float:
    return ((trial.trial and trial.trial.ended) or math.inf) + shift + _SLACK


def _fits(trial: _Side, log: _Side, shift: float) -> bool:
    during = trial.began > 0 and trial.began + shift - _SLACK <= log.began <= _until(trial, shift)
    return during and all(log.settings.get(key, value) == value for key, value in trial.settings.items())


def _zone_shift(pairs: Sequence[tuple[_Side, _Side, str]]) -> float:
    """A storage's dates may name no zone. Another zone shows in that several logs begin just that much later."""
    leads = {(trial.key, *divmod(log.began - trial.began + _SLACK, QUARTER_HOUR)) for trial, log, _ in pairs}
    prompt = {(key, quarters * QUARTER_HOUR) for key, quarters, rest in leads if rest < _PROMPT}
    votes = Counter(shift for _, shift in prompt if abs(shift) <= ZONE_REACH)
    shifts = [0.0, *(shift for shift, count in votes.most_common(1) if count >= _PATTERN)]
    return max(shifts, key=lambda shift: len({trial.key for trial, log, _ in pairs if _fits(trial, log, shift)}))


def _in_series(trials: Sequence[_Side], logs: Sequence[_Side]) -> Iterator[tuple[_Side, _Side, str]]:
    """Logs whose names differ only in numbers, and that keep step with trials that ran one at a time.

    Either a number rises with the trial's, as in PPO_1 and PPO_2, or one such log begins just after each trial does.
    """
    alike: defaultdict[str, list[tuple[_Side, _Side]]] = defaultdict(list)
    series: defaultdict[Hashable, list[tuple[_Side, _Side]]] = defaultdict(list)
    starts, ends = np.array([(one.began, _until(one, -_SLACK)) for one in trials]).T
    for log in logs:
        during = [trials[at] for at in np.flatnonzero((starts <= log.began) & (log.began <= ends))[:2]]
        if len(during) == 1 and (trial := during[0].trial) and _fits(during[0], log, 0):
            form = _NUMBER.sub("#", log.key)
            alike[form].append((during[0], log))
            for place, number in enumerate(_NUMBER.findall(log.key)):
                series[form, place, int(number) - trial.number].append((during[0], log))
    for pairs in series.values():
        if len({trial.key for trial, _ in pairs}) >= _PATTERN:
            yield from ((trial, log, "a number in the name that rises with each trial") for trial, log in pairs)
    for pairs in alike.values():
        if len(pairs) == len({trial.key for trial, log in pairs if log.began - trial.began < _PROMPT}) >= _PATTERN:
            yield from ((trial, log, "the start of one such log with each trial") for trial, log in pairs)


def _activity(trials: Sequence[_Side], logs: Sequence[Run], sides: Sequence[_Side]) -> dict[str, bool | None]:
    """For each study's last trial, whether the launcher of the logs within it is active, tied or not."""
    watched = [(side.began, log) for log, side in zip(logs, sides, strict=True) if log.sweep]
    found = {}
    for last in {trial.study: trial for trial in sorted(trials, key=lambda trial: _until(trial, 0))}.values():
        within = (log for began, log in watched if 0 < last.began <= began and _last_date(log) <= _until(last, 0))
        seen = {log.sweep.active for log in within if log.sweep}
        found[last.key] = seen.pop() if len(seen) == 1 else None
    return found


def _member(run: Run, active: bool | None) -> Run:
    trial, source = run.trial, f"the study in {run.path.rpartition('/')[2]}"
    assert trial
    sweep = Membership(_study_key(run), trial.study, source, started=trial.number + 1, pruned=trial.pruned)
    return replace(run, sweep=replace(sweep, active=active))


def _with_trial(log: Run, run: Run, tie: _Tie) -> Run:
    """The logs keep their name, headline and progress. The trial says how they ended, unless they know the error."""
    assert run.trial and run.sweep
    same_end = log.end and run.end and log.end.outcome == run.end.outcome == "crashed"
    return replace(
        log,
        formats=(*log.formats, *run.formats),
        metrics={**log.metrics, **run.metrics},
        interpretation=log.interpretation if log.primary else run.interpretation,
        config={**log.config, **run.config},
        end=log.end if same_end else run.end or log.end,
        active_at=tie.until - _SLACK if run.trial.ended else log.active_at,
        warnings=(*log.warnings, *run.warnings),
        tags=tuple(dict.fromkeys((*log.tags, *run.tags))),
        note=log.note or run.note,
        sweep=replace(run.sweep, active=(log.sweep or run.sweep).active),
        trial=replace(run.trial, tie=tie.why),
    )
