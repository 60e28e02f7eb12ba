"""What surrounds every page: the tab strip and the footer."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from rltui.analysis.shortening import differing_parts
from rltui.analysis.wording import duration, percent
from rltui.ui.actions import COMMANDS
from rltui.ui.looks import STATES
from rltui.ui.parts.context import Context, Zone
from rltui.ui.parts.page import Page
from rltui.ui.rows import Row, Span, cut, join, spread, tint, width_of

if TYPE_CHECKING:
    from rltui.ui.pages.compare import Comparison

_BAR: Span = ("│", "border")
_HERE = "bold accent reverse"
_AROUND_A_NAME = 5  # cells of a tab for its bar, sign and spaces
_MORE = 6  # cells kept at each end of the strip for the number of tabs beyond it


class TabStrip:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._first = 0

    def draw(self, page: Page, width: int, behind: float = 0.0, comparison: Comparison | None = None) -> Row:
        """`behind` is the seconds by which the figures lag, where that is worth saying.

        The views of a comparison come before the runs, which show only if room is left.
        """
        context, run_list = self._context, self._context.run_list
        on_run = page.of_a_run and page.name != "table"
        counts = self._counts(width, behind)
        row: Row = []

        def add(tab: Row, take: Callable[[], object]) -> None:
            start = width_of(row)
            context.add_zone(Zone(range(start, start + width_of(tab)), range(1), take))
            row.extend(tab)

        title = " All runs " if width >= 60 else " All "
        add([(title, "" if on_run or comparison else _HERE)], partial(context.act, "all_runs"))
        if comparison:
            row.append(_BAR)
            for name in _around(comparison.offered(), comparison.current, width - width_of(row)):
                add(
                    [(f" {name} ", _HERE if name == comparison.current else "accent")], partial(context.open_view, name)
                )
        room = width - width_of(row) - width_of(counts) - 1
        if comparison and room < 4 * _MORE:
            return spread(row, counts if room >= 0 else [], width)
        keys = [run_list.current] if on_run and run_list.current not in run_list.keys else run_list.keys
        labels = (run_list.labels[run_list.reports[key].run.name] for key in keys)
        names = run_list.names if len(keys) == len(run_list.names) else tuple(sorted(labels))
        usual = max(4, min(max(width // 6, 18), 32, room - 2 * _MORE - _AROUND_A_NAME))
        short = differing_parts(
            names, max(usual, room // max(len(keys), 1) - _AROUND_A_NAME)
        )  # few tabs share the room

        def tab(index: int) -> Row:
            report = run_list.reports[keys[index]]
            sign, role = STATES[report.status.state]
            label = [(f" {sign} ", role), (f"{short[run_list.labels[report.run.name]]} ", "")]
            return [
                _BAR,
                *(tint(label, _HERE) if on_run and keys[index] == run_list.current else label),
            ]

        def fitting(first: int) -> range:
            spare, last = room - (_MORE if first else 0), first
            while last < len(keys) and (spare := spare - width_of(tab(last))) >= (_MORE if keys[last + 1 :] else 0):
                last += 1
            return range(first, max(last, min(first + 1, len(keys))))

        if on_run:
            place = run_list.place
            self._first = max(min(self._first, place), place - width // 8)
            while self._first < place and min(place + 1, len(keys) - 1) not in fitting(self._first):
                self._first += 1
        shown = fitting(self._first if on_run else 0)
        if shown.start:
            add([_BAR, (f" ‹{shown.start} ", "muted")], partial(context.open_run, keys[shown.start - 1]))
        for index in shown:
            add(tab(index), partial(context.open_run, keys[index]))
        if shown.stop < len(keys):
            add([_BAR, (f" {len(keys) - shown.stop}›", "muted")], partial(context.open_run, keys[shown.stop]))
        return spread(row, counts, width)

    def _counts(self, width: int, behind: float) -> Row:
        run_list = self._context.run_list
        if run_list.loading:
            return [(f"loading {percent(run_list.update.snapshot.loaded)} ", "accent")]
        if behind:
            return [(f"{duration(behind)} behind ", "warning bold")]
        counts = run_list.counts
        counted = [(state, counts[state], *look) for state, look in STATES.items() if counts[state]]
        row = join([(f"{number} {state}", role)] for state, number, _, role in counted)
        most = width // 3 if width >= 60 else width // 6
        if width_of(row) > most:
            row = join(([(f"{sign}{number}", role)] for _, number, sign, role in counted), (" ", ""), most)
        return [*row, (" ", "")] if width >= 30 else []


def _around(names: list[str], current: str, width: int) -> list[str]:
    """As many of the views next to the current one as fit."""
    while names[1:] and sum(len(name) + 2 for name in names) > width:
        names = names[1:] if names.index(current) >= len(names) / 2 else names[:-1]
    return names


def footer(context: Context, page: Page, width: int, y: int) -> Row:
    """The page's own hints for as far as they fit; help and quit always stay."""

    def hint(entry: str) -> tuple[str, Row]:
        actions, _, label = entry.partition(" ")
        first = actions.partition("/")[0]
        keys = "/".join(filter(None, (context.keymap.first(one, page.name) for one in actions.split("/"))))
        if not keys and (way := context.keymap.way_to(first, page.name)) != first:
            return hint(way)
        return first, [(f" {keys}", "accent bold"), (f" {label or COMMANDS[first].label} ", "muted")] if keys else []

    always = [hint("help"), hint("quit")]
    room = width + 1 - sum(width_of(piece) for _, piece in always)
    hints: list[tuple[str, Row]] = []
    for action, piece in map(hint, filter(None, page.hints())):
        if (action, piece) in hints:
            continue
        if width_of(piece) <= room and (action != "next_run" or len(context.run_list.reports) > 1):
            hints.append((action, piece))
            room -= width_of(piece)
    row: Row = []
    for action, piece in [*hints, *always]:
        start = width_of(row)
        context.add_zone(Zone(range(start, start + width_of(piece)), range(y, y + 1), partial(context.act, action)))
        row += piece
    return cut(row, width, "")
