"""Configs side by side, best run first: which run is best, what was different about it, and what mattered."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from rich.cells import cell_len

from rltui.analysis.compare.code import CODE, versions
from rltui.analysis.compare.differences import Difference, differences, sameness, short_keys
from rltui.analysis.compare.effects import Effects, effects
from rltui.analysis.compare.rivals import Rivals, find_rivals
from rltui.analysis.metrics import scores
from rltui.analysis.report import warning_kinds
from rltui.analysis.shortening import short_names
from rltui.analysis.wording import config_text, number, sentence
from rltui.model import DATED, Run
from rltui.present.code import code_diff, not_compared
from rltui.ui.looks import STATES, plural, state_span, value_span
from rltui.ui.pages.config import full_text
from rltui.ui.pages.mattered import mattered_rows, mattered_text
from rltui.ui.pages.text import TextPage, changed_row
from rltui.ui.parts.context import Context
from rltui.ui.parts.list_page import Field, ListPage
from rltui.ui.rows import Row, Span, cut, paragraph, rule, shorten
from rltui.vocabulary.config_keys import comparable

NARROWEST, WIDEST = 14, 24  # a run's column, as far as its name and values decide how many fit
_TABLE_HEAD = 8  # rows of the heading and above the first key, with a blank one below the last
_LEADING = 5  # runs in view at first, at most: the keys in which they differ come first
_TALL = 30  # rows from which the code has a share of the screen, however many keys differ
SAMPLE = 20  # runs whose values are measured for a key's width


@dataclass(frozen=True)
class _Compared:
    runs: list[Run]  # ranking by ranking, best first
    rivals: dict[Run, Rivals]
    best: dict[Run, Run]  # the run that each is held against
    found: list[Difference]
    short: dict[str, str]


class DiffPage(ListPage[str]):
    """A column for each run; or a row for each, where runs are many and keys are few, as in a sweep."""

    name = "diff"
    of_a_run = False

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._by_run: bool | None = None  # settled when first drawn, so that no update turns the table over
        self._background = context.picture_state.background()

    def _compared(self) -> _Compared:
        runs, frame_cache = self.run_list.compared(), self.context.frame_cache
        found = frame_cache.get(
            "differences",
            [(run.name, run.config, run.code, len(run.metrics)) for run in runs],
            lambda: differences(runs),
        )
        states = {run: self._state(run) for run in runs}
        rankings = frame_cache.get("rivals", states, lambda: find_rivals(runs, self._state, self.run_list.tasks))
        contested_first = sorted(rankings, key=lambda one: len(one.places) < 2)
        rivals = {run: one for one in contested_first for run in one.runs}
        ranked = list(rivals)
        best = {run: one.runs[0] if one.places and one.runs[1:] else ranked[0] for run, one in rivals.items()}
        pairs = [] if self._by_run else [[run, best[run]] for run in ranked[1:_LEADING]]

        def place(one: Difference) -> tuple[object, ...]:
            alike = [not _tells_apart(one, pair) for pair in pairs]
            return one.noise is not None, alike, ranked[0].name not in one.values, -len(one.values)

        ordered = frame_cache.get("order of keys", (found, ranked[:1], pairs), lambda: sorted(found, key=place))
        found = [one for one in ordered if self.finds(one.key)]
        return _Compared(ranked, rivals, best, found, short_keys([one.key for one in found]))

    def items(self) -> Sequence[str]:
        """Run keys or config keys."""
        compared = self._compared()
        return [run.key for run in compared.runs] if self._by_run else [one.key for one in compared.found]

    def draw(self, width: int, height: int) -> list[Row]:
        compared = self._compared()
        runs, found = compared.runs, compared.found
        if len(runs) < 2:
            return [self.heading(width, "Differences"), [], *paragraph("Two runs are needed.", width, "muted")]
        if self._by_run is None:
            settings = [one for one in found if not one.noise]
            room = width - min(max(map(cell_len, self._names(runs, width).values())), width // 3) - 18
            few_keys = sum(_needs(one, compared.short[one.key]) for one in settings) <= room
            self._by_run = few_keys and self._run_columns(compared, width)[1] < len(runs)
        bare = sum(not (run.config or run.command) for run in runs)
        said = _rankings_said(compared.rivals)
        if bare:
            said.append(f"{plural(bare, 'run')} with no config.")
        if kinds := self.context.frame_cache.get("warned", runs, lambda: _warnings(runs)):
            said.append(f"! marks a score that may mislead: {', '.join(kinds)}.")
        notes = paragraph(" ".join(said), width, "warning")[: height // 6] if said else []
        if not found and bare < len(runs):
            notes += paragraph("No key matches." if self.search else sentence(sameness(runs)), width, "muted")
        notes += mattered_rows(self._effects(), width, height // 4, self.key("report"))
        spare = height - len(notes) - max(len(self.items()), 4) - _TABLE_HEAD
        notes += self._code_rows(compared, width, max(spare, 1 if height < _TALL else height // 4))
        room = height - 1 - len(notes)
        if self._by_run:
            fields = self._fields_of_runs(compared, width)
            rows = self.table(fields, 1, width, room, fixed=4)
            across = f"{plural(self.fields_in_view, 'key')} in view" if self.fields_in_view < len(found) else ""
        else:
            rows = self.table(self._fields_of_keys(compared, width, room), 1, width, room, fixed=2)
            across = f"{self.fields_in_view + 1} runs in view" if self.fields_in_view + 1 < len(runs) else ""
        title = f"{plural(len(found), 'difference')} in {len(runs)} runs" + ("; * unlike the best" if found else "")
        return [self.heading(width, title, across, self.position), *rows, *notes]

    def _code_pair(self, compared: _Compared) -> list[Run]:
        inputs = self.chosen, [(run.name, run.code) for run in compared.runs]
        return self.context.frame_cache.get("code", inputs, lambda: self._choose_pair(compared))

    def _choose_pair(self, compared: _Compared) -> list[Run]:
        """The best run, and the one under the cursor or else the next with other code; the older first."""
        changed = next((one for one in compared.found if one.key == self.chosen and one.key.startswith(CODE)), None)
        known = [run for run in compared.runs if run.code and (not changed or run.name in changed.values)]
        if len(known) < 2:
            return []

        def traits(run: Run) -> tuple[object, ...]:
            version = changed.values[run.name] if changed else versions(run)
            return version, run.code and (run.code.files, run.code.patch, run.code.commit)

        best = traits(known[0])
        other = min(known[1:], key=lambda run: (run.key != self.chosen, *map(operator.eq, traits(run), best)))
        return sorted([known[0], other], key=lambda run: (_began(run), run.name))

    def _code_lines(self, pair: list[Run]) -> tuple[list[str], list[str]]:
        """The diff, and what it could not look at. Off this thread, since the texts may be on another host."""
        if not pair:
            return [], []
        inputs = [(run.name, run.code) for run in pair]
        done = self._background.now("code", inputs, lambda: (code_diff(*pair), list(not_compared(*pair))))
        return done.value if done and done.value else ([f"# {done.fault if done else 'reading their code'}"], [])

    def _code_rows(self, compared: _Compared, width: int, most: int) -> list[Row]:
        pair = self._code_pair(compared)
        whole, _ = self._code_lines(pair)
        if not whole:
            return []
        # The unchanged lines around each edit are the first to go.
        brief = [line for line in whole if not line.startswith((" ", "@@", "--- ", "diff ", "index "))]
        lines = whole if len(whole) < most else brief
        shown = lines[: most - 1]
        old, new = (self._names(pair, width // 4)[run.name] for run in pair)
        title = [("Code ", "bold"), (f" -{old}", "bad"), (f"  +{new}", "good")]
        hidden = len(lines) - len(shown)
        more = [(self.key("next_view"), "accent bold"), (f" {hidden} more" if hidden else " in full", "muted")]
        return [rule(width, title, more), *(cut(changed_row(line), width) for line in shown)]

    def code_in_full(self) -> list[str]:
        lines, gaps = self._code_lines(self._code_pair(self._compared()))
        return [*lines, *(f"# {gap}" for gap in gaps)] if lines else []

    def _names(self, runs: Sequence[Run], width: int) -> dict[str, str]:
        """What the table calls each run, in this width, by its name."""
        labels = self.run_list.labels
        short = short_names(tuple(labels[run.name] for run in runs), width)
        return {run.name: short[labels[run.name]] for run in runs}

    def _effects(self) -> Effects:
        runs = self.run_list.compared()
        states = {run: self._state(run) for run in runs}
        return self.context.frame_cache.get("effects", states, lambda: effects(runs, self._state, self.run_list.tasks))

    def _run_columns(self, compared: _Compared, width: int) -> tuple[int, int, int]:
        """The width of the keys, how many runs fit beside them, and the width of each."""
        first = max(10, min(max(map(cell_len, compared.short.values()), default=0) + 4, width // 3))
        values = max([NARROWEST, *(_needs(one, "") for one in compared.found if not one.noise)])
        count = min(len(compared.runs), max(2, (width - first - 1) // min(values, WIDEST)))
        wanted = max(values, *(cell_len(self.run_list.labels[run.name]) + 2 for run in compared.runs))
        return first, count, max(4, min((width - first - 1) // count, wanted))

    def _fields_of_keys(self, compared: _Compared, width: int, height: int) -> list[Field[str]]:
        """The key, and then a field for each run. The best run stays in view."""
        first, _, wide = self._run_columns(compared, width)
        labels = self._names(compared.runs, wide - 2)
        found = {one.key: one for one in compared.found}
        lines = slice(None) if height >= 11 else slice(1, 3)

        def title(key: str) -> Row:
            return [(" " + shorten(compared.short[key], first - 3), "muted" if found[key].noise else "")]

        def of_run(run: Run) -> Field[str]:
            above = [
                _rank(run, compared.rivals[run]),
                (labels[run.name], "bold"),
                _final(run),
                state_span(self._state(run)),
            ]
            return Field(
                [*above, ("─" * (wide - 1), "border")][lines],
                wide - 1,
                lambda key: [_cell(found[key], run, compared.best[run], wide - 1)],
                click=partial(self.context.open_run, run.key),
            )

        above = [(text, "muted") for text in ("", " run", " final", " status", "")]
        above[-1] = "─" * (first - 2), "border"
        return [Field(above[lines], first - 2, title), *map(of_run, compared.runs)]

    def _fields_of_runs(self, compared: _Compared, width: int) -> list[Field[str]]:
        """Rank, name, status and score, and then a field for each key."""
        runs = {run.key: run for run in compared.runs}
        labels = self._names(compared.runs, max(width // 3, 4))

        def rank(key: str) -> Row:
            text, role = _rank(runs[key], compared.rivals[runs[key]])
            return [(" " + (text if width >= 60 else text.partition(" ")[0] if "#" in text else "-"), role)]

        def of_key(one: Difference) -> Field[str]:
            wide = min(_needs(one, compared.short[one.key]), WIDEST) - 1
            return Field(
                compared.short[one.key], wide, lambda key: [_cell(one, runs[key], compared.best[runs[key]], wide)]
            )

        return [
            Field("", 8 if width >= 60 else 4, rank),
            Field("run", max(map(cell_len, labels.values())), lambda key: [(labels[runs[key].name], "")]),
            Field("", 1, lambda key: [STATES[self._state(runs[key])]]),
            Field("final", 7, lambda key: [_final(runs[key])]),
            *map(of_key, compared.found),
        ]

    def _state(self, run: Run) -> str:
        return self.run_list.states[run]

    def hints(self) -> Sequence[str]:
        more = "left/right more" if self.is_wider else ""
        return "back", "next_view", more, "open in full", "style turn", "filter", "copy"

    def copied(self) -> str | None:
        """The values in the cursor's row, in full."""
        compared, chosen = self._compared(), self.chosen

        def text(one: Difference, run: Run) -> str:
            return full_text(one.values[run.name]) if run.name in one.values else f"({_lacking(one, run)})"

        if self._by_run and chosen is not None:
            run = self.run_list.reports[chosen].run
            return "\n".join([run.name, *(f"{one.key}: {text(one, run)}" for one in compared.found)])
        if chosen is not None:
            one = next(one for one in compared.found if one.key == chosen)
            return "\n".join([one.key, *(f"{run.name}: {text(one, run)}" for run in compared.runs)])
        return None

    def do_style(self) -> None:
        self._by_run, self.across = not self._by_run, 0
        self.show_top()

    def do_report(self) -> None:
        if (found := self._effects()).found:
            self.context.show(TextPage(self.context, "What mattered", mattered_text(found)))
        else:
            self.context.say("No setting that varies has a value that several scored runs share.")

    def do_open(self) -> None:
        if not self._by_run and (self.chosen or "").startswith(CODE):
            self.context.open_view("code")
        elif text := self.copied():
            self.context.show(TextPage(self.context, "Values in full", text))

    def do_filter(self) -> None:
        self.ask_search("keys with", lambda: plural(len(self._compared().found), "key"))


class CodePage(TextPage):
    """The unified diff of the two runs that the cursor of the table of differences picks."""

    name = "code"
    of_a_run = False

    def __init__(self, context: Context, diff: DiffPage) -> None:
        super().__init__(context, "Code")
        self._diff = diff

    def lines(self) -> Sequence[str]:
        return self._diff.code_in_full() or ["# no difference is known in their code"]

    def body(self, width: int) -> list[Row]:
        return [row for line in self.found() for row in paragraph(line.expandtabs(4), width, changed_row(line)[0][1])]

    def hints(self) -> Sequence[str]:
        return "back", "next_view", "up/down scroll", "filter", "copy"


def _began(run: Run) -> float:
    return float(run.track.time[0]) if run.track and run.track.time[0] >= DATED else 0.0


def _rankings_said(rivals: dict[Run, Rivals]) -> list[str]:
    """How many rankings there are, if several; and why runs have no rank."""
    rankings = list(dict.fromkeys(rivals.values()))
    ranked = sum(bool(one.places) for one in rankings)
    reasons = Counter(reason for one in rankings for reason in one.unranked.values())
    each = "task, headline, unit and objective" if any(one.objective for one in rankings) else "task, headline and unit"
    said = [f"{ranked} rankings, one for each {each}."] if ranked > 1 else []
    if reasons:
        said.append(f"Not ranked: {', '.join(f'{count} {reason}' for reason, count in reasons.items())}.")
    return said


def _needs(difference: Difference, title: str) -> int:
    """The cells for a key's title and values, their mark and the gap."""
    values = list(difference.values.values())[:SAMPLE]
    return max(cell_len(title), len("not set") + 2, *(cell_len(config_text(value)) + 2 for value in values)) + 2


def _rank(run: Run, rivals: Rivals) -> Span:
    place = rivals.places.get(run)
    if place is None:
        return "no rank", "muted"
    if len(rivals.places) == 1:  # it has beaten nothing
        return "alone", "muted"
    if warning_kinds(run):  # its score may mislead
        return f"#{place}!", "warning bold"
    return ("#1 best", "good bold") if place == 1 else (f"#{place}", "muted")


def _warnings(runs: Sequence[Run]) -> list[str]:
    return list(dict.fromkeys(kind for run in runs for kind in warning_kinds(run)))


def _final(run: Run) -> Span:
    return number(result.final if (result := scores(run)) else None), "bold"


def _lacking(difference: Difference, run: Run) -> str:
    return "unknown" if run.name in difference.unknown else "not set"


def _tells_apart(difference: Difference, runs: Sequence[Run]) -> bool:
    known = (run.name for run in runs if run.name not in difference.unknown)
    return len({(name in difference.values, comparable(difference.values.get(name))) for name in known}) > 1


def _cell(difference: Difference, run: Run, best: Run, width: int) -> Span:
    values = difference.values
    text, role = value_span(values[run.name]) if run.name in values else (_lacking(difference, run), "muted")
    if difference.noise or difference.unknown & {run.name, best.name}:
        return shorten(text, width), "muted"
    if _tells_apart(difference, [run, best]):
        return shorten(text, width - 2) + " *", "warning bold"
    return shorten(text, width), role
