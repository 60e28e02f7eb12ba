"""What a console prints before a launch's first record: where that begins, its settings, and a name from it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from rltui.formats.consoles.keyvalue_lines import message, settings_in
from rltui.formats.text.values import typed
from rltui.model import Value
from rltui.model.config import flatten
from rltui.model.text import regex
from rltui.vocabulary.config_keys import TIMESTAMP

REPETITION = r"run|repetition|repeat|rep|replicate|replication|seed"
STAGE = r"stage|phase|level|lesson|curriculum|epoch|iteration|generation|round|cycle"
_NUMBERED = regex(r"(?i)(?<![a-z])([a-z]{3,20})[ :#\[(]{1,3}(\d{1,6})(?![\d.:-]\d|\w)( ?(?:/|of) ?\d{1,6})?")
_IS_REPETITION, _IS_STAGE = regex(REPETITION), regex(STAGE)
_REPEATS = regex(rf"(?i)(?<![a-z])(?:{REPETITION})\W{{1,3}}\d+(?: ?(?:/|of) ?\d+)?|\d\d:\d\d:\d\d")
_PAIR = regex(r"([A-Za-z][\w .]{0,40}?) {0,20}[:=] {0,20}(\S{1,100})")
_BETWEEN_PAIRS = regex(r", | \| ")
_WORD = regex(r"[^\W\d_]+")
_ORNAMENT = " \t=-*#[]>"
_LONGEST = 300  # characters; a longer line is no heading
_RECURS = 3  # times that a kind of line comes if it is part of the records


@dataclass(frozen=True)
class Banner:
    lines: tuple[str, ...] = ()
    record: tuple[str, ...] = ()  # the lines of the first record, which follow it

    @cached_property
    def _texts(self) -> list[str]:
        return [message(line).strip(_ORNAMENT) for line in self.lines if len(line) <= _LONGEST]

    @cached_property
    def settings(self) -> dict[str, Value]:
        """With those of lines that hold nothing but pairs, as `Learning Rate: 0.001, Hidden Dim: 64` does."""
        found: dict[str, object] = {}
        for line in self.lines:
            pairs = [_PAIR.fullmatch(piece) for piece in _BETWEEN_PAIRS.split(message(line).strip(_ORNAMENT))]
            plain = {pair[1]: typed(pair[2]) for pair in pairs if pair} if all(pairs) else {}
            found |= settings_in(line, []) or plain
        return flatten(found, "")

    @cached_property
    def _numbers(self) -> dict[str, int]:
        """Of headings such as `Stage 2`, by their word."""
        texts = [*self._texts, *(message(line)[:_LONGEST] for line in self.record[-1:])]
        return {found[1].lower(): int(found[2]) for text in texts for found in _NUMBERED.finditer(text)}

    @property
    def repetition(self) -> tuple[str, int] | None:
        return next((pair for pair in self._numbers.items() if _IS_REPETITION.fullmatch(pair[0])), None)

    @cached_property
    def wording(self) -> list[str]:
        """Without what differs from one repetition to the next."""
        texts = (TIMESTAMP.sub("", _REPEATS.sub("", text)) for text in self._texts)
        return [text for text in texts if _WORD.search(text) and not text.startswith("nohup: ")]

    @property
    def heading(self) -> str:
        """The line that numbers it as one of several: `Setting 2/3: lr=0.003`."""
        return next((text for text in self._texts if _is_heading(text)), "")

    def is_next_stage(self, earlier: Banner) -> bool:
        stages = (word for word in earlier._numbers if _IS_STAGE.fullmatch(word))
        headed = {found[1].lower() for text in self._texts if (found := _NUMBERED.search(text)) and ":" not in found[0]}
        return any(word in headed and self._numbers[word] == earlier._numbers[word] + 1 for word in stages)


def _is_heading(text: str) -> bool:
    return any(found[3] for found in _NUMBERED.finditer(text))


@lru_cache(maxsize=512)
def opening_of(lines: tuple[str, ...]) -> Banner:
    """From a console's lines up to its first record, without what a launch that failed before then has left."""
    start = len(lines) - 1
    while start > 0 and _in_table(lines[-1]) and _in_table(lines[start - 1]):
        start -= 1
    return Banner(lines[_after_traceback(lines[:start]) : start], lines[start:])


@lru_cache(maxsize=512)
def banner_in(lines: tuple[str, ...], opening: Banner) -> Banner:
    """From the lines up to a later first record. It begins where the console repeats a kind of line of its opening."""
    shapes = [" ".join(_WORD.findall(line[:_LONGEST])) for line in lines]
    counts = Counter(shapes)
    of_record = [
        bool(shape) and (counts[shape] >= _RECURS or shape == shapes[-1] or line.lstrip().startswith("|"))
        for shape, line in zip(shapes, lines, strict=True)
    ]
    stop = max(len(lines) - 1, 0)
    while stop and (of_record[stop - 1] or _in_table(lines[stop - 1])):
        if shapes[stop - 1] and shapes[stop - 1] in shapes[stop:]:  # the record before: nothing lies between them
            return Banner((), lines[stop if _in_table(lines[-1]) else -1 :])
        stop -= 1
    start = next((index + 1 for index in reversed(range(stop)) if of_record[index]), 0)
    start += _after_traceback(lines[start:stop])
    known = set(map(_lead, opening.lines)) - {""}
    while start < stop and _lead(lines[start]) not in known and not _is_heading(message(lines[start][:_LONGEST])):
        start += 1
    return Banner(lines[start:stop], lines[stop:])


def _in_table(line: str) -> bool:
    return line.lstrip().startswith(("|", "-------"))


def _lead(line: str) -> str:
    """Its first words, up to any value."""
    return " ".join(_WORD.findall(message(line[:_LONGEST]).replace("=", ":").strip(": ").partition(":")[0])[:2])


def _after_traceback(lines: Sequence[str]) -> int:
    frames = [index for index, line in enumerate(lines) if line.startswith('  File "')]
    if not frames:
        return 0
    return next((index + 1 for index in range(frames[-1], len(lines)) if lines[index][0] != " "), len(lines))
