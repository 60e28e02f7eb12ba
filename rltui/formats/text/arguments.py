"""A training's command line: which program it runs, its settings, and the same words with secrets masked."""

from __future__ import annotations

import math
import posixpath
import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from rltui.formats.text.values import typed
from rltui.model import Value
from rltui.model.config import masked
from rltui.model.secrets import masked_words
from rltui.model.text import regex

MOST_WORDS, LONGEST_WORD = 2000, 4000  # a shell's `*` can put thousands of files on a command line

_PYTHON = regex(r"(?:python|pypy)[\d.]*[a-z]?(?:\.exe)?", re.IGNORECASE)
_OPTION = regex(r"--?([A-Za-z][\w.:/-]*)(?:=(.*))?", re.DOTALL)
_OVERRIDE = regex(r"\+{0,2}([A-Za-z_][\w.@/-]*)=(.*)", re.DOTALL)  # Hydra's, and Sacred's after `with`
_SWITCHES = ("multirun", "m", "headless")  # are followed by overrides, which are not their values
_SWEEP = regex(r"(choice|range|glob|interval|tag|sort|shuffle|int|float|str|bool)\((.*)\)", re.DOTALL)
_PIECE = regex(r"""\\.|'[^']*'|"[^"]*"|.""", re.DOTALL)
_NUMBER = regex(r"-?\d{1,15}(?:\.\d{0,15})?(?:e-?\d{1,2})?")
_GROUPED = regex(r"\d{1,3}(?:_\d{3})+")


class Program(NamedTuple):
    name: str  # a script's path, a module after -m, or the executable; empty for code after -c
    is_module: bool
    arguments: tuple[str, ...]


def is_python(executable: str) -> bool:
    return bool(_PYTHON.fullmatch(posixpath.basename(executable)))


def program_of(command: Sequence[str]) -> Program:
    """Python's own options are no settings of the training."""
    if not command or not is_python(command[0]):
        return Program(command[0] if command else "", False, tuple(command[1:]))
    words = iter(command[1:])
    for word in words:
        if not word.startswith("-") or word == "-":
            return Program(word, False, tuple(words))
        if found := re.fullmatch(r"-[A-VYZabd-ln-z]*([cmWX])(.*)", word, re.DOTALL):
            value = found[2] or next(words, "")
            if found[1] in "cm":
                return Program(value if found[1] == "m" else "", found[1] == "m", tuple(words))
    return Program("", False, ())


def settings_of(command: Sequence[str]) -> dict[str, tuple[str, Value]]:
    """Each setting by its name, with `_` for `-`: how it was spelled, and its value. The last of a name counts."""
    words = _without_launcher(program_of(command).arguments)
    return {name.replace("-", "_"): (spelled, value) for name, spelled, value in _read(words)}


def _without_launcher(words: Sequence[str]) -> list[str]:
    """Hydra's own flags and a sweep's lists of values describe no one run. Elsewhere `-m` may name a model."""
    overrides = {word: found for word in words if (found := _OVERRIDE.fullmatch(word))}
    own = {word for word, found in overrides.items() if found[1].startswith(("hydra.", "hydra/"))}
    bare = any(
        word == "-m" and not _is_value(after, False) for word, after in zip(words, [*words[1:], "--"], strict=False)
    )
    if "--multirun" in words or "hydra.mode=MULTIRUN" in words or (bare and overrides):
        own |= {"-m", "--multirun", *(word for word, found in overrides.items() if swept_values(found[2]) != 1)}
    return [word for word in words if word not in own]


def swept_values(text: str) -> int:
    """How many values Hydra makes of an override's text, such as `1,2` or `range(5)`; 0 where that is not known."""
    items = _items(text)
    if len(items) > 1 or not (call := _SWEEP.fullmatch(items[0])):
        return len(items)
    items = _items(call[2])
    if call[1] == "choice":
        return len(items)
    if call[1] != "range" or len(items) > 3 or not all(map(_NUMBER.fullmatch, items)):
        return 0
    numbers = [*map(Fraction, items)]
    start, stop, step = [Fraction(0), *numbers, Fraction(1)] if len(numbers) == 1 else [*numbers, Fraction(1)][:3]
    return max(math.ceil((stop - start) / step), 0) if step else 0


def _items(text: str) -> list[str]:
    """Parted at the commas that lie outside quotes and brackets."""
    items, depth = [""], 0
    for piece in _PIECE.findall(text):
        depth += (piece in "([{") - (piece in ")]}")
        if piece == "," and not depth:
            items.append("")
        else:
            items[-1] += piece
    return [item.strip() for item in items]


def _read(words: Sequence[str]) -> Iterator[tuple[str, str, Value]]:
    at = 0
    while at < len(words):
        word, at = words[at], at + 1
        if not (found := _OPTION.fullmatch(word) or _OVERRIDE.fullmatch(word)):
            continue
        texts = [] if found[2] is None else [found[2]]
        while found[2] is None and at < len(words) and _is_value(words[at], not texts and found[1] not in _SWITCHES):
            texts.append(words[at])
            at += 1
        values = [_value(found[1], text) for text in texts]
        yield found[1], word.partition("=")[0], values[0] if len(values) == 1 else values or True


def _is_value(word: str, first: bool) -> bool:
    return word != "--" and not _OPTION.fullmatch(word) and (first or not _OVERRIDE.fullmatch(word))


def _value(name: str, text: str) -> Value:
    try:
        return masked(name, int(text) if _GROUPED.fullmatch(text) else typed(text))
    except ValueError:  # past a limit on config
        return text


def without_secrets(command: Sequence[str]) -> tuple[str, ...]:
    return tuple(masked_words([word[:LONGEST_WORD] for word in command[:MOST_WORDS]], is_command=True))
