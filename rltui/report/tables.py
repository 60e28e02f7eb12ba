"""What the page lays out in tables: the rankings or the study, the runs, and their differences."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from rltui.analysis.compare.code import versions
from rltui.analysis.compare.differences import Difference, differences, sameness
from rltui.analysis.compare.effects import effects
from rltui.analysis.compare.names import titled
from rltui.analysis.compare.ranking import Ranking, Terms
from rltui.analysis.metrics import scores
from rltui.analysis.report import Report
from rltui.analysis.runs import parted
from rltui.analysis.shortening import elide
from rltui.analysis.study.results import MOST_DRAWN, Study
from rltui.analysis.wording import duration, number, sentence
from rltui.charts.lines import group_lines
from rltui.charts.sparkline import sparkline
from rltui.charts.subplots import Subplot, study_rows
from rltui.model import Run
from rltui.present import rankings
from rltui.present.code import code_diff, not_compared
from rltui.present.comparisons import difference_table, effect_table
from rltui.present.describe import amount_done
from rltui.present.listing import Table, detail_tables
from rltui.present.typesetting import Datum, Sheet
from rltui.report.curves import VIEW

# These keep the tables of 500 runs within about 2 MB. The page says what they leave out.
_MOST_SETTINGS, _MOST_KEYS, _LONGEST_VALUE = 30, 30, 80
_MOST_VERSIONS, _MOST_LINES, _LONGEST_LINE = 5, 400, 300


class Block(NamedTuple):
    title: str
    sheets: Sequence[Sheet] = ()
    notes: Sequence[str] = ()
    charts: Sequence[int] = ()  # places among the subplots
    diff: Sequence[str] = ()


class RunRow(NamedTuple):
    report: Report
    name: str
    cells: Mapping[str, tuple[str, float | None]]  # by heading: the text, and the number to sort by
    facts: Sequence[Sequence[str]]


def of_rankings(found: Sequence[Ranking], terms: Terms) -> tuple[list[Block], list[Subplot]]:
    blocks: list[Block] = []
    subplots = []
    for one in (one for one in found if len(one.rivals.places) > 1):
        best = [standing.group for standing in one.standings[:MOST_DRAWN]]
        lines, notes = group_lines(best, one.rivals.metric, terms.statistic, tasks=terms.tasks)
        first = f", the first {MOST_DRAWN}" if one.standings[MOST_DRAWN:] else ""
        subplots.append(Subplot(f"{one.rivals.metric}{first}", lines, VIEW, notes))
        said = [rankings.ranking_method(one, terms.statistic), *one.notes]
        blocks.append(Block(one.rivals.title, [rankings.ranking_sheet(one, terms.statistic)], said, [len(blocks)]))
    return blocks, subplots


def of_study(study: Study) -> tuple[list[Block], list[Subplot]]:
    subplots = [one for row in reversed(study_rows(study, VIEW)) for one in row if isinstance(one, Subplot)]
    said = [*study.method, rankings.key(study, "bold", "italic", "†"), *study.notes]
    best = replace(study, entrants=study.entrants[:_MOST_SETTINGS])  # each has a column
    chances = [rankings.chances(best)] if best.entrants[1:] else []
    said += _left_out(len(study.entrants) - _MOST_SETTINGS, "settings", "compare --across")
    return [
        Block("Over all tasks", [rankings.overall(best), rankings.by_task(best), *chances], said, range(len(subplots)))
    ], subplots


def run_rows(reports: Mapping[Run, Report], found: Sequence[Ranking], now: float) -> list[RunRow]:
    names = titled(list(reports))
    places = {run: (place, len(one.rivals.places)) for one in found for run, place in one.rivals.places.items()}
    rows = []
    for run, report in reports.items():
        scored = None if run.doubts else scores(run)
        left = report.status.left_seconds if report.status.state == "running" else None
        place, among = places.get(run, (None, 0))
        learning = "in doubt" if run.doubts else report.learning.state.replace("unknown", "-")
        series = run.metrics.get(run.primary or "")
        cells: dict[str, tuple[str, float | None]] = {
            "rank": (f"{place} of {among}", place) if among > 1 else ("-", None),
            "final": (number(scored.final), scored.final) if scored else ("-", None),
            "best": (number(scored.best), scored.best) if scored else ("-", None),
            "progress": (amount_done(report), report.progress.done),
            "left": ("-" if left is None else duration(left), left),
            "learning": (run.kind if run.kind == "evaluation" else learning, None),
            "curve": (sparkline(series, 16)[0] if series else "", None),
            "headline": (run.primary or "-", None),
        }
        _, facts = next(detail_tables(report, now, ascii=False))
        rows.append(RunRow(report, names[run.name], cells, list(facts)))
    return rows


def differences_in(reports: Mapping[Run, Report], found: Sequence[Ranking], terms: Terms) -> Iterator[Block]:
    """Of all runs together. Those of unrelated programs differ in nearly every key, and are taken by their rankings."""
    parts = {"": list(reports)}
    if len(_settings(parts[""])) > _MOST_KEYS and found[1:]:
        parts = {f" · {one.rivals.title}": list(one.rivals.runs) for one in found}
    for title, runs in parts.items():
        if len(runs) < 2:
            continue
        if (mattered := effects(runs, lambda run: reports[run].status.state, terms.tasks)).found:
            yield Block(f"What mattered{title}", [_sheet(effect_table(mattered))], [mattered.method])
        if keys := _settings(runs):
            sheet = _sheet(difference_table(runs, keys[:_MOST_KEYS]))
            yield Block(f"Config{title}", [sheet], _left_out(len(keys) - _MOST_KEYS, "keys", "diff"))
        else:
            yield Block(f"Config{title}", notes=[sentence(sameness(runs))])
        yield from _code(runs)


def _settings(runs: Sequence[Run]) -> list[Difference]:
    return [one for one in differences(runs) if one.noise in (None, "seed")]


def _code(runs: Sequence[Run]) -> Iterator[Block]:
    """One run of each version against the best run whose code is known."""

    def version(run: Run) -> object:
        return run.code and (tuple(versions(run).items()), run.code.commit, run.code.patch and run.code.patch.digest)

    each = [own[0] for own in parted((run for run in runs if run.code), version).values()]
    for other in each[1 : 1 + _MOST_VERSIONS]:
        if lines := code_diff(each[0], other):
            notes = [*not_compared(each[0], other), *_left_out(len(lines) - _MOST_LINES, "lines", "diff --code")]
            shown = [elide(line.expandtabs(4), _LONGEST_LINE) for line in lines[:_MOST_LINES]]
            yield Block(f"Code · {each[0].name} → {other.name}", notes=notes, diff=shown)
    if rest := _left_out(len(each) - 1 - _MOST_VERSIONS, "versions of the code", "diff --code"):
        yield Block("Code · other versions", notes=rest)


def _sheet(table: Table) -> Sheet:
    header, rows = table
    cells = [[Datum(first), *(Datum(elide(text, _LONGEST_VALUE)) for text in rest)] for first, *rest in rows]
    return Sheet(header, cells, words=range(len(header)))


def _left_out(count: int, what: str, command: str) -> list[str]:
    return [f"Left out: {count:,} more {what}, which `rltui {command}` shows."] if count > 0 else []
