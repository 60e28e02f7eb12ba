"""What a report says, as plain values. Whatever may hold text from a log is marked, so that each form can quote it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rltui.analysis.compare.code import CODE, code_doubt
from rltui.analysis.compare.differences import differences, sameness, short_keys
from rltui.analysis.compare.groups import group
from rltui.analysis.compare.pooling import repeats
from rltui.analysis.compare.ranking import Ranking, Standing, Terms
from rltui.analysis.compare.tasks import find_tasks
from rltui.analysis.findings.finding import WARNINGS
from rltui.analysis.metrics import scores
from rltui.analysis.report import Report, assess
from rltui.analysis.runs import parted
from rltui.analysis.status.state import ENDED
from rltui.analysis.sweeps import sweeps_in
from rltui.analysis.wording import clock_time, config_text, duration, number
from rltui.model import Run
from rltui.present.describe import amount_done
from rltui.present.sweeps import sweep_words

_MOST_LISTED = 3  # warnings, doubts or settings under one item; more are counted
_CUT_SHORT = ("stopped", "unreachable", "inactive")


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


class Content(NamedTuple):
    opening: Sequence[str]  # sentences
    sections: Sequence[Section]


def content(
    reports: Sequence[Report],
    now: float,
    since: float | None = None,
    scope: Sequence[str] = (),
    problems: Sequence[str] = (),
) -> Content:
    """`since` is in seconds. `scope` is the words that give a command these runs. `problems` belong to no run."""
    news = [one for one in reports if since is None or has_changed(one, now - since)]
    news.sort(key=lambda one: -(one.run.active_at or 0))
    attention = list(_attention(news, now))
    unread = [Item(("Not read: ", Quoted(problem)), kind="not read") for problem in problems]
    sections = [
        Section("Needs attention", attention, ("ls", *scope)),
        Section("Running", list(_running(news, now)), ("ls", *scope)),
        Section("Best", list(_best(reports, {one.run for one in news})), ("compare", *scope)),
        Section("In doubt", [*unread, *_doubts([one.run for one in news])], ("show", "--explain", *scope)),
        Section("Ended", list(_ended(news, now)), ("ls", *scope)),
    ]
    states = Counter(one.status.state for one in reports).most_common()
    opening = [f"{_runs(len(reports))}: {', '.join(f'{count:,} {state}' for state, count in states)}."]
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


def _runs(count: int) -> str:
    return f"{count:,} {'run' if count == 1 else 'runs'}"


def _named(runs: Sequence[Run]) -> Line:
    first = runs[0]
    title = (" (", Quoted(first.title), ")") if first.title and first.title not in first.name else ()
    return (Quoted(first.name), *title, f" and {len(runs) - 1:,} more" if runs[1:] else "")


def _listed(lines: Sequence[Line], what: str) -> list[Line]:
    rest = len(lines) - _MOST_LISTED
    return [*lines[:_MOST_LISTED], (f"Left out: {rest:,} more {what}.",)] if rest > 1 else list(lines)


def _alarms(report: Report) -> tuple[tuple[str, str], ...]:
    """The kind and the message of each, the gravest first."""
    found = [(one.kind, one.message) for one in report.findings if one.severity == "warning"]
    status = report.status
    if status.state in _CUT_SHORT and not report.was_pruned and (status.state != "inactive" or report.progress.total):
        found.append((status.state, f"{status.state}: {status.evidence}"))
    return tuple(found)


def _attention(reports: Sequence[Report], now: float) -> Iterator[Item]:
    """What still holds a machine comes first. Runs with the same fate share an item."""
    gravity = {kind: place for place, kind in enumerate((*WARNINGS, *_CUT_SHORT))}
    alike = parted(filter(_alarms, reports), lambda one: (one.status.state, _alarms(one)))
    for state, alarms in sorted(alike, key=lambda key: (key[0] in ENDED, gravity.get(key[1][0][0], 0))):
        first, *_ = own = alike[state, alarms]
        subject = ": the first" if own[1:] else ":"
        line = (*_named([one.run for one in own]), f"{subject} {state}, ", *_got_to(first, now))
        details = _listed([(Quoted(message),) for _, message in alarms], "warnings")
        yield Item(line, details, ("show", as_path(first.run.path)), alarms[0][0].replace("_", " "), len(own))


def _got_to(report: Report, now: float) -> Line:
    written = f", last written {clock_time(report.run.active_at, now)}" if report.run.active_at else ""
    return ("no point logged" if report.progress.done is None else Quoted(amount_done(report)), written)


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
        line = (*_named([one.run]), ": ", Quoted(amount_done(one)), f", {end}", *_result(one, "last"))
        yield Item(line, kind="running")


def _ended(reports: Sequence[Report], now: float) -> Iterator[Item]:
    for one in reports:
        if one.status.state in ENDED and not _alarms(one):
            state = "pruned" if one.was_pruned else one.status.state
            yield Item((*_named([one.run]), f": {state}, ", *_got_to(one, now), *_result(one, "final")), kind=state)


def _best(reports: Sequence[Report], news: set[Run]) -> Iterator[Item]:
    """Of each ranking in which there is a choice, the largest first. The runs that did not change still compete."""
    states = {one.run: one.status.state for one in reports}
    runs = list(states)
    found = Terms(find_tasks(runs)).rank(group(runs), states.__getitem__)
    for ranking in sorted(found, key=lambda one: -len(one.rivals.places)):
        if len(ranking.rivals.places) > 1 and news.intersection(ranking.rivals.runs):
            yield _winner(ranking)


def _winner(ranking: Ranking) -> Item:
    rivals = ranking.rivals
    best, *others = (one for one in ranking.standings if one.rank)
    task = (" on ", Quoted(rivals.task)) if rivals.task else ()
    objective = (" (", Quoted(rivals.objective), ")") if rivals.objective else ()
    order = f", {'lowest' if rivals.lower_is_better else 'highest'} of {len(others) + 1:,}: " if others else ": "
    line = ("Final ", Quoted(rivals.metric or ""), *objective, *task, order, *_scored(best))
    details: list[Line] = [("The only setting that is ranked.",)]
    command: tuple[str, ...] = ()
    if others:
        details = [("Next: ", *_scored(others[0])), *_differences(best.scored, others[0].scored)]
        command = ("diff", as_path(best.scored[0].path), as_path(others[0].scored[0].path))
    caveats = list(ranking.notes)
    if others and min(best.n, others[0].n) == 1:
        caveats.append("With a single seed, the gap may be luck.")
    if unranked := Counter(rivals.unranked.values()):
        caveats.append(f"Not ranked: {', '.join(f'{count:,} {why}' for why, count in unranked.items())}.")
    return Item(line, [*details, (" ".join(caveats),)] if caveats else details, command, "rankings")


def _scored(one: Standing) -> Line:
    interval = f"mean of {one.n:,} seeds, 95% interval {number(one.low)} to {number(one.high)}" if one.n > 1 else ""
    remarks = "; ".join(filter(None, (interval, *one.notes)))
    return (Quoted(one.group.name), f" with {number(one.mean)}", f" ({remarks})" if remarks else "")


def _differences(best: Sequence[Run], second: Sequence[Run]) -> list[Line]:
    """What is known of both sides and differs, the code first."""
    both = [*best, *second]
    sides = best[0].name, second[0].name
    found = [one for one in differences(both) if not one.noise and one.unknown.isdisjoint(sides)]
    found = [one for one in found if one.setting_of(sides[0]) != one.setting_of(sides[1])]
    found.sort(key=lambda one: (not one.key.startswith(CODE), not all(name in one.values for name in sides)))
    if not found:
        return [(f"{sameness(both).capitalize()}.",)]
    short = short_keys([one.key for one in found])
    lines: list[Line] = []
    for one in found:
        ours, theirs = (Quoted(config_text(one.values[name])) if name in one.values else "not set" for name in sides)
        if one.key.startswith(CODE):
            lines.append(("Their code differs in ", Quoted(one.key.removeprefix(CODE))))
        else:
            lines.append(("The best has ", Quoted(short[one.key]), " ", ours, ", the next ", theirs))
    doubt = code_doubt(both)
    return _listed(lines, "differences") + ([(f"{doubt.capitalize()}.",)] if doubt else [])


def _doubts(runs: Sequence[Run]) -> Iterable[Item]:
    def messages(run: Run) -> tuple[str, ...]:
        return (*(one.message for one in run.doubts), *run.warnings)

    alike = parted(filter(messages, runs), lambda run: (bool(run.doubts), messages(run)))
    for (doubted, said), own in sorted(alike.items(), key=lambda pair: not pair[0][0]):
        kind = "in doubt" if doubted else "with reading warnings"
        line = (*_named(own), ": in doubt, so no verdict and no rank" if doubted else ": read with warnings")
        yield Item(
            line, _listed([(Quoted(one),) for one in said], "of these"), ("show", as_path(own[0].path)), kind, len(own)
        )
    for same in repeats(runs):
        line = (*_named(same), " look like repeats, but nothing shows that only the seed differs: each counts alone")
        yield Item(line, kind="that look like repeats", weight=len(same))
