"""A table of completions: the list, one sample in full, a prompt's best and worst, and a prompt at two steps."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Literal

from rltui.analysis.media import Samples
from rltui.analysis.wording import number
from rltui.model import MediaTable
from rltui.model.media import MediaContent
from rltui.ui.looks import plural
from rltui.ui.pages.media.reader import FullText, Section
from rltui.ui.pages.media.sample_list import SampleList
from rltui.ui.pages.media.view import ItemView, Pane, Steps, StepSearch
from rltui.ui.rows import Row, paragraph, span

_Mode = Literal["list", "sample", "extremes", "steps"]
_READER_FROM = 12  # rows from which the chosen sample gets half of them, under the list


class _TwoSteps:
    """One prompt at the page's step, and at another once that is found."""

    def __init__(self, here: Pane, row: int) -> None:
        self.here, self.row = here, row
        self.there: Pane | None = None
        self.search: StepSearch | None = None
        self._prompt = here.content.text(row, here.content.prompt)

    def look_in(self, indices: Sequence[int]) -> None:
        others = [index for index in indices if index != self.here.index]
        self.search = StepSearch(self.here.stream, others, CompletionsView.prepare, self._answers)

    def _answers(self, samples: Samples) -> bool:
        return bool(samples.answers(self._prompt))

    def follow_search(self, page: Steps) -> None:
        if (search := self.search) and (done := search.outcome(page.background)):
            self.search = None
            if done.value:
                self.there = replace(self.here, index=done.value[0], content=done.value[1])
            else:
                which = "further" if self.there else "other"
                page.context.say(done.fault or f"No {which} step has this prompt.{search.gaps}")

    def columns(self) -> list[list[Section]]:
        """The earlier step on the left."""
        own = _at_step(self.here, self.row, self._prompt)
        if self.there is None:
            return [own, [("another step", "Searching…")]]
        other = _at_step(self.there, self.there.content.answers(self._prompt)[0], self._prompt)
        return [other, own] if self.there.index < self.here.index else [own, other]


class CompletionsView(ItemView):
    pairs, searches = False, True

    def __init__(self, page: Steps) -> None:
        super().__init__(page)
        self._list = SampleList(page, self.do_open)
        self._reader = FullText(page)
        self._mode: _Mode = "list"
        self._pane: Pane | None = None
        self._two: _TwoSteps | None = None

    @staticmethod
    def prepare(content: MediaContent) -> Samples:
        assert isinstance(content, MediaTable)
        samples = Samples(content)
        _ = samples.shared_start  # groups the prompts, which the interface's thread is then spared
        return samples

    @staticmethod
    def holds(prepared: Samples, finds: Callable[[str], bool]) -> bool:
        return bool(prepared.matching(finds))

    def draw(self, panes: Sequence[Pane], top: int, width: int, height: int) -> list[Row]:
        self._pane = pane = panes[0]
        if two := self._two:
            two.here = replace(two.here, stream=pane.stream)  # which may have grown
            two.follow_search(self.page)
            if pane.item != two.here.item or not (two.search or two.there):
                self.do_back()
        samples = pane.content
        self._list.take(samples, keep_prompt=self._mode != "list")
        if samples is None:
            return pane.absence(width)
        warnings = [[span(f" ! {'; '.join(samples.table.warnings)}", "warning")]] if samples.table.warnings else []
        height, row = height - len(warnings), self._list.chosen
        if row is None:
            why = "Nothing matches at this step." if samples.rows else "The table has no rows."
            return [*warnings, [], *paragraph("Loading…" if self._list.searching else why, width, "muted")]
        if self._mode == "list":
            most = height // 2 if height >= _READER_FROM else height
            self._list.place(top + len(warnings), most)
            listed = self._list.rows(samples, width, most)
            if (room := height - len(listed)) < _READER_FROM // 2:
                return warnings + listed
            response, *rest = _answer(samples, row, "")
            chosen = [response, *_prompt(samples, row), *rest]  # a long prompt would push the response out of view
            return warnings + listed + self._reader.draw((pane.item, row), (), [chosen], width, room)
        if self._two:
            row, columns = self._two.row, self._two.columns()
        else:
            columns = [_answer(samples, row, "")] if self._mode == "sample" else _extremes(samples, row)
        return warnings + self._reader.draw((pane.item, row, self._mode), _prompt(samples, row), columns, width, height)

    def notes(self) -> Sequence[str]:
        samples, found = self._list.samples, len(self._list.items())
        if samples is None:
            return ()
        if self._mode != "list":
            return self._two.search.progress if self._two and self._two.search else "", self._reader.position
        counted = f"{len(samples.rows):,} {'rows' if samples.response is None else 'samples'}"
        if self.page.search:
            return ("searching" if self._list.searching else f"{found:,} of {counted}",)
        return counted, plural(samples.prompts, "prompt") if samples.prompts else ""

    def hints(self) -> Sequence[str]:
        if self._mode != "list":
            return "up/down scroll", "previous_part/next_part sample" if self._mode == "sample" else "", "copy"
        samples = self._list.samples
        paired = ("best best/worst", "overlay two steps") if samples and samples.prompt is not None else ()
        return "open read", "sort", *paired

    def move(self, by: int) -> bool:
        (self._list if self._mode == "list" else self._reader).move(by)
        return True

    def copied(self) -> str | None:
        samples, row = self._list.samples, self._list.chosen
        if samples is None or row is None:
            return None
        return "\n\n".join(f"{title}\n{text}" for title, text in [*_prompt(samples, row), *_answer(samples, row, "")])

    def _enter(self, mode: _Mode) -> None:
        self.page.hold()
        self._mode, self._two = "list" if mode == self._mode else mode, None

    def _with_prompt(self) -> tuple[Samples, int] | None:
        samples, row = self._list.samples, self._list.chosen
        if samples and samples.prompt is None:
            self.context.say("This table has no column of prompts.")
        return (samples, row) if samples and row is not None and samples.prompt is not None else None

    def do_open(self) -> None:
        if self._list.chosen is not None:
            self._enter("sample")

    def do_back(self) -> bool:
        mode, self._mode, self._two = self._mode, "list", None
        return mode != "list"

    def do_next_part(self) -> None:
        if not self._two:
            self._list.move(1)

    def do_previous_part(self) -> None:
        if not self._two:
            self._list.move(-1)

    def do_first(self) -> bool:
        return self._to_end(-1)

    def do_last(self) -> bool:
        return self._to_end(1)

    def _to_end(self, by: int) -> bool:
        """Of the text; with two steps, to the first or the last that has the prompt."""
        if self._two:
            self._two.look_in(range(len(self._two.here.stream))[::-by])
        elif self._mode != "list":
            self.move(by * sys.maxsize)
        return self._mode != "list"

    def do_sort(self) -> None:
        self._list.ask_sort()

    def do_reverse(self) -> None:
        self._list.reverse()

    def do_best(self) -> None:
        if chosen := self._with_prompt():
            samples, row = chosen
            if len(_scored(samples, samples.text(row, samples.prompt))) < 2 and self._mode != "extremes":
                self.context.say("This prompt has no two responses with a score at this step.")
            else:
                self._enter("extremes")

    def do_overlay(self) -> None:
        if (chosen := self._with_prompt()) and (pane := self._pane):
            self._enter("steps")
            if self._mode == "steps":
                self._two = _TwoSteps(pane, chosen[1])
                self._two.look_in([*reversed(range(pane.index)), *range(pane.index, len(pane.stream))])

    def do_left(self) -> bool:
        return self._other_step(-1)

    def do_right(self) -> bool:
        return self._other_step(1)

    def _other_step(self, by: int) -> bool:
        if (two := self._two) and two.there and not two.search:
            two.look_in(range(two.there.index + by, len(two.here.stream) if by > 0 else -1, by))
        return two is not None


def _scored(samples: Samples, prompt: str) -> list[int]:
    return [row for row in samples.answers(prompt) if not math.isnan(samples.number(row, samples.score))]


def _prompt(samples: Samples, row: int) -> list[Section]:
    return [] if samples.prompt is None else [(samples.columns[samples.prompt], samples.text(row, samples.prompt))]


def _answer(samples: Samples, row: int, label: str) -> list[Section]:
    """The response under its score and length, and then the row's other cells."""
    sections = []
    if samples.response is not None:
        text = samples.text(row, samples.response)
        score = "" if samples.score is None else f"{samples.columns[samples.score]} {_score(samples, row)}"
        words = (label or samples.columns[samples.response], score, f"#{row + 1}", f"{len(text):,} chars")
        sections.append((" · ".join(filter(None, words)), text))
    exact = sections and samples.score is not None and f"{samples.number(row, samples.score):g}" == _score(samples, row)
    shown = (samples.prompt, samples.response, samples.score if exact else None)
    rest = [
        f"{name}: {samples.text(row, column)}" for column, name in enumerate(samples.columns) if column not in shown
    ]
    title = "other columns" if sections else f"{label} #{row + 1}".strip()
    return [*sections, (title, "\n".join(rest))] if rest or not sections else sections


def _score(samples: Samples, row: int) -> str:
    value = samples.number(row, samples.score)
    return samples.text(row, samples.score) or "missing" if math.isnan(value) else number(value)


def _extremes(samples: Samples, row: int) -> list[list[Section]]:
    rows = _scored(samples, samples.text(row, samples.prompt))
    if len(rows) < 2:
        return [_answer(samples, row, "the only response")] if rows else [_answer(samples, row, "")]
    tied = samples.number(rows[0], samples.score) == samples.number(rows[-1], samples.score)
    labels = [f"all {len(rows)} tie"] * 2 if tied else [f"best of {len(rows)}", f"worst of {len(rows)}"]
    return [_answer(samples, rows[0], labels[0]), _answer(samples, rows[-1], labels[1])]


def _at_step(pane: Pane, row: int, prompt: str) -> list[Section]:
    """One response, under a line on all those of its step, so that a lucky one is not taken for the rule."""
    samples, rows = pane.content, _scored(pane.content, prompt)
    if len(rows) < 2:
        return _answer(samples, row, pane.step)
    scores = [samples.number(one, samples.score) for one in rows]
    spread = f"{len(rows)} responses, {samples.columns[samples.score]} {number(scores[-1])} to {number(scores[0])}"
    mean = f", mean {number(fmean(scores))}" if math.isfinite(scores[0] - scores[-1]) else ""
    best = samples.number(row, samples.score) == scores[0]
    return [(pane.step, spread + mean), *_answer(samples, row, "best" if best else "chosen")]
