"""What the lines of a home-made console say: their pairs and their settings."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from rltui.formats import dialects
from rltui.formats.grammars.dates import Clock, all_dates
from rltui.formats.grammars.numbers import NUMBER, AmbiguousError, Mark, Units
from rltui.formats.grammars.pairs import LinePlan, is_axis, names_in, nested, open_braces, plain_signs, plan_of
from rltui.formats.grammars.rows import squash, twice
from rltui.formats.grammars.templates import fields_in
from rltui.formats.schema.inference import is_result
from rltui.formats.schema.steps import is_clock
from rltui.formats.text.values import NAN, literal, typed
from rltui.model import DATED, Floats, limits
from rltui.model.text import regex

_FREE_NUMBER = regex(r"(?<=[ (@#])\d+(?![\w.])")

EVALUATION = regex(r"(?<![a-z])(?:eval|test|val(?:id|\b|_))", re.IGNORECASE)
_SETTING = regex(r"(?<!\S)(?:args\.|--)?([A-Za-z_][\w.]{0,80})=([^\s,]{1,300})")
_ONE_SETTING = regex(r"[\s\"]{0,20}([a-z_][\w.]{0,80})\"? {0,40}[:=]\s{1,40}(\S{1,300}?),?$")
# `lr ........ 0.001`, and a number under a name for people, as in `Batch Size: 8`.
_DOTTED = regex(r"(?:^|\s)([a-z_][\w.]{0,80}) \.{3,200} (\S{1,300})$")
_LABELLED = regex(rf"\W{{0,20}}([A-Za-z][\w -]{{0,40}}?)(?: {{0,40}}:| ?\.{{3,200}}:?) {{0,40}}({NUMBER})$")
_MEASURED = regex(r"(?i)\b(?:time|took|elapsed|duration|seconds|memory|usage|used|free|available|id|pid|port|gpu)\b")
_ITEMS = regex(NUMBER)
_PRINTED = regex(r"\b(?:Namespace|\w{0,40}(?:Args|Arguments|Config))(?=\(\w+=)|(?=\{['\"])")
_TITLE = regex(r"""\s*['"]?([^\W\d][\w./ -]{0,60}?)['"]? ?:(?: ?\{)?$""")  # of an indented block
_LOG_PREFIX = regex(r".{0,120}?\bINFO\b(?::[\w.]{1,80}:|\W{1,9}[\w.:]{1,80} - |\]| [-|])?|\W?[\d/: ,.T-]{7,30}\d\]?")


@dataclass(frozen=True)
class Style:
    mark: Mark = "."
    changing: frozenset[str] = frozenset()  # labels whose number moves on: `Mean of last N rewards`
    headed: frozenset[str] = frozenset()  # keys that need their heading: `actor: loss=1`, then `critic: loss=2`
    counted: bool = False  # the step has no name, and leads its line
    step_words: tuple[str, ...] = ()  # the step's name, then those under which other lines give the same count
    templates: tuple[str, ...] = ()  # the user's

    def name(self, key: str, heading: str) -> str:
        if not key and self.counted:
            return "step"
        if key in self.step_words:
            return self.step_words[0]
        if heading and key in self.headed:
            return f"{heading}/{key}"
        return general if self.changing and (general := general_name(key)) in self.changing else key


@lru_cache(maxsize=1024)
def general_name(key: str) -> str:
    return _FREE_NUMBER.sub("N", key)


def message(line: str) -> str:
    """A line without what `logging` put in front."""
    prefix = _LOG_PREFIX.match(line)
    return line[prefix.end() :] if prefix else line


def settings_in(line: str, parents: list[str]) -> dict[str, Any]:
    if printed := _PRINTED.search(line):
        tree = literal(("Namespace" if printed[0] else "") + line[printed.end() :])
        if isinstance(tree, dict):
            return tree
    one = _ONE_SETTING.match(message(line)) or (_DOTTED.search(line) if "..." in line else None)
    found = [(one[1], one[2])] if one else _SETTING.findall(line)
    return {nested(parents, name): typed(text) for name, text in found}


def labelled_setting(line: str) -> dict[str, Any]:
    """Not a result, nor a measure of the machine, which would tell the seeds of one setting apart."""
    found = _LABELLED.match(message(line))
    return {found[1]: typed(found[2])} if found and not (is_result(found[1]) or _MEASURED.search(found[1])) else {}


@lru_cache(maxsize=256)
def is_evaluation(lead: str, first: str) -> bool:
    first = squash(first)
    return bool(EVALUATION.search(lead)) or (first.startswith(("eval", "test")) and "episode" in first[-8:])


@dataclass(slots=True)
class Pairs:
    """What one line says."""

    lead: str  # the text in front of the first key
    values: dict[str, float] = field(default_factory=dict)
    totals: dict[str, float] = field(default_factory=dict)  # the 100 of `step: 5/100`
    clocks: dict[str, float] = field(default_factory=dict)  # in seconds, where the line spells them in another way
    headings: tuple[tuple[str, str], ...] = ()  # each key with the word that heads it
    doubts: dict[str, str] = field(default_factory=dict)  # a warning, by the name that it is about
    time: float = NAN  # of its stamp
    count: float | None = None  # that leads the line, with no name
    in_epoch: tuple[float, float] | None = None  # the 30 and 600 of `Epoch 2 [30/600]`
    named: tuple[str, ...] = ()  # by the user's templates


class Lines:
    """The pairs of each line, with letters spelt out and a count within the epoch made one of the whole training."""

    def __init__(self, style: Style) -> None:
        self._style, self._units = style, Units(style.mark)
        self._clocks: dict[str, Clock] = {}  # by key; the stamps' has none
        self.plan: LinePlan | None = None  # of the last line
        self.names: tuple[str, ...] = ()  # of its places
        self.dated = False  # steps have come with dates, so a time of day alone is left out
        self._blocks: list[tuple[int, str]] = []  # the column and title of each block that is open
        self._last: tuple[float, float, float] | None = None  # epoch, count and the count's total
        self._first_epoch = 1.0
        self._before = 0.0  # steps in earlier epochs
        self._starts_over = True  # until an epoch is seen to carry the count on

    @property
    def in_block(self) -> bool:
        return bool(self._blocks)

    @property
    def parents(self) -> list[str]:
        """The names of the blocks that the last line was indented under. A title of several words is no name."""
        return [title for _, title in self._blocks if " " not in title]

    def read(self, line: str) -> Pairs | None:
        line = plain_signs(line)
        if self._blocks:
            column = len(line) - len(line.lstrip())
            self._blocks = [block for block in self._blocks if block[0] < column]
        plan = self.plan = plan_of(line)
        pairs = plan and self._pairs(line, plan)
        self._open_blocks(line, plan)
        for name, place in fields_in(line, self._style.templates) if self._style.templates else ():
            pairs = pairs or Pairs("")
            pairs.named += (name,)
            self._take(pairs, name, line[place], only_time=False)
        if not pairs or not (pairs.values or pairs.clocks or pairs.doubts):
            return None
        if pairs.in_epoch and not EVALUATION.search(pairs.lead):
            epoch = next((name for name in pairs.values if name.lower().endswith("epoch")), None)
            if epoch and "step" not in pairs.values:
                self._count_on(pairs, pairs.values[epoch], pairs.totals.get(epoch), *pairs.in_epoch)
        return pairs

    def _open_blocks(self, line: str, plan: LinePlan | None) -> None:
        if len(self._blocks) >= limits.NESTING:
            return
        if not plan and line.endswith((":", "{")) and (title := _TITLE.match(line)):
            self._blocks.append((len(line) - len(line.lstrip()), title[1]))
        elif "{" in line and not line.endswith("}"):  # a dict that pprint has wrapped
            self._blocks += [(key.start, line[key]) for key in next(open_braces(line, [len(line)]))]

    def _pairs(self, line: str, plan: LinePlan) -> Pairs:
        pairs = Pairs(line[plan.lead])
        names, headings, numbered = names_in(line, plan)
        names = dialects.spelt_out(names, pairs.lead)
        if self._blocks:
            parents, title = self.parents, self._blocks[-1][1]
            names = tuple(nested(parents, name) for name in names)
            headings = tuple(heading or title for heading in headings)
        pairs.headings = tuple(zip(names, headings, strict=True))
        if self._style.changing or self._style.headed or self._style.counted or self._style.step_words:
            names = tuple(map(self._style.name, names, headings))
        self.names, pointed = names, self._style.mark == "."
        for name, place in zip(names, plan.places, strict=True):
            text = line[place.value]
            try:
                pairs.values[name] = float(text if pointed else "")
            except ValueError:
                self._take(pairs, name, text, place.only_time)
            if place.total and (total := self._units.read("", line[place.total].replace(",", ""))) is not None:
                pairs.totals[name] = total
        pairs.count = pairs.values.pop("", None)
        for name in numbered:
            if is_axis(first := name.rpartition(" (")[0]) and pairs.values.get(name) == pairs.values.get(first):
                pairs.values.pop(name, None)
            else:
                pairs.doubts[name] = f"on a line, {twice(name)}"
        if plan.in_epoch:
            count, total = (self._units.read("", line[part].replace(",", "")) or 0.0 for part in plan.in_epoch)
            pairs.in_epoch = count, total
        if plan.stamp and (time := self._time("", line[plan.stamp])) is not None:
            self.dated |= time >= DATED and any(map(is_axis, names))
            pairs.time = time if time >= DATED or not self.dated else NAN
        return pairs

    def _take(self, pairs: Pairs, name: str, text: str, only_time: bool) -> None:
        if text.startswith("["):
            items = list(map(float, _ITEMS.findall(text)))
            pairs.values[name] = sum(items) / len(items)
            return
        timed = (only_time or text[-1].isalpha()) and is_clock(name)
        if timed and (time := self._time(name, text.strip("'\""))) is not None:
            pairs.clocks[name] = time
        if only_time:
            return
        try:
            if (value := self._units.read(name, text)) is not None:
                pairs.values[name] = value
            elif "," in text:
                pairs.doubts[name] = f"{name}: values with a comma, unlike the log's other numbers, are skipped"
        except AmbiguousError as error:
            pairs.doubts[name] = f"{name}: {error}"

    def times(self, name: str, texts: Sequence[str]) -> Floats:
        """The times of many lines: of their stamps, or under the clock's name."""
        dates = all_dates(texts)
        return np.array([self._time(name, text.strip("'\"")) for text in texts], float) if dates is None else dates

    def _time(self, name: str, text: str) -> float | None:
        if squash(name) not in self._clocks:
            self._clocks[squash(name)] = Clock(mark=self._style.mark)
        with suppress(AmbiguousError):
            return self._clocks[squash(name)].read(name, text)
        return None

    def _count_on(self, pairs: Pairs, epoch: float, epochs: float | None, count: float, total: float) -> None:
        self._first_epoch = min(self._first_epoch, epoch)
        if self._last and epoch > self._last[0]:
            self._starts_over = count <= self._last[1]
            self._before += self._last[2] * (epoch - self._last[0]) * self._starts_over
        elif self._last and epoch < self._last[0]:
            self._before = max(self._before - total * (self._last[0] - epoch), 0)
        self._last = epoch, count, total
        pairs.values["step"] = self._before + count
        if not self._starts_over:
            pairs.totals["step"] = total
        elif epochs:
            pairs.totals["step"] = self._before + (epochs - epoch + self._first_epoch) * total
