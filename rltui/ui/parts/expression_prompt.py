"""The one prompt for a metric or an expression. It completes names, and shows the result or the mistake."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from rltui.analysis.expressions import mistake, prepare, series_of
from rltui.analysis.wording import count, number
from rltui.charts.sparkline import sparkline
from rltui.model import Run, printable
from rltui.model.expression import AXES, FUNCTIONS, check_named, in_order, is_expression
from rltui.model.text import regex
from rltui.ui.parts.context import Context
from rltui.ui.parts.dialogs import Prompt
from rltui.ui.rows import Row, span
from rltui.userdata import corrections

_SPARKLINE = 20  # cells
_NAMING = regex(r"([^{}=]*)=(.*)")
_OPEN_BRACE, _LAST_WORD = regex(r"\{([^{}]*)$"), regex(r"[a-z]*$")
_HOW = "a metric, an expression such as cummax({a}) / {b}, or name = expression"


class ExpressionPrompt(Prompt):
    """`accept` is given a metric's name, an expression that has a result, or one of `words`.

    `words` are other answers, each with what it means. `name = expression` is kept for all the runs that were
    opened, and its name is the answer. `name =` removes it.
    """

    note_apart = True
    editing = False  # whether the text began as `editable`

    def __init__(
        self,
        context: Context,
        label: str,
        runs: Sequence[Run],
        accept: Callable[[str], None],
        *,
        words: Mapping[str, str] | None = None,
        editable: str = "",
    ) -> None:
        """The up arrow brings `editable` first, and then the other named expressions."""
        self._context, self._take, self._words = context, accept, words or {}
        self._opened = sorted(runs, key=lambda run: run.key != context.run_list.current)
        self._metrics = dict.fromkeys(name for run in self._runs() for name in run.metrics)
        self._named = {name: text for run in self._runs() for name, text in run.overrides.metrics.items()}
        self._editable, self._work = editable, context.picture_state.background()
        earlier = [*(f"{name} = {text}" for name, text in self._named.items()), editable]
        history = list(dict.fromkeys(filter(None, reversed(earlier))))[::-1]
        super().__init__(label, "", self._answer, str, complete=self._candidates, history=history)
        self.edit("")
        self._work.get("pandas", None, prepare, wait=False)

    def edit(self, text: str) -> None:
        self.editing = bool(text) and self.editing
        super().edit(text)

    def recall(self, by: int) -> None:
        super().recall(by)
        self.editing = self.text == self._editable

    def _runs(self) -> list[Run]:
        """As they are now, so that the result follows a live one."""
        reports = self._context.run_list.reports
        return [reports[run.key].run for run in self._opened if run.key in reports]

    def word_start(self, text: str) -> int:
        if brace := _OPEN_BRACE.search(text):
            return brace.start(1)
        last = _LAST_WORD.search(text)
        return last.start() if last and self._is_formula(text) else 0

    def _is_formula(self, text: str) -> bool:
        return "=" in text or is_expression(text)

    def _candidates(self, text: str) -> list[str]:
        start = self.word_start(text)
        before, word = text[:start], text[start:].lower()
        functions = [f"{name}(" for name in FUNCTIONS if name.startswith(word)]
        if before.endswith("{"):
            settings = [
                key for run in self._opened[:1] for key, value in run.config.items() if type(value) in (int, float)
            ]
            found = [f"{name}}}" for name in _holding(word, [*self._metrics, *settings])]
        elif self._is_formula(text):
            found = [*functions, *(axis for axis in AXES if axis.startswith(word))] if word else []
        else:
            found = [*_holding(word, [*self._words, *self._metrics]), *functions]
        return [before + one for one in found if before + one != text]

    def _meant(self, text: str) -> tuple[str | None, str]:
        """The name to be given, if any, and the answer. A part of a name stands for the first that holds it."""
        if text in self._metrics:
            return None, text
        if naming := _NAMING.fullmatch(text):
            return naming[1].strip(), naming[2].strip()
        text = text.strip()
        names = [] if is_expression(text) else _holding(text.lower(), [*self._words, *self._metrics])
        return None, names[0] if names and text not in names else text

    def _check(self, name: str | None, text: str, runs: Sequence[Run]) -> None:
        """Raises ValueError."""
        if name is not None:
            if name in self._metrics and name not in self._named:
                raise ValueError(printable(f"{name} is a logged metric; choose another name"))
            if not text:
                if name not in self._named:
                    raise ValueError("an expression is missing after =")
                return
            check_named(name, text)
            if fault := in_order({**self._named, name: text})[1].get(name):
                raise ValueError(printable(fault))
        if text not in self._words and (wrong := mistake(runs, text)):
            raise ValueError(wrong)

    def _answer(self, typed: str) -> None:
        if not typed.strip():
            raise ValueError(f"type {_HOW}")
        name, text = self._meant(typed)
        self._check(name, text, self._runs())
        if name is not None:
            self._keep(name, text)
        if text:
            self._take(name or text)

    def _keep(self, name: str, text: str) -> None:
        scope = corrections.under(self._context.paths)
        earlier = [one for one in corrections.listed(scope) if one.name == "metrics" and name in one.value]
        if text:
            corrections.name_expression(scope, name, text, self._context.run_list.runs)
            # What was said of a deeper place would win.
            earlier = [one for one in earlier if one.place.startswith(tuple(f"{top}/" for top in scope.places))]
        elif not earlier:
            raise ValueError(printable(f"{name} is in rltui.toml, and can only be removed there"))
        for one in earlier:
            corrections.undo(one)

    def note(self) -> Row:
        if self.error:
            return super().note()
        if not self.text.strip():
            return [span(f" ↑ edits {self._editable}" if self._editable else f" {_HOW}", "muted")]
        # On the thread for slow work: a million points would hold up the keys.
        text, runs = self.text, self._runs()
        done = self._work.get("result", (text, runs), lambda: (text, self._result(text, runs)))
        return done.value[1] if done and done.value and done.value[0] == text else [(" …", "muted")]

    def _result(self, typed: str, runs: Sequence[Run]) -> Row:
        name, text = self._meant(typed)
        try:
            self._check(name, text, runs)
        except ValueError as error:
            return [span(f" {error}", "warning")]
        if not text:
            return [span(f" enter removes {name}", "warning")]
        if text in self._words:
            return [span(f" {text}", "bold"), span(f"  {self._words[text]}", "muted")]
        run, series = next((run, series) for run in runs if (series := series_of(run, text)))
        row = [span(f" {text}", "bold")] if name is None and text != typed.strip() else []
        if len(series) > 1:
            [line] = sparkline(series, _SPARKLINE, ascii=self._context.ascii)
            row += [(f" {line}", "run0"), (" last", "muted")]
        row.append((f" {number(series.value[-1])}", "bold"))
        row += [span(f" at {count(series.step[-1])} {series.unit}", "muted")] if len(series) > 1 else []
        row += [span(f" in {run.name}", "muted")] if runs[1:] else []
        return row


def _holding(word: str, names: Sequence[str]) -> list[str]:
    """Those that start with the word come first."""
    found = [name for name in dict.fromkeys(names) if word in name.lower()]
    return sorted(found, key=lambda name: not name.lower().startswith(word))
