"""All that was found in a run, and the warnings from reading its files."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from rltui.analysis.findings import Finding
from rltui.analysis.wording import count
from rltui.ui.looks import finding_sign, plural
from rltui.ui.parts.context import Context
from rltui.ui.parts.list_page import ListPage
from rltui.ui.rows import Row, paragraph, span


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

    def _found(self) -> dict[Hashable, Finding | str]:
        """The findings and warnings that match."""
        report = self.run_list.reports[self.run_list.current]
        every: list[Finding | str] = [*report.findings, *report.run.warnings]
        found = (one for one in every if self.finds(one if isinstance(one, str) else f"{one.kind} {one.message}"))
        return {_identity(one): one for one in found}

    def items(self) -> list[Hashable]:
        return list(self._found())

    def draw(self, width: int, height: int) -> list[Row]:
        report = self.run_list.fresh(self.run_list.current)
        blocks: list[tuple[Hashable, list[Row]]] = []
        for item, found in self._found().items():
            blocks += [(None, [[]]), (item, _block(found, width - 1))]
        warnings = report.run.warnings
        counts = plural(len(report.findings), "finding"), plural(len(warnings), "reading warning") if warnings else ""
        nothing = "Nothing matches." if self.search else "Nothing unusual so far: no NaN, collapse, jump or slowdown."
        body = self.blocks(blocks[1:], 1, width, height - 1) or [[], *paragraph(nothing, width, "muted")]
        return [self.heading(width, f"Findings of {self.run_list.current_name(width // 2)}", *counts), *body]

    def hints(self) -> Sequence[str]:
        found = self._found().get(self.chosen)
        terms = "terms" if isinstance(found, Finding) and found.between else ""
        return "back", "open jump to it", terms, "next_run", "filter", "copy"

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


def _block(item: Finding | str, width: int) -> list[Row]:
    if isinstance(item, str):
        return [[("! reading", "warning bold")], *paragraph(item, width, indent=2)]
    sign, role = finding_sign(item)
    place = "" if item.step is None else f" at {count(item.step)}"
    rows = [[(f"{sign} {item.kind}", f"{role} bold"), span(place, "muted")]]
    rows += paragraph(item.message, width, indent=2)
    if item.advice:
        rows += paragraph(item.advice, width, "muted", indent=2)
    if any(name not in item.message for name in item.related):
        rows += paragraph(f"Moved with it: {', '.join(item.related)}", width, "muted", indent=2)
    return rows
