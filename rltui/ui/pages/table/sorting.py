"""The actions that choose the table's order and its columns."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from rltui.analysis.compare.rivals import lowest_is_best
from rltui.analysis.metrics import lower_is_better
from rltui.ui.data.columns import CONFIG, FIXED, GAIN, METRIC, column
from rltui.ui.pages.table.cursor import RunCursor
from rltui.ui.pages.table.layout import settings_of_listed, wanted_columns
from rltui.ui.parts.dialogs import Choice, Picker
from rltui.ui.parts.expression_prompt import ExpressionPrompt
from rltui.vocabulary.config_keys import is_seed

REVEALED = 4  # config keys that are scrolled into view beside the best run
AN_EXPRESSION = "An expression, such as best({eval/success})"


class ColumnActions(RunCursor):
    _reveal: tuple[str, ...] = ()  # columns for the next frame to scroll to, as far as they fit

    def _sort(self, name: str) -> None:
        name = "final" if name == GAIN else name
        if name != "sparkline":
            descending = column(name).descending
            if name.startswith(METRIC) and self.run_list.keys:
                descending = not lower_is_better(self.run, name.removeprefix(METRIC))
            self.run_list.set_sort(name, not self.state.descending if name == self.state.sort else descending)
            self._reveal = (name,)
            self._to_top()

    def do_reverse(self) -> None:
        self._sort(self.state.sort)

    def do_best(self) -> None:
        """Of several rankings, the best run of the one that the cursor is in."""
        run_list = self.run_list
        before = run_list.reports.get(run_list.current)
        run_list.set_sort("final", True)
        if lowest_is_best(list(set(run_list.rivals.values()))):
            run_list.set_sort("final", False)
        settings = [CONFIG + key for key in settings_of_listed(self.context) if not is_seed(key)]
        self._reveal = ("final", *settings[:REVEALED])
        self._to_top()
        if before and (own := run_list.rivals.get(before.run)) and own.places:
            run_list.current = own.runs[0].key

    def _every_column(self) -> dict[str, tuple[str, str]]:
        """The text and the note to offer each column by, with those of the table first."""
        runs = self.run_list.runs
        names = [
            "name",
            *wanted_columns(self.context),
            *FIXED,
            *(CONFIG + key for key in dict.fromkeys(key for run in runs for key in run.config)),
            *(METRIC + name for name in dict.fromkeys(name for run in runs for name in run.metrics)),
        ]
        return {name: _offered(name) for name in names}

    def do_sort(self) -> None:
        offered = {name: texts for name, texts in self._every_column().items() if name not in ("sparkline", GAIN)}
        choices = [Choice(*texts, partial(self._sort, name)) for name, texts in offered.items()]
        choices.append(Choice(AN_EXPRESSION, "", partial(self._ask_expression, "sort by", self._sort)))
        self.context.ask(Picker("Sort by", choices, list(offered).index(column(self.state.sort).name)))

    def do_columns(self) -> None:
        def is_shown(name: str) -> bool:
            return name in wanted_columns(self.context)

        def switch(name: str) -> None:
            state = self.state
            if not is_shown(name):
                self._add_column(name)
                return
            state.columns = [one for one in state.columns if one != name]
            state.hidden_columns = list(dict.fromkeys([*state.hidden_columns, name]))
            if state.sort == name:
                self.run_list.set_sort("name", False)

        def reset() -> None:
            self.state.columns, self.state.hidden_columns, self.across = [], [], 0

        choices = [
            Choice(*texts, partial(switch, name), partial(is_shown, name))
            for name, texts in self._every_column().items()
            if name != "name"
        ]
        choices += [Choice(AN_EXPRESSION, "", self.do_expression), Choice("Back to the usual columns", "", reset)]
        self.context.ask(Picker("Columns", choices))

    def do_expression(self) -> None:
        self._ask_expression("column", self._add_column)

    def _ask_expression(self, label: str, take: Callable[[str], None]) -> None:
        if runs := self.exported()[0]:
            self.context.ask(ExpressionPrompt(self.context, label, runs, lambda text: take(METRIC + text)))

    def _add_column(self, name: str) -> None:
        state = self.state
        state.columns = list(dict.fromkeys([*state.columns, name]))
        state.hidden_columns = [one for one in state.hidden_columns if one != name]
        self._reveal = (name,)


def _offered(name: str) -> tuple[str, str]:
    if name in FIXED:
        title = FIXED[name].title
        return name, "" if title == name else f"shown as {title}"
    kind, _, own = name.partition(":")
    return own, kind
