"""The terms of a run's reward, ranked on one scale: now, and by their change between two steps."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from rltui.analysis.findings import Finding
from rltui.analysis.reduce import blocks
from rltui.analysis.terms import RewardTerms, Share, level, longest, shares_now, shares_of_change, terms_of, window_of
from rltui.analysis.traces import between, fraction
from rltui.analysis.wording import count, number
from rltui.charts.sparkline import sparkline
from rltui.model import Series, printable
from rltui.ui.looks import plural
from rltui.ui.parts.context import Context
from rltui.ui.parts.list_page import Field, ListPage
from rltui.ui.parts.panels import spark_row
from rltui.ui.parts.term_bars import SHARE, bars, share_text, signed
from rltui.ui.rows import Row, paragraph, shorten, span, spread

NO_TERMS = (
    "This run logs no terms of a reward, such as Isaac Lab's Episode_Reward/*, legged_gym's rew_*, TRL's"
    " rewards/*/mean, or any reward/* that add up to the headline."
)
STOPS = 64  # key presses from the first step to the last
_AMOUNT, _LONGEST_BAR = 9, 61  # cells
_CURVE_FROM = 14  # rows from which the reward's curve shows


class TermsPage(ListPage[str]):
    name = "terms"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._moved: dict[str, list[float]] = {}  # the two steps, by run key; infinity follows a live run
        self._moving = 0  # which of them the keys move
        self._by_change = False
        if (pointed := context.step_in_view()) and self._terms():
            step, unit = pointed
            spans = [one.between for one in self._findings() if one.step == step and one.between]
            if spans or unit == self._axis().unit:
                self._moved[self.run.key] = list(spans[0]) if spans else [step, math.inf]
                self._by_change = True

    def _findings(self) -> Sequence[Finding]:
        return self.run_list.reports[self.run_list.current].findings

    def _terms(self) -> RewardTerms | None:
        return self.context.frame_cache.get("terms", self.run, partial(terms_of, self.run))

    def _axis(self) -> Series:
        """The series whose steps the two are chosen from."""
        terms = self._terms()
        assert terms
        return longest(self.run, terms)

    def _steps(self) -> list[float]:
        """At first those of a collapse, or else of the whole run."""
        if self.run.key in self._moved:
            return self._moved[self.run.key]
        spans = (one.between for one in self._findings() if one.kind == "collapse" and one.between)
        return list(next(spans, (blocks(self._axis()).step.item(window_of(self._axis()) - 1), math.inf)))

    def _shares(self) -> tuple[list[Share], list[Share]]:
        """Now, and of the change."""
        run, terms = self.run, self._terms()
        if terms is None:
            return [], []
        start, stop = self._steps()
        return self.context.frame_cache.get(
            "shares", (run, start, stop), lambda: (shares_now(run, terms), shares_of_change(run, terms, start, stop))
        )

    def items(self) -> list[str]:
        return [one.metric for one in self._shares()[self._by_change] if self.finds(one.metric)]

    def draw(self, width: int, height: int) -> list[Row]:
        title, terms = f"Reward terms of {self.run_list.current_name(width // 2)}", self._terms()
        if terms is None:
            return [self.heading(width, title), [], *paragraph(NO_TERMS, width, "muted")]
        above = self._curve(terms, width, height) if height >= _CURVE_FROM else []
        above.append(self._steps_row(terms, width))
        below = paragraph(self._meaning(terms), width, "muted")[: height // 5]
        room = max(height - 1 - len(above) - len(below), 2)
        rows = self.table(self._fields(terms, width), 1 + len(above), width, room)
        heading = self.heading(width, title, self.position or plural(len(terms.labels), "term"))
        return [heading, *above, *rows, *([[]] if len(rows) < room else []), *below]

    def _fields(self, terms: RewardTerms, width: int) -> list[Field[str]]:
        room = width - 3 - 2 * (_AMOUNT + SHARE + 4)
        names = max(min(max(map(len, terms.labels.values())), room * 3 // 5), 6)
        size = min(max((room - names) // 2, 3), _LONGEST_BAR)
        fields = [Field[str]("term", names, lambda name: [(shorten(printable(terms.labels[name]), names), "")])]
        for by_change, (title, shares) in enumerate(zip(("now", "change"), self._shares(), strict=True)):
            fields += self._columns(title, shares, size, bool(by_change))
        return fields

    def _columns(self, title: str, shares: list[Share], size: int, by_change: bool) -> list[Field[str]]:
        def rank() -> None:
            self._by_change = by_change

        own, drawn = {one.metric: one for one in shares}, bars(shares, size, self.context.ascii)
        title += " ▼" if by_change == self._by_change else ""
        return [
            Field[str](title, _AMOUNT, lambda name: signed(own[name].amount), right=True, click=rank),
            Field[str]("%", SHARE, lambda name: [(share_text(own[name]), "bold")], right=True, click=rank),
            Field[str]("", size, drawn.__getitem__),
        ]

    def _total(self, terms: RewardTerms) -> str | None:
        return terms.total if terms.total and self.run.metrics[terms.total].unit == self._axis().unit else None

    def _curve(self, terms: RewardTerms, width: int, height: int) -> list[Row]:
        """The reward, or else the chosen term, with a mark under each of the two steps."""
        series = self.run.metrics.get(self._total(terms) or self.chosen or "") or self._axis()
        size, tall, ascii = width - 2, 2 if height < 30 else 4, self.context.ascii
        lines = self.context.frame_cache.get(
            "reward", (series, size, tall), lambda: sparkline(series, size, tall, ascii=ascii)
        )
        steps = blocks(series).step
        extent = float(steps.min()), max(float(steps.max()), series.step.item(-1))
        marks: Row = [("─", "border")] * size
        for which in (1 - self._moving, self._moving):
            column = min(int(np.clip(fraction(self._steps()[which], extent), 0, 1) * size), size - 1)
            marks[column] = ("▲", "accent bold" if which == self._moving else "muted")
        for column in range(size):
            self.zone(1 + column, 1, 1, tall + 1, partial(self._put, float(between(column / (size - 1), extent))))
        return [[(" ", ""), *row] for row in (*(spark_row(line, "run0 soft") for line in lines), marks)]

    def _steps_row(self, terms: RewardTerms, width: int) -> Row:
        axis, steps = self._axis(), self._steps()
        first, second = (
            span(
                count(axis.step.item(-1) if math.isinf(step) else step), "accent bold" if at == self._moving else "bold"
            )
            for at, step in enumerate(steps)
        )
        row: Row = [span(f" change from {axis.unit.removesuffix('s')} ", "muted"), first, (" to ", "muted"), second]
        if total := self._total(terms):
            old, new = (number(level(self.run.metrics[total], step)) for step in steps)
            return spread(
                row, [span(f"{shorten(printable(total), width // 3)} ", "muted"), (f"{old} → {new} ", "")], width
            )
        return row

    def _meaning(self, terms: RewardTerms) -> str:
        mixed = any(len({one.amount > 0 for one in shares if one.share > 0}) > 1 for shares in self._shares())
        text = "Signs differ, so % is of the column's sum without signs." if mixed else "% is of the column's sum."
        if not terms.weighted:
            text += " The weights are unknown: these are the terms as logged, not their parts of the reward."
        points = window_of(self._axis()) * blocks(self._axis()).size
        return text + (f" Means of {count(points)} points." if points > 1 else "")

    def hints(self) -> Sequence[str]:
        if not self._terms():
            return "back", "next_run"
        order = "sort by now" if self._by_change else "sort by change"
        return "back", "open chart", "left/right step", "select other step", order, "next_run", "filter"

    def metric_in_view(self) -> str | None:
        return self.chosen

    def copied(self) -> str | None:
        now, change = ({one.metric: one.amount for one in shares} for shares in self._shares())
        return "\n".join(f"{name}  {now[name]!r}  {change[name]!r}" for name in self.items()) or None

    def _stops(self) -> list[float]:
        steps = np.unique(blocks(self._axis()).step)
        return [*steps[: -1 : max(len(steps) // STOPS, 1)].tolist(), math.inf]

    def _put(self, step: float) -> None:
        """The step that is being moved. If it passes the other, they change their roles."""
        other = self._steps()[1 - self._moving]
        step = math.inf if step >= self._axis().step[-1] else max(step, self._stops()[0])
        self._moved[self.run.key] = sorted([step, other])
        self._moving = self._moving if step == other else int(step > other)

    def do_left(self) -> None:
        if self._terms():
            now = self._steps()[self._moving]
            self._put(max((step for step in self._stops() if step < now), default=now))

    def do_right(self) -> None:
        if self._terms():
            now = self._steps()[self._moving]
            self._put(min((step for step in self._stops() if step > now), default=now))

    def do_select(self) -> None:
        self._moving = 1 - self._moving

    def do_sort(self) -> None:
        self._by_change = not self._by_change
        self.show_top()

    def do_open(self) -> None:
        if self.chosen:
            self.context.open_metric(self.chosen)

    def do_filter(self) -> None:
        self.ask_search("terms", lambda: f"{len(self.items())} found")
