"""The user's templates for lines: literal text, in which `{name}` reads a number and `{}` skips one."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from rltui.formats.grammars.numbers import SIZE_UNIT, TIME_UNIT
from rltui.model.text import regex

_LONGEST = 2000  # characters of a template, which bounds the work at each place in a line
_PIECE = regex(r"\{\{|\}\}|\{([^{}]*)\}|[{}]|[^{}]+")
_EXPONENT = r"(?:[eE][-+]?\d{1,4})?"
_GROUPED = r"\d{1,3}(?:[,_]\d{3}){1,6}(?:\.\d{1,40})?(?![\d,]?\d)"
_PLAIN = rf"(?:\d{{1,40}}(?:\.\d{{1,40}}|\.(?=[eE][-+]?\d))?|\.\d{{1,40}}){_EXPONENT}|(?i:nan|inf(?:inity)?)\b"
_DECIMAL_COMMA = r"\d{1,40},\d{1,40}(?![.,]?\d)"
AMOUNT = rf"[-+]?(?:{_GROUPED}|{_PLAIN})"
UNIT = rf"(?:%|(?:{TIME_UNIT}|{SIZE_UNIT}|[kKM])(?![^\W\d]))"
_PADDING = r"[ \t]{0,80}"


class Template(NamedTuple):
    pattern: re.Pattern[str]
    names: tuple[str, ...]  # of its fields; empty for `{}`


@lru_cache(maxsize=256)
def parse_template(text: str) -> Template:
    """A fault is a ValueError that says what to write."""
    if len(text) > _LONGEST:
        raise ValueError(f"a line's template can have {_LONGEST:,} characters at most; a part of the line is enough")
    texts, names = [""], []
    for piece in _PIECE.finditer(text):
        if piece[0] in ("{", "}"):
            raise ValueError(f"the template {text!r} has a lone {piece[0]}; write {piece[0] * 2} for the sign itself")
        if piece[1] is None:
            texts[-1] += piece[0][0] if piece[0] in ("{{", "}}") else piece[0]
        else:
            names.append(piece[1].strip())
            texts.append("")
    named = list(filter(None, names))
    if not named:
        raise ValueError(f"the template {text!r} reads no number; write {{name}} in the place of one")
    if len(set(named)) < len(named):
        raise ValueError(f"the template {text!r} gives two numbers one name")
    if not all(texts[1:-1]):
        raise ValueError(f"the template {text!r} needs some text between two numbers")
    return Template(re.compile(_pattern(texts)), tuple(names))


def _pattern(texts: list[str]) -> str:
    first = texts[0].strip()
    # `loss={x}` is not about `val_loss=1`, and a number is not read from its middle.
    start = r"(?<!\w)" if first[:1].isalnum() else "" if first else r"(?<![\w.])"
    pattern = start + _literal(first) + (_PADDING if first else "")
    for index, text in enumerate(texts[1:]):
        amount = rf"[-+]?(?:{_PLAIN})" if text == "," else rf"[-+]?(?:{_GROUPED}|{_DECIMAL_COMMA}|{_PLAIN})"
        # A look-ahead is never tried again in another way, so the digits are read once and the time stays linear.
        number = rf"(?P<v{index}>(?=(?P<d{index}>{amount}))(?P=d{index}){UNIT}??)"
        closed = r"(?!\w)" if not text.strip() else ""
        pattern += rf"(?:[a-z][\w.]{{0,20}}\(\[?)?{number}{closed}(?:\.?\]?\))??"
        if text.strip():
            pattern += _PADDING + _literal(text.strip())
        if index < len(texts) - 2:
            pattern += _PADDING
    return pattern


def _literal(text: str) -> str:
    """Columns are padded to their widths, so any run of spaces stands for any other."""
    return r"[ \t]{1,80}".join(map(re.escape, text.split()))


def fields_in(line: str, templates: Iterable[str]) -> Iterator[tuple[str, slice]]:
    """Each name that the templates find in the line, with the place of its number."""
    for pattern, names in map(parse_template, templates):
        if found := pattern.search(line):
            yield from ((name, slice(*found.span(f"v{index}"))) for index, name in enumerate(names) if name)
