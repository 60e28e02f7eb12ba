"""Which columns the table of runs has, how wide they are, and which of them are in view before any scrolling."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from rich.cells import cell_len

from rltui.analysis.compare.differences import columns as telling_keys
from rltui.analysis.compare.differences import short_keys
from rltui.analysis.report import Report
from rltui.analysis.shortening import short_names
from rltui.model.text import regex
from rltui.ui.data.columns import CONFIG, FIXED, GAIN, LAST, METRIC, OPTIONAL, Column, column
from rltui.ui.data.feed import CONFIG_COLUMNS
from rltui.ui.looks import STATES, verdict_sign
from rltui.ui.parts.baseline import baseline_of
from rltui.ui.parts.context import Context
from rltui.ui.parts.list_page import gap_between
from rltui.ui.rows import Span
from rltui.vocabulary.config_keys import is_seed

WIDEST = 16  # cells for a column that is as wide as its cells, or its title
WIDEST_OWN = 24  # for a metric or an expression, which only the user adds
MOST_COMPARED = 100  # runs whose configs a key can wait for; more weigh enough in the settings of all runs
FIRST_SETTINGS = 4  # settings that are placed before USEFUL
KEPT_SETTINGS = 2  # settings, other than the seed, for which the status and then the verdict give up their words
# Where not all columns fit, these are placed first, then the user's own, the settings that tell the runs apart and
# USEFUL. The rest follow in their own order.
WATCHED = ("status", "progress", "time left")  # while a run is running
ESSENTIAL = ("status", "sparkline", "final", GAIN, "findings", "learning")
USEFUL = ("tags", "progress", "last")
STATUS_SIGN = replace(FIXED["status"], title="", width=1, cell=lambda report: STATES[report.status.state])
VERDICT_SIGN = replace(FIXED["learning"], title="", width=1, cell=lambda report: verdict_sign(report))
_BRACED = regex(r"\{([^{}]+)\}")


class _Measured(NamedTuple):
    filled: bool  # whether any run that is listed has a known value in it
    widest: int = 0
    telling: bool = False  # whether most runs of a batch have it, and not all the same
    long: tuple[str, ...] = ()  # its values, if one of them is too wide


def settings_of_listed(context: Context) -> tuple[str, ...]:
    """The config keys that tell apart the runs in the table. Those of an open sweep are not those of its project."""
    run_list = context.run_list
    if len(run_list.listed) in (0, 1, len(run_list.reports)) or run_list.loading:
        return run_list.update.config_columns
    found: list[str] = []
    for place, keys in enumerate(run_list.batches):
        if len(keys) > MOST_COMPARED:
            found += run_list.update.config_columns
            continue
        runs = [run_list.reports[key].run for key in sorted(keys)]
        configs = [run.config for run in runs]
        found += context.frame_cache.get(("settings", place), configs, partial(telling_keys, runs, CONFIG_COLUMNS))
    return tuple(sorted(dict.fromkeys(found), key=is_seed))


def any_running(context: Context) -> bool:
    run_list = context.run_list
    return any(key in run_list.lines and run_list.reports[key].status.state == "running" for key in run_list.live)


def wanted_columns(context: Context) -> list[str]:
    """In the table's order, but for the run's name."""
    state = context.state
    found = [CONFIG + key for key in settings_of_listed(context)]
    own = [name for name in (*state.columns, state.sort) if name.startswith((CONFIG, METRIC)) or name in OPTIONAL]
    names = [*(name for name in FIXED if name not in (*LAST, *OPTIONAL, "name")), *own, *found, *LAST]
    return [name for name in dict.fromkeys(names) if name not in state.hidden_columns or name == state.sort]


def lay_out(context: Context, room: int, gap: int, sparkline_width: int) -> list[Column]:
    """Those that fit into `room` come first. Scrolling to the right shows the others."""
    state, run_list = context.state, context.run_list
    measured, watched = {}, WATCHED if any_running(context) else ()
    for name in wanted_columns(context):
        inputs = (
            run_list.listed,
            bool(baseline_of(context)),
            run_list.configs if name.startswith(CONFIG) else run_list.states,
        )
        measured[name] = context.frame_cache.get(("column", name), inputs, partial(_measured, context, name))

    def make() -> list[Column]:
        shown = [name for name, one in measured.items() if one.filled or name in (*state.columns, state.sort, *watched)]
        titles = _titles([name.partition(":")[2] for name in shown if name.startswith((CONFIG, METRIC))])
        columns = {name: _sized(column(name), titles, measured[name]) for name in shown}
        if "sparkline" in columns:
            columns["sparkline"] = replace(columns["sparkline"], width=sparkline_width)
        settings = [name for name in shown if name.startswith(CONFIG) and measured[name].telling]
        swept = [name for name in settings if not is_seed(name.removeprefix(CONFIG))]
        asked = *watched, *ESSENTIAL, *state.columns, state.sort
        first = [name for name in (*asked, *swept[:KEPT_SETTINGS]) if name in columns]
        order = [*first, *swept[:FIRST_SETTINGS], *settings[:FIRST_SETTINGS], *USEFUL, *columns]
        order = [name for name in dict.fromkeys(order) if name in columns]
        waiting = dict.fromkeys({*settings} - {*swept, *asked}, swept)
        tried = []
        for signs in ((), (STATUS_SIGN,), (STATUS_SIGN, VERDICT_SIGN)):
            narrowed = columns | {sign.name: sign for sign in signs if sign.name in columns}
            tried.append((narrowed, _fitting(narrowed, order, waiting, room, gap)))
        # A word is given up only where that makes room for one of the first columns.
        columns, placed = max(tried, key=lambda layout: [name in layout[1] for name in first])
        return sorted(columns.values(), key=lambda one: one.name not in placed)

    layout = measured, list(measured), room, gap, sparkline_width, tuple(state.columns), state.sort, watched
    return context.frame_cache.get("columns", layout, make)


def _fitting(
    columns: dict[str, Column], order: list[str], waiting: dict[str, list[str]], room: int, gap: int
) -> set[str]:
    """Each in turn, if it still fits and those that it waits for did: a seed is narrow, but tells the least."""
    placed: set[str] = set()
    for name in order:
        width, right_before = 0, False
        for one in columns.values():
            if one.name == name or one.name in placed:
                width, right_before = width + gap_between(right_before, one.right, gap) + one.width, one.right
        if width <= room and placed.issuperset(waiting.get(name, ())):
            placed.add(name)
    return placed


def _titles(texts: list[str]) -> dict[str, str]:
    """Names by their last parts, in an expression too: `best({eval/success})` is `best(success)`."""
    names = {text: _BRACED.findall(text) or [text] for text in texts}
    short = short_keys(list(dict.fromkeys(name for found in names.values() for name in found)))
    return {text: short.get(text) or _BRACED.sub(lambda found: short[found[1]], text) for text in texts}


def _sized(one: Column, titles: dict[str, str], measured: _Measured) -> Column:
    title = titles.get(one.title, one.title) if one.name not in FIXED else one.title
    if one.width and one.name in FIXED:
        return replace(one, width=max(one.width, measured.widest))
    widest = WIDEST_OWN if one.name.startswith(METRIC) else WIDEST
    arrow = 1  # that shows the order
    width = min(max(one.width, measured.widest, cell_len(title) + arrow), widest)
    short = short_names(measured.long, width - 1) if measured.long else {}  # paths differ at their ends

    def cell(report: Report) -> Span:
        text, role = one.cell(report)
        return short.get(text, text), role

    return replace(one, title=title, width=width, cell=cell)


def _measured(context: Context, name: str) -> _Measured:
    run_list, one = context.run_list, column(name)
    reports = [run_list.reports[key] for key in run_list.listed or run_list.reports]
    if name == "sparkline":
        return _Measured(any(report.run.primary for report in reports))
    if name == GAIN:
        return _Measured(bool(baseline_of(context)))
    if name == "status":
        return _Measured(True, len("? unreachable") if run_list.counts["unreachable"] else 0)
    if one.width:
        return _Measured(any(one.cell(report)[0] not in ("", "?") for report in reports))
    cells = {report.run.key: one.cell(report)[0] for report in reports}
    texts, telling = set(cells.values()) - {""}, False
    for keys in run_list.batches:
        known = [cells[key] for key in keys if cells[key]]
        telling |= 2 * len(known) > len(keys) and len(set(known)) > 1
    star = name.startswith(CONFIG) and bool(baseline_of(context))
    widest = max(map(cell_len, texts), default=0) + star
    long = tuple(sorted(texts)) if name.startswith(CONFIG) and widest > WIDEST else ()
    return _Measured(bool(texts), widest, telling, long)
