"""Home-made `key=value` lines, and the consoles that are built like them: the last resort."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from rltui.formats import dialects
from rltui.formats.base import BUFFERED, Claim, Format, console_claim
from rltui.formats.consoles.keyvalue_bulk import Axis, Cells, Meaning, Recipe, before, numbers_of, read_lines, recipe_of
from rltui.formats.consoles.keyvalue_lines import (
    EVALUATION,
    Lines,
    Pairs,
    Style,
    is_evaluation,
    labelled_setting,
    message,
    settings_in,
)
from rltui.formats.consoles.keyvalue_recurring import Point, Proof, Waiting
from rltui.formats.consoles.keyvalue_style import study
from rltui.formats.grammars.console import ConsoleReader
from rltui.formats.grammars.dates import all_unix_seconds, unix_seconds
from rltui.formats.grammars.documents import indented
from rltui.formats.grammars.numbers import number
from rltui.formats.grammars.pairs import plain_signs
from rltui.formats.grammars.rows import Axes, squash
from rltui.formats.grammars.templates import fields_in
from rltui.formats.schema.inference import infer, is_result
from rltui.formats.schema.steps import is_step
from rltui.formats.schema.writer import ORDINAL, Writer
from rltui.formats.text.bars import Redraws, first_lines
from rltui.formats.text.values import NAN, literal
from rltui.frameworks import event_name
from rltui.model import DATED, Budget, Floats, Overrides, Recording, limits
from rltui.model.recording import MOST_STARTS
from rltui.model.text import regex
from rltui.vocabulary import is_held_out, tells_of_learning

HINT_WORDS = (
    r"reward|return|loss|score|acc(?![eo])|episode|epoch|global_step|timestep|win.?rate|fitness| r(?=: )|ep(?=[ :])"
)
# A word of training with a number close behind it. Prose has the words alone, and is spared the study of its lines.
_HINT = regex(
    rf"(?:{HINT_WORDS})"
    r"(?:[^\n:=]{0,60}[:=\uff1a]\s{0,40}(?:[\w.]{1,20}\()?|\S{0,60} {1,20}(?:is )?)[-+.#\[ ]{0,9}(?:\d|nan|inf)"
)
_HINT_REACH = 120  # characters on each side of a hint, which hold its name and its number
_SHORT_TEXT = 16_000  # characters, which are quickly studied
_DIGITS = regex(r"\d+")
_DONE = regex(
    r"\W*(?:(?:(?:training|run) (?:is )?(?:completed?|finished|done)|finished training)\b(?! (?:for |on )?ep)"
    r"|\{'best_re(?:sult|ward)': )",
    re.IGNORECASE,
)
_SENTENCE = regex(r"(?:\b[^\W\d]{1,20},? ){7}")  # more words in a row than a name has
_LONGEST_LINE = 20_000  # a longer one is data
_CONFIG_LINES = 500
_SPELT = (Axis.SPELT_CLOCK, Axis.STAMP)  # reading these moves the clock on, so it is left until nothing can fail
_LIST_REACH = 2000  # characters behind a hint, where a list of numbers follows it


class Console(ConsoleReader):
    def __init__(self, out: Recording, axes: Axes, style: Style) -> None:
        super().__init__(out)
        self._writer, self._layout = Writer(axes), axes.layout(axes.steps)
        self._writer.describe(out, self._layout)
        self._axis, out.unit = squash(self._layout.step or ""), self._layout.unit
        self._clock = next(map(squash, axes.clocks), "")
        self._step: float | None = None
        self._time = NAN
        self._counts: Counter[str] = Counter()
        self._waiting = Waiting()
        self._opening: set[str] = set()  # the names before the first step: settings, unless they recur with it
        self._labelled: set[str] = set()  # those of them that are config only for want of that
        self._eval_block: tuple[int, float] | None = None  # the column and step of an evaluation's heading
        self._steps = 0
        self._beside_step: set[str] = set()
        self._redraws = Redraws()
        self._written: dict[str, tuple[str, float]] | None = None  # by key, if the last line gave only its points
        self._block: list[str] | None = None  # indented config
        self._agent = ""  # the first, whose metrics have plain names
        self._evaluating = False
        self._total: float | None = None  # of the axis
        self._lines, self._style = Lines(style), style

    def holding(self) -> bool:
        return bool(self._redraws.waiting)

    def finish(self) -> None:
        self.line(self._redraws.waiting)

    def lines(self, text: str) -> None:
        read_lines(self._redraws.lines(text), self)

    def line(self, line: str) -> None:
        self._written = None
        if line and len(line) <= _LONGEST_LINE and not self._config_block(line):
            self._read(line)

    def read_templates(self, line: str) -> None:
        """They are read with the line's own pairs, since one of them may be the step."""

    def _config_block(self, line: str) -> bool:
        if self._block is not None and line[:1] in (" ", "\t") and len(self._block) < _CONFIG_LINES:
            self._block.append(line)
            return True
        if self._block:
            self.out.configure(indented(self._block))
        self._block = [] if dialects.CONFIG_HEADING in line else None
        return False

    def _read(self, line: str) -> None:
        if "Namespace(" in line and isinstance(arguments := literal(line[line.index("Namespace(") :]), dict):
            return self.out.configure(arguments)
        pairs = self._lines.read(line)
        names = {squash(name): name for name in pairs.values} if pairs else {}
        for name, doubt in pairs.doubts.items() if pairs else ():
            if name in self._counts:
                self.out.warn(doubt)
        if _DONE.match(line if self._axis in names else message(line)):
            return self.endings.close("finished", "the log says that training is done")
        if self._eval_block and _column(line) <= self._eval_block[0]:
            self._eval_block = None
        begins = pairs and (pairs.named or (not self._axis and any(map(is_result, pairs.values))))
        if self._step is None and self._axis not in names and not begins:
            self._open(line, pairs)
        elif pairs and (pairs.values or pairs.clocks):
            self._record(line, pairs, names)
        else:
            self._written = None if self._lines.plan else {}
            self._evaluating = self._evaluating or bool(EVALUATION.match(message(line).lstrip("-=*[ ")))
        return None

    def _open(self, line: str, pairs: Pairs | None) -> None:
        """Read a line that comes before the first step."""
        self.introduce(line)
        if pairs and len(self._opening) < limits.METRICS and not EVALUATION.search(line):
            self._opening.update(name for name, value in pairs.values.items() if not (is_result(name) and value % 1))
        if len(self.out.config) >= _CONFIG_LINES:
            return
        if not (settings := settings_in(line, self._lines.parents)):
            settings = labelled_setting(line)
            self._labelled.update(settings)
        if settings:
            self.out.configure(settings)

    def _record(self, line: str, pairs: Pairs, names: dict[str, str]) -> None:
        values, prefix = pairs.values, ""
        if agent := dialects.agent_of(values, pairs.lead):
            self._agent = self._agent or agent
            prefix = "" if agent == self._agent else f"{agent}/"
        total = pairs.totals.get(names.get(self._axis, ""))
        # `Testing...` and then `Episode 1/5`, in a training of 200.
        recount = self._evaluating and total is not None and total < (self._total or 0)
        evaluation = recount or bool(self._eval_block) or is_evaluation(pairs.lead, next(iter(values), ""))
        time = NAN if self._clock and pairs.time < DATED else pairs.time  # a time of day would start at another zero
        time = unix_seconds(values.pop(names[self._clock])) if self._clock in names else time
        time = next((seconds for name, seconds in pairs.clocks.items() if squash(name) == self._clock), time)
        step = values.pop(names[self._axis]) if self._axis in names else None
        if step is not None and not (evaluation or prefix):
            self._advance(step, time, total)
        elif self._step is None:
            self._step = 0.0
        for name, total in () if self._total else pairs.totals.items():  # `Episode 3/200` beside a better axis
            if not (evaluation or prefix) and name in values and (unit := f"{name.lower()}s") in ORDINAL:
                steps = pairs.totals.get("step") if pairs.in_epoch else None  # an epoch under way is not done
                self.out.mark(total * values.get("step", NAN) / steps if steps else values[name], time, unit)
                self.out.budget = Budget(total, unit)
        at = step if step is not None else self._eval_block[1] if self._eval_block else self._step or 0.0
        if evaluation and step is not None and not values:
            self._eval_block = _column(line), step
        written: dict[str, tuple[str, float]] = {}
        for name, value in values.items():
            if step is not None and len(self._beside_step) < limits.METRICS:
                self._beside_step.add(name)
            apart = evaluation or (self._evaluating and step is None and name in self._beside_step)
            full = prefix + ("eval/" + name if apart and not is_held_out(name) else name)
            # A setting with its old value is the start of a later launch.
            repeated = name not in self._labelled and self.out.config.get(name.removeprefix("args.")) == value
            proof = Proof.NONE
            if name not in pairs.named and (full not in self._counts or full in self._waiting):
                proof = self._proof(name, line, values, alone=step is None and not evaluation)
            if step is not None or not repeated or name in pairs.named:
                self._point(full, (at, self._time if time != time else time, value), proof, line)
            written[name] = full, value
        counts_on = not self._total and any(f"{name.lower()}s" in ORDINAL for name in pairs.totals)
        if not (prefix or pairs.in_epoch or pairs.doubts or counts_on or (evaluation and step is not None)):
            self._written = written

    def _proof(self, name: str, line: str, beside: Iterable[str], alone: bool) -> Proof:
        """`alone` says that the line holds no step, and is no evaluation's."""
        if alone and name in self._opening:
            return Proof.STEPS
        if alone and _SENTENCE.search(line) and not EVALUATION.search(line):
            return Proof.SHAPE
        if tells_of_learning(name):
            return Proof.NONE
        return Proof.SHAPE if alone and "_" not in name and not any(map(tells_of_learning, beside)) else Proof.AGAIN

    def _advance(self, step: float, time: float, total: float | None) -> None:
        if self._step and step < self._step:
            self._waiting.fall(self._step, step)
        self._steps += step != self._step
        self._step, self._time, self._evaluating = step, time, False
        self._writer.reach(self.out, self._layout, step, time)
        self.advanced(step)
        if total:
            self._total, self.out.budget = total, Budget(total, self.out.unit)

    def _point(self, name: str, point: Point, proof: Proof, line: str) -> None:
        if name not in self._counts and (
            len(self._counts) >= 2 * limits.METRICS or (self.after_traceback and proof is not Proof.NONE)
        ):
            return
        self._counts[name] += 1
        if not self._axis:
            point = self._counts[name], *point[1:]
            if point[0] > (self._step or 0):
                self._advance(point[0], point[1], None)
        points = [point]
        if self._counts[name] == 1 or name in self._waiting:
            points = self._waiting.add(name, point, proof, line, self._steps)
            if points and name in self._labelled:
                self.out.config = {key: value for key, value in self.out.config.items() if key != name}
        for step, time, value in points:
            self.out.row(step, time, {name: value})

    def context(self) -> object:
        busy = self._evaluating or self._lines.in_block or self._block is not None or self.after_traceback
        if busy or self._eval_block or self._style.templates or self._step is None or not self._axis or self.out.end:
            return None
        return self._total, self.out.config, self._lines.dated

    def recipe(self, line: str) -> Recipe | None:
        written, plan = self._written, self._lines.plan
        if not line or (written is not None and not plan):
            return recipe_of(line, None, (), lambda place, digits: False)
        if written is None or not plan or self._style.mark != "." or len(plain_signs(line)) != len(line):
            return None
        names, meanings = self._lines.names, list[Meaning | None]()
        for name, place in zip(names, plan.places, strict=True):
            if not name:
                meanings.append(None)
            elif squash(name) == self._clock:
                meanings.append(Axis.CLOCK if line[place.value].replace(".", "").isdigit() else Axis.SPELT_CLOCK)
            elif squash(name) == self._axis:
                meanings.append(Axis.STEP)
            elif name in written and written[name][0] in self._counts and written[name][0] not in self._waiting:
                meanings.append(written[name][0])
            elif place.only_time:
                meanings.append(None)
            else:
                return None
        if Axis.STEP not in meanings and any(name.removeprefix("args.") in self.out.config for name in names):
            return None
        if len(set(map(squash, names))) < len(names):
            return None

        def fits(place: int, digits: str) -> bool:
            """Not so where a unit has scaled them, which 0 does not show."""
            if line[plan.places[place].value] == digits:
                return True
            return names[place] in written and 0 != number(digits) == written[names[place]][1]

        return recipe_of(line, plan, meanings, fits)

    def write_all(self, count: int, found: Mapping[Meaning, Cells]) -> int:
        """As `_record` for each of so many lines, up to one that has to be read plainly."""
        numbers = {meaning: numbers_of(texts) for meaning, (_, texts) in found.items() if meaning not in _SPELT}
        columns = {meaning: values for meaning, values in numbers.items() if values is not None}
        stepped = found[Axis.STEP].lines if Axis.STEP in found else np.empty(0, np.intp)
        steps = np.append(self._step or 0.0, columns.get(Axis.STEP, ()))
        if len(columns) < len(numbers) or not np.isfinite(steps).all():
            return 0
        if len(falls := stepped[np.diff(steps) < 0]) and len(self.out.starts) < MOST_STARTS:
            return self.write_all(int(falls[0]), before(found, falls[0])) if falls[0] else 0
        time = np.full(count, NAN)
        for axis in filter(found.__contains__, (Axis.STAMP, Axis.CLOCK, Axis.SPELT_CLOCK)):
            lines, texts = found[axis]
            time[lines] = all_unix_seconds(self._times(axis, texts) if axis in _SPELT else columns[axis])
        # Each line belongs to the last step, and has that one's time if it has none.
        times = np.append(self._time, time[stepped])
        last = np.bincount(stepped, minlength=count).cumsum()
        step, time = steps[last], np.where(np.isnan(time), times[last], time)
        for name, (lines, _) in found.items():
            if isinstance(name, str):
                self._counts[name] += len(lines)
                self.out.add(name, step[lines], time[lines], columns[name])
        if len(stepped):
            self._steps += int(np.count_nonzero(np.diff(steps)))
            self._step, self._time = float(steps[-1]), float(times[-1])
            self._writer.mark(self.out, self._layout, steps[1:], times[1:])
            self.endings.trained_all(steps[1:], times[1:])
        return count

    def _times(self, axis: Axis, texts: Sequence[str]) -> Floats:
        if axis is not Axis.STAMP:
            return self._lines.times(self._clock, texts)
        times = self._lines.times("", texts)
        return np.where(times < DATED, NAN, times) if self._clock or self._lines.dated else times


def _column(line: str) -> int:
    return len(line) - len(line.lstrip())


def _worth_a_study(text: str) -> bool:
    """Whether a name of training recurs. A full study of text such as a model's answers takes a second a MB."""
    hints = _HINT.finditer(text.replace("\u0130", "I").lower())  # the one letter that grows in lower case
    if len(text) < _SHORT_TEXT:
        return any(hints)
    seen: set[str] = set()
    read_to = 0
    for hint in hints:
        if hint.end() + _HINT_REACH // 2 < read_to:
            continue
        before = text[max(hint.start() - _HINT_REACH, 0) : hint.start()].rpartition("\n")[2]
        reach = _LIST_REACH if "[" in hint[0][-12:] else _HINT_REACH
        after = text[hint.start() : hint.end() + reach].partition("\n")[0]
        read_to = hint.start() + len(after)
        pairs = Lines(Style()).read(before + after)
        keys = [*pairs.values, *pairs.doubts] if pairs else []
        names = {_DIGITS.sub("", key) for key in keys if tells_of_learning(key) or is_step(key) or is_result(key)}
        if names & seen:
            return True
        seen |= names
    return False


def _last_resort(text: str, overrides: Overrides) -> Claim | None:
    lines = [line[:_LONGEST_LINE] for line in text.split("\n")]
    if overrides.lines and any(any(fields_in(line, overrides.lines)) for line in lines):
        overrides = replace(overrides, is_log=True)
    if not (overrides.step or overrides.is_log or _worth_a_study(text)):
        return None
    style, sample = study(list(first_lines(lines)), overrides)
    axes, _, is_log = infer(sample, overrides)
    return console_claim(Console, axes, style, slack=BUFFERED) if is_log.value else None


FORMAT = Format("keyvalue", last_resort=_last_resort, event_name=event_name, generic=True)
