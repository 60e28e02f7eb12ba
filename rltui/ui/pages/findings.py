"""All that was found in a run, and the warnings from reading its files."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import partial

from rltui.analysis.findings import Finding
from rltui.analysis.wording import count
from rltui.ui.looks import finding_sign, plural
from rltui.ui.parts.context import Context
from rltui.ui.parts.list_page import ListPage
from rltui.ui.rows import Row, Scroll, fit, paragraph, span, tint


def jump(context: Context, finding: Finding) -> None:
    """To the chart with its cursor on the finding's step; for a crash, to the traceback."""
    run = context.run_list.reports[context.run_list.current].run
    metric = finding.metric or run.primary or ""
    if finding.kind == "crash" and run.end and run.end.detail:
        context.act("traceback")
    elif metric in run.metrics:
        on_axis = finding.metric or (run.track and run.track.unit == run.metrics[metric].unit)
        context.open_metric(metric, finding.step if on_axis else None)
    else:
        context.say("This finding has no chart.")


class FindingsPage(ListPage[Hashable]):
    name = "findings"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._view = Scroll()  # over rows, of which a finding has several

    def _found(self) -> dict[Hashable, Finding | str]:
        """The findings and warnings that match."""
        report = self.run_list.reports[self.run_list.current]
        every: list[Finding | str] = [*report.findings, *report.run.warnings]
        found = (one for one in every if self.finds(one if isinstance(one, str) else f"{one.kind} {one.message}"))
        return {_identity(one): one for one in found}

    def items(self) -> list[Hashable]:
        return list(self._found())

    def draw(self, width: int, height: int) -> list[Row]:
        report, chosen = self.run_list.fresh(self.run_list.current), self.chosen
        rows: list[Row] = []
        owners: list[Hashable] = []
        for item, found in self._found().items():
            block = _block(found, width, "›" if item == chosen else " ")
            if item == chosen:
                block = [tint(fit(row, width - 1), "cursor") for row in block]
                self._view.cursor = len(rows) + min(len(block), height - 1) - 1
                self._view.top = min(self._view.top, len(rows))
            rows += [*block, []]
            owners += [item] * (len(block) + 1)
        shown = self._view.window(len(rows), height - 1)
        for y, line in enumerate(shown, 1):
            self.zone(0, y, width, 1, partial(self.click, owners[line]))
        warnings = report.run.warnings
        counts = plural(len(report.findings), "finding"), plural(len(warnings), "reading warning") if warnings else ""
        nothing = "Nothing matches." if self.search else "Nothing unusual so far: no NaN, collapse, jump or slowdown."
        body = self.scrollbar(rows[shown.start : shown.stop], 1, width, shown, len(rows) - 1)
        body = body or [[], *paragraph(nothing, width, "muted")]
        return [self.heading(width, f"Findings of {self.run_list.current_name(width // 2)}", *counts), *body]

    def hints(self) -> Sequence[str]:
        return "back", "open jump to it", "next_run", "filter", "copy"

    def scroll_to(self, share: float, count: int) -> None:
        super().scroll_to(share, len(self.items()))  # the bar counts rows, and the cursor moves by findings

    def step_in_view(self) -> tuple[float, str] | None:
        if not isinstance(finding := self._found().get(self.chosen), Finding) or finding.step is None:
            return None
        axis = self.run.metrics.get(finding.metric or "") or self.run.track
        return (finding.step, axis.unit) if axis else None

    def copied(self) -> str | None:
        found = self._found().get(self.chosen)
        return found.message if isinstance(found, Finding) else found

    def do_open(self) -> None:
        if isinstance(found := self._found().get(self.chosen), Finding):
            jump(self.context, found)

    def do_filter(self) -> None:
        self.ask_search("findings with", lambda: f"{len(self.items())} found")


def _identity(item: Finding | str) -> Hashable:
    """What stays the same while a finding's figures are brought up to date."""
    return item if isinstance(item, str) else (item.kind, item.metric, item.step)


def _block(item: Finding | str, width: int, pointer: str) -> list[Row]:
    if isinstance(item, str):
        return [[(pointer, "accent"), ("! reading", "warning bold")], *paragraph(item, width, indent=3)]
    sign, role = finding_sign(item)
    place = "" if item.step is None else f" at {count(item.step)}"
    rows = [[(pointer, "accent"), (f"{sign} {item.kind}", f"{role} bold"), span(place, "muted")]]
    rows += paragraph(item.message, width, indent=3)
    if item.advice:
        rows += paragraph(item.advice, width, "muted", indent=3)
    if any(name not in item.message for name in item.related):
        rows += paragraph(f"Moved with it: {', '.join(item.related)}", width, "muted", indent=3)
    return rows
