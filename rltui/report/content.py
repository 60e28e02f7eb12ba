"""What a report says, as plain values. Whatever may hold text from a log is marked, so that each form can quote it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rltui.analysis.compare.code import CODE, changed_files, code_doubt
from rltui.analysis.compare.differences import differences, sameness, short_keys
from rltui.analysis.compare.groups import group
from rltui.analysis.compare.pooling import repeats
from rltui.analysis.compare.ranking import Ranking, Standing, Terms
from rltui.analysis.compare.tasks import find_tasks
from rltui.analysis.findings.finding import WARNINGS
from rltui.analysis.metrics import scores
from rltui.analysis.report import Report, assess
from rltui.analysis.runs import parted
from rltui.analysis.status.state import DAY, ENDED
from rltui.analysis.study.building import study
from rltui.analysis.study.results import Entrant, Study
from rltui.analysis.sweeps import sweeps_in
from rltui.analysis.wording import clock_time, config_text, duration, number, sentence
from rltui.model import Run
from rltui.present.describe import amount_done
from rltui.present.sweeps import sweep_words
from rltui.runs.trainings.relaunches import replaced

_MOST_LISTED = 3  # warnings or doubts under one item; more are counted
_MOST_DIFFERENCES = 5
_CUT_SHORT = ("stopped", "unreachable", "inactive")
_OWN_UNITS = ("steps", "episodes", "iterations", "epochs", "updates", "frames")  # any other may be a log's word


class Quoted(NamedTuple):
    """Raw text of any length, which a log may have written."""

    text: str


Line = tuple[str | Quoted, ...]  # a plain string is the report's own words


class Item(NamedTuple):
    line: Line
    details: Sequence[Line] = ()
    command: tuple[str, ...] = ()  # the words after `rltui` that tell more of it, not yet quoted for a shell
    kind: str = ""  # under which it is counted if it is left out, such as "crashed"
    weight: int = 1  # how many it counts for


class Section(NamedTuple):
    title: str
    items: Sequence[Item]  # the most pressing first; never empty
    command: tuple[str, ...]  # that gives them all
    share: float = 1  # of the room, where not all items fit


class Content(NamedTuple):
    opening: Sequence[str]  # sentences
    sections: Sequence[Section]


def content(
    reports: Sequence[Report],
    now: float,
    since: float | None = None,
    scope: Sequence[str] = (),
    problems: Sequence[str] = (),
    unlisted: int = 0,
) -> Content:
    """`since` is in seconds. `scope` is the words that give a command these runs.

    `problems` belong to no run. `unlisted` counts the runs that are hidden or that the filter left out.
    """
    news = [one for one in reports if since is None or has_changed(one, now - since)]
    news.sort(key=lambda one: -(one.run.active_at or 0))
    attention = list(_attention(news, now, scope))
    unread = [Item((Quoted(problem),), kind="faults outside the runs") for problem in problems]
    sections = [
        Section("Needs attention", attention, ("ls", *scope), share=3),
        Section("Running", list(_running(news, now)), ("ls", *scope), share=2),
        Section("Best", list(_best(reports, {one.run for one in news}, scope)), ("compare", *scope)),
        Section("In doubt", [*_doubts([one.run for one in news], scope), *unread], ("show", "--explain", *scope)),
        Section("Ended", list(_ended(news, now)), ("ls", *scope), share=0.5),
    ]
    states = Counter(one.status.state for one in reports).most_common()
    opening = [f"{_runs(len(reports))}: {', '.join(f'{count:,} {state}' for state, count in states)}."]
    if unlisted:
        opening.append(f"Left out: {_runs(unlisted)} more, hidden or not in the filter.")
    if since is not None:
        rest = f"; left out: {_runs(len(reports) - len(news))} with no change" if len(news) < len(reports) else ""
        opening.append(f"{_runs(len(news))} changed in the last {duration(since)}{rest}.")
    if news and not attention:
        opening.append(f"No warning was found{'' if since is None else ' in those that changed'}.")
    return Content(opening, [one for one in sections if one.items])


def has_changed(report: Report, then: float) -> bool:
    """Silence is a change too, where it has turned into a stall. A run with no time may have changed."""
    run = report.run
    if run.active_at is None or run.unreachable or max(run.active_at, (run.job and run.job.ended_at) or 0) >= then:
        return True
    return assess(run, then).status.state != report.status.state


def as_path(path: str) -> str:
    """So that no command takes it for an option."""
    return f"./{path}" if path.startswith("-") else path


def _about(runs: Sequence[Run], scope: Sequence[str]) -> tuple[str, ...]:
    """The words that pick these runs. Their own paths would not do, since one file may hold several."""
    escaped = (run.name.replace('"', '"\'"\'"') for run in runs)
    names = ",".join(name if re.fullmatch(r"[\w./-]+", name) else f'"{name}"' for name in escaped)
    return (*(word for word in scope if not word.startswith("--filter=")), "--filter", f"name={names}")


def _runs(count: int) -> str:
    return f"{count:,} {'run' if count == 1 else 'runs'}"


def _named(runs: Sequence[Run]) -> Line:
    first = runs[0]
    title = (" (", Quoted(first.title), ")") if first.title and first.title not in first.name else ()
    others = (" and ", Quoted(runs[1].name)) if len(runs) == 2 else (f" and {len(runs) - 1:,} more",)
    return (Quoted(first.name), *title, *(others if runs[1:] else ()))


def _listed(lines: Sequence[Line], what: str, most: int = _MOST_LISTED) -> list[Line]:
    rest = len(lines) - most
    return [*lines[:most], (f"Left out: {rest:,} more {what}.",)] if rest > 1 else list(lines)


def _has_failed(report: Report) -> bool:
    """With no budget, a log that fell silent may well be complete, and is worth a look only while that is news."""
    status = report.status
    if status.state == "inactive" and not report.progress.total:
        return report.run.kind == "training" and (status.silent_seconds or DAY) < DAY
    return status.state in ("crashed", "stalled", *_CUT_SHORT) and not report.was_pruned


def _alarms(report: Report) -> tuple[tuple[str, str], ...]:
    """The kind and the message of each: a bad status first, and then the gravest."""
    found = [one for one in report.findings if one.severity == "warning" and one.kind not in ("crash", "stall")]
    status = [(report.status.state, report.status.evidence)] if _has_failed(report) else []
    return (*status, *((one.kind, one.message) for one in found))


def _attention(reports: Sequence[Report], now: float, scope: Sequence[str]) -> Iterator[Item]:
    """What still holds a machine comes first, and what was launched again last. Runs with one fate share an item."""
    gravity = {kind: place for place, kind in enumerate(("crashed", "stalled", *WARNINGS, *_CUT_SHORT))}
    again = replaced(one.run for one in reports)
    alike = parted(filter(_alarms, reports), lambda one: (one.run.key in again, one.status.state, _alarms(one)))
    for sweep in sweeps_in(reports):
        if sweep.unstarted and not sweep.is_open(now):
            yield Item(("Sweep ", Quoted(sweep.name), f": {sweep_words(sweep, now)}"), kind="sweeps cut short")
    for key in sorted(alike, key=lambda key: (key[0], key[1] in ENDED, gravity.get(key[2][0][0], len(gravity)))):
        (is_replaced, state, alarms), runs = key, [one.run for one in alike[key]]
        where = "; the first " if runs[1:] else " "
        after = "; a later launch replaced it" if is_replaced else ""
        line = (*_named(runs), f": {state}{where}", *_got_to(alike[key][0], now), after)
        details = _listed([(Quoted(message),) for _, message in alarms], "warnings")
        kind = state if _has_failed(alike[key][0]) else "with warnings"
        yield Item(line, details, ("show", *_about(runs[:1], scope)), kind, len(runs))


def _done(report: Report) -> Line:
    if report.progress.done is None:
        return ("with no progress logged",)
    return ("at ", amount_done(report) if report.progress.unit in _OWN_UNITS else Quoted(amount_done(report)))


def _got_to(report: Report, now: float) -> Line:
    return (*_done(report), f", last written {clock_time(report.run.active_at, now)}" if report.run.active_at else "")


def _result(report: Report, which: str) -> Line:
    run, found = report.run, scores(report.run)
    if not found or run.doubts:
        return ("; its score is in doubt",) if run.doubts or run.mixed else ()
    verdict = run.kind if run.kind == "evaluation" else report.learning.state.replace("unknown", "")
    figure = f" {number(getattr(found, which))}"
    return (f"; {which} ", Quoted(run.primary or ""), figure, f", {verdict}" if verdict else "")


def _running(reports: Sequence[Report], now: float) -> Iterator[Item]:
    """The last to end comes first, so that it is never left out."""
    for sweep in sweeps_in(reports):
        if not sweep.is_over(now):
            yield Item(("Sweep ", Quoted(sweep.name), f": {sweep_words(sweep, now)}"), kind="sweeps")
    running = [one for one in reports if one.status.state == "running"]
    for one in sorted(running, key=lambda one: -(one.status.ends_at or 0)):
        end = "end not known" if one.progress.total else "end not known, as it states no budget"
        if one.status.ends_at:
            end = f"ends about {clock_time(one.status.ends_at, now)} (in {duration(one.status.left_seconds)})"
        line = (*_named([one.run]), ": ", *_done(one), f", {end}", *_result(one, "last"))
        yield Item(line, kind="running")


def _ended(reports: Sequence[Report], now: float) -> Iterator[Item]:
    for one in reports:
        if one.status.state in ENDED and not _alarms(one):
            state = "pruned" if one.was_pruned else one.status.state
            yield Item((*_named([one.run]), f": {state} ", *_got_to(one, now), *_result(one, "final")), kind=state)


def _best(reports: Sequence[Report], news: set[Run], scope: Sequence[str]) -> Iterator[Item]:
    """Over all tasks, and then of each ranking, the largest first. The runs that did not change still compete."""
    states = {one.run: one.status.state for one in reports}
    runs = list(states)
    terms = Terms(find_tasks(runs))
    overall = study(runs, states.__getitem__, terms) if news and terms.tasks.differ else None
    if overall and overall.ranked[1:] and overall.counted[1:]:
        yield _overall(overall, scope)
    for ranking in sorted(terms.rank(group(runs), states.__getitem__), key=lambda one: -len(one.rivals.places)):
        if len(ranking.rivals.places) > 1 and news.intersection(ranking.rivals.runs):
            yield _winner(ranking, scope)


def _overall(found: Study, scope: Sequence[str]) -> Item:
    def scored(one: Entrant) -> Line:
        assert one.overall
        low, high = one.overall.low, one.overall.high
        interval = "" if low is None else f" (95% interval {number(low)} to {number(high)})"
        notes = (", ", Quoted(", ".join(one.notes))) if one.notes else ()
        return (Quoted(one.name), f" with {number(one.overall.iqm)}{interval}", *notes)

    best, second, *_ = found.ranked
    line = (f"Over {len(found.counted):,} tasks by normalised IQM, first of {len(found.ranked):,}: ", *scored(best))
    caveats = _listed([(Quoted(note),) for note in found.notes], "caveats")
    return Item(line, [("Next: ", *scored(second)), *caveats], ("compare", "--across", *scope), "rankings")


def _winner(ranking: Ranking, scope: Sequence[str]) -> Item:
    rivals = ranking.rivals
    best, *others = (one for one in ranking.standings if one.rank)
    task = (" on ", Quoted(rivals.task)) if rivals.task else ()
    objective = (" (", Quoted(rivals.objective), ")") if rivals.objective else ()
    order = f", first of {len(others) + 1:,}: " if others else ", the only setting: "
    order = f" (lower is better){order}" if rivals.lower_is_better else order
    line = ("Final ", Quoted(rivals.metric or ""), *objective, *task, order, *_scored(best))
    details: list[Line] = []
    command: tuple[str, ...] = ()
    if others:
        details = [("Next: ", *_scored(others[0])), *_differences(best.scored, others[0].scored)]
        pair = best.scored[0], others[0].scored[0]
        command = ("diff", *(["--code"] if any(changed_files(pair)) else []), *_about(pair, scope))
    caveats = list(ranking.notes)
    if others and min(best.n, others[0].n) == 1:
        caveats.append("With a single seed, the gap may be luck.")
    if unranked := Counter(rivals.unranked.values()):
        caveats.append(f"Not ranked: {', '.join(f'{count:,} {why}' for why, count in unranked.items())}.")
    return Item(line, [*details, (" ".join(caveats),)] if caveats else details, command, "rankings")


def _scored(one: Standing) -> Line:
    interval = f"mean of {one.n:,} seeds, 95% interval {number(one.low)} to {number(one.high)}" if one.n > 1 else ""
    remarks = "; ".join(filter(None, (interval, *one.notes)))
    name = _named(one.scored) if len(one.group.runs) == 1 else (Quoted(one.group.name),)
    return (*name, f" with {number(one.mean)}", f" ({remarks})" if remarks else "")


def _differences(best: Sequence[Run], second: Sequence[Run]) -> list[Line]:
    """What is known of both sides and differs, the code first."""
    both = [*best, *second]
    sides = best[0].name, second[0].name
    found = [one for one in differences(both) if not one.noise and one.unknown.isdisjoint(sides)]
    found = [one for one in found if one.setting_of(sides[0]) != one.setting_of(sides[1])]
    found.sort(key=lambda one: (not one.key.startswith(CODE), not all(name in one.values for name in sides)))
    doubt = code_doubt(both)  # it may name a file
    if not found:
        return [("No setting is known to differ, but ", Quoted(doubt)) if doubt else (sentence(sameness(both)),)]
    short = short_keys([one.key for one in found])
    lines: list[Line] = []
    for one in found:
        ours, theirs = (Quoted(config_text(one.values[name])) if name in one.values else "not set" for name in sides)
        if one.key.startswith(CODE):
            lines.append(("Their code differs in ", Quoted(one.key.removeprefix(CODE))))
        else:
            lines.append(("The best has ", Quoted(short[one.key]), " ", ours, ", the next ", theirs))
    return _listed(lines, "differences", _MOST_DIFFERENCES) + ([(Quoted(doubt),)] if doubt else [])


def _doubts(runs: Sequence[Run], scope: Sequence[str]) -> Iterator[Item]:
    def messages(run: Run) -> tuple[str, ...]:
        return (*(one.message for one in run.doubts), *run.warnings)

    alike = parted(filter(messages, runs), lambda run: (bool(run.doubts), messages(run)))
    for (doubted, said), own in sorted(alike.items(), key=lambda pair: not pair[0][0]):
        kind = "in doubt" if doubted else "with reading warnings"
        line = (*_named(own), ": in doubt, so no verdict and no rank" if doubted else ": read with warnings")
        details = _listed([(Quoted(one),) for one in said], "of these")
        yield Item(line, details, ("show", *_about(own[:1], scope)), kind, len(own))
    for same in repeats(runs):
        line = (*_named(same), " look like repeats, but nothing shows that only the seed differs: each counts alone")
        yield Item(line, kind="that look like repeats", weight=len(same))
